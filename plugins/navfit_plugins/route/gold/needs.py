"""A task's needs, of every form, and the rank at which its packet meets each.

An expected id, a group of alternatives and a passage are each one need.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import attrs
import numpy as np

from navfit_core import Batch, Trial
from navfit_plugins.route.gold.forbidden import forbidden_in
from navfit_plugins.route.gold.matched import Matched
from navfit_plugins.route.gold.matching import match_ids, matched
from navfit_plugins.route.gold.passages import Passages, match_passages, passages
from navfit_plugins.route.gold.paths import locate
from navfit_plugins.route.gold.prepare import corpus_of, prepare, settings_of
from navfit_plugins.route.gold.stale import has_id, why_no_document
from navfit_plugins.route.model import RoutePacket, group_name
from navfit_plugins.route.settings import IdRule

if TYPE_CHECKING:
    from navfit_plugins.route.gold.corpus import Corpus

LONGEST = "longest_packet"


@attrs.frozen
class Needs:
    """Of a batch. Each mapping is by task, and has only the tasks that it is about."""

    ids: Matched
    spans: Passages | None
    stale: dict[int, dict[str, str]] = attrs.Factory(dict)
    """The needs that the corpus no longer has, by name, and why."""
    forbidden: dict[int, list[str]] = attrs.Factory(dict)
    """What was selected against `forbidden_artifacts`."""
    untraced: dict[int, list[int]] = attrs.Factory(dict)
    """The ranks of the chunks that may be of a forbidden document, for all that is known."""
    below_cut: dict[int, dict[str, int]] = attrs.Factory(dict)
    """The needs that only `top_k` or `min_score` kept from being met, with their ranks."""
    uncut: dict[int, RoutePacket] = attrs.Factory(dict)
    """The whole of each packet that was cut."""

    @property
    def unmeasured(self) -> list[int]:
        """The tasks whose needs give no measure."""
        return [*self.ids.unmeasured, *self.stale]

    @property
    def are_plain(self) -> bool:
        """A row can be made from its task and its ids' ranks alone."""
        extras = self.spans, self.stale, self.forbidden, self.uncut, self.ids.has_groups
        return not any(extras)

    def ranks(self, task: int) -> dict[str, int | None]:
        """Each of a task's needs by name, with the rank that meets it."""
        ids = self.ids
        own = range(*ids.wanted.tasks[task : task + 2])
        ranks = {
            ids.judged[n]: int(ids.matches.first[n]) or None for n in own if ids.grades[n] >= 1
        }
        return ranks | self.spans.ranks(task) if self.spans else ranks


class TaskNeeds(NamedTuple):
    """The measure `needs`: where a trial stands in its batch's."""

    batch: Needs
    task: int


def needs(batch: Batch) -> Needs:
    found = Needs(batch.shared(matched), batch.shared(passages))
    corpus, rule = corpus_of(batch), settings_of(batch).ids
    if found.spans:
        found.stale.update(found.spans.layout.stale)
    for index, trial in enumerate(batch.trials):
        if corpus and (gone := dict(_stale_ids(trial, corpus, rule))):
            found.stale[index] = gone | found.stale.get(index, {})
        if trial.task.forbidden_artifacts and trial.packet is not None:
            hits, untraced = forbidden_in(trial, corpus, rule)
            if hits:
                found.forbidden[index] = hits
            if untraced:
                found.untraced[index] = untraced
    _find_below_cut(batch, found)
    return found


def note_longest(batch: Batch) -> None:
    """Lets the suite say where a cutoff lies beyond every packet."""
    found = batch.shared(needs)
    chunks = np.diff(found.spans.layout.chunk_tasks).max(initial=0) if found.spans else 0
    batch.notes.details[LONGEST] = {int(found.ids.matches.lengths.max(initial=chunks)): True}


def _stale_ids(trial: Trial, corpus: "Corpus", rule: IdRule) -> Iterator[tuple[str, str]]:
    for group in trial.task.id_groups:
        if not any(has_id(corpus, id_, rule) for id_ in group):
            name = locate(group[0]).path if rule.use == "paths" else group[0]
            yield group_name(group), why_no_document(corpus, name)


def _find_below_cut(batch: Batch, found: Needs) -> None:
    whole = batch.shared(prepare)
    found.uncut.update(whole)
    short = [index for index in whole if None in found.ranks(index).values()]
    if not short:
        return
    trials = batch.trials
    uncut = Batch([Trial(trials[i].task, whole[i], trials[i].origin) for i in short])
    uncut.settings, uncut.source = batch.settings, batch.source
    before = Needs(match_ids(uncut), match_passages(uncut))
    for number, index in enumerate(short):
        now = found.ranks(index)
        lost = {name: at for name, at in before.ranks(number).items() if at and not now[name]}
        if lost:
            found.below_cut[index] = lost
