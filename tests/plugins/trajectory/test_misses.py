"""The metric `misses`."""

import pytest

MISSES = 'metrics = ["misses"]\n'
TOUR = "Go to the chair, take the path between the two columns and stop at the table"


def short_of_the_chair(metres):
    return {"task_id": "room/q5", "track": [[0, -2], [0, 4.5 - metres]]}


@pytest.fixture
def runs(write, tour):
    def runs(*distances, first=tour):
        rows = [{"task_id": "room/q4", "track": first}] if first else []
        return write("runs.jsonl", [*rows, *map(short_of_the_chair, distances)]).name

    return runs


def test_misses_are_counted_over_every_repeat(suite, runs):
    result = suite(runs(1.3, 2.5, 4), MISSES)
    for counts in (result.suite["summary"], result.tasks["room/q5"]):
        assert (counts["near_miss_count"], counts["far_miss_count"]) == (2, 1)
    summary = result.suite["summary"]
    assert (summary["steps_met_rate"], summary["passages_met_rate"]) == (2 / 5, None)


def test_a_study_of_repeats_counts_each_once(suite, runs):
    summary = suite(runs(1.3, 2.5, 4), f"{MISSES}runs = {{}}").suite["summary"]
    counts = [summary[f"{prefix}near_miss_count"] for prefix in ("", "pooled/", "latest/")]
    assert counts == [2, 2, 0]


def test_far_m_moves_the_line_and_a_baseline_must_have_the_same(suite, runs, write):
    result = suite(runs(1.3, 2.5, 4), f"{MISSES}far_m = 2")
    assert result.suite["summary"]["far_miss_count"] == 2
    write("before.json", result.out)
    suite("runs.jsonl", MISSES, ("run", "--baseline", "before.json")).refused("far_m was 2")


@pytest.mark.parametrize(
    ("told", "track", "counts"),
    [
        (TOUR, [[8, 4], [0, 4], [0, 0]], {"steps_met_count": 3, "out_of_order_count": 1}),
        (
            TOUR,
            [[0, 0], [0, 4], [0, 0], [8, 0], [8, 4]],
            {"passage_count": 1, "passages_met_count": 0, "far_miss_count": 0},
        ),
        (
            "Go to the chair and stop at the table, avoiding the path near the column",
            [[0, 0], [0, 4], [8, 4]],
            {"violated_count": 1, "step_count": 2},
        ),
        (TOUR, None, {"step_count": 3, "steps_met_count": 0, "far_miss_count": None}),
        ("Go to the chair and stop at the piano", [[0, 0], [0, 4]], {"steps_met_count": None}),
    ],
    ids=["reversed", "round the gap", "keep-out", "no track", "ungrounded"],
)
def test_each_way_to_lose_a_clause_has_its_count(judge, told, track, counts):
    row = judge(told, track, metrics=["misses"])
    assert {name: row[name] for name in counts} == counts


@pytest.mark.parametrize(
    "bound",
    [
        "max.far_miss_count = 0",
        "min.steps_met_rate = 0.1",
        'max."pooled/far_miss_count" = 0\nruns = {}',
    ],
)
def test_a_missing_track_meets_no_bound_even_once_accepted(suite, runs, bound):
    keys = f"{MISSES}gate.{bound}"
    assert suite(runs(1), keys).status == 0
    assert suite(runs(1, first=None), keys, ["accept"]).status == 0
    result = suite("runs.jsonl", keys, ["run"])
    assert result.status == 1
    assert "cannot be bounded: it leaves out 1 run with no track" in result.out


def test_a_suite_that_does_not_ask_has_none_of_it(suite, runs):
    out = suite(runs(4)).out
    assert not any(word in out for word in ("far_m", "miss_count", "met_rate", "unjudged"))


def test_the_example_shows_its_counts_and_its_bounds_catch_defects(navfit, root, tmp_path):
    config = root / "fixtures/trajectory/misses/navfit.toml"
    result = navfit("run", "-c", config, "--sink", "terminal", "--sink", "html=r.html")
    assert result.status == 0
    for text in (result.out, (tmp_path / "r.html").read_text().replace("<wbr>", "")):
        assert "near_miss_count" in text and "passages_met_rate" in text
    plantings = {each["defect"]: each for each in navfit("selftest", "-c", config, "--json").json}
    assert {each["outcome"] for each in plantings.values()} == {"caught"}
    assert "max:far_miss_count" in plantings["stop half way"]["caught_by"]
