"""An .xlsx workbook, through python-calamine. A sheet is read as the CSV that it would save."""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import attrs

from navfit_core.kit import Notes, Origin, Source, choices, import_extra, listed
from navfit_plugins.inputs.files.streams import blocks
from navfit_plugins.inputs.formats.delimited import Header, under_header
from navfit_plugins.inputs.formats.header import column_names, header_among, known_names
from navfit_plugins.inputs.formats.pieces import PIECE_ROWS
from navfit_plugins.inputs.formats.sections import key_for
from navfit_plugins.inputs.formats.xlsxparts import BOOK, Gaps, check_size, gaps_in
from navfit_plugins.inputs.mapping.cells import Cells
from navfit_plugins.inputs.mapping.layout import Layout

_EXACT_BELOW = 1e15  # a spreadsheet keeps fifteen digits
_ERROR = re.compile(r"#[A-Z][A-Z/0_]+[!?]?")


@attrs.frozen
class _GridRows:
    rows: Sequence[tuple[list[str], int, int]]
    header: Header
    sheet: Origin
    share: float
    warnings: list[str]

    def records(self, source: Source, notes: Notes) -> Iterator[tuple[Cells, Origin]]:
        notes.merge(Notes(list(self.warnings)))
        return under_header(self.rows, self.header, self.sheet, notes)


@attrs.frozen
class _Book:
    archive: ZipFile
    reader: Any
    origin: Origin
    source: Source

    def sheet(self, name: str) -> tuple[Any, Gaps]:
        gaps = gaps_in(self.archive, name, self.origin, self.source)
        return self.reader.get_sheet_by_name(name, load_merged_cells=True), gaps

    def filled(self) -> list[str]:
        """The sheets that a reader sees, and that have a cell."""
        calamine = import_extra("python_calamine", "xlsx")
        shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
        names = [s.name for s in self.reader.sheets_metadata if (s.typ, s.visible) == shown]
        return names if len(names) == 1 else [name for name in names if self.sheet(name)[0].start]


@contextmanager
def _opened(path: Path, source: Source) -> Iterator[_Book]:
    origin, data = Origin(str(path)), b"".join(blocks(path, source))
    broken = (BadZipFile, zlib.error, ParseError, KeyError, EOFError, RuntimeError, ValueError)
    try:
        archive = ZipFile(BytesIO(data))
        if BOOK not in archive.namelist():
            raise origin.error(
                "is a zip archive, and no .xlsx workbook; unpack it, or save it as .xlsx or CSV"
            )
        check_size(archive, origin, source)
        calamine = import_extra("python_calamine", "xlsx")
        try:
            yield _Book(archive, calamine.load_workbook(BytesIO(data)), origin, source)
        except calamine.CalamineError as error:
            raise BadZipFile(error) from None
    except broken as error:
        raise origin.error(f"is cut off, or not a valid zip archive or workbook: {error}") from None


def filled_sheets(path: Path, source: Source) -> list[str]:
    with _opened(path, source) as book:
        return book.filled()


def workbook_pieces(path: Path, source: Source, layout: Layout) -> list[_GridRows]:
    with _opened(path, source) as book:
        if (name := _chosen(book, path)) is None:
            return []
        sheet, gaps = book.sheet(name)
        values, merged = sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges
    at = Origin(str(path), unit=f"sheet {name!r}, row")
    grid = [[_text(value, layout) for value in row] for row in values]
    for (row, column), error in gaps.errors.items():
        grid[row][column] = error
    # A cell that is merged downwards holds for each of its rows.
    for (top, column), (bottom, _) in merged or ():
        for cells in grid[top + 1 : bottom + 1]:
            cells[column : column + 1] = grid[top][column : column + 1]
    rows = [(cells, line, 1) for line, cells in enumerate(grid, 1) if any(map(str.strip, cells))]
    if not rows:
        return []
    known = known_names(source)
    index = header_among((cells for cells, _, _ in rows), known)
    titles, line = [cell.strip() for cell in rows[index][0]], rows[index][1]
    header = Header(",", titles, column_names(titles, known, at._replace(line=line)), False)
    read = {column: name for column, name in header.names.items() if name in known.values()}
    for row, column in gaps.uncalculated:
        if row >= line and column in read:
            problem = "is a formula with no saved result; open the workbook and save it again"
            raise at._replace(line=row + 1).error(problem, read[column])
    rows = [(_as_note(cells), number, 1) for cells, number, _ in rows[index + 1 :]]
    warnings = list(_rounded(values, read, at))
    parts = (rows[start : start + PIECE_ROWS] for start in range(0, len(rows), PIECE_ROWS))
    return [_GridRows(part, header, at, len(part) / len(rows), warnings) for part in parts]


def _chosen(book: _Book, path: Path) -> str | None:
    source, every = book.source, book.reader.sheet_names
    key = key_for("sheet", path, source)
    if (name := source.section_of(path).sheet) is not None:
        if name not in every:
            raise source.origin.error(
                f"{book.origin} has no such sheet; {choices(name, every)}", key
            )
        return name
    if len(names := book.filled()) > 1:
        raise book.origin.error(
            f"has the sheets {listed(list(map(repr, names)))}; name one in the suite, as in "
            f'{key} = "{names[0]}", or let `navfit init` choose'
        )
    return names[0] if names else None


def _text(value: Any, layout: Layout) -> str:
    """Every number is stored as a float, so the id 7 arrives as 7.0."""
    if type(value) is float:
        return str(value).removesuffix(".0").replace(".", layout.decimal or ".")
    return str(value).upper() if type(value) is bool else str(value).replace("\r\n", "\n")


def _as_note(cells: list[str]) -> list[str]:
    """A row with its first cell alone is as a line with no delimiter."""
    return cells if any(cells[1:]) or _ERROR.fullmatch(cells[0]) else cells[:1]


def _rounded(values: Sequence[Sequence[Any]], names: dict[int, str], at: Origin) -> Iterator[str]:
    for column, name in names.items():
        for line, row in enumerate(values, 1):
            if type(row[column]) is float and abs(row[column]) >= _EXACT_BELOW:
                yield at._replace(line=line).problem(
                    "has more than the fifteen digits that a spreadsheet keeps of a number; "
                    "if these are ids, save them as text",
                    name,
                )
                break
