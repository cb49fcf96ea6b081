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
_SHEET_ERROR = re.compile(
    r"#(REF!|N/A|VALUE!|NAME\?|DIV/0!|NULL!|NUM!|SPILL!|CALC!|ERROR!|FIELD!|BLOCKED!|UNKNOWN!"
    r"|GETTING_DATA|BEZUG!|NV|WERT!|ZAHL!|VALEUR!|NOM\?|N/D|¡REF!|¡VALOR!|VALOR!|¿NOMBRE\?"
    r"|RIF!|VALORE!|NOME\?|N/B|VERW!|WAARDE!|NAAM\?|Н/Д|ССЫЛКА!|ЗНАЧ!|ИМЯ\?)"
)
# What numpy, pandas, databases, PowerShell, JavaScript and LibreOffice print for a lost value.
_PLACEHOLDER = re.compile(r"nan|NaN|<NA>|NULL|\\N|System\.Object\[]|\[object Object]|Err:5\d\d")
_SEPARATOR = re.compile(r"[,;|\n]")


class Expected(ValueError):
    """`Expected("a list", value)`. The two stay apart so that a message can omit the value."""

    def words(self, show_value: bool = True) -> str:
        """The message, with or without what was found."""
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


def refuse_placeholder(text: str, *, bare: bool = False) -> None:
    """A lost value on both sides of a row would match itself.

    A spreadsheet's error is never an id. A word such as `nan` may be, unless it is `bare`: not
    written as an item of a list.
    """
    if _SHEET_ERROR.fullmatch(text):
        raise ValueError(f"{text!r} is a spreadsheet's error; mend the formula that gave it")
    if bare and _PLACEHOLDER.fullmatch(text):
        raise ValueError(
            f"{text!r} stands for a lost value; leave it empty if there is none, "
            f'or write ["{text}"] if it is an id'
        )


def read_id(value: Any, _: Any = None) -> str:
    if type(value) is str and value.isascii() and value and "#" not in value:
        return value
    if type(value) is float and value.is_integer() and abs(value) < _EXACT:
        value = int(value)
    if (isinstance(value, str) and value) or (type(value) is int and abs(value) < 1e60):
        refuse_placeholder(text := read_text(value))
        return text
    if hasattr(value, "item") and getattr(value, "ndim", None) == 0:  # a numpy scalar
        return read_id(value.item())
    raise Expected("an id (text that is not empty, or a whole number)", value)


def read_ids(value: Any, _: Any = None) -> tuple[str, ...]:
    if type(value) is not list and not isinstance(value, list | tuple):
        return _lone_id(value)
    try:
        # One join proves, at C speed, that all are text and none needs normalising.
        joined = "".join(value)
    except TypeError:
        return tuple(map(read_id, value))
    if joined.isascii() and all(value) and ("#" not in joined or not _SHEET_ERROR.search(joined)):
        return tuple(value)
    return tuple(map(read_id, value))


def _lone_id(value: Any) -> tuple[str, ...]:
    if isinstance(value, dict | bool) or value is None:
        raise Expected("a list of ids", value)
    if isinstance(value, set | frozenset):
        raise Expected("a list of ids, since a set has no order", value)
    if getattr(value, "ndim", None) == 1 and hasattr(value, "tolist"):  # an array, or a series
        return read_ids(value.tolist())
    if isinstance(value, str):
        if not (value := value.removesuffix("\n")):  # as YAML ends a block of text
            return ()
        refuse_placeholder(value, bare=True)
        if _SEPARATOR.search(value):
            raise ValueError(
                f'{shown_value(value)} may be one item or several; write a list: ["a", "b"]'
            )
    return (read_id(value),)


def read_number(value: Any, _: Any = None) -> float:
    """A finite number. A whole one stays an int, so that a report repeats what was written."""
    if (type(value) is float or type(value) is int) and -9e15 < value < 9e15:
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


def are_numbers(values: list[Any]) -> bool:
    """Whether `read_number` would leave each as it is, found at C speed."""
    try:
        return {int, float}.issuperset(map(type, values)) and sum(map(abs, values)) < 9e15
    except OverflowError:
        return False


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
    plain = (int, float) if read is read_number else (int,)

    def reader(value: Any, _: Any = None) -> Any:
        if type(value) in plain and least <= value <= most and value < 9e15:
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
"""A list of ids. One id alone is a list of one, unless it looks like several in one text."""
NonNegative = Annotated[float, _bounded(read_number, 0, math.inf, "a number of 0 or more")]
"""A number of 0 or more."""
Positive = Annotated[float, _bounded(read_number, math.ulp(0), math.inf, "a number above 0")]
"""A number above 0."""
Share = Annotated[float, _bounded(read_number, 0, 1, "a number from 0 to 1")]
"""A number from 0 to 1."""
Count = Annotated[int, _bounded(read_int, 0, math.inf, "a whole number of 0 or more")]
"""A whole number of 0 or more."""
