from collections.abc import Iterator, Sequence

import click

from navfit_core.base.errors import shown_path
from navfit_core.base.text import counted, listed, printable, shown_number
from navfit_core.cli.shared import progress_bar, with_project
from navfit_core.engine.workers import Workers
from navfit_core.gate.verdict import standing_checks
from navfit_core.model.report import SuiteReport
from navfit_core.plugins.config import BASELINE_NAME, LEDGER_NAME
from navfit_core.results.columns import results_of
from navfit_core.results.findings import EXEMPT
from navfit_core.run.accept import Acceptance, accept
from navfit_core.run.project import Project

_QUIET = ("same", "moved")


def _refuse_a_part(_: click.Context, option: click.Parameter, given: object) -> None:
    if given:
        raise click.UsageError(f"a partial run cannot be accepted; leave out {option.opts[0]}")


_PART_OPTIONS: list[click.Parameter] = [
    click.Option(
        [name], is_flag=name == "--failed", hidden=True, expose_value=False, callback=_refuse_a_part
    )
    for name in ("--task", "--where", "--failed", "--limit")
]


@click.command(
    "accept",
    params=_PART_OPTIONS,
    short_help="Make today's results the state that later runs must keep.",
)
@with_project()
def command(project: Project, suites: Sequence[str]) -> int:
    """Write today's results to navfit-baseline.jsonl, and today's debt to navfit-debt.toml.

    Commit both. A run then fails on what got worse; this is the way to take that on purpose.
    """
    with progress_bar() as progress:
        done = accept(project, suites, Workers(jobs=None, progress=progress))
    for suite in done.suites:
        click.echo(printable(f"{suite.name}: {_taken_on(suite, done)}"))
    folder, old, new = project.config.folder, done.ledger_before, done.ledger
    count = sum(len(suite.tasks) for suite in done.suites)
    click.echo(
        printable(f"{shown_path(folder / BASELINE_NAME)}: {counted(count, 'task')} accepted")
    )
    changed = sum(old[key] != new[key] for key in old.keys() & new.keys())
    click.echo(
        f"{printable(shown_path(folder / LEDGER_NAME))}: {counted(len(new), 'debt')} accepted "
        f"({len(new.keys() - old.keys()):,} new, {changed:,} changed, "
        f"{len(old.keys() - new.keys()):,} removed)"
    )
    for warning in _warnings(done):
        click.echo(printable(f"warning: {warning}"), err=True)
    return 0


def _taken_on(suite: SuiteReport, done: Acceptance) -> str:
    comparison, summary = suite.comparison, suite.summary
    if comparison is None:
        words = counted(summary["task_count"], "task")
        if not (suite.scoring.judgements or suite.cases):
            words += f", {summary['sufficiency_pass_count']:,} sufficient"
        for name in (suite.scoring.named or suite.scoring.preferred)[:1]:
            words += f", {name} {shown_number(summary[name])}"
        reasons = done.afresh.get(suite.name)
        return f"{words}; not compared, since {listed(reasons, 2)}" if reasons else words
    counts = dict(comparison.counts)
    counts["retired"] = counts.get("retired", 0) + counts.pop("absent", 0)
    if suite.scoring.judgements:  # a query has figures, and no verdict of its own
        counts = {kind: n for kind, n in counts.items() if kind not in ("broken", "worse", "fixed")}
    parts = [
        f"{n:,} {kind.replace('_', ' ')}" for kind, n in counts.items() if n and kind not in _QUIET
    ]
    moved = [each for each in comparison.differences if each.difference or each.fell]
    moved.sort(key=lambda each: (each.figure != comparison.deciding, not each.fell))
    parts += [f"{d.figure} {shown_number(d.before)} → {shown_number(d.after)}" for d in moved[:4]]
    return ", ".join([*parts, *comparison.scoring_changes]) or "no change"


def _warnings(done: Acceptance) -> Iterator[str]:
    for entry in done.ledger.values():
        if entry.expired:
            yield f"{entry.debt_id} expired on {entry.expires}, and still fails"
    for suite in done.suites:
        results = results_of(suite)
        silent = (results.unanswered & (results.sufficiency > EXEMPT)).nonzero()[0].tolist()
        if silent and not suite.cases:
            cause = listed(
                [f["message"] for f in results[silent[0]].failures if f.get("unanswered")]
            )
            yield (
                f"{suite.name}: {len(silent):,} of {counted(len(results), 'task')} accepted with "
                f"no answer ({cause}); the gate guards such a task only once "
                "it is accepted with one"
            )
        for check in [*standing_checks(suite), *(c for c in suite.checks if c.name == "answered")]:
            if check.passed is False:
                yield f"{suite.name}: accepting does not excuse this: {check.message}"
