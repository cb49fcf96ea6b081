"""What the first rows of a file hold, under each name that `fields` could give."""

import re
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import attrs

from navfit_core.kit import Origin, Section, Source, shown_value
from navfit_plugins.inputs import (
    Cells,
    Holds,
    as_data,
    dotted_names,
    has,
    parts_of,
    peek,
    pick,
    read_records,
    read_rows,
    separator_in,
    squashed,
)

SAMPLE_ROWS = 500

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_FLAGS = ({"true", "false"}, {"yes", "no"}, {"0", "1"})
_FILE_NAME = re.compile(r"\w\.[A-Za-z]\w{0,4}$")
_SMALL = re.compile(r"-?\d\d?([.,]\d+)?")
_FRACTION = re.compile(r"-?0[.,]\d|-?\d+\.\d{3}")
# Four words in a row, or a sentence's end.
_PROSE = re.compile(r"([^\W\d_]+,? ){3}[^\W\d_]| [^\W_]+[.!?]$|[。！？]")
_ROW_NAME = re.compile(r"(id|query|question)$", re.IGNORECASE)
_MARK = re.compile(r"gain|grade|rating|relevance|label|score|rank")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*([eE][-+]?\d+)?")


@attrs.frozen(eq=False)
class Column:
    name: str
    cells: list[Any]
    """One for each row; None where it has none."""
    parent: str = ""
    """The name of the objects that it is a key of, unless those are the rows."""
    called: str = ""
    """What it holds, where its name does not say."""

    @cached_property
    def values(self) -> list[Any]:
        return [cell for cell in self.cells if cell is not None]

    @cached_property
    def entries(self) -> set[str]:
        """Each value, or each item of a list, as whole text."""
        lists = (value if isinstance(value, list | dict) else [value] for value in self.values)
        return {str(item).strip() for each in lists for item in each if item is not None}

    @cached_property
    def is_flag(self) -> bool:
        entries = {entry.lower() for entry in self.entries}
        return bool(entries) and any(entries <= pair for pair in _FLAGS)

    @cached_property
    def is_small(self) -> bool:
        """Numbers under a hundred, of few values."""
        return 0 < len(self.entries) <= 12 and all(map(_SMALL.fullmatch, self.entries))

    @cached_property
    def has_fractions(self) -> bool:
        """Measurements, as against ids such as 1.2 and 1.10."""
        if self.is_graded or not self.is_number:
            return False
        return any(map(_FRACTION.match, self.entries)) or not (self.is_scalar or self.is_list)

    @cached_property
    def is_prose(self) -> bool:
        sentences = sum(bool(_PROSE.search(entry)) for entry in self.entries)
        return 2 * sentences > len(self.entries) and not self.has_file_names

    @cached_property
    def has_file_names(self) -> bool:
        return 2 * sum(bool(_FILE_NAME.search(entry)) for entry in self.entries) > len(self.entries)

    @cached_property
    def lists_rise(self) -> bool:
        lists = (value for value in self.values if isinstance(value, list))
        numbers = ([n for n in each if type(n) in (int, float)] for each in lists)
        return all(each == sorted(each) for each in numbers)

    def runs_beside(self, ids: "Column") -> bool:
        """Whether it has one value for each of the other's."""
        pairs = [(a, b) for a, b in zip(self.cells, ids.cells, strict=True) if b and a is not None]
        return bool(pairs) and all(_length(a) == _length(b) for a, b in pairs)

    @cached_property
    def words(self) -> list[str]:
        return [
            word.lower() for word in _WORD.findall((self.called or self.name).replace("#", " id "))
        ]

    @cached_property
    def stem(self) -> str:
        """What `Top 1` and `Top 2` share."""
        return re.sub(r"\d+", "0", self.name)

    @cached_property
    def is_scalar(self) -> bool:
        return all(type(value) in (str, int) for value in self.values)

    @cached_property
    def is_number(self) -> bool:
        return bool(self.entries) and all(map(_NUMBER.fullmatch, self.entries))

    @cached_property
    def is_unique(self) -> bool:
        return self.is_scalar and len(set(self.values)) == len(self.values)

    @cached_property
    def is_list(self) -> bool:
        """Of ids, in some rows at least."""
        lists = [value for value in self.values if isinstance(value, list)]
        return bool(lists) and all(type(item) in (str, int) for each in lists for item in each)

    @cached_property
    def is_graded(self) -> bool:
        """Objects from ids to numbers."""
        return all(
            isinstance(value, dict) and all(type(n) in (int, float) for n in value.values())
            for value in self.values
        )

    @cached_property
    def separator(self) -> str | None:
        marks = (separator_in(value) for value in self.values if isinstance(value, str))
        return next(filter(None, marks), None)

    @cached_property
    def items(self) -> set[str]:
        mark = self.separator
        lists = (
            v if isinstance(v, list | dict) else str(v).split(mark or "\n") for v in self.values
        )
        return {str(item).strip() for each in lists for item in each}

    def __str__(self) -> str:
        first = self.values[0]
        shown = (
            f"[{shown_value(first[0])}, …]"
            if isinstance(first, list) and first
            else shown_value(first)
        )
        return f"{self.name} ({shown})"


def _length(value: Any) -> int | None:
    return len(value) if isinstance(value, list) else None


@attrs.frozen
class Sample:
    path: Path
    columns: dict[str, Column]
    keys: frozenset[str]
    """The rows' own keys, with or without a value."""
    paired: bool
    """The rows are navfit's `{task, packet}`."""
    rows: list[dict[str, Any]]
    section: Section = Section()
    cells: bool = False
    is_indexed: bool = False
    """Any `task_id` is a row's key in the document, and none of its own fields."""
    is_keyed: bool = False
    """The file is `{id: [ids]}`, and does not name its side."""

    def has(self, name: str) -> bool:
        """In a sheet, whatever the header's case and spacing."""
        if parts := parts_of(name):
            return name in self.keys or all(map(self.has, parts))
        if self.cells and squashed(name) in map(squashed, self.keys):
            return True
        return any(
            has(row, name) is not False
            for row in self.rows
            if name.split(".")[0] in row or name in row
        )


def sample_of(path: Path, source: Source, holds: Holds) -> Sample:
    section = source.section_of(path)
    records = [] if section.rows_at else only_row(path, source)
    records = records or list(islice(read_rows(path, source, holds), SAMPLE_ROWS))
    if not records:
        raise Origin(str(path)).error("has no row, so there is nothing to go by")
    in_cells, head = type(records[0][0]) is Cells, peek(path, source)
    return attrs.evolve(
        sampled(path, [row for row, _ in records]),
        section=section,
        cells=in_cells,
        is_keyed=not in_cells and not re.search("_artifacts|^PAR1", head),
        is_indexed=not in_cells and not re.search("task_id|^PAR1", head),
    )


def sampled(path: Path, found: list[dict[str, Any]]) -> Sample:
    rows, columns = list(map(_opened, found)), {}
    for name in dict.fromkeys(name for row in rows[:50] for name in (*row, *dotted_names(row))):
        cells = [None if (value := pick(row, name)) == "" else value for row in rows]
        filled, is_own = len(cells) - cells.count(None), any(name in row for row in rows)
        # A key that few rows share is an id among ids, not a field.
        if filled and (filled * 2 > len(rows) or is_own):
            columns[name] = Column(name, cells, "" if is_own else name.rpartition(".")[0])
    for name, column in list(columns.items()):
        if entries := _entry_columns(column, rows):
            columns = {n: c for n, c in columns.items() if not n.startswith(f"{name}.")} | entries
    keys = frozenset(key for row in rows for key in row)
    paired = "packet" in rows[0] or isinstance(rows[0].get("task"), dict)
    return Sample(path, columns, keys, paired, rows)


def _entry_columns(column: Column, rows: list[dict[str, Any]]) -> dict[str, Column]:
    """Of objects whose keys are data: `{id: {"gain": 3}}`, or `{"3": [ids]}`."""
    if not all(type(value) is dict for value in column.values):
        return {}
    entries = [entry for value in column.values for entry in value.items()]
    marks = {key for _, value in entries if type(value) is dict for key in value}
    marks = set(filter(_MARK.fullmatch, marks))
    if all(type(value) is list and _SMALL.fullmatch(key) for key, value in entries):
        called = {"value": "id", "key": "grade"}
    elif all(type(value) is dict and not marks.isdisjoint(value) for _, value in entries):
        called = {"key": "id"} | {f"value.{mark}": mark for mark in sorted(marks)}
    else:
        return {}
    parent, found = f"{column.name}.*", {}
    for step, word in called.items() if entries else ():
        cells = [pick(row, name := f"{parent}.{step}") for row in rows]
        found[name] = Column(name, cells, parent, f"{column.name} {word}")
    return found


def only_row(path: Path, source: Source) -> list[tuple[Any, Origin]]:
    """One task with a list of objects looks just like a list of rows in a wrapping."""
    if not peek(path, source).lstrip().startswith("{"):
        return []
    records = list(islice(read_records(path, source), 2))
    if len(records) != 1 or not isinstance(row := records[0][0], dict):
        return []
    is_named = any(_ROW_NAME.search(key) and type(row[key]) in (str, int) for key in row)
    has_ids = any(Column(key, [value]).is_list for key, value in row.items())
    return records if is_named and (has_ids or ".jsonl" in path.suffixes) else []


def _opened(row: dict[str, Any]) -> dict[str, Any]:
    result = dict(row)
    for key, value in row.items():
        with suppress(ValueError):
            result[key] = as_data(value) if isinstance(value, str) else value
    return result
