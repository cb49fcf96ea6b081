"""What passages cost: offsets beside ids, and locating excerpts beside reading the corpus."""

import json
import random
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from bench import NAVFIT
from timing import Timing, interleaved, once, ratio

CHUNK = 400


def write_tasks(folder, count):
    """The same questions twice, by offsets and by chunk ids. Gives the R@5 that both must have."""
    rng, recall = random.Random(1), 0
    with (folder / "offsets.jsonl").open("w") as offsets, (folder / "ids.jsonl").open("w") as ids:
        for number in range(count):
            chunks = [(f"docs/page{n % 997}.md", n) for n in rng.sample(range(10**5), 12)]
            wanted, returned = rng.sample(chunks, 2), chunks[:10]
            recall += sum(each in returned[:5] for each in wanted) / 2
            row = {"task_id": f"t{number}", "task_prompt": f"Where is number {number} described?"}
            by_id = {
                "expected_artifacts": [f"{doc}#{n}" for doc, n in wanted],
                "selected_artifacts": [f"{doc}#{n}" for doc, n in returned],
            }
            by_offsets = {
                "expected_spans": [span(doc, n * CHUNK + 50, 200) for doc, n in wanted],
                "selected_spans": [span(doc, n * CHUNK, CHUNK) for doc, n in returned],
            }
            print(json.dumps(row | by_id), file=ids)
            print(json.dumps(row | by_offsets), file=offsets)
    return recall / count


def span(doc, start, length):
    return {"doc": doc, "start": start, "end": start + length}


def offsets_against_ids(folder, count, rounds):
    recall = write_tasks(folder, count)
    timings = interleaved(
        rounds,
        *([*NAVFIT, "run", name, "-m", "R@5"] for name in ("offsets.jsonl", "ids.jsonl")),
        cwd=folder,
    )
    for timing in timings:
        if f"R@5 {recall:.4f}" not in " ".join(timing.output.split()):
            raise SystemExit(f"R@5 should be {recall:.4f}:\n{timing.output}")
    return timings


def write_corpus(folder, megabytes, count):
    """Pages of words in Zipf's proportions. Gives excerpts, spaced anew, each with its place."""
    rng, taken = random.Random(2), []
    words = ["".join(rng.choices("etaoinshrdlucé", k=rng.randint(2, 9))) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    pages = max(round(10 * megabytes), 1)
    folder.mkdir()
    for page in range(pages):
        lines = (" ".join(rng.choices(words, cum_weights=weights, k=12)) for _ in range(1400))
        text = "\n".join(lines).encode()[:100_000].decode(errors="ignore")
        (folder / f"{page}.md").write_text(text, encoding="utf-8")
        for _ in range(count // pages):
            start = text.index(" ", rng.randrange(len(text) - 500)) + 1
            end = text.index(" ", start + rng.randint(60, 300))
            taken.append((" ".join(text[start:end].split()), (f"{page}.md", start, end)))
    return taken


def locating_against_reading(folder, megabytes, count, rounds):
    """In CPU time. Locating includes reading, and a first round loads the kernels."""
    from navfit_core.kit import Origin, Source
    from navfit_plugins.route.gold.corpus import read_corpus

    taken = write_corpus(folder / "corpus", megabytes, count)
    source = Source(family=None, settings=None, origin=Origin(str(folder / "navfit.toml")))
    locating, reading = [], []
    for _ in range(rounds + 1):
        start = time.process_time()
        texts = [path.read_text(encoding="utf-8") for path in (folder / "corpus").iterdir()]
        reading.append(time.process_time() - start)
        del texts
        start = time.process_time()
        found = read_corpus(folder / "corpus", source).locate([(text, None) for text, _ in taken])
        locating.append(time.process_time() - start)
        if any(place not in places for (_, place), places in zip(taken, found, strict=True)):
            raise SystemExit("an excerpt was not found where it was taken from")
    return locating[1:], reading[1:]


def offsets(bench):
    with tempfile.TemporaryDirectory(dir=bench.folder) as scratch:
        ours, by_id = offsets_against_ids(Path(scratch), 100_000, bench.rounds)
    times, shown = ratio(ours, by_id)
    yield "100,000 tasks with offsets", ours, f"with ids {by_id}", shown, "≤ 2×", times <= 2


def excerpts(bench):
    with tempfile.TemporaryDirectory(dir=bench.folder) as scratch:
        measured = json.loads(once([sys.executable, __file__, scratch, str(bench.rounds)])[2])
    ours, reading = (Timing(seconds, 0, "") for seconds in measured)
    times, shown = ratio(ours, reading)
    work = "locating 10,000 excerpts in 100 MB"
    yield work, ours, f"reading it {reading}", shown, "≤ 10×", times <= 10


BENCHMARKS = (offsets, excerpts)

if __name__ == "__main__":
    print(json.dumps(locating_against_reading(Path(sys.argv[1]), 100, 10_000, int(sys.argv[2]))))
