"""One side's files, or rows in memory, as rows that the mapping can be applied to."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

import attrs

from navfit_core import InputError
from navfit_core.kit import Id, Notes, Origin, Rows, Source, reader_for, shown_value
from navfit_plugins.inputs.formats.frames import frame_rows, may_be_frame
from navfit_plugins.inputs.formats.jsonsplit import LargeObject
from navfit_plugins.inputs.formats.jsontext import Record, json_rows, typed_rows
from navfit_plugins.inputs.formats.objects import object_records
from navfit_plugins.inputs.formats.pieces import Gathered, JsonLines, Piece, in_pieces, in_turn
from navfit_plugins.inputs.formats.reading import read_document, read_pieces
from navfit_plugins.inputs.formats.sections import refuse_outside
from navfit_plugins.inputs.mapping.cells import Cells, TableRow, as_data, as_list
from navfit_plugins.inputs.mapping.fields import Data, FieldMap, Holds, is_pair, pick, table
from navfit_plugins.inputs.mapping.flat import Flat, Flats, Flatten, compile_mapping
from navfit_plugins.inputs.mapping.layout import Layout
from navfit_plugins.inputs.mapping.templates import filled, parts_of

Input = Path | Rows

_MOST_COMPILED = 1000
# A row of numbers under such names would otherwise be taken for ids and their scores.
_NO_DOCUMENTS = frozenset(["qid", "query_id", "query-id", "docid", "docno", "corpus-id"])


@attrs.frozen
class _Again:
    """Pieces that are cut from their file afresh, each time that they are gone through."""

    cut: Callable[[], Iterator[Piece]]

    def __iter__(self) -> Iterator[Piece]:
        return self.cut()


@attrs.frozen
class RowReader:
    source: Source
    fields: FieldMap
    layout: Layout
    notes: Notes
    _compiled: dict[tuple[Any, ...], Flatten] = attrs.field(factory=dict, init=False)
    _last_document: dict[Path, Iterable[Piece]] = attrs.field(factory=dict, init=False)
    """Several checks look at a file's first rows, and a document is parsed whole to give them."""

    @property
    def inputs(self) -> Sequence[Input]:
        source = self.source
        paths, rows = {
            "both": (source.paths, source.rows),
            "tasks": (source.tasks, source.task_rows),
            "packets": (source.packets, source.packet_rows),
        }[self.fields.holds]
        return paths if rows is None else [*paths, rows]

    def records(self, held: Input) -> Iterator[Record]:
        """The rows, out of any object that wraps them or keys them by id."""
        yield from in_turn(map(self.read, self.pieces(held)))

    def read(self, piece: Piece) -> Iterable[Record]:
        if isinstance(piece, JsonLines) and self.fields.strict:
            texts, places = piece.lines()
            if (rows := typed_rows(texts, self.source)) is not None:
                return zip(rows, places, strict=True)
            return json_rows(texts, places, self.source)
        records = piece.records(self.source, self.notes)
        if isinstance(piece, Gathered) and piece.keyed:
            return ((self._keyed(*next(iter(row.items()))), at) for row, at in records)
        return records

    def pieces(self, held: Input) -> Iterable[Piece]:
        if isinstance(held, Rows):
            records = object_records(held, self.source)
            if held.by_id:
                records = ((self._keyed(*row.popitem()), origin) for row, origin in records)
            return in_pieces(records, len(held.items))
        if held in self._last_document:
            return self._last_document[held]
        source = self.source.of_packets if self.fields.holds == "packets" else self.source
        pieces = read_pieces(held, source, self.layout)
        if not isinstance(pieces, list):
            return pieces
        if len(pieces) == 1 and source.section_of(held).rows_at is None:
            pieces = self._unwrapped(pieces[0], source)
        self._last_document.clear()
        self._last_document[held] = pieces
        return pieces

    def _unwrapped(self, only: Piece, source: Source) -> Iterable[Piece]:
        """What it gives can be gone through again."""
        if isinstance(only, LargeObject):
            origin, sketch = Origin(str(only.path)), only.sketch
            if key := self._wrapping_key(sketch, origin, source):
                return _Again(partial(only.items, key, source))
            if may_be_frame(sketch, self.fields.sought):
                return self._as_frame(*read_document(only.path, source)) or [only]
            return _Again(partial(only.by_key, source)) if self._is_keyed(sketch) else [only]
        if not isinstance(only, Gathered) or len(only.rows) > 1 or type(only.rows[0]) is not dict:
            return [only]
        document, origin = only.rows[0], only.origins[0]
        if (frame := self._as_frame(document, origin)) is not None:
            return frame
        if key := self._wrapping_key(document, origin, source):
            rows = ((row, origin.at(key, index)) for index, row in enumerate(document[key]))
            return list(in_pieces(rows, len(document[key])))
        if self._is_keyed(document):
            rows = ((self._keyed(name, value), origin.at(name)) for name, value in document.items())
            return list(in_pieces(rows, len(document)))
        return [only]

    def _as_frame(self, document: Data, origin: Origin) -> list[Piece] | None:
        fields = self.fields
        rows = None if is_pair(document) else frame_rows(document, fields.sought, fields.id, origin)
        return None if rows is None else list(in_pieces(rows, len(rows)))

    def _names_a_field(self, row: Data) -> bool:
        return is_pair(row) or not self.fields.sought.isdisjoint(row)

    def _wrapping_key(self, document: Data, origin: Origin, source: Source) -> str | None:
        holds = self.fields.holds
        lists = [k for k, v in document.items() if isinstance(v, list) and v and type(v[0]) is dict]
        if self._names_a_field(document) or (len(lists) != 1 and holds not in lists):
            return None
        key = lists[0] if len(lists) == 1 else holds
        refuse_outside(document, key, origin, source)
        return key

    def _is_keyed(self, document: Data) -> bool:
        holds_values = all(isinstance(value, dict | list) for value in document.values())
        return holds_values and not self._names_a_field(document)

    def _keyed(self, task_id: str, value: Any) -> Data:
        """From `{id: row}`, `{id: [ids]}` or `{id: {id: grade or score}}`."""
        main = self.fields.sides[0].main
        is_row = isinstance(value, dict) and (
            self._names_a_field(value)
            or not _NO_DOCUMENTS.isdisjoint(value)
            or not {list, dict}.isdisjoint(map(type, value.values()))
        )
        fields: Data = value if is_row else {self.fields.mapped.get(main, main): value}
        return {self.fields.id: task_id} | fields

    def opened(self, row: Any, origin: Origin) -> Data:
        """The row, ready for its mapped names to be looked up."""
        fields = self.fields
        result = row if type(row) is dict else self._table(row, origin)
        if not fields.strict:
            for step, key in fields.dotted:
                if type(text := result.get(step)) is str and key not in result:
                    try:
                        result = _with(result, step, as_data(text))
                    except ValueError as error:
                        raise origin.error(str(error), step) from None
        elif type(row) is Cells:
            return _nested(row) if "." in "".join(row) else row
        elif fields.holds != "both" and is_pair(row):
            task = table(row.get("task"), origin)
            packet = table(row.get("packet") or {}, origin)
            return task if fields.holds == "tasks" else {"task_id": task.get("task_id")} | packet
        for key, name in fields.templates.items():
            if key not in result:
                result = _with(result, key, self._filled(key, name, result, origin))
        return result

    def _table(self, row: Any, origin: Origin) -> Data:
        return (
            by_position(row)
            if type(row) is list and self.fields.by_position
            else table(row, origin)
        )

    def _filled(self, template: str, name: str, row: Data, origin: Origin) -> Any:
        values = [pick(row, part) for part in parts_of(template)]
        separator, typed = self.layout.list_separator, type(row) is not Cells
        try:
            if self.fields.shapes.get(name) == "list":
                values = [
                    as_list(v, separator, typed=typed) if type(v) is str else v for v in values
                ]
            return filled(template, values)
        except ValueError as error:
            raise origin.error(str(error), name) from None

    def _may_need_opening(self, rows: Sequence[Any]) -> bool:
        """For rows with the same keys."""
        first = rows[0]
        if self.fields.templates:
            return True
        if not self.fields.strict:
            steps = [step for step, _ in self.fields.dotted if step in first]
            return any(str in set(map(type, map(itemgetter(step), rows))) for step in steps)
        return "." in "".join(first) if type(first) is Cells else "task" in first or is_pair(first)

    def flat(self, row: Any, origin: Origin) -> Flat:
        ((_, flats),) = self.flattened([row], [origin])
        return flats.rows()[0]

    def flattened(
        self, rows: Sequence[Any], origins: Sequence[Origin], *, opened: bool = False
    ) -> Iterator[tuple[Sequence[int], Flats]]:
        """The rows in groups that have the same keys, each with its rows' indices."""
        if not all(issubclass(kind, dict) for kind in set(map(type, rows))):
            rows = list(map(self._table, rows, origins))
        for form, indices in _by_form(rows).items():
            some, places = rows, origins
            if len(indices) < len(rows):
                some, places = [rows[i] for i in indices], [origins[i] for i in indices]
            if opened or not self._may_need_opening(some):
                yield indices, self._flatten(form, some[0])(some, places)
                continue
            some = list(map(self.opened, some, places))
            for inner, flats in self.flattened(some, places, opened=True):
                yield [indices[index] for index in inner], flats

    def _flatten(self, form: tuple[Any, ...], like: Data) -> Flatten:
        if form not in self._compiled:
            if len(self._compiled) >= _MOST_COMPILED:
                self._compiled.clear()
            self._compiled[form] = compile_mapping(like, self.fields, self.layout, self.notes)
        return self._compiled[form]

    def task_id(self, record: Any, origin: Origin, mapped: bool = False) -> str | None:
        """None where it has no sound one."""
        if mapped:
            found = record.get("task_id")
        elif self.fields.strict and self.fields.holds == "both" and is_pair(record):
            found = pick(record, "task.task_id")
        elif (found := pick(row := self.opened(record, origin), self.fields.id)) is None:
            found = row.get("task_id")
        try:
            task_id: str = reader_for(Id)(found, Id)
        except ValueError:
            return None
        return task_id

    def traced(self, error: InputError) -> InputError:
        """The error, with the file's own name for each mapped field that it is about."""
        names = {"task_id": self.fields.id, **self.fields.mapped}

        def trace(problem: str) -> str:
            if "may be one item or several; write a list" in problem:
                problem += ', or set list_separator in the suite ("" for one item)'
            for name, key in names.items():
                if name != key and any(f": {name}{end}" in problem for end in ":[."):
                    if "expected an id" in problem and problem.endswith(_FOUND_OBJECT):
                        return f"{problem}; map the key that holds the id, as in {name}={key}.id"
                    return f"{problem} (read from {key!r})"
            for name in self.fields.implied:
                if f": {name}: " in problem:
                    return f'{problem}; if it is not navfit\'s, map meta.{name} = "{name}"'
            return problem

        return InputError(*map(trace, error.args))


_FOUND_OBJECT = f"found {shown_value({})}"


def row_reader(source: Source, holds: Holds, layout: Layout, notes: Notes | None) -> RowReader:
    return RowReader(source, FieldMap.of(source, holds), layout, notes or Notes())


def by_position(cells: list[Any]) -> TableRow:
    """A row whose columns have no names, under their numbers from 0."""
    return TableRow((str(number), cell) for number, cell in enumerate(cells))


def _by_form(rows: Sequence[Any]) -> dict[tuple[Any, ...], Sequence[int]]:
    """The indices of the rows of each kind, which is a sheet's delimiter or a type, and keys."""
    kinds = list(map(getattr, rows, repeat("delimiter"), map(type, rows)))
    keys = list(map(tuple, rows))
    if kinds.count(kinds[0]) == keys.count(keys[0]) == len(rows):
        return {(kinds[0], keys[0]): range(len(rows))}
    groups: dict[tuple[Any, ...], Any] = {}
    for index, form in enumerate(zip(kinds, keys, strict=True)):
        groups.setdefault(form, []).append(index)
    return groups


def _with(row: Data, key: str, value: Any) -> Data:
    changed = copy(row)
    changed[key] = value
    return changed


def _nested(row: Cells) -> Cells:
    """Undoes the dotted headers that flattening `{task, packet}` rows leaves."""
    data: Any = Cells()
    data.delimiter = row.delimiter
    for header, text in row.items():
        key = header.removeprefix("task.").removeprefix("packet.")
        if not key.startswith("meta."):
            data[key] = data.get(key) or text
        elif text and isinstance(meta := data.setdefault("meta", {}), dict):
            meta[key.removeprefix("meta.")] = text
    result: Cells = data
    return result
