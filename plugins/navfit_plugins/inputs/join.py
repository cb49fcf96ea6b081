"""Joins tasks to their packets by id."""

from collections.abc import Iterable, Iterator
from typing import Any

from navfit_core import Batch, InputError, Trial
from navfit_core.kit import Faults, Notes, Origin, Source, listed

BATCH_SIZE = 1000


class _Answers:
    """Reads packets only as far as is needed, so files in the same order are never held whole."""

    def __init__(
        self, packets: Iterable[tuple[str, Any, Origin]], repeats: bool, faults: Faults
    ) -> None:
        self._packets, self._repeats, self._faults = iter(packets), repeats, faults
        self.waiting: dict[str, list[Any]] = {}
        self.firsts: dict[str, Origin] = {}

    def take(self, task_id: str) -> list[Any]:
        if self._repeats or task_id not in self.waiting:
            self.read(until=None if self._repeats else task_id)
        return self.waiting.pop(task_id, [None])

    def read(self, until: str | None = None) -> None:
        try:
            for task_id, packet, origin in self._packets:
                if task_id in self.firsts and not self._repeats:
                    message = f"a second packet for {task_id!r}, after {self.firsts[task_id]}"
                    remedy = "keep one, or set `repeats = true`"
                    self._faults.add(origin.error(f"{message}; {remedy}", "task_id"))
                    continue
                self.firsts.setdefault(task_id, origin)
                self.waiting.setdefault(task_id, []).append(packet)
                if task_id == until:
                    return
        except InputError as error:
            self._faults.add(error)


def join(
    tasks: Iterable[tuple[Any, Origin]],
    packets: Iterable[tuple[str, Any, Origin]],
    source: Source,
    notes: Notes | None = None,
) -> Iterator[Batch]:
    """From `(task, origin)` and `(task id, packet, origin)`. The last batch carries `notes`."""
    faults = Faults()
    answers = _Answers(packets, source.repeats, faults)
    trials: list[Trial] = []
    asked: dict[str, Origin] = {}
    with faults.gather():
        for task, origin in tasks:
            if task.task_id in asked:
                message = f"{task.task_id!r} is also the id of the task at {asked[task.task_id]}"
                faults.add(origin.error(f"{message}; rename one", "task_id"))
                continue
            asked[task.task_id] = origin
            if len(trials) >= BATCH_SIZE:
                yield Batch(trials)
                trials = []
            trials += [Trial(task, packet, origin) for packet in answers.take(task.task_id)]
    answers.read()
    faults.check()
    strays = list(answers.waiting)
    if asked and strays and len(strays) == len(answers.firsts):
        raise source.origin.error(
            f"the tasks ({listed(list(asked), 3)}) and the packets ({listed(strays, 3)}) "
            "have no id in common; check the files and `fields`"
        )
    notes = notes or Notes()
    if strays:
        warning = f"packets that answer no task were ignored: {{}} ({listed(strays, 3)})"
        notes.count("orphan_packet_count", len(strays), warning)
    yield Batch(trials, notes=notes)
