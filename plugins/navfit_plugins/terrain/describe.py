"""A terrain task's row, and that row in words."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

import attrs

from navfit_core import Finding, Trial
from navfit_core.kit import Row, counted, listed
from navfit_plugins.terrain.assess import Assessment
from navfit_plugins.terrain.cells import cell_at, corners, shown_cell
from navfit_plugins.terrain.decoder_figures import PROBLEMS
from navfit_plugins.terrain.model import Audit, TerrainPacket
from navfit_plugins.terrain.policies import shown_cost

_NO_PACKET = TerrainPacket()


def describe(trial: Trial, _: Mapping[str, Sequence[Finding]]) -> Row:
    task, packet = trial.task, trial.packet or _NO_PACKET
    seen: Assessment = trial.measures["assessment"]
    route, answered = seen.route, trial.packet is not None and not isinstance(packet, Audit)
    kind, index = route.first_fault or (None, None)
    stored = seen.reference if seen.scored else None
    best = (stored or seen.optimum).cells
    readable = index is not None and index < len(route.cells)
    return {
        "grid": task.grid.name,
        "grid_digest": seen.grid_digest,
        "grid_shape": seen.shape,
        "start": task.start,
        "goal": task.goal,
        **attrs.asdict(task.rules),
        "meta": task.meta,
        "status": packet.status if answered else None,
        "error": packet.error or None,
        "path_cost": seen.path_cost,
        "optimal_cost": seen.optimum.cost,
        "claimed_cost": None if isinstance(packet.cost, str) else packet.cost,
        "reference_cost": task.reference_cost,
        "reference": "stored" if stored else "recomputed" if len(best) else None,
        "path_cells": len(route.cells),
        "obstacle_cells": route.obstacle_cells,
        "fault_kind": kind,
        "fault_index": index,
        "fault_cell": cell_at(route.cells, index or 0) if readable else None,
        "path_outline": corners(route.cells),
        "reference_outline": corners(best),
        **({PROBLEMS: trial.measures[PROBLEMS]} if PROBLEMS in trial.measures else {}),
    }


def identity(trial: Trial) -> object:
    """What the task asks, by the grid's content: moving or renaming a file redefines nothing."""
    task, stored = trial.task, trial.task.reference_path
    reference = hashlib.sha256(stored.array.tobytes()).hexdigest() if stored else None
    return trial.measures["assessment"].grid_digest, task.start, task.goal, task.rules, reference


def rules_in_words(row: Row) -> str:
    weight = "" if row["cost_model"] == "distance" else f" with weight {row['weight']:g}"
    return f"{row['cost_model']}{weight}, cell size {row['pixel_size_m']:g}, {row['diagonal']}"


def explain(row: Row) -> Iterator[tuple[str, str]]:
    yield "grid", "{}, {} rows by {} columns".format(row["grid"], *row["grid_shape"])
    yield "task", f"{shown_cell(row['start'])} to {shown_cell(row['goal'])}, as [row, col]"
    yield "rules", rules_in_words(row)
    if row["path_cells"]:
        yield "route", f"{counted(row['path_cells'], 'cell')}, {_by_way_of(row['path_outline'])}"
    if row["fault_kind"]:
        cell = f", {shown_cell(row['fault_cell'])}" if row["fault_cell"] else ""
        yield "first fault", f"{row['fault_kind']} at cell {row['fault_index']}{cell}"
    if row["reference"]:
        yield "optimum", f"{row['reference']}, {_by_way_of(row['reference_outline'])}"
    names = ("path_cost", "optimal_cost", "claimed_cost", "reference_cost")
    if costs := [f"{name} {shown_cost(row[name])}" for name in names if row[name] is not None]:
        yield "costs", ", ".join(costs)
    for part, problem in row.get(PROBLEMS, {}).items():
        yield part, f"unavailable: {problem}"


def _by_way_of(turns: list[list[int]]) -> str:
    return f"by way of {listed([shown_cell(cell) for cell in turns], 8)}"


def hint(row: Row) -> str | None:
    kinds = {finding["kind"] for finding in row["findings"]}
    if "reference_mismatch" in kinds:
        return f"check the map, and that the benchmark's rules are {rules_in_words(row)}"
    if "search_limit" in kinds:
        return "raise max_expansions, or remove it"
    if {"suboptimal", "claim_mismatch"} <= kinds:
        return f"check that the planner's costs follow {rules_in_words(row)}"
    if row["sufficiency_failure_kind"] == "corner_cut":
        return "under no_corner_cut, a diagonal move needs both cells beside it open"
    return None
