"""A broken or ambiguous file is refused, with its place and the remedy."""

import gzip
import sys

import pytest

HEADER = "task_id,expected_artifacts,selected_artifacts,wall_ms\n"
ROW = '{"task_id": "t", "expected_artifacts": ["a"], "wall_ms": %s}\n'
OTHER = ROW.replace('"t"', '"u"') % 1
TOML = '[[task]]\ntask_id = "t"\nexpected_artifacts = ["a"]\nwall_ms = %s\n'
YAML = "- task_id: t\n  expected_artifacts: [a]\n  wall_ms: %s\n"
TWICE = HEADER + 't,"[""a""]",b,1\n'

FILES = {
    "nan": ("t.jsonl", OTHER + ROW % "NaN", "t.jsonl:2: wall_ms: expected a finite number"),
    "infinity": ("t.json", "[\n" + ROW % "Infinity" + "]", "t.json:2: wall_ms: expected a finite"),
    "overflow": ("t.jsonl", OTHER + ROW % "1e999", "t.jsonl:2: wall_ms: expected a finite"),
    "toml nan": ("t.toml", TOML % "nan", "t.toml:4: wall_ms: expected a finite"),
    "yaml infinity": ("t.yaml", YAML % ".inf", "t.yaml:3: wall_ms: expected a number"),
    "csv nan": ("t.csv", HEADER + "t,a,a,NaN\n", "t.csv:2: wall_ms: expected a number"),
    "negative time": ("t.csv", HEADER + "t,a,a,-1\n", "t.csv:2: wall_ms: expected a number of 0"),
    "json key twice": ("c.json", '{"benchmark": {},\n"benchmark": {}}', "c.json:2: benchmark: dup"),
    "toml key twice": ("c.toml", "[benchmark]\ncases = []\ncases = []\n", "c.toml:3", "duplicate"),
    "yaml key twice": ("c.yaml", "benchmark:\n  cases: []\n  cases: []\n", "c.yaml:3: cases: dup"),
    "column twice": ("t.csv", "task_id,Task ID,wall_ms\na,b,1\n", "t.csv:1: task_id: two columns"),
    "id twice": ("t.jsonl", ROW % 1 + ROW % 2, "t.jsonl:2: task_id: 't' is also", "t.jsonl:1"),
    "id twice, as a number": (
        "t.jsonl",
        (ROW % 1).replace('"t"', "7") + (ROW % 1).replace('"t"', '"7"'),
        "'7' is also",
    ),
    "csv id twice": ("t.csv", TWICE + 't,"[""c""]",b,1\n', "t.csv:3: task_id: 't' is also"),
    "csv row twice": ("t.csv", HEADER + "t,a,b,1\n" * 2, "t.csv:3: task_id: 't' is also"),
    "id twice, times apart": ("t.csv", HEADER + "t,a,b,1\nt,a,c,2\n", "its 'wall_ms' differs"),
    "cut line": ("t.jsonl", OTHER + ROW[:30], "t.jsonl:2: is cut off mid-record"),
    "cut word": ("t.jsonl", OTHER + '{"timed_out": fal', "t.jsonl:2: is cut off mid-record"),
    "cut array": ("t.json", "[\n" + OTHER, "t.json:2: is cut off mid-record"),
    "cut character": ("t.jsonl", (OTHER + '{"task_id": "é').encode()[:-1], "t.jsonl:2: is cut off"),
    "cut row": ("t.csv", HEADER + "t,a,a,1\nu,a", "t.csv:3: is cut off mid-record"),
    "cut quote": ("t.csv", HEADER + 't,a,"[""a"",\n', "t.csv:2: is cut off mid-record"),
    "cut tsv quote": (
        "t.tsv",
        HEADER.replace(",", "\t") + 't\ta\t"b\t1\nu\ta\tb\t1\n',
        "t.tsv:2: is cut",
    ),
    "cut yaml": ("t.yaml", "- task_id: t\n  expected_artifacts: [a,", "t.yaml:2: is cut off"),
    "cut gzip": ("t.jsonl.gz", gzip.compress(OTHER.encode())[:-9], "t.jsonl.gz: is cut off"),
    "cut parquet": ("t.parquet", b"PAR1\x15\x04\x15", "t.parquet: is cut off"),
    "cut list": (
        "t.csv",
        HEADER + "t,a,['a' 'b' ... 'z'],1\n",
        "selected_artifacts",
        "not a whole list",
    ),
    "star": ("t.csv", HEADER + "t,*,a,1\n", "t.csv:2: expected_artifacts: '*' alone"),
    "unquoted list": ("t.csv", HEADER + 't,"[a, b]",a,1\n', "a list without quotes"),
    "one or several": ("t.csv", HEADER + "t,a;b,a,1\n", "t.csv:2", 'list_separator = ";"'),
    "paths and spaces": ("t.csv", HEADER + "t,a.py b.py,a,1\n", 'list_separator = " "'),
    "comma or point": ("t.csv", HEADER + 't,a,a,"1,500"\n', "1.500 or 1500", "decimal"),
    "point or comma": ("t.csv", HEADER.replace(",", ";") + "t;a;a;1.500\n", "1.500 or 1500"),
    "too many cells": ("t.csv", HEADER + "t,a,b,c,1\n", "t.csv:2: has 5 cells under a header of 4"),
    "a note": ("t.csv", HEADER + "t,a,a,1\nExported in May\n", "t.csv:3: has 1 cell"),
    "two encodings": (
        "t.csv",
        (HEADER + "é,a,a,1\n").encode() + b"\xe9,a,a,1\n",
        "t.csv:3: byte 0xe9",
    ),
    "not utf-8": (
        "t.jsonl",
        (OTHER + ROW % 1).replace('"t"', '"é"').encode("cp1252"),
        ":2: byte",
        "encoding",
    ),
    "workbook": ("t.xlsx", b"PK\x03\x04" + bytes(40), "not a valid zip archive or workbook"),
    "python repr": ("t.jsonl", OTHER.replace('"', "'") * 2, "t.jsonl:1", "json.dumps"),
    "yaml tag": ("t.yaml", YAML % "!!python/tuple [1]", "t.yaml:3: the tag"),
    "no-break space": ("t.yaml", YAML.replace("ms: ", "ms:\u00a0") % 1, "no-break space"),
    "yaml cycle": ("t.yaml", "- &a [*a]\n", "t.yaml:1: *a names no finished anchor"),
    "a default outside": (
        "t.toml",
        "latency_budget_ms = 5\n" + TOML % 1,
        "t.toml:1: latency_budget_ms",
    ),
    "tasks alone": ("t.csv", "task_id,expected_artifacts\nt,a\n", "nothing to score", "--router"),
    "key twice in a line": (
        "t.jsonl",
        OTHER + ROW % '1, "error": "x", "error": null',
        ":2: error: d",
    ),
    "key twice, deep": ("t.jsonl", OTHER + ROW % '1, "meta": {"a" : 1, "a" : 1}', ":2: a: dup"),
    "key twice, escaped": ("t.jsonl", OTHER + ROW % '1, "wall\\u005fms": 2', ":2: wall_ms: dup"),
    "key twice, and an escaped colon": (
        "t.jsonl",
        OTHER + ROW % '1, "wall_ms": 2, "title": "\\u003a"',
        ":2: wall_ms: dup",
    ),
    "key twice in a cell": ("t.csv", HEADER + 't,"{""a"": 1, ""a"": 0}",a,1\n', "duplicate key"),
    "key twice in a repr": ("t.csv", HEADER + "t,\"{'a': 1, 'a': 0}\",a,1\n", "duplicate key"),
    "several in toml": ("t.toml", TOML % 1 + 'forbidden_first_routes = "grep, find"', "or several"),
    "several in yaml": ("t.yaml", YAML % 1 + "  scent_terms: |\n    a\n    b\n", "or several"),
    "several in json": ("t.jsonl", ROW % '1, "selected_artifacts": "a|b"', "list_separator"),
    "several in a pair": (
        "t.jsonl",
        '{"task": {"task_id": 1, "expected_artifacts": "a; b"}, "packet": {}}',
        "task.expected_artifacts: 'a; b' may be one item or several",
    ),
    "unnamed columns": ("t.csv", HEADER[:-1] + ",,\nt,a,a,1,b,c\n", "t.csv:2: 'b' is in column 5"),
    "an unnamed column between": ("t.csv", HEADER.replace(",w", ",,w") + "t,a,a,b,1\n", "column 4"),
    "as pandas names them": ("t.csv", HEADER[:-1] + ",Unnamed: 4\nt,a,a,1,b\n", "column 5"),
    "a sheet's error": ("t.csv", HEADER + "t,#REF!,#REF!,1\n", "t.csv:2: expected_artifacts: '#R"),
    "a sheet's error as an id": ("t.csv", HEADER + "#N/A,a,a,1\n", "task_id: '#N/A' is a spread"),
    "a sheet's error in a list": ("t.jsonl", ROW.replace('"a"', '"#NV"') % 1, "spreadsheet's"),
    "a sheet's error as a command": (
        "t.csv",
        HEADER[:-1] + ",first_contact_command\nt,a,a,1,#NAME?\n",
        "first_contact_command: '#NAME?'",
    ),
    "nan as an id": ("t.csv", HEADER + "t,nan,nan,1\n", "'nan' stands for a lost value"),
    "nan as an id in yaml": ("t.yaml", YAML.replace("[a]", "nan") % 1, "lost value"),
    "powershell's list": ("t.csv", HEADER + "t,System.Object[],a,1\n", "lost value"),
    "a stray quote": (
        "t.csv",
        HEADER.replace("wall_ms", "Notes") + 'q1,a,a,"why\nq2,b,x,no\nq3,c,x,12"\nq4,a,a,\n',
        "t.csv:2: a quote opens here and runs over later rows",
    ),
    "a stray quote in the first cell": ("t.csv", HEADER + '"q1,a,b,1\nq2",a,a,1\n', ":2: a quote"),
    "a stray quote over short rows": (
        "t.csv",
        HEADER.replace("wall_ms", "title").replace(",", ";") + 'q1;a;a;"why\nq2;b;x\nq3;c;x;12"\n',
        "t.csv:2: a quote",
    ),
    "two decimal marks": (
        "t.tsv",
        (HEADER + "t,a,a,830|5\nu,a,a,1.620\n").replace(",", "\t").replace("|", ","),
        "t.tsv:3: wall_ms: '1.620' may be a whole number",
    ),
    "empty": ("t.csv", "", "has no task"),
}


@pytest.mark.parametrize("fault", FILES)
def test_refused_by_name(write, navfit, fault):
    name, content, *words = FILES[fault]
    write(name, content)
    navfit("run", name).refused(*words)


def test_the_first_twenty_faults_come_together(write, navfit):
    write("t.csv", HEADER + "".join(f"t{n},a,a,-{n + 1}\n" for n in range(30)))
    result = navfit("run", "t.csv")
    result.refused("t.csv:2:", "t.csv:21:", "stopped after 20")
    assert "t.csv:22:" not in result.err


def test_faults_of_several_files_come_together(write, navfit):
    write("a.jsonl", ROW % -1), write("b.jsonl", OTHER + "{")
    navfit("run", "*.jsonl").refused("a.jsonl:1: wall_ms", "b.jsonl:2: is cut off")


def test_a_glob_that_matches_nothing(navfit):
    navfit("run", "runs/*.csv").refused("'runs/*.csv' matches no file")


def test_a_key_twice_in_the_config(write, suite):
    suite('path = "a"', 'path = "b"').refused("navfit.toml:4", "duplicate key")


def test_a_delimiter_is_one_character(write, suite):
    write("t.csv", HEADER)
    suite('path = "t.csv"', 'delimiter = "tab"').refused("navfit.toml:4: delimiter")


def test_parquet_without_its_extra_says_how_to_install_it(write, navfit, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    navfit("run", write("t.parquet", b"PAR1\x15")).refused("[parquet]")
