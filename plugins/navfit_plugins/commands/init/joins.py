"""Ids that one side has whole, and the other in two fields."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations, product

import attrs

from navfit_plugins.commands.init import guesses as guess
from navfit_plugins.commands.init.columns import Column, Sample
from navfit_plugins.commands.init.questions import RETURNED, WANTED
from navfit_plugins.inputs import filled

_MARKS = ("/", ":", "#", "::", "_", "-", ".", "|", "@", "://")
_SPACES = {"index", "source", "namespace", "collection", "repo", "corpus", "dataset"}


def with_joined_ids(
    tasks: Sample | None, packets: Sample | None, judged: set[str]
) -> tuple[Sample | None, Sample | None]:
    """Each side with a column of joined ids in place of its parts, where that makes the two meet.

    `judged` are the expected ids, where the tasks are qrels.
    """
    wanted, returned = _named(WANTED, tasks), _named(RETURNED, packets)
    expected = judged.union(*(column.items for column in wanted))
    found = set[str]().union(*(column.items for column in returned))
    changes = [
        (packets, _meeting(packets, returned, wanted, expected)),
        (tasks, _meeting(tasks, wanted, returned, found)),
    ]
    if tasks and packets and (pairs := _told_apart(tasks, packets)):
        changes = [(tasks, pairs[0]), (packets, pairs[1])]
    same = tasks is packets
    for sample, change in changes:
        if change and (same or sample is tasks):
            tasks = change.applied(tasks)
        elif change:
            packets = change.applied(packets)
    return tasks, tasks if same else packets


@attrs.frozen
class _Join:
    first: Column
    mark: str
    second: Column

    @property
    def column(self) -> Column:
        name = f"{{{self.first.name}}}{self.mark}{{{self.second.name}}}"
        cells: list[object] = []
        for values in zip(self.first.cells, self.second.cells, strict=True):
            cells.append(None)
            with suppress(ValueError):  # which reading the row will name
                cells[-1] = filled(name, values)
        return Column(name, cells, self.second.parent or self.first.parent)

    def applied(self, sample: Sample | None) -> Sample | None:
        assert sample
        kept = {n: c for n, c in sample.columns.items() if c not in (self.first, self.second)}
        return attrs.evolve(sample, columns=kept | {self.column.name: self.column})


def _ids(sample: Sample | None) -> list[Column]:
    columns = [c for c in sample.columns.values() if c.is_scalar or c.is_list] if sample else []
    return [c for c in columns if not (c.is_prose or c.name == "task_id")]


def _named(side: str, sample: Sample | None) -> list[Column]:
    return [column for column in _ids(sample) if guess.speaks_for(side, column)]


def _meeting(
    sample: Sample | None, named: list[Column], rivals: list[Column], other: set[str]
) -> _Join | None:
    """The join that has more of the other side's ids than any one column."""
    ranks = guess.marks(sample, "rank") if sample else []
    columns = [column for column in _ids(sample) if column not in (*rivals, *ranks)][:30]
    counts: dict[_Join, int] = {}
    task_ids = guess.task_ids(sample, set()) if sample else []
    for mark in _MARKS:
        ids = {id_ for id_ in other if mark in id_}
        alone = max((len(ids & c.items) for c in columns if c not in task_ids), default=0)
        heads = {id_[:at] for id_ in ids for at in _places(mark, id_)}
        tails = {id_[at + len(mark) :] for id_ in ids for at in _places(mark, id_)}
        firsts = [column for column in columns if not column.items.isdisjoint(heads)]
        seconds = [column for column in columns if not column.items.isdisjoint(tails)]
        for first, second in product(firsts, seconds):
            if first is not second and (not named or first in named or second in named):
                join = _Join(first, mark, second)
                if (count := len(ids & join.column.entries)) > alone:
                    counts[join] = count
    return max(counts, key=counts.__getitem__, default=None)


def _places(mark: str, text: str) -> Iterator[int]:
    return (at for at in range(min(len(text), 300)) if text.startswith(mark, at))


def _told_apart(tasks: Sample, packets: Sample) -> tuple[_Join, _Join] | None:
    """Where both sides name a collection beside each id, and an id is in two collections."""
    hits = {column.name.rpartition(".")[2]: column for column in _named(RETURNED, packets)}
    gold = {column.name.rpartition(".")[2]: column for column in _named(WANTED, tasks)}
    shared = [key for key in gold if key in hits and gold[key].parent and hits[key].parent]
    for space, id_ in permutations(shared, 2):
        if gold[space].words[-1] in _SPACES and gold[id_].words[-1] == "id":
            joins = _Join(gold[space], "/", gold[id_]), _Join(hits[space], "/", hits[id_])
            expected, found = (join.column.entries for join in joins)
            if expected & found and len(expected | found) > len(gold[id_].items | hits[id_].items):
                return joins
    return None
