"""An SVG plan in which metres become pixels, north is up, and labels keep out of the way."""

import math
from collections.abc import Sequence
from xml.etree.ElementTree import Element

import attrs
import numpy as np

from navfit_plugins.shared import MUTED, SURFACE, add
from navfit_plugins.trajectory.geometry import Points, resampled

Pixel = tuple[float, float]

WIDTH, HEIGHT = 760, 460
_MARGIN = 22
_LETTER, _LINE = 7.0, 20


@attrs.define
class Canvas:
    svg: Element
    scale: float
    """Pixels to the metre."""
    corner: Points
    """The place, in metres, of the top left pixel."""
    size: Pixel
    _busy: list[Points] = attrs.Factory(list)
    _labels: list[tuple[float, float, float]] = attrs.Factory(list)

    @classmethod
    def showing(cls, points: Points, parent: Element, description: str) -> "Canvas":
        low, high = points.min(axis=0), points.max(axis=0)
        span = np.maximum(high - low, 2)
        scale = float(((np.array([WIDTH, HEIGHT]) - 2 * _MARGIN) / span).min())
        width, height = np.maximum(span * scale + 2 * _MARGIN, (600, 200)).round().tolist()
        frame = {"viewBox": f"0 0 {width:g} {height:g}", "width": width, "height": height}
        svg = add(parent, "svg", role="img", aria_label=description, font_size=12, **frame)
        add(svg, "rect", width="100%", height="100%", rx=8, fill=SURFACE)
        corner = (low + high) / 2 + np.array([-width, height]) / 2 / scale
        return cls(svg, scale, corner, (width, height))

    def pixels(self, points: Sequence[Sequence[float]] | Points) -> Points:
        placed: Points = (np.array(points, float) - self.corner) * (self.scale, -self.scale)
        return placed

    def at(self, point: Sequence[float]) -> Pixel:
        x, y = self.pixels([point])[0].tolist()
        return x, y

    def line(self, points: Sequence[Sequence[float]], **style: object) -> Element:
        placed = self.pixels(points)
        self._busy.append(resampled(placed, 8))
        text = " ".join(f"{x:.1f},{y:.1f}" for x, y in placed.tolist())
        shape = {"fill": "none", "stroke_linejoin": "round", "stroke_linecap": "round"}
        return add(self.svg, "polyline", points=text, **shape | style)

    def box(
        self, parent: Element, box: Sequence[float], grown_m: float = 0, **style: object
    ) -> Element:
        """An object's footprint, or all that is within `grown_m` of it."""
        x, y = self.at(box[:2])
        width, height = (max((side + 2 * grown_m) * self.scale, 3.0) for side in box[2:4])
        turn = f"translate({x:.1f} {y:.1f}) rotate({-math.degrees(box[4]):.1f})"
        place = {"x": -width / 2, "y": -height / 2, "width": width, "height": height}
        rounding = float(grown_m * self.scale)
        return add(parent, "rect", transform=turn, rx=rounding, **place | style)

    def reserve(self, points: Sequence[Sequence[float]] | Points) -> None:
        """Keeps labels off these places, where there is room."""
        self._busy.append(self.pixels(points))

    def label(self, point: Sequence[float], text: str, colour: str, *, solid: bool = False) -> None:
        """A tag on a leader line, in the nearby place that covers least."""
        x, y = self.at(point)
        width = len(text) * _LETTER + 14
        spots = [
            (x + math.cos(turn) * (gap + width / 2), y + math.sin(turn) * (gap + _LINE / 2))
            for gap in (16, 32, 56)
            for turn in np.linspace(-math.pi / 2, 1.5 * math.pi, 12, endpoint=False).tolist()
        ]
        busy = np.concatenate([*self._busy, [[x, y]]])
        cx, cy = min(spots, key=lambda spot: self._cover(spot, width, busy))
        self._labels.append((cx, cy, width))
        add(self.svg, "line", x1=x, y1=y, x2=cx, y2=cy, stroke=colour)
        fill, ink = (colour, SURFACE) if solid else (SURFACE, colour)
        place = {"x": cx - width / 2, "y": cy - _LINE / 2, "width": width, "height": _LINE}
        add(self.svg, "rect", rx=10, fill=fill, stroke=colour, **place)
        add(self.svg, "text", text, x=cx, y=cy + 4, fill=ink, text_anchor="middle", font_weight=600)

    def _cover(self, spot: Pixel, width: float, busy: Points) -> float:
        x, y = spot
        inside = width / 2 < x < self.size[0] - width / 2 and _LINE < y < self.size[1] - _LINE
        clashes = sum(
            abs(x - lx) < (width + other) / 2 + 4 and abs(y - ly) < _LINE + 4
            for lx, ly, other in self._labels
        )
        hidden = (np.abs(busy - spot) < (width / 2 + 8, _LINE / 2 + 8)).all(axis=1).sum()
        return float(10_000 * (not inside) + 1000 * clashes + hidden)

    def finish(self) -> None:
        """A scale bar and a frame."""
        most = 110 / self.scale
        unit = 10.0 ** math.floor(math.log10(most))
        metres = max(unit * step for step in (1, 2, 5) if unit * step <= most * 1.001)
        y, length = self.size[1] - 8, metres * self.scale
        add(self.svg, "path", d=f"M12 {y - 4}v4h{length:.1f}v-4", fill="none", stroke=MUTED)
        add(self.svg, "text", f"{metres:g} m", x=18 + length, y=y + 1, fill=MUTED)
        frame = {"width": self.size[0] - 1, "height": self.size[1] - 1, "x": "0.5", "y": "0.5"}
        add(self.svg, "rect", rx=8, fill="none", stroke="var(--line)", **frame)
