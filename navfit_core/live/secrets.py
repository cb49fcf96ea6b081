"""`${NAME}` in a router's options, and keeping such values out of everything that is written."""

import base64
import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

import attrs

from navfit_core.base.errors import Origin

_REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)
SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)$", re.IGNORECASE)

# Shorter text is too likely to stand in an id by chance.
_SHORTEST_NAMED, _SHORTEST_GUESSED = 4, 8


def expanded(value: Any, used: dict[str, str], origin: Origin, *steps: str | int) -> Any:
    """`value` with each `${NAME}` taken from the environment, and noted in `used`."""

    def look_up(reference: re.Match[str]) -> str:
        name = reference[1]
        # CI systems give a withheld secret as empty text.
        if not os.environ.get(name):
            raise origin.error(f"the environment variable {name} is not set; export it", *steps)
        return used.setdefault(name, os.environ[name])

    if isinstance(value, dict):
        return {key: expanded(item, used, origin, *steps, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [expanded(item, used, origin, *steps, n) for n, item in enumerate(value)]
    return _REFERENCE.sub(look_up, value) if isinstance(value, str) else value


@attrs.frozen
class Secrets:
    """Puts `${NAME}` back wherever its value stands."""

    _names: dict[str, str] = attrs.field(repr=False)
    _pattern: re.Pattern[str] = attrs.field(repr=False)

    @classmethod
    def of(cls, used: Mapping[str, str]) -> "Secrets":
        """A router inherits the environment, so variables with a secret's name count too."""
        guessed = {name: value for name, value in os.environ.items() if SECRET_NAME.search(name)}
        names = {
            spelling: name
            for values, shortest in ((guessed, _SHORTEST_GUESSED), (used, _SHORTEST_NAMED))
            for name, value in values.items()
            if len(value) >= shortest
            for spelling in _spellings(value)
            if len(spelling) >= shortest
        }
        longest_first = sorted(names, key=len, reverse=True)
        return cls(names, re.compile("|".join(map(re.escape, longest_first)) or "(?!)"))

    def hide(self, value: Any) -> Any:
        """Text, or a JSON value, without the secrets."""
        if isinstance(value, dict):
            return {self.hide(key): self.hide(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.hide(item) for item in value]
        if isinstance(value, str):
            return self._pattern.sub(lambda hit: f"${{{self._names[hit[0]]}}}", value)
        return value


def _spellings(value: str) -> Iterator[str]:
    """The forms in which a server or a traceback is likely to echo a value."""
    data, in_json = os.fsencode(value), json.dumps(value)[1:-1]
    yield from (value, repr(value)[1:-1], repr(data)[2:-1], in_json, in_json.replace("/", r"\/"))
    yield from (quote(data), quote(data, safe=""), quote_plus(data))
    yield from map(str.strip, value.splitlines())
    for skip in range(3):  # Base64 depends on the offset, as after the user's name in Basic auth
        if len(part := data[skip:]) >= 6:
            yield base64.b64encode(part[: len(part) // 3 * 3]).decode()
