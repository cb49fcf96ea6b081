from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import click

from navfit_core.base.errors import InputError, Origin
from navfit_core.base.text import listed
from navfit_core.cli.shared import (
    asked_sinks,
    json_option,
    labels_option,
    progress_bar,
    show,
    sink_option,
)
from navfit_core.engine.workers import Workers
from navfit_core.plugins.config import Flags, SuiteConfig, load_config, read_config
from navfit_core.run.choosing import choose, scored_sweep
from navfit_core.run.outputs import check_sinks, refuse_overwriting, telling_sinks, write_sinks
from navfit_core.run.project import Project
from navfit_core.run.sides import (
    Side,
    compare_sides,
    file_of,
    open_side,
    packet_suites,
    scored_sides,
)


@click.command("compare")
@click.argument("names", nargs=-1, metavar="[SYSTEM]...")
@click.option(
    "-c",
    "--config",
    type=Path,
    help="The config whose suites are named, or whose sweep is run.  [default: navfit.toml]",
)
@click.option("--tasks", metavar="FILE", help="The tasks, where each system is a file of packets.")
@click.option("--family", help="The family of --tasks.  [default: route]")
@click.option("-m", "--metric", "metrics", multiple=True, help="Add a metric, such as R@5.")
@labels_option
@click.option("--by", metavar="FIGURE", help="What ranks or decides.  [default: the first metric]")
@click.option("--blocks", metavar="LABEL", help="Resample whole groups, such as repositories.")
@click.option(
    "--regression",
    type=click.Choice(["tasks", "significant"]),
    help="What fails the second of two: any task that got worse, or the corrected test.",
)
@click.option("--no-exec", is_flag=True, help="Refuse live routers and local plugin files.")
@sink_option
@json_option
def command(
    names: Sequence[str],
    config: Path | None,
    tasks: str | None,
    family: str | None,
    metrics: tuple[str, ...],
    labels: Path | None,
    by: str | None,
    blocks: str | None,
    regression: Literal["tasks", "significant"] | None,
    no_exec: bool,
    sinks: Sequence[str],
    as_json: bool,
) -> int:
    """Systems against each other, paired by task.

    Of two, the second is gated as a run is, with the first as its baseline. Three or more are
    ranked, as are the settings of a [suite.sweep], and the exit status is 0.

    Each is a JSON report, one suite of it (all.json:fts), a .toml config to run, or the name of
    a suite in the config. The first of two may be a baseline.
    """
    if tasks and (config or len(names) < 2):
        raise click.UsageError("--tasks goes with two or more files of packets, and no config")
    if family and not tasks:
        raise click.UsageError("--family goes with --tasks; a config has a key for it")
    if regression and len(names) != 2:
        raise click.UsageError("--regression gates the second of two systems")
    flags = Flags(metrics=metrics, labels=labels, group_by=(blocks,) if blocks and tasks else ())
    if tasks:
        data = {"suite": packet_suites(tasks, names, family or "route")}
        project = Project.open(flags.applied(read_config(data, Path.cwd(), Origin(""))))
    else:
        project = _project(config, names, flags, no_exec)
    bound = asked_sinks(project, sinks)
    refuse_overwriting(bound, filter(None, map(file_of, names)))
    with telling_sinks(bound, project.config), progress_bar() as progress:
        check_sinks(bound, project.config, project.registry, ())
        workers = Workers(jobs=None, progress=progress)
        if swept := _swept(project, names):
            side = scored_sweep(project, swept, bound, workers)
            report = choose([side], by=by, blocks=blocks, is_sweep=True)
        else:
            if tasks:
                sides = [Side(plan.name, project, [plan]) for plan in project.plans()]
            else:
                sides = [open_side(name, project, flags, no_exec) for name in names]
            if (metrics or labels) and not any(side.plans for side in sides):
                raise click.UsageError("a report is scored already, so it takes no -m or --labels")
            sides = scored_sides(sides, bound, workers)
            if len(sides) == 2:
                report = compare_sides(
                    sides[0], sides[1], by=by, blocks=blocks, regression=regression
                )
            else:
                report = choose(sides, by=by, blocks=blocks)
    write_sinks(report, bound)
    return show(report, project, as_json)


def _project(config: Path | None, names: Sequence[str], flags: Flags, no_exec: bool) -> Project:
    """The config is read only where it is asked for, or a name may be one of its suites."""
    path = config or Path("navfit.toml")
    if config or not names or (path.exists() and not all(map(file_of, names))):
        return Project.open(flags.applied(load_config(path)), no_exec=no_exec)
    return Project.open(read_config({}, Path.cwd(), Origin("")))


def _swept(project: Project, names: Sequence[str]) -> SuiteConfig | None:
    """The suite whose sweep is asked for: by its name alone, or as the only one."""
    swept = {suite.keys.name: suite for suite in project.config.suites if suite.keys.sweep}
    if names:
        return swept.get(names[0]) if len(names) == 1 else None
    if len(swept) > 1:
        raise InputError(f"several suites have a sweep; name one of {listed(list(swept))}")
    if not swept:
        raise InputError("name the systems to compare, or give a suite a [suite.sweep]")
    return next(iter(swept.values()))
