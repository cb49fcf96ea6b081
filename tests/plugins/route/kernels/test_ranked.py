import math
from itertools import accumulate, chain, groupby, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navfit_plugins.route.kernels.ranked import Formula, Hits, evaluate, tie_extremes

grades = st.sampled_from([-1, 0, 0, 1, 1, 2, 3])
# A task is the grade at each rank (None for unjudged), and the grades of the ids that it missed.
tasks = st.tuples(st.lists(st.none() | grades, max_size=6), st.lists(grades, max_size=3))
options = {"cutoff": st.integers(1, 8), "level": st.integers(1, 3)}


def hits_of(batch):
    hits = [[(r, g) for r, g in enumerate(ranking, 1) if g is not None] for ranking, _ in batch]
    ideals = [sorted([*(g for _, g in h), *t[1]])[::-1] for h, t in zip(hits, batch, strict=True)]
    return Hits(
        tasks=np.array([*accumulate(map(len, hits), initial=0)]),
        rank=np.array([rank for rank, _ in chain(*hits)], np.int64),
        grade=np.array([grade for _, grade in chain(*hits)], float),
        credited=np.ones(sum(map(len, hits)), bool),
        repeated=np.zeros(sum(map(len, hits)), bool),
        distinct=np.array([len(ranking) for ranking, _ in batch], np.int64),
        lengths=np.array([len(ranking) for ranking, _ in batch], np.int64),
        ideal_tasks=np.array([*accumulate(map(len, ideals), initial=0)]),
        ideal=np.array([*chain(*ideals)], float),
    )


def share(part, whole):
    return part / whole if whole else 0


def oracle(ranking, missed, k, level):
    judged = [grade for grade in (*ranking, *missed) if grade is not None]
    good = [grade is not None and grade >= level for grade in ranking]
    bad = [grade is not None and 0 <= grade < level for grade in ranking]
    goods, bads = sum(g >= level for g in judged), sum(0 <= g < level for g in judged)
    ranks = [rank for rank, hit in enumerate(good, 1) if hit]
    top = [rank for rank in ranks if rank <= k]

    def gain(order):
        return sum(max(g or 0, 0) / math.log2(rank + 1) for rank, g in enumerate(order[:k], 1))

    passed = [share(min(sum(bad[:rank]), goods), min(bads, goods)) for rank in ranks]
    return {
        Formula.P: len(top) / k,
        Formula.R: share(len(top), goods),
        Formula.SUCCESS: int(bool(top)),
        Formula.COMPLETE: int(0 < goods == len(top)),
        Formula.RR: 1 / top[0] if top else 0,
        Formula.AP: share(sum(sum(good[:rank]) / rank for rank in top), goods),
        Formula.NDCG: share(gain(ranking), gain(sorted(judged, reverse=True))),
        Formula.JUDGED: share(sum(g is not None for g in ranking[:k]), len(ranking[:k])),
        Formula.RPREC: share(sum(good[:goods]), goods),
        Formula.BPREF: share(len(ranks) - sum(passed), goods),
        Formula.SET_P: share(len(ranks), len(ranking)),
        Formula.SET_F: share(2 * len(ranks), len(ranking) + goods),
        Formula.RBP: sum(0.2 * 0.8 ** (rank - 1) for rank in top),
    }


def measured(hits, formula, cutoff, level):
    uncut = formula in (Formula.RPREC, Formula.BPREF, Formula.SET_P, Formula.SET_F)
    return evaluate(hits, formula, None if uncut else cutoff, level).tolist()


@given(batch=st.lists(tasks, max_size=4), **options)
def test_each_formula_equals_its_definition(batch, cutoff, level):
    expected = [oracle(*task, cutoff, level) for task in batch]
    for formula in Formula:
        values = measured(hits_of(batch), formula, cutoff, level)
        assert values == pytest.approx([each[formula] for each in expected]), formula


@given(batch=st.lists(tasks, min_size=1, max_size=3), data=st.data(), **options)
def test_tie_ranges_are_the_extremes_over_every_order(batch, data, cutoff, level):
    scores = [sorted(data.draw(st.integers(0, 2)) for _ in r)[::-1] for r, _ in batch]
    worst, best = tie_extremes(hits_of(batch), np.array([*chain(*scores)], float))
    outcomes = []
    for (ranking, missed), own in zip(batch, scores, strict=True):
        pairs = groupby(zip(own, ranking, strict=True), key=lambda pair: pair[0])
        orders = product(*({*permutations(grade for _, grade in tie)} for _, tie in pairs))
        outcomes.append([oracle([*chain(*order)], missed, cutoff, level) for order in orders])
    for formula, (hits, pick) in product(Formula, [(worst, min), (best, max)]):
        expected = [pick(each[formula] for each in task) for task in outcomes]
        assert measured(hits, formula, cutoff, level) == pytest.approx(expected), formula
