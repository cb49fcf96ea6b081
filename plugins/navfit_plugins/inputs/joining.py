"""Joins tasks to their packets by id."""

from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from navfit_core import Batch, InputError, Trial
from navfit_core.kit import Notes, Origin, Problems, Source, listed
from navfit_plugins.inputs.formats.pieces import PIECE_ROWS

Entry = tuple[str, Any, Origin]
"""A task's id, a task or a packet in any form, and its origin."""


@attrs.define
class Matcher:
    """Reads packets only as far as is needed, so files in the same order are never held whole."""

    source: Source
    _packets: Iterator[Entry]
    _firsts: dict[str, Entry] = attrs.Factory(dict)
    """The first packet for each id. Once its task has come, all but its origin is blanked."""
    _repeats: dict[str, list[Entry]] = attrs.Factory(dict)
    _asked: dict[str, Origin] = attrs.Factory(dict)
    _problems: Problems = attrs.Factory(Problems)

    def match(self, tasks: Iterable[Entry]) -> Iterator[tuple[Entry, list[Entry]]]:
        """Each task with its packets, of which it may have none."""
        asked, firsts, repeats = self._asked, self._firsts, self.source.repeats
        with self._problems.gather():
            for task in tasks:
                task_id, _, origin = task
                if (first := asked.get(task_id)) is not None:
                    message = f"{task_id!r} is also the id of the task at {first}; rename one"
                    self._problems.add(origin.error(message, "task_id"))
                    continue
                asked[task_id] = origin
                if repeats or (packet := firsts.get(task_id)) is None:
                    self._read(until=None if repeats else task_id)
                    packet = firsts.get(task_id)
                if packet is None:
                    yield task, []
                    continue
                firsts[task_id] = ("", None, packet[2])
                yield task, [packet, *self._repeats.pop(task_id, ())] if repeats else [packet]
        self._read(until=None)
        self._problems.check()

    def _read(self, until: str | None) -> None:
        firsts = self._firsts
        try:
            for packet in self._packets:
                task_id, _, origin = packet
                if (first := firsts.setdefault(task_id, packet)) is packet:
                    if task_id == until:
                        return
                elif self.source.repeats:
                    self._repeats.setdefault(task_id, []).append(packet)
                else:
                    message = f"a second packet for {task_id!r}, after {first[2]}"
                    remedy = "keep one, or set `repeats = true`"
                    self._problems.add(origin.error(f"{message}; {remedy}", "task_id"))
        except InputError as error:
            self._problems.add(error)

    def orphans(self, notes: Notes) -> list[Entry]:
        """After the match, the packets that answer no task. They are counted in `notes`."""
        strays = [task_id for task_id, _, _ in self._firsts.values() if task_id]
        if self._asked and strays and len(strays) == len(self._firsts):
            raise self.source.origin.error(
                f"the tasks ({listed(list(self._asked), 3)}) and the packets ({listed(strays, 3)}) "
                "have no id in common; check the files and `fields`"
            )
        if strays:
            warning = f"packets that answer no task were ignored: {{}} ({listed(strays, 3)})"
            notes.count("orphan_packet_count", len(strays), warning)
        return [p for id_ in strays for p in (self._firsts[id_], *self._repeats.get(id_, ()))]


def join(
    tasks: Iterable[tuple[Any, Origin]],
    packets: Iterable[Entry],
    source: Source,
    notes: Notes | None = None,
) -> Iterator[Batch]:
    """From `(task, origin)` and `(task id, packet, origin)`. The last batch carries `notes`."""
    matcher, notes = Matcher(source, iter(packets)), notes or Notes()
    trials: list[Trial] = []
    for (_, task, origin), answers in matcher.match((t.task_id, t, at) for t, at in tasks):
        if len(trials) >= PIECE_ROWS:
            yield Batch(trials)
            trials = []
        trials += [Trial(task, each[1], origin) for each in answers] or [Trial(task, None, origin)]
    matcher.orphans(notes)
    yield Batch(trials, notes=notes)
