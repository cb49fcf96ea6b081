"""What several commands have in common: the options that name the input, and the output."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any

import attrs
import click

from navfit_core.base.errors import NavfitError, Origin
from navfit_core.base.files import read_bytes
from navfit_core.base.text import decode_text, printable
from navfit_core.base.toml import parse_toml
from navfit_core.model.records import Sink
from navfit_core.plugins.config import Config, Flags, Use, load_config, read_config
from navfit_core.plugins.options import Bound, parameters
from navfit_core.plugins.registry import Registry
from navfit_core.results.report import Report
from navfit_core.run.outputs import refuse_outside, tell_sinks, write_sinks
from navfit_core.run.project import Project

Progress = Callable[[str, float], None]

_STEPS = 10**9

_PROJECT_OPTIONS = (
    click.option("-c", "--config", type=Path, help="The config.  [default: navfit.toml]"),
    click.option("-s", "--suite", "suites", multiple=True, metavar="NAME", help="Only this suite."),
    click.option("--no-exec", is_flag=True, help="Refuse live routers and local plugin files."),
)
labels_option = click.option(
    "--labels", type=Path, metavar="FILE", help="Add the grades of a sheet from `navfit pool`."
)
_FILE_OPTIONS = (
    click.argument("files", nargs=-1, metavar="[TASKS [PACKETS]]"),
    click.option("-m", "--metric", "metrics", multiple=True, help="Add a metric, such as R@5."),
    labels_option,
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
_BASELINE_OPTIONS = (
    click.option(
        "--baseline",
        metavar="FILE|REVISION",
        help="A JSON report, a baseline, or a git revision.  [default: navfit-baseline.jsonl]",
    ),
    click.option("--no-baseline", is_flag=True, help="Compare with nothing."),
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
            flags = Flags(metrics=metrics, group_by=group_by, labels=options.pop("labels", None))
            read = None
            try:
                read = flags.applied(_config(config, files, family, fields))
                return command(project=Project.open(read, no_exec=no_exec), **options)
            except Exception as error:
                if "sinks" in options and not isinstance(error, click.ClickException):
                    known = read or _sinks_alone(None if files else config or Path("navfit.toml"))
                    _tell(error, Project(known, Registry(), no_exec), options["sinks"])
                raise

        result: Callable[..., int] = opened
        for option in reversed(_PROJECT_OPTIONS + (_FILE_OPTIONS if files else ())):
            result = option(result)
        return result

    return decorate


def with_baseline(command: Callable[..., int]) -> Callable[..., int]:
    """Gives a command `baseline`, as `Project.run` takes it."""

    @wraps(command)
    def chosen(baseline: str | None, no_baseline: bool, **options: Any) -> int:
        if baseline is not None and no_baseline:
            raise click.UsageError("give --baseline or --no-baseline, not both")
        if baseline == "":
            raise click.UsageError("--baseline is empty; name a file or a git revision")
        return command(baseline=False if no_baseline else baseline, **options)

    result: Callable[..., int] = chosen
    for option in reversed(_BASELINE_OPTIONS):
        result = option(result)
    return result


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


def _sinks_alone(path: Path | None) -> Config:
    """What can be read of the sinks of a config that has a problem."""
    if path:
        with suppress(NavfitError):
            data, origin = parse_toml(decode_text(read_bytes(path), str(path)), str(path))
            return read_config({"sink": data.get("sink", [])}, path.parent, origin)
    # With none to go by, an earlier run may have written to any sink's default path.
    folder, uses = path.parent if path else Path.cwd(), []
    for provided in Registry().provided(Sink) if path else ():
        option = parameters(provided.record.function).get("path")
        if option and isinstance(option.default, Path) and (folder / option.default).is_file():
            uses.append(provided.record.name)
    return read_config({"sink": uses}, folder, Origin(""))


def _tell(error: Exception, project: Project, written: Sequence[str]) -> None:
    """Tells each sink that can be bound. The error may be that another cannot."""
    config, sinks = project.config, []
    for use in config.sinks:
        with suppress(NavfitError):
            sinks += attrs.evolve(project, config=attrs.evolve(config, sinks=(use,))).sinks()
    for each in written:
        with suppress(NavfitError):
            sinks += asked_sinks(project, [each])
    tell_sinks(error, sinks, config)


def asked_sinks(project: Project, written: Sequence[str]) -> list[Bound[Sink]]:
    """The sinks of `--sink`. A path typed there is the user's own, whoever wrote the config."""
    sinks, origin = [], Origin("--sink")
    for name, _, path in (each.partition("=") for each in written):
        sink = project.sink(Use(name, {"path": Path(path).absolute()} if path else {}), origin)
        if project.no_exec and not path:
            refuse_outside(sink, project.config.folder, origin)
        sinks.append(sink)
    return sinks


def show(
    report: Report, project: Project, as_json: bool, terminal: Bound[Sink] | None = None
) -> int:
    """Prints the warnings and the results, and gives the exit status."""
    for suite in report.suites:
        for warning in suite.warnings:
            click.echo(printable(f"warning: {suite.name}: {warning}"), err=True)
    for warning in report.choice.warnings if report.choice else ():
        click.echo(printable(f"warning: {warning}"), err=True)
    if as_json:
        report.write_json(sys.stdout.buffer)
    else:
        write_sinks(report, [terminal or project.sink(Use("terminal"), Origin(""))])
    return 0 if report.passed else 1


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal's standard error, for a suite that comes in several parts."""
    bars: dict[str, Any] = {}

    def advance(label: str, share: float) -> None:
        if 0 < share < 1 and sys.stderr.isatty():
            if label not in bars:
                stack.close()
                bar = click.progressbar(length=_STEPS, label=printable(label)[:30], file=sys.stderr)
                bars[label] = stack.enter_context(bar)
            bars[label].update(round(share * _STEPS))

    with ExitStack() as stack:
        yield advance
