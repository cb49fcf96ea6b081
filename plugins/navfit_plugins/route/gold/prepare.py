"""Puts a suite's settings into its trials, before anything is scored.

A patch becomes ids, the `no_answer` label becomes `unanswerable`, and each packet is cut. So every
scorer and policy, a plugin's too, sees the same task and the same packet.
"""

from collections.abc import Sequence
from itertools import chain, compress
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import attrs

from navfit_core import Batch, InputError, Trial
from navfit_core.kit import Origin, Problems
from navfit_plugins.route.gold.paths import folders, locate
from navfit_plugins.route.gold.spans import Span
from navfit_plugins.route.kernels.matching import Ranking
from navfit_plugins.route.model import Graded, RoutePacket, RouteTask, SelectedRow, fits
from navfit_plugins.route.settings import RouteSettings

if TYPE_CHECKING:
    from navfit_plugins.route.gold.corpus import Corpus

DEFAULTS = RouteSettings()


def problem(trial: Trial, message: str, field: str) -> InputError:
    """An input error that names the trial's row."""
    return (trial.origin or Origin(f"task {trial.task.task_id!r}")).error(message, field)


def settings_of(batch: Batch) -> RouteSettings:
    settings: RouteSettings = batch.settings or DEFAULTS
    return settings


def corpus_of(batch: Batch) -> "Corpus | None":
    settings = settings_of(batch)
    if settings.corpus is None or batch.source is None:
        return None
    if not settings.opened:
        from navfit_plugins.route.gold.corpus import read_corpus

        settings.opened.append(read_corpus(settings.corpus, batch.source))
    corpus: Corpus = settings.opened[0]
    batch.notes.inputs.update(corpus.files)
    return corpus


def prepare(batch: Batch) -> dict[int, RoutePacket]:
    """Changes the trials in place. Gives the whole packet of each that was cut."""
    settings, whole = settings_of(batch), {}
    cuts = settings.top_k is not None or settings.min_score is not None
    every = cuts or settings.no_answer is not None
    problems = Problems()
    for index, trial in enumerate(batch.trials):
        task, packet = trial.task, trial.packet
        if not (
            every
            or task.expected_patch
            or task.expected_spans
            or (packet and packet.selected_spans)
        ):
            continue
        try:
            trial.task = resolved(trial, settings)
            if packet is None:
                continue
            packet = trial.packet = (
                _with_ids(trial, corpus_of(batch)) if packet.selected_spans else _with_chunks(trial)
            )
            if cuts and (kept := cut(trial, settings)) is not packet:
                whole[index], trial.packet = packet, kept
            if settings.no_answer and settings.no_answer in trial.packet.returned[:1]:
                trial.packet = keeping(trial.packet, ())
                whole.pop(index, None)
        except InputError as error:
            problems.add(error)
    problems.check()
    if settings.labels:
        from navfit_plugins.route.labels.adding import add_labels

        add_labels(batch)
    return whole


def resolved(trial: Trial, settings: RouteSettings) -> RouteTask:
    """The trial's task, with its patch as ids and the `no_answer` label as `unanswerable`."""
    task: RouteTask = trial.task
    expected = task.expected_artifacts
    if settings.no_answer is None and task.expected_patch is None:
        return task
    try:
        if settings.no_answer is not None and settings.no_answer in expected:
            others = tuple(id_ for id_ in expected if id_ != settings.no_answer)
            return attrs.evolve(task, expected_artifacts=others, unanswerable=True)
        if task.expected_patch is None:
            return task
        patch = task.expected_patch
        ids = patch.lines if settings.patch == "lines" else patch.files
        if isinstance(expected, Graded):
            expected = Graded.of(dict.fromkeys(ids, 1.0) | dict(expected.grades))
        else:
            expected = tuple(dict.fromkeys((*expected, *ids)))
        return attrs.evolve(task, expected_artifacts=expected)
    except ValueError as error:
        raise problem(trial, str(error), "expected_artifacts") from None


def _with_ids(trial: Trial, corpus: "Corpus | None") -> RoutePacket:
    """A chunk answers for ids by its own, if that is wanted, and else by its document's."""
    task: RouteTask = trial.task
    packet: RoutePacket = trial.packet
    if packet.returned or (
        task.expected_spans and not (task.expected_artifacts or task.expected_any)
    ):
        return packet
    wanted = list(chain.from_iterable(task.id_groups))
    as_wanted = {corpus.id_of(id_): id_ for id_ in wanted} if corpus else {}
    ids = []
    for chunk in packet.selected_spans:
        own = chunk.id and normalize("NFC", chunk.id)
        is_wanted = own and any(fits(own, each) for each in wanted)
        name = own if own and is_wanted else normalize("NFC", chunk.doc or own or chunk.name)
        doc = corpus.id_of(name) if corpus else None
        if corpus and doc and not any(fits(name, each) for each in wanted):
            paths = (path for path in corpus.paths_of(doc) for each in wanted if fits(path, each))
            name = as_wanted.get(doc) or next(paths, name)
        ids.append(name)
    scores = tuple(packet.rank_scores)
    scores = scores if len(scores) == len(ids) else ()
    return attrs.evolve(packet, selected_artifacts=tuple(ids), scores=scores)


def _with_chunks(trial: Trial) -> RoutePacket:
    """A router that is asked for passages may answer with a plain list of texts."""
    packet: RoutePacket = trial.packet
    if not (trial.task.expected_spans and packet.returned):
        return packet
    texts = packet.selected_artifacts
    if not any(len(text.split()) > 1 for text in texts):
        message = (
            "the task expects passages, and its packet has only ids; give or map `selected_spans`, "
            "each with `text` or with `doc`, `start` and `end`"
        )
        raise problem(trial, message, "expected_spans")
    scores: Sequence[float | None] = packet.scores or [None] * len(texts)
    chunks = tuple(Span(text=text, score=score) for text, score in zip(texts, scores, strict=True))
    return attrs.evolve(packet, selected_artifacts=(), scores=(), selected_spans=chunks)


def cut(trial: Trial, settings: RouteSettings) -> RoutePacket:
    """The packet under `min_score` and `top_k`; the very same one where they take nothing."""
    packet: RoutePacket = trial.packet
    ids = packet.returned
    size = max(len(ids), len(packet.selected_spans))
    kept: Sequence[int] = range(size)
    if settings.min_score is not None:
        scores = packet.rank_scores
        if len(scores) < size:
            message = (
                "the suite sets min_score, so the packet needs a score for all that it selects"
            )
            raise problem(trial, f"{message}; give or map `scores`", "scores")
        kept = [at for at in kept if scores[at] >= settings.min_score]
    if settings.top_k is not None and settings.fold and len(ids) == size:
        roots, by_path = folders(settings.ids.roots), settings.ids.use == "paths"
        names = [locate(ids[at], roots).path if by_path else ids[at] for at in kept]
        first = set(list(dict.fromkeys(names))[: settings.top_k])
        kept = list(compress(kept, (name in first for name in names)))
    elif settings.top_k is not None:
        kept = kept[: settings.top_k]
    return packet if len(kept) == size else keeping(packet, kept)


def keeping(packet: RoutePacket, places: Sequence[int]) -> RoutePacket:
    """The packet with only what it selects at these places, which count from 0."""

    def chosen(items: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(items[at] for at in places if at < len(items))

    ids: Any = packet.selected_artifacts
    if isinstance(ids, Ranking) and places == range(len(places)):
        ids = Ranking(ids.data, ids.offsets[: len(places) + 1], ids.scores[: len(places)])
    elif isinstance(ids, Ranking):
        ids = Ranking.of(chosen(tuple(ids)), ids.scores[list(places)])
    else:
        ids = chosen(ids)
    rows = packet.selected_rows and _rows_with(packet.selected_rows, set(chosen(packet.returned)))
    return attrs.evolve(
        packet,
        selected_artifacts=ids,
        scores=chosen(packet.scores),
        selected_spans=chosen(packet.selected_spans),
        selected_rows=rows,
    )


def _rows_with(rows: Sequence[SelectedRow], ids: set[str]) -> tuple[SelectedRow, ...]:
    """A row goes with its first id. One that has none is only text, and stays."""
    return tuple(
        attrs.evolve(row, artifact_ids=tuple(filter(ids.__contains__, row.artifact_ids)))
        for row in rows
        if not row.ids or row.ids[0] in ids
    )
