"""The `npz` sink: each scored task's measures, as arrays that numpy loads without pickles."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from navfit_core import InputError, Report, SuiteReport
from navfit_core.kit import Origin, Row, atomic_write

CONTRACT = "navfit-terrain-1"

_MEASURES = {
    "regret": "regret",
    "assd": "assd",
    "h95": "h95",
    "success": "success",
    "obstacle_violation": "obstacle_violation",
    "valid_path": "valid_path",
    "obstacle_cells": "obstacle_cells",
    "pred_costs": "path_cost",
    "oracle_costs": "optimal_cost",
}
"""Each array's name, with its key in a task's row."""


def write_arrays(report: Report, folder: Path) -> None:
    suites = [suite for suite in report.suites if suite.family == "terrain" and not suite.cases]
    files: dict[Path, dict[str, Any]] = {}
    for suite in suites:
        for seed, rows in _by_seed(suite).items():
            name = _escaped(suite.name) + ("" if seed is None else f",seed={_escaped(seed)}")
            files[folder / f"{name}.npz"] = _arrays(rows)
    for path in files:  # a grid may be an .npz too, and have its suite's name
        if path.exists() and not _is_own(path):
            raise Origin(str(path)).error(
                "sink 'npz' did not write this; give the sink another path"
            )
    for path, arrays in files.items():
        with atomic_write(path) as file:
            np.savez(file, **arrays)


def _escaped(name: str) -> str:
    return quote(name, safe=" +@")


def _by_seed(suite: SuiteReport) -> dict[str | None, dict[str, Row]]:
    """Each task's first repeat in each seed, if it was scored."""
    seeds: dict[str | None, dict[str, Row]] = {}
    for task in suite.tasks:
        for repeat in _repeats(task, suite):
            seeds.setdefault(repeat.get("seed"), {}).setdefault(task["task_id"], repeat)
    return {
        seed: {task_id: row for task_id, row in rows.items() if row.get("scored")}
        for seed, rows in seeds.items()
    }


def _repeats(task: Row, suite: SuiteReport) -> Iterator[Row]:
    if "repeat_rows" not in task and task.get("repeat_count", 1) > 1:
        raise InputError(
            f"sink 'npz' needs each repeat of suite {suite.name!r}, which keeps only their mean; "
            "add an empty [suite.runs]"
        )
    yield from task.get("repeat_rows", [task])


def _arrays(rows: dict[str, Row]) -> dict[str, Any]:
    measures = {
        name: np.array([row.get(key) for row in rows.values()], float)
        for name, key in _MEASURES.items()
    }
    return {"sample_id": np.array(list(rows), str), **measures, "metric_contract": CONTRACT}


def _is_own(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "metric_contract.npy" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False
