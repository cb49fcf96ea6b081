from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import click

from navfit_core.base.errors import Origin
from navfit_core.cli.shared import asked_sinks, json_option, progress_bar, show, sink_option
from navfit_core.engine.workers import Workers
from navfit_core.plugins.config import load_config, read_config
from navfit_core.run.outputs import check_sinks, refuse_overwriting, telling_sinks, write_sinks
from navfit_core.run.project import Project
from navfit_core.run.sides import compare_sides, open_side, scored_sides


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
    """B against A, paired by task. B is gated as a run is, with A as its baseline.

    Each is a JSON report, a baseline, a .toml config to run, or the name of a suite in the config.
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
        sides = [open_side(name, project, no_exec) for name in (before, after)]
        with progress_bar() as progress:
            old, new = scored_sides(sides, bound, Workers(jobs=None, progress=progress))
        report = compare_sides(old, new, blocks=blocks, regression=regression)
    write_sinks(report, bound)
    return show(report, project, as_json)
