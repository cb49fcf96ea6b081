"""A suite at one revision, as columns, from a baseline's text or from a report."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count, repeat
from typing import Any, Literal

import attrs
import msgspec
import numpy as np
from numpy.typing import NDArray

from navfit_core.base.errors import Origin
from navfit_core.base.structure import structure
from navfit_core.base.text import listed
from navfit_core.gate.baseline import check_header
from navfit_core.model.report import Scoring, SuiteReport
from navfit_core.results.columns import Flags, Floats, Indices, results_of
from navfit_core.results.findings import PASS, STATUSES, decode_findings, is_unanswered

Codes = NDArray[np.int64]


@attrs.frozen(eq=False)
class Tasks:
    """A value for each task in every column. Names are held as their hashes."""

    suites: Codes
    ids: Codes
    identities: Codes
    passed: Flags
    findings: NDArray[np.object_]
    failing: Floats
    unanswered: Flags
    measures: dict[str, Floats]

    def __len__(self) -> int:
        return len(self.ids)

    def column(self, measure: str) -> Floats:
        return self.measures[measure] if measure in self.measures else np.full(len(self), np.nan)

    def at(self, chosen: Indices | Flags) -> "Tasks":
        return Tasks(
            self.suites[chosen],
            self.ids[chosen],
            self.identities[chosen],
            self.passed[chosen],
            self.findings[chosen],
            self.failing[chosen],
            self.unanswered[chosen],
            {name: column[chosen] for name, column in self.measures.items()},
        )

    def followed_by(self, other: "Tasks") -> "Tasks":
        return Tasks(
            np.concatenate([self.suites, other.suites]),
            np.concatenate([self.ids, other.ids]),
            np.concatenate([self.identities, other.identities]),
            np.concatenate([self.passed, other.passed]),
            np.concatenate([self.findings, other.findings]),
            np.concatenate([self.failing, other.failing]),
            np.concatenate([self.unanswered, other.unanswered]),
            {
                name: np.concatenate([self.column(name), other.column(name)])
                for name in self.measures | other.measures
            },
        )


def _codes(texts: Iterable[str | None]) -> Codes:
    return np.fromiter(map(hash, texts), np.int64)


NO_TASKS = Tasks(
    suites=_codes(()),
    ids=_codes(()),
    identities=_codes(()),
    passed=np.zeros(0, bool),
    findings=np.zeros(0, object),
    failing=np.zeros(0),
    unanswered=np.zeros(0, bool),
    measures={},
)


@attrs.frozen(kw_only=True, eq=False)
class State:
    """One suite."""

    name: str
    scoring: Scoring
    tasks: Tasks
    timings: dict[str, float]
    """Figures of time, which the baseline has only for the whole suite."""
    verdict: str
    """Where one task is followed, its status and what is wrong with it."""


def state_of(suite: SuiteReport, task_id: str | None) -> State:
    results, verdict = results_of(suite), ""
    tasks = Tasks(
        _codes(repeat(suite.name, len(results))),
        _codes(results.ids),
        _codes(results.identities),
        np.equal(results.sufficiency, PASS),
        np.array(results.findings, object),
        results.failing,
        results.unanswered,
        results.measures,
    )
    if task_id in results.ids:
        at = results.ids.index(task_id)
        verdict = _verdict(STATUSES[results.sufficiency[at]], results.findings[at])
    timings = _timings(suite.scoring, suite.summary)
    return State(
        name=suite.name, scoring=suite.scoring, tasks=tasks, timings=timings, verdict=verdict
    )


def _timings(scoring: Scoring, summary: dict[str, Any]) -> dict[str, float]:
    names = [f.name for f in scoring.figures if f.axis == "latency" and f.better != "neither"]
    return {
        name: summary[name]
        for name in names
        if isinstance(summary.get(name), int | float) and name not in summary.get("censored", ())
    }


def _verdict(status: str, findings: bytes) -> str:
    wrong = [
        f"{finding.kind} {listed([*finding.missing, *finding.hits], 3)}".strip()
        for finding in decode_findings(findings)
    ]
    return f"{status}: {'; '.join(wrong)}" if wrong else status


class _Line(msgspec.Struct, gc=False):
    """A suite's line or a task's."""

    suite: str
    task_id: str | None = None
    case_id: str | None = None
    task_digest: str | None = None
    sufficiency_status: Literal["pass", "fail", "unavailable"] | None = None
    findings: msgspec.Raw = msgspec.Raw()
    repeat_count: int = 1
    repeat_pass_count: int = 0
    measures: dict[str, float | None] = {}
    summary: dict[str, Any] | None = None
    scoring: msgspec.Raw = msgspec.Raw()


_decode = msgspec.json.Decoder(_Line).decode


@attrs.define
class BaselineReader:
    """Reads revisions in turn, and decodes only the lines that the one before did not have.

    Figures follow from the tasks' lines, since a merge may have left the summary behind.
    """

    task_id: str | None
    _places: dict[bytes, int] = attrs.Factory(dict)
    _tasks: Tasks = NO_TASKS
    _scorings: dict[bytes, Scoring] = attrs.Factory(dict)
    _verdicts: dict[str, str] = attrs.Factory(dict)

    def read(self, text: bytes, origin: Origin) -> list[State]:
        """Raises an InputError for a damaged revision, and is then as it was before."""
        try:
            return self._read(text.removeprefix(b"\xef\xbb\xbf"), origin)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            if b"\n=======" in text:
                raise origin.error("holds a merge conflict") from None
            raise origin.error(f"is damaged ({error})") from None

    def _read(self, text: bytes, origin: Origin) -> list[State]:
        header, *lines = list(filter(bytes.strip, text.split(b"\n"))) or [b""]
        check_header(msgspec.json.decode(header), origin)
        places = np.fromiter(map(self._places.get, lines, repeat(-1)), np.intp, len(lines))
        fresh = np.flatnonzero(places < 0)
        decoded = [_decode(lines[at]) for at in fresh.tolist()]
        is_task = [line.task_id is not None and line.case_id is None for line in decoded]
        added = list(compress(decoded, is_task))
        places[fresh[np.array(is_task, bool)]] = len(self._tasks) + np.arange(len(added))
        tasks = self._tasks.followed_by(_tasks_of(added)).at(places[places >= 0])
        verdicts = self._verdicts | {
            line.suite: _verdict(line.sufficiency_status or "", bytes(line.findings))
            for line in added
            if line.task_id == self.task_id
        }
        heads = {line.suite: line for line in decoded if line.task_id is None}
        if not heads or not np.isin(tasks.suites, _codes(heads)).all():
            raise ValueError("a suite has no summary")
        states = list(self._states(list(heads.values()), tasks, verdicts, origin))
        self._places = dict(zip(compress(lines, (places >= 0).tolist()), count()))
        self._tasks, self._verdicts = tasks, verdicts
        return states

    def _states(
        self, heads: Sequence[_Line], tasks: Tasks, verdicts: dict[str, str], origin: Origin
    ) -> Iterator[State]:
        for head in heads:
            own = tasks if len(heads) == 1 else tasks.at(tasks.suites == hash(head.suite))
            if not np.diff(np.sort(own.ids)).all():
                raise ValueError("a task is listed twice")
            if (written := bytes(head.scoring)) not in self._scorings:
                self._scorings[written] = structure(msgspec.json.decode(written), Scoring, origin)
            scoring = self._scorings[written]
            if len(own):  # a suite of planted cases has none
                yield State(
                    name=head.suite,
                    scoring=scoring,
                    tasks=own,
                    timings=_timings(scoring, head.summary or {}),
                    verdict=verdicts.get(head.suite, ""),
                )


def _tasks_of(lines: Sequence[_Line]) -> Tasks:
    if not all(line.task_digest and line.sufficiency_status for line in lines):
        raise ValueError("a task has no identity or no status")
    measures = [line.measures for line in lines]
    findings = [bytes(line.findings) for line in lines]
    return Tasks(
        _codes([line.suite for line in lines]),
        _codes([line.task_id for line in lines]),
        _codes([line.task_digest for line in lines]),
        np.array([line.sufficiency_status == "pass" for line in lines], bool),
        np.array(findings, object),
        np.array([1 - line.repeat_pass_count / max(line.repeat_count, 1) for line in lines]),
        np.array([is_unanswered(decode_findings(each)) for each in findings], bool),
        {
            name: np.array([each.get(name) for each in measures], float)
            for name in set().union(*measures)
        },
    )
