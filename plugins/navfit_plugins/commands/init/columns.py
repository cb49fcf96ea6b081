"""What the first rows of a file hold, under each name that `fields` could give."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import attrs

from navfit_core.kit import Origin, Source, shown_value
from navfit_plugins.inputs import Layout, pick
from navfit_plugins.inputs.formats.delimited import squashed
from navfit_plugins.inputs.mapping.cells import Cells, as_data, separator_in
from navfit_plugins.inputs.mapping.fields import Holds, has, table
from navfit_plugins.inputs.mapping.flat import is_pair
from navfit_plugins.inputs.mapping.mismatch import dotted_names
from navfit_plugins.inputs.sides import row_reader

SAMPLE_ROWS = 500

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*([eE][-+]?\d+)?")


@attrs.frozen
class Column:
    name: str
    values: list[Any]
    """From the rows that have one."""

    @property
    def words(self) -> list[str]:
        return [word.lower() for word in _WORD.findall(self.name.replace("#", " id "))]

    @property
    def is_scalar(self) -> bool:
        return all(type(value) in (str, int) for value in self.values)

    @property
    def is_number(self) -> bool:
        return all(_NUMBER.fullmatch(str(value)) for value in self.values if value is not None)

    @property
    def is_unique(self) -> bool:
        return self.is_scalar and len(set(self.values)) == len(self.values)

    @property
    def is_list(self) -> bool:
        """Of ids, in some rows at least."""
        lists = [value for value in self.values if isinstance(value, list)]
        return bool(lists) and all(type(item) in (str, int) for each in lists for item in each)

    @property
    def is_graded(self) -> bool:
        """Tables from ids to numbers."""
        return all(
            isinstance(value, dict) and all(type(n) in (int, float) for n in value.values())
            for value in self.values
        )

    @property
    def separator(self) -> str | None:
        marks = (separator_in(value) for value in self.values if isinstance(value, str))
        return next(filter(None, marks), None)

    @property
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


@attrs.frozen
class Sample:
    path: Path
    columns: dict[str, Column]
    keys: frozenset[str]
    """The rows' own keys, with or without a value."""
    paired: bool
    """The rows are navfit's `{task, packet}`."""
    cells: bool
    rows: list[dict[str, Any]]

    def has(self, name: str) -> bool:
        """In a sheet, whatever the header's case and spacing."""
        if self.cells and squashed(name) in map(squashed, self.keys):
            return True
        return any(
            has(row, name) is not False
            for row in self.rows
            if name.split(".")[0] in row or name in row
        )


def sample_of(path: Path, source: Source, holds: Holds) -> Sample:
    records = list(islice(row_reader(source, holds, Layout(), None).records(path), SAMPLE_ROWS))
    if not records:
        raise Origin(str(path)).error("has no row, so there is nothing to go by")
    rows = [_opened(table(row, origin)) for row, origin in records]
    columns = {}
    for name in dict.fromkeys(name for row in rows[:50] for name in (*row, *dotted_names(row))):
        values = [value for row in rows if (value := pick(row, name)) not in (None, "")]
        # A key that few rows share is an id in a table of ids, not a field.
        if values and (len(values) * 2 > len(rows) or any(name in row for row in rows)):
            columns[name] = Column(name, values)
    keys = frozenset(key for row in rows for key in row)
    return Sample(path, columns, keys, is_pair(rows[0]), type(records[0][0]) is Cells, rows)


def _opened(row: dict[str, Any]) -> dict[str, Any]:
    result = dict(row)
    for key, value in row.items():
        with suppress(ValueError):
            result[key] = as_data(value) if isinstance(value, str) else value
    return result
