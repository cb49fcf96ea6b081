"""Reads many objects of one class a field at a time, so that Python's loops run in C.

The values pass the same readers as in `structure`, which words any problem.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import repeat
from operator import itemgetter
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import attrs

from navfit_core.base.errors import Origin
from navfit_core.base.structure import keys_of, path_fields, reader_for, record_reader
from navfit_core.base.values import read_bool, read_id, read_ids, read_str, read_text

Columns = Mapping[str, Sequence[Any]]
"""Each key's value in each of some rows, with `ABSENT` where a row lacks the key."""


class Absent:
    """The type of `ABSENT`."""


ABSENT: Any = Absent()
"""In a column, the value of a row that lacks the key."""


def columns_of(rows: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    """Each key's values, with `ABSENT` where a row lacks the key."""
    keys = dict.fromkeys(rows[0]) if rows else {}
    if set(map(len, rows)) == {len(keys)}:
        with suppress(KeyError):
            return {key: list(map(itemgetter(key), rows)) for key in keys}
    keys |= dict.fromkeys(set[str]().union(*rows) - keys.keys())
    return {key: list(map(dict.get, rows, repeat(key), repeat(ABSENT))) for key in keys}


def rows_of(columns: Columns, count: int) -> list[dict[str, Any]]:
    """The reverse of `columns_of`."""
    if not columns:
        return [{} for _ in range(count)]
    rows: list[dict[str, Any]] = list(
        map(dict, map(zip, repeat(columns), zip(*columns.values(), strict=True)))
    )
    for key, column in columns.items():
        if Absent in set(map(type, column)):
            for row in rows:
                if row[key] is ABSENT:
                    del row[key]
    return rows


def structure_columns(
    columns: Columns, kind: type, origins: Sequence[Origin], *steps: str | int
) -> list[Any]:
    """An object of the attrs class `kind` from each row. It stops at the first bad row."""
    if len(origins) > 1 and (fields := _fields(kind)) is not None:
        try:
            return _read_sound(columns, kind, fields, len(origins))
        except Exception:  # the same reader raises it again below, where its row is known
            pass
    read, rows = record_reader(kind), rows_of(columns, len(origins))
    return [read(row, origin, *steps) for row, origin in zip(rows, origins, strict=True)]


@attrs.frozen
class _Field:
    read: Callable[[Any, Any], Any]
    hint: Any
    default: Any
    """What `__init__` takes for none: for a factory, a mark to call it."""
    required: bool
    shown_nulls: bool


@cache
def _fields(kind: type) -> dict[str, _Field] | None:
    """None for a class that cannot be given its fields in order, or that needs their origins."""
    parameters = [*inspect.signature(kind.__init__).parameters.values()][1:]  # type: ignore[misc]
    declared = keys_of(attrs.resolve_types(kind))
    in_order = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    if in_order != [field.alias for field in declared.values()] or path_fields(kind):
        return None
    fields = {}
    for (key, field), parameter in zip(declared.items(), parameters, strict=False):
        own, required = field.metadata.get("read"), field.default is attrs.NOTHING
        shown_nulls = bool(own) or required
        hint: Any = (field.type if shown_nulls else _without_none(field.type)) or Any
        fields[key] = _Field(
            own or reader_for(hint), hint, parameter.default, required, shown_nulls
        )
    return fields


def _without_none(hint: Any) -> Any:
    members = get_args(hint)
    is_optional = get_origin(hint) in (Union, UnionType) and members[1:] == (NoneType,)
    return members[0] if is_optional else hint


def _read_sound(columns: Columns, kind: type, fields: dict[str, _Field], count: int) -> list[Any]:
    if not getattr(kind, "open_keys", False):
        for key in columns.keys() - fields.keys() - {*getattr(kind, "ignored_keys", ())}:
            raise KeyError(key)
    arguments: list[Iterable[Any]] = [
        _read_column(columns[key], field)
        if key in columns or field.required
        else repeat(field.default, count)
        for key, field in fields.items()
    ]
    return list(map(kind, *arguments))


def _read_column(column: Sequence[Any], field: _Field) -> Iterable[Any]:
    types, read, hint = set(map(type, column)), field.read, field.hint
    if Absent in types and field.required:
        raise KeyError
    if Absent in types or (NoneType in types and not field.shown_nulls):
        lacking = ABSENT if field.shown_nulls else None
        return [field.default if v is ABSENT or v is lacking else read(v, hint) for v in column]
    if types == {str} and read in (read_text, read_str):
        return [text if text.isascii() else read(text, hint) for text in column]
    if types == {bool} and read is read_bool:
        return column
    if types == {str} and read is read_id and _are_plain_ids([column]):
        return column
    if types == {list} and read is read_ids and _are_plain_ids(column):
        return map(tuple, column)
    if types == {int} and len(distinct := set(column)) * 2 < len(column):  # such as a budget
        return map({number: read(number, hint) for number in distinct}.__getitem__, column)
    return list(map(read, column, repeat(hint)))


def _are_plain_ids(lists: Sequence[Any]) -> bool:
    try:
        joined = "".join(map("".join, lists))
    except TypeError:
        return False
    return joined.isascii() and "#" not in joined and all(map(all, lists))
