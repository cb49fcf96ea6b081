"""What must accompany a published figure. It names no host and no user."""

from pathlib import Path
from typing import Any

import msgspec

from navfit_core import Report, SuiteReport
from navfit_core.kit import atomic_write, json_digest

SIDECAR_FORMAT = 1

_DECLARED = (
    "method_name",
    "dataset_version",
    "operating_point",
    "split_seed",
    "hardware_stack",
    "batch_size",
    "dtype",
    "determinism_flag",
    "calibration_decisions_hash",
)


def write_sidecar(report: Report, path: Path) -> None:
    commit = (report.provenance.get("git") or {}).get("commit")
    suites = {suite.name: _of(suite, commit) for suite in report.suites if not suite.cases}
    document = msgspec.json.encode({"format": SIDECAR_FORMAT, "suites": suites})
    with atomic_write(path) as file:
        file.write(msgspec.json.format(document, indent=2) + b"\n")


def _of(suite: SuiteReport, commit: str | None) -> dict[str, Any]:
    declared = suite.details.get("declared", {})
    tasks = sorted((task["task_id"], task["task_digest"]) for task in suite.tasks)
    return {name: declared.get(name) for name in _DECLARED} | {
        "seeds": suite.details.get("runs", {}).get("seeds", []),
        "commit_sha": commit,
        "dataset_content_hash": json_digest(tasks),
    }
