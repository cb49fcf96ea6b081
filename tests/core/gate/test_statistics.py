import numpy as np
import pytest
from scipy import stats

from navfit_core.gate.statistics import Sample, infer
from navfit_core.kit import Figure

MEAN = Figure("m", "m")
MEDIAN = Figure("m", "m", "percentile", 50, method="interpolated")
FIGURES = [(MEAN, np.nanmean), (MEDIAN, np.nanmedian), (Figure("m", "m", "sum"), np.nansum)]


def alone(figure, before, after, blocks):
    return infer([Sample(figure, before, after)], blocks)[0]


def runs(count, shift=0.15, seed=0):
    rng = np.random.default_rng(seed)
    before = rng.normal(size=count)
    return before, before + rng.normal(shift, 1, count)


def scipy_says(before, after, statistic):
    def difference(old, new, axis):
        return statistic(new, axis=axis) - statistic(old, axis=axis)

    options = {"vectorized": True, "n_resamples": 20_000, "random_state": 1}
    test = stats.permutation_test(
        (before, after), difference, permutation_type="samples", **options
    )
    drawn = stats.bootstrap(
        (before, after), difference, paired=True, method="percentile", **options
    )
    return test.pvalue, tuple(drawn.confidence_interval), drawn.standard_error


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(("figure", "statistic"), FIGURES, ids=["mean", "median", "sum"])
def test_agrees_with_scipy(figure, statistic, gaps):
    before, after = runs(61)
    if gaps:
        before[:5] = after[5:12] = np.nan
    p_value, interval, spread = scipy_says(before, after, statistic)
    ours = alone(figure, before, after, None)
    assert ours.p_value == pytest.approx(p_value, abs=0.025)
    assert ours.interval == pytest.approx(interval, abs=0.2 * spread)


@pytest.mark.parametrize("count", [2, 8, 9, 13])
@pytest.mark.parametrize(("figure", "statistic"), FIGURES[:2], ids=["mean", "median"])
def test_few_tasks_get_the_exact_p_value(figure, statistic, count):
    before, after = runs(count, shift=0.8)
    exact = scipy_says(before, after, statistic)[0]
    assert alone(figure, before, after, None).p_value == pytest.approx(exact)


def test_ties_do_not_count_towards_the_sign_patterns():
    before, after = np.zeros(500), np.r_[np.ones(7), np.zeros(493)]
    assert alone(MEAN, before, after, None).p_value == 2 / 2**7


def test_blocks_are_drawn_as_scipy_draws_their_means():
    before, after = runs(120)
    blocks = np.repeat(np.arange(30), 4)
    after += np.random.default_rng(5).normal(size=30)[blocks]
    means = (side.reshape(30, 4).mean(axis=1) for side in (before, after))
    p_value, interval, spread = scipy_says(*means, np.mean)
    ours = alone(MEAN, before, after, blocks)
    assert (ours.changed_count, ours.p_value) == (30, pytest.approx(p_value, abs=0.025))
    assert ours.interval == pytest.approx(interval, abs=0.2 * spread)


@pytest.mark.parametrize("figure", [MEAN, MEDIAN])
def test_identical_runs(figure):
    before, _ = runs(20)
    ours = alone(figure, before, before, None)
    assert (ours.interval, ours.p_value) == ((0, 0), 1)


def test_there_is_no_interval_where_a_draw_leaves_a_side_empty():
    before, after = runs(8)
    after[1:] = np.nan
    assert alone(MEAN, before, after, None).interval is None


def test_about_5_in_100_null_runs_are_called_significant():
    results = [alone(MEAN, *runs(60, 0, seed), None) for seed in range(1000)]
    # Three standard errors of a share of 5% among 1,000 are 2.1 points.
    assert np.mean([each.p_value <= 0.05 for each in results]) == pytest.approx(0.05, abs=0.021)
    covered = np.mean([each.interval[0] <= 0 <= each.interval[1] for each in results])
    assert covered == pytest.approx(0.95, abs=0.025)


def test_many_tasks_with_few_values_get_scipys_interval():
    rng = np.random.default_rng(2)
    before = (rng.random(600) < 0.5).astype(float)
    after = np.where(rng.random(600) < 0.2, 1 - before, before)
    _, interval, spread = scipy_says(before, after, np.mean)
    assert alone(MEAN, before, after, None).interval == pytest.approx(interval, abs=0.2 * spread)


def test_figures_that_say_one_thing_cost_no_more_than_one():
    before, after = runs(40, 0.4)
    samples = [Sample(MEAN, before * scale, after * scale) for scale in (1, 3, 0.01)]
    assert {each.p_corrected for each in infer(samples, None)} == {
        alone(MEAN, before, after, None).p_value
    }


def test_among_several_null_figures_about_5_in_100_runs_have_a_significant_one():
    def alarm(seed):
        samples = [Sample(MEAN, *runs(12, 0, 5 * seed + number)) for number in range(5)]
        return min(each.p_corrected for each in infer(samples, None)) <= 0.05

    assert np.mean([alarm(seed) for seed in range(400)]) == pytest.approx(0.05, abs=0.033)
