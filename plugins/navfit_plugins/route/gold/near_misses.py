"""Misses that come from how an id is written, and not from what the router found."""

from collections.abc import Iterable
from itertools import islice

from navfit_plugins.route.gold.paths import locate

NEAR_MISS_COUNT = "near_miss_count"
AS_SPANS = "map them to expected_spans and selected_spans"
_MOST_TRIED = 200


def as_passages(missing: str, selected: Iterable[str]) -> str | None:
    """Where both sides hold text, and one is inside the other, they are no ids."""
    wanted = " ".join(missing.split())
    for text in islice(selected, _MOST_TRIED) if wanted.count(" ") >= 2 else ():
        given = " ".join(text.split())
        if given.count(" ") >= 2 and (wanted in given or given in wanted):
            return f"these are passages, and ids must match whole; {AS_SPANS}"
    return None


def near_miss(missing: str, selected: Iterable[str]) -> str | None:
    """What would make one of the selected ids find the missing one, in words."""
    wanted, folded = locate(missing), locate(missing.casefold())
    name = folded.path.rstrip("*/").rpartition("/")[2]
    for id_ in islice((id_ for id_ in selected if name in id_.casefold()), _MOST_TRIED):
        place = locate(id_)
        if place.finds(wanted):
            return f'ids = "paths" would let {id_} find {missing}'
        if locate(id_.casefold()).finds(folded):
            return f"{id_} is not {missing}: letter case counts"
        for root in (_root(place.path, wanted.path), _root(wanted.path, place.path)):
            if root and locate(id_, [root]).finds(locate(missing, [root])):
                rule = f'ids = {{ use = "paths", roots = ["{root[:-1] or "/"}"] }}'
                return f"{rule} would let {id_} find {missing}"
    return None


def _root(longer: str, shorter: str) -> str | None:
    """The folder that an absolute path has before a relative one."""
    at = longer.rfind("/" + shorter.rstrip("*"))
    return longer[: at + 1] if at >= 0 and (longer[0] == "/" or longer[1:3] == ":/") else None
