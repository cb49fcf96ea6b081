"""Long form: a row for each task and id, perhaps with its rank, score or grade."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from navfit_core import InputError
from navfit_core.kit import Id, Origin, Problems, columns_of, counted, reader_for
from navfit_plugins.inputs.mapping.fields import Data
from navfit_plugins.inputs.mapping.flat import Flat, Flats
from navfit_plugins.inputs.mapping.ranking import (
    grades,
    marked,
    marks_in,
    rank,
    refuse_rising_scores,
    spread,
)
from navfit_plugins.inputs.mapping.reader import RowReader

_read_id = reader_for(Id)


def may_be_long(first: Flat, tabular: bool, reader: RowReader) -> bool:
    """From a file's first row. JSON has lists, so there it takes a rank, score or grade."""
    if reader.layout.long is not None:
        return reader.layout.long
    data, fields = first.data, reader.fields
    if reader.source.repeats and fields.holds != "tasks" and "rank" not in data:
        return False
    mains = [side.main for side in fields.sides if fields.shapes.get(side.main) == "list"]
    is_marked = tabular or not fields.mapped.keys().isdisjoint(fields.mark_names)
    if is_marked and any(main in fields.mapped and main not in data for main in mains):
        return True  # the first task has no id to show the form
    one_id = any(not isinstance(data.get(main, []), list | dict) for main in mains)
    return one_id and (tabular or bool(marks_in([first], fields)))


def merged(flats: Iterable[Flat], reader: RowReader) -> Iterator[Flat]:
    """One row for each task of a file, in the order of their first rows."""
    groups: dict[object, list[Flat]] = {}
    lists, problems = set(reader.fields.lists), Problems()
    with problems.gather():
        for flat in flats:
            if not {list, dict}.isdisjoint(map(type, flat.data.values())):
                lists -= {name for name in lists if isinstance(flat.data.get(name), list | dict)}
            groups.setdefault(_task_id(flat), []).append(flat)
    refuse_rising_scores(groups.values(), reader)
    repeated = [group for group in groups.values() if len(group) > 1]
    for group in groups.values():
        with problems.gather():
            data = _task_of(group, lists, reader) if repeated else single(group[0], reader)
            yield Flat(data, group[0].origin)
    problems.check()
    if repeated and reader.layout.long is None and not marks_in(repeated[0], reader.fields):
        reader.notes.warnings.append(
            f"{Origin(repeated[0][0].origin.file)} has several rows for "
            f"{counted(len(repeated), 'task')}, such as {_task_id(repeated[0][0])!r}, and was read "
            "as an id a row, in file order; set `long = true` to confirm that, or map `rank`, "
            "`score` or `grade`"
        )


def singles(flats: Flats, reader: RowReader) -> dict[str, list[Any]]:
    """`single` of each row, a field at a time."""
    columns, fields, layout = flats.columns, reader.fields, reader.layout
    scored = dict in set(map(type, columns.get(fields.packet.main, ())))
    encloses = layout.list_separator is not None or layout.long
    if not scored and not encloses and flats.guessed >= columns.keys() & fields.mark_names:
        return {name: column for name, column in columns.items() if name not in flats.guessed}
    return columns_of([single(flat, reader) for flat in flats.rows()])


def single(flat: Flat, reader: RowReader) -> Data:
    """A task's only row. Its marks are one for each id, or its packet is `{id: score}`."""
    data, fields = flat.data, reader.fields
    has_marks = "grade" in fields.mapped or not data.keys().isdisjoint(fields.mark_names)
    if has_marks or type(data.get(fields.packet.main)) is dict:
        flat = spread(flat, fields)
        data = _task_of([flat], set(), reader) if marks_in([flat], fields) else flat.data
    if reader.layout.list_separator is not None or reader.layout.long:
        _enclose_items(data, fields.lists)
    return data


def _enclose_items(data: Data, lists: Iterable[str]) -> None:
    """Where the suite says how lists are written, what is left as text is one item."""
    for name in lists:
        if type(text := data.get(name)) is str and text:
            data[name] = [text]


def _task_id(flat: Flat) -> object:
    try:
        return _read_id(flat.data.get("task_id"), Id)
    except ValueError:
        return object()  # alone in its group, and refused with its row


def _task_of(group: Sequence[Flat], lists: set[str], reader: RowReader) -> Data:
    """`lists` are the fields that hold one item in each row. Any other must agree in all."""
    fields, first, marks = reader.fields, group[0], marks_in(group, reader.fields)
    if len(group) > 1 and all(flat.data == first.data for flat in group):
        raise _second(group[1], first, "", reader)
    data: Data = {}
    free = {*marks, "task_id"}
    for flat in group:
        for name, value in flat.data.items():
            if name in lists:
                data.setdefault(name, []).extend([] if value in ("", None) else [value])
            elif name in free or data.get(name) in (None, ""):
                data[name] = value
            elif value not in (None, "", data[name]):
                raise _second(flat, first, f", and its {name!r} differs", reader)
    wanted, returned = fields.task.main, fields.packet.main
    for name in (lists & data.keys()) - {"scores"}:
        if name != returned or (fields.holds == "both" and _is_one(data[name])):
            data[name] = list({repr(item): item for item in data[name]}.values())
    if "grade" in marks:
        data[wanted] = grades(marked(group, wanted, ["grade"], fields))
    if order := [name for name in ("score", "rank") if name in marks]:
        rank(data, marked(group, returned, order, fields), reader)
    if reader.layout.list_separator is not None:
        _enclose_items(data, fields.lists)
    return {name: value for name, value in data.items() if name not in marks}


def _is_one(values: list[Any]) -> bool:
    return all(value == values[0] for value in values)


def _second(flat: Flat, first: Flat, how: str, reader: RowReader) -> InputError:
    task_id = _task_id(flat)
    if reader.fields.holds == "packets":
        message = f"a second packet for {task_id!r}, after {first.origin}{how}"
        return flat.origin.error(f"{message}; keep one, or set `repeats = true`", "task_id")
    message = f"{task_id!r} is also the id of the task at {first.origin}{how}; rename one"
    return flat.origin.error(message, "task_id")
