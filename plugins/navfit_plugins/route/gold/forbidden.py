"""What a packet holds against its task's `forbidden_artifacts`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING
from unicodedata import normalize

from navfit_core import Trial
from navfit_plugins.route.gold.paths import folders, locate
from navfit_plugins.route.model import RoutePacket, fits
from navfit_plugins.route.settings import IdRule

if TYPE_CHECKING:
    from navfit_plugins.route.gold.corpus import Corpus


def forbidden_in(
    trial: Trial, corpus: "Corpus | None", rule: IdRule
) -> tuple[list[str], list[int]]:
    """The forbidden names that were selected, and the ranks of the chunks that cannot be checked.

    A chunk is forbidden by its own id or its document's, and a document by any of its names.
    """
    packet: RoutePacket = trial.packet
    roots = folders(rule.roots)
    # A stray space must not make a ban that nothing can break.
    banned = {each for id_ in trial.task.forbidden_artifacts for each in (id_, id_.strip() or id_)}
    docs = {corpus.id_of(id_) for id_ in banned} - {None} if corpus else set()
    places = [locate(id_, roots) for id_ in banned] if rule.use == "paths" else []

    def is_banned(name: str) -> bool:
        doc = corpus.id_of(name) if corpus else None
        names = [name, *corpus.paths_of(doc)] if corpus and doc else [name]
        if doc in docs or any(fits(each, id_) for each in names for id_ in banned):
            return True
        # A whole file holds any part of it that is forbidden.
        own = locate(name, roots)
        return any(own.finds(place) or place.finds(own) for place in places)

    chunk_names = (name for c in packet.selected_spans for name in (c.doc, c.id) if name)
    hits = list(filter(is_banned, dict.fromkeys([*packet.returned, *chunk_names])))
    untraced = []
    for rank, homes in _homes(packet, corpus):
        if homes and all(map(is_banned, homes)):  # a text that an allowed one has too is no leak
            hits.append(homes[0])
        elif not homes and not _has_name(packet, rank):
            untraced.append(rank)
    return list(dict.fromkeys(hits)), untraced


def _homes(packet: RoutePacket, corpus: "Corpus | None") -> Iterator[tuple[int, list[str]]]:
    """The rank of each chunk that names no document, and the documents that have its text."""
    chunks = enumerate(packet.selected_spans, 1)
    texts = {rank: c.text for rank, c in chunks if not c.doc and c.text and c.text.strip()}
    found = corpus.locate([(text, None) for text in texts.values()]) if corpus else None
    for number, rank in enumerate(texts):
        yield rank, list(dict.fromkeys(place.doc for place in found[number])) if found else []


def _has_name(packet: RoutePacket, rank: int) -> bool:
    """It has an id, or the packet has ids that were not made from its chunks' texts."""
    chunk, ids = packet.selected_spans[rank - 1], packet.returned
    return bool(chunk.id or (ids and normalize("NFC", chunk.name) not in ids))
