"""Arguments as plain data. `stored` makes the data, and `built` makes fresh objects from it."""

import copy
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from likeliest.checks import sources
from likeliest.checks.values import Named, Unusable, pandas_kind, whole

GIVEN = "<a function that the checks passed>"  # the file name of its code
SHOWN = 12
TYPES = re.compile(r"(?i)bool(ean)?|(u?int|float)\d\d?|datetime64\[\w+(, [\w/]+)?\]")
ARGUMENTS = (
    "a number, a boolean, a text, None, an array, a Series, a DataFrame, a np.random.Generator, a "
    "function, or a list, tuple or dict of those. A function is one of NumPy's, or a `def` or "
    "`lambda` in the rubric that uses only such values, NumPy, SciPy and `math`"
)


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """How to make an argument that is not plain data. Reading one runs and imports nothing.

    kind        items
    generator   the seed, as a text
    function    its source, the name that this binds, and a dict of the values that it uses
    dict        keys, values
    column      name, type, entries, where they are missing
    category    name, codes, a column of the categories, whether they are ordered
    Series      the columns of the index, and one column
    DataFrame   the columns of the index, and its own
    """

    kind: str
    items: tuple[Any, ...]

    @property
    def size(self) -> int:
        return sum(np.size(each) for each in contents(self) if not isinstance(each, Recipe))

    def __repr__(self) -> str:
        """Much as one would type it."""
        match self.kind, self.items:
            case "generator", (seed,):
                return f"np.random.default_rng({seed})"
            case "function", (source, name, values):
                lines = [x for x in source.splitlines() if not x.startswith(("import ", "from "))]
                code = "\n".join(lines).removeprefix(f"{sources.LAMBDA} = ") or name
                pairs = zip(*values.items, strict=True)
                return "\n".join([code, *(f"where {k} = {_typed(v)}" for k, v in pairs)])
            case "dict", (keys, values):
                pairs = zip(keys, values, strict=True)
                return "{" + ",\n ".join(f"{k!r}: {_typed(v)}" for k, v in pairs) + "}"
            case "column", (_, _, entries, missing):
                return _typed(np.where(missing, np.array(None), entries))
            case "category", (_, codes, categories, _):
                return _typed(np.append(categories.items[2].astype(object), [None])[codes])
            case "Series", (index, (column,)):
                return f"pd.Series({column!r},\n index={', '.join(map(repr, index))})"
        index, columns = self.items
        table = Recipe("dict", (tuple(each.items[0] for each in columns), columns))
        return f"pd.DataFrame(\n{table!r},\nindex={', '.join(map(repr, index))})"


def _typed(value: object) -> str:
    if not isinstance(value, np.ndarray):
        return repr(value)
    if value.size <= SHOWN:
        return repr(value.tolist())
    return f"{repr(value.ravel()[:SHOWN].tolist())[:-1]}, ...]"


def contents(argument: object) -> Iterator[Any]:
    """Every recipe, array, number and text in a stored argument."""
    if not isinstance(argument, list | tuple):
        yield argument
    inner = argument.items if isinstance(argument, Recipe) else argument
    for item in inner if isinstance(inner, list | tuple) else ():
        yield from contents(item)


def holds(argument: object, kind: str) -> bool:
    return any(isinstance(each, Recipe) and each.kind == kind for each in contents(argument))


def stored(argument: Any, withheld: Collection[CodeType] = ()) -> Any:
    """A ValueError completes "an argument is ...". No code in `withheld` may be stored."""
    match argument:
        case np.generic() if argument.dtype.kind in "biufU":
            return argument.item()
        case None | bool() | int() | float() | str():
            return argument
        case np.ndarray():
            return _entries(argument)
        case list() | tuple():
            items = [stored(item, withheld) for item in argument]
            return items if isinstance(argument, list) else tuple(items)
        case Mapping():
            return Recipe("dict", stored((tuple(argument), tuple(argument.values())), withheld))
        case np.random.Generator():
            # A seed drawn from it, since its own state could give away the course's secret.
            return Recipe("generator", (str(argument.integers(2**32)),))
    if kind := pandas_kind(argument):
        levels = map(argument.index.get_level_values, range(argument.index.nlevels))
        columns = [argument] if kind == "Series" else [each for _, each in argument.items()]
        return Recipe(kind, (tuple(map(_column, levels)), tuple(map(_column, columns))))
    if callable(argument):
        return _function(argument, withheld)
    raise ValueError(f"a {type(argument).__name__}")


def relayed(result: Any) -> Any:
    """One part of a reference's result, for a stand-in to build. It keeps its keys and index."""
    value = whole(result)
    return stored(result) if isinstance(value, Named) else value


def _entries(array: Any) -> Any:
    if array.dtype.kind in "bif":
        return array
    try:
        return whole(array)
    except Unusable:
        raise ValueError(f"an array or column of {array.dtype}, or of mixed types") from None


def _column(column: Any) -> Recipe:
    name, kind = stored(column.name), str(column.dtype)
    if kind == "category":
        held = column.array
        return Recipe("category", (name, held.codes, _column(held.categories), held.ordered))
    missing = np.array(column.isna())
    if kind.startswith("datetime64"):
        column = column.astype(str)
    present = _entries(np.asarray(column[~missing]))
    entries = np.zeros(len(column), present.dtype)
    entries[~missing] = present
    return Recipe("column", (name, kind, entries, missing))


def _function(function: Any, withheld: Collection[CodeType]) -> Recipe:
    if isinstance(known := getattr(function, "recipe", None), Recipe):
        return known
    name = getattr(function, "__name__", type(function).__name__)
    if statement := sources.import_of(function, name, sources.PASSABLE):
        return Recipe("function", (statement, name, stored({})))
    is_library = str(getattr(function, "__module__", "")).startswith(
        ("likeliest.", "scipy.", "sklearn.")
    )
    if not isinstance(function, FunctionType) or is_library:
        raise ValueError(f"`{name}`, which is not a function of NumPy's or of the rubric's")
    if function.__code__ in withheld:
        raise ValueError(f"`{name}`, which is part of a reference, so students must not read it")
    name, definition = sources.definition(function)
    used = {k: v for k, v in sources.surroundings(function).items() if v is not function}
    imports = {k: line for k, v in used.items() if (line := sources.import_of(v, k))}
    try:
        values = stored({k: v for k, v in used.items() if k not in imports}, withheld)
    except ValueError as error:
        raise ValueError(f"a function that uses {error}") from None
    return Recipe("function", ("\n".join([*imports.values(), definition]), name, values))


def built(argument: Any, rerun: int = 0) -> Any:
    """A new copy of what was stored. Each `rerun` gives a generator other numbers."""
    if isinstance(argument, list | tuple):
        return type(argument)(built(item, rerun) for item in argument)
    if not isinstance(argument, Recipe):
        return copy.deepcopy(argument)
    match argument.kind, built(argument.items, rerun):
        case "generator", (seed,):
            return np.random.default_rng([int(seed), rerun] if rerun else int(seed))
        case "dict", (keys, values):
            return dict(zip(keys, values, strict=True))
        case "function", (source, name, values):
            exec(compile(source, GIVEN, "exec"), values)
            function = values[name]
            if getattr(function, "__globals__", {}) is values:
                function.recipe = argument
            return function
        case kind, items:
            return _pandas(kind, items)


def _pandas(kind: str, items: tuple[Any, ...]) -> Any:
    import pandas as pd  # slow to load, and absent from the practice boxes

    match kind, items:
        case "column", (name, dtype, entries, missing):
            column = pd.Series(entries, name=name)
            column = column.mask(missing) if missing.any() else column
            # Texts take the type that this pandas gives them.
            is_retyped = TYPES.fullmatch(dtype) and str(column.dtype) != dtype
            return column.astype(dtype) if is_retyped else column
        case "category", (name, codes, categories, ordered):
            held = pd.Categorical.from_codes(codes, pd.Index(categories), ordered)
            return pd.Series(held, name=name)
    levels, columns = items
    index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else pd.Index(levels[0])
    if kind == "Series":
        return columns[0].set_axis(index)
    table = pd.DataFrame({i: each.array for i, each in enumerate(columns)}, index=index)
    return table.set_axis([each.name for each in columns], axis="columns")
