"""The suite's `limits`, checked and worded alike for every format."""

from itertools import chain
from typing import Any

from navfit_core import InputError
from navfit_core.kit import Origin, Source

MB = 1 << 20
_CONTAINERS = frozenset([dict, list])


def record_bytes(source: Source) -> int:
    return int(min(source.limits.record_mb, 1 << 30) * MB)


def document_bytes(source: Source) -> int:
    return max(int(min(source.limits.document_mb, 1 << 30) * MB), record_bytes(source))


def too_large_to_hold(origin: Origin, source: Source) -> InputError:
    problem = f"is one document of more than {document_bytes(source) / MB:g} MB"
    return _past(origin, problem, "document_mb")


def too_large(origin: Origin, source: Source) -> InputError:
    return _past(origin, f"a record is larger than {source.limits.record_mb:g} MB", "record_mb")


def too_deep(origin: Origin, source: Source) -> InputError:
    return _past(origin, f"is nested more than {source.limits.depth} levels deep", "depth")


def check_growth(stored: int, grown: int, how: str, origin: Origin, source: Source) -> None:
    """The first megabyte is free: a small file can be very repetitive and do no harm."""
    if grown > MB and grown > stored * source.limits.growth:
        problem = f"grows to more than {source.limits.growth:g} times its size {how}"
        raise _past(origin, problem, "growth")


def check_depth(value: Any, origin: Origin, source: Source) -> None:
    if depth_of(value, source.limits.depth) > source.limits.depth:
        raise too_deep(origin, source)


def depth_of(value: Any, most: int) -> int:
    """How deep its lists and objects lie, counted no further than one past `most`."""
    level, depth = [value], 0
    while depth <= most and (level := [each for each in level if type(each) in _CONTAINERS]):
        depth += 1
        level = list(chain.from_iterable(e.values() if type(e) is dict else e for e in level))
    return depth


def _past(origin: Origin, problem: str, limit: str) -> InputError:
    return origin.error(f"{problem}; if that is meant, raise `{limit}` under [suite.limits]")
