"""Passages as gold: by offsets, by text, and in a corpus."""

import csv
import json
import math
from pathlib import Path

import pytest

from navfit_core import Harness, InputError
from navfit_plugins.route.drawing import draw
from tests.rows import config

REFUNDS = "Refunds reach your card within five working days of the return."
BILLING = (
    f"# Billing\n\nWe bill on the first of each month.\n{REFUNDS}\nInvoices are sent by post.\n"
)
AT = BILLING.index(REFUNDS)
BY_OFFSETS = {"doc": "billing", "start": AT, "end": AT + len(REFUNDS)}


def at(start, end, doc="d", **more):
    return {"doc": doc, "start": start, "end": end, **more}


def judge(passages, chunks, *metrics, **suite):
    task = {"task_id": "t", "expected_spans": passages}
    return Harness(metrics=metrics, **suite).evaluate(task, {"selected_spans": chunks})


def test_the_measures_of_characters_and_of_ranks(jit):
    values = {
        "SpanR@2": 50 / 120,
        "SpanP@2": 50 / 200,
        "SpanIoU@2": 50 / 270,
        "SpanR": 110 / 120,
        "SpanR@220chars": 60 / 120,
        "SpanP@220chars": 60 / 220,
        "R@2": 0,
        "R@3": 2 / 3,
        "Success@3": 1,
        "Complete@3": 0,
        "RR": 1 / 3,
        "nDCG@5": 2 / 3 / math.log2(4),
        "P@5": 2 / 5,
        "SetP": 2 / 3,
        "AP": None,
        "Judged@5": None,
    }
    passages = [at(100, 200), at(190, 210), at(0, 10, "e")]
    result = judge(passages, [at(100, 200, "e"), at(50, 150), at(140, 240)], *values)
    assert {name: result[name] for name in values} == pytest.approx(values)
    assert result["expected_ranks"] == {"d[100:200]": 3, "d[190:210]": 3, "e[0:10]": None}
    assert result.findings[0]["missing"] == ["e[0:10]"]
    assert (result["recall_at_packet"], result["precision_at_packet"]) == (2 / 3, 110 / 300)


@pytest.mark.parametrize(("share", "rank"), [(0.7, 1), (0.8, 3), (1, None)])
def test_a_passage_is_met_once_enough_is_covered(share, rank):
    result = judge([at(0, 10)], [at(0, 7), at(0, 7), at(6, 9)], span_cover=share)
    assert result["expected_ranks"] == {"d[0:10]": rank}


@pytest.mark.parametrize(
    ("chunks", "covered"),
    [
        ([BILLING], len(REFUNDS)),
        ([BILLING.replace(" ", "\u00a0\n ")], len(REFUNDS)),
        ([REFUNDS[8:24]], 16),
        ([BILLING[: AT + 24]], 24),
        ([BILLING[: AT + 14]], 0),
        ([BILLING[: AT + 24], BILLING[AT + 24 :]], len(REFUNDS)),
        ([{"doc": "other", "text": BILLING}], 0),
        ([REFUNDS.replace("five", "ten")], 0),
    ],
)
def test_texts_are_compared_where_there_is_no_corpus(chunks, covered):
    result = judge([{"doc": "billing", "text": REFUNDS}], chunks, "SpanR")
    assert result["SpanR"] == covered / len(REFUNDS)


def test_a_plain_list_of_texts_answers_a_task_that_wants_passages():
    task = {"task_id": "t", "expected_spans": REFUNDS}
    result = Harness().evaluate(task, {"selected_artifacts": ["No.", BILLING]})
    assert list(result["expected_ranks"].values()) == [2]
    with pytest.raises(InputError, match="its packet has only ids"):
        Harness().evaluate(task, {"selected_artifacts": ["billing.md"]})


def test_chunks_answer_ids_by_their_own_or_their_documents():
    task = {"task_id": "t", "expected_artifacts": ["d", "c2"], "expected_spans": [at(0, 5)]}
    chunks = [at(0, 9, id="c1"), at(0, 9, "e", id="c2")]
    result = Harness(metrics=["R@1"]).evaluate(task, {"selected_spans": chunks})
    assert (result["expected_ranks"], result["R@1"]) == ({"d": 1, "c2": 2, "d[0:5]": 1}, 2 / 3)


def test_chunks_with_equal_scores_give_a_range():
    result = judge([at(0, 5)], [at(0, 9, score=1), at(9, 19, score=1), at(19, 29, score=0)], "RR")
    assert (result["RR_tie_min"], result["RR_tie_max"]) == (1 / 2, 1)


@pytest.fixture
def run(navfit, write):
    def run(passages, chunks, *lines, corpus='"docs/**/*.md"', **task):
        row = {"task_id": "t", "expected_spans": passages, "selected_spans": chunks, **task}
        write("rows.jsonl", [{"task_id": "u", "unanswerable": True, "selected_spans": []}, row])
        write("navfit.toml", config(*lines, *([f"corpus = {corpus}"] if corpus else [])))
        return navfit("run", "--json", "-m", "SpanR")

    write("docs/help/billing.md", BILLING)
    write("docs/shipping.md", "Parcels leave the depot at noon, and arrive on the next day.")
    return run


@pytest.mark.parametrize(
    "passage", [BY_OFFSETS, REFUNDS.replace(" ", "\n"), BY_OFFSETS | {"text": REFUNDS}]
)
@pytest.mark.parametrize(
    "chunk",
    [
        at(0, 200, "help/billing.md"),
        at(0, 120, "docs/help/billing.md"),
        BILLING,
        {"doc": "billing", "text": f"A heading that is not in the page. {REFUNDS}"},
    ],
)
def test_with_a_corpus_any_form_meets_any_other(run, passage, chunk):
    result = run([passage], [chunk])
    assert (result.status, result.tasks["t"]["SpanR"]) == (0, 1)


@pytest.mark.parametrize(
    ("name", "content", "corpus"),
    [
        (
            "docs/help/billing.md",
            b"\xef\xbb\xbf" + BILLING.replace("\n", "\r\n").encode(),
            '"docs"',
        ),
        ("docs/help/billing.md", BILLING.encode("utf-16"), '"docs/help/billing.md"'),
        ("c.jsonl", [{"_id": "billing", "text": BILLING}], '"c.jsonl"'),
        ("c.json", {"billing": BILLING, "other": "x"}, '"c.json"'),
        ("c.csv", f'id,text\nbilling,"{BILLING}"\n', '"c.csv"'),
        ("unused", "", f"{{ billing = {json.dumps(BILLING)} }}"),
    ],
)
def test_a_corpus_in_any_form_has_the_same_offsets(run, write, name, content, corpus):
    write(name, content)
    (passage,) = run([REFUNDS], [BY_OFFSETS], corpus=corpus).tasks["t"]["expected_spans"]
    assert (passage["start"], passage["covered"]) == (AT, 1)


@pytest.mark.parametrize("doc", ["billing", "copy"])
def test_a_passage_in_several_places_is_met_at_any(run, write, doc):
    write("docs/copy.md", BILLING)
    result = run([REFUNDS], [BY_OFFSETS | {"doc": doc}])
    assert (result.status, result.tasks["t"]["SpanR"]) == (0, 1)


MOVED = f"help/billing.md[{AT + 6}:{AT + 6 + len(REFUNDS)}]"


@pytest.mark.parametrize(
    ("passage", "text", "words"),
    [
        (BY_OFFSETS | {"text": REFUNDS}, "Intro\n" + BILLING, f"has moved to {MOVED}"),
        (BY_OFFSETS | {"text": REFUNDS}, REFUNDS, "has moved to help/billing.md[0:63]"),
        ({"doc": "shipping", "text": REFUNDS}, BILLING, f"has moved to help/billing.md[{AT}:"),
        (REFUNDS, BILLING.replace("five", "ten"), f"help/billing.md[{AT}:{AT + 62}] now"),
        ("Refunds take five days.", "# Billing\nRefunds take seven days.", "take seven days."),
        (REFUNDS, "Nothing of the kind is left here.", "is no longer in the corpus"),
        (at(0, 5, "old/billing.md"), BILLING, "likeliest to be help/billing.md"),
    ],
)
def test_a_moved_or_edited_passage_is_stale_and_no_miss(run, write, passage, text, words):
    write("docs/help/billing.md", text)
    result = run([passage], [at(0, 20, "shipping")])
    task = result.tasks["t"]
    (finding,) = task["findings"]
    assert (finding["kind"], task["sufficiency_status"]) == ("stale_gold", "unavailable")
    assert words in finding["message"] and "not the router" in finding["message"]
    assert (result.status, task["SpanR"], task["recall_at_packet"]) == (1, None, None)


def test_an_id_that_left_the_corpus_is_stale_and_a_real_miss_beside_it_counts(run):
    task = run([], [], expected_artifacts=["billing.rst", "shipping.md", "help/*"]).tasks["t"]
    assert [(each["kind"], each["missing"]) for each in task["findings"]] == [
        ("stale_gold", ["billing.rst"]),
        ("missing_id", ["help/*", "shipping.md"]),
    ]
    assert "help/billing.md" in task["stale_gold"]["billing.rst"]


@pytest.mark.parametrize(
    ("passage", "chunk", "corpus", "words"),
    [
        (at(9, 5), at(0, 9), None, "expected_spans[0]: `end` (5) is before `start` (9)"),
        (at(0, 5), at(9, 0), None, "selected_spans[0]: `end` (0) is before"),
        (at(-1, 5), at(0, 9), None, "expected_spans[0].start"),
        (at(0, 10**30), at(0, 9), None, "past the end of any document"),
        (at(5, 5), at(0, 9), None, "d[5:5] is empty"),
        (" ", "text", None, "has no text"),
        ({"start": 0, "end": 5}, at(0, 9), None, "need all of"),
        ({"txt": "a"}, "text", None, "did you mean 'text'"),
        (at(0, 5), "some text", None, "set corpus"),
        ("some text", at(0, 5), None, "set corpus"),
        (at(0, 999, "billing"), BY_OFFSETS, '"docs"', "runs past the end of help/billing.md"),
        (BY_OFFSETS, at(999, 1000, "billing"), '"docs"', "chunk 1 starts at 999"),
    ],
)
def test_a_span_that_cannot_be_meant_is_refused_by_its_row(run, passage, chunk, corpus, words):
    run([passage], [chunk], corpus=corpus).refused("rows.jsonl:2", words)


def test_a_corpus_with_no_document_is_refused(run):
    run([REFUNDS], [BILLING], corpus='"dosc/*.md"').refused("navfit.toml:4", "has no document")


def test_explain_says_how_much_of_each_passage_was_covered(run, navfit):
    run([REFUNDS], [at(0, AT + 21, "billing")])
    assert "missed, 33% covered" in " ".join(navfit("explain", "t").out.split())


def test_ids_that_hold_each_other_are_called_passages(navfit, write):
    row = {"task_id": 1, "expected_artifacts": [REFUNDS], "selected_artifacts": [BILLING]}
    result = navfit("run", write("rows.jsonl", [row]))
    assert "expected_spans and selected_spans" in result.err and "are passages" in result.out


def test_a_live_router_may_reply_with_a_list_of_chunks(navfit, write):
    write("tasks.jsonl", [{"task_id": "t", "task_prompt": "refund?", "expected_spans": REFUNDS}])
    write("r.py", f"def ask(request):\n    return [{{'text': {BILLING!r}, 'score': 1}}]\n")
    router = 'router = { use = "python", function = "r:ask" }'
    write("navfit.toml", f'[[suite]]\nname = "s"\ntasks = "tasks.jsonl"\n{router}\n')
    assert navfit("run").status == 0


CHUNKERS = ["bm25_400", "bm25_800", "bm25_800_overlap400", "bm25_1600"]


@pytest.fixture(scope="module")
def chunking(shared):
    folder = shared("chunking")
    return folder, json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("chunker", CHUNKERS)
def test_chromas_questions_as_they_stand(navfit, chunking, chunker):
    folder, expected = chunking
    assert navfit("init", folder / "questions.csv", folder / f"{chunker}.jsonl").status == 0
    summary = navfit("run", "--json", *(f"-m{name}" for name in expected[chunker])).suite["summary"]
    found = {name: summary[name] for name in expected[chunker]}
    assert found == pytest.approx(expected[chunker], abs=1e-6)


@pytest.mark.parametrize("located", [False, True])
@pytest.mark.parametrize("chunker", CHUNKERS)
def test_chromas_questions_from_texts_alone(navfit, write, chunking, chunker, located):
    folder, expected = chunking
    texts = {path.stem: path.read_text("utf-8") for path in (folder / "corpus").iterdir()}
    with (folder / "questions.csv").open(encoding="utf-8") as file:
        gold = {row["question"]: json.loads(row["references"]) for row in csv.DictReader(file)}
    rows = [
        {
            "task_id": row["question"],
            "expected_spans": [each["content"] for each in gold[row["question"]]],
            "selected_spans": [texts[h["doc"]][h["start"] : h["end"]] for h in row["hits"]],
        }
        for row in map(json.loads, (folder / f"{chunker}.jsonl").read_text().splitlines())
    ]
    write("rows.jsonl", rows)
    write("navfit.toml", config(f"corpus = '{folder}/corpus/*.md'" if located else ""))
    summary = navfit("run", "--json", "-m", "SpanR@5").suite["summary"]
    assert summary["SpanR@5"] == pytest.approx(expected[chunker]["SpanR@5"], abs=0.002)


def test_two_chunkers_compare_against_one_baseline(navfit, chunking):
    folder, _ = chunking
    navfit("init", folder / "questions.csv", folder / "bm25_400.jsonl")
    navfit("accept")
    toml = Path("navfit.toml")
    toml.write_text(toml.read_text().replace("bm25_400.jsonl", "bm25_1600.jsonl"))
    result = navfit("run", "--json")
    comparison = result.suite["comparison"]
    (recall,) = [each for each in comparison["differences"] if each["figure"] == "SpanR@5"]
    assert (round(recall["before"], 3), round(recall["after"], 3)) == (0.774, 0.959)
    assert "redefined" not in comparison["counts"]
    assert "very different amounts of text" in result.err and "SpanR@4000chars" in result.err


@pytest.mark.parametrize(
    "mapping",
    [
        'selected_spans = { text = "hits.body", doc = "hits.meta.source" }',
        'selected_spans = "hits"\n"selected_spans.text" = "hits.body"',
    ],
)
def test_fields_reach_inside_spans_and_rows_pair_by_their_prompt(navfit, write, mapping):
    write(
        "q.csv",
        f'question,quote,page,expected_answer\nWhen?,"{REFUNDS}",billing,Soon\nWhy?,x y,b,So\n',
    )
    hits = [{"body": text, "meta": {"source": "billing"}} for text in ("No.", BILLING)]
    write("a.jsonl", [{"question": "Why?", "hits": []}, {"question": "When?", "hits": hits}])
    head = '[[suite]]\nname = "s"\ntasks = "q.csv"\npackets = "a.jsonl"\n[suite.fields]\n'
    own = 'task_prompt = "question"\nexpected_spans = { text = "quote", doc = "page" }\n'
    write("navfit.toml", head + own + mapping)
    tasks = navfit("run", "--json").tasks
    assert (tasks["When?"]["RR"], tasks["Why?"]["sufficiency_failure_kind"]) == (0.5, "missing_id")


def test_rows_in_navfits_names_pair_by_their_prompt(navfit, write):
    write("q.jsonl", [{"task_prompt": each, "expected_spans": REFUNDS} for each in ("a?", "b?")])
    write("a.jsonl", [{"task_prompt": each, "selected_spans": BILLING} for each in ("b?", "a?")])
    assert navfit("run", "q.jsonl", "a.jsonl").status == 0


@pytest.mark.parametrize("names", [("reference_contexts", "retrieved_contexts"), ("gold", "hits")])
def test_init_takes_passages_for_spans(navfit, write, names):
    row = dict(
        zip(
            names,
            (["Refunds take five days."], ["# Billing\nRefunds take five days."]),
            strict=True,
        )
    )
    rows = [
        {"user_input": f"How long, {n}?", "response": "It takes five days.", **row} for n in "ab"
    ]
    assert navfit("init", write("rows.jsonl", rows)).status == 0
    result = navfit("run", "--json")
    assert (result.status, result.suite["summary"]["recall_at_packet"]) == (0, 1)


def test_a_passages_picture_has_its_chunks_and_keeps_its_text_as_text(navfit, write):
    passage = at(0, 20, text="<b>bold</b> and more")
    chunks = [at(50, 90), at(0, 10), at(5, 12)]
    write("rows.jsonl", [{"task_id": "t", "expected_spans": [passage], "selected_spans": chunks}])
    picture = draw(navfit("run", "rows.jsonl", "--json").tasks["t"], None)
    assert [each.text for each in picture.iter("text")] == ["passage", "rank 2", "rank 3"]
    assert "".join(picture.find(".//blockquote").itertext()) == passage["text"]
    assert "missed, 60% covered" in "".join(picture.itertext())
    navfit("run", "rows.jsonl", "--sink", "html=page.html")
    page = Path("page.html").read_text()
    assert "Each expected passage" in page and "<b>bold" not in page


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ('"selected_spans": [{"text": "a", "text": "b"}]', "duplicate key"),
        ('"selected_spans": [{"text": "a"}], "timedout": true', "did you mean 'timed_out'"),
        ('"selected_spans": [{"doc": "d", "start": 9, "end": 1}]', "is before `start`"),
    ],
)
def test_a_slip_deep_in_a_large_file_of_spans_is_still_refused(navfit, write, written, words):
    rows = [{"task_id": n, "expected_spans": [at(0, 5)], "selected_spans": []} for n in range(3000)]
    path = write("rows.jsonl", rows)
    last = f'{{"task_id": "t", "expected_spans": [{{"text": "a"}}], {written}}}\n'
    path.write_text(path.read_text() + last)
    navfit("run", path).refused("rows.jsonl:3001", words)


def test_a_live_routers_fields_reach_inside_spans(navfit, write):
    write("tasks.jsonl", [{"task_id": "t", "task_prompt": "refund?", "expected_spans": REFUNDS}])
    hits = [{"page_content": text, "metadata": {"source": "billing"}} for text in ("No.", BILLING)]
    write("r.py", f"def ask(request):\n    return {hits!r}\n")
    fields = '{ selected_spans = { text = "page_content", doc = "metadata.source" } }'
    router = f'router = {{ use = "python", function = "r:ask", fields = {fields} }}'
    write("navfit.toml", f'[[suite]]\nname = "s"\ntasks = "tasks.jsonl"\n{router}\n')
    assert navfit("run", "--json").tasks["t"]["RR"] == 1 / 2


def test_no_sink_replaces_a_document_and_no_secret_in_a_chunk_is_kept(run, navfit, monkeypatch):
    monkeypatch.setenv("SEARCH_TOKEN", "s3cr3t-9f8e7d6c5b4a")
    result = run([REFUNDS], [BILLING, "The key is s3cr3t-9f8e7d6c5b4a."])
    assert result.status == 0 and "s3cr3t" not in result.out
    assert navfit("run", "--sink", "markdown=docs/shipping.md").status == 2
    assert Path("docs/shipping.md").read_text().startswith("Parcels")


def test_workers_each_read_the_corpus(navfit_process, write):
    write("docs/billing.md", BILLING)
    task = {"expected_spans": [REFUNDS], "selected_spans": [at(0, AT + 21, "billing"), BY_OFFSETS]}
    write("rows.jsonl", [{"task_id": n, **task, "meta": {"pad": "x" * 900}} for n in range(5000)])
    write("navfit.toml", config('corpus = "docs"'))
    for jobs in "12":
        assert navfit_process("run", "--json", "-j", jobs).suite["summary"]["RR"] == 1 / 2


@pytest.mark.parametrize("also", [[], ["never returned"]])
@pytest.mark.parametrize("stale_first", [False, True])
def test_a_task_that_is_stale_on_one_side_moves_no_figure(navfit, write, stale_first, also):
    rows = [
        {"task_id": "a", "expected_spans": ["five days"], "selected_spans": ["five days"]},
        {"task_id": "b", "expected_spans": ["two euros", *also], "selected_spans": ["five days"]},
    ]
    write("rows.jsonl", rows)
    write("navfit.toml", config('corpus = "docs"'))
    pages = [f"five days, {price} euros, never returned" for price in ("two", "six")]
    write("docs/a.md", pages[stale_first])
    navfit("accept")
    write("docs/a.md", pages[not stale_first])
    differences = navfit("run", "--json").suite["comparison"]["differences"]
    moved = {each["figure"]: (each["before"], each["after"]) for each in differences}
    assert moved["recall_at_packet"] == moved["RR"] == (1, 1)
