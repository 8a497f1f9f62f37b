"""The course's models, in NumPy alone.

Read them in the order of the lectures: `model`, `univariate`, `moments`, `gaussian`, `bayes`,
`classifier`, `mixture`, `logistic`. The rest holds no statistics. `inputs` and `tables` check what
the user passes, `refusals` says why there is no fit, and `_fast` is there for speed.
"""

from likeliest.models.classifier import Classifier as Classifier
from likeliest.models.gaussian import Gaussian as Gaussian
from likeliest.models.logistic import Logistic as Logistic
from likeliest.models.mixture import Mixture as Mixture
from likeliest.models.model import Model as Model
from likeliest.models.moments import moments as moments
from likeliest.models.refusals import NoFitError as NoFitError
from likeliest.models.univariate import Bernoulli as Bernoulli
from likeliest.models.univariate import Categorical as Categorical
from likeliest.models.univariate import Exponential as Exponential
from likeliest.models.univariate import Normal as Normal
from likeliest.models.univariate import Poisson as Poisson
