import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navfit_core import Harness, InputError
from navfit_plugins.route.trec import answers, index

JUDGED = [
    {"query_id": "1", "doc_id": d, "relevance": g} for d, g in zip("abc", (1, 1, 0), strict=True)
]
GOLD = {
    "qrels.txt": "1 0 a 1\n1 0 b 1\n1 0 c 0\n",
    "beir.tsv": "query-id\tcorpus-id\tscore\n1\ta\t1\n1\tb\t1\n1\tc\t0\n",
    "qrels.json": {"1": {"a": 1, "b": 1, "c": 0}},
    "qrels.jsonl": JUDGED,
    "qrels.parquet": JUDGED,
    "qrels.csv": "qid,docno,label\n1,a,1\n1,b,1\n1,c,0\n",
    "qrels.tsv": "query_id\titeration\tdoc_id\trelevance\n1\t0\ta\t1\n1\t0\tb\t1\n",
}
OWN_GOLD = {
    "tasks.jsonl": [{"task_id": "1", "expected_artifacts": ["a", "b"]}],
    "tasks.toml": '[[task]]\ntask_id = "1"\nexpected_artifacts = { a = 1, b = 1 }\n',
    "tasks.csv": "task_id,expected_artifacts,grade\n1,a,1\n1,b,1\n1,c,0\n",
}
TEXT_RUNS = {"run.txt": "1 Q0 c 2 0.1 x\n1 Q0 a 1 0.9 x\n", "marco.tsv": "1\tc\t2\n1\ta\t1\n"}
RUNS = TEXT_RUNS | {
    "run.json": {"1": {"a": 0.9, "c": 0.1}},
    "run.csv": "qid,docno,rank,score\n1,c,1,0.1\n1,a,0,0.9\n",
    "run.tsv": "query-id\tcorpus-id\tscore\n1\ta\t0.9\n1\tc\t0.1\n",
    "run.parquet": [{"qid": "1", "docno": d, "rank": r} for d, r in (("c", 2), ("a", 1))],
    "packets.jsonl": [{"task_id": "1", "selected_artifacts": ["a", "c"]}],
}


@pytest.fixture
def scored(navfit, write):
    def saved(name, content):
        if not name.endswith(".parquet"):
            return write(name, content)
        parquet = pytest.importorskip("pyarrow.parquet")
        parquet.write_table(pytest.importorskip("pyarrow").Table.from_pylist(content), name)
        return name

    def run(files, *flags):
        return navfit("run", *(saved(*file) for file in files.items()), "--json", *flags)

    return run


@pytest.mark.parametrize(
    ("gold", "run"),
    [(g, r) for g in GOLD for r in RUNS] + [(g, r) for g in OWN_GOLD for r in TEXT_RUNS],
)
def test_any_gold_with_any_run_gives_one_result(scored, gold, run):
    result = scored({gold: (GOLD | OWN_GOLD)[gold], run: RUNS[run]})
    assert (result.status, result.err, result.json["verdict"]) == (0, "", "measured")
    summary = result.suite["summary"]
    assert (summary["AP"], summary["nDCG@10"]) == pytest.approx((0.5, 0.6131), abs=5e-5)


def test_mapped_gold_goes_with_a_trec_run(scored):
    files = {"g.jsonl": [{"n": 1, "gold": ["a", "b"]}], "run.txt": RUNS["run.txt"]}
    result = scored(files, "-f", "task_id=n", "-f", "expected_artifacts=gold")
    assert result.suite["summary"]["AP"] == 0.5


@pytest.mark.parametrize("rows", ["1,a,\n", "2,a,1\n1,a,\n1,b,\n"])
def test_documents_with_no_rating_yet_are_not_gold(scored, rows):
    files = {"g.csv": f"query,doc_id,rating\n{rows}", "run.txt": RUNS["run.txt"]}
    scored(files).refused("grade: is missing for 'a'")


def test_a_tasks_prefix_stays_one_beside_a_trec_run(scored):
    tasks = [{"task_id": 1, "expected_artifacts": ["src/*"]}]
    assert scored({"t.jsonl": tasks, "run": "1 Q0 src/a 1 1 x\n"}).suite["summary"]["RR"] == 1


@pytest.mark.parametrize(
    "tasks", [{"1": {"expected_artifacts": {"a": 1, "b": 1}}}, {"1": ["a", "b"]}]
)
def test_tasks_that_are_keyed_by_id_still_ask_for_every_id(scored, tasks):
    assert scored({"t.json": tasks, "p.jsonl": RUNS["packets.jsonl"]}).status == 1


@pytest.mark.parametrize("run", ["run.json", "run.csv", "run.parquet"])
def test_a_run_is_never_taken_for_judgements(scored, run):
    result = scored({run: RUNS[run], "run.txt": RUNS["run.txt"]})
    result.refused(run, "where qrels belong")


@pytest.mark.parametrize(
    ("run", "words"),
    [
        ("1 a 0.9\n1 c 0.1\n", "fraction"),
        ("1 a 90\n1 c 10\n", "none is 0 or 1"),
        ("1 a 1\n2 a 1\n1 c 1\n", "query '1' has 1 twice"),
        ("1 a 1\n1 b 2\n1 c\n", "run:3: has 2 fields"),
    ],
)
def test_three_columns_must_end_in_a_rank(scored, run, words):
    scored({"qrels.txt": GOLD["qrels.txt"], "run": run}).refused(words)


def test_a_json_run_is_no_record_and_may_be_larger_than_one(navfit, write):
    run = {str(q): {f'"d{d}\\': -d for d in range(100)} for q in range(50)}
    write("qrels.json", {"7": {'"d1\\': 1}})
    write(
        "navfit.toml",
        '[[suite]]\nname="s"\ntasks="qrels.json"\npackets="run.json"\nlimits.record_mb=0.01',
    )
    write("run.json", json.dumps(run))
    assert navfit("run", "--json").suite["summary"]["RR"] == 0.5
    write("run.json", json.dumps(run).replace('"49"', '"48"'))
    navfit("run").refused("48", "duplicate key")


def table_of(queries, depth):
    """Query q finds its one relevant document at rank q % 3 + 1, through a tie for query 0."""
    run = {str(q): {f"d{d}": float(-d) for d in range(depth)} for q in range(queries)}
    run["0"]["c"] = 0.0
    return {str(q): {f"d{q % 3}": 1} for q in range(queries)}, run


def lines_of(table, line):
    rows = (
        (q, d, n, rank) for q, docs in table.items() for rank, (d, n) in enumerate(docs.items())
    )
    return "".join(line.format(*row) for row in rows)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("form", ["trec", "gzip", "beir"])
@pytest.mark.parametrize(
    ("queries", "depth"),
    # Under the first look at a file, past it, past several blocks, and many stretches a block.
    [(3, 4), (3, 3000), (12, 10_000), (900, 3)],
)
def test_size_and_jobs_change_nothing(scored, monkeypatch, queries, depth, form, jobs):
    monkeypatch.setattr(answers, "BATCH_LINES", 20_000)
    monkeypatch.setattr(index, "INDEX_FROM_BYTES", 1 << 20)
    qrels, run = table_of(queries, depth)
    if form == "beir":
        header = "query-id\tcorpus-id\tscore\n"
        files = {"q.tsv": header + lines_of(qrels, "{0}\t{1}\t{2}\n"), "r.json": json.dumps(run)}
    else:
        text = lines_of(run, "{0} Q0 {1} 0 {2} run\n").encode()
        files = {"q": lines_of(qrels, "{0} 0 {1} {2}\n")}
        files["r"] = gzip.compress(text, 1) if form == "gzip" else text
    result = scored(files, "--jobs", jobs)
    assert [task["RR"] for task in result.tasks.values()] == [1, 1 / 2, 1 / 3] * (queries // 3)
    assert result.tasks["0"]["RR_tie_min"] == 0.5


@pytest.fixture
def in_parts(monkeypatch):
    """Makes a small run large, and gives the indexes that it then gets."""
    made = []

    def split():
        monkeypatch.setattr(index, "INDEX_FROM_BYTES", 0)
        monkeypatch.setattr(index, "CHUNK_BYTES", 4099)
        monkeypatch.setattr(answers, "BATCH_LINES", 500)
        monkeypatch.setattr(
            answers, "index_of", lambda *a: made.append(index.index_of(*a)) or made[-1]
        )
        return made

    return split


QUERIES = ["1", "10", "seven77", "eight888", "eight8888", "x" * 40, "x" * 40 + "y", "unjudged"]
WIDE_QRELS = "".join(
    f"{q} 0 d{d} {d % 3}\n" for q in ["absent", *QUERIES[-2::-1]] for d in range(9)
)
WIDE_RUN = "".join(
    f"{q} Q0 d{d % 190} {d} {(d * 7 + len(q)) % 50} r\n"
    for depths in (range(100), range(100, 200))
    for q in QUERIES
    for d in depths
)


@pytest.mark.parametrize(
    ("saved", "splits"),
    [
        (lambda text: text, True),
        (lambda text: "# a note\n\n" + text.replace(" ", "\t").rstrip(), True),
        (lambda text: text.replace(" r\n", " r more\r\n"), True),
        (lambda text: text.replace("\n10 ", "\n 10 "), False),
        (lambda text: text.replace("unjudged", "é"), False),
        (lambda text: text.replace("unjudged", "u" * 200), False),
        (lambda text: text.encode("utf-8-sig"), False),
        (lambda text: "".join(sorted(text.splitlines(True), key=lambda s: s.split()[2])), False),
    ],
)
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_run_read_in_parts_gives_the_same_report(scored, in_parts, saved, splits, jobs):
    files = {"qrels": WIDE_QRELS, "run": saved(WIDE_RUN)}
    whole, indexes = scored(files).suite, in_parts()
    parted = scored(files, "--jobs", jobs).suite
    assert [bool(each) for each in indexes] == [splits]
    assert (parted["summary"], parted["tasks"]) == (whole["summary"], whole["tasks"])
    assert sorted(parted["warnings"]) == sorted(whole["warnings"])


@pytest.mark.parametrize("line", [1, 305, 1600])
def test_a_part_names_the_broken_line_even_of_an_unjudged_query(scored, in_parts, line):
    lines, indexes = WIDE_RUN.splitlines(), in_parts()
    lines[line - 1] = lines[line - 1].replace(" r", "x r")
    scored({"qrels": WIDE_QRELS, "run": "\n".join(lines)}, "-j2").refused(f"run:{line}: score")
    assert all(indexes)


def test_tasks_from_a_document_go_to_other_processes(scored, in_parts):
    in_parts()
    files = {"t.toml": OWN_GOLD["tasks.toml"], "run": RUNS["run.txt"]}
    assert scored(files, "-j2").suite["summary"]["AP"] == 0.5


PIECES = [
    *(bytes([b]) for b in b'\0\t\n\r #"\\{}[]:,.-+e019\xff'),
    b"NaN",
    b"1e999",
    b"\xef\xbb\xbf",
]
SAMPLES = {
    name: (content if isinstance(content, str) else json.dumps(content)).encode()
    for name, content in (GOLD | RUNS).items()
    if name.endswith((".txt", ".tsv", ".json"))
}


@settings(max_examples=150)
@given(
    gold=st.sampled_from([name for name in SAMPLES if name in GOLD]),
    run=st.sampled_from([name for name in SAMPLES if name in RUNS]),
    spoil_run=st.booleans(),
    index_from=st.sampled_from([0, 1 << 20]),
    edits=st.lists(
        st.tuples(st.integers(0, 50), st.sampled_from(PIECES), st.sampled_from([0, 1, 1, 17, 200])),
        min_size=1,
        max_size=3,
    ),
)
def test_spoilt_files_give_a_result_or_an_input_error(
    write, monkeypatch, gold, run, spoil_run, index_from, edits
):
    monkeypatch.setattr(index, "INDEX_FROM_BYTES", index_from)
    data = SAMPLES[name := run if spoil_run else gold]
    for at, piece, times in edits:
        data = data[:at] + piece * times + data[at + 1 :]
    write(gold, SAMPLES[gold]), write(run, SAMPLES[run]), write(name, data)
    with suppress(InputError):
        (suite,) = Harness(tasks=gold, packets=run, metrics=["AP"]).run().suites
        assert suite.summary["AP"] is None or 0 <= suite.summary["AP"] <= 1
