"""Which of a row's keys is which of navfit's fields."""

from collections.abc import Mapping
from typing import Any, Literal

import attrs

from navfit_core import InputError
from navfit_core.kit import Origin, Source, choices, keys_of, shown_value
from navfit_plugins.inputs.mapping.shapes import Shape, shapes_of

Data = dict[str, Any]
Holds = Literal["tasks", "packets", "both"]

# What a row may say of its one id, under the column names that are taken without a mapping.
MARKS = {"rank": ("rank",), "score": ("score",), "grade": ("grade", "relevance", "rel")}


def pick(value: Any, name: str) -> Any:
    """What a dotted name leads to, stepping into tables and across lists; None if nothing."""
    if isinstance(value, list):
        picked = [pick(item, name) for item in value]
        if value and all(item is None for item in picked):
            return None
        return [each for item in picked for each in (item if isinstance(item, list) else [item])]
    if not isinstance(value, dict):
        return None
    if name in value:
        return value[name]
    step, _, rest = name.partition(".")
    return pick(value.get(step), rest) if rest else None


def has(value: Any, name: str) -> bool | None:
    """Whether the name is there, even as a null. None where it ends in an empty list, or a null."""
    if isinstance(value, list):
        return any(has(item, name) for item in value) if value else None
    if not isinstance(value, dict):
        return None if value in (None, "") else False
    step, _, rest = name.partition(".")
    return name in value or (step in value and has(value[step], rest))


def table(row: Any, origin: Origin) -> Data:
    if not isinstance(row, dict):
        raise origin.error(f"expected a row with named fields, found {shown_value(row)}")
    return row


@attrs.frozen
class Side:
    """A family's task or its packet."""

    own: frozenset[str]
    main: str
    """The first field after the id: what was wanted, or what was returned."""
    required: tuple[str, ...]
    takes_any_key: bool

    @classmethod
    def of(cls, kind: type) -> "Side":
        keys = keys_of(kind)
        return cls(
            frozenset([*keys, *getattr(kind, "ignored_keys", ())]),
            next((key for key in keys if key != "task_id"), "task_id"),
            tuple(key for key, field in keys.items() if field.default is attrs.NOTHING),
            getattr(kind, "open_keys", False),
        )


@attrs.frozen(kw_only=True)
class FieldMap:
    """For files that hold the tasks, the packets, or both.

    A side whose main field is mapped is someone else's, and only what is mapped is read. Any
    other is in navfit's names, and they are read as they stand.
    """

    holds: Holds
    task: Side
    packet: Side
    id: str
    mapped: Mapping[str, str]
    """The suite's `fields` for these files, less the id and `meta`."""
    meta: Mapping[str, str]
    native: frozenset[str]
    unread: frozenset[str]
    """navfit's own names that are ignored here, for want of a mapping."""
    marks: Mapping[str, tuple[str, ...]]
    shapes: Mapping[str, Shape]
    strict: bool
    """Nothing is mapped, so an unknown key is a slip."""

    @property
    def sides(self) -> list[Side]:
        return [self.task] * (self.holds != "packets") + [self.packet] * (self.holds != "tasks")

    @property
    def written(self) -> dict[str, str]:
        return {**self.mapped, **{f"meta.{name}": key for name, key in self.meta.items()}}

    @classmethod
    def of(cls, source: Source, holds: Holds) -> "FieldMap":
        family = source.family
        task, packet = Side.of(family.task), Side.of(family.packet)
        marks = {name: keys for name, keys in MARKS.items() if name not in task.own | packet.own}
        _refuse_unknown(source, [*keys_of(family.task), *keys_of(family.packet), *marks])
        fields = dict(source.fields)
        id_ = fields.get("task_id", "task_id")
        sides, shapes = [task, packet], shapes_of(family.packet) | shapes_of(family.task)
        meta = {n.removeprefix("meta."): key for n, key in fields.items() if n.startswith("meta.")}
        if holds == "tasks":
            sides, shapes = [task], shapes_of(family.task)
            # BEIR calls its grades scores.
            marks = {"grade": (*MARKS["grade"], "score")} if "grade" in marks else {}
        elif holds == "packets":
            sides, shapes, meta = [packet], shapes_of(family.packet), {}
            id_, marks = fields.get("packet_task_id", id_), marks.copy()
            marks.pop("grade", None)
        own = frozenset(key for side in sides for key in side.own)
        mapped = {n: key for n, key in fields.items() if n in (*own, *marks) and n != "task_id"}
        labels = [] if holds == "packets" else [n for n in source.labels if n not in meta]
        strict = not (mapped or meta or fields.keys() & labels or (fields and holds == "both"))
        meta |= {n: fields.get(n, n) for n in labels if n not in task.own | packet.own}
        native = {key for side in sides if side.main not in fields for key in side.own}
        native |= {key for side in sides for key in side.required} | (own & {*labels})
        used = {key.partition(".")[0] for key in (*fields.values(), *meta.values())}
        claims = getattr(family.packet, "ignored_keys", ())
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
            unread=own - native - used - {*mapped, *claims, "task_id", "meta"},
            marks={name: keys for name, keys in marks.items() if name not in mapped},
            shapes=shapes | {name: "number" for name in MARKS if name not in shapes},
            strict=strict,
        )


def _refuse_unknown(source: Source, names: list[str]) -> None:
    known = {*names, "packet_task_id", *source.labels}
    remedy = "; write meta.NAME for a field of your own"
    if unknown := [n for n in source.fields if n not in known and not n.startswith("meta.")]:
        messages = {name: f"unknown field; {choices(name, known)}{remedy}" for name in unknown}
        raise InputError(*(source.origin.fault(text, "fields", n) for n, text in messages.items()))
