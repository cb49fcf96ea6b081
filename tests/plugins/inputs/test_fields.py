"""Someone else's names, and tasks joined to packets."""

import weakref

import attrs
import pytest

from navfit_core.kit import Origin
from navfit_plugins.inputs import join, pick

THEIRS = [
    {"id": n, "gold": {"files": ["a"]}, "hits": [{"path": "b"}, {"path": "a"}], "kind": "xy"[n]}
    for n in range(2)
]
FLAGS = ["-ftask_id=id", "-fexpected_artifacts=gold.files", "-fselected_artifacts=hits.path"]
TASKS = [{"task_id": "t", "expected_artifacts": ["a"], "latency_budget_ms": 10}]
PACKETS = [{"task_id": "t", "selected_artifacts": ["a"], "wall_ms": 20}]


def test_a_dotted_name_steps_into_tables_and_across_lists():
    row = {"a": [{"b": [1, 2]}, {"b": 3}], "c.d": 4, "e": []}
    assert [pick(row, name) for name in ("a.b", "c.d", "a.x", "e.f")] == [[1, 2, 3], 4, None, []]


def test_mapped_fields_and_labels(write, navfit):
    result = navfit("run", write("t.jsonl", THEIRS), *FLAGS, "-gkind", "-mRR", "--json")
    assert (result.suite["summary"]["RR"], result.err) == (0.5, "")
    assert list(result.suite["kind_metrics"]) == ["x", "y"]


def test_a_dotted_name_steps_into_a_cell(write, navfit):
    write("t.csv", """ID,Gold,Hits\n1,"{""files"": [""a""]}","[{'path': 'b'}, {'path': 'a'}]"\n""")
    assert navfit("run", "t.csv", *FLAGS, "--json").tasks["1"]["selected_artifacts"] == ["b", "a"]


def test_a_column_that_is_grouped_by_needs_no_mapping(write, navfit):
    write("t.csv", "task_id,expected_artifacts,selected_artifacts,Repo\nt,a,a,x\nu,a,b,y\n")
    assert list(navfit("run", "t.csv", "-grepo", "--json").suite["repo_metrics"]) == ["x", "y"]


def test_strange_names_get_one_fault_and_a_pointer(write, navfit):
    result = navfit("run", write("t.jsonl", THEIRS * 20).name)
    result.refused("t.jsonl:1: unknown keys: 'id', 'gold'", "`navfit init t.jsonl`", "-f task_id=")
    assert len(result.err.splitlines()) == 2


def test_a_misspelt_key_gets_the_nearest(write, navfit, rows):
    rows[1]["wal_ms"] = rows[1].pop("wall_ms")
    navfit("run", write("t.jsonl", rows)).refused("t.jsonl:2: wal_ms", "did you mean 'wall_ms'")


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("-fexpected_artifacts=gold.file", ["no row of t.jsonl has 'gold.file'", "'gold.files'"]),
        ("-fwall_ms=ms", ["fields.wall_ms: no row of t.jsonl has 'ms'"]),
        ("-fexpected=gold", ["fields.expected: unknown field"]),
        ("-fselected_artifacts=hits", ["t.jsonl:1", "selected_artifacts=hits.id"]),
        ("-fwall_ms=kind", ["t.jsonl:1: wall_ms: expected a number", "(read from 'kind')"]),
    ],
)
def test_a_wrong_mapping_is_refused(write, navfit, flag, words):
    navfit("run", write("t.jsonl", THEIRS), *FLAGS, flag).refused(*words)


def test_a_mapped_field_may_be_null_in_every_row(write, navfit):
    write("t.jsonl", [row | {"reply": {"error": None}} for row in THEIRS])
    assert navfit("run", "t.jsonl", *FLAGS, "-ferror=reply.error").status == 0


@pytest.mark.parametrize(
    ("extra", "kind"),
    [
        ({"timed_out": True}, "route_timeout"),
        ({"error": "3 of 4 shards failed"}, "route_error"),
        (
            {"forbidden_first_routes": ["grep"], "first_contact_command": "grep x"},
            "forbidden_route",
        ),
        ({"scent_terms": ["absent"]}, "weak_scent"),
    ],
)
def test_what_counts_against_a_task_is_read_unmapped_unless_set_aside(write, navfit, extra, kind):
    write("t.jsonl", [THEIRS[0] | {"error": False, "timed_out": 0}, THEIRS[1] | extra])
    tasks = navfit("run", "t.jsonl", *FLAGS, "--json").tasks
    assert (tasks["0"]["sufficiency_status"], tasks["1"]["sufficiency_failure_kind"]) == (
        "pass",
        kind,
    )
    aside = navfit("run", "t.jsonl", *FLAGS, *(f"-fmeta.{key}={key}" for key in extra))
    assert (aside.status, aside.err) == (0, "")


def test_an_unmapped_error_counts_in_a_sheet_and_in_a_file_of_packets(write, navfit):
    write("t.csv", "task_id,gold,top,Error\nq,a,a,\nr,a,a,boom\n")
    flags = "-fexpected_artifacts=gold", "-fselected_artifacts=top", "--json"
    for files in (["t.csv"], ["t.csv", "t.csv"]):
        tasks = navfit("run", *files, *flags).tasks.values()
        assert [task["sufficiency_status"] for task in tasks] == ["pass", "fail"]


def test_a_failure_beside_the_results_of_a_kept_reply_counts(write, navfit):
    reply = {"hits": {"hits": [{"_id": "a", "error": "of one hit"}]}}
    rows = [{"id": n, "gold": "a", "reply": reply | {"timed_out": bool(n)}} for n in range(2)]
    flags = "-ftask_id=id", "-fexpected_artifacts=gold", "-fselected_artifacts=reply.hits.hits._id"
    tasks = navfit("run", write("t.jsonl", rows), *flags, "--json").tasks.values()
    assert [task["sufficiency_status"] for task in tasks] == ["pass", "fail"]
    assert navfit("run", "t.jsonl", *flags, "-fmeta.late=reply.timed_out").status == 0


def test_an_unmapped_key_that_only_describes_is_ignored_with_a_warning(write, navfit):
    write("t.jsonl", [row | {"summary": "lock", "scent_terms": ["lock"]} for row in THEIRS])
    result = navfit("run", "t.jsonl", *FLAGS)
    assert result.status == 1 and 'map summary = "summary"' in result.err
    assert navfit("run", "t.jsonl", *FLAGS, "-fsummary=summary").status == 0


@pytest.mark.parametrize(
    ("row", "flags", "meant"),
    [
        (
            TASKS[0] | PACKETS[0] | {"cmd": "grep -r x", "forbiden_first_routes": ["grep"]},
            ["-ffirst_contact_command=cmd"],
            "forbidden_first_routes",
        ),
        (THEIRS[0] | {"scentTerms": ["x"]}, FLAGS, "scent_terms"),
        (THEIRS[0] | {"errors": ["boom"]}, FLAGS, "error"),
        (THEIRS[0] | {"timeout": True}, FLAGS, "timed_out"),
        (TASKS[0] | PACKETS[0] | {"mine": 1, "eror": "boom"}, ["-fmeta.mine=mine"], "error"),
    ],
)
def test_a_misspelt_key_is_refused_under_any_mapping(write, navfit, row, flags, meant):
    write("t.jsonl", [row])
    navfit("run", "t.jsonl", *flags).refused("t.jsonl:1", f"did you mean {meant!r}")
    assert navfit("run", "t.jsonl", *flags, f"-fmeta.x={[*row][-1]}").status != 2


def test_a_near_name_that_reports_no_failure_is_someone_elses(write, navfit):
    write("t.jsonl", [row | {"errors": [], "timeout": 30, "scores": {"f1": 1}} for row in THEIRS])
    assert navfit("run", "t.jsonl", *FLAGS).status == 0


@pytest.mark.parametrize("column", ["Notes", "Owner", "Expected answer", "Last checked"])
def test_a_sheet_may_have_columns_of_its_own(write, navfit, column):
    write("t.csv", f"task_id,{column},expected_artifacts,selected_artifacts\nq,see Jo,a,a\n")
    for files in (["t.csv"], ["t.csv", "t.csv"]):
        result = navfit("run", *files)
        assert (result.status, result.err) == (0, "")


@pytest.mark.parametrize(
    "column",
    ["Forbiden first routes", "Forbidden", "Timeout", "Error message", "expected_artifacts.1"],
)
def test_a_column_named_nearly_as_navfits_is_refused(write, navfit, column):
    write("t.csv", f"task_id,expected_artifacts,selected_artifacts,{column}\nq,a,a,x\n")
    navfit("run", "t.csv").refused(column, "unknown key")


@pytest.mark.parametrize(
    ("tasks", "packets", "flags"),
    [
        (
            TASKS,
            [{"q": "t", "top": ["a"], "ms": 20}],
            "packet_task_id=q selected_artifacts=top wall_ms=ms",
        ),
        (
            TASKS,
            [{"q": "t", "top": ["a"], "ms": 20}],
            "task_id=q selected_artifacts=top wall_ms=ms",
        ),
        (
            [{"q": "t", "gold": "a", "b": 10}],
            PACKETS,
            "task_id=q expected_artifacts=gold latency_budget_ms=b",
        ),
        ([TASKS[0] | PACKETS[0] | {"selected_artifacts": []}], PACKETS, ""),
        ([{"task": TASKS[0], "packet": {}}], [{"task": TASKS[0], "packet": PACKETS[0]}], ""),
    ],
)
def test_one_side_may_keep_navfits_names(write, navfit, tasks, packets, flags):
    files = write("t.jsonl", tasks), write("p.jsonl", packets)
    task = navfit("run", *files, *(f"-f{flag}" for flag in flags.split()), "--json").tasks["t"]
    assert (task["sufficiency_status"], task["latency_status"]) == ("pass", "fail")


def test_one_side_of_one_file_may_keep_navfits_names(write, navfit):
    write("t.jsonl", [PACKETS[0] | {"gold": ["a"], "note": "x"}])
    task = navfit("run", "t.jsonl", "-fexpected_artifacts=gold", "--json").tasks["t"]
    assert (task["sufficiency_status"], task["wall_ms"]) == ("pass", 20)


def test_an_empty_cell_is_an_empty_list_and_a_missing_row_is_no_packet(write, navfit):
    write("t.csv", "task_id,expected_artifacts\nt,a\nu,a\n")
    write("p.csv", "task_id,selected_artifacts\nt,\n")
    tasks = navfit("run", "t.csv", "p.csv", "--json").tasks.values()
    assert [task["sufficiency_failure_kind"] for task in tasks] == ["missing_id", "no_packet"]


@pytest.mark.parametrize(
    ("tasks", "packets", "words"),
    [
        (TASKS, PACKETS * 2, ["p.jsonl:2: task_id: a second packet for 't', after p.jsonl:1"]),
        (TASKS * 2, PACKETS, ["t.jsonl:2: task_id: 't' is also"]),
        (TASKS, [PACKETS[0] | {"task_id": "u"}], ["(t)", "(u)", "no id in common"]),
        (TASKS, [{"selected_artifacts": []}], ["p.jsonl:1: task_id: is required"]),
        (PACKETS, TASKS, ["t.jsonl:1", "give the tasks first"]),
    ],
)
def test_a_bad_join_is_refused(write, navfit, tasks, packets, words):
    navfit("run", write("t.jsonl", tasks), write("p.jsonl", packets)).refused(*words)


def test_packets_in_any_order_and_one_too_many(write, navfit):
    write("t.jsonl", [{"task_id": name, "expected_artifacts": name} for name in "abc"])
    write("p.jsonl", [{"task_id": name, "selected_artifacts": name} for name in "cxab"])
    result = navfit("run", "t.jsonl", "p.jsonl", "--json")
    assert (result.status, result.suite["summary"]["orphan_packet_count"]) == (0, 1)


def test_declared_repeats(write, suite):
    write("t.csv", "task_id,expected_artifacts,selected_artifacts\nt,a,a\nu,a,a\nt,a,b\n")
    assert suite('path = "t.csv"', "repeats = true").suite["summary"]["flaky_count"] == 1
    write("t.csv", "task_id,expected_artifacts,selected_artifacts\nt,a,a\nt,b,b\n")
    suite('path = "t.csv"', "repeats = true").refused("t.csv:3", "must ask the same")


def test_files_in_the_same_order_are_never_held_whole(source):
    @attrs.define(eq=False)
    class Record:
        task_id: str

    alive, origin = weakref.WeakSet(), Origin("file")

    def records():
        for number in range(20_000):
            alive.add(record := Record(str(number)))
            yield record

    tasks, packets = ((r, origin) for r in records()), ((r.task_id, r, origin) for r in records())
    held = [len(alive) for _ in join(tasks, packets, source())]
    assert len(held) == 20 and max(held) < 5000


def test_packets_with_nothing_mapped_but_the_id_are_refused(write, navfit):
    files = write("t.jsonl", TASKS), write("p.jsonl", [{"id": "t", "docs": ["a"]}])
    navfit("run", *files, "-ftask_id=id").refused(
        "p.jsonl: no row has 'selected_artifacts'", "docs"
    )


def test_an_id_that_pandas_made_a_float_is_warned_of(write, navfit):
    write("t.csv", "task_id,expected_artifacts,selected_artifacts\nt,12.0,12\n")
    assert "ids like 7.0 in 'expected_artifacts'" in navfit("run", "t.csv").err


@pytest.mark.parametrize("run", ["run.json", "run.txt"])
def test_three_strange_columns_of_a_tsv_may_be_beirs(write, navfit, run):
    write("test.tsv", "query_id\tpage\tscore\nq\ta\t1\n")
    write("run.json", {"q": {"a": 0.5}}), write("run.txt", "q Q0 a 1 0.5 x\n")
    navfit("run", "test.tsv", run).refused("the header query-id, corpus-id, score")
