"""Everything public, as lines. A line that a release has had must stay true."""

import inspect

import attrs
import click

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
from tests.released.schemas import schemas


def _parameters(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"position {position}"
        optional = parameter.default is not parameter.empty or parameter.kind.name.startswith("VAR")
        yield f"{name}({parameter.name}): {place}, {'optional' if optional else 'required'}"


def _python():
    for module in (navfit_core, navfit_core.kit, navfit_core.testing):
        for short in module.__all__:
            name, value = f"python {module.__name__}.{short}", getattr(module, short)
            yield name
            if inspect.isfunction(value):
                yield from _parameters(name, value)
            elif inspect.isclass(value):
                if not issubclass(value, Exception):
                    yield from _parameters(name, value)
                fields = attrs.fields_dict(value) if attrs.has(value) else {}
                for member in {*vars(value), *fields}:
                    if not member.startswith("_"):
                        yield f"{name}.{member}"
                        if member not in fields and inspect.isroutine(
                            method := getattr(value, member)
                        ):
                            yield from _parameters(f"{name}.{member}", method)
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
            yield from ((plugin.family or "any", record) for record in plugin.offers(kind))
            assert plugin.fault is None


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


def _fields(schema, where):
    for key, inner in schema.get("properties", {}).items():
        yield f"{where}.{key}"
        yield from _fields(inner, f"{where}.{key}")
    for inner in [schema.get("items"), *schema.get("anyOf", ())]:
        if isinstance(inner, dict):
            yield from _fields(inner, where)


def surface():
    return sorted({*_python(), *_commands(), *_config(), *_fields(schemas()["report"], "report")})
