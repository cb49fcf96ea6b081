"""A file as a `Log`, and which format it is in."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from navfit_core import InputError
from navfit_core.kit import Origin, Problems, Source
from navfit_plugins.inputs import byte_lines, json_line, read_document
from navfit_plugins.route.transcripts.agents import FORMATS
from navfit_plugins.route.transcripts.model import Format, JsonObject, Log

_ROWS_TO_RECOGNISE = 1000
"""A saved session can begin with hundreds of summaries."""

_STRING = re.compile(rb'"(?:[^"\\]|\\.)*+"?')

Line = tuple[bytes, Origin]


def read_log(path: Path, source: Source, named: set[Path]) -> Log:
    """`named` gathers the files that this one leads to."""
    records: list[tuple[Any, Origin]] = []
    cut = None
    if _is_document(_lines(path, source, 2), source):
        document, origin = read_document(path, source)
        records = [(row, origin) for row in _items(document)]
    else:
        problems, lines = Problems(), _lines(path, source, None)
        for line, origin in lines:
            try:
                records.append((json_line(line, origin, source), origin))
            except InputError as error:
                if origin is lines[-1][1] and _is_half(line):
                    cut = origin
                else:
                    problems.add(error)
        problems.check()
    records = [(row, origin) for row, origin in records if isinstance(row, dict)]
    beside = partial(_read_beside, path, source, named)
    return Log(path, [row for row, _ in records], [origin for _, origin in records], beside, cut)


def _is_half(line: bytes) -> bool:
    """An object that is never closed, rather than a whole one with a mistake in it."""
    bare = _STRING.sub(b"", line).lstrip()
    return bare.startswith(b"{") and bare.count(b"{") > bare.count(b"}")


def log_format(rows: Iterable[JsonObject]) -> Format | None:
    return next((each for row in rows for each in FORMATS if each.recognises(row)), None)


def is_log(path: Path, source: Source) -> bool:
    """A broken line does not hide a log: it is this loader that should refuse it."""
    try:
        if _is_document(_lines(path, source, 2), source):
            rows = _items(read_document(path, source)[0])[:_ROWS_TO_RECOGNISE]
            return log_format(row for row in rows if isinstance(row, dict)) is not None
        lines = islice(byte_lines(path, source), _ROWS_TO_RECOGNISE)
        return log_format(filter(None, (_row(line, source) for line in lines))) is not None
    except InputError:
        return False


def _lines(path: Path, source: Source, most: int | None) -> list[Line]:
    return list(islice((line for line in byte_lines(path, source) if line[0].strip()), most))


def _items(document: Any) -> list[Any]:
    return document if isinstance(document, list) else [document]


def _row(line: Line, source: Source) -> JsonObject | None:
    try:
        value = json_line(*line, source)
    except InputError:
        return None
    return value if isinstance(value, dict) else None


def _is_document(head: Sequence[Line], source: Source) -> bool:
    """From the first two lines. Half a line with nothing before it is a cut document."""
    if len(head) < 2 or head[0][0].lstrip().startswith(b"["):
        return bool(head)
    return all(_row(line, source) is None for line in head)


def _read_beside(path: Path, source: Source, named: set[Path], name: str) -> Log | None:
    try:
        other = (path.parent / name).resolve()
        if not other.is_relative_to(path.parent.resolve()) or not other.is_file():
            return None
    except (OSError, ValueError, RuntimeError):
        return None
    if other != path.resolve():
        named.add(other)
    return read_log(other, source, named)
