import json
import random

import numpy as np
import pytest

from navfit_core.gate.tukey import held_out, ranges_of

TASKS = [
    {"task_id": f"t{n}", "expected_artifacts": ["right"], "meta": {"repo": f"r{n // 10}"}}
    for n in range(40)
]


def packets(hits, **more):
    """Right in the tasks whose numbers are in `hits`."""
    return [
        {"task_id": f"t{n}", "selected_artifacts": ["right" if n in hits else "wrong"], **more}
        for n in range(40)
    ]


@pytest.fixture
def systems(write):
    write("tasks.jsonl", TASKS)
    write("good.jsonl", packets(range(36), wall_ms=300))
    write("close.jsonl", packets(range(2, 37), wall_ms=400))
    write("poor.jsonl", packets(range(12), wall_ms=20))
    return ["--tasks", "tasks.jsonl", "poor.jsonl", "close.jsonl", "good.jsonl", "-m", "RR"]


def by_name(result):
    return {system["name"]: system for system in result.json["ranking"]}


def test_six_trec_runs_are_ranked_with_the_reference_p_values(navfit, shared):
    data = shared("robust03")
    expected = json.loads((data / "expected.json").read_text())
    runs = sorted((data / "runs").iterdir())
    metrics = ["-m", "nDCG@10", "-m", "P@10"]
    result = navfit("compare", "--tasks", data / "qrels.txt.gz", *runs, *metrics, "--json")
    assert result.status == 0
    means = expected["means"]
    assert list(by_name(result)) == sorted(means, key=lambda name: -means[name]["nDCG@10"])
    for name, system in by_name(result).items():
        assert {key: system["figures"][key] for key in means[name]} == pytest.approx(
            means[name], abs=1e-6
        )
    found = {
        frozenset((pair["a"], pair["b"])): pair["p"]
        for pair in result.json["pairs"]
        if pair["figure"] == "nDCG@10"
    }
    assert len(found) == 15
    for names, p in expected["tukey_hsd_nDCG@10"].items():
        error = (p * (1 - p) / 10_000) ** 0.5
        assert found[frozenset(names.split())] == pytest.approx(p, abs=3.5 * error + 2e-4)


@pytest.mark.parametrize("kind", ["graded", "yes or no"])
def test_among_equal_systems_some_pair_differs_about_one_time_in_twenty(kind):
    """Each simulated collection is a figure of one call, with tasks of uneven difficulty."""
    random = np.random.default_rng(5)
    values = random.random((40, 1, 600)) * random.random((40, 4, 600))
    if kind == "yes or no":
        values = (random.random(values.shape) < 2 * values).astype(float)
    gaps = np.ptp(values.sum(axis=0), axis=0)
    alarms = np.mean([r.p(gap) <= 0.05 for r, gap in zip(ranges_of(values), gaps, strict=True)])
    print(kind, alarms)
    assert (0.03 if kind == "graded" else 0.015) <= alarms <= 0.07


@pytest.mark.parametrize("systems", [2, 3, 7, 8, 20])
def test_the_draws_agree_with_every_deal_counted(systems):
    """Two tasks favour one system, and chance gives them to the same one time in `systems`."""
    favouring = [1.0, *[0] * (systems - 1)]
    values = np.array([favouring, favouring, [7] * systems])[:, :, None]
    assert ranges_of(values)[0].p(2) == pytest.approx(1 / systems, abs=0.015)


def test_a_detectable_gap_shows_about_four_times_in_five():
    random = np.random.default_rng(2)
    values = random.normal(0, 0.2, (100, 3, 200))
    gaps = values[:, 0] - values[:, 1]
    gap = np.mean([r.detectable(each) for r, each in zip(ranges_of(values), gaps.T, strict=True)])
    values[:, 0] += gap / 100
    shown = zip(ranges_of(values), (values[:, 0] - values[:, 1]).sum(axis=0), strict=True)
    assert 0.68 <= np.mean([r.p(each) <= 0.05 for r, each in shown]) <= 0.9


def test_the_held_out_figure_does_not_flatter_the_best_of_equals():
    random = np.random.default_rng(3)
    trials = [(random.random((60, 20)) < 0.5).astype(float) for _ in range(40)]
    assert np.mean([each.mean(axis=0).max() for each in trials]) > 0.6
    assert np.mean([held_out(each, np.ones(60), 1) for each in trials]) == pytest.approx(
        0.5, abs=0.02
    )


def test_three_systems_are_a_choice_with_a_table_and_a_sentence(navfit, systems):
    result = navfit("compare", *systems)
    assert result.status == 0
    assert [line.split()[0] for line in result.out.splitlines()[2:5]] == ["good", "close", "poor"]
    assert result.out.endswith("good is best on RR; close cannot be told from it.\n")


def test_the_systems_that_nothing_beats_on_quality_and_time_are_marked(navfit, systems):
    ranking = by_name(navfit("compare", *systems, "--json"))
    assert {name: each["unbeaten"] for name, each in ranking.items()} == {
        "good": True,
        "close": False,
        "poor": True,
    }


def test_a_figure_that_is_better_lower_ranks_upwards_and_a_timing_has_no_test(navfit, systems):
    result = navfit("compare", *systems, "--by", "p95_wall_ms", "--json")
    assert list(by_name(result)) == ["poor", "good", "close"]
    assert {pair["figure"] for pair in result.json["pairs"]} == {"RR"}
    navfit("compare", *systems, "--by", "nDCG@3").refused("--by", "add it with -m")


def test_where_nothing_differs_it_says_what_would_tell(navfit, systems, write):
    write("poor.jsonl", packets(range(3, 37)))
    result = navfit("compare", *systems, "--json")
    choice = result.json["choice"]
    assert choice["detectable"] > 1 / 40 and choice["tasks_needed"] > 40
    assert "no other can be told from it. These 40 tasks can show a gap" in choice["conclusion"]


def test_blocks_move_whole(navfit, systems):
    assert by_name(navfit("compare", *systems, "--json"))["poor"]["standing"] == "worse"
    blocked = navfit("compare", *systems, "--blocks", "repo", "--json")
    assert by_name(blocked)["poor"]["standing"] == "tied"


def test_a_saved_ranking_is_ranked_again_and_its_suites_can_be_named(navfit, systems):
    first = navfit("compare", *systems, "--sink", "json=all.json", "--json")
    assert navfit("compare", "all.json", "--json").json["pairs"] == first.json["pairs"]
    gated = navfit("compare", "all.json:good", "all.json:close")
    assert gated.status == 1
    assert "worse on 4 of 4 figures; 2 tasks broke" in gated.out
    navfit("compare", "all.json:good", "all.json:pour").refused("no suite 'pour'", "poor")
    navfit("compare", "all.json:good").refused("is one system")
    navfit("compare", "all.json", "-m", "AP").refused("scored already")


def test_two_systems_gate_and_both_sides_are_told(navfit, systems):
    result = navfit("compare", "--tasks", "tasks.jsonl", "poor.jsonl", "close.jsonl")
    assert result.status == 1
    assert "better on 4 of 4 figures; 2 tasks broke" in result.out


def test_only_the_tasks_that_all_share_are_ranked(navfit, systems, write):
    write("fewer.jsonl", random.Random(1).sample(TASKS[:12], 12))
    write("few.jsonl", packets(range(12))[:12])
    for name, files in {
        "a": ("tasks.jsonl", "good.jsonl"),
        "b": ("tasks.jsonl", "close.jsonl"),
        "c": ("fewer.jsonl", "few.jsonl"),
    }.items():
        navfit("run", *files, "--sink", f"json={name}.json")
    result = navfit("compare", "a.json", "b.json", "c.json", "--json")
    assert "only 12 of 40 tasks are the same for all" in result.err
    assert {name: each["figures"]["RR"] for name, each in by_name(result).items()} == {
        "a.json": 1,
        "c.json": 1,
        "b.json": pytest.approx(10 / 12),
    }


def test_a_system_that_was_down_is_named(navfit, systems, write):
    write("poor.jsonl", packets(range(40))[:12])
    assert "poor: an error, a timeout or no packet in 28 tasks" in navfit("compare", *systems).err


def test_markdown_has_the_table_and_names_stay_text(navfit, systems, write, tmp_path):
    write("@team|<b>.jsonl", packets(range(5)))
    navfit(
        "compare", *systems, "@team|<b>.jsonl", "--sink", "markdown=r.md", "--sink", "html=r.htm"
    )
    text = (tmp_path / "r.md").read_text()
    assert "| `good` | 0.9000 |" in text and "| `@team\\|<b>` | 0.1250 |" in text
    page = (tmp_path / "r.htm").read_text()
    assert "@team|&lt;b&gt;" in page and "@team|<b>" not in page
    assert page.count('class="interval"') == 4
    assert (page.count('<circle class="dot"'), page.count('<circle class="ring"')) == (2, 1)


def test_the_order_of_the_files_makes_no_winner_among_equals(navfit, systems, write):
    write("poor.jsonl", packets(range(4, 40)))
    out = navfit("compare", *systems).out
    assert "poor, good share first place on RR; close cannot be told from them." in out


def test_one_task_or_one_block_has_no_interval(navfit, systems, write):
    write("tasks.jsonl", [task | {"meta": {"repo": "only"}} for task in TASKS])
    ranking = navfit("compare", *systems, "--blocks", "repo", "--json").json["ranking"]
    assert [system["interval"] for system in ranking] == [None] * 3


def test_a_metric_that_a_system_lacks_is_not_dropped_in_silence(navfit, systems, write):
    for name in ("good", "close"):
        write(f"{name}.jsonl", packets(range(30), meta={"score": 1}))
    result = navfit("compare", *systems[:-2], "-m", "meta.score", "-m", "RR")
    assert "meta.score is left out, being unavailable for poor; RR ranks" in result.err


def test_a_figure_of_the_whole_suite_is_refused_as_such(navfit, systems):
    navfit("compare", *systems, "-m", "macro_f1", "--by", "macro_f1").refused("only a whole suite")


def test_the_order_of_the_files_moves_no_p_value(navfit, systems):
    turned = [*systems[:2], *systems[4:1:-1], *systems[5:]]
    first, second = (navfit("compare", *each, "--json").json["pairs"] for each in (systems, turned))
    assert first == second


@pytest.mark.parametrize("failure", [{"error": "down"}, {"timed_out": True}, None])
@pytest.mark.parametrize("by", ["p50_wall_ms", "meta.cost"])
def test_failing_to_answer_wins_no_ranking_by_time_or_cost(navfit, write, failure, by):
    config = '[defaults]\ntasks = "tasks.jsonl"\nmetrics = ["meta.cost"]\n'
    config += 'lower_is_better = ["meta.cost"]\n'
    write("tasks.jsonl", TASKS)
    for name, cost in (("down", 1), ("cheap", 20), ("dear", 30)):
        write(f"{name}.jsonl", packets(range(40), wall_ms=cost, meta={"cost": cost}))
        config += f'[[suite]]\nname = "{name}"\npackets = "{name}.jsonl"\n'
    write("navfit.toml", config)
    assert "down is best" in navfit("compare", "navfit.toml", "--by", by).out

    rows = packets(range(40), wall_ms=1, meta={"cost": 1})
    failed = [row | failure | {"selected_artifacts": []} for row in rows[:30] if failure]
    write("down.jsonl", failed + rows[30:])
    result = navfit("compare", "navfit.toml", "--by", by, "--json")
    assert by_name(result)["down"]["standing"] == "unanswered"
    assert result.json["choice"]["conclusion"].startswith("These runs cannot tell which is best")
