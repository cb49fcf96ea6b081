import inspect
import shutil
import textwrap
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import attrs
import click
import msgspec

from navfit_core.base.errors import Origin
from navfit_core.base.structure import keys_of
from navfit_core.base.text import printable
from navfit_core.cli.shared import json_option
from navfit_core.live.router import option_names
from navfit_core.model.family import Family
from navfit_core.model.records import Command, Router
from navfit_core.plugins.config import load_config
from navfit_core.plugins.options import parameters
from navfit_core.plugins.registry import HOOKS, Plugin, Registry


@attrs.frozen
class _Entry:
    kind: str
    name: str
    family: str | None
    summary: str
    options: list[str]
    provider: str


@click.command("plugins", short_help="List what is installed, with its options.")
@click.option("-c", "--config", type=Path, help="Also list this config's local plugin files.")
@click.option("--family", help="Only what this family can use.")
@json_option
def command(config: Path | None, family: str | None, as_json: bool) -> int:
    """Each loader, scorer, policy, router and sink, its options, and who provides it."""
    registry = Registry(files=load_config(config).plugins if config else ())
    if family:
        registry.find(Family, family, family, Origin("--family"))
    plugins = [p for p in registry.plugins if not family or p.family in (None, family)]
    entries = [entry for kind in HOOKS for plugin in plugins for entry in _entries(plugin, kind)]
    for plugin in plugins:
        if plugin.load_error:
            click.echo(printable(f"warning: {plugin.load_error}"), err=True)
    if as_json:
        click.echo(msgspec.json.encode(entries))
        return 0
    entries.sort(key=lambda entry: (entry.family or "", entry.provider))
    for (scope, provider), group in groupby(entries, lambda entry: (entry.family, entry.provider)):
        click.echo(printable(f"{f'the {scope}' if scope else 'every'} family, from {provider}"))
        for entry in group:
            _wrapped(f"  {entry.kind:8}{entry.name:21} ", entry.summary)
            if entry.options:
                _wrapped("", f"options: {', '.join(entry.options)}")
        click.echo()
    return 0


def _wrapped(head: str, text: str) -> None:
    width = max(shutil.get_terminal_size((100, 24)).columns, 70)
    first, rest = printable(head).ljust(32), " " * 32
    lines = textwrap.wrap(printable(text), width, initial_indent=first, subsequent_indent=rest)
    click.echo("\n".join(lines) or first.rstrip())


def _entries(plugin: Plugin, kind: Any) -> Iterator[_Entry]:
    for record in plugin.records(kind) if kind is not Command else ():
        if kind is Family:
            summary, options = "", list(keys_of(record.settings))
        else:
            summary = (inspect.getdoc(record.function) or "").partition("\n")[0]
            options = [_option(parameter) for parameter in parameters(record.function).values()]
            common = option_names(record) if kind is Router else ()
            options += [key for key in common if key not in parameters(record.function)]
        yield _Entry(
            kind.__name__.lower(), record.name, plugin.family, summary, options, str(plugin)
        )


def _option(parameter: inspect.Parameter) -> str:
    if parameter.default is parameter.empty:
        return f"{parameter.name} (required)"
    if parameter.default is None:
        return parameter.name
    return f"{parameter.name}={msgspec.json.encode(parameter.default, enc_hook=str).decode()}"
