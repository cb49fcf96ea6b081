"""The hot loops. They share one cost function, so a route and the optimum are costed alike.

Grids are flat, in row-major order. A `tariff` is `(model, cell size, weight, lowest, divisor)`.
"""

import math
from typing import Any

from navfit_core.kit import Kernel

DISTANCE, ELEVATION, SLOPE, ENERGY, ABSOLUTE = range(5)
ROW_STEPS = (-1, 0, 0, 1, -1, -1, 1, 1)
COL_STEPS = (0, -1, 1, 0, -1, 1, -1, 1)
"""The eight moves, straight ones first."""
NO_ROUTE, GAVE_UP = 0, -1

Tariff = tuple[int, float, float, float, float]

_ROOT_2 = math.sqrt(2)
_CLOSED = -1


def _move_cost(tariff: Tariff, diagonal: bool, here: float, there: float) -> float:
    model, size, weight, lowest, divisor = tariff
    length = size * _ROOT_2 if diagonal else size
    if model == DISTANCE:
        return length
    if model == ELEVATION:
        return length * (1 + weight * (there - lowest) / divisor)
    if model == ABSOLUTE:
        return length * (1 + weight * abs(there) / divisor)
    climb = max(0.0, there - here)
    return length * (1 + weight * climb / divisor) if model == SLOPE else length + weight * climb


def _octile(rows: int, cols: int) -> float:
    return max(abs(rows), abs(cols)) + (_ROOT_2 - 1) * min(abs(rows), abs(cols))


def _before(key: float, cell: int, other_key: float, other_cell: int) -> bool:
    # Not `and` and `or`: the outcome is a coin toss, which a branch predictor always loses.
    return (key < other_key) | ((key == other_key) & (cell < other_cell))


def _lift(keys: Any, heap: Any, place: Any, at: int, key: float, cell: int) -> None:
    """Puts `cell` in the heap at `at`, or as far above as its key takes it."""
    while at > 0:
        parent = (at - 1) >> 1
        if not _before(key, cell, keys[parent], heap[parent]):
            break
        keys[at], heap[at] = keys[parent], heap[parent]
        place[heap[at]] = at
        at = parent
    keys[at], heap[at], place[cell] = key, cell, at


def _sink_gap(keys: Any, heap: Any, place: Any, size: int) -> int:
    """Moves the gap that the root left down to a leaf, with one comparison a level."""
    at, child = 0, 1
    while child < size:
        child += _before(keys[child + 1], heap[child + 1], keys[child], heap[child])
        if child == size:
            break
        keys[at], heap[at] = keys[child], heap[child]
        place[heap[at]] = at
        at, child = child, 2 * child + 1
    return at


@Kernel
def search(
    moves: Any,
    heights: Any,
    width: int,
    tariff: Tariff,
    start: int,
    goal: int,
    limit: int,
    costs: Any,
    came_by: Any,
    keys: Any,
    heap: Any,
    place: Any,
) -> tuple[int, int, int]:
    """A*. `moves` has a bit for each legal move out of a cell, and `costs` starts as infinity.

    Returns the route's number of cells (or NO_ROUTE, or GAVE_UP after `limit` expansions), then
    the least and the greatest cell expanded. The route is left in `heap`, goal first.
    """
    goal_row, goal_col = goal // width, goal % width
    # No move costs less than its length; the margin keeps that true after rounding.
    scale = tariff[1] * (1 - 1e-12)
    costs[start], keys[0], heap[0] = 0.0, 0.0, start
    size, least, greatest = 1, start, start
    while heap[0] != goal:
        if limit == 0:
            return GAVE_UP, least, greatest
        limit -= 1
        cell = heap[0]
        size -= 1
        _lift(keys, heap, place, _sink_gap(keys, heap, place, size), keys[size], heap[size])
        place[cell] = _CLOSED
        least, greatest = min(least, cell), max(greatest, cell)
        row = cell // width
        rows, cols = row - goal_row, cell - row * width - goal_col
        so_far, here, legal = costs[cell], heights[cell], moves[cell]
        for move in range(8):
            if not legal >> move & 1:
                continue
            down, right = ROW_STEPS[move], COL_STEPS[move]
            near = cell + down * width + right
            cost = so_far + _move_cost(tariff, move > 3, here, heights[near])
            if cost < costs[near]:
                at = size if costs[near] == math.inf else place[near]
                if at != _CLOSED:
                    size += at == size
                    costs[near], came_by[near] = cost, move
                    key = cost + scale * _octile(rows + down, cols + right)
                    _lift(keys, heap, place, at, key, near)
        if size == 0:
            return NO_ROUTE, least, greatest
    count, cell = 1, goal
    while cell != start:
        cell -= ROW_STEPS[came_by[cell]] * width + COL_STEPS[came_by[cell]]
        heap[count] = cell
        count += 1
    return count, least, greatest


@Kernel
def walk(
    cells: Any, blocked: Any, heights: Any, width: int, tariff: Tariff, diagonals: bool
) -> tuple[float, int, int, int, int, int, int, int]:
    """A route's cost; its numbers of jumps, blocked cells and cut corners; then the index of the
    first cell that is off the grid, after a jump, blocked, and across a corner, or -1 for none.
    """
    height = len(blocked) // width
    cost, jumps, hits, cuts, jump, hit, cut = 0.0, 0, 0, 0, -1, -1, -1
    for index in range(len(cells)):
        row, col = cells[index, 0], cells[index, 1]
        if not (0 <= row < height and 0 <= col < width):
            return 0.0, 0, 0, 0, index, -1, -1, -1
        cell = row * width + col
        if blocked[cell]:
            hits += 1
            hit = index if hit < 0 else hit
        if index == 0:
            continue
        down, right = row - cells[index - 1, 0], col - cells[index - 1, 1]
        diagonal = down != 0 and right != 0
        if max(abs(down), abs(right)) != 1 or (diagonal and not diagonals):
            jumps += 1
            jump = index if jump < 0 else jump
            continue
        if diagonal and (blocked[cell - right] or blocked[cell - down * width]):
            cuts += 1
            cut = index if cut < 0 else cut
        cost += _move_cost(tariff, diagonal, heights[cell - down * width - right], heights[cell])
    return cost, jumps, hits, cuts, -1, jump, hit, cut


def _apart(cells: Any, index: int, others: Any, other: int) -> float:
    rows, cols = cells[index, 0] - others[other, 0], cells[index, 1] - others[other, 1]
    return math.sqrt(rows * rows + cols * cols)


@Kernel
def nearest(cells: Any, route: Any, out: Any) -> None:
    """Each cell's distance to the nearest cell of `route`, which must have no jump.

    A step of the route comes at most √2 closer, so from a far cell many steps can be skipped.
    """
    closest = 0
    for index in range(len(cells)):
        ahead = min(closest + 1, len(route) - 1)
        if _apart(cells, index, route, ahead) <= _apart(cells, index, route, closest):
            closest = ahead
        best, other = _apart(cells, index, route, closest), 0
        while other < len(route) and best > 0:
            distance = _apart(cells, index, route, other)
            if distance < best:
                best, closest = distance, other
            other += 1 + int((distance - best) / 1.4143)
        out[index] = best
