"""Strict readers for single values. Each takes the forms that can mean only one thing.

A reader has cattrs' hook signature, `(value, type)`, and raises `Expected` for anything else.
"""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any
from unicodedata import normalize

from navfit_core.base.errors import shown_value

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_EXACT = 2**53


class Expected(ValueError):
    """`Expected("a list", value)`. The two stay apart so that a message can omit the value."""

    def words(self, show_value: bool = True) -> str:
        return f"expected {self.args[0]}" + (
            f", found {shown_value(self.args[1])}" if show_value else ""
        )

    def __str__(self) -> str:
        return self.words()


def read_str(value: Any, _: Any = None) -> str:
    if not isinstance(value, str):
        raise Expected("text", value)
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise Expected("text with no lone surrogate", value) from None
    return value


def read_text(value: Any, _: Any = None) -> str:
    if type(value) is str and value.isascii():
        return value
    if type(value) in (int, float) and abs(value) < 1e60:
        return str(value)
    return normalize("NFC", read_str(value))


def read_id(value: Any, _: Any = None) -> str:
    if type(value) is str and value.isascii() and value:
        return value
    if type(value) is float and value.is_integer() and abs(value) < _EXACT:
        value = int(value)
    if (isinstance(value, str) and value) or (type(value) is int and abs(value) < 1e60):
        return read_text(value)
    raise Expected("an id (text that is not empty, or a whole number)", value)


def read_ids(value: Any, _: Any = None) -> tuple[str, ...]:
    if type(value) is not list and not isinstance(value, list | tuple):
        if isinstance(value, dict | bool) or value is None:
            raise Expected("a list of ids", value)
        return () if value == "" else (read_id(value),)
    try:
        # One join proves, at C speed, that all are text and none needs normalising.
        if "".join(value).isascii() and all(value):
            return tuple(value)
    except TypeError:
        pass
    return tuple(map(read_id, value))


def read_number(value: Any, _: Any = None) -> float:
    """A finite number. A whole one stays an int, so that a report repeats what was written."""
    if type(value) is int and -_EXACT < value < _EXACT:
        return value
    if type(value) is float and -_EXACT < value < _EXACT:
        return value
    number = value
    if isinstance(value, str) and len(value) < 400 and _NUMBER.fullmatch(text := value.strip()):
        number = int(text) if text.lstrip("+-").isdigit() else float(text)
    elif hasattr(value, "item") and getattr(value, "ndim", None) == 0:  # a numpy scalar
        number = value.item()
    if isinstance(number, bool) or not isinstance(number, int | float):
        raise Expected("a number", value)
    if not abs(number) < 1e300 or not math.isfinite(number):
        raise Expected("a finite number", value)
    return number if abs(number) < _EXACT else float(number)


def read_int(value: Any, _: Any = None) -> int:
    number = read_number(value)
    if number != int(number):
        raise Expected("a whole number", value)
    return value if type(value) is int else int(number)


def read_bool(value: Any, _: Any = None) -> bool:
    if value is True or value is False:
        return value
    if isinstance(value, str) and (word := value.strip().lower()) in ("true", "false"):
        return word == "true"
    raise Expected("true or false", value)


def read_path(value: Any, _: Any = None) -> Path:
    if isinstance(value, Path) or (isinstance(value, str) and value and "\0" not in value):
        return Path(value)
    raise Expected("a path", value)


Reader = Callable[[Any, Any], Any]


def _bounded(read: Reader, least: float, most: float, wanted: str) -> Reader:
    def reader(value: Any, _: Any = None) -> Any:
        if type(value) is int and least <= value <= most and value < _EXACT:
            return value
        if least <= (number := read(value, None)) <= most:
            return number
        raise Expected(wanted, value)

    return reader


READERS: dict[Any, Reader] = {
    str: read_str,
    float: read_number,
    int: read_int,
    bool: read_bool,
    Path: read_path,
}

Id = Annotated[str, read_id]
"""Non-empty text in NFC. The whole number 7 is the id "7"."""
Text = Annotated[str, read_text]
"""Text in NFC, or a number read as text."""
Ids = Annotated[tuple[str, ...], read_ids]
"""A list of ids. One id alone is a list of one."""
NonNegative = Annotated[float, _bounded(read_number, 0, math.inf, "a number of 0 or more")]
Positive = Annotated[float, _bounded(read_number, math.ulp(0), math.inf, "a number above 0")]
Share = Annotated[float, _bounded(read_number, 0, 1, "a number from 0 to 1")]
Count = Annotated[int, _bounded(read_int, 0, math.inf, "a whole number of 0 or more")]
