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
BUCKET_GROUP = 256
"""How many empty buckets `costs_to_go` skips at once."""

Tariff = tuple[int, float, float, float, float]

_ROOT_2 = math.sqrt(2)
_CLOSED = -1
_INDEX = 2**32 - 1
"""A mask that shows numba that an index is not negative, which spares a test at each use."""
_ROW_MAJOR = (4, 0, 5, 1, 2, 6, 3, 7)
"""The moves, in the order of the cells that they lead to."""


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


def _lowest_bit(byte: int) -> int:
    bit = byte & -byte
    return (bit & 0xF0 != 0) * 4 + (bit & 0xCC != 0) * 2 + (bit & 0xAA != 0)


@Kernel
def costs_to_go(
    moves: Any,
    heights: Any,
    width: int,
    tariff: Tariff,
    goal: int,
    span: float,
    costs: Any,
    after: Any,
    before: Any,
    busy: Any,
) -> None:
    """Every cell's least cost to the goal, in `costs`, which starts as infinity.

    Cells wait in a ring of buckets, each `span` of cost wide. No move costs less than the cell
    size, so with that span a bucket's cells need no order and there is no heap. With a wider one a
    cell may have to wait again. No move may reach within two groups of a whole turn of the ring.

    A bucket is a circular list through `after` and `before`, which have its head past the cells.
    `after` starts as -1, for a cell in no list. `busy` is 0 for a group of empty buckets.
    """
    cells, last, per_cost = len(costs), len(after) - len(costs) - 1, 1 / span
    for head in range(cells, len(after)):
        after[head] = before[head] = head
    costs[goal], waiting, turn = 0.0, 1, 0
    after[cells] = before[cells] = goal
    after[goal] = before[goal] = cells
    while waiting:
        head = (cells + (turn & last)) & _INDEX
        cell = after[head] & _INDEX
        if cell == head:
            turn += 1
            while turn % BUCKET_GROUP == 0 and not busy[(turn & last) // BUCKET_GROUP]:
                turn += BUCKET_GROUP
            if turn % BUCKET_GROUP == 0:
                busy[(turn & last) // BUCKET_GROUP] = 0
            continue
        second = after[cell] & _INDEX
        after[head], before[second], after[cell] = second, head, -1
        waiting -= 1
        so_far, there, legal = costs[cell], heights[cell], moves[cell]
        # First a bit for each neighbour that may gain, with no branch for the predictor to lose.
        straight, slanted, gaining = so_far + tariff[1], so_far + tariff[1] * _ROOT_2, 0
        if tariff[0] in (ELEVATION, ABSOLUTE):
            straight = so_far + _move_cost(tariff, False, there, there)
            slanted = so_far + _move_cost(tariff, True, there, there)
        for move in range(8):
            near = (
                cell + (ROW_STEPS[move] * width + COL_STEPS[move]) * (legal >> move & 1)
            ) & _INDEX
            gaining |= (costs[near] > (slanted if move > 3 else straight)) << move
        while gaining:
            move = _lowest_bit(gaining)
            gaining &= gaining - 1
            near = (cell + ROW_STEPS[move] * width + COL_STEPS[move]) & _INDEX
            cost = so_far + _move_cost(tariff, move > 3, heights[near], there)
            if cost < costs[near]:
                costs[near] = cost
                if after[near] < 0:
                    waiting += 1
                else:
                    earlier, later = before[near] & _INDEX, after[near] & _INDEX
                    after[earlier], before[later] = later, earlier
                bucket = max(int(cost * per_cost), turn) & last & _INDEX
                busy[bucket // BUCKET_GROUP] = 1
                head = (cells + bucket) & _INDEX
                tail = before[head] & _INDEX
                after[near], before[near] = head, tail
                after[tail] = before[head] = near


@Kernel
def compare_field(
    moves: Any,
    heights: Any,
    width: int,
    tariff: Tariff,
    goal: int,
    costs: Any,
    field: Any,
    lowest: Any,
    chosen: Any,
    cheapest: Any,
    backed_up: Any,
) -> tuple[int, int, float, float, int, int]:
    """`field` against `costs`, over the cells that reach the goal, less the goal.

    Returns their number; how many descend the right way; the sums of their Bellman residuals and
    of their sizes; then the pairs of neighbours whose costs differ, and how many keep their order.

    It takes one move at a time along a stretch of cells, in loops that the compiler vectorises.
    The last four arrays have the length of a stretch, and hold what is known of each cell's
    neighbours: the lowest value, the cost where that is, the lowest cost, and the best backup.
    """
    count, agreeing, residual, size, pairs, concordant = 0, 0, 0.0, 0.0, 0, 0
    for begin in range(0, len(costs), len(lowest)):
        end = min(begin + len(lowest), len(costs))
        for at in range(len(lowest)):
            lowest[at] = cheapest[at] = backed_up[at] = math.inf
        for move in _ROW_MAJOR:
            step, bit = ROW_STEPS[move] * width + COL_STEPS[move], 1 << move
            first, last = max(begin, -step), min(end, len(costs) - step)
            if first >= last:
                continue
            own, near, kept = slice(first, last), slice(first + step, last + step), first - begin
            legal, cost, value, here = moves[own], costs[own], field[own], heights[own]
            its_cost, its_value, there = costs[near], field[near], heights[near]
            low, pick, cheap, best = lowest[kept:], chosen[kept:], cheapest[kept:], backed_up[kept:]
            for at in range(len(legal)):
                allowed, other, was = legal[at] & bit != 0, its_value[at], low[at]
                lower, price, picked, least = (
                    allowed & (other <= was),
                    its_cost[at],
                    pick[at],
                    cheap[at],
                )
                low[at] = other if lower else was
                pick[at] = price if lower else picked
                cheap[at] = price if allowed & (price < least) else least
            for at in range(len(legal)):
                backup = _move_cost(tariff, move > 3, here[at], there[at]) + its_value[at]
                was = best[at]
                best[at] = backup if (legal[at] & bit != 0) & (backup < was) else was
            for at in range(len(legal)):
                # Each pair is counted from its dearer cell.
                falls = (
                    (legal[at] & bit != 0)
                    & (cost[at] < math.inf)
                    & (cost[at] - its_cost[at] > 0.001)
                )
                pairs += falls
                concordant += falls & (value[at] > its_value[at])
        for at in range(end - begin):
            if costs[begin + at] < math.inf and begin + at != goal:
                count += 1
                agreeing += chosen[at] - cheapest[at] <= 1e-6 + 1e-7 * cheapest[at]
                residual += abs(field[begin + at] - backed_up[at])
                size += abs(field[begin + at])
    return count, agreeing, residual, size, pairs, concordant


@Kernel
def fit_error(costs: Any, field: Any) -> float:
    """The mean error of the least-squares line from `field` to the finite `costs`.

    It is not finite where the field is not.
    """
    count, mean_cost, mean_value = 0, 0.0, 0.0
    for cell in range(len(costs)):
        if costs[cell] < math.inf:
            count += 1
            mean_cost += costs[cell]
            mean_value += field[cell]
    mean_cost, mean_value = mean_cost / count, mean_value / count
    variance, covariance = 0.0, 0.0
    for cell in range(len(costs)):
        if costs[cell] < math.inf:
            offset = field[cell] - mean_value
            variance += offset * offset
            covariance += offset * (costs[cell] - mean_cost)
    if not variance < math.inf:
        return math.nan
    slope, error = covariance / variance if variance / count >= 1e-12 else 0.0, 0.0
    for cell in range(len(costs)):
        if costs[cell] < math.inf:
            error += abs(slope * (field[cell] - mean_value) + mean_cost - costs[cell])
    return error / count


@Kernel
def joins(unseen: Any, width: int, start: int, goal: int, stack: Any) -> bool:
    """Whether the set cells join the two, 8-connected. It clears those that it reaches.

    The grid has a border that is not set.
    """
    if not (unseen[start] and unseen[goal]):
        return False
    unseen[start], stack[0], size = 0, start, 1
    while size and unseen[goal]:
        size -= 1
        cell = stack[size]
        for move in range(8):
            near = cell + ROW_STEPS[move] * width + COL_STEPS[move]
            if unseen[near]:
                unseen[near], stack[size] = 0, near
                size += 1
    return not unseen[goal]
