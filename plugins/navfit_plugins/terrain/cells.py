"""A list of cells as a planner wrote it. Reading one never fails: a faulty route is a finding."""

import re
from collections.abc import Iterable
from itertools import chain, takewhile
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core.kit import shown_value

Cell = tuple[int, int]
CellArray = NDArray[np.int32]

_LARGEST = 2**31 - 1
_DIGITS = re.compile(r"-?[0-9]{1,10}")
_AXES = (("row", "col"), ("row", "column"), ("r", "c"), ("i", "j"), ("y", "x"))
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")


@attrs.frozen(eq=False)
class Cells:
    array: CellArray
    """n × 2: the cells before the first entry that is not one."""
    flaw: str | None = None
    """That entry, for a message."""
    named: bool = False
    """The planner said which number is the row, so the suite's `order` does not apply."""

    @classmethod
    def of(cls, cells: Any) -> "Cells":
        return cls(np.ascontiguousarray(cells, np.int32).reshape(-1, 2))

    def __bool__(self) -> bool:
        return bool(len(self.array) or self.flaw)


def read_cells(value: Any, _: Any = None) -> Cells:
    if isinstance(value, Cells):
        return value
    value = _plain(value)
    if not isinstance(value, list | tuple):
        return Cells(Cells.of([]).array, None if value is None else shown_value(value))
    if set(map(type, value)) <= {list, tuple} and set(map(len, value)) == {2}:
        flat = list(chain.from_iterable(value))
        if set(map(type, flat)) == {int} and min(flat) >= -_LARGEST and max(flat) <= _LARGEST:
            return Cells.of(flat)
    if value and all(isinstance(entry, dict) for entry in value) and (axes := _axes(value[0])):
        pairs = [[entry.get(axis) for axis in axes] for entry in value]
        return attrs.evolve(read_cells(pairs), named=True)
    cells: list[list[Any]] = []
    for entry in map(_plain, value):
        if not isinstance(entry, list | tuple):
            return Cells(Cells.of(cells).array, shown_value(entry))
        pair = [int(n) if isinstance(n, str) and _DIGITS.fullmatch(n) else _plain(n) for n in entry]
        if len(pair) != 2 or not all(map(_is_whole, pair)):
            shown = ", ".join(map(shown_value, pair[:3])) + (", …" if len(pair) > 3 else "")
            return Cells(Cells.of(cells).array, f"[{shown}]")
        cells.append(pair)
    return Cells.of(cells)


def _axes(names: Iterable[Any]) -> tuple[Any, Any] | None:
    """Which of these names is the row's, and which the column's."""
    known = {str(name).lower(): name for name in names}
    return next(((known[r], known[c]) for r, c in _AXES if r in known and c in known), None)


def cells_in_lines(lines: Iterable[str]) -> list[Any]:
    """From a `row,col` on each line, under any header. A line that is not numbers stays as text."""
    cells: list[Any] = []
    for line in filter(None, (line.strip().rstrip(",; ") for line in lines)):
        try:
            numbers = [float(part.strip("\"'")) for part in _SEPARATOR.split(line.strip("[]() "))]
            cells.append([int(number) if _is_whole(number) else number for number in numbers])
        except ValueError:
            cells.append(line)
    for at, line in enumerate(takewhile(lambda cell: isinstance(cell, str), cells), 1):
        names = [name.strip("\"'") for name in _SEPARATOR.split(line.strip("[]()# "))]
        if axes := _axes(names):  # any text above it is a title
            return [
                dict(zip(names, cell, strict=True))
                if isinstance(cell, list) and len(cell) == len(names)
                else dict.fromkeys(axes, str(cell))
                for cell in cells[at:]
            ]
    return cells


def cell_at(cells: CellArray, index: int) -> Cell:
    return int(cells[index, 0]), int(cells[index, 1])


def shown_cell(cell: Iterable[int]) -> str:
    return str(list(cell))


def corners(cells: CellArray) -> list[list[int]]:
    """The ends, the turns and both sides of each jump: enough to draw the route."""
    steps = np.diff(cells.astype(np.int64), axis=0)
    kept = np.ones(len(cells), bool)
    kept[1:-1] = (steps[1:] != steps[:-1]).any(axis=1) | (np.abs(steps[1:]).max(axis=1) != 1)
    turns: list[list[int]] = cells[kept].tolist()
    return turns


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _is_whole(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= _LARGEST and value == int(value)
