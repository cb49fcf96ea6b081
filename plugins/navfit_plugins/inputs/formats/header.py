"""Which row of a sheet is its header, and what its columns are called."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from navfit_core.kit import Origin, Source, keys_of
from navfit_plugins.inputs.formats.csvtext import loose_rows
from navfit_plugins.inputs.mapping.fields import MARKS, squashed
from navfit_plugins.inputs.mapping.layout import Layout
from navfit_plugins.inputs.mapping.templates import keys_named

_DELIMITERS = ",\t;|"
_HEADER_WITHIN = 30
_SEP_LINE = re.compile(r'"?sep=(.)"?\r?\n')
# What pandas, R and Excel call a column that had no name when they read it.
_NO_NAME = re.compile(r"Unnamed: \d+|\.\.\.\d+|Column\d+")


class _Candidate(NamedTuple):
    """Compared in this order."""

    matches: int
    fits: bool
    width: int
    earliness: int


def known_names(source: Source) -> dict[str, str]:
    """Each name that the suite looks for, under what is left of it when squashed."""
    family, mapped = source.family, keys_named(source.fields.values())
    names = [*keys_of(family.task), *keys_of(family.packet), *chain(*MARKS.values())]
    names += [*source.labels, *(name.partition(".")[0] for name in mapped), *mapped]
    # Two files may spell one name in two ways, so a mapped name also stands for itself.
    return {squashed(name): name for name in names} | {name: name for name in mapped}


def find_header(
    lines: Sequence[str], layout: Layout, known: dict[str, str], source: Source
) -> tuple[str, int]:
    """The delimiter, and the header's place among the rows. Those above it are a title.

    Under each delimiter it is the row with the most known names, else the first of the widest.
    Among delimiters the highest such row wins, since any cell below may hold a list.
    """
    if layout.delimiter is not None and (len(layout.delimiter) != 1 or layout.delimiter in '"\r\n'):
        raise source.origin.error('expected one character, such as ";" or "\\t"', "delimiter")
    declared = _SEP_LINE.match(lines[0])
    delimiters = layout.delimiter or (declared[1].strip('"\r') if declared else "") or _DELIMITERS
    found = {each: _best_row(loose_rows(lines, each), known) for each in delimiters}

    def merit(delimiter: str) -> tuple[int, ...]:
        matches, fits, width, earliness = found[delimiter]
        return matches, fits, width > 1, earliness, width

    best = max(found, key=merit)
    return best, -found[best].earliness


def header_among(rows: Iterable[Sequence[str]], known: dict[str, str]) -> int:
    """The header's place among rows that are in cells already."""
    return -_best_row(rows, known).earliness


def _best_row(every: Iterable[Sequence[str]], known: dict[str, str]) -> _Candidate:
    rows = list(islice(every, _HEADER_WITHIN))
    best = _Candidate(0, False, 0, 0)
    for index, row in enumerate(rows):
        filled = {number: cell for number, cell in enumerate(row, 1) if cell.strip()}
        below = [len(each) for each in rows[index + 1 :] if any(each)]
        # A title may hold a comma, as may the rows' cells, but then the header between has none.
        fits = len(filled) > 1 and below.count(len(row)) * 2 >= len(below) and below[:1] != [1]
        matches = len({squashed(cell) for cell in filled.values() if len(cell) < 200} & {*known})
        # One known name proves nothing: a cell of data may well say "error".
        candidate = _Candidate(matches if matches > 1 else 0, fits, max(filled, default=0), -index)
        best = max(best, candidate)
    return best


def column_names(titles: Sequence[str], known: dict[str, str], origin: Origin) -> dict[int, str]:
    """By position. A column with no name is left out."""
    names: dict[int, str] = {}
    seen: set[str] = set()
    for index, title in enumerate(titles):
        name = known.get(title) or known.get(squashed(title.removeprefix("#")), title)
        if name in seen and squashed(name) in known:
            raise origin.error("two columns have this name; keep one", name)
        names[index] = f"{name}.{index}" if name and name in seen else name
        seen.add(name)
    if any(squashed(name) in known for name in seen):
        made_up = {name for name in seen if _NO_NAME.fullmatch(name)} - {*known.values()}
        return {index: name for index, name in names.items() if name and name not in made_up}
    return {index: name for index, name in names.items() if name}
