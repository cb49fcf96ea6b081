import datetime
import tomllib
from pathlib import Path

import pytest

from tests.rows import config, many, row

LEDGER = Path("navfit-debt.toml")
BASELINE = Path("navfit-baseline.jsonl")
ROWS = [row("z", "abc"), row("ok", wall_ms=9000), row("blank", "")]


@pytest.fixture
def accepted(navfit, write):
    write("navfit.toml", config())
    write("rows.jsonl", ROWS)
    assert "2 debts accepted (2 new, 0 changed, 0 removed)" in navfit("accept").out
    BASELINE.unlink()  # so that the ledger speaks alone

    def run(*rows):
        write("rows.jsonl", list(rows))
        return navfit("run", "--json")

    return run


def test_accepted_debt_passes_and_is_still_reported(accepted):
    result = accepted(*ROWS)
    assert (result.status, result.suite["ledger"]) == (0, {"accepted_count": 2, "paid": []})
    assert [debt["debt_id"] for debt in result.suite["debt"]] == ["sufficiency:z", "latency:ok"]


def test_the_ledger_is_sorted_and_leaves_latency_out(accepted):
    ids = [line for line in LEDGER.read_text().splitlines() if line.startswith("debt_id")]
    assert ids == ['debt_id = "sufficiency:blank"', 'debt_id = "sufficiency:z"']


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        (row("z", "abc", "b"), "now also missing a"),
        (row("z", "abc", error="boom"), "now also route_error"),
        (row("new", "b"), "missing b"),
    ],
)
def test_new_or_worse_debt_fails(accepted, changed, reason):
    result = accepted(changed)
    assert result.status == 1
    assert reason in result.suite["failures"][0]["reason"]


def test_less_debt_passes_and_paid_debt_is_announced_then_removed(accepted, navfit):
    assert accepted(row("z", "abc", "ab")).suite["ledger"] == {"accepted_count": 1, "paid": []}
    assert accepted(row("z", "abc", "abc")).suite["ledger"]["paid"] == ["sufficiency:z"]
    assert "2 removed" in navfit("accept").out


@pytest.mark.parametrize(("days", "status"), [(0, 0), (-1, 1)])
def test_a_reason_and_an_expiry_outlive_accept(accepted, navfit, days, status):
    day = datetime.date.today() + datetime.timedelta(days)
    additions = f'reason = "needs a parser"\nexpires = {day}\n'
    LEDGER.write_text(LEDGER.read_text() + additions)
    accepted(row("z", "abc", ""))
    assert ("expired" in navfit("accept").err) is bool(status)
    assert LEDGER.read_text().endswith(additions)
    assert navfit("run").status == status


def test_accept_keeps_other_suites_entries(accepted, navfit, write):
    write("navfit.toml", config().replace('"s"', '"other"'))
    assert "4 debts accepted" in navfit("accept").out


def test_a_ledger_does_not_excuse_a_regression_against_the_baseline(accepted, navfit, write):
    write("old.json", accepted(row("z", "abc", "abc")).out)
    assert accepted(row("z", "abc")).status == 0
    assert navfit("run", "--baseline", "old.json").status == 1


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda text: text.replace("format = 2", "format = 3"), ["upgrade"]),
        (lambda text: text + 'expires = "soon"\n', ["debt[1].expires", "a date"]),
        (lambda text: text + "expire = 1\n", ["did you mean 'expires'"]),
        (lambda text: text.replace("sufficiency:blank", "sufficiency:z"), ["listed twice"]),
        (lambda text: text + "<<<<<<< HEAD\n", ["not valid TOML"]),
    ],
)
def test_a_broken_ledger_is_refused_and_kept(accepted, navfit, edit, words):
    LEDGER.write_text(text := edit(LEDGER.read_text()))
    navfit("run").refused("navfit-debt.toml:", *words)
    navfit("accept").refused(*words)
    assert LEDGER.read_text() == text


def test_a_baseline_does_not_excuse_expired_debt(accepted, navfit, write):
    write("old.json", accepted(*ROWS).out)
    LEDGER.write_text(LEDGER.read_text() + "expires = 2020-01-01\n")
    result = navfit("run", "--baseline", "old.json")
    assert (result.status, "expired on 2020-01-01" in result.out) == (1, True)


def test_debt_whose_task_has_gone_is_warned_about(accepted):
    assert "no longer has: sufficiency:z" in accepted(*ROWS[1:]).err


def test_only_debt_that_the_ledger_does_not_cover_is_blamed(accepted):
    suite = accepted(*ROWS, row("new", "b")).suite
    assert [task["fails_run"] for task in suite["tasks"]] == [False, False, False, True]
    assert [(f["task_id"], f["kind"]) for f in suite["failures"]] == [("new", "missing_id")]
    assert [check["message"] for check in suite["checks"]] == [
        "3 of 4 tasks not sufficient; 2 excused as known debt, 1 not"
    ]


def test_a_suite_that_is_all_accepted_debt_passes_and_blames_nothing(accepted):
    suite = accepted(ROWS[0], ROWS[2]).suite
    assert (suite["verdict"], suite["failures"]) == ("pass", [])
    assert [check["message"] for check in suite["checks"]] == [
        "0 of 2 tasks sufficient; 2 excused as known debt"
    ]


def test_worse_debt_is_not_counted_as_accepted(accepted):
    assert accepted(row("z", "abc", "b"), *ROWS[1:]).suite["ledger"]["accepted_count"] == 1


def test_another_suites_debt_excuses_nothing_and_is_not_missed(accepted, write):
    write("navfit.toml", config().replace('"s"', '"other"'))
    result = accepted(*ROWS)
    assert (result.status, result.suite["warnings"]) == (1, [])


def test_what_an_entry_holds(accepted):
    assert tomllib.loads(LEDGER.read_text())["debt"][1] == {
        "suite": "s",
        "debt_id": "sufficiency:z",
        "kinds": ["missing_id"],
        "missing": {"ids": ["b", "c"]},
    }


def test_an_expiry_with_a_time_counts_by_its_day(accepted):
    LEDGER.write_text(LEDGER.read_text() + "expires = 2020-01-01T10:00:00\n")
    (failure,) = accepted(*ROWS).suite["failures"]
    assert failure["reason"].endswith("expired on 2020-01-01")


def test_once_a_task_with_no_packet_is_accepted_any_miss_is_less_debt(accepted, navfit):
    accepted({"task": row("z", "abc")["task"]}, row("ok"))
    navfit("accept")
    BASELINE.unlink()
    assert accepted(row("z", "abc"), row("ok")).status == 0
    assert accepted(row("z", "abc", error="boom"), row("ok")).status == 1


@pytest.mark.parametrize(
    "written",
    [
        "debt = []",
        'debt = [{ suite = "s", debt_id = "sufficiency:t0", kinds = ["missing_id"] }]',
        '[[debt]]\nsuite = "s"\ndebt_id = "sufficiency:t0"\nkinds = ["missing_id"]',
    ],
    ids=["empty", "inline", "tables"],
)
@pytest.mark.parametrize("states", [[{1}], [{0, 1}], [set(), {1}]], ids=str)
def test_new_debt_is_accepted_whatever_became_of_the_old(write, navfit, written, states):
    write("navfit.toml", config())
    ledger = write("navfit-debt.toml", f"# ours\nformat = 2\n{written}\n")
    for failing in states:
        write("rows.jsonl", many(failing, 3))
        assert navfit("accept").status == 0
        result = navfit("run", "--json")
        assert (result.status, result.suite["ledger"]["accepted_count"]) == (0, len(failing))
    assert "# ours" in ledger.read_text()
