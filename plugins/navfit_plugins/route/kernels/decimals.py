"""Short decimal numbers from their text, all at once."""

import numpy as np
from numpy.typing import NDArray

from navfit_plugins.route.kernels.texts import (
    EACH_BYTE,
    FIRST_BYTES,
    WORD,
    Bytes,
    Ints,
    Words,
    words_at,
)

# Up to here a double holds the digits and the power of ten exactly, so one division rounds right.
LONGEST = 2 * WORD

_TENS = np.array([float(10**power) for power in range(LONGEST)])
_LAST_BYTES = ~FIRST_BYTES[::-1]
_POINT = ord(".") ^ ord("0")


def decimals(data: Bytes, starts: Ints, ends: Ints) -> NDArray[np.float64]:
    """NaN for any text but a minus, digits and a point. `LONGEST` bytes precede the first."""
    negative = data.take(starts) == ord("-")
    lengths = ends - starts
    if signed := negative.any():
        lengths -= negative
    refused = lengths > LONGEST
    whole = np.zeros(len(starts), np.uint64)
    points, places = np.zeros(len(starts), np.uint8), np.zeros(len(starts), np.uint8)
    for after in (WORD, 0) if lengths.max(initial=0) > WORD else (0,):
        digits = words_at(data, ends - (after + WORD))
        digits ^= ord("0") * EACH_BYTE
        digits &= _LAST_BYTES.take(lengths - after, mode="clip")
        # The lowest bit of each byte that is over 9.
        others = ((digits + 0x76 * EACH_BYTE) | digits) >> 7 & EACH_BYTE
        whole *= 10**WORD
        if others.any():
            digits ^= others * _POINT
            refused |= digits & others * 0xFF != 0
            here = np.bitwise_count(others)
            points += here
            # The digits before the point move up, into its place.
            before = others - here
            digits += (digits & before) * 0xFF
            places += here * (after + WORD - 1) - (np.bitwise_count(before) >> 3)
            if not after and whole.any():
                whole = np.where(here, whole // 10, whole)
        whole += _value(digits)
    values = whole.view(np.int64).astype(np.float64)
    if points.any():
        values /= _TENS.take(places, mode="clip")
    if signed:
        np.negative(values, out=values, where=negative)
    values[refused | (points > 1) | (lengths <= points)] = np.nan
    return values


def _value(digits: Words) -> Words:
    """Of eight digits a word: neighbours are joined in twos, then fours, then eights."""
    digits *= 10 << 8 | 1
    digits >>= 8
    digits &= 0x00FF00FF00FF00FF
    digits *= 100 << 16 | 1
    digits >>= 16
    digits &= 0x0000FFFF0000FFFF
    digits *= 10_000 << 32 | 1
    digits >>= 32
    return digits
