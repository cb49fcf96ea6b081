"""Standard output and error that a CI's runner cannot take for its own commands."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, BinaryIO, TextIO

# What a runner skips at the start of a line, in UTF-8: spaces, and characters with no width.
_BLANK = (
    rb"(?:[\0-\t\v\f\x0e- ]|\xc2[\x85\xa0\xad]|\xe1\x9a\x80|\xe2\x80[\x80-\x8f\xaf]"
    rb"|\xe2\x81[\x9f\xa0]|\xe3\x80\x80|\xef\xbb\xbf)*+"
)
_COMMAND = re.compile(rb"(?<![^\r\n])%s::|##(?:vso)?\[" % _BLANK)
_LINE_START = re.compile(rb"%s(:?)" % _BLANK)


def without_commands(data: bytes) -> bytes:
    """Breaks `::` at a line's start, and `##[` anywhere, by an escape that JSON reads back."""
    if b"::" not in data and b"##" not in data:
        return data
    return _COMMAND.sub(lambda hit: b"%s\\u%04x" % (hit[0][:-1], hit[0][-1]), data)


class _Filter(io.RawIOBase):
    def __init__(self, target: BinaryIO) -> None:
        self._target = target
        self._before = b""  # as much of the unfinished line as could begin a command

    def write(self, data: Any) -> int:
        text = without_commands(self._before + bytes(data))
        self._target.write(text[len(self._before) :])
        self._target.flush()
        line = text[max(text.rfind(b"\n"), text.rfind(b"\r")) + 1 :]
        start = _LINE_START.fullmatch(line)
        self._before = start[1] if start else b"." + line[-5:]
        return len(data)

    @property
    def closed(self) -> bool:
        """A library may keep the stream, and ask this when the process ends."""
        return self._target.closed

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._target.isatty()

    def fileno(self) -> int:
        return self._target.fileno()


@contextmanager
def filtered_console() -> Iterator[None]:
    """Passes all that is printed meanwhile, by plugins too, through `without_commands`."""
    with ExitStack() as stack:
        if hasattr(sys.stdout, "buffer"):
            stack.enter_context(redirect_stdout(stack.enter_context(_filtered(sys.stdout))))
        if hasattr(sys.stderr, "buffer"):
            stack.enter_context(redirect_stderr(stack.enter_context(_filtered(sys.stderr))))
        yield


@contextmanager
def _filtered(stream: TextIO) -> Iterator[TextIO]:
    buffer = io.BufferedWriter(_Filter(stream.buffer), 1 << 16)
    text = io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True)
    try:
        yield text
    finally:
        with suppress(OSError):
            text.flush()
