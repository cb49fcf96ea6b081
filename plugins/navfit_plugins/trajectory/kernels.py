"""The hot loops. Points are rows of (x, y); a box is a row of (x, y, length, width, heading)."""

import math
from typing import Any

from navfit_core.kit import Kernel

_BOTH, _FIRST, _SECOND = range(3)
"""Which of two tracks a step of their warping advances."""


@Kernel
def box_distances(points: Any, boxes: Any, out: Any) -> None:
    """Lowers `out` to each point's distance from the nearest box, which is 0 inside it."""
    for box in range(len(boxes)):
        x, y, half_u, half_v = boxes[box, 0], boxes[box, 1], boxes[box, 2] / 2, boxes[box, 3] / 2
        cos, sin = math.cos(boxes[box, 4]), math.sin(boxes[box, 4])
        for at in range(len(points)):
            dx, dy = points[at, 0] - x, points[at, 1] - y
            u = max(abs(dx * cos + dy * sin) - half_u, 0.0)
            v = max(abs(dy * cos - dx * sin) - half_v, 0.0)
            out[at] = min(out[at], math.sqrt(u * u + v * v))


def _to_bounds(bounds: Any, node: int, x: float, y: float) -> float:
    dx = max(bounds[node, 0] - x, x - bounds[node, 2], 0.0)
    dy = max(bounds[node, 1] - y, y - bounds[node, 3], 0.0)
    squared: float = dx * dx + dy * dy
    return squared


def _to_segment(line: Any, start: int, x: float, y: float) -> float:
    end = min(start + 1, len(line) - 1)
    ux, uy = line[end, 0] - line[start, 0], line[end, 1] - line[start, 1]
    dx, dy = x - line[start, 0], y - line[start, 1]
    along, square = dx * ux + dy * uy, ux * ux + uy * uy
    if along > 0.0:
        share = along / square if along < square else 1.0
        dx, dy = dx - share * ux, dy - share * uy
    squared: float = dx * dx + dy * dy
    return squared


@Kernel
def polyline_distances(points: Any, line: Any, bounds: Any, stack: Any, out: Any) -> None:
    """Sets `out` to each point's squared distance from the line, which may be one point.

    `bounds` is a binary tree of (left, bottom, right, top), whose second half is the segments'.
    A branch that is no nearer than the best segment so far is never entered.
    """
    leaves, nearest = len(bounds) // 2, 0
    for at in range(len(points)):
        x, y = points[at, 0], points[at, 1]
        best = _to_segment(line, nearest, x, y)
        stack[0] = size = 1
        while size > 0:
            size -= 1
            node = stack[size]
            if _to_bounds(bounds, node, x, y) >= best:
                continue
            if node < leaves:
                near, far = 2 * node, 2 * node + 1
                if _to_bounds(bounds, far, x, y) < _to_bounds(bounds, near, x, y):
                    near, far = far, near
                stack[size], stack[size + 1] = far, near
                size += 2
                continue
            distance = _to_segment(line, node - leaves, x, y)
            if distance < best:
                best = distance
                nearest = node - leaves
        out[at] = best


def _left(ax: float, ay: float, bx: float, by: float, x: float, y: float) -> bool:
    return (bx - ax) * (y - ay) - (by - ay) * (x - ax) > 0


@Kernel
def gate_crossings(points: Any, gate: Any, out: Any) -> None:
    """Sets `out[i]` where the segment from point i to the next crosses the gate."""
    ax, ay, bx, by = gate[0, 0], gate[0, 1], gate[1, 0], gate[1, 1]
    for at in range(len(points) - 1):
        px, py, qx, qy = points[at, 0], points[at, 1], points[at + 1, 0], points[at + 1, 1]
        if _left(ax, ay, bx, by, px, py) != _left(ax, ay, bx, by, qx, qy):
            out[at] = _left(px, py, qx, qy, ax, ay) != _left(px, py, qx, qy, bx, by)


@Kernel
def ordered_matching(happens: Any, most: Any, taken: Any) -> None:
    """Gives as many steps as can be a time at which each `happens`, never going back in time.

    `most[step, time]` becomes how many of the steps from that one on fit from that time on. It
    comes as zeros, with a spare row and column. `taken` comes as -1. Ties go to earlier steps.
    """
    steps, times = happens.shape
    for step in range(steps - 1, -1, -1):
        for time in range(times - 1, -1, -1):
            most[step, time] = max(most[step, time + 1], most[step + 1, time] + happens[step, time])
    now = 0
    for step in range(steps):
        time = now
        while time < times and not happens[step, time]:
            time += 1
        if time < times and most[step + 1, time] + 1 == most[step, now]:
            taken[step] = now = time


@Kernel
def warping_cost(first: Any, second: Any, band: Any, rows: Any, came_by: Any) -> float:
    """Dynamic time warping, in which point i of `first` may meet `second[band[i, 0] : band[i, 1]]`.

    The two `rows` come as infinity, and `came_by` has a byte for each cell of the band. The band
    is left narrowed to the best warping.
    """
    rows[0, 0], cell = 0.0, 0
    for i in range(len(first)):
        above, here = i % 2, 1 - i % 2
        x, y = first[i, 0], first[i, 1]
        rows[here, band[i, 0]] = math.inf
        for j in range(band[i, 0], band[i, 1]):
            dx, dy = second[j, 0] - x, second[j, 1] - y
            before, way = rows[above, j], _BOTH
            if rows[above, j + 1] < before:
                before, way = rows[above, j + 1], _FIRST
            if rows[here, j] < before:
                before, way = rows[here, j], _SECOND
            rows[here, j + 1], came_by[cell] = math.sqrt(dx * dx + dy * dy) + before, way
            cell += 1
    j = len(second) - 1
    for i in range(len(first) - 1, -1, -1):
        cell -= band[i, 1] - band[i, 0]
        zero, band[i, 1] = cell - band[i, 0], j + 1
        while came_by[zero + j] == _SECOND:
            j -= 1
        band[i, 0] = j
        if came_by[zero + j] == _BOTH:
            j -= 1
    cost: float = rows[len(first) % 2, len(second)]
    return cost
