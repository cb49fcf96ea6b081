"""The rows that `rows_at` names in a document."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from navfit_core.kit import Origin, Source, choices, keys_of, shown_value
from navfit_plugins.inputs.formats.jsontext import Record
from navfit_plugins.inputs.formats.pieces import Gathered, in_pieces

_HARMLESS = frozenset(["meta", "title", "summary", "status", "scores"])


def key_for(name: str, path: Path, source: Source) -> str:
    """What the suite calls `sheet` or `rows_at`, for this file."""
    return name if path in source.paths or path in source.tasks else f"packet_{name}"


def refuse_outside(document: dict[str, Any], key: str, origin: Origin, source: Source) -> None:
    """An `error` or a budget beside the rows would otherwise count for nothing."""
    sides = source.family.task, source.family.packet
    own = {name for side in sides for name in (*keys_of(side), *getattr(side, "ignored_keys", ()))}
    for stray in sorted(document.keys() & own - _HARMLESS - {key}):
        raise origin.error(f"is outside {key!r}, where no row has it; set it in each", stray)


def section_pieces(document: Record, name: str, path: Path, source: Source) -> list[Gathered]:
    value, origin = document
    if isinstance(value, dict) and (step := _first_step(value, name)):
        refuse_outside(value, step, origin, source)
    try:
        found = list(places(value, name, origin))
    except LookupError as error:
        problem = f"{Origin(origin.file)} has {error.args[0]}"
        raise source.origin.error(problem, key_for("rows_at", path, source)) from None
    pieces: list[Gathered] = []
    for keyed in (False, True):
        rows = [row for place in found if place.keyed == keyed for row in place.rows()]
        pieces += (attrs.evolve(piece, keyed=keyed) for piece in in_pieces(rows, len(rows)))
    return pieces


@attrs.frozen
class Place:
    """One list of rows, or one object with a row for each id."""

    value: list[Any] | dict[str, Any]
    origin: Origin
    around: dict[str, Any]
    """The other keys of the list items that it lies in, which hold for each of its rows."""

    @property
    def keyed(self) -> bool:
        return isinstance(self.value, dict)

    def rows(self) -> Iterator[Record]:
        """A row by id is `{id: value}`."""
        if isinstance(self.value, dict):
            yield from (({key: row}, self.origin.at(key)) for key, row in self.value.items())
            return
        for index, row in enumerate(self.value):
            inherits = self.around and isinstance(row, dict)
            yield self.around | row if inherits else row, self.origin.at(index)


def places(
    value: Any, name: str, origin: Origin, around: dict[str, Any] | None = None
) -> Iterator[Place]:
    """Where a dotted name leads, through objects and across lists. LookupError if nowhere."""
    if not isinstance(value, dict | list):
        raise LookupError(f"{shown_value(value)} where rows belong")
    if not name:
        yield Place(value, origin, around or {})
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from places(item, name, origin.at(index), around or {})
    elif step := _first_step(value, name):
        if around is not None:
            around = around | {key: each for key, each in value.items() if key != step}
        yield from places(value[step], name[len(step) + 1 :], origin.at(step), around)
    else:
        step, line = name.partition(".")[0], f" at line {origin.line}" if origin.line else ""
        raise LookupError(f"no {step!r}{line}; {choices(step, value)}")


def _first_step(value: dict[str, Any], name: str) -> str | None:
    """A key may have dots of its own, so it is the longest that begins the name."""
    starts = (name.rsplit(".", cut)[0] for cut in range(name.count(".") + 1))
    return next((start for start in starts if start in value), None)
