"""A row for each task and id."""

import pytest

from navfit_plugins.inputs import read_packets

TASKS = "task_id,expected_artifacts\nq,a\n"


def lists(result, name="q"):
    task = result.tasks[name]
    return "".join(task["expected_artifacts"]), "".join(task["selected_artifacts"])


@pytest.mark.parametrize(
    "run",
    [
        "task_id,selected_artifacts,rank\nq,a,10\nq,b,1\nq,c,2\n",
        "task_id,selected_artifacts,score\nq,a,-1\nq,b,10\nq,c,9\n",
        "Task ID;Selected Artifacts;Score;Wall ms\nq;a;0,1;5\nq;b;0,75;\nq;c;0,5;5\n",
        '{"q": {"a": 0.1, "b": 3, "c": 2}}',
        '{"q": ["b", "c", "a"]}',
        '{"task_id": "q", "selected_artifacts": ["a", "b", "c"], "score": [1, 3, 2]}',
        "".join(
            f'{{"task_id": "q", "selected_artifacts": "{i}", "rank": {r}}}\n'
            for i, r in ("a3", "b1", "c2")
        ),
    ],
)
def test_rank_or_score_gives_the_order(write, navfit, run):
    result = navfit("run", write("t.csv", TASKS), write("run", run), "--json")
    assert (lists(result), result.err) == (("a", "bca"), "")


def test_equal_scores_are_ordered_as_trec_eval_does_with_a_warning(write, navfit):
    write("p.csv", "task_id,selected_artifacts,score\nq,a,1\nq,b,1\nq,c,1\n")
    result = navfit("run", write("t.csv", TASKS), "p.csv", "-mRR", "--json")
    assert (lists(result), result.tasks["q"]["RR"]) == (
        ("a", "cba"),
        pytest.approx(1 / 3, abs=1e-4),
    )
    assert "equal scores" in result.err


def test_scores_outrank_ranks_with_a_warning(write, navfit):
    write("p.csv", "task_id,selected_artifacts,rank,score\nq,a,1,0.1\nq,b,2,0.9\n")
    result = navfit("run", write("t.csv", TASKS), "p.csv", "--json")
    assert lists(result) == ("a", "ba") and "contradicts" in result.err


def test_scattered_rows_in_file_order_are_warned_of_until_declared(write, suite):
    write("t.csv", TASKS + "r,x\nq,b\n")
    write("p.csv", "task_id,selected_artifacts\nq,c\nr,\nq,c\nq,a\n")
    files = 'tasks = "t.csv"', 'packets = "p.csv"'
    inferred, declared = suite(*files), suite(*files, "long = true")
    assert lists(inferred) == lists(declared) == ("ab", "cca")
    assert lists(declared, "r") == ("x", "")
    assert "long = true" in inferred.err and "long = true" not in declared.err
    suite(*files, "long = false").refused("t.csv:4: task_id: 'q' is also", "a second packet")


def test_json_lines_without_a_rank_must_declare_it(write, suite):
    write(
        "t.jsonl",
        [{"task_id": "q", "expected_artifacts": "a", "selected_artifacts": i} for i in "ba"],
    )
    suite('path = "t.jsonl"').refused("'q' is also")
    assert lists(suite('path = "t.jsonl"', "long = true")) == ("a", "ba")


@pytest.mark.parametrize("column", ["grade", "Relevance", "score"])
def test_grades_in_someone_elses_names(write, navfit, column):
    write("t.csv", f"qid,doc,{column}\nq,a,2\nq,b,0\nq,c,1\nr,z,0\n")
    write("p.csv", "qid,doc,bm25\nq,c,9\nq,a,8\n")
    flags = [
        "-ftask_id=qid",
        "-fexpected_artifacts=doc",
        "-fselected_artifacts=doc",
        "-fscore=bm25",
    ]
    result = navfit("run", "t.csv", "p.csv", *flags, "-mnDCG@2", "--json")
    assert (lists(result), result.tasks["r"]["expected_artifacts"]) == (("ac", "ca"), [])
    assert result.tasks["q"]["nDCG@2"] == pytest.approx(0.8597, abs=1e-4)


def test_one_column_for_both_sides(write, navfit):
    write("t.csv", "task_id,doc,rank,ok\nq,a,2,TRUE\nq,b,1,FALSE\nq,c,,true\nq,d,3,\n")
    flags = ["-fexpected_artifacts=doc", "-fselected_artifacts=doc", "-fgrade=ok"]
    assert lists(navfit("run", "t.csv", *flags, "--json")) == ("ac", "bad")


def test_the_expected_list_may_repeat_on_each_row(write, navfit):
    gold = "\"['a', 'b']\""
    write(
        "t.csv", f"task_id,expected_artifacts,selected_artifacts,rank\nq,{gold},b,2\nq,{gold},x,1\n"
    )
    assert lists(navfit("run", "t.csv", "--json")) == ("ab", "xb")


def test_someone_elses_score_of_a_whole_task_is_left_alone(write, navfit):
    write("t.csv", "task_id,gold,top,score,grade\nq,a,a,good,0\n")
    flags = ["-fexpected_artifacts=gold", "-fselected_artifacts=top"]
    assert lists(navfit("run", "t.csv", *flags, "--json")) == ("a", "a")


@pytest.mark.parametrize(
    ("tasks", "run", "words"),
    [
        (TASKS, "rank\nq,a,1\nq,b,1\n", "p.csv:3: rank: is also the rank of 'a' at p.csv:2"),
        (TASKS, "score\nq,a,1\nq,b,\n", "p.csv:3: score: is missing"),
        (TASKS, "score\nq,a,1\nq,b,nan\n", "p.csv:3: score: expected a number"),
        (TASKS, "wall_ms\nq,a,1\nq,b,2\n", "p.csv:3: task_id: a second packet for 'q'"),
        (TASKS, "score\nq,['a' 'b'],1\n", "one for each of the 2 ids"),
        ("task_id,expected_artifacts,grade\nq,a,1\nq,a,0\n", "rank\nq,a,1\n", "another grade"),
    ],
)
def test_rows_that_disagree_are_refused(write, navfit, tasks, run, words):
    files = write("t.csv", tasks), write("p.csv", f"task_id,selected_artifacts,{run}")
    navfit("run", *files).refused(words)


def test_the_options_reach_a_live_suites_tasks(write, suite):
    write("t.csv", "task_id:expected_artifacts\nq:é|b\n".encode("cp850"))
    options = 'delimiter = ":"', 'list_separator = "|"', 'encoding = "cp850"'
    result = suite(
        'tasks = "t.csv"', 'router = { use = "command", argv = ["echo", "é"] }', *options
    )
    assert lists(result) == ("éb", "é")


@pytest.mark.parametrize(
    "run",
    [
        "task_id,selected_artifacts,score\nq,a,0.1\nq,b,0.5\nq,c,0.9\n",
        "task_id,selected_artifacts,score,rank\nq,c,0.9,3\nq,b,0.5,2\nq,a,0.1,1\n",
        'task_id,selected_artifacts,score\nq,"[""a"", ""b"", ""c""]","[0.1, 0.5, 0.9]"\n',
        '{"q": {"a": 0.1, "b": 0.5, "c": 0.9}}',
        '{"task_id": "q", "selected_artifacts": ["a", "b", "c"], "score": [1, 2, 3]}',
    ],
)
@pytest.mark.parametrize("gold", [TASKS, "q 0 a 1\n"])
def test_scores_that_rise_down_every_list_need_their_direction_named(write, suite, run, gold):
    write("gold", gold), write("run", run)
    files = 'tasks = "gold"', 'packets = "run"'
    suite(*files).refused("error: run", 'score_order = "lowest_first"')
    assert lists(suite(*files, 'score_order = "lowest_first"')) == ("a", "abc")
    assert lists(suite(*files, 'score_order = "highest_first"')) == ("a", "cba")


def test_one_list_that_falls_shows_that_scores_are_in_no_order(write, navfit):
    write("p.json", {"q": {"a": 1, "b": 2, "c": 3}, "r": {"a": 2, "b": 1}})
    assert lists(navfit("run", write("t.csv", TASKS), "p.json", "--json")) == ("a", "cba")


@pytest.mark.parametrize(
    "run",
    [
        '{"q": {"a": 0, "b": 2, "z": 0}}',
        "task_id,selected_artifacts,score\nq,a,0\nq,b,2\nq,z,0\n",
        "task_id,selected_artifacts,scores,rank\nq,a,0,3\nq,b,2,1\nq,z,0,2\n",
    ],
)
def test_scores_are_handed_on_in_the_order_of_their_ids(write, source, run):
    ((_, packet, _),) = read_packets(source(packets=(write("run", run),)))
    assert (packet.selected_artifacts, packet.scores) == (("b", "z", "a"), (2, 0, 0))
