import json

import pytest

from tests.rows import row


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ('policies = ["ids"]', "the policy scent was dropped"),
        (
            'extra_policies = [{ use = "scent", match = "substring" }]',
            "the policy's option scent.match was word and is substring",
        ),
    ],
)
def test_a_baseline_scored_otherwise_is_compared_and_the_verdict_says_so(against, line, named):
    result = against([row("t")], [row("t")], after_lines=[line])
    assert result.status == 0 and named in result.suite["comparison"]["scoring_changes"]
    assert "since the baseline, the policy" in result.suite["checks"][-1]["message"]


def test_a_baseline_whose_measures_mean_something_else_is_refused(against):
    against([row("t")], [row("t")], after_lines=['ids = "paths"']).refused(
        "the setting ids.use was"
    )


def test_a_huge_file_that_is_no_report_is_refused_unread(navfit, write):
    with write("old.json", "[").open("ab") as file:
        file.truncate(3 << 30)
    navfit("run", write("rows.jsonl", [row("t")]), "--baseline", "old.json").refused("256 MB")


def _pass_the_failure(report):
    report["suites"][0]["tasks"][1]["sufficiency_status"] = "pass"


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda r: r["suites"][0]["summary"].update(recall_at_packet=0.1), "recall_at_packet 0.1"),
        (lambda r: r["suites"][0]["summary"].pop("pass_rate"), "pass_rate None"),
        (lambda r: r["suites"][0]["tasks"].pop(0), "task_count 2"),
        (lambda r: r["suites"][0]["tasks"][0].update(recall_at_packet=0), "recall_at_packet"),
        (lambda r: r["suites"][0]["tasks"][0].update(recall_at_packet="x"), "bad row"),
        (lambda r: r["suites"][0]["tasks"][0].update(task_id="t"), "listed twice"),
        (lambda r: r["suites"][0]["tasks"][1]["findings"].clear(), "give the status pass"),
        (lambda r: r["suites"][0]["tasks"][1]["findings"][0]["missing"].append("a"), "edited"),
        (lambda r: r["suites"][0]["tasks"][0].update(task_digest="0"), "edited"),
        (lambda r: r["suites"][0]["debt"].clear(), "debt"),
        (_pass_the_failure, "give the status fail"),
        (lambda r: r.update(verdict="pass"), "verdict"),
        (lambda r: r.update(format=3), "upgrade"),
        (lambda r: r["suites"].clear(), "verdict"),
        (lambda r: r.pop("suites"), "not a navfit report"),
    ],
)
def test_an_edited_baseline_is_refused(navfit, write, edit, named):
    write("rows.jsonl", [row("ok"), row("t", "ab")])
    report = navfit("run", "rows.jsonl", "--json").json
    write("old.json", report)
    assert navfit("run", "rows.jsonl", "--baseline", "old.json").status == 0
    edit(report)
    write("old.json", report)
    navfit("run", "rows.jsonl", "--baseline", "old.json").refused("old.json", named)


def test_a_baseline_that_another_tool_reformatted_still_opens(navfit, write):
    write("rows.jsonl", [row("ok", wall_ms=5.0), row("t", "abc")])
    report = json.loads(navfit("run", "rows.jsonl", "--json").out.replace(".0,", ","))
    write("old.json", json.dumps(report, sort_keys=True, indent=4).encode("utf-16"))
    assert navfit("run", "rows.jsonl", "--baseline", "old.json").status == 0


def test_a_run_never_replaces_its_baseline(against, navfit):
    against([row("t")], [row("t", selected="")])
    for _ in range(2):
        result = navfit("run", "--baseline", "old.json", "--sink", "json=old.json")
        assert (result.status, "old.json is the baseline" in result.err) == (1, True)


def test_compare_writes_over_neither_side(against, navfit):
    against([row("t")], [row("t")])
    navfit("compare", "./old.json", "s", "--sink", "csv=x/../old.json").refused("would overwrite")
    navfit("compare", "old.json", "s", "--sink", "jsonl=rows.jsonl").refused("would overwrite")
    navfit("run", "--sink", "json=x", "--sink", "csv=x").refused("both write x")
