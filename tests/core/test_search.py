from hypothesis import given, settings
from hypothesis import strategies as st

from navfit_core.base.search import Needles


def text(least, most):
    return st.text("ab\xff", min_size=least, max_size=most).map(lambda s: s.encode("latin-1"))


@settings(max_examples=300)
@given(st.lists(text(2, 12), max_size=4), text(0, 9), text(0, 9), st.booleans())
def test_needles_are_found_where_in_finds_them(needles, before, after, planted):
    data = before + (needles[0] if needles and planted else b"") + after
    expected = any(needle in data for needle in needles)
    for padded in (data, data + b"." * 4096, b"." * 4096 + data):  # little input is searched apart
        assert Needles(needles).any_in(padded) == expected
