"""Where a file has two readings, the user chooses: at the terminal, or else with --field."""

import shlex
import sys
from collections.abc import Sequence

import click

from navfit_core.kit import Origin, listed, printable
from navfit_plugins.commands.init.columns import Column, Sample

WANTED, RETURNED = "expected_artifacts", "selected_artifacts"

_MEANING = {
    "task_id": "the task's id",
    "packet_task_id": "the id of the task that a row answers",
    "task_prompt": "the text that the router is asked",
    WANTED: "the ids that should be found",
    RETURNED: "the ids that were returned",
    "grade": "how relevant each expected id is",
    "rank": "each returned id's rank, lowest first",
    "score": "each returned id's score",
}
_WITHOUT = {
    "grade": "every one is relevant",
    "rank": "they are in rank order",
    "score": "they are in rank order",
}
OPTIONAL = frozenset(_WITHOUT)
"""The fields for which "none" is an answer."""


def ask(name: str, candidates: Sequence[Column], sample: Sample) -> str:
    """The key that holds the field; empty for none."""
    file, question = Origin(str(sample.path)), f"which key holds {_MEANING[name]}"
    columns = candidates[:12]
    as_list = _as_one_list(candidates) if name in (WANTED, RETURNED) else None
    if not columns or not sys.stdin.isatty():
        listing = "; ".join(map(str, columns)) or "none"
        flag = shlex.quote(f"{name}={columns[0].name if len(columns) == 1 else 'KEY'}")
        problem = f"cannot tell {question}; say so with --field {flag}"
        if name in OPTIONAL:
            problem += f", or with --field {name}= if {_WITHOUT[name]}"
        problem += f". Candidates: {listing}"
        if as_list:
            problem += f". If they are one list, write --field {shlex.quote(f'{name}={as_list}')}"
        if name == RETURNED:
            problem += ". If it has tasks only, name the results' file too, or add --router"
        raise file.error(problem)
    click.echo(printable(f"In {file}, {question}?"), err=True)
    allowed = {key: key for key in sample.columns}
    for number, column in enumerate(columns, 1):
        click.echo(printable(f"  {number}. {column}"), err=True)
        allowed[str(number)] = column.name
    if as_list:
        click.echo(printable(f"  {len(columns) + 1}. as one list: {as_list}"), err=True)
        allowed[str(len(columns) + 1)] = as_list
    if name in OPTIONAL:
        click.echo(f"  0. none: {_WITHOUT[name]}", err=True)
        allowed["0"] = ""
    reply = click.prompt(name, type=click.Choice([*allowed]), show_choices=False, err=True)
    return allowed[reply]


def _as_one_list(columns: Sequence[Column]) -> str | None:
    """The mapping for columns such as `Top 1` and `Top 2`, which may also be rival systems."""
    if len(columns) < 2 or len({column.stem for column in columns}) > 1:
        return None
    names = sorted((column.name for column in columns), key=lambda name: (len(name), name))
    return "[" + ", ".join(f"{{{name}}}" for name in names) + "]"


def ask_place(samples: Sequence[Sample]) -> Sample:
    """The one whose rows are meant, of several places in a document."""
    if len(samples) == 1:
        return samples[0]
    file, by_name = Origin(str(samples[0].path)), {s.section.rows_at or "": s for s in samples}
    if not sys.stdin.isatty():
        flag = shlex.quote(next(iter(by_name)))
        raise file.error(
            f"cannot tell which rows are meant; say so, as with --rows-at {flag}. "
            f"Candidates: {listed([*by_name], 12)}"
        )
    question = printable(f"In {file}, which rows are meant?")
    return by_name[click.prompt(question, type=click.Choice([*by_name]), err=True)]


def ask_separator(column: Column, mark: str, sample: Sample) -> str:
    """The mark if it divides a cell into ids; empty if it is part of an id."""
    file = Origin(str(sample.path))
    cell = next(value for value in column.values if mark in str(value))
    if not sys.stdin.isatty():
        raise file.error(
            f"cannot tell whether {cell!r} in {column.name!r} is one id or several; say so with "
            f"--list-separator {shlex.quote(mark)} for several, or --list-separator '' for one"
        )
    question = printable(f"In {file}, is {cell!r} several ids?")
    return mark if click.confirm(question, default=None, err=True) else ""
