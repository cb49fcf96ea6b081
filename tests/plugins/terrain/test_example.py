import json
import sys

import pytest

KINDS = """no_packet no_route bad_cell not_ok wrong_start wrong_goal illegal_step obstacle
corner_cut suboptimal false_route""".split()


def command(*argv):
    return f'router = {{ use = "command", argv = {json.dumps([sys.executable, *argv])} }}'


def test_the_example_passes_and_plants_every_kind(navfit, example):
    result = navfit("run", "--json")
    suites = {suite["name"]: suite for suite in result.json["suites"]}
    assert result.status == 0
    for case_type in ("positive", "negative"):
        cases = [case for case in suites["contract"]["cases"] if case["case_type"] == case_type]
        assert {kind for case in cases for kind in case["observed_failure_kinds"]} == set(KINDS)
    assert all(row["wall_ms"] > 0 for row in suites["live"]["tasks"])


@pytest.mark.parametrize(
    ("keys", "status", "outcomes"),
    [
        ('packets = "depot_routes.jsonl"', 0, {"caught": 9, "not_applicable": 1}),
        ('packets = "xy.jsonl"\norder = "xy"', 0, {"caught": 9, "not_applicable": 1}),
        ("", 0, {"caught": 1, "not_applicable": 9}),
        ('packets = "depot_routes.jsonl"\nmax_regret = 9', 0, {"caught": 9}),
    ],
)
def test_selftest(navfit, write, example, keys, status, outcomes):
    routes = map(json.loads, (example / "depot_routes.jsonl").read_text().splitlines())
    write("xy.jsonl", [row | {"path": [cell[::-1] for cell in row["path"]]} for row in routes])
    suite = '[[suite]]\nname = "s"\nfamily = "terrain"\ntasks = "depot.map.scen"\n'
    write("navfit.toml", suite + keys)
    result = navfit("selftest", "--json")
    assert result.status == status
    assert {outcome: result.out.count(f'"{outcome}"') for outcome in outcomes} == outcomes


def test_a_live_planner_is_timed_and_never_shown_the_answer(configured, write, example):
    task = {"task_id": "t", "grid": "depot.map", "start": [1, 1], "goal": [1, 2], "bucket": 77}
    write("t.jsonl", [task | {"reference_cost": 1.0000042, "reference_path": [[1, 1], [1, 2]]}])
    write("spy.py", "open('seen.json', 'w').write(input())\nprint('1,1\\n1 2')\n")
    result = configured('tasks = "t.jsonl"\n' + command("spy.py"))
    assert result.status == 0 and result.tasks["t"]["wall_ms"] > 0
    assert json.loads((example / "seen.json").read_text()) == {
        **{"task_id": "t", "grid": str(example / "depot.map"), "start": [1, 1], "goal": [1, 2]},
        **{"window": None, "obstacles": None, "blocked_rects": [], "meta": {}},
        **{"cost_model": "distance", "weight": 0, "pixel_size_m": 1, "diagonal": "no_corner_cut"},
    }
    assert configured('tasks = "t.jsonl"\n' + command("planner.py")).status == 0


def test_a_crash_is_no_proof_that_there_is_no_route(configured, write, example):
    write("t.jsonl", [{"task_id": "t", "grid": "depot.map", "start": [1, 1], "goal": [14, 25]}])
    row = configured('tasks = "t.jsonl"\n' + command("-c", "raise OSError('no fuel')")).tasks["t"]
    assert row["sufficiency_failure_kind"] == "not_ok" and "no fuel" in row["error"]
    assert configured('tasks = "t.jsonl"\n' + command("planner.py")).status == 0


def test_a_faulty_task_stops_the_run_before_the_planner_starts(configured, write, example):
    write("t.jsonl", [{"task_id": "t", "grid": "depot.map", "start": [0, 0], "goal": [1, 1]}])
    configured('tasks = "t.jsonl"\n' + command("-c", "open('ran', 'w')")).refused("is blocked")
    assert not (example / "ran").exists()


def test_explain_gives_the_first_fault(navfit, example):
    files = ("depot.map.scen", "depot_routes_cutting.jsonl", "--family", "terrain")
    assert "corner_cut at cell 4, [12, 3]" in navfit("explain", "depot/3", *files).out
