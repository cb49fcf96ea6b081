import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import click

from navfit_core.base.errors import InputError, Origin
from navfit_core.base.files import file_digest
from navfit_core.base.text import counted, listed, printable
from navfit_core.cli.shared import progress_bar, with_baseline, with_project
from navfit_core.engine.workers import Workers
from navfit_core.plugins.config import Use
from navfit_core.results.report import Report
from navfit_core.results.stored import read_json
from navfit_core.run.outputs import write_sinks
from navfit_core.run.project import Project


@click.command("verify", short_help="Recompute the records in a folder.")
@click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@with_project(files=True)
@with_baseline
def command(
    project: Project, suites: Sequence[str], folder: Path, baseline: str | Literal[False] | None
) -> int:
    """Recompute the records in DIR from the inputs, and name any that differ."""
    with tempfile.TemporaryDirectory() as scratch, progress_bar() as progress:
        sink = project.sink(Use("records", {"path": scratch}), Origin(""))
        workers = Workers(jobs=None, progress=progress)
        report = project.run(names=suites, baseline=baseline, workers=workers, reuse_capture=True)
        write_sinks(_as_signed(report, folder), [sink])
        fresh = sorted(Path(scratch).iterdir())
        if not any((folder / record.name).exists() for record in fresh):
            raise InputError(f"{folder}: holds no records; the `records` sink writes them")
        problems = [(record.name, _problem(folder / record.name, record)) for record in fresh]
    for name, problem in problems:
        click.echo(printable(f"{name}: {problem or 'matches'}"))
    wrong = sum(problem is not None for _, problem in problems)
    click.echo(
        f"FAIL: {counted(wrong, 'record')} not as recomputed"
        if wrong
        else "PASS: recomputed from the inputs"
    )
    return 1 if wrong else 0


def _as_signed(report: Report, folder: Path) -> Report:
    """The report under the versions that the records name: a later release may verify them."""
    try:
        stored = read_json(folder / "sign-off.json")
        signed = {key: stored[key] for key in ("navfit_version", "plugins")}
    except (InputError, KeyError, TypeError):
        return report
    if any(report.provenance[key] != value for key, value in signed.items()):
        click.echo("warning: the records were made with other versions or plugins", err=True)
    return Report(report.suites, {**report.provenance, **signed})


def _problem(stored: Path, fresh: Path) -> str | None:
    if not stored.exists():
        return "is missing"
    if stored.read_bytes() == fresh.read_bytes():
        return None
    try:
        was, now = read_json(stored), read_json(fresh)
    except InputError:
        return "is not JSON"
    if isinstance(was, dict) and was.get("format") == 1:
        differences = list(_differences(was, _in_format_1(now, was, stored.parent), ""))
        return f"differs in {listed(differences)}" if differences else None
    differences = list(_differences(was, now, ""))
    return f"differs in {listed(differences) or 'its layout, which changes its digest'}"


def _in_format_1(fresh: dict[str, Any], stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Format 1 lacks the counts that came later, and its config digest was of internals."""
    record = fresh | {"format": 1}
    if "records" in fresh:
        present = [name for name in fresh["records"] if (folder / name).is_file()]
        record["records"] = {name: file_digest(folder / name) for name in present}
        record["config_digest"] = stored.get("config_digest")
    for suite, earlier in zip(fresh.get("suites", ()), stored.get("suites") or (), strict=False):
        known = earlier.get("counts") if isinstance(earlier, dict) else None
        if isinstance(known, dict):
            suite["counts"] = {name: n for name, n in suite["counts"].items() if name in known}
    return record


def _differences(stored: Any, fresh: Any, where: str) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored | fresh:
            yield from _differences(stored.get(key), fresh.get(key), f"{where}.{key}".lstrip("."))
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, pair in enumerate(zip(stored, fresh, strict=True)):
            yield from _differences(*pair, f"{where}[{index}]")
    elif stored != fresh:
        yield where or "everything"
