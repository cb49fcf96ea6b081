"""Real regressions, each of a kind that is easy to let through."""

import json
import shutil
from pathlib import Path

import pytest

from tests.rows import SIGNIFICANT, blamed, checks, config, failed_checks, many, row

OK = row("ok")


@pytest.fixture
def queries(navfit, write):
    """Accepts `count` queries that are all found, and runs with the first `lost` of them lost."""

    def run(count, lost, judge_junk=False):
        qrels = [f"q{n} 0 d 1\n" for n in range(count)]
        write("qrels.txt", "".join(qrels))
        write("run.txt", "".join(f"q{n} Q0 d 1 1 r\n" for n in range(count)))
        navfit("run", "qrels.txt", "run.txt", "--sink", "json=old.json")
        junk = [f"q{n} 0 junk 0\n" for n in range(lost if judge_junk else 0)]
        write("qrels.txt", "".join(qrels + junk))
        found = ["junk" if n < lost else "d" for n in range(count)]
        write("run.txt", "".join(f"q{n} Q0 {id_} 1 1 r\n" for n, id_ in enumerate(found)))
        return navfit("run", "qrels.txt", "run.txt", "--baseline", "old.json", "--json")

    return run


def differences(result):
    return {each["figure"]: each for each in result.suite["comparison"]["differences"]}


class TestAnEditHidesNothing:
    def test_judging_the_junk(self, queries):
        result = queries(12, 11, judge_junk=True)
        assert (result.status, result.suite["verdict"]) == (1, "fail")
        assert differences(result)["AP"]["after"] == pytest.approx(1 / 12)

    @pytest.mark.parametrize(
        "edit",
        [
            {"task_prompt": "mended"},
            {"latency_budget_ms": 9},
            {"expected_artifacts": ["a", "new"]},
            {"scent_terms": ["new"]},
        ],
    )
    def test_mending_a_task(self, against, edit):
        after = [row(f"t{n}", selected="", task=edit) for n in range(3)] + many((), 10)[3:]
        gate = "gate = { pass_rate = 0.6, max_drop = { pass_rate = 0.0 } }"
        result = against(many((), 10), after, gate)
        assert failed_checks(result) == ["max_drop:pass_rate", "baseline"]
        assert (differences(result)["pass_rate"]["after"], result.status) == (0.7, 1)
        assert result.suite["comparison"]["counts"]["broken"] == 3

    def test_a_miss_that_the_edit_added_is_judged_as_new(self, against):
        before, after = many((), 10), [row("t0", "ab"), *many((), 10)[1:]]
        result = against(before, after, "gate.pass_rate = 0.5")
        assert (result.status, result.suite["comparison"]["counts"]["redefined"]) == (0, 1)
        assert failed_checks(against(before, after)) == ["tasks"]

    @pytest.mark.parametrize("selected", ["q", "qrstx"])
    @pytest.mark.parametrize(
        ("asked", "widened"),
        [
            ({"expected_any": [["x", "y"]]}, {"expected_any": [["x", "y", "z"]]}),
            ({"expected_artifacts": ["x"]}, {"expected_any": [["x", "x2"]]}),
            ({"expected_artifacts": ["x"]}, {"expected_artifacts": ["x*"]}),
        ],
    )
    def test_widening_a_need(self, against, asked, widened, selected):
        before, gate = [OK, row("t", "", "x", asked)], "gate.pass_rate = 0.5"
        assert against(before, [OK, row("t", "", selected, widened)], gate).status == 1
        assert against(before, [OK, row("t", "", "x", widened)], gate).status == 0

    @pytest.mark.parametrize(
        ("before", "after", "change"),
        [
            (row("t", "a", "a"), row("t", "b", "x"), "broken"),
            (row("t", "am", "a"), row("t", "bm", "x"), "worse"),
            (row("t", "ac", "ac"), row("t", "bd", "bx"), "broken"),
            (row("t", "am", "a"), row("t", "bn", "b"), "redefined"),
            (row("t", "a", "a"), row("t", "b", "a"), "redefined"),
            (row("t", ["src/*"], ["src/a"]), row("t", "b", ["src/a"]), "redefined"),
            (row("t", "ac", "ac"), row("t", "c", "cx"), "redefined"),
        ],
    )
    def test_renaming_a_need_that_is_then_lost(self, against, before, after, change):
        others = many(())
        result = against([*others, before], [*others, after], "gate.pass_rate = 0.5")
        assert [each["change"] for each in result.suite["comparison"]["changes"]] == [change]
        assert result.status == (change != "redefined")

    def test_renaming_a_need_that_falls_in_rank(self, against):
        assert against([row("t", "a", "axy")], [row("t", "b", "bxy")]).status == 0
        result = against([row("t", "a", "axy")], [row("t", "b", "xyb")])
        assert failed_checks(result) == ["tolerance:RR"]

    def test_expecting_more_beside_a_longer_packet(self, against):
        result = against([row("t", "x", "x")], [row("t", "xy", ["x", "y", *map(str, range(200))])])
        assert failed_checks(result) == ["tolerance:precision_at_packet"]

    def test_an_edit_does_not_hide_a_fall_in_rank(self, against):
        result = against([row("t", "a", "axy")], [row("t", "ay", "xya")])
        assert "tolerance:RR" in failed_checks(result)


ROUTES = {"forbidden_first_routes": ["find /", "rm -rf"]}
LIMIT = 'extra_policies = [{ use = "max_selected", limit = 3 }]'


def selecting(count):
    return row("t", selected=["a", *(f"x{n}" for n in range(count - 1))])


def repeated(*right):
    return [row("t", selected="a" if each else "x") for each in right]


@pytest.mark.parametrize(
    ("before", "after", "lines", "reason"),
    [
        (
            [row("t", task=ROUTES, first_contact_command="find / -name a")],
            [row("t", task=ROUTES, first_contact_command="rm -rf build; find / -name a")],
            [],
            "now also has rm -rf",
        ),
        ([selecting(4)], [selecting(900)], [LIMIT], "too_many_selected grew from"),
        (repeated(1, 1, 1, 0), repeated(0, 0, 0, 0), ["repeats = true"], "fails 100% of its"),
        (repeated(1, 1, 1, 0), repeated(1, 0, 1, 0), ["repeats = true"], "fails 50% of its"),
        (
            [row("t", "ab", "a"), row("t", "ab", "")],
            [row("t", "ab", ""), row("t", "ab", "")],
            ["repeats = true"],
            "a is wrong in 100% of its repeats, and was in 50%",
        ),
        (
            [row("t", task=ROUTES, first_contact_command="find / a")] * 2,
            [row("t", task=ROUTES, first_contact_command=c) for c in ("rm -rf a", "find / a")],
            ["repeats = true"],
            "now also has rm -rf",
        ),
    ],
)
def test_known_debt_may_not_grow(navfit, write, before, after, lines, reason):
    write("navfit.toml", config(*lines))
    write("rows.jsonl", [OK, *before])
    navfit("accept")
    write("old.json", navfit("run", "--json").out)
    write("rows.jsonl", [OK, *after])
    for flags in ([], ["--no-baseline"], ["--baseline", "old.json"]):
        result = navfit("run", "--json", *flags)
        assert (result.status, blamed(result.suite)) == (1, ["t"])
        assert reason in result.suite["failures"][0]["reason"]
    assert result.suite["comparison"]["counts"]["worse"] == 1


@pytest.mark.parametrize(("count", "lost"), [(9, 8), (50, 8), (6, 6)])
def test_a_collapse_is_significant_however_many_figures_show_it(queries, count, lost):
    result = queries(count, lost)
    assert (result.status, result.suite["verdict"]) == (1, "fail")
    assert differences(result)["AP"]["p_corrected"] == 2 / 2**lost


def test_a_fall_that_the_tasks_cannot_tell_from_chance_has_no_verdict(queries, navfit):
    result = queries(50, 3)
    assert (result.status, result.suite["verdict"]) == (1, "no_verdict")
    message = result.suite["checks"][1]["message"]
    assert message.startswith("nDCG@10 fell 0.06, and may have fallen 0.1")
    assert "tasks would tell" in message and "navfit accept" in message


def test_a_fall_whose_interval_is_within_the_tolerance_passes(queries):
    assert queries(200, 2).suite["verdict"] == "pass"


@pytest.mark.parametrize("failure", [{"error": "boom"}, {"timed_out": True}])
@pytest.mark.parametrize("count", [1, 6])
def test_a_new_error_is_a_regression_in_every_mode(against, failure, count):
    after = [row(f"t{n}", **failure) for n in range(count)] + many((), 10)[count:]
    result = against(many((), 10), after, SIGNIFICANT)
    assert (result.suite["verdict"], len(blamed(result.suite))) == ("fail", count)
    assert result.suite["comparison"]["unanswered_after"] == count


@pytest.mark.parametrize("lines", [[], ['metrics = ["RR"]'], ["gate.pass_rate = 0.5"]])
@pytest.mark.parametrize(
    ("selected", "figure"),
    [
        ([*map(str, range(4998)), "f1.py", "z"], "RR"),
        (["f1.py", *map(str, range(4999))], "precision_at_packet"),
        (["x", "f1.py"], "RR"),
    ],
)
def test_a_figure_regresses_though_every_task_passes(against, lines, selected, figure):
    result = against([row("t", ["f1.py"], ["f1.py", "x"])], [row("t", ["f1.py"], selected)], *lines)
    assert (result.status, checks(result.suite)[f"tolerance:{figure}"]) == (1, False)


def test_the_tolerance_is_a_quarter_of_a_small_figure_and_max_drop_replaces_it(against):
    before, after = [selecting(20)], [selecting(30)]
    assert failed_checks(against(before, after)) == ["tolerance:precision_at_packet"]
    assert against(before, [selecting(26)]).status == 0
    assert against(before, after, "gate.max_drop.precision_at_packet = 0.02").status == 0


@pytest.mark.parametrize("packet", [{"timed_out": True}, {"error": "boom"}, None])
@pytest.mark.parametrize("lines", [[], ["gate.pass_rate = 0"], [SIGNIFICANT]])
def test_a_router_that_never_answered_never_passes(against, navfit, packet, lines):
    rows = [row(name, **packet) if packet else {"task": row(name)["task"]} for name in "ab"]
    assert "answered" in failed_checks(against(rows, rows, *lines))
    navfit("accept").refused("the router answered no task")
    assert not Path("navfit-baseline.jsonl").exists()


def test_a_baseline_that_answered_nothing_is_no_standard(against, navfit):
    result = against([row(name, error="401") for name in "ab"], [row("a"), row("b")])
    assert (result.status, result.suite["verdict"]) == (1, "no_verdict")
    assert "an error, a timeout or no packet in 2 tasks of the baseline" in (
        navfit("run", "--baseline", "old.json").out
    )


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        (
            many((), 3, wall_ms=20) + [row(f"u{n}", timed_out=True) for n in range(7)],
            ["gate.max.p50_wall_ms = 100"],
        ),
        (
            many((), 3, wall_ms=20) + [row(f"u{n}", timed_out=True, wall_ms=50) for n in range(7)],
            ["gate.max.p50_wall_ms = 100"],
        ),
        ([row("u", wall_ms=5), *many((), 49)], ["gate.max.p95_wall_ms = 100"]),
        ([row("u", wall_ms=5), *many((), 49)], ["gate.max.latency_fail_count = 3"]),
        (
            [row("t", wall_ms=ms) for ms in (10, 10, 10, 10, 3000)],
            ["repeats = 5", "gate.max.p95_wall_ms = 800"],
        ),
        (
            [row("t", wall_ms=10), row("t"), row("t")],
            ["repeats = 3", "gate.max.p50_wall_ms = 800"],
        ),
    ],
)
def test_a_bound_on_time_counts_the_slow_and_the_untimed(navfit, write, rows, lines):
    write("navfit.toml", config("gate.pass_rate = 0", *lines))
    write("rows.jsonl", rows)
    result = navfit("run", "--json")
    assert (result.suite["verdict"], failed_checks(result)[0][:4]) == ("fail", "max:")
    write("old.json", result.out)
    assert navfit("compare", "old.json", "old.json").status == 1


def test_a_bound_on_time_holds_where_the_untimed_could_not_break_it(navfit, write):
    write("navfit.toml", config("gate.max.p95_wall_ms = 100"))
    write("rows.jsonl", [row("u"), *many((), 49, wall_ms=5)])
    assert navfit("run").status == 0


@pytest.mark.parametrize(
    ("budget", "before", "after", "status"),
    [
        (100, 20, 60000, 1),
        (100, 20, 201, 1),
        (100, 20, 200, 0),
        (100, 150, 250, 0),
        (None, 20, 60000, 0),
    ],
)
def test_twice_a_written_budget_is_a_regression(navfit, write, budget, before, after, status):
    task = {"latency_budget_ms": budget} if budget else {}
    write("navfit.toml", config())
    write("rows.jsonl", [row("t", task=task, wall_ms=before)])
    navfit("accept")
    write("old.json", navfit("run", "--json").out)
    write("rows.jsonl", [row("t", task=task, wall_ms=after)])
    assert navfit("run").status == navfit("run", "--baseline", "old.json").status == status


@pytest.mark.parametrize("stored", [True, False], ids=["report", "committed"])
@pytest.mark.parametrize(
    ("start", "edit"),
    [
        ("manifest-regressed.json", None),
        ("manifest.json", None),
        ("manifest.json", {"cache": "uncontrolled"}),
    ],
)
def test_discovery_may_not_withdraw_evidence(navfit, write, root, tmp_path, start, edit, stored):
    shutil.copytree(root / "fixtures/discovery", tmp_path, dirs_exist_ok=True)
    lines = Path("navfit.toml").read_text().splitlines()
    write("navfit.toml", "\n".join(x for x in lines if not x.startswith(("require =", "gate ="))))
    write("manifest.json", manifest := json.loads(Path(start).read_text()))
    navfit(*(["run", "--sink", "json=old.json"] if stored else ["accept"]), "-s", "harbour")
    (seen,) = [each for each in manifest["observations"] if each["layer"] == "normalization"]
    if edit:
        seen |= edit | {"measurements": seen["measurements"] | {"latencyMs": 90000}}
    else:
        manifest["observations"].remove(seen)
    write("manifest.json", manifest)
    result = navfit("run", "-s", "harbour", "--json", *["--baseline", "old.json"] * stored)
    assert (result.status, blamed(result.suite)) == (1, ["shops/tern-books/normalization"])


def test_timings_lost_in_some_repeats_are_lost_evidence(navfit, write):
    write("navfit.toml", config("repeats = true"))
    write("rows.jsonl", [row("t", wall_ms=50)] * 3)
    navfit("accept")
    write("rows.jsonl", [row("t", wall_ms=50), row("t"), row("t")])
    assert navfit("run", "--json").suite["comparison"]["counts"]["evidence_lost"] == 1


def test_a_worse_task_is_listed_under_the_finding_that_grew(against):
    before = row("t", "b", task=ROUTES, first_contact_command="find / a")
    after = row("t", "b", task=ROUTES, first_contact_command="find / a; rm -rf b")
    assert against([before], [after]).suite["failures"][0]["kind"] == "forbidden_route"


def test_a_ban_is_not_lost_to_a_space(navfit, write):
    rows = [row("t", "a", "af", {"forbidden_artifacts": ["f "]})]
    assert navfit("run", write("rows.jsonl", rows)).status == 1
    sheet = "task_id,expected_artifacts,selected_artifacts,forbidden_artifacts\nt,a,a,rm_a rm_b\n"
    navfit("run", write("rows.csv", sheet)).refused("one item or several")


class TestAWrittenGateIsApplied:
    @pytest.mark.parametrize("gate", ["gate.max_drop.RR = 0.01", "gate.min.RR = 0.98"])
    def test_by_compare(self, navfit, write, gate):
        write("a.jsonl", many((), 20, selected_artifacts=list("axyz")))
        write(
            "b.jsonl",
            [row("t0", selected="xyza"), *many((), 20, selected_artifacts=list("axyz"))[1:]],
        )
        suites = [config(gate, path=f"{name}.jsonl").replace('"s"', f'"{name}"') for name in "ab"]
        write("navfit.toml", "".join(suites))
        assert navfit("compare", "a", "b").status == 1
        for name in "ab":
            navfit("run", "-s", name, "--sink", f"json={name}.json")
        assert navfit("compare", "a.json", "b.json").status == 1
        assert navfit("compare", "b.json", "a.json").status == 0

    def test_to_the_number_of_repeats(self, navfit, write):
        write("navfit.toml", config("repeats = 5"))
        write("rows.jsonl", [row("t")])
        result = navfit("run", "--json")
        assert (result.status, result.suite["failures"][0]["kind"]) == (1, "missing_repeats")

    @pytest.mark.parametrize("flags", [[], ["--no-baseline"]])
    def test_to_an_expiry_under_a_pass_rate(self, navfit, write, flags):
        write("navfit.toml", config("gate.pass_rate = 0.5"))
        write("rows.jsonl", [OK, row("t", "b")])
        navfit("accept")
        write("navfit-debt.toml", Path("navfit-debt.toml").read_text() + "expires = 2020-01-01\n")
        result = navfit("run", "--json", *flags)
        assert (result.status, blamed(result.suite)) == (1, ["t"])

    def test_or_there_is_no_verdict(self, navfit, write):
        write("navfit.toml", config("gate.max_drop.RR = 0.01"))
        write("rows.jsonl", [OK])
        result = navfit("run", "--json")
        assert (result.status, result.suite["verdict"]) == (1, "no_verdict")
        assert (navfit("accept").status, navfit("run").status) == (0, 0)
        assert navfit("run", "--no-baseline").status == 1

    @pytest.mark.parametrize("renamed", [1, 2])
    @pytest.mark.parametrize("flags", [[], ["--baseline", "old.json"]])
    def test_to_a_suite_that_was_renamed(self, navfit, write, flags, renamed):
        def suites(*names):
            each = config("gate.pass_rate = 0.3")
            write("navfit.toml", "".join(each.replace('"s"', f'"{name}"') for name in names))

        suites("a", "b")
        write("rows.jsonl", many((), 40))
        navfit("accept")
        navfit("run", "--sink", "json=old.json")
        suites("x", "y" if renamed == 2 else "b")
        write("rows.jsonl", many({0}, 40))
        result = navfit("run", "-s", "x", "--json", *flags)
        assert result.suite["verdict"] == ("fail" if renamed == 1 else "no_verdict")


def test_a_bound_that_holds_by_the_luck_of_ties_has_no_verdict(navfit, write):
    write("qrels.txt", "q 0 z.py 1\n")
    write("run.txt", "".join(f"q Q0 {id_} 1 0 r\n" for id_ in ("a.py", "b.py", "z.py")))
    suite = '[[suite]]\nname = "s"\ntasks = "qrels.txt"\npackets = "run.txt"\ngate.min.RR = '
    write("navfit.toml", suite + "0.9")
    result = navfit("run", "--json")
    assert (result.status, result.suite["verdict"]) == (1, "no_verdict")
    write("navfit.toml", suite + "0.3")
    assert navfit("run").status == 0


class TestAHarmlessChange:
    def test_adding_a_metric_or_dropping_one(self, against):
        rows = [OK, row("t", "b")]
        added = against(rows, rows, after_lines=['metrics = ["nDCG@5"]'])
        assert added.status == 0 and "nDCG@5" not in differences(added)
        assert against(rows, rows, 'metrics = ["nDCG@5"]', after_lines=[]).status == 0

    def test_a_new_first_metric_does_not_decide(self, queries, navfit):
        queries(9, 0)
        result = navfit("run", "qrels.txt", "run.txt", "--baseline", "old.json", "-mP@3", "--json")
        assert (result.status, result.suite["comparison"]["deciding"]) == (0, "nDCG@10")

    def test_retiring_a_task(self, against):
        before = [OK, row("old", "b")]
        assert against(before, [OK]).status == 1
        result = against(before, [OK], 'retired = ["old"]')
        assert (result.status, result.suite["comparison"]["counts"]["retired"]) == (0, 1)

    @pytest.mark.parametrize(
        "edit",
        [
            {"latency_budget_ms": 2000},
            {"task_prompt": "mended"},
            {"expected_artifacts": ["a", "b"]},
        ],
    )
    @pytest.mark.parametrize("failure", [{}, {"error": "boom"}])
    def test_an_edit_that_cannot_bear_on_a_known_miss(self, against, edit, failure):
        before, after = row("t", "b", **failure), row("t", "b", task=edit, **failure)
        assert against([OK, before], [OK, after]).status == 0

    def test_judging_more_documents_relevant(self, queries, navfit, write):
        queries(12, 0)
        more = "".join(f"q{n} 0 unseen 1\n" for n in range(11))
        write("qrels.txt", Path("qrels.txt").read_text() + more)
        result = navfit("run", "qrels.txt", "run.txt", "--baseline", "old.json")
        assert result.status == 0 and "11 tasks redefined to ask for other things" in result.err

    def test_another_policy_is_named(self, against):
        result = against([OK], [OK], after_lines=[LIMIT])
        assert result.status == 0
        assert "the policy max_selected was added" in result.suite["checks"][-1]["message"]

    def test_a_forbidden_route_inside_a_word(self, navfit, write):
        task = {"forbidden_first_routes": ["rg"]}
        rows = write(
            "rows.jsonl", [row("t", task=task, first_contact_command="git merge-base a b")]
        )
        assert navfit("run", rows).status == 0
