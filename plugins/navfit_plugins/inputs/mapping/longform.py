"""Long form: a row for each task and id, perhaps with its rank, score or grade."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from navfit_core import InputError
from navfit_core.kit import Faults, Id, Origin, counted, shown_value, structure
from navfit_plugins.inputs.mapping.fields import MARKS, Data
from navfit_plugins.inputs.mapping.flat import Flat, RowReader


class _Entry(NamedTuple):
    id: str
    marks: dict[str, float]
    origin: Origin


def may_be_long(first: Flat, tabular: bool, reader: RowReader) -> bool:
    """From a file's first row. JSON has lists, so there it takes a rank, score or grade."""
    if reader.layout.long is not None:
        return reader.layout.long
    data, fields = first.data, reader.fields
    if reader.source.repeats and fields.holds != "tasks" and "rank" not in data:
        return False
    mains = [side.main for side in fields.sides if fields.shapes.get(side.main) == "list"]
    one_id = any(not isinstance(data.get(main, []), list | dict) for main in mains)
    return one_id and (tabular or bool(_marks_in([first], reader)))


def merged(flats: Iterable[Flat], reader: RowReader) -> Iterator[Flat]:
    """One row for each task of a file, in the order of their first rows."""
    groups: dict[object, list[Flat]] = {}
    lists = {name for name, shape in reader.fields.shapes.items() if shape == "list"}
    faults = Faults()
    with faults.gather():
        for flat in flats:
            lists -= {name for name in lists if isinstance(flat.data.get(name), list | dict)}
            groups.setdefault(_task_id(flat), []).append(flat)
    repeated = [group for group in groups.values() if len(group) > 1]
    for group in groups.values():
        with faults.gather():
            yield _task_of(group, lists, reader) if repeated else single(group[0], reader)
    faults.check()
    if repeated and reader.layout.long is None and not _marks_in(repeated[0], reader):
        reader.notes.warnings.append(
            f"{Origin(repeated[0][0].origin.file)} has several rows for "
            f"{counted(len(repeated), 'task')}, such as {_task_id(repeated[0][0])!r}, and was read "
            "as an id a row, in file order; set `long = true` to confirm that, or map `rank`, "
            "`score` or `grade`"
        )


def single(flat: Flat, reader: RowReader) -> Flat:
    """A task's only row. Its marks are one for each id, or its packet is `{id: score}`."""
    data, fields = flat.data, reader.fields
    returned = data.get(fields.packet.main)
    if flat.guessed:
        data = {name: value for name, value in data.items() if name not in flat.guessed}
    if isinstance(returned, dict) and "score" in fields.marks and _all_numbers(returned):
        data = data | {fields.packet.main: list(returned), "score": list(returned.values())}
    flat = Flat(data, flat.origin)
    return _task_of([flat], set(), reader) if _marks_in([flat], reader) else flat


def _all_numbers(table: Data) -> bool:
    return all(type(value) in (int, float) for value in table.values())


def _task_id(flat: Flat) -> object:
    try:
        return structure(flat.data.get("task_id"), Id, flat.origin)
    except InputError:
        return object()  # alone in its group, and refused with its row


def _marks_in(group: Sequence[Flat], reader: RowReader) -> list[str]:
    names = [name for name in MARKS if name in reader.fields.marks or name in reader.fields.mapped]
    own = reader.fields.task.own | reader.fields.packet.own
    return [n for n in names if n not in own and any(n in flat.data for flat in group)]


def _task_of(group: Sequence[Flat], lists: set[str], reader: RowReader) -> Flat:
    """`lists` are the fields that hold one item in each row. Any other must agree in all."""
    fields, first, marks = reader.fields, group[0], _marks_in(group, reader)
    if len(group) > 1 and all(flat.data == first.data for flat in group):
        raise _second(group[1], first, "", reader)
    data: Data = {}
    for flat in group:
        for name, value in flat.data.items():
            if name in lists:
                data.setdefault(name, []).extend([] if value in ("", None) else [value])
            elif name in (*marks, "task_id") or data.get(name) in (None, ""):
                data[name] = value
            elif value not in (None, "", data[name]):
                raise _second(flat, first, f", and its {name!r} differs", reader)
    wanted, returned = fields.task.main, fields.packet.main
    for name in lists & data.keys():
        if name != returned or (fields.holds == "both" and _is_one(data[name])):
            data[name] = list({repr(item): item for item in data[name]}.values())
    # One column can name both sides: then a row with no grade is unjudged, not a fault.
    shared = wanted in fields.mapped and fields.mapped[wanted] == fields.mapped.get(returned)
    if "grade" in marks:
        data[wanted] = _grades(_entries(group, wanted, ["grade"], shared))
    if order := [name for name in ("score", "rank") if name in marks]:
        data[returned] = _ranking(list(_entries(group, returned, order, shared)), reader)
    return Flat({name: value for name, value in data.items() if name not in marks}, first.origin)


def _is_one(values: list[Any]) -> bool:
    return all(value == values[0] for value in values)


def _second(flat: Flat, first: Flat, how: str, reader: RowReader) -> InputError:
    task_id = _task_id(flat)
    if reader.fields.holds == "packets":
        message = f"a second packet for {task_id!r}, after {first.origin}{how}"
        return flat.origin.error(f"{message}; keep one, or set `repeats = true`", "task_id")
    message = f"{task_id!r} is also the id of the task at {first.origin}{how}; rename one"
    return flat.origin.error(message, "task_id")


def _entries(
    group: Sequence[Flat], name: str, marks: Sequence[str], shared: bool
) -> Iterator[_Entry]:
    for data, origin, _ in group:
        ids, columns = data.get(name), {mark: data.get(mark) for mark in marks}
        if ids in (None, "") or (shared and all(value is None for value in columns.values())):
            continue
        if not isinstance(ids, list):
            if missing := [mark for mark, value in columns.items() if value is None]:
                raise origin.error(
                    f"is missing for {shown_value(ids)}; give each id one", missing[0]
                )
            ids, columns = [ids], {mark: [value] for mark, value in columns.items()}
        values: dict[str, list[Any]] = {}
        for mark, column in columns.items():
            values[mark] = column if isinstance(column, list) else [column] * (column is not None)
            if len(values[mark]) != len(ids):
                wanted = f"one for each of the {counted(len(ids), 'id')} in {name!r}"
                raise origin.error(f"expected {wanted}, found {shown_value(column)}", mark)
        for index, id_ in enumerate(ids):
            numbers = {m: _number(values[m][index], origin, m) for m in marks}
            yield _Entry(structure(id_, Id, origin, name), numbers, origin)


def _number(value: Any, origin: Origin, mark: str) -> float:
    if mark == "grade" and str(value).lower() in ("true", "false"):
        return int(str(value).lower() == "true")
    return structure(value, float, origin, mark)


def _grades(entries: Iterable[_Entry]) -> dict[str, float]:
    seen: dict[str, _Entry] = {}
    for entry in entries:
        if (first := seen.setdefault(entry.id, entry)).marks != entry.marks:
            message = f"{entry.id!r} has another grade at {first.origin}; keep one"
            raise entry.origin.error(message, "grade")
    return {id_: entry.marks["grade"] for id_, entry in seen.items()}


def _ranking(entries: list[_Entry], reader: RowReader) -> list[str]:
    """Scores decide, as in trec_eval, and equal ones are in descending order of id."""
    scored = bool(entries) and "score" in entries[0].marks
    if scored:
        entries.sort(key=lambda entry: (entry.marks["score"], entry.id), reverse=True)
    else:
        entries.sort(key=lambda entry: entry.marks["rank"])
    if reader.fields.holds == "both":  # a row may pair each expected id with each returned one
        entries = entries[:1] + [b for a, b in pairwise(entries) if a[:2] != b[:2]]
    if not scored:
        for before, entry in pairwise(entries):
            if before.marks == entry.marks:
                message = f"is also the rank of {before.id!r} at {before.origin}; give each its own"
                raise entry.origin.error(message, "rank")
        return [entry.id for entry in entries]
    steps = [(a.marks, b.marks) for a, b in pairwise(entries)]
    if any(a["score"] > b["score"] and a.get("rank", 0) > b.get("rank", 0) for a, b in steps):
        warning = "tasks whose rank column contradicts their scores, which decide: {}"
        reader.notes.count("rank_conflict_count", 1, warning)
    if any(a["score"] == b["score"] for a, b in steps):
        warning = "tasks with equal scores, which were ordered by id as in trec_eval: {}"
        reader.notes.count("tied_task_count", 1, warning)
    return [entry.id for entry in entries]
