"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import msgspec
import numpy as np

from navfit_core import InputError
from navfit_core.kit import Faults, Origin, Source
from navfit_plugins.inputs.files.limits import check_depth, too_deep
from navfit_plugins.inputs.files.streams import decoded
from navfit_plugins.inputs.formats.jsonplaces import Locator

Record = tuple[Any, Origin]

CUT_OFF = "is cut off mid-record; fetch the whole file, or remove that record"

_decode = msgspec.json.Decoder().decode
_SPACE = re.compile(r"[\s\ufeff]*")
_OPEN_TOKEN = re.compile(r"[\w.+\\-]*")


def json_values(text: str, origin: Origin, source: Source) -> Iterator[Record]:
    """Each value of the text: one, or several in a row as jq prints them. No key may repeat."""
    locator = Locator(text, origin.line or 1)

    def table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(result := dict(pairs)) < len(pairs):
            key, line = locator.duplicate()
            raise origin._replace(line=line).error("duplicate key; keep one", key)
        return result

    parse, end = json.JSONDecoder(object_pairs_hook=table).raw_decode, 0
    while (start := _skip_space(text, end)) < len(text):
        here = origin._replace(line=locator.line_at(start) if start else origin.line or 1)
        try:
            value, end = parse(text, start)
        except json.JSONDecodeError as error:
            line = locator.line_at(min(error.pos, len(text.rstrip()) - 1))
            raise origin._replace(line=line).error(_problem(error)) from None
        except RecursionError:
            raise too_deep(here, source) from None
        except ValueError:
            raise here.error("holds a number with thousands of digits; quote it") from None
        check_depth(value, here, source)
        yield value, here._replace(locate=partial(locator.line_of, start))


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _problem(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :].rstrip()
    if error.msg.startswith("Unterminated") or (error.pos and _OPEN_TOKEN.fullmatch(rest)):
        return CUT_OFF
    hint = ""
    if rest.startswith(("'", "True", "False", "None")):
        hint = "; this looks like Python's repr, so write it with json.dumps"
    elif rest.startswith(("//", "/*", "#")):
        hint = "; JSON has no comments"
    elif rest.startswith("```"):
        hint = "; remove the Markdown fence"
    elif rest.startswith(("]", "}")) and error.doc[: error.pos].rstrip().endswith(","):
        hint = "; remove the comma before it"
    return f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}{hint}"


def json_line(line: bytes, origin: Origin, source: Source) -> Any:
    try:
        value = _decode(line)
    except (ValueError, RecursionError):
        if len(records := _slowly(line, origin, source)) != 1:
            raise origin.error("expected one JSON value on the line") from None
        return records[0][0]
    if line.count(b"[") + line.count(b"{") > source.limits.depth:
        check_depth(value, origin, source)
    return value


def json_lines(blocks: Iterable[tuple[bytes, Origin]], source: Source) -> Iterator[Record]:
    """From runs of whole lines, each with the origin of its first."""
    faults = Faults()
    with faults.gather():
        for block, first in blocks:
            file, lines = first.file, block.split(b"\n")
            deep = _may_be_deep(block, max(map(len, lines)), source.limits.depth)
            for number, line in enumerate(lines, first.line or 1):
                origin = Origin(file, number)
                try:
                    value = _decode(line)
                    if deep:
                        check_depth(value, origin, source)
                except (ValueError, RecursionError, InputError):
                    if line.strip():
                        with faults.gather():
                            yield from _slowly(line, origin, source)
                else:
                    yield value, origin
    faults.check()


def _slowly(line: bytes, origin: Origin, source: Source) -> list[Record]:
    """The standard parser words a fault better, and lets a NaN reach its field's check."""
    return [(value, origin) for value, _ in json_values(decoded(line, origin), origin, source)]


def _may_be_deep(block: bytes, longest: int, depth: int) -> bool:
    """Whether more than `depth` brackets open within one line's length. It spares walking rows."""
    folded = np.frombuffer(block, np.uint8) | 0x20  # makes "[" a "{"
    opens = np.flatnonzero(np.equal(folded, ord("{"), out=folded.view(np.bool_)))
    return len(opens) > depth and bool(
        (opens[depth:] - opens[: len(opens) - depth]).min() < longest
    )
