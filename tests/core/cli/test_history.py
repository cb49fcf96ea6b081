import json
from pathlib import Path

import pytest

from tests.repository import commit, git
from tests.rows import config, row

BASELINE = "navfit-baseline.jsonl"


@pytest.fixture
def accept(navfit, write):
    write("navfit.toml", config())

    def accept(*rows):
        write("rows.jsonl", list(rows))
        assert navfit("accept").status == 0

    return accept


@pytest.fixture
def commits(accept):
    """t2 breaks, an easy task comes, and t2 is fixed at a lower rank."""
    git("init", "-q", "-b", "main")
    steps = {
        "Gate": [row("t1"), row("t2")],
        "Break <b>it</b>": [row("t1"), row("t2", selected="z")],
        "Add one": [row("t1"), row("t2", selected="z"), row("t3")],
        "Mend": [row("t1"), row("t2", selected="za"), row("t3")],
    }
    return [accept(*rows) or commit(subject) for subject, rows in steps.items()]


def figures(result, name="RR"):
    return [point["figures"].get(name) for point in result.json["history"]]


def test_a_point_for_each_commit_and_a_trend_over_the_shared_tasks(navfit, commits):
    result = navfit("history", "--json")
    points = result.json["history"]
    assert ([point["revision"] for point in points], result.err) == (commits, "")
    assert figures(result) == pytest.approx([1, 1 / 2, 2 / 3, 5 / 6])
    assert [point["changes"] for point in points] == [{}, {"broken": 1}, {"added": 1}, {"fixed": 1}]
    trend = next(trend for trend in result.json["trends"] if trend["figure"] == "RR")
    assert (trend["before"], trend["after"], trend["task_count"]) == (1, 0.75, 2)
    assert "█▁▃▆  1.0000 → 0.7500  on the 2 tasks shared with" in navfit("history").out


def test_a_task_has_the_commits_that_changed_it(navfit, commits):
    points = navfit("history", "--task", "t2", "--json").json["history"]
    assert [(point["revision"], *point["changes"], point["note"]) for point in points] == [
        (commits[0], "added", "pass"),
        (commits[1], "broken", "fail: missing_id a"),
        (commits[3], "fixed", "pass"),
    ]
    assert commits[2][:8] not in navfit("history", "--task", "t2").out
    navfit("history", "--task", "t9").refused("no revision has the task 't9'")
    navfit("history", "--suite", "x").refused("no revision has the suite 'x'")


def test_a_known_failure_that_grew_is_worse_as_for_the_gate(navfit, accept):
    git("init", "-q", "-b", "main")
    silent = {"task": row("silent")["task"]}
    accept(row("lost", "ab"), row("gained", "abc"), row("crashed", "b"), silent)
    commit("Gate")
    crashed = row("crashed", "b", error="boom")
    accept(row("lost", "ab", "z"), row("gained", "abc", "ab"), crashed, row("silent", selected="z"))
    assert navfit("history", "--json").json["history"][-1]["changes"] == {"worse": 2}
    gate = navfit("run", "--baseline", "main", "--json").suite["comparison"]["counts"]
    assert gate["worse"] == 2
    points = navfit("history", "--task", "lost", "--json").json["history"]
    assert points[-1]["changes"] == {"worse": 1}


def test_an_edited_task_is_counted_and_left_out_of_the_trend(navfit, commits, accept):
    accept(row("t1"), row("t2", "z", "za"))
    result = navfit("history", "--json").json
    last = result["history"][-1]
    assert (last["revision"], last["changes"]) == ("uncommitted", {"edited": 1, "removed": 1})
    assert {trend["task_count"] for trend in result["trends"]} == {1}


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[:-30], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: text + text.splitlines()[-1], "listed twice"),
        (lambda text: text + "<<<<<<< a\n=======\n>>>>>>> b\n", "merge conflict"),
        (lambda text: text.replace('"format":1', '"format":99'), "99"),
    ],
)
def test_a_damaged_revision_is_named_and_the_rest_shown(navfit, write, commits, spoil, words):
    sound = Path(BASELINE).read_text()
    write(BASELINE, spoil(sound))
    damaged = commit("Spoil")
    write(BASELINE, sound.replace("\n", "\r\n"))
    commit("Restore")
    result = navfit("history", "--json")
    assert damaged[:8] in result.err and words in result.err
    assert figures(result) == pytest.approx([1, 1 / 2, 2 / 3, 5 / 6, 5 / 6])


def test_outside_a_repository_it_shows_the_present(navfit, accept):
    navfit("history").refused("run `navfit accept`")
    accept(row("t1", selected="za"))
    result = navfit("history", "--json")
    assert "not in a git repository" in result.err
    assert figures(result) == [0.5]
    git("init", "-q")
    assert "has not been committed" in navfit("history").err


def test_a_shallow_clone_says_that_it_is_one(navfit, commits, tmp_path):
    git("clone", "-q", "--depth=2", tmp_path.as_uri(), "clone")
    result = navfit("history", "--json", "-c", "clone/navfit.toml")
    assert "shallow clone" in result.err
    assert [point["revision"] for point in result.json["history"]] == commits[2:]


def test_it_follows_the_main_line_through_a_merge_and_a_move(navfit, commits, accept):
    git("switch", "-qc", "side")
    accept(row("t1"), row("t2"), row("t3"))
    commit("Improve")
    git("switch", "-q", "main")
    git("merge", "-q", "--no-ff", "side", "-m", "Merge")
    merge = git("rev-parse", "HEAD")
    Path("evals").mkdir()
    git("mv", BASELINE, "navfit.toml", "evals")
    moved = commit("Move")
    points = navfit("history", "--json", "-c", "evals/navfit.toml").json["history"]
    assert [point["revision"] for point in points] == [*commits, merge, moved]


def test_named_reports_are_ordered_by_their_dates(navfit, write):
    for name, selected, day in (("a", "za", "02"), ("b", "a", "01")):
        write("rows.jsonl", [row("t1", selected=selected, wall_ms=7), row("t2")])
        report = navfit("run", "rows.jsonl", "--json").json
        report["provenance"]["created_at"] = f"2030-01-{day}T00:00:00+00:00"
        write(f"{name}.json", report)
    write("part.json", navfit("run", "rows.jsonl", "--json", "--limit=1").out)
    write("torn.json", "{")
    result = navfit("history", "a.json", "b.json", "part.json", "torn.json", "--json")
    assert [point["revision"] for point in result.json["history"]] == ["b.json", "a.json"]
    assert (figures(result), figures(result, "p95_wall_ms")) == ([1, 0.75], [7, 7])
    assert "part.json: is a partial run" in result.err and "torn.json" in result.err
    navfit("history", "a.json", "--sink", "json=a.json").refused("would overwrite")


def test_sinks_draw_it_beside_the_last_report(navfit, commits):
    assert navfit("history", "--sink", "html", "--sink", "json=h.json").status == 0
    page = Path("navfit-out/history.html").read_text()
    assert "<polyline" in page and "Break &lt;b&gt;it" in page and "<b>it" not in page
    assert json.loads(Path("h.json").read_text()) == navfit("history", "--json").json
    navfit("history", "--sink", "junit").refused("writes no history")
    navfit("history", "--sink", f"html={BASELINE}").refused("would overwrite")
