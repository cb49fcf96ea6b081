"""Capture files: the finished one, and the journal beside it while a capture is under way."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

import attrs

from navfit_core.base.errors import Origin
from navfit_core.base.files import atomic_write
from navfit_core.base.structure import structure

FORMAT = 2
"""Format 1 lacks `asked_at` and `retries`."""

_ROW_START = b'{"task_id":'
_FOREIGN = "is not a navfit capture, so it is not overwritten; move it, or change `packets`"


class Key(NamedTuple):
    """A recorded call stands for a new one only where all of this is the same."""

    task_id: str
    repeat: int
    request: str
    router: str


@attrs.frozen(kw_only=True)
class Stamp:
    """A captured packet's `meta.capture`."""

    format: int = FORMAT
    repeat: int
    request_digest: str
    router_digest: str
    asked_at: int | None = None
    """In seconds since 1970."""
    startup_ms: float | None = None
    """Of the router's instance that answered."""
    retries: int | None = None
    """Attempts before the one that is recorded."""
    fault: Literal["timeout", "error"] | None = None
    warnings: tuple[str, ...] = ()


@attrs.frozen
class Entry:
    """A recorded call. Its packet stays on disk, in the `size` bytes from `offset`."""

    task_id: str
    stamp: Stamp
    offset: int
    size: int

    @property
    def key(self) -> Key:
        stamp = self.stamp
        return Key(self.task_id, stamp.repeat, stamp.request_digest, stamp.router_digest)


def line_of(task_id: str, packet: dict[str, Any], stamp: Stamp) -> bytes:
    noted = attrs.asdict(stamp, filter=lambda _, value: value not in (None, ()))
    meta = (packet.get("meta") or {}) | {"capture": noted}
    row = {"task_id": task_id} | packet | {"task_id": task_id, "meta": meta}
    # In ASCII, a row reads the same under the suite's `encoding`.
    return json.dumps(row, separators=(",", ":")).encode() + b"\n"


def read_capture(path: Path) -> list[Entry]:
    """The finished capture, if there is one. Any other file is refused."""
    if not path.exists():
        return []
    if not path.is_file():
        raise Origin(str(path)).error(_FOREIGN)
    with _naming(path, "read"), path.open("rb") as file:
        return list(_entries(file, path))


def _entries(lines: Iterable[bytes], path: Path) -> Iterator[Entry]:
    end = 0
    for number, line in enumerate(lines, 1):
        end += len(line)
        if not line.strip():
            continue
        origin = Origin(str(path), number)
        try:
            row = json.loads(line)
            task_id, noted = str(row["task_id"]), row["meta"]["capture"]
            newer = noted["format"] > FORMAT
        except (ValueError, TypeError, KeyError, RecursionError):
            raise origin.error(_FOREIGN) from None
        if newer:
            raise origin.error(
                f"is a capture of format {noted['format']}, and this navfit knows format {FORMAT}; "
                "upgrade navfit, or move the file"
            )
        stamp = structure(noted, Stamp, origin, "meta", "capture")
        yield Entry(task_id, stamp, end - len(line), len(line))


@attrs.frozen
class Journal:
    """Each packet is here as soon as it is known, in the order of arrival."""

    path: Path
    file: BinaryIO
    entries: dict[Key, Entry]

    def add(self, task_id: str, stamp: Stamp, line: bytes) -> None:
        with _naming(self.path, "written"):
            entry = Entry(task_id, stamp, self.file.seek(0, 2), len(line))
            self.file.write(line)
            self.file.flush()
        self.entries[entry.key] = entry

    def finish(self, keys: Iterable[Key], capture: Path) -> list[Entry]:
        """Moves these calls to the finished capture, in this order."""
        entries = [self.entries[key] for key in keys]
        with atomic_write(capture) as file:
            for entry in entries:
                self.file.seek(entry.offset)
                file.write(self.file.read(entry.size))
        self.file.truncate(0)
        self.entries.clear()
        return entries


@contextmanager
def open_journal(capture: Path, *, resume: bool) -> Iterator[Journal]:
    path = capture.with_name(f"{capture.name}.partial")
    with _naming(path, "written"):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a+b")
    journal = None
    try:
        _lock(file, capture)
        with _naming(path, "written"):
            file.seek(0)
            if not _ROW_START.startswith(file.read(len(_ROW_START))):
                raise Origin(str(path)).error(_FOREIGN)
            file.seek(0)
            # A last line with no end was torn by an interruption.
            found = list(_entries((line for line in file if line.endswith(b"\n")), path))
            kept = found if resume else []
            file.truncate(kept[-1].offset + kept[-1].size if kept else 0)
        journal = Journal(path, file, {entry.key: entry for entry in kept})
        yield journal
    finally:
        # Closing repeats a write that failed, and Windows cannot delete a file that is open.
        with suppress(OSError):
            file.close()
        if journal is not None and not journal.entries:
            with suppress(OSError):
                path.unlink()


@contextmanager
def _naming(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Origin(str(path)).error(f"cannot be {verb}: {error.strerror}") from None


def _lock(file: BinaryIO, capture: Path) -> None:
    if sys.platform == "win32":
        return
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        message = "another navfit is capturing to this file; wait for it"
        raise Origin(str(capture)).error(message) from None
    except OSError:  # some network file systems have no locks
        pass
