from collections.abc import Sequence
from itertools import groupby
from typing import Any

import click
import msgspec

from navfit_core.base.errors import InputError
from navfit_core.base.text import counted, listed, printable
from navfit_core.cli.shared import json_option, progress_bar, with_project
from navfit_core.engine.workers import Workers
from navfit_core.run.project import Project, with_packets
from navfit_core.run.remedies import remedied
from navfit_core.run.selftest import Planting, plant_all


@click.command("selftest", short_help="Plant defects, and see that the gate catches them.")
@with_project(files=True)
@json_option
def command(project: Project, suites: Sequence[str], as_json: bool) -> int:
    """Plant defects in your own suite, and show that the gate catches each."""
    plantings, passed_over = [], []
    with progress_bar() as progress:
        for plan in project.plans(suites):
            if not plan.rubric.family.defects:
                problem = f"the {plan.rubric.family.name} family declares no `defects` to plant"
                raise plan.suite.origin.error(problem, "family")
            plan = with_packets(plan, Workers(progress=progress), reuse=True)
            planted = plant_all(plan, project.ledger())
            plantings += planted
            passed_over += [] if planted else [plan.name]
    nothing = f"no passing task to spoil in {listed(passed_over)} (planted cases are left alone)"
    if not plantings:
        raise InputError(nothing)
    if passed_over:
        click.echo(printable(f"warning: {nothing}"), err=True)
    missed = [each for each in plantings if each.outcome in ("survived", "wrong_reason")]
    if as_json:
        click.echo(msgspec.json.encode(plantings))
    else:
        tables = {str(table["name"]): table for table in project.config.data["suite"]}
        for name, group in groupby(plantings, lambda each: each.suite):
            _print(name, list(group), tables[name])
        caught = sum(each.outcome == "caught" for each in plantings)
        click.echo(
            f"FAIL: {len(missed)} of {counted(caught + len(missed), 'defect')} got past the gate"
            if missed
            else f"PASS: the gate caught all {counted(caught, 'defect')} that apply"
        )
    return 1 if missed else 0


def _print(suite: str, plantings: list[Planting], table: dict[str, Any]) -> None:
    width = max(len(each.defect) for each in plantings)
    click.echo(printable(suite))
    click.echo(f"  {'defect':{width}}  {'outcome':14}  planted  caught by")
    for each in plantings:
        by = each.caught_by
        if each.outcome == "caught" and each.surviving_tasks:
            by += f"; not in {listed(each.surviving_tasks, 3)}"
        outcome = each.outcome.replace("_", " ")
        line = f"  {each.defect:{width}}  {outcome:14}  {each.planted_count or '':>7}  {by}"
        click.echo(printable(line.rstrip()))
    if lines := remedied(table, [each.remedy for each in plantings if each.remedy]):
        click.echo(
            "\n  To catch them, set these keys, in place of any it has, in this [[suite]]:\n"
        )
        for line in lines:
            click.echo(f"    {printable(line)}")
    click.echo()
