"""Runs in the browser: judges a formula, or a number that the page cannot read by itself."""

import json

from likeliest.checks import Verdict, codec
from likeliest.checks.keyfile import RECORDS, unpacked
from likeliest.checks.questions.judging import judge_reply
from likeliest.checks.questions.stored import QuestionKey


def for_page(verdict: Verdict) -> dict[str, str | None]:
    return {name: getattr(verdict, name) for name in ("kind", "mistake", "message", "read_as")}


def read_stored(stored: str) -> QuestionKey:
    return codec.loads(unpacked(stored), RECORDS)


def judge(request: str) -> str:
    """Both ways in JSON."""
    stored, version, typed = json.loads(request)
    key = read_stored(stored)
    return json.dumps(for_page(judge_reply(key, key.versions[version], typed)))
