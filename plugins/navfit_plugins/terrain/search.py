"""The kernels on one ground: the optimum, a route's cost and faults, and two routes' likeness."""

import math
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_plugins.terrain import kernels
from navfit_plugins.terrain.cells import Cell, CellArray, Cells
from navfit_plugins.terrain.ground import Ground
from navfit_plugins.terrain.model import Diagonal, Rules

_STEPS_PER_CELL = 30


@attrs.frozen(eq=False)
class Optimum:
    cost: float | None
    """None where there is no route, or the search gave up."""
    cells: CellArray
    gave_up: bool = False


class Walk(NamedTuple):
    """The last four are the index of the first such cell, or -1."""

    cost: float
    illegal_steps: int
    obstacle_cells: int
    corner_cuts: int
    bad_cell: int
    illegal_step: int
    obstacle: int
    corner_cut: int


class Surveyor:
    """Runs the kernels on one ground, with buffers that serve every task on it."""

    def __init__(self, ground: Ground) -> None:
        self.ground = ground
        size = ground.blocked.size
        self._heights = ground.heights.reshape(-1)
        self._moves: dict[Diagonal, NDArray[np.uint8]] = {}
        self._costs = np.full(size, np.inf)
        # Sized for the worst case. Pages that a search never touches take no memory.
        self._scratch = [np.empty(size, t) for t in (np.uint8, np.float64, np.int32, np.int32)]

    def expect(self, task_count: int) -> None:
        """Many searches are worth compiling for, even where each is small."""
        kernels.search.expect(task_count * len(self._costs) * _STEPS_PER_CELL // 3)

    def optimum(self, start: Cell, goal: Cell, rules: Rules, limit: int | None = None) -> Optimum:
        ground, costs, width = self.ground, self._costs, self.ground.shape[1]
        if rules.diagonal not in self._moves:
            self._moves[rules.diagonal] = legal_moves(ground.blocked, rules.diagonal)
        first, last = (row * width + col for row, col in (start, goal))
        count, least, greatest = kernels.search.run(
            len(costs) * _STEPS_PER_CELL,
            self._moves[rules.diagonal],
            self._heights,
            width,
            ground.tariff(rules),
            first,
            last,
            len(costs) if limit is None else min(limit, len(costs)),
            costs,
            *self._scratch,
        )
        cost = float(costs[last]) if count > 0 else None
        costs[max(0, least - width - 1) : greatest + width + 2] = math.inf
        route = self._scratch[2][: max(count, 0)][::-1]
        cells = Cells.of(np.column_stack(np.divmod(route, width))).array
        return Optimum(cost, cells, gave_up=count == kernels.GAVE_UP)

    def walk(self, cells: CellArray, rules: Rules) -> Walk:
        ground = self.ground
        walk = Walk(
            *kernels.walk.run(
                self._work(len(cells)),
                cells,
                ground.blocked.reshape(-1),
                self._heights,
                ground.shape[1],
                ground.tariff(rules),
                rules.diagonal != "never",
            )
        )
        if rules.diagonal == "no_corner_cut":
            return walk
        return walk._replace(corner_cuts=0, corner_cut=-1)

    def likeness(self, route: CellArray, reference: CellArray) -> tuple[float, float]:
        """`assd` and `h95`, between two valid routes."""
        if np.array_equal(route, reference):
            return 0.0, 0.0
        sides = []
        for cells, others in ((route, reference), (reference, route)):
            sides.append(out := np.empty(len(cells)))
            work = self._work(len(cells) * math.isqrt(len(others)))
            kernels.nearest.run(work, cells, others, out)
        assd = sum(float(side.mean()) for side in sides) / 2 / len(reference)
        return assd, max(float(np.percentile(side, 95)) for side in sides)

    def _work(self, steps: int) -> int:
        """One route is too short to count, but a large grid promises many long ones."""
        return max(steps * 10, len(self._costs))


def legal_moves(blocked: NDArray[np.bool_], diagonal: Diagonal) -> NDArray[np.uint8]:
    """A byte for each cell, with a bit for each move out of it."""
    height, width = blocked.shape
    free = np.pad(~blocked, 1).view(np.uint8)

    def beside(down: int, right: int) -> NDArray[np.uint8]:
        return free[1 + down : 1 + down + height, 1 + right : 1 + right + width]

    moves = np.zeros(blocked.shape, np.uint8)
    for bit in range(4 if diagonal == "never" else 8):
        down, right = kernels.ROW_STEPS[bit], kernels.COL_STEPS[bit]
        legal = beside(down, right)
        if bit > 3 and diagonal == "no_corner_cut":
            legal = legal & beside(down, 0) & beside(0, right)
        moves |= legal * np.uint8(1 << bit)
    return moves.reshape(-1)
