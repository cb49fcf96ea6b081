"""Keeps a large run's rows out of memory."""

import bisect
import tempfile
import weakref
from collections.abc import Iterator


class Spool:
    """Rows as JSON Lines, in memory while small and then in a temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(max_size=1 << 24)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts = [0]
        self._offsets = [0]
        self._last: tuple[int, list[bytes]] = (-1, [])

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
        number = bisect.bisect_right(self._starts, index) - 1
        if self._last[0] != number:
            self._last = (number, self._chunk(number))
        return self._last[1][index - self._starts[number]]
