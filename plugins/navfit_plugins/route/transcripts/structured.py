"""The paths in a tool's answer that is JSON."""

import json
import re
from collections.abc import Iterator
from typing import Literal

from navfit_plugins.route.transcripts import log_values as v

Role = Literal["path", "item", "text"]
"""The value of a key such as `file`; a key or a list's item; or a whole answer, wrapped in JSON."""

_START = re.compile(r'^(?:\{\s*+"|\[\s*+["{\[])', re.MULTILINE)
_TOKEN = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)(\s*+:)?|[\[\]{}]')
_PATH_KEY = re.compile(r"(path|file|filename|uri|source|location|document|id)s?$", re.IGNORECASE)
_WRAPPERS = ("result", "output", "content", "text", "stdout")
# What was asked for, or went wrong, is not something that the tool found.
_ASIDE = re.compile(
    r"(quer(y|ies)|patterns?|args|arguments|params|request|errors?|missing|not_?found"
    r"|search_?path)$",
    re.IGNORECASE,
)


def strings_in(output: str) -> Iterator[tuple[Role, str]]:
    """Read token by token, since an answer may be several documents, or one that was cut short."""
    if not (start := _START.search(output)):
        return
    # For each open bracket, the key that it is the value of, and whether that is set aside.
    opened: list[tuple[str, bool]] = []
    key = previous = ""
    for token in _TOKEN.finditer(output, start.start()):
        outer, aside = opened[-1] if opened else ("", False)
        aside = aside or _ASIDE.match(key) is not None
        if token[0] in "[{":
            opened.append((key, aside))
        elif token[0] in "]}":
            del opened[-1:]
        elif opened:
            value = _decoded(token[1])
            if token[2]:
                key = value
                if not (opened[-1][1] or _ASIDE.match(key)):
                    yield "item", key
                continue
            wrapped = len(opened) == 1 or (key, previous) == ("text", "text")
            if aside:
                pass
            elif _PATH_KEY.search((key or outer)[-20:]) or (outer, key) == ("path", "text"):
                yield "path", value
            elif not key:
                yield "item", value
            elif key in _WRAPPERS and wrapped:
                yield "text", value
            previous = value
        key = ""


def _decoded(literal: str) -> str:
    try:
        return v.text(json.loads(literal))
    except ValueError:
        return ""
