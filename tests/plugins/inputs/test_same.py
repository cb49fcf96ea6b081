"""An ordinary file reads as a clean one does."""

import csv
import gzip
import io
import json
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tomli_w
import yaml

from navfit_plugins.inputs import read_records


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def table(rows, delimiter=",", cell=json.dumps, number=str, header=str):
    def text(value):
        return cell(value) if isinstance(value, list) else number(value)

    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
    writer.writerows([map(header, rows[0]), *(map(text, row.values()) for row in rows)])
    return out.getvalue()


def parquet(rows):
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), out)
    return out.getvalue()


def pairs(rows):
    asked = ("task_id", "expected_artifacts")
    return [
        {"task": {k: r[k] for k in asked}, "packet": {k: r[k] for k in r if k not in asked}}
        for r in rows
    ]


TEXTS = {
    "t.jsonl": jsonl,
    "t.json": lambda rows: json.dumps(rows, indent=1, ensure_ascii=False) + "\n",
    "t.csv": table,
    "t.tsv": lambda rows: table(rows, "\t"),
    "t.toml": lambda rows: tomli_w.dumps({"task": [r | {"task_prompt": "?" * 99} for r in rows]}),
    "t.yaml": lambda rows: yaml.safe_dump(rows, allow_unicode=True),
}
SAVED = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", TEXTS)
def test_each_format_however_it_was_saved(write, navfit, rows, read_back, name, saved):
    path = write(name + ".gz" * (saved == "gzip"), SAVED[saved](TEXTS[name](rows)))
    assert read_back(navfit("run", path, "--json")) == rows


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_with_no_suffix_is_known_by_its_text(write, navfit, rows, read_back, name):
    assert read_back(navfit("run", write("data", TEXTS[name](rows)), "--json")) == rows


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", ["t.parquet", "data"])
def test_parquet(write, navfit, rows, read_back, name, pack):
    assert read_back(navfit("run", write(name, pack(parquet(rows))), "--json")) == rows


def test_parquet_maps_and_structs(write, navfit):
    grades = pa.array([[("a", 2), ("b", 0)]], pa.map_(pa.string(), pa.int8()))
    columns = {"id": [7], "gold": grades, "hits": [[{"path": "b"}, {"path": "a"}]]}
    pq.write_table(pa.table(columns), write("t.parquet", b""))
    fields = ["-ftask_id=id", "-fexpected_artifacts=gold", "-fselected_artifacts=hits.path"]
    assert navfit("run", "t.parquet", *fields, "-mRR", "--json").tasks["7"]["RR"] == 0.5


def test_gzipped_standard_input(navfit_process, rows, read_back):
    result = navfit_process("run", "-", "--json", input=gzip.compress(table(rows).encode()))
    assert read_back(result) == rows


def german(value):
    return (
        str(value).replace(".", ",")
        if isinstance(value, float)
        else str(value).upper()
        if isinstance(value, bool)
        else value
    )


def flattened(rows):
    side = lambda key: "task." if key in ("task_id", "expected_artifacts") else "packet."  # noqa: E731
    return table(rows, header=lambda key: side(key) + key)


FORMS = {
    "array in .jsonl": ("t.jsonl", TEXTS["t.json"]),
    "array on one line": ("t.jsonl", json.dumps),
    "lines in .json": ("t.json", jsonl),
    "pairs": ("t.jsonl", lambda rows: jsonl(pairs(rows))),
    "as jq prints": ("t.json", lambda rows: "\n".join(json.dumps(r, indent=2) for r in rows)),
    "joined files": ("t.jsonl", lambda rows: "".join("\ufeff" + jsonl([r]) for r in rows)),
    "wrapped": ("t.json", lambda rows: json.dumps({"version": 2, "data": rows})),
    "keyed by id": ("t.json", lambda rows: json.dumps({r.pop("task_id"): r for r in rows})),
    "a long first line": (
        "t.jsonl",
        lambda rs: jsonl(r | {"task_prompt": "x" * 70_000} for r in rs),
    ),
    "numbers as text": (
        "t.jsonl",
        lambda rows: jsonl(
            r | {"wall_ms": str(r["wall_ms"]), "timed_out": str(r["timed_out"]).upper()}
            for r in rows
        ),
    ),
    "ids as numbers": ("t.jsonl", lambda rows: jsonl(rows).replace('"7"', "7")),
    "lists as text": (
        "t.jsonl",
        lambda rs: jsonl(
            r | {"selected_artifacts": json.dumps(r["selected_artifacts"])} for r in rs
        ),
    ),
    "yaml documents": ("t.yml", yaml.safe_dump_all),
    "python lists": ("t.csv", lambda rows: table(rows, cell=repr)),
    "python tuples": ("t.csv", lambda rows: table(rows, cell=lambda ids: repr(tuple(ids)))),
    "numpy arrays": ("t.csv", lambda rs: table(rs, cell=lambda ids: repr(ids).replace(",", "\n"))),
    "a line an item": ("t.csv", lambda rows: table(rows, cell="\n".join)),
    "decimal commas": ("t.csv", lambda rows: table(rows, ";", number=german)),
    "sep line": ("t.csv", lambda rows: "sep=;\n" + table(rows, ";")),
    "title": ("t.csv", lambda rows: "Routes, as of May,,,\n,,,,\n" + table(rows)),
    "header case": (
        "t.csv",
        lambda rs: table(rs, header=lambda k: f" {k.title()}".replace("_", " ")),
    ),
    "camel case": ("t.csv", lambda rs: table(rs, header=lambda k: k.title().replace("_", ""))),
    "empty rows": ("t.csv", lambda rows: table(rows).replace("\n", "\n,,,,\n")),
    "pandas index": (
        "t.csv",
        lambda rows: table([{"": str(number)} | row for number, row in enumerate(rows)]),
    ),
    "header again": ("t.csv", lambda rows: table(rows[:1]) + table(rows[1:])),
    "fenced": ("t.csv", lambda rows: f"```csv\n{table(rows)}```\n"),
    "flattened pairs": ("t.csv", flattened),
}


@pytest.mark.parametrize("form", FORMS)
def test_other_ways_to_write_the_same_rows(write, navfit, rows, read_back, form):
    name, text = FORMS[form]
    result = navfit("run", write(name, text(json.loads(json.dumps(rows)))), "--json")
    assert (read_back(result), result.suite["warnings"]) == (rows, [])


def test_windows_1252_is_read_with_a_warning_until_it_is_named(write, suite, rows, read_back):
    write("t.csv", table(rows, ";", cell=repr, number=german).encode("cp1252"))
    guessed, named = suite('path = "t.csv"'), suite('path = "t.csv"', 'encoding = "cp1252"')
    assert read_back(guessed) == read_back(named) == rows
    assert "Windows-1252" in guessed.err and named.err == ""


def test_a_row_of_totals_is_left_out_with_a_warning(write, navfit, rows, read_back):
    result = navfit("run", write("t.csv", table(rows) + "Total,,,2453.5,\n"), "--json")
    assert read_back(result) == rows
    assert "t.csv:5 was taken for a sheet's totals" in result.err


@pytest.mark.parametrize("mark", [";", "|", ", ", " "])
def test_a_named_separator(write, suite, rows, read_back, mark):
    write("t.csv", table(rows, cell=mark.join))
    assert read_back(suite('path = "t.csv"', f'list_separator = "{mark[0]}"')) == rows


@pytest.mark.parametrize(
    ("delimiter", "cell", "option", "value"),
    [
        (";", "1,500", "", 1.5),
        (";", "1.234,5", "", 1234.5),
        (";", "1 234,5", "", 1234.5),
        (";", "0.125", "", 0.125),
        (";", "1.500", 'decimal = ","', 1500),
        (",", "1.500", "", 1.5),
        (",", "1,234.5", "", 1234.5),
        (",", "1,234,567", "", 1234567),
        (",", "1,500", 'decimal = "."', 1500),
        (",", "8.3E+02", "", 830),
        (",", "", "", None),
        (",", "#N/A", "", None),
    ],
)
def test_numbers_in_cells(write, suite, delimiter, cell, option, value):
    write("t.csv", table([{"task_id": "t", "expected_artifacts": "a", "wall_ms": cell}], delimiter))
    result = suite('path = "t.csv"', option)
    assert result.tasks["t"]["wall_ms"] == value


@pytest.mark.parametrize(
    ("cell", "ids"),
    [
        ("[slug]/page.tsx", ["[slug]/page.tsx"]),
        ("(auth)/login.tsx", ["(auth)/login.tsx"]),
        ("my notes.md", ["my notes.md"]),
        ("[1 2 3]", ["1", "2", "3"]),
        ("[np.str_('a'), np.str_('b')]", ["a", "b"]),
        (r"""["it's", 'a\\b', 'src\main.py']""", ["it's", r"a\b", r"src\main.py"]),
    ],
)
def test_what_a_list_cell_holds(write, navfit, cell, ids):
    write("t.csv", table([{"task_id": "t", "expected_artifacts": "a", "selected_artifacts": cell}]))
    assert navfit("run", "t.csv", "--json").tasks["t"]["selected_artifacts"] == ids


def test_yaml_guesses_no_type(write, navfit):
    ids = ["no", "on", "007", "0x1F", "1:30", "3.10", "1e3", "1_000", "2024-01-02", "12"]
    listed = ", ".join(ids)
    write("t.yaml", f"- task_id: NO\n  expected_artifacts: [{listed}]\n  wall_ms: 1.50\n")
    task = navfit("run", "t.yaml", "--json").tasks["NO"]
    assert (task["expected_artifacts"], task["wall_ms"]) == (ids, 1.5)


def test_yaml_aliases_and_merges(write, navfit):
    text = "- &a {task_id: a, expected_artifacts: &x [f], wall_ms: 5}\n"
    write("t.yaml", text + "- {<<: *a, task_id: b, selected_artifacts: *x}\n")
    task = navfit("run", "t.yaml", "--json").tasks["b"]
    assert (task["sufficiency_status"], task["wall_ms"]) == ("pass", 5)


@pytest.mark.parametrize(
    ("name", "dump"),
    [
        ("c.json", json.dumps),
        ("c.json.gz", lambda case: gzip.compress(json.dumps(case).encode())),
        ("c.toml", tomli_w.dumps),
        ("c.yaml", lambda case: yaml.safe_dump(case).replace("0.5", "0.50")),
    ],
)
def test_case_files(write, navfit, name, dump):
    task = {"task_id": "t", "expected_artifacts": ["a"]}
    benchmark = {"cases": [{"task": task, "packet": {"selected_artifacts": ["a", "b"]}}]}
    case = {"expected_summary": {"precision_at_packet": 0.5}, "benchmark": benchmark}
    result = navfit("run", write(name, dump(case)), "--json")
    (seen,) = result.suite["cases"]
    assert (result.status, seen["case_id"], seen["observed_ok"]) == (0, "c", True)


def test_a_row_that_mentions_cases_is_no_case_file(write, navfit, rows):
    write("t.jsonl", [rows[0] | {"meta": {"benchmark": {"cases": []}}}])
    result = navfit("run", "t.jsonl", "--json")
    assert (list(result.tasks), result.suite["cases"]) == (["café"], [])


def test_a_task_may_be_called_sum(write, navfit):
    write("t.csv", "task_id,expected_artifacts,selected_artifacts\nSum,add,\n")
    assert navfit("run", "t.csv", "--json").tasks["Sum"]["sufficiency_status"] == "fail"


@pytest.mark.parametrize(
    "note", ["one, two, three, four\nfive, six, seven, eight", "a\nb", "x,y\nz"]
)
def test_a_cell_of_several_lines_is_no_stray_quote(write, navfit, rows, read_back, note):
    for text in (
        table([r | {"Notes": note} for r in rows]),
        table([{"N": note} | r for r in rows]),
    ):
        assert read_back(navfit("run", write("t.csv", text), "--json")) == rows


def test_a_cell_may_be_long_and_the_hosts_cap_on_cells_stays(write, navfit, rows, read_back):
    before = csv.field_size_limit(1000)
    try:
        write("t.csv", table([row | {"task_prompt": "x" * 200_000} for row in rows]))
        assert read_back(navfit("run", "t.csv", "--json")) == rows
    finally:
        assert csv.field_size_limit(before) == 1000


@pytest.mark.parametrize(
    "text",
    [
        "qid,gold,hits\n1,a,a|b|c|d\n2,e,f|g|h|e\n",
        "qid\tgold\thits\n1\ta\ta,b,c,d\n2\te\tf,g,h,e\n",
        "Run of May, second try\nqid;gold;hits\n1;a;a,b\n2;e;f,e\n",
        "Run,,\nqid,gold,hits\n1,a,a;b;c;d;x\n2,e,f;g;h;e;x\n",
    ],
)
def test_the_header_shows_the_delimiter_whatever_the_cells_hold(write, source, text):
    records = read_records(write("t.csv", text), source())
    assert [(list(row), row["gold"]) for row, _ in records] == [
        (["qid", "gold", "hits"], gold) for gold in "ae"
    ]


@pytest.mark.parametrize(("separator", "ids"), [(",", ["a", "b"]), ("", ["a, b"])])
def test_a_named_separator_settles_text_in_a_typed_format(write, suite, separator, ids):
    write("t.jsonl", [{"task_id": "t", "expected_artifacts": "a, b", "selected_artifacts": []}])
    result = suite('path = "t.jsonl"', f'list_separator = "{separator}"')
    assert result.tasks["t"]["expected_artifacts"] == ids


def test_parquet_times_empty_maps_and_padded_objects(write, navfit):
    time = pa.timestamp("ns", "UTC")
    columns = {
        "task_id": ["q", "r"],
        "expected_artifacts": [{"a": 1}, {"b": 2}],
        "selected_artifacts": [{"a": 0.5, "x": 0.1}, {"y": 0.9, "b": 0.5}],
        "meta": pa.array([[], [("at", 1)]], pa.map_(pa.string(), time)),
        "logged": pa.array([1, 2**62], time),
        "spans": pa.array([[{"took": 1}], []], pa.list_(pa.struct({"took": pa.duration("ns")}))),
    }
    pq.write_table(pa.table(columns), write("t.parquet", b""))
    tasks = navfit("run", "t.parquet", "-mRR", "--json").tasks.values()
    assert [(task["expected_artifacts"], task["RR"]) for task in tasks] == [
        (["a"], 1),
        (["b"], 0.5),
    ]


def test_a_key_twice_in_a_parquet_map_is_refused(write, navfit):
    grades = pa.array([[("a", 2), ("a", 0)]], pa.map_(pa.string(), pa.int8()))
    columns = {"task_id": [7], "expected_artifacts": grades, "selected_artifacts": [["a"]]}
    pq.write_table(pa.table(columns), write("t.parquet", b""))
    navfit("run", "t.parquet").refused("row 1: expected_artifacts.a: duplicate key")


@pytest.mark.parametrize("options", [{}, {"use_dictionary": False, "compression": "zstd"}])
def test_parquet_rows_may_share_a_long_prompt(write, source, options):
    row = {"expected_artifacts": ["a"], "selected_artifacts": [], "task_prompt": "Find it. " * 2000}
    rows = [{"task_id": number} | row for number in range(2000)]
    pq.write_table(pa.Table.from_pylist(rows), path := write("t.parquet", b""), **options)
    assert path.stat().st_size * 500 < 2000 * len(row["task_prompt"])
    assert sum(1 for _ in read_records(path, source())) == 2000
