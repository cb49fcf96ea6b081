"""Ranks for the commonest batch: exact ids in plain lists, under the default settings.

It is quicker than packing the ids for numpy, above all for one task. A property test holds its
measures equal to those of the general path.
"""

from collections.abc import Sequence
from operator import attrgetter

import attrs

from navfit_core import Batch, Trial
from navfit_plugins.route.gold.prepare import DEFAULTS, settings_of

_MOST_PAIRS = 2000
"""Of a prefix and a selected id, in one task. Past it, only the general path is linear."""
_FOLDED = "selected ids that repeat an earlier one, and count once: {}"
_REPEATED = (
    "selected ids that repeat an earlier one, which earn nothing and keep their place: {}; "
    "fold = true closes up the ranking"
)
_other_needs = attrgetter(
    "expected_any", "expected_spans", "expected_patch", "forbidden_artifacts", "unanswerable"
)


@attrs.frozen
class PlainRanks:
    """Each list has a value for each task."""

    ranks: list[list[int]]
    """Of each expected id; 0 is none."""
    distinct: list[int]
    """How many different ids were selected."""
    lengths: list[int]
    unjudged_count: int
    """Different selected ids that fit no expected one."""


def plain_ranks(batch: Batch) -> PlainRanks | None:
    """None for any other batch."""
    if settings_of(batch) != DEFAULTS or not all(map(_is_plain, batch.trials)):
        return None
    ranks, distinct, lengths, judged = [], [], [], 0
    for trial in batch.trials:
        expected = trial.task.expected_artifacts
        selected = trial.packet.selected_artifacts if trial.packet else ()
        different = set(selected)
        fitting = different.intersection(expected)
        if len(selected) * len(expected) > _MOST_PAIRS:
            return None
        own = [selected.index(id_) + 1 if id_ in fitting else 0 for id_ in expected]
        if 0 in own or "*" in "".join(fitting):
            _add_prefixes(expected, selected, own, fitting)
        ranks.append(own)
        distinct.append(len(different))
        lengths.append(len(selected))
        judged += len(fitting)
    count_duplicates(batch, sum(lengths) - sum(distinct), folded=False)
    return PlainRanks(ranks, distinct, lengths, sum(distinct) - judged)


def count_duplicates(batch: Batch, count: int, folded: bool) -> None:
    batch.notes.count("duplicate_id_count", count, _FOLDED if folded else _REPEATED)


def _is_plain(trial: Trial) -> bool:
    task, packet = trial.task, trial.packet
    if type(task.expected_artifacts) is not tuple or any(_other_needs(task)):
        return False
    if packet is None:
        return True
    if packet.scores and len(set(packet.scores)) < len(packet.scores):
        return False
    return type(packet.selected_artifacts) is tuple and not (
        packet.selected_rows or packet.selected_spans
    )


def _add_prefixes(
    expected: Sequence[str], selected: Sequence[str], ranks: list[int], fitting: set[str]
) -> None:
    for number, id_ in enumerate(expected):
        if id_[-1] == "*":
            prefix = id_[:-1]
            if under := [each for each in selected if each.startswith(prefix)]:
                ranks[number] = selected.index(under[0]) + 1
                fitting.update(under)
