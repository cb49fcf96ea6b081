import pytest

from tests.rows import config, failed_checks, row

MISS = row("t", selected="x")


@pytest.fixture
def case(navfit, write):
    def run(*rows, name="case", lines=(), **claims):
        write(f"cases/{name}.json", {"benchmark": {"cases": list(rows)}, **claims})
        write("navfit.toml", config(*lines, path="cases/*.json"))
        return navfit("run", "--json")

    return run


def outcome(result):
    (case,) = result.suite["cases"]
    assert result.status == (0 if case["observed_ok"] else 1)
    return case["observed_ok"]


def test_the_projects_own_suites_pass_with_a_negative_for_each_kind(navfit, root):
    result = navfit("run", "--config", root / "navfit.toml", "--json")
    negatives = [c for c in result.json["suites"][0]["cases"] if c["case_type"] == "negative"]
    kinds = "missing_id weak_scent forbidden_route route_timeout route_error no_packet latency_fail"
    assert {marker for case in negatives for marker in case["expected_markers"]} == set(
        kinds.split()
    )
    assert result.status == 0


@pytest.mark.parametrize(
    ("rows", "claims", "ok"),
    [
        ([row("t")], {}, True),
        ([MISS], {}, False),
        ([MISS], {"expected_status": "fail"}, True),
        ([row("t")], {"expected_status": "fail"}, False),
        ([MISS], {"expected_summary": {"sufficiency_fail_count": 1}}, True),
        ([MISS], {"expected_summary": {"sufficiency_fail_count": 2}}, False),
        ([MISS], {"expected_summary": {"task_count": 1}}, False),
        ([MISS], {"expected_summary": {"sufficiency_pass_count": 0}}, False),
        ([MISS], {"expected_summary": {"task_count": 1, "sufficiency_pass_count": 0}}, True),
        ([MISS], {"expected_task_statuses": {"t": {"sufficiency_status": "fail"}}}, True),
        (
            [MISS],
            {"expected_task_statuses": {"t": {"sufficiency_failure_kind": "missing_id"}}},
            True,
        ),
        ([MISS], {"expected_task_statuses": {"t": {"latency_status": "unavailable"}}}, False),
        (
            [MISS, row("u", "b")],
            {"expected_task_statuses": {"t": {"sufficiency_status": "fail"}}},
            False,
        ),
        ([MISS, row("u", "")], {"expected_summary": {"sufficiency_fail_count": 1}}, False),
        ([row("u", "")], {"expected_summary": {"sufficiency_unavailable_count": 1}}, True),
        ([row("t")], {"expected_task_statuses": {"nobody": {}}}, False),
        ([row("t", "a", "abc")], {"expected_summary": {"precision_at_packet": 0.3333}}, True),
        ([row("t", "a", "abc")], {"expected_summary": {"precision_at_packet": 0.3334}}, False),
        ([row("t")], {"expected_summary": {"p95_wall_ms": 0}}, False),
        ([row("t")], {"expected_summary": {"p95_wall_ms": None}}, True),
        ([row("t")], {"expected_summary": {"task_count": True}}, False),
        ([row("t")], {"expected_ok": False}, False),
        ([row("t")], {"expected_ok": True}, True),
    ],
)
def test_a_positive(case, rows, claims, ok):
    assert outcome(case(*rows, **claims)) is ok


@pytest.mark.parametrize(
    ("rows", "claims", "reason"),
    [
        ([MISS], {"expected_markers": ["missing_id"]}, None),
        ([MISS], {"name": "missing_stable_id_rejected"}, None),
        ([MISS], {"lines": ['required_negatives = { case = ["missing_id"] }']}, None),
        ([MISS], {"expected_markers": ["weak_scent"]}, "rejected for missing_id, not weak_scent"),
        ([MISS], {"name": "forbidden_first_route_rejected"}, "not forbidden_route"),
        ([MISS], {"expected_markers": ["missing_id", "latency_fail"]}, "not latency_fail"),
        ([MISS], {}, "names no marker"),
        ([row("t")], {"expected_markers": ["missing_id"]}, "was believed"),
        ([MISS], {"expected_markers": ["missing_id"], "expected_status": "fail"}, "was believed"),
        ([MISS], {"expected_markers": ["missing_id"], "expected_ok": True}, "contradicts"),
    ],
)
def test_a_negative_must_fail_for_its_own_reason(case, rows, claims, reason):
    result = case(*rows, case_type="negative", **claims)
    assert outcome(result) is (reason is None)
    assert (reason or "rejected for missing_id") in result.suite["cases"][0]["reason"]


@pytest.mark.parametrize("name", ["other", "wanted"])
def test_a_required_negative_that_is_absent_or_a_positive_fails(case, name):
    result = case(row("t"), name=name, lines=['required_negatives = { wanted = ["missing_id"] }'])
    assert (result.status, failed_checks(result)) == (1, ["required_negatives"])


def test_nothing_excuses_a_planted_case(case, navfit):
    assert case(MISS, lines=["gate.pass_rate = 0"]).status == 1
    navfit("run", "--sink", "json=old.json")
    navfit("accept")
    assert navfit("run", "--baseline", "old.json").status == 1


def test_an_unknown_field_in_an_expectation_is_refused_with_its_line(case):
    case(row("t"), expected_summary={"task_cont": 1}).refused("case.json:20", "'task_count'")
    case(row("t"), expected_task_statuses={"t": {"latency": 1}}).refused("'latency_status'")


def test_an_empty_case_never_passes(case):
    case().refused("no task")


def test_two_cases_with_one_id_are_both_named(case):
    case(row("t"), name="one", case_id="same")
    case(row("t"), name="two", case_id="same").refused("one.json", "two.json")


def test_a_plain_file_cannot_hide_among_cases(case, write):
    write("cases/plain.json", {"cases": [MISS]})
    case(row("t")).refused("mixes planted cases with plain tasks", "plain.json")


def test_what_a_case_reports(case):
    rows = [MISS, row("slow", wall_ms=9000), row("ok")]
    claims = {
        "expected_markers": ["missing_id", "latency_fail"],
        "expected_summary": {"task_count": 4},
        "expected_task_statuses": {"nobody": {}, "ok": {"sufficiency_status": "fail"}},
    }
    (reported,) = case(*rows, case_type="negative", **claims).suite["cases"]
    assert reported.pop("summary")["task_count"] == 3
    assert reported == {
        "case_id": "case",
        "case_type": "negative",
        "status": "fail",
        "expectation_met": False,
        "observed_ok": True,
        "observed_failure_kinds": ["latency_fail", "missing_id"],
        "expected_markers": ["latency_fail", "missing_id"],
        "failed_checks": [
            "status is fail, not pass",
            "task_count is 3, not 4",
            "there is no task 'nobody'",
            "ok: sufficiency_status is 'pass', not 'fail'",
        ],
        "reason": "rejected for latency_fail, missing_id",
    }


def test_a_positive_takes_no_markers_from_the_config(case):
    result = case(row("t"), lines=['required_negatives = { case = ["missing_id"] }'])
    (reported,) = result.suite["cases"]
    assert (reported["status"], reported["expectation_met"]) == ("pass", True)
    assert (reported["expected_markers"], reported["reason"]) == ([], "accepted")


@pytest.mark.parametrize(("claim", "ok"), [(0.33334, True), (0.33336, False)])
def test_a_claimed_number_is_rounded_as_the_real_one_is(case, claim, ok):
    summary = {"precision_at_packet": claim}
    assert outcome(case(row("t", "a", "abc"), expected_summary=summary)) is ok


def test_a_task_that_passes_needs_no_owning_up(case):
    owned = {"t": {"sufficiency_status": "fail"}}
    assert outcome(case(MISS, row("ok"), expected_task_statuses=owned))


def test_the_checks_name_the_wrong_cases_and_the_absent_negatives(case):
    def checks(result):
        return {c["name"]: (c["passed"], c["message"]) for c in result.suite["checks"]}

    required = 'required_negatives = { good = ["missing_id"] }'
    result = case(MISS, name="good", case_type="negative", lines=[required, "gate.pass_rate = 1"])
    assert {name: passed for name, (passed, _) in checks(result).items()} == {
        "cases": True,
        "required_negatives": True,
        "pass_rate": None,
    }
    assert [(task["case_id"], task["fails_run"]) for task in result.suite["tasks"]] == [
        ("good", False)
    ]
    assert result.suite["failures"] == []
    result = case(MISS, name="bad", lines=[required.replace(" }", ', gone = ["missing_id"] }')])
    assert checks(result) == {
        "cases": (False, "1 of 2 planted cases as expected; not bad"),
        "required_negatives": (False, "required negatives are absent: gone"),
    }


def test_tasks_pair_with_the_baseline_within_their_case(case, navfit, write):
    case(row("t"), name="one")
    write("old.json", case(row("t"), name="two").out)
    case(MISS, name="two", expected_status="fail")
    run = navfit("run", "--baseline", "old.json", "--json")
    write("new.json", run.out)
    for result in (run, navfit("compare", "old.json", "new.json", "--json")):
        assert (result.status, failed_checks(result)) == (1, ["baseline"])
        assert [(f["case_id"], f["task_id"]) for f in result.suite["failures"]] == [("two", "t")]
        assert [task["fails_run"] for task in result.suite["tasks"]] == [False, True]


def test_planted_cases_are_no_debt(case, navfit):
    case(MISS, expected_status="fail")
    assert "0 debts accepted" in navfit("accept").out
    assert navfit("run", "--json").suite["ledger"] is None


def test_an_empty_case_cannot_hide_beside_a_full_one(case):
    case(row("t"), name="full")
    case(name="empty").refused("empty.json:3", "benchmark.cases:", "no task")
