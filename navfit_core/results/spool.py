"""Keeps a large run's rows out of memory."""

import bisect
import tempfile
import weakref
from array import array
from collections.abc import Iterator
from itertools import accumulate


class Spool:
    """Rows as JSON Lines, in memory while small and then in a temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(max_size=1 << 24)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts = [0]
        self._offsets = [0]
        self._line_offsets: dict[int, array[int]] = {}  # of the chunks that `line` has read

    def append(self, lines: bytes, count: int) -> None:
        self._file.seek(self._offsets[-1])
        self._file.write(lines)
        self._starts.append(self._starts[-1] + count)
        self._offsets.append(self._offsets[-1] + len(lines))

    def _chunk(self, number: int) -> list[bytes]:
        self._file.seek(self._offsets[number])
        return self._file.read(self._offsets[number + 1] - self._offsets[number]).split(b"\n")[:-1]

    def chunks(self) -> Iterator[tuple[int, list[bytes]]]:
        """Some lines at a time, with the index of the first."""
        for number, start in enumerate(self._starts[:-1]):
            yield start, self._chunk(number)

    def line(self, index: int) -> bytes:
        """Quick in any order, as a baseline's rows are asked for in the run's."""
        number = bisect.bisect_right(self._starts, index) - 1
        if number not in self._line_offsets:
            sizes = (len(line) + 1 for line in self._chunk(number))
            self._line_offsets[number] = array(
                "q", accumulate(sizes, initial=self._offsets[number])
            )
        place = index - self._starts[number]
        start, end = self._line_offsets[number][place : place + 2]
        self._file.seek(start)
        return self._file.read(end - start - 1)
