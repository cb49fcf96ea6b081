"""The route family's measures and verdicts."""

import pytest

from navfit_core import Finding, Harness, InputError, PluginError, Policy, Trial, hookimpl
from navfit_plugins.route.model import RoutePacket, RouteTask, Unrecorded
from navfit_plugins.route.policies import budget, error, ids, max_selected, timeout
from tests.rows import row

HARNESS = Harness()
PLECTIS_SCENT = {"use": "scent", "match": "substring", "echo": True}


def judge(task=None, harness=HARNESS, **packet):
    return harness.evaluate({"task_id": "t", "expected_artifacts": ["a"], **(task or {})}, packet)


class TestWhereOtherEvaluatorsPassQuietly:
    def test_a_suite_whose_every_task_fails_fails(self, navfit, write):
        write(
            "bench.json", {"suite": "s", "cases": [row("t", selected="x"), row("u", selected="")]}
        )
        result = navfit("run", "bench.json", "--json")
        assert (result.status, result.json["verdict"]) == (1, "fail")

    def test_a_misspelt_key_suggests_the_right_one(self):
        with pytest.raises(InputError, match="did you mean 'expected_artifacts'"):
            HARNESS.evaluate({"task_id": "t", "expected_artifact": ["a"]}, {})

    def test_one_string_is_a_list_of_one(self):
        assert judge({"expected_artifacts": "abc"}, selected_artifacts="abc").passed
        missed = judge({"expected_artifacts": "abc"}, selected_artifacts=["a", "b", "c"])
        assert (missed["recall_at_packet"], missed["missing_expected_artifacts"]) == (0, ["abc"])

    def test_no_time_is_unavailable(self):
        assert (judge().latency_status, judge()["wall_ms"]) == ("unavailable", None)

    def test_a_budget_of_0_is_0(self):
        assert judge({"latency_budget_ms": 0}, wall_ms=0.5).latency_status == "fail"
        assert judge({"latency_budget_ms": 0}, wall_ms=0).latency_status == "pass"

    def test_the_text_false_is_false(self):
        assert judge(selected_artifacts=["a"], timed_out="false").passed

    def test_nothing_selected_has_precision_0(self):
        assert judge()["precision_at_packet"] == 0
        assert judge({"expected_artifacts": []})["precision_at_packet"] == 1

    def test_precision_never_exceeds_1(self):
        result = judge({"expected_artifacts": ["a*", "ab*"]}, selected_artifacts=["abc"])
        assert (result["precision_at_packet"], result["recall_at_packet"]) == (1, 1)

    def test_row_id_0_is_kept(self):
        rows = [{"kind_id": "k", "row_id": 0}]
        assert judge({"expected_artifacts": ["k:0"]}, selected_rows=rows).passed

    def test_forbidden_routes_with_no_first_command_are_unavailable(self):
        result = judge({"forbidden_first_routes": ["grep"]}, selected_artifacts=["a"])
        assert result.sufficiency_status == "unavailable"

    def test_a_blank_first_command_is_none(self):
        result = judge(
            {"forbidden_first_routes": ["grep"]},
            selected_artifacts=["a"],
            first_contact_command=" ",
        )
        assert result.sufficiency_status == "unavailable"

    def test_a_task_that_asks_for_nothing_is_unavailable(self):
        assert judge({"expected_artifacts": []}).sufficiency_status == "unavailable"

    def test_two_tasks_with_one_id_are_both_named(self, navfit, write):
        write("rows.jsonl", [row("t"), row("u"), row("t")])
        navfit("run", "rows.jsonl").refused("rows.jsonl:3", "rows.jsonl:1", "'t'")


def test_a_packet_that_claims_a_pass_did_not_earn_it():
    claims = dict.fromkeys(
        ["status", "expected_status", "sufficiency_status", "latency_status"], "pass"
    )
    result = judge(selected_artifacts=["x"], wall_ms=9000, **claims)
    assert (result.sufficiency_status, result.latency_status) == ("fail", "fail")


def test_the_first_failure_names_the_verdict_and_all_are_kept():
    task = {"scent_terms": ["cue"], "forbidden_first_routes": ["grep"]}
    packet = {"timed_out": True, "error": {"code": 1}, "first_contact_command": "grep x"}
    kinds = ["route_timeout", "route_error", "missing_id", "weak_scent", "forbidden_route"]
    mends = [{"timed_out": False}, {"error": ""}, {"selected_artifacts": ["a"]}, {"title": "CUE"}]
    for number, mend in enumerate([{}, *mends]):
        packet |= mend
        result = judge(task, **packet)
        assert result["sufficiency_failure_kind"] == kinds[number]
        assert [f["kind"] for f in result.findings if f["axis"] == "sufficiency"] == kinds[number:]


def test_a_failure_outranks_missing_evidence():
    assert judge({"forbidden_first_routes": ["grep"]}).sufficiency_status == "fail"


def test_selected_is_the_artifacts_then_the_rows_new_ids():
    rows = [{"kind_id": "k", "row_id": "r", "artifact_ids": ["b", "c"]}, {"row_id": "alone"}]
    result = judge(selected_artifacts=["b", "a", "b"], selected_rows=rows)
    assert result["selected_artifacts"] == ["b", "a", "b", "k:r", "c"]
    assert (result["selected_artifact_count"], result["precision_at_packet"]) == (5, 0.25)


@pytest.mark.parametrize(
    ("expected", "selected", "found"),
    [
        ("src/*", "src/a", True),
        ("s*c", "src", False),
        ("s*c", "s*c", True),
        ("A", "a", False),
        ("cafe\u0301", "caf\u00e9", True),
        (7, "7", True),
        ("007", 7, False),
    ],
)
def test_how_ids_match(expected, selected, found, jit):
    assert judge({"expected_artifacts": [expected]}, selected_artifacts=[selected]).passed is found


def test_only_grades_of_1_or_more_are_expected():
    result = judge({"expected_artifacts": {"a": 2, "b": 0, "c": 1}}, selected_artifacts=["a", "b"])
    assert (result["recall_at_packet"], result["missing_expected_artifacts"]) == (0.5, ["c"])


@pytest.mark.parametrize(
    "packet",
    [
        {"summary": "die STRASSE"},
        {"title": "Straße"},
        {"route_hint": "zurStrasse"},
        {"selected_artifacts": ["strasse.py"]},
        {"selected_rows": [{"reason": "a strasse"}]},
    ],
)
def test_scent_is_sought_case_folded_in_the_packets_text(packet):
    result = judge({"scent_terms": ["Straße", "absent"]}, **packet)
    assert (result["scent_coverage"], result["missing_scent_terms"]) == (0.5, ["absent"])


def test_scent_is_not_sought_in_the_command_used_and_is_unscored_without_terms():
    assert judge({"scent_terms": ["cue"]}, command_used="cue")["scent_status"] == "fail"
    assert (judge()["scent_status"], judge()["scent_coverage"]) == ("unscored", None)


def test_whole_words():
    task = {"forbidden_first_routes": ["rg", "--all"], "scent_terms": ["mer"]}
    packet = {"first_contact_command": "git merge", "selected_artifacts": ["a"]}
    loose = Harness(policies=[{"use": "first_route", "match": "substring"}])
    (finding,) = [f for f in judge(task, loose, **packet).findings if f["status"] == "fail"]
    assert "inside a longer word" in finding["message"]
    words = Harness(
        extra_policies=[{"use": name, "match": "word"} for name in ("scent", "first_route")]
    )
    result = judge(task, words, **packet)
    assert (result["forbidden_first_route_hits"], result["missing_scent_terms"]) == ([], ["mer"])
    hits = judge(task, words, first_contact_command="rg --all x")["forbidden_first_route_hits"]
    assert hits == ["rg", "--all"]


def test_scent_can_be_held_to_some_fields():
    harness = Harness(extra_policies=[{"use": "scent", "fields": ["title"]}])
    assert judge({"scent_terms": ["cue"]}, harness, summary="cue")["scent_status"] == "fail"
    assert judge({"scent_terms": ["cue"]}, harness, title="cue")["scent_status"] == "pass"


def test_a_timeout_is_a_timeout_under_any_policy():
    assert judge(None, Harness(policies=["ids"]), timed_out=True).latency_status == "timeout"
    assert judge(None, Harness(policies=["ids"]), wall_ms=1).latency_status == "unavailable"


def test_summary_and_debt(navfit, write):
    rows = [
        row("ok", wall_ms=10.5),
        row("slow", wall_ms=2000, task={"route_type": "search"}),
        row("miss", "ab", wall_ms=30),
        row("late", timed_out=True),
        row("blank", ""),
        {"task": row("silent")["task"]},
    ]
    write("rows.jsonl", rows)
    suite = navfit("run", "rows.jsonl", "--json").suite
    expected = {
        "task_count": 6,
        "sufficiency_pass_count": 2,
        "sufficiency_fail_count": 3,
        "sufficiency_unavailable_count": 1,
        "latency_pass_count": 2,
        "latency_fail_count": 2,
        "latency_unavailable_count": 2,
        "p50_wall_ms": 30,
        "p95_wall_ms": 2000,
        "debt_candidate_count": 5,
        "recall_at_packet": 3.5 / 5,
        "scent_coverage": None,
    }
    assert {name: suite["summary"][name] for name in expected} == expected
    assert suite["route_type_metrics"]["search"]["p50_wall_ms"] == 2000
    debt = {each.pop("debt_id"): each for each in suite["debt"]}
    assert debt["sufficiency:miss"] == {
        "debt_class": "sufficiency_debt",
        "repair_class": "missing_id",
        "missing_expected_artifacts": ["b"],
        "forbidden_first_route_hits": [],
    }
    assert debt["latency:slow"] == {
        "debt_class": "latency_debt",
        "wall_ms": 2000,
        "latency_budget_ms": 1500,
        "latency_status": "fail",
    }
    assert debt["sufficiency:silent"]["repair_class"] == "no_packet"
    assert debt.keys() - {"sufficiency:miss", "latency:slow", "sufficiency:silent"} == {
        "sufficiency:late",
        "latency:late",
    }


def found(result):
    return [(finding["kind"], finding["status"]) for finding in result.findings]


@pytest.mark.parametrize(
    ("task", "packet", "kind"),
    [
        ({"expected_artifacts": []}, {}, "nothing_asked"),
        ({"forbidden_first_routes": ["grep"]}, {"selected_artifacts": ["a"]}, "no_first_command"),
    ],
)
def test_missing_evidence_has_a_kind(task, packet, kind):
    assert found(judge(task, wall_ms=1, **packet)) == [(kind, "unavailable")]


@pytest.mark.parametrize("asked", ["scent_terms", "forbidden_first_routes"])
def test_a_term_or_a_route_alone_is_something_asked(asked):
    task = {"expected_artifacts": [], asked: ["cue"]}
    assert judge(task, summary="cue", first_contact_command="ls").passed


def test_each_latency_finding_names_its_policy_and_the_worst_stands():
    def latency(**packet):
        result = judge(**packet)
        findings = [f for f in result.findings if f["axis"] == "latency"]
        return result.latency_status, [(f["policy"], f["kind"]) for f in findings]

    assert latency() == ("unavailable", [])
    assert latency(task={"latency_budget_ms": 9}) == ("unavailable", [("budget", "no_wall_ms")])
    assert latency(wall_ms=9000) == ("fail", [("budget", "over_budget")])
    assert latency(wall_ms=9000, timed_out=True) == (
        "timeout",
        [("deadline", "timeout"), ("budget", "over_budget")],
    )


def test_max_selected_allows_its_limit_and_no_more():
    harness = Harness(policies=[{"use": "max_selected", "limit": 2}])
    assert found(judge(None, harness, selected_artifacts=["a", "b"])) == []
    over = judge(None, harness, selected_artifacts=["a", "b", "c"])
    assert found(over) == [("too_many_selected", "fail")]


@pytest.mark.parametrize(
    ("prompt", "packet", "missing"),
    [
        ("Find the cue", {"summary": " Find the cue ", "title": "cue"}, []),
        ("Find the cue?", {"summary": "find  the cue"}, ["cue"]),
        ("Find the cue", {"selected_rows": [{"reason": "for find the cue"}]}, ["cue"]),
        ("cue", {"summary": "Cue"}, ["cue"]),
        ("cue", {"summary": "where a cue is read"}, []),
        ("cue", {"summary": "cue", "selected_artifacts": ["cue.py"]}, []),
        ("Find the cue", {"summary": "You said: find the CUE."}, ["cue"]),
        ("Find the cue", {"summary": "cFind the cueue"}, ["cue"]),
        ("Find the cue", {"summary": "Find the cue: the cue is here"}, []),
        ("", {"title": "cue"}, []),
    ],
)
def test_an_echo_of_the_prompt_is_no_scent(prompt, packet, missing):
    task = {"expected_artifacts": [], "scent_terms": ["cue"], "task_prompt": prompt}
    result = judge(task, **packet)
    assert (result["missing_scent_terms"], result["scent_coverage"]) == (missing, 1 - len(missing))
    assert judge(task, Harness(policies=[PLECTIS_SCENT]), **packet)["scent_coverage"] == 1


@pytest.mark.parametrize(
    ("term", "packet", "shown"),
    [
        ("lock", {"summary": "a code block"}, False),
        ("lock", {"summary": "a locksmith"}, False),
        ("lock", {"summary": "a block, and a lock."}, True),
        ("lock", {"selected_artifacts": ["src/file_locks.py"]}, True),
        ("lock", {"selected_artifacts": ["src/FileLockTest.java"]}, True),
        ("FileLock", {"title": "the filelock module"}, True),
        ("sha", {"title": "sha256"}, True),
        ("rate limit", {"title": "the rate\n  limit"}, True),
        ("c++", {"title": "c++17"}, True),
        ("缓存", {"title": "清除缓存文件"}, True),
        ("lock", {"first_contact_command": "grep -r lock ."}, False),
    ],
)
def test_scent_is_a_whole_word_that_the_router_found(term, packet, shown):
    result = judge({"expected_artifacts": [], "scent_terms": [term]}, **packet)
    assert (result.passed, result["scent_coverage"]) == (shown, int(shown))


@pytest.mark.parametrize(
    ("options", "coverage"),
    [({}, 0.5), ({"match": "substring"}, 1), ({"fields": ["title"]}, 0)],
)
def test_scent_coverage_follows_the_policy(options, coverage):
    harness = Harness(extra_policies=[{"use": "scent", **options}])
    result = judge({"scent_terms": ["lock", "code"]}, harness, summary="a code block")
    assert (result["scent_coverage"], result["scent_status"] == "pass") == (coverage, coverage == 1)


def test_an_echo_is_no_fault_where_no_term_is_asked_for():
    harness = Harness(policies=[{"use": "scent", "echo": False}])
    assert judge({"task_prompt": "find it"}, harness, summary="find it").passed


@pytest.mark.parametrize(
    ("route", "command", "hit"),
    [
        ("rg", "rg", True),
        ("rg", "xrg y", False),
        ("rg", "rgx y", False),
        ("-r", "ls-r", True),
        ("-r", "ls -rx", False),
        ("src/", "ls src/a", True),
        ("a.b", "axb a.bc", False),
        ("rg", "git merge-base a b", False),
        ("grep", "mcp__code__grep_search x", True),
        ("grep", "Grep pattern=x", True),
        ("grep -r", "grep  -r x", True),
        ("grep  -r", "GREP\t-r x", True),
        ("grep -r", "grep \\\n  -r x", True),
        ("grep -r", "grep -nr x", True),
        ("grep -r", "grep -rn x", True),
        ("grep -r", "grep -n x", False),
        ("git branch -D", "git branch -d x", False),
        ("搜索", "请搜索文件", True),
    ],
)
def test_a_forbidden_route_is_whole_words_in_any_spacing_and_case(route, command, hit):
    result = judge({"forbidden_first_routes": [route]}, first_contact_command=command)
    assert result["forbidden_first_route_hits"] == [route] * hit


def with_policy(function, **options):
    class Plugin:
        @hookimpl
        def navfit_policies(self):
            yield Policy("mine", function, **options)

    return Harness(plugins=[Plugin()], policies=["mine"])


@pytest.mark.parametrize(
    ("need", "task", "packet"),
    [
        ("title", {}, {"title": "x"}),
        ("task_prompt", {"task_prompt": "x"}, {}),
        ("scent_coverage", {"scent_terms": ["x"]}, {}),
    ],
)
def test_a_policy_runs_only_with_the_field_or_measure_that_it_needs(need, task, packet):
    harness = with_policy(lambda trial: Finding(trial.task.task_id, "ran"), needs=[need])
    assert found(judge(None, harness)) == [(f"no_{need}", "unavailable")]
    assert found(judge(task, harness, **packet)) == [("t", "fail")]


@pytest.mark.parametrize(
    ("statuses", "status"),
    [
        (["warning"], "pass"),
        (["exempt"], "unavailable"),
        (["timeout"], "fail"),
        (["fail", "warning", "unavailable"], "fail"),
    ],
)
def test_the_worst_of_a_policys_findings_stands(statuses, status):
    findings = [Finding("k", "m", status=each) for each in statuses]
    result = judge(None, with_policy(lambda trial: findings))
    assert (result.sufficiency_status, found(result)) == (status, [("k", s) for s in statuses])


@pytest.mark.parametrize(
    "finding", [Finding(1, "m"), Finding("k", None), Finding("k", "m", missing="abc")]
)
def test_a_malformed_finding_is_the_plugins_fault(finding):
    with pytest.raises(PluginError, match=r"'mine'.*returned Finding"):
        judge(None, with_policy(lambda trial: finding))


def test_findings_stay_with_their_task_beside_one_with_no_packet(navfit, write):
    write("rows.jsonl", [{"task": row("silent")["task"]}, row("ok"), row("miss", "b")])
    tasks = navfit("run", "rows.jsonl", "--json").suite["tasks"]
    assert [
        [(f["policy"], f["kind"]) for f in task["findings"] if f["axis"] == "sufficiency"]
        for task in tasks
    ] == [[("packet", "no_packet")], [], [("ids", "missing_id")]]


def test_a_policy_may_need_what_the_packet_derives():
    assert judge(None, with_policy(lambda trial: None, needs=["selected"])).passed


def test_ids_that_were_not_recorded_are_not_missing():
    trial = Trial(RouteTask("t", ("a",)), RoutePacket(selected_artifacts=Unrecorded()))
    trial.measures = {"missing_expected_artifacts": ["a"]}
    finding = ids(trial)
    assert (finding.kind, finding.status, finding.missing) == ("ids_unrecorded", "unavailable", ())


def test_findings_say_how_much_is_wrong():
    def over(task, took):
        return budget(Trial(task, RoutePacket(wall_ms=took))).amount

    assert over(RouteTask("t", ("a",), latency_budget_ms=1500), 6000) == 4
    assert over(RouteTask("t", ("a",), latency_budget_ms=0), 1) > 2
    assert over(RouteTask("t", ("a",)), 6000) is None
    assert RouteTask("t", ("a",)).latency_budget_ms == 1500
    failed = Trial(None, RoutePacket(timed_out=True, error="down"))
    assert timeout(failed).unanswered and error(failed).unanswered
    many = Trial(None, None, measures={"selected_artifact_count": 900})
    assert max_selected(many, limit=3).amount == 900


def test_a_task_object_keeps_its_budget():
    task = RouteTask("t", ("a",), latency_budget_ms=5)
    assert HARNESS.evaluate(task, RoutePacket(wall_ms=6)).latency_status == "fail"


def test_scores_are_kept_and_the_lists_order_stands():
    result = judge(selected_artifacts=["b", "a", "b"], scores=[0.1, 0.9, 0.3])
    assert (result["scores"], result["expected_ranks"]) == ([0.1, 0.9, 0.3], {"a": 2})
    with pytest.raises(InputError, match="1 number for 2 selected ids"):
        judge(selected_artifacts=["b", "a"], scores=[0.1])


@pytest.mark.parametrize(("task", "said"), [({}, False), ({"latency_budget_ms": 50}, True)])
def test_nothing_is_said_of_time_or_scent_unless_a_task_asks(navfit, write, task, said):
    write("rows.jsonl", [row("t", selected="x", task=task)])
    shown = navfit("run", "rows.jsonl").out
    assert ("latency" in shown, "wall_ms" in shown, "scent" in shown) == (said, said, False)
