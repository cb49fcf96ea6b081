"""The ways in which `navfit selftest` spoils a route, or a benchmark that is being audited."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from navfit_core import Trial
from navfit_core.kit import Defect
from navfit_plugins.shared import Trials, omit_packet, with_packet
from navfit_plugins.terrain.cells import CellArray, Cells
from navfit_plugins.terrain.decoder_figures import FIGURES, PROBLEMS
from navfit_plugins.terrain.ground import Atlas
from navfit_plugins.terrain.model import Audit

Spoil = Callable[[Trial, Trials], Trial | None]

_VALID = ("valid_rate", "n_path_valid", "optimal_rate", "spl", "pass_rate")
_SUCCESS = ("success_rate", *_VALID)
_REGRET = ("cost_regret_median", "cost_regret_p90", "optimality_ratio", "max_optimality_ratio")


def _rerouted(change: Callable[[CellArray, Trial], Any]) -> Spoil:
    """`change` takes a route of two cells or more, and gives another or None."""

    def spoil(trial: Trial, _: Trials) -> Trial | None:
        cells = trial.measures["cells"]
        if len(cells) < 2 or (changed := change(cells, trial)) is None:
            return None
        array = Cells.of(changed).array
        return with_packet(
            trial, path=Cells.of(array[:, ::-1] if trial.settings.order == "xy" else array)
        )

    return spoil


def _swap_axes(cells: CellArray, _: Trial) -> CellArray | None:
    ends = cells[[0, -1]]
    return None if np.array_equal(ends, ends[:, ::-1]) else cells[:, ::-1]


def _jump(cells: CellArray, _: Trial) -> CellArray | None:
    return cells[[0, -1]] if np.abs(cells[-1] - cells[0]).max() > 1 else None


def _ignore_obstacles(cells: CellArray, trial: Trial) -> CellArray | None:
    """Straight down or up, then straight across, which is legal under every diagonal rule."""
    gap = cells[-1] - cells[0]
    steps = np.repeat(np.diag(np.sign(gap)), np.abs(gap), axis=0)
    direct: CellArray = np.cumsum([cells[0], *steps], axis=0)
    blocked = Atlas(trial.settings).ground(trial).blocked
    return direct if blocked[direct[:, 0], direct[:, 1]].any() else None


def _cut_corner(cells: CellArray, trial: Trial) -> CellArray | None:
    if trial.task.rules.diagonal != "no_corner_cut":
        return None
    blocked = Atlas(trial.settings).ground(trial).blocked
    first, last = cells[:-2], cells[2:]
    diagonal = (np.abs(last - first) == 1).all(axis=1)
    corner = blocked[first[:, 0], last[:, 1]] | blocked[last[:, 0], first[:, 1]]
    turns = np.flatnonzero(diagonal & corner)
    return np.delete(cells, turns[0] + 1, axis=0) if len(turns) else None


def _detour(cells: CellArray, _: Trial) -> CellArray:
    """There, back and there again. The claimed cost, if any, stays that of the good route."""
    return np.concatenate([cells, cells[-2:0:-1], cells])


def _drop_route(trial: Trial, trials: Trials) -> Trial | None:
    return None if isinstance(trial.packet, Audit) else omit_packet(trial, trials)


def _deny_route(trial: Trial, _: Trials) -> Trial | None:
    return with_packet(trial, path=Cells.of([]), status="no_path") if trial.packet.path else None


def _time_out(trial: Trial, _: Trials) -> Trial | None:
    return with_packet(trial, status="timeout") if trial.packet.path else None


def _wrong_optimum(trial: Trial, _: Trials) -> Trial | None:
    if not isinstance(trial.packet, Audit):
        return None
    task = attrs.evolve(trial.task, reference_cost=1.01 * (trial.measures["optimal_cost"] or 100))
    return Trial(task, trial.packet, trial.origin)


def _withhold_decoding(trial: Trial, _: Trials) -> Trial | None:
    if all(trial.measures.get(figure.measure) is None for figure in FIGURES):
        return None
    return with_packet(trial, mask=None, field=None)


def _bound(text: str) -> Callable[[Trials], str]:
    return lambda _: f"[suite.gate]\n{text}"


def _invalid(name: str, spoil: Spoil, kinds: Sequence[str], figures: Sequence[str]) -> Defect:
    return Defect(name, spoil, kinds, (*figures, *_REGRET), _bound("min = { valid_rate = 1 }"))


DEFECTS = (
    _invalid("omit the packet", _drop_route, ["no_packet"], _SUCCESS),
    _invalid("deny that a route exists", _deny_route, ["no_route"], _SUCCESS),
    _invalid("time out", _time_out, ["not_ok"], _SUCCESS),
    _invalid(
        "swap the axes", _rerouted(_swap_axes), ["wrong_start", "wrong_goal", "bad_cell"], _SUCCESS
    ),
    _invalid("stop short", _rerouted(lambda cells, _: cells[:-1]), ["wrong_goal"], _SUCCESS),
    _invalid("jump to the goal", _rerouted(_jump), ["illegal_step"], _SUCCESS),
    _invalid(
        "ignore the obstacles",
        _rerouted(_ignore_obstacles),
        ["obstacle"],
        ["obstacle_violation_rate", *_VALID],
    ),
    _invalid("cut a corner", _rerouted(_cut_corner), ["corner_cut"], _VALID),
    Defect(
        "take a detour",
        _rerouted(_detour),
        ["suboptimal"],
        [*_REGRET, "optimal_rate", "spl", "pass_rate"],
        _bound("max = { max_optimality_ratio = 1.5 }"),
    ),
    Defect(
        "store a wrong optimum",
        _wrong_optimum,
        ["reference_mismatch"],
        ["pass_rate"],
        lambda _: "reference_rtol = 1e-5",
    ),
    Defect(
        "withhold the mask and the field",
        _withhold_decoding,
        ["evidence_lost"],
        asked=lambda trial: PROBLEMS in trial.measures,
    ),
)
