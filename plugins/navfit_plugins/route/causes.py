"""Why needs were missed, from the rows of a whole suite. Each missed need has one cause."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from pathlib import PurePosixPath
from typing import NamedTuple

import attrs

from navfit_core import SuiteReport
from navfit_core.kit import Cause, Diagnosis, Row, Table, counted
from navfit_plugins.route.floor import floor_in_words
from navfit_plugins.route.gold.near_misses import as_passages, near_miss
from navfit_plugins.route.gold.paths import folders, locate
from navfit_plugins.route.model import fits, group_name

MEANINGS = {
    "not_in_corpus": "the corpus does not have it; mend the task",
    "misspelt": "it was selected under another spelling",
    "below_cut": "it was returned, below the cut",
    "never_returned": "no task's packet has it, so it may not be indexed",
    "outranked": "other results were ranked above it",
}
_MOST_ROWS = 10
_MOST_FOLDERS = 12
_DEPTHS = (2, 3, 5, 10, 20, 50, 100, 200, 500, 1000)
_SUFFIX = re.compile(r"(?<=[^/.])\.[A-Za-z][A-Za-z0-9]{0,9}$")
_NONE, _SEVERAL = "(none)", "(several)"


class Need(NamedTuple):
    name: str
    ids: tuple[str, ...]
    """Those that meet it. For a passage, its document if that is known."""
    is_passage: bool = False


@attrs.define(slots=False)
class Evidence:
    """What one pass over the rows gathers."""

    roots: tuple[str, ...] | None
    """None where ids are matched exactly."""
    judgements: bool
    wanted: Counter[Need] = attrs.Factory(Counter)
    missed: Counter[tuple[Need, str | None]] = attrs.Factory(Counter)
    """With its cause, where its own task shows one."""
    examples: dict[str, str] = attrs.Factory(dict)
    wrong: Counter[str] = attrs.Factory(Counter)
    others: set[str] = attrs.Factory(set)
    """What was returned and is not among the `wrong`."""
    documents: set[str] = attrs.Factory(set)
    """Those that chunks came from."""
    ranks_below: list[int] = attrs.Factory(list)
    gains: Counter[int] = attrs.Factory(Counter)
    """By rank below the cut, the sum of what its needs would add to their tasks' recall."""
    measured_count: int = 0
    short_count: int = 0
    unanswered_count: int = 0

    def add(self, row: Row) -> None:
        self.measured_count += row["recall_at_packet"] is not None
        selected, ranks = row["selected_artifacts"], row["expected_ranks"]
        self.others.update(row.get("cut_artifacts", ()))
        self.documents.update(_documents(row))
        if not _has_answer(row):
            self.others.update(selected)
            self.unanswered_count += 1
            return
        needs = list(_needs(row))
        self.wanted.update(needs)
        if needs or row.get("unanswerable"):
            self._add_selected(row, needs)
        else:
            self.others.update(selected)
        self.short_count += not all(ranks.values())
        for need in needs:
            if not ranks[need.name]:
                self.missed[need, self._own_cause(row, need)] += 1

    def _add_selected(self, row: Row, needs: Sequence[Need]) -> None:
        """A further chunk of an expected file, or a further id under a prefix, is not wrong."""
        selected = row["selected_artifacts"]
        if any(need.is_passage for need in needs):  # chunks have no ids that tasks share
            self.others.update(selected)
            return
        ids = {self.place(id_) for need in needs for id_ in need.ids}
        if self.roots is None and "*" not in "".join(ids):
            right = ids.intersection(selected)
        else:
            right = {each for each in selected if any(fits(self.place(each), id_) for id_ in ids)}
        self.others.update(right)
        self.wrong.update(set(selected) - right)

    def _own_cause(self, row: Row, need: Need) -> str | None:
        if why := row.get("stale_gold", {}).get(need.name):
            self.examples.setdefault("not_in_corpus", f"{need.name} {why}")
            return "not_in_corpus"
        rank = row.get("ranks_below_cut", {}).get(need.name)
        if rank and row["recall_at_packet"] is not None:
            self.gains[rank] += 1 / len(row["expected_ranks"])  # type: ignore[assignment]
        # Document numbers that look alike have nothing in common.
        for id_ in () if need.is_passage or self.judgements else need.ids:
            selected = row["selected_artifacts"]
            if fix := near_miss(id_, selected) or as_passages(id_, selected):
                self.examples.setdefault("misspelt", fix)
                return "misspelt"
        if rank:
            self.ranks_below.append(rank)
            return "below_cut"
        return None

    def place(self, id_: str) -> str:
        """The id or, where ids are paths, its file."""
        return id_ if self.roots is None else locate(id_, self.roots).path

    @cached_property
    def _returned(self) -> list[str]:
        return sorted(set(map(self.place, self.others.union(self.wrong))))

    @cached_property
    def _document_stems(self) -> set[str]:
        """A corpus lets a document go by several names, which share its stem."""
        return {PurePosixPath(doc).stem for doc in self.documents}

    def was_returned(self, need: Need) -> bool:
        """For any task, once all have been added. Of chunks with no document, nothing is known."""
        if need.is_passage:
            stems = {PurePosixPath(doc).stem for doc in need.ids}
            return not (stems and self.documents) or stems <= self._document_stems
        for id_ in map(self.place, need.ids):
            at = bisect_left(self._returned, id_.removesuffix("*"))
            if any(fits(each, id_) for each in self._returned[at : at + 1]):
                return True
        return False


def _has_answer(row: Row) -> bool:
    return not any(
        finding.get("unanswered") or finding["kind"] in ("no_packet", "ids_unrecorded")
        for finding in row["findings"]
    )


def _needs(row: Row) -> Iterator[Need]:
    known = {group_name(ids): (tuple(ids), False) for ids in row.get("expected_any", ())}
    for passage in row.get("expected_spans", ()):
        known[passage["name"]] = (passage["doc"],) if passage["doc"] else (), True
    return (Need(name, *known.get(name, ((name,), False))) for name in row["expected_ranks"])


def _documents(row: Row) -> Iterator[str]:
    yield from (chunk["doc"] for chunk in row.get("selected_spans", ()) if "doc" in chunk)
    yield from row.get("cut_documents", ())


def diagnose(suite: SuiteReport) -> Diagnosis | None:
    rule = suite.scoring.settings["ids"]
    roots = folders(rule["roots"]) if rule["use"] == "paths" else None
    seen = Evidence(roots, suite.scoring.judgements)
    for row in suite.tasks:
        seen.add(row)
    if not seen.wanted:
        return None
    by_cause: dict[str, Counter[Need]] = {name: Counter() for name in MEANINGS}
    for (need, cause), count in seen.missed.items():
        cause = cause or ("outranked" if seen.was_returned(need) else "never_returned")
        by_cause[cause][need] += count
    missed = sum(by_cause.values(), Counter[Need]())
    subject = f"{missed.total():,} of {counted(seen.wanted.total(), 'need')} missed"
    tables = (
        _deeper_cuts(seen, suite),
        _most_missed(seen, missed),
        _most_wrong(seen),
        *_by_place(seen, missed),
    )
    return Diagnosis(
        subject=subject + (f", in {counted(seen.short_count, 'task')}" if missed else ""),
        causes=[_cause(name, needs, seen) for name, needs in by_cause.items()],
        notes=list(_notes(seen, suite)),
        tables=[table for table in tables if table.rows],
    )


def _commonest(counts: Iterable[tuple[str, int]], most: int) -> list[tuple[str, int]]:
    from heapq import nsmallest

    return nsmallest(most, counts, key=lambda item: (-item[1], item[0]))


def _cause(name: str, needs: Counter[Need], seen: Evidence) -> Cause:
    meaning, ranks = MEANINGS[name], sorted(seen.ranks_below)
    if name == "below_cut" and ranks:
        meaning += f", at rank {ranks[0]:,}"
        if ranks[0] < ranks[-1]:
            meaning += f" to {ranks[-1]:,}, half of them by {ranks[(len(ranks) - 1) // 2]:,}"
    commonest = _commonest(((need.name, count) for need, count in needs.items()), 3)
    example = seen.examples.get(name) or ", ".join(need for need, _ in commonest)
    return Cause(name, needs.total(), meaning, example)


def _notes(seen: Evidence, suite: SuiteReport) -> Iterator[str]:
    if seen.unanswered_count:
        tasks = counted(seen.unanswered_count, "task")
        yield f"left out: {tasks} with an error, a timeout, no packet or no record of ids"
    if floor := floor_in_words(suite):
        yield floor


def _deeper_cuts(seen: Evidence, suite: SuiteReport) -> Table:
    ranks, rows = sorted(seen.gains), []
    gained = [0, *accumulate(seen.gains[rank] for rank in ranks)]
    for depth in [*(n for n in _DEPTHS if ranks[0] <= n < ranks[-1]), ranks[-1]] if ranks else ():
        gain = gained[bisect_right(ranks, depth)] / seen.measured_count
        rows.append((f"the first {depth:,}", suite.summary["recall_at_packet"] + gain))
    now = [("as now", suite.summary["recall_at_packet"])] if rows else []
    return Table("deeper_cuts", "Recall with a deeper cut", ("kept", "recall"), now + rows)


def _most_missed(seen: Evidence, missed: Counter[Need]) -> Table:
    wanted = {need.name: seen.wanted[need] for need in missed}
    commonest = _commonest(((need.name, n) for need, n in missed.items() if n > 1), _MOST_ROWS)
    rows = [(name, count, wanted[name]) for name, count in commonest]
    return Table("most_missed", "Most often missed", ("id", "missed", "expected"), rows)


def _most_wrong(seen: Evidence) -> Table:
    rows = _commonest(((id_, n) for id_, n in seen.wrong.items() if n > 1), _MOST_ROWS)
    return Table("most_wrong", "Most often returned and not expected", ("id", "tasks"), rows)


def _by_place(seen: Evidence, missed: Counter[Need]) -> Iterator[Table]:
    """Folders are cut to the depth at which there are still few, and suffixes are of files."""
    path_of = cache(lambda id_: locate(id_, seen.roots or ()).path)
    paths = {need: list(map(path_of, need.ids)) for need in seen.wanted}
    parents = {path.rpartition("/")[0] for each in paths.values() for path in each}
    depth, deepest = 1, max((parent.count("/") + 1 for parent in parents), default=0)
    while depth < deepest:
        here, below = ({_cut(parent, n) for parent in parents} for n in (depth, depth + 1))
        if len(here) > 1 and len(below) > _MOST_FOLDERS:
            break
        depth += 1

    def folder(path: str) -> str:
        return f"{_cut(parent, depth)}/" if (parent := path.rpartition("/")[0]) else _NONE

    def suffix(path: str) -> str:
        return found[0] if (found := _SUFFIX.search(path)) else _NONE

    for label, value_of in (("folder", folder), ("suffix", suffix)) if missed else ():
        wanted, lost = Counter[str](), Counter[str]()
        for need, count in seen.wanted.items():
            values = set(map(value_of, paths[need])) or {_NONE}
            value = values.pop() if len(values) == 1 else _SEVERAL
            wanted[value] += count
            lost[value] += missed[need]
        title = f"Recall by {label}"
        if len(wanted) > _MOST_FOLDERS:
            title += f": the {_MOST_FOLDERS} of {len(wanted):,} with most misses"
        worst = _commonest(lost.items(), _MOST_FOLDERS) if len(wanted) > 1 else []
        rows = [(value, n, wanted[value], 1 - n / wanted[value]) for value, n in worst]
        yield Table(f"by_{label}", title, (label, "missed", "expected", "recall"), rows)


def _cut(folder: str, depth: int) -> str:
    return "/".join(folder.split("/")[:depth])
