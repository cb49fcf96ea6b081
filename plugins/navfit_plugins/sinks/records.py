"""Four records of a run that can be published: they hold no prompt, command or packet text."""

import hashlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec

from navfit_core import Report, SuiteReport
from navfit_core.kit import atomic_write

RECORDS_FORMAT = 2

_CASE_FIELDS = (
    "case_id",
    "case_type",
    "status",
    "expectation_met",
    "observed_ok",
    "observed_failure_kinds",
)


def records(report: Report, *, path: Path = Path("navfit-out/records")) -> None:
    """A folder with result, board, validation and sign-off, for `navfit verify`."""
    provenance = report.provenance
    boards = [_board(suite) for suite in report.suites]
    cases = [
        [{name: getattr(case, name) for name in _CASE_FIELDS} for case in s.cases]
        for s in report.suites
    ]
    results = [board | {"cases": rows} for board, rows in zip(boards, cases, strict=True)]
    signed = {name: provenance[name] for name in ("navfit_version", "plugins")}
    accepted = report.verdict == "pass" and not any(suite.partial for suite in report.suites)
    files = {
        "result.json": _record(report, "result", suites=results),
        "board.json": _record(report, "board", suites=boards),
        "sign-off.json": _record(report, "sign-off", accepted=accepted, **signed),
    }
    files["validation.json"] = _record(
        report,
        "validation",
        config_digest=provenance["config_digest"],
        inputs=provenance["inputs"],
        records={name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
    )
    # All four are written before any replaces its forerunner.
    with ExitStack() as stack:
        for name, data in files.items():
            file = stack.enter_context(atomic_write(path / name))
            file.write(data)
            file.flush()


def _board(suite: SuiteReport) -> dict[str, Any]:
    counts = {
        name: v
        for name, v in suite.summary.items()
        if name.endswith("_count") and isinstance(v, int)
    }
    if suite.cases:
        counts["case_count"] = len(suite.cases)
        counts["observed_ok_count"] = sum(case.observed_ok for case in suite.cases)
    if suite.partial:
        counts["left_out_count"] = suite.partial.whole_count - len(suite.tasks)
    return {"name": suite.name, "family": suite.family, "verdict": suite.verdict, "counts": counts}


def _record(report: Report, name: str, **content: Any) -> bytes:
    scope = {
        "recomputed": "each task's measures and verdict, from its packet and not from any claim",
        "packets": sorted({suite.packets for suite in report.suites}),
        "does_not_establish": [
            "that recorded packets and timings are what the router really produced",
            "that the tasks' expectations are right or complete",
            "how the router does on any other task",
        ],
    }
    record = {
        "format": RECORDS_FORMAT,
        "record": name,
        "verdict": report.verdict,
        **content,
        "scope": scope,
    }
    return msgspec.json.format(msgspec.json.encode(record), indent=2) + b"\n"
