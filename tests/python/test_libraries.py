"""Frames and retrievers of the real libraries, none of which navfit depends on."""

import importlib
import os
import re
import sys
from pathlib import Path

import pytest

from navfit import InputError, compare, evaluate

ROWS = {
    "task_id": [1, 2, 3],
    "expected_artifacts": [["a", "b"], ["c"], ["d"]],
    "selected_artifacts": [["b", "a"], ["x", "c"], []],
    "wall_ms": [5.0, float("nan"), None],
}
TEXTS = {"billing.md": "refund invoice", "auth.md": "password login", "tax.md": "tax region"}
QUESTIONS = {"question": ["refund", "login", "vat"], "source": list(TEXTS)}
FIELDS = {
    "task_prompt": "question",
    "expected_artifacts": "source",
    "selected_artifacts": "metadata.source",
}


def library(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        if os.environ.get("NAVFIT_TEST_LIBRARIES"):
            raise
        pytest.skip(f"{name} is absent; it comes with the `harnesses` extra")


FRAMES = {
    "pandas": lambda columns: library("pandas").DataFrame(columns),
    "indexed": lambda columns: library("pandas").DataFrame(columns).set_index(next(iter(columns))),
    "polars": lambda columns: library("polars").DataFrame(columns),
    "lazy": lambda columns: library("polars").LazyFrame(columns),
    "arrow": lambda columns: library("pyarrow").table(columns),
}


@pytest.fixture(params=FRAMES)
def frame(request):
    return FRAMES[request.param]


def test_a_frame_gives_the_report_of_its_file(frame, navfit, write):
    rows = [dict(zip(ROWS, row, strict=True)) for row in zip(*ROWS.values(), strict=True)]
    rows[1]["wall_ms"] = None
    wanted = navfit("run", write("main.jsonl", rows), "--json").suite
    spare = {"annotator": ["p", "q", "r"]}
    (suite,) = evaluate(frame(ROWS | spare)).report.to_dict()["suites"]
    assert suite == wanted | {"inputs": {}, "name": "main"}
    assert suite["summary"]["latency_unavailable_count"] == 2


def test_frames_with_a_row_for_each_document(frame):
    qrels = frame({"qid": [1, 1, 2], "docno": ["a", "n", "c"], "label": [2, 0, 1]})
    run = frame({"qid": [1, 2, 1], "docno": ["a", "c", "n"], "score": [0.1, 0.3, 0.8]})
    wanted = evaluate({1: {"a": 2, "n": 0}, 2: {"c": 1}}, {1: {"n": 0.8, "a": 0.1}, 2: {"c": 0.3}})
    assert evaluate(qrels, run).summary.items() <= wanted.summary.items()
    assert wanted.summary["RR"] == 0.75 and wanted.verdict == "measured"


def test_a_frames_missing_gold_is_refused_with_its_row(frame):
    with pytest.raises(InputError, match="tasks, row 2"):
        evaluate(frame({"question": ["a", "b"], "source": ["x", None]}), list, fields=FIELDS)


def test_series_and_frames_going_in_and_coming_out():
    pandas, polars = library("pandas"), library("polars")
    long = pandas.DataFrame({"q": ["1", "1", "2"], "doc": ["x", "a", "b"]})
    gold = {"1": polars.Series(["a"]), "2": pandas.Series(["b"])}
    grouped = evaluate(gold, long.groupby("q")["doc"].apply(list))
    assert grouped.to_pandas()["RR"].to_dict() == {"1": 0.5, "2": 1}
    asked = evaluate(gold, lambda q: long[long.q == q], fields={"selected_artifacts": "doc"})
    assert compare({"a": grouped, "b": asked}).to_pandas()["RR"].to_dict() == {"a": 0.75, "b": 0.75}
    with pytest.raises(InputError, match="twice in its index"):
        evaluate(gold, long.set_index("q")["doc"])
    with pytest.raises(InputError, match="tasks: "):
        evaluate(pandas.DataFrame([[1, 2]], columns=["a", "a"]), gold)


def langchain():
    documents = library("langchain_core.documents")

    class Retriever(library("langchain_core.retrievers").BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            return [
                documents.Document(text, metadata={"source": name})
                for name, text in TEXTS.items()
                if query in text
            ]

    retriever = Retriever()
    return retriever.invoke, retriever.ainvoke


def llama_index():
    schema = library("llama_index.core.schema")

    class Retriever(library("llama_index.core.retrievers").BaseRetriever):
        def _retrieve(self, query_bundle):
            return [
                schema.NodeWithScore(
                    node=schema.TextNode(id_=name, text=text, metadata={"source": name}), score=0.5
                )
                for name, text in TEXTS.items()
                if query_bundle.query_str in text
            ]

    retriever = Retriever()
    return retriever.retrieve, retriever.aretrieve


def search(request):
    """For the `python` router, which imports this file in a process of its own."""
    return globals()[request["meta"]["library"]]()[0](request["task_prompt"])


@pytest.mark.parametrize("made", [langchain, llama_index])
def test_a_retrievers_own_objects_are_hits(made, write):
    plain, waiting = made()
    gold = library("pandas").DataFrame(QUESTIONS).assign(library=made.__name__)
    held = {question: plain(question) for question in QUESTIONS["question"]}
    for packets in (plain, waiting, held):
        result = evaluate(gold, packets, fields=FIELDS)
        assert [task["RR"] for task in result.tasks] == [1, 1, 0]
    of_tasks = {name: key for name, key in FIELDS.items() if name != "selected_artifacts"}
    router = {"use": "python", "function": f"{__file__}:search"}
    router["fields"] = {"selected_artifacts": "metadata.source"}
    result = evaluate(gold, router=router, fields=of_tasks | {"meta.library": "library"})
    assert [task["RR"] for task in result.tasks] == [1, 1, 0]
    if made is llama_index:
        assert evaluate(gold, plain, fields=of_tasks).summary["RR"] == 2 / 3
    else:
        with pytest.raises(InputError, match=r'selected_artifacts = "metadata.source"'):
            evaluate(gold, plain, fields=of_tasks)


def test_the_manuals_page_runs_as_written(root, write, monkeypatch):
    for name in ("pandas", "langchain_core"):
        library(name)
    page = (root / "docs/python.md").read_text(encoding="utf-8")
    for name, text in re.findall(r'^```python title="(.*?)"\n(.*?)^```$', page, re.M | re.S):
        write(name, text)
    monkeypatch.syspath_prepend(Path.cwd())
    names = {"__name__": "example"}
    for text in re.findall(r"^```(?:python|py)\n(.*?)^```$", page, re.M | re.S):
        exec(compile(text, "python.md", "exec"), names)
    assert names["bm25"].summary["R@5"] == 0.75 and Path("main.json").exists()


def test_the_manuals_notebook_runs_in_a_real_kernel(root, write, tmp_path, monkeypatch):
    nbformat, nbclient = library("nbformat"), library("nbclient")
    for name in ("ipykernel", "pandas", "langchain_core"):
        library(name)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    write("jupyter/kernels/here/kernel.json", {"argv": argv, "display_name": "here"})
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter" / name))
    notebook = nbformat.read(root / "docs/retrievers.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, kernel_name="here", startup_timeout=180).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert "missing tax.md" in shown and "2 systems on 4 tasks, ranked by R@5" in shown


@pytest.mark.parametrize("frame", ["pandas", "polars"])
def test_a_tasks_hits_may_be_a_frame(frame):
    hits = FRAMES[frame]({"id": ["x", "a"], "score": [0.9, 0.1]})
    assert evaluate({"q": ["a"]}, {"q": hits}).summary["RR"] == 0.5


def test_a_series_of_scores_is_not_taken_for_ids():
    series = library("pandas").Series
    votes = series([5, 5, 7]).value_counts()  # the ids are 5 and 7, and the values 2 and 1
    for hits in (votes, series({"a": 2, "b": 1})):
        for packets in ({"q": hits}, {"q": hits}.get):
            with pytest.raises(InputError, match=r"\.to_dict\(\)"):
                evaluate({"q": [1]}, packets)
    assert evaluate({"q": [7]}, {"q": votes.to_dict()}).summary["RR"] == 0.5
    assert evaluate({"q": [7]}, {"q": series([9, 5, 7])[1:]}).summary["RR"] == 0.5


def test_a_retriever_in_place_of_its_method_gets_the_remedy():
    runnable = library("langchain_core.runnables").RunnableLambda(lambda prompt: ["a"])
    with pytest.raises(InputError, match=r"packets: is a RunnableLambda; .* \.invoke"):
        evaluate({"q": ["a"]}, runnable)
