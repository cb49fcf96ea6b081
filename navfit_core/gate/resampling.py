"""Kernels for the paired statistics. The random bits come from numpy, so both modes agree."""

from typing import Any

from navfit_core.base.jit import Kernel


@Kernel
def drawn_sums(values: Any, bits: Any, sums: Any) -> None:
    """Each draw's sum of `len(values)` picks with replacement, a 32-bit word for each pick."""
    count = len(values)
    for draw in range(len(sums)):
        total = 0.0
        for pick in range(count):
            total += values[(bits[draw, pick] * count) >> 32]
        sums[draw] = total


@Kernel
def drawn_counts(bits: Any, counts: Any) -> None:
    """How often the picks of `drawn_sums` take each unit."""
    draws, count = counts.shape
    for draw in range(draws):
        for pick in range(count):
            counts[draw, (bits[draw, pick] * count) >> 32] += 1


@Kernel
def chosen_sums(table: Any, bits: Any, sums: Any) -> None:
    """Each draw's sum of the units whose bit is set; `table[i, byte]` sums eight at a time."""
    for block in range(table.shape[0]):
        for draw in range(len(sums)):
            sums[draw] += table[block, bits[block, draw]]
