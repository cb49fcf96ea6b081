"""Every value against trec_eval: its own regression outputs, and pytrec_eval on random runs."""

import random
import re

import pytest
import pytrec_eval

from navfit_plugins.route.metrics.metric_names import parse_metric

_OFFERED = re.compile(
    r"map|Rprec|bpref|recip_rank|ndcg|set_(P|recall|F)|(P|recall|ndcg_cut|map_cut|success)_\d+"
)


def values(navfit, qrels, run, measures, level):
    """By (trec_eval's measure, topic or "all")."""
    names = {m: m if m.startswith("ndcg") else f"{m}(rel={level})" for m in measures}
    result = navfit("run", qrels, run, "--json", *(f"-m{name}" for name in names.values()))
    rows = {"all": result.suite["summary"], **result.tasks}
    return {
        (m, topic): rows[topic][parse_metric(name).name]
        for m, name in names.items()
        for topic in rows
    }


@pytest.mark.parametrize(
    ("output", "qrels", "run", "level", "least"),
    [
        ("out.test", "qrels.test", "results.test", 1, 13),
        ("out.test", "qrels.test.with-comments", "results.test", 1, 13),
        ("out.test.a", "qrels.test", "results.test", 1, 47),
        ("out.test.aq", "qrels.test", "results.test", 1, 188),
        ("out.test.aqc", "qrels.test", "results.trunc", 1, 188),
        ("out.test.aql", "qrels.rel_level", "results.test", 2, 188),
        ("out.comment.test", "qrels.comment.test", "results.comment.test", 1, 13),
    ],
)
def test_trec_evals_own_outputs(navfit, shared, monkeypatch, output, qrels, run, level, least):
    monkeypatch.setenv("NAVFIT_JIT", "always")
    folder = shared("trec_eval")
    rows = [line.split() for line in (folder / output).read_text().splitlines()]
    published = {(m, topic): value for m, topic, value in rows if _OFFERED.fullmatch(m)}
    ours = values(navfit, folder / qrels, folder / run, {m for m, _ in published}, level)
    assert len(published) >= least
    assert {key: f"{ours[key]:.4f}" for key in published} == published


def test_judged_is_the_complement_of_trec_evals_unjudged(navfit, shared):
    folder = shared("trec_eval")
    metrics = [f"-mJudged@{k}" for k in (5, 10, 20)]
    result = navfit("run", folder / "qrels.test", folder / "results.test", "--json", *metrics)
    ours = {"all": result.suite["summary"], **result.tasks}
    rows = re.findall(r"^unj_(\d+)\s+(\S+)\s+(\S+)", (folder / "out.test.aq").read_text(), re.M)
    assert len(rows) == 12
    assert [f"{1 - ours[t][f'Judged@{k}']:.4f}" for k, t, _ in rows] == [v for *_, v in rows]


@pytest.mark.parametrize(("seed", "level"), [(1, 1), (2, 1), (3, 2), (4, 3)])
def test_random_runs_with_ties_and_grades(jit, navfit, write, seed, level):
    rng = random.Random(seed)
    documents = [f"{stem}{number}" for stem in ("d", "D", "é") for number in range(15)]

    def table(draw):
        return {
            f"q{number}": {d: draw() for d in rng.sample(documents, rng.randint(1, 40))}
            for number in range(60)
        }

    qrels = table(lambda: rng.choice([-1, 0, 0, 0, 1, 1, 2, 3]))
    run = table(lambda: rng.randint(-4, 8) / 4)
    lines = [f"{q} Q0 {d} 0 {score} r\n" for q in run for d, score in run[q].items()]
    rng.shuffle(lines)
    write("run", "".join(lines))
    write("qrels", "".join(f"{q} 0 {d} {grade}\n" for q in qrels for d, grade in qrels[q].items()))
    asked = {"map", "Rprec", "bpref", "recip_rank", "ndcg", "set_P", "set_recall", "set_F"}
    asked |= {f"{name}.1,5,20,100" for name in ("P", "recall", "ndcg_cut", "map_cut", "success")}
    theirs = pytrec_eval.RelevanceEvaluator(qrels, asked, relevance_level=level).evaluate(run)
    expected = {(m, topic): value for topic in theirs for m, value in theirs[topic].items()}
    ours = values(navfit, "qrels", "run", theirs["q0"], level)
    assert len(expected) == 60 * 28
    assert {key: ours[key] for key in expected} == pytest.approx(expected, abs=1e-12)
