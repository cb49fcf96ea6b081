"""Matching under `ids = "paths"`, where a further chunk of a file repeats it.

The chunks of a file stay apart where the task expects a span or a symbol in it, since each is then
a different answer.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navfit_plugins.route.gold.paths import Place, folders, locate
from navfit_plugins.route.kernels.matching import Matches, Packed, match
from navfit_plugins.route.settings import RouteSettings

Lists = Sequence[Sequence[str]]
Parts = dict[str, list[tuple[int, Place]]]
"""A task's wanted spans and symbols by path, each with its index in the batch."""


class PlaceMatches(NamedTuple):
    """The fields of `Matched` that paths bear on."""

    selected: Packed
    matches: Matches
    further: list[tuple[int, int]]
    useful: dict[int, float]


def match_places(
    returned: Lists,
    judged: Lists,
    is_prefix: NDArray[np.bool_],
    gains: NDArray[np.float64],
    settings: RouteSettings,
) -> PlaceMatches:
    """Also folds the `gains` of ids that name one place into the first of them."""
    place_of = cache(partial(locate, roots=folders(settings.ids.roots)))
    wanted_keys, selected_keys, is_prefix = [], [], is_prefix.copy()
    split_tasks: list[tuple[int, list[tuple[int, Place]], Parts]] = []
    index = item = 0
    for ids, wanted_ids in zip(returned, judged, strict=True):
        wanted = list(enumerate(map(place_of, wanted_ids), index))
        parts: Parts = {}
        firsts: dict[Place, int] = {}
        for at, place in wanted:
            if (first := firsts.setdefault(place, at)) != at:
                gains[first], gains[at] = max(gains[first], gains[at]), -1
            if place.is_part:
                parts.setdefault(place.path, []).append((at, place))
        keys = []
        for at, place in wanted:
            # The kernel finds whole files and prefixes. A NUL, which no path has, opens a part.
            split = place.path in parts
            keys.append("\0" if place.is_part else f"{place.path}\0*" if split else place.path)
            is_prefix[at] = not place.is_part and (split or is_prefix[at])
        places = list(map(place_of, ids))
        wanted_keys.append(keys)
        selected_keys.append(
            [f"{p.path}\0{p.span}{p.symbol}" if p.path in parts else p.path for p in places]
        )
        if parts:
            chunks = [(at, p) for at, p in enumerate(places, item) if p.path in parts]
            split_tasks.append((len(wanted_keys) - 1, chunks, parts))
        index, item = index + len(wanted), item + len(places)
    selected, wanted_ids_packed = Packed.of(selected_keys), Packed.of(wanted_keys)
    found = PlaceMatches(
        selected, match(selected, wanted_ids_packed, is_prefix, settings.fold), [], {}
    )
    for task, chunks, parts in split_tasks:
        for at, chunk in chunks:
            _find_parts(found, at, chunk, parts)
        own = slice(wanted_ids_packed.tasks[task], wanted_ids_packed.tasks[task + 1])
        met = (gains[own] >= 1) & (found.matches.first[own] > 0)
        spans = [
            part
            for each in parts.values()
            for at, part in each
            if part.span and met[at - own.start]
        ]
        if spans:
            different = {chunk for at, chunk in chunks if found.matches.rank[at]}
            shares = sorted(_wanted_share(chunk, spans) for chunk in different)
            # As with any id, each need earns for one selected id at most.
            found.useful[task] = int(met.sum()) - len(spans) + sum(shares[-len(spans) :])
    return found


def _find_parts(found: PlaceMatches, item: int, place: Place, parts: Parts) -> None:
    matches, rank = found.matches, found.matches.rank[item]
    for index, part in parts[place.path]:
        if not place.finds(part):
            continue
        is_new = bool(rank) and not matches.first[index]
        if is_new:
            matches.first[index] = matches.credit[index] = rank
        if matches.match[item] < 0 and rank:
            matches.match[item] = index
        elif is_new:
            found.further.append((item, index))


def _wanted_share(chunk: Place, wanted: Sequence[Place]) -> float:
    """The share of a chunk's lines that lie in the wanted spans."""
    if not chunk.span:
        return 0
    first, last = chunk.span
    lines, reached = 0, first - 1
    for start, end in sorted(p.span for p in wanted if p.span and p.path == chunk.path):
        start, end = max(start, reached + 1), min(end, last)
        if start <= end:
            lines, reached = lines + end - start + 1, end
    return lines / (last - first + 1)
