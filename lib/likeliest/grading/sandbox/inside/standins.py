"""Put the grader in the place of a student's wrong function, for the functions that call it."""

import contextlib
import copy
import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from likeliest.checks.arguments import Recipe, built, stored
from likeliest.checks.values import MAX_ENTRIES, plain
from likeliest.grading.sandbox.channel import Channel

Ranks = dict[str, int | None]  # None for a parameter that takes something other than an array
_ASKING = threading.Lock()


@contextlib.contextmanager
def standing_in(
    namespace: dict[str, Any], channel: Channel, name: str, ranks: Ranks, safe: bool
) -> Iterator[None]:
    """`ranks` has each parameter's number of dimensions. The caller restores `namespace`."""
    own = namespace.get(name)
    if not isinstance(own, FunctionType) or own.__globals__ is not namespace or own.__closure__:
        namespace[name] = StandIn(channel, name, ranks, own, safe)
        yield
        return
    # Changing the function itself also reaches its aliases, and defaults and tables that hold it.
    code = own.__code__
    original = FunctionType(code, namespace, name, own.__defaults__)
    original.__kwdefaults__ = own.__kwdefaults__
    stand_in = StandIn(channel, name, ranks, original, safe)
    relay = _relay.__code__
    constants = tuple(stand_in if each == "stand-in" else each for each in relay.co_consts)
    # Messages quote the innermost function of the student's, and pass over a "<module>".
    own.__code__ = relay.replace(co_consts=constants, co_name="<module>")
    try:
        yield
    finally:
        own.__code__ = code


def _relay(*arguments: Any, **keywords: Any) -> Any:
    stand_in: Any = "stand-in"
    return stand_in(*arguments, **keywords)


class StandIn:
    """Asks the grader. A call that the grader cannot answer goes to the student's own function."""

    def __init__(self, channel: Channel, name: str, ranks: Ranks, own: Any, safe: bool) -> None:
        self._channel, self._name = channel, name
        self._own: Callable[..., Any] | None = own if safe and callable(own) else None
        self._ranks = list(ranks.values())
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self._signatures = [inspect.Signature([inspect.Parameter(each, kind) for each in ranks])]
        with contextlib.suppress(TypeError, ValueError):
            self._signatures.insert(0, inspect.signature(own))

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        profile = sys.getprofile()
        sys.setprofile(None)  # none of this is the student's code, and it is slow to watch
        try:
            given = self._in_order(arguments, keywords)
            answer = None if given is None else self._answer(given)
        finally:
            sys.setprofile(profile)
        if answer is None:
            if self._own is None:
                raise ValueError(f"`{self._name}` cannot be called with these arguments")
            return self._own(*arguments, **keywords)
        if given and any(self._too_flat(given)):
            answer = self._shaped_like_own(answer, arguments, keywords)
        made = built(answer if isinstance(answer, tuple) else (answer,))
        results = tuple(part[()] if isinstance(part, np.ndarray) else part for part in made)
        return results if isinstance(answer, tuple) else results[0]

    def _in_order(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> list[Any] | None:
        """The arguments as the reference takes them, under the student's names or the rubric's."""
        count = len(self._ranks)
        for signature in self._signatures:
            try:
                bound = signature.bind(*arguments, **keywords)
            except TypeError:
                continue
            extras = list(signature.parameters.values())[count:]
            # An option of the student's own may ask for something that the reference does not do.
            if any(
                bound.arguments.get(each.name, each.default) is not each.default for each in extras
            ):
                return None
            bound.apply_defaults()
            with contextlib.suppress(ValueError, TypeError):
                given = list(map(_sendable, bound.args, self._ranks))
                if len(given) == count:
                    return given
        return None

    def _answer(self, given: list[Any]) -> Any:
        answer = self._ask(given)
        if answer is None and any(flat := self._too_flat(given)):
            # One row, where the reference insists on a table.
            answer = self._ask(
                [
                    np.asarray(each)[None] if lift else each
                    for each, lift in zip(given, flat, strict=True)
                ]
            )
            if isinstance(answer, np.ndarray) and answer.shape[:1] == (1,):
                return answer.reshape(answer.shape[1:])
        return answer

    def _too_flat(self, given: list[Any]) -> list[bool]:
        return [np.ndim(each) < (rank or 0) for each, rank in zip(given, self._ranks, strict=True)]

    def _ask(self, given: list[Any]) -> Any:
        with _ASKING:
            self._channel.send("ask", self._name, given)
            return self._channel.receive()

    def _shaped_like_own(self, answer: Any, arguments: Sequence[Any], keywords: Any) -> Any:
        """The assignment does not say what one row gives, so the student's convention holds."""
        if self._own is None or isinstance(answer, tuple):
            return answer
        with contextlib.suppress(Exception):
            own: Any = plain(self._own(*copy.deepcopy(arguments), **copy.deepcopy(keywords)))
            return answer.reshape(np.shape(own))
        return answer


def _sendable(argument: Any, rank: int | None) -> Any:
    if rank is None:
        with contextlib.suppress(ValueError, RecursionError):
            return stored(argument)
        return Recipe("unknown", ())  # so that the grader knows that it could not answer
    if argument is None or isinstance(argument, str):
        return argument
    array = stored(np.asarray(argument))
    if array.size > MAX_ENTRIES:
        raise ValueError("too many entries")
    return array if array.ndim else array.item()
