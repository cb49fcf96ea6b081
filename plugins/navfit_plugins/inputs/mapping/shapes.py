"""Reads a row's text values by the types of the fields that they are for."""

import collections.abc
import types
import typing
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

import attrs

from navfit_core.kit import keys_of, refuse_placeholder
from navfit_plugins.inputs.mapping.cells import as_data, as_list, as_number
from navfit_plugins.inputs.mapping.layout import Layout

Shape = Literal["list", "object", "number", "flag", "plain"]

EMPTY: Any = object()

_FLAGS = {"true": True, "false": False}
_FLAGS |= {"1": True, "yes": True, "0": False, "no": False, "1.0": True, "0.0": False}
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
        return "object"
    return "number" if origin in (int, float) else "flag" if origin is bool else "plain"


def text_reader(shape: Shape, layout: Layout, delimiter: str | None) -> Callable[[str], Any] | None:
    """What makes a field's value from text, or gives `EMPTY`. None where text stands as it is.

    `delimiter` is that of the row's sheet, or None where the format has types of its own. An empty
    cell is an empty list for a field that takes a list, and absent for any other.
    """

    def items(text: str) -> Any:
        return as_list(text, layout.list_separator, typed=not delimiter)

    def number(text: str) -> Any:
        if not text or text.lower() in _NO_NUMBER:
            return EMPTY
        if text.startswith("["):  # a score for each id
            return as_data(text)
        return as_number(text, layout.decimal, delimiter or ",")

    if shape == "list":
        return items
    if not delimiter:
        return None
    return {"number": number, "flag": _flag, "object": _object, "plain": _plain}[shape]


def _flag(text: str) -> Any:
    return _FLAGS.get(text.lower(), text) if text else EMPTY


def _object(text: str) -> Any:
    return as_data(text) if text else EMPTY


def _plain(text: str) -> Any:
    if text.startswith("#"):
        refuse_placeholder(text)
    return text or EMPTY
