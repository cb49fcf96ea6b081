"""Each row's task id, read at the least cost, so that rows can be joined before they are read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import msgspec

from navfit_core.kit import Faults, Id, Origin, reader_for
from navfit_plugins.inputs.formats.jsontext import Record, json_rows
from navfit_plugins.inputs.formats.pieces import Gathered, JsonLines, Piece, Span, in_turn
from navfit_plugins.inputs.join import Entry
from navfit_plugins.inputs.mapping.mismatch import refuse_mismatch
from navfit_plugins.inputs.mapping.reader import RowReader
from navfit_plugins.inputs.sides import Mapped, Read, each, task_pieces

_read_id = reader_for(Id)


def entries(reader: RowReader, id_of: Read[str], sizes: list[float]) -> Iterator[Entry]:
    """`id_of` reads a row in full, which words the problem where its id cannot be found.

    Each row's share of its file is added to `sizes`, a piece at a time.
    """
    refuse_mismatch(reader)
    decode = _id_decoder(reader)

    def entry(row: Any, origin: Origin) -> Entry:
        task_id = reader.task_id(row, origin, mapped=type(row) is Mapped)
        return task_id or id_of(row, origin), row, origin

    def parsed(records: Iterable[Record]) -> Iterator[Entry]:
        return each(records, entry, reader)

    def unparsed(
        texts: Sequence[bytes], rows: Iterable[Any], places: Sequence[Origin]
    ) -> Iterator[Entry]:
        problems = Faults()
        for text, row, origin in zip(texts, rows, places, strict=False):
            try:
                found = decode(text)
                task_id = _read_id(found.task_id if found.id is None else found.id, Id)
            except (ValueError, RecursionError):
                with problems.gather():
                    yield from parsed(json_rows([text], [origin], reader.source))
            else:
                yield task_id, row, origin
        problems.check()

    def of_piece(piece: Piece) -> Iterator[Entry]:
        sizes.append(piece.share)
        if "." in reader.fields.id:
            return parsed(reader.read(piece))
        if isinstance(piece, JsonLines):
            texts, places = piece.lines()
            return unparsed(texts, _spans(texts, piece.chunk.offset), places)
        if isinstance(piece, Gathered) and not piece.keyed and type(piece.rows[0]) is bytes:
            return unparsed(piece.rows, piece.rows, piece.origins)
        return parsed(reader.read(piece))

    return in_turn(in_turn(map(of_piece, task_pieces(held, reader))) for held in reader.inputs)


def _spans(lines: list[bytes], offset: int | None) -> Iterable[Any]:
    """What is in a plain file stays there until it is wanted."""
    if offset is None:
        return lines
    sizes = list(map(len, lines))
    return map(Span, zip(accumulate(sizes, initial=offset), sizes, strict=False))


def _id_decoder(reader: RowReader) -> Callable[[bytes], Any]:
    """Skips all of a row but its id. It refuses a `{task, packet}` row, whose id lies deeper."""
    key = reader.fields.id
    names = ["id", "task_id"]
    fields: list[Any] = [(name, Any, None) for name in names]
    if reader.fields.strict:
        fields += [(name, None, None) for name in ("task", "packet") if name != key]
    renamed = {"id": key, "task_id": "task_id" if key != "task_id" else ""}
    struct = msgspec.defstruct("Identified", fields, rename=renamed, gc=False)
    decode: Callable[[bytes], Any] = msgspec.json.Decoder(struct).decode
    return decode
