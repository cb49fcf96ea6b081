"""A large JSON Lines file as ranges of lines, which other processes can read."""

from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from itertools import groupby, islice
from pathlib import Path

from navfit_core import Batch, InputError, Trial
from navfit_core.kit import Notes, Origin, Part, Source
from navfit_plugins.inputs.files.limits import record_bytes, too_large
from navfit_plugins.inputs.files.sniff import format_of
from navfit_plugins.inputs.files.streams import check_lines, head_of, is_plain, line_ends
from navfit_plugins.inputs.formats.jsontext import json_lines
from navfit_plugins.inputs.mapping.flat import RowReader
from navfit_plugins.inputs.mapping.layout import Layout
from navfit_plugins.inputs.quick import quick_reader
from navfit_plugins.inputs.sides import each, in_turn, is_long, row_reader, trial_reader

PART_BYTES = 1 << 20


def splits(path: Path, reader: RowReader) -> bool:
    source = reader.source
    if path.stat().st_size <= PART_BYTES or not is_plain(head_of(path, source), source):
        return False
    try:
        jsonl = format_of(path, source) == "jsonl"
        return jsonl and not is_long(list(islice(reader.records(path), 1)), path, reader)
    except InputError:
        return False


def parts(path: Path, total: int, reader: RowReader) -> Iterator[Part]:
    """`total` is the size of all the suite's files."""
    offset, line, most = 0, 1, record_bytes(reader.source)
    with path.open("rb") as file:
        while block := file.read(PART_BYTES):
            tail, breaks = file.readline(most + 1), line_ends(block)
            if len(tail) > most and not tail.endswith(b"\n"):
                check_lines(block, Origin(str(path), line), reader.source)
                raise too_large(Origin(str(path), line + breaks), reader.source)
            size = len(block) + len(tail)
            yield Part(partial(_read_part, path, offset, size, line, reader.layout), size / total)
            offset, line = offset + size, line + breaks + 1


def _read_part(
    path: Path, offset: int, size: int, line: int, layout: Layout, source: Source
) -> Batch:
    with path.open("rb") as file:
        file.seek(offset)
        block, first = file.read(size), Origin(str(path), line)
    check_lines(block, first, source)
    reader = row_reader(source, "both", layout, Notes())
    return Batch(list(in_turn(_runs(block, first, reader))), notes=reader.notes)


def _runs(block: bytes, first: Origin, reader: RowReader) -> Iterator[Iterable[Trial]]:
    """The trials of each run of lines that the quick reader takes, or leaves to the general one."""
    source, lines, start = reader.source, BytesIO(block).readlines(), 0
    quick = quick_reader(source) if reader.fields.strict else None
    pairs = map(quick, lines) if quick else [None] * len(lines)
    for taken, group in groupby(pairs, bool):
        run, line = list(group), (first.line or 1) + start
        if taken:
            places = (Origin(first.file, number) for number in range(line, line + len(run)))
            yield [Trial(*pair, place) for pair, place in zip(run, places, strict=True) if pair]
        else:
            left = b"".join(lines[start : start + len(run)]), Origin(first.file, line)
            yield each(json_lines([left], source), trial_reader(reader), reader)
        start += len(run)
