import json
import subprocess
import sys
from pathlib import Path

import pytest

from navfit_core import Harness
from tests.rows import blamed, config, many, row

BASELINE = Path("navfit-baseline.jsonl")
TASK = {"task_prompt": "a private prompt"}
ROWS = [
    row("z", "ab", task=TASK, summary="private words", wall_ms=4321),
    row("m", task=TASK, error="a private error", wall_ms=7654),
    row("a", selected="xa", wall_ms=12),
]


def git(*arguments, check=True):
    identity = ["-c", "user.name=navfit", "-c", "user.email=navfit@example.org"]
    return subprocess.run(["git", *identity, *arguments], check=check, capture_output=True)


@pytest.fixture
def accept(navfit, write):
    write("navfit.toml", config())

    def accept(rows, *flags):
        write("rows.jsonl", rows)
        result = navfit("accept", *flags)
        assert result.status == 0, result
        return result

    return accept


def test_it_is_a_header_the_suites_and_the_sorted_tasks_with_no_text_or_timing(accept):
    accept(ROWS)
    header, suite, *tasks = map(json.loads, BASELINE.read_text().splitlines())
    assert header == {"navfit": "baseline", "format": 1}
    assert (suite["suite"], suite["summary"]["task_count"]) == ("s", 3)
    assert [(task["task_id"], task["asks"]) for task in tasks] == [
        ("a", {"a": 2}),
        ("m", {"a": 1}),
        ("z", {"a": 1, "b": None}),
    ]
    assert not any(word in BASELINE.read_text() for word in ("private", "4321", "7654"))


def test_other_timings_change_no_byte(accept):
    accept(ROWS)
    first = BASELINE.read_bytes()
    accept([r | {"packet": r["packet"] | {"wall_ms": r["packet"]["wall_ms"] + 1}} for r in ROWS])
    assert BASELINE.read_bytes() == first


def test_a_run_reads_it_unless_told_not_to(accept, navfit, write):
    accept([row("t", selected="ax")])
    write("rows.jsonl", [row("t", selected="xa")])
    assert (navfit("run").status, navfit("run", "--no-baseline").status) == (1, 0)
    harness = Harness.from_config("navfit.toml")
    assert (harness.run().passed, harness.run(baseline=False).passed) == (False, True)
    assert navfit("run", "rows.jsonl").status == 0
    assert navfit("run", "rows.jsonl", "--baseline", BASELINE).status == 1
    assert navfit("compare", BASELINE, "s").status == 1
    navfit("compare", "s", BASELINE).refused("can only be A")


def test_accept_says_what_it_takes_on_and_a_run_what_it_gains(accept, navfit, write):
    accept(many((), 8))
    assert "s: 3 broken, 1 retired, pass_rate 1.0000 → 0.5714" in accept(many({0, 1, 2}, 7)).out
    assert navfit("run").status == 0
    write("rows.jsonl", many({0}, 7))
    assert "beats the baseline: 2 fixed" in navfit("run").out


def test_a_lost_timing_is_lost_evidence_and_max_drop_keeps_its_figure(accept, navfit, write):
    write("navfit.toml", config("gate.max_drop.p50_wall_ms = 10"))
    accept([row("t", wall_ms=20)])
    for packet, status in (({"wall_ms": 30}, 0), ({"wall_ms": 31}, 1), ({}, 1)):
        write("rows.jsonl", [row("t", **packet)])
        assert navfit("run").status == status


def test_another_setting_needs_accepting_and_accept_can(accept, navfit, write):
    accept(ROWS)
    write("navfit.toml", config('ids = "paths"'))
    navfit("run").refused("the setting ids.use was exact and is paths", "navfit accept")
    assert "not compared, since the setting" in accept(ROWS).out
    assert navfit("run").status == 0


def test_suites_come_and_go(accept, navfit, write):
    accept(ROWS)
    write("navfit.toml", config() + config(path="more.jsonl").replace('"s"', '"more"'))
    write("more.jsonl", [row("t")])
    assert navfit("run").status == navfit("run", "-s", "more").status == 0
    accept(ROWS, "-s", "more")
    write("navfit.toml", config())
    assert navfit("run").status == 1
    write("navfit.toml", 'retired = ["more"]\n' + config())
    assert navfit("run").status == 0
    write("navfit.toml", config())
    assert "more: 1 retired" in accept(ROWS).out
    assert navfit("run").status == 0


def test_two_configs_share_a_folder(accept, navfit, write):
    accept(ROWS)
    write("other.toml", config(path="more.jsonl").replace('"s"', '"more"'))
    write("more.jsonl", [row("t"), row("u", "b")])
    assert navfit("accept", "-c", "other.toml").status == 0
    assert navfit("run").status == navfit("run", "-c", "other.toml").status == 0


def test_a_renamed_suite_keeps_its_debt_and_its_reasons(accept, navfit, write):
    accept(ROWS)
    ledger = Path("navfit-debt.toml")
    ledger.write_text(ledger.read_text() + 'reason = "needs a parser"\n')
    write("navfit.toml", config().replace('"s"', '"renamed"'))
    assert navfit("run").status == 0
    accept(ROWS)
    assert "needs a parser" in ledger.read_text() and '"s"' not in ledger.read_text()


def test_two_accepts_at_once_keep_both_suites(write, navfit):
    names = "abcd"
    write("navfit.toml", "".join(config().replace('"s"', f'"{name}"') for name in names))
    write("rows.jsonl", ROWS)
    command = [sys.executable, "-m", "navfit_core", "accept", "-s"]
    processes = [subprocess.Popen([*command, name], stdout=subprocess.DEVNULL) for name in names]
    assert [process.wait() for process in processes] == [0] * 4
    assert navfit("run").status == navfit("run", "--no-baseline").status == 0
    assert all(suite["comparison"] for suite in navfit("run", "--json").json["suites"])


class TestInGit:
    @pytest.fixture(autouse=True)
    def repository(self, accept):
        git("init", "-b", "main")
        git("commit", "--allow-empty", "-m", "Begin")
        accept(many((), 20))
        git("add", ".")
        git("commit", "-m", "Accept")

    def test_a_change_cannot_accept_itself_unseen(self, accept, navfit):
        accept(many({3}, 20))
        assert navfit("run").status == 0
        result = navfit("run", "--baseline", "main", "--json")
        assert (result.status, blamed(result.suite)) == (1, ["t3"])

    def test_a_revision_is_read_from_the_configs_folder(self, navfit, write, monkeypatch, tmp_path):
        for name in ("navfit.toml", "rows.jsonl", BASELINE):
            write(f"eval/{name}", Path(name).read_bytes())
            Path(name).unlink()
        git("add", "-A")
        git("commit", "-m", "Move")
        assert navfit("run", "-c", "eval/navfit.toml", "--baseline", "HEAD").status == 0

    @pytest.mark.parametrize(
        ("named", "words"),
        [("main~1", "has no navfit-baseline"), ("nosuch", "no revision"), ("--all", "no revision")],
    )
    def test_a_revision_without_one_is_an_error(self, navfit, named, words):
        navfit("run", f"--baseline={named}").refused(words)

    def test_two_branches_merge_and_the_summary_is_recomputed(self, accept, navfit, write):
        for branch, broken in (("one", 3), ("two", 15)):
            git("switch", "-c", branch, "main")
            accept(many({broken}, 20))
            git("add", BASELINE, "rows.jsonl")
            git("commit", "-m", "Accept a miss")
            git("checkout", ".")
        git("merge", "one")
        result = navfit("run", "--json")
        assert (result.status, result.suite["comparison"]["counts"]) == (0, {"same": 20})
        assert result.suite["comparison"]["differences"][0]["before"] == 0.9


def without_last_lines(text):
    return "".join(text.splitlines(keepends=True)[:-2])


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text.replace('"format":1', '"format":2'), "upgrade it"),
        (
            lambda text: text + "<<<<<<< HEAD\n=======\n>>>>>>> other\n",
            ":6: holds a merge conflict",
        ),
        (lambda text: text[:-20], ":5: is damaged"),
        (lambda text: "", "holds no suite"),
        (lambda text: text.partition("\n")[2], "is not a navfit baseline"),
        (lambda text: text + text.splitlines()[-1], "'z' is listed twice"),
        (lambda text: text.replace('_status":"fail"', '_status":"pass"'), "give the status fail"),
        (lambda text: text.replace('"RR":0.5', '"RR":"half"'), "is damaged"),
        (lambda text: text.replace('"family":"route",', ""), "family: is required"),
        (lambda text: "\0" * 100, "is damaged"),
        (lambda text: "\n".join(text.splitlines()[:2]), "lacks the summary or the tasks"),
    ],
)
def test_damage_is_a_clear_error_and_is_never_overwritten(accept, navfit, damage, words):
    accept(ROWS)
    BASELINE.write_text(damaged := damage(BASELINE.read_text()))
    for command in (["run"], ["accept"], ["run", "--sink", f"json={BASELINE}"]):
        navfit(*command).refused(words if len(command) == 1 else "would overwrite")
        assert BASELINE.read_text() == damaged


def test_lost_lines_leave_no_verdict(accept, navfit):
    accept(many((), 8))
    BASELINE.write_text(without_last_lines(BASELINE.read_text()))
    assert navfit("run", "--json").suite["verdict"] == "no_verdict"


@pytest.mark.parametrize(
    "resaved",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rstrip(),
        lambda data: data.replace(b"\n", b"\n\n"),
    ],
)
def test_it_survives_an_editor(accept, navfit, resaved):
    accept(ROWS)
    BASELINE.write_bytes(resaved(BASELINE.read_bytes()))
    assert navfit("run", "--json").suite["comparison"]["counts"] == {"same": 3}


def test_accept_keeps_the_ledgers_comments(accept):
    accept([row("a"), row("b", "b"), row("c", "bc"), row("d", "b")])
    ledger = Path("navfit-debt.toml")
    text = ledger.read_text().replace('sufficiency:c"', 'sufficiency:c"  # the parser')
    ledger.write_text(text + "# see ticket 41\n")
    assert (
        "0 changed, 0 removed"
        in accept([row("a"), row("b", "b"), row("c", "bc"), row("d", "b")]).out
    )
    assert ledger.read_text() == text + "# see ticket 41\n"
    accept([row("a"), row("b", "b"), row("c", "bc", "b"), row("d")])
    assert "# the parser" in ledger.read_text() and "# see ticket 41" in ledger.read_text()
    assert "sufficiency:d" not in ledger.read_text()


def test_accepting_an_outage_says_so(accept):
    assert accept([row("a"), row("b", "b")]).err == ""
    result = accept([row("a"), row("b", "b", error="HTTP 429"), row("c", timed_out=True)])
    assert "2 of 3 tasks accepted with no answer" in result.err and "HTTP 429" in result.err
    assert "returned nothing" in accept([row("a"), {"task": row("b")["task"]}]).err
