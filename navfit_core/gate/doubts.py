"""What labels that are missing mean for the gate.

They can leave a check undecided. A check is set aside only where a figure is
shown to be better, whatever the missing labels are or by a fair sample of them.
"""

from collections.abc import Iterator, Sequence

import attrs

from navfit_core.base.text import counted, listed
from navfit_core.gate.bounds import ROUNDING
from navfit_core.gate.changes import Pairing
from navfit_core.gate.regressions import deciding_difference, tolerance_of, untestable_falls
from navfit_core.gate.unlabelled import Doubt, Doubts, doubts_of
from navfit_core.model.comparison import Comparison, Difference
from navfit_core.model.gate import Check
from navfit_core.model.labelling import Labelling
from navfit_core.model.report import SuiteReport
from navfit_core.results.columns import results_of

_OF_A_FALL = ("significant", "tolerance")
_MUCH_SHORTER = 0.9


def allow_for_labels(
    before: SuiteReport,
    suite: SuiteReport,
    comparison: Comparison,
    pairing: Pairing,
    labelling: Labelling,
    checks: Sequence[Check],
) -> tuple[Comparison, list[Check]]:
    """The comparison and its checks, once the labels that are missing are allowed for."""
    if doubts := doubts_of(before, suite, labelling, pairing.pairs, pairing.comparable):
        if doubts.caveat:
            comparison = attrs.evolve(comparison, warnings=[*comparison.warnings, doubts.caveat])
            deciding = deciding_difference(comparison)
            return comparison, [_on_thin_labels(c, deciding, labelling.remedy) for c in checks]
        return _weighed(doubts, suite, comparison, checks, labelling.remedy)
    is_told = results_of(before).accepted or labelling.stance(before)
    if labelling.stance(suite) == "unknown" and not is_told:
        problem = "the baseline does not say which of its results had no label; make it again"
        return comparison, [*checks, Check("labels", False, problem, undecided=True)]
    return comparison, list(checks)


def _on_thin_labels(check: Check, deciding: Difference | None, remedy: str) -> Check:
    """Labels that miss most of a change draw both sides level, so being level shows nothing."""
    if deciding is None or check.name != f"significant:{deciding.figure}" or not check.passed:
        return check
    if deciding.outcome == "better" or not deciding.losses:
        return check
    fell = f"{deciding.figure} fell in {counted(deciding.losses, 'task')} and is not clearly better"
    message = f"cannot tell: {fell}, and many results that changed have no label; {remedy}"
    return Check(check.name, False, message, undecided=True)


def _weighed(
    doubts: Doubts, suite: SuiteReport, comparison: Comparison, checks: Sequence[Check], remedy: str
) -> tuple[Comparison, list[Check]]:
    differences = {each.figure: each for each in comparison.differences}
    deciding = _deciding(doubts, suite)
    if deciding is None or deciding.ends is None:
        return comparison, list(checks)
    low, high = deciding.ends
    # Only someone who has said that labels are missing, or gone to get some, has a fall set aside.
    is_better = low > 0 and (doubts.stance == "unknown" or doubts.has_pool)
    kept, unexplained, set_aside = [], [], []
    usual = [*checks, *(c for c in untestable_falls(suite, comparison) if c not in checks)]
    for check in usual if any(c.name.startswith("significant") for c in checks) else checks:
        kind, _, name = check.name.partition(":")
        doubt = doubts.figures.get(name)
        if doubt is None or not doubt.is_open:
            kept.append(check)
        elif kind == "max_drop":
            kept.append(_drop(check, doubt, differences.get(name), suite, doubts))
        elif kind not in _OF_A_FALL or (not check.passed and _fell_anyway(doubt)):
            kept.append(check)
        elif check.passed or (doubt.ends and doubt.ends[0] > 0):
            continue
        elif is_better and doubt.after.results >= _MUCH_SHORTER * doubt.before.results:
            set_aside.append(name)
        else:
            unexplained.append(name)
    own = differences.get(deciding.figure)
    tolerance = (own and tolerance_of(own, suite)) or 0
    name, words = f"labels:{deciding.figure}", _in_words(deciding)
    lacking = _lacking(deciding, suite, comparison)
    if high < 0 and low < -tolerance - ROUNDING:
        verdict = Check(name, False, f"worse: {words}")
    elif low < 0 <= high and (
        unexplained or doubts.stance == "unknown" or low < -tolerance - ROUNDING
    ):
        message = f"cannot tell: {lacking}; {words}; {_next_step(deciding, doubts, remedy)}"
        verdict = Check(name, False, message, undecided=True)
    elif unexplained:
        fell = f"{listed(unexplained)} fell, which results with no label may or may not explain"
        verdict = Check(name, False, f"cannot tell: {fell}; {words}; {remedy}", undecided=True)
    else:
        lead = "better" if low > 0 else "no worse"
        verdict = Check(name, True, f"{'within its tolerance' if low < 0 else lead}: {words}")
    weighed = attrs.evolve(
        comparison,
        differences=[
            _marked(each, doubts.figures.get(each.figure)) for each in differences.values()
        ],
        deciding=deciding.figure,
        estimate=deciding.estimate,
        warnings=[*comparison.warnings, *_caveats(doubts, differences, set_aside)],
    )
    return weighed, [*kept, verdict, *_stale_falls(doubts, deciding, differences, suite)]


def _deciding(doubts: Doubts, suite: SuiteReport) -> Doubt | None:
    """`decide_on` if it has a range, else the first that a sample can settle, else the first."""
    names = [*suite.scoring.named, *doubts.figures]
    ranged = [d for name in names if (d := doubts.figures.get(name)) and d.range is not None]
    return min(
        ranged,
        key=lambda doubt: (doubt.figure != suite.gate.decide_on, not doubt.can_be_estimated),
        default=None,
    )


def _fell_anyway(doubt: Doubt) -> bool:
    return doubt.ends is not None and doubt.ends[1] < 0


def _drop(
    check: Check, doubt: Doubt, each: Difference | None, suite: SuiteReport, doubts: Doubts
) -> Check:
    """A written `max_drop` is never set aside."""
    most = suite.gate.max_drop[doubt.figure] + ROUNDING
    if each is None or each.difference is None:
        return check
    if doubt.ends and (doubt.ends[0] >= -most or doubt.ends[1] < -most):
        met = doubt.ends[0] >= -most
        limit = f"{'within' if met else 'past'} the max_drop of {suite.gate.max_drop[doubt.figure]}"
        return Check(check.name, met, f"{_in_words(doubt)}, {limit}")
    is_level = not (each.wins or each.losses or doubt.ends)
    if check.passed and (doubts.stance == "irrelevant" or is_level):
        return check
    message = f"{check.message}, but results with no label leave that open"
    return Check(check.name, False, message, undecided=True)


def _stale_falls(
    doubts: Doubts, deciding: Doubt, differences: dict[str, Difference], suite: SuiteReport
) -> Iterator[Check]:
    """The usual checks leave out a task whose labels changed, so they may not have seen these."""
    for doubt in doubts.figures.values() if doubts.is_stale else ():
        each = differences.get(doubt.figure)
        tolerance = (each and tolerance_of(each, suite)) or 0
        if doubt is not deciding and doubt.ends and doubt.ends[1] < -tolerance - ROUNDING:
            yield Check(f"labels:{doubt.figure}", False, f"worse: {_in_words(doubt)}")


def _marked(each: Difference, doubt: Doubt | None) -> Difference:
    if doubt is None or not doubt.is_open:
        return each
    low, high = doubt.ends or (-1, 1)
    if low > 0:
        return attrs.evolve(each, range=doubt.range, outcome="better")
    if high < 0 and not each.fell:
        return attrs.evolve(each, range=doubt.range, outcome="worse")
    if high < 0 or low == high:
        return attrs.evolve(each, range=doubt.range)
    return attrs.evolve(each, range=doubt.range, outcome="unlabelled")


def _in_words(doubt: Doubt) -> str:
    if (estimate := doubt.estimate) and estimate.low != estimate.high:
        interval = f"95% interval {estimate.low:+.3f} to {estimate.high:+.3f}"
        sample = f"from a sample of {counted(estimate.labelled, 'grade')}"
        change = f"would change by {estimate.difference:+.3f}"
        return f"under full labels {doubt.figure} {change} ({interval}, {sample})"
    low, high = doubt.ends or (0, 0)
    if f"{low:.3f}" == f"{high:.3f}":
        return f"{doubt.figure} changed by {low:+.3f}"
    return f"under full labels {doubt.figure} would change by {low:+.3f} to {high:+.3f}"


def _lacking(doubt: Doubt, suite: SuiteReport, comparison: Comparison) -> str:
    earlier = "the baseline" if comparison.baseline == suite.name else comparison.baseline
    counts = [
        f"{count.unlabelled:,} of {side}'s {counted(count.results, 'result')}"
        for side, count in ((suite.name, doubt.after), (earlier, doubt.before))
        if count.unlabelled
    ]
    return f"{' and '.join(counts) or 'some results'} have no label"


def _next_step(doubt: Doubt, doubts: Doubts, remedy: str) -> str:
    if doubt.estimate and doubt.estimate.more_needed:
        return f"about {doubt.estimate.more_needed:,} more rows of the pool would tell"
    if doubts.has_pool and not doubt.can_be_estimated:
        return f"{doubt.figure} has no estimate, so grade the whole pool, or decide on a precision"
    return remedy


def _caveats(
    doubts: Doubts, differences: dict[str, Difference], set_aside: Sequence[str]
) -> Iterator[str]:
    rangeless = [
        name
        for name, doubt in doubts.figures.items()
        if doubt.is_open and doubt.range is None and name in differences
    ]
    if names := list(dict.fromkeys([*rangeless, *set_aside])):
        yield f"these count a result with no label as wrong, and decide nothing: {listed(names, 8)}"
