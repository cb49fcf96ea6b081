"""Rows in memory: dicts, or objects whose attributes stand for keys."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from pathlib import PurePath
from typing import Any

import attrs

from navfit_core.kit import ABSENT, Origin, Rows, Source, keys_of
from navfit_plugins.inputs.files.limits import check_depth, too_deep
from navfit_plugins.inputs.formats.jsontext import Record

SCALARS = frozenset([str, int, float, bool, type(None)])


def object_records(rows: Rows, source: Source) -> Iterator[Record]:
    """Rows by id come as `{id: value}`, one at a time."""
    names = {*keys_of(source.family.task), *keys_of(source.family.packet), *source.labels}
    names |= {key.partition(".")[0] for key in source.fields.values()}
    items = rows.items.items() if isinstance(rows.items, Mapping) else rows.items
    for number, item in enumerate(items, 1):
        origin = Origin(rows.name, number, unit="row")
        try:
            if rows.by_id:
                row = {_key(item[0]): _row(item[1], names)}
            elif type(item) is tuple and len(item) == 2:
                row = {"task": _row(item[0], names), "packet": _row(item[1], names)}
            elif isinstance(row := _row(item, names), dict) and not source.fields:
                row |= {side: _row(row[side], names) for side in ("task", "packet") if side in row}
        except RecursionError:
            raise too_deep(origin, source) from None
        check_depth(row, origin, source)
        yield row, origin


def _row(item: Any, names: Iterable[str]) -> Any:
    """An object's declared fields, and those of its other attributes that the suite looks for."""
    item = plain(item)
    if type(item) in SCALARS or isinstance(item, dict | list):
        return item
    if attrs.has(type(item)):
        row = {key: plain(getattr(item, f.name)) for key, f in keys_of(type(item)).items()}
    elif dataclasses.is_dataclass(item):
        row = {field.name: attribute(item, field.name) for field in dataclasses.fields(item)}
    else:
        declared = getattr(item, "_fields", None) or getattr(item, "__dict__", ())
        row = {name: attribute(item, name) for name in declared}
    row |= {name: attribute(item, name) for name in sorted(names) if name not in row}
    return {name: value for name, value in row.items() if value is not ABSENT}


def attribute(value: Any, name: str) -> Any:
    """A public attribute that is data. Text and numbers have none, and nothing is called."""
    if type(value) in SCALARS or name.startswith("_"):
        return ABSENT
    found = getattr(value, name, ABSENT)
    return ABSENT if found is ABSENT or callable(found) else plain(found)


def plain(value: Any) -> Any:
    """As JSON would have it, as far as it is containers. Other objects stay, for their fields."""
    if type(value) in SCALARS:
        return value
    if isinstance(value, Mapping):
        return {_key(key): plain(each) for key, each in value.items()}
    if isinstance(grades := getattr(value, "grades", None), Mapping) and isinstance(value, tuple):
        return plain(grades)
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return [each if type(each) is str else plain(each) for each in value]
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, PurePath):
        return value.as_posix()
    if hasattr(value, "tolist"):  # numpy's arrays and scalars, and pandas' series
        return plain(value.tolist())
    return str(value) if isinstance(value, str) else value


def _key(key: Any) -> str:
    return key if type(key) is str else str(plain(key))
