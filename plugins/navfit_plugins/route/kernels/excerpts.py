"""Finds many excerpts in one large text, whatever their white space.

The text is *squeezed*: its white space is taken out. Every 16th stretch of 16 bytes goes into a
hash table. Any 31 bytes hold one of those stretches, so an excerpt needs 16 looks in the table.
"""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core.kit import Kernel

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int64]

_GRAM = 16
_SHORTEST = 2 * _GRAM - 1
_BLOCK = 256
"""How many bytes of the text lie between two marks, from which an offset is counted."""
MOST_PLACES = 10_000
"""For one excerpt."""

_KEPT = np.array([int(byte > 127 or not chr(byte).isspace()) for byte in range(256)], np.int64)
_OPENS = np.array([int(not 0x80 <= byte < 0xC0) for byte in range(256)], np.int64)
"""By byte: 1 where a code point starts."""


@attrs.frozen(eq=False)
class Index:
    text: Bytes
    """UTF-8."""
    squeezed: bytearray
    marks: Ints
    """Three rows, with a column for each mark: bytes, squeezed bytes and code points before it."""
    heads: NDArray[np.int32]
    """By slot of the table: 1 + the last stretch in it, or 0."""
    earlier: NDArray[np.int32]
    """By stretch: 1 + the one before it in its slot, or 0."""

    @classmethod
    def of(cls, utf8: bytes) -> "Index":
        text, squeezed = np.frombuffer(utf8, np.uint8), bytearray(len(utf8))
        marks = np.zeros((3, len(utf8) // _BLOCK + 1), np.int64)
        size = _squeeze.run(
            len(text), text, _KEPT, _OPENS, np.frombuffer(squeezed, np.uint8), marks
        )
        del squeezed[size:]
        grams = np.frombuffer(squeezed, np.uint8)[: size - size % _GRAM].reshape(-1, _GRAM)
        heads = np.zeros(1 << max(len(grams).bit_length() - 2, 1), np.int32)
        earlier = np.empty(len(grams), np.int32)
        _chain.run(len(text), _slots(grams, len(heads)), heads, earlier)
        return cls(text, squeezed, marks, heads, earlier)

    def find(self, excerpts: Sequence[str], within: Sequence[tuple[int, int]]) -> Ints:
        """Rows of (excerpt's number, start, end), in code points and in order.

        Each excerpt is sought `within` its own range of the text's bytes.
        """
        patterns = ["".join(excerpt.split()).encode() for excerpt in excerpts]
        sizes = np.fromiter(map(len, patterns), np.int64, len(patterns))
        # To the marks on either side; the caller drops what that lets in.
        blocks = np.array(within, np.int64).reshape(-1, 2) // _BLOCK + (-1, 1)
        bounds = np.append(self.marks[1], len(self.squeezed))[np.maximum(blocks, 0)]
        found = [self._look_up(patterns, sizes, bounds)]
        for number in np.flatnonzero((sizes > 0) & (sizes < _SHORTEST)).tolist():
            starts = self._search(patterns[number], *bounds[number].tolist())
            found.append(np.array([(number, at) for at in starts], np.int64).reshape(-1, 2))
        numbers, starts = np.concatenate(found).T
        order = np.lexsort((starts, numbers))
        numbers, starts = numbers[order], starts[order]
        ends = self._offsets(starts + sizes[numbers] - 1) + 1
        return np.column_stack([numbers, self._offsets(starts), ends])

    def _search(self, pattern: bytes, start: int, end: int) -> Any:
        starts: list[int] = []
        while len(starts) < MOST_PLACES and (at := self.squeezed.find(pattern, start, end)) >= 0:
            starts.append(at)
            start = at + 1
        return starts

    def _look_up(self, patterns: Sequence[bytes], sizes: Ints, bounds: Ints) -> Ints:
        numbers = np.flatnonzero(sizes >= _SHORTEST)
        if not len(numbers):
            return np.zeros((0, 2), np.int64)
        data, ends = np.frombuffer(b"".join(patterns), np.uint8), np.cumsum(sizes)
        # Two stretches for each alignment: where one is a stock phrase, the other may be rare.
        leads = np.stack([np.zeros_like(numbers), sizes[numbers] - _SHORTEST], axis=1)
        firsts = (ends - sizes)[numbers, None, None] + leads[:, :, None] + np.arange(_GRAM)
        grams = np.lib.stride_tricks.sliding_window_view(data, _GRAM)[firsts.ravel()]
        slots, room = _slots(grams, len(self.heads)), 2 * len(numbers)
        while True:
            out = np.empty((room, 2), np.int64)
            count = _find.run(
                len(self.text) + len(data),
                *(np.frombuffer(self.squeezed, np.uint8), self.heads, self.earlier),
                *(data, ends, sizes, bounds, numbers, slots, out),
            )
            if count <= room:
                return out[:count]
            room = count

    def _offsets(self, squeezed_at: Ints) -> Ints:
        """The code point that each of these squeezed bytes is part of."""
        marks = np.searchsorted(self.marks[1], squeezed_at, "right") - 1
        out = np.empty(len(marks), np.int64)
        work = len(self.text) + _BLOCK * len(marks)
        _count_up.run(work, self.text, _KEPT, _OPENS, self.marks, marks, squeezed_at, out)
        return out


def _slots(grams: Bytes, size: int) -> NDArray[np.int32]:
    words = np.ascontiguousarray(grams).view(np.uint64)
    codes = words[:, 0] * np.uint64(0x9E3779B97F4A7C15)
    codes += words[:, 1]
    codes *= np.uint64(0xC2B2AE3D27D4EB4F)
    codes >>= np.uint64(65 - size.bit_length())
    return codes.astype(np.int32)


def _wide_space(text: Any, at: int) -> int:
    """The bytes of the white space beyond ASCII that starts here, as `str.split` knows it, or 0."""
    if text[at] == 0xC2:
        return 2 if text[at + 1] == 0x85 or text[at + 1] == 0xA0 else 0
    if not 0xE1 <= text[at] <= 0xE3:
        return 0
    code = (text[at] & 0xF) * 4096 + (text[at + 1] & 0x3F) * 64 + (text[at + 2] & 0x3F)
    if 0x2000 <= code <= 0x200A or code in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000):
        return 3
    return 0


@Kernel
def _squeeze(text: Any, kept: Any, opens: Any, out: Any, marks: Any) -> int:
    at, size, chars = 0, 0, 0
    for mark in range(marks.shape[1]):
        marks[0, mark], marks[1, mark], marks[2, mark] = at, size, chars
        end = min((mark + 1) * _BLOCK, len(text))
        while at < end:
            byte = text[at]
            chars += opens[byte]
            if byte >= 0xC2 and _wide_space(text, at):
                at += _wide_space(text, at)
            else:
                out[size] = byte
                size += kept[byte]
                at += 1
    return size


@Kernel
def _chain(slots: Any, heads: Any, earlier: Any) -> None:
    for gram in range(len(slots)):
        earlier[gram] = heads[slots[gram]]
        heads[slots[gram]] = gram + 1


@Kernel
def _find(
    squeezed: Any, heads: Any, earlier: Any,
    data: Any, ends: Any, sizes: Any, bounds: Any, numbers: Any, slots: Any, out: Any,
) -> int:  # fmt: skip
    """Gives how many places there are, even where `out` has no room for them all."""
    count = 0
    for index in range(len(numbers)):
        number, most = numbers[index], count + MOST_PLACES
        size, first = sizes[number], ends[number] - sizes[number]
        for shift in range(_GRAM):
            # The last stretch that has the same alignment as the one at `shift`.
            late = (shift - (size - _SHORTEST)) % _GRAM
            early_gram = heads[slots[2 * index * _GRAM + shift]]
            late_gram = heads[slots[(2 * index + 1) * _GRAM + late]]
            early, other = early_gram, late_gram
            while early and other:
                early, other = earlier[early - 1], earlier[other - 1]
            gram, lead = (late_gram, size - _SHORTEST + late) if early else (early_gram, shift)
            while gram and count < most:
                start, gram = (gram - 1) * _GRAM - lead, earlier[gram - 1]
                if start < bounds[number, 0] or start + size > bounds[number, 1]:
                    continue
                same = 0
                while same < size and squeezed[start + same] == data[first + same]:
                    same += 1
                if same == size:
                    if count < len(out):
                        out[count, 0], out[count, 1] = number, start
                    count += 1
    return count


@Kernel
def _count_up(
    text: Any, kept: Any, opens: Any, marks: Any, mark_of: Any, goals: Any, out: Any
) -> None:
    for index in range(len(goals)):
        mark = mark_of[index]
        at, size, chars = marks[0, mark], marks[1, mark], marks[2, mark]
        while size <= goals[index]:
            chars += opens[text[at]]
            if text[at] >= 0xC2 and _wide_space(text, at):
                at += _wide_space(text, at)
            else:
                size += kept[text[at]]
                at += 1
        out[index] = chars - 1
