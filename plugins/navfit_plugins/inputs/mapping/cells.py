"""What the text in a cell means: a list, a table, or a number as some country writes it."""

import json
import re
from typing import Any

from navfit_core.kit import shown_value

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ITEM = re.compile(rf"(?:np\.str_\(|u)?({_QUOTED})\)?|(-?\d+)(?![\w.])", re.S)
_OPENS_DATA = re.compile(r"""[\[({]\s*(["'“‘]|np\.|u'|[\])}]$|-?\d+[\s,\])}])|\[\s*{""")
_SEPARATORS = ";|,"
_FILE_NAME = re.compile(r"\S+\.[A-Za-z]\w{0,4}")
_GROUP_MARKS = re.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3}(\D|$))")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_MARK = {
    ".": re.compile(r"[+-]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?"),
}


class Cells(dict[str, str]):
    """A row of a table. Every value is text, and only its field can tell what it means."""

    __slots__ = ("delimiter",)
    delimiter: str


def as_data(text: str) -> Any:
    """The list or table that the text spells, in JSON or as Python prints it; else the text.

    An id may start with a bracket, as `[slug]/page.tsx` does, so it takes more than one to count.
    """
    if not text.startswith(("[", "(", "{")) or not _OPENS_DATA.match(text):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    if text[-1] not in "])}" and not re.match(r""".\s*["'{]""", text):
        return text
    import ast

    try:
        # Item by item, since Python would join the items of numpy's ['a' 'b'] into one.
        if text[-1] in "])}" and not _ITEM.sub("", text[1:-1]).strip(", \r\n\t"):
            return [number or _unquoted(quoted) for quoted, number in _ITEM.findall(text)]
        if re.match(r"\[?\s*{", text):
            return json.loads(json.dumps(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        pass
    raise ValueError(
        f'{shown_value(text)} is not a whole list or table; write it as JSON: ["a", "b"]'
    )


def _unquoted(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    import ast

    # An escape that Python never prints, as in 'src\main.py', was typed as a plain backslash.
    kept = re.sub(r"""\\([\\'"ntr]|x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})|\\""", _escape, quoted)
    return str(ast.literal_eval(kept))


def _escape(hit: re.Match[str]) -> str:
    return hit[0] if hit[1] else "\\\\"


def as_list(text: str, separator: str | None, *, typed: bool) -> Any:
    """A list, or the text where it is one item. `typed` formats have lists of their own."""
    if (data := as_data(text)) is not text:
        return data
    if separator and separator in text:
        return [item for item in map(str.strip, text.split(separator)) if item]
    if typed or separator is not None:
        return text
    if text.startswith("[") and text.endswith("]"):
        raise ValueError(
            f'{shown_value(text)} is a list without quotes; write it as JSON: ["a", "b"]'
        )
    if mark := separator_in(text):
        raise ValueError(
            f"{shown_value(text)} may be one item or several; in the suite, set "
            f'list_separator = "{mark}" for several, or list_separator = "" for one'
        )
    return [line.strip() for line in text.splitlines() if line.strip()] if "\n" in text else text


def separator_in(text: str) -> str | None:
    """What seems to divide the text into items."""
    if marks := [mark for mark in _SEPARATORS if mark in text]:
        return marks[0]
    words = text.split(" ")
    return " " if len(words) > 1 and all(map(_FILE_NAME.fullmatch, words)) else None


def as_number(text: str, decimal: str | None, delimiter: str) -> str:
    """The text with a decimal point and no grouping. What is no number is left for its field."""
    plain = _GROUP_MARKS.sub("", text)
    if decimal is None and _EITHER.fullmatch(plain):
        decimal = "," if delimiter == ";" else "."
        if decimal not in plain:
            raise ValueError(
                f"{text!r} may be {plain.replace(',', '.')} or {re.sub('[.,]', '', plain)}; "
                'in the suite, set decimal = "." or decimal = ","'
            )
    for mark in decimal or ".,":
        if _WITH_MARK[mark].fullmatch(plain):
            return plain.replace("," if mark == "." else ".", "").replace(",", ".")
    return text
