"""Tasks, packets, or trials of both, from rows."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from typing import Any, TypeVar

import attrs

from navfit_core import InputError, Trial
from navfit_core.kit import Faults, Id, Notes, Origin, Rows, Source, choices, structure
from navfit_plugins.inputs.formats.jsontext import Record
from navfit_plugins.inputs.formats.pieces import Piece, in_pieces, in_turn
from navfit_plugins.inputs.mapping.cells import Cells, TableRow
from navfit_plugins.inputs.mapping.fields import Data, FieldMap, is_pair, table
from navfit_plugins.inputs.mapping.layout import INFERRED, Layout
from navfit_plugins.inputs.mapping.longform import may_be_long, merged, single
from navfit_plugins.inputs.mapping.mismatch import refuse_mismatch
from navfit_plugins.inputs.mapping.ranking import refuse_rising_scores
from navfit_plugins.inputs.mapping.reader import Input, RowReader, row_reader

T = TypeVar("T")
Read = Callable[[Any, Origin], T]


class Mapped(dict[str, Any]):
    """A task's one row, in navfit's names already."""

    __slots__ = ()


def read_tasks(
    source: Source, layout: Layout = INFERRED, notes: Notes | None = None
) -> Iterator[tuple[Any, Origin]]:
    """The suite's tasks, from its files or from memory. Warnings go to `notes`."""
    reader = row_reader(source, "tasks", layout, notes)
    read = task_reader(reader)
    return _side(reader, lambda row, origin: (read(row, origin), origin))


def read_packets(
    source: Source, layout: Layout = INFERRED, notes: Notes | None = None
) -> Iterator[tuple[str, Any, Origin]]:
    """The suite's packets, each with its task's id."""
    reader = packet_rows(source, layout, notes)
    return _side(reader, packet_reader(reader))


def packet_rows(source: Source, layout: Layout, notes: Notes | None) -> RowReader:
    if source.live:  # the file is navfit's own capture
        source, layout = attrs.evolve(source, encoding=None, fields={}), INFERRED
    return row_reader(source, "packets", layout, notes)


def packet_mapper(source: Source) -> Callable[[Data, Notes], Data]:
    """From one row in memory, such as a router's reply, to a packet's fields in navfit's names."""
    fields = FieldMap.of(source, "packets")
    # A compiled mapping warns into its reader's notes, so each caller's notes get a reader.
    readers = [RowReader(source, fields, INFERRED, Notes())]

    def mapped(row: Data, notes: Notes) -> Data:
        if (reader := readers[0]).notes is not notes:
            reader = readers[0] = RowReader(source, fields, INFERRED, notes)
        return _data(row, Origin(""), reader)

    return mapped


def _side(reader: RowReader, read: Read[T]) -> Iterator[T]:
    refuse_mismatch(reader)
    return in_turn(
        each(in_turn(map(reader.read, task_pieces(held, reader))), read, reader)
        for held in reader.inputs
    )


def task_pieces(held: Input, reader: RowReader) -> Iterator[Piece]:
    """Pieces in which each row is all that the input has on its task, or on one repeat of it."""
    if _is_long(held, reader):
        flats = merged(each(reader.records(held), reader.flat, reader), reader)
        yield from in_pieces((Mapped(flat.data), flat.origin) for flat in flats)
        return
    refuse_rising_scores(([flat] for flat in _sound_flats(held, reader)), reader)
    if not isinstance(held, Rows):
        yield from reader.pieces(held)
        return

    def mapped(row: Any, origin: Origin) -> Record:
        """Here, since the caller's objects need not pickle."""
        if reader.fields.strict and is_pair(row):
            return row, origin
        return Mapped(_data(row, origin, reader)), origin

    yield from in_pieces(each(reader.records(held), mapped, reader), len(held.items))


def _sound_flats(held: Input, reader: RowReader) -> Iterator[Any]:
    with suppress(InputError):
        for row, origin in reader.records(held):
            if reader.fields.strict and reader.fields.holds == "both" and is_pair(row):
                return
            yield reader.flat(row, origin)


def _is_long(held: Input, reader: RowReader) -> bool:
    try:
        for row, origin in islice(reader.records(held), 1):
            if reader.fields.strict and is_pair(row):
                return False
            tabular = isinstance(row, TableRow)
            return may_be_long(reader.flat(row, origin), tabular, reader) and _repeats(held, reader)
    except InputError:
        return True  # the read will fail; this way, repeated ids add no problems of their own
    return False


def _repeats(held: Input, reader: RowReader) -> bool:
    """Whether some task has two rows. If none has, the file need not be held whole."""
    seen: set[str | None] = set()
    for row, origin in reader.records(held):
        if (task_id := reader.task_id(row, origin)) in seen:
            return True
        seen.add(task_id)
    return False


def each(records: Iterable[Record], read: Read[T], reader: RowReader) -> Iterator[T]:
    """Reads on past a bad row, so that the first twenty problems are shown together."""
    problems = Faults()
    with problems.gather():
        for row, origin in records:
            try:
                yield read(row, origin)
            except InputError as error:
                problems.add(reader.traced(error))
    problems.check()


def _data(row: Any, origin: Origin, reader: RowReader) -> Data:
    """A new dict, which the caller may change."""
    return dict(row) if type(row) is Mapped else single(reader.flat(row, origin), reader)


def task_reader(reader: RowReader) -> Read[Any]:
    return lambda row, origin: reader.source.task(_data(row, origin, reader), origin)


def packet_reader(reader: RowReader) -> Read[tuple[str, Any, Origin]]:
    source, keeps_id = reader.source, "task_id" in reader.fields.packet.own

    def packet(row: Any, origin: Origin) -> tuple[str, Any, Origin]:
        data = _data(row, origin, reader)
        if (task_id := data.get("task_id") if keeps_id else data.pop("task_id", None)) is None:
            remedy = "add it, or map `packet_task_id`"
            raise origin.error(f"is required, to join the packet to its task; {remedy}", "task_id")
        return structure(task_id, Id, origin, "task_id"), source.packet(data, origin), origin

    return packet


def trial_reader(reader: RowReader) -> Read[Trial]:
    """For rows that hold both sides."""
    source, fields = reader.source, reader.fields
    own = fields.task.own | fields.packet.own
    shared, answers = fields.task.own & fields.packet.own, fields.packet.own - fields.task.own

    def trial(row: Any, origin: Origin) -> Trial:
        if fields.strict and "task" in table(row, origin) and type(row) is not Cells:
            return paired_trial(source, row, origin)
        task = _data(row, origin, reader)
        packet = {key: task.pop(key) for key in [*task] if key in answers}
        answered = any(value is not None for value in packet.values())
        for key in shared:
            if key in task:
                packet[key] = task[key]
        if not own.issuperset(task):  # each stray goes where its hint will help
            for key in task.keys() - own:
                if get_close_matches(key, fields.packet.own, cutoff=0.8):
                    packet[key], answered = task.pop(key), True
        try:
            made = source.task(task, origin)
        except InputError as error:
            problems = Faults(list(error.args))
            with problems.gather():
                source.packet(packet, origin) if answered else None
            raise InputError(*problems.found) from None
        return Trial(made, source.packet(packet, origin) if answered else None, origin)

    return trial


def paired_trial(source: Source, row: Any, origin: Origin) -> Trial:
    """From a `{task, packet}` row."""
    if type(row) is not dict or len(row) != 2 or "packet" not in row:
        for key in sorted(table(row, origin).keys() - {"task", "packet"}):
            raise origin.error(f"unknown key; {choices(key, ['task', 'packet'])}", str(key))
    task = source.task(row.get("task"), origin, "task")
    if (data := row.get("packet")) is None:
        return Trial(task, None, origin)
    packet = source.packet(data, origin, "packet")
    if (answered := getattr(packet, "task_id", None)) is not None and answered != task.task_id:
        raise origin.error(f"is {answered!r}, beside task {task.task_id!r}", "packet", "task_id")
    return Trial(task, packet, origin)
