"""TOML with the line of each key, which tomli does not keep."""

import re
from collections.abc import Iterator
from typing import Any

import attrs
import tomli

from navfit_core.base.errors import Origin, Steps

_PASTED = {
    "\u00a0": "replace the no-break space",
    "```": "remove the Markdown fence",
    "“": "use straight quotes",
    "\\": "put a path with backslashes in single quotes",
}
_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'[^'\n]*+'"""
_KEY_PART = re.compile(rf"[\w-]++|{_STRING}")
_KEY = rf"(?:{_KEY_PART.pattern})(?:[ \t]*\.[ \t]*(?:{_KEY_PART.pattern}))*+"
_LONG_STRING = r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{3,5}' + r"|'''(?:[^']++|'(?!''))*+'{3,5}"
_HEADER = re.compile(rf"(\[\[?)[ \t]*({_KEY})[ \t]*\]\]?")
_TOKEN = re.compile(
    rf"(?P<comment>#.*)|{_LONG_STRING}|(?P<key>{_KEY})[ \t]*=|{_STRING}|[^\s,\[\]{{}}#]++|\S"
)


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
    return document, Origin(file, None, _Lines(text).line_of)


@attrs.define
class _Lines:
    """The line of each key and item of valid TOML, found in one pass when first asked for."""

    text: str
    _lines: dict[Steps, int] | None = None

    def line_of(self, steps: Steps) -> int | None:
        """Follows the steps as far as they are written out."""
        if self._lines is None:
            self._lines, line, counted_to = {}, 1, 0
            for place, position in _places(self.text):
                line, counted_to = line + self.text.count("\n", counted_to, position), position
                while place and place not in self._lines:
                    self._lines[place], place = line, place[:-1]
        while steps and steps not in self._lines:
            steps = steps[:-1]
        return self._lines.get(steps)


def _places(text: str) -> Iterator[tuple[Steps, int]]:
    """The steps to each table, key and item of a list, with its position in the text."""
    table: Steps = ()
    place: Steps = ()
    opened: list[tuple[str, Steps]] = []
    lengths: dict[Steps, int] = {}
    position, value_follows = 0, False
    while token := _TOKEN.search(text, position):
        start, position = token.span()
        if token["comment"] or token[0] == ",":
            continue
        if token["key"]:
            place = (*(opened[-1][1] if opened else table), *_names(token["key"]))
            yield place, start
        elif token[0] in ("]", "}"):
            opened.pop()
        elif not opened and not value_follows and (header := _HEADER.match(text, start)):
            table, position = _table(header, lengths), header.end()
            yield table, start
        else:
            if opened and opened[-1][0] == "[":
                place = _next_item(opened[-1][1], lengths)
                yield place, start
            if token[0] in ("[", "{"):
                opened.append((token[0], place))
        value_follows = bool(token["key"])


def _table(header: re.Match[str], lengths: dict[Steps, int]) -> Steps:
    """A name that is a list of tables stands for the last of them."""
    table: Steps = ()
    for name in _names(header[2]):
        table = (*table, lengths[table] - 1, name) if table in lengths else (*table, name)
    return _next_item(table, lengths) if header[1] == "[[" else table


def _next_item(steps: Steps, lengths: dict[Steps, int]) -> Steps:
    lengths[steps] = lengths.get(steps, 0) + 1
    return (*steps, lengths[steps] - 1)


def _names(key: str) -> list[str]:
    parts = _KEY_PART.findall(key)
    return [next(iter(tomli.loads(f"{part} = 0"))) if part[0] in "\"'" else part for part in parts]
