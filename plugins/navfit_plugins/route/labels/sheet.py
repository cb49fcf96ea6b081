"""The pool: a sheet of (task, id) pairs to grade, as it comes back from a spreadsheet."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise, takewhile
from pathlib import Path
from unicodedata import normalize

import attrs

from navfit_core.kit import Origin, Problems, Source
from navfit_plugins.inputs import read_records
from navfit_plugins.route.labels.told import place_of

COLUMNS = ("task_id", "task_prompt", "id", "text", "grade", "labelled_by")
UNNAMED = "(unnamed)"

# Much of Europe splits cells at `;`, and then takes a quoted line break for a row's end.
_CELL_START = r"(?:^|(?<=[;\n]))"
_FORMULA = r"""(?:[^\S\n]|")*+[=+\-@＝＋－＠]"""
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_REWRITTEN = re.compile(
    rf"(?!(?:0|[1-9]\d{{0,10}})$)"
    rf"(?:[\d.,:/%$()+\- e]*\d[\d.,:/%$()+\- e]*|true|false|{_MONTH}[-/ ]?\d+|\d+[-/ ]?{_MONTH})",
    re.IGNORECASE,
)
"""What a spreadsheet takes for a number, a date or a truth, and saves as something else."""


@attrs.frozen(kw_only=True, eq=False)
class Entry:
    """One row."""

    task_id: str
    id: str
    grade: float | None = None
    labelled_by: str = UNNAMED
    cells: Mapping[str, str]
    """As written, by column. Those of `COLUMNS` have their plain names."""
    origin: Origin = attrs.Factory(lambda: Origin(""))

    @property
    def place(self) -> bytes:
        return place_of(self.task_id, self.id)


@attrs.frozen(kw_only=True, eq=False)
class Sheet:
    entries: Sequence[Entry]
    """In the file's order."""
    by_task: Mapping[str, Mapping[str, Entry]]
    """By task, then by id. Of two rows for one pair, this has the graded one."""
    is_in_order: bool
    sample: frozenset[Entry]
    """The unbroken first stretch of graded rows. A sheet that was re-sorted has none."""

    @property
    def graded_count(self) -> int:
        return sum(e.grade is not None for own in self.by_task.values() for e in own.values())

    @property
    def waiting_count(self) -> int:
        return sum(map(len, self.by_task.values())) - self.graded_count


def text_cell(text: str) -> str:
    """With an apostrophe wherever a spreadsheet could start a formula."""
    return re.sub(f"{_CELL_START}(?={_FORMULA})", "'", text)


def id_cell(id_: str) -> str:
    """A cell that a spreadsheet leaves alone, and that `read_sheet` turns back into the id."""
    cell = re.sub(f"{_CELL_START}(?='|{_FORMULA})", "'", id_)
    return f"'{cell}" if _REWRITTEN.fullmatch(cell) else cell


def _id_in(cell: str) -> str:
    return normalize("NFC", re.sub(f"{_CELL_START}'", "", cell.strip()))


def read_sheet(path: Path, source: Source) -> Sheet:
    entries: list[Entry] = []
    by_task: dict[str, dict[str, Entry]] = {}
    problems = Problems()
    # The suite's `encoding` is that of its own files, and a spreadsheet saves as it likes.
    for row, origin in read_records(path, attrs.evolve(source, encoding=None)):
        cells = _cells(row, origin)
        if not any(cell.strip() for cell in cells.values()):
            continue
        with problems.gather():
            entries.append(entry := _entry(cells, origin))
            own = by_task.setdefault(entry.task_id, {})
            earlier = own.setdefault(entry.id, entry)
            if earlier.grade is None:
                own[entry.id] = entry
            elif entry.grade not in (None, earlier.grade):
                conflict = f"{entry.id} has the grade {earlier.grade:g} at {earlier.origin}"
                raise origin.error(f"{conflict}, for the same task; keep one", "grade")
    problems.check()
    in_order = all(a <= b for a, b in pairwise(entry.place for entry in entries))
    counted = (by_task[entry.task_id][entry.id] for entry in entries if in_order)
    sample = frozenset(takewhile(lambda entry: entry.grade is not None, counted))
    return Sheet(entries=entries, by_task=by_task, is_in_order=in_order, sample=sample)


def _cells(row: object, origin: Origin) -> dict[str, str]:
    cells: dict[str, str] = {}
    for name, value in row.items() if isinstance(row, dict) else ():
        plain = re.sub(r"[ -]", "_", name.strip().casefold()).replace("labeled", "labelled")
        if plain in COLUMNS and plain in cells:
            raise origin.error(f"two columns are named {plain}; keep one")
        cells[plain if plain in COLUMNS else name] = "" if value is None else str(value)
    if lacking := [name for name in ("task_id", "id", "grade") if name not in cells]:
        raise origin.error(
            f"a sheet of labels needs the column {lacking[0]}, as `navfit pool` writes it"
        )
    return cells


def _entry(cells: dict[str, str], origin: Origin) -> Entry:
    task_id, id_, written = _id_in(cells["task_id"]), _id_in(cells["id"]), cells["grade"].strip()
    if not (task_id and id_):
        raise origin.error(
            "is empty; restore it, or delete the row", "id" if task_id else "task_id"
        )
    grade = None
    if written:
        is_number = re.fullmatch(r"[+-]?[0-9]+(?:[.,][0-9]+)?", written)
        if not is_number or not math.isfinite(grade := float(written.replace(",", "."))):
            remedy = "write 0 for not relevant, 1 or more for relevant, or leave it empty"
            raise origin.error(f"{written!r} is no grade; {remedy}", "grade")
    return Entry(
        task_id=task_id,
        id=id_,
        grade=grade,
        labelled_by=cells.get("labelled_by", "").strip() or UNNAMED,
        cells=cells,
        origin=origin,
    )
