"""CSV and TSV, as programs write them and as spreadsheets save them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import attrs

from navfit_core.kit import Notes, Origin, Problems, Source, counted, shown_value
from navfit_plugins.inputs.files.chunks import Chunk, chunks
from navfit_plugins.inputs.formats.csvtext import cell_rows, sheet_lines, whole_rows
from navfit_plugins.inputs.formats.header import column_names, find_header, known_names
from navfit_plugins.inputs.mapping.cells import Cells
from navfit_plugins.inputs.mapping.layout import Layout

_ASIDE = re.compile(r"#|```|\x1a")
_TOTALS = re.compile(r"((Grand )?Totals?|TOTALS?|Sum|Average|Mean):?(\|[-\d.,% ]+)*")


@attrs.frozen
class Header:
    delimiter: str
    titles: list[str]
    names: dict[int, str]
    spaced: bool
    """A space follows each delimiter."""


@attrs.frozen
class _SheetRows:
    chunk: Chunk
    header: Header
    skipped: int = 0
    """The rows at its start that are the title and the header."""

    @property
    def share(self) -> float:
        return self.chunk.share

    def records(self, source: Source, notes: Notes) -> Iterator[tuple[Cells, Origin]]:
        first, lines = self.chunk.first, sheet_lines(self.chunk, source, notes)
        cut_line = 0 if lines[-1].endswith(("\n", "\r")) else (first.line or 1) + len(lines)
        rows = cell_rows(lines, first, self.header.delimiter, source)
        return under_header(islice(rows, self.skipped, None), self.header, first, notes, cut_line)


def under_header(
    rows: Iterable[tuple[list[str], int, int]],
    header: Header,
    sheet: Origin,
    notes: Notes,
    cut_line: int = 0,
) -> Iterator[tuple[Cells, Origin]]:
    """`rows` are cells, with their line and height. A row that ends at `cut_line` may be cut."""
    delimiter, titles, names = header.delimiter, header.titles, [*header.names.values()]
    width, problems = max(header.names, default=-1) + 1, Problems()
    with problems.gather():
        for raw, line, height in rows:
            cells, origin = list(map(str.strip, raw)), Origin(sheet.file, line, None, sheet.unit)
            if not any(cells) or cells == titles or (len(cells) == 1 and _ASIDE.match(cells[0])):
                continue
            if height > 1 and _swallows_rows(raw, header):
                problem = 'a quote opens here and runs over later rows; write it as ""'
                problems.add(origin.error(problem))
            elif "" in cells and _TOTALS.fullmatch("|".join(filter(None, cells))):
                notes.merge(Notes([f"{origin} was taken for a sheet's totals, and left out"]))
            elif len(cells) == width == len(names):
                yield _row(names, cells, delimiter), origin
            elif misfit := _misfit(cells, header, ended=line + height != cut_line):
                problems.add(origin.error(misfit))
            else:
                cells += [""] * (width - len(cells))
                yield _row(names, [cells[index] for index in header.names], delimiter), origin
    problems.check()


def sheet_pieces(path: Path, source: Source, layout: Layout) -> Iterator[_SheetRows]:
    stream, known = chunks(path, source), known_names(source)
    if (start := next(stream, None)) is None:
        return
    delimiter, index = find_header(sheet_lines(start, source, Notes()), layout, known, source)
    stream = whole_rows(chain([start], stream), delimiter, source)
    for chunk in stream:
        lines = sheet_lines(chunk, source, Notes())
        above = list(islice(cell_rows(lines, chunk.first, delimiter, source), index + 1))
        if len(above) <= index:
            index -= len(above)
            continue
        cells, line, _ = above[index]
        titles = [cell.strip() for cell in cells]
        names = column_names(titles, known, Origin(chunk.first.file, line))
        spaced = f"{delimiter} " in lines[line - (chunk.first.line or 1)]
        header = Header(delimiter, titles, names, spaced)
        yield _SheetRows(chunk, header, index + 1)
        yield from (_SheetRows(later, header) for later in stream)


def _row(names: Sequence[str], cells: Sequence[str], delimiter: str) -> Cells:
    row = Cells(zip(names, cells, strict=True))
    row.delimiter = delimiter
    return row


def _misfit(cells: Sequence[str], header: Header, ended: bool) -> str | None:
    """Unnamed columns before the first named one are an index, as pandas and R write."""
    width, start = max(header.names, default=-1) + 1, min(header.names, default=0)
    if len(cells) == 1 and width > 2 and ended:
        return f"has 1 cell under a header of {width}; if it is a note, start it with #"
    if len(cells) < width and not ended:
        return f"is cut off mid-record: the row has {len(cells)} of {width} cells"
    if any(cells[len(header.titles) :]):
        problem = f"has {counted(len(cells), 'cell')} under a header of {width}"
        return f"{problem}; quote any cell with {header.delimiter!r}"
    for index, cell in enumerate(cells[start:], start):
        if cell and index not in header.names:
            return (
                f"{shown_value(cell)} is in column {index + 1}, which has no name; name the "
                'column, or put a list\'s items in one cell: ["a", "b"]'
            )
    return None


def _swallows_rows(cells: Sequence[str], header: Header) -> bool:
    """Whether each line of some cell would, but for the quotes, be a row under this header."""
    gaps = max(max(header.names, default=0), 1)
    # In prose a space follows a comma. Between cells it does only if it does in the header.
    between = re.escape(header.delimiter) + ("" if header.spaced else "(?! )")
    for index, cell in enumerate(cells):
        if header.delimiter not in cell:
            continue
        if len(lines := [line for line in re.split("[\r\n]", cell) if line.strip()]) < 2:
            continue
        if header.delimiter == "\t" and cell.count("\t") >= max(len(cells) - 1, 1):
            return True
        counts = [len(re.findall(between, line)) for line in lines]
        counts[0] += index
        counts[-1] += len(cells) - 1 - index
        # A row may leave out its last cell. A cell that holds quotes was quoted on purpose.
        fewest = max(gaps - 1, 2) if gaps > 1 else 1
        if '"' not in cell and all(count >= fewest for count in counts) and counts[-1] <= gaps:
            return True
    return False
