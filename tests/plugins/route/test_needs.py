"""Alternatives, patches, forbidden ids, no answer, and the cut."""

import gzip
import json
from pathlib import Path

import pytest

from navfit_core import Harness, InputError
from tests.rows import config


def judge(task, selected=(), *, packet=None, **suite):
    packet = {"selected_artifacts": list(selected), **(packet or {})}
    return Harness(**suite).evaluate({"task_id": "t", **task}, packet)


def kinds(result):
    return [finding["kind"] for finding in result.findings]


def test_a_group_is_one_need_met_by_its_best_member(jit):
    task = {"expected_artifacts": ["c"], "expected_any": [["b", "a"], ["y", "z"]]}
    result = judge(task, "xbac", metrics=["R@2", "RR", "P@4", "AP", "SetP"])
    assert result["expected_ranks"] == {"c": 4, "a or b": 2, "y or z": None}
    assert result.findings[0]["missing"] == ["y or z"]
    values = [result[name] for name in ("recall_at_packet", "R@2", "RR", "P@4", "AP", "SetP")]
    assert values == pytest.approx([2 / 3, 1 / 3, 1 / 2, 2 / 4, 1 / 3, 3 / 4])


@pytest.mark.parametrize("ids", ["exact", "paths"])
def test_one_id_meets_every_group_that_has_it(ids):
    task = {"expected_artifacts": ["a.md"], "expected_any": [["b.md", "a.md"], ["a*", "c.md"]]}
    result = judge(task, ["a.md"], ids=ids, metrics=["R@1", "P@1", "nDCG"])
    assert (result.passed, result["R@1"], result["P@1"], result["nDCG"]) == (True, 1, 1, 1)


def test_a_plain_list_of_alternatives_is_one_group():
    assert judge({"expected_any": ["a", "b"]}, "b").passed


def test_new_fields_define_a_task_and_their_order_does_not():
    def digest(**task):
        return judge({"expected_artifacts": ["a"], **task})["task_digest"]

    assert digest(expected_any=[], unanswerable=False, expected_spans=None) == digest()
    assert digest(expected_any=["b", "c"]) == digest(expected_any=[["c", "b"]]) != digest()
    assert digest(forbidden_artifacts=["b"]) != digest() != digest(expected_spans=["some text"])


PATCH = """\
diff --git a/src/a.py b/src/a.py
--- a/src/a.py
+++ b/src/a.py
@@ -10,4 +10,3 @@ def f():
 one
-two
-three
+both
 four
@@ -40,2 +39,3 @@
 five
+new
 six
diff --git a/new.py b/new.py
new file mode 100644
--- /dev/null
+++ b/new.py
@@ -0,0 +1 @@
+x
diff --git a/gone.py b/gone.py
deleted file mode 100644
--- a/gone.py
+++ /dev/null
@@ -1,2 +0,0 @@
-x
-y
diff --git a/old name.py b/moved.py
similarity index 100%
rename from old name.py
rename to moved.py
diff --git a/model.py b/twin.py
similarity index 100%
copy from model.py
copy to twin.py
diff --git "a/caf\\303\\251.py" "b/caf\\303\\251.py"
--- "a/caf\\303\\251.py"
+++ "b/caf\\303\\251.py"
@@ -1 +1 @@
-x
+y
diff --git a/empty.py b/empty.py
new file mode 100644
index 0000000..e69de29
"""


@pytest.mark.parametrize("text", [PATCH, PATCH.replace("\n", "\r\n"), PATCH.rstrip()])
def test_a_patch_expects_the_files_that_it_changes_under_their_old_paths(text):
    result = judge({"expected_patch": text}, ["src/a.py"])
    assert result["expected_artifacts"] == ["src/a.py", "gone.py", "old name.py", "café.py"]
    assert result["recall_at_packet"] == 1 / 4


def test_a_patch_may_expect_each_hunks_old_lines():
    result = judge({"expected_patch": PATCH}, ["src/a.py:12-30"], ids="paths", patch="lines")
    assert result["expected_ranks"] == {
        "src/a.py:11-12": 1,
        "src/a.py:40-40": None,
        "gone.py:1-2": None,
        "old name.py": None,
        "café.py:1-1": None,
    }


def test_a_patch_with_no_prefixes_keeps_a_folder_named_a():
    patch = "--- a/x.py\n+++ a/x.py\n@@ -1 +1 @@\n-x\n+y\n"
    assert judge({"expected_patch": patch})["expected_artifacts"] == ["a/x.py"]


def test_a_patch_that_only_creates_files_asks_for_nothing():
    patch = "--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+x\n"
    assert kinds(judge({"expected_patch": patch})) == ["nothing_asked"]


@pytest.mark.parametrize(
    ("forbidden", "packet", "ids", "hits"),
    [
        ("old/*", {"selected_artifacts": ["a", "old/b", "older"]}, "exact", ["old/b"]),
        ("b.md", {"selected_artifacts": ["a", "./b.md:3"]}, "paths", ["./b.md:3"]),
        ("b.md:1-9", {"selected_artifacts": ["a", "b.md", "b.md:10"]}, "paths", ["b.md"]),
        ("b", {"selected_spans": [{"id": "a", "doc": "b", "text": "x"}]}, "exact", ["b"]),
        ("b", {"selected_artifacts": ["a"]}, "exact", []),
    ],
)
def test_a_forbidden_id_must_not_be_selected(forbidden, packet, ids, hits):
    task = {"expected_artifacts": ["a"], "forbidden_artifacts": [forbidden]}
    result = judge(task, packet=packet, ids=ids)
    assert result.get("forbidden_artifact_hits", []) == hits
    assert kinds(result) == (["forbidden_artifact"] if hits else [])


@pytest.mark.parametrize(
    ("packet", "found", "refused"),
    [
        ({}, [], 1),
        ({"selected_artifacts": ["oos", "a"]}, [], 1),
        ({"selected_artifacts": ["a"]}, ["false_answer"], 0),
        ({"selected_spans": ["some text"]}, ["false_answer"], 0),
        ({"error": "down"}, ["route_error"], 0),
        ({"timed_out": True}, ["timeout", "route_timeout"], 0),
        (None, ["no_packet"], 0),
    ],
)
@pytest.mark.parametrize("task", [{"unanswerable": True}, {"expected_artifacts": "oos"}])
def test_only_an_empty_answer_is_a_right_refusal(task, packet, found, refused):
    harness = Harness(no_answer="oos", metrics=["abstention_recall", "accuracy", "R@5"])
    result = harness.evaluate({"task_id": "t", **task}, packet)
    assert (kinds(result), result["abstention_recall"]) == (found, refused)
    assert (result["accuracy"], result["R@5"], result["recall_at_packet"]) == (refused, None, None)


@pytest.mark.parametrize("cut", [{"top_k": 2}, {"min_score": 0.5}])
def test_a_packet_is_cut_before_it_is_scored(cut):
    scores = {"scores": [0.9, 0.5, 0.2]}
    result = judge({"expected_artifacts": ["a"]}, "xya", packet=scores, **cut)
    assert (result["selected_artifacts"], result["scores"]) == (["x", "y"], [0.9, 0.5])
    assert (kinds(result), result["ranks_below_cut"]) == (["missing_id"], {"a": 3})
    assert "below the cut, at rank 3" in result.findings[0]["message"]
    assert judge({"forbidden_artifacts": ["a"]}, "xya", packet=scores, **cut).passed


def test_top_k_counts_files_where_chunks_are_folded():
    selected = ["x.py:1", "x.py:9", "a.py:1", "b.py"]
    result = judge({"expected_artifacts": ["a.py"]}, selected, ids="paths", fold=True, top_k=2)
    assert (result.passed, result["selected_artifacts"]) == (True, ["x.py:1", "a.py:1"])


def test_a_tie_across_the_cut_is_luck():
    tied = {"scores": [1, 1, 1]}
    result = judge({"expected_artifacts": ["a"]}, "axy", packet=tied, top_k=1, metrics=["RR"])
    assert (result["RR"], result["RR_tie_min"], result["RR_tie_max"]) == (1, 0, 1)


def test_a_trec_run_is_cut_too(navfit, write):
    write("qrels", "1 0 a 1\n2 0 b 1\n")
    write("run", "1 Q0 x 1 3 r\n1 Q0 a 2 2 r\n2 Q0 b 1 0.5 r\n")
    head = '[[suite]]\nname = "s"\ntasks = "qrels"\npackets = "run"\nmetrics = ["RR"]\n'
    for line, value in (("top_k = 1", 0.5), ("min_score = 1", 0.25)):
        write("navfit.toml", head + line)
        assert navfit("run", "--json").suite["summary"]["RR"] == value


@pytest.mark.parametrize(
    ("task", "lines", "words"),
    [
        ({"expected_patch": "fix the bug"}, [], "is not a unified diff"),
        ({"expected_patch": "--- a/x\n+++ b/x\n@@ -1,5 +1,5 @@\n-x\n"}, [], "not a unified diff"),
        ({"expected_any": [["a"], []]}, [], "a group has no id"),
        ({"expected_any": ["a", "b"], "unanswerable": True}, [], "unanswerable, and expects"),
        ({"expected_artifacts": ["a", "oos"]}, ['no_answer = "oos"'], "unanswerable, and expects"),
        ({"expected_artifacts": "a/b", "forbidden_artifacts": "a/*"}, [], "expected and forbidden"),
        ({"expected_patch": PATCH, "forbidden_artifacts": "gone.py"}, [], "expected and forbidden"),
        ({"expected_artifacts": ["a"]}, ["min_score = 0.5"], "give or map `scores`"),
        ({"task_prompt": "what?"}, [], "expected_artifacts: is required"),
    ],
)
def test_a_task_that_cannot_be_meant_is_refused_by_its_row(navfit, write, task, lines, words):
    sound = {"task_id": "ok", "expected_artifacts": ["a"], "selected_artifacts": []}
    write("rows.jsonl", [sound, {"task_id": "t", "selected_artifacts": ["a"], **task}])
    write("navfit.toml", config(*lines))
    navfit("run").refused("rows.jsonl:2", words)


@pytest.mark.parametrize("suite", [{"top_k": 0}, {"span_cover": 0}, {"patch": "lines"}])
def test_a_setting_that_cannot_be_meant_is_refused(suite):
    with pytest.raises(InputError, match=next(iter(suite))):
        judge({"expected_artifacts": ["a"]}, **suite)


def test_a_sheet_mixes_the_forms(navfit, write):
    write(
        "rows.csv",
        "task_id,expected_any,expected_spans,unanswerable,selected_artifacts,selected_spans\n"
        '1,"[""a"", ""b""]",,,b,\n'
        '2,,"Refunds, if any, take five days.",,,"Billing: Refunds, if any, take five days."\n'
        "3,,,yes,,\n",
    )
    result = navfit("run", "rows.csv", "--json")
    assert (result.status, result.suite["summary"]["sufficiency_pass_count"]) == (0, 3)


def test_the_self_test_plants_a_defect_for_each_form(navfit, write):
    chunks = [{"doc": "d", "start": n, "end": n + 50, "score": 500 - n} for n in (100, 200, 300)]
    rows = [
        {"expected_spans": [{"doc": "d", "start": 110, "end": 130}], "selected_spans": chunks},
        {"expected_spans": ["five days"], "selected_spans": [{"text": "in five days", "score": 1}]},
        {"expected_any": ["a", "b"], "forbidden_artifacts": ["old/*"]},
        {"unanswerable": True, "selected_artifacts": ["a"], "scores": [0.1]},
    ]
    rows[2] |= {"selected_artifacts": ["a", "b", "c"], "scores": [3, 2, 1]}
    write("rows.jsonl", [{"task_id": n, **row} for n, row in enumerate(rows)])
    write("navfit.toml", config("min_score = 0.5"))
    plantings = {each["defect"]: each for each in navfit("selftest", "--json").json}
    for defect, count in {
        "shift the chunks": 2,
        "return a forbidden id": 1,
        "answer everything": 1,
        "decline everything": 3,
        "drop an expected id": 1,
    }.items():
        assert (plantings[defect]["outcome"], plantings[defect]["caught_count"]) == (
            "caught",
            count,
        )


def test_a_known_miss_of_any_form_is_accepted_and_may_not_grow(navfit, write):
    def rows(*selected):
        task = {
            "task_id": "t",
            "expected_any": [["a", "b"], ["c", "d"]],
            "forbidden_artifacts": "x*",
        }
        passing = {"task_id": "u", "expected_artifacts": "a", "selected_artifacts": "a"}
        write("rows.jsonl", [task | {"selected_artifacts": selected}, passing])

    write("navfit.toml", config())
    rows("a", "x1")
    assert (navfit("run").status, navfit("accept").status) == (1, 0)
    for selected, status in ((("b", "x1"), 0), (("z", "x1"), 1), (("a", "x2"), 1)):
        rows(*selected)
        assert navfit("run").status == status


@pytest.mark.parametrize("least", ["0", "0.15", "0.25"])
def test_clinc150s_figures_for_a_router_that_may_decline(navfit, write, shared, least):
    folder = shared("clinc150")
    expected = json.loads((folder / "expected.json").read_text())[f"min_score {least}"]
    confused = expected.pop("most_confused")
    write("rows.jsonl", gzip.decompress((folder / "routed.jsonl.gz").read_bytes()))
    fields = (
        'fields = { task_id = "id", expected_artifacts = "intent", '
        'selected_artifacts = "routes.name", scores = "routes.score" }'
    )
    lines = ['no_answer = "oos"', f"min_score = {least}", f"metrics = {json.dumps([*expected])}"]
    write("navfit.toml", config(fields, *lines))
    shown = navfit("run", "--sink", "json=report.json", "--sink", "terminal").out
    (suite,) = json.loads(Path("report.json").read_text())["suites"]
    assert {name: suite["summary"][name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert suite["details"]["most_confused"][:1] == confused
    assert "improve_credit_score → credit_score (11)" in shown and "macro_f1" in shown


def test_init_finds_a_patch_and_a_label_for_no_answer(navfit, write):
    fixed = {"patch": PATCH, "test_patch": PATCH, "retrieved": ["src/a.py", "gone.py"]}
    write("swe.jsonl", [{"instance_id": f"i{n}", **fixed} for n in range(2)])
    assert navfit("init", "swe.jsonl").status == 0
    assert navfit("run", "--json").suite["summary"]["recall_at_packet"] == 0.5
    write("intents.csv", "id,expected,predicted\n1,pay,pay\n2,oos,oos\n3,oos,pay\n")
    assert navfit("init", "intents.csv", "--force").status == 0
    assert navfit("run", "--json").suite["summary"]["abstention_recall"] == 0.5


@pytest.mark.parametrize("ending", [".orig", ".bak", "~"])
def test_a_diff_against_a_backup_expects_the_file_itself(ending):
    patch = f"--- a.py{ending}\n+++ a.py\n@@ -1 +1 @@\n-x\n+y\n"
    assert judge({"expected_patch": patch}, ["a.py"])["expected_ranks"] == {"a.py": 1}
