"""Run a reference on arguments that its author never meant it for, on which it may never end."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from types import FrameType
from typing import Any

from likeliest.checks.sources import code_of


class OutOfTime(BaseException):
    """Not an `Exception`, so that the reference's own handlers let it through."""


@contextlib.contextmanager
def deadline(reference: Callable[..., Any], seconds: float) -> Iterator[None]:
    """Raises `OutOfTime` at the next call, or the next line of the reference's own file."""
    end, files = time.thread_time() + seconds, _files_of(reference)

    def watch(frame: FrameType, event: str, _: object) -> Any:
        if time.thread_time() > end:
            raise OutOfTime
        return watch if frame.f_code.co_filename in files else None

    tracer = sys.gettrace()
    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(tracer)


@lru_cache(maxsize=64)  # a stand-in asks thousands of times
def _files_of(reference: Callable[..., Any]) -> set[str]:
    return {code.co_filename for code in code_of(reference)}
