import json
import math

import pytest

from tests.rows import SIGNIFICANT, checks, config, failed_checks, row

SEEDED = 'runs.seed = "seed"'


def figures(result, *names):
    return [result.suite["summary"][name] for name in names]


def attempt(task_id, selected, at=None, **packet):
    return row(task_id, selected=selected, meta={} if at is None else {"at": at}, **packet)


def seeded(task_id, seed, selected="a", **packet):
    return row(task_id, selected=selected, meta={"seed": seed}, **packet)


@pytest.fixture
def run(write, navfit):
    def run(rows, *lines, arguments=()):
        write("rows.jsonl", rows)
        write("navfit.toml", config(*lines))
        return navfit("run", "--json", *arguments)

    return run


def test_scores_of_2_6_4_and_3_and_none(write, navfit):
    write("objects.txt", "".join(f'{n} {10 * n} 0 0 0.2 0.2 1 0 "post"\n' for n in range(1, 7)))
    steps = [{"kind": "near", "ids": [n]} for n in range(1, 7)]
    write("tasks.jsonl", [{"task_id": t, "objects": "objects.txt", "steps": steps} for t in "abc"])
    driven = [("a", 2), ("a", 6), ("a", 4), ("b", 3)]
    write("tracks.jsonl", [{"task_id": t, "track": [[0, 0], [10 * n, 0]]} for t, n in driven])
    write(
        "navfit.toml",
        '[[suite]]\nname = "s"\nfamily = "trajectory"\ntasks = "tasks.jsonl"\n'
        'packets = "tracks.jsonl"\nruns.best = "if_score"\n',
    )
    result = navfit("run", "--json")
    names = ("if_score", "pooled/if_score", "best/if_score", "latest/if_score", "coverage")
    assert figures(result, *names) == pytest.approx([2.3333, 3.75, 4.5, 3.5, 0.6667], abs=5e-5)
    assert figures(result, "min_repeats", "max_repeats") == [1, 3]
    (warning,) = [each for each in result.suite["warnings"] if "development log" in each]
    assert "from 1 to 3 repeats" in warning and "never attempted: c" in warning
    assert result.status == 1


def test_counts_over_every_repeat_are_not_averaged(write, navfit):
    write("objects.txt", '1 10 0 0 0.2 0.2 1 0 "post"\n')
    steps = [{"kind": "goto", "ids": [1]}]
    write("tasks.jsonl", [{"task_id": "t", "objects": "objects.txt", "steps": steps}])
    short = {"task_id": "t", "track": [[0, 0], [1, 0]]}
    write("tracks.jsonl", [short | {"meta": {"seed": seed}} for seed in (1, 1, 2)])
    write(
        "navfit.toml",
        '[[suite]]\nname = "s"\nfamily = "trajectory"\ntasks = "tasks.jsonl"\n'
        f'packets = "tracks.jsonl"\nmetrics = ["misses"]\n{SEEDED}\n',
    )
    result = navfit("run", "--json", "--sink", "json=a.json")
    names = [f"{prefix}far_miss_count" for prefix in ("", "pooled/", "seed/1/", "seed/2/")]
    assert figures(result, *names) == [3, 3, 2, 1]
    differences = navfit("compare", "a.json", "a.json", "--json").suite["comparison"]["differences"]
    assert [d["before"] for d in differences if d["figure"] == "far_miss_count"] == [3]


def test_cold_and_warm_times(run):
    times = {"a": (90, 10, 12), "b": (70, 20, 30)}
    result = run([row(t, wall_ms=ms) for t in times for ms in times[t]], "runs.cold = true")
    assert figures(result, "cold/p50_wall_ms", "warm/p50_wall_ms") == [70, 12]
    assert not result.suite["warnings"]


def test_each_seed_has_a_cold_repeat(run):
    times = [(1, 90), (1, 10), (2, 80), (2, 20)]
    result = run([seeded("a", s, wall_ms=ms) for s, ms in times], SEEDED, "runs.cold = true")
    assert figures(result, "cold/p50_wall_ms", "warm/p95_wall_ms") == [80, 20]


def test_nothing_is_cold_after_a_warmup(write, navfit):
    write("tasks.jsonl", [{"task_id": "t", "task_prompt": "p", "expected_artifacts": ["a"]}])
    write("router.py", "def ask(request):\n    return ['a']\n")
    write(
        "navfit.toml",
        '[[suite]]\nname = "s"\ntasks = "tasks.jsonl"\nrepeats = 2\nruns.cold = true\n'
        'router = { use = "python", function = "router.py:ask", warmup = 1 }\n',
    )
    result = navfit("run", "--json")
    cold, warm = figures(result, "cold/p50_wall_ms", "warm/p50_wall_ms")
    assert cold is None and warm >= 0
    assert "pooled/pass@1" not in result.suite["summary"]


@pytest.mark.parametrize(
    ("last", "first"),
    [(10, 9), ("10", "9"), ("2026-02-01", "2026-01-31"), (2**60 + 1, 2**60), (0.5, "0.25")],
)
def test_order_sorts_as_numbers_or_as_text(run, last, first):
    result = run([attempt("t", "xa", last), attempt("t", "a", first)], 'runs.order = "at"')
    assert figures(result, "latest/RR") == [0.5]


def test_ties_keep_the_order_of_the_input(run):
    result = run([attempt("t", "a", 1), attempt("t", "xa", 1)], 'runs.order = "at"')
    assert figures(result, "latest/RR") == [0.5]


def test_one_packet_out_of_order_leaves_latest_unavailable(run):
    rows = [attempt("t", "a", 1), attempt("t", "a"), attempt("u", "a", 1), attempt("u", "a", 2)]
    result = run(rows, 'runs.order = "at"', 'gate.min = { "latest/RR" = 0 }')
    assert figures(result, "latest/RR", "pooled/RR") == [None, 1]
    assert (result.status, failed_checks(result)) == (1, ["min:latest/RR"])


def test_best_is_the_later_of_a_tie_and_never_a_null(run):
    rows = [row("t", wall_ms=5), row("t", selected="xa", wall_ms=5), row("t", selected="xya")]
    assert figures(run(rows, 'runs.best = "wall_ms"'), "best/RR", "best/p50_wall_ms") == [0.5, 5]


def test_best_keeps_a_task_that_never_has_the_measure(run):
    result = run([row("t", wall_ms=5), row("u", selected="x")], 'runs.best = "wall_ms"')
    assert figures(result, "best/pass_rate") == [0.5]


@pytest.mark.parametrize("unknown", [{}, {"wall_ms": 1, "timed_out": True}])
def test_a_bound_on_warm_times_counts_unknown_ones_as_slowest(run, unknown):
    rows = [row("t", wall_ms=90), row("t", wall_ms=10), row("t", **unknown)]
    result = run(rows, "runs.cold = true", 'gate.max = { "warm/p95_wall_ms" = 50 }')
    assert checks(result.suite)["max:warm/p95_wall_ms"] is False


def test_only_a_seed_changes_what_the_suite_already_had(run):
    rows = [attempt("t", "x", 2), attempt("t", "a", 1), attempt("u", "xa", 1)]
    plain = run(rows, "repeats = true").suite
    studied = run(rows, 'runs = { order = "at", best = "RR" }').suite
    assert plain["summary"].items() <= studied["summary"].items()
    assert (plain["checks"], plain["verdict"]) == (studied["checks"], "fail")


@pytest.mark.parametrize("keys", ['runs.seed = "run"', f'fields."meta.seed" = "run"\n{SEEDED}'])
def test_seeds_from_a_sheet(write, navfit, keys):
    write("tasks.csv", "task_id,expected_artifacts\nt,a\n")
    write("packets.csv", "task_id,selected_artifacts,run\nt,a,10\nt,x,9\n")
    write(
        "navfit.toml",
        f'[[suite]]\nname = "s"\ntasks = "tasks.csv"\npackets = "packets.csv"\n{keys}\n',
    )
    result = navfit("run", "--json")
    assert result.suite["details"]["runs"]["seeds"] == ["9", "10"]
    assert figures(result, "seed/9/RR", "seed/10/RR", "RR") == [0, 1, 0.5]


def test_a_seed_counts_once_however_many_repeats_it_has(run):
    rows = [seeded("t", 1), seeded("t", 1), seeded("t", 1.0), seeded("t", "2", "xa")]
    assert figures(run(rows, SEEDED), "RR", "pooled/RR") == [0.75, 0.875]


def test_a_task_that_a_seed_lacks_has_no_packet_there(run):
    rows = [seeded("t", 1), seeded("t", 2), seeded("u", 1)]
    assert run(rows, "[suite.runs]").status == 0
    result = run(rows, SEEDED)
    assert (result.status, result.tasks["u"]["sufficiency_status"]) == (1, "fail")
    assert [finding["kind"] for finding in result.tasks["u"]["findings"]] == ["no_packet"]
    assert figures(result, "seed/1/pass_rate", "seed/2/pass_rate") == [1, 0.5]


def test_a_slice_is_bounded_on_the_mean_of_its_seeds(run):
    rows = [*[seeded("t", 1)] * 3, seeded("t", 2, "xa"), seeded("u", 1), seeded("u", 2)]
    result = run(rows, SEEDED, 'gate.slice = [{ where.task_id = "t", min.RR = 0.8 }]')
    assert result.status == 1 and "RR 0.7500 is below" in result.out
    result = run(rows, SEEDED, 'gate.slice = [{ where.task_id = "v", min.RR = 0.8 }]')
    assert result.status == 1 and "RR is unavailable" in result.out


def test_a_null_packet_is_not_lost_among_the_seeds(run):
    result = run([seeded("t", 1), seeded("t", 2), row("t") | {"packet": None}], SEEDED)
    assert (result.status, result.tasks["t"]["repeat_count"]) == (1, 3)


def test_a_figure_that_one_seed_lacks_is_unavailable(run):
    rows = [seeded("t", 1, wall_ms=5), seeded("t", 2)]
    result = run(rows, SEEDED, "gate.max = { p95_wall_ms = 50 }")
    assert figures(result, "p95_wall_ms", "seed/1/p95_wall_ms") == [None, 5]
    assert failed_checks(result) == ["max:p95_wall_ms"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (SEEDED, ["navfit.toml:4", "rows.jsonl", "task 't'", "no meta.seed"]),
        ('runs.best = "RRR"', ["navfit.toml:4", "did you mean 'RR'"]),
        ('runs.sede = "seed"', ["navfit.toml:4", "did you mean 'seed'"]),
        ("runs = true", ["navfit.toml:4", "runs"]),
    ],
)
def test_a_wrong_key_is_named(run, line, words):
    run([row("t")], line).refused(*words)


def grid(seeds, failing=(), absent=(), count=12):
    """`failing` and `absent` are (task, seed) pairs."""
    places = [(n, seed) for n in range(count) for seed in seeds if (n, seed) not in absent]
    return [seeded(f"t{n}", seed, "x" if (n, seed) in failing else "a") for n, seed in places]


@pytest.fixture(params=["accepted", "report", "compare"])
def against(request, run, navfit, write):
    """Holds the second rows against the first, by each of the three ways there are."""

    def against(before, after, *lines):
        run(before, SEEDED, *lines, arguments=["--sink", "json=before.json"])
        if request.param == "accepted":
            assert navfit("accept").status == 0
            return run(after, SEEDED, *lines)
        if request.param == "report":
            return run(after, SEEDED, *lines, arguments=["--baseline", "before.json"])
        run(after, SEEDED, *lines, arguments=["--sink", "json=after.json"])
        return navfit("compare", "before.json", "after.json", "--json")

    return against


@pytest.mark.parametrize("seeds", [[1], [1, 3], [1, 2, 3]])
def test_unequal_seeds_cannot_be_compared(against, seeds):
    against(grid([1, 2]), grid(seeds)).refused("seeds were 1, 2 (in ", "(in rows.jsonl)")


def test_a_run_passes_against_itself_in_any_order(against):
    rows = grid([1, 2], failing={(0, 1)})
    assert against(rows, rows[::-1]).status == 0


@pytest.mark.parametrize("lines", [(), (SIGNIFICANT,)])
@pytest.mark.parametrize("task", [0, 1])
def test_a_packet_lost_from_one_seed_is_a_regression(against, lines, task):
    known = {(0, 1), (0, 2)}
    result = against(grid([1, 2], known), grid([1, 2], known, absent={(task, 2)}), *lines)
    assert result.status == 1 and "baseline" in failed_checks(result)


def test_one_draw_serves_every_seed(against):
    """Each task gains in one seed what it loses in the other, so no draw has a difference."""
    halves = [{(n, 1 + (n + shift) % 2) for n in range(12)} for shift in (0, 1)]
    result = against(grid([1, 2], halves[0]), grid([1, 2], halves[1]), SIGNIFICANT)
    (rr,) = [d for d in result.suite["comparison"]["differences"] if d["figure"] == "RR"]
    assert (rr["difference"], rr["p_value"]) == (0, 1)
    assert rr["interval"] == pytest.approx([0, 0], abs=1e-12)


def test_a_fall_in_one_seed_is_tested(against):
    result = against(grid([1, 2]), grid([1, 2], {(n, 2) for n in range(12)}), SIGNIFICANT)
    (rr,) = [d for d in result.suite["comparison"]["differences"] if d["figure"] == "RR"]
    assert (result.status, rr["difference"], rr["outcome"]) == (1, -0.5, "worse")
    assert math.isclose(rr["p_value"], 2 / 2**12)


def test_accept_takes_new_seeds(run, navfit):
    run(grid([1]), SEEDED)
    navfit("accept")
    assert run(grid([1, 2]), SEEDED).status == 2
    assert navfit("accept").status == 0
    assert navfit("run").status == 0


def test_a_baseline_that_lost_a_seed_in_a_merge_is_damaged(run, navfit, tmp_path):
    run(grid([1, 2]), SEEDED)
    navfit("accept")
    *lines, last = (path := tmp_path / "navfit-baseline.jsonl").read_text().splitlines()
    task = json.loads(last)
    path.write_text(
        "\n".join([*lines, json.dumps(task | {"repeat_rows": task["repeat_rows"][1:]})])
    )
    navfit("run").refused("navfit-baseline.jsonl", "same seeds")


def test_a_part_has_the_seeds_of_the_whole(run):
    result = run(grid([1, 2], absent={(0, 2)}), SEEDED, arguments=["--task", "t0"])
    assert (result.status, result.tasks["t0"]["sufficiency_failure_kind"]) == (1, "no_packet")


def test_a_seed_that_only_the_last_batch_has(run, navfit):
    count = 2500
    rows = [*grid([1], count=count), seeded(f"t{count - 1}", 2)]
    result = run(rows, SEEDED, arguments=["--sink", "json=a.json"])
    assert figures(result, "seed/1/pass_rate", "seed/2/pass_rate") == [1, 1 / count]
    stored = navfit("compare", "a.json", "a.json", "--json")
    assert stored.suite["comparison"]["counts"] == {"same": count}


def test_unequal_seeds_cannot_be_ranked(run, navfit):
    for name, seeds in (("a", [1, 2]), ("b", [1, 2]), ("c", [1])):
        run(grid(seeds), SEEDED, arguments=["--sink", f"json={name}.json"])
    navfit("compare", "a.json", "b.json", "c.json").refused("cannot be ranked", "seeds were 1, 2")


def test_a_measure_that_is_lost_in_one_seed_is_a_regression(run, navfit):
    def rows(*lacking):
        return [
            row(task_id, meta={"seed": seed} | ({} if (task_id, seed) in lacking else {"cost": 2}))
            for task_id in "pq"
            for seed in (1, 2)
        ]

    keys = (SEEDED, 'metrics = ["meta.cost"]')
    run(rows(("p", 1)), *keys)
    navfit("accept")
    assert run(rows(("p", 2)), *keys).status == run(rows(), *keys).status == 0
    result = run(rows(("p", 1), ("q", 2)), *keys)
    (change,) = result.suite["comparison"]["changes"]
    assert (result.status, change["task_id"]) == (1, "q")
    assert change["reason"] == "no longer measured: meta.cost in some repeats"


def priced(*lacking):
    """Three repeats of each task, which cost 1, 2 and 3."""
    return [
        row(task_id, meta={"seed": 0} | ({} if (task_id, cost) in lacking else {"cost": cost}))
        for task_id in "pq"
        for cost in (1, 2, 3)
    ]


PRICED = ("repeats = 3", 'metrics = ["meta.cost"]', 'lower_is_better = ["meta.cost"]')


@pytest.mark.parametrize("keys", [(), (SIGNIFICANT,), ("[suite.runs]",)])
@pytest.mark.parametrize("against", [(), ("--baseline", "before.json")])
def test_a_measure_that_more_repeats_lack_is_a_regression(run, navfit, keys, against):
    run(priced(("p", 3)), *PRICED, *keys, arguments=["--sink", "json=before.json"])
    navfit("accept")
    assert run(priced(("p", 3)), *PRICED, *keys, arguments=against).status == 0
    for lacking, task_id in (([("p", 3), ("p", 2)], "p"), ([("p", 3), ("q", 3)], "q")):
        result = run(priced(*lacking), *PRICED, *keys, arguments=against)
        (change,) = result.suite["comparison"]["changes"]
        assert (result.status, change["task_id"]) == (1, task_id)
        assert change["reason"] == "no longer measured: meta.cost in some repeats"


@pytest.mark.parametrize(
    "bound",
    [
        'gate.max = { "meta.cost" = 9 }',
        'gate.min = { "meta.cost" = 0 }',
        'gate.max = { "pooled/meta.cost" = 9 }\n[suite.runs]',
        'gate.max = { "seed/0/meta.cost" = 9 }\nruns.seed = "seed"',
        'gate.max = { "latest/meta.cost" = 9 }\n[suite.runs]',
        '[[suite.gate.slice]]\nwhere = { task_id = "p" }\nmax = { "meta.cost" = 9 }',
    ],
)
def test_a_bound_is_not_met_by_leaving_out_repeats(run, bound):
    assert run(priced(), *PRICED, bound).status == 0
    result = run(priced(("p", 3)), *PRICED, bound)
    assert result.status == 1 and "only by leaving out" in result.out
    assert result.suite["tasks"][0]["repeats_without"] == {"meta.cost": 1}


@pytest.mark.parametrize(
    ("bound", "met"),
    [
        ('min = { "pooled/RR" = 0.7 }', False),
        ('min = { "pooled/RR" = 0.6 }', True),
        ('min = { "best/RR" = 0.6 }', False),
        ('min = { "latest/RR" = 0.5 }', True),
        ('min = { "latest/pass_rate" = 0.6 }', False),
        ('max = { "warm/p95_wall_ms" = 100 }', False),
        ('max = { "cold/p50_wall_ms" = 100 }', True),
    ],
)
def test_a_bound_must_hold_with_the_tasks_that_were_never_attempted(run, bound, met):
    rows = [row("p", wall_ms=5), row("p", wall_ms=5), row("q") | {"packet": None}]
    result = run(rows, 'runs = { best = "RR", cold = true }', "gate.pass_rate = 0", f"gate.{bound}")
    assert figures(result, "pooled/RR", "best/RR", "warm/p95_wall_ms") == [1, 1, 5]
    assert result.status == (0 if met else 1)
    assert ("only by leaving out 1 repeat with no packet" in result.out) is not met


def test_stability_is_positive_for_a_figure_below_zero(run):
    rows = [row("p", meta={"seed": n, "reward": reward}) for n, reward in enumerate([-1, -3])]
    keys = ('metrics = ["meta.reward"]', 'trust.figure = "meta.reward"')
    result = run(rows, SEEDED, *keys, "gate.max = { stability_cv = 0.25 }")
    assert (result.status, figures(result, "stability_cv")) == (1, [0.5])
