"""A batch's passages through the interval kernel, once for all the scorers."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core import Batch
from navfit_core.kit import Row
from navfit_plugins.route.gold.placing import Layout, Lists, lay_out
from navfit_plugins.route.gold.prepare import corpus_of, prepare, settings_of
from navfit_plugins.route.kernels.spans import NO_LIMIT, Cover, Ints, cover, overlap, touching

if TYPE_CHECKING:
    from navfit_plugins.route.gold.corpus import Corpus

SHOWN_CHARS = 2000
_SHOWN_CHUNKS = 12


@attrs.frozen(slots=False)
class Passages:
    wanted: Lists
    returned: Lists
    """A task that expects no passage has no chunks here."""
    layout: Layout
    """With only the pieces that overlap a passage."""
    cover: Cover
    corpus: "Corpus | None"

    @cached_property
    def asked(self) -> NDArray[np.bool_]:
        """By task: it expects a passage."""
        return np.diff(self.layout.needs.tasks) > 0

    @cached_property
    def need_task(self) -> Ints:
        return np.repeat(np.arange(len(self.wanted)), np.diff(self.layout.needs.tasks))

    @cached_property
    def useful_chunks(self) -> tuple[Ints, Ints]:
        """The task and the rank of each chunk that overlaps a need."""
        pieces, starts = self.layout.pieces, self.layout.chunk_tasks
        chunks = np.unique(np.repeat(starts[:-1], np.diff(pieces.tasks)) + pieces.rank - 1)
        tasks = np.searchsorted(starts, chunks, "right") - 1
        return tasks, chunks - starts[tasks] + 1

    def characters(self, ranks: int = NO_LIMIT, chars: int = NO_LIMIT) -> tuple[Ints, Ints, Ints]:
        """By task, within these limits: the characters wanted, covered and returned."""
        layout = self.layout
        wanted, hit = overlap(layout.needs, layout.pieces, ranks, chars)
        first = layout.chunk_tasks[:-1]
        last = np.minimum(layout.chunk_tasks[1:], first + ranks)
        length = np.minimum(layout.chars[last] - layout.chars[first], chars)
        # White space, or one text that is wanted twice, can make a chunk cover more than it has.
        return wanted, hit, np.maximum(length, hit)

    def ranks(self, task: int) -> dict[str, int | None]:
        """Each of a task's passages by name, with the rank that meets it."""
        first, last = self.layout.needs.tasks[task : task + 2]
        ranks = zip(self.wanted[task], self.cover.rank[first:last].tolist(), strict=True)
        return {span.name: rank or None for span, rank in ranks}

    def described(self, task: int) -> Iterator[Row]:
        """Each of a task's passages, as its row has it."""
        needs = self.layout.needs
        for need, span in enumerate(self.wanted[task], int(needs.tasks[task])):
            doc, start, end, text = span.doc, span.start, span.end, span.text
            if self.corpus and need in self.layout.places:
                doc, start, end = self.layout.places[need]
                text = self.corpus.text(doc)[start:end]
            length = int(needs.end[need] - needs.start[need])
            yield {
                "name": span.name,
                "doc": doc,
                "start": start,
                "end": end,
                "text": text and text[:SHOWN_CHARS],
                "length": length,
                "rank": int(self.cover.rank[need]) or None,
                "covered": int(self.cover.covered[need]) / length if length else None,
                "chunks": self._chunks_over(task, need),
            }

    def _chunks_over(self, task: int, need: int) -> list[dict[str, Any]]:
        """The chunks that overlap a passage, with offsets that count from its start."""
        layout, found = self.layout, []
        needs, pieces = layout.needs, layout.pieces
        own, zero = slice(*pieces.tasks[task : task + 2]), int(needs.start[need])
        over = (pieces.frame[own] == needs.frame[need]) & (pieces.start[own] < needs.end[need])
        for at in own.start + np.flatnonzero(over & (pieces.end[own] > zero))[:_SHOWN_CHUNKS]:
            first = layout.chunk_tasks[task]
            chunk = first + pieces.rank[at] - 1
            start = int(
                pieces.start[at] - pieces.before[at] + layout.chars[chunk] - layout.chars[first]
            )
            end = max(
                start + int(layout.chars[chunk + 1] - layout.chars[chunk]), int(pieces.end[at])
            )
            found.append({"rank": int(pieces.rank[at]), "start": start - zero, "end": end - zero})
        return found


def passages(batch: Batch) -> Passages | None:
    """None where no task expects a passage."""
    batch.shared(prepare)
    return match_passages(batch)


def match_passages(batch: Batch) -> Passages | None:
    """For trials that are prepared already."""
    wanted = [trial.task.expected_spans for trial in batch.trials]
    if not any(wanted):
        return None
    returned = [
        trial.packet.selected_spans if spans and trial.packet else ()
        for trial, spans in zip(batch.trials, wanted, strict=True)
    ]
    corpus = corpus_of(batch)
    layout = lay_out(batch, wanted, returned, corpus)
    layout = attrs.evolve(layout, pieces=touching(layout.needs, layout.pieces))
    covered = cover(layout.needs, layout.pieces, settings_of(batch).span_cover)
    return Passages(wanted, returned, layout, covered, corpus)
