"""A suite's tasks or packets, from all its files or from memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import attrs

from navfit_core import InputError
from navfit_core.kit import (
    Notes,
    Origin,
    Rows,
    Source,
    rows_of,
)
from navfit_plugins.inputs.building import (
    Mapped,
    Read,
    each,
    flat_columns,
    flats_of,
    identified_packets,
    placed_tasks,
)
from navfit_plugins.inputs.formats.jsontext import Record
from navfit_plugins.inputs.formats.pieces import Piece, in_pieces, in_turn
from navfit_plugins.inputs.mapping.cells import TableRow
from navfit_plugins.inputs.mapping.fields import Data, FieldMap, Holds, is_pair, table
from navfit_plugins.inputs.mapping.flat import Flat
from navfit_plugins.inputs.mapping.layout import INFERRED, Layout
from navfit_plugins.inputs.mapping.longform import may_be_long, merged, single
from navfit_plugins.inputs.mapping.mismatch import refuse_mismatch
from navfit_plugins.inputs.mapping.ranking import refuse_rising_scores
from navfit_plugins.inputs.mapping.reader import Input, RowReader, by_position, row_reader

T = TypeVar("T")


def read_tasks(
    source: Source, layout: Layout = INFERRED, notes: Notes | None = None
) -> Iterator[tuple[Any, Origin]]:
    """The suite's tasks, from its files or from memory. Warnings go to `notes`."""
    return _side(row_reader(source, "tasks", layout, notes), placed_tasks)


def read_packets(
    source: Source, layout: Layout = INFERRED, notes: Notes | None = None
) -> Iterator[tuple[str, Any, Origin]]:
    """The suite's packets, each with its task's id."""
    return _side(packet_rows(source, layout, notes), identified_packets)


def read_rows(path: Path, source: Source, holds: Holds) -> Iterator[tuple[Data, Origin]]:
    """A file's rows in its own names, out of any wrapping. A row that is a list is by number."""
    for row, origin in row_reader(source, holds, INFERRED, None).records(path):
        yield by_position(row) if type(row) is list else table(row, origin), origin


def packet_rows(source: Source, layout: Layout, notes: Notes | None) -> RowReader:
    if source.live:  # the file is navfit's own capture
        source, layout = attrs.evolve(source, encoding=None, fields={}), INFERRED
    return row_reader(source, "packets", layout, notes)


def packet_mapper(source: Source) -> Callable[[Data, Notes], Data]:
    """From one row in memory, such as a router's reply, to a packet's fields in navfit's names."""
    fields = FieldMap.of(source, "packets")

    def mapped(row: Data, notes: Notes) -> Data:
        reader = RowReader(source, fields, INFERRED, notes)
        return single(reader.flat(row, Origin("")), reader)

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
        flats = merged(each(reader.records(held), flats_of, reader), reader)
        yield from in_pieces((Mapped(flat.data), flat.origin) for flat in flats)
        return
    refuse_rising_scores(([flat] for flat in _sound_flats(held, reader)), reader)
    if isinstance(held, Rows):  # mapped here, since the caller's objects need not pickle
        yield from in_pieces(each(reader.records(held), _portable, reader), len(held.items))
    else:
        yield from reader.pieces(held)


def _portable(rows: Sequence[Any], origins: Sequence[Origin], reader: RowReader) -> list[Record]:
    if not (reader.fields.strict and any(map(is_pair, rows))):
        rows = list(map(Mapped, rows_of(flat_columns(rows, origins, reader), len(rows))))
    return list(zip(rows, origins, strict=True))


def _sound_flats(held: Input, reader: RowReader) -> Iterator[Flat]:
    records, fields = reader.records(held), reader.fields
    with suppress(InputError):
        while some := list(islice(records, 50)):
            rows, origins = zip(*some, strict=True)
            if fields.strict and fields.holds == "both" and any(map(is_pair, rows)):
                return
            yield from flats_of(rows, origins, reader)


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
