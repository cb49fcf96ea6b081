"""Merges the self-test's remedies into a suite's own keys, so that they can be pasted."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

import tomli


def remedied(table: Mapping[str, Any], remedies: Iterable[str]) -> list[str]:
    """A line of TOML for each key of the suite that the remedies change."""
    merged = dict(table)
    for remedy in remedies:
        merged = _merged(merged, tomli.loads(remedy))
    return [f"{key} = {_inline(value)}" for key, value in merged.items() if value != table.get(key)]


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


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        keys = (key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _inline(key) for key in value)
        pairs = (f"{key} = {_inline(v)}" for key, v in zip(keys, value.values(), strict=True))
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)
