"""A fast reader for the commonest rows: `{task, packet}` in NFC, each value in its plain form.

msgspec checks a line against a mirror of the family's classes while it parses. Whatever that does
not accept, right or wrong, is left to the general reader, so this one words no error.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, cast
from unicodedata import is_normalized

import attrs
import msgspec
from msgspec import UNSET, Meta
from msgspec.structs import astuple

from navfit_core.kit import Id, Ids, NonNegative, Source, Text, keys_of, reader_for

_ID = Annotated[str, Meta(min_length=1)]
_NON_NEGATIVE = Annotated[int, Meta(ge=0, lt=2**53)] | Annotated[float, Meta(ge=0, lt=2**53)]
_PLAIN: dict[Any, Any] = {
    Id: _ID,
    Id | None: _ID,
    Ids: tuple[_ID, ...],
    Text: str,
    NonNegative: _NON_NEGATIVE,
    NonNegative | None: _NON_NEGATIVE,
    bool: bool,
}
_BACKSLASH = ord("\\")
# A line with fewer brackets than this is within any depth limit that is no lower.
_SHALLOW = 32


class _Declined(Exception):
    pass


LineReader = Callable[[bytes], tuple[Any, Any] | None]


def quick_reader(source: Source) -> LineReader | None:
    """From a line to `(task, packet)` or None. There is none for classes that it cannot build."""
    task: Any = source.family.task
    packet: Any = source.family.packet
    return _reader(task, packet) if source.limits.depth >= _SHALLOW else None


@cache
def _reader(task: type, packet: type) -> LineReader | None:
    if any(_is_unusual(field) for kind in (task, packet) for field in attrs.fields(kind)):
        return None
    (task_mirror, make_task), (packet_mirror, make_packet) = _mirror(task), _mirror(packet)
    sides = [("task", task_mirror), ("packet", packet_mirror)]
    decode = msgspec.json.Decoder(_struct(sides)).decode

    def read(line: bytes) -> tuple[Any, Any] | None:
        if _BACKSLASH in line and b"\\u" in line:  # what it stands for may need normalising
            return None
        try:
            if not line.isascii() and not is_normalized("NFC", line.decode()):
                return None
            row = decode(line)
            pair = make_task(row.task, line), make_packet(row.packet, line)
        except Exception:
            return None
        return pair if getattr(pair[1], "task_id", None) in (None, pair[0].task_id) else None

    return read


def _is_unusual(field: "attrs.Attribute[Any]") -> bool:
    own_factory = getattr(field.default, "takes_self", False)
    return field.kw_only or not field.init or own_factory or "Path" in str(field.type)


def _struct(fields: list[Any], rename: dict[str, str] | None = None) -> Any:
    options: Any = {"forbid_unknown_fields": True, "kw_only": True, "gc": False, "rename": rename}
    return msgspec.defstruct("Mirror", fields, **options)


def _mirror(kind: type) -> tuple[Any, Callable[[Any, bytes], Any]]:
    """A struct with the class's fields, and the function that makes the class from it."""
    fields = keys_of(attrs.resolve_types(kind))
    mirrored: list[Any] = []
    others = []
    for index, field in enumerate(fields.values()):
        default, factory = field.default, getattr(field.default, "factory", None)
        plain = None if factory or "read" in field.metadata else _PLAIN.get(field.type)
        if default is attrs.NOTHING:
            mirrored.append((field.name, plain or Any))
        else:
            mirrored.append((field.name, plain, default) if plain else (field.name, Any, UNSET))
        if not plain:
            own, hint = field.metadata.get("read"), cast(Any, field.type)
            others.append((index, own or reader_for(hint), own, hint, default, factory))
    count = len(mirrored)
    mirrored += [(key, str | None, None) for key in getattr(kind, "ignored_keys", ())]

    def make(struct: Any, line: bytes) -> Any:
        values = [*astuple(struct)[:count]]
        for index, read, own, hint, default, factory in others:
            if (value := values[index]) is UNSET:
                values[index] = factory() if factory else default
                continue
            flat = own and type(value) is list and value and type(value[0]) is str
            if value is None or (not flat and line.count(b"[") + line.count(b"{") >= _SHALLOW):
                raise _Declined
            values[index] = read(value, hint)
        return kind(*values)

    return _struct(mirrored, {field.name: key for key, field in fields.items()}), make
