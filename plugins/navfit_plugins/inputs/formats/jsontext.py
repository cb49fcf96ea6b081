"""JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, TypedDict

import msgspec
import numpy as np

from navfit_core.kit import Origin, Problems, Source, keys_of
from navfit_plugins.inputs.files.limits import check_depth, depth_of, too_deep
from navfit_plugins.inputs.files.streams import decoded
from navfit_plugins.inputs.formats.jsonplaces import Locator

Record = tuple[Any, Origin]

CUT_OFF = "is cut off mid-record; fetch the whole file, or remove that record"

_decode, _encode = msgspec.json.Decoder().decode, msgspec.json.Encoder().encode
_ESCAPED_COLON = re.compile(rb"\\u003[aA]")
_SPACE = re.compile(r"[\s\ufeff]*")
_OPEN_TOKEN = re.compile(r"[\w.+\\-]*")


def json_values(text: str, origin: Origin, source: Source) -> Iterator[Record]:
    """Each value of the text: one, or several in a row as jq prints them. No key may repeat."""
    locator = Locator(text, origin.line or 1)

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(result := dict(pairs)) < len(pairs):
            key, line = locator.duplicate()
            raise origin._replace(line=line).error("duplicate key; keep one", key)
        return result

    parse, end = json.JSONDecoder(object_pairs_hook=unique).raw_decode, 0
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
    """The one value on a line."""
    if (values := _sound([line], source)) is None:
        values = [value for value, _ in _slowly(line, origin, source)]
    if len(values) != 1:
        raise origin.error("expected one JSON value on the line")
    return values[0]


def json_rows(
    texts: Sequence[bytes], origins: Sequence[Origin], source: Source
) -> Iterable[Record]:
    """The value of each text. A blank one has none."""
    if (values := _sound(texts, source)) is not None:
        return zip(values, origins, strict=True)
    return _one_by_one(texts, origins, source)


def typed_rows(texts: Sequence[bytes], source: Source) -> list[Any] | None:
    """Rows in navfit's names, with each list of objects read straight into its field's type.

    That takes half the time of making dicts first. None where the rows have no such list, or
    anything at all that the types would refuse or drop.
    """
    keys, decode = _typed_decoder(source.family.task, source.family.packet)
    if not texts or not any(key in texts[0] for key in keys):
        return None
    return _sound(texts, source, decode)


@cache
def _typed_decoder(*sides: type) -> tuple[list[bytes], Callable[[bytes], Any]]:
    fields = {key: field for side in sides for key, field in keys_of(side).items()}
    types = {key: field.type for key, field in fields.items() if "keys" in field.metadata}
    make: Any = TypedDict
    row = make("Row", dict.fromkeys(fields, Any) | types, total=False)
    return [f'"{key}"'.encode() for key in types], msgspec.json.Decoder(row).decode


def _one_by_one(
    texts: Sequence[bytes], origins: Sequence[Origin], source: Source
) -> Iterator[Record]:
    problems = Problems()
    for text, origin in zip(texts, origins, strict=True):
        if not text.strip():
            continue
        if (values := _sound([text], source)) is not None:
            yield values[0], origin
        else:
            with problems.gather():
                yield from _slowly(text, origin, source)
    problems.check()


def _sound(
    texts: Sequence[bytes], source: Source, decode: Callable[[bytes], Any] = _decode
) -> list[Any] | None:
    """The values, if each text is plain JSON within the limit on depth, with no key twice.

    msgspec keeps the last of two equal keys. But each key has its colon, so what has lost one
    has fewer colons when it is written again.
    """
    data = b"".join(texts)
    try:
        values = list(map(decode, texts))
        written = _encode(values)
    except (ValueError, RecursionError):
        return None
    if _colons(written) != _colons(data) or (b"\\" in data and _ESCAPED_COLON.search(data)):
        return None
    longest = max(map(len, texts), default=0)
    return None if _is_too_deep(written, values, longest, source.limits.depth) else values


def _colons(data: bytes) -> int:
    if len(data) < 4096:
        return data.count(b":")
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(":")))


def _is_too_deep(written: bytes, values: list[Any], longest: int, depth: int) -> bool:
    """Rows are walked only where enough brackets open within one row's length."""
    if len(written) < 4096:
        suspect = written.count(b"[") + written.count(b"{") > depth
    else:
        folded = np.frombuffer(written, np.uint8) | 0x20  # makes "[" a "{", and "]" a "}"
        opens = np.flatnonzero(folded == ord("{"))
        opens = opens[(folded[opens - 2] != ord("}")) | (opens < 3)]  # a sibling lies no deeper
        inner = max(depth - 1, 0)  # a row's own bracket may be a sibling's
        gaps = opens[inner:] - opens[: max(len(opens) - inner, 0)]
        suspect = bool(len(gaps)) and gaps.min() < 4 * longest
    return suspect and depth_of(values, depth + 1) > depth + 1


def _slowly(text: bytes, origin: Origin, source: Source) -> list[Record]:
    """The standard parser words a problem better, and lets a NaN reach its field's check."""
    return [(value, origin) for value, _ in json_values(decoded(text, origin), origin, source)]
