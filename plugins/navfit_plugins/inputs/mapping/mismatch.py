"""Refuses, in one message, a file whose names are not the ones that the suite looks for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from navfit_core import InputError
from navfit_core.kit import Origin, Rows, choices, listed, shown_path
from navfit_plugins.inputs.mapping.fields import Data, has, is_pair
from navfit_plugins.inputs.mapping.flat import strays
from navfit_plugins.inputs.mapping.reader import Input, RowReader
from navfit_plugins.inputs.mapping.templates import parts_of

_NAME_STEPS = 3


def refuse_mismatch(reader: RowReader) -> None:
    """Reads no further than it must, and leaves a single row's problems to those who read on."""
    if reader.fields.strict:
        _refuse_strange_names(reader.inputs[:1], reader)
    _refuse_unmatched(reader.inputs, reader)


def _rows(paths: Sequence[Input], reader: RowReader) -> Iterator[tuple[Data, Origin]]:
    for path in paths:
        for row, origin in reader.records(path):
            yield reader.opened(row, origin), origin


def _init_command(reader: RowReader) -> str:
    source = reader.source
    files = [*source.paths[:1], *source.tasks[:1], *(() if source.live else source.packets[:1])]
    names = ["FILE" if (name := shown_path(file)) == "standard input" else name for file in files]
    return f"`navfit init {' '.join(names)}`"


def _refuse_strange_names(paths: Sequence[Input], reader: RowReader) -> None:
    """An unknown key in both of the first rows is a column, and would be a problem in every row."""
    fields, rows = reader.fields, []
    with suppress(InputError):
        rows = list(islice(_rows(paths, reader), 2))
    if not rows or any(
        is_pair(row) or (fields.id != "task_id" and has(row, fields.id)) for row, _ in rows
    ):
        return
    row, origin = rows[0]
    other = fields.packet if fields.holds == "tasks" else fields.task
    if fields.holds != "both" and other.main in row and fields.sides[0].mains.isdisjoint(row):
        raise origin.error(
            f"has {other.main!r} and no {fields.sides[0].main!r}, so these are not the "
            f"{fields.holds}; give the tasks first and the packets second"
        )
    unknown = [str(key) for key in strays(row, fields) if key in rows[-1][0]]
    if not unknown or any(side.takes_any_key for side in fields.sides):
        return
    known = fields.native | {"task_id"}
    problems = [origin.problem(f"unknown key; {choices(key, known)}", key) for key in unknown[:1]]
    if len(unknown) > 1:
        problems = [origin.problem(f"unknown keys: {listed([repr(key) for key in unknown], 12)}")]
    if isinstance(paths[0], Rows):
        raise InputError(*problems, "if the rows have names of their own, map them with `fields`")
    if len(row) == 3 and ".tsv" in paths[0].suffixes and fields.holds != "packets":
        problems.append(
            "if these are BEIR's qrels, give them the header query-id, corpus-id, score"
        )
    wanted = [name for name in ("task_id", *(s.main for s in fields.sides)) if name not in row]
    flags = " ".join(f"-f {name}=KEY" for name in wanted or ["task_id"])
    raise InputError(
        *problems,
        f"if the file has names of its own, {_init_command(reader)} proposes a mapping; or give "
        f"one, with `fields` or {flags}. In navfit's names, your own data goes under `meta`",
    )


def _refuse_unmatched(paths: Sequence[Input], reader: RowReader) -> None:
    """Each mapped name must be in some row, and so must something that a router returned."""
    fields, source = reader.fields, reader.source
    unseen = {n: key for n, key in source.fields.items() if key in fields.written.values()}
    unseen = {n: key for n, key in unseen.items() if n in fields.written or n in fields.meta}
    id_name = "packet_task_id" if fields.holds == "packets" else "task_id"
    id_name = id_name if id_name in source.fields else "task_id"
    if fields.id != "task_id":
        unseen[id_name] = fields.id
    # Among packets in navfit's names, a key that should have been mapped is refused as unknown.
    answered = fields.holds == "tasks" or (fields.holds == "packets" and not source.fields)
    answers = fields.packet.own - fields.task.own
    mapped = [name.partition(".")[0] for name in fields.mapped]
    keys: dict[str, None] = {}
    absent: set[str] = set()
    where = None
    try:
        for row, where in _rows(paths, reader):  # noqa: B007
            seen = {name: has(row, key) for name, key in unseen.items()}
            seen |= {name: _has_parts(row, key) for name, key in unseen.items() if parts_of(key)}
            if fields.holds != "both" and id_name == "task_id" and "task_id" in row:
                seen["task_id"] = True  # the name is for the other file
            unseen = {name: key for name, key in unseen.items() if not seen[name]}
            absent |= {name for name in unseen if seen[name] is False}
            answered = answered or is_pair(row) or not answers.isdisjoint(mapped)
            answered = answered or not (answers & fields.native).isdisjoint(row)
            if answered and not unseen:
                return
            keys.update(dict.fromkeys(dotted_names(row) if len(keys) < 200 else ()))
    except InputError:
        return
    if where is None:
        return
    file = Origin(where.file)
    if messages := {name: key for name, key in unseen.items() if name in absent}:
        raise InputError(
            *(
                source.origin.problem(
                    f"no row of {file} has {key!r}; {choices(key, keys)}", "fields", n
                )
                for n, key in messages.items()
            )
        )
    if not answered and fields.holds == "packets":
        main = fields.packet.main
        raise file.error(f"no row has {main!r}; map it with -f {main}=KEY; {choices(main, keys)}")
    if not answered:
        raise file.error(
            f"no row has {fields.packet.main!r}, so these are tasks with nothing to score; name "
            f"the packets' file too, map it with -f {fields.packet.main}=KEY, or ask a router: "
            f"{_init_command(reader)[:-1]} --router NAME=COMMAND`"
        )


def _has_parts(row: Data, template: str) -> bool | None:
    found = {has(row, part) for part in parts_of(template)}
    return False if False in found else None if None in found else True


def dotted_names(value: object, depth: int = _NAME_STEPS) -> Iterator[str]:
    """The names that `fields` could give for a row's values."""
    for each in value[:3] if isinstance(value, list) else [value]:
        for key, inner in islice(each.items(), 100) if isinstance(each, dict) else ():
            yield str(key)
            if depth > 1:
                yield from (f"{key}.{name}" for name in dotted_names(inner, depth - 1))
