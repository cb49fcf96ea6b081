"""What makes a route insufficient, or slow."""

from typing import Literal

from navfit_core import Finding, Policy, Trial
from navfit_core.kit import Count, listed, shown_number
from navfit_plugins.route.model import SCENT_FIELDS, ScentField, Unrecorded
from navfit_plugins.route.words import absent_terms, any_route, takes_route

Match = Literal["substring", "word"]

_TIMED_OUT = "the router timed out"
_LEAST_BUDGET_MS = 0.001
"""What a budget of 0 counts as, where a time is divided by it."""


def timeout(trial: Trial) -> Finding | None:
    """The router answered before its deadline."""
    return Finding("route_timeout", _TIMED_OUT, unanswered=True) if trial.packet.timed_out else None


def error(trial: Trial) -> Finding | None:
    """The router reported no error."""
    problem = trial.packet.error
    if not problem:
        return None
    return Finding("route_error", f"the router failed: {str(problem)[:200]}", unanswered=True)


def ids(trial: Trial) -> Finding | list[Finding] | None:
    """Every need was met, and nothing was selected that must not be."""
    task, missing = trial.task, trial.measures["missing_expected_artifacts"]
    if not (missing or task.forbidden_artifacts or task.unanswerable):
        return None
    packet, findings = trial.packet, []
    found, index = trial.measures.get("needs") or (None, 0)
    is_unrecorded = type(packet.selected_artifacts) is Unrecorded
    if missing and not is_unrecorded:
        message = f"missing {listed(missing, 3)}"
        if found and (below := found.below_cut.get(index)):
            message += f" (below the cut, at rank {listed([str(n) for n in below.values()], 3)})"
        findings.append(Finding("missing_id", message, missing=missing))
    if found and (hits := found.forbidden.get(index)):
        message = f"selected {listed(hits, 3)}, which the task forbids"
        findings.append(Finding("forbidden_artifact", message, hits=hits))
    if found and (untraced := found.untraced.get(index)):
        message = (
            f"documents are forbidden, and nothing says which one chunk {untraced[0]} is of; "
            "give each chunk its `doc`, or the suite a `corpus` that has its text"
        )
        findings.append(Finding("untraced_chunk", message, status="unavailable"))
    if task.unanswerable and (ranking := packet.ranking):
        message = f"there is no answer, and it selected {listed(list(ranking), 3)}"
        findings.append(Finding("false_answer", message))
    if is_unrecorded:
        message = "the packet does not record which ids were selected"
        findings.append(Finding("ids_unrecorded", message, status="unavailable"))
    return findings[0] if len(findings) == 1 else findings or None


def scent(
    trial: Trial,
    *,
    match: Match = "word",
    fields: tuple[ScentField, ...] = SCENT_FIELDS,
    echo: bool = False,
) -> Finding | None:
    """The packet's own words show every scent term."""
    task, packet = trial.task, trial.packet
    if not task.scent_terms:
        return None
    if match == "word" and fields == SCENT_FIELDS and not echo:
        missing = trial.measures["absent_scent_terms"]
    else:
        ids = packet.selected_artifacts if "selected_artifacts" in fields else ()
        prompt = "" if echo else task.task_prompt
        prose = packet.prose(fields)
        missing = absent_terms(task.scent_terms, prose, ids, prompt, whole=match == "word")
    if not missing:
        return None
    message = f"no cue for {listed(missing)}"
    if not echo and task.task_prompt and packet.summary.strip() == task.task_prompt.strip():
        message += "; the summary only repeats the prompt"
    return Finding("weak_scent", message, missing=missing)


def first_route(trial: Trial, *, match: Match = "word") -> Finding | None:
    """The first command took no forbidden route."""
    if not trial.task.forbidden_first_routes:
        return None
    commands, routes = trial.packet.first_routes, trial.task.forbidden_first_routes
    first = commands[0] if len(commands) == 1 else None
    if match == "word" and first and not any_route(routes, first.isascii()).search(first):
        routes = ()
    hits, inside = [], []
    for route in routes:
        if match == "word" and any(takes_route(command, route) for command in commands):
            hits.append(route)
        elif match == "substring" and any(route in command for command in commands):
            hits.append(route)
            if not any(takes_route(command, route) for command in commands):
                inside.append(repr(route))
    if not hits and all(map(str.strip, commands)):
        return None
    if not hits:
        message = "routes are forbidden, and the packet has no first command"
        return Finding("no_first_command", message, status="unavailable")
    message = f"the first command used {listed([repr(hit) for hit in hits])}"
    if inside:
        message += f' ({listed(inside)} only inside a longer word; match = "word" allows that)'
    return Finding("forbidden_route", message, hits=hits)


def max_selected(trial: Trial, *, limit: Count) -> Finding | None:
    """The packet has at most `limit` ids, so that returning everything cannot pass."""
    count = trial.measures["selected_artifact_count"]
    if count is None or count <= limit:
        return None
    return Finding("too_many_selected", f"{count:,} ids selected, over {limit:,}", amount=count)


def budget(trial: Trial) -> Finding | None:
    """`wall_ms` is within the task's budget."""
    took, allowed = trial.packet.wall_ms, trial.task.latency_budget_ms
    if took <= allowed:
        return None
    message = f"{shown_number(took)} ms against a budget of {shown_number(allowed)}"
    if trial.task.written_budget_ms is None:
        return Finding("over_budget", message)
    return Finding("over_budget", message, amount=took / max(allowed, _LEAST_BUDGET_MS))


def has_budget(trial: Trial) -> bool:
    """The default budget is for a router's timed call, and not for an agent's whole run."""
    if trial.task.written_budget_ms is not None:
        return True
    return trial.packet.wall_ms is not None and "transcript" not in trial.measures


def _asks(trial: Trial) -> Finding | None:
    task = trial.task
    if (own := trial.measures.get("needs")) and (stale := own.batch.stale.get(own.task)):
        causes = "; ".join(f"{name} {why}" for name, why in list(stale.items())[:3])
        message = f"mend the task, not the router: {causes}"
        return Finding("stale_gold", message, missing=list(stale), status="unavailable")
    if task.expected_artifacts or task.scent_terms or task.forbidden_first_routes:
        return None
    if task.expected_any or task.expected_spans or task.forbidden_artifacts or task.unanswerable:
        return None
    return Finding("nothing_asked", "the task asks for no id, term or route", status="unavailable")


def _deadline(trial: Trial) -> Finding | None:
    return Finding("timeout", _TIMED_OUT, status="timeout") if trial.packet.timed_out else None


POLICIES = (
    Policy("timeout", timeout),
    Policy("error", error),
    Policy("ids", ids),
    Policy("scent", scent),
    Policy("first_route", first_route),
    Policy("budget", budget, axis="latency", needs=["wall_ms"], applies=has_budget),
    Policy("max_selected", max_selected),
)
GUARDS = (Policy("asks", _asks), Policy("deadline", _deadline, axis="latency"))
