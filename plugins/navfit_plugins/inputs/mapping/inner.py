"""`fields` inside a list of objects: `selected_spans.text = "hits.content"` gives each its text."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any

from navfit_core.kit import ABSENT, Origin, counted


def gather_objects(
    columns: dict[str, list[Any]], inner: Mapping[str, Sequence[str]], origins: Sequence[Origin]
) -> None:
    """Replaces the columns `NAME.KEY` with the column `NAME`. `inner` has each field's keys."""
    for name, keys in inner.items():
        given = [key for key in keys if f"{name}.{key}" in columns]
        if not given:
            continue
        parts = zip(*(columns.pop(f"{name}.{key}") for key in given), strict=True)
        wholes = columns.get(name) or repeat(None)
        columns[name] = [
            _objects(dict(zip(given, values, strict=True)), whole, keys, origin, name)
            for values, whole, origin in zip(parts, wholes, origins, strict=False)
        ]


def _objects(
    parts: dict[str, Any], whole: Any, keys: Sequence[str], origin: Origin, name: str
) -> list[Any]:
    """A single value holds for every object. The field's own value gives the keys not mapped."""
    parts = {key: value for key, value in parts.items() if value is not ABSENT}
    lists = {key: value for key, value in parts.items() if type(value) is list}
    items = whole if type(whole) is list else [whole] if isinstance(whole, str | dict) else None
    sizes = {*map(len, lists.values()), *([] if items is None else [len(items)])}
    if len(sizes) > 1:
        found = ", ".join(f"{counted(len(each), 'value')} for {key}" for key, each in lists.items())
        raise origin.error(f"has {found}; give each item one", name)
    # The first key says whose they are, and alone makes no object.
    size = sizes.pop() if sizes else int(bool(parts.keys() - {keys[0]}))
    columns = [value if key in lists else repeat(value, size) for key, value in parts.items()]
    objects = list(map(dict, map(zip, repeat(parts), zip(*columns, strict=True))))
    if items is None:
        return objects
    owns = (item if isinstance(item, dict) else {"text": item} for item in items)
    return [
        {key: own[key] for key in keys if key in own} | mapped
        for own, mapped in zip(owns, objects or repeat({}), strict=False)
    ]
