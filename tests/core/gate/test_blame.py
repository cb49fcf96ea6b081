import pytest

from tests.rows import SIGNIFICANT, blamed, checks, row


@pytest.fixture
def both_ways(against, navfit, write):
    """The suite as `run --baseline` gates it, and as `compare` does."""

    def run(before, after, *lines):
        result = against(before, after, *lines)
        write("new.json", result.out)
        return result.suite, navfit("compare", "old.json", "s", "--json").suite

    return run


def test_what_each_change_reports_and_which_tasks_are_blamed(both_ways):
    pairs = [
        (row("debt", "ab"), row("debt", "ab")),
        (row("broken"), row("broken", selected="x")),
        (row("worse", "ab"), row("worse", "ab", "b")),
        (row("lost", wall_ms=5), row("lost")),
        (row("fixed", "ab"), row("fixed", "ab", "ab")),
        (row("moved"), row("moved", "a", "ab")),
        (row("slow", wall_ms=5), row("slow", wall_ms=9000)),
        (row("redefined"), row("redefined", "b")),
        (row("absent"), row("new", "c")),
    ]
    for suite in both_ways(*zip(*pairs, strict=True)):
        changes = {c["task_id"]: c for c in suite["comparison"]["changes"]}
        assert {name: (c["change"], c["regression"]) for name, c in changes.items()} == {
            "broken": ("broken", True),
            "worse": ("worse", True),
            "lost": ("evidence_lost", True),
            "absent": ("absent", True),
            "fixed": ("fixed", False),
            "moved": ("moved", False),
            "slow": ("moved", False),
            "redefined": ("redefined", False),
            "new": ("new", False),
        }
        assert all(change["reason"] for change in changes.values())
        assert changes["fixed"]["reason"] == "was missing_id"
        assert changes["moved"]["reason"] == "precision_at_packet 1.0000 → 0.5000"
        assert changes["slow"]["reason"] == "latency pass → fail"
        assert blamed(suite) == ["broken", "worse", "lost", "redefined", "new"]
        assert {f["task_id"]: f["reason"] for f in suite["failures"]} == {
            "broken": "missing a (broken)",
            "worse": "now also missing a (worse)",
            "lost": "no longer measured: wall_ms (evidence lost)",
            "absent": "in the baseline only",
            "redefined": "missing b",
            "new": "missing c",
        }
        assert checks(suite) == {"tasks": False, "baseline": False}
        assert (suite["verdict"], suite["ledger"]) == ("fail", None)
        assert any("redefined" in warning for warning in suite["warnings"])


def test_known_debt_alone_passes_and_blames_nothing(both_ways):
    rows = [row("t", "ab")]
    run, compared = both_ways(rows, rows)
    assert checks(run) == checks(compared) == {"tasks": True, "baseline": True}
    for suite in (run, compared):
        assert (suite["verdict"], suite["failures"], blamed(suite)) == ("pass", [], [])


def test_ten_failures_are_shown_and_all_are_blamed(both_ways):
    before = [row(f"t{n}") for n in range(22)]
    for suite in both_ways(before, [row(f"t{n}", selected="x") for n in range(11)]):
        assert (len(suite["failures"]), len(blamed(suite))) == (10, 11)


def test_the_corrected_test_is_a_check_even_when_nothing_fell(both_ways):
    rows = [row("a"), row("b", "b")]
    for suite in both_ways(rows, rows, SIGNIFICANT):
        assert checks(suite) == {"tasks": True, "baseline": True, "significant:pass_rate": True}


def test_compare_counts_each_unpaired_miss(both_ways):
    _, suite = both_ways([row("a")], [row("x", "b"), row("y", "b"), row("a")])
    assert checks(suite) == {"baseline": True, "tasks": False}
    assert suite["checks"][0]["message"] == "2 of 3 tasks not sufficient"


@pytest.mark.parametrize("selected", ["", "a"])
def test_a_new_error_in_a_known_failure_says_what_it_was(against, selected):
    after = row("t", "ab", selected, error="HTTP 429")
    (failure,) = against([row("ok"), row("t", "ab")], [row("ok"), after]).suite["failures"]
    assert (failure["kind"], failure["reason"].count("HTTP 429")) == ("route_error", 1)
