"""TOML with the line of each key, which tomli does not keep."""

import re
from functools import partial
from typing import Any

import tomli

from navfit_core.base.errors import Origin, Steps

_PASTED = {
    "\u00a0": "replace the no-break space",
    "```": "remove the Markdown fence",
    "“": "use straight quotes",
    "\\": "put a path with backslashes in single quotes",
}


def parse_toml(text: str, file: str) -> tuple[dict[str, Any], Origin]:
    """The document, and an origin that can place its keys."""
    text = text if "\n" in text else text.replace("\r", "\n")
    try:
        document = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        message = error.msg
        if "overwrite" in message or "twice" in message or "Duplicate" in message:
            message = f"duplicate key ({message}); keep one"
        line = text.split("\n")[error.lineno - 1]
        message += next((f"; {remedy}" for sign, remedy in _PASTED.items() if sign in line), "")
        raise Origin(file, error.lineno).error(f"not valid TOML: {message}") from None
    except (RecursionError, ValueError) as error:
        raise Origin(file).error(f"not valid TOML: {error}") from None
    return document, Origin(file, None, partial(_line_of, text, {}))


def _line_of(text: str, headers: dict[str, list[tuple[int, int]]], steps: Steps) -> int | None:
    """Follows the steps through the text, as far as they are written out."""
    position, end, line = 0, len(text), None
    for step, following in zip(steps, (*steps[1:], None), strict=True):
        if isinstance(step, int):
            continue
        tables = _headers(text, headers, step) if isinstance(following, int) else []
        if isinstance(following, int) and following < len(tables):
            position, line = tables[following]
            end = tables[following + 1][0] if following + 1 < len(tables) else end
            continue
        key = re.compile(rf"""(?m)(?:^|(?<=[\[{{,.]))[ \t]*["']?{re.escape(step)}["']?\s*[=.\]]""")
        if not (hit := key.search(text, position, end)):
            break
        line = (line or 1) + text.count("\n", position, hit.start())
        position = hit.start()
    return line


def _headers(text: str, known: dict[str, list[tuple[int, int]]], key: str) -> list[tuple[int, int]]:
    """The position and line of each `[[key]]`."""
    if key not in known:
        known[key], position, line = [], 0, 1
        pattern = rf"""(?m)^[ \t]*\[\[\s*(?:\w+\.)*["']?{re.escape(key)}["']?\s*\]\]"""
        for hit in re.finditer(pattern, text):
            line += text.count("\n", position, hit.start())
            position = hit.start()
            known[key].append((position, line))
    return known[key]
