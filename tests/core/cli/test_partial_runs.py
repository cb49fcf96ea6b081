import json
from pathlib import Path

import pytest

from tests.rows import checks, config, row

ROUTER = """
import json, pathlib
def search(task):
    prompt = task["task_prompt"]
    with open("asked.txt", "a") as file:
        print(prompt, file=file)
    return json.loads(pathlib.Path("answers.json").read_text())[prompt]
"""
LIVE = """
[[suite]]
name = "s"
tasks = "tasks.jsonl"
router = { use = "python", function = "router.py:search" }
"""


def tagged(task_id, selected="a", **meta):
    return row(task_id, selected=selected, task={"meta": meta})


@pytest.fixture
def recorded(write):
    rows = [
        tagged("t1", area="web", tags=["x", "y"]),
        tagged("t2", "z", area="web", tags=["y"]),
        tagged("t3", area="db", tags=[]),
    ]
    write("rows.jsonl", rows)
    write("navfit.toml", config())
    return rows


@pytest.fixture
def asked(write):
    """A live suite whose t2 fails. Gives the tasks that were asked since the last look."""
    write("router.py", ROUTER)
    write("answers.json", {"t1": ["a"], "t2": ["z"], "t3": ["a"]})
    ids = ("t1", "t2", "t3")
    write(
        "tasks.jsonl", [{"task_id": n, "task_prompt": n, "expected_artifacts": ["a"]} for n in ids]
    )
    write("navfit.toml", LIVE)

    def since():
        prompts = Path("asked.txt").read_text().split()
        write("asked.txt", "")
        return prompts

    return since


@pytest.mark.parametrize(
    ("flags", "ids"),
    [
        ("--task t3 --task t1", "t1 t3"),
        ("--where area=web", "t1 t2"),
        ("--where area=web --where area=db --limit 1", "t1"),
        ("--where tags=y", "t1 t2"),
        ("--where tags=x --where area=web", "t1"),
        ("--failed", "t2"),
    ],
)
def test_flags_choose_the_tasks_and_the_run_says_so(navfit, recorded, flags, ids):
    result = navfit("run", "--json", *flags.split())
    assert list(result.tasks) == ids.split()
    assert result.suite["partial"]["whole_count"] == 3
    assert f"a partial run: {len(ids.split())} of 3 tasks" in navfit("run", *flags.split()).out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--task t1 --task t33", "no task 't33'; try t3"),
        ("--where area=wbe", "did you mean 'web'"),
        ("--where colour=red", "no task has the label 'colour'"),
        ("--where area", "LABEL=VALUE"),
        ("--task t1 --failed", "leaves no task"),
    ],
)
def test_a_choice_that_matches_nothing_is_refused(navfit, recorded, flags, words):
    navfit("run", *flags.split()).refused(words)


def test_a_part_is_compared_on_its_own_tasks(navfit, write, recorded):
    navfit("accept")
    write("rows.jsonl", [recorded[0], recorded[1], tagged("t3", "z")])
    good, bad = navfit("run", "--json", "--limit", "2"), navfit("run", "--json", "--task", "t3")
    assert (good.status, good.err, good.suite["comparison"]["counts"]) == (0, "", {"same": 2})
    assert (bad.status, bad.suite["comparison"]["counts"]) == (1, {"same": 0, "broken": 1})


def test_a_bound_on_the_whole_is_neither_met_nor_failed_by_a_part(navfit, write, recorded):
    write("navfit.toml", config("gate.min = { RR = 0.9 }", "gate.pass_rate = 0.1"))
    result = navfit("run", "--json", "--task", "t1")
    assert (result.status, result.json["verdict"]) == (0, "measured")
    assert checks(result.suite) == {"tasks": True, "partial": None, "partial:bounds": None}
    assert navfit("run", "--task", "t2").status == 1


def test_a_part_is_no_baseline_and_is_never_accepted(navfit, recorded):
    assert navfit("run", "--task", "t1", "--sink", "json=p.json", "--sink", "records=r").status == 0
    navfit("run", "--baseline", "p.json").refused("partial run (--task t1) is no baseline")
    navfit("compare", "p.json", "s").refused("is no baseline")
    navfit("accept", "--task", "t1").refused("cannot be accepted")
    navfit("accept", "--failed").refused("cannot be accepted")
    assert json.loads(Path("r/sign-off.json").read_text())["accepted"] is False
    assert not Path("navfit-baseline.jsonl").exists()


def test_a_live_router_is_asked_only_the_part_and_its_capture_stays(navfit, write, asked):
    navfit("run", "--failed").refused("has not been run")
    assert navfit("run").status == 1
    whole = Path("navfit-out/s.packets.jsonl").read_bytes()
    assert asked() == ["t1", "t2", "t3"]
    write("answers.json", {"t2": ["a"]})
    result = navfit("run", "--failed")
    assert (result.status, asked()) == (0, ["t2"])
    assert "PASS: a partial run" in result.out
    assert Path("navfit-out/s.packets.jsonl").read_bytes() == whole


def test_a_part_of_a_large_sheet_is_the_same_in_several_processes(navfit, write):
    lines = [f"t{n},a,{'a' if n % 7 else 'z'},g{n // 1500}" for n in range(6000)]
    write("rows.csv", "\n".join(["task_id,expected_artifacts,selected_artifacts,team", *lines]))
    one, two = (navfit("run", "rows.csv", "--json", "--where", "team=g1", "-j", n) for n in (1, 2))
    assert list(one.tasks) == [f"t{n}" for n in range(1500, 3000)]
    assert one.suite["tasks"] == two.suite["tasks"]


def test_a_part_of_a_trec_run_has_the_measures_of_the_whole(navfit, write):
    write("qrels", "1 0 a 1\n2 0 b 1\n3 0 c 1\n")
    write("run", "".join(f"{q} Q0 {d} {r} {9 - r} x\n" for q in "123" for r, d in enumerate("abc")))
    whole, part = (navfit("run", "qrels", "run", "--json", *more) for more in ([], ["--task", "2"]))
    assert part.tasks == {"2": whole.tasks["2"]}


@pytest.mark.parametrize("family", ["activation", "discovery", "terrain", "trajectory"])
def test_every_family_runs_a_part(navfit, root, family):
    result = navfit("run", "-c", root / "fixtures" / family / "navfit.toml", "--limit=1", "--json")
    assert {len(suite["tasks"]) for suite in result.json["suites"]} == {1}


def test_a_label_that_is_a_list_puts_a_task_in_each_group(navfit, write, recorded):
    result = navfit("run", "--json", "-g", "tags")
    groups = result.suite["tags_metrics"]
    assert {name: each["task_count"] for name, each in groups.items()} == {
        "(none)": 1,
        "x": 1,
        "y": 2,
    }
    write("before.json", result.out)
    again = navfit("run", "--json", "-g", "tags", "--baseline", "before.json")
    assert list(again.suite["comparison"]["slices"]["tags"]) == ["(none)", "x", "y"]


DEFAULTS = """\
[defaults]
path = "rows.jsonl"
metrics = ["R@1"]
gate = { pass_rate = 0.5, min = { "R@1" = 0.5 } }

[[suite]]
name = "plain"

[[suite]]
name = "strict"
gate.pass_rate = 1
"""


def test_defaults_fill_each_suite_and_tables_merge(navfit, write, recorded):
    write("navfit.toml", DEFAULTS)
    plain, strict = map(checks, navfit("run", "--json").json["suites"])
    assert plain == {"pass_rate": True, "min:R@1": True}
    assert strict == {"pass_rate": False, "min:R@1": True}


def test_a_problem_in_the_defaults_is_placed_there(navfit, write, recorded):
    write("navfit.toml", DEFAULTS.replace("metrics =", "metrcs ="))
    navfit("run").refused("navfit.toml:3: metrcs: unknown key")
    write("navfit.toml", DEFAULTS.replace("pass_rate = 1", "pass_rate = 7"))
    navfit("run").refused("navfit.toml:11: gate.pass_rate")
    write("navfit.toml", DEFAULTS.replace("metrics =", "name ="))
    navfit("run").refused("a name of its own")


def test_no_exec_refuses_a_router_in_the_defaults(navfit, write):
    write("navfit.toml", '[defaults]\nrouter = "command"\n[[suite]]\nname = "s"\ntasks = "t.jsonl"')
    navfit("run", "--no-exec").refused("refuses live routers")
