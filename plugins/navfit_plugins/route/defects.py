"""The ways in which `navfit selftest` spoils a route's packet."""

from collections.abc import Sequence
from typing import Any

import attrs

from navfit_core import Trial
from navfit_core.kit import Defect
from navfit_plugins.route.gold.matching import finders
from navfit_plugins.route.kernels.matching import Ranking
from navfit_plugins.route.model import SelectedRow
from navfit_plugins.route.policies import has_budget
from navfit_plugins.shared.defects import Trials, omit_packet, with_packet

_ID_KINDS = ("missing_id", "weak_scent")


def _selecting(trial: Trial, ids: Sequence[str]) -> Trial:
    """The same packet with other ids. Its rows keep their text, for the scent."""
    rows = [attrs.evolve(row, row_id="", artifact_ids=()) for row in trial.packet.selected_rows]
    return with_packet(trial, selected_artifacts=tuple(ids), selected_rows=tuple(rows), scores=())


def _drop_id(trial: Trial, _: Trials) -> Trial | None:
    missing = trial.measures["missing_expected_artifacts"]
    found = [id_ for id_ in trial.task.expected_artifacts if id_ not in missing]
    if not found:
        return None
    dropped = finders(trial, found[0])
    return _selecting(trial, [id_ for id_ in trial.packet.selected if id_ not in dropped])


def _forbidden_route(trial: Trial, _: Trials) -> Trial | None:
    routes, command = trial.task.forbidden_first_routes, trial.packet.first_contact_command
    return with_packet(trial, first_contact_command=f"{routes[0]} {command}") if routes else None


def _saying(trial: Trial, summary: str) -> Trial:
    """The packet with no words but these."""
    # As a row, the ids are still selected and are no longer scent text.
    row = SelectedRow(artifact_ids=trial.packet.selected)
    return with_packet(
        trial,
        summary=summary,
        title="",
        route_hint="",
        selected_artifacts=(),
        scores=(),
        selected_rows=(row,),
        first_contact_command=trial.packet.first_contact_command and "-",
    )


def _strip_scent(trial: Trial, _: Trials) -> Trial | None:
    return _saying(trial, "") if trial.task.scent_terms else None


def _echo_prompt(trial: Trial, _: Trials) -> Trial | None:
    task = trial.task
    return _saying(trial, task.task_prompt) if task.task_prompt and task.scent_terms else None


def _failing(trial: Trial, **fault: Any) -> Trial | None:
    """A TREC run has no way to record a timeout or an error."""
    return None if isinstance(trial.packet.returned, Ranking) else with_packet(trial, **fault)


def _run_slow(trial: Trial, _: Trials) -> Trial | None:
    took = trial.packet.wall_ms
    if took is None or not has_budget(trial):
        return None
    return with_packet(trial, wall_ms=10 * max(took, trial.task.latency_budget_ms, 1))


def _swap_packet(trial: Trial, trials: Trials) -> Trial | None:
    """The packet of a task that wants something else, and that does not serve this one too."""
    found = set(trial.packet.selected)
    for other in trials[:50] if trial.task.expected_artifacts else ():
        differs = other.task.expected_artifacts != trial.task.expected_artifacts
        if differs and other.packet and found != set(other.packet.selected):
            return Trial(trial.task, other.packet, trial.origin)
    return None


def _reverse(trial: Trial, _: Trials) -> Trial | None:
    """Only where that moves the first expected id down."""
    selected = trial.packet.selected
    useful = finders(trial, *trial.task.expected_artifacts)
    ranks = [rank for rank, id_ in enumerate(selected) if id_ in useful]
    if not ranks or ranks[0] >= len(selected) - 1 - ranks[-1]:
        return None
    return _selecting(trial, selected[::-1])


def _dump_ids(trial: Trial, trials: Trials) -> Trial | None:
    """The suite's other ids after its own; a thousand stand for all, in a large suite."""
    ids = dict.fromkeys(trial.packet.selected)
    own = len(ids)
    for other in trials:
        ids |= dict.fromkeys(other.packet.selected if other.packet else ())
        if len(ids) >= own + 1000:
            break
    # A suite may name few ids, and a real index has many more.
    ids |= dict.fromkeys(f"unrelated:{number}" for number in range(own + 1000 - len(ids)))
    return _selecting(trial, list(ids))


def _most_selected(trials: Trials) -> str:
    most = max(len(trial.packet.returned) for trial in trials)
    return f'extra_policies = [{{ use = "max_selected", limit = {most} }}]'


def _policy(name: str) -> Any:
    return lambda _: f'extra_policies = ["{name}"]'


_OWN_WORDS = 'extra_policies = [{ use = "scent", echo = false }]'

DEFECTS = (
    Defect("drop an expected id", _drop_id, ["missing_id"], ["*"], _policy("ids")),
    Defect(
        "take a forbidden route", _forbidden_route, ["forbidden_route"], [], _policy("first_route")
    ),
    Defect("strip the scent", _strip_scent, ["weak_scent"], ["scent_coverage"], _policy("scent")),
    Defect(
        "run slow",
        _run_slow,
        ["over_budget"],
        [
            "p50_wall_ms",
            "p95_wall_ms",
            "latency_fail_count",
            "latency_pass_count",
            "debt_candidate_count",
        ],
        lambda _: "gate.max.latency_fail_count = $latency_fail_count",
    ),
    Defect(
        "time out",
        lambda t, _: _failing(t, timed_out=True),
        ["route_timeout"],
        ["pass_rate"],
        _policy("timeout"),
    ),
    Defect(
        "raise an error",
        lambda t, _: _failing(t, error="planted"),
        ["route_error"],
        ["pass_rate"],
        _policy("error"),
    ),
    Defect("omit the packet", omit_packet, ["no_packet"], ["*"]),
    Defect("hand over another task's packet", _swap_packet, _ID_KINDS, ["*"], _policy("ids")),
    Defect(
        "reverse the ranking",
        _reverse,
        [],
        ["*"],
        lambda _: 'metrics = ["RR"]\ngate.max_drop.RR = 0',
    ),
    Defect("return every id there is", _dump_ids, ["too_many_selected"], ["*"], _most_selected),
    Defect(
        "echo the prompt as the summary",
        _echo_prompt,
        ["weak_scent"],
        ["scent_coverage"],
        lambda _: _OWN_WORDS,
    ),
)
