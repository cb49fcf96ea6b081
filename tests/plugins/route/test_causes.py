import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navfit_plugins.route import floor
from tests.rows import config, row

NONE = dict.fromkeys(["not_in_corpus", "misspelt", "below_cut", "never_returned", "outranked"], 0)


@pytest.fixture
def explained(write, navfit):
    def explained(rows, *keys):
        write("rows.jsonl", rows)
        write("navfit.toml", config(*keys))
        (suite,) = navfit("explain", "--json").json
        return suite

    return explained


def table(suite, name):
    return [tuple(each.values()) for each in suite["tables"][name]]


def test_each_missed_need_has_the_first_cause_that_applies(explained, navfit):
    names = ["src/a.py", "src/b.py", "src/c.py", "docs/d.md", "docs/e.md", "src/x.py", "src/y.py"]
    corpus = ", ".join(f'"{name}" = "text"' for name in names)
    rows = [
        row("gone", ["src/old.py"], ["src/x.py", "src/y.py", "src/old.py"]),
        row("spelt", ["src/a.py"], ["./src/a.py", "src/x.py", "src/a.py"]),
        row("cut", ["src/b.py", "src/y.py"], ["src/x.py", "src/y.py", "src/c.py", "src/b.py"]),
        row("unindexed", ["docs/d.md", "docs/e.md"], ["src/x.py"]),
        row("unindexed too", ["docs/d.md"], ["src/x.py"]),
        row("lost", ["src/c.py"], ["src/x.py"]),  # which another task has, below its cut
        row("fine", ["src/x.py"], ["src/x.py"]),
    ]
    suite = explained(rows, "top_k = 2", f"corpus = {{ {corpus} }}")
    counts = {"not_in_corpus": 1, "misspelt": 1, "below_cut": 1, "never_returned": 3}
    assert suite["causes"] == counts | {"outranked": 1}
    assert table(suite, "most_missed") == [("docs/d.md", 2, 2)]
    assert table(suite, "most_wrong") == [("src/x.py", 6)]
    assert table(suite, "by_folder") == [("src/", 4, 6, 1 - 4 / 6), ("docs/", 3, 3, 0)]
    assert table(suite, "by_suffix") == [(".py", 4, 6, 1 - 4 / 6), (".md", 3, 3, 0)]
    shown = " ".join(navfit("explain").out.split())
    assert "7 of 9 needs missed, in 6 tasks never_returned 3 no task's packet" in shown
    assert "at rank 4" in shown and 'ids = "paths" would let ./src/a.py find src/a.py' in shown


@pytest.mark.parametrize("keys", [[], ["fold = true"], ['ids = "paths"']], ids=str)
def test_a_deeper_cut_gives_the_recall_that_was_promised(explained, write, navfit, keys):
    chance, ids = random.Random(1), [f"f{n}.py" for n in range(30)]
    rows = [
        row(f"t{n}", chance.sample(ids, chance.randint(0, 3)), chance.choices(ids, k=25))
        for n in range(30)
    ]
    suite = explained(rows, "top_k = 4", *keys)
    (_, now), *deeper = table(suite, "deeper_cuts")
    assert len(deeper) >= 3 and now < deeper[0][1]
    for kept, recall in deeper:
        write("navfit.toml", config(f"top_k = {kept.split()[-1]}", *keys))
        summary = navfit("run", "--json").suite["summary"]
        assert summary["recall_at_packet"] == pytest.approx(recall)


def test_groups_prefixes_and_lines_are_needs(explained):
    rows = [
        row("group", [], ["x.py"], task={"expected_any": [["a.py", "b.py"], ["n.py", "m.py"]]}),
        row("prefix", ["lib/*", "none/*"], ["x.py"]),
        row("lines", ["b.py:1-5"], ["b.py:40-50"]),
        row("met", ["lib/*", "b.py"], ["lib/a.py", "lib/b.py", "./b.py:1-2", "./b.py:3-4"]),
        row("again", ["lib/*", "b.py"], ["lib/a.py", "lib/b.py", "./b.py:1-2", "./b.py:3-4"]),
    ]
    suite = explained(rows, 'ids = "paths"')
    assert suite["causes"] == NONE | {"outranked": 3, "never_returned": 2}
    assert table(suite, "most_wrong") == [("x.py", 2)]


def test_a_passage_was_never_returned_only_if_its_document_never_was(explained):
    def asked(doc, *chunks):
        spans = [{"doc": name, "start": start, "end": start + 10} for name, start in chunks]
        task = {"expected_spans": [{"doc": doc, "start": 0, "end": 10}]}
        return row(f"{doc}{len(chunks)}", [], [], task=task, selected_spans=spans)

    rows = [
        asked("a", ("a", 50)),
        asked("a", ("a", 50), ("a", 0), ("c", 50)),
        asked("b", ("a", 0)),
        asked("c", ("a", 0)),
    ]
    counts = {"outranked": 2, "below_cut": 1, "never_returned": 1}
    assert explained(rows, "top_k = 1")["causes"] == NONE | counts


def test_an_outage_is_no_cause_of_a_miss(explained):
    rows = [row("down", "a", "", error="503"), row("late", "b", "", timed_out=True)]
    suite = explained([*rows, {"task": row("none")["task"]}, row("miss", "c", "x")])
    assert suite["causes"] == NONE | {"never_returned": 1}
    assert suite["notes"][0].startswith("left out: 3 tasks")
    assert {"route_error", "route_timeout", "no_packet"} < dict(table(suite, "by_kind")).keys()


def test_judged_queries_have_causes_and_no_spelling(write, navfit):
    write("qrels", "1 0 D1 1\n1 0 D2 2\n1 0 D3 0\n2 0 D4 1\n")
    write("run", "1 Q0 D3 1 2 r\n1 Q0 d1 2 1 r\n2 Q0 D2 1 2 r\n2 Q0 D4 2 1 r\n")
    (suite,) = navfit("explain", "qrels", "run", "--json").json
    assert suite["causes"] == NONE | {"never_returned": 1, "outranked": 1}


def blind_recalls(tasks, size):
    for task in tasks:
        others = (other for other in tasks if other is not task)
        counts = Counter(id_ for other in others for id_ in {i for need in other for i in need})
        answer = set(sorted(counts, key=lambda id_: (-counts[id_], id_))[:size])
        yield sum(bool(answer & set(need)) for need in task) / len(task)


needs = st.lists(st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=2), min_size=1)


@given(st.lists(needs.map(lambda each: each[:4]), max_size=12), st.integers(1, 9))
def test_the_floor_is_that_of_counting_the_other_tasks_afresh(tasks, size):
    assert list(floor.blind_recalls(tasks, size)) == list(blind_recalls(tasks, size))


@given(st.lists(st.integers(0, 3000), max_size=6))
def test_the_sample_does_not_depend_on_the_batches(sizes):
    lines = iter([b"%d\n" % n for n in range(sum(sizes))])
    parts, whole = floor.GoldSample(), floor.GoldSample()
    batches = [b"".join(next(lines) for _ in range(size)) for size in [0, *sizes]]
    for batch in batches:
        parts.update({"lines": batch})
    whole.update({"lines": b"".join(batches)})
    assert parts == whole and min(sum(sizes), 1000) <= len(whole["kept"]) <= 2000


def popular(selected, count=40):
    """Every task expects an id of its own, and one that all expect."""
    return [row(f"t{n}", ["common", f"own{n}"], selected(n)) for n in range(count)]


@pytest.mark.parametrize(
    ("selected", "words"),
    [
        (lambda n: ["common", "x"], "does not beat the query-blind floor: recall_at_packet is 0.5"),
        (lambda n: ["x", "y"], "does not beat the query-blind floor: recall_at_packet is 0.0"),
        (lambda n: ["common", "own0"], "does not clearly beat"),
        (lambda n: ["common", f"own{n}"], None),
    ],
)
def test_a_run_says_where_its_router_does_not_beat_the_floor(write, navfit, selected, words):
    done = navfit("run", write("rows.jsonl", popular(selected)), "--json")
    found = done.suite["details"]["query_blind_floor"]
    assert (found["floor"], found["id_count"], found["beaten"]) == (0.5, 2, words is None)
    assert words in done.err if words else "floor" not in done.err
    assert ("router beats the query-blind" in navfit("explain", "rows.jsonl").out) == (not words)


def test_the_floor_is_at_the_users_cutoff(write, navfit):
    rows = write("rows.jsonl", popular(lambda n: ["common", "x", f"own{n}"]))
    assert "floor" not in navfit("run", rows).err
    assert "floor: R@1 is 0.5000, and 0.5000" in navfit("run", rows, "-m", "R@1").err


def test_a_few_tasks_or_a_part_of_them_have_no_floor(write, navfit):
    assert "floor" not in navfit("run", write("rows.jsonl", popular(lambda n: "x", 19))).err
    rows = write("rows.jsonl", popular(lambda n: "x"))
    assert "floor" in navfit("run", rows).err
    assert "floor" not in navfit("run", rows, "--limit", 30).err


def test_a_tasks_repeats_are_not_other_tasks(write, navfit):
    write("tasks.jsonl", [row(f"t{n}", [f"own{n}"])["task"] for n in range(20)])
    packets = [{"task_id": f"t{n // 2}", "selected_artifacts": ["x"]} for n in range(40)]
    write("packets.jsonl", packets)
    keys = 'name = "s"\ntasks = "tasks.jsonl"\npackets = "packets.jsonl"\nrepeats = 2'
    write("navfit.toml", f"[[suite]]\n{keys}\n")
    found = navfit("run", "--json").suite["details"]["query_blind_floor"]
    assert (found["task_count"], found["floor"]) == (20, 0)
