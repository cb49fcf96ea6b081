"""Reading many objects a field at a time gives what reading each alone does."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navfit_core import InputError
from navfit_core.kit import Origin, columns_of, keys_of, structure, structure_columns
from navfit_plugins.route.model import RoutePacket, RouteTask

HERE = Origin("rows", 1)
BASES = {RouteTask: {"task_id": "t", "expected_artifacts": ["a"]}, RoutePacket: {"title": "x"}}
VALUES = [
    *[None, True, False, 0, 7, -1, 1.5, 2**53, 1e300, float("nan")],
    *["", "t", "7", "false", "*", "e\u0301", "\ud800", "#REF!", "a, b", "nan"],
    *[[], ["a"], ["a", "a"], ["a", ""], ["a", 1], ["e\u0301"], ["#N/A"], ["a", ["b"]]],
    *[[{"row_id": 0}], {}, {"a": 1}, {"a": {"b": None}}],
]


def assert_agree(kind, rows):
    def outcome(read):
        try:
            return repr(read())
        except InputError as error:
            return sorted(error.args)

    together = outcome(lambda: structure_columns(columns_of(rows), kind, [HERE] * len(rows)))
    assert together == outcome(lambda: [structure(row, kind, HERE) for row in rows])


@pytest.mark.parametrize("kind", BASES)
def test_every_value_in_every_field(kind):
    for key in [*keys_of(kind), "status", "stray"]:
        for value in VALUES:
            assert_agree(kind, [BASES[kind] | {key: value}] * 2)
            assert_agree(kind, [BASES[kind], BASES[kind] | {key: value}])


@pytest.mark.parametrize("kind", BASES)
@settings(max_examples=150)
@given(data=st.data())
def test_rows_that_differ(kind, data):
    edits = st.dictionaries(st.sampled_from([*keys_of(kind)]), st.sampled_from(VALUES), max_size=2)
    rows = data.draw(st.lists(edits, min_size=2, max_size=3))
    assert_agree(kind, [BASES[kind] | row for row in rows])
