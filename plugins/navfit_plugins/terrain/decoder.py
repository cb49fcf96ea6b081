"""A learned planner's mask and cost-to-go field, held against the route and the true costs."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navfit_core import Batch, InputError, Trial
from navfit_core.kit import shown_path
from navfit_plugins.terrain import kernels
from navfit_plugins.terrain.assess import Assessment
from navfit_plugins.terrain.cells import Cell, CellArray
from navfit_plugins.terrain.decoder_figures import MEASURES, PROBLEMS, lacking
from navfit_plugins.terrain.grids import read_array
from navfit_plugins.terrain.ground import Atlas, Ground
from navfit_plugins.terrain.model import Rules
from navfit_plugins.terrain.search import legal_moves

Values = tuple[float | None, ...]

_STEPS_PER_CELL = 30
_MOST_BUCKETS = 1 << 16
_MOST_WARNINGS = 3
_STRETCH = 512
"""Cells whose working values fit the nearest cache."""


def mask_values(mask: NDArray[Any], start: Cell, goal: Cell, reference: CellArray) -> Values:
    """In the order of `MEASURES["mask"]`."""
    chosen = np.pad(mask > 0, 1)
    width, cells = chosen.shape[1], chosen.reshape(-1)
    route = np.unique((reference[:, 0].astype(np.intp) + 1) * width + reference[:, 1] + 1)
    around = route[:, None] + [down * width + right for down in (-1, 0, 1) for right in (-1, 0, 1)]
    hits = cells[around]
    precision = len(np.unique(around[hits])) / max(int(np.count_nonzero(cells)), 1)
    recall = float(hits.any(axis=1).mean())
    first, last = ((row + 1) * width + col + 1 for row, col in (start, goal))
    stack = np.empty(len(cells), np.int32)
    joined = kernels.joins.run(len(cells) * 8, cells.view(np.uint8), width, first, last, stack)
    return int(joined), 2 * precision * recall / (precision + recall) if recall else 0.0


class CostsToGo:
    """The true costs on one ground. It keeps the last goal's, for a task's repeats."""

    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        self._moves: dict[str, NDArray[np.uint8]] = {}
        self._last: tuple[Cell, Rules] | None = None
        self._costs = np.empty(ground.blocked.size)
        self._work = ground.blocked.size * _STEPS_PER_CELL

    def _question(self, goal: Cell, rules: Rules) -> tuple[Any, ...]:
        ground, width = self._ground, self._ground.shape[1]
        if rules.diagonal not in self._moves:
            self._moves[rules.diagonal] = legal_moves(ground.blocked, rules.diagonal)
        moves, heights = self._moves[rules.diagonal], ground.heights.reshape(-1)
        return moves, heights, width, ground.tariff(rules), goal[0] * width + goal[1]

    def to(self, goal: Cell, rules: Rules) -> NDArray[np.float64]:
        """Flat, with infinity for a cell that cannot reach the goal."""
        costs = self._costs
        if self._last != (goal, rules):
            span, count = _buckets(self._ground, rules)
            costs.fill(math.inf)
            kernels.costs_to_go.run(
                self._work,
                *self._question(goal, rules),
                span,
                costs,
                np.full(len(costs) + count, -1, np.int32),
                np.empty(len(costs) + count, np.int32),
                np.zeros(count // kernels.BUCKET_GROUP, np.uint8),
            )
            self._last = goal, rules
        return costs

    def field_values(self, field: NDArray[Any], goal: Cell, rules: Rules) -> Values | None:
        """In the order of `MEASURES["field"]`. None where the field is not finite."""
        # A copy, so that each kernel is compiled for one kind of array.
        costs, values = self.to(goal, rules), np.array(field, np.float64, order="C").reshape(-1)
        error = kernels.fit_error.run(self._work // 3, costs, values)
        if not math.isfinite(error):
            return None
        count, agreeing, residual, size, pairs, concordant = kernels.compare_field.run(
            self._work, *self._question(goal, rules), costs, values, *np.empty((4, _STRETCH))
        )
        return (
            agreeing / count if count else None,
            residual / count / max(size / count, 1e-12) if count else None,
            concordant / pairs if pairs else None,
            error,
        )


def _buckets(ground: Ground, rules: Rules) -> tuple[float, int]:
    """The span of a bucket and their number, a power of two, for the dearest move there can be."""
    diagonal = rules.pixel_size_m * math.sqrt(2)
    dearest = diagonal * (1 + rules.weight)
    if rules.cost_model == "energy":
        dearest = diagonal + rules.weight * (ground.highest - ground.lowest)
    spare = 3 * kernels.BUCKET_GROUP
    span = max(rules.pixel_size_m, dearest / (_MOST_BUCKETS - spare - 1), 1e-300)
    return span, 1 << (int(dearest / span) + spare).bit_length()


def diagnose(batch: Batch, scored: list[Assessment | None]) -> dict[str, list[Any]]:
    """A task that is left out of the family's figures is left out of these."""
    trials = batch.trials
    columns: dict[str, list[Any]] = {
        name: [None] * len(trials) for names in MEASURES.values() for name in names
    }
    problems: list[dict[str, str]] = [{} for _ in trials]
    named: dict[str, list[int]] = {part: [] for part in MEASURES}
    for index, trial in enumerate(trials):
        for part in MEASURES if scored[index] else ():
            if trial.packet is None or getattr(trial.packet, part) is None:
                problems[index][part] = "the route names none"
            else:
                named[part].append(index)

    def measure(part: str, index: int, costs: CostsToGo | None) -> None:
        seen = scored[index]
        assert seen
        try:
            values = _values(trials[index], seen, costs, batch)
        except InputError as error:
            path = getattr(trials[index].packet, part)  # a report holds no path of this machine
            problems[index][part] = str(error).replace(shown_path(path), path.name)
        else:
            for name, value in zip(MEASURES[part], values, strict=True):
                columns[name][index] = value

    def measure_fields(ground: Ground, places: list[int]) -> None:
        costs = CostsToGo(ground)
        for place in places:
            measure("field", named["field"][place], costs)

    for index in named["mask"]:
        measure("mask", index, None)
    Atlas(batch.settings, batch.source).visit([trials[i] for i in named["field"]], measure_fields)
    for part, indices in named.items():
        count = sum(part in each for each in problems)
        batch.notes.count(lacking(part), count, f"routes with no usable {part}: {{}}")
        faulty = [index for index in indices if part in problems[index]]
        batch.notes.warnings.extend(
            f"the {part} of {trials[index].task.task_id} is unavailable: {problems[index][part]}"
            for index in faulty[:_MOST_WARNINGS]
        )
    return columns | {PROBLEMS: problems}


def _values(trial: Trial, seen: Assessment, costs: CostsToGo | None, batch: Batch) -> Values:
    """Of the field where there are `costs`, and else of the mask."""
    task, packet = trial.task, trial.packet
    if costs is None:
        mask = _array(packet.mask, "mask", seen.shape, batch)
        return mask_values(mask, task.start, task.goal, (seen.reference or seen.optimum).cells)
    field = _array(packet.field, "field", seen.shape, batch)
    if (values := costs.field_values(field, task.goal, task.rules)) is None:
        problem = "holds a value that is not finite, or too large, where the goal can be reached"
        raise InputError(f"{shown_path(packet.field)}: {problem}")
    return values


def _array(path: Path, key: str, shape: tuple[int, int], batch: Batch) -> NDArray[Any]:
    if not os.path.isfile(path):  # noqa: PTH113  (`Path` raises on a name that is too long)
        raise InputError(
            f"{shown_path(path)}: no such file; paths are relative to the routes' file"
        )
    batch.notes.inputs.add(path)
    array = read_array(path, key, batch.settings.max_cells)
    if array.shape != shape:
        raise InputError(f"{shown_path(path)}: has the shape {array.shape}, and the crop {shape}")
    return array
