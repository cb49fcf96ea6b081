"""Reads a stored report, and refuses one whose summary does not follow from its rows."""

import hashlib
import math
from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO, Literal

import attrs
import msgspec

from navfit_core.base.errors import NavfitError, Origin, Problems
from navfit_core.base.files import first_bytes, read_bytes
from navfit_core.base.secrets import Secrets
from navfit_core.base.structure import structure
from navfit_core.base.text import decode_text
from navfit_core.model.choice import Choice
from navfit_core.model.family import Family
from navfit_core.model.records import Scorer
from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Figure
from navfit_core.plugins.registry import Registry
from navfit_core.results.columns import Results, results_of
from navfit_core.results.decoding import decoded
from navfit_core.results.hiding import hide_in_stored
from navfit_core.results.report import REPORT_FORMAT, ROW_INDENT, Report, tasks_digest
from navfit_core.results.spool import Spool, lines_of
from navfit_core.results.summary import summarise
from navfit_core.results.versions import refuse_newer

WHOLE_LIMIT = 256 << 20
"""The most bytes of a stored file that are held at once. Rows on lines of their own are not."""
CHUNK = 1000
_BLOCK_BYTES = 1 << 20
_REMEDY = "the report was edited or damaged; make it again"
_TOO_LARGE = (
    f"holds more than {WHOLE_LIMIT >> 20} MB besides rows on lines of their own; "
    "use the report as navfit wrote it, or the baseline from `navfit accept`"
)
_OPENINGS = (b'{\n "format"', b'{\r\n "format"')
_ROW_START = ROW_INDENT + b'{"task_id":'
_DEBT_START = ROW_INDENT + b'{"debt_id":'


@attrs.frozen
class _Report:
    format: Literal[1, 2]
    verdict: str
    provenance: dict[str, Any]
    suites: list[dict[str, Any]]
    ranking: list[dict[str, Any]] = attrs.Factory(list)
    pairs: list[dict[str, Any]] = attrs.Factory(list)
    choice: dict[str, Any] | None = None


@attrs.frozen
class Document:
    """A JSON file. A suite's rows are in a spool, whose number stands in their place."""

    data: Any
    origin: Origin
    spools: list[Spool]
    debt_lines: int

    @property
    def is_report(self) -> bool:
        return isinstance(self.data, dict) and "format" in self.data and "suites" in self.data


def read_json(path: Path) -> Any:
    return _parsed(read_bytes(path), Origin(str(path)))


def _parsed(data: bytes, origin: Origin) -> Any:
    try:
        return msgspec.json.decode(decode_text(data, origin.file))
    except (msgspec.DecodeError, RecursionError) as error:
        raise origin.error(f"is not a JSON report: {error}") from None


def read_document(path: Path) -> Document:
    origin = Origin(str(path.absolute()))
    try:
        with path.open("rb", buffering=1 << 20) as file:
            if path.stat().st_size > WHOLE_LIMIT and not first_bytes(path).startswith(_OPENINGS):
                raise origin.error(_TOO_LARGE)
            return _split(file, origin)
    except OSError as error:
        raise origin.error(f"cannot be read: {error.strerror}") from None


def _split(file: BinaryIO, origin: Origin) -> Document:
    head, debt_lines = bytearray(), 0
    spools: list[Spool] = []
    in_rows = False
    while block := file.read(_BLOCK_BYTES) + file.readline(WHOLE_LIMIT):
        for start, run in groupby(lines_of(block), itemgetter(slice(len(_ROW_START)))):
            is_rows = start == _ROW_START and (in_rows or b'"tasks": [' in head[-12:])
            if is_rows and not in_rows:
                head += b"%d" % len(spools)
                spools.append(Spool())
            in_rows = is_rows
            if is_rows:
                rows = [line.strip(b" ,\r\n") for line in run]
                spools[-1].append(b"\n".join([*rows, b""]), len(rows))
            elif start == _DEBT_START:
                debt_lines += len(list(run))
            else:
                head += b"".join(run)
        if len(head) > WHOLE_LIMIT or len(block) > WHOLE_LIMIT:
            raise origin.error(_TOO_LARGE)
    return Document(_parsed(bytes(head), origin), origin, spools, debt_lines)


def report_from(document: Document, registry: Registry) -> Report:
    origin = document.origin
    if not document.is_report:
        raise origin.error("is not a navfit report; write one with `navfit run --json`")
    refuse_newer(document.data["format"], REPORT_FORMAT, origin)
    stored = structure(document.data, _Report, origin)
    suites = [_suite(stored, number, document, registry) for number in range(len(stored.suites))]
    choice = None
    if stored.choice is not None:
        whole = stored.choice | {"ranking": stored.ranking, "pairs": stored.pairs}
        choice = structure(whole, Choice, origin, "choice")
    report = Report(suites, stored.provenance, choice)
    names = {suite.name for suite in suites}
    if len(names) < max(1, len(suites)) or report.verdict != stored.verdict:
        raise origin.error(f"its suites do not add up to its verdict: {_REMEDY}")
    listed = sum(len(data["debt"]) for data in stored.suites if isinstance(data.get("debt"), list))
    if listed + document.debt_lines != sum(s.summary["debt_candidate_count"] for s in suites):
        raise origin.error(f"its debt does not follow from its rows: {_REMEDY}")
    return report


def _suite(stored: _Report, number: int, document: Document, registry: Registry) -> SuiteReport:
    data, origin = stored.suites[number], document.origin
    groups = {
        key.removesuffix("_metrics"): v for key, v in data.items() if key.endswith("_metrics")
    }
    apart = {"tasks", "tasks_digest", "debt", *(f"{label}_metrics" for label in groups)}
    head = {key: value for key, value in data.items() if key not in apart}
    suite = structure(head | {"groups": groups}, SuiteReport, origin, "suites", number)
    family = registry.find(Family, suite.family, suite.family, origin).record
    if stored.format == 1:
        suite = _with_present_figures(suite, registry)
    try:
        spool = _spool_of(data.get("tasks"), document.spools)
        results = attrs.evolve(
            decoded(spool, suite.scoring.figures, groups), detailed=stored.format > 1
        )
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise origin.error(f"suite {suite.name!r} has a bad row ({error}): {_REMEDY}") from None
    suite = attrs.evolve(suite, tasks=results, view=family.view)
    problems = Problems()
    for problem in _contradictions(suite, data.get("tasks_digest")):
        problems.add(origin.error(f"suite {suite.name!r}: {problem}: {_REMEDY}"))
    problems.check()
    return hide_in_stored(suite, Secrets.of(), family)


def _spool_of(tasks: object, spools: list[Spool]) -> Spool:
    """The rows that were set aside or, in a file that was reformatted, those left in place."""
    if not isinstance(tasks, list):
        raise ValueError("its tasks are not a list")
    if len(tasks) == 1 and type(tasks[0]) is int and 0 <= tasks[0] < len(spools):
        return spools[tasks[0]]
    spool, rows = Spool(), iter(tasks)
    while chunk := list(islice(rows, CHUNK)):
        for row in chunk:
            if isinstance(row, dict):  # last, where the gate's next decision takes its place
                row["fails_run"] = row.pop("fails_run", False)
        spool.append(msgspec.json.Encoder().encode_lines(chunk), len(chunk))
    return spool


def _with_present_figures(suite: SuiteReport, registry: Registry) -> SuiteReport:
    """Format 1 left it to the family how a figure is taken; now its scorer declares that."""
    declared: dict[str, Figure] = {}
    for use in suite.scoring.scorers:
        try:
            scorer = registry.find(Scorer, str(use.get("use")), suite.family, Origin("")).record
        except NavfitError:
            continue
        declared |= {figure.name: figure for figure in scorer.figures}
    figures = [declared.get(figure.name, figure) for figure in suite.scoring.figures]
    return attrs.evolve(suite, scoring=attrs.evolve(suite.scoring, figures=figures))


def _contradictions(suite: SuiteReport, digest: object) -> Iterator[str]:
    results = results_of(suite)
    for name, value in summarise(results, suite.scoring.figures).items():
        stored = suite.summary.get(name)
        if name == "censored" and isinstance(stored, list):  # a study lists figures of its own
            stored = [f.name for f in suite.scoring.figures if f.name in stored]
        numbers = isinstance(stored, int | float) and isinstance(value, int | float)
        filled = value is None and stored == 0  # as a family does for a count over no task
        if stored != value and not filled and not (numbers and math.isclose(stored or 0, value)):
            yield f"its summary has {name} {stored}, and its rows give {value}"
    if len(set(results.keys() if results.case_ids else results.ids)) < len(results):
        yield "a task is listed twice"
    if digest != (tasks_digest(results) if results.detailed else _digest_of_format_1(results)):
        yield "its tasks do not match their digest"


def _digest_of_format_1(results: Results) -> str:
    digest = hashlib.sha256()
    for row in results:
        findings = [(f["policy"], f["status"], f["kind"], f["missing"]) for f in row.findings]
        digest.update(msgspec.json.encode([*row.key, row["task_digest"], findings]))
    return digest.hexdigest()
