"""Finding, fingerprinting and replacing files."""

import errno
import glob
import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from navfit_core.base.errors import NavfitError, Origin, shown_path


def absolute(folder: Path, path: str | Path) -> Path:
    return Path(os.path.normpath(folder.absolute() / Path(path).expanduser()))


def expand(patterns: Sequence[str], folder: Path, origin: Origin, key: str) -> tuple[Path, ...]:
    """The paths that the patterns name, each once. A name that exists is never a glob."""
    paths: list[Path] = []
    for pattern in patterns:
        if "\0" in pattern or not pattern:
            raise origin.error("expected a path", key)
        if pattern == "-":
            paths.append(Path("-"))
        elif os.path.lexists(plain := absolute(folder, pattern)):
            paths.append(plain)
        elif hits := glob.glob(pattern, root_dir=folder, recursive=True):  # noqa: PTH207
            paths += sorted(absolute(folder, hit) for hit in hits)
        else:
            raise origin.error(f"{pattern!r} matches no file in {folder.absolute()}", key)
    return tuple(dict.fromkeys(paths))


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Origin(str(path)).error(f"cannot be read: {error.strerror}") from None


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def file_digest(path: Path) -> str:
    """The SHA-256 of the file's bytes, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def json_digest(value: Any) -> str:
    """The SHA-256 of the value as JSON with sorted keys, in hex."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted", enc_hook=str)).hexdigest()


def is_stream(path: Path) -> bool:
    """Whether it is a device, a pipe or one of this process's open files, which none replaces."""
    try:
        special = path.exists() and not path.is_file() and not path.is_dir()
        descriptor = os.path.realpath(path.parent) == os.path.realpath("/dev/fd")
    except (OSError, ValueError):
        return False
    return special or descriptor or path in (Path("/dev/stdout"), Path("/dev/stderr"))


def check_writable(path: Path) -> None:
    """Raises what `atomic_write` would for this place, and leaves nothing there."""
    with _writing(path):
        target = Path(os.path.realpath(path))
        with suppress(FileNotFoundError):
            target.stat()
        if target.is_dir():
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        folder = next(parent for parent in target.parents if parent.exists())
        draft = _draft_of(folder / target.name)
        draft.touch(exist_ok=False)
        draft.unlink()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes `path`'s place only once it is whole and on disk. A stream is added to."""
    with _writing(path):
        if is_stream(path):
            with _appending(path) as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = _draft_of(target)
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            with suppress(FileNotFoundError):
                draft.unlink()


def _draft_of(target: Path) -> Path:
    return target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")


@contextmanager
def _appending(path: Path) -> Iterator[BinaryIO]:
    """Standard output opened anew would have a position of its own, and be written over."""
    for number, stream in ((1, sys.stdout), (2, sys.stderr)):
        if hasattr(stream, "buffer") and os.path.samestat(path.stat(), os.fstat(number)):
            stream.flush()
            yield stream.buffer
            stream.flush()
            return
    with path.open("ab") as file:
        yield file


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NavfitError(f"{shown_path(path)}: cannot be written: {error.strerror}") from error
