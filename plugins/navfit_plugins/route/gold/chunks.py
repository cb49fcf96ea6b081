"""Matching under `ids = "paths"`, where the chunks of one file are one selected id.

The chunks of a file stay apart where the task expects a span or a symbol in it, since each is then
a different answer.
"""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from navfit_plugins.route.gold.paths import Place, folders, locate
from navfit_plugins.route.kernels.matching import Matches, Packed, match

Lists = Sequence[Sequence[str]]
Parts = dict[str, list[tuple[int, Place]]]
"""A task's wanted spans and symbols by path, each with its index in the batch."""


def match_places(
    returned: Lists,
    judged: Lists,
    is_prefix: NDArray[np.bool_],
    gains: NDArray[np.float64],
    roots: Sequence[str],
) -> tuple[Packed, Matches]:
    """Also folds the `gains` of ids that name one place into the first of them."""
    place_of = cache(partial(locate, roots=folders(roots)))
    wanted_keys, selected_keys, is_prefix = [], [], is_prefix.copy()
    chunks: list[tuple[int, Place, Parts]] = []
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
            chunks += [(at, p, parts) for at, p in enumerate(places, item) if p.path in parts]
        index, item = index + len(wanted), item + len(places)
    selected = Packed.of(selected_keys)
    matches = match(selected, Packed.of(wanted_keys), is_prefix)
    for chunk in chunks:
        _find_parts(matches, *chunk)
    return selected, matches


def _find_parts(matches: Matches, item: int, place: Place, parts: Parts) -> None:
    rank = matches.rank[item]
    for index, part in parts[place.path] if rank else ():
        if place.finds(part):
            matches.first[index] = matches.first[index] or rank
            if matches.match[item] < 0 or matches.credit[matches.match[item]] != rank:
                matches.match[item] = index
                matches.credit[index] = matches.credit[index] or rank
