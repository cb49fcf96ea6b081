import attrs
import pytest

from navfit_core import Harness
from navfit_core.gate.bounds import check_bounds
from navfit_core.model.gate import Gate
from tests.rows import config, failed_checks, row

ROWS = [row("a", wall_ms=100), row("b", wall_ms=9000), row("c", "ab", wall_ms=5), row("d", "")]


@pytest.fixture
def gate(navfit, write):
    def run(*lines, rows=ROWS):
        write("rows.jsonl", rows)
        write("navfit.toml", config("[suite.gate]", *lines))
        return navfit("run", "--json")

    return run


@pytest.mark.parametrize(
    ("lines", "failed"),
    [
        ([], ["tasks"]),
        (["pass_rate = 0.5"], []),
        (["pass_rate = 0.51"], ["pass_rate"]),
        (["max.p50_wall_ms = 100"], ["tasks"]),
        (["pass_rate = 0", "max.p95_wall_ms = 9000"], ["max:p95_wall_ms"]),
        (["pass_rate = 0", "max.p95_wall_ms = 8999"], ["max:p95_wall_ms"]),
        (["pass_rate = 0", "min.p95_wall_ms = 9000"], []),
        (["pass_rate = 0", "min.recall_at_packet = 0.84"], ["min:recall_at_packet"]),
        (["pass_rate = 0", "min.recall_at_packet = 0.63"], ["min:recall_at_packet"]),
        (["pass_rate = 0", "min.recall_at_packet = 0.62"], []),
        (["pass_rate = 0", "max.latency_fail_count = 0"], ["max:latency_fail_count"]),
    ],
)
def test_what_fails_a_run(gate, lines, failed):
    result = gate(*lines)
    assert (failed_checks(result), result.status) == (failed, 1 if failed else 0)


def test_latency_debt_alone_does_not(gate):
    assert gate(rows=ROWS[:2]).status == 0


def test_an_unavailable_task_does(gate):
    result = gate(rows=[ROWS[0], ROWS[3]])
    assert result.status == 1
    assert [task["fails_run"] for task in result.suite["tasks"]] == [False, True]


@pytest.mark.parametrize("side", ["min", "max"])
def test_a_bound_on_an_unavailable_figure_fails_and_says_why(gate, side):
    result = gate(f"{side}.p95_wall_ms = 800", rows=[row("a")])
    assert result.status == 1
    assert "p95_wall_ms is unavailable" in result.suite["checks"][-1]["message"]


def test_a_bound_is_not_missed_by_rounding(gate):
    rows = [row(str(n), "abcdefghij", "abcdefghij"[:n]) for n in (1, 7)]
    assert gate("pass_rate = 0", "min.recall_at_packet = 0.4", rows=rows).status == 0
    rows = [row(str(n), selected="a" if n < 7 else "") for n in range(100)]
    assert gate("pass_rate = 0.07", rows=rows).status == 0


def test_a_bound_takes_any_spelling_of_its_metric(navfit, write):
    write("rows.jsonl", [row("a", selected="xa")])
    write("navfit.toml", config('metrics = ["RR"]', "gate.min.recip_rank = 0.6"))
    assert failed_checks(navfit("run", "--json")) == ["min:RR"]


def test_a_bound_on_no_figure_is_refused(gate):
    gate("max.p95_wal_ms = 1").refused("navfit.toml:5", "did you mean 'p95_wall_ms'")
    gate("max_drop.recal = 1").refused("max_drop.recal")


def test_the_worst_failures_come_first(gate):
    rows = [row("blank", ""), row("one", "ab"), row("three", "abcd"), row("also", "ab")]
    assert [f["task_id"] for f in gate(rows=rows).suite["failures"]] == [
        "three",
        "one",
        "also",
        "blank",
    ]


def test_no_slow_task_among_none_timed_is_no_pass(gate):
    assert failed_checks(gate("max.latency_fail_count = 0", rows=[row("a")])) == [
        "max:latency_fail_count"
    ]


def test_a_bound_says_when_only_some_tasks_have_its_figure(gate):
    result = gate("pass_rate = 0", "max.p50_wall_ms = 100")
    assert result.suite["checks"][-1]["message"].endswith("(only 3 of 4 tasks have it)")


def test_each_bound_is_a_check_of_its_own(gate):
    bounds = ["pass_rate = 0.5", "min.task_count = 4", "max.p50_wall_ms = 100"]
    result = gate(*bounds, "max_drop.pass_rate = 0", "max_drop.recall_at_packet = 0")
    assert [(check["name"], check["passed"]) for check in result.suite["checks"]] == [
        ("pass_rate", True),
        ("min:task_count", True),
        ("max:p50_wall_ms", True),
        ("max_drop:pass_rate", False),
        ("max_drop:recall_at_packet", False),
    ]
    assert result.json["verdict"] == "no_verdict"


def test_under_a_pass_rate_misses_are_shown_and_no_task_is_blamed(gate):
    suite = gate("pass_rate = 0.5").suite
    assert [failure["task_id"] for failure in suite["failures"]] == ["c", "d"]
    assert not any(task["fails_run"] for task in suite["tasks"])


@pytest.mark.parametrize("figure", ["latency_pass_count", "latency_fail_count"])
def test_a_latency_count_needs_one_timed_task(gate, figure):
    bound = f"max.{figure} = 1"
    assert failed_checks(gate(bound, rows=[row("a")])) == [f"max:{figure}"]
    assert gate(bound, rows=[row("a"), row("b", wall_ms=1)]).status == 0


@pytest.mark.parametrize(
    ("took", "bound", "status"),
    [(1e6 + 1e-7, 1e6, 0), (1e6 + 1e-5, 1e6, 1), (0.5e-12, 0, 0), (1.5e-12, 0, 1)],
)
def test_the_allowance_for_rounding_grows_with_the_bound(gate, took, bound, status):
    assert gate(f"max.p50_wall_ms = {bound}", rows=[row("a", wall_ms=took)]).status == status


def test_a_bound_on_what_is_not_a_number_is_refused(gate):
    gate("min.nothing = 1").refused("navfit.toml:5", "gate.min.nothing")
    gate("max_drop.task_count = 1").refused("navfit.toml:5", "gate.max_drop.task_count")


def test_the_tasks_check_counts_the_misses(gate):
    assert gate().suite["checks"] == [
        {
            "name": "tasks",
            "passed": False,
            "message": "2 of 4 tasks not sufficient",
            "undecided": False,
        }
    ]
    assert gate(rows=ROWS[:2]).suite["checks"] == [
        {"name": "tasks", "passed": True, "message": "2 of 2 tasks sufficient", "undecided": False}
    ]


def test_a_bound_counts_the_tasks_behind_its_own_figure(gate):
    result = gate("max.p50_wall_ms = 100", rows=[row("a", wall_ms=1), row("b")])
    assert result.suite["checks"][-1]["message"].endswith("(only 1 of 2 tasks have it)")


@pytest.mark.parametrize(
    ("status", "passed", "verdict"), [("warning", True, "pass"), ("exempt", None, "measured")]
)
def test_a_warning_or_an_exemption_is_no_failure_and_no_debt(
    navfit, write, status, passed, verdict
):
    write(
        "checks.py",
        "from navfit_core import Finding, Policy, hookimpl\n"
        "@hookimpl\ndef navfit_policies():\n"
        f"    yield Policy('note', lambda trial: Finding('k', 'm', status='{status}'))\n",
    )
    write("rows.jsonl", [row("t")])
    write("navfit.toml", 'plugins = ["checks.py"]\n' + config('extra_policies = ["note"]'))
    suite = navfit("run", "--json").suite
    assert [(check["name"], check["passed"]) for check in suite["checks"]] == [("tasks", passed)]
    assert suite["verdict"] == verdict
    assert "0 debts accepted" in navfit("accept").out


def test_a_censored_figure_meets_no_bound(write):
    write("rows.jsonl", [row("a", wall_ms=1)])
    (suite,) = Harness(path="rows.jsonl").run().suites
    gate = Gate(max={"p50_wall_ms": 5, "p95_wall_ms": 5})
    suite = attrs.evolve(suite, gate=gate, summary=suite.summary | {"censored": ["p95_wall_ms"]})
    checks = check_bounds(suite, ())
    assert [check.passed for check in checks] == [True, False]
