"""Six runs of TREC Robust 2003 against each other, beside ranx's `compare`."""

import json
import math
import sys

from bench import NAVFIT, ROOT, agree
from timing import interleaved, once, ratio

DATA = ROOT.parent / "shared" / "data" / "robust03"
DRAWS = 10_000
METRICS = {"nDCG@10": "ndcg@10", "P@10": "precision@10"}


def choosing(bench):
    if not DATA.exists():
        print(f"choosing is skipped: {DATA} is absent", file=sys.stderr)
        return
    qrels, runs = DATA / "qrels.txt.gz", sorted((DATA / "runs").iterdir())
    metrics = [word for name in METRICS for word in ("-m", name)]
    command = [*NAVFIT, "compare", "--tasks", qrels, *runs, *metrics]
    ours, theirs = interleaved(bench.rounds, command, bench.peer("ranx_compare", qrels, *runs))
    expected = json.loads((DATA / "expected.json").read_text())
    report, peer = json.loads(once([*command, "--json"])[2]), json.loads(theirs.output)
    agree(report["choice"]["conclusion"] in ours.output, "the table and the report")
    agree(len(report["ranking"]) == len(peer) == 6, "six systems")
    for system in report["ranking"]:
        for name, ranx_name in METRICS.items():
            mean = expected["means"][system["name"]][name]
            agree(math.isclose(system["figures"][name], mean, abs_tol=1e-6), system)
            # ranx puts equal scores in another order than trec_eval.
            agree(math.isclose(peer[system["name"]][ranx_name], mean, abs_tol=0.01), peer)
    found = {
        frozenset((pair["a"], pair["b"])): pair["p"]
        for pair in report["pairs"]
        if pair["figure"] == "nDCG@10"
    }
    for names, p in expected["tukey_hsd_nDCG@10"].items():
        error = math.sqrt(p * (1 - p) / DRAWS)
        agree(abs(found[frozenset(names.split())] - p) <= 3.5 * error + 2e-4, names)
    times, shown = ratio(theirs, ours)
    work = f"six TREC runs, every pair tested with {DRAWS:,} draws"
    yield work, ours, f"ranx {theirs}", shown, "≥ 5× as fast", times >= 5


BENCHMARKS = (choosing,)
