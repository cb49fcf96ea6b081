"""The rows of a large JSON document, found without parsing it or holding it whole."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core.kit import Notes, Origin, Source
from navfit_plugins.inputs.files import streams
from navfit_plugins.inputs.files.limits import record_bytes, too_deep, too_large
from navfit_plugins.inputs.formats.jsontext import CUT_OFF, Record, json_values
from navfit_plugins.inputs.formats.pieces import PIECE_ROWS, Gathered, Piece

_SPACE = b" \t\r\n"
_LEADING = re.compile(rb"(?:[ \t\r\n]|\xef\xbb\xbf)*+")
_MEMBER = re.compile(rb'("(?:[^"\\]++|\\.)*+")\s*:\s*(\[\s*{|[^\s])', re.DOTALL)
_SKETCHES: dict[bytes, Any] = {b"{": {}, b"[": []}
_QUOTE, _COMMA, _OPEN, _CLOSE = b'",{}'
_LIST_TO_OBJECT = 0x20  # the bit that makes "[" a "{", and "]" a "}"


class _Segment(NamedTuple):
    """What stands between two of the outermost brackets and commas, less the space before it."""

    text: bytes
    """Only its start, where it is larger than a record may be."""
    start: int
    end: int
    line: int
    mark: bytes
    """What ends it; empty at the end of the file."""


@attrs.frozen
class LargeObject:
    """A document that is one object: a row, rows by their ids, or the wrapping of a list."""

    path: Path
    members: dict[str, _Segment]
    sketch: dict[str, Any]
    """Each key, with `[{}]` for a list of objects, `[]` or `{}` for another, else None."""
    share = 1.0

    def records(self, source: Source, notes: Notes) -> Iterable[Record]:
        origin = Origin(str(self.path))
        if max(member.end for member in self.members.values()) > record_bytes(source):
            raise too_large(origin, source)
        return json_values(streams.read_text(self.path, source), origin, source)

    def items(self, key: str, source: Source) -> Iterator[Piece]:
        """The rows of the list under a key."""
        member, file = self.members[key], str(self.path)
        opening = _MEMBER.match(member.text)
        skipped = opening.start(2) if opening else 0
        blocks = _between(
            streams.utf8_blocks(self.path, source), member.start + skipped, member.end
        )
        first = Origin(file, member.line + member.text.count(b"\n", 0, skipped))
        items = _contents(_segments(blocks, first, source), b"[]", file)
        return _pieces(items, self.path, source)

    def by_key(self, source: Source) -> Iterator[Piece]:
        members = _contents(_document(self.path, source), b"{}", str(self.path))
        return _pieces(members, self.path, source, keyed=True)


def split_json(path: Path, source: Source, opener: bytes) -> Iterable[Piece]:
    """`opener` is the document's first character. One object gives a list of one `LargeObject`."""
    segments, file = _document(path, source), str(path)
    if opener == b"[":
        return _pieces(_contents(segments, b"[]", file), path, source)
    large, after = LargeObject(path, {}, {}), next(segments)
    for after in segments:
        if after.text or after.mark != b"}" or large.members:
            _add_member(large, after, source)
        if after.mark != b",":
            break
    if after.mark != b"}":
        raise Origin(file, after.line).error("expected a comma, or the } that ends the document")
    if (after := next(segments)).text or after.mark or not large.members:  # as jq prints rows
        return _pieces(_values(_document(path, source, depth=0), file), path, source)
    return [large]


def _add_member(large: LargeObject, segment: _Segment, source: Source) -> None:
    origin = Origin(str(large.path), segment.line)
    if not (member := _MEMBER.match(segment.text)):
        raise origin.error('not valid JSON: expected "key": value')
    try:
        key = json.loads(member[1])
    except ValueError:
        raise origin.error("not valid JSON: a key has a bad escape, or is not UTF-8") from None
    if key in large.members:
        raise origin.error("duplicate key; keep one", key)
    holds_rows = len(member[2]) > 1
    if not holds_rows and segment.end - segment.start > record_bytes(source):
        raise too_large(origin, source)
    large.sketch[key] = [{}] if holds_rows else _SKETCHES.get(member[2])
    large.members[key] = segment._replace(text=member[0] if holds_rows else b"")


def _pieces(
    segments: Iterable[_Segment], path: Path, source: Source, keyed: bool = False
) -> Iterator[Piece]:
    file, most, total = str(path), record_bytes(source), streams.text_size(path)
    texts: list[bytes] = []
    places: list[Origin] = []
    size = 0
    for text, start, end, line, _ in segments:
        if end - start > most:
            raise too_large(Origin(file, line), source)
        texts.append(b"{%b}" % text if keyed else text)
        places.append(Origin(file, line))
        size += len(text)
        if size >= streams.BLOCK_BYTES or len(texts) >= PIECE_ROWS:
            yield Gathered(texts, places, min(size / total, 1), keyed)
            texts, places, size = [], [], 0
    if texts:
        yield Gathered(texts, places, min(size / total, 1), keyed)


def _contents(segments: Iterator[_Segment], brackets: bytes, file: str) -> Iterator[_Segment]:
    """The items of lists, or the members of objects, that stand one after another."""
    opener, closer = brackets[:1], brackets[1:]
    before = closer
    for segment in segments:
        if before == closer:
            sound = not segment.text and segment.mark in (opener, b"")
        else:
            empty = before == opener and segment.mark == closer
            sound = segment.mark in (b",", closer) and (empty or bool(segment.text))
        if not sound:
            problem = "not valid JSON: expected rows with one comma between each two"
            raise Origin(file, segment.line).error(problem)
        if segment.text:
            yield segment
        before = segment.mark


def _values(segments: Iterator[_Segment], file: str) -> Iterator[_Segment]:
    for segment in segments:
        if segment.mark == b",":
            raise Origin(file, segment.line).error("not valid JSON: put [ ] around these rows")
        if segment.text:
            yield segment._replace(text=segment.text + segment.mark, end=segment.end + 1)


def _between(blocks: Iterator[bytes], start: int, end: int) -> Iterator[bytes]:
    offset = 0
    for block in blocks:
        if offset + len(block) > start:
            yield block[max(start - offset, 0) : end - offset]
        if (offset := offset + len(block)) >= end:
            return


def _document(path: Path, source: Source, depth: int = 1) -> Iterator[_Segment]:
    return _segments(streams.utf8_blocks(path, source), Origin(str(path), 1), source, depth)


def _segments(
    blocks: Iterator[bytes], first: Origin, source: Source, depth: int = 1
) -> Iterator[_Segment]:
    """Cuts at the outermost brackets and the commas inside them; at `depth` 0, after each value."""
    scanner, most, line = _Scanner(), record_bytes(source), first.line or 1
    held: list[bytes] = []
    offset = start = last_row = 0
    start_line = line

    def segment(rest: bytes, end: int, mark: bytes) -> _Segment:
        text = b"".join([*held, rest]) if held else rest
        blank = _blank_start(text).end()
        at = start_line + text.count(b"\n", 0, blank)
        return _Segment(text[blank:].rstrip(_SPACE), start + blank, end, at, mark)

    for block in blocks:
        positions, levels, opens = scanner.marks(block)
        if len(levels) and levels.max() > source.limits.depth + 2:
            raise too_deep(first._replace(line=segment(block, 0, b"").line), source)
        commas = np.frombuffer(block, np.uint8)[positions] == _COMMA
        outer = np.where(commas, levels <= depth, levels - opens <= 0)
        cuts = positions[outer if depth else outer & ~opens]
        breaks = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        taken = 0
        for cut, lines in zip(cuts.tolist(), np.searchsorted(breaks, cuts).tolist(), strict=True):
            yield segment(block[taken:cut], offset + cut, block[cut : cut + 1])
            held, taken, start, start_line = [], cut + 1, offset + cut + 1, line + lines
        if offset - start <= most:
            held.append(block[taken:])
        if len(rows := positions[levels <= 2]):  # no row lies deeper than in a wrapped list
            last_row = offset + int(rows[-1])
        offset, line = offset + len(block), line + len(breaks)
        if offset - last_row > most + streams.HEAD_BYTES:
            raise too_large(first._replace(line=segment(b"", 0, b"").line), source)
    if scanner.level > 0 or scanner.in_text:
        raise first._replace(line=line).error(CUT_OFF)
    last = segment(b"", offset, b"")
    # Any kind of space may end a document, as it may a small one.
    yield last._replace(text=b"") if last.text.decode(errors="replace").isspace() else last


_blank_start: Callable[[bytes], Any] = _LEADING.match


@attrs.define
class _Scanner:
    """Finds the brackets and commas outside strings, a block at a time."""

    level: int = 0
    in_text: bool = False
    escaped: bool = False

    def marks(self, block: bytes) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_]]:
        """The position of each, how many brackets are open after it, and whether it opens one."""
        if self.escaped and block:
            block, self.escaped = b"_" + block[1:], False
        if b"\\" in block:
            block = block.replace(b"\\\\", b"__").replace(b'\\"', b"__")
            self.escaped = block.endswith(b"\\")
        data = np.frombuffer(block, np.uint8)
        folded = data | _LIST_TO_OBJECT
        wanted = (data == _QUOTE) | (data == _COMMA) | (folded == _OPEN) | (folded == _CLOSE)
        positions = np.flatnonzero(wanted)
        quotes = data[positions] == _QUOTE
        inside = np.logical_xor.accumulate(quotes) ^ self.in_text
        if len(inside):
            self.in_text = bool(inside[-1])
        positions = positions[~(inside | quotes)]
        opens, closes = folded[positions] == _OPEN, folded[positions] == _CLOSE
        levels = np.cumsum(opens.astype(np.int32) - closes) + self.level
        if len(levels):
            self.level = int(levels[-1])
        return positions, levels, opens
