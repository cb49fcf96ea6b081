"""A BEIR folder: qrels/SPLIT.tsv, and the text of each query in queries.jsonl."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from navfit_core.kit import Id, Origin, Problems, Source, Text, choices, structure
from navfit_plugins.inputs import read_records
from navfit_plugins.route.trec.qrels import Judgement, Qrels, cleaned, read_qrels

_COLUMNS = ("query-id", "corpus-id", "score")


@attrs.frozen
class _Query:
    open_keys = True

    id: Id = attrs.field(metadata={"key": "_id"})
    text: Text = ""
    metadata: dict[str, Any] = attrs.Factory(dict)


def read_beir(source: Source, split: str | None) -> Qrels:
    files = [_split_of(path, split, source) if path.is_dir() else path for path in source.tasks]
    if split and files == list(source.tasks):
        raise source.origin.error("chooses a file in a folder, and `tasks` is a file", "split")
    qrels = read_qrels(files, source, _rows)
    folders = dict.fromkeys(file.parent.parent for file in files if file.parent.name == "qrels")
    texts = [folder / name for folder in folders for name in ("queries.jsonl", "queries.jsonl.gz")]
    texts = [path for path in texts if path.exists()]
    qrels.notes.inputs.update([*files, *texts])
    problems = Problems()
    for path in texts:
        for row, origin in read_records(path, source):
            with problems.gather():
                query = structure(row, _Query, origin)
                if query.id in qrels.tasks:
                    task, judged_at = qrels.tasks[query.id]
                    task = attrs.evolve(task, task_prompt=query.text, meta=query.metadata)
                    qrels.tasks[query.id] = task, judged_at
    problems.check()
    if source.live and (
        mute := [q for q, (task, _) in qrels.tasks.items() if not task.task_prompt]
    ):
        problem = f"query {mute[0]!r} has no text to ask the router; add it to queries.jsonl"
        raise qrels.tasks[mute[0]][1].error(problem)
    return qrels


def _split_of(folder: Path, split: str | None, source: Source) -> Path:
    files = sorted([*folder.glob("qrels/*.tsv"), *folder.glob("qrels/*.tsv.gz")])
    splits = {file.name.rpartition(".tsv")[0]: file for file in files}
    if not splits:
        raise Origin(str(folder)).error("has no qrels/*.tsv, so it is not a BEIR folder")
    name = split or (next(iter(splits)) if len(splits) == 1 else "test")
    if name not in splits:
        problem = f"{folder.name} has no qrels/{name}.tsv; name a split: {choices(name, splits)}"
        raise source.origin.error(problem, "split")
    return splits[name]


def _rows(path: Path, source: Source, problems: Problems) -> Iterator[Judgement]:
    # As mapped fields, the columns are found under any title, order or letter case.
    mapped = attrs.evolve(source, fields={f"meta.{name}": name for name in _COLUMNS})
    for row, origin in read_records(path, mapped):
        if not isinstance(row, dict) or not all(name in row for name in _COLUMNS):
            raise Origin(str(path)).error(f"BEIR's qrels have the header {', '.join(_COLUMNS)}")
        query, document, grade = cells = [cleaned(str(row[name]).strip()) for name in _COLUMNS]
        if all(cells):
            yield query, document, grade, origin.line
        else:
            problems.add(
                origin.error("is empty; fill it, or drop the row", _COLUMNS[cells.index("")])
            )
