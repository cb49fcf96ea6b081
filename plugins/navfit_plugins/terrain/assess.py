"""Everything that is recomputed about one trial. Scorers, policies and rows only read it."""

from typing import Any

import attrs

from navfit_core import Batch, Trial
from navfit_plugins.terrain.cells import Cell, CellArray, Cells, cell_at
from navfit_plugins.terrain.ground import Atlas, Ground
from navfit_plugins.terrain.model import Portion, ScenarioTask, TerrainTask
from navfit_plugins.terrain.picture import MOST_PICTURES, picture
from navfit_plugins.terrain.search import Optimum, Surveyor
from navfit_plugins.terrain.settings import TerrainSettings


def equal(cost: float, optimal_cost: float) -> bool:
    return abs(cost - optimal_cost) <= 1e-6 + 1e-7 * optimal_cost


@attrs.frozen(eq=False)
class Route:
    """A list of cells, in [row, col] order, checked against a task."""

    cells: CellArray
    faults: dict[str, int]
    """By kind, in the order of the findings: the index of the first cell with that fault."""
    cost: float | None = None
    """None unless the route is valid."""
    amounts: dict[str, int] = attrs.Factory(dict)
    """By kind: how many cells or moves have that fault, or by how many moves an end is off."""

    @property
    def obstacle_cells(self) -> int:
        return self.amounts.get("obstacle", 0)

    @property
    def first_fault(self) -> tuple[str, int] | None:
        return min(self.faults.items(), key=lambda fault: fault[1], default=None)


@attrs.frozen(eq=False, kw_only=True)
class Assessment:
    grid_digest: str
    shape: tuple[int, int]
    optimum: Optimum
    reference: Route | None
    mismatch: str | None
    """`cost` or `path`: the benchmark's claim that navfit's search contradicts."""
    route: Route
    success: bool
    path_cost: float | None
    """None unless the route is valid and its status is ok."""
    assd: float | None = None
    h95: float | None = None

    @property
    def scored(self) -> bool:
        """Whether the task counts in the figures. No planner has a say in this."""
        return self.optimum.cost is not None and not self.mismatch


def assessed(batch: Batch) -> list[Assessment]:
    results: list[Any] = [None] * len(batch.trials)
    atlas, pictures = Atlas(batch.settings, batch.source), {}

    def assess_on(ground: Ground, indices: list[int]) -> None:
        if ground.digest not in pictures:
            pictures[ground.digest] = picture(ground)
        surveyor, optima = Surveyor(ground), {}
        surveyor.expect(len(indices))
        for index in indices:
            trial, task = batch.trials[index], batch.trials[index].task
            if (question := (task.start, task.goal, task.rules)) not in optima:
                optima[question] = surveyor.optimum(*question, batch.settings.max_expansions)
            results[index] = _assess(trial, surveyor, optima[question], batch.settings)

    atlas.visit(batch.trials, assess_on)
    batch.notes.inputs.update(atlas.files)
    room = max(4, int(2 * MOST_PICTURES * (batch.share if isinstance(batch, Portion) else 1)))
    worst_first = dict.fromkeys(each.grid_digest for each in sorted(results, key=_is_flawless))
    batch.notes.details["grids"] = {grid: pictures[grid] for grid in list(worst_first)[:room]}
    return results


def _is_flawless(each: Assessment) -> bool:
    return each.path_cost is not None and equal(each.path_cost, each.optimum.cost or 0)


def _assess(
    trial: Trial, surveyor: Surveyor, optimum: Optimum, settings: TerrainSettings
) -> Assessment:
    task, packet = trial.task, trial.packet
    path = packet.path if packet else Cells.of([])
    if settings.order == "xy" and not path.named:
        path = Cells(Cells.of(path.array[:, ::-1]).array, path.flaw)
    route = _checked(path, task, surveyor)
    stored = task.reference_path
    reference = None if stored is None else _checked(stored, task, surveyor)
    success = bool(path) and packet.status == "ok"
    success = success and route.faults.keys() <= {"obstacle", "corner_cut"}
    assessment = Assessment(
        grid_digest=surveyor.ground.digest,
        shape=surveyor.ground.shape,
        optimum=optimum,
        reference=reference,
        mismatch=_mismatch(task, reference, optimum, settings.reference_rtol),
        route=route,
        success=success,
        path_cost=route.cost if success else None,
    )
    if not assessment.scored or assessment.path_cost is None:
        return assessment
    assd, h95 = surveyor.likeness(route.cells, (reference or optimum).cells)
    return attrs.evolve(assessment, assd=assd, h95=h95)


def _checked(path: Cells, task: TerrainTask, surveyor: Surveyor) -> Route:
    cells = path.array
    walk = surveyor.walk(cells, task.rules) if len(cells) else None
    if walk and walk.bad_cell >= 0:
        return Route(cells, {"bad_cell": walk.bad_cell})
    if path.flaw or not walk:
        return Route(cells, {"bad_cell": len(cells)} if path.flaw else {})
    places = {
        "wrong_start": -1 if cell_at(cells, 0) == task.start else 0,
        "wrong_goal": -1 if cell_at(cells, -1) == task.goal else len(cells) - 1,
        "illegal_step": walk.illegal_step,
        "obstacle": walk.obstacle,
        "corner_cut": walk.corner_cut,
    }
    faults = {kind: index for kind, index in places.items() if index >= 0}
    amounts = {
        "wrong_start": _moves_apart(cell_at(cells, 0), task.start),
        "wrong_goal": _moves_apart(cell_at(cells, -1), task.goal),
        "illegal_step": walk.illegal_steps,
        "obstacle": walk.obstacle_cells,
        "corner_cut": walk.corner_cuts,
    }
    return Route(cells, faults, None if faults else walk.cost, amounts)


def _moves_apart(cell: Cell, other: Cell) -> int:
    return max(abs(cell[0] - other[0]), abs(cell[1] - other[1]))


def _mismatch(
    task: TerrainTask, reference: Route | None, optimum: Optimum, rtol: float
) -> str | None:
    best, claim = optimum.cost, task.reference_cost
    if optimum.gave_up:
        return None
    rounding = task.rounding if isinstance(task, ScenarioTask) else 0
    if claim is not None and (
        best is None or (abs(claim - best) > max(rtol * best, rounding) and not equal(claim, best))
    ):
        return "cost"
    if reference is None:
        return None
    if best is None:
        return "path" if len(reference.cells) or reference.faults else None
    return "path" if reference.cost is None or not equal(reference.cost, best) else None
