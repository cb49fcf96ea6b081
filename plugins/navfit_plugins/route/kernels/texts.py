"""Many short texts in one array of bytes, handled by numpy eight bytes at a time."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T", bound=np.generic)
Bytes = NDArray[np.uint8]
Ints = NDArray[np.int64]
Words = NDArray[np.uint64]

WORD = 8
WIDEST = 128
"""Each text costs as much as the longest beside it, so past this length callers go another way."""

EACH_BYTE = 0x0101010101010101
FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(WORD + 1)], np.uint64)
# A slice costs about as much as looking up this many items one by one.
_ITEMS_A_SLICE = 100


def padded(text: bytes | Bytes, before: bytes = b"", after: bytes = b"") -> Bytes:
    """A copy with room for reading past the last text."""
    view = text if isinstance(text, bytes) else text.data
    return np.frombuffer(b"".join([before, view, after, bytes(WIDEST)]), np.uint8)


def words_at(data: Bytes, starts: Ints) -> Words:
    """The eight bytes from each start, with the first as the lowest."""
    windows: Words = np.ndarray(len(data) - WORD + 1, "<u8", data, strides=(1,))
    return windows[starts]


def words_of(data: Bytes, starts: Ints, lengths: Ints, width: int) -> Iterator[Words]:
    """Each text's first word, then each one's second, up to `width` bytes. Zeros fill them up."""
    for skipped in range(0, width, WORD):
        words = words_at(data[skipped:], starts)
        words &= FIRST_BYTES.take(lengths - skipped, mode="clip")
        yield words


def joined(data: Bytes, starts: Ints, lengths: Ints) -> Bytes:
    """A copy of the texts, end to end. `data` is padded."""
    longest = int(lengths.max(initial=0))
    if not 0 < longest <= WIDEST:
        return spans_of(data, starts, lengths).copy()
    width = -(-longest // WORD) * WORD
    windows: Bytes = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))
    masks = np.tri(width + 1, width, -1, np.bool_).view(f"V{width}").ravel()
    return windows[starts].view(np.uint8)[masks.take(lengths).view(np.bool_)]


def offsets_of(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def places_of(starts: Ints, lengths: Ints) -> Ints:
    """Every index that the spans cover, in their order."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def spans_of(values: NDArray[T], starts: Ints, lengths: Ints) -> NDArray[T]:
    """The spans end to end: a view where they lie so already, and else a copy."""
    if len(starts) and np.array_equal(starts[1:], (starts + lengths)[:-1]):
        return values[starts[0] : starts[-1] + lengths[-1]]
    if lengths.sum() <= _ITEMS_A_SLICE * len(lengths):
        return values[places_of(starts, lengths)]
    spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
    return np.concatenate([values[start:end] for start, end in spans])
