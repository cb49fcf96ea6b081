"""Compiles the mapping: from rows in any names and any format to flat rows in navfit's."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import get_close_matches
from itertools import repeat
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

import attrs

from navfit_core.kit import ABSENT, Notes, Origin, rows_of
from navfit_plugins.inputs.formats.jsontext import Record
from navfit_plugins.inputs.mapping.cells import Cells, TableRow
from navfit_plugins.inputs.mapping.fields import Data, FieldMap, pick_column, squashed
from navfit_plugins.inputs.mapping.inner import gather_objects
from navfit_plugins.inputs.mapping.layout import Layout
from navfit_plugins.inputs.mapping.shapes import shaped

_FAILURES = ("error", "timed_out")
_NOTHING = ("false", "0", "[]", "{}", "none", "null")
_FLOAT_ID = re.compile(r"\d+\.0")


class Flat(NamedTuple):
    data: Data
    origin: Origin
    guessed: frozenset[str] = frozenset()
    """The rank, score or grade that was taken from someone else's row by its name alone."""


@attrs.frozen
class Flats:
    """Flat rows, a field at a time."""

    columns: dict[str, list[Any]]
    origins: Sequence[Origin]
    guessed: frozenset[str]

    def rows(self) -> list[Flat]:
        rows = rows_of(self.columns, len(self.origins))
        return list(map(Flat, rows, self.origins, repeat(self.guessed)))


Flatten = Callable[[Sequence[Data], Sequence[Origin]], Flats]


def compile_mapping(like: Data, fields: FieldMap, layout: Layout, notes: Notes) -> Flatten:
    """For rows with the keys of `like`. Whatever depends on the keys alone is decided here."""
    strict = fields.strict and not _is_renamed(like, fields)
    used = {*fields.mapped.values(), fields.id}
    marks = {
        name: key
        for name, keys in fields.marks.items()
        for key in reversed(keys)
        if key in like and key not in used
    }
    kept = [*(strays(like, fields) if strict else ()), *(k for k in like if k in fields.native)]
    copied = [*((key, key) for key in kept), *marks.items()]
    copied += [("task_id", "task_id")] if "task_id" in like else []
    picked = [*fields.mapped.items(), *([("task_id", fields.id)] if fields.id != "task_id" else [])]
    if fields.id_stand_in and "task_id" not in like:
        picked.append(("task_id", fields.id_stand_in))
    implied = [(key, key) for key in like if key in fields.implied] + _beside_main(fields)
    unread = sorted(fields.unread.intersection(like))
    misspelt = {} if strict else _misspelt(like, fields)
    delimiter = like.delimiter if isinstance(like, Cells) else None
    ids = ["task_id", *(side.main for side in fields.sides)] if delimiter else []
    guessed = frozenset(() if strict else marks)

    def flatten(rows: Sequence[Data], origins: Sequence[Origin]) -> Flats:
        columns = {name: list(map(itemgetter(key), rows)) for name, key in copied}
        for name, key in picked:
            _overlay(columns, name, pick_column(rows, key))
        for name, key in implied:
            values = _enclosed(rows, key)
            if fields.shapes[name] != "number":
                values = [value if value and _says_something(value) else None for value in values]
            _overlay(columns, name, values)
        for key, name in misspelt.items():
            _refuse_misspelt(key, name, zip(rows, origins, strict=True), fields)
        for key in unread:
            if any(_says_something(row[key]) for row in rows):
                _warn_of_unread(key, notes)
        shaped(columns, fields.shapes, layout, delimiter, origins)
        gather_objects(columns, fields.inner, origins)
        for name in ids:
            if any(
                type(text) is str and _FLOAT_ID.fullmatch(text) for text in columns.get(name, ())
            ):
                _warn_of_float_ids(name, origins[0], notes)
        if fields.meta:
            own = columns.get("meta") or [ABSENT] * len(rows)
            found = zip(*(pick_column(rows, key) for key in fields.meta.values()), strict=True)
            columns["meta"] = list(map(_with_meta, own, repeat(fields.meta), found))
        return Flats(columns, origins, guessed)

    return flatten


def _overlay(columns: dict[str, list[Any]], name: str, values: list[Any]) -> None:
    """A null leaves what is there."""
    if NoneType not in (types := set(map(type, values))):
        columns[name] = values
    elif len(types) > 1:
        under = columns.get(name) or repeat(ABSENT)
        columns[name] = [
            old if new is None else new for new, old in zip(values, under, strict=False)
        ]


def _is_renamed(row: Data, fields: FieldMap) -> bool:
    return fields.id != "task_id" and (fields.id in row or fields.id.partition(".")[0] in row)


def strays(row: Data, fields: FieldMap) -> list[str]:
    """What a row in navfit's names has besides them, for the task or packet to refuse.

    A table has nowhere else to put its owner's columns, so there only a near name is a slip.
    """
    known = {"task_id", *fields.meta.values(), *fields.mark_keys, *fields.native}
    if fields.id_stand_in and "task_id" not in row:
        known.add(fields.id_stand_in)
    complete = all(not side.mains.isdisjoint(row) for side in fields.sides)
    if complete:  # a file of both sides serves as either
        known |= fields.task.own | fields.packet.own
    unknown = [key for key in row if key not in known]
    if not isinstance(row, TableRow) or not complete or "task_id" not in row:
        return unknown
    if any(side.takes_any_key for side in fields.sides):
        return unknown
    names = {name for side in fields.sides for name in side.fields}
    shortened = names - row.keys() - _alternatives(fields)
    return [key for key in unknown if _nearest(key, names, fields) or _shortens(key, shortened)]


def _alternatives(fields: FieldMap) -> set[str]:
    return {name for side in fields.sides for name in side.mains - {side.main}}


def _nearest(key: str, names: Collection[str], fields: FieldMap) -> str | None:
    # `expected_answer` is a column of its own, and no slip for `expected_any`.
    rare = _alternatives(fields)
    for some, cutoff in (({*names} - rare, 0.8), (rare.intersection(names), 0.92)):
        spellings = {squashed(name): name for name in some}
        if near := get_close_matches(squashed(str(key)[:200]), spellings, n=1, cutoff=cutoff):
            return spellings[near[0]]
    return None


def _shortens(key: str, names: Collection[str]) -> bool:
    """As `Forbidden` and `Latency ms` do, or lengthens, as `Error message` does."""
    words = key.casefold().replace("_", " ").split()
    return any(
        {*words} <= {*name.split("_")} or squashed(key).startswith(squashed(name)) for name in names
    )


def _misspelt(row: Data, fields: FieldMap) -> dict[str, str]:
    """Keys that nothing reads, each with the name of navfit's that it nearly is."""
    if any(side.takes_any_key for side in fields.sides):
        return {}
    known = {*fields.task.own, *fields.packet.own, *fields.mark_keys, *fields.used}
    names = (fields.native | fields.implied) & {n for side in fields.sides for n in side.fields}
    return {key: name for key in row if key not in known and (name := _nearest(key, names, fields))}


def _refuse_misspelt(key: str, name: str, records: Iterable[Record], fields: FieldMap) -> None:
    is_flag = fields.shapes[name] == "flag"  # a `timeout` of 30 is a setting, not a failure
    for row, origin in records:
        if str(row[key]).lower() in ("true", "yes", "1") if is_flag else _says_something(row[key]):
            remedy = f'map {name} = "{key}"; if not, set it aside: meta.{key} = "{key}"'
            raise origin.error(f"unknown key; did you mean {name!r}? If so, {remedy}", key)


def _beside_main(fields: FieldMap) -> list[tuple[str, str]]:
    """A reply that is kept whole in a row says beside its results that it failed."""
    steps = fields.mapped.get(fields.packet.main, "").split(".")
    places = [
        (name, ".".join([*steps[:depth], name]))
        for name in _FAILURES
        for depth in range(1, len(steps))
        if name in fields.implied
    ]
    return [(name, key) for name, key in places if key not in fields.used]


def _enclosed(rows: Sequence[Data], key: str) -> list[Any]:
    """Not across lists, where an error would be one result's."""
    *steps, last = [key] if key in rows[0] else key.split(".")
    values: Sequence[Any] = rows
    for step in steps:
        if {list} == set(map(type, values := pick_column(values, step))):
            return [None] * len(rows)
        values = [None if type(value) is list else value for value in values]
    return pick_column(values, last)


def _says_something(value: Any) -> bool:
    return bool(value) and not (type(value) is str and value.lower() in _NOTHING)


def _with_meta(own: Any, names: Iterable[str], values: Iterable[Any]) -> Any:
    meta = {name: v for name, v in zip(names, values, strict=True) if v not in (None, "")}
    if meta and (own is ABSENT or not own):
        return meta
    return own | meta if isinstance(own, dict) else own


def _warn_of_unread(key: str, notes: Notes) -> None:
    warning = (
        f"the files have {key!r}, which is not in `fields` and so was ignored; "
        f'map {key} = "{key}" to read it, or meta.{key} = "{key}" to set it aside'
    )
    notes.merge(Notes([warning]))


def _warn_of_float_ids(name: str, origin: Origin, notes: Notes) -> None:
    """pandas writes the id 7 as 7.0 once its column has a gap, but 1.0 may be a version."""
    warning = (
        f"{Origin(origin.file)} has ids like 7.0 in {name!r}, which are text and do "
        "not match 7; if they are whole numbers, save them as such"
    )
    notes.merge(Notes([warning]))
