"""Rows that are made when they are first read, since many programs read only the figures."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import attrs

from navfit_core.results.columns import Results
from navfit_core.results.spool import Spool

T = TypeVar("T")


def with_rows_later(results: Results, make: Callable[[], Results]) -> Results:
    """`make` gives the same tasks with their rows. It is called once, and then let go."""
    made: list[Any] = [make]

    def whole() -> Results:
        if not isinstance(made[0], Results):
            made[0] = made[0]()
        return made[0]  # type: ignore[no-any-return]

    return attrs.evolve(
        results,
        identities=_Column(lambda: whole().identities),
        findings=_Column(lambda: whole().findings),
        rows=_Rows(whole),
    )


class _Column(Sequence[T]):
    def __init__(self, make: Callable[[], Sequence[T]]) -> None:
        self._make = make

    @cached_property
    def _items(self) -> Sequence[T]:
        return self._make()

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]


class _Rows(Spool):
    def __init__(self, whole: Callable[[], Results]) -> None:
        self._whole = whole

    def blocks(self) -> Iterator[tuple[range, bytes]]:
        return self._whole().blocks()

    def line(self, index: int) -> bytes:
        rows = self._whole().rows
        assert rows
        return rows.line(index)
