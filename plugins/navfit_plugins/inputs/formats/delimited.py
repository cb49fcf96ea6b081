"""CSV and TSV, as programs write them and as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import attrs

from navfit_core.kit import Faults, Notes, Origin, Source, counted, keys_of, sniff_encoding
from navfit_plugins.inputs.files.limits import record_bytes, too_large
from navfit_plugins.inputs.files.streams import decoded, head_of, line_blocks, peek
from navfit_plugins.inputs.mapping.cells import Cells
from navfit_plugins.inputs.mapping.fields import MARKS
from navfit_plugins.inputs.mapping.layout import Layout

_DELIMITERS = ",\t;|"
_HEADER_WITHIN = 30
_SEP_LINE = re.compile(r'"?sep=(.)"?\r?\n')
_ASIDE = re.compile(r"#|```|\x1a")
_TOTALS = re.compile(r"((Grand )?Totals?|TOTALS?|Sum|Average|Mean):?(\|[-\d.,% ]+)*")
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")


@attrs.frozen
class _Header:
    delimiter: str
    index: int
    """Among the file's rows. Those above it are a title."""


def squashed(name: str) -> str:
    """What is left of a header without its case and spacing: `Task ID` is `task_id`."""
    return re.sub(r"[\s_\u200b\ufeff-]+", "", name).casefold()


def table_records(
    path: Path, source: Source, layout: Layout, notes: Notes
) -> Iterator[tuple[Cells, Origin]]:
    source = _with_encoding(path, source, notes)
    known = _known_names(source)
    header = _find_header(peek(path, source), layout, known, source)
    rows = islice(_rows(path, source, header.delimiter), header.index, None)
    titles, origin, _ = next(rows, ([], Origin(str(path)), True))
    names = _names(titles, known, origin)
    width, faults = max(names, default=-1) + 1, Faults()
    with faults.gather():
        for cells, origin, ended in rows:
            if not any(cells) or cells == titles or (len(cells) == 1 and _ASIDE.match(cells[0])):
                continue
            if not all(cells) and _TOTALS.fullmatch("|".join(filter(None, cells))):
                notes.merge(Notes([f"{origin} was taken for a sheet's totals, and left out"]))
            elif len(cells) == 1 and width > 2 and ended:
                problem = f"has 1 cell under a header of {width}; if it is a note, start it with #"
                faults.add(origin.error(problem))
            elif len(cells) < width and not ended:
                problem = f"is cut off mid-record: the row has {len(cells)} of {width} cells"
                faults.add(origin.error(problem))
            elif any(cells[max(width, len(titles)) :]):
                problem = f"has {counted(len(cells), 'cell')} under a header of {width}"
                faults.add(origin.error(f"{problem}; quote any cell with {header.delimiter!r}"))
            else:
                cells += [""] * (width - len(cells))
                row = Cells((name, cells[index]) for index, name in names.items())
                row.delimiter = header.delimiter
                yield row, origin
    faults.check()


def _with_encoding(path: Path, source: Source, notes: Notes) -> Source:
    """Spreadsheets on Windows save in its code page, and leave no mark to say so."""
    if source.encoding or sniff_encoding(head_of(path, source)) != "utf-8":
        return source
    try:
        for block, _ in line_blocks(path, source):
            block.decode()
    except UnicodeDecodeError as error:
        mixed = any(_UTF8_LETTER.search(block) for block, _ in line_blocks(path, source))
        if not mixed and error.reason != "unexpected end of data":  # those are refused later
            warning = (
                f"{Origin(str(path))} is not UTF-8 and was read as Windows-1252; "
                "set `encoding` to confirm that, or to name another"
            )
            notes.merge(Notes([warning]))
            return attrs.evolve(source, encoding="cp1252")
    return source


def _known_names(source: Source) -> dict[str, str]:
    family, mapped = source.family, source.fields.values()
    names = [*keys_of(family.task), *keys_of(family.packet), *chain(*MARKS.values())]
    names += [*source.labels, *(name.partition(".")[0] for name in mapped), *mapped]
    return {squashed(name): name for name in names}


def _find_header(head: str, layout: Layout, known: dict[str, str], source: Source) -> _Header:
    """The row, under any delimiter, with the most known names; else the first of the widest."""
    if layout.delimiter is not None and (len(layout.delimiter) != 1 or layout.delimiter in '"\r\n'):
        raise source.origin.error('expected one character, such as ";" or "\\t"', "delimiter")
    declared = _SEP_LINE.match(head)
    delimiters = layout.delimiter or (declared[1].strip('"\r') if declared else "") or _DELIMITERS
    best, header = (0, False, 0), _Header(delimiters[0], 0)
    for delimiter in delimiters:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(islice(_reader(io.StringIO(head, newline=""), delimiter), _HEADER_WITHIN))
        filled = [[cell for cell in row if cell.strip()] for row in rows]
        for index, cells in enumerate(filled):
            below = [len(row) for row in rows[index + 1 :] if any(row)]
            fits = len(cells) > 1 and below.count(len(rows[index])) * 2 >= len(below)
            matches = len({squashed(cell) for cell in cells} & known.keys())
            width = max((n for n, cell in enumerate(rows[index], 1) if cell.strip()), default=0)
            # One known name proves nothing: a cell of data may well say "error".
            if (merit := (matches if matches > 1 else 0, fits, width)) > best:
                best, header = merit, _Header(delimiter, index)
    return header


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    # In a TSV a quote is often just a quote, so only commas and the like are read strictly.
    strict = strict and delimiter != "\t"
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict)


def _rows(path: Path, source: Source, delimiter: str) -> Iterator[tuple[list[str], Origin, bool]]:
    """Each row's cells, its origin, and whether a line end follows it."""
    file, most = str(path), record_bytes(source)
    start, number, size, ended, exhausted = 1, 0, 0, True, False

    def lines() -> Iterator[str]:
        nonlocal number, size, ended, exhausted
        for block, first in line_blocks(path, source):
            for line in io.StringIO(decoded(block, first), newline=""):
                number, size, ended = number + 1, size + len(line), line[-1] in "\r\n"
                if size > most:
                    raise too_large(Origin(file, start), source)
                if "\0" in line:
                    raise Origin(file, number).error("holds a NUL byte, so it is not a text file")
                yield line.removeprefix("\ufeff")
        exhausted = True

    # The module's own cap is for the whole process, and smaller than a list of ids can be.
    csv.field_size_limit(2**31 - 1)
    try:
        for cells in _reader(lines(), delimiter, strict=True):
            if exhausted:
                raise csv.Error
            if number > start and delimiter == "\t":
                _refuse_swallowed_rows(cells, Origin(file, start))
            yield [cell.strip() for cell in cells], Origin(file, start), ended
            start, size = number + 1, 0
    except csv.Error:
        problem = (
            "is cut off mid-record, or a quote that opens here never closes"
            if exhausted
            else 'not valid CSV: text follows a closing quote; write a quote inside a cell as ""'
        )
        raise Origin(file, start).error(problem) from None


def _refuse_swallowed_rows(cells: Sequence[str], origin: Origin) -> None:
    if any("\n" in cell and cell.count("\t") >= max(len(cells) - 1, 1) for cell in cells):
        raise origin.error('a quote opens here and runs over later rows; write it as ""')


def _names(titles: Sequence[str], known: dict[str, str], origin: Origin) -> dict[int, str]:
    """By position. A column with no name, such as pandas' index, is left out."""
    names: dict[int, str] = {}
    seen: set[str] = set()
    for index, title in enumerate(titles):
        name = known.get(squashed(title.removeprefix("#")), title)
        if name in seen and squashed(name) in known:
            raise origin.error("two columns have this name; keep one", name)
        if name and name not in seen:
            names[index] = name
        seen.add(name)
    return names
