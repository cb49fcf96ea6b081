"""Capture files: the finished one, and the journal beside it while a capture is under way."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

import attrs

from navfit_core.base.errors import InputError, Origin
from navfit_core.base.files import atomic_write, read_bytes
from navfit_core.base.structure import structure

FORMAT = 1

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
    startup_ms: float | None = None
    """Of the router's instance that answered."""
    fault: Literal["timeout", "error"] | None = None
    warnings: tuple[str, ...] = ()


@attrs.frozen
class Entry:
    task_id: str
    stamp: Stamp
    line: bytes

    @property
    def key(self) -> Key:
        stamp = self.stamp
        return Key(self.task_id, stamp.repeat, stamp.request_digest, stamp.router_digest)


def entry_of(task_id: str, packet: dict[str, Any], stamp: Stamp) -> Entry:
    noted = attrs.asdict(stamp, filter=lambda _, value: value not in (None, ()))
    meta = (packet.get("meta") or {}) | {"capture": noted}
    row = {"task_id": task_id} | packet | {"task_id": task_id, "meta": meta}
    # In ASCII, a row reads the same under the suite's `encoding`.
    return Entry(task_id, stamp, json.dumps(row, separators=(",", ":")).encode() + b"\n")


def read_capture(path: Path) -> list[Entry]:
    """The finished capture, if there is one. Any other file is refused."""
    if not path.exists():
        return []
    if not path.is_file():
        raise Origin(str(path)).error(_FOREIGN)
    return list(_entries(read_bytes(path), path))


def _entries(data: bytes, path: Path) -> Iterator[Entry]:
    for number, line in enumerate(data.splitlines(), 1):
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
        yield Entry(task_id, structure(noted, Stamp, origin, "meta", "capture"), line + b"\n")


@attrs.frozen
class Journal:
    """Each packet is here as soon as it is known, in the order of arrival."""

    path: Path
    file: BinaryIO
    entries: dict[Key, Entry]

    def add(self, entry: Entry) -> None:
        self.file.write(entry.line)
        self.file.flush()
        self.entries[entry.key] = entry

    def finish(self, keys: Iterable[Key], capture: Path) -> None:
        with atomic_write(capture) as file:
            file.writelines(self.entries[key].line for key in keys)
        self.path.unlink()


@contextmanager
def open_journal(capture: Path, *, fresh: bool) -> Iterator[Journal]:
    path = capture.with_name(f"{capture.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a+b")
    except OSError as error:
        raise Origin(str(path)).error(f"cannot be written: {error.strerror}") from None
    with file:
        _lock(file, capture)
        file.seek(0)
        whole, newline, torn = file.read().rpartition(b"\n")
        if not whole and torn[: len(_ROW_START)] != _ROW_START[: len(torn)]:
            raise Origin(str(path)).error(_FOREIGN)
        entries = {entry.key: entry for entry in _entries(whole, path)}
        file.truncate(0 if fresh else len(whole + newline))
        journal = Journal(path, file, {} if fresh else entries)
        try:
            yield journal
        finally:
            if not journal.entries:
                with suppress(FileNotFoundError):
                    path.unlink()


def _lock(file: BinaryIO, capture: Path) -> None:
    if sys.platform == "win32":
        return
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        message = "another navfit is capturing to this file; wait for it"
        raise InputError(Origin(str(capture)).fault(message)) from None
    except OSError:  # some network file systems have no locks
        pass
