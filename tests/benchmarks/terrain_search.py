"""The optimum search against SciPy's Dijkstra and the decoder's diagnostics, and one large task.

Run by hand, on a quiet machine: python tests/benchmarks/terrain_search.py
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_dilation, zoom
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from navfit_plugins.terrain.decoder import CostsToGo, mask_values
from navfit_plugins.terrain.grids import read_array
from navfit_plugins.terrain.ground import Ground
from navfit_plugins.terrain.model import Rules
from navfit_plugins.terrain.search import Surveyor

SIDE, LARGE_SIDE, CORRIDOR = 512, 4096, 7
STEPS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]

# A child's peak counts its parent's pages at the fork, so a small process starts the run.
PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=False)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def maze(side, rng):
    """A depth-first maze with corridors CORRIDOR cells wide, and walls one cell thick."""
    pitch = CORRIDOR + 1
    rooms, blocked = side // pitch, np.zeros((side, side), bool)
    blocked[::pitch] = blocked[:, ::pitch] = True
    trail, seen = [(0, 0)], {(0, 0)}
    while trail:
        row, col = trail[-1]
        nearby = [(row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)]
        fresh = [
            room for room in nearby if room not in seen and 0 <= min(room) <= max(room) < rooms
        ]
        if not fresh:
            trail.pop()
            continue
        room = fresh[rng.integers(len(fresh))]
        (top, bottom), (left, right) = sorted([row, room[0]]), sorted([col, room[1]])
        rows = slice(top * pitch + 1, (bottom + 1) * pitch)
        blocked[rows, left * pitch + 1 : (right + 1) * pitch] = False
        trail.append(room)
        seen.add(room)
    return blocked


def hills(side, rng):
    """Fractal noise, from 200 to 1,400 metres."""
    heights = np.zeros((side, side), np.float32)
    for size in (4, 8, 16, 32, 64, 128, 256):
        heights += zoom(rng.random((size, size), np.float32), side / size, order=1) / size
    return 200 + 1200 * (heights - heights.min()) / np.ptp(heights)


def graph_of(ground, rules):
    """The same moves as an edge list, written without navfit's cost function."""
    side, free = len(ground.blocked), np.pad(~ground.blocked, 1)
    level = (ground.heights - ground.lowest) / (ground.highest - ground.lowest or 1)
    sources, targets, costs = [], [], []

    def beside(down, right):
        return free[1 + down : 1 + down + side, 1 + right : 1 + right + side]

    for down, right in STEPS:
        legal = beside(0, 0) & beside(down, right)
        if rules.diagonal == "no_corner_cut":
            legal &= beside(down, 0) & beside(0, right)
        sources.append(np.flatnonzero(legal).astype(np.int32))
        targets.append(sources[-1] + down * side + right)
        length = rules.pixel_size_m * math.hypot(down, right)
        costs.append(length * (1 + rules.weight * level.ravel()[targets[-1]]))
    edges = np.concatenate(sources), np.concatenate(targets)
    return csr_array((np.concatenate(costs), edges), shape=(side * side, side * side))


def races(ground, rules, rng, task_count, rounds):
    """`farthest` has the same starts, with the goals that leave navfit no early stop."""
    graph = graph_of(ground, rules)
    cells = rng.choice(np.flatnonzero(~ground.blocked), (task_count, 2)).tolist()
    reach = [(start, dijkstra(graph, indices=start)) for start, _ in cells[:3]]
    far = [(start, int(np.nan_to_num(costs, posinf=0).argmax())) for start, costs in reach]
    drawn, farthest = (race(ground, rules, graph, each, rounds) for each in (cells, far))
    return drawn | {"farthest": farthest, "decoder": decoding(ground, rules, graph, cells, rounds)}


def race(ground, rules, graph, cells, rounds):
    """Seconds for all tasks, in each round. The two take turns on every task."""
    side = len(ground.blocked)
    Surveyor(ground).optimum(
        divmod(cells[0][0], side), divmod(cells[0][1], side), rules
    )  # compiles
    ours, theirs = [], []
    for _ in range(rounds):
        began = time.perf_counter()
        surveyor = Surveyor(ground)
        ours.append(time.perf_counter() - began)
        theirs.append(0.0)
        for start, goal in cells:
            began = time.perf_counter()
            cost = surveyor.optimum(divmod(start, side), divmod(goal, side), rules).cost
            between = time.perf_counter()
            expected = dijkstra(graph, indices=start)[goal]
            theirs[-1] += time.perf_counter() - between
            ours[-1] += between - began
            if not math.isclose(cost, expected, rel_tol=1e-9):
                raise AssertionError(f"from {start} to {goal}: navfit {cost}, SciPy {expected}")
    speedup = statistics.median(theirs) / statistics.median(ours)
    return {"task_count": len(cells), "navfit_s": ours, "scipy_s": theirs, "speedup": speedup}


def decoding(ground, rules, graph, cells, rounds):
    """Seconds that the search takes, and that all six diagnostics add, reading their files too.

    Each field is SciPy's costs with noise, and each mask the optimal route, three cells wide.
    """
    side, rng = len(ground.blocked), np.random.default_rng(7)
    surveyor, costs = Surveyor(ground), CostsToGo(ground)
    searching, adding = [0.0] * (rounds + 1), [0.0] * (rounds + 1)
    with tempfile.TemporaryDirectory() as folder:
        for number, (first, last) in enumerate(cells):
            start, goal = divmod(first, side), divmod(last, side)
            true = dijkstra(graph.T, indices=last)
            if not np.allclose(costs.to(goal, rules), true, rtol=1e-9):
                raise AssertionError(f"the costs to {goal} are not SciPy's")
            field = (true * rng.normal(1, 0.01, len(true))).astype(np.float32)
            mask = np.zeros((side, side), bool)
            mask[tuple(surveyor.optimum(start, goal, rules).cells.T)] = True
            np.save(Path(folder, f"field{number}.npy"), field.reshape(side, side))
            np.save(Path(folder, f"mask{number}.npy"), binary_dilation(mask, np.ones((3, 3))))
        for turn in range(rounds + 1):  # the first compiles
            surveyor, costs = Surveyor(ground), CostsToGo(ground)
            for number, (first, last) in enumerate(cells):
                start, goal = divmod(first, side), divmod(last, side)
                began = time.perf_counter()
                route = surveyor.optimum(start, goal, rules).cells
                between = time.perf_counter()
                mask, field = (
                    read_array(Path(folder, f"{part}{number}.npy"), part, side * side)
                    for part in ("mask", "field")
                )
                values = (
                    *mask_values(mask, start, goal, route),
                    *costs.field_values(field, goal, rules),
                )
                adding[turn] += time.perf_counter() - between
                searching[turn] += between - began
                if values[0] != 1 or None in values:
                    raise AssertionError(f"from {start} to {goal}: {values}")
    return {"task_count": len(cells), "search_s": searching[1:], "added_s": adding[1:]}


def large_task(rng):
    """A whole `navfit run`, from corner to corner, with an HTML report. The route is a beeline."""
    last = LARGE_SIDE - 1
    task = {"grid": "hills.npy", "start": [0, 0], "goal": [last, last], "cost_model": "elevation"}
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "hills.npy"), hills(LARGE_SIDE, rng))
        Path(folder, "tasks.jsonl").write_text(json.dumps({"task_id": "large", **task}))
        route = {"task_id": "large", "path": [[step, step] for step in range(LARGE_SIDE)]}
        Path(folder, "routes.jsonl").write_text(json.dumps(route))
        run = (
            "-m navfit_core run tasks.jsonl routes.jsonl --family terrain --json --sink html=r.html"
        )
        command = [sys.executable, "-c", PEAK_OF_CHILD, sys.executable, *run.split()]
        began = time.perf_counter()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        seconds = time.perf_counter() - began
    if not done.stdout or json.loads(done.stdout)["suites"][0]["summary"]["n_path_valid"] != 1:
        raise AssertionError(f"the large task was not scored: {done.stderr}")
    peak = int(done.stderr.split()[-1]) * (1 if sys.platform == "darwin" else 1024)
    return {"side": LARGE_SIDE, "wall_s": seconds, "peak_mb": peak / 1e6}


def measure(task_count=20, rounds=5):
    """Tasks join two open cells drawn at random. SciPy cannot stop at the goal; navfit does."""
    if os.environ.get("NAVFIT_JIT") == "never":
        raise SystemExit("unset NAVFIT_JIT")
    rng, shape = np.random.default_rng(1234), (SIDE, SIDE)
    grounds = {
        "maze": (
            Ground.of(np.zeros(shape), maze(SIDE, rng)),
            Rules("distance", 0.0, 1.0, "no_corner_cut"),
        ),
        "elevation": (
            Ground.of(hills(SIDE, rng).astype(float), np.zeros(shape, bool)),
            Rules("elevation", 62.4, 30.0, "destination_only"),
        ),
    }
    timings = {name: races(*each, rng, task_count, rounds) for name, each in grounds.items()}
    return timings | {"large": large_task(rng)}


if __name__ == "__main__":
    print(json.dumps(measure(), indent=1))
