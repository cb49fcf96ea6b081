"""A batch's ids through the matching kernel, once for all the scorers."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from navfit_core import Batch, Trial
from navfit_plugins.route.gold.groups import merge_groups
from navfit_plugins.route.gold.matched import Matched
from navfit_plugins.route.gold.plain import count_duplicates, plain_ranks
from navfit_plugins.route.gold.prepare import prepare
from navfit_plugins.route.kernels.matching import Packed, Ranking, match
from navfit_plugins.route.model import Graded, Judgements, RoutePacket, RouteTask, Unrecorded

Lists = Sequence[Sequence[str]]


def matched(batch: Batch) -> Matched:
    batch.shared(prepare)
    return match_ids(batch)


def match_ids(batch: Batch) -> Matched:
    """For trials that are prepared already."""
    expected = [trial.task.expected_artifacts for trial in batch.trials]
    returned = [t.packet.returned if t.packet else () for t in batch.trials]
    lists: Lists = expected
    if (kinds := set(map(type, expected))) != {tuple}:
        lists = [list(e.grades) if isinstance(e, Graded) else e for e in expected]
    groups = [trial.task.expected_any for trial in batch.trials]
    if has_groups := any(groups):
        lists = [[*ids, *chain.from_iterable(own)] for ids, own in zip(lists, groups, strict=True)]
    wanted, judged = Packed.of(lists), list(chain.from_iterable(lists))
    grades, is_prefix = np.ones(len(wanted)), wanted.data[wanted.offsets[1:] - 1] == ord("*")
    if kinds == {Judgements} and not has_groups:
        grades[:] = list(chain.from_iterable(each.grades.values() for each in expected))
        is_prefix[:] = False
    elif kinds != {tuple}:
        for start, each in zip(wanted.tasks.tolist(), expected, strict=False):
            if isinstance(each, Graded):
                grades[start : start + len(each.grades)] = list(each.grades.values())
            if isinstance(each, Judgements):
                is_prefix[start : start + len(each.grades)] = False
    forms = set(map(type, returned))
    by_path = batch.settings and batch.settings.ids.use == "paths"
    # A TREC run gives each document one score, so a second line for it is no further place.
    fold = bool(batch.settings and batch.settings.fold) or (Ranking in forms and not by_path)
    further: list[tuple[int, int]] = []
    useful: dict[int, float] = {}
    if by_path:
        from navfit_plugins.route.gold.chunks import match_places

        gains = grades.copy()
        selected, matches, further, useful = match_places(
            returned, lists, is_prefix, gains, batch.settings
        )
        distinct = sum(len(set(ids)) for ids in returned)
    else:
        gains, selected = grades, Packed.of(returned)
        matches = match(selected, wanted, is_prefix, fold)
        distinct = int(matches.distinct.sum())
    if not batch.shared(plain_ranks):  # which has counted them
        count_duplicates(batch, len(selected) - distinct, fold)
    unmeasured = []
    if Unrecorded in forms:
        unmeasured += [index for index, ids in enumerate(returned) if type(ids) is Unrecorded]
    if batch.settings and batch.settings.missing == "skip":
        unmeasured += [index for index, trial in enumerate(batch.trials) if trial.packet is None]
    ids = Matched(
        judged, grades, gains, wanted, selected, matches, unmeasured, further, useful, has_groups
    )
    if has_groups:
        merge_groups(ids, groups)
    return ids


def finders(trial: Trial, *expected: str) -> set[str]:
    """The trial's selected ids that find one of these expected ids."""
    literal = isinstance(trial.task.expected_artifacts, Judgements)
    wanted = Judgements.of(dict.fromkeys(expected, 1)) if literal else expected
    task = RouteTask(trial.task.task_id, wanted)
    selected = trial.packet.selected
    batch = Batch([Trial(task, RoutePacket((id_,))) for id_ in selected])
    batch.settings = trial.settings
    ids = match_ids(batch)
    return {
        id_
        for id_, count in zip(selected, ids.by_task(ids.matches.first > 0), strict=True)
        if count
    }
