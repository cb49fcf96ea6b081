"""The repeats that a stored report keeps under `[suite.runs]`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from navfit_core.results.columns import Labels, Repeats, brief
from navfit_core.results.findings import FAIL, PASS


def stored_repeats(
    tasks: Mapping[int, Sequence[Mapping[str, Any]]], ids: Sequence[str], measures: Iterable[str]
) -> Repeats:
    """From each task's `repeat_rows`, which have seeds. Raises ValueError if they are misshapen."""
    if len(tasks) != len(ids):
        raise ValueError("only some of its tasks have seeds")
    rows = [row for own in tasks.values() for row in own]
    seeds = [row.get("seed") for row in rows]
    per_task = {frozenset(str(row.get("seed")) for row in own) for own in tasks.values()}
    if len(per_task) > 1 or not all(isinstance(seed, str) for seed in seeds):
        raise ValueError("its tasks do not all have the same seeds")
    try:
        columns = {name: np.array([row.get(name) for row in rows], float) for name in measures}
    except TypeError:
        raise ValueError("a repeat's measure is not a number") from None
    if any(column.ndim != 1 for column in columns.values()):
        raise ValueError("a repeat's measure is not a number")
    passed = np.array([row.get("sufficiency_status") == "pass" for row in rows])
    return Repeats(
        counts=np.array([len(own) for own in tasks.values()], np.intp),
        results=brief(
            [ids[index] for index, own in tasks.items() for _ in own],
            np.where(passed, PASS, FAIL).astype(np.uint8),
            np.zeros(len(rows), np.uint8),
            {name: column for name, column in columns.items() if not np.isnan(column).all()},
        ),
        attempted=np.array([row.get("has_packet") is not False for row in rows]),
        seeds=Labels.of(seeds),
    )
