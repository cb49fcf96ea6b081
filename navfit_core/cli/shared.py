"""What several commands have in common: the options that name the input, and the output."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import attrs
import click

from navfit_core.base.errors import Origin
from navfit_core.base.text import printable
from navfit_core.model.report import Report
from navfit_core.plugins.config import Config, Use, load_config, read_config
from navfit_core.run.outputs import write_sinks
from navfit_core.run.project import Project

Progress = Callable[[str, float], None]

_PROJECT_OPTIONS = (
    click.option("-c", "--config", type=Path, help="The config.  [default: navfit.toml]"),
    click.option("-s", "--suite", "suites", multiple=True, metavar="NAME", help="Only this suite."),
    click.option("--no-exec", is_flag=True, help="Refuse live routers and local plugin files."),
)
_FILE_OPTIONS = (
    click.argument("files", nargs=-1, metavar="[TASKS [PACKETS]]"),
    click.option("-m", "--metric", "metrics", multiple=True, help="Add a metric, such as R@5."),
    click.option("--family", help="The family of TASKS.  [default: route]"),
    click.option(
        "-f",
        "--field",
        "fields",
        multiple=True,
        metavar="NAME=SOURCE",
        help="Map a field of the files.",
    ),
    click.option(
        "-g", "--group-by", multiple=True, metavar="LABEL", help="Break the summary down."
    ),
)
sink_option = click.option(
    "--sink",
    "sinks",
    multiple=True,
    metavar="NAME[=PATH]",
    help="Also write this, as in html=report.html.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else.")


def with_project(*, files: bool = False) -> Callable[[Callable[..., int]], Callable[..., int]]:
    """Gives a command `project` and `suites`: from the config or, with `files`, from files."""

    def decorate(command: Callable[..., int]) -> Callable[..., int]:
        @wraps(command)
        def opened(config: Path | None, no_exec: bool, **options: Any) -> int:
            files, metrics, family, fields, group_by = (
                options.pop(key, ()) for key in ("files", "metrics", "family", "fields", "group_by")
            )
            read = _with_flags(_config(config, files, family, fields), metrics, group_by)
            return command(project=Project.open(read, no_exec=no_exec), **options)

        result: Callable[..., int] = opened
        for option in reversed(_PROJECT_OPTIONS + _FILE_OPTIONS * files):
            result = option(result)
        return result

    return decorate


def _config(
    path: Path | None,
    files: Sequence[str],
    family: str | None,
    fields: Sequence[str],
) -> Config:
    if not files:
        if family or fields:
            raise click.UsageError("--family and --field go with TASKS; a config has keys for them")
        return load_config(path or Path("navfit.toml"))
    if path:
        raise click.UsageError("give a config or files, not both")
    if len(files) > 2:
        raise click.UsageError("give TASKS and at most one PACKETS; put a glob in quotes")
    if not all("=" in field for field in fields):
        raise click.UsageError("write --field as NAME=SOURCE, such as task_id=sample_id")
    suite = dict(zip(("tasks", "packets") if len(files) == 2 else ("path",), files, strict=True))
    mapping = dict(field.split("=", 1) for field in fields)
    table = {"name": "main", **suite, "family": family or "route", "fields": mapping}
    return read_config({"suite": [table]}, Path.cwd(), Origin(""))


def _with_flags(config: Config, metrics: Sequence[str], group_by: Sequence[str]) -> Config:
    suites = (
        attrs.evolve(
            suite,
            keys=attrs.evolve(suite.keys, group_by=(*suite.keys.group_by, *group_by)),
            added_metrics=tuple(metrics),
        )
        for suite in config.suites
    )
    return attrs.evolve(config, suites=tuple(suites))


def asked_sinks(project: Project, written: Sequence[str]) -> list[Any]:
    uses = []
    for name, _, path in (each.partition("=") for each in written):
        uses.append(Use(name, {"path": Path(path).absolute()} if path else {}))
    return [project.sink(use, Origin("--sink")) for use in uses]


def show(report: Report, project: Project, as_json: bool, terminal: Any = None) -> int:
    """Prints the warnings and the results, and gives the exit status."""
    for suite in report.suites:
        for warning in suite.warnings:
            click.echo(printable(f"warning: {suite.name}: {warning}"), err=True)
    if as_json:
        report.write_json(sys.stdout.buffer)
    else:
        write_sinks(report, [terminal or project.sink(Use("terminal"), Origin(""))])
    return 0 if report.passed else 1


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal's standard error, for a suite that comes in several parts."""
    done: dict[str, float] = {}

    def advance(label: str, share: float) -> None:
        if 0 < share < 1 and sys.stderr.isatty():
            before, now = done.get(label, 0), min(1, done.get(label, 0) + share)
            done[label] = now
            if int(now * 100) != int(before * 100) or not before:
                bar = ("#" * round(now * 30)).ljust(30, "-")
                click.echo(
                    f"\r\x1b[K{printable(label)[:30]} [{bar}] {now:4.0%}", err=True, nl=False
                )

    try:
        yield advance
    finally:
        if done:
            click.echo("\r\x1b[K", err=True, nl=False)
