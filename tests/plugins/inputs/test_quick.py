"""Whatever the quick reader takes, the general reader takes too, and reads the same."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from navfit_core.kit import Family, Origin, Source, keys_of
from navfit_core.plugins.registry import Registry
from navfit_plugins.inputs.quick import quick_reader
from navfit_plugins.inputs.sides import paired_trial
from tests.rows import row

HERE = Origin("rows.jsonl", 1)
ROUTE = Registry().find(Family, "route", "route", HERE).record
SOURCE = Source(family=ROUTE, settings=None, origin=HERE)
VALUES = [
    *[None, True, False, 0, 7, -1, 1.5, -0.0, 2**53, 1e300, float("nan")],
    *["", "t", "7", "false", "*", "e\u0301", "\u00e9", "a\\u0041", "line\nbreak"],
    *[
        [],
        ["a"],
        ["a", "a"],
        ["a", ""],
        ["a", 1],
        ["*"],
        ["e\u0301"],
        ["a", ["b"]],
        [{"row_id": 0}],
    ],
    *[{}, {"a": 1}, {"a": {"b": None}}],
]
FIELDS = [("task", key) for key in [*keys_of(ROUTE.task), "stray"]]
FIELDS += [("packet", key) for key in [*keys_of(ROUTE.packet), "status", "stray"]]


def agree(edits, ascii_only):
    """Asserts that the two agree, and says whether the quick one took the row."""
    data = row("t")
    for (side, key), value in edits:
        data[side][key] = value
    line = json.dumps(data, ensure_ascii=ascii_only).encode()
    if pair := quick_reader(SOURCE)(line):
        trial = paired_trial(SOURCE, json.loads(line), HERE)
        assert repr(pair) == repr((trial.task, trial.packet))
    return bool(pair)


def test_every_value_in_every_field():
    taken = [
        agree([(field, value)], ascii_only)
        for field in FIELDS
        for value in VALUES
        for ascii_only in (True, False)
    ]
    assert 150 < sum(taken) < len(taken) / 2


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(FIELDS), st.sampled_from(VALUES)), max_size=3))
def test_several_fields_at_once(edits):
    assert agree(edits, True) or edits


def test_a_deep_row_is_left_to_the_reader_that_holds_the_limit():
    assert not agree([(("task", "meta"), {"deep": json.loads("[" * 40 + "]" * 40)})], True)
