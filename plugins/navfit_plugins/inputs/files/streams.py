"""A file as bytes, text or lines: gunzipped, in UTF-8, and within the suite's limits."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np

from navfit_core import InputError
from navfit_core.kit import Origin, Source, shown_path, sniff_encoding
from navfit_plugins.inputs.files.limits import check_growth, record_bytes, too_large

BLOCK_BYTES = 1 << 20
HEAD_BYTES = 1 << 16
GZIP = b"\x1f\x8b"
ZIP = b"PK\x03\x04"

_UNREAD = {
    ZIP: "is a zip archive or a workbook, where text belongs; unpack it, or save it as text",
    b"\xd0\xcf\x11\xe0": "is an old or encrypted Excel workbook; save it as .xlsx or CSV",
    b"\x28\xb5\x2f\xfd": "is compressed with zstd; unpack it, or use gzip",
    b"\xfd7zXZ\x00": "is compressed with xz; unpack it, or use gzip",
    b"BZh91AY": "is compressed with bzip2; unpack it, or use gzip",
    b"version https://git-lfs": "is a Git LFS pointer; fetch the file with `git lfs pull`",
}
_LONE_RETURN = re.compile(rb"\r[^\n]")


def blocks(path: Path, source: Source) -> Iterator[bytes]:
    """The file's bytes, gunzipped. The first block is small, for those who only want a look."""
    try:
        with path.open("rb") as file:
            block = file.read(HEAD_BYTES)
            if block.startswith(GZIP):
                yield from _gunzipped(file, Origin(str(path)), source)
                return
            while block:
                yield block
                block = file.read(BLOCK_BYTES)
    except OSError as error:
        raise Origin(str(path)).error(f"cannot be read: {error.strerror}") from None


def _gunzipped(file: BinaryIO, origin: Origin, source: Source) -> Iterator[bytes]:
    import gzip
    import zlib

    file.seek(0)
    size = 0
    try:
        with gzip.GzipFile(fileobj=file) as stream:
            while block := stream.read(BLOCK_BYTES if size else HEAD_BYTES):
                size += len(block)
                check_growth(file.tell(), size, "when decompressed", origin, source)
                yield block
    except EOFError:
        raise origin.error("is cut off: the gzip stream ends early; fetch it again") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise origin.error(f"is not valid gzip ({error}); fetch it again") from None


def head_of(path: Path, source: Source) -> bytes:
    return b"" if path.is_dir() else next(blocks(path, source), b"")


def peek(path: Path, source: Source) -> str:
    """The start of a file's text, to recognise it by. Empty for a folder."""
    head = head_of(path, source)
    try:
        return head.decode(_encoding(head, source), "replace")
    except UnicodeError:  # a few codecs know only strict errors
        return ""


def _encoding(head: bytes, source: Source) -> str:
    """A byte-order mark outranks `encoding`, which is one key for all of a suite's files."""
    sniffed = sniff_encoding(head[:4])
    marked = sniffed in ("utf-8-sig", "utf-16", "utf-32")
    return sniffed if marked or not source.encoding else codecs.lookup(source.encoding).name


def is_plain(path: Path, source: Source) -> bool:
    """Whether any process will find on disk the very bytes that `line_blocks` gives."""
    if shown_path(path) == "standard input" or _is_gzip(path):
        return False
    head = head_of(path, source)
    return _encoding(head, source) == "utf-8" and not _ends_lines_with_return(head)


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == GZIP


def text_size(path: Path) -> int:
    """Roughly, for the progress bar. gzip's last four bytes hold it, up to 4 GB."""
    size = path.stat().st_size
    if size < 4 or not _is_gzip(path):
        return size or 1
    with path.open("rb") as file:
        file.seek(size - 4)
        return max(int.from_bytes(file.read(4), "little"), size)


def _ends_lines_with_return(head: bytes) -> bool:
    return b"\n" not in head and bool(_LONE_RETURN.search(head))


def utf8_blocks(path: Path, source: Source) -> Iterator[bytes]:
    """A file that claims to be UTF-8 passes unchecked; `decoded` finds its problems."""
    stream = blocks(path, source)
    head = next(stream, b"")
    for magic, problem in _UNREAD.items():
        if head.startswith(magic):
            raise Origin(str(path)).error(problem)
    encoding = _encoding(head, source)
    if encoding in ("utf-8", "utf-8-sig"):
        head = head.removeprefix(codecs.BOM_UTF8)
    else:
        stream = _recoded(chain([head], stream), encoding, str(path))
        head = next(stream)
    returns = _ends_lines_with_return(head)
    for block in chain([head], stream):
        yield block.replace(b"\r", b"\n") if returns else block


def _recoded(stream: Iterator[bytes], encoding: str, file: str) -> Iterator[bytes]:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for block in chain(stream, [b""]):
            text = decoder.decode(block, final=not block)
            yield text.encode()
            line += text.count("\n")
    except UnicodeDecodeError as error:
        raise _undecodable(error, Origin(file, line)) from None
    except UnicodeError as error:
        raise Origin(file, line).error(f"is not valid {encoding}: {error}") from None


def _undecodable(error: UnicodeDecodeError, first: Origin) -> InputError:
    codec = "latin-1" if error.encoding == "charmap" else error.encoding
    before = error.object[: error.start].decode(codec, "replace")
    origin = first._replace(line=(first.line or 1) + before.count("\n"))
    if error.reason in ("truncated data", "unexpected end of data"):
        return origin.error("is cut off in the middle of a character")
    name = "in that encoding" if error.encoding == "charmap" else error.encoding.upper()
    return origin.error(
        f"byte 0x{error.object[error.start]:02x} is not valid {name}; "
        'save the file as UTF-8, or name its encoding in the suite: encoding = "cp1252"'
    )


def decoded(data: bytes | bytearray, first: Origin) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise _undecodable(error, first) from None


def read_text(path: Path, source: Source | None = None) -> str:
    """A file that a task names may be read with no suite at hand, under the default limits."""
    source = source or Source(family=cast(Any, None), settings=None, origin=Origin(""))
    return decoded(b"".join(utf8_blocks(path, source)), Origin(str(path)))


def line_blocks(path: Path, source: Source) -> Iterator[tuple[bytes, Origin]]:
    """Runs of whole lines, each with the origin of its first. No line is past `record_mb`."""
    most, line = record_bytes(source), 1
    open_line: list[bytes] = []
    for block in utf8_blocks(path, source):
        if end := block.rfind(b"\n") + 1:
            whole, origin = b"".join([*open_line, memoryview(block)[:end]]), Origin(str(path), line)
            check_lines(whole, origin, source)
            yield whole, origin
            open_line, line = [], line + line_ends(whole)
        open_line.append(block[end:])
        if sum(map(len, open_line)) > most:
            raise too_large(Origin(str(path), line), source)
    if rest := b"".join(open_line):
        yield rest, Origin(str(path), line)


def line_ends(block: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def check_lines(block: bytes, first: Origin, source: Source) -> None:
    if len(block) > (most := record_bytes(source)):
        for number, line in enumerate(block.split(b"\n"), first.line or 1):
            if len(line) > most:
                raise too_large(first._replace(line=number), source)


def byte_lines(path: Path, source: Source) -> Iterator[tuple[bytes, Origin]]:
    """Each line, blank ones too, without its line end, and not yet checked to be UTF-8."""
    for block, first in line_blocks(path, source):
        for number, line in enumerate(block.removesuffix(b"\n").split(b"\n"), first.line or 1):
            yield line.removesuffix(b"\r"), Origin(first.file, number)


def read_lines(path: Path, source: Source) -> Iterator[tuple[str, Origin]]:
    """Each line, blank ones too, without its line end."""
    return ((decoded(line, origin), origin) for line, origin in byte_lines(path, source))
