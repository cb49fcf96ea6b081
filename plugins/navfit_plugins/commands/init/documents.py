"""Where the rows are, in a document that has several parts."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import attrs

from navfit_core import InputError
from navfit_core.kit import Origin, Section, Source
from navfit_plugins.commands.init import guesses as guess
from navfit_plugins.commands.init.columns import (
    SAMPLE_ROWS,
    Column,
    Sample,
    only_row,
    sample_of,
    sampled,
)
from navfit_plugins.commands.init.questions import RETURNED, WANTED
from navfit_plugins.inputs import Holds, format_of, places, read_document

_MOST_STEPS = 4
_MOST_PARTS = 300
# A larger document is held whole only if its rows are not found without that.
_HELD_BYTES = 1 << 25


@attrs.frozen
class Finder:
    source: Source
    named: Collection[str]
    """From --rows-at."""

    def samples(
        self, path: Path, sheet: str | None, holds: Holds, known: set[str] | None = None
    ) -> list[Sample]:
        """A sample for each likeliest place. `known` are the ids of the tasks."""
        known = known or set()

        def at(name: str | None = None, columns: Collection[str] = ()) -> Sample:
            fields = {f"meta.{column}": column for column in columns}
            source = attrs.evolve(
                self.source, paths=(path,), section=Section(sheet, name), fields=fields
            )
            sample = sample_of(path, source, "both" if columns else holds)
            return _without_row_numbers(sample, known)

        if format_of(path, self.source) not in ("json", "toml", "yaml"):
            return [at()]
        if not self.named and path.stat().st_size > _HELD_BYTES and _has_tasks(plain := at()):
            return [plain]
        try:
            document, _ = read_document(path, self.source)
        except InputError:  # several documents, or a problem that reading the rows will name
            return [at()]
        if named := [name for name in self.named if _rows_at(document, name)]:
            return list(map(at, named))
        if columns := _columns_of(document) or _keys_of_rows(document):
            return [at(columns=columns)]
        plain = at()
        is_whole = isinstance(document, dict) and [*plain.rows[0]] == [*document]
        if plain.paired or only_row(path, self.source):
            return [plain]
        if not isinstance(document, dict) or (not is_whole and _has_tasks(plain, known)):
            return [plain]
        whole = sampled(path, [document])
        may_be_row = any(not key.parent for key in _task_keys(whole)) and _has_tasks(whole, known)
        names = _likeliest(document, path, known, may_be_row=may_be_row)
        return list(map(at, names)) or [whole if may_be_row else plain]


def _columns_of(document: Any) -> list[str]:
    """The parts that have a value for each task, where they are named as columns are."""
    if not isinstance(document, dict):
        return []
    for name, ids in document.items():
        are_ids = type(ids) is list and ids and {str, int}.issuperset(map(type, ids))
        if are_ids and guess.is_task_key(name) and len(document) > 1:
            alike = [
                k for k, each in document.items() if type(each) is list and len(each) == len(ids)
            ]
            return alike if len(alike) == len(document) and _share(alike) > 0.5 else []
    objects = {name: part for name, part in document.items() if type(part) is dict and part}
    for part in islice(objects.values(), 20):
        alike = [name for name, other in objects.items() if not part.keys().isdisjoint(other)]
        alike = [
            name for name in alike if 2 * len(part.keys() & objects[name]) > len(objects[name])
        ]
        are_rows = all(type(row) is dict for name in alike for row in objects[name].values())
        is_alone = len(document) == 1 and dict not in map(type, part.values())
        if (len(alike) > 1 or is_alone) and _share(alike) > _share(part) and not are_rows:
            return alike
    return []


def _keys_of_rows(document: Any) -> list[str]:
    """Of `{id: row}`, where a row of plain values could be taken for ids and their scores."""
    rows = list(islice(document.values(), 20)) if isinstance(document, dict) else []
    if not rows or any(type(row) is not dict or row.keys() != rows[0].keys() for row in rows):
        return []
    is_flat = rows[0] and {list, dict}.isdisjoint(map(type, rows[0].values()))
    return list(rows[0]) if is_flat and _share(rows[0]) >= 0.5 else []


def _share(names: Collection[str]) -> float:
    """How many of these are the names of fields, and not of tasks."""
    some = list(islice(names, 100))
    return sum(map(guess.is_field_name, some)) / len(some)


def _likeliest(document: Any, path: Path, known: set[str], *, may_be_row: bool) -> list[str]:
    """The places that have the most of the known tasks; then by their names; then the outermost."""
    merits: dict[str, tuple[float, bool, int]] = {}
    for name, depth in islice(_names_in(document), _MOST_PARTS):
        if (rows := _rows_at(document, name)) and _has_tasks(sample := sampled(path, rows)):
            if any(name in column.entries for column in _task_keys(sample)):
                continue  # one task's rows, under its id
            only_ids = sample.keys == {"task_id", WANTED}
            if only_ids and may_be_row:
                continue  # that row's own, such as `gold.files`
            is_named = not only_ids or guess.is_field_name(name.rpartition(".")[2])
            merits[name] = _known_share(sample, known), is_named, -depth
    best = max(merits.values(), default=None)
    return [name for name, merit in merits.items() if merit == best]


def _names_in(document: Any) -> Iterator[tuple[str, int]]:
    """The dotted name of each list and object, the outermost first."""
    level = {"": [document]}
    for depth in range(_MOST_STEPS):
        inner: dict[str, list[Any]] = {}
        for name, values in level.items():
            items = [item for v in values for item in (v[:20] if isinstance(v, list) else [v])]
            for item in items:
                for key, value in item.items() if isinstance(item, dict) else ():
                    if isinstance(value, list | dict) and len(item) <= _MOST_PARTS:
                        inner.setdefault(f"{name}.{key}" if name else key, []).append(value)
        yield from ((name, depth) for name in inner)
        level = inner


def _rows_at(document: Any, name: str) -> list[dict[str, Any]]:
    """The first ones; none where the name leads to anything else."""
    rows: list[Any] = []
    try:
        for place in places(document, name, Origin("")):
            if place.keyed and place.around:
                return []  # one task's own ids
            some = [row for row, _ in islice(place.rows(), SAMPLE_ROWS - len(rows))]
            rows += [_by_id(*row.popitem()) for row in some] if place.keyed else some
    except LookupError:
        return []
    return rows if all(type(row) is dict for row in rows) else []


def _by_id(task_id: str, value: Any) -> dict[str, Any] | None:
    if not isinstance(value, list | dict):
        return None
    if isinstance(value, dict) and not {int, float}.issuperset(map(type, value.values())):
        return {"task_id": task_id} | value
    is_part = isinstance(value, list) and any(type(item) is dict for item in value)
    return None if is_part else {"task_id": task_id, WANTED: value}


def _has_tasks(sample: Sample, known: set[str] | None = None) -> bool:
    """Whether each row says which task it is for, and what was expected or returned."""
    if sample.paired:
        return True
    keys = _task_keys(sample)
    if sample.is_indexed and (held := sample.columns.get(WANTED)):
        is_ids = held.is_graded or (held.is_list and all(type(v) is list for v in held.values))
        return bool(known & keys[0].entries) if known and keys else is_ids
    has_marks = len(keys) > 1 and any(guess.marks(sample, n) for n in ("grade", "rank", "score"))
    has_side = has_marks or guess.has_named(WANTED, sample) or guess.has_named(RETURNED, sample)
    return bool(keys) and has_side and (not known or _known_share(sample, known) > 0)


def _task_keys(sample: Sample) -> list[Column]:
    return [c for c in sample.columns.values() if c.is_scalar and guess.is_task_key(c.name)]


def _known_share(sample: Sample, known: set[str]) -> float:
    columns = (column for column in sample.columns.values() if column.is_scalar)
    return max((len(known & c.entries) / len(c.entries) for c in columns), default=0)


def _without_row_numbers(sample: Sample, known: set[str]) -> Sample:
    """A frame's index names its tasks only if no column does."""
    index = sample.columns.get("task_id")
    if not (index and sample.is_indexed and all(map(str.isdigit, index.entries))):
        return sample
    rest = attrs.evolve(sample, columns={n: c for n, c in sample.columns.items() if c is not index})
    counts = list(map(str, index.values)) == list(map(str, range(len(sample.rows))))
    own = [c for c in guess.task_ids(rest, known) if guess.is_task_key(c.name)]
    own = [c for c in own if counts or re.search("(?i)id$", c.name)]
    return rest if any(not known or known & column.entries for column in own) else sample
