"""The kernels, compiled and not, against slow and obvious oracles."""

import cmath
import math
from functools import cache
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from navfit_plugins.trajectory import geometry

# Halves are exact in floats, and often put a point right on a line.
halves = st.integers(-8, 8).map(lambda n: n / 2)
point = st.tuples(halves, halves)
points = st.lists(point, min_size=1, max_size=6)
sizes = st.floats(0, 4)


def to_segment(p, a, b):
    if a == b:
        return abs(p - a)
    local = (p - a) / (b - a)
    return abs(local.imag) * abs(b - a) if 0 <= local.real <= 1 else min(abs(p - a), abs(p - b))


@given(points, st.lists(st.tuples(halves, halves, sizes, sizes, halves), min_size=1, max_size=3))
def test_distance_to_boxes(jit, track, boxes):
    def distance(p, x, y, lx, ly, heading):
        local = (complex(*p) - complex(x, y)) * cmath.exp(-1j * heading)
        return abs(
            local
            - complex(np.clip(local.real, -lx / 2, lx / 2), np.clip(local.imag, -ly / 2, ly / 2))
        )

    expected = [min(distance(p, *box) for box in boxes) for p in track]
    assert geometry.to_boxes(np.array(track), np.array(boxes)) == approx(expected, abs=1e-9)


@given(points, points)
def test_distance_to_a_polyline(jit, track, line):
    ends = [complex(*p) for p in (line[0], *line)]
    expected = [min(to_segment(complex(*p), a, b) for a, b in pairwise(ends)) for p in track]
    assert geometry.to_polyline(np.array(track), np.array(line)) == approx(expected, abs=1e-9)


@given(points, point, point)
def test_crossings(jit, track, a, b):
    def side(a, b, p):
        return ((complex(*b) - complex(*a)).conjugate() * (complex(*p) - complex(*a))).imag > 0

    expected = [
        at
        for at, (p, q) in enumerate(pairwise(track))
        if side(a, b, p) != side(a, b, q) and side(p, q, a) != side(p, q, b)
    ]
    assert geometry.crossings(np.array(track), np.array([a, b])).tolist() == expected


@given(st.lists(st.sets(st.integers(0, 6), max_size=3).map(sorted), min_size=1, max_size=6))
def test_ordered_matching_takes_the_largest_and_then_the_earliest_set(jit, events):
    expected = next(
        list(steps)
        for size in range(len(events), -1, -1)
        for steps in combinations(range(len(events)), size)
        if any(list(times) == sorted(times) for times in product(*(events[s] for s in steps)))
    )
    taken = geometry.in_order([np.array(own, np.intp) for own in events])
    assert [step for step, time in enumerate(taken) if time is not None] == expected
    assert [taken[step] for step in expected] == sorted(taken[step] for step in expected)
    assert all(taken[step] in events[step] for step in expected)


@given(points, points)
def test_warping_cost(jit, first, second):
    @cache
    def cost(i, j):
        if not i or not j:
            return 0 if i == j else math.inf
        before = min(cost(i - 1, j), cost(i, j - 1), cost(i - 1, j - 1))
        return math.dist(first[i - 1], second[j - 1]) + before

    expected = cost(len(first), len(second))
    assert geometry.warping_cost(np.array(first), np.array(second)) == approx(expected)


@given(points)
def test_splitting_cuts_each_segment_evenly(track):
    expected = [
        sample
        for a, b in pairwise(track)
        for sample in np.linspace(a, b, max(1, math.ceil(math.dist(a, b) * 20)), endpoint=False)
    ]
    assert geometry.split(np.array(track)) == approx(np.array([*expected, track[-1]]))


def test_a_visit_is_the_first_nearest_sample_of_a_run():
    distances = np.array([1, 0.5 + 1e-12, 0.5, 2, 1, 2, 2, 0.9, 0, 0])
    assert geometry.visits(distances, 1).tolist() == [1, 4, 8]


@pytest.mark.parametrize("seed", range(3))
def test_long_tracks_are_warped_in_a_band_to_the_same_cost(monkeypatch, jit, seed):
    rng = np.random.default_rng(seed)
    first = rng.normal(0.2, 0.2, (301, 2)).cumsum(axis=0)
    second = (first + rng.normal(0, 0.3, first.shape))[np.sort(rng.integers(0, 301, 260))]
    exact = geometry.warping_cost(first, second)
    monkeypatch.setattr(geometry, "EXACT_PAIRS", 400)
    assert geometry.warping_cost(first, second) == pytest.approx(exact)
    one_point = geometry.warping_cost(first[:1], second)
    assert one_point == pytest.approx(np.hypot(*(second - first[0]).T).sum())


@pytest.mark.parametrize("count", [2, 3, 4, 33, 34])
def test_the_tree_of_segments_finds_the_nearest(jit, count):
    rng = np.random.default_rng(count)
    line, points = rng.uniform(0, 9, (count, 2)), rng.uniform(-3, 12, (40, 2))
    each = [geometry.to_polyline(points, line[at : at + 2]) for at in range(count - 1)]
    assert geometry.to_polyline(points, line) == pytest.approx(np.min(each, axis=0))
