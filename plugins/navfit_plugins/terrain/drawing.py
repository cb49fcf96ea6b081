"""A task's picture: the route beside the optimum, over the map or its relief."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from navfit_core import SuiteReport
from navfit_core.kit import Row, shown_number
from navfit_plugins.shared import MUTED, add, fault_ring, legend, swatch
from navfit_plugins.terrain import marks
from navfit_plugins.terrain.cells import shown_cell
from navfit_plugins.terrain.describe import rules_in_words
from navfit_plugins.terrain.picture import MOST_WALL_PIXELS, wall_colour

Turns = Sequence[Sequence[int]]

_WIDTH, _HEIGHT, _CLOSE_UP = 620, 440, 220
_CLOSE_UP_CELLS, _FEWEST_CELLS = 11, 48
# Pixels to a cell from which single cells can be made out.
_LEGIBLE = 14


class View(NamedTuple):
    """The cells that a picture shows, and how many pixels it gives to each."""

    top: int
    left: int
    rows: int
    cols: int
    scale: float

    def point(self, cell: Sequence[int]) -> tuple[float, float]:
        x, y = cell[1] - self.left + 0.5, cell[0] - self.top + 0.5
        return round(x * self.scale, 1), round(y * self.scale, 1)


def overview(suite: SuiteReport) -> Element:
    """Each map once, in units of cells, for the drawings to `use`."""
    svg = Element("svg", {"width": "0", "height": "0", "aria-hidden": "true"})
    defs = add(svg, "defs")
    for digest, picture in suite.details.get("grids", {}).items():
        group = add(defs, "g", id=f"terrain-{digest}")
        for layer, rendering in (("relief", "auto"), ("walls", "inherit")):
            if picture[layer]:
                add(
                    group,
                    "image",
                    href=f"data:image/png;base64,{picture[layer]}",
                    width=picture["width"],
                    height=picture["height"],
                    preserveAspectRatio="none",
                    style=f"image-rendering:{rendering}",
                )
    return svg


def draw(row: Row, suite: SuiteReport) -> Element:
    figure = Element("figure")
    panels = add(figure, "div", style="display:flex;flex-wrap:wrap;gap:12px;align-items:start")
    whole, fault = _overall(row), _fault(row)
    svg = _panel(panels, row, whole, f"The route and the optimum of {row['task_id']}")
    if fault and whole.scale < _LEGIBLE and max(row["grid_shape"]) <= MOST_WALL_PIXELS:
        close = _view(row, fault, [_CLOSE_UP_CELLS] * 2, _CLOSE_UP, _CLOSE_UP)
        inset = add(panels, "div")
        _panel(inset, row, close, "A close-up of the first fault")
        add(inset, "div", f"Around {shown_cell(fault)}", class_="caption")
    if fault:
        _name_fault(svg, row, whole, fault)
    _legend(figure, row, whole, suite.details.get("grids", {}).get(row["grid_digest"]))
    return figure


def _fault(row: Row) -> Sequence[int] | None:
    """The faulty cell or, where that cannot be shown, the last one before it."""
    if row["fault_kind"] != "bad_cell":
        return row["fault_cell"] or None
    turns = _route(row)
    return turns[-1] if turns else row["start"]


def _route(row: Row) -> Turns:
    """As far as it stays on the grid."""
    (height, width), turns = row["grid_shape"], list(row["path_outline"])
    for index, (y, x) in enumerate(turns):
        if not (0 <= y < height and 0 <= x < width):
            if index:
                return [*turns[:index], [min(max(y, 0), height - 1), min(max(x, 0), width - 1)]]
            return []
    return turns


def _overall(row: Row) -> View:
    """All of a small grid. Of a large one, the part that the routes are in."""
    cells = [row["start"], row["goal"], *_route(row), *row["reference_outline"]]
    spans = [(min(axis), max(axis)) for axis in zip(*cells, strict=True)]
    side = max(_FEWEST_CELLS, int(1.3 * max(high - low + 1 for low, high in spans)))
    # Without a route, what stands in the way may be anywhere.
    whole = not row["reference_outline"]
    sides = [size if whole or size < 1.5 * side else side for size in row["grid_shape"]]
    return _view(row, [(low + high) // 2 for low, high in spans], sides, _WIDTH, _HEIGHT)


def _view(row: Row, centre: Sequence[int], sides: Sequence[int], width: int, height: int) -> View:
    shape = row["grid_shape"]
    rows, cols = map(min, sides, shape)
    top, left = (
        min(max(middle - side // 2, 0), size - side)
        for middle, side, size in zip(centre, (rows, cols), shape, strict=True)
    )
    return View(top, left, rows, cols, min(width / cols, height / rows, 48))


def _panel(parent: Element, row: Row, view: View, label: str) -> Element:
    width, height = (max(round(count * view.scale), 1) for count in (view.cols, view.rows))
    frame = "background:var(--surface);outline:1px solid var(--line);border-radius:4px;margin:1px"
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    svg = add(parent, "svg", role="img", aria_label=label, style=frame, **size)
    placed = f"scale({view.scale:g}) translate({-view.left} {-view.top})"
    # Where a cell is about a pixel or less, crisp scaling would drop whole walls.
    crisp = f"image-rendering:{'pixelated' if view.scale >= 2 else 'auto'}"
    add(svg, "use", href=f"#terrain-{row['grid_digest']}", transform=placed, style=crisp)
    if view.scale >= _LEGIBLE:
        lines = [f"M0 {n * view.scale:.1f}H{width}" for n in range(1, view.rows)]
        lines += [f"M{n * view.scale:.1f} 0V{height}" for n in range(1, view.cols)]
        add(svg, "path", d="".join(lines), stroke=MUTED, stroke_opacity=0.22)
    turns, pen = _route(row), 1 if view.scale > 1.5 else 0.625
    marks.optimum(svg, _outline(row["reference_outline"], view), pen)
    legs = [turns]
    if row["fault_kind"] == "illegal_step" and row["fault_cell"] in turns[1:]:
        landing = turns.index(row["fault_cell"], 1)
        legs = [turns[:landing], turns[landing:]]
        marks.jump(svg, _outline(turns[landing - 1 : landing + 1], view))
    outline = "".join(_outline(leg, view) for leg in legs)
    marks.route(svg, outline, row["sufficiency_status"], pen)
    marks.start(svg, *view.point(row["start"]))
    marks.goal(svg, *view.point(row["goal"]))
    if fault := _fault(row):
        fault_ring(svg, *view.point(fault), max(9, view.scale * 0.45))
    return svg


def _outline(turns: Turns, view: View) -> str:
    return "M" + "L".join("{} {}".format(*view.point(cell)) for cell in turns) if turns else ""


def _name_fault(svg: Element, row: Row, view: View, fault: Sequence[int]) -> None:
    """Above the mark where there is room, and never past an edge."""
    (x, y), gap = view.point(fault), max(9, view.scale * 0.45) + 7
    half, width = 3.8 * len(row["fault_kind"]) + 4, view.cols * view.scale
    if width > 2 * half:
        x, y = min(max(x, half), width - half), y - gap if y > gap + 14 else y + gap + 10
        marks.label(svg, x, y, row["fault_kind"])


def _legend(figure: Element, row: Row, view: View, picture: dict[str, Any] | None) -> None:
    caption = add(figure, "figcaption")
    key = partial(swatch, legend(caption))
    if row["path_outline"]:
        cost = "not valid" if row["path_cost"] is None else f"cost {shown_number(row['path_cost'])}"
        regret = f", regret {row['regret']:.2%}" if row["regret"] and row["path_cost"] else ""
        marks.route(key(f"route, {cost}{regret}"), "M5 9H23", row["sufficiency_status"])
    if row["reference"]:
        text = f"optimum ({row['reference']}), cost {shown_number(row['optimal_cost'])}"
        marks.optimum(key(text), "M5 9H23")
    marks.start(key(f"start {shown_cell(row['start'])}"), 14, 9)
    marks.goal(key(f"goal {shown_cell(row['goal'])}"), 14, 9)
    if row["fault_kind"]:
        fault_ring(key(f"first fault: {row['fault_kind']} at cell {row['fault_index']}"), 14, 9, 6)
    if picture and picture["walls"]:
        marks.wall(key("blocked"), wall_colour(bool(picture["relief"])))
    add(caption, "div", "; ".join(_setting(row, view, picture)))


def _setting(row: Row, view: View, picture: dict[str, Any] | None) -> Iterator[str]:
    yield "{}, {} × {} cells".format(row["grid"], *row["grid_shape"])
    if [view.rows, view.cols] != list(row["grid_shape"]):
        bottom, right = view.top + view.rows - 1, view.left + view.cols - 1
        yield f"showing rows {view.top} to {bottom} and columns {view.left} to {right}"
    if picture is None:
        yield "the report has too many grids to keep this one's picture"
    elif picture["relief"]:
        yield f"from {picture['lowest']:,.0f} m (green) to {picture['highest']:,.0f} m (pale)"
    if row["optimal_cost"] is None:
        limited = any(finding["kind"] == "search_limit" for finding in row["findings"])
        yield "the search stopped early" if limited else "navfit found no route"
    yield rules_in_words(row)
