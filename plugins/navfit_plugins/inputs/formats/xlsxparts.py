"""What python-calamine does not tell of an .xlsx file: its size, and the cells with no value."""

import posixpath
import re
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from navfit_core.kit import Origin, Source
from navfit_plugins.inputs.files.limits import check_growth, document_bytes, too_large_to_hold

BOOK = "xl/workbook.xml"

Place = tuple[int, int]
"""A row and a column, from 0."""

_CELL = rb"<(?:\w+:)?c"
_PLACE = rb"""\sr=["']([A-Z]{1,3})(\d{1,8})["']"""
_FILLED = re.compile(rb"%b(?=[^>]*?%b)[^>]*+(?<!/)>" % (_CELL, _PLACE))
_FORMULA = rb"<(?:\w+:)?f\b[^>]*+>(?:[^<]*+</(?:\w+:)?f>)?\s*"
_ERROR = re.compile(
    rb"""%b((?=[^>]*?\st=["']e["'])\s[^>]*+)>\s*(?:%b)?<(?:\w+:)?v>([^<]++)""" % (_CELL, _FORMULA)
)
_UNCALCULATED = re.compile(
    rb"""%b((?![^>]*?\st=["']str["'])\s[^>]*+)>\s*%b"""
    rb"(?:<(?:\w+:)?v\s*(?:/>|></(?:\w+:)?v>))?\s*</(?:\w+:)?c>" % (_CELL, _FORMULA)
)
_CELL_BYTES = 8  # the least that an empty cell takes, once a sheet is a grid


class Gaps(NamedTuple):
    """Cells that calamine gives as empty, though they are not."""

    errors: dict[Place, str]
    uncalculated: list[Place]
    """Formulas that were saved with no result, as libraries write them."""


def check_size(archive: ZipFile, origin: Origin, source: Source) -> None:
    parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
    stored, grown = sum(p.compress_size for p in parts), sum(p.file_size for p in parts)
    check_growth(stored, grown, "when decompressed", origin, source)
    if grown > document_bytes(source):
        raise too_large_to_hold(origin, source)


def gaps_in(archive: ZipFile, sheet: str, origin: Origin, source: Source) -> Gaps:
    """Also refuses a sheet whose grid would be too large to hold."""
    xml = archive.read(_part_of(archive, sheet))
    if filled := _FILLED.findall(xml):
        letters, digits = (
            max({*each}, key=lambda t: (len(t), t)) for each in zip(*filled, strict=True)
        )
        last_row, last_column = _place(letters, digits)
        if (last_row + 1) * (last_column + 1) * _CELL_BYTES > document_bytes(source):
            raise origin.error(
                f"sheet {sheet!r} reaches column {letters.decode()} and row {digits.decode()}: "
                "too many cells to hold; clear the stray ones, or raise `document_mb` under "
                "[suite.limits]"
            )

    def place(attributes: bytes) -> Place:
        if not (found := re.search(_PLACE, attributes)):
            raise origin.error(f"sheet {sheet!r} has a formula with no value; mend it")
        return _place(*found.groups())

    errors = {place(at): text.decode(errors="replace") for at, text in _ERROR.findall(xml)}
    return Gaps(errors, list(map(place, _UNCALCULATED.findall(xml))))


def _place(letters: bytes, digits: bytes) -> Place:
    column = 0
    for letter in letters:
        column = column * 26 + letter - ord("A") + 1
    return int(digits) - 1, column - 1


def _part_of(archive: ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read(BOOK)).iterfind(".//{*}sheet")
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    ids = {s.get("name"): id_ for s in sheets for key, id_ in s.items() if key.endswith("}id")}
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    return posixpath.normpath(posixpath.join("/xl", targets[ids[sheet]])).lstrip("/")
