"""JSON of the form `{query: {document: number}}`, in which BEIR and ranx keep runs and qrels."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import attrs
import msgspec

from navfit_core import InputError
from navfit_core.kit import Id, Origin, Source, structure
from navfit_plugins.inputs import read_document, read_text

T = TypeVar("T")

_decode_queries = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_numbers = msgspec.json.Decoder(dict[str, float]).decode


def read_nested(path: Path, source: Source, keep: Callable[[dict[str, float]], T]) -> dict[str, T]:
    """What `keep` makes of each query's numbers. The file is no one record, so has no limit."""
    if (queries := _quickly(read_text(path, source).encode(), keep)) is not None:
        return queries
    unlimited = attrs.evolve(source, limits=attrs.evolve(source.limits, record_mb=1 << 30))
    document, origin = read_document(path, unlimited)
    numbers = structure(document, dict[Id, dict[Id, float]], origin)
    return {query: keep(each) for query, each in numbers.items()}


def _quickly(data: bytes, keep: Callable[[dict[str, float]], T]) -> dict[str, T] | None:
    """A query at a time. None leaves the file to the general reader, which words its faults."""
    queries, keys, nowhere = {}, 0, Origin("")
    try:
        for query, text in _decode_queries(data).items():
            numbers = _decode_numbers(text)
            if "" in numbers or not "".join(numbers).isascii():
                numbers = structure(numbers, dict[Id, float], nowhere)
            queries[structure(query, Id, nowhere)] = keep(numbers)
            keys += len(numbers)
    except (ValueError, RecursionError, InputError):
        return None
    # msgspec keeps the last of two equal keys. Every string here is a key, so count them.
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in data else data
    return queries if unescaped.count(b'"') == 2 * (keys + len(queries)) else None
