"""Where each query's lines stand in a large run, so that other processes can read them."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

import attrs
import numpy as np

from navfit_core import InputError
from navfit_core.kit import Origin, Source
from navfit_plugins.inputs import is_plain
from navfit_plugins.route.kernels.runs import TREC, Scanned, query_changes
from navfit_plugins.route.kernels.texts import WIDEST
from navfit_plugins.route.trec.kinds import text_kind
from navfit_plugins.route.trec.prefetch import prefetched
from navfit_plugins.route.trec.runs import Run, run_of, scanned

INDEX_FROM_BYTES = 8 << 20
CHUNK_BYTES = 2 << 20

_BLOCK_BYTES = 1 << 20
# Where the query changes more often than this, its stretches cost more than its lines.
_LEAST_MEAN_STRETCH = 256
# A query in ASCII, which needs no normalising; a comment; or an empty line.
_QUERY = re.compile(rb"[!-~]+(?=\s)|(?=\n)")


class Stretch(NamedTuple):
    """Whole lines of a file that are about one query."""

    offset: int
    size: int
    first_line: int
    line_count: int


@attrs.frozen
class Index:
    origin: Origin
    queries: dict[str, list[Stretch]]

    def sizes(self) -> dict[str, int]:
        """How many lines each query has."""
        return {query: sum(s.line_count for s in each) for query, each in self.queries.items()}

    def only(self, queries: Iterable[str]) -> "Index":
        kept = {query: self.queries[query] for query in queries if query in self.queries}
        return Index(self.origin, kept)

    def read(self) -> Run:
        stretches = sorted(stretch for each in self.queries.values() for stretch in each)
        size = sum(stretch.size for stretch in stretches)
        try:
            with Path(self.origin.file).open("rb", buffering=0) as file:
                blocks = (_scanned(file, each, self.origin) for each in _groups(stretches))
                return run_of(chain.from_iterable(blocks), self.origin, size)
        except OSError as error:
            raise self.origin.error(f"cannot be read: {error.strerror}") from None


def index_of(path: Path, source: Source) -> Index | None:
    """None for a run that is small, scattered or saved in some other way: it is read whole."""
    size = path.stat().st_size
    if size < INDEX_FROM_BYTES or not is_plain(path, source) or text_kind(path, source) != "run":
        return None
    if source.limits.record_mb * (1 << 20) < 2 * CHUNK_BYTES:  # which no line here can reach
        return None
    starts: list[tuple[bytes, int, int]] = []
    lines = 1
    for chunk in prefetched(partial(_chunk, path, size), range(0, size, CHUNK_BYTES)):
        if chunk is None:
            return None
        starts += [(query, offset, lines + line) for query, offset, line in chunk[0]]
        lines += chunk[1]
    queries: dict[str, list[Stretch]] = {}
    for (query, start, line), (_, end, next_line) in pairwise([*starts, (b"", size, lines)]):
        if query and not query.startswith(b"#"):
            stretch = Stretch(start, end - start, line, next_line - line)
            queries.setdefault(query.decode(), []).append(stretch)
    return Index(Origin(str(path)), queries) if queries else None


def _chunk(path: Path, size: int, offset: int) -> tuple[list[tuple[bytes, int, int]], int] | None:
    """Of the lines that start in it: each new query with its offset and line, and their count."""
    length = min(CHUNK_BYTES, size - offset)
    # From the byte before, which says whether a line starts here. Line ends stand around the file.
    data = np.empty(length + 2 * WIDEST, np.uint8)
    data[0] = data[length + 1 :] = ord("\n")
    with path.open("rb") as file:
        file.seek(max(offset - 1, 0))
        file.readinto(data.data[0 if offset else 1 :])
    starts = np.flatnonzero(data[:length] == ord("\n")) + 1
    changes = query_changes(data, starts)
    if length == CHUNK_BYTES and not 0 < len(changes) * _LEAST_MEAN_STRETCH <= length:
        return None
    found = []
    for line, start in zip(changes.tolist(), starts[changes].tolist(), strict=True):
        if not (query := _QUERY.match(data.data, start, start + WIDEST)):
            return None
        found.append((bytes(query[0]), offset + start - 1, line))
    return found, len(starts)


def _groups(stretches: list[Stretch]) -> Iterator[list[Stretch]]:
    group, size = [], 0
    for stretch in stretches:
        group.append(stretch)
        size += stretch.size
        if size >= _BLOCK_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _scanned(file: BinaryIO, group: list[Stretch], origin: Origin) -> list[Scanned | InputError]:
    """As one block; but a stretch at a time where one is wrong, to name the right line."""
    texts = []
    for stretch in group:
        file.seek(stretch.offset)
        texts.append(file.read(stretch.size))
    if not isinstance(block := scanned(b"".join(texts), origin, TREC), InputError):
        return [block]
    firsts = (origin._replace(line=stretch.first_line) for stretch in group)
    return [scanned(text, first, TREC) for text, first in zip(texts, firsts, strict=True)]
