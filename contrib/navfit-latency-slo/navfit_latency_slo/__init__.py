"""A latency policy with budgets by route type, and a tolerated band above the budget."""

from collections.abc import Iterator
from fractions import Fraction

from navfit_core import Finding, Policy, Trial, hookimpl
from navfit_core.kit import NonNegative, shown_number

_LEAST_BUDGET_MS = 0.001
"""What a budget of 0 counts as, where a time is divided by it."""


def latency_slo(
    trial: Trial,
    *,
    budgets_ms: dict[str, NonNegative] | None = None,
    tolerance: NonNegative = 0,
    tolerance_ms: NonNegative = 0,
) -> Finding | None:
    """`wall_ms` is within its route type's budget, or in the band above it."""
    task, took = trial.task, trial.packet.wall_ms
    budget = (budgets_ms or {}).get(task.route_type, task.latency_budget_ms)
    if took <= budget:
        return None
    # Exact, so that 115 ms is inside 15% over 100.
    band = max(_exact(budget) * _exact(tolerance), _exact(tolerance_ms))
    words = (
        f"{shown_number(took)} ms against a budget of {shown_number(budget)} for {task.route_type}"
    )
    if _exact(took) <= _exact(budget) + band:
        return Finding("tolerated", f"{words}, within the tolerated band", status="warning")
    if task.written_budget_ms is None and task.route_type not in (budgets_ms or {}):
        return Finding("over_budget", words)
    return Finding("over_budget", words, amount=took / max(budget, _LEAST_BUDGET_MS))


def _exact(number: float) -> Fraction:
    return Fraction(str(number))


@hookimpl
def navfit_policies() -> Iterator[Policy]:
    yield Policy("latency_slo", latency_slo, axis="latency", needs=["wall_ms"], replaces="budget")
