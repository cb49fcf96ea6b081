"""The line of a value in JSON text, which no parser keeps."""

import bisect
import json
import re
from collections.abc import Iterator

import attrs

Steps = tuple[str | int, ...]

_value_end = json.JSONDecoder().raw_decode
_GAP = re.compile(r"[\s,:]*")


@attrs.define
class Locator:
    """Finds things in JSON text that is known to parse, and only when asked."""

    text: str
    first_line: int
    _children: dict[int, dict[str | int, int]] = attrs.Factory(dict)
    _breaks: list[int] | None = None

    def line_of(self, position: int, steps: Steps) -> int:
        """The line that the steps lead to, from the value at `position`."""
        for step in steps:
            if position not in self._children:
                self._children[position] = dict(self._members(position))
            if step not in self._children[position]:
                break
            position = self._children[position][step]
        return self.line_at(position)

    def duplicate(self) -> tuple[str, int]:
        """The first key that an object has twice, and the line of its second use."""
        objects: list[set[str]] = []
        for token in re.finditer(r'[{}]|("(?:[^"\\]++|\\.)*+")(\s*:)?', self.text):
            if token[0] == "{":
                objects.append(set())
            elif token[0] == "}":
                objects.pop()
            elif token[2]:
                if (key := json.loads(token[1])) in objects[-1]:
                    return key, self.line_at(token.start())
                objects[-1].add(key)
        return "", self.first_line

    def _members(self, position: int) -> Iterator[tuple[str | int, int]]:
        opener, index = self.text[position], 0
        position = self._skip(position + 1)
        while opener in "{[" and self.text[position] not in "]}":
            key: str | int = index
            if opener == "{":
                key, end = _value_end(self.text, position)
                position = self._skip(end)
            yield key, position
            position, index = self._skip(_value_end(self.text, position)[1]), index + 1

    def _skip(self, position: int) -> int:
        gap = _GAP.match(self.text, position)
        return gap.end() if gap else position

    def line_at(self, position: int) -> int:
        if self._breaks is None:
            self._breaks = [hit.start() for hit in re.finditer("\n", self.text)]
        return self.first_line + bisect.bisect_left(self._breaks, position)
