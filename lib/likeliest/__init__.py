"""Probability data models: the reference library of the Likeliest course."""

from likeliest.models import (
    Bernoulli,
    Categorical,
    Classifier,
    Exponential,
    Gaussian,
    Logistic,
    Mixture,
    Normal,
    Poisson,
)

__all__ = [
    "Bernoulli",
    "Categorical",
    "Classifier",
    "Exponential",
    "Gaussian",
    "Logistic",
    "Mixture",
    "Normal",
    "Poisson",
]
