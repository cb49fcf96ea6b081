"""The JSON Schemas that ship in the package, derived from the classes that do the reading."""

import collections.abc
import types
import typing
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import attrs

from navfit_core import Loader, SuiteReport
from navfit_core.kit import (
    Case,
    Count,
    Family,
    Id,
    Ids,
    NonNegative,
    Positive,
    Share,
    Text,
    keys_of,
)
from navfit_core.model.gate import Verdict
from navfit_core.plugins.config import Suite, Use
from navfit_core.plugins.options import parameters
from navfit_core.plugins.registry import Registry
from navfit_core.results.report import REPORT_FORMAT

TEXT = {"type": "string"}
ID = {"type": ["string", "integer"]}
USE = {"anyOf": [TEXT, {"type": "object", "required": ["use"], "properties": {"use": TEXT}}]}
PLAIN = {
    Any: {},
    str: TEXT,
    Path: TEXT,
    int: {"type": "integer"},
    float: {"type": "number"},
    bool: {"type": "boolean"},
    type(None): {"type": "null"},
    Use: USE,
    Id: ID,
    Text: {"type": ["string", "number"]},
    Ids: {"anyOf": [ID, {"type": "array", "items": ID}]},
    NonNegative: {"type": "number", "minimum": 0},
    Positive: {"type": "number", "exclusiveMinimum": 0},
    Share: {"type": "number", "minimum": 0, "maximum": 1},
    Count: {"type": "integer", "minimum": 0},
}


def schema_of(kind, *, written=False):
    """`written` is for what navfit writes, which has every field and only one form of each."""
    origin, arguments = get_origin(kind), get_args(kind)

    def inner(kind):
        return schema_of(kind, written=written)

    if kind in PLAIN:
        return PLAIN[kind]
    if origin is Annotated:
        return {}
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [inner(member) for member in arguments]}
    if origin in (dict, collections.abc.Mapping):
        return {"type": "object", "additionalProperties": inner(arguments[1])}
    if origin in (list, tuple, collections.abc.Sequence):
        array = {"type": "array", "items": inner(arguments[0])}
        return {"anyOf": [TEXT, array]} if arguments[0] in (str, Path) and not written else array
    return table_of(kind, written=written) if attrs.has(kind) else {}


def table_of(kind, *, written=False, without=()):
    fields = {k: f for k, f in keys_of(attrs.resolve_types(kind)).items() if k not in without}
    # A field with a reader of its own takes forms that its type does not show.
    properties = {
        key: {}
        if "read" in field.metadata and kind is not Suite
        else schema_of(field.type, written=written)
        for key, field in fields.items()
    }
    return {
        "type": "object",
        "required": [key for key, f in fields.items() if written or f.default is attrs.NOTHING],
        "properties": properties | {key: {} for key in getattr(kind, "ignored_keys", ())},
        "additionalProperties": written or getattr(kind, "open_keys", False),
    }


def _array(items):
    return {"type": "array", "items": items}


def _record(**properties):
    return {"type": "object", "required": list(properties), "properties": properties}


def _families():
    registry = Registry()
    plugins = [plugin for plugin in registry.plugins if plugin.provider[0] == "navfit"]
    families = [family for plugin in plugins for family in plugin.records(Family)]
    loaders = [loader for plugin in plugins for loader in plugin.records(Loader)]
    return sorted(families, key=lambda family: family.name), loaders


def _config():
    families, loaders = _families()
    suite = table_of(Suite)
    options = sorted({option for loader in loaders for option in parameters(loader.function)})
    own = suite["properties"] | {"fields": {"type": "object"}} | {option: {} for option in options}
    settings = sorted({key for family in families for key in keys_of(family.settings)})
    suite["properties"] = {key: {} for key in settings} | own
    # A stranger's family or loader brings keys of its own.
    known = {"family": {"enum": [family.name for family in families]}, "loader": False}
    suite |= {"additionalProperties": True, "if": {"properties": known}}
    suite["then"] = {"propertyNames": {"enum": sorted(suite["properties"])}}
    properties = {
        "plugins": schema_of(tuple[Path, ...]),
        "retired": schema_of(Ids),
        "suite": _array(suite),
        "sink": _array(USE),
    }
    return {
        "type": "object",
        "required": ["suite"],
        "properties": properties,
        "additionalProperties": False,
    }


def _case():
    families = _families()[0]
    pairs = [
        {
            "title": family.name,
            "type": "object",
            "required": ["task"],
            "properties": {
                "task": table_of(family.task),
                "packet": schema_of(family.packet | None),
            },
            "additionalProperties": False,
        }
        for family in families
    ]
    benchmark = _record(cases=_array({"anyOf": pairs}))
    benchmark["properties"]["suite"] = TEXT
    case = table_of(Case) | {"required": ["benchmark"]}
    case["properties"]["benchmark"] = {"$ref": "#/$defs/benchmark"}
    return {"anyOf": [case, {"$ref": "#/$defs/benchmark"}], "$defs": {"benchmark": benchmark}}


def _report():
    statuses = ["pass", "fail", "unavailable"]
    finding = _record(
        policy=TEXT,
        axis={"enum": ["sufficiency", "latency"]},
        status={"enum": ["fail", "timeout", "unavailable", "exempt", "warning"]},
        kind=TEXT,
        message=TEXT,
        missing=_array(TEXT),
    )
    finding["properties"] |= {
        "hits": _array(TEXT),
        "amount": PLAIN[float],
        "share": PLAIN[Share],
        "unanswered": PLAIN[bool],
    }
    task = _record(
        task_id=TEXT,
        sufficiency_status={"enum": statuses},
        sufficiency_failure_kind={"type": ["string", "null"]},
        latency_status={"enum": [*statuses, "timeout"]},
        findings=_array(finding),
        task_digest=TEXT,
        fails_run={"type": "boolean"},
    )
    counts = [f"{axis}_{status}" for axis in ("sufficiency", "latency") for status in statuses]
    summary = _record(
        **{f"{name}_count": PLAIN[Count] for name in ("task", *counts, "debt_candidate")},
        pass_rate={"type": ["number", "null"]},
    )
    unstored = [f.name for f in attrs.fields(SuiteReport) if not f.metadata.get("stored", True)]
    suite = table_of(SuiteReport, written=True, without={"groups", *unstored} - {"tasks"})
    debt = _record(debt_id=TEXT, debt_class={"enum": ["sufficiency_debt", "latency_debt"]})
    suite["properties"] |= {
        "summary": summary,
        "tasks": _array(task),
        "tasks_digest": TEXT,
        "debt": _array(debt),
    }
    suite["patternProperties"] = {"_metrics$": {"type": "object", "additionalProperties": summary}}
    provenance = _record(
        navfit_version=TEXT,
        created_at=TEXT,
        plugins=_array(_record(distribution=TEXT, version={"type": ["string", "null"]})),
        config_digest=TEXT,
        inputs=schema_of(dict[str, str]),
        git={"anyOf": [{"type": "null"}, _record(commit=TEXT, dirty={"type": "boolean"})]},
    )
    return _record(
        format={"const": REPORT_FORMAT},
        verdict=schema_of(Verdict),
        provenance=provenance,
        suites=_array(suite),
    )


def schemas():
    draft = "https://json-schema.org/draft/2020-12/schema"
    made = {"config": _config(), "case": _case(), "report": _report()}
    return {
        name: {"$schema": draft, "title": f"navfit {name}", **body} for name, body in made.items()
    }
