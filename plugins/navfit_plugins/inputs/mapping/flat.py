"""Compiles the mapping: from a row in any names and any format to one flat row in navfit's."""

from collections.abc import Callable, Collection
from difflib import get_close_matches
from typing import Any, NamedTuple

from navfit_core import InputError
from navfit_core.kit import Notes, Origin
from navfit_plugins.inputs.mapping.cells import Cells, TableRow
from navfit_plugins.inputs.mapping.fields import Data, FieldMap, pick, squashed
from navfit_plugins.inputs.mapping.layout import Layout
from navfit_plugins.inputs.mapping.shapes import EMPTY, text_reader

_FAILURES = ("error", "timed_out")


class Flat(NamedTuple):
    data: Data
    origin: Origin
    guessed: frozenset[str] = frozenset()
    """The rank, score or grade that was taken from someone else's row by its name alone."""


Flatten = Callable[[Data, Origin], Flat]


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
    implied = [(key, key) for key in like if key in fields.implied] + _beside_main(fields)
    unread = sorted(fields.unread.intersection(like))
    misspelt = {} if strict else _misspelt(like, fields)
    delimiter = like.delimiter if isinstance(like, Cells) else None
    readers = [
        (name, read)
        for name in dict.fromkeys(name for name, _ in (*copied, *picked, *implied))
        if (read := text_reader(fields.shapes.get(name, "plain"), layout, delimiter))
    ]
    ids = ["task_id", *(side.main for side in fields.sides)] if delimiter else []
    guessed = frozenset(() if strict else marks)

    def flatten(row: Data, origin: Origin) -> Flat:
        data = {name: row[key] for name, key in copied}
        for name, key in picked:
            if (value := row[key] if key in row else pick(row, key)) is not None:
                data[name] = value
        for name, key in implied:
            value = row[key] if key in row else _enclosed(row, key)
            if _says_something(value) or (value is not None and fields.shapes[name] == "number"):
                data[name] = value
        if misspelt:
            _refuse_misspelt(row, misspelt, fields, origin)
        if unread:
            _warn_of_unread(row, unread, notes)
        problems = []
        for name, read in readers:
            if type(text := data.get(name)) is str:
                try:
                    if (value := read(text)) is EMPTY:
                        del data[name]
                    else:
                        data[name] = value
                except ValueError as error:
                    problems.append(origin.fault(str(error), name))
        if problems:
            raise InputError(*problems)
        for name in ids:
            if type(text := data.get(name)) is str and text.endswith(".0") and text[:-2].isdigit():
                _warn_of_float_ids(name, origin, notes)
        if fields.meta:
            _add_meta(data, row, fields)
        return Flat(data, origin, guessed)

    return flatten


def _is_renamed(row: Data, fields: FieldMap) -> bool:
    return fields.id != "task_id" and (fields.id in row or fields.id.partition(".")[0] in row)


def strays(row: Data, fields: FieldMap) -> list[str]:
    """What a row in navfit's names has besides them, for the task or packet to refuse.

    A table has nowhere else to put its owner's columns, so there only a near name is a slip.
    """
    known = {"task_id", *fields.meta.values(), *fields.mark_keys, *fields.native}
    complete = all(side.main in row for side in fields.sides)
    if complete:  # a file of both sides serves as either
        known |= fields.task.own | fields.packet.own
    unknown = [key for key in row if key not in known]
    if not isinstance(row, TableRow) or not complete or "task_id" not in row:
        return unknown
    if any(side.takes_any_key for side in fields.sides):
        return unknown
    names = {name for side in fields.sides for name in side.fields}
    return [key for key in unknown if _nearest(key, names) or _shortens(key, names - row.keys())]


def _nearest(key: str, names: Collection[str]) -> str | None:
    spellings = {squashed(name): name for name in names}
    near = get_close_matches(squashed(str(key)[:200]), spellings, n=1, cutoff=0.8)
    return spellings[near[0]] if near else None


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
    return {key: name for key in row if key not in known and (name := _nearest(key, names))}


def _refuse_misspelt(row: Data, misspelt: dict[str, str], fields: FieldMap, origin: Origin) -> None:
    for key, name in misspelt.items():
        is_flag = fields.shapes[name] == "flag"  # a `timeout` of 30 is a setting, not a failure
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


def _enclosed(row: Data, key: str) -> Any:
    """Not across lists, where an error would be one result's."""
    value: Any = row
    for step in key.split("."):
        if type(value) is list or value is None:
            return None
        value = pick(value, step)
    return value


def _says_something(value: Any) -> bool:
    return bool(value) and not (type(value) is str and value.lower() in ("false", "0", "[]"))


def _add_meta(data: Data, row: Data, fields: FieldMap) -> None:
    meta = {n: v for n, key in fields.meta.items() if (v := pick(row, key)) not in (None, "")}
    if meta and isinstance(own := data.get("meta") or {}, dict):
        data["meta"] = own | meta


def _warn_of_unread(row: Data, keys: list[str], notes: Notes) -> None:
    for key in [key for key in keys if _says_something(row[key])]:
        keys.remove(key)  # once is enough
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
