"""Rows in memory: dicts, or objects whose attributes stand for keys."""

import dataclasses
from collections import deque
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

import attrs
import msgspec

from navfit_core import InputError
from navfit_core.kit import ABSENT, Origin, Rows, Source, keys_of, shown_value
from navfit_plugins.inputs.files.limits import check_depth, too_deep
from navfit_plugins.inputs.formats.hits import (
    ID_KEYS,
    UnnamedHits,
    naming_advice,
    scored_ids,
    unpaired,
)
from navfit_plugins.inputs.formats.jsontext import Record
from navfit_plugins.inputs.mapping.cells import TableRow
from navfit_plugins.inputs.mapping.templates import keys_named

SCALARS = frozenset([str, int, float, bool, type(None)])
_LISTS = (list, tuple, range, deque, KeysView, ValuesView, ItemsView)
_NULLS = ("NAType", "NaTType")  # pandas' own
_SCORED_SERIES = (
    "a series of numbers with an index of its own may be ids or their scores; "
    "give its .tolist() or its .to_dict()"
)
_encode = msgspec.json.Encoder(enc_hook=lambda _: None).encode


def object_records(rows: Rows, source: Source) -> Iterator[Record]:
    """Rows by id come as `{id: value}`, one at a time."""
    names = {*keys_of(source.family.task), *keys_of(source.family.packet), *source.labels}
    names |= {key.partition(".")[0] for key in keys_named(source.fields.values())}
    items = rows.items.items() if isinstance(rows.items, Mapping) else rows.items
    has_hits = rows is not source.task_rows and "scores" in keys_of(source.family.packet)
    hits = _Hits.of(source) if has_hits else None
    for number, item in enumerate(items, 1):
        origin = Origin(rows.name, number, unit="row")
        try:
            if rows.by_id:
                value = _row(item[1], names)
                row = {_key(item[0]): hits.read(value) if hits else value}
            elif type(item) is tuple and len(item) == 2:
                row = {"task": _row(item[0], names), "packet": _row(item[1], names)}
            elif isinstance(row := _row(item, names), dict) and not source.fields:
                row |= {side: _row(row[side], names) for side in ("task", "packet") if side in row}
            if hits and not rows.by_id and isinstance(row, dict):
                row = hits.read(row)
        except RecursionError:
            raise too_deep(origin, source) from None
        except (UnnamedHits, InputError) as error:
            raise origin.error(str(error)) from None
        check_depth(row, origin, source)
        _check_text(row, origin)
        yield TableRow(row) if rows.tabular and isinstance(row, dict) else row, origin


def _check_text(row: Any, origin: Origin) -> None:
    """No file can hold half of a surrogate pair, and so no report can."""
    try:
        _encode(row)
    except UnicodeEncodeError:
        raise origin.error("has text with a lone surrogate; decode it as UTF-8") from None


@attrs.frozen
class _Hits:
    """Reads the list of what was returned, where its items are more than ids."""

    field: str
    """The packet's field for the ids."""
    key: str
    """Where the suite's `fields` says that they are."""
    steps: tuple[str, ...]
    """Each step of each name that may be asked of a hit."""

    @classmethod
    def of(cls, source: Source) -> "_Hits":
        field = next(iter(keys_of(source.family.packet)))
        keys = [source.fields[name] for name in (field, "score", "rank") if name in source.fields]
        steps = tuple(step for key in keys_named(keys) for step in key.split("."))
        return cls(field, source.fields.get(field, field), steps)

    def read(self, value: Any) -> Any:
        """`value` is a row, or the list itself."""
        if isinstance(value, dict):
            if isinstance(value.get("packet"), dict):
                return value | {"packet": self.read(value["packet"])}
            if _are_hits(value.get(self.key)):
                return value | self._by_default(value[self.key])
            if _are_hits(value.get(step := self.key.partition(".")[0])):
                return value | {step: self._opened(value[step], self.steps)}
            return value
        if not _are_hits(value):
            return value
        hits = self._opened(value, self.steps)
        if self.key == self.field or not all(isinstance(hit, dict) for hit in hits):
            return self._by_default(value)
        first = keys_named([self.key])[0]
        if first not in hits[0] and first.partition(".")[0] not in hits[0]:
            raise UnnamedHits(f"no hit has {self.key!r}; {naming_advice(hits[0], self.field)}")
        return {
            key: [hit.get(key) for hit in hits] for key in (*self.steps, self.key) if key in hits[0]
        }

    def _by_default(self, items: list[Any]) -> dict[str, Any]:
        hits = self._opened(items, (*ID_KEYS, "score"))
        is_column = self.key != self.field
        try:
            found = scored_ids(hits, self.field)
        except UnnamedHits:
            inside = f"{self.key}." if is_column else ""
            raise UnnamedHits(naming_advice(hits[0], self.field, inside)) from None
        if found is None:
            return {self.key: items}  # refused with its row
        scores = [score for _, score in found]
        read = {self.key: [id_ for id_, _ in found]}
        return read if is_column or None in scores else read | {"scores": scores}

    def _opened(self, items: list[Any], names: Iterable[str]) -> list[Any]:
        return unpaired(
            [
                [_row(part, names) for part in item] if type(item) is list else _row(item, names)
                for item in items
            ]
        )


def _are_hits(value: Any) -> bool:
    return type(value) is list and len(value) > 0 and type(value[0]) not in SCALARS


def _row(item: Any, names: Iterable[str]) -> Any:
    """An object's declared fields, and those of its other attributes that the suite looks for."""
    item = plain(item)
    if type(item) in SCALARS or isinstance(item, dict | list | frozenset | Iterator):
        return item
    if isinstance(item, BaseException):  # as `asyncio.gather` returns for a call that failed
        remedy = 'give the failure as {"error": "…"}'
        raise InputError(f"holds the exception {shown_value(item)}; {remedy}")
    if attrs.has(type(item)):
        row = {key: plain(getattr(item, f.name)) for key, f in keys_of(type(item)).items()}
    elif dataclasses.is_dataclass(item):
        row = {field.name: attribute(item, field.name) for field in dataclasses.fields(item)}
    else:
        declared = getattr(item, "_fields", None)
        declared = declared if isinstance(declared, tuple) else getattr(item, "__dict__", ())
        row = {name: attribute(item, name) for name in declared}
    row |= {name: attribute(item, name) for name in sorted(names) if name not in row}
    # One with no fields would pass for an empty row. As it is, it is refused.
    return {name: value for name, value in row.items() if value is not ABSENT} or item


def attribute(value: Any, name: str) -> Any:
    """A public attribute that is data. Text and numbers have none, and nothing is called."""
    if type(value) in SCALARS or name.startswith("_"):
        return ABSENT
    try:
        found = getattr(value, name, ABSENT)
    except Exception as error:
        problem = f"{type(value).__name__}.{name} raised {type(error).__name__}: {error}"
        raise InputError(f"{problem}; mend it, or give the rows as dicts") from error
    return ABSENT if found is ABSENT or callable(found) else plain(found)


def plain(value: Any) -> Any:
    """As JSON would have it, as far as it is containers. Other objects stay, for their fields."""
    if type(value) in SCALARS:
        return value
    if isinstance(value, Mapping):
        return {_key(key): plain(each) for key, each in value.items()}
    if isinstance(grades := getattr(value, "grades", None), Mapping) and isinstance(value, tuple):
        return plain(grades)
    if isinstance(value, _LISTS) and not hasattr(value, "_fields"):
        return [each if type(each) is str else plain(each) for each in value]
    if isinstance(value, set | frozenset):  # only what is expected may be one: it has no order
        return frozenset(each if isinstance(each, tuple) else plain(each) for each in value)
    if type(value).__name__ in _NULLS:
        return None
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, PurePath):
        return value.as_posix()
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    if (rows := _frame_rows(value)) is not None:
        return plain(rows)
    if _may_be_scores(value):
        raise InputError(_SCORED_SERIES)
    if callable(getattr(value, "tolist", None)):  # numpy's arrays and scalars, and pandas' series
        return plain(value.tolist())
    if callable(getattr(value, "to_list", None)):  # Polars' series
        return plain(value.to_list())
    return str(value) if isinstance(value, str) else value


def _frame_rows(value: Any) -> Any:
    """None for what is no frame of pandas, Polars or Arrow."""
    kind = type(value)
    if hasattr(kind, "itertuples"):
        return value.to_dict("records")
    method = next((name for name in ("to_dicts", "to_pylist") if hasattr(kind, name)), None)
    return getattr(value, method)() if method else None


def _may_be_scores(value: Any) -> bool:
    """A pandas series whose ids may be in its index, as after `value_counts()`."""
    index: Any = getattr(value, "index", None)
    if not hasattr(index, "dtype") or getattr(value, "ndim", None) != 1 or len(index) == 0:
        return False
    labelled = index.name is not None or index.dtype.kind not in "iu" or value.name == "count"
    return labelled and value.dtype.kind in "iuf"


def _key(key: Any) -> str:
    if type(key) is str:
        return key
    key = plain(key)  # pandas makes 7.0 of the id 7 once its column has a gap
    return str(int(key) if type(key) is float and key.is_integer() else key)
