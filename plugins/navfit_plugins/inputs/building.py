"""Makes tasks, packets and trials of rows, many at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import partial
from itertools import compress, repeat
from operator import contains, itemgetter
from typing import Any, TypeVar

from navfit_core import InputError, Trial
from navfit_core.kit import (
    ABSENT,
    Id,
    Ids,
    Origin,
    Problems,
    Source,
    choices,
    columns_of,
    structure,
    structure_columns,
)
from navfit_plugins.inputs.formats.jsontext import Record
from navfit_plugins.inputs.formats.pieces import in_pieces
from navfit_plugins.inputs.mapping.cells import Cells, TableRow
from navfit_plugins.inputs.mapping.fields import FieldMap, table
from navfit_plugins.inputs.mapping.flat import Flat
from navfit_plugins.inputs.mapping.longform import single, singles
from navfit_plugins.inputs.mapping.reader import RowReader

T = TypeVar("T")
Read = Callable[[Sequence[Any], Sequence[Origin], RowReader], list[T]]
"""Makes one thing of each row, or raises the problems of some bad row."""

_NO_VALUE = frozenset([type(None), type(ABSENT)])
_OF_BOTH = frozenset(["task_id", "meta"])


class Mapped(dict[str, Any]):
    """A task's one row, in navfit's names already."""

    __slots__ = ()


def each(records: Iterable[Record], read: Read[T], reader: RowReader) -> Iterator[T]:
    """Reads many rows at once. Where one is bad, each alone, to show the first twenty problems."""
    problems = Problems()
    with problems.gather():
        for piece in in_pieces(records):
            try:
                made = read(piece.rows, piece.origins, reader)
            except InputError as together:
                made = []
                for row, origin in zip(piece.rows, piece.origins, strict=True):
                    try:
                        made += read([row], [origin], reader)
                    except InputError as error:
                        problems.add(reader.traced(error))
                if len(made) == len(piece.rows):  # they are sound alone, and disagree
                    problems.add(reader.traced(together))
            yield from made
    problems.check()


def flats_of(rows: Sequence[Any], origins: Sequence[Origin], reader: RowReader) -> list[Flat]:
    found: dict[int, Flat] = {}
    for indices, flats in reader.flattened(rows, origins):
        found.update(zip(indices, flats.rows(), strict=True))
    return [found[index] for index in range(len(rows))]


def flat_columns(
    rows: Sequence[Any], origins: Sequence[Origin], reader: RowReader
) -> dict[str, list[Any]]:
    """The rows' fields under navfit's names."""
    if Mapped in set(map(type, rows)):
        return columns_of(
            [
                row if type(row) is Mapped else single(reader.flat(row, origin), reader)
                for row, origin in zip(rows, origins, strict=True)
            ]
        )
    columns: dict[str, list[Any]] = {}
    for indices, flats in reader.flattened(rows, origins):
        if len(indices) == len(rows):
            return singles(flats, reader)
        for name, values in singles(flats, reader).items():
            if name not in columns:
                columns[name] = [ABSENT] * len(rows)
            for index, value in zip(indices, values, strict=True):
                columns[name][index] = value
    return columns


def tasks(rows: Sequence[Any], origins: Sequence[Origin], reader: RowReader) -> list[Any]:
    return structure_columns(
        flat_columns(rows, origins, reader), reader.source.family.task, origins
    )


def placed_tasks(
    rows: Sequence[Any], origins: Sequence[Origin], reader: RowReader
) -> list[tuple[Any, Origin]]:
    return list(zip(tasks(rows, origins, reader), origins, strict=True))


def identified_packets(
    rows: Sequence[Any], origins: Sequence[Origin], reader: RowReader
) -> list[tuple[str, Any, Origin]]:
    columns = flat_columns(rows, origins, reader)
    ids = columns.get("task_id", [ABSENT])
    if not _NO_VALUE.isdisjoint(map(type, ids)):
        remedy = "add it, or map `packet_task_id`"
        raise origins[0].error(f"is required, to join the packet to its task; {remedy}", "task_id")
    if "task_id" not in reader.fields.packet.own:
        del columns["task_id"]
    try:
        ids = structure(ids, Ids, origins[0])
    except InputError:
        ids = [structure(id_, Id, at, "task_id") for id_, at in zip(ids, origins, strict=True)]
    packets = structure_columns(columns, reader.source.family.packet, origins)
    return list(zip(ids, packets, origins, strict=True))


def trials(rows: Sequence[Any], origins: Sequence[Origin], reader: RowReader) -> list[Trial]:
    """From rows that hold both sides."""
    paired = _are_pairs(rows) if reader.fields.strict else [False]
    if all(paired):
        return _paired_trials(rows, origins, reader.source)
    if any(paired):
        pairs, others = (
            iter(trials([*compress(rows, chosen)], [*compress(origins, chosen)], reader))
            for chosen in (paired, [not each for each in paired])
        )
        return [next(pairs if each else others) for each in paired]
    fields, family = reader.fields, reader.source.family
    asked = flat_columns(rows, origins, reader)
    for key in sorted((fields.task.fields & fields.packet.fields & asked.keys()) - _OF_BOTH):
        problem = "is a field of both the task and the packet, so it would be its own answer"
        remedy = "give {task, packet} rows or two files, or rename one of the family's fields"
        raise origins[0].error(f"{problem}; {remedy}", key)
    answers = {key: asked.pop(key) for key in [*asked] if _is_answer(key, fields)}
    answered = _answered([*answers.values()], len(rows))
    answers |= {key: column for key, column in asked.items() if key in fields.packet.own}
    problems = Problems()
    with problems.gather():
        made = structure_columns(asked, family.task, origins)
    with problems.gather():
        packets = _packets_where(answered, answers, family.packet, origins)
    problems.check()
    return list(map(Trial, made, packets, origins))


def _are_pairs(rows: Sequence[Any]) -> list[bool]:
    if {dict, TableRow, Mapped}.issuperset(map(type, rows)):
        return list(map(contains, rows, repeat("task")))
    return [isinstance(row, dict) and type(row) is not Cells and "task" in row for row in rows]


def _is_answer(key: str, fields: FieldMap) -> bool:
    """A stray key goes where its hint will help."""
    if key in fields.task.own:
        return False
    return key in fields.packet.own or bool(get_close_matches(key, fields.packet.own, cutoff=0.8))


def _answered(columns: list[list[Any]], count: int) -> list[bool]:
    if any(_NO_VALUE.isdisjoint(map(type, column)) for column in columns):
        return [True] * count
    return [any(type(c[index]) not in _NO_VALUE for c in columns) for index in range(count)]


def _packets_where(
    answered: list[bool], columns: dict[str, list[Any]], kind: type, origins: Sequence[Origin]
) -> list[Any]:
    if all(answered):
        return structure_columns(columns, kind, origins)
    kept = {key: [*compress(column, answered)] for key, column in columns.items()}
    packets = iter(structure_columns(kept, kind, [*compress(origins, answered)]))
    return [next(packets) if each else None for each in answered]


def _paired_trials(rows: Sequence[Any], origins: Sequence[Origin], source: Source) -> list[Trial]:
    asked, answers = list(map(itemgetter("task"), rows)), [row.get("packet") for row in rows]
    sound = {"task", "packet"}.issuperset(set[str]().union(*rows)) and {dict} == {*map(type, asked)}
    if len(rows) > 1 and sound and {dict, type(None)}.issuperset(map(type, answers)):
        made = structure_columns(columns_of(asked), source.family.task, origins, "task")
        columns = columns_of([answer or {} for answer in answers])
        answered = [answer is not None for answer in answers]
        packets = _packets_where(answered, columns, source.family.packet, origins)
        if "task_id" not in columns or all(map(_is_beside, packets, made)):
            return list(map(Trial, made, packets, origins))
    return list(map(partial(paired_trial, source), rows, origins))


def _is_beside(packet: Any, task: Any) -> bool:
    return getattr(packet, "task_id", None) in (None, task.task_id)


def paired_trial(source: Source, row: Any, origin: Origin) -> Trial:
    """From a `{task, packet}` row."""
    if type(row) is not dict or len(row) != 2 or "packet" not in row:
        for key in sorted(table(row, origin).keys() - {"task", "packet"}):
            raise origin.error(f"unknown key; {choices(key, ['task', 'packet'])}", str(key))
    task = source.task(row.get("task"), origin, "task")
    if (data := row.get("packet")) is None:
        return Trial(task, None, origin)
    packet = source.packet(data, origin, "packet")
    if not _is_beside(packet, task):
        message = f"is {packet.task_id!r}, beside task {task.task_id!r}"
        raise origin.error(message, "packet", "task_id")
    return Trial(task, packet, origin)
