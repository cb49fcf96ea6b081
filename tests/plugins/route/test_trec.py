import gzip
import os
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navfit_core.kit import Kernel
from navfit_plugins.route.trec import answers

QRELS = "q1 0 a 1\nq1 0 b 0\nq2 0 c 2\n"
RUN = "q1 Q0 b 1 2.5 r\nq1 Q0 a 2 1.5 r\nq2 Q0 c 1 9 r\n"


@pytest.fixture
def scored(navfit, write):
    def run(qrels, run, *metrics, keys=""):
        write("qrels.txt", qrels)
        write("run.txt", run)
        write("navfit.toml", f'[[suite]]\nname="s"\ntasks="qrels.txt"\npackets="run.txt"\n{keys}')
        return navfit("run", "--json", *(f"-m{name}" for name in metrics or ["RR"]))

    return run


def lines(query, *documents):
    return "".join(f"{query} Q0 {d} {rank} {-rank} r\n" for rank, d in enumerate(documents, 1))


def test_equal_scores_take_trec_evals_order_and_give_a_range(jit, scored):
    result = scored("q 0 a 1\n", "q Q0 a 1 1.0 r\nq Q0 b 2 1 r\nq Q0 c 3 10e-1 r\n", "RR", "R@3")
    summary = result.suite["summary"]
    assert [summary[name] for name in ("RR", "RR_tie_min", "RR_tie_max")] == [1 / 3, 1 / 3, 1]
    assert "R@3_tie_min" not in summary and summary["rank_conflict_count"] == 0
    assert "RR 0.3333 to 1.0000" in result.err.partition("other orders of them give")[2]


def test_a_clean_run_is_measured_with_no_warning_or_range(scored):
    result = scored(QRELS, RUN)
    assert (result.status, result.err, result.json["verdict"]) == (0, "", "measured")
    assert result.suite["summary"]["RR"] == 0.75 and "RR_tie_min" not in result.suite["summary"]


def test_scores_overrule_the_rank_column(scored):
    result = scored("q 0 a 1\n", "q Q0 b 1 0.1 r\nq Q0 a 2 0.9 r\n")
    assert result.suite["summary"]["RR"] == 1 and "rank column contradicts" in result.err


@pytest.mark.parametrize(("keys", "mean"), [("", 0.5), ('missing = "skip"', 1)])
def test_an_unanswered_query(scored, keys, mean):
    result = scored(QRELS, lines("q1", "a"), keys=keys)
    assert (result.suite["summary"]["RR"], result.suite["summary"]["unanswered_count"]) == (mean, 1)
    assert "no answer: 1" in result.err


def test_a_query_that_was_never_judged_is_ignored_and_counted(scored):
    result = scored(QRELS, RUN + lines("q9", "a"))
    assert result.suite["summary"]["RR"] == 0.75 and "never judged" in result.err
    assert result.suite["summary"]["orphan_packet_count"] == 1


def test_a_query_with_nothing_relevant_counts_as_zero(scored):
    summary = scored("q1 0 a 1\nq2 0 a 0\n", lines("q1", "a") + lines("q2", "a")).suite["summary"]
    assert summary["RR"] == 0.5


def test_a_repeated_document_counts_once_at_its_best_score(scored):
    result = scored("q 0 a 1\n", lines("q", "x", "x", "a") + "q Q0 y 4 -3 r\n")
    summary = result.suite["summary"]
    assert (summary["RR"], summary["RR_tie_max"], summary["duplicate_id_count"]) == (1 / 3, 0.5, 1)


@pytest.mark.parametrize("id_", ["d#1", "#d", "語\xa0é", "x" * 200, "d*", "*", "007"])
def test_ids_are_kept_whole_and_literal(jit, scored, id_):
    (task,) = scored(f"q 0 {id_} 1\n", lines("q", id_[:-1] + "z", "7", id_)).tasks.values()
    assert task["RR"] == 1 / 3 and task["selected_artifacts"][2] == id_


def test_composed_and_decomposed_accents_are_one_id(scored):
    assert scored("é 0 e\u0301 1\n", lines("e\u0301", "é")).tasks["é"]["RR"] == 1


def test_scores_are_read_as_doubles(jit, scored):
    scores = ["0.10000000000000002", "0.1", "+.9999999999e-1", "9e-2", "-0", "-1E3"]
    run = "".join(f"q Q0 d{n} 0 {score} r\n" for n, score in enumerate(scores))
    assert scored("q 0 d0 1\n", run).tasks["q"]["selected_artifacts"] == [f"d{n}" for n in range(6)]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "# a comment\n\n" + text.replace(" ", " \t").rstrip(),
        lambda text: text.replace("q2", "\ufeffq2"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_files_read_the_same_however_saved(scored, saved):
    assert scored(saved(QRELS), saved(RUN)).tasks == scored(QRELS, RUN).tasks


@pytest.mark.parametrize(
    ("qrels", "run", "words"),
    [
        (RUN, QRELS, ["wrong order", "qrels.txt is a run"]),
        (RUN, RUN, ["where qrels belong"]),
        (QRELS, QRELS, ["where a run belongs"]),
        (QRELS, "", ["run.txt", "no result"]),
        ("# none\n", RUN, ["qrels.txt", "no judgement"]),
        (QRELS, lines("1", "a"), ["no id in common"]),
        (QRELS, RUN + "q2 Q0 d 2 0.", ["run.txt:4", "5 fields"]),
        (QRELS, RUN + "q9 Q0 d 2 nan r\nq2 Q0 e 3 1e999 r\n", ["run.txt:4: score", "run.txt:5"]),
        (QRELS, RUN + "q2 Q0 d 2 0,5 r\n", ["run.txt:4: score", "decimal point"]),
        (QRELS, RUN + "q2 Q0 my file 2 0.5 r\n", ["run.txt:4: rank", "space"]),
        (QRELS, RUN.encode() + b"q2 Q0 \xff 2 1 r\n", ["run.txt:4", "UTF-8"]),
        (QRELS + "q2 0 d high\nq2 d 1\n", RUN, ["qrels.txt:4: grade", "qrels.txt:5", "3 fields"]),
        (QRELS + "q1 0 a 0\n", RUN, ["qrels.txt:4", "already graded 'a' as 1"]),
    ],
)
def test_bad_files_are_refused_by_name(scored, qrels, run, words):
    scored(qrels, run).refused(*words)


def test_qrels_alone_ask_for_a_run(navfit, write):
    navfit("run", write("qrels.txt", QRELS)).refused("give both")


def test_a_fault_far_into_a_run_names_its_line(scored):
    run = lines("q1", *range(150_000)) + "q1 Q0 d 1 x r\n"
    scored(QRELS, run).refused("run.txt:150001: score")


def test_scattered_lines_and_small_batches_change_nothing(scored, monkeypatch):
    rng = random.Random(1)
    qrels = "".join(f"{q} 0 d{d} {d % 3}\n" for q in range(33) for d in range(0, 2000, 70))
    run = [f"{q} Q0 d{d % 1990} 0 {rng.randrange(300)} r\n" for q in range(30) for d in range(2000)]
    grouped = scored(qrels, "".join(run), "AP").suite
    rng.shuffle(run)
    monkeypatch.setattr(answers, "BATCH_LINES", 1)
    scattered = scored(qrels, "".join(run), "AP").suite
    for key in ("summary", "tasks", "warnings"):
        assert scattered[key] == grouped[key]
    assert grouped["summary"]["AP_tie_min"] < grouped["summary"]["AP_tie_max"]


def test_a_querys_identity_does_not_depend_on_the_run(scored):
    runs = [(QRELS, RUN), (QRELS, lines("q2", "x")), (QRELS + "q1 0 z 0\n", RUN)]
    same, again, changed = (scored(*files).tasks["q1"]["task_digest"] for files in runs)
    assert same == again != changed


def test_qrels_score_json_packets(navfit, write):
    write("p.jsonl", [{"task_id": "q1", "selected_artifacts": ["b", "a"], "wall_ms": 7}])
    summary = navfit("run", write("qrels.txt", QRELS), "p.jsonl", "--json").suite["summary"]
    assert (summary["RR"], summary["p50_wall_ms"], summary["unanswered_count"]) == (0.25, 7, 1)


def test_a_run_may_come_in_shards_that_do_not_overlap(navfit, write):
    write("qrels.txt", QRELS)
    write("1.run", lines("q1", "b", "a"))
    write("2.run", lines("q2", "c"))
    assert navfit("run", "qrels.txt", "*.run", "--json").suite["summary"]["RR"] == 0.75
    write("3.run", lines("q2", "x"))
    navfit("run", "qrels.txt", "*.run").refused("3.run", "'q2'", "2.run")
    write("navfit.toml", '[[suite]]\nname="s"\ntasks="qrels.txt"\npackets="*.run"\nrepeats=true')
    assert navfit("run", "--json").suite["summary"]["RR"] == 0.5


@given(noise=st.binary(max_size=8), at=st.integers(0, 48), spoil_run=st.booleans())
def test_any_bytes_give_a_result_or_a_located_error(scored, noise, at, spoil_run):
    files = [QRELS.encode(), RUN.encode()]
    files[spoil_run] = files[spoil_run][:at] + noise + files[spoil_run][at + 2 :]
    result = scored(*files, keys='loader = "trec"')
    if result.status:
        result.refused(".txt")
    else:
        assert 0 <= result.suite["summary"]["RR"] <= 1


def test_a_large_run_leaves_no_work_to_compile(scored, monkeypatch):
    works = []
    monkeypatch.setattr(Kernel, "expect", lambda _, work: works.append(work))
    monkeypatch.delenv("NAVFIT_JIT", raising=False)
    run = "".join(lines(q, *range(1000)) for q in range(20))
    assert scored("".join(f"{q} 0 {q} 1\n" for q in range(20)), run).status == 0
    assert sum(works) < 1000


def test_selftest_plants_only_what_a_run_can_hold(navfit, scored):
    assert scored(QRELS, RUN, keys="gate.min.RR = 0.7").status == 0
    words = " ".join(navfit("selftest").out.split())
    assert "drop an expected id caught" in words and "time out not applicable" in words


def test_judgements_that_were_read_before_give_only_what_their_file_has_now(write, navfit):
    qrels = Path(write("qrels.txt", "1 0 a 1\n1 0 b 0\n"))
    write("stray.txt", "1 Q0 a 1 2 x\n9 Q0 a 1 2 x\n")
    write("run.txt", "1 Q0 a 1 2 x\n1 Q0 b 2 1 x\n")
    assert "never judged" in navfit("run", "qrels.txt", "stray.txt").err
    first = navfit("run", "qrels.txt", "run.txt", "--json")
    assert first.suite["summary"]["RR"] == 1 and "never judged" not in first.err
    before = qrels.stat()
    write("qrels.txt", "1 0 a 0\n1 0 b 1\n")
    os.utime(qrels, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert navfit("run", "qrels.txt", "run.txt", "--json").suite["summary"]["RR"] == 0.5
