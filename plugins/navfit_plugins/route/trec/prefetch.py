"""Keeps the other cores busy while a run is read: numpy releases the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_THREADS = 2


def prefetched(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, a few items ahead. The first is done here, so a small file starts no thread."""
    rest = iter(items)
    yield from map(function, islice(rest, 1))
    if not (opening := list(islice(rest, _THREADS))):
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_THREADS) as pool:
        waiting = deque(pool.submit(function, item) for item in opening)
        for item in rest:
            waiting.append(pool.submit(function, item))
            yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
