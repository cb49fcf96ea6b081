from pathlib import Path

import pytest

from tests.rows import config, many, row

HASH, OTHER = "3f2a9c1d0e4b", "77aa00bb11cc"


def words(text):
    return " ".join(text.split())


def commit(task_id, prompt, selected, **packet):
    return row(task_id, ["a.py", "b.py"], selected, task={"task_prompt": prompt}, **packet)


def test_a_family_with_no_causes_of_its_own_has_its_kinds_of_failure(navfit, root):
    folder = root / "fixtures/terrain"
    files = folder / "depot.map.scen", folder / "depot_routes_cutting.jsonl"
    (suite,) = navfit("explain", *files, "--family", "terrain", "--json").json
    tasks = navfit("run", *files, "--family", "terrain", "--json").tasks.values()
    cut = sum(any(f["kind"] == "corner_cut" for f in task["findings"]) for task in tasks)
    assert suite["causes"]["corner_cut"] == cut > 0
    assert f"corner_cut {cut} such as depot/" in words(
        navfit("explain", *files, "--family", "terrain").out
    )


def test_a_task_may_be_named_after_a_file(write, navfit):
    write("a.py", "")
    write("rows.jsonl", [row("a.py", "a", "x"), row("rows.jsonl")])
    assert "1 of 2 needs missed" in navfit("explain", "rows.jsonl").out
    write("navfit.toml", config())
    assert navfit("explain", "a.py").out.startswith("a.py  (suite s)")
    assert "1 of 2 needs missed" in navfit("explain", "rows.jsonl").out
    assert navfit("explain", "rows.jsonl", "-c", "navfit.toml").out.startswith("rows.jsonl  (")


def test_a_task_shows_scores_and_snippets(write, navfit):
    chunks = [{"doc": "b.py", "text": "def  b():\n  pass", "score": 0.25}]
    rows = [
        commit("scored", "p", ["x.py", "a.py"], scores=[12.5, 3]),
        commit("chunks", "p", [], selected_spans=chunks),
        commit("rows", "p", [], selected_rows=[{"artifact_ids": ["a.py"], "summary": "All of A"}]),
    ]
    write("rows.jsonl", rows)
    for task, shown in {
        "scored": "1. x.py 12.5 2. a.py 3 (expected)",
        "chunks": "1. b.py 0.25 (expected) “def b(): pass”",
        "rows": "1. a.py (expected) “All of A”",
    }.items():
        assert shown in words(navfit("explain", task, "rows.jsonl").out)


@pytest.mark.parametrize(
    "baseline", [[], ["--baseline", "before.json"]], ids=["accepted", "report"]
)
def test_a_task_shows_the_baselines_ranks(write, navfit, baseline):
    write("navfit.toml", config())
    write("rows.jsonl", [commit("t", "p", ["a.py", "b.py"])])
    navfit("run", "--sink", "json=before.json") if baseline else navfit("accept")
    write("rows.jsonl", [commit("t", "p", ["x.py", "y.py", "a.py"])])
    shown = words(navfit("explain", "t", *baseline).out)
    assert "a.py was at rank 1, and is at rank 3 b.py was at rank 2, and is missed" in shown
    (task,) = navfit("explain", "t", "--json", *baseline).json
    assert task["baseline_ranks"] == {"a.py": 1, "b.py": 2}
    assert "baseline" not in navfit("explain", "t", "--no-baseline").out


def test_several_suites_stand_side_by_side(write, navfit, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    write("navfit.toml", config() + config(path="other.jsonl").replace('"s"', '"dense"'))
    write("rows.jsonl", [commit("t", "Find it", ["a.py", "b.py"])])
    write("other.jsonl", [commit("t", "Find it", ["long/" * 40 + "x.py", "\x1b[2J", "a.py"])])
    out = navfit("explain", "t").out
    for line in (
        "s dense",
        "sufficiency pass missing_id",
        "a.py 1 3",
        "b.py 2 missed",
        "3. a.py *",
    ):
        assert line in map(words, out.splitlines())
    assert "long/x.py" in out and "\x1b" not in out and max(map(len, out.splitlines())) <= 80


def test_a_task_whose_id_is_a_hash_goes_by_its_prompt(write, navfit):
    write("navfit.toml", config())
    prompts = {HASH: "Fix the\nlogin page", OTHER: "Fix the cache", "plain": "Fix the docs"}
    write("rows.jsonl", [commit(*each, ["a.py", "b.py"]) for each in prompts.items()])
    navfit("accept")
    write("rows.jsonl", [commit(*each, ["a.py"]) for each in prompts.items()])
    out = navfit("run", "--sink", "markdown").out
    assert f"{HASH}  Fix the login page\n" in out and "Fix the docs" not in out
    assert Path("navfit-out/report.md").read_text().count(f"`{HASH}` Fix the login page") == 2
    for name in (HASH, HASH[:5], "LOGIN page"):
        assert navfit("explain", name).out.startswith(f"Fix the login page  ({HASH}, suite s)")
    navfit("explain", "fix the").refused("fits 2 tasks", f"{OTHER} (Fix the cache)")
    navfit("explain", "nothing").refused(f"{HASH} (Fix the login page)")


def test_files_of_one_deep_folder_are_no_near_misses(write, navfit):
    folder = "plugins/of/one/deep/folder"
    expected = [f"{folder}/chunks.py", f"{folder}/metric.py"]
    write("rows.jsonl", [row("t", expected, [f"{folder}/runs.py", f"{folder}/metrics.py"])])
    shown = words(navfit("explain", "t", "rows.jsonl").out)
    assert f"nearest {folder}/metrics.py for {folder}/metric.py selected" in shown


@pytest.mark.parametrize(("failing", "is_told"), [({39}, True), (range(1, 21), False)])
def test_a_clear_gain_that_breaks_a_task_says_how_to_go_on(write, navfit, failing, is_told):
    write("navfit.toml", config())
    write("rows.jsonl", many(range(20)))
    navfit("accept")
    write("rows.jsonl", many(failing))
    result = navfit("run")
    assert (result.status, "takes the losses with the gain" in result.out) == (1, is_told)
