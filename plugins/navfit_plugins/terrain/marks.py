"""The lines and marks of a drawing, which its legend repeats. Sizes are in pixels."""

from typing import Any
from xml.etree.ElementTree import Element

from navfit_plugins.shared import ACCENT, FAIL, INK, MUTED, SURFACE, add


def _line(svg: Element, outline: str, colour: str, width: float, **more: Any) -> None:
    if outline:
        ends = {"stroke_linecap": "round", "stroke_linejoin": "round"}
        add(svg, "path", d=outline, fill="none", stroke=colour, stroke_width=width, **ends, **more)


def optimum(svg: Element, outline: str, pen: float = 1) -> None:
    """A broad band, so that it still shows where the route runs along it."""
    _line(svg, outline, ACCENT, 8 * pen, stroke_opacity=0.55, data_part="optimum")


def route(svg: Element, outline: str, status: str, pen: float = 1) -> None:
    _line(svg, outline, SURFACE, 4 * pen)
    _line(svg, outline, f"var(--{status})", 2.5 * pen, data_part="route")


def jump(svg: Element, outline: str) -> None:
    _line(svg, outline, FAIL, 2.5, stroke_dasharray="0 5", data_part="jump")


def start(svg: Element, x: float, y: float) -> None:
    add(svg, "circle", cx=x, cy=y, r=4.5, fill=SURFACE, stroke=INK, stroke_width=2)


def goal(svg: Element, x: float, y: float) -> None:
    diamond = f"M{x} {y}m0 -7l7 7l-7 7l-7 -7z"
    add(svg, "path", d=diamond, fill=INK, stroke=SURFACE, stroke_width=1.5)


def wall(svg: Element, colour: tuple[int, int, int]) -> None:
    add(svg, "rect", x=8, y=3, width=12, height=12, fill=f"rgb{colour}", stroke=MUTED)


def label(svg: Element, x: float, y: float, text: str) -> None:
    halo = {
        "stroke": SURFACE,
        "stroke_width": 4,
        "stroke_linejoin": "round",
        "paint_order": "stroke",
    }
    font = {"font_size": 13, "font_weight": 600, "text_anchor": "middle"}
    add(svg, "text", text, x=x, y=y, fill=FAIL, **font, **halo)
