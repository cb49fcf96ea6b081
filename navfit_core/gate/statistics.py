"""Paired bootstrap intervals, and a paired permutation test over several figures at once."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core.model.trial import Figure
from navfit_core.results.columns import Floats, Indices
from navfit_core.results.summary import percentile_of

DRAWS = 10_000
SEED = 1234
ALPHA = 0.05
# 2**13 sign patterns are fewer than DRAWS, so all of them are tried.
EXACT_UP_TO = 13
_CHUNK = 1 << 16
_UNITS_AT_ONCE = 1 << 13
# Drawing how often each distinct value is picked costs about this many single picks a value.
_PICKS_PER_COUNT = 50

Swaps = NDArray[np.uint8]
"""Which units change sides: `[byte, pattern]`, a bit for each unit."""


@attrs.frozen(eq=False)
class Sample:
    """One figure's measure for the same tasks on both sides. NaN is unavailable."""

    figure: Figure
    before: Floats
    after: Floats
    measured: tuple[Floats, Floats] | None = None
    """The same with infinity in place of each penalty, which the interval must not include."""
    seeds: Sequence["Sample"] = ()
    """Where the figure is the mean of several seeds', each one's sample. One draw serves all."""

    @property
    def changed(self) -> NDArray[np.bool_]:
        if self.seeds:
            return np.asarray(np.any([seed.changed for seed in self.seeds], axis=0))
        differs: NDArray[np.bool_] = self.before != self.after
        return differs & ~(np.isnan(self.before) & np.isnan(self.after))


@attrs.frozen
class Inference:
    """What the draws say of after minus before."""

    observed: float
    interval: tuple[float, float] | None
    """None where some draw leaves a side with no value."""
    p_value: float
    p_corrected: float
    changed_count: int
    """How many units differ at all."""


def infer(samples: Sequence[Sample], blocks: Indices | None) -> list[Inference]:
    """Each side of each sample needs a value. Blocks move whole.

    Every figure meets the same swaps, so the correction (Westfall and Young's step-down) knows how
    far they move together: seven figures that say one thing cost little more than one.
    """
    if not samples:
        return []
    count = len(samples[0].before)
    units = np.arange(count) if blocks is None else np.unique_inverse(blocks)[1]
    changed_units = [np.unique(units[sample.changed]) for sample in samples]
    changed = np.unique(np.concatenate(changed_units))
    moving = [number for number, own in enumerate(changed_units) if len(own)]
    inferences = [Inference(0.0, (0.0, 0.0), 1.0, 1.0, 0)] * len(samples)
    with np.errstate(invalid="ignore", divide="ignore"):
        swapped = [_swapped(samples[number], units, changed) for number in moving]
        # The first pattern swaps nothing, so it is the observed difference and counts itself.
        sizes = [_standardised(each) for each in swapped]
        for number, each, size, corrected in zip(
            moving, swapped, sizes, _step_down(sizes), strict=True
        ):
            inferences[number] = Inference(
                float(each[0]),
                _interval(samples[number], blocks),
                _share_reaching(size, size[0]),
                corrected,
                len(changed_units[number]),
            )
    return inferences


def _standardised(swapped: Floats) -> Floats:
    """A pattern that leaves a side with no value counts as being as extreme as the observed."""
    sizes = np.abs(np.where(np.isnan(swapped), swapped[0], swapped))
    sizes[sizes < 1e-12] = 0
    spread = np.sqrt(np.mean(sizes**2))
    result: Floats = sizes / spread if spread else sizes
    return result


def _share_reaching(sizes: Floats, observed: float) -> float:
    return float(np.mean(sizes >= observed * (1 - 1e-9)))


def _step_down(sizes: Sequence[Floats]) -> list[float]:
    order = sorted(range(len(sizes)), key=lambda number: sizes[number][0])
    corrected, greatest = [1.0] * len(sizes), None
    for number in order:
        greatest = sizes[number] if greatest is None else np.maximum(greatest, sizes[number])
        corrected[number] = _share_reaching(greatest, sizes[number][0])
    floor = 0.0
    for number in reversed(order):
        corrected[number] = floor = max(floor, corrected[number])
    return corrected


def _by_unit(units: Indices, values: Floats) -> Floats:
    return np.bincount(units, values).astype(float)


def _totals(side: Floats, units: Indices) -> tuple[Floats, Floats]:
    """Each unit's sum, and how many values it has."""
    return _by_unit(units, np.nan_to_num(side)), _by_unit(units, 1.0 - np.isnan(side))


def _percent(figure: Figure) -> float:
    return 100 if figure.statistic == "max" else figure.percent or 0


def _swaps(count: int) -> Iterator[Swaps]:
    """For `_UNITS_AT_ONCE` units at a time."""
    if count <= EXACT_UP_TO:
        patterns = np.arange(2**count, dtype="<u2").view(np.uint8).reshape(-1, 2)
        yield np.ascontiguousarray(patterns.T[: -(-count // 8)])
        return
    bits = np.random.SFC64(SEED + 1)
    for start in range(0, count, _UNITS_AT_ONCE):
        rows = -(-min(_UNITS_AT_ONCE, count - start) // 8)
        swaps = bits.random_raw((rows, DRAWS // 8)).view(np.uint8)
        swaps[:, 0] = 0
        yield swaps


def _chosen(values: Floats) -> Floats:
    """Each pattern's sum of the values that it swaps."""
    sums = np.zeros(2 ** len(values) if len(values) <= EXACT_UP_TO else DRAWS)
    for number, swaps in enumerate(_swaps(len(values)) if values.any() else ()):
        some = values[number * _UNITS_AT_ONCE : (number + 1) * _UNITS_AT_ONCE]
        eights = np.pad(some, (0, -len(some) % 8)).reshape(-1, 8)
        table = np.zeros((len(eights), 256))
        for bit in range(8):
            table[:, 1 << bit : 2 << bit] = table[:, : 1 << bit] + eights[:, bit, None]
        for eight, chosen in zip(table, swaps, strict=True):
            sums += eight.take(chosen)
    return sums


def _swapped(sample: Sample, units: Indices, changed: Indices) -> Floats:
    """The difference under each pattern of swaps among the changed units."""
    if sample.seeds:
        return np.asarray(
            np.mean([_swapped(seed, units, changed) for seed in sample.seeds], axis=0)
        )
    if sample.figure.statistic not in ("mean", "sum"):
        return _swapped_ranks(sample, units, changed)
    (old, old_n), (new, new_n) = _totals(sample.before, units), _totals(sample.after, units)
    moved, moved_n = _chosen((new - old)[changed]), _chosen((new_n - old_n)[changed])
    difference: Floats = (new - old).sum() - 2 * moved
    if sample.figure.statistic == "sum":
        return difference
    if (old_n == new_n).all():
        difference /= new_n.sum()
    else:
        difference = (new.sum() - moved) / (new_n.sum() - moved_n)
        difference -= (old.sum() + moved) / (old_n.sum() + moved_n)
    return difference


def _swapped_ranks(sample: Sample, units: Indices, changed: Indices) -> Floats:
    """Both sides' values are sorted once, together; a pattern is a weight for each of them."""
    percentile, percent = percentile_of(sample.figure), _percent(sample.figure)
    both = np.concatenate([sample.before, sample.after])
    order = np.argsort(both, kind="stable")[: np.count_nonzero(~np.isnan(both))]
    values, unit_of, is_new = both[order], np.tile(units, 2)[order], order >= len(units)
    swaps, count = np.concatenate(list(_swaps(len(changed)))), int(units.max()) + 1
    parts, step = [], max(1, _CHUNK // count)
    for start in range(0, swaps.shape[1], step):
        chunk = swaps[:, start : start + step].T
        flips = np.zeros((len(chunk), count), bool)
        flips[:, changed] = np.unpackbits(chunk, axis=1, count=len(changed), bitorder="little")
        now_new = (flips.take(unit_of, axis=1) ^ is_new).astype(np.int32)
        parts.append(
            percentile(values, now_new, percent) - percentile(values, 1 - now_new, percent)
        )
    return np.concatenate(parts)


def _interval(sample: Sample, blocks: Indices | None) -> tuple[float, float] | None:
    figure = sample.figure
    sides = [each.measured or (each.before, each.after) for each in sample.seeds or [sample]]
    # A task that both runs missed is still drawn; one that the figure does not apply to is not.
    kept = ~np.isnan(sides).all(axis=(0, 1)) | (figure.given is not None)
    sides = [(before[kept], after[kept]) for before, after in sides]
    units = np.arange(kept.sum()) if blocks is None else np.unique_inverse(blocks[kept])[1]
    if figure.statistic in ("mean", "sum"):
        drawn = np.mean(_drawn_means(figure, sides, units), axis=0)
    else:
        drawn = np.mean([_drawn_ranks(figure, *each, units) for each in sides], axis=0)
    if not np.isfinite(drawn).all():
        return None
    low, high = np.quantile(drawn, [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    return low, high


def interval_of(figure: Figure, values: Floats, blocks: Indices) -> tuple[float, float] | None:
    """The 95% interval of one side's own mean."""
    return _interval(Sample(figure, np.zeros(len(values)), values), blocks)


def _picks(count: int) -> Iterator[NDArray[np.int64]]:
    """The bootstrap's picks, a row for each draw, in chunks that stay in the cache."""
    bits, step = np.random.SFC64(SEED), max(1, _CHUNK // count)
    for start in range(0, DRAWS, step):
        words = bits.random_raw((min(step, DRAWS - start), (count + 1) // 2)).view(np.uint32)
        picks = words[:, :count].astype(np.int64)
        picks *= count
        picks >>= 32
        yield picks


def _drawn(*columns: Floats) -> list[Floats]:
    """Each draw's sum of each column. All columns meet the same picks."""
    count = len(columns[0])
    codes = np.zeros(count, np.int64)
    for column in columns:
        codes = np.unique_inverse(codes * count + np.unique_inverse(column)[1])[1]
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    if len(counts) * _PICKS_PER_COUNT < count:
        picked = np.random.default_rng(SEED).multinomial(count, counts / count, DRAWS)
        return [np.einsum("dv,v->d", picked, column[firsts]) for column in columns]
    return list(map(_drawn_singly, columns))


def _drawn_singly(values: Floats) -> Floats:
    if (values == values[0]).all():
        return np.full(DRAWS, values[0] * len(values))
    return np.concatenate([values.take(picks).sum(axis=1) for picks in _picks(len(values))])


def _drawn_means(
    figure: Figure, sides: Sequence[tuple[Floats, Floats]], units: Indices
) -> list[Floats]:
    """Each seed's differences, from its values before and after."""
    olds, old_ns = zip(*(_totals(before, units) for before, _ in sides), strict=True)
    news, new_ns = zip(*(_totals(after, units) for _, after in sides), strict=True)
    gains = [new - old for old, new in zip(olds, news, strict=True)]
    if figure.statistic == "sum":
        return _drawn(*gains)
    if np.array_equal(old_ns, new_ns):
        gain, count = np.reshape(_drawn(*gains, *new_ns), (2, -1, DRAWS))
        return list(gain / count)
    new, new_n, old, old_n = np.reshape(_drawn(*news, *new_ns, *olds, *old_ns), (4, -1, DRAWS))
    return list(new / new_n - old / old_n)


def _drawn_ranks(figure: Figure, before: Floats, after: Floats, units: Indices) -> Floats:
    percentile, percent, count = percentile_of(figure), _percent(figure), int(units.max()) + 1
    sides = []
    for side in (after, before):
        order = np.argsort(side, kind="stable")[: np.count_nonzero(~np.isnan(side))]
        sides.append((side[order], units[order]))
    parts = []
    for picks in _picks(count):
        cells = picks + np.arange(0, picks.size, count)[:, None]
        counts = np.bincount(cells.ravel(), minlength=picks.size).reshape(picks.shape)
        new, old = (percentile(side, counts.take(at, axis=1), percent) for side, at in sides)
        parts.append(new - old)
    return np.concatenate(parts)
