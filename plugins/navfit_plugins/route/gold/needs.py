"""A task's needs, of every form, and the rank at which its packet meets each.

An expected id, a group of alternatives and a passage are each one need.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import attrs
import numpy as np

from navfit_core import Batch, Trial
from navfit_plugins.route.gold.matched import Matched
from navfit_plugins.route.gold.matching import match_ids, matched
from navfit_plugins.route.gold.passages import Passages, match_passages, passages
from navfit_plugins.route.gold.paths import folders, locate
from navfit_plugins.route.gold.prepare import corpus_of, prepare, settings_of
from navfit_plugins.route.gold.stale import has_id, why_no_document
from navfit_plugins.route.model import RoutePacket, fits, group_name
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
        if trial.task.forbidden_artifacts and (hits := _forbidden(trial, corpus, rule)):
            found.forbidden[index] = hits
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


def _forbidden(trial: Trial, corpus: "Corpus | None", rule: IdRule) -> list[str]:
    """A chunk is forbidden by its own id or its document's, and a document by any of its names."""
    if trial.packet is None:
        return []
    roots = folders(rule.roots)
    # A stray space must not make a ban that nothing can break.
    banned = {each for id_ in trial.task.forbidden_artifacts for each in (id_, id_.strip() or id_)}
    chunk_names = (name for c in trial.packet.selected_spans for name in (c.doc, c.id) if name)
    names = list(dict.fromkeys([*trial.packet.returned, *chunk_names]))
    docs = {corpus.id_of(id_) for id_ in banned} - {None} if corpus else set()
    places = [locate(id_, roots) for id_ in banned] if rule.use == "paths" else []

    def is_banned(name: str) -> bool:
        doc = corpus.id_of(name) if corpus else None
        if doc in docs or any(fits(each, id_) for each in (name, doc or name) for id_ in banned):
            return True
        # A whole file holds any part of it that is forbidden.
        own = locate(name, roots)
        return any(own.finds(place) or place.finds(own) for place in places)

    return list(filter(is_banned, names))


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
