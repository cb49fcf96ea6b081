"""Ids that name code: a file, or a span of lines or a symbol in it."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

_SPAN = re.compile(r"(?::|#L)(\d{1,12})(?:[:C]\d+)?(?:[-–]L?(\d{1,12})(?:[:C]\d+)?)?$", re.ASCII)
_SYMBOL = re.compile(r":(?![/\\])")
_DRIVE = re.compile(r"/?([A-Za-z]):/")
_DEVICE = re.compile(r"^//[?.]/(UNC/)?", re.IGNORECASE)
"""Windows writes `\\\\?\\` before a long path, and before what it has resolved."""
_URL = re.compile(r"[A-Za-z][\w+.-]+://")
# `skill:deploy` and `issue:7` are ids of their own, not places in files named skill and issue.
_FILE = re.compile(r"[./\\]|^[A-Z][A-Za-z]*file$|^(README|LICEN[CS]E|BUILD|WORKSPACE|CODEOWNERS)$")


class Place(NamedTuple):
    path: str
    """It ends in `*` where the id is a prefix."""
    span: tuple[int, int] | None = None
    symbol: str = ""

    @property
    def is_part(self) -> bool:
        return bool(self.span or self.symbol)

    def finds(self, wanted: "Place") -> bool:
        if not wanted.is_part and wanted.path.endswith("*"):
            return self.path.startswith(wanted.path[:-1])
        if self.path != wanted.path:
            return False
        if wanted.span:
            span = self.span
            return span is not None and span[0] <= wanted.span[1] and wanted.span[0] <= span[1]
        if wanted.symbol.endswith("*"):
            return bool(self.symbol) and self.symbol.startswith(wanted.symbol[:-1])
        return wanted.symbol in ("", self.symbol)


def folders(roots: Sequence[str]) -> tuple[str, ...]:
    """Roots as `locate` takes them: each with its closing slash, the longest first."""
    closed = (_plain(_unwrapped(root)).rstrip("/") + "/" for root in roots)
    return tuple(sorted(closed, key=len, reverse=True))


def locate(id_: str, roots: Sequence[str] = ()) -> Place:
    path, span, symbol = id_, None, ""
    if ":" in id_ or "#" in id_:
        path = _unwrapped(id_)
        if _URL.match(path):
            return Place(id_)
        lines = _SPAN.search(path)
        if lines and (lines[0][0] == "#" or _FILE.search(path[: lines.start()])):
            first, last = sorted((int(lines[1]), int(lines[2] or lines[1])))
            path, span = path[: lines.start()], (first, last)
        colon = _SYMBOL.search(path)
        if colon and _FILE.search(path[: colon.start()]):
            path, symbol = path[: colon.start()], path[colon.end() :].lstrip(":").replace("::", ".")
    path = _plain(path)
    for root in roots:
        if path.startswith(root) and path != root:
            return Place(path[len(root) :], span, symbol)
    return Place(path or id_, span, symbol)


def _unwrapped(id_: str) -> str:
    if not id_.startswith("file://"):
        return id_
    from urllib.parse import unquote

    return normalize("NFC", unquote(id_.removeprefix("file://").removeprefix("localhost")))


def _plain(path: str) -> str:
    path = path.replace("\\", "/")
    if path.startswith("//"):
        path = _DEVICE.sub(lambda prefix: "//" if prefix[1] else "", path)
    if ":" in path and (drive := _DRIVE.match(path)):
        path = f"{drive[1].upper()}:/{path[drive.end() :]}"
    if "./" in path or "//" in path or path.endswith("/"):
        return posixpath.normpath(path)
    return path
