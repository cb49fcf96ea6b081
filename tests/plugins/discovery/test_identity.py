"""`sourceIds`, the metric `judged` and the budget `minimumResults`."""

import shutil

import pytest

TASK = "shops/tern-books/provider"
ROWS = "observations.0.results"


@pytest.fixture(autouse=True)
def files(root, write, tmp_path):
    shutil.copytree(root / "fixtures/discovery/identity", tmp_path, dirs_exist_ok=True)


def kinds(result):
    return [finding["kind"] for finding in result.tasks[TASK]["findings"]]


def test_the_right_shop_a_namesake_and_an_excluded_place(navfit):
    result = navfit("run", "--json")
    assert (result.status, result.suite["warnings"]) == (0, [])
    for counts in (result.tasks[TASK], result.suite["summary"]):
        names = ("resultCount", "relevant", "irrelevant", "unjudged", "duplicates")
        assert [counts[name] for name in names] == [3, 1, 1, 1, 0]


def test_a_namesake_alone_is_a_miss(navfit, edit):
    edit("manifest.json", {f"{ROWS}.0": ...})
    result = navfit("run", "--json")
    assert (kinds(result), result.suite["warnings"]) == (["recall", "wrongBranch"], [])
    assert "is not row 1, whose sourceId is not osm:node/101" in navfit("run").out


def test_a_number_is_the_same_id_as_its_text(navfit, edit):
    edit("cases.json", {"0.entities.0.sourceIds": [101]})
    edit("manifest.json", {f"{ROWS}.0.sourceId": "101"})
    assert navfit("run").status == 0


@pytest.mark.parametrize(
    ("row", "open_metrics"),
    [(0, {"recall", "RR", "wrongBranch", "relevant"}), (1, {"duplicates", "relevant"})],
)
def test_a_row_with_no_id_is_unavailable_and_never_a_pass(navfit, edit, row, open_metrics):
    assert navfit("accept").status == 0
    edit("manifest.json", {f"{ROWS}.{row}.sourceId": ...})
    for flags in ([], ["--no-baseline"]):
        result = navfit("run", "--json", *flags)
        task = result.tasks[TASK]
        assert (result.status, task["status"], kinds(result)) == (1, "unavailable", ["no_sourceId"])
    names = ("recall", "RR", "wrongBranch", "duplicates", "relevant", "resultCount")
    assert {name for name in names if task[name] is None} == open_metrics


def test_an_accepted_doubt_hides_no_failure_that_is_certain(navfit, edit):
    edit("manifest.json", {f"{ROWS}.0.sourceId": None})
    navfit("accept")
    assert navfit("run", "--json").tasks[TASK]["status"] == "unavailable"
    edit("manifest.json", {f"{ROWS}.2.closed": False})
    result = navfit("run", "--json")
    assert (result.status, kinds(result)) == (1, ["no_sourceId", "forbiddenHits"])


def test_withholding_the_id_does_not_mend_an_accepted_miss(navfit, edit):
    edit("manifest.json", {f"{ROWS}.0.sourceId": "another"})
    navfit("accept")
    edit("manifest.json", {f"{ROWS}.0.sourceId": ...})
    assert navfit("run").status == 1


def test_minimum_results_binds_with_or_without_the_metric(navfit, run, edit):
    edit("cases.json", {"0.budgets": {"minimumResults": 4}})
    assert kinds(navfit("run", "--json")) == kinds(run()) == ["resultCount"]
    run("accept")
    assert run().status == 0
    edit("manifest.json", {f"{ROWS}.2": ...})
    assert "resultCount grew from 1 to 2" in run("run").out


@pytest.mark.parametrize(
    ("file", "path", "value", "words"),
    [
        ("cases.json", "0.entities.0.sourceIds", [], "a list of one id or more"),
        ("cases.json", "0.entities.0.sourceIds", "a, b", "a list of one id or more"),
        ("cases.json", "0.budgets", {"minimumResults": 1.5}, "a whole number"),
        ("manifest.json", f"{ROWS}.0.sourceId", {"key": "hunter2"}, "sourceId"),
    ],
)
def test_bad_input_names_its_file(navfit, edit, file, path, value, words):
    edit(file, {path: value})
    result = navfit("run")
    result.refused(file, words)
    assert "hunter2" not in result.err


def test_a_suite_that_does_not_ask_keeps_its_identities_and_settings(navfit, root):
    result = navfit("run", "-c", root / "fixtures/discovery/navfit.toml", "-s", "harbour", "--json")
    assert result.tasks[TASK]["task_digest"] == "437f9e9f1a3ead56"
    assert not any(word in result.out for word in ("sourceId", "source_id", "minimum_results"))


def test_the_example_is_shown_and_catches_its_defects(navfit, tmp_path):
    out = navfit("run", "--sink", "terminal", "--sink", "html=r.html").out
    for text in (out, (tmp_path / "r.html").read_text()):
        assert all(name in text for name in ("resultCount", "irrelevant", "unjudged"))
    caught = {each["defect"]: each["caught_by"] for each in navfit("selftest", "--json").json}
    names = ("show a namesake", "withhold the source ids", "return too few rows")
    assert [caught[name] for name in names] == ["recall", "no_sourceId", "resultCount"]
