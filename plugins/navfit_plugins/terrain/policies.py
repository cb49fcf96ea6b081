"""What makes a route illegal or too costly, and what makes a task unfit to judge one."""

from itertools import chain

from navfit_core import Finding, Policy, Trial
from navfit_core.kit import counted
from navfit_plugins.terrain.assess import Assessment, Route, equal
from navfit_plugins.terrain.cells import cell_at, shown_cell
from navfit_plugins.terrain.model import Audit, TerrainTask

_CLAIM_RTOL = 1e-5

# Each finding lists what it loses, and a graver one loses what the lesser ones do. So a route
# that becomes legal, or a first route where there was none, is never worse than before.
_OPTIMAL, _CONFIRMED = "the least cost", "a confirmed optimum"
_STAKES = {
    "corner_cut": (_OPTIMAL, "clear corners"),
    "obstacle": (_OPTIMAL, "clear corners", "open cells"),
    "illegal_step": (_OPTIMAL, "clear corners", "moves between neighbours"),
    "wrong_start": (_OPTIMAL, "the start"),
    "wrong_goal": (_OPTIMAL, "the goal"),
    "not_ok": (_OPTIMAL, "the right status"),
}
_NO_ROUTE = (*dict.fromkeys(chain(*_STAKES.values())), _CONFIRMED, "a route")


def shown_cost(cost: float) -> str:
    return f"{cost:.6f}".rstrip("0").rstrip(".") if 1e-3 < abs(cost) < 1e15 else f"{cost:g}"


def legal(trial: Trial) -> list[Finding]:
    """The route joins the start to the goal by legal moves, or rightly says that none does."""
    task, packet = trial.task, trial.packet
    seen: Assessment = trial.measures["assessment"]
    if isinstance(packet, Audit):
        return []
    status = f"the status is {packet.status!r}"
    if packet.error:
        status += f": {packet.error[:200]}"
    meant = packet.status.strip().lower()
    if meant != packet.status and meant in ("ok", "no_path"):
        status += f"; write {meant!r}, exactly"
    if not packet.path:
        return _without_cells(seen, packet.status, status)
    faults = {
        kind: _worded(kind, seen.route, task, seen.shape, packet.path.flaw)
        for kind in seen.route.faults
    }
    if faults and not packet.path.named and _swapped(seen.route, task):
        setting = "remove" if trial.settings.order == "xy" else "give the suite"
        faults[next(iter(faults))] += f'; swapped, both ends fit: {setting} `order = "xy"`'
    if seen.optimum.cost is None and not seen.optimum.gave_up:
        first = seen.route.first_fault
        why = f": {faults[first[0]]}" if first else ""
        message = f"no route exists, yet one was returned{why}"
        return [Finding("false_route", message, missing=["the right status", "an empty path"])]
    if packet.status != "ok" and "bad_cell" not in faults:
        faults = {"not_ok": status} | faults
    amounts = seen.route.amounts
    return [
        Finding(kind, message, missing=_STAKES.get(kind, _NO_ROUTE), amount=amounts.get(kind))
        for kind, message in faults.items()
    ]


def _without_cells(seen: Assessment, status: str, in_words: str) -> list[Finding]:
    best = seen.optimum.cost
    if best is None and status == "no_path":
        return []  # right, or else unproven, which `reference` says
    failed = status.strip().lower() not in ("ok", "no_path")
    unsaid = ["an answer"] if failed else []
    if best is None and not seen.optimum.gave_up:
        kind = "no_route" if status == "ok" else "not_ok"
        message = f"no route exists, but only the status 'no_path' says so; {in_words}"
        return [Finding(kind, message, missing=["the right status", *unsaid], unanswered=failed)]
    message = "the path is empty"
    if best is not None:
        message += f", though a route of cost {shown_cost(best)} exists"
    if status != "ok":
        message += f"; {in_words}"
    return [Finding("no_route", message, missing=[*_NO_ROUTE, *unsaid], unanswered=failed)]


def _swapped(route: Route, task: TerrainTask) -> bool:
    ends = [cell_at(route.cells, index) for index in (0, -1)] if len(route.cells) else []
    return [cell[::-1] for cell in ends] == [task.start, task.goal] != ends


def _worded(
    kind: str, route: Route, task: TerrainTask, shape: tuple[int, int], flaw: str | None
) -> str:
    index, inside = route.faults[kind], f"{shape[0]} rows by {shape[1]} columns"
    if index == len(route.cells):
        return f"cell {index} is {flaw}, not two whole numbers inside {inside}"
    cell, last = (shown_cell(cell_at(route.cells, at)) for at in (index, max(index - 1, 0)))
    move = f"the move from {last} to cell {index}, {cell},"
    if kind == "illegal_step" and cell == last:
        return f"cell {index} repeats {cell}"
    neighbours = 4 if task.rules.diagonal == "never" else 8
    return {
        "bad_cell": f"cell {index}, {cell}, is outside {inside}",
        "wrong_start": f"cell 0 is {cell}, not the start {shown_cell(task.start)}",
        "wrong_goal": f"cell {index}, the last, is {cell}, not the goal {shown_cell(task.goal)}",
        "illegal_step": f"{move} is not to one of the {neighbours} neighbours",
        "obstacle": f"cell {index}, {cell}, is blocked "
        f"({counted(route.obstacle_cells, 'blocked cell')} in all)",
        "corner_cut": f"{move} cuts a blocked corner",
    }[kind]


def optimal(trial: Trial) -> Finding | None:
    """A valid route costs no more than the optimum, plus the suite's `max_regret`."""
    seen: Assessment = trial.measures["assessment"]
    cost, best, most = seen.path_cost, seen.optimum.cost, trial.settings.max_regret
    if cost is None or best is None or not seen.scored:
        return None
    if (excess := cost - (1 + most) * best) <= 0 or equal(best + excess, best):
        return None
    message = f"the route costs {shown_cost(cost)} and the optimum {shown_cost(best)}"
    regret = cost / best - 1 if best else cost
    if best:
        message += f": regret {regret:.4g}"
    if best and most:
        message += f", over {most:g}"
    # Rounded, since the same moves in another order sum to another last digit.
    return Finding("suboptimal", message, missing=[_OPTIMAL], amount=round(regret, 7))


def claim(trial: Trial) -> Finding | None:
    """The cost that the planner states is the route's. Only ever a warning."""
    cost, claimed = trial.measures["path_cost"], trial.packet.cost
    if cost is None or claimed is None:
        return None
    if not isinstance(claimed, str):
        if abs(claimed - cost) <= _CLAIM_RTOL * cost:
            return None
        claimed = shown_cost(claimed)
    message = f"the planner claims a cost of {claimed}; the route costs {shown_cost(cost)}"
    return Finding("claim_mismatch", message, status="warning")


def reference(trial: Trial) -> Finding | None:
    """navfit found the optimum, and the benchmark's own agrees with it."""
    task, audit = trial.task, isinstance(trial.packet, Audit)
    seen: Assessment = trial.measures["assessment"]
    if not audit and _ends_the_findings(trial, seen):
        return None
    if seen.optimum.gave_up:
        message = f"navfit's search stopped at max_expansions = {trial.settings.max_expansions:,}"
        return Finding("search_limit", message, missing=[_CONFIRMED], status="unavailable")
    if audit and task.reference_cost is None and task.reference_path is None:
        message = "no routes were given, and the task stores no optimum to confirm"
        return Finding("no_reference", message, status="unavailable")
    if not seen.mismatch:
        return None
    best = seen.optimum.cost
    finds = "no route" if best is None else f"an optimum of {shown_cost(best)}"
    message = f"{_stored(task, seen)}, and navfit finds {finds}"
    if audit:
        return Finding("reference_mismatch", message)
    return Finding("reference_mismatch", message, missing=[_CONFIRMED], status="unavailable")


def _ends_the_findings(trial: Trial, seen: Assessment) -> bool:
    if trial.packet.path:
        return "bad_cell" in seen.route.faults
    return seen.optimum.cost is not None or trial.packet.status != "no_path"


def _stored(task: TerrainTask, seen: Assessment) -> str:
    route = seen.reference
    if seen.mismatch == "cost" or route is None or task.reference_path is None:
        return f"the reference cost is {shown_cost(task.reference_cost or 0)}"
    if first := route.first_fault:
        fault = _worded(first[0], route, task, seen.shape, task.reference_path.flaw)
        return f"the reference path is not valid ({fault})"
    cost = "is empty" if route.cost is None else f"costs {shown_cost(route.cost)}"
    return f"the reference path {cost}"


POLICIES = (Policy("optimal", optimal), Policy("claim", claim))
# Guards, so that no choice of policies passes a broken route, an audit or an unfit task unexamined.
GUARDS = (Policy("reference", reference), Policy("legal", legal))
