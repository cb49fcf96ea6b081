"""`navfit init [FILES]`: a short navfit.toml that works."""

import shlex
from collections.abc import Collection, Sequence
from pathlib import Path

import click

from navfit_core import InputError
from navfit_core.kit import atomic_write, printable, without_secrets

_CONFIG = Path("navfit.toml")
_EXAMPLES = {
    "example-tasks.toml": """\
[[task]]
task_id = "login"
task_prompt = "Where is a password checked?"
expected_artifacts = ["src/auth.py"]

[[task]]
task_id = "retry"
task_prompt = "How often is a request retried?"
expected_artifacts = ["src/client.py", "docs/*"]
""",
    "example-packets.jsonl": """\
{"task_id": "login", "selected_artifacts": ["src/auth.py", "src/user.py"], "wall_ms": 42}
{"task_id": "retry", "selected_artifacts": ["docs/retries.md", "src/client.py"], "wall_ms": 57}
""",
}


@click.command("init")
@click.argument("files", nargs=-1)
@click.option(
    "-f",
    "--field",
    "fields",
    multiple=True,
    metavar="NAME=SOURCE",
    help="Map a field, where navfit cannot tell or tells wrongly.",
)
@click.option(
    "--router",
    "routers",
    multiple=True,
    metavar="NAME=COMMAND",
    help="Add a suite that asks this program, as in grep='git grep -l -e {task_prompt}'.",
)
@click.option(
    "--list-separator", metavar="TEXT", help="What divides the ids in a cell; '' if a cell is one."
)
@click.option(
    "--score-order",
    type=click.Choice(["highest_first", "lowest_first"]),
    help="Which way the results' scores run.",
)
@click.option(
    "--sheet", "sheets", multiple=True, metavar="NAME", help="Only this sheet of a workbook."
)
@click.option(
    "--rows-at", multiple=True, metavar="KEY", help="Where a document has its rows, as in en.test."
)
@click.option(
    "--ci", type=click.Choice(["github"]), help="Write a workflow that gates pull requests."
)
@click.option("--force", is_flag=True, help="Replace navfit.toml, or the workflow.")
def command(
    files: Sequence[str],
    fields: Sequence[str],
    routers: Sequence[str],
    list_separator: str | None,
    score_order: str | None,
    sheets: Sequence[str],
    rows_at: Sequence[str],
    ci: str | None,
    force: bool,
) -> int:
    """Write a navfit.toml for FILES, or a small example.

    FILES are tasks and results in any format, case files, qrels with runs, a BEIR folder, or
    tasks with agents' logs. Each file of results, or set of logs, gets a suite.
    """
    from navfit_plugins.commands.init.preview import described, first_trial
    from navfit_plugins.commands.init.questions import OPTIONAL
    from navfit_plugins.commands.init.suites import suites_of, toml_of
    from navfit_plugins.commands.init.workflow import workflow_path, write_workflow

    workflow = workflow_path(force) if ci else None
    if workflow and _CONFIG.exists() and not (files or fields or routers):
        click.echo("\n".join(map(printable, write_workflow(workflow, _CONFIG))))
        return 0
    given = _pairs(fields, "--field", "NAME=SOURCE, such as task_id=sample_id", OPTIONAL)
    commands = _pairs(routers, "--router", "NAME=COMMAND, such as mine='./search {task_prompt}'")
    argvs = {name: _argv(name, text) for name, text in commands.items()}
    if _CONFIG.exists() and not force:
        raise InputError(f"{_CONFIG} already exists; add --force to replace it")
    names = files or _examples(live=bool(argvs))
    suites = suites_of(names, given, argvs, list_separator, sheets, rows_at)
    for suite in suites if score_order else ():
        suite["score_order"] = score_order
    trials = [first_trial(suite) for suite in suites]
    text = toml_of(suites)
    with atomic_write(_CONFIG) as file:
        file.write(text.encode())
    click.echo(f"Wrote {_CONFIG}:\n")
    for line in text.splitlines():
        click.echo(printable(f"    {line}".rstrip()))
    click.echo()
    click.echo(printable(f"The first task of {suites[0]['name']}, as navfit reads it:"))
    click.echo()
    for label, value in described(trials[0]):
        click.echo(printable(without_secrets(f"    {label:<13} {value}")))
    click.echo("\nIf that is right, run: navfit run")
    if len(rivals := [suite["name"] for suite in suites if suite["name"] != "cases"]) > 1:
        click.echo(printable(f"To compare two: navfit compare {shlex.join(rivals[:2])}"))
    if workflow:
        click.echo("\n".join(map(printable, write_workflow(workflow, _CONFIG))))
    return 0


def _pairs(
    written: Sequence[str], flag: str, form: str, may_be_empty: Collection[str] = ()
) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for name, _, value in (each.partition("=") for each in written):
        if not name or not (value.strip() or name in may_be_empty) or " " in name:
            raise click.UsageError(f"write {flag} as {form}")
        if name in pairs:
            raise click.UsageError(f"{flag} names {name!r} twice")
        pairs[name] = value
    return pairs


def _argv(name: str, text: str) -> list[str]:
    try:
        argv = shlex.split(text)
    except ValueError as error:
        raise click.UsageError(f"--router {name}: {str(error).lower()}") from None
    if operators := [word for word in argv if word in ("|", "&&", "||", ">", "<")]:
        problem = f"no shell runs the command, so {operators[0]} will not work"
        raise click.UsageError(f"--router {name}: {problem}; put it in a script")
    return argv


def _examples(*, live: bool) -> list[str]:
    """One that is already there may have been edited, and is left as it is."""
    names = list(_EXAMPLES)[: 1 if live else None]
    for name in names:
        if not Path(name).exists():
            with atomic_write(Path(name)) as file:
                file.write(_EXAMPLES[name].encode())
            click.echo(f"Wrote {name}")
    return names
