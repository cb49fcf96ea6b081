"""Merges the self-test's remedies into a suite's own keys, so that they can be pasted."""

from collections.abc import Iterable, Mapping
from typing import Any

import tomli
import tomlkit


def remedied(table: Mapping[str, Any], remedies: Iterable[str]) -> list[str]:
    """A line of TOML for each key of the suite that the remedies change."""
    merged = dict(table)
    for remedy in remedies:
        merged = _merged(merged, tomli.loads(remedy))
    changed = {key: value for key, value in merged.items() if value != table.get(key)}
    return [f"{key} = {_inline(value).as_string()}" for key, value in changed.items()]


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        (table := tomlkit.inline_table()).update({key: _inline(v) for key, v in value.items()})
        return table
    if isinstance(value, list):
        (array := tomlkit.array()).extend(map(_inline, value))
        return array
    return tomlkit.item(value)


def _merged(own: Any, added: Any) -> Any:
    if isinstance(own, dict) and isinstance(added, dict):
        return own | {key: _merged(own.get(key), value) for key, value in added.items()}
    if own is None or not isinstance(added, list):
        return added
    uses = {_name(use): use for use in (own if isinstance(own, list) else [own])}
    for use in added:
        known = uses.get(_name(use))
        uses[_name(use)] = _merged(known, use) if isinstance(use, dict) else known or use
    return list(uses.values())


def _name(use: Any) -> str:
    return str(use.get("use", use) if isinstance(use, dict) else use)
