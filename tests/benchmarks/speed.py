"""navfit's speed on the files and commands that people use, each beside a peer."""

import json
import math
import re
import sys

from bench import HERE, NAVFIT, ROOT, agree, own
from timing import Timing, interleaved, once, ratio

RUN = [*NAVFIT, "run"]
LOADS = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"
SHAPES = {
    "paired": ("`{task, packet}` rows", 2),
    "two_files": ("two files in different orders", 3.5),
    "mapped": ("mapped rows", 3.5),
    "csv": ("CSV", 3.5),
    "gzip": ("gzip", 3.5),
    "parquet": ("Parquet", 3.5),
}
TREC_METRICS = ("AP", "nDCG@10", "RR", "R@1000")


def inner(runs, key="seconds"):
    """A timing from the seconds that the processes measured themselves."""
    return Timing([run[key] for run in runs], 0, "")


def bare_parse(folder):
    return [sys.executable, "-c", LOADS, folder / "paired.jsonl"]


def check_route(timing, folder):
    expected = json.loads((folder / "expected.json").read_text())
    count, passed = expected["task_count"], expected["sufficiency_pass_count"]
    slow = expected["latency_fail_count"]
    for pattern in (
        rf"sufficiency +{passed:,} pass, {count - passed:,} fail",
        rf"latency +{count - slow:,} pass, {slow:,} fail",
        *(rf"{name} +{expected[name]:,} " for name in ("p50_wall_ms", "p95_wall_ms")),
    ):
        agree(re.search(pattern, timing.output), f"{pattern} in {timing.output}")


def shapes(bench):
    folder = bench.workload("shapes", 200_000)
    commands = [[*RUN, "-c", folder / f"{name}.toml"] for name in SHAPES]
    bare, *timings = interleaved(bench.rounds, bare_parse(folder), *commands)
    for (words, most), ours in zip(SHAPES.values(), timings, strict=True):
        check_route(ours, folder)
        agree(ours.output == timings[0].output, words)
        times, shown = ratio(ours, bare)
        met = times <= most and ours.peak_mb < 400
        yield (
            f"200,000 tasks, {words}",
            ours,
            f"json.loads {bare}",
            shown,
            f"≤ {most}×, < 400 MB",
            met,
        )


def _against_baseline(bench, count, rounds):
    folder = bench.workload("shapes" if count == 200_000 else "route", count)
    once([*RUN, "-c", folder / "paired.toml", "--sink", f"json={folder}/before.json"])
    sinks = ["--sink", f"json={folder}/after.json", "--sink", f"markdown={folder}/after.md"]
    command = [*RUN, "-c", folder / "changed.toml", "--baseline", folder / "before.json", *sinks]
    bare, ours = interleaved(rounds, bare_parse(folder), command)
    check_route(ours, folder)
    agree(" moved" in ours.output and ours.output.strip().endswith("PASS"), ours.output)
    for name in ("before.json", "after.json"):
        (folder / name).unlink()
    work = f"{count:,} tasks, `--baseline`, json and markdown sinks"
    return work, ours, bare, *ratio(ours, bare)


def baseline(bench):
    work, ours, bare, times, shown = _against_baseline(bench, 200_000, bench.rounds)
    met = times <= 6 and ours.peak_mb < 500
    yield work, ours, f"json.loads {bare}", shown, "≤ 6×, < 500 MB", met


def million(bench):
    work, ours, bare, _, shown = _against_baseline(bench, 1_000_000, 0)
    yield work, ours, f"json.loads {bare}", shown, "< 1.5 GB", ours.peak_mb < 1500


def _trec_command(bench, count):
    files = [bench.workload("trec", count) / name for name in ("qrels.txt", "run.txt")]
    return files, [*RUN, *files, *(f"-m{name}" for name in TREC_METRICS)]


def _cold(command):
    """With an empty kernel cache, as in CI."""
    script = 'export NUMBA_CACHE_DIR=$(mktemp -d); "$@"; rm -r "$NUMBA_CACHE_DIR"'
    return ["sh", "-c", script, "sh", *command]


def trec(bench):
    files, command = _trec_command(bench, 6980)
    warm, cold, theirs = interleaved(
        max(1, bench.rounds // 2), command, _cold(command), bench.peer("pytrec_eval", *files)
    )
    agree(warm.output == cold.output, "warm and cold")
    shown = dict(line.split()[:2] for line in warm.output.splitlines() if len(line.split()) > 1)
    for metric, value in json.loads(theirs.output).items():
        agree(abs(float(shown[metric]) - value) < 5.1e-5, metric)
    for words, ours, least in (("", warm, 7), (", empty kernel cache", cold, 2)):
        times, said = ratio(theirs, ours)
        work = f"TREC, 6,980 × 1,000{words}"
        yield work, ours, f"pytrec_eval {theirs}", f"{said} faster", f"≥ {least}×", times >= least


def cold_start(bench):
    for count in (10, 100, 300, 1000, 3000):
        _, command = _trec_command(bench, count)
        cold, plain = interleaved(1, _cold(command), ["env", "NAVFIT_JIT=never", *command])
        agree(cold.output == plain.output, "compiled and uncompiled")
        times, said = ratio(cold, plain)
        work = f"TREC, {count:,} × 1,000, empty kernel cache"
        yield work, cold, f"`NAVFIT_JIT=never` {plain}", said, "≤ 1.5×", times <= 1.5


def statistics(bench):
    commands = own("navfit_statistics"), bench.peer("scipy_statistics")
    rounds = [[json.loads(once(command)[2]) for command in commands] for _ in range(bench.rounds)]
    ours, theirs = zip(*rounds, strict=True)
    agree(abs(ours[0]["p"] - theirs[0]["p"]) < 0.03, "p-values")
    agree(math.dist(ours[0]["interval"], theirs[0]["interval"]) < 4e-4, "intervals")
    times, words = ratio(inner(theirs), inner(ours))
    yield (
        "paired test and interval, 7,000 × 10,000",
        inner(ours),
        f"SciPy {inner(theirs)}",
        f"{words} faster",
        "≥ 10×",
        times >= 10,
    )


def start_up(bench):
    bare = [sys.executable, "-c", "import attrs, cattrs, pluggy"]
    ours, imports = interleaved(4 * bench.rounds, RUN, bare, cwd=ROOT)
    agree(ours.output.strip().endswith("PASS"), ours.output)
    times, words = ratio(ours, imports)
    yield "the default navfit.toml", ours, f"three imports {imports}", words, "≤ 3×", times <= 3


def evaluate(bench):
    command = own("navfit_evaluate", bench.workload("route", 2000) / "paired.jsonl")
    runs = [json.loads(once(command)[2]) for _ in range(bench.rounds)]
    times, words = ratio(inner(runs), inner(runs, "loads"))
    yield (
        "Harness.evaluate, one task",
        inner(runs),
        f"json.loads {inner(runs, 'loads')}",
        words,
        "≤ 30×",
        times <= 30,
    )


def dicts(bench, count=6980):
    commands = (
        own("navfit_dicts", str(count)),
        own("navfit_dicts", str(count), "rows"),
        bench.peer("ir_measures_dicts", str(count)),
    )
    rounds = [[json.loads(once(command)[2]) for command in commands] for _ in range(bench.rounds)]
    figures, rows, theirs = zip(*rounds, strict=True)
    for words, ours, most in (("", figures, 1), (", then every task's row", rows, math.inf)):
        agree(math.dist(ours[0]["figures"], theirs[0]["figures"]) < 1e-9, "figures")
        times, said = ratio(inner(ours), inner(theirs))
        work, target = f"`navfit.evaluate`, dicts of {count:,} × 100{words}", "≤ 1×" * (most == 1)
        yield work, inner(ours), f"ir_measures {inner(theirs)}", said, target, times <= most


def wide(bench):
    commands = []
    for count in (100_000, 10_000):
        ids = [f"src/module_{n}/file.py" for n in range(count)]
        expected = [id_ if n % 2 else id_[:-7] + "*" for n, id_ in enumerate(ids[::10])]
        row = {"task_id": "wide", "expected_artifacts": expected, "selected_artifacts": ids}
        (path := bench.folder / f"wide-{count}.jsonl").write_text(json.dumps(row))
        commands.append([*RUN, path, "-mAP"])
    large, small = interleaved(bench.rounds, *commands)
    agree(large.output.strip().endswith("PASS"), large.output)
    times, words = ratio(large, small)
    yield (
        "one task, 100,000 × 10,000 ids",
        large,
        f"a tenth of each {small}",
        words,
        "≤ 10×",
        times <= 10,
    )


def terrain(bench):
    measured = json.loads(once([sys.executable, HERE / "terrain_search.py"])[2])
    for name in ("maze", "elevation"):
        for goals, race, least in (
            ("random", measured[name], 2),
            ("farthest", measured[name]["farthest"], 0),
        ):
            ours, theirs = (
                [s / race["task_count"] for s in race[key]] for key in ("navfit_s", "scipy_s")
            )
            ours, theirs = Timing(ours, 0, ""), Timing(theirs, 0, "")
            times, words = ratio(theirs, ours)
            work = f"optimum, 512 × 512 {name}, {goals} goals"
            yield (
                work,
                ours,
                f"SciPy {theirs}",
                f"{words} faster",
                "≥ 2×" * bool(least),
                times >= least,
            )
        decoder = measured[name]["decoder"]
        added, search = (
            Timing([s / decoder["task_count"] for s in decoder[key]], 0, "")
            for key in ("added_s", "search_s")
        )
        times, words = ratio(added, search)
        work = f"decoder diagnostics, 512 × 512 {name}"
        yield work, added, f"the optimum {search}", words, "≤ 2×", times <= 2
    large = Timing([measured["large"]["wall_s"]], measured["large"]["peak_mb"], "")
    yield "one 4096 × 4096 task, with HTML", large, "", "", "< 1 GB", large.peak_mb < 1000


BENCHMARKS = (
    shapes,
    baseline,
    million,
    trec,
    cold_start,
    statistics,
    start_up,
    evaluate,
    dicts,
    wide,
    terrain,
)
