from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import click

from navfit_core.base.errors import InputError, Origin, choices
from navfit_core.cli.shared import asked_sinks, json_option, progress_bar, show, sink_option
from navfit_core.engine.workers import Workers
from navfit_core.gate.baseline import compare_reports
from navfit_core.model.records import Sink
from navfit_core.model.report import Report
from navfit_core.plugins.config import Gate, load_config, read_config
from navfit_core.plugins.options import Bound
from navfit_core.results.stored import read_json, report_from
from navfit_core.run.outputs import check_sinks, refuse_overwriting, telling_sinks, write_sinks
from navfit_core.run.project import Project


@click.command("compare")
@click.argument("before", metavar="A")
@click.argument("after", metavar="B")
@click.option(
    "-c",
    "--config",
    type=Path,
    help="The config whose suites A and B name.  [default: navfit.toml]",
)
@click.option("--blocks", metavar="LABEL", help="Resample whole groups, such as repositories.")
@click.option(
    "--regression",
    type=click.Choice(["tasks", "significant"]),
    help="What fails: any task that got worse, or the corrected test.",
)
@click.option("--no-exec", is_flag=True, help="Refuse live routers and local plugin files.")
@sink_option
@json_option
def command(
    before: str,
    after: str,
    config: Path | None,
    blocks: str | None,
    regression: Literal["tasks", "significant"] | None,
    no_exec: bool,
    sinks: Sequence[str],
    as_json: bool,
) -> int:
    """B against A, paired by task. Exit 1 if B regressed.

    Each is a JSON report, a .toml config to run, or the name of a suite in the config.
    """
    project = Project.open(read_config({}, Path.cwd(), Origin("")))
    if config or not all(Path(side).is_file() for side in (before, after)):
        path = config or Path("navfit.toml")
        project = (
            Project.open(load_config(path), no_exec=no_exec) if config or path.exists() else project
        )
    bound = asked_sinks(project, sinks)
    refuse_overwriting(bound, map(Path, (before, after)))
    with telling_sinks(bound, project.config):
        check_sinks(bound, project.config, project.registry, ())
        (old, _), (new, gates) = (_side(name, project, bound, no_exec) for name in (before, after))
        report = compare_reports(old, new, gates, blocks, regression)
    write_sinks(report, bound)
    return show(report, project, as_json)


def _side(
    name: str, project: Project, sinks: Sequence[Bound[Sink]], no_exec: bool
) -> tuple[Report, dict[str, Gate]]:
    path, suites = Path(name), [name]
    if path.is_file() and path.suffix != ".toml":
        return report_from(read_json(path), Origin(str(path.absolute())), project.registry), {}
    if path.is_file():
        project, suites = Project.open(load_config(path), no_exec=no_exec), []
    elif name not in (known := [suite.keys.name for suite in project.config.suites]):
        suggestion = f"; {choices(name, known)}" if known else ""
        raise InputError(f"{name}: is not a report, a config or a suite{suggestion}")
    with progress_bar() as progress:
        report = project.run(
            names=suites, later_sinks=sinks, workers=Workers(jobs=None, progress=progress)
        )
    return report, {suite.keys.name: suite.keys.gate for suite in project.config.suites}
