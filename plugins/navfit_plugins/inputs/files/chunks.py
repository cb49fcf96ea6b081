"""Runs of whole lines that can be sent to another process."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from navfit_core.kit import Origin, Source
from navfit_plugins.inputs.files.streams import is_plain, line_blocks, line_ends, text_size


@attrs.frozen
class Chunk:
    data: bytes
    """In UTF-8, unless the file is not what it seems."""
    first: Origin
    offset: int | None
    """Where the file holds these very bytes. None if they were unpacked or recoded."""
    share: float
    """Of the file."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Reading the bytes again costs a fraction of sending them."""
        if self.offset is None:
            return Chunk, (self.data, self.first, None, self.share)
        return _Unread, (len(self.data), self.first, self.offset, self.share)

    def read(self) -> bytes:
        return self.data

    def split(self, at: int) -> tuple["Chunk", "Chunk"]:
        head, share = self.data[:at], self.share * at / len(self.data)
        origin = self.first._replace(line=(self.first.line or 1) + line_ends(head))
        offset = None if self.offset is None else self.offset + at
        rest = Chunk(self.data[at:], origin, offset, self.share - share)
        return Chunk(head, self.first, self.offset, share), rest

    def followed_by(self, other: "Chunk") -> "Chunk":
        return Chunk(self.data + other.data, self.first, self.offset, self.share + other.share)


@attrs.frozen
class _Unread:
    """A chunk as a worker gets it. It reads on use, so that a failure is an input error."""

    size: int
    first: Origin
    offset: int
    share: float

    def read(self) -> bytes:
        return read_spans(self.first.file, [(self.offset, self.size)])[0]


def chunks(path: Path, source: Source) -> Iterator[Chunk]:
    offset, size = 0 if is_plain(path, source) else None, text_size(path)
    for data, first in line_blocks(path, source):
        yield Chunk(data, first, offset, min(len(data) / size, 1))
        if offset is not None:
            offset += len(data)


def read_spans(file: str, spans: Sequence[tuple[int, int]]) -> list[bytes]:
    """The bytes at each `(offset, size)`, in one read where they lie close together."""
    start, end = min(spans)[0], sum(max(spans))
    wanted = sum(size for _, size in spans)
    try:
        with Path(file).open("rb", buffering=0) as stream:
            if end - start <= 2 * wanted:
                stream.seek(start)
                data = stream.read(end - start)
                texts = [data[offset - start : offset - start + size] for offset, size in spans]
            elif hasattr(os, "pread"):
                texts = [os.pread(stream.fileno(), size, offset) for offset, size in spans]
            else:
                texts = []
                for offset, size in spans:
                    stream.seek(offset)
                    texts.append(stream.read(size))
    except OSError as error:
        raise Origin(file).error(f"cannot be read: {error.strerror}") from None
    if sum(map(len, texts)) != wanted:
        raise Origin(file).error("changed while it was being read; run again")
    return texts
