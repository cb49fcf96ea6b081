"""Damaged maps, scenarios, routes, PLYs, object lists and sentences: a result or an input error."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navfit_core import Harness, InputError

TERRAIN = {
    "m.map": "type octile\nheight 2\nwidth 3\nmap\n...\n.@.\n",
    "m.scen": "version 1\n0\tm.map\t3\t2\t0\t0\t2\t0\t2.00\n",
    "routes/m/0.csv": "row,col\n0,0\n0,1\n0,2\n",
}
TRAJECTORY = {
    "t.ply": "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\n"
    "end_header\n0 0\n3 4\n",
    "objects.txt": '1 3 4 0 1 1 1 0 "desk"\n2 0 9 0 1 1 1 0 "bin"\n3 5 9 0 1 1 1 0 "bin"\n',
    "tasks.jsonl": '{"task_id": "t", "objects": "objects.txt", "reference": "t.ply", '
    '"instruction": "Go to the desk"}\n',
}
SUITES = [
    (TERRAIN, {"family": "terrain", "tasks": "m.scen", "packets": "routes"}),
    (TRAJECTORY, {"family": "trajectory", "tasks": "tasks.jsonl", "packets": "t.ply"}),
]
PIECES = st.sampled_from(
    [
        *(piece.encode() for piece in ["", *'\n\r\t ,-."0@²٣é\0', "nan", "inf", "1e999", "9" * 30]),
        *(b"\xff", b"\xff\xfe", b"\x1f\x8b", b"map\n", b"end_header\n", b"element face 1\n"),
    ]
)
EDITS = st.lists(st.tuples(st.integers(0, 99), st.integers(0, 4), PIECES), min_size=1, max_size=3)
WORDS = (
    "go to near stop at take the path between and then avoid do not don't stay away from pass by "
    "two a desk bin bins . , ; İ 日本 _ without going left of"
).split()


def status_of(keys):
    try:
        (row, *_) = Harness(**keys).run().suites[0].tasks
    except InputError:
        return "refused"
    return row["sufficiency_status"]


@pytest.mark.parametrize(
    ("files", "keys", "name"),
    [(*suite, name) for suite in SUITES for name in suite[0] if name != "tasks.jsonl"],
)
def test_a_damaged_file_gives_a_result_or_an_input_error(write, files, keys, name):
    for each, text in files.items():
        write(each, text)
    assert status_of(keys) == "pass"

    @given(EDITS)
    def damage(edits):
        data = files[name].encode()
        for at, length, piece in edits:
            start = at % (len(data) + 1)
            data = data[:start] + piece + data[start + length :]
        write(name, data)
        assert status_of(keys) in ("pass", "fail", "unavailable", "refused")

    damage()


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=14), st.sampled_from(["", "go to "]))
def test_any_sentence_gives_a_verdict_and_passes_only_on_a_step(write, words, lead):
    objects = write("objects.txt", TRAJECTORY["objects.txt"])
    task = {"task_id": "t", "objects": objects, "instruction": lead + " ".join(words)}
    row = Harness(family="trajectory").evaluate(task, {"track": [[0, 0], [3, 4]]}).to_dict()
    assert row["sufficiency_status"] != "pass" or set(row["steps"]) == {"in_order"}


def test_a_sentence_of_endless_clauses_is_refused(write):
    objects = write("objects.txt", TRAJECTORY["objects.txt"])
    task = {"task_id": "t", "objects": objects, "instruction": "go to the desk " * 5000}
    with pytest.raises(InputError, match="5,000 clauses"):
        Harness(family="trajectory").evaluate(task, {"track": [[0, 0]]})
