"""A run, from text or from BEIR's JSON, held as arrays with no Python object for each line."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import attrs
import msgspec
import numpy as np
from numpy.typing import NDArray

from navfit_core import InputError
from navfit_core.kit import Origin, Problems, Rows, Source, counted, shown_value
from navfit_plugins.inputs import decoded, line_blocks
from navfit_plugins.route.kernels.decimals import LONGEST
from navfit_plugins.route.kernels.matching import Offsets, Packed, Ranking
from navfit_plugins.route.kernels.runs import (
    MS_MARCO,
    TREC,
    Columns,
    Lines,
    Scanned,
    in_order,
    scan,
)
from navfit_plugins.route.kernels.texts import offsets_of
from navfit_plugins.route.trec.kinds import text_kind
from navfit_plugins.route.trec.nested import packed_run, read_nested
from navfit_plugins.route.trec.prefetch import prefetched
from navfit_plugins.route.trec.qrels import cleaned, fields_of

_SHORT_LINE = 24
_is_rank = re.compile(rf"-?(?=.{{1,{LONGEST}}}$)(\d+\.?\d*|\.\d+)", re.ASCII).fullmatch
_decode_numbers = msgspec.json.Decoder(list[float]).decode


@attrs.frozen
class Run:
    origin: Origin
    lines: Lines
    queries: dict[str, int]
    """Each query's number `q`. Its stretches are `stretches[bounds[q]:bounds[q + 1]]`."""
    bounds: Offsets
    stretches: Offsets
    edges: Offsets
    """Stretch `s` is the lines from `edges[s]` up to `edges[s + 1]`, all about one query."""
    overfull: int = 0

    def sizes(self) -> dict[str, int]:
        """How many lines each query has."""
        passed = offsets_of(np.diff(self.edges)[self.stretches])
        return dict(zip(self.queries, np.diff(passed[self.bounds]).tolist(), strict=True))

    def rankings(self, queries: Sequence[str]) -> tuple[dict[str, Ranking], int]:
        """Those that the run has, and how many of them its rank column contradicts."""
        present = [query for query in queries if query in self.queries]
        numbers = np.array([self.queries[query] for query in present], np.int64)
        counts = self.bounds[numbers + 1] - self.bounds[numbers]
        bounds = np.concatenate([[0], np.cumsum(counts)])
        shifts = np.repeat(self.bounds[numbers] - bounds[:-1], counts)
        taken = self.stretches[shifts + np.arange(bounds[-1])]
        ids, scores, contradicted = in_order(
            self.lines, self.edges[taken], self.edges[taken + 1], bounds
        )
        return {
            query: Ranking(ids.data, ids.offsets[start : end + 1], scores[start:end])
            for query, (start, end) in zip(present, pairwise(ids.tasks.tolist()), strict=True)
        }, contradicted


def read_json_run(path: Path | Rows, source: Source) -> Run:
    if isinstance(path, Rows) and (packed := packed_run(path)):
        queries, ids, scores = packed
    else:
        rankings = read_nested(path, source, _ranking)
        queries, ids = list(rankings), Packed.of(list(rankings.values()))
        scores = np.concatenate([[], *(ranking.scores for ranking in rankings.values())])
    lines = Lines(ids.data, ids.offsets, np.zeros(len(ids), np.float32), scores)
    numbers, bounds = dict(zip(queries, count())), np.arange(len(queries) + 1)
    return Run(Origin(str(path)), lines, numbers, bounds, bounds[:-1], ids.tasks)


def _ranking(scores: dict[str, float]) -> Ranking:
    """Not yet in order."""
    ids = Packed.of([list(scores)])
    return Ranking(ids.data, ids.offsets, np.fromiter(scores.values(), float, len(scores)))


@attrs.define
class _Column:
    """An array that grows. Room that is never written to takes no memory."""

    room: NDArray[Any]
    size: int = 0

    def extend(self, values: NDArray[Any], shift: int = 0) -> None:
        end = self.size + len(values)
        if end > len(self.room):
            filled, self.room = self.values, np.empty(2 * end, self.room.dtype)
            self.room[: self.size] = filled
        np.add(values, shift, out=self.room[self.size : end])
        self.size = end

    @property
    def values(self) -> NDArray[Any]:
        return self.room[: self.size]


def read_text_run(path: Path, source: Source) -> Run:
    if text_kind(path, source) != "ranks":
        return _read_lines(path, source, TREC)
    run = _read_lines(path, source, MS_MARCO)
    if problem := _unlike_ranks(run):
        raise run.origin.error(
            f"has three fields a line, as MS MARCO's runs do, but the third is no rank: {problem}; "
            "for scores, save it as TSV under the header query_id, doc_id, score"
        )
    return run


def _unlike_ranks(run: Run) -> str | None:
    """Scores or grades that were taken for ranks would be read backwards."""
    ranks = -run.lines.scores
    if run.overfull:
        return "some lines have more fields"
    if (ranks % 1).any() or (ranks < 0).any():
        return "some are negative or have a fraction"
    if len(ranks) and ranks.min() > 1:
        return "none is 0 or 1"
    numbers = np.empty(len(run.stretches))
    numbers[run.stretches] = np.repeat(np.arange(len(run.queries)), np.diff(run.bounds))
    # Sorting complex numbers sorts pairs.
    pairs = np.sort(np.repeat(numbers, np.diff(run.edges)) + 1j * ranks, kind="stable")
    for pair in pairs[1:][pairs[1:] == pairs[:-1]][:1]:
        return f"query {list(run.queries)[int(pair.real)]!r} has {pair.imag:g} twice"
    return None


def _read_lines(path: Path, source: Source, columns: Columns) -> Run:
    blocks = prefetched(lambda each: scanned(*each, columns), line_blocks(path, source))
    return run_of(blocks, Origin(str(path)), path.stat().st_size)


def run_of(blocks: Iterable[Scanned | InputError], origin: Origin, size: int) -> Run:
    """`size` is about how many bytes the blocks had."""
    data = _Column(np.empty(size, np.uint8))
    offsets, starts, codes, ranks, scores = (
        _Column(np.empty(size // _SHORT_LINE, kind))
        for kind in (np.int64, np.int64, np.int32, np.float32, np.float64)
    )
    offsets.extend(np.zeros(1, np.int64))
    numbers: dict[bytes, int] = defaultdict(count().__next__)
    problems, overfull = Problems(), 0
    for block in blocks:
        if isinstance(block, InputError):
            problems.add(block)
            continue
        codes.extend(np.fromiter(map(numbers.__getitem__, block.queries), np.int32))
        starts.extend(block.starts, scores.size)
        offsets.extend(block.lines.offsets[1:], data.size)
        data.extend(block.lines.data)
        ranks.extend(block.lines.ranks)
        scores.extend(block.lines.scores)
        overfull += block.overfull
    problems.check()
    starts.extend(np.array([scores.size]))
    bounds = np.concatenate([[0], np.cumsum(np.bincount(codes.values))])
    return Run(
        origin,
        Lines(data.values, offsets.values, ranks.values, scores.values),
        {query.decode(): number for query, number in numbers.items()},
        bounds,
        np.argsort(codes.values, kind="stable"),
        starts.values,
        overfull,
    )


def scanned(block: bytes, first: Origin, columns: Columns) -> Scanned | InputError:
    try:
        if not block.isascii():
            block = cleaned(decoded(block, first)).encode()
    except InputError as error:
        return error
    found = scan(block, columns)
    if found and found.long_scores:
        slots, values = np.isnan(found.lines.scores), _numbers(found.long_scores)
        if len(values) != slots.sum() or not np.isfinite(values).all():
            return _faults_in(block, first, columns)
        found.lines.scores[slots] = values
    return found or _faults_in(block, first, columns)


def _numbers(text: bytes) -> list[float]:
    try:
        return _decode_numbers(b"[%b]" % text)
    except (msgspec.MsgspecError, RecursionError):  # JSON has no `+1` or `.5e3`
        return list(map(_number, text.split(b",")))


def _number(text: bytes) -> float:
    try:
        return math.nan if b"_" in text else float(text)
    except ValueError:
        return math.nan


def _faults_in(block: bytes, first: Origin, columns: Columns) -> InputError:
    """Words what the scanner only detects."""
    problems = []
    for number, line in enumerate(block.decode().split("\n"), first.line or 1):
        fields, origin = fields_of(line), first._replace(line=number)
        if not fields or fields[0].startswith("#"):
            continue
        if len(fields) < len(columns.names):
            layout = f"a run line has {len(columns.names)}: {', '.join(columns.names)}"
            problems.append(origin.problem(f"has {counted(len(fields), 'field')}; {layout}"))
        elif not _is_rank(fields[columns.rank]):
            remedy = "; an id may not hold a space" if len(fields) > len(columns.names) else ""
            problem = f"expected a rank, found {shown_value(fields[columns.rank])}{remedy}"
            problems.append(origin.problem(problem, "rank"))
        elif columns.score and not math.isfinite(
            _number((score := fields[columns.score]).encode())
        ):
            remedy = "; write a decimal point, and no comma" if "," in score else ""
            problem = f"expected a finite number, found {shown_value(score)}{remedy}"
            problems.append(origin.problem(problem, "score"))
        if len(problems) == 20:
            break
    return InputError(*problems)
