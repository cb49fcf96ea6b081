"""The `cases` loader: files that hold tasks and packets, and what their scoring must come to."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from navfit_core import Batch, InputError
from navfit_core.kit import Case, Origin, Problems, Source, Text, structure
from navfit_plugins.inputs.building import paired_trial
from navfit_plugins.inputs.files.sniff import format_of
from navfit_plugins.inputs.files.streams import peek
from navfit_plugins.inputs.formats.reading import read_document
from navfit_plugins.inputs.mapping.fields import is_pair, table

_CLAIMS = ("case_type", "expected_summary", "expected_task_statuses")
_CASE_KEY = re.compile(rf"""\b(benchmark|cases|{"|".join(_CLAIMS)})["']?\s*[:=.\]]""")
_DECIMAL = re.compile(r"-?[0-9]{1,20}\.[0-9]+")


@attrs.frozen
class _Benchmark:
    cases: list[Any]
    suite: Text = ""


def is_cases(source: Source) -> bool:
    """By the first file's outermost keys: a row may well have `cases` in its `meta`."""
    if source.fields or not source.paths or not _CASE_KEY.search(peek(source.paths[0], source)):
        return False
    if format_of(source.paths[0], source) not in ("json", "toml", "yaml"):
        return False
    try:
        document, _ = read_document(source.paths[0], source)
    except InputError:
        return False  # the `rows` loader meets the same problem
    if not isinstance(document, dict) or "task_id" in document:
        return False
    rows = document.get("cases")
    paired = isinstance(rows, list) and (not rows or any(map(is_pair, rows)))
    return paired or isinstance(document.get("benchmark"), dict) or any(map(document.get, _CLAIMS))


def cases(source: Source) -> Iterator[Batch]:
    """Case files, with planted expectations."""
    if not source.paths:
        raise source.origin.error("case files hold both sides; name them with `path`")
    problems = Problems()
    for path in source.paths:
        with problems.gather():
            yield _batch(path, source)
    problems.check()


def _batch(path: Path, source: Source) -> Batch:
    document, origin = read_document(path, source)
    case, inner = None, origin
    if "cases" not in table(document, origin):
        if "benchmark" not in document:
            raise origin.error("is required; it holds {suite, cases}", "benchmark")
        claims = {key: value for key, value in document.items() if key != "benchmark"}
        name = Path(path.name.removesuffix(".gz")).stem
        case = _with_numbers(structure({"case_id": name} | claims, Case, origin))
        document, inner = document["benchmark"], origin.at("benchmark")
    trials, problems = [], Problems()
    for index, row in enumerate(structure(document, _Benchmark, inner).cases):
        with problems.gather():
            trials.append(paired_trial(source, row, inner.at("cases", index)))
    problems.check()
    return Batch(trials, case=case, origin=Origin(origin.file, None, origin.locate))


def _with_numbers(case: Case) -> Case:
    """YAML's `0.50` is kept as text, in case it is an id. Among the figures it is none."""

    def figures(claims: dict[str, Any]) -> dict[str, Any]:
        texts = {key: value for key, value in claims.items() if isinstance(value, str)}
        return claims | {key: float(v) for key, v in texts.items() if _DECIMAL.fullmatch(v)}

    statuses = {task_id: figures(row) for task_id, row in case.expected_task_statuses.items()}
    summary = figures(case.expected_summary)
    return attrs.evolve(case, expected_summary=summary, expected_task_statuses=statuses)
