"""A notebook upgrades a student's Likeliest only if the version has moved."""

import dataclasses
import importlib
import re

from packaging.version import Version

from likeliest.checks.keyfile import FORMAT, RECORDS
from likeliest.files import fingerprint
from likeliest.version import VERSION
from tests.install.helpers import ROOT

OFFERS = ("0.2.0", "a4f8336a")


def test_the_version_moves_with_what_a_notebook_can_ask_for():
    parts = ("likeliest", "likeliest.checks", "likeliest.datasets", "likeliest.plots")
    names = [f"{part}.{name}" for part in parts for name in importlib.import_module(part).__all__]
    fields = [f"{r.__name__}.{field.name}" for r in RECORDS for field in dataclasses.fields(r)]
    offers = VERSION, fingerprint([str(FORMAT), *sorted(names), *sorted(fields)])[:8]
    assert offers == OFFERS, "Raise VERSION, run `likeliest release`, and then update OFFERS."


def test_unreleased_changes_have_a_later_version_than_the_last_release():
    latest, *earlier = re.findall(r"(?m)^## (\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"))
    assert latest in (VERSION, "Unreleased")
    assert Version(VERSION) > Version(earlier[0])
