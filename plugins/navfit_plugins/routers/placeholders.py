"""`{field}` in a router's options. What is filled in is never read again, so it stays data."""

import json
import re
from collections.abc import Callable
from typing import Any

from navfit_core import InputError
from navfit_core.kit import choices
from navfit_plugins.inputs import pick

Request = dict[str, Any]

_NAME = r"[^\W\d][\w.-]*"
_PLACEHOLDER = re.compile(rf"\{{(\{{{_NAME}\}})\}}|\{{({_NAME})\}}")


def has_placeholder(template: str) -> bool:
    return any(hit[2] for hit in _PLACEHOLDER.finditer(template))


def fill_text(template: str, request: Request, escape: Callable[[str], str] = str) -> str:
    """A value that is not text is written as JSON. `{{name}}` is a literal `{name}`."""

    def filled(hit: re.Match[str]) -> str:
        if hit[1]:
            return hit[1]
        value = _value(hit[2], request)
        text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
        return escape(value if isinstance(value, str) else text)

    return _PLACEHOLDER.sub(filled, template)


def fill_data(template: Any, request: Request) -> Any:
    """Fills the text in tables and lists. A placeholder on its own keeps its value's type."""
    if isinstance(template, dict):
        return {key: fill_data(value, request) for key, value in template.items()}
    if isinstance(template, list):
        return [fill_data(value, request) for value in template]
    if not isinstance(template, str):
        return template
    whole = _PLACEHOLDER.fullmatch(template)
    return _value(whole[2], request) if whole and whole[2] else fill_text(template, request)


def _value(name: str, request: Request) -> Any:
    value = pick(request, name)
    if value is None and name not in request:
        tables = {key: v for key, v in request.items() if isinstance(v, dict)}
        known = [*request, *(f"{key}.{inner}" for key, table in tables.items() for inner in table)]
        task = f"task {request['task_id']!r}" if "task_id" in request else "the task"
        raise InputError(
            f"{task} has no field {name!r}; {choices(name, known)}; "
            f"for the braces themselves, write {{{{{name}}}}}"
        )
    return value
