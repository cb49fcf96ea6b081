"""Both sides of the three-way verdict, on the runs of TREC Robust 2003 and on code search."""

import gzip
import itertools
import json
import random
from collections import defaultdict

import pytest


@pytest.fixture(scope="module")
def robust(shared):
    """The qrels' and each run's lines by topic, and the runs' published nDCG@10."""

    def by_topic(path):
        topics = defaultdict(list)
        for line in gzip.decompress(path.read_bytes()).decode().splitlines(keepends=True):
            topics[line.split()[0]].append(line)
        return topics

    folder = shared("robust03")
    qrels = by_topic(folder / "qrels.txt.gz")
    relevant = {t: [x for x in lines if x.split()[3] != "0"] for t, lines in qrels.items()}
    runs = {path.name.split(".")[0]: by_topic(path) for path in (folder / "runs").iterdir()}
    means = json.loads((folder / "expected.json").read_text())["means"]
    return relevant, runs, {name: each["nDCG@10"] for name, each in means.items()}


@pytest.fixture
def gate(robust, write, navfit):
    """Accepts or runs a system that gives each topic the answer of the run named for it."""
    qrels, runs, _ = robust
    write("navfit.toml", '[[suite]]\nname = "s"\ntasks = "qrels.txt"\npackets = "run.txt"\n')

    def gate(command, answers):
        write("qrels.txt", "".join(line for topic in answers for line in qrels[topic]))
        write("run.txt", "".join(x for topic, run in answers.items() for x in runs[run][topic]))
        result = navfit(command)
        assert result.status != 2, result.err
        return result.status

    return gate


def test_systems_that_are_worse_seldom_pass_on_50_topics(robust, gate):
    qrels, _, means = robust
    pairs = [
        (a, b) for a, b in itertools.permutations(sorted(means), 2) if means[a] - means[b] > 0.05
    ]
    rng, passed = random.Random(1), []
    for better, worse in pairs * 5:
        topics = rng.sample(sorted(qrels), 50)
        gate("accept", dict.fromkeys(topics, better))
        passed.append(gate("run", dict.fromkeys(topics, worse)) == 0)
    print(f"{sum(passed)} of {len(passed)} worse systems passed")
    assert len(passed) == 60 and sum(passed) <= len(passed) / 10


@pytest.mark.parametrize(("altered", "most_stopped"), [(10, 0.1), (30, 0.25), (100, 0.6)])
def test_changes_between_equal_systems_mostly_pass(robust, gate, altered, most_stopped):
    """Each topic goes to one of two runs by a coin, so the two sides are equal in expectation."""
    topics, rng, stopped = sorted(robust[0]), random.Random(2), []
    for _ in range(4):
        pair = rng.sample(sorted(robust[1]), 2)
        for _ in range(15 if altered == 10 else 5):
            sides = {topic: rng.sample(pair, 2) for topic in topics}
            before = {topic: each[0] for topic, each in sides.items()}
            gate("accept", before)
            after = before | {topic: sides[topic][1] for topic in rng.sample(topics, altered)}
            stopped.append(gate("run", after) != 0)
    print(f"{sum(stopped)} of {len(stopped)} changes to {altered} answers were stopped")
    assert sum(stopped) <= most_stopped * len(stopped)


def test_a_slow_drift_is_stopped(robust, gate):
    """Each commit gives five more topics to a worse system: from 0.457 to 0.253 in twenty."""
    topics = random.Random(3).sample(sorted(robust[0]), 100)
    answers = dict.fromkeys(topics, "pircRBa1")
    gate("accept", answers)
    statuses = []
    for commit in range(20):
        answers |= dict.fromkeys(topics[5 * commit : 5 * commit + 5], "humR03dc")
        statuses.append(gate("run", answers))
    print(f"stopped at commit {statuses.index(1) + 1}")
    assert statuses[4:] == [1] * 16


@pytest.mark.parametrize("system", ["lexical", "repomap"])
def test_the_default_gate_catches_a_dump_and_a_reversal(navfit, shared, system):
    path = shared("agent_retrieval_bench") / f"{system}_code_only_details.jsonl"
    fields = ["task_id=sample_id", "expected_artifacts=gold_files", "selected_artifacts=top_files"]
    result = navfit("selftest", path, *(f"-f{field}" for field in fields), "--json")
    outcomes = {each["defect"]: each["outcome"] for each in result.json}
    assert outcomes["return every id there is"] == outcomes["reverse the ranking"] == "caught"
    assert result.status == 0
