"""Past a limit the refusal is quick: each is tried in a process that may not grow or linger."""

import gzip
import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from navfit_core import InputError
from navfit_plugins.inputs import read_records

resource = pytest.importorskip("resource")

MB = 1 << 20
ROW = (
    '{"task_id": "t%d", "expected_artifacts": ["a"], "selected_artifacts": [], "meta": {"x": %s}}\n'
)
MANY = "".join(ROW % (number, json.dumps("x" * 9000)) for number in range(150))


def nested(depth):
    return "[" * depth + "]" * depth


def endless(start):
    """A record of 4 GB, in a sparse file."""

    def make(path):
        path.write_text(start + "x" * 70_000)
        os.truncate(path, 4096 * MB)

    return make


def laughs(path):
    levels = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(30)]
    path.write_text("\n".join(["l0: &l0 [ha]", *levels]))


def repeated_value(path):
    count = 20_000
    prompts = pa.DictionaryArray.from_arrays([0] * count, ["x" * 4 * MB])
    columns = {"task_id": range(count), "task_prompt": prompts}
    columns |= dict.fromkeys(["expected_artifacts", "selected_artifacts"], [["a"]] * count)
    pq.write_table(pa.table(columns), path, store_schema=False, dictionary_pagesize_limit=8 * MB)


BOMBS = {
    "gzip": (
        "t.jsonl.gz",
        gzip.compress(b'{"task_id": 1, "expected_artifacts": []}\n')
        + gzip.compress(b" " * MB + b"\n") * 4096,
        "growth",
    ),
    "aliases": ("t.yaml", laughs, "growth"),
    "parquet": ("t.parquet", repeated_value, "growth"),
    "one line": ("t.jsonl", endless('{"task_id": "'), "record_mb"),
    "a line of a split file": (
        "t.jsonl",
        endless(MANY + '{"task_id": "'),
        "t.jsonl:151",
        "record_mb",
    ),
    "a cell": ("t.csv", endless('task_id,wall_ms\n"'), "t.csv:2", "record_mb"),
    "a document": ("t.toml", endless('a = "'), "record_mb"),
    "an item": ("t.json", endless('[{"task_id": "'), "record_mb"),
    "a member": ("t.json", endless('{"q": {"a": 1},\n"r": {"'), "t.json:2", "record_mb"),
    "a wrapped row": ("t.json", endless('{"data": [{"a": 1}, {"task_id": "'), "record_mb"),
    "json depth": ("t.json", nested(2_000_000), "depth"),
    "depth in a split file": (
        "t.jsonl",
        MANY + ROW % (-1, nested(500_000)),
        "t.jsonl:151",
        "depth",
    ),
    "yaml depth": ("t.yaml", nested(2_000_000), "depth"),
    "toml depth": ("t.toml", "a = " + nested(2_000_000), "depth"),
    "toml dots": ("t.toml", "a" + ".a" * 200_000 + " = 1", "depth"),
}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1024 * MB, 1024 * MB))
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


@pytest.mark.parametrize("bomb", BOMBS)
def test_refused_under_a_cap_on_memory_and_time(write, navfit_process, bomb):
    name, content, *words = BOMBS[bomb]
    content(write(name, "")) if callable(content) else write(name, content)
    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    result = navfit_process("run", name, "-j1", env=threads, preexec_fn=capped)
    result.refused(name, "[suite.limits]", *words)


@pytest.mark.parametrize("name", ["t.jsonl", "t.json", "t.yaml"])
def test_depth_is_exact_and_can_be_set(write, suite, name):
    rows = [ROW % (0, 0), ROW % (1, nested(8))]
    write(name, "---\n".join(rows) if name == "t.yaml" else "".join(rows[name == "t.json" :]))
    assert "t1" in suite(f'path = "{name}"', "limits.depth = 10").tasks
    suite(f'path = "{name}"', "limits.depth = 9").refused("more than 9 levels deep")


def test_depth_is_exact_among_many_flat_rows(write, source):
    rows = ['{"a": 1}'] * 999
    path = write("t.jsonl", "\n".join([*rows, f'{{"a": {nested(199)}}}', *rows]))
    assert len(list(read_records(path, source()))) == 1999
    write("t.jsonl", "\n".join([*rows, f'{{"a": {nested(200)}}}', *rows]))
    with pytest.raises(InputError, match=r"t\.jsonl:1000: is nested more than 200"):
        list(read_records(path, source()))


def test_brackets_in_text_are_no_depth(write, navfit):
    write("t.jsonl", ROW % (0, 0) + ROW % (1, json.dumps("[" * 500)))
    assert len(navfit("run", "t.jsonl", "--json").tasks) == 2


def test_growth_can_be_raised(write, suite):
    write("t.jsonl.gz", gzip.compress((ROW % (0, json.dumps("x" * 4 * MB))).encode()))
    suite('path = "t.jsonl.gz"').refused("500 times its size")
    assert list(suite('path = "t.jsonl.gz"', "limits.growth = 2000").tasks) == ["t0"]


def test_each_item_of_a_large_array_is_a_record(write, suite):
    rows = [(ROW % (number, json.dumps("x" * 500))).strip() for number in range(9)]
    write("t.json", "[\n" + ",\n".join(rows) + "]")
    assert len(suite('path = "t.json"', "limits.record_mb = 0.001").tasks) == 9
    write("t.json", "[\n" + ",\n".join([*rows, ROW % (9, json.dumps("x" * 2000))]) + "]")
    suite('path = "t.json"', "limits.record_mb = 0.001").refused("t.json:11", "record_mb")


def test_a_quoted_cell_of_many_lines_is_one_record(write, suite):
    write("t.csv", 'task_id,expected_artifacts,selected_artifacts\nt,a,"' + "b\n" * 999 + '"\n')
    suite('path = "t.csv"', "limits.record_mb = 0.001").refused("t.csv:2", "record_mb")
