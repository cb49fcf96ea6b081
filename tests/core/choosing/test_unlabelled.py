"""Labels that cover only what one system returned."""

import csv
import gzip
import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from navfit_core import Harness
from navfit_core.gate.estimate import Stratum, estimate_of

OLD = ["g1", "g2", "b1", "b2"]
GRADES = {"g1": 1, "g2": 1, "b1": 0, "b2": 0}
NEW = ["n1", "n2", "n3", "g1"]


def grade(count, truth, path="pool.csv"):
    with Path(path).open(newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows[:count]:
        row["grade"] = truth(row["task_id"], row["id"])
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def verdict(result):
    assert result.status == (result.json["verdict"] != "pass")
    return result.json["verdict"]


def messages(result):
    return " | ".join(check["message"] for check in result.suite["checks"])


def difference(result, figure):
    return next(d for d in result.suite["comparison"]["differences"] if d["figure"] == figure)


@pytest.fixture
def world(write, navfit):
    """Thirty queries, labelled from OLD. Gives the run of `after` against that of `before`."""
    write("qrels.txt", "".join(f"q{n} 0 {d} {g}\n" for n in range(30) for d, g in GRADES.items()))

    def answer(ids):
        lines = (f"q{n} Q0 {d} {r} {-r} x\n" for n in range(30) for r, d in enumerate(ids, 1))
        write("run.txt", "".join(lines))

    def configure(keys):
        files = 'tasks = "qrels.txt"\npackets = "run.txt"\nmetrics = ["nDCG@4", "P@4"]'
        write("navfit.toml", f'[[suite]]\nname = "s"\n{files}\n{keys}')

    def run(before, after, keys=""):
        configure(keys)
        answer(before)
        assert navfit("accept").status == 0
        answer(after)
        return navfit("run", "--json")

    run.configure = configure
    return run


@pytest.mark.parametrize("keys", ["", 'unjudged = "unknown"'])
def test_a_better_trec_run_cannot_be_told_until_150_rows_are_graded(navfit, write, shared, keys):
    data = shared("robust03")
    for name in ("MU03rob01", "pircRBa1"):
        files = f'tasks = "{data}/qrels_from_MU03rob01.txt"\npackets = "{data}/runs/{name}.txt.gz"'
        write(f"{name}.toml", f'[[suite]]\nname = "{name}"\n{files}\nmetrics = ["P@10"]\n{keys}')
    sides = ["MU03rob01.toml", "pircRBa1.toml", "--json"]
    result = navfit("compare", *sides)
    assert verdict(result) == "no_verdict"
    assert "cannot tell: 682 of pircRBa1's 1,000 results have no label" in messages(result)
    assert "navfit pool" in messages(result)
    assert result.suite["summary"]["P@10"] == pytest.approx(0.196)
    assert result.suite["summary"].get("P@10_max") == (pytest.approx(0.878) if keys else None)
    assert difference(result, "P@10")["range"] == pytest.approx([0.196 - 0.358, 0.878 - 0.358])

    assert "682 rows" in navfit("pool", "--config", "pircRBa1.toml").out
    lines = gzip.decompress((data / "qrels.txt.gz").read_bytes()).decode().splitlines()
    nist = {(words[0], words[2]): words[3] for words in map(str.split, lines)}
    grade(150, lambda *pair: nist.get(pair, "0"))
    result = navfit("compare", *sides, "--labels", "pool.csv")
    estimate = result.suite["comparison"]["estimate"]
    assert verdict(result) == "pass"
    assert difference(result, "P@10")["outcome"] == "better"
    assert 0 < estimate["low"] < 0.454 - 0.358 < estimate["high"]
    assert (estimate["labelled"], estimate["unlabelled"]) == (150, 682 - 150)


@pytest.mark.parametrize(
    ("sizes", "shares", "graded"),
    [((0, 682), (0, 258 / 682), 100), ((300, 300), (0.5, 0.1), 60), ((40, 900), (0.3, 0.05), 150)],
)
def test_the_interval_covers_the_truth_about_95_times_in_100(sizes, shares, graded):
    random = np.random.default_rng(7)
    side = np.repeat([0, 1], sizes)
    relevant = np.concatenate(
        [np.arange(n) < round(n * p) for n, p in zip(sizes, shares, strict=True)]
    )
    truth = relevant[side == 1].sum() - relevant[side == 0].sum()
    covered = []
    for _ in range(400):
        drawn = random.permutation(len(side)) < graded
        strata = [
            Stratum(
                sampled=int((drawn & own).sum()),
                relevant=int((drawn & own & relevant).sum()),
                waiting=int((~drawn & own).sum()),
                outside=0,
            )
            for own in (side == 0, side == 1)
        ]
        known = strata[1].relevant - strata[0].relevant
        ends = known - strata[0].waiting, known + strata[1].waiting
        estimate = estimate_of(
            "P", ends, strata, step=1, sampled=graded, waiting=len(side) - graded
        )
        covered.append(estimate.low <= truth <= estimate.high)
    print(np.mean(covered))
    assert 0.925 <= np.mean(covered) <= 0.98


def test_the_range_is_what_trying_every_label_gives(write):
    """An id that both sides return is one unknown."""
    sides = {"a": ["u1", "b1", "u2", "g1", "u4"], "b": ["u2", "u3", "g1", "u1"]}
    names = ["P@3", "Success@2", "RR", "RBP(p=0.5)"]
    unknown = ["u1", "u2", "u3", "u4"]
    for name, ids in sides.items():
        task = {"task_id": "t", "expected_artifacts": GRADES}
        write(f"{name}.jsonl", [{"task": task, "packet": {"selected_artifacts": ids}}])
    keys = {"metrics": names, "unjudged": "unknown"}
    with Path("a.json").open("wb") as file:
        Harness(path="a.jsonl", **keys).run().write_json(file)
    (suite,) = Harness(path="b.jsonl", **keys).run(baseline="a.json").suites
    harness, tried = Harness(metrics=names), []
    for grades in product([0, 1], repeat=4):
        task = {
            "task_id": "t",
            "expected_artifacts": GRADES | dict(zip(unknown, grades, strict=True)),
        }
        tried.append(
            [harness.evaluate(task, {"selected_artifacts": ids}) for ids in sides.values()]
        )
    for name in names:
        gaps = [b[name] - a[name] for a, b in tried]
        (found,) = [each for each in suite.comparison.differences if each.figure == name]
        assert found.range == pytest.approx((min(gaps), max(gaps)))
        assert suite.summary[f"{name}_max"] == pytest.approx(tried[-1][1][name])


@pytest.mark.parametrize(("relevant", "expected"), [("n1 n2 n3", "pass"), ("", "fail")])
def test_a_committed_baseline_serves_from_cannot_tell_to_a_verdict(
    world, navfit, relevant, expected
):
    assert verdict(world(OLD, NEW)) == "no_verdict"
    world.configure('labels = "pool.csv"')
    assert navfit("pool").status == 0
    assert verdict(navfit("run", "--json")) == "no_verdict"
    for count in (40, 90):
        grade(count, lambda _, id_: int(id_ in relevant.split()))
        assert verdict(navfit("run", "--json")) == expected


def test_too_small_a_sample_says_how_many_more_rows_would_tell(world, navfit):
    world(OLD, NEW)
    navfit("pool")
    grade(15, lambda _, id_: int(id_ == "n1"))
    result = navfit("run", "--json", "--labels", "pool.csv")
    assert verdict(result) == "no_verdict"
    assert 10 <= result.suite["comparison"]["estimate"]["more_needed"] <= 75
    assert "more rows of the pool would tell" in messages(result)


def test_the_baselines_own_results_gain_from_later_grades(world, navfit, write):
    """Or it would look worse than it was, and a fall from it would pass."""
    assert verdict(world(["g1", "o1", "o2", "o3"], ["g1", "g2", "b1", "b2"])) == "no_verdict"
    rows = "".join(f"q{n},o{k},1\n" for n in range(30) for k in (1, 2, 3))
    write("pool.csv", f"task_id,id,grade\n{rows}")
    assert verdict(navfit("run", "--json", "--labels", "pool.csv")) == "fail"


@pytest.mark.parametrize("keys", ["", 'unjudged = "unknown"'])
@pytest.mark.parametrize(
    "after",
    [OLD[::-1], ["b1", "b2", "n1"], ["b1", "b2", "n1", "g1"], ["b1"]],
    ids=["reversed", "lost both", "pushed down", "cut short"],
)
def test_a_fall_that_no_label_could_explain_still_fails(world, keys, after):
    assert verdict(world(OLD, after, keys)) == "fail"


@pytest.mark.parametrize("keys", ["", 'unjudged = "unknown"'])
def test_the_same_unlabelled_results_on_both_sides_stop_nothing(world, keys):
    assert verdict(world(NEW, NEW, keys)) == "pass"


def test_new_results_in_place_of_wrong_ones_pass(world):
    assert verdict(world(OLD, ["g1", "g2", "n1", "n2"])) == "pass"


def test_a_sample_sets_aside_no_written_max_drop(world, navfit):
    result = world(OLD, NEW, 'gate.max_drop = { "nDCG@4" = 0.01 }')
    navfit("pool")
    grade(12, lambda *_: 1)
    result = navfit("run", "--json", "--labels", "pool.csv")
    assert difference(result, "P@4")["outcome"] == "better"
    assert verdict(result) == "no_verdict"


def test_a_sample_speaks_only_for_what_the_pool_lists(world, navfit):
    world(OLD, NEW)
    navfit("pool", "--depth", "1")
    grade(30, lambda *_: 0)
    result = navfit("run", "--json", "--labels", "pool.csv")
    estimate = result.suite["comparison"]["estimate"]
    assert (estimate["low"], estimate["high"]) == pytest.approx((-0.25, 0.25))


def test_labels_that_list_only_what_is_relevant_are_taken_at_their_word(world, write):
    write("qrels.txt", "".join(f"q{n} 0 {id_} 1\n" for n in range(30) for id_ in ("g1", "g2")))
    assert verdict(world(OLD, NEW)) == "fail"
    assert "unlabelled" not in Path("navfit-baseline.jsonl").read_text()


def test_a_baseline_that_does_not_say_what_it_returned_excuses_nothing(world, navfit):
    world(OLD, NEW)
    path = Path("navfit-baseline.jsonl")
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    kept = ({key: v for key, v in line.items() if key != "unlabelled"} for line in lines)
    path.write_text("".join(json.dumps(line) + "\n" for line in kept))
    assert verdict(navfit("run", "--json")) == "fail"


def test_a_ranking_calls_no_system_worse_for_want_of_labels(navfit, world, write):
    for name, ids in {"old": OLD, "new": NEW, "reversed": OLD[::-1]}.items():
        write(f"{name}.jsonl", [{"task_id": f"q{n}", "selected_artifacts": ids} for n in range(30)])
    files = ["old.jsonl", "new.jsonl", "reversed.jsonl"]
    result = navfit("compare", "--tasks", "qrels.txt", *files, "-m", "P@2", "--json")
    standings = {each["name"]: each["standing"] for each in result.json["ranking"]}
    assert standings == {"old": "best", "new": "unlabelled", "reversed": "worse"}
    assert "navfit pool" in result.json["choice"]["conclusion"]


def test_skip_closes_up_the_ranking_and_hides_nothing_from_the_policies():
    harness = Harness(unjudged="skip", metrics=["P@2", "AP"])
    grades = {"g1": 1, "g2": 1, "b1": 0, "pooled": -1}
    task = {"task_id": "t", "expected_artifacts": grades, "forbidden_artifacts": ["u2"]}
    row = harness.evaluate(task, {"selected_artifacts": ["u1", "b1", "pooled", "g1", "u2", "g2"]})
    assert (row["RR"], row["P@2"], row["AP"]) == (0.5, 0.5, pytest.approx((1 / 2 + 2 / 3) / 2))
    assert row["sufficiency_status"] == "fail"


@pytest.mark.parametrize(
    ("written", "name", "value"),
    [
        ("RBP", "RBP(p=0.8)", 0.2 * (1 + 0.8**2)),
        ("rbp.50", "RBP(p=0.5)", 0.5 * (1 + 0.5**2)),
        ("RBP(rel=2, p=.5)", "RBP(p=0.5,rel=2)", 0.5**3),
        ("RBP(p=0.5)@2", "RBP(p=0.5)@2", 0.5),
    ],
)
def test_rank_biased_precision(written, name, value):
    task = {"task_id": "t", "expected_artifacts": {"a": 1, "c": 2}}
    row = Harness(metrics=[written]).evaluate(task, {"selected_artifacts": ["a", "b", "c"]})
    assert row[name] == pytest.approx(value)


def test_no_report_shows_a_test_of_what_the_labels_leave_open(world, navfit):
    world(OLD, NEW)
    shown = navfit("run", "--sink", "markdown=r.md", "--sink", "html=r.html").out
    for text in (shown, Path("r.md").read_text(), Path("r.html").read_text()):
        assert "range -0.25 to +0.50" in text and "cannot tell" in text
        assert "0.0001" not in text and "WORSE" not in text


def test_a_part_of_a_suite_is_scored_with_its_own_grades(world, navfit):
    world(OLD, NEW)
    navfit("pool")
    grade(90, lambda *_: 1)
    result = navfit("run", "--json", "--labels", "pool.csv", "--limit", "5")
    assert result.suite["summary"]["P@4"] == 1
    assert "lacks" not in result.err


def test_two_processes_count_the_grades_as_one_does(world, navfit, write):
    task = {"expected_artifacts": GRADES}
    rows = [
        {"task": task | {"task_id": f"t{n}"}, "packet": {"selected_artifacts": NEW}}
        for n in range(9000)
    ]
    write("rows.jsonl", rows)
    write("pool.csv", "task_id,id,grade,labelled_by\nt1,n1,1,ann\nt8999,n1,1,ann\n")
    result = navfit("run", "rows.jsonl", "--labels", "pool.csv", "-j", "2")
    assert "grades added: 2 by ann" in result.out and "lacks" not in result.err


@pytest.mark.parametrize("deleted", ["0", "1"])
def test_rows_deleted_for_their_grade_do_not_tilt_the_estimate(world, navfit, deleted):
    """One new result in three is relevant, so P@4 is as it was."""
    world(OLD, NEW)
    navfit("pool")
    grade(45, lambda _, id_: int(id_ == "n1"))
    lines = Path("pool.csv").read_text().splitlines(keepends=True)
    Path("pool.csv").write_text("".join(each for each in lines if each.split(",")[4] != deleted))
    result = navfit("run", "--json", "--labels", "pool.csv")
    estimate = result.suite["comparison"]["estimate"]
    assert verdict(result) == "no_verdict"
    assert estimate["low"] < 0 < estimate["high"]


def test_a_sheet_cut_after_its_last_grade_asks_for_the_rest(world, navfit):
    world(OLD, NEW)
    navfit("pool")
    grade(20, lambda *_: 1)
    Path("pool.csv").write_text("\n".join(Path("pool.csv").read_text().splitlines()[:26]))
    result = navfit("run", "--json", "--labels", "pool.csv")
    assert result.suite["comparison"]["estimate"]["difference"] == pytest.approx(0.5, abs=0.03)
    assert verdict(result) == "no_verdict" and "navfit pool" in messages(result)


def test_a_gain_that_the_sample_shows_to_be_a_fall_is_not_called_better(world, navfit):
    world(NEW, NEW)
    navfit("pool")
    grade(20, lambda *_: 1)
    world(NEW, OLD)
    result = navfit("run", "--json", "--labels", "pool.csv")
    own = difference(result, "P@4")
    assert (verdict(result), own["outcome"]) == ("fail", "worse") and own["difference"] > 0
    assert "worse once labelled" in navfit("run", "--labels", "pool.csv").out


def runs(write, **systems):
    for name, ids in systems.items():
        write(f"{name}.jsonl", [{"task_id": f"q{n}", "selected_artifacts": ids} for n in range(30)])
    return ["--tasks", "qrels.txt", *(f"{name}.jsonl" for name in systems)]


def test_a_ranking_says_who_is_ahead_by_the_sample(navfit, world, write):
    files = runs(write, old=OLD, new=NEW, short=["b1"])
    navfit("pool", *files)
    grade(12, lambda *_: 1)
    out = navfit("compare", *files, "-m", "P@4", "--labels", "pool.csv", "--sink", "html=r.htm").out
    assert "full labels would put new ahead of it" in out
    assert out.splitlines()[2].split()[0] == "old" and "leads so far" in out.splitlines()[2]
    assert "clearly ahead" not in Path("r.htm").read_text()


@pytest.mark.parametrize(
    ("before", "after"),
    [("pircRBa1", "SABIR03BASE"), ("pircRBa1", "uic0301"), ("uic0301", "SABIR03BASE")],
)
def test_a_worse_trec_run_does_not_pass_on_a_third_systems_labels(navfit, shared, before, after):
    data = shared("robust03")
    sides = [*(f"{data}/runs/{name}.txt.gz" for name in (before, after)), "-m", "P@10", "--json"]
    truth = navfit("compare", "--tasks", f"{data}/qrels.txt.gz", *sides)
    assert difference(truth, "P@10")["difference"] < -0.05
    result = navfit("compare", "--tasks", f"{data}/qrels_from_MU03rob01.txt", *sides)
    assert difference(result, "P@10")["difference"] > -0.025
    assert verdict(result) == "no_verdict" and "navfit pool" in messages(result)


@pytest.mark.parametrize("after", [["o1", "o2", "o3", "g1"], ["o1", "o2", "g2", "g1"]])
def test_a_third_systems_labels_pass_a_change_that_lost_nothing(world, after):
    assert verdict(world(NEW, after)) == "pass"


def test_the_pool_of_a_config_lists_what_its_baseline_returned(navfit, world, write):
    assert verdict(world(["o1", "o2", "g1", "g2"], NEW)) != "pass"
    write("qrels.txt", Path("qrels.txt").read_text() + "q0 0 o1 0\n")
    assert "149 rows" in navfit("pool").out
    grade(149, lambda _, id_: int(id_.startswith("n")))
    assert verdict(navfit("run", "--labels", "pool.csv", "--json")) == "pass"
    assert "(0 new" in navfit("pool").out


def test_labels_from_a_third_system_are_warned_of(navfit, world, write):
    files = runs(write, new=NEW, other=["o1", "o2", "o3", "g1"], poor=["p1", "p2", "p3", "b1"])
    assert "75% of the results down to rank 10 have no label" in navfit("compare", *files[:4]).err
    assert "new differs from other, poor in many results" in navfit("compare", *files).err
    assert "no label" not in navfit("compare", *runs(write, a=NEW, b=NEW)).err
