"""Two runs of one suite: their tasks' changes, and their figures' differences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from navfit_core.base.errors import InputError
from navfit_core.base.text import counted, listed
from navfit_core.gate.changes import NOISE, Pairing, pair_tasks
from navfit_core.gate.statistics import ALPHA, Sample, infer
from navfit_core.model.comparison import Comparison, Difference
from navfit_core.model.family import Family
from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Figure, Notes
from navfit_core.plugins.config import BASELINE_NAME
from navfit_core.results.columns import UNLABELLED, Flags, Floats, Indices, Results, results_of
from navfit_core.results.findings import EXEMPT, UNAVAILABLE, decode_findings
from navfit_core.results.summary import (
    PASS_RATE,
    by_task,
    figure_value,
    is_censored,
    without_penalties,
)


@attrs.frozen(eq=False)
class _Paired:
    """The same tasks on both sides."""

    old: Results
    old_at: Indices
    new: Results
    new_at: Indices
    whole: "_Paired | None" = None
    """Of one seed, which keeps no findings: the same tasks over all the seeds."""

    def seeds(self, figure: Figure) -> "list[_Paired]":
        was, now = self.old.seeds_of(figure), self.new.seeds_of(figure)
        return [_Paired(was[s], self.old_at, now[s], self.new_at, self) for s in now if s in was]

    def sample(self, figure: Figure) -> Sample | None:
        """None where a side, or one of its seeds, has no value."""
        was, now = self.columns(figure)
        seeds = [seed.sample(figure) for seed in self.seeds(figure)]
        if np.isnan(was).all() or np.isnan(now).all() or not all(seeds):
            return None
        measured = None
        if figure.penalised_unless:
            measured = (
                without_penalties(figure, self.old, self.old_at),
                without_penalties(figure, self.new, self.new_at),
            )
        return Sample(figure, was, now, measured, list(filter(None, seeds)))

    def columns(self, figure: Figure) -> tuple[Floats, Floats]:
        was, now = by_task(figure, self.old, self.old_at), by_task(figure, self.new, self.new_at)
        was = np.where(np.abs(was - now) <= NOISE, now, was)
        both = self.evidenced(figure)
        return np.where(both, was, np.nan), np.where(both, now, np.nan)

    def evidenced(self, figure: Figure) -> Flags:
        """Leaves out each task that one side measured, and the other lacks the evidence for."""
        sides = (self.old, self.old_at), (self.new, self.new_at)
        lacks = [np.isnan(by_task(figure, results, at)) for results, at in sides]
        kept = np.ones(len(self.new_at), bool)
        if figure.axis == "latency" or (lacks[0] | lacks[1]).all():
            return kept
        whole = self.whole or self
        judged = (whole.old, self.old_at), (whole.new, self.new_at)
        for (results, at), own, other in zip(judged, lacks, lacks[::-1], strict=True):
            for place in np.flatnonzero(own & ~other).tolist():
                kept[place] = not _lacks_evidence(results, at[place])
        return kept


def _lacks_evidence(results: Results, index: int) -> bool:
    findings = decode_findings(results.findings[index])
    is_unavailable = results.sufficiency[index] == UNAVAILABLE
    return is_unavailable or any(finding.status == "unavailable" for finding in findings)


def judges_by_task(suite: SuiteReport) -> bool:
    """Whether single tasks regress, or only the figures as a whole."""
    default = "significant" if suite.scoring.judgements else "tasks"
    return (suite.gate.regression or default) == "tasks"


def compare(
    before: SuiteReport, after: SuiteReport, family: Family, *, timings_paired: bool = False
) -> tuple[Comparison, Pairing]:
    """`timings_paired` says that the two routers took turns, so that both met the same load."""
    if obstacles := list(incomparable(before, after)):
        intro = f"suite {after.name!r} cannot be compared with its baseline"
        remedy = "if that is meant, run `navfit accept`, or make the baseline again"
        raise InputError(*(f"{intro}: {each}; {remedy}" for each in obstacles))
    old, new = results_of(before), results_of(after)
    earlier = {figure.name for figure in before.scoring.figures}
    figures = [f for f in after.scoring.figures if f.better != "neither" and f.name in earlier]
    pairing = pair_tasks(before, after, family, figures, judges_by_task(after))
    if not after.scoring.judgements or _names_pass_rate(after):
        figures = [PASS_RATE, *figures]
    at = np.flatnonzero(pairing.comparable)
    notes = Notes()
    blocks = after.gate.blocks or family.blocks
    if blocks and (blocks not in new.labels or UNLABELLED in new.labels[blocks].values):
        notes.warnings.append(f"not every task has a {blocks}, so single tasks were resampled")
        blocks = None
    notes.warnings.extend(_edits(pairing, new))
    paired = _Paired(old, pairing.pairs[at], new, at)
    units = new.labels[blocks].codes[at].astype(np.intp) if blocks else None
    shown = [figure for figure in figures if not (old.accepted and figure.axis == "latency")]
    differences = _tested(shown, paired, units, timings_paired)
    if not after.partial:
        differences += _accepted_timings(figures, before, after)
    changes = [*pairing.changes.values(), *pairing.departed]
    if family.comparison_notes and len(old) and len(new):
        notes.merge(family.comparison_notes(before, after, changes))
    counts = Counter(change.change for change in changes)
    comparison = Comparison(
        baseline=before.name,
        counts={"same": len(new) - len(pairing.changes), **dict(sorted(counts.items()))},
        changes=sorted(changes, key=lambda change: not change.regression),
        differences=differences,
        slices={
            label: {
                value: _differences(shown, _Paired(old, pairing.pairs[some], new, some))
                for value, members in labels.groups()
                if len(some := members[pairing.comparable[members]])
            }
            for label, labels in new.labels.items()
            if len(labels.values) > 1
        },
        resampled=blocks or "tasks",
        deciding=_deciding(after, differences),
        unanswered_before=outages(old),
        unanswered_after=outages(new),
        scoring_changes=list(_scoring_changes(before, after)),
        changed_inputs=[] if old.accepted else _changed_inputs(before, after),
        warnings=notes.warnings,
        details=notes.details,
    )
    return comparison, pairing


def _edits(pairing: Pairing, results: Results) -> Iterator[str]:
    redefined = [at for at, change in pairing.changes.items() if change.change == "redefined"]
    if kept := [results.ids[at] for at in redefined if pairing.comparable[at]]:
        yield f"{counted(len(kept), 'task')} redefined since the baseline: {listed(kept)}"
    left_out = np.flatnonzero((pairing.pairs >= 0) & ~pairing.comparable)
    if edited := [results.ids[at] for at in left_out]:
        yield (
            f"{counted(len(edited), 'task')} redefined to ask for other things, "
            f"and left out of the differences: {listed(edited)}"
        )


def _names_pass_rate(suite: SuiteReport) -> bool:
    return PASS_RATE.name in (suite.gate.decide_on, *suite.gate.max_drop)


def outages(results: Results) -> int:
    return int(np.count_nonzero(results.unanswered & (results.sufficiency > EXEMPT)))


def _changed_inputs(before: SuiteReport, after: SuiteReport) -> list[str]:
    return sorted({path for path, _ in before.inputs.items() ^ after.inputs.items()})


def incomparable(before: SuiteReport, after: SuiteReport) -> Iterator[str]:
    """What gives the two runs' measures different meanings."""
    if before.family != after.family:
        yield f"its family was {before.family} and is {after.family}"
        return
    if len(before.tasks) and len(after.tasks) and _seeds(before) != _seeds(after):
        yield f"its seeds were {_seeds_in_words(before)} and are {_seeds_in_words(after)}"
    was, now = before.scoring.settings, after.scoring.settings
    for name in sorted(was.keys() & now.keys()):
        for place, old, new in _differing_values(name, was[name], now[name]):
            yield f"the setting {place} was {old} and is {new}"


def _seeds(suite: SuiteReport) -> list[str]:
    repeats = results_of(suite).repeats
    return list(repeats.by_seed) if repeats else []


def _seeds_in_words(suite: SuiteReport) -> str:
    files = suite.details.get("runs", {}).get("files")
    if results_of(suite).accepted:
        files = [BASELINE_NAME]
    return (listed(_seeds(suite), 10) or "none") + (f" (in {listed(files, 3)})" if files else "")


def _differing_values(place: str, was: Any, now: Any) -> Iterator[tuple[str, Any, Any]]:
    """A key that only one side has came with another release, or applies to other tasks."""
    if isinstance(was, dict) and isinstance(now, dict):
        for key in sorted(was.keys() & now.keys()):
            yield from _differing_values(f"{place}.{key}", was[key], now[key])
    elif was != now:
        yield place, was, now


def _scoring_changes(before: SuiteReport, after: SuiteReport) -> Iterator[str]:
    for what, old, new in (
        ("policy", before.scoring.policies, after.scoring.policies),
        ("metric", before.scoring.scorers, after.scoring.scorers),
    ):
        was, now = ({use["use"]: use for use in uses} for uses in (old, new))
        for name in sorted(was.keys() | now.keys()):
            if name not in now:
                yield f"the {what} {name} was dropped"
            elif name in was:
                for place, was_set, now_set in _differing_values(name, was[name], now[name]):
                    yield f"the {what}'s option {place} was {was_set} and is {now_set}"
            elif what == "policy":
                yield f"the policy {name} was added"


def _deciding(suite: SuiteReport, differences: Sequence[Difference]) -> str | None:
    if suite.gate.decide_on:
        return suite.gate.decide_on
    timings = {figure.name for figure in suite.scoring.figures if figure.axis == "latency"}
    known = [d.figure for d in differences if d.difference is not None and d.figure not in timings]
    wanted = [*suite.scoring.named, *suite.scoring.preferred, *known]
    return next((name for name in wanted if name in known), None)


def _difference(figure: Figure, paired: _Paired) -> Difference | None:
    values, censored, both = [], [], paired.evidenced(figure)
    for results, at in ((paired.old, paired.old_at[both]), (paired.new, paired.new_at[both])):
        censored.append(is_censored(figure, results, at))
        values.append(None if censored[-1] else figure_value(figure, results, at))
    before, after = values
    if before is None and after is None and not any(censored):
        return None
    change = None if before is None or after is None else after - before
    was, now = paired.columns(figure)
    gains = now - was if figure.better == "higher" else was - now
    return Difference(
        figure=figure.name,
        better=figure.better,
        task_count=int(np.count_nonzero(~np.isnan(gains))),
        before=before,
        after=after,
        difference=0.0 if change and abs(change) <= NOISE else change,
        wins=int(np.count_nonzero(gains > 0)),
        losses=int(np.count_nonzero(gains < 0)),
        ties=int(np.count_nonzero(gains == 0)),
        censored_before=censored[0],
        censored_after=censored[1],
    )


def _differences(figures: Sequence[Figure], paired: _Paired) -> list[Difference]:
    return [each for figure in figures if (each := _difference(figure, paired))]


def _accepted_timings(
    figures: Sequence[Figure], before: SuiteReport, after: SuiteReport
) -> Iterator[Difference]:
    """The committed baseline has no task's timing: only the figures that `max_drop` names."""
    for figure in figures if results_of(before).accepted else ():
        was, now = before.summary.get(figure.name), after.summary.get(figure.name)
        if figure.axis == "latency" and was is not None and now is not None:
            yield Difference(
                figure=figure.name,
                better=figure.better,
                task_count=0,
                before=was,
                after=now,
                difference=now - was,
                wins=0,
                losses=0,
                ties=0,
            )


def _tested(
    figures: Sequence[Figure], paired: _Paired, units: Indices | None, timings_paired: bool
) -> list[Difference]:
    differences = {each.figure: each for each in _differences(figures, paired)}
    # Timings are tested apart, so that a bound on them never changes the other figures' test.
    for axis in ("sufficiency", "latency") if timings_paired else ("sufficiency",):
        chosen = [f for f in figures if f.axis == axis and f.name in differences]
        samples = list(filter(None, map(paired.sample, chosen)))
        for sample, inference in zip(samples, infer(samples, units), strict=True):
            each = differences[sample.figure.name]
            outcome: Any = "no_clear_change"
            # Even if every unit that changed had moved one way, p could not come under ALPHA.
            if inference.changed_count and 2.0 ** (1 - inference.changed_count) > ALPHA:
                outcome = "too_few_tasks"
            elif inference.p_corrected <= ALPHA:
                rose = inference.observed > 0
                outcome = "better" if rose == (each.better == "higher") else "worse"
            differences[each.figure] = attrs.evolve(
                each,
                interval=inference.interval,
                p_value=inference.p_value,
                p_corrected=inference.p_corrected,
                outcome=outcome,
            )
    return list(differences.values())
