"""The measures that every terrain suite has. A task that is left out has None for each."""

from typing import Any

from navfit_core import Batch, Scorer
from navfit_core.kit import Figure
from navfit_plugins.terrain.assess import Assessment, assessed, equal
from navfit_plugins.terrain.decoder_figures import FIGURES, PROBLEMS
from navfit_plugins.terrain.model import Audit

PENALTY = 999_999
"""PASSAGE's regret for a route that is not valid, as if it cost a million times the optimum."""


def _scored(batch: Batch) -> list[Assessment | None]:
    return [
        each if each.scored and not isinstance(trial.packet, Audit) else None
        for trial, each in zip(batch.trials, batch.shared(assessed), strict=True)
    ]


def validity(batch: Batch) -> dict[str, Any]:
    """Whether the route joins the start to the goal by legal moves, and what it costs."""
    every, scored = batch.shared(assessed), batch.shared(_scored)
    return {
        "scored": [each is not None for each in scored],
        "success": [each and each.success for each in scored],
        "obstacle_violation": [each and each.route.obstacle_cells > 0 for each in scored],
        "valid_path": [each and each.path_cost is not None for each in scored],
        "cells": [each.route.cells for each in every],
        "path_cost": [each.path_cost for each in every],
        "optimal_cost": [each.optimum.cost for each in every],
        "assessment": every,
    }


def regret(batch: Batch) -> dict[str, Any]:
    """How much more the route costs than the optimum that navfit finds."""
    gaps = [_gap(each) for each in batch.shared(_scored)]
    names = ("optimality_ratio", "spl", "optimal", "regret")
    return {name: [gap[column] for gap in gaps] for column, name in enumerate(names)}


def _gap(assessment: Assessment | None) -> tuple[float | None, ...]:
    if assessment is None or (best := assessment.optimum.cost) is None:
        return None, None, None, None
    if (cost := assessment.path_cost) is None:
        return None, 0.0, 0, PENALTY
    if equal(cost, best):
        return 1.0, 1.0, 1, 0.0
    return (cost / best, best / cost, 0, cost / best - 1) if best else (None, 0.0, 0, None)


def shape(batch: Batch) -> dict[str, Any]:
    """How far a valid route lies from the reference route."""
    every = batch.shared(assessed)
    return {"assd": [each.assd for each in every], "h95": [each.h95 for each in every]}


def wall_ms(batch: Batch) -> dict[str, Any]:
    """How long the planner took."""
    return {"wall_ms": [trial.packet and trial.packet.wall_ms for trial in batch.trials]}


def decoder(batch: Batch) -> dict[str, Any]:
    """How well a learned planner's mask and cost-to-go field fit the route and the true costs."""
    from navfit_plugins.terrain.decoder import diagnose

    return diagnose(batch, batch.shared(_scored))


DECODER = Scorer("decoder", decoder, figures=FIGURES, evidence=[PROBLEMS])
REGRET_FIGURES = tuple(
    Figure(
        name,
        "regret",
        "percentile",
        percent,
        better="lower",
        method="interpolated",
        penalised_unless="valid_path",
    )
    for name, percent in (("cost_regret_median", 50), ("cost_regret_p90", 90))
)
SCORERS = (
    Scorer(
        "regret",
        regret,
        figures=[
            Figure("optimal_rate", "optimal", share=True),
            Figure("spl", "spl", share=True),
            *REGRET_FIGURES,
            Figure("optimality_ratio", "optimality_ratio", better="lower", given="valid_path"),
            Figure(
                "max_optimality_ratio",
                "optimality_ratio",
                "max",
                better="lower",
                given="valid_path",
            ),
        ],
    ),
    Scorer(
        "validity",
        validity,
        figures=[
            Figure("scored_count", "scored", "sum", better="neither"),
            Figure("success_rate", "success", share=True),
            Figure("obstacle_violation_rate", "obstacle_violation", better="lower"),
            Figure("valid_rate", "valid_path", share=True),
            Figure("n_path_valid", "valid_path", "sum"),
        ],
        evidence=["cells", "path_cost", "optimal_cost", "assessment"],
    ),
    Scorer(
        "shape",
        shape,
        figures=[
            Figure("path_assd", "assd", better="lower", given="valid_path"),
            Figure("path_hausdorff_p95", "h95", better="lower", given="valid_path"),
        ],
    ),
    Scorer(
        "wall_ms",
        wall_ms,
        figures=[
            Figure(f"p{n}_wall_ms", "wall_ms", "percentile", n, better="lower", axis="latency")
            for n in (50, 95)
        ],
    ),
)
