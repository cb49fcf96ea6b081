"""One id from several of a row's fields, `"{source}/{slug}"`, or one list: `"[{a}, {b}]"`."""

import re
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from navfit_core.kit import Id, counted, reader_for, shown_value

_FIELD = re.compile(r"\{([^{}]+)\}")
_LIST = re.compile(r"\[ *\{[^{}]+\}( *, *\{[^{}]+\})* *\]")

_read_id = reader_for(Id)


def parts_of(key: str) -> list[str]:
    """The dotted names in a template. Any other key has none."""
    return _FIELD.findall(key)


def keys_named(keys: Iterable[str]) -> list[str]:
    """The dotted names that these keys and templates read."""
    return [name for key in keys for name in parts_of(key) or [key]]


def filled(template: str, values: Sequence[Any]) -> str | list[str] | None:
    """`values` are those of its parts. Lists go item by item, and a single value holds for all."""
    names = parts_of(template)
    if _LIST.fullmatch(template):
        lists = (value if type(value) is list else [value] for value in values)
        named = zip(names, lists, strict=True)
        return [_part(name, id_) for name, ids in named for id_ in ids if id_ not in (None, "")]
    sizes = {name: len(v) for name, v in zip(names, values, strict=True) if type(v) is list}
    if not any(sizes.values()) and (sizes or all(value in (None, "") for value in values)):
        return [] if sizes else None
    if len({*sizes.values()}) > 1:
        found = " and ".join(f"{counted(size, 'value')} for {name}" for name, size in sizes.items())
        raise ValueError(f"has {found}; give each id one of each")
    columns = (value if type(value) is list else repeat(value) for value in values)
    rows = zip(*columns, strict=False) if sizes else [tuple(values)]
    pattern = "%s".join(text.replace("%", "%%") for text in _FIELD.split(template)[::2])
    ids = [pattern % tuple(map(_part, names, row)) for row in rows]
    return ids if sizes else ids[0]


def _part(name: str, value: Any) -> str:
    try:
        part: str = _read_id(value, Id)
    except ValueError:
        raise ValueError(f"expected part of an id in {name}, found {shown_value(value)}") from None
    return part
