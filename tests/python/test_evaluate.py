"""`navfit.evaluate` is the command's run, on what a program holds."""

import gc
import json
import random
import subprocess
import sys
from collections import namedtuple
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from navfit import Harness, InputError, compare, evaluate
from navfit_plugins.route.model import RoutePacket, RouteTask

GOLD = {"refund": ["a", "b"], "login": ["c"], "tax": ["d"]}
FOUND = {"refund": ["b", "x", "a"], "login": ["y", "c"], "tax": ["z"]}
TASKS = [{"task_id": id_, "expected_artifacts": ids} for id_, ids in GOLD.items()]
PACKETS = [{"task_id": id_, "selected_artifacts": ids} for id_, ids in FOUND.items()]
QRELS = {"1": {"a": 2, "b": 1, "n": 0}, "2": {"c": 1}}
RUN = {"1": {"b": 0.9, "a": 0.5, "n": 0.5}, "2": {"x": 0.7, "c": 0.2}}


def without_inputs(suite):
    return {key: value for key, value in suite.items() if key != "inputs"}


def suite_of(result):
    return without_inputs(result.report.to_dict()["suites"][0])


@pytest.fixture
def by_command(navfit, write):
    def run(tasks, packets, suffix):
        files = write(f"tasks{suffix}", tasks), write(f"packets{suffix}", packets)
        return without_inputs(navfit("run", *files, "--json").suite) | {"name": "main"}

    return run


@pytest.mark.parametrize(
    "forms",
    [
        lambda: (TASKS, PACKETS),
        lambda: (iter(TASKS), (packet for packet in PACKETS)),
        lambda: (GOLD, FOUND),
        lambda: ("tasks.jsonl", FOUND),
        lambda: (GOLD, Path("packets.jsonl")),
        lambda: ([task | packet for task, packet in zip(TASKS, PACKETS, strict=True)],),
        lambda: ([(RouteTask(id_, GOLD[id_]), RoutePacket(FOUND[id_])) for id_ in GOLD],),
        lambda: ({k: set(v) for k, v in GOLD.items()}, {k: np.array(v) for k, v in FOUND.items()}),
    ],
)
def test_every_form_gives_the_commands_report(by_command, forms):
    wanted = by_command(TASKS, PACKETS, ".jsonl")
    assert wanted["summary"]["RR"] == 0.5
    assert suite_of(evaluate(*forms())) == wanted


def test_grades_and_scores_are_judgements_as_their_files_are(by_command):
    wanted = by_command(QRELS, RUN, ".json")
    assert wanted["verdict"] == "measured" and wanted["summary"]["RR"] == 0.75
    assert suite_of(evaluate(QRELS, RUN)) == wanted
    numpy_run = {np.int64(q): {np.str_(d): np.float64(s) for d, s in RUN[q].items()} for q in RUN}
    assert suite_of(evaluate(QRELS, numpy_run)) == wanted
    assert suite_of(evaluate("tasks.json", RUN)) == suite_of(evaluate(QRELS, "packets.json"))
    Qrel = namedtuple("Qrel", "query_id doc_id relevance")
    Scored = namedtuple("Scored", "query_id doc_id score")
    qrels = (Qrel(q, *each) for q in QRELS for each in QRELS[q].items())
    run = (Scored(q, *each) for q in RUN for each in RUN[q].items())
    summary = evaluate(qrels, run).summary
    assert all(summary[name] == wanted["summary"][name] for name in ("AP", "nDCG@10", "RR"))


def as_document(id_):
    return SimpleNamespace(id=None, text="…", metadata={"source": id_})


@pytest.mark.parametrize("asked", [False, True], ids=["given", "asked"])
@pytest.mark.parametrize(
    ("hit", "key"),
    [
        (lambda id_: (id_, 0.5), None),
        (lambda id_: {"id": id_, "score": 0.5}, None),
        (lambda id_: SimpleNamespace(id_=id_, score=np.float32(0.5)), None),
        (lambda id_: (SimpleNamespace(id=id_), 0.5), None),
        (as_document, "metadata.source"),
        (lambda id_: (as_document(id_), 0.5), "metadata.source"),
        (lambda id_: namedtuple("Hit", "text place size")("", id_, 1), "place"),
    ],
)
def test_a_hit_is_anything_with_an_id(hit, key, asked):
    hits = {task: [hit(id_) for id_ in ids] for task, ids in FOUND.items()}
    fields = {"selected_artifacts": key} if key else {}
    result = evaluate(GOLD, hits.get if asked else hits, fields=fields)
    assert [task["selected_artifacts"] for task in result.tasks] == list(FOUND.values())


def test_hits_in_a_rows_column():
    rows = [
        {"q": id_, "gold": GOLD[id_], "hits": [(as_document(each), 0.1) for each in ids]}
        for id_, ids in FOUND.items()
    ]
    fields = {"task_prompt": "q", "expected_artifacts": "gold"}
    with pytest.raises(InputError, match=r'rows, row 1: .* = "hits.metadata.source"'):
        evaluate(rows, fields=fields | {"selected_artifacts": "hits"})
    result = evaluate(rows, fields=fields | {"selected_artifacts": "hits.metadata.source"})
    assert result.tasks["login"]["RR"] == 0.5


def test_a_saved_result_is_a_baseline_for_the_command_and_for_python(navfit, write):
    before = evaluate(GOLD, FOUND)
    before.save("main.json")
    tasks, packets = write("t.jsonl", TASKS), write("p.jsonl", PACKETS)
    assert navfit("run", tasks, packets).status == 1
    assert navfit("run", tasks, packets, "--baseline", "main.json").status == 0
    worse = FOUND | {"login": ["y"]}
    write("p.json", worse)
    assert "1 broken" in navfit("run", tasks, "p.json", "--baseline", "main.json").out
    for baseline in (before, before.report, "main.json", Path("main.json")):
        assert evaluate(GOLD, FOUND, baseline=baseline).passed
        assert not evaluate(GOLD, worse, baseline=baseline)
    assert Harness(tasks=GOLD, packets=FOUND).run(baseline=before.report).passed


def test_a_result_explains_shows_and_saves_itself(write, capfd):
    result = evaluate(write("t.jsonl", TASKS), FOUND | {"tax": ["<b>$z"]}, metrics=["R@2"])
    assert capfd.readouterr() == ("", "")
    assert "missing d" in repr(result.explain("tax"))
    assert "R@2" in str(result) and "FAIL 1 of 3 tasks not sufficient" in str(result)
    assert "missing d" in result._repr_html_()
    assert "&lt;b&gt;" in evaluate({"<b>": ["a"]}, {"<b>": []})._repr_html_()
    for name, mark in [("r.html", "<html"), ("r.xml", "<testsuite"), ("r.csv", "task_id")]:
        result.save(name)
        assert mark in Path(name).read_text()
    for call, words in [
        (lambda: result.save("t.jsonl"), "would overwrite the input"),
        (lambda: result.save("r.txt"), ".json"),
        (lambda: result.save(None), "expected a path"),
        (lambda: result.explain("taxes"), "try tax"),
    ]:
        with pytest.raises(InputError, match=words):
            call()


def test_a_failed_assertion_names_the_tasks_and_why(write):
    text = f"import navfit\ndef test():\n r = navfit.evaluate({GOLD}, {FOUND})\n assert r.passed\n"
    command = [sys.executable, "-m", "pytest", "-q", write("test_it.py", text)]
    shown = subprocess.run(command, capture_output=True, text=True).stdout
    assert "1 of 3 tasks not sufficient; tax: missing d" in shown


def test_systems_are_ranked_as_the_command_ranks_them(navfit, write):
    gold = {str(n): ["a"] for n in range(30)}
    runs = {
        name: {id_: [*"uvw"[:misses], "a"] for id_ in gold}
        for name, misses in (("slow", 2), ("best", 0), ("fair", 1))
    }
    results = {name: evaluate(gold, run) for name, run in runs.items()}
    ranking = compare(results, by="MRR")
    files = [write(f"{name}.json", run) for name, run in runs.items()]
    wanted = navfit("compare", "--tasks", write("g.json", gold), *files, "--by", "RR", "--json")
    ranking.save("ranking.json")
    saved = json.loads(Path("ranking.json").read_text())
    assert (saved["ranking"], saved["pairs"]) == (wanted.json["ranking"], wanted.json["pairs"])
    assert ranking.best == "best" and "ranked by RR" in repr(ranking)
    assert "<table>" in ranking._repr_html_()
    assert compare({"a": results["slow"], "b": results["fair"]}, by="RR").best == "b"


class Broken:
    task_id = "refund"

    @property
    def expected_artifacts(self):
        raise KeyError("gold")


DOCUMENTS = {id_: [as_document(each) for each in ids] for id_, ids in FOUND.items()}
REMEDY = r'keys text, metadata.source; .* \{ selected_artifacts = "metadata.source" \}'


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: evaluate(None, FOUND), "give the tasks"),
        (lambda: evaluate(7, FOUND), "tasks: expected a path, a list of rows"),
        (lambda: evaluate(len, FOUND), "tasks: expected a path"),
        (lambda: evaluate([], FOUND), "tasks: is empty"),
        (lambda: evaluate(GOLD), "nothing to score"),
        (lambda: evaluate(GOLD, b"a"), "packets: expected a path"),
        (lambda: evaluate([*TASKS, 3], FOUND), "tasks, row 4: expected a row"),
        (lambda: evaluate([object()], FOUND), "tasks, row 1"),
        (lambda: evaluate([Broken()], FOUND), "row 1: Broken.expected_artifacts raised KeyError"),
        (lambda: evaluate(GOLD, FOUND | {"tax": {"d"}}), "packets, row 3.*a set has no order"),
        (lambda: evaluate(GOLD, FOUND | {"tax": iter("d")}), "packets, row 3"),
        (lambda: evaluate(GOLD, FOUND | {"tax": ["d", object()]}), "packets, row 3"),
        (lambda: evaluate(GOLD, FOUND | {"tax": object()}), "packets, row 3"),
        (lambda: evaluate(GOLD, FOUND | {"tax": TimeoutError()}), 'row 3: .*TimeoutError.*"error"'),
        (lambda: evaluate(GOLD, DOCUMENTS), f"packets, row 1: .*{REMEDY}"),
        (lambda: evaluate(GOLD, DOCUMENTS.get), f"task 'refund': .*{REMEDY}"),
        (lambda: evaluate(GOLD, DOCUMENTS, fields={"selected_artifacts": "url"}), REMEDY),
        (lambda: evaluate(GOLD, DOCUMENTS.get, fields={"selected_artifacts": "url"}), REMEDY),
        (lambda: evaluate(GOLD, lambda prompt: [object()]), "task 'refund': .*a hit is an id"),
        (lambda: evaluate(GOLD, lambda prompt: {"a"}), "task 'refund': a set has no order"),
        (lambda: evaluate(GOLD, lambda prompt, k: []), "argument: 'k'.*`arguments`"),
        (lambda: evaluate(TASKS, FOUND.get), "task 'refund' has no prompt"),
        (lambda: evaluate(GOLD, FOUND.get, router="http"), "only options"),
        (lambda: evaluate(GOLD, FOUND, router="http"), "not both"),
        (lambda: evaluate(RUN, QRELS), "wrong order|is a run"),
        (lambda: evaluate(QRELS, RUN | {"2": {"c": float("nan")}}), "packets: 2.c: .*finite"),
        (lambda: evaluate(QRELS, RUN | {"3": {"c": None}}), "packets.*(3|row 3)"),
        (lambda: evaluate(QRELS, RUN | {2: {"c": 1}}), "twice"),
        (lambda: evaluate(GOLD, FOUND, metric=["RR"]), "did you mean 'metrics'"),
        (lambda: evaluate(GOLD, FOUND, metrics=[len]), "metrics"),
        (lambda: evaluate(GOLD, FOUND, fields={"task_id": 1}), "fields"),
        (lambda: evaluate(GOLD, FOUND, baseline=FOUND), "baseline: expected a result"),
        (lambda: evaluate(GOLD, FOUND, jobs="2"), "jobs: expected"),
        (lambda: evaluate(GOLD, FOUND, plugins=sys), "plugins: expected a list"),
        (lambda: evaluate(GOLD, FOUND, plugins=["mine.py"]), "import it, and give the module"),
        (lambda: evaluate(GOLD, FOUND, family="terrain"), "reads only files"),
        (lambda: evaluate(GOLD, FOUND, loader="cases"), "reads only files"),
        (lambda: compare([1, 2]), "two or more results by name"),
        (lambda: compare({"a": FOUND, "b": FOUND}), "a: expected a result"),
    ],
)
def test_what_is_wrong_is_an_input_error_with_its_place_and_remedy(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_rows_in_memory_are_scored_alike_in_two_processes():
    gold = {n: [f"d{n % 7}"] for n in range(3500)}
    found = {n: [SimpleNamespace(id=f"d{n % 5}")] for n in gold}
    assert evaluate(gold, found, jobs=2).summary == evaluate(gold, found).summary


def test_importing_and_a_small_run_load_nothing_heavy():
    code = (
        "import sys, navfit; navfit.evaluate({'q': ['a']}, {'q': ['a']});"
        "print(*{'numba', 'pandas', 'polars', 'pyarrow', 'narwhals'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "\n"), done.stderr


def test_rows_that_are_read_later_are_those_of_the_call(monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "hunter2-hunter2-hunter2")
    run = {query: dict(scores) for query, scores in RUN.items()}
    run["2"]["hunter2-hunter2-hunter2"] = 0.1
    result = evaluate(QRELS, run)
    monkeypatch.delenv("SERVICE_TOKEN")
    run["2"].clear()
    assert result.tasks["2"]["selected_artifacts"] == ["x", "c", "${SERVICE_TOKEN}"]


@pytest.mark.parametrize("odd", ["d", "line\nbreak", "cafe\u0301"])
def test_dicts_of_many_queries_give_the_report_of_their_files(by_command, odd):
    rng = random.Random(1)
    ids = [odd, *map(str, range(9))]
    qrels = {str(q): {id_: rng.randrange(3) for id_ in rng.sample(ids, 3)} for q in range(250)}
    run = {q: {id_: rng.randrange(4) for id_ in rng.sample(ids, rng.randrange(6))} for q in qrels}
    del run["7"]
    assert suite_of(evaluate(qrels, run)) == by_command(qrels, run, ".json")


def test_a_slice_has_each_task_whose_list_holds_its_label():
    tags = [{"meta": {"tag": each}} for each in ("pay", ["auth", "web"], ["web", "pay"])]
    tasks = [task | meta for task, meta in zip(TASKS, tags, strict=True)]
    for tag, words in [("pay", "RR 0.5"), ("web", "RR 0.25"), ("wed", "did you mean 'web'")]:
        gate = {"pass_rate": 0, "slice": [{"where": {"tag": tag}, "min": {"RR": 0.6}}]}
        result = evaluate(tasks, FOUND, gate=gate)
        assert not result.passed and words in repr(result)


@pytest.mark.parametrize("threshold", [0, 700, 900_000])
def test_the_collector_is_left_as_it_was_found(threshold):
    usual = gc.get_threshold()
    gc.set_threshold(threshold)
    try:
        with pytest.raises(InputError):
            evaluate([{"task_id": "a", "expected_artifacts": 5}], FOUND)
        evaluate(TASKS, FOUND)
        assert gc.get_threshold() == (threshold, *usual[1:])
    finally:
        gc.set_threshold(*usual)


@pytest.mark.parametrize("new_list", [list, lambda: np.zeros(2, int)])
def test_a_generator_may_fill_one_row_again(new_list):
    def packets():
        row = {"selected_artifacts": new_list()}
        for row["task_id"], row["selected_artifacts"][:] in [("a", [7, 8]), ("b", [9, 1])]:
            yield row

    result = evaluate({"a": [1], "b": [1]}, packets())
    assert [task["RR"] for task in result.tasks] == [0, 0.5]


@pytest.mark.parametrize(
    "hits",
    [
        {8.0: 0.9, 7.0: 0.5},
        {np.float64(8): 0.9, np.float64(7): 0.5},
        {8: 0.9, 7: 0.5}.items(),
    ],
)
@pytest.mark.parametrize("gold", [{1: [7]}, {1: {7: 1}}, {1.0: {7.0: 1}}])
def test_a_whole_number_is_one_id_as_a_key_too(gold, hits):
    assert evaluate(gold, {1.0: hits}).summary["RR"] == 0.5
    assert evaluate(gold, lambda _: hits).summary["RR"] == 0.5


def test_a_databases_decimals_are_numbers():
    hits = [(Decimal(8), Decimal("0.9")), (Decimal(7), Decimal("0.5"))]
    assert evaluate({"q": [7]}, {"q": hits}).summary["RR"] == 0.5


def test_a_grade_is_the_same_however_its_number_is_written():
    gold = [{"q": {"a": 2, "b": 0}}, {"q": {"a": 2.0, "b": 0.0}}]
    gold += [[{"task_id": "q", "expected_artifacts": each["q"]}] for each in gold]
    assert len({evaluate(each, {"q": ["a"]}).tasks[0]["task_digest"] for each in gold}) == 1
    other = evaluate({"q": {"a": 2.5, "b": 0}}, {"q": ["a"]})
    assert other.tasks[0]["task_digest"] != evaluate(gold[0], {"q": ["a"]}).tasks[0]["task_digest"]


def long_form(write, form, mark, rows):
    """An empty cell is an absent key, but in a sheet."""
    names = ("query_id", "doc_id", mark)
    if form == "csv":
        lines = [",".join(str(cell or "") for cell in row) for row in (names, *rows)]
        return write(f"{mark}.csv", "\n".join(lines) + "\n")
    dicts = [{k: v for k, v in zip(names, row, strict=True) if v is not None} for row in rows]
    return write(f"{mark}.jsonl", dicts) if form == "jsonl" else dicts


@pytest.mark.parametrize("form", ["csv", "jsonl", "dicts"])
def test_a_long_form_may_open_with_a_query_that_found_nothing(write, form):
    rows = [("1", None, None), ("2", "x", 0.9), ("2", "c", 0.5)]
    assert evaluate(QRELS, long_form(write, form, "score", rows)).summary["RR"] == 0.25


@pytest.mark.parametrize("form", ["csv", "jsonl", "dicts"])
@pytest.mark.parametrize("at", [0, 1])
def test_a_score_or_a_grade_with_no_id_is_refused(write, form, at):
    rows = [("2", "c", 1)]
    rows.insert(at, ("2", None, 2))
    with pytest.raises(InputError, match="is empty in a row that has a score"):
        evaluate(QRELS, long_form(write, form, "score", rows))
    with pytest.raises(InputError, match="is empty in a row that has a grade"):
        evaluate(long_form(write, form, "relevance", rows), RUN)
