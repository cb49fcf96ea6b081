"""The ranked metrics, as scorers."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core import Batch, Scorer, Trial
from navfit_core.kit import Figure
from navfit_plugins.route.gold.matched import Matched
from navfit_plugins.route.gold.matching import match_ids
from navfit_plugins.route.gold.needs import needs, note_longest
from navfit_plugins.route.gold.plain import PlainRanks, plain_ranks
from navfit_plugins.route.gold.prepare import cut, prepare, settings_of
from navfit_plugins.route.kernels.matching import Ranking
from navfit_plugins.route.kernels.ranked import Hits, evaluate, tie_extremes
from navfit_plugins.route.labels.scoring import ceilings, labelled_only
from navfit_plugins.route.labels.told import stake_of
from navfit_plugins.route.metrics.metric_names import KINDS, Metric, parse_metric
from navfit_plugins.route.metrics.spans import BY_CHUNKER, need_ranks, of_needs
from navfit_plugins.route.model import Judgements, RoutePacket

TIE_ENDS = ("_tie_min", "_tie_max")
_BY_CHUNKER = "{} is unavailable for passages, since it depends on the chunker; use R@k or nDCG@k"


@attrs.frozen
class _Ranks:
    hits: Hits
    extremes: tuple[Hits, ...]
    """The worst and the best order of the ties, for judgements and tied scores; else nothing."""
    unavailable: NDArray[np.bool_]


def _hits(ids: Matched) -> Hits:
    matches, judged_counts = ids.matches, np.diff(ids.wanted.tasks)
    items = np.flatnonzero(matches.match >= 0)
    fit = matches.match[items]
    if ids.further:
        more_items, more_fits = np.array(ids.further).T
        items, fit = np.concatenate([items, more_items]), np.concatenate([fit, more_fits])
        order = np.lexsort((-ids.gains[fit], items))
        items, fit = items[order], fit[order]
    rank = matches.rank[items]
    repeated = rank == 0
    starts = ids.selected.tasks
    rank[repeated] = (
        items[repeated] + 1 - starts[np.searchsorted(starts, items[repeated], "right") - 1]
    )
    task_of = np.repeat(np.arange(len(judged_counts)), judged_counts)
    return Hits(
        tasks=np.searchsorted(items, ids.selected.tasks),
        rank=rank,
        grade=ids.gains[fit],
        credited=matches.credit[fit] == rank,
        repeated=repeated,
        distinct=matches.distinct,
        lengths=matches.lengths,
        ideal_tasks=ids.wanted.tasks,
        ideal=ids.gains[np.lexsort((-ids.gains, task_of))],
    )


def _ranks(batch: Batch) -> _Ranks:
    found, trials = batch.shared(needs), batch.trials
    ids = found.ids
    hits = _hits(ids)
    batch.shared(_note_unanswered_and_unjudged)
    unavailable = np.diff(ids.wanted.tasks) == 0
    unavailable |= np.array([trial.task.unanswerable for trial in trials], bool)
    if found.spans:
        unavailable &= ~found.spans.asked
    unavailable[found.unmeasured] = True
    if settings_of(batch).unjudged == "skip":
        batch = labelled_only(batch)
        hits = _hits(ids := match_ids(batch))
    return _Ranks(hits, _extremes(batch, ids, hits), unavailable)


def _note_unanswered_and_unjudged(batch: Batch) -> None:
    if listed := batch.shared(plain_ranks):
        unjudged = listed.unjudged_count
    else:
        matches = batch.shared(needs).ids.matches
        unjudged = int(np.count_nonzero((matches.rank > 0) & (matches.match < 0)))
    unanswered = sum(trial.packet is None for trial in batch.trials)
    skip = bool(batch.settings and batch.settings.missing == "skip")
    fate = "are left out of the means" if skip else 'score 0; missing = "skip" leaves them out'
    warning = "" if batch.case else f"tasks with no answer: {{}}, which {fate}"
    batch.notes.count("unanswered_count", unanswered, warning)
    batch.notes.count("unjudged_id_count", unjudged)


def _reciprocal_ranks(listed: PlainRanks) -> list[float | None]:
    return [1 / min(filter(None, own), default=math.inf) if own else None for own in listed.ranks]


def _extremes(batch: Batch, ids: Matched, hits: Hits) -> tuple[Hits, ...]:
    settings, trials = settings_of(batch), list(batch.trials)
    # A tie may run across the cut at `top_k`, and then chance chose what was kept.
    whole = batch.shared(prepare) if settings.top_k else {}
    uncut = attrs.evolve(settings, top_k=None) if whole else settings
    for index, packet in whole.items():
        trial = trials[index] = Trial(trials[index].task, packet)
        trial.packet = cut(trial, uncut)
    if not trials or not (
        isinstance(trials[0].task.expected_artifacts, Judgements) or _has_ties(trials)
    ):
        return ()
    if whole:
        longer = Batch(trials)
        longer.settings = settings
        ids = match_ids(longer)
    scores = np.concatenate([_scores(trial.packet) for trial in trials])
    if len(scores) > ids.matches.lengths.sum():
        scores = scores[ids.matches.rank > 0]
    if not whole:
        return tie_extremes(hits, scores)
    return tuple(_within(each, hits) for each in tie_extremes(_hits(ids), scores))


def _within(hits: Hits, kept: Hits) -> Hits:
    """Only the hits in the places that `kept` has."""
    inside = np.flatnonzero(hits.rank <= np.repeat(kept.lengths, np.diff(hits.tasks)))
    return attrs.evolve(
        kept,
        tasks=np.searchsorted(inside, hits.tasks),
        rank=hits.rank[inside],
        grade=hits.grade[inside],
        credited=hits.credited[inside],
        repeated=hits.repeated[inside],
    )


def _has_ties(trials: Sequence[Trial]) -> bool:
    for trial in trials:
        if (packet := trial.packet) is None:
            continue
        if type(packet.selected_artifacts) is Ranking:
            if (np.diff(packet.selected_artifacts.scores) == 0).any():
                return True
        elif packet.scores and len(set(packet.scores)) < len(packet.scores):
            return True
    return False


def _scores(packet: RoutePacket | None) -> NDArray[np.float64]:
    """One for each returned id. An id with no score has NaN, which ties with nothing."""
    ids = packet.returned if packet else ()
    if type(ids) is Ranking:
        return ids.scores
    scores = np.full(len(ids), np.nan)
    if packet:
        scores[: len(packet.scores)] = packet.scores
    return scores


def _scorer(metric: Metric) -> Scorer:
    names = [metric.name + end for end in ("", *TIE_ENDS)]
    stake = stake_of(metric)

    def columns(batch: Batch) -> dict[str, Any]:
        if names[0] == "RR" and (listed := batch.shared(plain_ranks)):
            batch.shared(_note_unanswered_and_unjudged)
            return {"RR": _reciprocal_ranks(listed)}
        ranks, spans = batch.shared(_ranks), batch.shared(needs).spans
        orders, by_need = (ranks.hits, *ranks.extremes), batch.shared(need_ranks)
        result: dict[str, Any] = {}
        for number, name in enumerate(names[: max(len(orders), len(by_need))]):
            hits = orders[number % len(orders)]
            if number and hits is ranks.hits and not spans:
                result[name] = result[metric.name]
                continue
            values = evaluate(
                hits, metric.kind.formula, metric.cutoff, metric.level, metric.persistence
            )
            if spans:
                values = np.where(
                    spans.asked, of_needs(by_need[number % len(by_need)], metric), values
                )
            values[ranks.unavailable] = np.nan
            result[name] = values
        if stake.worth and settings_of(batch).unjudged == "unknown":
            result[stake.ceiling] = ceilings(batch, result[metric.name], stake)
        if metric.cutoff:
            batch.shared(note_longest)
        if spans and metric.kind.formula in BY_CHUNKER:
            batch.notes.warnings.append(_BY_CHUNKER.format(metric.name))
        return result

    columns.__doc__ = metric.kind.about
    figures = [Figure(name, name, better="neither") for name in (*names[1:], stake.ceiling)]
    # A better system may well return more that nobody has judged.
    share = not metric.name.startswith("Judged")
    own = Figure(metric.name, metric.name, share=share, extremes=(names[1], names[2]))
    return Scorer(metric.name, columns, figures=[own, *figures])


def _parse(name: str) -> Scorer | None:
    metric = parse_metric(name)
    return _scorer(metric) if metric else None


# One of each kind, for listings. Only one may parse, or a name would have several providers.
_FIRST, *_OTHERS = (_scorer(Metric(k, 10 if k.cutoff == "required" else None)) for k in KINDS)
METRICS = (attrs.evolve(_FIRST, parse=_parse), *_OTHERS)
