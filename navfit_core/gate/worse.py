"""What is wrong with a task, in the form that a baseline and the ledger both compare."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from navfit_core.base.text import listed
from navfit_core.model.trial import Row


def faults_of(row: Row) -> list[dict[str, Any]]:
    """The findings that keep a task from being sufficient, failures first."""
    findings = [
        f for f in row["findings"] if f["axis"] == "sufficiency" and f["status"] != "warning"
    ]
    return sorted(findings, key=lambda finding: finding["status"] not in ("fail", "timeout"))


def _gating(row: Row) -> list[dict[str, Any]]:
    return [fault for fault in faults_of(row) if fault["status"] != "exempt"]


def kinds_of(row: Row) -> tuple[str, ...]:
    return tuple(sorted({fault["kind"] for fault in _gating(row)}))


def missing_of(row: Row) -> dict[str, tuple[str, ...]]:
    """What each policy misses."""
    missing: dict[str, set[str]] = {}
    for fault in _gating(row):
        missing.setdefault(fault["policy"], set()).update(fault["missing"])
    return {policy: tuple(sorted(items)) for policy, items in sorted(missing.items()) if items}


def beyond(row: Row, kinds: Collection[str], missing: Mapping[str, Sequence[str]]) -> str | None:
    """What a task has wrong besides these known kinds and missing items, in words.

    A finding that names what it misses is judged by that, whatever its kind: a step once missed
    and now taken out of order is no worse. With no packet, everything was missing already.
    """
    new_kinds, new_items = set(), set()
    for fault in _gating(row):
        items = set(fault["missing"]).difference(missing.get(fault["policy"], ()))
        if fault["missing"] and (not items or "no_packet" in kinds):
            continue
        new_items |= items
        new_kinds |= {fault["kind"]}.difference(kinds)
    news = [f"now also missing {listed(sorted(new_items))}"] if new_items else []
    news += [f"now also {listed(sorted(new_kinds))}"] if new_kinds else []
    return "; ".join(news) or None
