"""Other tools' files go from `navfit init` to the right figures, with no edit."""

import json
import tomllib
from pathlib import Path

import pytest

QRELS = "q1 0 a 1\nq2 0 c 2\nq2 0 d 0\n"
RUN = "q1 Q0 b 1 2.0 x\nq1 Q0 a 2 1.0 x\nq2 Q0 d 1 2.0 x\nq2 Q0 c 2 1.0 x\n"
HITS = [{"id": "q1", "hits": ["b", "a"]}, {"id": "q2", "hits": ["d", "c"]}]
SCORES = {"q1": {"a": 0.25, "b": 0.5}, "q2": {"d": 0.75, "c": 0.5}}
BEIR = "query-id\tcorpus-id\tscore\nq1\ta\t1\nq2\tc\t2\n"


def rank_eval(*ratings):
    requests = [
        {
            "id": f"q{number}",
            "template_id": "match",
            "params": {"query_string": f"sofa {number}", "field": "text"},
            "ratings": [{"_index": index, "_id": id_, "rating": n} for index, id_, n in each],
        }
        for number, each in enumerate(ratings, 1)
    ]
    templates = [{"id": "match", "template": {"source": {"query": {"match_all": {}}}}}]
    return {"templates": templates, "requests": requests, "metric": {"dcg": {"k": 10}}}


def rank_eval_reply(*hits):
    details = {
        f"q{number}": {
            "metric_score": 1.0,
            "unrated_docs": [{"_index": each[0][0], "_id": each[0][1]}],
            "hits": [
                {"hit": {"_index": index, "_id": id_, "_score": 7.5 - place}, "rating": None}
                for place, (index, id_) in enumerate(each)
            ],
            "metric_details": {"precision": {"relevant_docs_retrieved": 1, "docs_retrieved": 2}},
        }
        for number, each in enumerate(hits, 1)
    }
    return {"metric_score": 1.0, "details": details, "failures": {}}


def rre(first, second):
    def group(name, documents, *queries):
        asked = [{"template": "only_q.json", "placeholders": {"$query": q}} for q in queries]
        return {"name": name, "queries": asked, "relevant_documents": documents}

    groups = [group("Brand", first, "fender", "Fender"), group("Model", second, "jazz")]
    topics = [{"description": f"Topic {n}", "query_groups": [g]} for n, g in enumerate(groups)]
    return {"index": "core1", "corpora_file": "basses.json", "id_field": "id", "topics": topics}


def mteb(name="a/model", **subsets):
    return {"mteb_model_meta": {"model_name": name, "revision": name}, **subsets}


REQUESTS = rank_eval([("shop", "a", 3)], [("shop", "d", 0), ("shop", "c", 1)])
REPLY = rank_eval_reply([("shop", "b"), ("shop", "a")], [("shop", "d"), ("shop", "c")])
LLAMA = {
    "queries": {"q1": "Who pays for a return?", "q2": "How long does it take?"},
    "corpus": {"a": "The shop pays.", "b": "Gift cards.", "c": "Five days.", "d": "Sizes."},
    "relevant_docs": {"q2": ["c"], "q1": ["a"]},
    "mode": "text",
}
BASSES = [
    {"query": query, "results": results}
    for query, results in {"jazz": ["1", "4"], "fender": ["2", "1"], "Fender": ["3", "1"]}.items()
]
WIKI = [{"source": "blog", "slug": "a"}, {"source": "wiki", "slug": "a"}]

LAYOUTS = {
    "a grade under another name": {
        "t.jsonl": [
            {
                "id": "1",
                "ratings": [{"_id": "a", "rating": 0}, {"_id": "b", "rating": 3}],
                "hits": ["a", "b"],
            }
        ]
    },
    "the query's text as the key": {
        "t.csv": "query,doc_id,rating\nsofa,a,0\nsofa,b,2\nbed,c,0\nbed,d,2\n",
        "r.csv": "query,doc_id,position\nsofa,a,1\nsofa,b,2\nbed,c,1\nbed,d,2\n",
    },
    "MS MARCO's run": {"qrels.tsv": "1\t0\t55\t1\n", "run.tsv": "1\t44\t1\n1\t55\t2\n"},
    "MS MARCO's run first": {"run.tsv": "1\t55\t2\n1\t44\t1\n", "qrels.txt": "1 0 55 1\n"},
    "rank_eval, with rows of results": {"eval.json": REQUESTS, "r.jsonl": HITS},
    "rank_eval, with a TREC run": {"eval.json": REQUESTS, "run.txt": RUN},
    "rank_eval, with its reply": {"reply.json": REPLY, "eval.json": REQUESTS},
    "rank_eval's reply in a wrapping": {"eval.json": REQUESTS, "reply.json": {"rank_eval": REPLY}},
    "rank_eval's reply, with qrels": {"qrels.txt": QRELS, "reply.json": REPLY},
    "rank_eval over two indices with the same ids": {
        "eval.json": rank_eval([("shop", "a", 3)], [("blog", "c", 1)]),
        "reply.json": rank_eval_reply(
            [("blog", "a"), ("shop", "a")], [("shop", "c"), ("blog", "c")]
        ),
    },
    "one request beside templates": {
        "t.json": {"requests": [{"id": "q1", "gold": ["a"]}], "templates": [{"id": "t"}]},
        "r.jsonl": HITS[:1],
    },
    "one row that only looks like parts": {
        "t.json": {"id": 1, "gold": {"files": ["a"]}, "hits": [{"path": "b"}, {"path": "a"}]},
    },
    "both sides in one part": {
        "t.json": {
            "run_id": "may",
            "models": [{"id": "m", "size": 3}],
            "data": {"cases": [row | {"gold": row["hits"][1:]} for row in HITS]},
        }
    },
    "LlamaIndex, with rows of results": {"r.jsonl": HITS, "qa.json": LLAMA},
    "LlamaIndex, with a table of scores": {"qa.json": LLAMA, "run.json": SCORES},
    "LlamaIndex, with MTEB": {"p.json": mteb(default={"test": SCORES}), "qa.json": LLAMA},
    "MTEB, with qrels": {"qrels.txt": QRELS, "p.json": mteb(default={"test": SCORES})},
    "MTEB with no model's name": {"test.tsv": BEIR, "p.json": mteb(None, default={"test": SCORES})},
    "MTEB, with a table of grades": {
        "p.json": mteb(default={"test": SCORES}),
        "j.json": {"q1": {"a": 1}, "q2": {"c": 1}},
    },
    "MTEB's two splits, of which one is judged": {
        "qrels.jsonl": [
            {"query-id": "q1", "corpus-id": "a", "score": 1},
            {"query-id": "q2", "corpus-id": "c", "score": 1},
        ],
        "p.json": mteb(**{"v1.5": {"dev": {"q7": {"a": 0.5}}, "test": SCORES}}),
    },
    "RRE's ratings": {
        "ratings.json": rre(
            {"1": {"gain": 3}, "2": {"gain": 0}}, {"4": {"gain": 2}, "1": {"gain": 0}}
        ),
        "r.jsonl": BASSES,
    },
    "RRE's ratings by gain": {
        "ratings.json": rre({"3": ["1"], "0": ["2"]}, {"2": ["4", "5"], "0": ["1"]}),
        "r.jsonl": BASSES,
    },
    "hits with an id in two fields": {"t.jsonl": [{"id": 1, "gold": ["wiki/a"], "hits": WIKI}]},
    "gold with an id in two fields": {
        "t.jsonl": [{"id": 1, "gold": WIKI[1:]}],
        "r.jsonl": [{"id": 1, "hits": ["blog:a", "wiki:a"]}],
    },
    "a row for each hit, with a file and a page": {
        "qrels.txt": "q 0 a.pdf#7 1\n",
        "r.csv": "qid,file,page,rank\nq,a.pdf,7,2\nq,a.pdf,3,1\n",
    },
    "hits in a cell, with an id in two fields": {"t.csv": f'id,gold,hits\n1,wiki/a,"{WIKI}"\n'},
}


def initialised(write, navfit, files, *flags):
    for name, content in files.items():
        write(name, content)
    assert (result := navfit("init", *files, *flags)).status == 0, result.err
    return tomllib.loads(Path("navfit.toml").read_text())["suite"][0]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_first_relevant_result_is_second(write, navfit, layout):
    initialised(write, navfit, LAYOUTS[layout])
    suite = navfit("run", "--json").suite
    assert (suite["summary"]["RR"], suite["warnings"]) == (0.5, [])


def test_bars_in_the_cells_of_a_csv(write, navfit):
    initialised(write, navfit, {"t.csv": "qid,gold,hits\n1,a,a|b|c|d\n2,e,f|g|h|e\n"})
    assert navfit("run", "--json").suite["summary"]["RR"] == 0.625


GOLD = {
    "j.json": {"1": {"a": 1, "b": 1}},
    "j.csv": "query_id,doc_id,relevance\n1,a,1\n1,b,1\n",
    "j.jsonl": [{"task_id": "1", "expected_artifacts": ["a", "b"]}],
}


@pytest.mark.parametrize("gold", GOLD)
@pytest.mark.parametrize("run", [{"r.txt": "1 Q0 a 1 0.9 x\n"}, {"r.json": {"1": {"a": 0.9}}}])
def test_any_gold_with_any_run(write, navfit, gold, run):
    initialised(write, navfit, {gold: GOLD[gold], **run})
    summary = navfit("run", "-m", "AP", "-m", "nDCG@10", "--json").suite["summary"]
    assert (summary["AP"], round(summary["nDCG@10"], 4)) == (0.5, 0.6131)


def test_passages_are_not_exact_ids(write, navfit):
    row = {
        "user_input": "How long do refunds take?",
        "reference_contexts": ["Refunds take five days."],
        "retrieved_contexts": ["# Billing\nRefunds take five days."],
    }
    initialised(write, navfit, {"ragas.jsonl": [row]})
    assert navfit("run", "--json").suite["summary"]["R@5"] == 1


def test_the_events_of_the_openhands_sdk(write, navfit):
    call = {"tool_name": "file_editor", "tool_call_id": "c"}
    action = {"command": "view", "path": "a.py"}
    events = [
        {"kind": "ActionEvent", "source": "agent", "action": action, **call},
        {"kind": "ObservationEvent", "source": "environment", "observation": action, **call},
    ]
    initialised(write, navfit, {"t.csv": "id,gold\nfix,a.py\n", "logs/fix.jsonl": events})
    assert navfit("run", "--json").suite["summary"]["RR"] == 1


def test_a_log_with_windows_paths(write, navfit):
    def event(kind, **block):
        message = {"role": kind, "content": [block]}
        return {"type": kind, "sessionId": "s", "cwd": "C:\\r", "uuid": kind, "message": message}

    command = {"command": "cat src\\a.py"}
    events = [
        event("assistant", type="tool_use", id="c", name="Bash", input=command),
        event("user", type="tool_result", tool_use_id="c", content="pass"),
    ]
    initialised(write, navfit, {"t.csv": "id,gold\nfix,src/a.py\n", "logs/fix.jsonl": events})
    assert navfit("run", "--json").suite["summary"]["RR"] == 1


@pytest.mark.parametrize(
    ("layout", "prompt"),
    [
        ("LlamaIndex, with rows of results", "Who pays for a return?"),
        ("rank_eval, with its reply", "sofa 1"),
        ("RRE's ratings", "fender"),
    ],
)
def test_the_tasks_can_be_asked_of_a_router(write, navfit, layout, prompt):
    from navfit_core import Harness

    initialised(write, navfit, LAYOUTS[layout])
    assert prompt in [t.task.task_prompt for t in Harness.from_config("navfit.toml").trials()]


def test_a_query_that_failed_in_rank_eval_counts_as_unanswered(write, navfit):
    reply = rank_eval_reply([("shop", "a")]) | {"failures": {"q2": {"error": {"type": "parse"}}}}
    initialised(write, navfit, {"eval.json": REQUESTS, "reply.json": reply})
    result = navfit("run", "--json")
    assert (result.status, result.suite["summary"]["RR"]) == (1, 0.5)


def test_it_asks_which_of_two_subsets_is_meant(write, navfit):
    best = {"q1": {"a": 0.5}, "q2": {"c": 0.5}}
    files = {"qrels.txt": QRELS, "p.json": mteb(en={"test": best}, de={"test": SCORES})}
    for name, content in files.items():
        write(name, content)
    navfit("init", *files).refused("--rows-at en.test", "de.test")
    navfit("init", *files, "--rows-at", "fr.test").refused("en.test")
    assert initialised(write, navfit, files, "--rows-at", "de.test")["packet_rows_at"] == "de.test"
    assert navfit("run", "--json").suite["summary"]["RR"] == 0.5


ORIENTS = ["columns", "index", "records", "split", "table"]


def frames(write, orient, index=None, **files):
    pandas = pytest.importorskip("pandas")
    for name, columns in files.items():
        frame = pandas.DataFrame(columns)
        frame = frame.set_index(index) if index else frame
        write(f"{name}.json", frame.to_json(orient=orient))
    return [f"{name}.json" for name in files]


TABLES = {
    "one file": {"t": {"id": [7, 3], "gold": [["a"], ["c"]], "hits": [["b", "a"], ["d", "c"]]}},
    "navfit's names": {
        "t": {
            "task_id": [7, 3],
            "expected_artifacts": [["a"], ["c"]],
            "selected_artifacts": [["b", "a"], ["d", "c"]],
            "wall_ms": [5, None],
        }
    },
    "two files in different orders": {
        "t": {"qid": [7, 3], "gold": ["a", "c"]},
        "r": {"qid": [3, 7], "hits": [["d", "c"], ["b", "a"]]},
    },
    "no id but the question": {
        "t": {"question": ["Who?", "How?"], "gold": ["a", "c"]},
        "r": {"question": ["How?", "Who?"], "hits": [["d", "c"], ["b", "a"]]},
    },
    "a row for each id, all in numbers": {
        "t": {"qid": [7, 3, 3], "docid": [11, 12, 13], "relevance": [1, 2, 0]},
        "r": {"qid": [3, 3, 7, 7], "docid": [12, 13, 11, 14], "rank": [2, 1, 2, 1]},
    },
}


@pytest.mark.parametrize("orient", ORIENTS)
@pytest.mark.parametrize("table", TABLES)
def test_each_orientation_of_pandas(write, navfit, orient, table):
    assert (result := navfit("init", *frames(write, orient, **TABLES[table]))).status == 0, result
    result, ids = navfit("run", "--json"), ["Who?", "How?"] if "question" in table else ["7", "3"]
    assert (result.suite["summary"]["RR"], [*result.tasks]) == (0.5, ids)


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
@pytest.mark.parametrize("table", ["one file", "two files in different orders"])
def test_a_frames_index_may_be_its_ids(write, navfit, orient, table):
    files = frames(write, orient, "id" if table == "one file" else "qid", **TABLES[table])
    assert (result := navfit("init", *files)).status == 0, result
    result = navfit("run", "--json")
    assert (result.suite["summary"]["RR"], [*result.tasks]) == (0.5, ["7", "3"])


@pytest.mark.parametrize("orient", ORIENTS)
def test_a_frame_in_navfits_names_needs_no_config(write, navfit, orient):
    (file,) = frames(write, orient, **TABLES["navfit's names"])
    assert navfit("run", file, "--json").suite["summary"]["RR"] == 0.5


def test_values_alone_have_no_names_so_it_asks(write, navfit):
    (file,) = frames(write, "values", **TABLES["one file"])
    navfit("init", file).refused("--field", "1 (['a', …])")
    assert navfit("init", file, "-f", "expected_artifacts=1").status == 0
    assert navfit("run", "--json").suite["summary"]["RR"] == 0.5


@pytest.mark.parametrize("orient", ["columns", "split", "table"])
def test_a_frame_past_a_megabyte(write, navfit, orient):
    ids = range(1200)
    table = {"id": ids, "gold": [["a"] for _ in ids], "hits": [["b" * 1000, "a"] for _ in ids]}
    assert navfit("init", *frames(write, orient, t=table)).status == 0
    navfit("run", "--jobs", 2, "--sink", "json=out.json")
    (suite,) = json.loads(Path("out.json").read_text())["suites"]
    assert (suite["summary"]["RR"], len(suite["tasks"])) == (0.5, 1200)
