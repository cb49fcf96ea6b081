"""Finding, fingerprinting and replacing files."""

import glob
import hashlib
import os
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


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def json_digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted", enc_hook=str)).hexdigest()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes `path`'s place only once it is whole and on disk."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            with path.open("wb") as device:
                yield device
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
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
    except OSError as error:
        raise NavfitError(f"{shown_path(path)}: cannot be written: {error.strerror}") from error
