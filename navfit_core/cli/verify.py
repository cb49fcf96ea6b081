import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from navfit_core.base.errors import InputError, Origin
from navfit_core.base.text import counted, listed, printable
from navfit_core.cli.shared import progress_bar, with_project
from navfit_core.engine.workers import Workers
from navfit_core.model.report import Report
from navfit_core.plugins.config import Use
from navfit_core.results.stored import read_json
from navfit_core.run.outputs import write_sinks
from navfit_core.run.project import Project


@click.command("verify", short_help="Recompute the records in a folder.")
@click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@with_project(files=True)
@click.option("--baseline", type=Path, metavar="REPORT", help="The baseline that the run had.")
def command(project: Project, suites: Sequence[str], folder: Path, baseline: Path | None) -> int:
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
        differences = list(_differences(read_json(stored), read_json(fresh), ""))
    except InputError:
        return "is not JSON"
    return f"differs in {listed(differences) or 'its layout, which changes its digest'}"


def _differences(stored: Any, fresh: Any, where: str) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored | fresh:
            yield from _differences(stored.get(key), fresh.get(key), f"{where}.{key}".lstrip("."))
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, pair in enumerate(zip(stored, fresh, strict=True)):
            yield from _differences(*pair, f"{where}[{index}]")
    elif stored != fresh:
        yield where or "everything"
