"""Which of a row's keys is which of navfit's fields."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, repeat
from operator import contains, itemgetter
from typing import Any, Literal

import attrs

from navfit_core import InputError
from navfit_core.kit import ABSENT, Origin, Source, choices, keys_of, shown_value
from navfit_plugins.inputs.formats.objects import attribute
from navfit_plugins.inputs.mapping.shapes import Shape, shapes_of
from navfit_plugins.inputs.mapping.templates import keys_named, parts_of

Data = dict[str, Any]
Holds = Literal["tasks", "packets", "both"]

# What a row may say of its one id, under the column names that are taken without a mapping.
MARKS = {"rank": ("rank",), "score": ("score",), "grade": ("grade", "relevance", "rel")}
ENTRIES = "*"
"""The step of a dotted name that makes an object a list of its entries, `{key, value}`."""
_PRESENT = frozenset([str, int, float])


def squashed(name: str) -> str:
    """What is left of a name without its case and spacing: `Task ID` is `task_id`."""
    return re.sub(r"[\s_\u200b\ufeff-]+", "", name).casefold()


def pick(value: Any, name: str) -> Any:
    """What a dotted name leads to, through keys and attributes and across lists; else None."""
    if isinstance(value, dict):
        if name in value:
            return value[name]
        step, _, rest = name.partition(".")
        if step == ENTRIES:
            return pick(_entries(value), rest)
        return pick(value.get(step), rest) if rest else None
    if isinstance(value, list):
        return _pick_each(value, name)
    step, _, rest = name.partition(".")
    if (found := attribute(value, step)) is ABSENT:
        return None
    return pick(found, rest) if rest else found


def _entries(value: Data) -> list[Data]:
    """A key that holds a list has an entry for each item."""
    lists = ((key, each if isinstance(each, list) else [each]) for key, each in value.items())
    return [{"key": key, "value": item} for key, items in lists for item in items]


def _pick_each(items: list[Any], name: str) -> Any:
    picked = [pick(item, name) for item in items]
    if items and all(item is None for item in picked):
        return None
    return [each for item in picked for each in (item if isinstance(item, list) else [item])]


def pick_column(values: Sequence[Any], name: str) -> list[Any]:
    """`pick` of each value, at C speed where they are all alike."""
    types, (step, _, rest) = set(map(type, values)), name.partition(".")
    if all(issubclass(kind, dict) for kind in types) and step != ENTRIES:
        if not rest or all(map(contains, values, repeat(name))):
            return list(map(dict.get, values, repeat(name)))
        if not any(map(contains, values, repeat(name))):
            return pick_column(list(map(dict.get, values, repeat(step))), rest)
    elif types == {list}:
        with suppress(LookupError, TypeError):
            picked = list(map(list, map(map, repeat(itemgetter(name)), values)))
            if _PRESENT.issuperset(map(type, chain.from_iterable(picked))):
                return picked
    return [pick(value, name) for value in values]


def has(value: Any, name: str) -> bool | None:
    """Whether the name is there, even as a null. None where it ends in an empty list, or a null."""
    if isinstance(value, list):
        return any(has(item, name) for item in value) if value else None
    step, _, rest = name.partition(".")
    if isinstance(value, dict):
        if step == ENTRIES:
            return has(_entries(value), rest)
        return name in value or (step in value and has(value[step], rest))
    if (found := attribute(value, step)) is not ABSENT:
        return not rest or has(found, rest)
    return None if value in (None, "") else False


def is_pair(row: Any) -> bool:
    return isinstance(row, dict) and ("packet" in row or isinstance(row.get("task"), dict))


def table(row: Any, origin: Origin) -> Data:
    if not isinstance(row, dict):
        raise origin.error(f"expected a row with named fields, found {shown_value(row)}")
    return row


@attrs.frozen
class Side:
    """A family's task or its packet."""

    fields: frozenset[str]
    own: frozenset[str]
    """Its fields, and the keys that it knows and ignores."""
    mapped_only: frozenset[str]
    """Names too common to be read from someone else's row unasked."""
    main: str
    """The first field after the id: what was wanted, or what was returned."""
    mains: frozenset[str]
    """The main field, and those that may say the same in its place."""
    inner: Mapping[str, Sequence[str]]
    """The fields that are lists of objects, each with the keys that `fields` may name in them."""
    required: tuple[str, ...]
    takes_any_key: bool

    @classmethod
    def of(cls, kind: type) -> "Side":
        keys = keys_of(kind)
        main = next((key for key in keys if key != "task_id"), "task_id")
        return cls(
            frozenset(keys),
            frozenset([*keys, *getattr(kind, "ignored_keys", ())]),
            frozenset(getattr(kind, "mapped_only", ())),
            main,
            frozenset([main, *(key for key, field in keys.items() if "main" in field.metadata)]),
            {key: f.metadata["keys"] for key, f in keys.items() if "keys" in f.metadata},
            tuple(key for key, field in keys.items() if field.default is attrs.NOTHING),
            getattr(kind, "open_keys", False),
        )


@attrs.frozen(kw_only=True)
class FieldMap:
    """For files that hold the tasks, the packets, or both.

    A side whose main field is mapped is someone else's: what is mapped is read, and so is a key
    with the name of a field that can count against a task. Any other side is in navfit's names,
    and they are read as they stand.
    """

    holds: Holds
    task: Side
    packet: Side
    id: str
    mapped: Mapping[str, str]
    """The suite's `fields` for these files, less the id and `meta`."""
    meta: Mapping[str, str]
    native: frozenset[str]
    implied: frozenset[str]
    """navfit's own names that are read from someone else's row, where they hold something."""
    used: frozenset[str]
    """The keys that the mapping names, whole and by their first step."""
    unread: frozenset[str]
    """navfit's own names that are ignored here, for want of a mapping."""
    marks: Mapping[str, tuple[str, ...]]
    shapes: Mapping[str, Shape]
    strict: bool
    """Nothing is mapped, so an unknown key is a slip."""
    id_stand_in: str | None
    """The key that names a row which has no id."""

    @cached_property
    def inner(self) -> dict[str, Sequence[str]]:
        return {name: keys for side in self.sides for name, keys in side.inner.items()}

    @cached_property
    def sides(self) -> list[Side]:
        both = [self.task, self.packet]
        return {"tasks": both[:1], "packets": both[1:], "both": both}[self.holds]

    @cached_property
    def written(self) -> dict[str, str]:
        return {**self.mapped, **{f"meta.{name}": key for name, key in self.meta.items()}}

    @cached_property
    def dotted(self) -> list[tuple[str, str]]:
        """The first step of each dotted name, with one such name."""
        keys = keys_named(self.written.values())
        return [*{key.partition(".")[0]: key for key in keys if "." in key}.items()]

    @cached_property
    def templates(self) -> dict[str, str]:
        """Each mapped key that joins several, with the field that it is for."""
        keys = {"task_id": self.id, **self.written}
        return {key: name for name, key in keys.items() if parts_of(key)}

    @cached_property
    def sought(self) -> frozenset[str]:
        """The keys by which an object is known to be a row."""
        keys = keys_named([self.id, *self.written.values(), self.id_stand_in or "task_id"])
        heads = [key.partition(".")[0] for key in keys]
        return frozenset([*keys, *heads, "task_id", *self.task.mains, *self.packet.mains])

    @cached_property
    def by_position(self) -> bool:
        """The mapping names columns by number, so a row may be a list."""
        return any(key.partition(".")[0].isdigit() for key in self.sought)

    @cached_property
    def lists(self) -> list[str]:
        return [name for name, shape in self.shapes.items() if shape == "list"]

    @cached_property
    def mark_names(self) -> list[str]:
        """Which of rank, score and grade these rows may have."""
        own = self.task.own | self.packet.own
        return [n for n in MARKS if (n in self.marks or n in self.mapped) and n not in own]

    @cached_property
    def mark_keys(self) -> list[str]:
        return [key for keys in self.marks.values() for key in keys]

    @classmethod
    def of(cls, source: Source, holds: Holds) -> "FieldMap":
        family = source.family
        task, packet = Side.of(family.task), Side.of(family.packet)
        marks = {name: keys for name, keys in MARKS.items() if name not in task.own | packet.own}
        inner = [
            f"{n}.{key}" for s in (task, packet) for n, keys in s.inner.items() for key in keys
        ]
        _refuse_unknown(source, [*keys_of(family.task), *keys_of(family.packet), *marks, *inner])
        fields = dict(source.fields)
        id_ = fields.get("task_id", "task_id")
        sides, shapes = [task, packet], shapes_of(family.packet) | shapes_of(family.task)
        meta = {n.removeprefix("meta."): key for n, key in fields.items() if n.startswith("meta.")}
        measured = {name: meta.get(name, name) for name in source.measured}
        if holds == "tasks":
            meta = {name: key for name, key in meta.items() if name not in measured}
            sides, shapes = [task], shapes_of(family.task)
            # BEIR calls its grades scores.
            marks = {"grade": (*MARKS["grade"], "score")} if "grade" in marks else {}
        elif holds == "packets":
            sides, shapes = [packet], shapes_of(family.packet)
            meta = {name: key for name, key in meta.items() if name in measured}
            id_, marks = fields.get("packet_task_id", id_), marks.copy()
            marks.pop("grade", None)
        shapes |= dict.fromkeys(inner, "object")
        own = frozenset(key for side in sides for key in side.own)
        mapped = {n: key for n, key in fields.items() if n in (*own, *marks) and n != "task_id"}
        mapped |= {n: key for n, key in fields.items() if n in inner and n.partition(".")[0] in own}
        heads = {name.partition(".")[0] for name in fields}
        stand_in = getattr(family.task, "id_stand_in", None)
        labels = [] if holds == "packets" else [n for n in source.labels if n not in meta]
        strict = not (mapped or meta or fields.keys() & labels or (fields and holds == "both"))
        meta |= {n: fields.get(n, n) for n in labels if n not in task.own | packet.own}
        if holds != "tasks":
            meta |= {name: key for name, key in measured.items() if name not in own}
        native = {key for side in sides if side.mains.isdisjoint(heads) for key in side.own}
        native |= {key for side in sides for key in side.required} | (own & {*labels})
        used = {key.partition(".")[0] for key in keys_named([*fields.values(), *meta.values()])}
        claims = getattr(family.packet, "ignored_keys", ())
        foreign = (
            own
            - native
            - used
            - {*mapped, *(heads & {*task.inner, *packet.inner}), *claims, "task_id", "meta"}
        )
        unread = foreign & (task.mapped_only | packet.mapped_only)
        return cls(
            holds=holds,
            task=task,
            packet=packet,
            id=id_,
            mapped=mapped,
            meta=meta,
            native=frozenset(
                native - {*mapped, "task_id"} - (set() if strict else used - {"meta"})
            ),
            implied=frozenset(name for name in foreign - unread if name in shapes),
            used=frozenset([*used, *fields.values()]),
            unread=unread,
            marks={name: keys for name, keys in marks.items() if name not in mapped},
            shapes=shapes | {name: "number" for name in MARKS if name not in shapes},
            strict=strict,
            id_stand_in=None if id_ != "task_id" else fields.get(stand_in or "", stand_in),
        )


def check_fields(source: Source) -> None:
    """Refuses a name in the suite's `fields` that its family does not have."""
    FieldMap.of(source, "both")


def _refuse_unknown(source: Source, names: list[str]) -> None:
    known = {*names, "packet_task_id", *source.labels}
    remedy = "; write meta.NAME for a field of your own"
    if unknown := [n for n in source.fields if n not in known and not n.startswith("meta.")]:
        messages = {name: f"unknown field; {choices(name, known)}{remedy}" for name in unknown}
        raise InputError(
            *(source.origin.problem(text, "fields", n) for n, text in messages.items())
        )
