"""Which of a batch's selected ids have no label, and what follows for its measures."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core import Batch, Trial
from navfit_core.kit import Row, Stake
from navfit_plugins.route.gold.matching import matched
from navfit_plugins.route.gold.prepare import keeping, settings_of
from navfit_plugins.route.labels.told import HAS_ZEROS
from navfit_plugins.route.model import Graded


def unlabelled(batch: Batch) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """For each selected id with no label: its trial, its place in the packet, and its rank."""
    ids = batch.shared(matched)
    items = np.flatnonzero((ids.matches.rank > 0) & (ids.matches.match < 0))
    trials = np.searchsorted(ids.selected.tasks, items, "right") - 1
    return trials, items - ids.selected.tasks[trials], ids.matches.rank[items]


def ceilings(batch: Batch, values: NDArray[np.float64], stake: Stake) -> NDArray[np.float64]:
    """Each trial's value if every id in reach that has no label were relevant."""
    assert stake.worth
    trials, _, ranks = batch.shared(unlabelled)
    by_ids = np.array([not trial.task.expected_spans for trial in batch.trials], bool)
    counts = by_ids[trials] & (ranks <= (stake.reach or ranks))
    by_rank = np.array([stake.worth(rank) for rank in range(1, ranks.max(initial=0) + 1)])
    highest = values.copy()
    (np.add if stake.adds else np.maximum).at(highest, trials[counts], by_rank[ranks[counts] - 1])
    return np.minimum(highest, 1)


def labelled_only(batch: Batch) -> Batch:
    """As under `trec_eval -J`, which also takes a negative grade for no label."""
    ids = batch.shared(matched)
    is_labelled = ids.matches.match >= 0
    is_labelled[is_labelled] = ids.grades[ids.matches.match[is_labelled]] >= 0
    flags = np.split(is_labelled, ids.selected.tasks[1:-1])
    shorter = Batch(
        [
            Trial(trial.task, trial.packet and keeping(trial.packet, np.flatnonzero(own).tolist()))
            for trial, own in zip(batch.trials, flags, strict=False)
        ]
    )
    shorter.settings = attrs.evolve(settings_of(batch), top_k=None)  # the packets are cut already
    return shorter


def label_fields(batch: Batch) -> dict[str, Any]:
    """The column `label_fields`: what each row needs for the gate to know what has no label."""
    settings, ids = settings_of(batch), batch.shared(matched)
    has_zeros = (ids.grades < 1).any() and any(map(_has_zeros, batch.trials))
    if has_zeros:
        batch.notes.details[HAS_ZEROS] = True
    if not (has_zeros or settings.labels or settings.unjudged == "unknown"):
        return {}
    items = np.flatnonzero((ids.matches.rank > 0) & (ids.matches.match >= 0))
    ranks = ids.matches.rank[items].tolist()
    bounds = np.searchsorted(items, ids.selected.tasks).tolist()
    is_asked = settings.labels or settings.unjudged == "unknown"
    fields: list[Row] = [
        {"labelled_ranks": ranks[start:end]} if is_asked or _has_zeros(trial) else {}
        for trial, start, end in zip(batch.trials, bounds, bounds[1:], strict=False)
    ]
    if settings.labels:
        _add_pool(batch, fields)
    return {"label_fields": fields}


def _has_zeros(trial: Trial) -> bool:
    expected = trial.task.expected_artifacts
    return isinstance(expected, Graded) and len(expected.grades) > len(expected)


def _add_pool(batch: Batch, fields: list[Row]) -> None:
    from navfit_plugins.route.labels.adding import sheet_of

    sheet = sheet_of(batch)
    for trial, own in zip(batch.trials, fields, strict=True):
        if entries := sorted(sheet.by_task.get(trial.task.task_id, {}).items()):
            own["pool"] = {
                "grades": {id_: entry.grade for id_, entry in entries if entry.grade is not None},
                "sample": [id_ for id_, entry in entries if entry in sheet.sample],
                "waiting": [id_ for id_, entry in entries if entry.grade is None],
            }
