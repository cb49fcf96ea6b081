"""Lays a batch's passages and chunks out as intervals, for the kernel to match.

Offsets are taken as they stand. A text is located in the corpus, or else compared with the other
side's text. A passage with no single place is a frame of its own, and each chunk is laid over it.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, count
from typing import TYPE_CHECKING, Any, NamedTuple
from unicodedata import normalize

import attrs
import numpy as np

from navfit_core import Batch
from navfit_core.kit import Problems
from navfit_plugins.route.gold.overlaps import Squeezed, overlaps
from navfit_plugins.route.gold.prepare import problem
from navfit_plugins.route.gold.spans import Span
from navfit_plugins.route.gold.stale import why_no_document, why_no_passage
from navfit_plugins.route.kernels.spans import Intervals, Ints, Pieces

if TYPE_CHECKING:
    from navfit_plugins.route.gold.corpus import Corpus, Excerpt

Lists = Sequence[Sequence[Span]]
Place = tuple[str, int, int]

_OVERRUN = "chunks that run past the end of their document, which may have changed since: {}"
_ALTERED = (
    "chunks whose `text` is not at their offsets, by which they are scored: {}; "
    "the index may be older than the corpus, or count bytes for code points"
)
_STRANGE = "chunks from a document that is not in the corpus: {}"


@attrs.frozen
class Layout:
    needs: Intervals
    pieces: Pieces
    chunk_tasks: Ints
    """Task `t` has chunks `chunk_tasks[t]` up to `chunk_tasks[t + 1]`."""
    chars: Ints
    """The characters of all chunks before each one, and then of them all."""
    places: dict[int, Place] = attrs.Factory(dict)
    """By need: where the corpus has it, or has it first."""
    stale: dict[int, dict[str, str]] = attrs.Factory(dict)
    """By task: each passage that the corpus no longer has, by name, and why."""


def lay_out(batch: Batch, wanted: Lists, returned: Lists, corpus: "Corpus | None") -> Layout:
    passages, chunks = list(chain.from_iterable(wanted)), list(chain.from_iterable(returned))
    need_tasks, chunk_tasks = _bounds(wanted), _bounds(returned)
    if corpus is None:
        starts = [[span.start for span in spans] for spans in (passages, chunks)]
        if None not in starts[0] and None not in starts[1]:
            return _of_offsets(passages, chunks, starts, need_tasks, chunk_tasks)
    layout = _Builder(batch, corpus, _located(corpus, chain(passages, chunks)))
    problems = Problems()
    for task, (own, given) in enumerate(zip(wanted, returned, strict=True)):
        with problems.gather():
            layout.add(task, own, given)
    problems.check()
    needs = np.array(layout.needs, np.int64).reshape(-1, 3).T.copy()
    pieces = np.array(layout.pieces, np.int64).reshape(-1, 5).T.copy()
    return Layout(
        Intervals(need_tasks, *needs),
        Pieces(np.array(layout.piece_tasks, np.int64), *pieces),
        chunk_tasks,
        np.cumsum([0, *layout.lengths], dtype=np.int64),
        layout.places,
        layout.stale,
    )


def _bounds(lists: Lists) -> Ints:
    return np.fromiter(accumulate(map(len, lists), initial=0), np.int64, len(lists) + 1)


def _ends(spans: Sequence[Span]) -> Ints:
    return np.array([span.end for span in spans], np.int64)


def _of_offsets(
    passages: Sequence[Span],
    chunks: Sequence[Span],
    starts: Sequence[list[Any]],
    need_tasks: Ints,
    chunk_tasks: Ints,
) -> Layout:
    """The commonest large input, with no step in Python for each span."""
    docs = [span.doc or "" for span in chain(passages, chunks)]
    known: dict[str, int] = {}
    frames = np.fromiter(map(known.setdefault, docs, count()), np.int64, len(docs))
    if not "".join(known).isascii():
        known, names = {}, [normalize("NFC", doc) for doc in docs]
        frames = np.fromiter(map(known.setdefault, names, count()), np.int64, len(docs))
    need = frames[: len(passages)], np.array(starts[0], np.int64), _ends(passages)
    frame, start, end = frames[len(passages) :], np.array(starts[1], np.int64), _ends(chunks)
    chars = np.concatenate([[0], np.cumsum(end - start)])
    first = np.repeat(chunk_tasks[:-1], np.diff(chunk_tasks))
    rank, before = np.arange(1, len(chunks) + 1) - first, chars[:-1] - chars[first]
    pieces = Pieces(chunk_tasks, frame, start, end, rank, before)
    return Layout(Intervals(need_tasks, *need), pieces, chunk_tasks, chars)


def _located(corpus: "Corpus | None", spans: Iterator[Span]) -> dict["Excerpt", Sequence[Place]]:
    """Each text that comes without offsets, by its text and its document as written."""
    if corpus is None:
        return {}
    texts = {(span.text or "", span.doc) for span in spans if span.start is None}
    sought = [(text, doc) for text, doc in texts if doc is None or corpus.id_of(doc)]
    places = corpus.locate([(text, doc and corpus.id_of(doc)) for text, doc in sought])
    return dict(zip(sought, places, strict=True))


class _Need(NamedTuple):
    span: Span
    places: Sequence[Place]
    frame: int
    start: int
    end: int


@attrs.define
class _Builder:
    batch: Batch
    corpus: "Corpus | None"
    located: dict["Excerpt", Sequence[Place]]
    needs: list[tuple[int, int, int]] = attrs.Factory(list)
    pieces: list[tuple[int, int, int, int, int]] = attrs.Factory(list)
    piece_tasks: list[int] = attrs.Factory(lambda: [0])
    lengths: list[int] = attrs.Factory(list)
    places: dict[int, Place] = attrs.Factory(dict)
    stale: dict[int, dict[str, str]] = attrs.Factory(dict)
    frames: dict[str, int] = attrs.Factory(dict)

    def add(self, task: int, passages: Sequence[Span], chunks: Sequence[Span]) -> None:
        by_text = bool(chunks) and all(chunk.start is None for chunk in chunks)
        needs = [self._need(task, span, by_text) for span in passages]
        fresh = [need for need in needs if need.end > need.start]
        before = 0
        for rank, chunk in enumerate(chunks, 1):
            places = self._places(chunk)
            length = len(chunk.text or "")
            if chunk.start is not None:
                length = places[0][2] - places[0][1]
                self._check_range(task, rank, places[0], chunk.text)
            for doc, start, end in places:
                self.pieces.append((self._frame(doc), start, end, rank, before))
            for need in fresh:
                for start, end, lead in self._laid_over(task, need, chunk, places):
                    start, end = need.start + start, need.start + end
                    self.pieces.append((need.frame, start, end, rank, before + lead))
            self.lengths.append(length)
            before += length
        self.piece_tasks.append(len(self.pieces))

    def _doc(self, name: str) -> str:
        return (self.corpus and self.corpus.id_of(name)) or normalize("NFC", name)

    def _frame(self, doc: str) -> int:
        return self.frames.setdefault(doc, len(self.frames))

    def _places(self, span: Span) -> Sequence[Place]:
        if span.doc is not None and span.start is not None and span.end is not None:
            return [(self._doc(span.doc), span.start, span.end)]
        return self.located.get((span.text or "", span.doc), ())

    def _need(self, task: int, span: Span, by_text: bool) -> _Need:
        places, own_frame = self._places(span), -1 - len(self.needs)
        if self.corpus is None and by_text and span.text:
            places = ()
        if self.corpus and (why := self._why_stale(self.corpus, task, span, places)):
            self.stale.setdefault(task, {})[span.name] = why
            need = _Need(span, (), own_frame, 0, 0)
        elif len(places) == 1:
            need = _Need(span, places, self._frame(places[0][0]), *places[0][1:])
        elif places:
            need = _Need(span, places, own_frame, 0, places[0][2] - places[0][1])
        else:
            need = _Need(span, (), own_frame, 0, len(Squeezed.of(span.text or "").text))
        if self.corpus and need.places:
            self.places[len(self.needs)] = places[0]
        self.needs.append(need[2:])
        return need

    def _why_stale(
        self, corpus: "Corpus", task: int, span: Span, places: Sequence[Place]
    ) -> str | None:
        doc = span.doc and corpus.id_of(span.doc)
        if span.text and span.text.strip():
            there = corpus.text(doc)[span.start : span.end] if doc and span.end else ""
            if places and (not span.end or _is_same(there, span.text)):
                return None
            return why_no_passage(corpus, span.text, doc, span.start or 0)
        if not doc:
            return why_no_document(corpus, span.doc or "")
        if places[0][2] > (length := len(corpus.text(doc))):
            message = f"{span.name} runs past the end of {doc}, which has {length:,} characters"
            raise problem(self.batch.trials[task], message, "expected_spans")
        return None

    def _check_range(self, task: int, rank: int, place: Place, text: str | None) -> None:
        doc, start, end = place
        if self.corpus is None or task in self.stale:
            return
        if doc not in self.corpus.names:
            self.batch.notes.count("unknown_doc_count", 1, _STRANGE)
        elif start > (length := len(self.corpus.text(doc))):
            message = f"chunk {rank} starts at {start:,}, and {doc} has {length:,} characters"
            raise problem(self.batch.trials[task], message, "selected_spans")
        elif end > length:
            self.batch.notes.count("overrun_chunk_count", 1, _OVERRUN)
        elif text and not _agree(self.corpus.text(doc)[start:end], text):
            self.batch.notes.count("altered_chunk_count", 1, _ALTERED)

    def _laid_over(
        self, task: int, need: _Need, chunk: Span, places: Sequence[Place]
    ) -> Iterator[tuple[int, int, int]]:
        """As `overlaps` gives them, for a need that the chunk's own pieces cannot reach."""
        if need.places and places:
            for doc, first, last in need.places if need.frame < 0 else ():
                for other, start, end in places:
                    if doc == other and start < last and first < end:
                        yield start - first, need.end if end >= last else end - first, 0
            return
        docs = need.span.doc, chunk.doc
        if docs[0] and docs[1] and self._doc(docs[0]) != self._doc(docs[1]):
            return
        passage, held = self._text(need.span, need.places), self._text(chunk, places)
        if passage is not None and held is not None:
            yield from overlaps(Squeezed.of(passage), Squeezed.of(held))
        elif self.corpus is None:
            message = (
                "one side has offsets and the other only text, which cannot be compared; "
                'set corpus = "docs/**/*.md" in the suite, or give both sides `text`'
            )
            raise problem(self.batch.trials[task], message, "expected_spans")

    def _text(self, span: Span, places: Sequence[Place]) -> str | None:
        if self.corpus and places and places[0][0] in self.corpus.names:
            doc, start, end = places[0]
            return self.corpus.text(doc)[start:end]
        return span.text


def _is_same(left: str, right: str) -> bool:
    return left == right or Squeezed.of(left).letters == Squeezed.of(right).letters


def _agree(there: str, text: str) -> bool:
    """A chunk's text may have a heading added, or be cut short."""
    if there == text:
        return True
    whole, given = Squeezed.of(there).letters, Squeezed.of(text.rstrip(".… ")).letters
    return whole in Squeezed.of(text).letters or whole.startswith(given)
