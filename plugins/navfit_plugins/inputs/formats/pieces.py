"""Every format gives its rows in pieces, each of which any process can read alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BytesIO
from itertools import groupby, islice, repeat
from operator import itemgetter
from typing import Any, Protocol, TypeVar

import attrs

from navfit_core import InputError
from navfit_core.kit import Notes, Origin, Problems, Source
from navfit_plugins.inputs.files.chunks import Chunk, read_spans
from navfit_plugins.inputs.formats.jsontext import Record, json_rows

T = TypeVar("T")

PIECE_ROWS = 1000

_new_origin: Callable[..., Origin] = tuple.__new__  # a third of the cost of calling the class


class Piece(Protocol):
    """It must pickle."""

    @property
    def share(self) -> float:
        """Of its file."""

    def records(self, source: Source, notes: Notes) -> Iterable[Record]: ...


@attrs.frozen
class JsonLines:
    chunk: Chunk

    @property
    def share(self) -> float:
        return self.chunk.share

    def lines(self) -> tuple[list[bytes], list[Origin]]:
        data, first = self.chunk.read(), self.chunk.first
        texts = BytesIO(data).readlines()
        return texts, origins(first.file, first.line or 1, len(texts))

    def records(self, source: Source, notes: Notes) -> Iterable[Record]:
        return json_rows(*self.lines(), source)


@attrs.frozen
class Gathered:
    """Rows from anywhere.

    Each is parsed already, or is JSON text: bytes, or a tuple of its offset and size in its file.
    """

    rows: Sequence[Any]
    origins: Sequence[Origin]
    share: float = 0.0
    keyed: bool = False
    """Each row is `{task id: value}`."""

    def __reduce__(self) -> tuple[Any, ...]:
        """By columns, which is several times as quick, and without the text that `locate` holds."""
        files, lines, _, units = zip(*self.origins, strict=True) if self.origins else ((),) * 4
        return _gathered, (self.rows, files, lines, units, self.share, self.keyed)

    def records(self, source: Source, notes: Notes) -> Iterable[Record]:
        rows = _fetched(self.rows, self.origins)
        if {bytes} == set(map(type, rows)):
            return json_rows(rows, self.origins, source)
        return in_turn(self._runs(rows, source))

    def _runs(self, rows: Sequence[Any], source: Source) -> Iterator[Iterable[Record]]:
        start = 0
        for kind, group in groupby(rows, type):
            run = list(group)
            places, start = self.origins[start : start + len(run)], start + len(run)
            yield json_rows(run, places, source) if kind is bytes else zip(run, places, strict=True)


def _gathered(
    rows: list[Any], files: list[str], lines: list[int], units: list[str], share: float, keyed: bool
) -> Gathered:
    places = map(_new_origin, repeat(Origin), zip(files, lines, repeat(None), units))
    return Gathered(rows, list(places), share, keyed)


def _fetched(rows: Sequence[Any], places: Sequence[Origin]) -> list[Any]:
    if tuple not in (types := set(map(type, rows))):
        return list(rows)
    if len(types) == len(files := set(map(itemgetter(0), places))) == 1:
        return read_spans(files.pop(), rows)
    wanted: dict[str, list[int]] = {}
    for index, row in enumerate(rows):
        if type(row) is tuple:
            wanted.setdefault(places[index].file, []).append(index)
    fetched = list(rows)
    for file, indices in wanted.items():
        for index, text in zip(indices, read_spans(file, [rows[i] for i in indices]), strict=True):
            fetched[index] = text
    return fetched


def origins(file: str, first: int, count: int, unit: str = "line") -> list[Origin]:
    fields = zip(repeat(file), range(first, first + count), repeat(None), repeat(unit))
    return list(map(_new_origin, repeat(Origin), fields))


def in_pieces(records: Iterable[Record], count: int = 0) -> Iterator[Gathered]:
    """`count` is how many there are, if that is known. Those before a problem still come."""
    records, problems = iter(records), Problems()
    while True:
        taken: list[Record] = []
        with problems.gather():
            taken.extend(islice(records, PIECE_ROWS))
        if not taken:
            break
        rows, places = zip(*taken, strict=True)
        yield Gathered(rows, places, len(taken) / count if count else 0.0)
    problems.check()


def in_turn(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """Reads on past a bad group, so that the first twenty problems are shown together."""
    problems = Problems()
    with problems.gather():
        for items in groups:
            try:
                yield from items
            except InputError as error:
                problems.add(error)
    problems.check()
