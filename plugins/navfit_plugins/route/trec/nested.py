"""`{query: {document: number}}` in JSON or in memory, as BEIR and ranx keep runs and qrels."""

from collections.abc import Callable, Mapping
from pathlib import Path
from struct import error as PackError
from struct import pack
from typing import Any, TypeVar

import attrs
import msgspec
import numpy as np
from numpy.typing import NDArray

from navfit_core import InputError
from navfit_core.kit import Id, Origin, Problems, Rows, Source, structure
from navfit_plugins.inputs import plain, read_document, read_text
from navfit_plugins.route.kernels.matching import Packed
from navfit_plugins.route.kernels.texts import offsets_of

T = TypeVar("T")

_QUERIES_AT_ONCE = 100
"""Few enough that their ids are still in the cache when their scores are read."""

_decode_queries = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_numbers = msgspec.json.Decoder(dict[str, float]).decode


def read_nested(
    path: Path | Rows, source: Source, keep: Callable[[dict[str, float]], T]
) -> dict[str, T]:
    """What `keep` makes of each query's numbers. The file is no one record, so has no limit."""
    if isinstance(path, Rows):
        return _from_memory(path, keep)
    if (queries := _quickly(read_text(path, source).encode(), keep)) is not None:
        return queries
    unlimited = attrs.evolve(source, limits=attrs.evolve(source.limits, record_mb=1 << 30))
    document, origin = read_document(path, unlimited)
    numbers = structure(document, dict[Id, dict[Id, float]], origin)
    return {query: keep(each) for query, each in numbers.items()}


def _from_memory(rows: Rows, keep: Callable[[dict[str, float]], T]) -> dict[str, T]:
    assert isinstance(rows.items, Mapping)
    queries, problems, whole = {}, Problems(), Origin(rows.name)
    for key, numbers in rows.items.items():
        try:
            query = key if _is_sound_id(key) else structure(plain(key), Id, whole)
            if query in queries:
                raise whole.error("is there twice, as text and as a number; keep one", query)
            queries[query] = keep(numbers if _is_sound(numbers) else _read(numbers, whole, query))
        except InputError as error:
            problems.add(error)
        except RecursionError:
            problems.add(whole.error("is nested too deeply, or holds itself", str(key)))
    problems.check()
    return queries


def _is_sound_id(key: Any) -> bool:
    return type(key) is str and key.isascii() and key != "" and "#" not in key


def packed_run(rows: Rows) -> tuple[list[str], Packed, NDArray[np.float64]] | None:
    """The queries, ids and scores of dicts, many at a time. None leaves them to `read_nested`."""
    assert isinstance(rows.items, Mapping)
    queries = [str(key) if type(key) is int else key for key in rows.items]
    dicts = list(rows.items.values())
    if not all(map(_is_sound_id, queries)) or len(set(queries)) < len(queries):
        return None
    if not all(isinstance(each, dict) for each in dicts):
        return None
    tasks = offsets_of(np.fromiter(map(len, dicts), np.int64, len(dicts)))
    data, offsets, scores = bytearray(), np.zeros(tasks[-1] + 1, np.int64), np.empty(tasks[-1])
    for first in range(0, len(dicts), _QUERIES_AT_ONCE):
        some = dicts[first : first + _QUERIES_AT_ONCE]
        start, end = tasks[first], tasks[first + len(some)]
        try:
            text = "\n".join([*map("\n".join, filter(None, some)), ""]).encode("ascii")
            numbers = b"".join([pack(f"{len(each)}d", *each.values()) for each in some])
        except (TypeError, ValueError, OverflowError, PackError):
            return None
        ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
        if len(ends) != end - start or (np.diff(ends, prepend=-1) == 1).any():
            return None  # an id has a line break, or is empty
        offsets[start + 1 : end + 1] = ends - np.arange(len(ends)) + offsets[start]
        scores[start:end] = np.frombuffer(numbers)
        data += text.translate(None, b"\n")
    if not np.isfinite(scores).all():
        return None
    return queries, Packed(np.frombuffer(data, np.uint8), offsets, tasks), scores


def _is_sound(numbers: Any) -> bool:
    """Whether `_read` would leave them as they are, found at C speed."""
    if type(numbers) is not dict or "" in numbers:
        return False
    try:
        total = sum(numbers.values(), 0.0)  # which anything else that adds makes its own type
        return type(total) is float and abs(total) < 1e300 and "".join(numbers).isascii()
    except (TypeError, OverflowError):
        return False


def _read(numbers: Any, origin: Origin, query: str) -> dict[str, float]:
    read: dict[str, float] = structure(plain(numbers), dict[Id, float], origin, query)
    if len(read) < len(numbers):
        raise origin.error("has an id twice, in two spellings; keep one", query)
    return read


def _quickly(data: bytes, keep: Callable[[dict[str, float]], T]) -> dict[str, T] | None:
    """A query at a time. None leaves the file to the general reader, which words its problems."""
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
