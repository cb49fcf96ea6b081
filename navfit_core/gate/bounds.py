"""The bounds written in `[suite.gate]`. They apply to the raw figures."""

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np

from navfit_core.base.errors import Origin, choices
from navfit_core.base.text import shown_number
from navfit_core.model.report import Check, Comparison, SuiteReport
from navfit_core.plugins.config import Gate
from navfit_core.results.columns import Table

# A mean of exactly 0.3 may come out as 0.29999999999999993.
_ROUNDING = 1e-12

Spelling = Callable[[str], str]
"""A metric's name as the report has it: `map` is `AP`."""


def check_bounds(
    suite: SuiteReport, table: Table, gate: Gate, spell: Spelling, origin: Origin
) -> Iterator[Check]:
    summary = suite.summary
    if gate.pass_rate is not None and suite.cases:
        yield Check("pass_rate", None, "pass_rate does not apply to planted cases")
    elif gate.pass_rate is not None:
        passed, count = summary["sufficiency_pass_count"], summary["task_count"]
        met = Fraction(passed, count) >= Fraction(str(gate.pass_rate))
        message = f"pass_rate {passed / count:.4f} ({passed:,} of {count:,})"
        yield Check(
            "pass_rate", met, f"{message} {'meets' if met else 'is below'} {gate.pass_rate}"
        )
    figures = [name for name, v in summary.items() if v is None or isinstance(v, int | float)]
    for key, bounds, sign in (("min", gate.min, 1), ("max", gate.max, -1)):
        for written, bound in bounds.items():
            name = _known(written, figures, spell, origin, key)
            value, behind = summary[name], _tasks_behind(name, suite, table)
            if value is None or not behind:
                met, message = False, f"{name} is unavailable: no task has the evidence for it"
            elif name in summary.get("censored", ()):
                met, message = False, f"{name} falls among failed tasks, so it cannot be bounded"
            else:
                met = sign * (value - bound) >= -_ROUNDING * max(1, abs(bound))
                words = "meets" if met else "is below" if sign > 0 else "is above"
                message = f"{name} {shown_number(value)} {words} the {key} of {bound}"
                if behind < len(table):
                    message += f" (only {behind:,} of {len(table):,} tasks have it)"
            yield Check(f"{key}:{name}", met, message)


def _tasks_behind(name: str, suite: SuiteReport, table: Table) -> int:
    """How many tasks have the evidence for a figure. No slow task among none timed is no pass."""
    if name in ("latency_pass_count", "latency_fail_count"):
        return len(table) - int(suite.summary["latency_unavailable_count"])
    for figure in suite.scoring.figures:
        if figure.name == name:
            return int(np.count_nonzero(~np.isnan(table.column(figure.measure))))
    return len(table)


def check_drops(
    suite: SuiteReport, comparison: Comparison | None, gate: Gate, spell: Spelling, origin: Origin
) -> Iterator[Check]:
    directed = ["pass_rate", *(f.name for f in suite.scoring.figures if f.better != "neither")]
    for written, most in gate.max_drop.items():
        name = _known(written, directed, spell, origin, "max_drop")
        if comparison is None:
            yield Check(
                f"max_drop:{name}", None, f"max_drop on {name} needs a baseline of this suite"
            )
            continue
        change = next((each for each in comparison.differences if each.figure == name), None)
        if change is None or change.difference is None:
            yield Check(f"max_drop:{name}", False, f"{name} is unavailable in one of the two runs")
            continue
        drop = -change.difference if change.better == "higher" else change.difference
        met = drop <= most + _ROUNDING
        moved = f"{name} went from {shown_number(change.before)} to {shown_number(change.after)}"
        yield Check(
            f"max_drop:{name}",
            met,
            f"{moved}, {'within' if met else 'past'} the max_drop of {most}",
        )


def _known(written: str, names: list[str], spell: Spelling, origin: Origin, key: str) -> str:
    name = written if written in names else spell(written)
    if name not in names:
        message = f"no such figure; add it to `metrics`, or {choices(written, names)}"
        raise origin.error(message, "gate", key, written)
    return name
