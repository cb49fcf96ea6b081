"""What a comparison with the baseline means for the gate."""

import math
from collections import Counter
from collections.abc import Iterator

from navfit_core.base.text import counted, listed, shown_number
from navfit_core.gate.bounds import ROUNDING
from navfit_core.gate.compare import judges_by_task
from navfit_core.model.comparison import Comparison, Difference
from navfit_core.model.gate import Check
from navfit_core.model.report import SuiteReport
from navfit_core.results.columns import results_of

TOLERANCE = 0.05
"""How far a share may fall, or a quarter of its value where that is less."""
_ACCEPT = "`navfit accept` takes it on purpose"


def check_comparison(
    before: SuiteReport, suite: SuiteReport, comparison: Comparison
) -> Iterator[Check]:
    by_task = judges_by_task(suite)
    kinds = Counter(c.change.replace("_", " ") for c in comparison.changes if c.regression)
    message = "no task regressed" if by_task else "no task is absent, failed or lost its evidence"
    if kinds:
        tally = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        message = f"{counted(kinds.total(), 'regression')} against the baseline: {tally}"
    if comparison.scoring_changes:
        message += f"; since the baseline, {listed(comparison.scoring_changes, 3)}"
    yield Check("baseline", not kinds, message)
    if not len(suite.tasks):
        return
    old = results_of(before)
    if comparison.unanswered_before == len(old) and not suite.cases:
        problem = "the baseline's router answered no task, so it is no standard"
        yield Check("baseline:answered", False, problem, undecided=True)
    if (lost := before.summary["task_count"] - len(old)) > 0 and comparison.counts.get("new"):
        problem = f"the baseline lacks the lines of {counted(lost, 'task')} that it counts"
        remedy = "restore it, or run `navfit accept`"
        yield Check("baseline:whole", False, f"{problem}; {remedy}", undecided=True)
    if not by_task:
        yield from _significance(suite, comparison)
    elif not kinds:  # or the falls would only tell of those tasks again
        yield from _tolerances(suite, comparison)


def check_drops(suite: SuiteReport, comparison: Comparison | None) -> Iterator[Check]:
    """A `max_drop` that cannot be applied is never a pass."""
    differences = {each.figure: each for each in comparison.differences} if comparison else {}
    for name, most in suite.gate.max_drop.items():
        check, each = f"max_drop:{name}", differences.get(name)
        if each is None or (each.before is None and not each.fell):
            lacking = "has it" if comparison else "of this suite"
            problem = (
                f"max_drop on {name} needs a baseline {'that ' if comparison else ''}{lacking}"
            )
            yield Check(check, False, f"{problem}; run `navfit accept`", undecided=True)
        elif each.after is None:
            yield Check(check, False, f"{name} was {shown_number(each.before)}, and is unavailable")
        else:
            met = each.fall <= most + ROUNDING
            words = "within" if met else "past"
            yield Check(check, met, f"{_went(each)}, {words} the max_drop of {most}")


def tolerance_of(each: Difference, suite: SuiteReport) -> float | None:
    if each.figure in suite.gate.max_drop:
        return suite.gate.max_drop[each.figure]
    shares = {"pass_rate", *(figure.name for figure in suite.scoring.figures if figure.share)}
    if each.figure in shares and each.before is not None:
        return min(TOLERANCE, each.before / 4)
    return None


def deciding_difference(comparison: Comparison) -> Difference | None:
    return next((d for d in comparison.differences if d.figure == comparison.deciding), None)


def _went(each: Difference) -> str:
    before = "among failed tasks" if each.censored_before else shown_number(each.before)
    after = "among failed tasks" if each.censored_after else shown_number(each.after)
    return f"{each.figure} went from {before} to {after}"


def _past_default_tolerance(
    suite: SuiteReport, comparison: Comparison
) -> Iterator[tuple[Difference, str]]:
    for each in comparison.differences:
        most = None if each.figure in suite.gate.max_drop else tolerance_of(each, suite)
        if most is not None and each.fall > most + ROUNDING:
            yield each, f"{_went(each)}, past its tolerance of {most:.3g}"


def _tolerances(suite: SuiteReport, comparison: Comparison) -> Iterator[Check]:
    """A router is taken to be deterministic, so a fall is no chance."""
    for each, words in _past_default_tolerance(suite, comparison):
        yield Check(f"tolerance:{each.figure}", False, words)


def _significance(suite: SuiteReport, comparison: Comparison) -> Iterator[Check]:
    """Not being significantly worse is no evidence of being no worse, so a pass needs more."""
    timings = {figure.name for figure in suite.scoring.figures if figure.axis == "latency"}
    worse = [d for d in comparison.differences if d.outcome == "worse" and d.figure not in timings]
    for each in worse:
        words = f"{_went(each)} (corrected p = {each.p_corrected:.4f})"
        yield Check(f"significant:{each.figure}", False, words)
    if worse:
        return
    deciding = deciding_difference(comparison)
    if deciding is None or (deciding.difference is None and not deciding.censored_before):
        name = comparison.deciding or "no figure"
        problem = f"{name} cannot be compared with the baseline; run `navfit accept`"
        problem = problem if comparison.deciding else "no task pairs with the baseline"
        yield Check("significant", False, problem, undecided=True)
        return
    yield _decided(deciding, tolerance_of(deciding, suite) or 0)
    yield from untestable_falls(suite, comparison)


def untestable_falls(suite: SuiteReport, comparison: Comparison) -> Iterator[Check]:
    for each, words in _past_default_tolerance(suite, comparison):
        if each.outcome == "too_few_tasks" and each.figure != comparison.deciding:
            problem = f"{words}, in too few tasks to put it down to chance; {_ACCEPT}"
            yield Check(f"significant:{each.figure}", False, problem, undecided=True)


def _decided(each: Difference, tolerance: float) -> Check:
    name = f"significant:{each.figure}"
    if not each.fell:
        return Check(
            name, True, f"{each.figure} did not fall, and no figure is significantly worse"
        )
    if each.interval is None:
        problem = f"{_went(each)}, and too few tasks have it to say how far it may have fallen"
        return Check(name, False, f"{problem}; {_ACCEPT}", undecided=True)
    deepest = -each.interval[0] if each.better == "higher" else each.interval[1]
    fell = f"{each.figure} {'fell' if each.better == 'higher' else 'rose'} {each.fall:.2g}"
    if deepest <= tolerance + ROUNDING:
        within = f"at most {deepest:.2g}, within its tolerance of {tolerance:.3g}"
        return Check(name, True, f"{fell}, and {within}")
    # An interval narrows with the root of the tasks, until it is clear of 0 or of the tolerance.
    room = max(each.fall, tolerance - each.fall)
    needed = max(each.task_count * ((deepest - each.fall) / room) ** 2, each.task_count * 1.2, 8)
    verb = "fallen" if each.better == "higher" else "risen"
    problem = (
        f"{fell}, and may have {verb} {deepest:.2g}; about {rounded_up(needed):,} tasks would tell"
    )
    return Check(name, False, f"{problem}. {_ACCEPT}", undecided=True)


def rounded_up(count: float) -> int:
    """Up to two significant digits."""
    step: int = 10 ** max(0, int(math.log10(count)) - 1)
    return math.ceil(count / step) * step
