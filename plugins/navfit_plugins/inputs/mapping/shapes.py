"""Reads a row's text values by the types of the fields that they are for."""

import collections.abc
import types
import typing
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

import attrs

from navfit_core import InputError
from navfit_core.kit import Origin, keys_of
from navfit_plugins.inputs.mapping.cells import as_data, as_list, as_number
from navfit_plugins.inputs.mapping.layout import Layout

Shape = Literal["list", "table", "number", "flag", "plain"]

_FLAGS = {"1": True, "yes": True, "0": False, "no": False, "1.0": True, "0.0": False}
_NO_NUMBER = frozenset(["na", "n/a", "#n/a", "null", "none", "-", "\\n"])


@cache
def shapes_of(kind: type) -> dict[str, Shape]:
    return {key: _shape(field.type) for key, field in keys_of(attrs.resolve_types(kind)).items()}


def _shape(hint: Any) -> Shape:
    origin = get_origin(hint) or hint
    if origin is Annotated:
        return _shape(get_args(hint)[0])
    if origin in (typing.Union, types.UnionType):
        shapes = {_shape(member) for member in get_args(hint) if member is not type(None)}
        return shapes.pop() if len(shapes) == 1 else "plain"
    if origin in (list, tuple, collections.abc.Sequence):
        return "list"
    if origin in (dict, Mapping) or attrs.has(origin):
        return "table"
    return "number" if origin in (int, float) else "flag" if origin is bool else "plain"


def shaped(
    data: dict[str, Any],
    shapes: Mapping[str, Shape],
    layout: Layout,
    delimiter: str | None,
    origin: Origin,
) -> dict[str, Any]:
    """`delimiter` is that of the row's table, or None where the format has types of its own.

    An empty cell is an empty list for a field that takes a list, and absent for any other.
    """
    result, faults = dict(data), []
    for name, value in data.items():
        if type(value) is not str:
            continue
        shape = shapes.get(name, "plain")
        try:
            if shape == "list":
                result[name] = as_list(value, layout.list_separator, typed=not delimiter)
            elif not delimiter:
                continue
            elif not value or (shape == "number" and value.lower() in _NO_NUMBER):
                del result[name]
            elif shape == "number" and value.startswith("["):  # a score for each id
                result[name] = as_data(value)
            elif shape == "number":
                result[name] = as_number(value, layout.decimal, delimiter)
            elif shape == "flag":
                result[name] = _FLAGS.get(value.lower(), value)
            elif shape == "table":
                result[name] = as_data(value)
        except ValueError as error:
            faults.append(origin.fault(str(error), name))
    if faults:
        raise InputError(*faults)
    return result
