"""Delimited text as rows of cells, and where it may be cut."""

import importlib.util
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from navfit_core.kit import Notes, Origin, Source, sniff_encoding
from navfit_plugins.inputs.files.chunks import Chunk
from navfit_plugins.inputs.files.limits import record_bytes, too_large
from navfit_plugins.inputs.files.streams import decoded, line_ends

_UTF8_LETTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
_BOM = "\ufeff".encode()


def _own_csv_module() -> Any:
    """The shared one's cap on a cell is smaller than a list of ids can be, and is the host's."""
    spec: Any = importlib.util.find_spec("_csv")
    module: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


_csv = _own_csv_module()


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    # In a TSV a quote is often just a quote, so only commas and the like are read strictly.
    strict = strict and delimiter != "\t"
    return _csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict)


def sheet_lines(chunk: Chunk, source: Source, notes: Notes) -> list[str]:
    """Spreadsheets on Windows save in its code page, and leave no mark to say so."""
    data, first = chunk.read(), chunk.first
    if (nul := data.find(b"\0")) >= 0:
        origin = first._replace(line=(first.line or 1) + line_ends(data[:nul]))
        raise origin.error("holds a NUL byte, so it is not a text file")
    lines = data.splitlines(keepends=True)
    try:
        return [line.removeprefix(_BOM).decode() for line in lines]
    except UnicodeDecodeError:
        mixed = _UTF8_LETTER.search(data)
        if source.encoding or mixed or sniff_encoding(data, "cp1252") != "cp1252":
            decoded(data, first)  # raises, and names the line
    warning = (
        f"{Origin(first.file)} is not UTF-8 and was read as Windows-1252; "
        "set `encoding` to confirm that, or to name another"
    )
    notes.merge(Notes([warning]))
    return [line.decode("cp1252") for line in lines]


def loose_rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """For a look at text that may be cut anywhere, under a delimiter that may be wrong."""
    try:
        yield from _reader(lines, delimiter)
    except _csv.Error:
        return


def cell_rows(
    lines: list[str], first: Origin, delimiter: str, source: Source
) -> Iterator[tuple[list[str], int, int]]:
    """Each row's cells, the number of its first line, and how many lines it has."""
    exhausted: list[bool] = []
    reader = _reader(chain(lines, _noting_end(exhausted)), delimiter, strict=True)
    base, done, most = first.line or 1, 0, record_bytes(source)
    try:
        for cells in reader:
            if exhausted:
                raise _csv.Error
            end = reader.line_num
            if end - done > 1 and sum(map(len, lines[done:end])) > most:
                raise too_large(first._replace(line=base + done), source)
            yield cells, base + done, end - done
            done = end
    except _csv.Error:
        problem = (
            "is cut off mid-record, or a quote that opens here never closes"
            if exhausted
            else 'not valid CSV: text follows a closing quote; write a quote inside a cell as ""'
        )
        raise first._replace(line=base + done).error(problem) from None


def _noting_end(exhausted: list[bool]) -> Iterator[str]:
    exhausted.append(True)
    yield from ()


def whole_rows(chunks: Iterable[Chunk], delimiter: str, source: Source) -> Iterator[Chunk]:
    """The same text, never cut inside a quoted cell."""
    rest: Chunk | None = None
    scanned = 0
    for chunk in chunks:
        rest = rest.followed_by(chunk) if rest else chunk
        # An open cell is scanned again from its start, so only once it has doubled.
        if len(rest.data) < min(2 * scanned, record_bytes(source)):
            continue
        if (end := _end_of_rows(rest.data, delimiter)) == len(rest.data):
            yield rest
            rest, scanned = None, 0
            continue
        if end:
            whole, rest = rest.split(end)
            yield whole
        if (scanned := len(rest.data)) > record_bytes(source):
            raise too_large(rest.first, source)
    if rest:
        yield rest


def _end_of_rows(data: bytes, delimiter: str) -> int:
    """The length of the whole rows at the start of these lines."""
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    may_open = np.zeros(256, np.bool_)
    may_open[list(b'\r\n"' + (delimiter.encode() if delimiter.isascii() else b""))] = True
    opening = quotes[::2]
    if not may_open[codes[opening[opening > 0] - 1]].all():  # as in 12", so counting cannot tell
        return _end_by_parsing(data, delimiter)
    if len(quotes) % 2 == 0:
        return len(data)
    ends = np.flatnonzero(codes == ord("\n"))
    outside = ends[np.searchsorted(quotes, ends) % 2 == 0]
    return int(outside[-1]) + 1 if len(outside) else 0


def _end_by_parsing(data: bytes, delimiter: str) -> int:
    lines, done = data.splitlines(keepends=True), 0
    exhausted: list[bool] = []
    texts = (line.removeprefix(_BOM).decode(errors="replace") for line in lines)
    reader = _reader(chain(texts, _noting_end(exhausted)), delimiter)
    for _ in reader:
        if not exhausted:
            done = reader.line_num
    return sum(map(len, lines[:done]))
