"""What the benchmark runs besides the command line. Each prints its answer as JSON."""

import json
import sys
import time
from pathlib import Path


def pytrec_eval(qrels, run):
    import pytrec_eval

    names = {"AP": "map", "nDCG@10": "ndcg_cut_10", "RR": "recip_rank", "R@1000": "recall_1000"}
    with open(qrels) as judged, open(run) as ranked:  # noqa: PTH123
        evaluator = pytrec_eval.RelevanceEvaluator(
            pytrec_eval.parse_qrel(judged), set(names.values())
        )
        topics = evaluator.evaluate(pytrec_eval.parse_run(ranked)).values()
    return {
        ours: sum(topic[name] for topic in topics) / len(topics) for ours, name in names.items()
    }


def ir_measures(qrels, run):
    import ir_measures

    measures = [ir_measures.parse_measure(name) for name in ("AP", "nDCG@10", "RR", "R@1000")]
    files = ir_measures.read_trec_qrels(qrels), ir_measures.read_trec_run(run)
    return {str(name): v for name, v in ir_measures.calc_aggregate(measures, *files).items()}


def ranx(qrels, run):
    import ranx

    names = {"AP": "map", "nDCG@10": "ndcg@10", "RR": "mrr", "R@1000": "recall@1000"}
    files = ranx.Qrels.from_file(qrels, kind="trec"), ranx.Run.from_file(run, kind="trec")
    values = ranx.evaluate(*files, list(names.values()))
    return {ours: float(values[name]) for ours, name in names.items()}


def ranx_compare(qrels, *runs):
    import gzip
    from collections import defaultdict
    from pathlib import Path

    import ranx

    def read(path, column, kind):  # ranx takes a .gz file for JSON
        values = defaultdict(dict)
        with gzip.open(path, "rt") as file:
            for words in map(str.split, file):
                values[words[0]][words[2]] = kind(words[column])
        return dict(values)

    systems = [ranx.Run(read(run, 4, float), Path(run).name.split(".")[0]) for run in runs]
    metrics = ["ndcg@10", "precision@10"]
    report = ranx.compare(
        ranx.Qrels(read(qrels, 3, int)), systems, metrics, "fisher", n_permutations=10_000
    )
    return {name: {m: float(v) for m, v in own.items()} for name, own in report.results.items()}


def _judged_dicts(count):
    """MS MARCO's shape: about one relevant passage a query, and a hundred results."""
    import random

    rng, qrels, run = random.Random(1), {}, {}
    for query in map(str, range(count)):
        ids = list(map(str, rng.sample(range(8_800_000), 110)))
        run[query] = {id_: 100 - at + rng.random() for at, id_ in enumerate(ids[:100])}
        qrels[query] = dict.fromkeys(rng.sample(ids, 1 + (rng.random() < 0.07)), 1)
    return qrels, run


def _on_dicts(evaluate, count):
    """`evaluate(qrels, run, names)` gives the figures. A small first call does its imports."""
    names, dicts = ["AP", "nDCG@10", "RR", "R@100"], _judged_dicts(int(count))
    evaluate(*_judged_dicts(10), names)
    start = time.perf_counter()
    figures = evaluate(*dicts, names)
    return {"seconds": time.perf_counter() - start, "figures": [figures[name] for name in names]}


def navfit_dicts(count, rows=""):
    import navfit

    def evaluate(qrels, run, names):
        result = navfit.evaluate(qrels, run, metrics=names)
        assert not rows or result.tasks[-1]["selected_artifacts"]
        return result.summary

    return _on_dicts(evaluate, count)


def ir_measures_dicts(count):
    import ir_measures

    def evaluate(qrels, run, names):
        figures = ir_measures.calc_aggregate([*map(ir_measures.parse_measure, names)], qrels, run)
        return {str(name): value for name, value in figures.items()}

    return _on_dicts(evaluate, count)


def paired_runs():
    import numpy as np

    rng = np.random.default_rng(1)
    before = rng.random(7000)
    return before, before + rng.normal(0.003, 0.2, 7000)


def scipy_statistics():
    import numpy as np
    from scipy import stats

    before, after = paired_runs()
    # One sample of differences, vectorised; of 10, 100 and 1000, this batch is quickest.
    options = {"vectorized": True, "n_resamples": 10_000, "batch": 1000, "random_state": 1}
    start = time.perf_counter()
    test = stats.permutation_test((after - before,), np.mean, permutation_type="samples", **options)
    drawn = stats.bootstrap((after - before,), np.mean, method="percentile", **options)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "p": test.pvalue, "interval": list(drawn.confidence_interval)}


def navfit_statistics():
    from navfit_core.gate.statistics import Sample, infer
    from navfit_core.kit import Figure

    before, after = paired_runs()
    start = time.perf_counter()
    (result,) = infer([Sample(Figure("m", "m"), before, after)], None)
    return {
        "seconds": time.perf_counter() - start,
        "p": result.p_value,
        "interval": result.interval,
    }


def navfit_evaluate(path):
    from itertools import islice

    from navfit_core import Harness

    with open(path, encoding="utf-8") as file:  # noqa: PTH123
        lines = list(islice(file, 2000))
    harness, rows = Harness(), [json.loads(line) for line in lines]
    loads = evaluates = 0
    passed = [harness.evaluate(**row).passed for row in rows]
    assert (
        sum(passed)
        == json.loads(Path(path).with_name("expected.json").read_text())["sufficiency_pass_count"]
    )
    for first in range(0, len(rows), 50):  # by turns, so that both meet the same machine
        start = time.perf_counter()
        for line in lines[first : first + 50]:
            json.loads(line)
        parsed = time.perf_counter()
        for row in rows[first : first + 50]:
            harness.evaluate(row["task"], row["packet"])
        loads, evaluates = loads + parsed - start, evaluates + time.perf_counter() - parsed
    return {"loads": loads / len(rows), "seconds": evaluates / len(rows)}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
