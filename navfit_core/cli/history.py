from collections.abc import Iterable, Sequence
from pathlib import Path
from unicodedata import normalize

import click
import msgspec

from navfit_core.base.errors import InputError, Origin
from navfit_core.base.text import printable
from navfit_core.cli.shared import asked_sinks, json_option, sink_option
from navfit_core.history.revisions import Revision, committed, stored
from navfit_core.history.trends import history_of
from navfit_core.model.history import History
from navfit_core.model.records import Sink
from navfit_core.plugins.config import BASELINE_NAME, Use, load_config, read_config
from navfit_core.plugins.options import Bound
from navfit_core.run.outputs import check_sinks, refuse_overwriting
from navfit_core.run.project import Project


@click.command("history", short_help="Show how the accepted figures moved, commit by commit.")
@click.argument("reports", nargs=-1, type=Path)
@click.option(
    "-c", "--config", type=Path, help="The config beside the baseline.  [default: navfit.toml]"
)
@click.option("-s", "--suite", "suites", multiple=True, metavar="NAME", help="Only this suite.")
@click.option("--task", "task_id", metavar="ID", help="When this task broke or was fixed.")
@click.option("--no-exec", is_flag=True, help="Refuse local plugin files.")
@sink_option
@json_option
def command(
    reports: Sequence[Path],
    config: Path | None,
    suites: Sequence[str],
    task_id: str | None,
    no_exec: bool,
    sinks: Sequence[str],
    as_json: bool,
) -> int:
    """The figures at each commit that changed navfit-baseline.jsonl, or in each of REPORTS.

    No router is asked. A trend is over the tasks that both ends share.
    """
    path = config or Path("navfit.toml")
    read = load_config(path) if config or path.exists() else read_config({}, Path.cwd(), Origin(""))
    if no_exec and read.plugins:
        raise read.origin.error("--no-exec refuses local plugin files", "plugins")
    project = Project.open(read)
    bound = _sinks(project, sinks)
    refuse_overwriting(bound, reports)
    check_sinks(bound, read, project.registry, ())
    task_id = task_id and normalize("NFC", task_id)
    warnings: list[str] = []
    revisions: Iterable[Revision]
    if reports:
        revisions = stored(reports, project.registry, task_id, warnings)
    else:
        revisions = committed(read.folder / BASELINE_NAME, task_id, warnings)
    history = history_of(revisions, suites, task_id, warnings)
    for warning in history.warnings:
        click.echo(printable(f"warning: {warning}"), err=True)
    if as_json:
        click.echo(msgspec.json.encode(history.to_dict()))
    elif not any(sink.record.name == "terminal" for sink in bound):
        bound.append(project.sink(Use("terminal"), Origin("")))
    for sink in bound:
        _write(history, sink)
    return 0


def _sinks(project: Project, written: Sequence[str]) -> list[Bound[Sink]]:
    """With no path given, a history is not written over the last run's report."""
    sinks = []
    for each in written:
        (sink,) = asked_sinks(project, [each])
        if sink.record.history is None:
            raise InputError(f"--sink: {sink} writes no history; html and json do")
        if not each.partition("=")[2] and isinstance(path := sink.options.get("path"), Path):
            (sink,) = asked_sinks(project, [f"{sink.record.name}={path.with_stem('history')}"])
        sinks.append(sink)
    return sinks


def _write(history: History, sink: Bound[Sink]) -> None:
    assert sink.record.history
    with sink.plugin.wrapping_errors(str(sink)):
        sink.record.history(history, **sink.options)
