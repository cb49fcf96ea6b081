"""A track from an ASCII PLY file: the x and y of its vertices, in order."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import attrs
import numpy as np

from navfit_core.kit import Origin, Problems, Source, counted, shown_value
from navfit_plugins.inputs import peek, read_text
from navfit_plugins.trajectory.geometry import Points

Line = tuple[int, list[str]]

_BINARY = re.compile(r"^format\s+binary", re.MULTILINE | re.IGNORECASE)


@attrs.frozen
class _Element:
    name: str
    count: int
    line: int
    properties: list[str] = attrs.Factory(list)


def read_ply(path: Path, source: Source) -> Points:
    file = str(path)
    # A binary body would fail as text before its header was read.
    if binary := _BINARY.search(head := peek(path, source)):
        line = head.count("\n", 0, binary.start()) + 1
        raise Origin(file, line).error("is a binary PLY; export it as ASCII")
    texts = read_text(path, source).split("\n")
    # Split one at a time: a list for each row would keep the garbage collector busy.
    numbered = enumerate(map(str.split, texts), 1)
    lines = ((number, words) for number, words in numbered if words)
    elements, header_end = _header(lines, file)
    vertex = next((element for element in elements if element.name == "vertex"), None)
    if vertex is None:
        raise Origin(file, 1).error("the header has no `element vertex N`; add it")
    if absent := [axis for axis in "xy" if axis not in vertex.properties]:
        problem = f"the vertices have no property {' or '.join(absent)}"
        raise Origin(file, vertex.line).error(f"{problem}; add `property float {absent[0]}`")
    count = sum(1 for text in texts[header_end:] if text.strip())
    if count != (declared := sum(element.count for element in elements)):
        raise Origin(file, vertex.line).error(
            f"the header declares {counted(declared, 'row')}, and {count:,} follow; "
            "export the file again, or correct the count"
        )
    first = sum(element.count for element in elements[: elements.index(vertex)])
    return _points(islice(lines, first, first + vertex.count), vertex.properties, file)


def _header(lines: Iterator[Line], file: str) -> tuple[list[_Element], int]:
    """The elements, and the number of the header's last line."""
    number, words = next(lines, (1, []))
    if [word.lower() for word in words] != ["ply"]:
        raise Origin(file, number).error("is not a PLY file, whose first line is `ply`")
    elements: list[_Element] = []
    for number, words in lines:
        match [word.lower() for word in words]:
            case ["end_header"]:
                return elements, number
            case ["element", name, count] if count.isdecimal() and len(count) < 19:
                elements.append(_Element(name, int(count), number))
            case ["property", _, *_, name] if elements:
                elements[-1].properties.append(name)
            case ["format", "ascii", *_] | ["comment" | "obj_info", *_]:
                pass
            case _:
                raise Origin(file, number).error(
                    "expected `format ascii`, `element NAME N`, `property TYPE NAME` or "
                    f"`end_header`, found {shown_value(' '.join(words))}"
                )
    raise Origin(file, number).error("the header has no `end_header`; add it before the rows")


def _points(rows: Iterator[Line], properties: list[str], file: str) -> Points:
    x, y = properties.index("x"), properties.index("y")
    points: list[float] = []
    problems = Problems()
    for number, words in rows:
        try:
            if len(words) != len(properties):
                raise ValueError
            points += float(words[x]), float(words[y])
        except ValueError:
            wanted = f"expected a number for each of {' '.join(properties)}"
            problems.add(
                Origin(file, number).error(f"{wanted}, found {shown_value(' '.join(words))}")
            )
    problems.check()
    return np.array(points, float).reshape(-1, 2)
