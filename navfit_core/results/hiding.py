"""Where secrets leave a suite's results, before the gate, any sink or any command sees them."""

from collections.abc import Iterator
from typing import Any

import attrs
import msgspec

from navfit_core.base.secrets import Secrets
from navfit_core.model.family import Family
from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Row
from navfit_core.results.columns import Labels, Results, as_label, results_of
from navfit_core.results.findings import StoredFinding, encode_findings
from navfit_core.results.spool import Spool

_FIXED_WORDS = ("_status", "_kind", "_digest")


def hide_in_batch(
    results: Results, rows: bytes, secrets: Secrets, family: Family
) -> tuple[Results, bytes]:
    """`rows` are those of `results` as JSON Lines, where the run keeps them."""
    findings, worst = list(results.findings), dict(results.worst_rows)
    if secrets.may_be_in(rows):
        rows = _hidden_lines(rows.splitlines(), 0, findings, secrets, family)
    if secrets.may_be_in(b"".join(worst.values())):
        for index, line in worst.items():
            worst[index] = msgspec.json.encode(_hidden_row(line, secrets, family))
    labels = _hidden_labels(results, secrets, family)
    return attrs.evolve(results, findings=findings, worst_rows=worst, labels=labels), rows


def hide_in_stored(suite: SuiteReport, secrets: Secrets, family: Family) -> SuiteReport:
    """Whatever wrote the report may have known fewer secrets."""
    results = results_of(suite)
    rows, findings = results.rows, list(results.findings)
    if rows and any(secrets.may_be_in(block) for _, block in rows.blocks()):
        spool = Spool()
        for indices, block in rows.blocks():
            lines = _hidden_lines(block.splitlines(), indices.start, findings, secrets, family)
            spool.append(lines, len(indices))
        rows = spool
    labels = _hidden_labels(results, secrets, family)
    groups = {
        label: groups if label in family.labels else secrets.hide(groups)
        for label, groups in suite.groups.items()
    }
    results = attrs.evolve(results, rows=rows, findings=findings, labels=labels)
    return hide_in_summary(attrs.evolve(suite, tasks=results, groups=groups), secrets)


def hide_in_summary(suite: SuiteReport, secrets: Secrets) -> SuiteReport:
    """In what is said of the suite as a whole."""
    details = suite.details
    if secrets.may_be_in(encoded := msgspec.json.encode(details, enc_hook=str)):
        details = secrets.hide(msgspec.json.decode(encoded))
    return attrs.evolve(
        suite,
        warnings=secrets.hide(suite.warnings),
        details=details,
        cases=[attrs.evolve(case, reason=secrets.hide(case.reason)) for case in suite.cases],
        checks=[attrs.evolve(check, message=secrets.hide(check.message)) for check in suite.checks],
    )


def _hidden_lines(
    lines: list[bytes], first: int, findings: list[bytes], secrets: Secrets, family: Family
) -> bytes:
    """Also brings the tasks' `findings`, which start at `first`, into line with their rows."""
    hidden = list(lines)
    for index in secrets.places_in(lines):
        row = _hidden_row(lines[index], secrets, family)
        hidden[index] = msgspec.json.encode(row)
        stored = msgspec.convert(row["findings"], list[StoredFinding])
        findings[first + index] = encode_findings(stored)
    return b"\n".join([*hidden, b""])


def _hidden_row(line: bytes, secrets: Secrets, family: Family) -> Row:
    """The names that the gate pairs and compares are the task's own, and stay as they are."""
    row: Row = msgspec.json.decode(line)
    names = [row["task_id"], row.get("case_id") or "", *family.asks(row)]
    names += family.evidence(row) if family.evidence else ()
    names += [name for finding in row["findings"] for name in finding["missing"]]
    together = "\n".join(names)
    # A family may make such a name of several of the row's texts.
    keep = {*names, *(text for text in _texts_in(row) if text in together)}
    for key, value in row.items():
        if key != "findings" and key not in family.labels and not key.endswith(_FIXED_WORDS):
            row[key] = secrets.hide(value, keep)
    for finding in row["findings"]:
        for key in finding.keys() & {"message", "hits"}:
            finding[key] = secrets.hide(finding[key], keep)
    return row


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    elif isinstance(value, dict):
        yield from _texts_in([*value, *value.values()])


def _hidden_labels(results: Results, secrets: Secrets, family: Family) -> dict[str, Labels]:
    hidden = dict(results.labels)
    for name, labels in results.labels.items():
        if name not in family.labels and secrets.may_be_in(msgspec.json.encode(labels.values)):
            values = [as_label(secrets.hide(value)) for value in labels.values]
            hidden[name] = Labels.of(values[code] for code in labels.codes.tolist())
    return hidden
