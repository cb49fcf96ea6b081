from collections.abc import Iterator
from typing import Any

from navfit_core import Loader, Policy, Scorer, SuiteReport, hookimpl
from navfit_core.kit import Diagnosis, Family, Live, View
from navfit_plugins.route.additions import additions, comparison_notes, remark, unasked
from navfit_plugins.route.defects import DEFECTS
from navfit_plugins.route.describe import (
    asks,
    describe,
    explain,
    hint,
    holds,
    identity,
    overlap,
    short_ranking,
)
from navfit_plugins.route.drawing import draw
from navfit_plugins.route.labels.told import LABELLING
from navfit_plugins.route.metrics.answers import ANSWER_METRICS
from navfit_plugins.route.metrics.ranked import METRICS
from navfit_plugins.route.metrics.scorers import SCORERS
from navfit_plugins.route.metrics.spans import SPAN_METRICS
from navfit_plugins.route.model import RoutePacket, RouteTask
from navfit_plugins.route.policies import GUARDS, POLICIES
from navfit_plugins.route.settings import RouteSettings
from navfit_plugins.route.trec.loaders import LOADERS


def _request(task: RouteTask) -> dict[str, Any]:
    shown = ("task_id", "task_prompt", "family", "route_type", "route_role", "meta")
    return {name: getattr(task, name) for name in shown}


def _diagnose(suite: SuiteReport) -> Diagnosis | None:
    from navfit_plugins.route.causes import diagnose

    return diagnose(suite)


@hookimpl
def navfit_families() -> Iterator[Family]:
    yield Family(
        name="route",
        task=RouteTask,
        packet=RoutePacket,
        settings=RouteSettings,
        loaders=("cases", "transcripts", "beir", "trec", "rows"),
        # RR, since recall and precision alone cannot see a ranking turned upside down.
        scorers=[*(scorer.name for scorer in SCORERS), "RR"],
        decide_on=("nDCG@10",),
        policies=("timeout", "error", "ids", "scent", "first_route", "budget"),
        guards=GUARDS,
        labels=("route_type",),
        markers={
            "missing_stable_id_rejected": ["missing_id"],
            "forbidden_first_route_rejected": ["forbidden_route"],
        },
        describe=describe,
        identity=identity,
        asks=asks,
        labelling=LABELLING,
        overlap=overlap,
        holds=holds,
        additions=additions,
        comparison_notes=comparison_notes,
        additions_read_tasks=False,
        defects=DEFECTS,
        view=View(
            debt_fields={
                "sufficiency": ("missing_expected_artifacts", "forbidden_first_route_hits"),
                "latency": ("wall_ms", "latency_budget_ms"),
            },
            explain=explain,
            hint=hint,
            prompt=lambda row: row.get("task_prompt"),
            ranks=lambda row: row.get("expected_ranks") or row.get("asks") or {},
            ranking=short_ranking,
            diagnose=_diagnose,
            remark=remark,
            unasked=unasked,
            draw=draw,
        ),
        live=Live(
            request=_request,
            packet=lambda ids: {"selected_artifacts": ids},
            fault=lambda message, timed_out: (
                {"timed_out": True} if timed_out else {"error": message}
            ),
        ),
    )


@hookimpl
def navfit_loaders() -> Iterator[Loader]:
    yield from LOADERS


@hookimpl
def navfit_scorers() -> Iterator[Scorer]:
    yield from SCORERS
    yield from METRICS
    yield from SPAN_METRICS
    yield from ANSWER_METRICS


@hookimpl
def navfit_policies() -> Iterator[Policy]:
    yield from POLICIES
