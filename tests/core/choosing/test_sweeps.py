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
