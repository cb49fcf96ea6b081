import json

import pytest

from navfit_core import Harness


def measured(expected, selected, *metrics, **suite):
    task = {"task_id": "t", "expected_artifacts": expected}
    result = Harness(metrics=metrics, **suite).evaluate(task, {"selected_artifacts": selected})
    return [result[name] for name in metrics]


def row(number, expected, selected):
    return {"task_id": number, "expected_artifacts": expected, "selected_artifacts": selected}


@pytest.mark.parametrize(
    ("expected", "selected", "values"),
    [
        (["a"], ["x", "x", "a"], {"RR": 1 / 3}),
        (["a"], ["a", "a"], {"R@5": 1, "nDCG": 1, "AP": 1, "SetP": 1}),
        (["a", "b"], ["a", "x", "b"], {"P@10": 0.2, "Complete@2": 0, "Complete@3": 1}),
        (list("abcde"), ["a", "b"], {"nDCG@10": 0.5531}),
        ({"a": -1, "b": 0, "c": 1}, ["a", "b", "c"], {"RR": 1 / 3, "nDCG": 0.5, "P@2": 0}),
        ({"a": 0}, ["a", "x"], {"AP": 0, "nDCG": 0, "Complete@5": 0, "Judged@5": 0.5}),
        ({"a": 1, "b": 2}, ["a", "b"], {"RR": 1, "RR(rel=2)": 0.5, "R(rel=3)@5": 0}),
        (["src/*"], ["src/a", "src/b"], {"RR": 1, "AP": 1, "P@2": 0.5, "SetP": 1, "SetF": 1}),
        (["a*", "ab*"], ["abc"], {"recall_at_packet": 1, "P@1": 1, "R@5": 0.5, "nDCG": 0.6131}),
        (["a*", "ab*"], ["abc", "ax"], {"AP": 1}),
        (["a"], [], {"AP": 0, "SetP": 0, "SetF": 0, "Judged@5": 0}),
        ([], ["a"], {"AP": None, "R@5": None}),
    ],
)
def test_inputs_on_which_evaluators_disagree(jit, expected, selected, values):
    assert measured(expected, selected, *values) == pytest.approx([*values.values()], abs=5e-5)


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("P@5", "P_5 P.5 precision@5 p@5 P(rel=1)@5"),
        ("R@5", "recall@5 recall_5 Recall@5"),
        ("Success@1", "success_1 hit_rate@1 hit@1"),
        ("RR", "recip_rank mrr MRR"),
        ("RR@10", "mrr@10"),
        ("AP", "map MAP"),
        ("AP(rel=2)@100", "map@100-l2 AP@100(rel=2) map_cut_100(rel=2)"),
        ("nDCG@10", "ndcg_cut_10 ndcg_cut.10 NDCG@10"),
        ("Rprec", "r-precision RPrec"),
        ("Bpref", "bpref"),
        ("SetP", "set_P precision"),
        ("SetR", "set_recall recall"),
        ("SetF", "set_F f1"),
    ],
)
def test_every_spelling_gives_one_column(name, spellings):
    task = {"task_id": "t", "expected_artifacts": ["a"]}
    plain = Harness().evaluate(task, {}).to_dict()
    assert Harness(metrics=spellings.split()).evaluate(
        task, {}
    ).to_dict().keys() - plain.keys() == {name} - {"RR"}


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("P@0", "1 or more, as in P@10"),
        ("ndcg@x", "as in nDCG@10"),
        ("R@", "as in R@10"),
        ("P.5,10", "one whole number"),
        ("P", "needs a cutoff"),
        ("ndcg_cut", "needs a cutoff"),
        ("Bpref@5", "takes no cutoff"),
        ("AP(rel=0)", "as in AP(rel=2)"),
        ("nDCG(rel=2)@10", "write nDCG@10"),
        ("ndgc", "did you mean 'nDCG'"),
    ],
)
def test_a_bad_name_says_what_would_do(navfit, write, name, remedy):
    write("t.jsonl", [row(1, ["a"], ["a"])])
    write("navfit.toml", f'[[suite]]\nname = "s"\npath = "t.jsonl"\nmetrics = ["{name}"]\n')
    navfit("run").refused("navfit.toml:4", name, remedy)


def test_duplicates_are_counted_with_no_ranked_metric(navfit, write):
    result = navfit("run", write("t.jsonl", [row(1, ["a"], ["x", "x", "a"])]), "--json")
    assert result.suite["summary"]["duplicate_id_count"] == 1
    assert "repeat an earlier one" in result.err


def test_counts_cover_every_batch(navfit, write):
    write("t.jsonl", [{"task_id": n, "expected_artifacts": ["a"]} for n in range(2500)])
    write("p.jsonl", [{"task_id": n, "selected_artifacts": list("xxay")} for n in range(1, 2001)])
    suite = navfit("run", "t.jsonl", "p.jsonl", "-m", "RR", "--json").suite
    counts = {"duplicate_id_count": 2000, "unanswered_count": 500, "unjudged_id_count": 4000}
    assert counts.items() <= suite["summary"].items()
    assert suite["summary"]["RR"] == pytest.approx(0.8 / 3)
    assert suite["tasks"][1]["expected_ranks"] == {"a": 3}


def test_skipping_leaves_the_verdict_and_empty_answers_alone(navfit, write):
    rows = [row(1, ["a"], ["a"]), row(2, ["a"], []), {"task_id": 3, "expected_artifacts": ["a"]}]
    write("t.jsonl", rows)
    write("navfit.toml", '[[suite]]\nname = "s"\npath = "t.jsonl"\nmissing = "skip"\n')
    summary = navfit("run", "-m", "RR", "--json").suite["summary"]
    assert (summary["RR"], summary["recall_at_packet"]) == (0.5, 0.5)
    assert summary["sufficiency_fail_count"] == 2


@pytest.mark.parametrize("system", ["lexical", "repomap"])
def test_agent_retrieval_bench_gives_its_published_recall(navfit, shared, system):
    folder = shared("agent_retrieval_bench")
    published = json.loads((folder / f"{system}_code_only_summary.json").read_text())["metrics"]
    fields = ["task_id=sample_id", "expected_artifacts=gold_files", "selected_artifacts=top_files"]
    options = [*(f"-f{field}" for field in fields), "-mR@5", "-mR@10", "-mR@20", "-gtask_type"]
    suite = navfit("run", folder / f"{system}_code_only_details.jsonl", *options, "--json").suite
    ours = {"overall": suite["summary"], **suite["task_type_metrics"]}
    assert ours.keys() == published.keys() and len(ours) == 4
    for group, summary in ours.items():
        for k in (5, 10, 20):
            assert summary[f"R@{k}"] == pytest.approx(published[group][f"Recall@{k}"], abs=5e-5)


@pytest.mark.parametrize(
    ("selected", "scores", "ends"),
    [
        (["z", "b", "a"], [0, 0, 0], (1 / 3, 1)),
        (["a", "b", "z", "c"], [3, 2, 2, 1], (1 / 3, 1 / 2)),
        (["z", "z", "a"], [2, 2, 1], (1, 1)),
    ],
)
def test_tied_scores_in_a_row_give_a_range(jit, selected, scores, ends):
    result = Harness(metrics=["RR"]).evaluate(
        {"task_id": "t", "expected_artifacts": ["z"]},
        {"selected_artifacts": selected, "scores": scores},
    )
    assert (result["RR_tie_min"], result["RR_tie_max"]) == ends


def test_a_chunk_that_meets_two_needs_moves_as_one_among_ties():
    result = Harness(ids="paths", metrics=["R@1"]).evaluate(
        {"task_id": "t", "expected_artifacts": ["a.py:1", "a.py:2"]},
        {"selected_artifacts": ["a.py:1-9", "b.py"], "scores": [1, 1]},
    )
    assert (result["R@1_tie_min"], result["R@1_tie_max"]) == (0, 1)


@pytest.mark.parametrize(("metric", "warned"), [("R@100", True), ("R@10", False), ("RR", False)])
def test_a_cutoff_past_every_packet_is_named(navfit, write, metric, warned):
    rows = [row(n, ["a"], list("abcdefghij" if n == 7 else "a")) for n in range(1500)]
    result = navfit("run", write("t.jsonl", rows), "-m", metric)
    assert ("the packets end at rank 10, short of R@100" in result.out) is warned
    assert ("packets end" in result.out) is warned
