"""What the gate and people are told of a scored suite's labels."""

import hashlib
from collections.abc import Iterator
from typing import Literal

import attrs

from navfit_core import InputError, SuiteReport
from navfit_core.kit import Labelling, Row, Stake, Unknowns, counted, listed, shown_number
from navfit_plugins.route.kernels.ranked import Formula
from navfit_plugins.route.metrics.metric_names import Metric, parse_metric

HAS_ZEROS, POOL, GRADES_BY = "grades_irrelevant_ids", "pool", "grades_by"
"""Keys of a suite's `details`."""
MAX_END = "_max"

_OF_THE_PACKET = ("recall_at_packet", "precision_at_packet")


def stake_of(metric: Metric) -> Stake:
    cutoff, p = metric.cutoff, metric.persistence
    stake = Stake(reach=cutoff, level=metric.level, ceiling=metric.name + MAX_END)
    match metric.kind.formula:
        case Formula.P:
            return attrs.evolve(stake, worth=lambda rank: 1 / (cutoff or 1))
        case Formula.RBP:
            return attrs.evolve(stake, worth=lambda rank: (1 - p) * p ** (rank - 1))
        case Formula.SUCCESS:
            return attrs.evolve(stake, worth=lambda rank: 1.0, adds=False)
        case Formula.RR:
            return attrs.evolve(stake, worth=lambda rank: 1 / rank, adds=False)
    return stake


def _stake(figure: str) -> Stake | None:
    if figure in _OF_THE_PACKET:
        return Stake()
    try:
        metric = parse_metric(figure)
    except InputError:  # a plugin's figure that only looks like one of these
        return None
    return stake_of(metric) if metric and metric.name == figure else None


def _stance(suite: SuiteReport) -> Literal["irrelevant", "unknown"] | None:
    """Labels that only list what is relevant cannot show how far anyone looked."""
    unjudged = suite.scoring.settings.get("unjudged")
    if unjudged == "unknown":
        return "unknown"
    if unjudged == "irrelevant" and (HAS_ZEROS in suite.details or POOL in suite.details):
        return "irrelevant"
    return None


def _unknowns(row: Row, depth: int | None) -> Unknowns | None:
    if row.get("expected_spans") or row.get("unanswerable"):
        return None
    selected, pool = row["selected_artifacts"], row.get("pool", {})
    labelled = set(row.get("labelled_ranks") or row["expected_ranks"].values())
    grades, seen, ranks = pool.get("grades", {}), set(), {}
    for rank, id_ in enumerate(selected[:depth], 1):
        if id_ not in seen and (rank not in labelled or id_ in grades):
            ranks[id_] = rank
        seen.add(id_)
    return Unknowns(
        length=len(selected),
        depth=min(len(selected), depth or len(selected)),
        ranks=ranks,
        grades=grades,
        sample=pool.get("sample", []),
        waiting=pool.get("waiting", []),
    )


def place_of(task_id: str, id_: str) -> bytes:
    """A pool's rows stand in the order of this, which is random, and which a reader can check."""
    return hashlib.sha256(f"{task_id}\0{id_}".encode()).digest()


LABELLING = Labelling(
    stance=_stance,
    unknowns=_unknowns,
    stake=_stake,
    place=place_of,
    remedy="`navfit pool` lists them to grade",
)


def unused_grades(suite: SuiteReport) -> Iterator[str]:
    if POOL in suite.details and not suite.partial:
        unused = suite.details[POOL]["graded_count"] - sum(suite.details[GRADES_BY].values())
        if unused > 0:
            yield (
                f"`labels` has {counted(unused, 'grade')} for tasks that this suite lacks; "
                "see that no spreadsheet rewrote their task_id"
            )


def remarks(suite: SuiteReport) -> Iterator[str]:
    if grades_by := suite.details.get(GRADES_BY):
        counts = [f"{count:,} by {name}" for name, count in sorted(grades_by.items())]
        yield f"grades added: {listed(counts)}"
    summary = suite.summary
    ceilings = [
        f"{figure.name} {shown_number(summary[figure.name + MAX_END])}"
        for figure in suite.scoring.figures
        if summary.get(figure.name + MAX_END) not in (None, summary.get(figure.name))
        and _stake(figure.name)
    ]
    if ceilings:
        yield (
            f"if all that has no label were relevant: {listed(ceilings)}; "
            "the other figures count it as wrong"
        )
