import math
import re
from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from navfit_plugins.route.kernels.matching import Ranking
from navfit_plugins.route.kernels.runs import in_order, scan
from navfit_plugins.route.kernels.texts import WIDEST

# Within a word of eight bytes, across two, and on both sides of the widest that numpy takes.
stems = st.sampled_from(["", "", "", "x" * 7, "x" * 126])
names = st.builds(str.__add__, stems, st.text("ab#é\0", min_size=1, max_size=3))
numbers = st.builds(
    lambda whole, point, tail: f"{whole}"[:point] + "." + f"{whole}"[point:] + tail,
    st.integers(-(10**18), 10**18),
    st.integers(1, 19),
    st.sampled_from(["", "", "0", "e-3"]),
) | st.integers(-9, 10**16).map(str)
gaps = st.sampled_from([" ", "\t", "  \t"])
lines = st.tuples(names, names, names, st.integers(0, 99).map(str), numbers, names)


def ids_of(columns):
    return list(Ranking(columns.data, columns.offsets, np.zeros(len(columns.offsets) - 1)))


@given(rows=st.lists(lines, max_size=8), gap=gaps, end=st.sampled_from(["\n", "\r\n", "\n\n "]))
def test_scanning_equals_splitting(rows, gap, end):
    scanned = scan(end.join(map(gap.join, rows)).encode())
    rows = [row for row in rows if not row[0].startswith("#")]
    lengths = np.diff([*scanned.starts, len(rows)])
    queries = [q.decode() for q, n in zip(scanned.queries, lengths, strict=True) for _ in range(n)]
    assert queries == [row[0] for row in rows]
    assert all(one != other or len(one) > WIDEST for one, other in pairwise(scanned.queries))
    assert ids_of(scanned.lines) == [row[2] for row in rows]
    assert scanned.lines.ranks.tolist() == [int(row[3]) for row in rows]
    left = iter(scanned.long_scores.decode().split(","))
    for score, row in zip(scanned.lines.scores, rows, strict=True):
        assert next(left) == row[4] if math.isnan(score) else score == float(row[4])


@settings(max_examples=300)
@given(texts=st.lists(st.text("0123456789" * 3 + "..-e/:é", min_size=1, max_size=19), min_size=1))
def test_a_score_is_pythons_or_is_left_to_it(texts):
    scores = scan("".join(f"q 0 d 1 {text} r\n" for text in texts).encode()).lines.scores
    for text, score in zip(texts, scores, strict=True):
        is_short = len(text.removeprefix("-")) <= 16 and re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", text)
        assert score == float(text) if is_short else math.isnan(score)


@given(text=st.text("1.- \n\r#a\0", max_size=60))
def test_any_text_is_scanned_or_refused_by_its_fields(text):
    rows = [row for line in text.split("\n") if (row := line.split()) and row[0][0] != "#"]
    scanned = scan(text.encode())
    if any(len(row) < 6 for row in rows):
        assert scanned is None
    elif scanned:
        assert ids_of(scanned.lines) == [row[2] for row in rows]
        assert scanned.overfull == sum(len(row) > 6 for row in rows)


@given(rows=st.lists(st.tuples(names, st.integers(1, 3), st.integers(-2, 2)), max_size=40))
def test_the_order_is_by_score_then_id_both_descending(rows):
    columns = scan("".join(f"q 0 {d} {rank} {s} r\n" for d, rank, s in rows).encode()).lines
    half = len(rows) // 2
    stretches = np.array([half, 0]), np.array([len(rows), half]), np.array([0, 2])
    packed, scores, contradicted = in_order(columns, *stretches)
    expected = sorted(((score, id_) for id_, _, score in rows), reverse=True)
    assert list(zip(scores.tolist(), ids_of(packed), strict=True)) == expected
    assert contradicted == any(a[2] > b[2] and a[1] > b[1] for a in rows for b in rows)
