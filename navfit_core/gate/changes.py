"""Pairs a run's tasks with the baseline's, and says how each has changed."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice

import attrs
import numpy as np

from navfit_core.base.text import listed, shown_number
from navfit_core.gate.worse import shortfall_of, worse_than
from navfit_core.model.comparison import Change, ChangeKind
from navfit_core.model.family import Family
from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Figure
from navfit_core.results.columns import Flags, Floats, Indices, Results, results_of
from navfit_core.results.findings import (
    EXEMPT,
    FAIL,
    NO_PACKET,
    PASS,
    STATUSES,
    TIMEOUT,
    UNAVAILABLE,
    decode_findings,
)

COLLAPSE = 2
"""A time of more than this many budgets is no jitter."""
NOISE = 1e-12
"""Measures that differ by less were only summed in another order."""


@attrs.frozen(kw_only=True, eq=False)
class Pairing:
    """A run's tasks against the baseline's. Each array has a value for each task of the run."""

    pairs: Indices
    """The task's place in the baseline, or -1."""
    changes: dict[int, Change]
    departed: list[Change]
    """The tasks that only the baseline has."""
    unknown: Flags
    """The baseline says nothing of what is wrong with the task, so it cannot excuse it."""
    comparable: Flags
    """The task's measures moved by the router's doing, if at all, and not by an edit's alone."""


@attrs.frozen
class _Edit:
    """What the author changed in a task."""

    added: frozenset[str] = frozenset()
    asks_otherwise: bool = False
    lost_ground: bool = False
    """Something that was found is now ranked lower, not found, reworded or renamed."""


@attrs.frozen(kw_only=True, eq=False, slots=False)
class _Sides:
    old: Results
    new: Results
    family: Family
    figures: Sequence[Figure]
    """One for each measure that both sides have."""
    of_packet: Sequence[str]
    """The measures of both sides that no edit of a task can move."""
    by_task: bool
    judgements: bool

    @cached_property
    def gaps(self) -> dict[str, tuple[Floats, Floats]]:
        """Both sides' gaps, for each measure that has some now. Format 1 does not say."""
        return {
            figure.measure: (self.old.gaps_in(figure.measure), self.new.gaps[figure.measure])
            for figure in self.figures
            if figure.measure in self.new.gaps and self.old.detailed
        }


def pair_tasks(
    before: SuiteReport,
    after: SuiteReport,
    family: Family,
    figures: Sequence[Figure],
    by_task: bool,
) -> Pairing:
    """`by_task` makes a single broken or worse task a regression."""
    old, new = results_of(before), results_of(after)
    sides = _Sides(
        old=old,
        new=new,
        family=family,
        figures=list({figure.measure: figure for figure in figures}.values()),
        of_packet=[
            f.measure for f in after.scoring.figures if f.of_packet and f.measure in old.measures
        ],
        by_task=by_task,
        judgements=after.scoring.judgements,
    )
    pairs = places_in(old, new)
    unknown, comparable = pairs < 0, pairs >= 0
    changes = {
        index: _change(new, index, "new", False, "not in the baseline")
        for index in np.flatnonzero(unknown).tolist()
    }
    differing = _differing(sides, pairs)
    for index, earlier in zip(differing.tolist(), pairs[differing].tolist(), strict=True):
        edit = None
        if old.identities[earlier] != new.identities[index]:
            edit = _edit(sides, earlier, index)
            comparable[index] = (
                edit.lost_ground
                or not edit.asks_otherwise
                or _answered_otherwise(sides, earlier, index)
            )
            unknown[index] = any(
                not edit.added.isdisjoint([*finding.missing, *finding.hits])
                for finding in decode_findings(new.findings[index])
            )
        if change := _classify(sides, earlier, index, edit):
            changes[index] = change
            unknown[index] |= change.change == "new"
    gone = np.full(len(old), after.partial is None)
    gone[pairs[pairs >= 0]] = False
    retired = set(after.retired)
    departed = [
        _change(old, index, "retired", False, "listed in `retired`")
        if old.ids[index] in retired
        else _change(old, index, "absent", True, "in the baseline only")
        for index in np.flatnonzero(gone).tolist()
    ]
    return Pairing(
        pairs=pairs,
        changes=dict(sorted(changes.items())),
        departed=departed,
        unknown=unknown,
        comparable=comparable,
    )


def places_in(old: Results, new: Results) -> Indices:
    """For each task of `new`, its place in `old`, or -1."""
    if old.ids == new.ids and old.case_ids == new.case_ids:
        return np.arange(len(new))
    cased = old.case_ids or new.case_ids
    places: dict[object, int] = {key: at for at, key in enumerate(old.keys() if cased else old.ids)}
    return np.array([places.get(key, -1) for key in (new.keys() if cased else new.ids)], np.intp)


def _differing(sides: _Sides, pairs: Indices) -> Indices:
    """The paired tasks that are not plainly the same. Most are, and cost no more than this."""
    old, new = sides.old, sides.new
    at = np.flatnonzero(pairs >= 0)
    if sides.family.evidence:
        return at
    earlier = pairs[at]
    differs = np.array(
        [
            old.identities[was] != new.identities[now] or old.findings[was] != new.findings[now]
            for was, now in zip(earlier.tolist(), at.tolist(), strict=True)
        ],
        bool,
    )
    differs |= (old.latency[earlier] != new.latency[at]) | (old.failing[earlier] != new.failing[at])
    for figure in sides.figures:
        was, now = old.column(figure.measure)[earlier], new.column(figure.measure)[at]
        differs |= np.isnan(was) != np.isnan(now)
        if figure.axis != "latency":  # timings always jitter
            differs |= np.abs(was - now) > NOISE
    for before, after in sides.gaps.values():
        differs |= after[at] > before[earlier]
    chosen: Indices = at[differs]
    return chosen


def _asks(results: Results, index: int, family: Family) -> Mapping[str, int | None]:
    row = results[index]
    return row.get("asks", {}) if results.accepted else family.asks(row)


def _evidence(results: Results, index: int, family: Family) -> set[str]:
    if family.evidence is None:
        return set()
    row = results[index]
    return set(row.get("evidence", ()) if results.accepted else family.evidence(row))


def _edit(sides: _Sides, earlier: int, index: int) -> _Edit:
    family = sides.family
    was, now = _asks(sides.old, earlier, family), _asks(sides.new, index, family)
    if not (was and now):  # one side does not say
        return _Edit()
    found = {name: rank for name, rank in was.items() if rank is not None}
    added, dropped = now.keys() - was.keys(), found.keys() - now.keys()
    reworded = {new for new in added if any(family.overlap(old, new) for old in dropped)}
    # What left the task and the packet together, as a renamed file does, has a successor among
    # the new names. If too few of those are found, the router lost it, and no edit added the miss.
    row = sides.new[index] if added and dropped else None
    gone = [name for name in dropped if row is not None and not family.holds(row, name)]
    if len(gone) > sum(now[name] is not None for name in added):
        reworded = added
    renamed = bool(gone) and len(now) == len(was)
    lower = any((now[name] or rank + 1) > rank for name, rank in found.items() if name in now)
    return _Edit(
        added=frozenset(added - reworded),
        asks_otherwise=now.keys() != was.keys(),
        lost_ground=lower or renamed or bool(reworded),
    )


def _answered_otherwise(sides: _Sides, earlier: int, index: int) -> bool:
    return any(
        _value(sides.old, measure, earlier) != _value(sides.new, measure, index)
        for measure in sides.of_packet
    )


def _change(results: Results, index: int, kind: ChangeKind, gates: bool, reason: str) -> Change:
    case_id, task_id = results.key(index)
    return Change(task_id, case_id, kind, gates, reason)


def _classify(sides: _Sides, earlier: int, index: int, edit: _Edit | None) -> Change | None:
    old, new = sides.old, sides.new
    was, now = int(old.sufficiency[earlier]), int(new.sufficiency[index])
    lost = _lost(sides, earlier, index, edit)
    if was == EXEMPT and now != EXEMPT and not lost:
        return _change(new, index, "new", False, "judged for the first time")
    known, worse = None, None
    if now != PASS and old.findings[earlier] + new.findings[index]:
        known = shortfall_of(old, earlier)
        worse = worse_than(known, new, index, edit.added if edit else ())
    if known and (worse or (was == PASS and now == EXEMPT)):
        findings = decode_findings(new.findings[index])
        silenced = [f for f in findings if f.unanswered and f.kind not in known.kinds]
        if sides.judgements and any(finding.policy == NO_PACKET for finding in silenced):
            return _change(new, index, "absent", True, "no longer answered")
        # No test can put an error, or evidence that has gone, down to chance.
        gates = sides.by_task or bool(lost or silenced) or now in (EXEMPT, UNAVAILABLE)
        if was == PASS:
            return _change(new, index, "broken", gates, new[index].failures[0]["message"])
        if silenced:  # the kind alone does not tell a crash from a busy server
            said = (f["message"] for f in new[index].failures if f["kind"] == silenced[0].kind)
            worse = ": ".join([worse or "", *islice(said, 1)])
        return _change(
            new, index, "evidence_lost" if now == EXEMPT else "worse", gates, worse or ""
        )
    if lost:
        return _change(new, index, "evidence_lost", True, f"no longer measured: {listed(lost)}")
    if new.latency[index] == TIMEOUT and old.latency[earlier] != TIMEOUT:
        return _change(new, index, "worse", True, "now times out")
    if old.latency[earlier] == PASS and new.overrun[index] > COLLAPSE:
        reason = f"took {new.overrun[index]:,.1f} times its budget, and was within it"
        return _change(new, index, "worse", True, reason)
    if edit:
        return _change(new, index, "redefined", False, "the task itself changed")
    if now == PASS and was != PASS:
        return _change(
            new, index, "fixed", False, f"was {listed(shortfall_of(old, earlier).kinds)}"
        )
    moved = _moved(sides, earlier, index)
    return _change(new, index, "moved", False, listed(moved, 3)) if moved else None


def _value(results: Results, measure: str, index: int) -> float | None:
    column = results.measures.get(measure)
    value = None if column is None else column.item(index)
    return value if value == value else None


def _lost(sides: _Sides, earlier: int, index: int, edit: _Edit | None) -> list[str]:
    """What the baseline measured of the task, and this run does not."""
    old, new = sides.old, sides.new
    # A task that no longer asks for something has no measure of it.
    edited = edit is not None and edit.asks_otherwise
    lost = [
        figure.measure
        for figure in sides.figures
        if _value(new, figure.measure, index) is None
        and _value(old, figure.measure, earlier) is not None
        and not (figure.given and _value(new, figure.given, index) == 0)
        and not (edited and figure.axis != "latency")
        and not (old.unanswered[earlier] and new.unanswered[index])
    ]
    lost += [
        f"{measure} in some repeats"
        for measure, (before, after) in sides.gaps.items()
        if after[index] > before[earlier]
        and _value(old, measure, earlier) is not None
        and not edited
    ]
    family = sides.family
    lost += sorted(_evidence(old, earlier, family) - _evidence(new, index, family))
    return lost or (["latency"] if _no_longer_timed(sides, earlier, index) else [])


def _no_longer_timed(sides: _Sides, earlier: int, index: int) -> bool:
    """A policy lacks the time that it judged, which need not be a measure of its family."""
    old, new = sides.old, sides.new
    return (
        old.latency[earlier] in (PASS, FAIL)
        and new.latency[index] == UNAVAILABLE
        and not (old.unanswered[earlier] and new.unanswered[index])
        and any(
            (f["axis"], f["status"]) == ("latency", "unavailable") for f in new[index]["findings"]
        )
    )


def _moved(sides: _Sides, earlier: int, index: int) -> list[str]:
    moved = []
    for figure in sides.figures:
        was = _value(sides.old, figure.measure, earlier)
        now = _value(sides.new, figure.measure, index)
        same = was == now or (was is not None and now is not None and abs(was - now) <= NOISE)
        if not same and figure.axis != "latency":
            moved.append(f"{figure.measure} {_shown(was, figure)} → {_shown(now, figure)}")
    levels = sides.old.latency[earlier], sides.new.latency[index]
    if STATUSES[levels[0]] != STATUSES[levels[1]] and max(levels) >= FAIL:
        moved.append(f"latency {STATUSES[levels[0]]} → {STATUSES[levels[1]]}")
    return moved


def _shown(value: float | None, figure: Figure) -> str:
    whole = value is not None and value.is_integer() and not figure.share
    return shown_number(int(value or 0) if whole else value)
