"""Cut a case down to few and round numbers, so that a failure can be worked through by hand.

Nothing says which arguments a function accepts. So a sketch keeps whatever held of the case that
it came from, such as a sum of 1 or a matrix being positive definite, and it never affects a mark.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from likeliest.checks import traits
from likeliest.checks.values import Array

MAX_NUMBERS = 160  # in a case that is worth cutting down
FEW = 3  # below this, every combination of lengths is tried

Arguments = tuple[Any, ...]
Axes = list[tuple[int, int]]  # (argument, axis) for all that share one length, such as n or d


def sketches(
    original: Arguments,
    others: Sequence[Arguments],
    works: Callable[[Arguments], bool],
    is_odd: bool,
) -> list[Arguments]:
    """Ever larger cases on which the reference `works`. `others` show which lengths go together.

    If `original` is there for its oddities, such as a zero, the sketches keep those too.
    """
    given = _numbers(original)
    if len(given) < len(original) or sum(each.size for each in given.values()) > MAX_NUMBERS:
        return []
    oddities = set(traits.oddities(given) if is_odd else ())
    laws = [traits.laws(each).items() for each in given.values()]

    def is_fit(arguments: Arguments) -> bool:
        now = _numbers(arguments)
        kept = (traits.laws(each).items() for each in now.values())
        is_lawful = all(law in new for old, new in zip(laws, kept, strict=True) for law in old)
        return is_lawful and oddities <= set(traits.oddities(now)) and works(arguments)

    current = original
    for position in range(len(original)):
        tried = (_with(current, position, each) for each in _roundings(original[position]))
        current = next(filter(is_fit, tried), current)
    lengths = _shared_lengths([original, *others])
    found, waiting = {_shapes(current): current}, [current]
    while waiting:
        current = waiting.pop()
        for axes in sorted(lengths, key=lambda axes: -_length(current, axes)):
            tried = (each for each in _one_shorter(current, axes) if _shapes(each) not in found)
            if smaller := next(filter(is_fit, tried), None):
                found[_shapes(smaller)] = smaller
                waiting.append(smaller)
                if _length(current, axes) > FEW:
                    break
    return sorted(found.values(), key=lambda arguments: sum(map(np.size, arguments)))


def _numbers(arguments: Arguments) -> dict[str, Array]:
    return traits.numbers([str(i) for i in range(len(arguments))], arguments)


def _with(arguments: Arguments, position: int, value: object) -> Arguments:
    return (*arguments[:position], value, *arguments[position + 1 :])


def _roundings(argument: Any) -> Iterator[Any]:
    """Roundest first. No entry becomes zero, which is a special case of its own."""
    array = np.asarray(argument)
    known = array[np.isfinite(array)]
    if array.dtype.kind != "f" or not known.any():
        return
    largest = np.abs(known).max()
    spread = np.abs(np.nan_to_num(array - array[:1])).max() if array.ndim else 0
    width = largest if largest < 100 else max(spread or largest, 10) / 10
    coarsest = 0 if 1 <= largest < 100 else -int(np.floor(np.log10(width)))
    for digits in coarsest, coarsest + 1:
        rounded = array.round(digits)
        rounded = np.where(rounded == 0, np.sign(array) * 10.0**-digits, rounded)
        yield rounded if isinstance(argument, np.ndarray) else rounded.item()


def _shared_lengths(cases: Sequence[Arguments]) -> list[Axes]:
    """Two axes have one length if they agree in every case."""
    shapes = list(map(_shapes, cases))
    groups: dict[object, Axes] = {}
    for position, shape in enumerate(shapes[0]):
        for axis in range(len(shape)):
            lengths = tuple(each[position][axis : axis + 1] for each in shapes)
            groups.setdefault(lengths, []).append((position, axis))
    return list(groups.values())


def _shapes(arguments: Arguments) -> tuple[tuple[int, ...], ...]:
    return tuple(map(np.shape, arguments))


def _length(arguments: Arguments, axes: Axes) -> int:
    position, axis = axes[0]
    return int(arguments[position].shape[axis])


def _one_shorter(arguments: Arguments, axes: Axes) -> Iterator[Arguments]:
    """Each way to drop one row, or column, or class, from all the arguments that have it."""
    length = _length(arguments, axes)
    for index in reversed(range(length if length > 1 else 0)):
        shorter = arguments
        for position, axis in axes:
            shorter = _with(shorter, position, np.delete(shorter[position], index, axis))
        yield shorter
