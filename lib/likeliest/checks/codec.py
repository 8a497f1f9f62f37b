"""Records, tuples and arrays as JSON, for data files and for the pipe from a worker.

Decoding builds only the record types that it is given, and values of a few plain types. It never
unpickles, so it is safe on what students' code sends.
"""

import dataclasses
import json
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any

import numpy as np

from likeliest.checks.arguments import Recipe
from likeliest.checks.sameness import Sameness
from likeliest.checks.values import Named

_DTYPES = {"b": "|b1", "i": "<i8", "f": "<f8"}
_PARTS_OF_A_CASE = (Named, Recipe, Sameness)


def dumps(value: object, indent: int | None = None) -> str:
    return json.dumps(_encoded(value), indent=indent)


def loads(text: str | bytes, records: Iterable[type] = ()) -> Any:
    """The inverse of `dumps`. Anything that `dumps` could not have written raises ValueError."""
    types = {record.__name__: record for record in (*records, *_PARTS_OF_A_CASE)}

    def decoded(fields: dict[str, Any]) -> object:
        match fields:
            case {"array": kind, "shape": shape, "data": data}:
                return np.frombuffer(b64decode(data), _DTYPES[kind]).reshape(shape)
            case {"texts": int(width), "shape": shape, "data": data}:
                return np.frombuffer(b64decode(data), f"<U{width}").reshape(shape)
            case {"tuple": items}:
                return tuple(items)
            case {"record": name, **rest}:
                return types[name](**rest)
        return fields

    try:
        return json.loads(text, object_hook=decoded)
    except (KeyError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"malformed data: {error!r}") from error


def _encoded(value: object) -> object:
    match value:
        case np.ndarray() if value.dtype.kind in _DTYPES:
            data = value.astype(_DTYPES[value.dtype.kind], copy=False).tobytes()
            shape = list(value.shape)
            return {"array": value.dtype.kind, "shape": shape, "data": b64encode(data).decode()}
        case np.ndarray() if value.dtype.kind == "U":
            width = max(value.itemsize // 4, 1)
            data, shape = value.astype(f"<U{width}").tobytes(), list(value.shape)
            return {"texts": width, "shape": shape, "data": b64encode(data).decode()}
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case tuple():
            return {"tuple": [_encoded(item) for item in value]}
        case list():
            return [_encoded(item) for item in value]
        case dict():
            return {name: _encoded(item) for name, item in value.items()}
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"record": type(value).__name__} | {k: _encoded(v) for k, v in fields.items()}
    raise ValueError(f"a {type(value).__name__} is not a number, a text, a list or an array")
