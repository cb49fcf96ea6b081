"""Gold that is no longer in the corpus, and the likeliest place that it has now."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from navfit_plugins.route.gold.paths import folders, locate
from navfit_plugins.route.settings import IdRule

if TYPE_CHECKING:
    from navfit_plugins.route.gold.corpus import Corpus, Location

_PROBES = 12
_MOST_COMPARED = 1500
"""Words or names, since comparing is slow."""
_LEAST_LIKENESS = 0.6


def has_id(corpus: "Corpus", id_: str, rule: IdRule) -> bool:
    name = locate(id_, folders(rule.roots)).path if rule.use == "paths" else id_
    if corpus.id_of(name):
        return True
    return name.endswith("*") and any(each.startswith(name[:-1]) for each in corpus.names)


def why_no_document(corpus: "Corpus", name: str) -> str:
    import difflib

    docs, stem = list(dict.fromkeys(corpus.names.values())), PurePosixPath(name).stem
    namesakes = [doc for doc in docs if stem in doc and PurePosixPath(doc).stem == stem]
    near = difflib.get_close_matches(name[:300], namesakes, 1, 0)
    near = near or difflib.get_close_matches(name[:300], docs[:_MOST_COMPARED], 1)
    return "is not in the corpus" + (f"; it is likeliest to be {near[0]} now" if near else "")


def why_no_passage(corpus: "Corpus", text: str, doc: str | None, start: int) -> str:
    """For a passage that is not where its task says: in `doc` if any, near `start`."""
    if places := corpus.locate([(text, None)])[0]:
        nearest = min(places, key=lambda place: (place.doc != doc, abs(place.start - start)))
        return f"has moved to {nearest}"
    place = _likeliest(corpus, text, doc) or (doc and _likeliest(corpus, text, None))
    if not place:
        return "is no longer in the corpus"
    now = " ".join(corpus.text(place.doc)[place.start : place.end].split())
    shown = now if len(now) <= 160 else now[:160] + "…"
    return f'was edited; it is likeliest to be {place} now: "{shown}"'


def _likeliest(corpus: "Corpus", text: str, doc: str | None) -> "Location | None":
    """Short stretches of the text vote for where it starts; a rare stretch has more say."""
    size = max(min(len(text) // 4, 48), 4)
    leads = sorted({max(len(text) - size, 0) * n // (_PROBES - 1) for n in range(_PROBES)})
    found = corpus.locate([(text[lead : lead + size], doc) for lead in leads])
    votes: dict[tuple[str, int], float] = {}
    for lead, places in zip(leads, found, strict=True):
        # In steps of the text's length, and to the next step too, since an edit shifts the rest.
        steps = {(p.doc, (p.start - lead) // len(text) + n) for p in places for n in (0, 1)}
        for step in steps:
            votes[step] = votes.get(step, 0) + 1 / len(places)
    best = sorted(votes, key=lambda step: (-votes[step], step))[:4]
    return _most_alike(corpus, text, [(doc, (step - 1) * len(text)) for doc, step in best])


def _most_alike(
    corpus: "Corpus", text: str, starts: Iterable[tuple[str, int]]
) -> "Location | None":
    """Of three times the text's length from each start, the stretch with the most of its words."""
    import difflib

    from navfit_plugins.route.gold.corpus import Location

    words, best, likeness = text.split()[:_MOST_COMPARED], None, _LEAST_LIKENESS
    # Text with no spaces is compared by its characters.
    unit = r"\S+" if len(words) > 2 else r"\S"
    words = re.findall(unit, text)[:_MOST_COMPARED]
    for doc, start in starts:
        there = re.compile(unit).finditer(corpus.text(doc), max(start, 0), start + 3 * len(text))
        marks = list(there)[: 3 * _MOST_COMPARED]
        matcher = difflib.SequenceMatcher(None, words, [m[0] for m in marks], autojunk=False)
        blocks = matcher.get_matching_blocks()[:-1]
        if blocks and (share := sum(block.size for block in blocks) / len(words)) >= likeness:
            first = max(blocks[0].b - blocks[0].a, 0)
            last = min(blocks[-1].b + len(words) - blocks[-1].a, len(marks)) - 1
            best, likeness = Location(doc, marks[first].start(), marks[last].end()), share + 1e-9
    return best
