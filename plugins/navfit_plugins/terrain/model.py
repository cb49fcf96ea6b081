"""What a planner is asked, and what it returns."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import attrs

from navfit_core import Batch
from navfit_core.kit import (
    Id,
    NonNegative,
    Positive,
    Text,
    choices,
    reader_for,
    shown_value,
)
from navfit_plugins.terrain.cells import Cell, Cells, read_cells

Diagonal = Literal["destination_only", "no_corner_cut", "never"]
Rectangle = tuple[int, int, int, int]
"""Row, column, height, width."""

DEFAULT_WEIGHTS = {
    "distance": 0.0,
    "elevation": 62.4,
    "slope_uphill": 8886.2,
    "energy": 1125.3,
    "absolute_elevation": None,
}
ARRAY_SUFFIXES = (".npy", ".npz", ".parquet")

_read_number = reader_for(float)


def _read_cost_model(value: Any, _: Any) -> str:
    name = "slope_uphill" if value == "slope" else value
    if not isinstance(name, str) or name not in DEFAULT_WEIGHTS:
        raise ValueError(
            f"unknown cost model {shown_value(value)}; {choices(value, DEFAULT_WEIGHTS)}"
        )
    return name


CostModel = Annotated[str, _read_cost_model]


def _read_reference(value: Any, _: Any) -> Cells | None:
    return None if value is None else read_cells(value)


def _read_status(value: Any, _: Any) -> str:
    return "ok" if value is None else value if isinstance(value, str) else shown_value(value)


def _read_claim(value: Any, _: Any) -> float | str | None:
    with suppress(ValueError):
        return None if value is None else _read_number(value, float)
    return shown_value(value)


@attrs.frozen
class Rules:
    """How a task's moves are allowed and costed, with every default filled in."""

    cost_model: str
    weight: float
    pixel_size_m: float
    diagonal: Diagonal


@attrs.frozen
class TerrainTask:
    """Path planners on grid maps and on elevation."""

    task_id: Id
    """Unique in its suite."""
    grid: Path
    """A `.map`, or heights in metres as `.npy` or `.npz`."""
    start: Cell
    """A cell, as `[row, col]`."""
    goal: Cell
    """A cell, as `[row, col]`."""
    window: Rectangle | None = None
    """A crop, `[row, col, height, width]`. Other coordinates are inside it."""
    obstacles: Path | None = None
    """A `.npy` of 0 and 1, in the crop's shape."""
    blocked_rects: tuple[Rectangle, ...] = ()
    """More obstacles, each as `[row, col, height, width]`."""
    cost_model: CostModel = "distance"
    """What a step costs."""
    weight: NonNegative | None = None
    """The cost model's parameter."""
    pixel_size_m: Positive | None = None
    """A cell's side: 30 by default, and 1 on a `.map`."""
    diagonal: Diagonal | None = None
    """Which diagonal steps are legal."""
    reference_cost: NonNegative | None = None
    """The benchmark's optimum, which navfit checks."""
    reference_path: Cells | None = attrs.field(default=None, metadata={"read": _read_reference})
    """The benchmark's best route, which navfit checks."""
    block: Text | None = None
    """A geographic group."""
    bucket: Text | None = None
    """A difficulty group."""
    meta: dict[str, Any] = attrs.Factory(dict)
    """Your own data."""

    @property
    def on_map(self) -> bool:
        return self.grid.suffix.lower() not in ARRAY_SUFFIXES

    @property
    def rules(self) -> Rules:
        given = self.weight is not None and self.cost_model != "distance"
        return Rules(
            self.cost_model,
            float((self.weight if given else DEFAULT_WEIGHTS[self.cost_model]) or 0),
            float(self.pixel_size_m or (1 if self.on_map else 30)),
            self.diagonal or ("no_corner_cut" if self.on_map else "destination_only"),
        )


@attrs.frozen(kw_only=True)
class ScenarioTask(TerrainTask):
    """A line of a Moving AI scenario, whose optimal length is printed to a few digits."""

    rounding: float
    """How far `reference_cost` may be from the length that it was rounded from."""


@attrs.frozen
class TerrainPacket:
    path: Cells = attrs.field(factory=lambda: Cells.of([]), metadata={"read": read_cells})
    """The cells from start to goal."""
    status: str = attrs.field(default="ok", metadata={"read": _read_status})
    """`no_path` says that no route exists. Anything else but `ok` is a failure."""
    cost: float | str | None = attrs.field(default=None, metadata={"read": _read_claim})
    """The planner's claim. Text where it is not a finite number."""
    wall_ms: NonNegative | None = None
    """How long the planner took."""
    error: Text = ""
    """Why it failed."""
    task_id: Id | None = None
    """The task that it answers."""
    meta: dict[str, Any] = attrs.Factory(dict)
    """Your own data."""
    mask: Path | None = None
    """For the metric `decoder`: the cells that the planner marked as its route."""
    field: Path | None = None
    """For the metric `decoder`: the planner's cost to the goal from each cell."""

    def __attrs_post_init__(self) -> None:
        if self.error and self.status == "ok":  # the status may only have been left out
            object.__setattr__(self, "status", "error")


@attrs.frozen
class Audit(TerrainPacket):
    """Stands in for each route where a suite has none, and the benchmark itself is judged."""


@attrs.define
class Portion(Batch):
    """A batch that knows its share of the suite, and so of the room for pictures in the report."""

    share: float
