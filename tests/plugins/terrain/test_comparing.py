import numpy as np
import pytest
from pytest import approx

LINE = [[0, col] for col in range(21)]
ASIDE = [[0, 0], *([1, col] for col in range(1, 20)), [0, 20]]
TASK = {"grid": "line.map", "start": [0, 0], "goal": [0, 20]}


def route(extra):
    """Its regret is extra / 10. None fails, and a path is itself."""
    return LINE[:2] * extra + LINE if isinstance(extra, int) else extra or []


@pytest.fixture
def report(run, write, save):
    save("line.map", ["." * 21, "." * 21])

    def report(name, extras, blocks=None, **task):
        rows = [
            TASK | task | {"task_id": n, "block": blocks and blocks[n], "path": route(extra)}
            for n, extra in enumerate(extras)
        ]
        write("t.jsonl", rows)
        write(name, run("t.jsonl").out)

    return report


@pytest.fixture
def compared(navfit):
    def compared():
        result = navfit("compare", "a.json", "b.json", "--json")
        comparison = result.suite["comparison"]
        return {each["figure"]: each for each in comparison["differences"]}, comparison, result.err

    return compared


def test_whole_blocks_are_drawn_the_same_for_both(report, compared):
    rng = np.random.default_rng(0)
    blocks = np.repeat(range(8), 4)
    a = rng.integers(0, 10, 32)
    b = a + rng.integers(0, 9, 8)[blocks]
    report("a.json", a.tolist(), blocks.tolist())
    report("b.json", b.tolist(), blocks.tolist())
    figures, comparison, _ = compared()
    assert comparison["resampled"] == "block"
    draws = np.arange(32).reshape(8, 4)[rng.integers(0, 8, (20_000, 8))].reshape(-1, 32)
    for name, percent in (("cost_regret_median", 50), ("cost_regret_p90", 90)):
        drawn = np.percentile(b[draws], percent, axis=1) - np.percentile(a[draws], percent, axis=1)
        difference = np.percentile(b, percent) - np.percentile(a, percent)
        assert figures[name]["difference"] == approx(difference / 10)
        assert figures[name]["interval"] == approx(np.percentile(drawn, [2.5, 97.5]) / 10, abs=0.03)
    six = ("path_assd", "path_hausdorff_p95", "success_rate", "obstacle_violation_rate")
    assert all(figures[name]["interval"] for name in six)


def test_without_blocks_single_tasks_are_drawn_and_it_is_said(report, compared):
    report("a.json", [0, 1])
    report("b.json", [1, 1])
    _, comparison, warnings = compared()
    assert comparison["resampled"] == "tasks" and "single tasks" in warnings


@pytest.mark.parametrize("other", [[0, 0, 0, 0], [0, 0, None, None]])
def test_shape_has_no_interval_if_a_draw_has_no_valid_route(report, compared, other):
    report("a.json", other, "xxyy")
    report("b.json", [0, ASIDE, None, None], "xxyy")
    figures, _, _ = compared()
    for name in ("path_assd", "path_hausdorff_p95"):
        assert figures[name]["difference"] > 0 and figures[name]["interval"] is None
    assert figures["success_rate"]["interval"]


def test_a_penalty_never_shows_as_a_number(report, compared, navfit):
    report("a.json", [0, 1, 2, 3, None])
    report("b.json", [0, 1, 1, 1, 2])
    figures, _, _ = compared()
    p90, median = figures["cost_regret_p90"], figures["cost_regret_median"]
    assert [p90[key] for key in ("before", "difference", "interval")] == [None] * 3
    assert (p90["after"], median["difference"]) == approx((0.16, -0.1))
    assert median["interval"] is None  # some draws hold the failure three times
    assert (p90["censored_before"], median["censored_before"]) == (True, False)
    shown = navfit("compare", "a.json", "b.json").out
    assert "falls among failures" in shown and "99,9" not in shown


@pytest.mark.parametrize(
    ("extras", "task", "words"),
    [
        ([0], {}, "1 absent"),
        ([0, 0, 0], {}, "1 new"),
        ([0, 0], {"weight": 2}, "2 redefined"),
        ([0, 0], {"cost_model": "slope"}, "2 redefined"),
        ([0, 0], {"blocked_rects": [[1, 1, 1, 1]]}, "2 redefined"),
    ],
)
def test_other_tasks_are_told(report, navfit, extras, task, words):
    rules = {"cost_model": "energy", "weight": 1}
    report("a.json", [0, 0], **rules)
    report("b.json", extras, **rules | task)
    result = navfit("compare", "a.json", "b.json")
    assert words in result.out and result.status == ("absent" in words)


def test_a_grid_is_known_by_its_content_not_its_name(report, navfit, save):
    for name, height in (("one.npy", 5), ("two.npy", 5), ("three.npy", 6)):
        save(name, np.array([[0] * 21, [9] * 20 + [height]]))
    report("a.json", [0], grid="one.npy", cost_model="energy")
    report("b.json", [0], grid="two.npy", cost_model="energy", weight=1125.3, pixel_size_m=30)
    assert navfit("compare", "a.json", "b.json").status == 0
    report("b.json", [0], grid="three.npy", cost_model="energy")
    assert "1 task redefined" in navfit("compare", "a.json", "b.json").err


def test_planners_may_write_cells_in_different_orders(report, configured, write):
    report("a.json", [0])
    write("t.jsonl", [TASK | {"task_id": 0, "path": [cell[::-1] for cell in LINE]}])
    assert configured('path = "t.jsonl"\norder = "xy"', "--baseline", "a.json").status == 0


def test_a_censored_percentile_fails_any_bound_and_is_marked_in_groups(report, configured):
    report("a.json", [0, 1, 2, 3, None], "xxxyy")
    gate = 'path = "t.jsonl"\n[suite.gate]\npass_rate = 0\nmax = '
    assert configured(gate + "{ cost_regret_median = 0.2 }").status == 0
    result = configured(gate + "{ cost_regret_p90 = 1e9 }")
    blocks = result.suite["block_metrics"]
    assert (result.status, blocks["x"]["censored"], len(blocks["y"]["censored"])) == (1, [], 2)


def test_latency_keeps_the_nearest_rank(run, write, report):
    write("t.jsonl", [TASK | {"task_id": ms, "path": LINE, "wall_ms": ms} for ms in (10, 20)])
    summary = run("t.jsonl").suite["summary"]
    assert (summary["p50_wall_ms"], summary["p95_wall_ms"]) == (10, 20)
