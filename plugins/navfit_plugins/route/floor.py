"""The query-blind floor: the recall of always answering with what the other tasks expect most."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nsmallest
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec

from navfit_core import Batch, SuiteReport
from navfit_core.kit import counted, shown_number, values_of
from navfit_plugins.route.gold.paths import folders, locate
from navfit_plugins.route.settings import IdRule

FLOOR = "query_blind_floor"
_MOST_TASKS = 2000
_LEAST_TASKS = 20
"""Fewer can hardly show that any router is better."""
_RECALL_AT = re.compile(r"R@(\d+)")

_encoder = msgspec.json.Encoder()
_decoder = msgspec.json.Decoder(tuple[str, list[str | list[str]]])
_plain_gold = attrgetter("task.task_id", "task.expected_artifacts")
_other_needs = attrgetter("task.expected_any", "task.expected_spans")

Needs = list[list[str]]
"""For each of a task's needs, the ids that meet it."""


class GoldSample(dict[str, Any]):
    """A line of JSON for every `step`th task, however the tasks were cut into batches.

    The lines stay bytes, since to pickle or count the ids of a large suite would slow it down.
    """

    def update(self, batch: Any) -> None:  # type: ignore[override]
        lines, step, seen = batch["lines"].splitlines(), self.get("step", 1), self.get("seen", 0)
        kept = self.get("kept", []) + lines[-seen % step :: step]
        while len(kept) > _MOST_TASKS:
            kept, step = kept[::2], step * 2
        super().update(kept=kept, step=step, seen=seen + len(lines))


def note_gold(batch: Batch, *, is_plain: bool) -> None:
    """For prepared trials. `is_plain` says that none has a group or a passage."""
    gold = map(_plain_gold, batch.trials)
    if not is_plain:
        gold = (  # type: ignore[assignment]
            (task_id, [*ids, *groups, *(span.name for span in spans)])
            for (task_id, ids), (groups, spans) in zip(
                gold, map(_other_needs, batch.trials), strict=True
            )
        )
    batch.notes.details[FLOOR] = GoldSample(lines=_encoder.encode_lines(gold))


def floor_of(suite: SuiteReport, rule: IdRule) -> dict[str, Any] | None:
    """At the user's first `R@k`, or else with as many ids as the router usually returns."""
    if suite.cases or suite.partial:
        return None
    gold = dict(map(_decoder.decode, suite.details[FLOOR]["kept"]))
    cutoff = next(filter(None, map(_RECALL_AT.fullmatch, suite.scoring.named)), None)
    figure = cutoff[0] if cutoff else "recall_at_packet"
    scores = {id_: v for id_, v in values_of(suite, figure, gold).items() if gold[id_]}
    sizes = sorted(filter(None, values_of(suite, "selected_artifact_count", scores).values()))
    if len(scores) < _LEAST_TASKS or not sizes:
        return None
    size = int(cutoff[1] if cutoff else sizes[len(sizes) // 2])
    blind = list(blind_recalls([_needs(gold[task_id], rule) for task_id in scores], size))
    gains = [score - floor for score, floor in zip(scores.values(), blind, strict=True)]
    count, gain = len(gains), math.fsum(gains) / len(gains)
    error = math.sqrt(math.fsum((each - gain) ** 2 for each in gains) / (count - 1) / count)
    return {
        "figure": figure,
        "id_count": size,
        "task_count": count,
        "floor": math.fsum(blind) / count,
        "router": math.fsum(scores.values()) / count,
        "beaten": gain > 2 * error + 1e-12,
    }


def _needs(gold: Sequence[str | list[str]], rule: IdRule) -> Needs:
    needs = [[need] if isinstance(need, str) else need for need in gold]
    if rule.use != "paths":
        return needs
    roots = folders(rule.roots)
    places = ([(id_, locate(id_, roots)) for id_ in need] for need in needs)
    return [[id_ if place.is_part else place.path for id_, place in need] for need in places]


def blind_recalls(tasks: Sequence[Needs], size: int) -> Iterator[float]:
    """Each task's recall from the `size` ids that most other tasks expect. Ties go by name."""
    ids = [set(chain.from_iterable(needs)) for needs in tasks]
    counts = Counter(chain.from_iterable(ids))
    shared = {id_ for id_, count in counts.items() if count > 1}
    order = sorted((-counts[id_], id_) for id_ in shared)
    # An id of one task only ever fills a free place, and that task's own ids make room for more.
    most = size + max(map(len, ids), default=0)
    order += [(-1, id_) for id_ in nsmallest(most, counts.keys() - shared)]
    for needs, own in zip(tasks, ids, strict=True):
        if own.isdisjoint(shared):
            yield 0.0
            continue
        # Without this task, only its own ids move in the order, and those of no other task leave.
        before = sorted((-counts[id_], id_) for id_ in own & shared)
        alone = sorted((-1, id_) for id_ in own - shared)
        answered = set()
        for place, (count, id_) in enumerate(before):
            key = count + 1, id_
            others = bisect_left(order, key) - bisect_left(before, key) - bisect_left(alone, key)
            if others + place < size:
                answered.add(id_)
        yield sum(not answered.isdisjoint(need) for need in needs) / len(needs)


def floor_in_words(suite: SuiteReport) -> str | None:
    """None where the floor is unknown or 0."""
    floor = suite.details.get(FLOOR)
    return _in_words(floor, suite) if floor and floor["floor"] else None


def floor_warnings(floor: dict[str, Any] | None, suite: SuiteReport) -> Iterator[str]:
    if floor and floor["floor"] and not floor["beaten"]:
        yield _in_words(floor, suite)


def _in_words(floor: dict[str, Any], suite: SuiteReport) -> str:
    is_ahead = floor["router"] > floor["floor"] + 1e-12
    verb = "beats" if floor["beaten"] else f"does not {'clearly ' * is_ahead}beat"
    sample = ""
    if floor["task_count"] < suite.summary["task_count"]:
        sample = f", on {floor['task_count']:,} of the tasks"
    return (
        f"the router {verb} the query-blind floor: {floor['figure']} is "
        f"{shown_number(floor['router'])}, and {shown_number(floor['floor'])} for always answering "
        f"with the {counted(floor['id_count'], 'id')} that other tasks expect most{sample}"
    )
