"""Every shape of input gives one report, whatever its size and wherever its parts are read."""

import csv
import gzip
import io
import json
import pickle
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tomli_w
import yaml

from navfit_core.kit import Part
from navfit_plugins.inputs import rows as load
from tests.core.engine.test_workers import cluster

ASKED = ("task_id", "expected_artifacts", "task_prompt")
# Within the first block; within the size that is read whole; several blocks and pieces of rows.
SMALL, MIDDLE, LARGE = 12, 100, 2100


def flat_rows(count):
    rng = random.Random(count)
    return [
        {
            "task_id": f"é{n}",
            "expected_artifacts": [f"f{n}"],
            "task_prompt": f'Say "{n}",\nthen ]}} \\' + rng.randbytes(400).hex(),
            "selected_artifacts": ["x", f"f{n}" if n % 3 else "y"],
            "wall_ms": n,
        }
        for n in range(count)
    ]


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def sheet(rows, delimiter=","):
    writer = csv.writer(out := io.StringIO(), delimiter=delimiter)
    writer.writerow(rows[0])
    writer.writerows([json.dumps(v) if type(v) is list else v for v in r.values()] for r in rows)
    return out.getvalue()


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), out := io.BytesIO(), row_group_size=1700)
    return out.getvalue()


def tasks(rows):
    return [{key: row[key] for key in ASKED} for row in rows]


def packets(rows):
    shuffled = random.Random(1).sample(rows, len(rows))
    return [{key: row[key] for key in row if key not in ASKED[1:]} for row in shuffled]


def pairs(rows):
    answers = [{key: row[key] for key in row if key not in ASKED} for row in rows]
    return [{"task": t, "packet": p} for t, p in zip(tasks(rows), answers, strict=True)]


def foreign(rows):
    return [
        {"id": r["task_id"], "gold": {"files": r["expected_artifacts"]}, "q": r["task_prompt"]}
        | {"hits": [{"path": path} for path in r["selected_artifacts"]], "wall_ms": r["wall_ms"]}
        for r in rows
    ]


def long(rows):
    return [
        row | {"selected_artifacts": id_, "rank": rank}
        for rank in (1, 0)
        for row in packets(rows)
        for id_ in [row["selected_artifacts"][rank]]
    ]


def keyed(rows):
    return {row["task_id"]: {k: v for k, v in row.items() if k != "task_id"} for row in rows}


FIELDS = {
    "task_id": "id",
    "task_prompt": "q",
    "expected_artifacts": "gold.files",
    "selected_artifacts": "hits.path",
}
# The rows of `path`, or of `tasks` and `packets`, and the suite's other keys.
SHAPES = {
    "flat": lambda rows: ([jsonl(rows)], {}),
    "pairs": lambda rows: ([jsonl(pairs(rows))], {}),
    "mapped": lambda rows: ([jsonl(foreign(rows))], {"fields": FIELDS}),
    "gzip": lambda rows: ([gzip.compress(jsonl(rows), 1)], {}),
    "utf-16": lambda rows: ([jsonl(rows).decode().encode("utf-16")], {}),
    "csv": lambda rows: ([sheet(rows).encode()], {}),
    "tsv with a mark": lambda rows: ([sheet(rows, "\t").encode("utf-8-sig")], {}),
    "cp1252": lambda rows: ([sheet(rows, ";").encode("cp1252")], {"encoding": "cp1252"}),
    "parquet": lambda rows: ([parquet(rows)], {}),
    "array": lambda rows: ([json.dumps(rows, indent=1).encode()], {}),
    "wrapped": lambda rows: ([json.dumps({"v": [1], "data": rows, "end": {}}).encode()], {}),
    "keyed": lambda rows: ([json.dumps(keyed(rows)).encode()], {}),
    "jq": lambda rows: (["\n".join(json.dumps(r, indent=1) for r in rows).encode()], {}),
    "toml": lambda rows: ([tomli_w.dumps({"task": rows}).encode()], {}),
    "yaml": lambda rows: ([yaml.dump(rows, Dumper=yaml.CSafeDumper).encode()], {}),
    "two files": lambda rows: ([jsonl(tasks(rows)), jsonl(packets(rows))], {}),
    "two formats": lambda rows: ([sheet(tasks(rows)).encode(), parquet(packets(rows))], {}),
    "two packed": lambda rows: (
        [json.dumps(tasks(rows)).encode(), gzip.compress(jsonl(packets(rows)), 1)],
        {},
    ),
    "long": lambda rows: ([jsonl(tasks(rows)), sheet(long(rows)).encode()], {}),
}


@pytest.fixture
def configured(write):
    def configure(shape, rows):
        contents, keys = SHAPES[shape](rows)
        names = ["path"] if len(contents) == 1 else ["tasks", "packets"]
        files = {name: write(name, data) for name, data in zip(names, contents, strict=True)}
        suite = {"name": "s", "metrics": ["RR"]} | {name: name for name in files} | keys
        write("navfit.toml", tomli_w.dumps({"suite": [suite]}))
        return files, keys

    return configure


def assert_read(result, rows):
    shown = [key for key in rows[0] if key != "task_prompt"]
    assert [[t[k] for k in shown] for t in result.suite["tasks"]] == [
        [row[k] for k in shown] for row in rows
    ]
    assert result.suite["warnings"] == []


@pytest.mark.parametrize("count", [SMALL, MIDDLE])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_small_input(navfit, configured, shape, count):
    configured(shape, rows := flat_rows(count))
    assert_read(alone := navfit("run", "--json", "--jobs", "1"), rows)
    assert navfit("run", "--json", "--jobs", "2").suite == alone.suite


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with cluster(folder := tmp_path_factory.mktemp("dask"), folder) as (address, _):
        yield address


@pytest.mark.parametrize("shape", SHAPES)
def test_a_large_input_here_in_two_processes_and_on_dask(navfit, configured, source, dask, shape):
    files, keys = configured(shape, rows := flat_rows(LARGE))
    paths = {name.replace("path", "paths"): (path,) for name, path in files.items()}
    part = next(load(source(**paths, **keys)))
    assert isinstance(part, Part)
    first = pickle.loads(pickle.dumps(part)).read(source(**paths, **keys)).trials[0]
    assert first.task.task_prompt == rows[0]["task_prompt"]
    assert_read(alone := navfit("run", "--json", "--jobs", "1"), rows)
    assert navfit("run", "--json", "--jobs", "2").suite == alone.suite
    assert navfit("run", "--json", "--scheduler", dask).suite == alone.suite


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    ("shape", "place"),
    [
        ("gzip", "path:501:"),
        ("csv", "path:1002:"),
        ("parquet", "path, row 501:"),
        ("array", "path:6002:"),
        ("two files", "packets:"),
    ],
)
def test_a_problem_in_a_part_has_its_true_place(navfit, configured, shape, place, jobs):
    rows = flat_rows(LARGE + 1000)
    rows[500]["wall_ms"] = -1
    configured(shape, rows)
    result = navfit("run", "--jobs", jobs)
    result.refused(place, "wall_ms: expected a number of 0 or more")
    assert len(result.err.splitlines()) == 1


def test_a_late_byte_of_windows_1252_is_found(write, navfit):
    rows = [row | {"task_id": f"t{n}"} for n, row in enumerate(flat_rows(LARGE))]
    rows[1500]["task_id"] = "é"
    result = navfit("run", write("t.csv", sheet(rows).encode("cp1252")), "--json", "--jobs", "2")
    assert "é" in result.tasks and "Windows-1252" in result.err


def test_repeats_far_apart_meet_in_one_part(write, suite):
    rows = flat_rows(1100)
    write("t.jsonl", rows + [row | {"selected_artifacts": []} for row in rows])
    summary = suite('path = "t.jsonl"', "repeats = true").suite["summary"]
    assert (summary["task_count"], summary["flaky_count"]) == (1100, 733)


def test_a_broken_packet_that_answers_no_task_is_refused(write, navfit):
    rows = flat_rows(3)
    files = (
        write("t.jsonl", tasks(rows)),
        write("p.jsonl", [*packets(rows), {"task_id": 9, "x": 1}]),
    )
    navfit("run", *files).refused("p.jsonl:4: x: unknown key")


@pytest.mark.parametrize("shape", ["array", "wrapped", "keyed", "jq"])
def test_a_json_document_may_be_larger_than_a_record(write, suite, shape):
    (data,), _ = SHAPES[shape](flat_rows(MIDDLE))
    write("t.json", data)
    assert len(suite('path = "t.json"', "limits.record_mb = 0.01").tasks) == MIDDLE
    suite('path = "t.json"', "limits.record_mb = 0.0001").refused("t.json", "record_mb")


def test_a_long_second_line_of_a_document_is_no_record(write, suite):
    write("t.json", f'{{\n"data": {json.dumps(flat_rows(MIDDLE))}\n}}')
    assert len(suite('path = "t.json"', "limits.record_mb = 0.01").tasks) == MIDDLE


def test_a_case_file_is_bounded_as_a_document(write, suite):
    write("c.json", {"benchmark": {"cases": pairs(flat_rows(MIDDLE))}})
    limits = 'path = "c.json"', 'loader = "cases"', "limits.record_mb = 0.01"
    assert len(suite(*limits).tasks) == MIDDLE
    suite(*limits, "limits.document_mb = 0.1").refused("c.json", "document_mb")
