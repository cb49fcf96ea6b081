"""A row in any names and any format, as one flat table in navfit's names."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from navfit_core import InputError
from navfit_core.kit import Notes, Origin, Source
from navfit_plugins.inputs.formats.jsontext import Record
from navfit_plugins.inputs.formats.reading import read_records
from navfit_plugins.inputs.mapping.cells import Cells, as_data
from navfit_plugins.inputs.mapping.fields import Data, FieldMap, pick, table
from navfit_plugins.inputs.mapping.layout import Layout
from navfit_plugins.inputs.mapping.shapes import shaped


class Flat(NamedTuple):
    data: Data
    origin: Origin
    guessed: frozenset[str] = frozenset()
    """The rank, score or grade that was taken from someone else's row by its name alone."""


def is_pair(row: Any) -> bool:
    return isinstance(row, dict) and ("packet" in row or isinstance(row.get("task"), dict))


@attrs.frozen
class RowReader:
    source: Source
    fields: FieldMap
    layout: Layout
    notes: Notes

    def records(self, path: Path) -> Iterator[Record]:
        """The file's rows, out of any table that wraps them or keys them by id."""
        records = read_records(path, self.source, self.layout, self.notes)
        first = list(islice(records, 1))
        if first and type(first[0][0]) is dict and not self._names_a_field(first[0][0]):
            first += islice(records, 1)
            if len(first) == 1:
                return iter(self._unwrapped(*first[0]))
        return chain(first, records)

    def _names_a_field(self, row: Data) -> bool:
        fields = self.fields
        keys = [
            fields.id,
            *fields.written.values(),
            "task_id",
            fields.task.main,
            fields.packet.main,
        ]
        return is_pair(row) or any(key in row or key.partition(".")[0] in row for key in keys)

    def _unwrapped(self, document: Data, origin: Origin) -> Iterable[Record]:
        fields = self.fields
        lists = [k for k, v in document.items() if isinstance(v, list) and v and type(v[0]) is dict]
        if len(lists) == 1 or fields.holds in lists:
            key = lists[0] if len(lists) == 1 else fields.holds
            own = fields.task.own | fields.packet.own
            for stray in sorted(
                document.keys() & own - {key, "meta", "title", "summary", "status"}
            ):
                raise origin.error(
                    f"is outside {key!r}, where no row has it; set it in each", stray
                )
            return ((row, origin.at(key, index)) for index, row in enumerate(document[key]))
        if all(isinstance(value, dict | list) for value in document.values()):
            return [(self._keyed(key, value), origin.at(key)) for key, value in document.items()]
        return [(document, origin)]

    def _keyed(self, task_id: str, value: Any) -> Data:
        """From `{id: row}`, `{id: [ids]}` or `{id: {id: grade or score}}`."""
        main = self.fields.sides[0].main
        row = isinstance(value, dict) and (
            self._names_a_field(value) or any(isinstance(v, list | dict) for v in value.values())
        )
        fields: Data = value if row else {self.fields.mapped.get(main, main): value}
        return {self.fields.id: task_id} | fields

    def opened(self, row: Any, origin: Origin) -> Data:
        """The row, ready for its mapped names to be looked up."""
        fields, cells = self.fields, isinstance(table(row, origin), Cells)
        if fields.strict and fields.holds != "both" and not cells and is_pair(row):
            task = table(row.get("task"), origin)
            packet = table(row.get("packet") or {}, origin)
            return task if fields.holds == "tasks" else {"task_id": task.get("task_id")} | packet
        if cells and fields.strict and any("." in key for key in row):
            return _nested(row)
        result: Data = row
        for key in fields.written.values():
            if key not in row and isinstance(text := row.get(step := key.partition(".")[0]), str):
                try:
                    result = result | {step: as_data(text)}
                except ValueError as error:
                    raise origin.error(str(error), step) from None
        return result

    def flat(self, record: Any, origin: Origin) -> Flat:
        fields, row = self.fields, self.opened(record, origin)
        delimiter = record.delimiter if isinstance(record, Cells) else None
        renamed = pick(row, fields.id) if fields.id != "task_id" else None
        strict = fields.strict and renamed is None
        data = self.strays(row) if strict else {}
        data |= {key: value for key, value in row.items() if key in fields.native}
        data |= {n: v for n, key in fields.mapped.items() if (v := pick(row, key)) is not None}
        if (task_id := row.get("task_id") if renamed is None else renamed) is not None:
            data["task_id"] = task_id
        taken = (*fields.mapped.values(), fields.id)
        marks = {
            name: row[key]
            for name, keys in fields.marks.items()
            for key in reversed(keys)
            if key in row and key not in taken
        }
        self._warn_of_unread(row)
        data = shaped(data | marks, fields.shapes, self.layout, delimiter, origin)
        if delimiter:
            self._warn_of_float_ids(data, origin)
        meta = {n: v for n, key in fields.meta.items() if (v := pick(row, key)) not in (None, "")}
        if meta and isinstance(own := data.get("meta") or {}, dict):
            data["meta"] = own | meta
        return Flat(data, origin, frozenset(() if strict else marks))

    def strays(self, row: Data) -> Data:
        """What a row in navfit's names has besides them, for the task or packet to refuse."""
        fields = self.fields
        known = {"task_id", *fields.meta.values(), *chain(*fields.marks.values()), *fields.native}
        if all(side.main in row for side in fields.sides):  # a file of both sides serves as either
            known |= fields.task.own | fields.packet.own
        return {key: value for key, value in row.items() if key not in known}

    def _warn_of_unread(self, row: Data) -> None:
        for key in sorted(self.fields.unread.intersection(row)):
            if row[key] and str(row[key]).lower() not in ("false", "0", "[]"):
                warning = (
                    f"the files have {key!r}, which is not in `fields` and so was ignored; "
                    f'map {key} = "{key}" to read it, or meta.{key} = "{key}" to set it aside'
                )
                self.notes.merge(Notes([warning]))

    def _warn_of_float_ids(self, data: Data, origin: Origin) -> None:
        """pandas writes the id 7 as 7.0 once its column has a gap, but 1.0 may be a version."""
        for name in ("task_id", *(side.main for side in self.fields.sides)):
            text = data.get(name)
            if isinstance(text, str) and text.endswith(".0") and text[:-2].isdigit():
                warning = (
                    f"{Origin(origin.file)} has ids like 7.0 in {name!r}, which are text and do "
                    "not match 7; if they are whole numbers, save them as such"
                )
                self.notes.merge(Notes([warning]))

    def traced(self, error: InputError) -> InputError:
        """The error, with the file's own name for each mapped field that it is about."""
        names = {"task_id": self.fields.id, **self.fields.mapped}

        def trace(fault: str) -> str:
            for name, key in names.items():
                if name != key and any(f": {name}{end}" in fault for end in ":[."):
                    if "expected an id" in fault and fault.endswith("found a table"):
                        return f"{fault}; map the key that holds the id, as in {name}={key}.id"
                    return f"{fault} (read from {key!r})"
            return fault

        return InputError(*map(trace, error.faults))


def _nested(row: Cells) -> Data:
    """Undoes the dotted headers that flattening `{task, packet}` rows leaves."""
    data: Data = {}
    for header, text in row.items():
        key = header.removeprefix("task.").removeprefix("packet.")
        if not key.startswith("meta."):
            data[key] = data.get(key) or text
        elif text and isinstance(meta := data.setdefault("meta", {}), dict):
            meta[key.removeprefix("meta.")] = text
    return data
