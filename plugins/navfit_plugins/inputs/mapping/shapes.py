"""Reads a row's text values by the types of the fields that they are for."""

import collections.abc
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

import attrs

from navfit_core import InputError
from navfit_core.kit import ABSENT, Origin, keys_of, refuse_placeholder
from navfit_plugins.inputs.mapping.cells import (
    against_the_rest,
    as_data,
    as_list,
    as_number,
    json_lists,
)
from navfit_plugins.inputs.mapping.layout import Layout

Shape = Literal["list", "objects", "object", "number", "flag", "plain"]

_FLAGS = {"true": True, "false": False}
_FLAGS |= {"1": True, "yes": True, "0": False, "no": False, "1.0": True, "0.0": False}
_NO_NUMBER = frozenset(["na", "n/a", "#n/a", "null", "none", "-", "\\n"])


@cache
def shapes_of(kind: type) -> dict[str, Shape]:
    fields = keys_of(attrs.resolve_types(kind))
    return {key: "objects" if "keys" in f.metadata else _shape(f.type) for key, f in fields.items()}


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


def shaped(
    columns: dict[str, list[Any]],
    shapes: Mapping[str, Shape],
    layout: Layout,
    delimiter: str | None,
    origins: Sequence[Origin],
) -> None:
    """Turns each text into what its field takes.

    `delimiter` is that of the rows' sheet, or None where the format has types of its own. An empty
    cell is an empty list for a field that takes a list, and absent for any other.
    """
    problems = []
    for name, column in columns.items():
        shape = shapes.get(name, "plain")
        if (shape != "list" and not delimiter) or str not in (types := set(map(type, column))):
            continue
        undecided = shape == "number" and types == {str} and layout.decimal is None
        if undecided and (found := against_the_rest(column, delimiter or ",")):
            problems.append(origins[found[0]].problem(found[1], name))
        read = _text_reader(shape, layout, delimiter)
        try:
            if types == {str}:
                columns[name] = _read_texts(column, shape, read)
            else:
                columns[name] = [read(value) if type(value) is str else value for value in column]
        except ValueError:
            for value, origin in zip(column, origins, strict=True):
                try:
                    if type(value) is str:
                        read(value)
                except ValueError as error:
                    problems.append(origin.problem(str(error), name))
    if problems:
        raise InputError(*problems)


def _read_texts(texts: list[str], shape: Shape, read: Callable[[str], Any]) -> list[Any]:
    if shape == "list" and (lists := json_lists(texts)) is not None:
        return lists
    if shape == "plain" and all(texts) and "#" not in "".join(texts):
        return texts
    if shape in ("number", "flag"):  # few differ
        return list(map({text: read(text) for text in set(texts)}.__getitem__, texts))
    return list(map(read, texts))


def _text_reader(shape: Shape, layout: Layout, delimiter: str | None) -> Callable[[str], Any]:
    def items(text: str) -> Any:
        return as_list(text, layout.list_separator, typed=not delimiter)

    def number(text: str) -> Any:
        if not text or text.lower() in _NO_NUMBER:
            return ABSENT
        if text.startswith("["):  # a score for each id
            return as_data(text)
        return as_number(text, layout.decimal, delimiter or ",")

    readers = {"list": items, "number": number, "flag": _flag, "object": _object, "plain": _plain}
    return _objects if shape == "objects" else readers[shape]


def _flag(text: str) -> Any:
    return _FLAGS.get(text.lower(), text) if text else ABSENT


def _objects(text: str) -> Any:
    """A text that spells no list is one item, whatever commas it has."""
    refuse_placeholder(text, bare=True)
    return as_data(text) if text else []


def _object(text: str) -> Any:
    return as_data(text) if text else ABSENT


def _plain(text: str) -> Any:
    if text.startswith("#"):
        refuse_placeholder(text)
    return text or ABSENT
