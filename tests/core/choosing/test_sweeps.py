import gzip
import json
from pathlib import Path

import pytest

ROUTER = """
from pathlib import Path

def route(request):
    with Path("calls.txt").open("a") as calls:
        calls.write("x")
    return ["a", "b", "c"]

def backwards(request):
    return route(request)[::-1]
"""
CLINC_ROUTER = """
import json
from pathlib import Path

ROWS = {str(row["id"]): row for row in map(json.loads, Path("rows.jsonl").read_text().splitlines())}
CALLS = Path("calls.txt").open("ab", buffering=0)

def route(request):
    CALLS.write(b"x")
    routes = ROWS[request["task_id"]]["routes"]
    return {
        "selected_artifacts": [each["name"] for each in routes],
        "scores": [each["score"] for each in routes],
    }
"""
CLINC = """
[[suite]]
name = "intents"
tasks = "rows.jsonl"
fields = { task_id = "id", expected_artifacts = "intent" }
router = { use = "python", function = "clinc_router.py:route" }
no_answer = "oos"
metrics = ["accuracy", "macro_f1"]
sweep.min_score = [0, 0.15, 0.25]
"""
SUITE = """
[[suite]]
name = "s"
tasks = "tasks.jsonl"
metrics = ["RR"]
"""


@pytest.fixture(autouse=True)
def files(write):
    write("tasks.jsonl", [{"task_id": f"t{n}", "expected_artifacts": ["a"]} for n in range(6)])
    for name, ids in {"first": ["a", "b"], "twice": ["b", "b", "a"]}.items():
        write(f"{name}.jsonl", [{"task_id": f"t{n}", "selected_artifacts": ids} for n in range(6)])
    write("swept_router.py", ROUTER)


def figures(result, name="RR"):
    return {system["name"]: system["figures"][name] for system in result.json["ranking"]}


def test_every_combination_is_ranked_under_the_name_of_its_values(navfit, write):
    sweep = '[suite.sweep]\npackets = ["twice.jsonl", "first.jsonl"]\nfold = [false, true]'
    write("navfit.toml", f'{SUITE}packets = "first.jsonl"\n{sweep}')
    result = navfit("compare", "--config", "navfit.toml", "--json")
    assert result.status == 0
    assert figures(result) == {
        "packets=first.jsonl,fold=false": 1,
        "packets=first.jsonl,fold=true": 1,
        "packets=twice.jsonl,fold=true": 0.5,
        "packets=twice.jsonl,fold=false": pytest.approx(1 / 3),
    }
    assert result.json["choice"]["held_out"] == 1
    assert navfit("run", "--json").suite["name"] == "s"


def test_a_live_router_is_asked_again_only_for_its_own_options(navfit, write, tmp_path):
    router = 'router = { use = "python", function = "swept_router.py:route" }'
    functions = '["swept_router.py:backwards", "swept_router.py:route"]'
    sweep = f"[suite.sweep]\nfold = [false, true]\nrouter.function = {functions}"
    write("navfit.toml", f"{SUITE}{router}\n{sweep}")
    result = navfit("compare", "s", "--json")
    assert sorted(figures(result).values()) == pytest.approx([1 / 3, 1 / 3, 1, 1])
    assert len((tmp_path / "calls.txt").read_text()) == 2 * 6
    assert "was not asked" not in result.err


@pytest.mark.parametrize(
    ("sweep", "words"),
    [
        ("fold = true", "a list of values to try for `fold`"),
        ("fold = [true]", "needs from 2 to 200 combinations"),
        ("fold = [true, true]", "lists fold=true twice"),
        ("folt = [true, false]", "fold"),
        ('fold = [true, "x"]', "fold"),
        ('name = ["a", "b"]', "`name` cannot be swept"),
    ],
)
def test_a_bad_sweep_is_refused_with_its_place(navfit, write, sweep, words):
    write("navfit.toml", f'{SUITE}packets = "first.jsonl"\n[suite.sweep]\n{sweep}')
    navfit("compare").refused("navfit.toml:", words)


def test_no_exec_refuses_a_router_that_only_the_sweep_names(navfit, write, tmp_path):
    sweep = 'router.use = ["python"]\nrouter.function = ["swept_router.py:route", "x:y"]'
    write("navfit.toml", f'{SUITE}packets = "first.jsonl"\n[suite.sweep]\n{sweep}')
    navfit("compare", "--no-exec").refused("--no-exec")
    assert not (tmp_path / "calls.txt").exists()


def test_a_sweep_of_min_score_on_clinc150_asks_once_and_finds_the_best(navfit, write, shared):
    folder = shared("clinc150")
    expected = json.loads((folder / "expected.json").read_text())
    write("rows.jsonl", gzip.decompress((folder / "routed.jsonl.gz").read_bytes()))
    write("clinc_router.py", CLINC_ROUTER)
    write("navfit.toml", CLINC)
    result = navfit("compare", "--config", "navfit.toml", "--sink", "json=all.json")
    assert "min_score=0.15 is best on accuracy, and clearly ahead" in result.out
    report = json.loads(Path("all.json").read_text())
    assert len(report["ranking"]) == 3
    for system in report["ranking"]:
        for name in ("accuracy", "macro_f1"):
            published = expected[system["name"].replace("=", " ")][name]
            assert system["figures"][name] == pytest.approx(published, abs=1e-6)
    assert report["choice"]["held_out"] == pytest.approx(0.727455, abs=0.002)
    assert len(Path("calls.txt").read_text()) == 5500
