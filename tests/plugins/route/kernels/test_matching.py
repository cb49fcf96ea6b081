import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navfit_plugins.route.kernels import equals, matching
from navfit_plugins.route.kernels.matching import Packed, Ranking, match

ids = st.text("ab*é語", min_size=1, max_size=3)
tasks = st.lists(
    st.tuples(
        st.lists(ids, max_size=12), st.lists(ids.filter("*".__ne__), max_size=8, unique=True)
    ),
    max_size=4,
)


# Many ids under several prefixes at once.
stems = st.text("ab", min_size=1, max_size=3)
nested = st.lists(
    st.tuples(st.lists(stems), st.lists(stems | stems.map("{}*".format), unique=True)), max_size=3
)


def run(selected, wanted, prefixes=True):
    stars = np.array([prefixes and id_.endswith("*") for each in wanted for id_ in each], bool)
    return match(Packed.of(selected), Packed.of(wanted), stars, fold=True)


def oracle(selected, wanted, prefixes):
    order = list(dict.fromkeys(selected))
    stars = {want for want in wanted if prefixes and want.endswith("*")}
    first, credit, fit = dict.fromkeys(wanted, 0), dict.fromkeys(wanted, 0), {}
    for rank, id_ in enumerate(order, 1):
        fits = [w for w in wanted if (id_.startswith(w[:-1]) if w in stars else id_ == w)]
        fits.sort(key=lambda want: (want in stars, -len(want)))
        for want in fits:
            first[want] = first[want] or rank
        if free := [want for want in fits if not credit[want]]:
            credit[free[0]] = rank
        fit[id_] = [*free, *fits, None][0]
    is_new = [selected.index(id_) == at for at, id_ in enumerate(selected)]
    return {
        "distinct": [len(order)],
        "rank": [(order.index(i) + 1) * new for i, new in zip(selected, is_new, strict=True)],
        "match": [fit[i] if new else None for i, new in zip(selected, is_new, strict=True)],
        "first": list(first.values()),
        "credit": list(credit.values()),
    }


@given(batch=tasks, prefixes=st.booleans())
def test_matches_equal_the_obvious_search(jit, batch, prefixes):
    selected, wanted = [s for s, _ in batch], [w for _, w in batch]
    matches, names = run(selected, wanted, prefixes), [id_ for each in wanted for id_ in each]
    expected = [oracle(*task, prefixes) for task in batch]
    for field in ("distinct", "rank", "first", "credit"):
        assert getattr(matches, field).tolist() == [v for each in expected for v in each[field]]
    fits = [names[at] if at >= 0 else None for at in matches.match]
    assert fits == [v for each in expected for v in each["match"]]


@settings(max_examples=150)
@given(
    batch=tasks | nested,
    fold=st.booleans(),
    prefixes=st.booleans(),
    stem=st.sampled_from(["", "x" * 7, "x" * 126]),
)
@pytest.mark.parametrize("multiplier", [equals._ODD, 0], ids=["hashed", "colliding"])
def test_sorting_hashes_equals_the_kernel(monkeypatch, multiplier, batch, fold, prefixes, stem):
    monkeypatch.setattr(equals, "_ODD", multiplier)
    sides = [Packed.of([[stem + id_ for id_ in task[side]] for task in batch]) for side in (0, 1)]
    stars = [prefixes and id_.endswith("*") for _, wanted in batch for id_ in wanted]
    results = []
    for few in (0, 1 << 30):
        monkeypatch.setattr(matching, "_FEW", few)
        matches = match(*sides, np.array(stars, bool), fold)
        results.append([column.tolist() for column in attrs.astuple(matches)])
    assert results[0] == results[1]


def test_one_task_never_finds_anothers_ids(jit):
    matches = run([["ab"], [], ["c"]], [["c"], ["ab"], ["a*"]])
    assert matches.first.tolist() == [0, 0, 0]


@pytest.mark.parametrize("star", ["", "*"])
def test_comparisons_grow_with_the_ids_and_not_their_product(monkeypatch, star):
    monkeypatch.setenv("NAVFIT_JIT", "never")
    monkeypatch.setattr(matching, "_FEW", 1 << 30)
    compared, same = [], matching._same
    monkeypatch.setattr(matching, "_same", lambda *pair: compared.append(1) or same(*pair))
    selected = [f"s/{number}/" for number in range(100_000)]
    wanted = [f"s/{number}/{star}" for number in range(50_000, 150_000, 10)]
    first = run([selected], [wanted]).first
    assert first.tolist() == [*range(50_001, 100_001, 10), *[0] * 5000]
    assert 5000 <= len(compared) < 3 * len(selected)


@given(lists=st.lists(st.lists(ids, max_size=4), min_size=1, max_size=4), data=st.data())
def test_a_ranking_reads_and_packs_as_its_list_does(lists, data):
    plain = Packed.of(lists)
    rankings = [
        Ranking(plain.data, plain.offsets[start : end + 1], np.zeros(end - start))
        for start, end in zip(plain.tasks, plain.tasks[1:], strict=False)
    ]
    for ranking, each in zip(rankings, lists, strict=True):
        assert list(ranking) == each == [ranking[at - len(each)] for at in range(len(each))]
        assert ranking[1:] == tuple(each[1:])
    mixed = Packed.of([data.draw(st.sampled_from(p)) for p in zip(rankings, lists, strict=True)])
    for field in ("data", "offsets", "tasks"):
        assert getattr(mixed, field).tolist() == getattr(plain, field).tolist()
