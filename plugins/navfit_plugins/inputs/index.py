"""Each row's task id, read at the least cost, so that rows can be joined before they are read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import msgspec

from navfit_core.kit import Ids, Origin, reader_for
from navfit_plugins.inputs.building import Mapped, each
from navfit_plugins.inputs.formats.jsontext import json_rows
from navfit_plugins.inputs.formats.pieces import Gathered, JsonLines, Piece, in_turn
from navfit_plugins.inputs.joining import Entry
from navfit_plugins.inputs.mapping.mismatch import refuse_mismatch
from navfit_plugins.inputs.mapping.reader import RowReader
from navfit_plugins.inputs.sides import task_pieces

_FEWEST_HALVED = 16

_read_ids = reader_for(Ids)


def entries(
    reader: RowReader, id_of: Callable[[Any, Origin], str], shares: list[float]
) -> Iterator[Entry]:
    """`id_of` reads a row in full, which words the problem where its id cannot be found.

    Each piece's share of its file is added to `shares` as it is taken up.
    """
    refuse_mismatch(reader)
    decode = _id_decoder(reader)

    def identified(rows: Sequence[Any], origins: Sequence[Origin], _: RowReader) -> list[Entry]:
        return [
            (reader.task_id(row, at, mapped=type(row) is Mapped) or id_of(row, at), row, at)
            for row, at in zip(rows, origins, strict=True)
        ]

    def unparsed(
        texts: Sequence[bytes], rows: Sequence[Any], places: Sequence[Origin]
    ) -> Iterable[Entry]:
        """Halves a piece around whatever is not a plain row, such as a blank line."""
        try:
            found = list(map(decode, texts))
            ids = _read_ids([each.task_id if each.id is None else each.id for each in found], Ids)
        except (ValueError, RecursionError):
            if (half := len(texts) // 2) < _FEWEST_HALVED:
                return each(json_rows(texts, places, reader.source), identified, reader)
            halves = (slice(half), slice(half, None))
            return in_turn(unparsed(texts[part], rows[part], places[part]) for part in halves)
        return zip(ids, rows, places, strict=True)

    def of_piece(piece: Piece) -> Iterable[Entry]:
        shares.append(piece.share)
        if isinstance(piece, JsonLines):
            texts, places = piece.lines()
            return unparsed(texts, _spans(texts, piece.chunk.offset), places)
        if isinstance(piece, Gathered) and not piece.keyed and type(piece.rows[0]) is bytes:
            return unparsed(piece.rows, piece.rows, piece.origins)
        return each(reader.read(piece), identified, reader)

    pieces = in_turn(task_pieces(held, reader) for held in reader.inputs)
    return in_turn(map(of_piece, pieces))


def _spans(lines: list[bytes], offset: int | None) -> list[Any]:
    """What is in a plain file stays there until it is wanted."""
    if offset is None:
        return lines
    sizes = list(map(len, lines))
    return list(zip(accumulate(sizes, initial=offset), sizes, strict=False))


def _id_decoder(reader: RowReader) -> Callable[[bytes], Any]:
    """Skips all of a row but its id. It refuses a `{task, packet}` row, whose id lies deeper."""
    key = reader.fields.id
    names = ["id", "task_id"]
    fields: list[Any] = [(name, Any, None) for name in names]
    if reader.fields.strict:
        fields += [(name, None, None) for name in ("task", "packet") if name != key]
    if (
        "." in key or key in reader.fields.templates
    ):  # which only a row that is read in full can show
        fields[0] = ("id", Any)
    renamed = {"id": key, "task_id": "task_id" if key != "task_id" else ""}
    struct = msgspec.defstruct("Identified", fields, rename=renamed, gc=False)
    decode: Callable[[bytes], Any] = msgspec.json.Decoder(struct).decode
    return decode
