"""Probability data models: the reference library of the Likeliest course."""

from likeliest.models import Categorical, Classifier, Exponential, Gaussian, Mixture, Normal

__all__ = ["Categorical", "Classifier", "Exponential", "Gaussian", "Mixture", "Normal"]
