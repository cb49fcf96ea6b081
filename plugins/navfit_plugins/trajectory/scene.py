"""A room's objects, from an object list: `id cx cy cz lx ly lz heading "label"` on each line."""

import math
from pathlib import Path

import attrs
import numpy as np

from navfit_core.kit import Origin, Problems, Source, json_digest, shown_value
from navfit_plugins.inputs import read_lines
from navfit_plugins.trajectory.geometry import FARTHEST_M, Floats
from navfit_plugins.trajectory.sentence import words_of

_NUMBERS = ("cx", "cy", "cz", "lx", "ly", "lz", "heading")
_LAYOUT = f'id {" ".join(_NUMBERS)} "label"'


@attrs.frozen(eq=False)
class Scene:
    """Objects are known by their place in the file."""

    ids: tuple[str, ...]
    labels: tuple[str, ...]
    boxes: Floats
    """Rows of (cx, cy, lx, ly, heading)."""
    digest: str = attrs.field(init=False)
    _by_name: dict[str, list[int]] = attrs.field(init=False)

    @digest.default
    def _digest(self) -> str:
        return json_digest([self.ids, self.labels, self.boxes.tolist()])[:16]

    @_by_name.default
    def _index(self) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for place, label in enumerate(self.labels):
            index.setdefault("".join(words_of(label)), []).append(place)
        return index

    def named(self, words: list[str]) -> tuple[int, ...]:
        """The objects with this label, whatever its spaces and plural ending."""
        name = "".join(words)
        forms = {name, f"{name}s", f"{name}es", name.removesuffix("s"), name.removesuffix("es")}
        places = (place for form in forms if form for place in self._by_name.get(form, ()))
        return tuple(sorted(places)) if name else ()


def read_scene(path: Path, source: Source) -> Scene:
    lines: dict[str, int | None] = {}
    labels, boxes, problems = [], [], Problems()
    for line, origin in read_lines(path, source):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        with problems.gather():
            id_, box, label = _object(line, origin)
            if lines.setdefault(id_, origin.line) != origin.line:
                raise origin.error(f"{id_} is also the id on line {lines[id_]}; change one", "id")
            labels.append(label)
            boxes.append(box)
    problems.check()
    return Scene(tuple(lines), tuple(labels), np.array(boxes, float).reshape(-1, 5))


def _object(line: str, origin: Origin) -> tuple[str, list[float], str]:
    numbers, quote, label = line.strip().partition('"')
    fields = numbers.split()
    if not quote and len(fields) > 8 and fields[8][0].isalpha():
        fields, label = fields[:8], " ".join(fields[8:])
    elif quote and not label.endswith('"'):
        raise origin.error("must end the line, with a closing quote", "label")
    if len(fields) != 8 or not label:
        has = f"{len(fields)} values and {'a' if label else 'no'} label"
        raise origin.error(f"has {has}; write {_LAYOUT}, with spaces between")
    cx, cy, _, lx, ly, _, heading = (
        _number(text, name, origin) for name, text in zip(_NUMBERS, fields[1:], strict=True)
    )
    return fields[0], [cx, cy, lx, ly, heading], " ".join(label.rstrip('"').lower().split())


def _number(text: str, name: str, origin: Origin) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) <= FARTHEST_M:
        raise origin.error(f"expected a number such as 1.5, found {shown_value(text)}", name)
    if value < 0 and name in ("lx", "ly", "lz"):
        raise origin.error(f"is a negative size, {text}; give the full length", name)
    return value
