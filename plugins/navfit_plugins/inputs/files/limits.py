"""The suite's `limits`, checked and worded alike for every format."""

from typing import Any

from navfit_core import InputError
from navfit_core.kit import Origin, Source

MB = 1 << 20


def record_bytes(source: Source) -> int:
    return int(min(source.limits.record_mb, 1 << 30) * MB)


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
    level, depth = [value], 0
    while level := [each for each in level if isinstance(each, dict | list)]:
        if (depth := depth + 1) > source.limits.depth:
            raise too_deep(origin, source)
        level = [x for each in level for x in (each.values() if isinstance(each, dict) else each)]


def _past(origin: Origin, problem: str, limit: str) -> InputError:
    return origin.error(f"{problem}; if that is meant, raise `{limit}` under [suite.limits]")
