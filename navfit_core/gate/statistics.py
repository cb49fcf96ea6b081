"""A paired bootstrap interval and a paired permutation test for one figure."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core.gate.resampling import chosen_sums, drawn_counts, drawn_sums
from navfit_core.model.family import Percentile
from navfit_core.model.trial import Figure

DRAWS = 10_000
SEED = 1234
ALPHA = 0.05
# 2**13 sign patterns are fewer than DRAWS, so all of them are tried.
EXACT_UP_TO = 13
_CHUNK = 1 << 18

Floats = NDArray[np.float64]
Units = NDArray[np.intp]


@attrs.frozen
class Inference:
    interval: tuple[float, float] | None
    """None where some draw leaves a side with no value."""
    p_value: float
    unit_count: int


def infer(
    figure: Figure, before: Floats, after: Floats, blocks: Units | None, percentile: Percentile
) -> Inference:
    """For after minus before. NaN is unavailable; each side needs a value. Blocks move whole."""
    valued = ~(np.isnan(before) & np.isnan(after))
    # A task that both runs missed is still drawn; one that the figure does not apply to is not.
    kept = valued | (figure.given is not None)
    before, after, valued = before[kept], after[kept], valued[kept]
    units = np.arange(len(before)) if blocks is None else np.unique_inverse(blocks[kept])[1]
    count = np.count_nonzero(_by_unit(units, valued.astype(float)))
    changed = np.flatnonzero(_by_unit(units, ((before != after) & valued).astype(float)))
    if not len(changed):
        return Inference((0.0, 0.0), 1.0, int(count))
    swaps = _swaps(len(changed))
    with np.errstate(invalid="ignore", divide="ignore"):
        if figure.statistic in ("mean", "sum"):
            drawn, swapped = _of_sums(figure, before, after, units, changed, swaps)
        else:
            percent = 100 if figure.statistic == "max" else figure.percent or 0
            drawn, swapped = _of_ranks(percentile, percent, before, after, units, changed, swaps)
    # The first pattern swaps nothing, so it is the observed difference and counts itself.
    observed = abs(swapped[0])
    p_value = np.mean(~(np.abs(swapped) < observed - 1e-9 * max(observed, 1e-3)))
    low, high = np.quantile(drawn, [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    return Inference((low, high) if np.isfinite(drawn).all() else None, float(p_value), int(count))


def holm(p_values: Sequence[float]) -> list[float]:
    corrected, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[index] = floor = max(floor, min(1.0, p_values[index] * (len(p_values) - rank)))
    return corrected


def _picks(count: int) -> Iterator[NDArray[np.uint32]]:
    """Random words for the bootstrap, a row for each draw, in chunks that stay in the cache."""
    bits, step = np.random.SFC64(SEED), max(1, _CHUNK // count)
    for start in range(0, DRAWS, step):
        yield bits.random_raw((min(step, DRAWS - start), (count + 1) // 2)).view(np.uint32)


def _swaps(count: int) -> NDArray[np.uint8]:
    """Which units change sides: `[byte, pattern]`, a bit for each unit."""
    if count <= EXACT_UP_TO:
        patterns = np.arange(2**count, dtype="<u2").view(np.uint8).reshape(-1, 2)
        return np.ascontiguousarray(patterns.T[: -(-count // 8)])
    words = np.random.SFC64(SEED + 1).random_raw((-(-count // 8), DRAWS // 8))
    swaps = words.view(np.uint8)
    swaps[:, 0] = 0
    return swaps


def _drawn(values: Floats) -> Floats:
    if (values == values[0]).all():
        return np.full(DRAWS, values[0] * len(values))
    parts = []
    for bits in _picks(len(values)):
        parts.append(sums := np.empty(len(bits)))
        drawn_sums.run(DRAWS * len(values), values, bits, sums)
    return np.concatenate(parts)


def _chosen(values: Floats, swaps: NDArray[np.uint8]) -> Floats:
    sums = np.zeros(swaps.shape[1])
    if values.any():
        eights = np.pad(values, (0, -len(values) % 8)).reshape(-1, 8)
        table = np.zeros((len(eights), 256))
        for bit in range(8):
            table[:, 1 << bit : 2 << bit] = table[:, : 1 << bit] + eights[:, bit, None]
        chosen_sums.run(swaps.size, table, swaps, sums)
    return sums


def _by_unit(units: Units, values: Floats) -> Floats:
    return np.bincount(units, values).astype(float)


def _of_sums(
    figure: Figure,
    before: Floats,
    after: Floats,
    units: Units,
    changed: Units,
    swaps: NDArray[np.uint8],
) -> tuple[Floats, Floats]:
    old, new = (_by_unit(units, np.nan_to_num(side)) for side in (before, after))
    old_n, new_n = (_by_unit(units, ~np.isnan(side) * 1.0) for side in (before, after))
    moved, moved_n = _chosen((new - old)[changed], swaps), _chosen((new_n - old_n)[changed], swaps)
    if figure.statistic == "sum":
        return _drawn(new - old), (new - old).sum() - 2 * moved
    if (old_n == new_n).all():
        return _drawn(new - old) / _drawn(new_n), ((new - old).sum() - 2 * moved) / new_n.sum()
    swapped = (new.sum() - moved) / (new_n.sum() - moved_n)
    swapped -= (old.sum() + moved) / (old_n.sum() + moved_n)
    return _drawn(new) / _drawn(new_n) - _drawn(old) / _drawn(old_n), swapped


def _of_ranks(
    percentile: Percentile,
    percent: float,
    before: Floats,
    after: Floats,
    units: Units,
    changed: Units,
    swaps: NDArray[np.uint8],
) -> tuple[Floats, Floats]:
    """Both sides' values are sorted once, together; a draw is a weight for each of them."""
    both = np.concatenate([before, after])
    order = np.argsort(both, kind="stable")[: np.count_nonzero(~np.isnan(both))]
    values, unit_of, is_new = both[order], np.tile(units, 2)[order], order >= len(before)
    sides = [(values[side], unit_of[side]) for side in (is_new, ~is_new)]
    count = int(units.max()) + 1
    drawn, swapped = [], []
    for bits in _picks(count):
        counts = np.zeros((len(bits), count), np.int32)
        drawn_counts.run(DRAWS * count, bits, counts)
        new, old = (percentile(side, counts.take(at, axis=1), percent) for side, at in sides)
        drawn.append(new - old)
    step = max(1, _CHUNK // count)
    for start in range(0, swaps.shape[1], step):
        chunk = swaps[:, start : start + step].T
        flips = np.zeros((len(chunk), count), bool)
        flips[:, changed] = np.unpackbits(chunk, axis=1, count=len(changed), bitorder="little")
        now_new = (flips.take(unit_of, axis=1) ^ is_new).astype(np.int32)
        swapped.append(
            percentile(values, now_new, percent) - percentile(values, 1 - now_new, percent)
        )
    return np.concatenate(drawn), np.concatenate(swapped)
