"""Tasks, packets, or trials of both, from files of rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import attrs

from navfit_core import InputError, Trial
from navfit_core.kit import Faults, Id, Notes, Origin, Source, choices, structure
from navfit_plugins.inputs.files.sniff import format_of
from navfit_plugins.inputs.formats.jsontext import Record
from navfit_plugins.inputs.mapping.fields import Data, FieldMap, Holds, table
from navfit_plugins.inputs.mapping.flat import RowReader, is_pair
from navfit_plugins.inputs.mapping.layout import INFERRED, Layout
from navfit_plugins.inputs.mapping.longform import may_be_long, merged, single
from navfit_plugins.inputs.mapping.mismatch import refuse_mismatch

T = TypeVar("T")


def row_reader(source: Source, holds: Holds, layout: Layout, notes: Notes | None) -> RowReader:
    return RowReader(source, FieldMap.of(source, holds), layout, notes or Notes())


def read_tasks(
    source: Source, layout: Layout = INFERRED, notes: Notes | None = None
) -> Iterator[tuple[Any, Origin]]:
    """The tasks of the suite's `tasks` files. Warnings go to `notes`."""
    reader = row_reader(source, "tasks", layout, notes)
    return _side(source.tasks, reader, lambda data, origin: (source.task(data, origin), origin))


def read_packets(
    source: Source, layout: Layout = INFERRED, notes: Notes | None = None
) -> Iterator[tuple[str, Any, Origin]]:
    """The packets of the suite's `packets` files, each with its task's id."""
    if source.live:  # the file is navfit's own capture
        source, layout = attrs.evolve(source, encoding=None, fields={}), INFERRED
    reader = row_reader(source, "packets", layout, notes)
    keeps_id = "task_id" in reader.fields.packet.own

    def packet(data: Data, origin: Origin) -> tuple[str, Any, Origin]:
        if (task_id := data.get("task_id") if keeps_id else data.pop("task_id", None)) is None:
            remedy = "add it, or map `packet_task_id`"
            raise origin.error(f"is required, to join the packet to its task; {remedy}", "task_id")
        return structure(task_id, Id, origin, "task_id"), source.packet(data, origin), origin

    return _side(source.packets, reader, packet)


def packet_mapper(source: Source) -> Callable[[Data, Notes], Data]:
    """From one row in memory, such as a router's reply, to a packet's fields in navfit's names."""
    fields = FieldMap.of(source, "packets")

    def mapped(row: Data, notes: Notes) -> Data:
        reader = RowReader(source, fields, INFERRED, notes)
        return single(reader.flat(row, Origin("")), reader).data

    return mapped


def _side(paths: Sequence[Path], reader: RowReader, build: Callable[..., T]) -> Iterator[T]:
    refuse_mismatch(paths, reader)

    def one(row: Any, origin: Origin) -> T:
        return build(single(reader.flat(row, origin), reader).data, origin)

    return in_turn(_file(path, reader, one, build) for path in paths)


def read_trials(path: Path, reader: RowReader) -> Iterator[Trial]:
    """From a file that holds both sides."""
    return _file(path, reader, trial_reader(reader), lambda *row: _trial(reader, *row))


def trial_reader(reader: RowReader) -> Callable[[Any, Origin], Trial]:
    source, strict = reader.source, reader.fields.strict

    def trial(row: Any, origin: Origin) -> Trial:
        if strict and type(row) is dict and "task" in row:
            return paired_trial(source, row, origin)
        return _trial(reader, single(reader.flat(row, origin), reader).data, origin)

    return trial


def _file(
    path: Path, reader: RowReader, one: Callable[..., T], build: Callable[..., T]
) -> Iterator[T]:
    """`one` reads a row that stands alone; `build` takes the flat data of a task's several."""
    records = reader.records(path)
    first = list(islice(records, 1))
    if not is_long(first, path, reader):
        yield from each(chain(first, records), one, reader)
        return
    flats = merged(each(chain(first, records), reader.flat, reader), reader)
    yield from each(((flat.data, flat.origin) for flat in flats), build, reader)


def is_long(first: Sequence[Record], path: Path, reader: RowReader) -> bool:
    if not first or (reader.fields.strict and is_pair(first[0][0])):
        return False
    try:
        flat = reader.flat(*first[0])
    except InputError:
        return True  # the read will fail; this way, repeated ids add no faults of their own
    return may_be_long(flat, format_of(path, reader.source) in ("csv", "parquet"), reader)


def each(
    records: Iterable[Record], read: Callable[[Any, Origin], T], reader: RowReader
) -> Iterator[T]:
    """Reads on past a bad row, so that the first twenty faults are shown together."""
    faults = Faults()
    with faults.gather():
        for row, origin in records:
            try:
                yield read(row, origin)
            except InputError as error:
                faults.add(reader.traced(error))
    faults.check()


def in_turn(files: Iterable[Iterable[T]]) -> Iterator[T]:
    """Reads on past a bad file."""
    faults = Faults()
    for items in files:
        with faults.gather():
            yield from items
    faults.check()


def _trial(reader: RowReader, data: Data, origin: Origin) -> Trial:
    source, own = reader.source, reader.fields.packet.own
    if strays := data.keys() - own - reader.fields.task.own:  # each goes where its hint will help
        own |= {key for key in strays if get_close_matches(key, own, cutoff=0.8)}
    answers = own - reader.fields.task.own
    task = {key: value for key, value in data.items() if key not in answers}
    packet = {key: value for key, value in data.items() if key in own}
    faults, trial = Faults(), Trial(None, None, origin)
    with faults.gather():
        trial.task = source.task(task, origin)
    if any(packet[key] is not None for key in answers.intersection(packet)):
        with faults.gather():
            trial.packet = source.packet(packet, origin)
    faults.check()
    return trial


def paired_trial(source: Source, row: Any, origin: Origin) -> Trial:
    """From a `{task, packet}` row."""
    if len(table(row, origin)) != 2 or "packet" not in row:
        for key in sorted(row.keys() - {"task", "packet"}):
            raise origin.error(f"unknown key; {choices(key, ['task', 'packet'])}", str(key))
    task = source.task(row.get("task"), origin, "task")
    if row.get("packet") is None:
        return Trial(task, None, origin)
    packet = source.packet(row["packet"], origin, "packet")
    if getattr(packet, "task_id", None) not in (None, task.task_id):
        raise origin.error(
            f"is {packet.task_id!r}, beside task {task.task_id!r}", "packet", "task_id"
        )
    return Trial(task, packet, origin)
