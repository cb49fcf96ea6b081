"""What the text in a cell means: a list, an object, or a number as some country writes it."""

import json
import re
from typing import Any

import msgspec

from navfit_core.kit import refuse_placeholder, shown_value

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ITEM = re.compile(rf"(?:np\.str_\(|u)?({_QUOTED})\)?|(-?\d+)(?![\w.])", re.S)
_OPENS_DATA = re.compile(r"""[\[({]\s*(["'“‘]|np\.|u'|[\])}]$|-?\d+[\s,\])}])|\[\s*{""")
_SEPARATORS = ";|,"
_TOOL_NAME = re.compile(r"[^\W_]+(?:[_/:]+[^\W_]+)+|[a-z]+(?:[A-Z][a-z]+)+")
_FILE_NAME = re.compile(r"\S+\.[A-Za-z]\w{0,4}")
_GROUP_MARKS = re.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3}(\D|$))")
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,30})?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_MARK = {
    ".": re.compile(r"[+-]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?"),
}


class TableRow(dict[str, Any]):
    """A row of a file whose rows all have the same columns."""

    __slots__ = ()


class Cells(TableRow):
    """A row of a sheet. Every value is text, and only its field can tell what it means."""

    __slots__ = ("delimiter",)
    delimiter: str


class _DuplicateKey(Exception):
    pass


def _unique(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    result: dict[Any, Any] = {}
    for key, value in pairs:
        if key in result:
            raise _DuplicateKey(key)
        result[key] = value
    return result


_decode_items = msgspec.json.Decoder(list[str | int | float]).decode
_decode = json.JSONDecoder(object_pairs_hook=_unique).decode


def json_lists(texts: list[str]) -> list[Any] | None:
    """What `as_data` makes of each, if all are JSON lists of text and numbers."""
    try:
        return list(map(_decode_items, texts))
    except ValueError:
        return None


def as_data(text: str) -> Any:
    """The list or object that the text spells, in JSON or as Python prints it; else the text.

    An id may start with a bracket, as `[slug]/page.tsx` does, so it takes more than one to count.
    """
    if not text.startswith(("[", "(", "{")):
        return text
    try:
        return _decode_items(text)
    except ValueError:
        pass
    try:
        return _parsed_data(text) if _OPENS_DATA.match(text) else text
    except _DuplicateKey as error:
        raise ValueError(f"duplicate key {shown_value(error.args[0])}; keep one") from None


def _parsed_data(text: str) -> Any:
    try:
        return _decode(text)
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
            tree = ast.parse(text, mode="eval")
            for node in ast.walk(tree):
                if isinstance(node, ast.Dict):
                    _unique([(ast.literal_eval(key), None) for key in node.keys if key])
            return _decode(json.dumps(ast.literal_eval(tree)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        pass
    raise ValueError(
        f'{shown_value(text)} is not a whole list or object; write it as JSON: ["a", "b"]'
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
        return _items(text.split(separator))
    refuse_placeholder(text, bare=True)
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
    return _items(text.splitlines()) if "\n" in text else text


def _items(texts: list[str]) -> list[str]:
    items = [item for item in map(str.strip, texts) if item]
    for item in items:
        refuse_placeholder(item, bare=True)
    return items


def separator_in(text: str) -> str | None:
    """What seems to divide the text into items."""
    if marks := [mark for mark in _SEPARATORS if mark in text]:
        return marks[0]
    words = text.split(" ")
    are_names = all(_FILE_NAME.fullmatch(word) or _TOOL_NAME.fullmatch(word) for word in words)
    return " " if len(words) > 1 and are_names else None


def as_number(text: str, decimal: str | None, delimiter: str) -> str | float:
    """The number, or text with a decimal point and no grouping. Its field refuses any other."""
    if hit := _PLAIN_NUMBER.fullmatch(text):
        if not hit[1]:
            return int(text)
        if decimal == "." or (decimal is None and delimiter != ";"):
            return float(text)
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


def against_the_rest(texts: list[str], delimiter: str) -> tuple[int, str] | None:
    """A number whose mark would be taken as decimal, though another in its column shows otherwise.

    Gives its index and the problem.
    """
    assumed, other = (",", ".") if delimiter == ";" else (".", ",")
    if other not in "".join(texts):
        return None
    shows_other = re.compile(rf"[+-]?\d+[{other}](\d\d?|\d{{4,}})")
    if (shown := next(filter(shows_other.fullmatch, texts), None)) is not None:
        for index, text in enumerate(texts):
            if assumed in text and _EITHER.fullmatch(text):
                remedy = 'in the suite, set decimal = "." or decimal = ","'
                return (
                    index,
                    f"{text!r} may be a whole number, since its column has {shown!r}; {remedy}",
                )
    return None
