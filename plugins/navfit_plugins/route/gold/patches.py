"""A unified diff, as the files and lines that a router should have found."""

import codecs
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from navfit_core.kit import reader_for

if TYPE_CHECKING:
    from unidiff.patch import Hunk, PatchedFile

_NO_FILE = "/dev/null"
_BACKUPS = (".orig", ".old", ".bak", "~")
"""Endings of the copy that a file was compared with, as in `diff -u a.py.orig a.py`."""


class Patch(str):
    """The diff's text. A file that it creates cannot be found, so is in neither list."""

    files: tuple[str, ...]
    """The old path of each file that it changes, renames or deletes."""
    lines: tuple[str, ...]
    """`path:first-last` for each hunk, or the path of a file that has none."""


def read_patch(value: Any, _: Any = None) -> Patch | None:
    if value is None or not (text := reader_for(str)(value, str)).strip():
        return None
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    plain = text.replace("\r\n", "\n")
    try:
        changed = PatchSet(plain if plain.endswith("\n") else plain + "\n")
    except UnidiffParseError as error:
        raise ValueError(f"is not a unified diff: {str(error).strip()[:200]}") from None
    if not changed:
        raise ValueError("is not a unified diff: it names no file; give the text of `git diff`")
    copies = {_unquoted(line[8:]) for line in plain.split("\n") if line.startswith("copy to ")}
    paths = [(_paths(file), file) for file in changed if not _is_created(file)]
    old = [(source, file) for (source, target), file in paths if target not in copies]
    patch = Patch(text)
    patch.files = tuple(dict.fromkeys(path for path, _ in old))
    patch.lines = tuple(dict.fromkeys(id_ for path, file in old for id_ in _line_ids(path, file)))
    return patch


def _is_created(file: "PatchedFile") -> bool:
    """`diff -N` has no /dev/null, and gives a missing file the time 0."""
    return file.source_file == _NO_FILE or (file.source_timestamp or "")[:10] in (
        "1970-01-01",
        "1969-12-31",
    )


def _paths(file: "PatchedFile") -> tuple[str, str]:
    source, target = _unquoted(file.source_file), _unquoted(file.target_file)
    is_git = str(file.patch_info or "").startswith("diff --git")
    # git's prefixes differ between the sides. Where both open alike, that is a real folder.
    if source[:2] in ("a/", "c/", "i/", "o/", "1/") and source[:2] != target[:2]:
        return source[2:], target[2:]
    if source.startswith(target) and source[len(target) :] in _BACKUPS and not is_git:
        return target, target
    return source, target


def _unquoted(path: str) -> str:
    """git quotes an unusual path as C does, with its UTF-8 in octal."""
    if path.startswith('"') and path.endswith('"'):
        escaped = codecs.decode(path[1:-1].encode(), "unicode_escape")
        path = escaped.encode("latin-1").decode(errors="replace")
    return normalize("NFC", path)


def _line_ids(path: str, file: "PatchedFile") -> Iterator[str]:
    if not file or not any(hunk.source_length or hunk.source_start for hunk in file):
        yield path
        return
    for hunk in file:
        if lines := _changed_lines(hunk):
            yield f"{path}:{min(lines)}-{max(lines)}"


def _changed_lines(hunk: "Hunk") -> list[int]:
    """The old lines that it removes, and for a pure insertion the line before."""
    lines = []
    before = hunk.source_start - 1 if hunk.source_length else hunk.source_start
    for line in hunk:
        before = line.source_line_no or before
        if line.is_removed or line.is_added:
            lines.append(max(before, 1))
    return lines
