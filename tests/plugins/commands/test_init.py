import json
import os
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

UNCLEAR = [{"id": n, "first": ["a"], "second": ["b", "a"]} for n in range(2)]
QRELS = "q 0 a 1\nq 0 b 0\n"
RUN = "q Q0 b 1 2.0 x\nq Q0 a 2 1.0 x\n"


def suites():
    return tomllib.loads(Path("navfit.toml").read_text(encoding="utf-8"))["suite"]


def figures(navfit, name="RR"):
    report = navfit("run", "--json").json
    return {suite["name"]: suite["summary"][name] for suite in report["suites"]}


def test_with_no_files_it_writes_an_example_that_passes(navfit):
    assert navfit("init").status == 0
    result = navfit("run", "--json")
    assert (result.json["verdict"], len(result.tasks), result.err) == ("pass", 2, "")


def test_only_force_replaces_a_config_and_nothing_replaces_data(write, navfit):
    config = write("navfit.toml", "# mine")
    mine = write("example-tasks.toml", '[[task]]\ntask_id = "login"\nexpected_artifacts = ["x"]\n')
    navfit("init").refused("navfit.toml already exists", "--force")
    assert config.read_text() == "# mine"
    assert navfit("init", "--force").status == 0
    assert suites()[0]["tasks"] == mine.name and '["x"]' in mine.read_text()


def test_agent_retrieval_bench(navfit, shared):
    assert (
        navfit("init", *sorted(shared("agent_retrieval_bench").glob("*_details.jsonl"))).status == 0
    )
    fields = {
        "task_id": "sample_id",
        "expected_artifacts": "gold_files",
        "selected_artifacts": "top_files",
    }
    assert [(s["fields"], s["group_by"]) for s in suites()] == [(fields, ["task_type"])] * 2
    assert figures(navfit, "R@5") == pytest.approx({"lexical": 0.2143, "repomap": 0.3276}, abs=5e-5)


FILES = {
    "nested": {
        "log.jsonl": [
            {
                "queryId": n,
                "question": "Where?",
                "gold": {"files": ["a"], "symbols": ["f"]},
                "hits": [
                    {"path": "b", "title": "B", "score": 2},
                    {"path": "a", "title": "A", "score": 1},
                ],
                "latency_ms": 5,
                "title": "An issue",
            }
            for n in range(3)
        ]
    },
    "a sheet": {"t.csv": "Eval of May\n\nCase ID;Correct files;Top results\n1;a|c;b|a\n2;a;b|a\n"},
    "from pandas": {"t.csv": ",id,gold,top,outcome\n0,x,a,\"['b', 'a']\",error\n"},
    "long form, in either order": {
        "run.csv": "qid,doc_id,score\nq,a,1\nq,b,2\n",
        "truth.csv": "query_id,relevant_doc,label\nq,a,1\nq,b,0\n",
    },
    "long form in one file": {"t.tsv": "qid\tdoc_id\trank\tlabel\nq\ta\t2\t1\nq\tb\t1\t0\n"},
    "tables of ids": {"qrels.json": {"q": {"a": 1}}, "run.json": {"q": {"a": 0.1, "b": 0.9}}},
    "a table of scores first": {"run.json": {"q": {"a": 0.1, "b": 0.9}}, "j.json": {"q": {"a": 1}}},
    "graded rows and a table of scores": {
        "test.tsv": "query_id\tdoc_id\trelevance\nq\ta\t1\nq\tb\t0\n",
        "run.json": {"q": {"a": 1, "b": 2}},
    },
    "BEIR's columns reworded": {
        "test.tsv": "query_id\tcorpus_id\tscore\nq\ta\t1\nq\tb\t0\n",
        "run.json": {"q": {"a": 0.1, "b": 0.9}},
    },
    "scored rows first, and a table of grades": {
        "run.csv": "qid,doc_id,score\nq,a,0.1\nq,b,0.9\n",
        "j.json": {"q": {"a": 1}},
    },
    "own names and a column more": {
        "t.jsonl": [
            {"task_id": 1, "expected_artifacts": ["a"], "selected_artifacts": ["b", "a"], "x": 1}
        ]
    },
    "own tasks, their results": {
        "t.toml": '[[task]]\ntask_id = "t"\nexpected_artifacts = ["a"]\n',
        "p.jsonl": [{"key": "t", "docs": ["b", "a"], "timed_out": False}],
    },
    "pairs": {
        "t.jsonl": [
            {
                "task": {"task_id": 1, "expected_artifacts": "a"},
                "packet": {"selected_artifacts": ["b", "a"]},
            }
        ]
    },
    "trec, in either order": {"run.txt": RUN, "qrels.txt": QRELS},
    "qrels and a table of scores": {"qrels.txt": QRELS, "run.json": {"q": {"a": 1, "b": 2}}},
    "qrels and their results": {
        "qrels.txt": QRELS,
        "p.jsonl": [{"qid": "q", "retrieved": ["b", "a"]}],
    },
}


@pytest.mark.parametrize("files", FILES)
def test_the_config_scores_the_files_rightly_with_no_warning(write, navfit, files):
    for name, content in FILES[files].items():
        write(name, content)
    assert (result := navfit("init", *FILES[files])).status == 0, result.err
    result = navfit("run", "--json")
    assert (result.suite["summary"]["RR"], result.suite["warnings"]) == (0.5, [])


def test_a_beir_folder_gets_a_suite_for_each_run(write, navfit):
    write("set/qrels/test.tsv", "query-id\tcorpus-id\tscore\nq\ta\t1\n")
    write("set/queries.jsonl", [{"_id": "q", "text": "Where?"}])
    write("run.bm25.txt", RUN), write("run.dense.txt", "q Q0 a 1 2.0 x\n")
    assert "navfit compare bm25 dense" in navfit("init", "set", "run.bm25.txt", "run.dense.txt").out
    assert figures(navfit) == {"bm25": 0.5, "dense": 1}


def test_case_files_become_one_glob(write, navfit, root):
    for case in (root / "fixtures" / "cases").glob("*.json"):
        write(f"cases/{case.name}", case.read_bytes())
    navfit("init", "cases")
    assert suites() == [{"name": "cases", "path": "cases/*.json"}]
    assert navfit("run").status == 0


def test_agents_logs(write, navfit, shared):
    logs = sorted(shared("transcripts/claude_code").glob("*baseline.jsonl"))
    write("t.jsonl", [{"task_id": log.stem, "expected_artifacts": ["a"]} for log in logs])
    navfit("init", "t.jsonl", *logs)
    assert suites()[0]["loader"] == "transcripts" and "fields" not in suites()[0]
    assert figures(navfit, "tool_calls")["agent"] > 1


def test_a_number_sign_marks_the_id_and_not_the_prompt(write, navfit):
    write("t.csv", "Question #,Question,Correct docs,Top results\nQ1,Why?,a,b\nQ2,How?,c,c\n")
    navfit("init", "t.csv")
    fields = suites()[0]["fields"]
    assert (fields["task_id"], fields["task_prompt"]) == ("Question #", "Question")


@pytest.mark.parametrize(
    ("layout", "given"),
    [
        ("{arm}/{task}.jsonl", ["grep", "indexed"]),
        ("{arm}/run-{task}.hard.jsonl", ["grep/*", "indexed/*"]),
        ("logs/{task}-{arm}.jsonl", ["logs"]),
        ("jobs/{arm}/{task}/log.jsonl", ["jobs/**/*.jsonl"]),
    ],
)
def test_each_arm_of_logs_gets_a_suite_that_finds_its_tasks(write, navfit, root, layout, given):
    example = root / "fixtures" / "transcripts"
    for log in example.glob("*/*.jsonl"):
        write(layout.format(arm=log.parent.name, task=log.stem), log.read_bytes())
    assert "navfit compare grep indexed" in navfit("init", example / "tasks.toml", *given).out
    assert all(isinstance(suite["packets"], str) for suite in suites())
    assert figures(navfit, "sufficiency_pass_count") == {"grep": 2, "indexed": 3}


def test_logs_with_a_serial_number_stay_one_suite(write, navfit, root):
    example = root / "fixtures" / "transcripts"
    for number, log in enumerate(example.glob("grep/*.jsonl")):
        write(f"logs/{log.stem}-{number}.jsonl", log.read_bytes())
    navfit("init", example / "tasks.toml", "logs")
    assert [(suite["name"], suite["packets"]) for suite in suites()] == [("agent", "logs/*.jsonl")]
    assert figures(navfit, "sufficiency_pass_count") == {"agent": 2}


def test_two_live_routers_are_compared_with_no_editing(write, navfit):
    write("t.csv", "id,question,gold\n1,a b,a\n2,c d,c\n")
    write("nth.py", "import sys; print(sys.argv[2].split()[int(sys.argv[1])])")
    flags = [
        f"--router={name}={shlex.quote(sys.executable)} nth.py {n} {{task_prompt}}"
        for n, name in enumerate(["first", "second"])
    ]
    assert "navfit compare first second" in navfit("init", "t.csv", *flags).out
    assert figures(navfit) == {"first": 1, "second": 0}
    assert navfit("compare", "first", "second").status == 1


def test_without_a_terminal_it_stops_with_the_candidates(write, navfit):
    write("t.jsonl", UNCLEAR)
    navfit("init", "t.jsonl").refused(
        "--field expected_artifacts=KEY", "first (['a', …])", "second"
    )
    assert not Path("navfit.toml").exists()
    assert navfit("init", "t.jsonl", "--field", "expected_artifacts=first").status == 0
    assert figures(navfit) == {"t": 0.5}


def test_at_a_terminal_it_asks(write, navfit, navfit_process):
    write("t.jsonl", UNCLEAR)
    keyboard, terminal = pytest.importorskip("pty").openpty()
    os.write(keyboard, b"9\n1\n")
    result = navfit_process("init", "t.jsonl", stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert result.status == 0 and "which key holds the ids that should be found?" in result.err
    assert figures(navfit) == {"t": 0.5}


def test_odd_names_survive_the_trip_through_toml(write, navfit):
    row = {'the "id"': 1, "gold\\files": ["a"], "top é": ["b", "a"]}
    navfit("init", write('it\'s "mine".jsonl', json.dumps(row)).name)
    assert list(figures(navfit).values()) == [0.5]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nothing.csv"], "matches no file"),
        (["-"], "save it to a file"),
        (["empty.csv"], "has no row"),
        (["qrels.txt"], "name a run too"),
        (["run.txt"], "name the tasks or the qrels too"),
        (["tasks.csv", "run.txt"], "no id in common"),
        (["tasks.csv"], "--router"),
        (["tasks.csv", "--router", "r=grep {task_prompt}"], "--field task_prompt"),
        (["t.jsonl", "-f", "expected=first"], "unknown field"),
        (["t.jsonl", "-f", "expected_artifacts=frist"], "did you mean 'first'"),
        (["t.jsonl", "-f", "expected_artifacts=first", "-f", "scent_terms=x"], "no row has 'x'"),
        (["t.jsonl", "-f", "first"], "NAME=SOURCE"),
        (["t.jsonl", "--router", "grep -r"], "NAME=COMMAND"),
        (["t.jsonl", "--router", "r=grep 'x"], "no closing quotation"),
        (["t.jsonl", "--router", "r=grep x | head"], "put it in a script"),
    ],
)
def test_refusals_write_nothing(write, navfit, arguments, words):
    write("t.jsonl", UNCLEAR), write("empty.csv", ""), write("tasks.csv", "id,gold\n1,a\n")
    write("qrels.txt", QRELS), write("run.txt", RUN)
    navfit("init", *arguments).refused(words)
    assert not Path("navfit.toml").exists()


def written(write, files):
    for name, content in files.items():
        write(name, content)
    return list(files)


def rated(key, low, high):
    ratings = [{"_id": "a", key: low}, {"_id": "b", key: high}]
    return {"t.jsonl": [{"id": "1", "ratings": ratings, "hits": ["a", "b"]}]}


POSITIONS = "query,doc_id,position\nsofa,b,2\nsofa,a,1\nbed,c,1\nbed,d,2\n"
GRADED = {
    "a rating": rated("rating", 0, 3),
    "a label": rated("label", 0, 1),
    "a flag": rated("is_relevant", False, True),
    "a score beside the gold": {
        "t.jsonl": [{"id": 1, "gold": [{"doc": "a", "score": 0}, {"doc": "b", "score": 2}]}],
        "r.jsonl": [{"id": 1, "hits": ["a", "b"]}],
    },
    "a list beside the ids": {
        "t.jsonl": [{"id": 1, "gold": ["a", "b"], "labels": [0, 1], "hits": ["a", "b"]}]
    },
    "hits that carry their judgement": {
        "t.jsonl": [
            {"id": 1, "hits": [{"doc": "a", "relevant": False}, {"doc": "b", "relevant": True}]}
        ]
    },
    "the query's text as the key": {
        "t.csv": "query,doc_id,rating\nsofa,a,0\nsofa,b,2\nbed,c,0\nbed,d,2\n",
        "r.csv": POSITIONS,
    },
    "rows with a serial number and a title": {
        "r.csv": POSITIONS,
        "t.csv": "id,query,product,title,stars\n"
        "1,sofa,a,A,0\n2,sofa,b,B,2\n3,bed,c,C,0\n4,bed,d,D,1\n",
    },
    "yes and no, under a header spelt otherwise": {
        "t.csv": "Query Text;Doc ID;Relevant\nsofa;a;no\nsofa;b;yes\nbed;c;no\nbed;d;yes\n",
        "r.csv": POSITIONS,
    },
    "hits out of their rank order": {
        "t.jsonl": [
            {"id": 1, "gold": ["b"], "hits": [{"id": "b", "rank": 2}, {"id": "a", "rank": 1}]}
        ]
    },
    "distances": {
        "t.csv": "qid,doc,rating\nq,a,0\nq,b,2\n",
        "r.csv": "qid,doc,distance\nq,c,0.9\nq,a,0.1\nq,b,0.5\n",
    },
    "a sheet and a TREC run": {"t.csv": "case,file,rating\nq,b,0\nq,a,1\n", "run.txt": RUN},
    "tasks and MS MARCO's run": {"t.csv": "id,gold\n1,55\n", "run.tsv": "1\t44\t1\n1\t55\t2\n"},
}


@pytest.mark.parametrize("files", GRADED)
def test_what_was_judged_irrelevant_is_not_gold(write, navfit, files):
    assert (result := navfit("init", *written(write, GRADED[files]))).status == 0, result.err
    result = navfit("run", "--json")
    assert (result.suite["summary"]["RR"], result.suite["warnings"]) == (0.5, [])


def test_it_shows_the_first_task_as_it_reads_it(write, navfit):
    result = navfit("init", *written(write, GRADED["the query's text as the key"]))
    shown = "id 'sofa' expected 'b' (grade 2) not relevant 'a' (grade 0) returned 'a', 'b'"
    assert shown in " ".join(result.out.split())
    assert list(navfit("run", "--json").tasks) == ["sofa", "bed"]


@pytest.mark.parametrize(("answer", "rr"), [("grade=ratings.w", 0.5), ("grade=", 1)])
def test_it_asks_about_a_number_that_may_be_a_grade(write, navfit, answer, rr):
    written(write, rated("w", 0, 3))
    navfit("init", "t.jsonl").refused("--field grade=ratings.w", "--field grade= if every one")
    assert navfit("init", "t.jsonl", "-f", answer).status == 0
    assert figures(navfit) == {"t": rr}


def test_it_asks_which_way_rising_scores_run(write, navfit):
    write("qrels.txt", QRELS), write("r.csv", "qid,doc,score\nq,a,0.1\nq,b,0.5\nq,c,0.9\n")
    navfit("init", "qrels.txt", "r.csv").refused("as distances do", "--score-order")
    assert navfit("init", "qrels.txt", "r.csv", "--score-order", "lowest_first").status == 0
    assert figures(navfit) == {"r": 1}


def test_lines_beside_the_gold_are_no_grades(write, navfit):
    write("t.jsonl", [{"id": 1, "gold": [{"path": "a", "line": 0}], "hits": ["b", "a"]}])
    assert navfit("init", "t.jsonl").status == 0 and figures(navfit) == {"t": 0.5}


@pytest.mark.parametrize(("mark", "rr"), [(",", 0), ("", 1)])
def test_it_asks_whether_a_comma_divides_ids(write, navfit, mark, rr):
    write("t.csv", 'id,gold,top\n1,"Smith, John","Smith, John"\n')
    navfit("init", "t.csv").refused("one id or several", "--list-separator ,")
    assert navfit("init", "t.csv", "--list-separator", mark).status == 0
    assert len(navfit("run", "--json").tasks["1"]["selected_artifacts"]) == 2 - rr


PASSAGES = "\"['Refunds take five days, or less.']\""
UNUSABLE = {
    "no gold for retrieval": [
        f'user_input,retrieved_contexts,response,reference\nWhen?,{PASSAGES},Soon,"Five, or so"\n',
        f'question,contexts,answer,ground_truth\nWhen?,{PASSAGES},Soon,"In five days, or so."\n',
        f"question,contexts,answer,ground_truths\nWhen?,{PASSAGES},Soon,\"['In five days']\"\n",
        "input,actual_output,expected_output,retrieval_context,faithfulness\n"
        f'When?,Soon,"Paris, France",{PASSAGES},0.5\n',
        'question,answer,sources\nWhen?,"Five days, roughly",a.md|b.md\n',
        'id,answer,hits\n1,"It takes five days, or less.",a|b\n',
    ],
    "name a run too": ["query,doc_id,rating\nsofa,a,1\nsofa,b,2\n"],
    "expected": [POSITIONS],
    "the task's id": ["phrase,thing,stars,rank\nsofa,a,1,1\nsofa,b,0,2\n"],
    "cannot be read as": ["id,gold,hits,latency_ms\n1,a,a,5\n2,a,a,-5\n"],
}


@pytest.mark.parametrize(
    ("words", "sheet"), [(words, sheet) for words, sheets in UNUSABLE.items() for sheet in sheets]
)
def test_a_sheet_that_cannot_be_scored_gets_no_config(write, navfit, words, sheet):
    navfit("init", write("t.csv", sheet)).refused(words)
    assert not Path("navfit.toml").exists()


def test_titles_are_ids_where_the_results_list_them(write, navfit):
    title = "How to reset your password"
    write("t.jsonl", [{"id": 1, "answer": title, "hits": ["How to pay your bill", title]}])
    assert navfit("init", "t.jsonl").status == 0 and figures(navfit) == {"t": 0.5}


def test_a_column_for_each_rank_is_offered_as_one_list(navfit, write):
    tops = ",".join(f"Top {rank}" for rank in range(1, 15))
    deep = ",".join(f"d{rank}" for rank in range(1, 15))
    write("s.csv", f"ID,Correct doc,{tops}\nq1,d14,{deep}\nq2,d0,d9,d2{',' * 12}\n")
    field = "selected_artifacts=[{" + tops.replace(",", "}, {") + "}]"
    navfit("init", "s.csv").refused(f"--field '{field}'")
    assert navfit("init", "s.csv", "--field", field).status == 0
    tasks = navfit("run", "--json").tasks
    assert (tasks["q1"]["RR"], tasks["q2"]["selected_artifacts"]) == (1 / 14, ["d9", "d2"])
