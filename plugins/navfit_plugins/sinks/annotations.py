"""GitHub's annotations, which put a failure on its task's line."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from navfit_core import Report, SuiteReport
from navfit_core.kit import Origin, atomic_write, printable, without_commands
from navfit_plugins.sinks import wording
from navfit_plugins.sinks.earlier import is_replaceable

_MOST_CHARACTERS = 1000


def annotations(report: Report, *, path: Path = Path("navfit-out/annotations.txt")) -> None:
    """Workflow commands for the worst tasks that fail the run. A GitHub step prints the file."""
    with atomic_write(path) as file:
        file.writelines(line for suite in report.suites for line in _of_suite(suite))


def annotations_error(lines: Sequence[str], *, path: Path) -> None:
    if is_replaceable(path, b"::error ") or not path.stat().st_size:
        with atomic_write(path) as file:
            file.write(_command("navfit could not evaluate", lines))


def _of_suite(suite: SuiteReport) -> Iterator[bytes]:
    failed = [check.message for check in suite.checks if check.passed is False]
    if not failed:
        return
    yield _command(f"navfit: {suite.name}", failed)
    blamed = {task.key for task in suite.tasks if task.get("fails_run")}
    for failure in suite.failures:
        if (failure.case_id, failure.task_id) in blamed or failure.kind == "absent":
            name = wording.task_name(failure.case_id, failure.task_id)
            lines = [f"{failure.kind}: {failure.reason}", *filter(None, [failure.hint])]
            origin = suite.origin_of(failure.case_id, failure.task_id)
            yield _command(f"{suite.name}: {name}", lines, origin)


def _command(title: str, lines: Sequence[str], origin: Origin | None = None) -> bytes:
    properties = dict(_place(origin)) if origin else {}
    properties["title"] = title
    written = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::error {written}::{'%0A'.join(map(_escaped, lines))}\n".encode()


def _escaped(text: str) -> str:
    line = printable(wording.clipped(text, _MOST_CHARACTERS))
    return without_commands(line.encode()).decode().replace("%", "%25")


def _place(origin: Origin) -> Iterator[tuple[str, str]]:
    """GitHub names a file from the repository's top, and knows no other."""
    top = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
    if origin.file and (file := Path(origin.file).resolve()).is_relative_to(top):
        yield "file", file.relative_to(top).as_posix()
        if origin.line and origin.unit == "line":
            yield "line", str(origin.line)
