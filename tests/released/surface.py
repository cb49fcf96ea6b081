"""Everything public, as lines. A line that a release has had must stay true."""

import re
from pathlib import Path

import click

import navfit as front
import navfit_core
import navfit_core.kit
import navfit_core.testing
from navfit_core.cli import navfit
from navfit_core.kit import Command, Family, keys_of
from navfit_core.live.router import Common
from navfit_core.model.source import Limits
from navfit_core.plugins import hookspecs
from navfit_core.plugins.config import Gate, Suite
from navfit_core.plugins.options import parameters
from navfit_core.plugins.registry import HOOKS, Registry


def _python():
    for module in (front, navfit_core, navfit_core.kit, navfit_core.testing):
        yield from (f"python {module.__name__}.{name}" for name in module.__all__)
    yield from (f"hook {name}" for name in vars(hookspecs) if name.startswith("navfit_"))


def _commands():
    context = click.Context(navfit)
    for name in navfit.list_commands(context):
        yield f"command {name}"
        for parameter in navfit.get_command(context, name).params:
            yield from (f"command {name} {flag}" for flag in parameter.opts)


def built_in(kind):
    """Each built-in record of a kind, with the family that it is for."""
    for plugin in Registry().plugins:
        if plugin.provider[0] == "navfit":
            yield from ((plugin.family or "any", record) for record in plugin.records(kind))
            assert plugin.load_error is None


def _config():
    for table, kind in (
        ("suite", Suite),
        ("suite.gate", Gate),
        ("suite.limits", Limits),
        ("suite.router", Common),
    ):
        yield from (f"config {table}.{key}" for key in keys_of(kind))
    for _, family in built_in(Family):
        for part in ("settings", "task", "packet"):
            yield from (
                f"family {family.name} {part}.{key}" for key in keys_of(getattr(family, part))
            )
    for kind in HOOKS.keys() - {Family, Command}:
        for family, record in built_in(kind):
            name = f"{kind.__name__.lower()} {family} {record.name}"
            yield name
            yield from (f"{name} option {option}" for option in parameters(record.function))


def surface():
    return sorted({*_python(), *_commands(), *_config()})


def shown_in_manual():
    """The part of the surface that the written pages show, which is what is promised."""
    root = Path(__file__).parents[2]
    pages = [
        page
        for page in [root / "README.md", *root.glob("docs/**/*.md")]
        if page.stem not in ("api", "fields", "report")
    ]
    code = re.findall(r"```.*?```|`[^`]+`", "".join(page.read_text() for page in pages), re.S)
    words = set(re.findall(r"[\w@-]+", " ".join(code)))
    return [line for line in surface() if re.split("[ .]", line)[-1] in words]
