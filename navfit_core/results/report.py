"""A whole run's report, and its JSON."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO, ClassVar

import attrs
import msgspec
import numpy as np

from navfit_core.model.choice import Choice
from navfit_core.model.gate import Verdict
from navfit_core.model.report import SuiteReport, debts_of
from navfit_core.results.columns import Results, results_of
from navfit_core.results.findings import FAIL
from navfit_core.results.spool import lines_of

REPORT_FORMAT = 2
ROW_INDENT = b"    "
_ENDINGS = (b',"fails_run":false}', b',"fails_run":true}')
_STORED_ENDINGS = tuple(ending + b"\n" for ending in _ENDINGS)


@attrs.frozen
class Report:
    """The results of a run."""

    suites: Sequence[SuiteReport]
    """In the config's order."""
    provenance: Mapping[str, Any]
    """Versions, digests of the inputs, and the commit."""
    choice: Choice | None = None
    """The ranking, where `navfit compare` chose among its suites."""
    format: ClassVar[int] = REPORT_FORMAT
    """The version of the JSON that this release writes."""

    @property
    def verdict(self) -> Verdict:
        """The worst of the suites' verdicts. A choice among them gates nothing."""
        if self.choice:
            return "measured"
        order: tuple[Verdict, ...] = ("fail", "no_verdict", "pass", "measured")
        return min((suite.verdict for suite in self.suites), key=order.index, default="fail")

    @property
    def passed(self) -> bool:
        """Whether the command line exits 0: the verdict is `pass`, or nothing was gated."""
        return self.verdict in ("pass", "measured")

    def _head(self) -> dict[str, Any]:
        head = {"format": REPORT_FORMAT, "verdict": self.verdict, "provenance": self.provenance}
        if self.choice:
            choice = msgspec.json.decode(msgspec.json.encode(self.choice))
            head |= {
                "ranking": choice.pop("ranking"),
                "pairs": choice.pop("pairs"),
                "choice": choice,
            }
        return head

    def to_dict(self) -> dict[str, Any]:
        """The report as the `json` sink writes it."""
        suites = [
            msgspec.json.decode(msgspec.json.encode(_head_of(suite)))
            | {"tasks": [task.to_dict() for task in suite.tasks], "debt": suite.debt}
            for suite in self.suites
        ]
        return self._head() | {"suites": suites}

    def write_json(self, file: BinaryIO) -> None:
        """Writes `to_dict()` with a line for each task, never holding them all in memory."""
        file.write(_opened(self._head(), b"") + b',\n "suites": [')
        for number, suite in enumerate(self.suites):
            file.write((b",\n  " if number else b"\n  ") + _opened(_head_of(suite), b"  "))
            _write_list(file, b"tasks", row_lines(suite))
            _write_list(file, b"debt", _debt_lines(suite))
            file.write(b"\n  }")
        file.write(b"\n ]\n}\n")


def row_lines(suite: SuiteReport) -> Iterator[list[bytes]]:
    """The suite's rows as JSON, some at a time, with the gate's decision spliced into each."""
    results = results_of(suite)
    for indices, block in results.blocks():
        lines = lines_of(block)
        if results.fails_run is None:
            yield [line[:-1] for line in lines]
            continue
        if block.endswith(_STORED_ENDINGS):  # with the decision that a stored report had
            lines = [line[: line.rindex(b",")] + b"}\n" for line in lines]
        flags = results.fails_run[indices.start : indices.stop].tolist()
        yield [line[:-2] + _ENDINGS[flag] for line, flag in zip(lines, flags, strict=True)]


def _debt_lines(suite: SuiteReport) -> Iterator[list[bytes]]:
    results, view = results_of(suite), suite.view
    names = ["task_id", "case_id", "sufficiency_status", "sufficiency_failure_kind"]
    names += ["latency_status", *(name for each in view.debt_fields.values() for name in each)]
    # Only these fields are decoded, which is a fifth of the work.
    decode = msgspec.json.Decoder(_typed_dict(names)).decode
    encode = msgspec.json.Encoder().encode
    indebted = (results.sufficiency >= FAIL) | (results.latency >= FAIL)
    for indices, block in results.blocks():
        chosen = np.flatnonzero(indebted[indices.start : indices.stop]).tolist()
        lines = lines_of(block)
        yield [encode(debt) for at in chosen for debt in debts_of(decode(lines[at]), view)]


def _typed_dict(names: Sequence[str]) -> Any:
    from typing import TypedDict

    make: Any = TypedDict
    return make("Fields", dict.fromkeys(names, Any), total=False)


def _write_list(file: BinaryIO, key: bytes, blocks: Iterator[list[bytes]]) -> None:
    file.write(b',\n   "%s": [' % key)
    between, lead = b",\n" + ROW_INDENT, b"\n" + ROW_INDENT
    for lines in filter(None, blocks):
        file.write(lead)
        file.write(between.join(lines))
        lead = between
    file.write(b"\n   ]")


def tasks_digest(results: Results) -> str:
    """A seal on what a baseline excuses. Reformatting the JSON keeps it."""
    digest = hashlib.sha256(msgspec.json.encode([results.case_ids, results.ids]))
    digest.update(",".join(results.identities).encode())
    digest.update(b"\n".join(results.findings))
    return digest.hexdigest()


def _head_of(suite: SuiteReport) -> dict[str, Any]:
    """The suite without its tasks and debt."""
    head = {
        field.name: getattr(suite, field.name)
        for field in attrs.fields(SuiteReport)
        if field.metadata.get("stored", True) and field.name != "groups"
    }
    head |= {f"{label}_metrics": group for label, group in suite.groups.items()}
    return head | {"tasks_digest": tasks_digest(results_of(suite))}


def _opened(table: Mapping[str, Any], indent: bytes) -> bytes:
    """The object as indented JSON, less its closing brace."""
    text = msgspec.json.format(msgspec.json.encode(table), indent=1)
    return text[:-2].replace(b"\n", b"\n" + indent)
