from pathlib import Path

import pytest

from tests.rows import SIGNIFICANT, blamed, checks, config, failed_checks, many, row

CUED = {"scent_terms": ["a"]}


GUARDED = {"forbidden_first_routes": ["grep"]}


@pytest.mark.parametrize(
    ("before", "after", "change", "status"),
    [
        ([row("t", "ab")], [row("t", "ab")], None, 0),
        ([row("t", "")], [row("t", "")], None, 0),
        ([row("t")], [row("t", selected="x")], "broken", 1),
        (
            [row("t", task=GUARDED, first_contact_command="ls")],
            [row("t", task=GUARDED)],
            "broken",
            1,
        ),
        ([row("t", "ab")], [row("t", "ab", "b")], "worse", 1),
        ([row("t", "ab")], [row("t", "ab", error="boom")], "worse", 1),
        ([{"task": row("t", "ab")["task"]}], [row("t", "ab")], "moved", 0),
        ([{"task": row("t")["task"]}], [row("t", error="boom")], "worse", 1),
        (
            [row("t", task=CUED, selected="", summary="a")],
            [row("t", task=CUED, selected="x")],
            "worse",
            1,
        ),
        (
            [row("t", task=CUED, selected="", selected_rows=[{"artifact_ids": "a"}])],
            [row("t", task=CUED, selected="", summary="a")],
            "worse",
            1,
        ),
        ([row("t", "abc")], [row("t", "abc", "ab")], "moved", 0),
        ([row("t")], [], "absent", 1),
        ([row("t", "b")], [], "absent", 1),
        ([row("t", wall_ms=5)], [row("t")], "evidence_lost", 1),
        ([row("t")], [row("t", wall_ms=5)], None, 0),
        ([row("t", wall_ms=5)], [row("t", wall_ms=6)], None, 0),
        ([row("t", wall_ms=5)], [row("t", wall_ms=9000)], "moved", 0),
        ([row("t", "ab")], [row("t", "ab", "ab")], "fixed", 0),
        ([], [row("t")], "new", 0),
        ([], [row("t", "b")], "new", 1),
        ([row("t", "b")], [row("t", "c")], "redefined", 1),
        ([row("t", "b")], [row("t", "a")], "redefined", 0),
        ([row("t", "bc")], [row("t", "cb", task={"meta": {"x": 1}})], None, 0),
    ],
)
def test_each_kind_of_change(against, navfit, before, after, change, status):
    result = against([row("steady"), *before], [row("steady"), *after])
    changes = result.suite["comparison"]["changes"]
    assert ([c["change"] for c in changes], result.status) == ([change] if change else [], status)
    assert [failure["task_id"] for failure in result.suite["failures"]] == ["t"] * status
    assert ("redefined" in result.err) is (change == "redefined")
    Path("new.json").write_text(result.out)
    compared = navfit("compare", "old.json", "new.json", "--json")
    assert (compared.status, len(compared.suite["failures"])) == (status, status)


def test_a_redefined_task_is_left_out_of_the_differences(against):
    result = against([row("a"), row("t", "b")], [row("a"), row("t", "a")])
    assert {each["difference"] for each in result.suite["comparison"]["differences"]} == {0}


def test_written_bounds_still_hold(against):
    rows = [row("a"), row("b", "b")]
    assert failed_checks(against(rows, rows, "gate.pass_rate = 0.6")) == ["pass_rate"]


def test_a_pass_rate_does_not_excuse_a_regression(against):
    result = against([row("a"), row("b")], [row("a"), row("b", selected="")], "gate.pass_rate = 0")
    assert failed_checks(result) == ["baseline"]


@pytest.mark.parametrize(
    ("bound", "failed"),
    [
        ("precision_at_packet = 0.5", []),
        ("precision_at_packet = 0.49", ["max_drop:precision_at_packet"]),
        ("p50_wall_ms = 20", []),
        ("p50_wall_ms = 19", ["max_drop:p50_wall_ms"]),
        ("scent_coverage = 1", ["max_drop:scent_coverage"]),
    ],
)
def test_max_drop_bounds_a_move_in_the_worse_direction(against, navfit, bound, failed):
    result = against(
        [row("t", wall_ms=10)],
        [row("t", "a", "ab" if "precision" in bound else "a", wall_ms=30)],
        f"gate.max_drop.{bound}",
    )
    assert failed_checks(result) == failed
    assert navfit("run", "--json").suite["verdict"] == "no_verdict"


def test_suites_pair_by_name_and_a_dropped_one_fails(navfit, write):
    write("rows.jsonl", [row("t", "b")])
    both = config() + config().replace('"s"', '"other"')
    write("navfit.toml", both)
    navfit("run", "--sink", "json=old.json")
    assert navfit("run", "--baseline", "old.json").status == 0
    assert navfit("run", "--baseline", "old.json", "--suite", "other").status == 0
    write("navfit.toml", config())
    dropped = navfit("run", "--baseline", "old.json", "--json")
    assert [(s["name"], s["verdict"]) for s in dropped.json["suites"]] == [
        ("s", "pass"),
        ("other", "fail"),
    ]
    write("navfit.toml", both + config().replace('"s"', '"third"'))
    added = navfit("run", "--baseline", "old.json", "--json")
    assert [s["verdict"] for s in added.json["suites"]] == ["pass", "pass", "fail"]
    assert "third: the baseline does not have this suite" in added.err


def test_compare_runs_two_suites_or_two_configs(navfit, write):
    write("a.jsonl", [row("t")])
    write("b.jsonl", [row("t", selected="")])
    a, b = (config(path=f"{name}.jsonl").replace('"s"', f'"{name}"') for name in "ab")
    write("navfit.toml", a + b)
    assert (navfit("compare", "a", "b").status, navfit("compare", "b", "a").status) == (1, 0)
    assert navfit("compare", write("a.toml", a), write("b.toml", b)).status == 1
    navfit("compare", "a", "c").refused("c: is not a report, a config or a suite")


def test_changed_inputs_are_listed_apart(against):
    assert against([row("t")], [row("t")]).suite["comparison"]["changed_inputs"] == []
    comparison = against([row("t")], [row("t", title="x")]).suite["comparison"]
    assert (comparison["changed_inputs"], comparison["changes"]) == (["rows.jsonl"], [])


@pytest.mark.parametrize(
    ("before", "after", "regression"),
    [
        (row("t"), row("t", selected="x"), False),
        (row("t", "ab"), row("t", "ab", "b"), False),
        (row("t", wall_ms=5), row("t", selected="x"), True),
        (row("t", "ab", wall_ms=5), row("t", "ab", "b"), True),
        (row("t", task=GUARDED, first_contact_command="ls"), row("t", task=GUARDED), True),
        (row("t", "ab"), {"task": row("t", "ab")["task"]}, True),
    ],
)
def test_under_the_corrected_test_one_task_gates_only_by_losing_evidence(
    against, before, after, regression
):
    suite = against([before], [after], SIGNIFICANT).suite
    assert [change["regression"] for change in suite["comparison"]["changes"]] == [regression]
    assert (checks(suite)["baseline"], blamed(suite)) == (not regression, ["t"] * regression)


@pytest.mark.parametrize("figure", ["pass_rate", "recip_rank"])
def test_max_drop_takes_any_spelling_and_is_not_missed_by_rounding(against, figure):
    before, after = many({0, 1}, 10), many({0, 1, 2}, 10)
    suite = against(before, after, 'metrics = ["RR"]', f"gate.max_drop.{figure} = 0.1").suite
    assert checks(suite)[f"max_drop:{figure.replace('recip_rank', 'RR')}"] is True


def test_max_drop_fails_on_a_figure_that_one_run_lacks(against):
    result = against([row("t")], [row("t", wall_ms=5)], "gate.max_drop.p50_wall_ms = 100")
    assert failed_checks(result) == ["max_drop:p50_wall_ms"]


def test_a_new_kind_of_failure_is_not_hidden_by_a_known_one_after_it(against):
    known = {"task": GUARDED, "first_contact_command": "grep x"}
    result = against([row("t", **known)], [row("t", error="boom", **known)])
    assert (result.status, blamed(result.suite)) == (1, ["t"])


def test_a_max_drop_that_cannot_be_judged_does_not_hide_the_next(against):
    bounds = ["gate.max_drop.p50_wall_ms = 1", "gate.max_drop.precision_at_packet = 0"]
    result = against([row("t")], [row("t", "a", "ab")], *bounds)
    assert failed_checks(result) == ["max_drop:p50_wall_ms", "max_drop:precision_at_packet"]


def test_a_failure_is_blamed_before_missing_evidence(against):
    before = row("t", task=GUARDED, first_contact_command="ls")
    policies = 'policies = ["first_route", "ids"]'
    (failure,) = against([before], [row("t", selected="x", task=GUARDED)], policies).suite[
        "failures"
    ]
    assert (failure["kind"], failure["reason"]) == ("missing_id", "missing a (broken)")


COST = """\
from navfit_core import Scorer, hookimpl
from navfit_core.kit import Figure

def cost(batch):
    titles = [trial.packet.title for trial in batch.trials]
    return {
        "reached": [int(title != "missed") for title in titles],
        "cost": [1 if title == "measured" else None for title in titles],
    }

@hookimpl
def navfit_scorers():
    yield Scorer("cost", cost, figures=[Figure("cost", "cost", better="lower", given="reached")])
"""


@pytest.mark.parametrize(("title", "change"), [("missed", "moved"), ("silent", "evidence_lost")])
def test_no_value_is_lost_evidence_only_where_its_condition_holds(navfit, write, title, change):
    write("cost.py", COST)
    write("navfit.toml", 'plugins = ["cost.py"]\n' + config('metrics = ["cost"]'))
    write("rows.jsonl", [row("t", title="measured")])
    navfit("run", "--sink", "json=old.json")
    write("rows.jsonl", [row("t", title=title)])
    comparison = navfit("run", "--baseline", "old.json", "--json").suite["comparison"]
    assert [each["change"] for each in comparison["changes"]] == [change]
