"""The pages of the manual that are written from the source."""

import importlib
import json
import typing
from pathlib import Path

import attrs

from navfit_core import SuiteReport
from navfit_core.kit import Choice, Family, keys_of
from navfit_core.results.findings import StoredFinding
from tests.released.docstrings import entries, entry_of, members_of
from tests.released.report_fields import DEBT, PROVENANCE, ROUTE_ROW, ROW, SUITE, SUMMARY, TOP
from tests.released.surface import built_in

FOLDER = Path(__file__).parents[2] / "docs/reference"
NOTICE = "<!-- Written by `python -m tests.released.record`, from the source. -->"
UNDESCRIBED = "UNDESCRIBED"
MODULES = {
    "navfit": "Evaluating and comparing. [From Python](../python.md) is the guide.",
    "navfit_core": "For [plugins](../plugins.md). It also has `Harness` and the errors above.",
    "navfit_core.testing": "For a plugin's own tests.",
    "navfit_core.kit": "What a loader, a router or a [family](../families.md) needs besides.",
}


def _table(heads, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(c.split()).replace("|", "\\|") for c in cells) + " |"

    return "\n".join([line(heads), "|---" * len(heads) + "|", *map(line, rows)])


def _said(entry):
    return entry.text or f"{UNDESCRIBED}: give `{entry.name}` a docstring"


def _api():
    yield "# API reference"
    yield "Every public name. The [glossary](../glossary.md) has the words that they use."
    seen = set()
    for module, purpose in MODULES.items():
        yield from (f"## {module}", purpose)
        for name in sorted(importlib.import_module(module).__all__, key=str.lower):
            if name not in seen and not name.startswith("_"):
                seen.add(name)
                yield from _definition(entry_of(module, name))


def _definition(entry):
    yield f"### {entry.name}"
    is_class = type(entry.node).__name__ == "ClassDef"
    members = entries(entry.node.body) if is_class else {}
    if made := members.get("__init__"):
        yield f"`{entry.name}{made.shown.removeprefix('__init__').removesuffix(' -> None')}`"
    elif entry.shown != entry.name:
        yield f"`{entry.shown}`"
    yield _said(entry)
    if public := [each for name, each in members.items() if not name.startswith("_")]:
        yield _table(("member", "meaning"), [(f"`{each.shown}`", _said(each)) for each in public])


def _default(field):
    if field.default is attrs.NOTHING:
        return "required"
    is_plain = type(field.default) in (str, int, float, bool) and field.default != ""
    return f"`{json.dumps(field.default)}`" if is_plain else ""


def _field_rows(family):
    for side in ("task", "packet"):
        kind = getattr(family, side)
        members = members_of(kind)
        for key, field in keys_of(kind).items():
            yield family.name, side, f"`{key}`", _default(field), _said(members[field.name])
        if ignored := getattr(kind, "ignored_keys", ()):
            names = ", ".join(f"`{key}`" for key in ignored)
            yield family.name, side, names, "", "Its claims about itself, which are never read."


def _fields():
    yield "# Task and packet fields"
    yield (
        "A field with no default is empty when it is left out. [`fields`](../inputs.md) maps your "
        "own names to these. More is said of [needs](needs.md), and of the forms in "
        "[activation](activation.md), [discovery](discovery.md), [terrain](terrain.md) and "
        "[trajectory](trajectory.md)."
    )
    families = sorted((f for _, f in built_in(Family)), key=lambda f: (f.name != "route", f.name))
    rows = [row for family in families for row in _field_rows(family)]
    yield _table(("family", "side", "field", "default", "meaning"), rows)


def _record_in(kind):
    """The class inside a type, and the steps that lead to it."""
    if attrs.has(kind):
        return kind, ""
    for argument in typing.get_args(kind):
        if inner := _record_in(argument):
            origin = typing.get_origin(kind)
            step = ".*" if origin is dict else "[]" if origin in (list, tuple) else ""
            return inner[0], step + inner[1]
    return None


def _stored(kind, path, seen, without=()):
    """Each field's place and text, and then those of the records in it."""
    seen[kind] = path
    fields = [f for f in attrs.fields(kind) if f.metadata.get("stored", True)]
    for field in (each for each in fields if each.name not in without):
        text, inner = _said(members_of(kind)[field.name]), _record_in(field.type)
        if typing.get_origin(field.type) is typing.Literal:
            words = [f"`{word}`" for word in typing.get_args(field.type)]
            text += "" if all(word in text for word in words) else f" One of {', '.join(words)}."
        if inner and inner[0] in seen:
            text, inner = f"{text} Each is as `{seen[inner[0]].rstrip('.')}`.", None
        yield path + field.name, text
        if inner:
            yield from _stored(inner[0], f"{path}{field.name}{inner[1]}.", seen)


def report_tables():
    """By heading, each field's meaning."""
    seen, findings = {}, members_of(StoredFinding)
    choice = {
        key if key.startswith(("ranking", "pairs")) else f"choice.{key}": text
        for key, text in _stored(Choice, "", seen)
    }
    return {
        "The report": TOP | {f"provenance.{key}": text for key, text in PROVENANCE.items()},
        "A suite": dict(_stored(SuiteReport, "", seen, without=["groups"])) | SUITE,
        "A summary": SUMMARY,
        "A task": ROW,
        "A route task": ROUTE_ROW,
        "A finding": {name: _said(findings[name]) for name in StoredFinding.__struct_fields__},
        "A debt": DEBT,
        "A ranking": choice,
    }


def _report():
    yield "# The JSON report"
    yield (
        "What the `json` sink, `--json` and `Result.save` write. `[]` stands for each item of a "
        "list and `*` for each key of an object. None is `null`, and a figure that is `null` is "
        "unavailable. A row of another family has that family's own fields in place of a route "
        "task's. The package has the JSON Schema, as `navfit_plugins/schemas/report.schema.json`."
    )
    for heading, fields in report_tables().items():
        yield f"## {heading}"
        yield _table(("field", "meaning"), [(f"`{key}`", text) for key, text in fields.items()])


def pages():
    made = {"api.md": _api(), "fields.md": _fields(), "report.md": _report()}
    return {FOLDER / name: "\n\n".join([NOTICE, *parts]) + "\n" for name, parts in made.items()}
