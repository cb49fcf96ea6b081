"""Lengths, samples and distances in the plane, over the kernels."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from navfit_plugins.trajectory import kernels

Floats = NDArray[np.float64]
Points = NDArray[np.float64]
"""Rows of (x, y), in metres."""
Indices = NDArray[np.intp]

SLACK = 1e-9
"""Keeps a limit inclusive where rounding puts an exact hit just past it."""
SAMPLE_M = 0.05
LONGEST_M = 100_000
FARTHEST_M = 1e9
EXACT_PAIRS = 2000**2
_LEEWAY = 32
"""How many points of the halved tracks a warping may stray from theirs."""

# A step of these kernels takes Python about as long as this many of the steps that Kernel counts.
_STEP = 4


def flaw_of(track: Points) -> str | None:
    """Why the track cannot be scored, if it cannot."""
    if not len(track):
        return "has no point"
    if not (finite := np.isfinite(track).all(axis=1)).all():
        return f"has NaN or infinity at point {finite.argmin()}"
    if np.abs(track).max() > FARTHEST_M:
        return "lies over a million km from the origin; are its units metres?"
    if (metres := length(track)) > LONGEST_M:
        return f"is {metres / 1000:,.1f} km long, and the limit is 100; are its units metres?"
    return None


def segment_lengths(track: Points) -> Floats:
    lengths: Floats = np.hypot(*(track[1:] - track[:-1]).T)
    return lengths


def length(track: Points) -> float:
    return float(segment_lengths(track).sum())


def arc_lengths(track: Points) -> Floats:
    """How far along the track each point is."""
    return np.concatenate([[0.0], segment_lengths(track).cumsum()])


def split(track: Points) -> Points:
    """The track with each segment cut into equal parts of at most SAMPLE_M."""
    parts = np.maximum(np.ceil(segment_lengths(track) / SAMPLE_M - SLACK), 1).astype(np.intp)
    segment = np.repeat(np.arange(len(parts)), parts)
    share = (np.arange(len(segment)) - (parts.cumsum() - parts)[segment]) / parts[segment]
    moves = (track[1:] - track[:-1])[segment]
    return np.concatenate([track[segment] + moves * share[:, None], track[-1:]])


def resampled(track: Points, spacing: float) -> Points:
    """Points at equal arc length, ends included. A spacing of 0 keeps the given points."""
    if not spacing:
        return track
    along = arc_lengths(track)
    wanted = np.linspace(0, along[-1], math.ceil(along[-1] / spacing - SLACK) + 1)
    return np.column_stack([np.interp(wanted, along, axis) for axis in track.T])


def expect(runs: Sequence[tuple[Points, Points | None]]) -> None:
    """Tells the kernels of a batch's work, which reaches them in calls too small to compile for."""
    samples = sum(len(track) + int(length(track) / SAMPLE_M) for track, _ in runs)
    pairs = sum(len(track) * len(reference) for track, reference in runs if reference is not None)
    kernels.box_distances.expect(samples * 8 * _STEP)
    kernels.gate_crossings.expect(samples * _STEP)
    kernels.polyline_distances.expect(samples * (8 if pairs else 1) * _STEP)
    kernels.warping_cost.expect(samples * 8 * _STEP if pairs else 0)


def to_boxes(points: Points, boxes: Floats) -> Floats:
    out = np.full(len(points), np.inf)
    kernels.box_distances.run(len(points) * len(boxes) * _STEP, points, boxes, out)
    return out


def to_polyline(points: Points, line: Points) -> Floats:
    out, bounds = np.empty(len(points)), _bounds_tree(line)
    work = len(points) * len(bounds).bit_length() * 4 * _STEP
    kernels.polyline_distances.run(work, points, line, bounds, np.empty(64, np.int64), out)
    np.sqrt(out, out=out)
    return out


def _bounds_tree(line: Points) -> Floats:
    """Row 1 bounds the whole line, and rows 2n and 2n + 1 the two halves of what row n does."""
    count = max(len(line) - 1, 1)
    size = 1 << (count - 1).bit_length()
    lows, highs = np.full((2 * size, 2), np.inf), np.full((2 * size, 2), -np.inf)
    lows[size : size + count] = np.minimum(line[:count], line[-count:])
    highs[size : size + count] = np.maximum(line[:count], line[-count:])
    while size := size // 2:
        lows[size : 2 * size] = lows[2 * size : 4 * size].reshape(-1, 2, 2).min(axis=1)
        highs[size : 2 * size] = highs[2 * size : 4 * size].reshape(-1, 2, 2).max(axis=1)
    return np.hstack([lows, highs])


def crossings(points: Points, gate: Points) -> Indices:
    out = np.zeros(len(points), np.bool_)
    kernels.gate_crossings.run(len(points) * _STEP, points, gate, out)
    return np.flatnonzero(out)


def in_corridor(points: Points, gate: Points, half_width: float) -> Indices:
    """The points whose projection falls on the gate, and that lie within `half_width` of it."""
    span = length(gate)
    (ux, uy), (dx, dy) = (gate[1] - gate[0]) / span, (points - gate[0]).T
    along, across = dx * ux + dy * uy, np.abs(dy * ux - dx * uy)
    return np.flatnonzero(
        (along >= -SLACK) & (along <= span + SLACK) & (across <= half_width + SLACK)
    )


def visits(distances: Floats, radius: float) -> Indices:
    """For each unbroken run of samples within the radius, its first sample that is nearest."""
    inside = np.flatnonzero(distances <= radius + SLACK)
    if not len(inside):
        return inside
    opens = np.concatenate([[True], inside[1:] - inside[:-1] > 1])
    starts, near = np.flatnonzero(opens), distances[inside]
    nearest = np.flatnonzero(near <= np.minimum.reduceat(near, starts)[opens.cumsum() - 1] + SLACK)
    return inside[nearest[np.searchsorted(nearest, starts)]]


def in_order(events: Sequence[Indices]) -> list[int | None]:
    """The event that each step takes in the largest set that keeps its order, or None."""
    times = np.sort(np.concatenate(events))
    happens = np.zeros((len(events), len(times)), np.int32)
    for step, own in enumerate(events):
        happens[step, np.searchsorted(times, own)] = 1
    most = np.zeros((len(events) + 1, len(times) + 1), np.int32)
    taken = np.full(len(events), -1, np.int64)
    kernels.ordered_matching.run(happens.size, happens, most, taken)
    return [None if time < 0 else int(times[time]) for time in taken]


def warping_cost(first: Points, second: Points) -> float:
    """Exact up to EXACT_PAIRS. Past that it is the best warping near that of the halved tracks,
    as in FastDTW (Salvador and Chan, 2007): linear in their length, and never below the exact cost.
    """
    return _warp(first, second)[0]


def _warp(first: Points, second: Points) -> tuple[float, NDArray[np.int64]]:
    """The cost, and for each point of `first` the range of `second` that it meets."""
    band = np.tile(np.array([0, len(second)], np.int64), (len(first), 1))
    if len(first) * len(second) > EXACT_PAIRS:
        _, coarse = _warp(first[::2].copy(), second[::2].copy())
        halves = np.arange(len(first)) // 2
        band[:, 0] = 2 * (coarse[np.maximum(halves - _LEEWAY, 0), 0] - _LEEWAY)
        band[:, 1] = 2 * (coarse[np.minimum(halves + _LEEWAY, len(coarse) - 1), 1] + _LEEWAY)
        band.clip(0, len(second), out=band)
    cells = int((band[:, 1] - band[:, 0]).sum())
    rows, came_by = np.full((2, len(second) + 1), np.inf), np.empty(cells, np.uint8)
    return kernels.warping_cost.run(cells * _STEP, first, second, band, rows, came_by), band
