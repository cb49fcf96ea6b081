"""What a router returned, as its library has it: ids, pairs with a score, dicts or objects."""

from collections.abc import Mapping, Sequence
from typing import Any

ID_KEYS = ("path", "file", "file_path", "id", "id_", "doc_id", "docid", "_id", "uri", "url", "name")
_LIKELY_IDS = (*ID_KEYS, "source", "file_name", "filename")
_MOST_NAMES = 20


class UnnamedHits(ValueError):
    """The hits do not show which of their keys is the id. The message has the remedy."""


def unpaired(hits: Sequence[Any]) -> list[Any]:
    """Each `[dict, score]` as the dict with that score."""
    return [hit[0] | {"score": hit[1]} if _is_pair(hit, dict) else hit for hit in hits]


def _is_pair(hit: Any, kind: type) -> bool:
    is_two = isinstance(hit, list) and len(hit) == 2
    return is_two and isinstance(hit[0], kind) and type(hit[1]) in (int, float, type(None))


def scored_ids(hits: Sequence[Any], field: str) -> list[tuple[Any, Any]] | None:
    """Each hit's id and score, where no mapping names them; None unless all are pairs or dicts.

    `field` is the packet's field for the ids.
    """
    hits = unpaired(hits)
    if all(_is_pair(hit, object) for hit in hits):
        return [(id_, score) for id_, score in hits]
    if not all(isinstance(hit, dict) for hit in hits):
        return None
    keys = [key for key in ID_KEYS if all(hit.get(key) is not None for hit in hits)]
    if len(keys) != 1:
        # Taking the wrong one of `id` and `path` would read as a router that finds nothing.
        raise UnnamedHits(naming_advice(hits[0], field))
    return [(hit[keys[0]], hit.get("score", hit.get("_score"))) for hit in hits]


def naming_advice(hit: Mapping[str, Any], field: str, inside: str = "") -> str:
    """`inside` is how a name would begin that leads from the row to the hits."""
    names = []
    for key, value in hit.items():
        if isinstance(value, dict):
            names += [f"{key}.{inner}" for inner, each in value.items() if each is not None]
        elif value is not None:
            names.append(key)
    likely = [name for key in _LIKELY_IDS for name in names if name.rpartition(".")[2] == key]
    best = [*likely, *names, "path"][0]
    return (
        f"the hits have the keys {', '.join(names[:_MOST_NAMES]) or '(none)'}; name the one that "
        f'holds the id, as in fields = {{ {field} = "{inside}{best}" }}'
    )
