"""The course's models, in NumPy alone.

Read them in the order of the lectures: `univariate`, `moments`, `gaussian`, `covariance`, `bayes`,
`classifier`, `em`, `mixture`, `seeding`. The rest holds no statistics: `model` is the common base,
`inputs` checks what the user passes, and `blocks` cuts a large table into pieces.
"""

from likeliest.models.classifier import Classifier
from likeliest.models.gaussian import Gaussian
from likeliest.models.inputs import NoFitError
from likeliest.models.mixture import Mixture
from likeliest.models.model import Model
from likeliest.models.moments import moments
from likeliest.models.univariate import Categorical, Exponential, Normal

__all__ = [
    "Categorical",
    "Classifier",
    "Exponential",
    "Gaussian",
    "Mixture",
    "Model",
    "NoFitError",
    "Normal",
    "moments",
]
