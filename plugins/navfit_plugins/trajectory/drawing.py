"""A task seen from above: the track over the room, with its targets, gates and keep-outs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

import attrs
import numpy as np

from navfit_core import SuiteReport
from navfit_core.kit import Row
from navfit_plugins.shared import (
    ACCENT,
    FAIL,
    INK,
    MUTED,
    PASS,
    SURFACE,
    UNAVAILABLE,
    add,
    fault_ring,
    legend,
    swatch,
)
from navfit_plugins.trajectory.canvas import Canvas
from navfit_plugins.trajectory.describe import estimate
from navfit_plugins.trajectory.following import FAULTS
from navfit_plugins.trajectory.geometry import Points, arc_lengths
from navfit_plugins.trajectory.settings import radius_key

_TRACK = {"stroke": ACCENT, "stroke_width": 3}
_REFERENCE = {"stroke": INK, "stroke_width": 1.5, "stroke_dasharray": "1 5", "opacity": ".8"}
_GATE = {"stroke_width": 2.5, "stroke_dasharray": "7 6"}
_TONES = {"in_order": PASS, "missed": FAIL, "out_of_order": UNAVAILABLE, "not_stopped": UNAVAILABLE}
_UNDRAWN = ("floor", "ceiling")


@attrs.frozen
class _Thing:
    id: str
    label: str
    box: Sequence[float]

    @property
    def solid(self) -> bool:
        """A wider box than this is a rug, a floor, or the bound of a wall that turns a corner."""
        return min(self.box[2:4]) <= 2.5

    def outline(self) -> Points:
        x, y, length, width, heading = self.box
        cos, sin = math.cos(heading), math.sin(heading)
        corners = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) * (length / 2, width / 2)
        turned: Points = corners @ [[cos, sin], [-sin, cos]] + (x, y)
        return turned

    def nearest(self, point: Sequence[float]) -> list[float]:
        x, y, length, width, heading = self.box
        cos, sin = math.cos(heading), math.sin(heading)
        turn, half = np.array([[cos, sin], [-sin, cos]]), np.array([length, width]) / 2
        return list(np.clip(turn @ np.subtract(point, (x, y)), -half, half) @ turn + (x, y))


def draw(row: Row, suite: SuiteReport) -> Element | None:
    scene = suite.details.get("scenes", {}).get(row["scene_digest"], ())
    things = {id_: _Thing(id_, label, box) for id_, label, *box in scene}
    track, reference = row["track_outline"], row["reference_outline"]
    clauses = [
        (clause, [things[id_] for anchor in clause["ids"] for id_ in anchor if id_ in things])
        for clause in row["clauses"]
    ]
    subject = [*(track or ()), *(reference or ())]
    subject += [corner for _, own in clauses for thing in own for corner in thing.outline()]
    if not subject:
        return None
    figure = Element("figure")
    view = _view(np.array(subject, float), list(things.values()))
    canvas = Canvas.showing(view, figure, f"{row['task_id']} from above: {estimate(row)}")
    _room(canvas, list(things.values()))
    for clause, own in clauses:
        _zone(canvas, clause, own, suite.scoring.settings)
    if reference:
        canvas.line(reference, **_REFERENCE)
    if track:
        _track(canvas, track)
    fault = next((clause for clause, _ in clauses if clause["status"] in FAULTS), None)
    for clause, own in clauses:
        _mark(canvas, clause, own, first_fault=clause is fault)
    canvas.finish()
    _legend(figure, row, fault)
    return figure


def _view(subject: Points, things: Sequence[_Thing]) -> Points:
    """The whole room, unless that would leave the action small."""
    around = np.array([subject.min(axis=0) - 1.3, subject.max(axis=0) + 1.3])
    whole = np.concatenate([subject, *(thing.outline() for thing in things if thing.solid)])
    fits = np.ptp(whole, axis=0).max() <= 1.6 * np.ptp(around, axis=0).max()
    return np.concatenate([whole, subject - 0.5, subject + 0.5]) if fits else around


def _room(canvas: Canvas, things: Sequence[_Thing]) -> None:
    room = add(canvas.svg, "g", fill=MUTED, fill_opacity=".1", stroke=MUTED, stroke_opacity=".35")
    names = add(canvas.svg, "g", fill=MUTED, font_size=10, text_anchor="middle")
    named: list[tuple[float, float]] = []
    for thing in sorted(things, key=lambda thing: -thing.box[2] * thing.box[3]):
        if thing.label in _UNDRAWN:
            continue
        hollow = {} if thing.solid else {"fill": "none"}
        add(canvas.box(room, thing.box, 0, **hollow), "title", f"{thing.label} (id {thing.id})")
        across, down = np.ptp(thing.outline(), axis=0) * canvas.scale
        x, y = canvas.at(thing.box[:2])
        free = all(abs(x - ox) > 60 or abs(y - oy) > 14 for ox, oy in named)
        if free and thing.solid and across > 5.4 * len(thing.label) + 6 and down > 14:
            add(names, "text", thing.label, x=x, y=y + 3.5, pointer_events="none")
            named.append((x, y))


def _gap(gate: Sequence[Sequence[float]], width: float = 0) -> _Thing:
    (ax, ay), (bx, by) = gate
    span, heading = math.hypot(bx - ax, by - ay), math.atan2(by - ay, bx - ax)
    return _Thing("", "gap", [(ax + bx) / 2, (ay + by) / 2, span, width, heading])


def _tone(clause: Row) -> str:
    return FAIL if clause["keepout"] else _TONES.get(clause["status"], MUTED)


def _zone(canvas: Canvas, clause: Row, own: Sequence[_Thing], limits: Mapping[str, Any]) -> None:
    """The clause's objects, and the area that meets or violates it."""
    tone, gate = _tone(clause), clause["gate"]
    limit = radius_key(clause["kind"], keepout=clause["keepout"])
    edge = {"stroke": tone, "stroke_opacity": ".45", "pointer_events": "none"}
    style = {"fill_opacity": ".13", "stroke_dasharray": "4 3"} if clause["keepout"] else {}
    zone = add(canvas.svg, "g", fill=tone, **{"fill_opacity": ".06"} | edge | style)
    if gate and clause["keepout"]:
        canvas.box(zone, _gap(gate, 2 * limits[limit]).box)
    elif gate:
        canvas.line(gate, stroke=tone, **_GATE)
    for thing in own:
        if clause["kind"] != "between":
            canvas.box(zone, thing.box, limits[limit])
        solid = canvas.box(canvas.svg, thing.box, fill=tone, fill_opacity=".3", stroke=tone)
        add(solid, "title", f"{clause['name']}: {thing.label} (id {thing.id})")
        canvas.reserve([*thing.outline(), thing.box[:2]])


def _track(canvas: Canvas, track: Sequence[Sequence[float]]) -> None:
    canvas.line(track, **_TRACK)
    placed = canvas.pixels(track)
    along = arc_lengths(placed)
    for distance in np.arange(45, along[-1] - 20, max(90, along[-1] / 40)):
        x, y = (np.interp([distance - 3, distance + 3], along, axis) for axis in placed.T)
        turn = math.degrees(math.atan2(y[1] - y[0], x[1] - x[0]))
        place = f"translate({x.mean():.1f} {y.mean():.1f}) rotate({turn:.0f})"
        add(canvas.svg, "path", d="M-5 -5.5 6 0 -5 5.5z", fill=ACCENT, transform=place)
    (x0, y0), (x1, y1) = canvas.at(track[0]), canvas.at(track[-1])
    add(canvas.svg, "circle", cx=x0, cy=y0, r=6, fill=SURFACE, **_TRACK)
    add(canvas.svg, "rect", x=x1 - 8, y=y1 - 8, width=16, height=16, fill=ACCENT, stroke=SURFACE)


def _mark(canvas: Canvas, clause: Row, own: Sequence[_Thing], *, first_fault: bool) -> None:
    """Where the clause was decided, and a tag that says how."""
    if not own:
        return
    point, status = clause["point"], clause["status"]
    tone = PASS if status == "clear" else _tone(clause)
    own = [_gap(clause["gate"])] if clause["gate"] else own
    seen_from = point or own[0].box[:2]
    thing = min(own, key=lambda thing: math.dist(thing.nearest(seen_from), seen_from))
    place = thing.nearest(seen_from)
    title = "avoid" if clause["keepout"] else f"{clause['name'].rpartition(' ')[2]} ·"
    text = f"{title} {thing.label[:24]}"
    if status not in (None, "in_order"):
        text += f": {status.replace('_', ' ')}"
    if status in ("missed", "not_stopped"):
        canvas.line([point, place], stroke=tone, stroke_width=1.5, stroke_dasharray="3 4")
    if status == "missed":
        text += f", closest {clause['closest_m']:.2f} m"
    decided = point and status != "clear"
    canvas.label(point if decided else thing.box[:2], text, tone, solid=first_fault)
    if decided:
        x, y = canvas.at(point)
        add(canvas.svg, "circle", cx=x, cy=y, r=4, fill=tone, stroke=SURFACE, stroke_width=1.5)
        if first_fault:
            fault_ring(canvas.svg, x, y, 14, tone)


def _legend(figure: Element, row: Row, fault: Row | None) -> None:
    keys = legend(add(figure, "figcaption"))
    add(keys, "b", estimate(row), style=f"color:{INK}")
    for words, shapes in _keys(row, fault):
        picture = swatch(keys, words)
        for tag, style in shapes:
            add(picture, tag, **style)


def _keys(row: Row, fault: Row | None) -> Iterator[tuple[str, list[tuple[str, dict[str, Any]]]]]:
    """The legend's entries, for what this picture holds."""
    stroke = {"d": "M2 9H26", "stroke_linecap": "round"}
    patch = {"x": 1, "y": 3, "width": 26, "height": 12, "rx": 6, "fill_opacity": ".13"}
    ring = {"cy": 9, "r": 5, "fill": SURFACE, "stroke_width": 2}
    steps = [clause for clause in row["clauses"] if not clause["keepout"] and any(clause["ids"])]
    if row["track_outline"]:
        start = ring | {"cx": 6, "stroke": ACCENT}
        end = {"x": 19, "y": 5, "width": 8, "height": 8, "fill": ACCENT}
        yield "track, start to end", [("path", stroke | _TRACK), ("circle", start), ("rect", end)]
    if row["reference_outline"]:
        yield "reference", [("path", stroke | _REFERENCE)]
    if zones := [_tone(clause) for clause in steps if clause["kind"] != "between"]:
        yield "close enough for a step", [("rect", patch | {"fill": zones[0], "stroke": zones[0]})]
    if gates := [_tone(clause) for clause in steps if clause["gate"]]:
        yield "gate to cross", [("path", stroke | _GATE | {"stroke": gates[0]})]
    if any(clause["keepout"] and any(clause["ids"]) for clause in row["clauses"]):
        dashed = {"fill": FAIL, "stroke": FAIL, "stroke_dasharray": "4 3"}
        yield "keep-out", [("rect", patch | dashed)]
    if fault:
        yield "first fault", [("circle", ring | {"cx": 14, "stroke": _tone(fault)})]
