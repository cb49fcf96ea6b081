"""Any bytes give trials or a located input error, wherever the input is cut into parts."""

import gzip
import io
import json

import attrs
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tomli_w
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from navfit_core import Batch, InputError
from navfit_plugins.inputs import read_records
from navfit_plugins.inputs.cases import cases, is_cases
from navfit_plugins.inputs.files import streams
from navfit_plugins.inputs.formats import reading
from navfit_plugins.inputs.loader import rows

ROWS = [
    {
        "task_id": f"é{n}",
        "expected_artifacts": ["a"],
        "selected_artifacts": ["b", "a"],
        "wall_ms": 1.5,
    }
    for n in range(3)
]
CASE = {
    "benchmark": {"cases": [{"task": {"task_id": "t", "expected_artifacts": []}, "packet": {}}]}
}
_parquet = io.BytesIO()
pq.write_table(pa.Table.from_pylist(ROWS), _parquet)
SEEDS = {
    "t.jsonl": "\n".join(map(json.dumps, ROWS)).encode(),
    "t.json": json.dumps({"rows": ROWS}, indent=1).encode(),
    "t.csv": b'task_id;expected_artifacts;selected_artifacts;wall_ms\nt;[\'a\'];"[""b""]";1,5\n',
    "t.tsv": b"task_id\texpected_artifacts\tselected_artifacts\tscore\tgrade\n"
    + b"t\ta\tb\t1\t1\nt\tc\td\t2\t0\n",
    "t.toml": tomli_w.dumps({"task": ROWS}).encode(),
    "t.yaml": yaml.safe_dump([*ROWS, ROWS[0] | {"task_id": "u"}]).encode(),
    "t.parquet": _parquet.getvalue(),
    "t.jsonl.gz": gzip.compress(json.dumps(ROWS).encode(), mtime=0),
    "case.json": json.dumps(CASE).encode(),
    "case.yaml": yaml.safe_dump(CASE).encode(),
}
PIECES = [
    *(bytes([byte]) for byte in b"\"'[]{},;:\t\n\r\\#*&!|-.= \x00\xff\xc3"),
    b"\\ud800",
    b"null",
    b"<<: ",
]

edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 6), st.sampled_from(PIECES) | st.binary(max_size=3)),
    max_size=4,
)
keys = st.sampled_from(
    [*ROWS[0], "task", "packet", "meta", "rank", "score", "grade", "id", "cases", "benchmark", "a"]
)
values = st.recursive(
    st.sampled_from([None, True, 0, -1, 1.5, 1e400, "", "a", "t", "['a'", '{"a": 1}', "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=8,
)
MAPPINGS = [
    {},
    {"task_id": "id"},
    {"expected_artifacts": "a.a", "selected_artifacts": "a", "score": "id"},
]


def outcome(source):
    """Each trial with its line, and each fault."""
    trials, problems = [], []
    try:
        for item in cases(source) if is_cases(source) else rows(source):
            try:
                trials += (item if isinstance(item, Batch) else item.read(source)).trials
            except InputError as error:
                problems += error.problems
    except InputError as error:
        problems += error.problems
    return [(t.task, t.packet, t.origin.line) for t in trials], problems


def assert_located(path, source, **keys):
    for sides in ({"paths": (path,)}, {"tasks": (path,), "packets": (path,)}):
        for fault in outcome(source(**sides, **keys))[1]:
            remedies = ("navfit init", "BEIR's qrels")  # which follow a fault that has its place
            assert any(words in fault for words in (path.name, "no id in common", *remedies))


def edited(data, changes):
    for share, cut, piece in changes:
        at = int(share * len(data))
        data = data[:at] + piece + data[at + cut :]
    return data


@pytest.mark.parametrize("name", SEEDS)
def test_the_seeds_are_sound(write, source, name):
    trials, problems = outcome(source(paths=(write(name, SEEDS[name]),)))
    assert trials and not problems


@pytest.mark.parametrize("name", SEEDS)
@given(changes=edits, suffix=st.booleans())
def test_a_damaged_file(write, source, name, changes, suffix):
    assert_located(write(name if suffix else "data", edited(SEEDS[name], changes)), source)


@settings(max_examples=120)
@given(
    name=st.sampled_from([*SEEDS, "data"]),
    start=st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\x1f\x8b", b"sep=", b"task_id,"]),
    data=st.binary(max_size=40),
)
def test_any_bytes(write, source, name, start, data):
    assert_located(write(name, start + data), source)


@settings(max_examples=120)
@given(
    changes=st.lists(st.dictionaries(keys, values, max_size=3), min_size=1, max_size=3),
    base=st.sampled_from([{}, ROWS[0], ROWS[0] | {"selected_artifacts": "a", "rank": 1}]),
    fields=st.sampled_from(MAPPINGS),
)
def test_any_values(write, source, changes, base, fields):
    assert_located(write("t.jsonl", [base | change for change in changes]), source, fields=fields)


def row(number):
    task = {"task_id": f"t{number}", "expected_artifacts": ["é" * (number % 40 + 1)]}
    return {"task": task, "packet": {"wall_ms": number}} if number % 2 else task | {"wall_ms": 1}


good = st.integers(0, 999).map(lambda number: json.dumps(row(number), ensure_ascii=False).encode())
odd = st.sampled_from([b"", b"  ", b"{", b"[]", b"\xff", b"[" * 9 + b"]" * 9, b'{"task": 1}'])


@settings(max_examples=60)
@given(
    lines=st.lists(good | good | odd, max_size=10),
    end=st.sampled_from([b"\n", b"\r\n"]),
    last=st.booleans(),
    size=st.integers(1, 400),
)
def test_json_lines_read_alike_wherever_they_are_cut(
    write, source, monkeypatch, lines, end, last, size
):
    start = [json.dumps(row(number) | {"task_prompt": "x" * 200}).encode() for number in (0, 2)]
    whole = source(paths=(write("t.jsonl", end.join(start + lines) + end * last),))
    whole = attrs.evolve(whole, limits=attrs.evolve(whole.limits, depth=8))
    with monkeypatch.context() as patch:
        trials, problems = outcome(whole)
        patch.setattr(streams, "HEAD_BYTES", 300)
        patch.setattr(streams, "BLOCK_BYTES", size)
        split_trials, split_problems = outcome(whole)
    assert sorted(set(split_problems)) == sorted(problems)
    assert problems or split_trials == trials


def assert_alike_when_cut(whole, monkeypatch, size):
    trials, problems = outcome(whole)
    with monkeypatch.context() as patch:
        patch.setattr(streams, "HEAD_BYTES", 300)
        patch.setattr(streams, "BLOCK_BYTES", size)
        patch.setattr(reading, "SPLIT_FROM_BYTES", 400)
        split_trials, split_problems = outcome(whole)
    assert bool(split_problems) == bool(problems), (problems, split_problems)
    assert problems or split_trials == trials


TRICKY = [r | {"task_id": f"t{n}", "task_prompt": '"]},\\[{\\'} for n, r in enumerate(ROWS * 4)]
DOCUMENTS = {
    "array": lambda indent: json.dumps(TRICKY, indent=indent),
    "wrapped": lambda indent: json.dumps({"n": [1], "data": TRICKY, "z": "]"}, indent=indent),
    "keyed": lambda indent: json.dumps(KEYED, indent=indent),
    "in a row": lambda indent: " ".join(json.dumps(r, indent=indent) for r in TRICKY),
}
KEYED = {r["task_id"]: {k: v for k, v in r.items() if k != "task_id"} for r in TRICKY}


@pytest.mark.parametrize("form", DOCUMENTS)
@settings(max_examples=40)
@given(changes=edits, indent=st.sampled_from([None, 1]), size=st.integers(1, 200))
def test_a_split_document_agrees_with_a_whole_one(
    write, source, monkeypatch, form, changes, indent, size
):
    text = DOCUMENTS[form](indent).encode()
    path = write("t.json", text[:1] + edited(text[1:], changes[:2]))
    assert_alike_when_cut(source(paths=(path,)), monkeypatch, size)


@pytest.mark.parametrize("form", DOCUMENTS)
@pytest.mark.parametrize("space", ["\x0b", "\n\x0c\n", "\u00a0", "\u3000\n"])
def test_any_space_may_end_a_document_of_any_size(write, source, monkeypatch, form, space):
    whole = source(paths=(write("t.json", (DOCUMENTS[form](1) + space).encode()),))
    assert len(outcome(whole)[0]) == len(TRICKY)
    assert_alike_when_cut(whole, monkeypatch, 50)


CELLS = ["", "a", '12"', '"a"', ' "a,b"', '"a\nb"', '"\n\n"', '"say ""x""\n"', '"', '""', "é"]


@settings(max_examples=120)
@given(
    cells=st.lists(st.tuples(st.sampled_from(CELLS), st.sampled_from(CELLS)), max_size=8),
    delimiter=st.sampled_from(",;\t"),
    end=st.sampled_from(["\n", "\r\n"]),
    size=st.integers(1, 60),
)
def test_a_sheet_reads_alike_wherever_it_is_cut(
    write, source, monkeypatch, cells, delimiter, end, size
):
    lines = ["task_id,expected_artifacts,selected_artifacts,title,summary"]
    lines += [f"t{n},a,a,{a},{b}" for n, (a, b) in enumerate([("x" * 250, ""), *cells])]
    path = write("t.csv", end.join(lines).replace(",", delimiter).encode())
    assert_alike_when_cut(source(paths=(path,)), monkeypatch, size)


@settings(max_examples=150)
@given(
    pairs=st.lists(st.tuples(st.sampled_from(["a", "b:", '"', "é"]), values), max_size=4),
    gap=st.sampled_from([":", " : "]),
    escaped=st.booleans(),
)
def test_a_key_twice_is_found_and_nothing_else_is_taken_for_one(write, source, pairs, gap, escaped):
    members = ", ".join(json.dumps(key) + gap + json.dumps(value) for key, value in pairs)
    members = members.replace('b:"', 'b\\u003a"') if escaped else members
    path = write("t.jsonl", f'{{"x": 1}}\n{{"x": [{{{members}}}]}}\n')
    if len(dict(pairs)) < len(pairs):
        with pytest.raises(InputError, match=r"t\.jsonl:2: .*duplicate key"):
            list(read_records(path, source()))
    else:
        assert [row for row, _ in read_records(path, source())][1] == {"x": [dict(pairs)]}
