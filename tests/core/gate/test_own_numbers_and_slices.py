"""A number of one's own as a measure, and bounds on part of a suite."""

import pytest

from navfit import InputError, evaluate
from tests.rows import config, row

COST = {"metrics": ["meta.cost"], "lower_is_better": ["meta.cost"]}


def rows(*costs):
    return [
        {
            "task_id": number,
            "route_type": "symbol" if number < 2 else "prose",
            "expected_artifacts": ["a"],
            "selected_artifacts": ["x", "a"] if number == 0 else ["a"],
            "meta": {"cost": cost, "hard": number % 2 == 0},
        }
        for number, cost in enumerate(costs)
    ]


def checks(result):
    return {check.name: (check.passed, check.message) for check in result.suite.checks}


def test_it_is_averaged_bounded_and_compared_in_its_direction():
    before = evaluate(rows(1, 2, 3), **COST, gate={"max": {"meta.cost": 2}})
    assert before.passed and before.summary["meta.cost"] == 2
    assert not evaluate(rows(1, 2, 4), **COST, gate={"max": {"meta.cost": 2}})
    gate = {"max_drop": {"meta.cost": 0.5}}
    assert not evaluate(rows(3, 3, 3), **COST, gate=gate, baseline=before)
    assert evaluate(rows(0, 0, 0), **COST, gate=gate, baseline=before)
    assert not evaluate(rows(0, 0, 0), metrics=["meta.cost"], gate=gate, baseline=before)


def test_a_bound_does_not_hold_by_leaving_out_tasks_without_the_number():
    result = evaluate(rows(1, None, 1), **COST, gate={"max": {"meta.cost": 2}})
    assert result.summary["meta.cost"] == 1 and not result.passed
    assert "leaving out 1 task without it" in checks(result)["max:meta.cost"][1]


@pytest.mark.parametrize(
    ("header", "flags"), [("meta.cost", []), ("cost", []), ("usd", ["-f", "meta.cost=usd"])]
)
def test_it_is_a_column_of_the_packets(navfit, write, header, flags):
    tasks = write("t.csv", "task_id,expected_artifacts\n1,a\n2,a\n")
    packets = write("p.csv", f"task_id,selected_artifacts,{header}\n1,a,0.5\n2,a,1\n")
    done = navfit("run", tasks, packets, "-m", "meta.cost", *flags, "--json")
    assert done.suite["summary"]["meta.cost"] == 0.75


def test_a_slice_is_bounded_by_its_own_figures(navfit, write):
    write("rows.jsonl", rows(1, 1, 1, 1))
    suite = '[[suite]]\nname = "s"\npath = "rows.jsonl"\ngate.min.RR = 0.8\n'
    part = '[[suite.gate.slice]]\nwhere = { route_type = "symbol" }\nmin = { mrr = %s }\n'
    write("navfit.toml", suite + part % 0.75)
    assert navfit("run", "--sink", "json=r.json").status == 0
    assert navfit("run", "--baseline", "r.json").status == 0
    write("navfit.toml", suite + part % 0.8)
    navfit("accept")
    done = navfit("run")
    assert done.status == 1
    assert "where route_type = symbol: RR 0.7500 is below the min of 0.8" in done.out


@pytest.mark.parametrize(
    ("where", "passed", "words"),
    [
        ({"route_type": "prose", "hard": True}, True, "meta.cost 3 meets"),
        ({"hard": False}, False, "is above"),
        (
            {"route_type": "symbols"},
            False,
            "no task, so meta.cost is unavailable; for route_type, did you mean 'symbol'",
        ),
        ({"team": "a"}, False, "no task"),
        ({"route_type": "prose", "task_id": 0}, False, "no task"),
    ],
)
def test_a_slice_has_every_label_that_it_names_and_needs_a_task(where, passed, words):
    gate = {"slice": [{"where": where, "max": {"meta.cost": 3}}]}
    result = evaluate(rows(9, 2, 3, 8), **COST, gate=gate)
    assert result.passed is passed and words in result.suite.checks[-1].message.replace(".0000", "")


@pytest.mark.parametrize(
    ("costs", "keys", "words"),
    [
        (["$1"], COST, "the packet of task '0': meta.cost: expected a number"),
        ([1], {"lower_is_better": ["RR"]}, "lower_is_better: 'RR' is not a `meta.` name"),
        ([1], {"gate": {"slice": [{"where": {"hard": True}}]}}, "needs a label"),
        ([1], {"gate": {"slice": [{"where": {"a": 1}, "min": {"R@5": 1}}]}}, "add it to `metrics`"),
    ],
)
def test_what_could_bound_nothing_is_refused(costs, keys, words):
    with pytest.raises(InputError, match=words):
        evaluate(rows(*costs), **keys)


def test_a_task_with_a_list_of_labels_is_in_the_slice_of_each(write, navfit):
    tagged = row("u", selected="x", task={"meta": {"tags": ["auth", "billing"]}})
    write("rows.jsonl", [row("t", task={"meta": {"tags": "auth"}}), tagged])
    write("navfit.toml", config('gate.slice = [{ where.tags = "auth", min.RR = 1 }]'))
    assert "RR 0.5000 is below" in navfit("run").out
