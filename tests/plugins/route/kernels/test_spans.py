import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from navfit_plugins.route.kernels.excerpts import Index
from navfit_plugins.route.kernels.spans import Intervals, Pieces, cover, overlap, touching

intervals = st.tuples(st.integers(0, 1), st.integers(0, 20), st.integers(1, 12))
tasks = st.tuples(st.lists(intervals, max_size=3), st.lists(intervals, max_size=6))


def characters(spans):
    return [(doc, at) for doc, start, size in spans for at in range(start, start + size)]


def columns(lists):
    rows = [
        (doc, start, start + size, rank, len(characters(spans[: rank - 1])))
        for spans in lists
        for rank, (doc, start, size) in enumerate(spans, 1)
    ]
    return np.cumsum([0, *map(len, lists)]), *np.array(rows, np.int64).reshape(-1, 5).T.copy()


@given(st.lists(tasks, min_size=1, max_size=3), st.integers(1, 7), st.integers(1, 60))
def test_intervals_agree_with_sets_of_characters(jit, batch, ranks, chars):
    wanted, returned = zip(*batch, strict=True)
    needs, pieces = Intervals(*columns(wanted)[:4]), Pieces(*columns(returned))
    pieces = touching(needs, pieces)
    assert pieces.rank.tolist() == [
        rank
        for own, chunks in batch
        for rank, chunk in enumerate(chunks, 1)
        if {*characters(own)} & {*characters([chunk])}
    ]
    gold, hit = overlap(needs, pieces, ranks, chars)
    met = iter(cover(needs, pieces, 0.75).rank.tolist())
    for task, (own, chunks) in enumerate(batch):
        assert gold[task] == len({*characters(own)})
        assert hit[task] == len({*characters(own)} & {*characters(chunks[:ranks])[:chars]})
        for need in own:
            shares = [
                len({*characters([need])} & {*characters(chunks[:rank])}) / need[2]
                for rank in range(len(chunks) + 1)
            ]
            assert next(met) == next((rank for rank, s in enumerate(shares) if s >= 0.75), 0)


SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace()]
words = st.sampled_from(["the", "a", "refund", "é", "’", "日本語", "😀", "©", "ababab", *SPACES])


@given(st.lists(words, min_size=1, max_size=150).map("".join), st.data())
def test_excerpts_are_found_wherever_a_plain_search_finds_them(jit, part, data):
    text = f"{part} and {part[::-1]}\n{part}"
    ends = st.tuples(st.integers(0, len(text)), st.integers(1, 90))
    excerpts = [text[at : at + size] for at, size in data.draw(st.lists(ends, max_size=5))]
    excerpts.append("an excerpt which is nowhere in the text at all")
    kept = [at for at, letter in enumerate(text) if not letter.isspace()]
    letters, expected = "".join(text.split()), []
    for number, sought in enumerate("".join(each.split()) for each in excerpts):
        starts = [at for at in range(len(letters)) if sought and letters.startswith(sought, at)]
        expected += [[number, kept[at], kept[at + len(sought) - 1] + 1] for at in starts]
    utf8 = text.encode()
    assert Index.of(utf8).find(excerpts, [(0, len(utf8))] * len(excerpts)).tolist() == expected
