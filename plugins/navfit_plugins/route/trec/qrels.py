"""Relevance judgements, in any format, as tasks."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from copy import deepcopy
from functools import cache, partial
from pathlib import Path
from typing import TypeVar
from unicodedata import normalize

import attrs

from navfit_core import InputError
from navfit_core.kit import Notes, Origin, Problems, Rows, Source, counted, file_digest, structure
from navfit_plugins.inputs import Layout, decoded, line_blocks, peek, read_tasks
from navfit_plugins.route.model import Graded, Judgements, RouteTask
from navfit_plugins.route.trec.kinds import BINARY, customary_fields, is_nested, text_kind
from navfit_plugins.route.trec.nested import read_nested

Held = TypeVar("Held", Path, Path | Rows)
Judgement = tuple[str, str, str, int | None]
"""The query, the document and the grade, as written, and their line."""

# ASCII only, as in trec_eval: a no-break space is part of an id.
fields_of = re.compile(r"\S+", re.ASCII).findall


@attrs.frozen
class Qrels:
    tasks: dict[str, tuple[RouteTask, Origin]]
    notes: Notes


_last_read: dict[Hashable, Qrels] = {}


def cleaned(text: str) -> str:
    """In NFC, and without the byte-order marks of files that were joined."""
    return text if text.isascii() else normalize("NFC", text.replace("\ufeff", ""))


def _trec_lines(path: Path, source: Source, problems: Problems) -> Iterator[Judgement]:
    for block, first in line_blocks(path, source):
        text = cleaned(decoded(block, first))
        lines = map(str.split if text.isascii() else fields_of, text.split("\n"))
        for number, fields in enumerate(lines, first.line or 1):
            if not fields or fields[0][0] == "#":
                continue
            if len(fields) == 4:
                yield fields[0], fields[2], fields[3], number
            else:
                layout = "a qrels line has 4: query, iteration, document, grade"
                problem = f"has {counted(len(fields), 'field')}; {layout}"
                if len(fields) == 3 and number == 1:
                    problem += "; BEIR's three columns need the header query-id, corpus-id, score"
                problems.add(first._replace(line=number).error(problem))


def _nested_entries(path: Path | Rows, source: Source, _: Problems) -> Iterator[Judgement]:
    written = cache(lambda grade: str(float(grade)).removesuffix(".0"))
    for query, grades in read_nested(path, source, lambda grades: grades).items():
        for document, grade in grades.items():
            yield query, document, written(grade), None


def read_judgements(source: Source, layout: Layout) -> Qrels:
    first = source.task_inputs[0]
    if "expected_artifacts" in source.fields:
        return _from_rows(source, layout, may_have_prefixes=True)
    if is_nested(first, source):
        return read_qrels(source.task_inputs, source, _nested_entries)
    if text_kind(first, source):
        return _read_once(source)
    if fields := customary_fields(first, source, "qrels"):
        mapped = attrs.evolve(source, fields=fields | dict(source.fields))
        return _from_rows(mapped, layout, may_have_prefixes=False)
    if isinstance(first, Rows):
        return _from_rows(source, layout, may_have_prefixes=True)
    head = peek(first, source).lstrip()
    if source.fields or head.startswith(("{", "[", *BINARY)) or _names_tasks(first, head):
        return _from_rows(source, layout, may_have_prefixes=True)
    return read_qrels(source.tasks, source, _trec_lines)  # which names the lines that are wrong


def _read_once(source: Source) -> Qrels:
    """The systems of a comparison share their judgements, so those that were read last are kept."""
    try:
        key = source.encoding, source.limits, *((path, file_digest(path)) for path in source.tasks)
    except OSError:
        return read_qrels(source.tasks, source, _trec_lines)  # which names the file
    if (qrels := _last_read.get(key)) is None:
        _last_read.clear()
        qrels = _last_read[key] = read_qrels(source.tasks, source, _trec_lines)
    return Qrels(dict(qrels.tasks), deepcopy(qrels.notes))


def _names_tasks(path: Path, head: str) -> bool:
    suffixes = {".json", ".jsonl", ".csv", ".tsv", ".toml", ".yaml", ".yml"}
    return "expected" in head.lower() or not suffixes.isdisjoint(path.suffixes[-2:])


def _from_rows(source: Source, layout: Layout, *, may_have_prefixes: bool) -> Qrels:
    tasks: dict[str, tuple[RouteTask, Origin]] = {}
    problems, notes = Problems(), Notes()
    for task, origin in read_tasks(source, layout, notes):
        if task.task_id in tasks:
            problem = f"{task.task_id!r} is also the id of the task at {tasks[task.task_id][1]}"
            problems.add(origin.error(f"{problem}; rename one", "task_id"))
        tasks[task.task_id] = task, origin
    problems.check()
    if not tasks:
        raise Origin(str(source.task_inputs[0])).error(
            "has no judgement, so there is nothing to score"
        )
    ids = (id_ for task, _ in tasks.values() for id_ in task.expected_artifacts)
    if may_have_prefixes and any(id_.endswith("*") for id_ in ids):
        return Qrels(tasks, notes)
    return Qrels({id_: (_judged(task), at) for id_, (task, at) in tasks.items()}, notes)


def _judged(task: RouteTask) -> RouteTask:
    expected = task.expected_artifacts
    grades = expected.grades if isinstance(expected, Graded) else dict.fromkeys(expected, 1)
    return attrs.evolve(task, expected_artifacts=Judgements.of(grades))


def read_qrels(
    paths: Sequence[Held],
    source: Source,
    read: Callable[[Held, Source, Problems], Iterator[Judgement]],
) -> Qrels:
    queries: dict[str, tuple[dict[str, float], Origin]] = {}
    values: dict[str, float] = {}
    problems, notes = Problems(), Notes()
    for path in paths:
        at = partial(Origin, str(path))
        whole = at(None)
        for query, document, written, line in read(path, source, problems):
            try:
                if (grade := values.get(written)) is None:
                    grade = values[written] = structure(written, float, at(line), "grade")
                if query not in queries:
                    queries[query] = ({}, at(line) if line else whole)
                if (earlier := queries[query][0].setdefault(document, grade)) != grade:
                    problem = f"query {query!r} has already graded {document!r} as {earlier}"
                    raise at(line).error(f"{problem}; keep one", "grade")
            except InputError as error:
                problems.add(error)
    problems.check()
    if not queries:
        raise Origin(str(paths[0])).error("has no judgement, so there is nothing to score")
    if fractions := [written for written, grade in values.items() if grade % 1]:
        notes.warnings.append(
            f"some grades are fractions, such as {fractions[0]}; navfit keeps them, where "
            "trec_eval drops the fraction, and a grade under 1 is not relevant"
        )
    tasks = {
        query: (RouteTask(query, Judgements.of(grades)), origin)
        for query, (grades, origin) in queries.items()
    }
    return Qrels(tasks, notes)
