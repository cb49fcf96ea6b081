"""The metric `decoder`."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx

from navfit_plugins.terrain.decoder import CostsToGo, mask_values
from navfit_plugins.terrain.decoder_figures import MEASURES
from navfit_plugins.terrain.ground import Ground
from navfit_plugins.terrain.model import DEFAULT_WEIGHTS, Rules
from tests.plugins.terrain.test_kernels import STEPS, price

KEYS = 'tasks = "tasks.jsonl"\npackets = "out/routes.jsonl"\nmetrics = ["decoder"]\n'
ROUTE = {"path": [[0, col] for col in range(5)], "mask": "mask.npy", "field": "field.npy"}


@pytest.fixture
def corridor(save, write):
    """Tasks `a` and `b`, left to right along five cells. The arguments change `b`'s route."""
    save("grid.map", ["....."])
    save("out/mask.npy", np.array([[1, 1, 0, 0, 0]]))
    save("out/field.npy", np.array([[1, 4, 4, 2, 0]]))
    task = {"grid": "grid.map", "start": [0, 0], "goal": [0, 4]}
    write("tasks.jsonl", [task | {"task_id": name} for name in "ab"])

    def routes(**changes):
        write("out/routes.jsonl", [ROUTE | {"task_id": "a"}, ROUTE | {"task_id": "b"} | changes])

    routes()
    return routes


def test_the_worked_example(corridor, configured, jit):
    result = configured(KEYS)
    assert (result.status, result.suite["warnings"]) == (0, [])
    for values in (result.tasks["a"], result.suite["summary"]):
        measured = [values[name] for name in (*MEASURES["mask"], *MEASURES["field"])]
        assert measured == approx([0, 0.75, 0.75, 8 / 11, 0.5, 1.125])
    assert {"out/mask.npy", "out/field.npy"} <= result.suite["inputs"].keys()


def slow_field_values(heights, blocked, rules, goal, field):
    free = {tuple(cell) for cell in np.argwhere(~blocked).tolist()}

    def neighbours(row, col):
        for down, right in STEPS:
            sides = {(row + down, col), (row, col + right)}
            allowed = {"destination_only": True, "no_corner_cut": sides <= free, "never": False}
            if (row + down, col + right) in free and (
                0 in (down, right) or allowed[rules.diagonal]
            ):
                yield row + down, col + right

    moves = {u: {v: price(heights, rules, u, v) for v in neighbours(*u)} for u in free}
    true, changed = {goal: 0.0}, True
    while changed:
        changed = False
        for u, v in [(a, b) for a in free for b in moves[a] if b in true]:
            if true[v] + moves[u][v] < true.get(u, math.inf):
                true[u], changed = true[v] + moves[u][v], True
    cells = [cell for cell in true if cell != goal]
    agreeing = [
        true[min(reversed(moves[u]), key=field.__getitem__)]
        == approx(min(map(true.get, moves[u])), rel=1e-7, abs=1e-6)
        for u in cells
    ]
    residuals = [abs(field[u] - min(c + field[v] for v, c in moves[u].items())) for u in cells]
    kept = [
        np.sign(field[u] - field[v]) == np.sign(true[u] - true[v])
        for u in true
        for v in moves[u]
        if abs(true[u] - true[v]) > 0.001
    ]
    f, v = np.array([field[cell] for cell in true]), np.array(list(true.values()))
    fitted = np.polyval(np.polyfit(f, v, 1), f) if f.var() >= 1e-12 else v.mean()
    size = max(np.mean([abs(field[u]) for u in cells or [goal]]), 1e-12)
    return true, [
        np.mean(agreeing) if cells else None,
        np.mean(residuals) / size if cells else None,
        np.mean(kept) if kept else None,
        np.abs(fitted - v).mean(),
    ]


@pytest.mark.parametrize("model", DEFAULT_WEIGHTS)
def test_the_field_kernels_agree_with_the_definitions(jit, model):
    rng = np.random.default_rng(3)
    shapes = [(1, 1), (7, 1), (2, 2), *(rng.integers(1, 10, 2) for _ in range(8)), (20, 28)]
    diagonals = itertools.cycle(["destination_only", "no_corner_cut", "never"])
    for shape, diagonal, weight in zip(shapes, diagonals, itertools.cycle([0, 60, 9e3, 1e7])):
        heights, blocked = rng.integers(-9, 30, shape).astype(float), rng.random(shape) < 0.25
        blocked[goal := tuple(rng.integers(shape).tolist())] = False
        rules = Rules(model, float(weight), float(rng.choice([0.1, 30])), diagonal)
        field = rng.integers(-2, 4, shape).astype(float)  # with many ties
        true, expected = slow_field_values(heights, blocked, rules, goal, field)
        costs = CostsToGo(Ground.of(heights, blocked))
        found = costs.to(goal, rules).reshape(shape)
        assert {tuple(c): found[tuple(c)] for c in np.argwhere(found < math.inf)} == approx(true)
        field[found == math.inf] = math.nan  # where it does not count
        assert list(costs.field_values(field, goal, rules)) == approx(expected, abs=1e-6)


def test_the_mask_measures_agree_with_the_definitions(jit):
    def near(cells, others):
        return [any(max(abs(a - c), abs(b - d)) <= 1 for c, d in others) for a, b in cells]

    rng, route, seen = np.random.default_rng(5), [(0, 0), (1, 1), (2, 1), (3, 2), (3, 3)], set()
    for share in np.linspace(0, 0.9, 30):
        mask = share - rng.random((4, 6))
        cells = [tuple(cell) for cell in np.argwhere(mask > 0).tolist()]
        reached = [cell for cell in cells if cell == route[0]]
        for _ in cells:
            reached = list(itertools.compress(cells, near(cells, reached)))
        shares = np.mean(near(cells, route) or 0), np.mean(near(route, cells))
        score = 2 * math.prod(shares) / sum(shares) if all(shares) else 0
        values = mask_values(mask, route[0], route[-1], np.array(route))
        assert values == approx((int(route[-1] in reached), score))
        seen.add(values[0])
    assert seen == {0, 1}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "no such file"),
        (np.zeros((5, 1)), "has the shape (5, 1), and the crop (1, 5)"),
        (np.zeros((1, 1, 5)), "has the shape (1, 1, 5)"),
        (np.array([[4, 3, np.inf, 1, 0]]), "not finite"),
        (np.array([[4, 3, np.nan, 1, 0]], np.float16), "not finite"),
        (np.array([[4, 3, 1e308, 1, 0]]), "too large"),
        (np.array([[None] * 5]), "never unpickles"),
        (b"4 3 2 1 0", "is not a whole numpy file"),
    ],
)
def test_a_faulty_field_is_null_and_names_its_file(
    corridor, configured, save, write, content, words
):
    if content is not None:
        (write if isinstance(content, bytes) else save)("out/bad.npy", content)
    corridor(field="bad.npy")
    result = configured(KEYS)
    row, warning = result.tasks["b"], result.suite["warnings"][0]
    assert result.status == 0 and row["boundary_f_score"] == approx(0.75)
    assert [row[name] for name in MEASURES["field"]] == [None] * 4
    assert warning.startswith("the field of b is unavailable: bad.npy: ") and words in warning


def test_a_missing_mask_meets_no_bound_and_regresses(corridor, configured, navfit):
    bounded = f"{KEYS}gate.min.boundary_f_score = 0.5"
    assert configured(bounded).status == navfit("accept").status == 0
    corridor(mask=None)
    assert configured(KEYS).suite["comparison"]["counts"]["evidence_lost"] == 1
    assert "mask unavailable: the route names none" in " ".join(navfit("explain", "b").out.split())
    navfit("accept")
    assert (configured(KEYS).status, configured(bounded).status) == (0, 1)
    assert "it leaves out 1 route with no usable mask" in navfit("run").out


def test_a_worse_field_decides_no_verdict(corridor, configured, navfit, save):
    configured(KEYS)
    navfit("accept")
    save("out/field.npy", np.array([[0, 1, 2, 3, 4]]))
    result = configured(KEYS)
    assert (result.status, result.suite["summary"]["local_ordinal_concordance"]) == (0, 0)


def test_without_the_metric_no_file_is_read(corridor, configured):
    corridor(field="absent.npy")
    result = configured(KEYS.replace('"decoder"', ""))
    assert (result.status, result.err) == (0, "")
    assert not any(word in result.out for word in ("decoder", "mask", ".npy"))


def test_routes_in_any_form_name_files_from_their_own_folder(corridor, configured, write):
    write("out/r.csv", f'task_id,path,guess\na,"{ROUTE["path"]}",field.npy\nb,"{ROUTE["path"]}",\n')
    result = configured(KEYS.replace("routes.jsonl", "r.csv") + 'fields = { field = "guess" }')
    assert [row["field_ssi_mae"] for row in result.tasks.values()] == [1.125, None]
    task = {"task_id": "a", "grid": "../grid.map", "start": [0, 0], "goal": [0, 4]}
    for row in (task | ROUTE, {"task": task, "packet": ROUTE}):
        write("out/both.jsonl", [row])
        result = configured('path = "out/both.jsonl"\nmetrics = ["decoder"]')
        assert result.tasks["a"]["field_ssi_mae"] == 1.125


def test_the_example_is_shown_and_its_defect_is_caught(navfit, root, tmp_path):
    config = root / "fixtures/terrain/decoder/navfit.toml"
    out = navfit("run", "-c", config, "--sink", "terminal", "--sink", "html=r.html").out
    for text in (out, (tmp_path / "r.html").read_text().replace("<wbr>", "")):
        assert all(name in text for names in MEASURES.values() for name in names)
    caught = {p["defect"]: p["caught_by"] for p in navfit("selftest", "-c", config, "--json").json}
    assert caught["withhold the mask and the field"] == "evidence_lost"
