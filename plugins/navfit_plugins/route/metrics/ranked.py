"""The ranked metrics, as scorers."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core import Batch, Scorer, Trial
from navfit_core.kit import Figure
from navfit_plugins.route.gold.matching import matched
from navfit_plugins.route.kernels.matching import Ranking
from navfit_plugins.route.kernels.ranked import Hits, evaluate, tie_extremes
from navfit_plugins.route.metrics.metric_names import KINDS, Metric, spelt
from navfit_plugins.route.model import Judgements, RoutePacket

TIE_ENDS = ("_tie_min", "_tie_max")


@attrs.frozen
class _Ranks:
    hits: Hits
    extremes: tuple[Hits, ...]
    """The worst and the best order of the ties, for judgements and tied scores; else nothing."""
    unavailable: NDArray[np.bool_]


def _ranks(batch: Batch) -> _Ranks:
    ids, trials = batch.shared(matched), batch.trials
    matches, judged_counts = ids.matches, np.diff(ids.wanted.tasks)
    items = np.flatnonzero(matches.match >= 0)
    fit = matches.match[items]
    unjudged = int(matches.distinct.sum()) - int(np.count_nonzero(matches.rank[items]))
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
    task_of = np.repeat(np.arange(len(trials)), judged_counts)
    hits = Hits(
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
    unanswered = sum(trial.packet is None for trial in trials)
    skip = bool(batch.settings and batch.settings.missing == "skip")
    fate = "are left out of the means" if skip else 'score 0; missing = "skip" leaves them out'
    warning = "" if batch.case else f"tasks with no answer: {{}}, which {fate}"
    batch.notes.count("unanswered_count", unanswered, warning)
    batch.notes.count("unjudged_id_count", unjudged)
    extremes: tuple[Hits, ...] = ()
    if trials and (isinstance(trials[0].task.expected_artifacts, Judgements) or _has_ties(trials)):
        scores = np.concatenate([_scores(trial.packet) for trial in trials])
        folded = len(scores) > matches.lengths.sum()
        extremes = tie_extremes(hits, scores[matches.rank > 0] if folded else scores)
    unavailable = judged_counts == 0
    unavailable[ids.unmeasured] = True
    return _Ranks(hits, extremes, unavailable)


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
    if isinstance(ids, Ranking):
        return ids.scores
    scores = np.full(len(ids), np.nan)
    if packet:
        scores[: len(packet.scores)] = packet.scores
    return scores


def _scorer(metric: Metric) -> Scorer:
    names = [metric.name + end for end in ("", *TIE_ENDS)]

    def columns(batch: Batch) -> dict[str, Any]:
        ranks, result = batch.shared(_ranks), {}
        for name, hits in zip(names, (ranks.hits, *ranks.extremes), strict=False):
            result[name] = evaluate(hits, metric.kind.formula, metric.cutoff, metric.level)
            result[name][ranks.unavailable] = np.nan
        return result

    columns.__doc__ = metric.kind.about
    figures = [Figure(name, name, better="neither") for name in names[1:]]
    # A better system may well return more that nobody has judged.
    share = not metric.name.startswith("Judged")
    own = Figure(metric.name, metric.name, share=share, extremes=(names[1], names[2]))
    return Scorer(metric.name, columns, figures=[own, *figures])


def _parse(name: str) -> Scorer | None:
    metric = spelt(name)
    return _scorer(metric) if metric else None


# One of each kind, for listings. Only one may parse, or a name would have several providers.
_FIRST, *_OTHERS = (_scorer(Metric(k, 10 if k.cutoff == "required" else None)) for k in KINDS)
METRICS = (attrs.evolve(_FIRST, parse=_parse), *_OTHERS)
