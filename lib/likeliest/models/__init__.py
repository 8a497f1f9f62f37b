"""The course's models, in NumPy alone.

Read them in the order of the lectures: `model`, `univariate`, `moments`, `gaussian`, `bayes`,
`classifier`, `em`, `mixture`. The other two modules hold no statistics: `inputs` checks what the
user passes, and `blocks` cuts a large table into pieces.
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
