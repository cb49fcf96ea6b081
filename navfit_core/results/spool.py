"""Keeps a large run's rows out of memory."""

import bisect
import io
import tempfile
import weakref
from array import array
from collections.abc import Iterator
from itertools import accumulate, pairwise


def lines_of(block: bytes) -> list[bytes]:
    """With their ends. Several times as fast as `split`, which looks at a byte at a time."""
    return io.BytesIO(block).readlines()


class Spool:
    """Rows as JSON Lines, in memory while small and then in a temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(max_size=1 << 24)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts = [0]
        self._offsets = [0]
        self._line_offsets: dict[int, array[int]] = {}  # of the blocks that `line` has read

    def append(self, lines: bytes, count: int) -> None:
        self._file.seek(self._offsets[-1])
        self._file.write(lines)
        self._starts.append(self._starts[-1] + count)
        self._offsets.append(self._offsets[-1] + len(lines))

    def _block(self, number: int) -> bytes:
        self._file.seek(self._offsets[number])
        return self._file.read(self._offsets[number + 1] - self._offsets[number])

    def blocks(self) -> Iterator[tuple[range, bytes]]:
        """Some whole lines at a time, with their indices."""
        for number, (start, end) in enumerate(pairwise(self._starts)):
            yield range(start, end), self._block(number)

    def line(self, index: int) -> bytes:
        """Quick in any order, as a baseline's rows are asked for in the run's."""
        number = bisect.bisect_right(self._starts, index) - 1
        if number not in self._line_offsets:
            sizes = map(len, lines_of(self._block(number)))
            self._line_offsets[number] = array(
                "q", accumulate(sizes, initial=self._offsets[number])
            )
        place = index - self._starts[number]
        start, end = self._line_offsets[number][place : place + 2]
        self._file.seek(start)
        return self._file.read(end - start - 1)
