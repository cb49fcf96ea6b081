import heapq
import math

import numpy as np
import pytest
from pytest import approx

from navfit_plugins.terrain.cells import Cells, corners
from navfit_plugins.terrain.ground import Ground
from navfit_plugins.terrain.model import DEFAULT_WEIGHTS, Rules
from navfit_plugins.terrain.search import Surveyor

STEPS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


def price(heights, rules, here, there):
    span, top = np.ptp(heights), np.abs(heights).max()
    d, w = rules.pixel_size_m * math.dist(here, there), rules.weight
    climb = max(0, heights[there] - heights[here])
    return {
        "distance": d,
        "elevation": d * (1 + (span and w * (heights[there] - heights.min()) / span)),
        "slope_uphill": d * (1 + (span and w * climb / span)),
        "energy": d + w * climb,
        "absolute_elevation": d * (1 + (top and w * abs(heights[there]) / top)),
    }[rules.cost_model]


def dijkstra(heights, blocked, rules, start):
    free = {tuple(cell) for cell in np.argwhere(~blocked).tolist()}
    costs, queue = {}, [(0.0, start)]
    while queue:
        cost, (row, col) = heapq.heappop(queue)
        if costs.setdefault((row, col), cost) < cost:
            continue
        for down, right in STEPS:
            near, sides = (row + down, col + right), {(row + down, col), (row, col + right)}
            allowed = {"destination_only": True, "no_corner_cut": sides <= free, "never": False}
            if (
                near in free
                and near not in costs
                and (0 in (down, right) or allowed[rules.diagonal])
            ):
                heapq.heappush(queue, (cost + price(heights, rules, (row, col), near), near))
    return costs


@pytest.mark.parametrize("diagonal", ["destination_only", "no_corner_cut", "never"])
@pytest.mark.parametrize("model", DEFAULT_WEIGHTS)
def test_the_search_agrees_with_dijkstra_and_its_route_costs_what_it_says(jit, model, diagonal):
    rng, outcomes = np.random.default_rng(7), set()
    for _ in range(12):
        shape = tuple(rng.integers(1, 12, 2))
        heights, blocked = rng.integers(-9, 30, shape).astype(float), rng.random(shape) < 0.3
        blocked.flat[rng.integers(blocked.size)] = False
        rules = Rules(
            model, float(rng.choice([0, 0.5, 60])), float(rng.choice([0.1, 30])), diagonal
        )
        surveyor = Surveyor(Ground.of(heights, blocked))  # its buffers serve all the tasks below
        free = [tuple(cell) for cell in np.argwhere(~blocked).tolist()]
        start = free[rng.integers(len(free))]
        expected = dijkstra(heights, blocked, rules, start)
        for goal in free[::3]:
            surveyor.optimum(goal, start, rules, limit=3)
            optimum = surveyor.optimum(start, goal, rules)
            outcomes.add(goal in expected)
            assert optimum.cost == (approx(expected[goal], rel=1e-12) if goal in expected else None)
            if goal in expected:
                assert optimum.cells[[0, -1]].tolist() == [list(start), list(goal)]
                assert surveyor.walk(optimum.cells, rules) == (
                    optimum.cost,
                    0,
                    0,
                    0,
                    -1,
                    -1,
                    -1,
                    -1,
                )
    assert outcomes == {True, False}


def test_ties_go_to_the_lower_row_major_index(jit):
    surveyor = Surveyor(Ground.of(np.zeros((3, 3)), np.arange(9).reshape(3, 3) == 4))
    optimum = surveyor.optimum((0, 0), (2, 2), Rules("distance", 0.0, 1.0, "never"))
    assert optimum.cells.tolist() == [[0, 0], [0, 1], [0, 2], [1, 2], [2, 2]]


def test_likeness_agrees_with_the_full_matrix(jit):
    rng = np.random.default_rng(3)
    surveyor = Surveyor(Ground.of(np.zeros((1, 1)), np.zeros((1, 1), bool)))
    for _ in range(40):
        route, reference = (
            Cells.of(np.cumsum(rng.choice(STEPS[rng.integers(5) :], rng.integers(1, 150)), 0)).array
            for _ in range(2)
        )
        matrix = np.linalg.norm(route[:, None] - reference[None], axis=2)
        a, b = matrix.min(axis=1), matrix.min(axis=0)
        assd = (a.mean() + b.mean()) / 2 / len(reference)
        h95 = max(np.percentile(a, 95), np.percentile(b, 95))
        assert surveyor.likeness(route, reference) == approx((assd, h95))


def test_corners_keep_turns_and_both_sides_of_a_jump():
    path = [[0, 0], [0, 1], [0, 2], [0, 4], [0, 6], [1, 7], [2, 8]]
    assert corners(Cells.of(path).array) == [[0, 0], [0, 2], [0, 4], [0, 6], [2, 8]]
    assert [corners(Cells.of(path[:n]).array) for n in (0, 1)] == [[], [[0, 0]]]
