"""The examples in the docstrings, which the book's reference shows, and in the guide."""

import doctest
import importlib
from pathlib import Path

import numpy as np
import pytest

import likeliest

MODULES = ["univariate", "moments", "gaussian", "classifier", "mixture", "logistic"]


@pytest.mark.parametrize("name", [*(f"models.{name}" for name in MODULES), "numerical", "sklearn"])
def test_docstring_examples(name):
    module = importlib.import_module(f"likeliest.{name}")
    names = {name: getattr(likeliest, name) for name in likeliest.__all__}
    failed, attempted = doctest.testmod(module, extraglobs={"np": np, **names})
    assert attempted > 0
    assert failed == 0


def test_guide_examples():
    page = Path(__file__).parents[2] / "book" / "guide" / "library.md"
    text = page.read_text(encoding="utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > 0
    assert failed == 0
