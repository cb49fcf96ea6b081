import csv
import io
from pathlib import Path

import pytest

IDS = ["007", "=1+1", "'quoted", "1-2", "12345678901234567", "café", "a;=b", "42"]
TEXTS = ['=HYPERLINK("x")', "@SUM(A1)", "a;-2", "two\n+lines", 'plain, "quoted" é', "-", "x", "y"]
CONFIG = """
[[suite]]
name = "{0}"
tasks = "tasks.jsonl"
packets = "{0}.jsonl"
corpus = "corpus.jsonl"
metrics = ["P@8"]
gate.regression = "significant"
"""


@pytest.fixture(autouse=True)
def rows(write, navfit):
    """The sheet of four tasks, whose labels cover the old system's results alone."""
    grades = {"good": 1, "bad": 0}
    tasks = [
        {"task_id": f"0{n}", "task_prompt": "+ask", "expected_artifacts": grades} for n in range(4)
    ]
    write("tasks.jsonl", tasks)
    for name, ids in {"old": list(grades), "new": IDS}.items():
        write(f"{name}.jsonl", [{"task_id": f"0{n}", "selected_artifacts": ids} for n in range(4)])
    texts = dict(zip(IDS, TEXTS, strict=True)) | dict.fromkeys(grades, "known")
    write("corpus.jsonl", [{"id": id_, "text": text} for id_, text in texts.items()])
    write("navfit.toml", CONFIG.format("old") + CONFIG.format("new"))
    assert navfit("pool").out.startswith("pool.csv: 32 rows (32 new, 0 graded)")
    return read()


def read():
    with Path("pool.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(rows, encoding="utf-8", delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    Path("pool.csv").write_bytes(text.getvalue().encode(encoding))


def graded(rows, count, grade="1"):
    return [row | {"grade": grade} if at < count else row for at, row in enumerate(rows)]


@pytest.fixture
def compare(navfit):
    return lambda: navfit("compare", "old", "new", "--labels", "pool.csv", "--json")


def test_the_sheet_names_no_system_and_mixes_the_tasks(rows):
    assert list(rows[0]) == ["task_id", "task_prompt", "id", "text", "grade", "labelled_by"]
    assert len({row["task_id"] for row in rows[:8]}) > 2


def test_no_cell_is_a_formula_or_a_number_that_would_be_rewritten(rows):
    assert {row["id"]: row["text"] for row in rows} == {
        "'007": '\'=HYPERLINK("x")',
        "'=1+1": "'@SUM(A1)",
        "''quoted": "a;'-2",
        "'1-2": "two\n'+lines",
        "'12345678901234567": 'plain, "quoted" é',
        "café": "'-",
        "a;'=b": "x",
        "42": "y",
    }
    assert {row["task_prompt"] for row in rows} == {"'+ask"}


@pytest.mark.parametrize(
    ("encoding", "delimiter", "grade"),
    [
        ("utf-8", ",", "2"),
        ("cp1252", ";", "2,0"),
        ("utf-16", "\t", "2.0"),
        ("utf-8-sig", ";", " 2.00 "),
    ],
)
def test_the_sheet_survives_a_spreadsheet(rows, compare, navfit, encoding, delimiter, grade):
    rows = [{"Notes": "hm; é"} | row | {"labelled_by": "ann"} for row in graded(rows, 20, grade)]
    save(rows, encoding, delimiter)
    result = compare()
    assert result.suite["summary"]["P@8"] == 20 / 32
    assert result.suite["comparison"]["estimate"]["labelled"] == 20
    before = Path("pool.csv").read_bytes()
    assert "32 rows (0 new, 20 graded)" in navfit("pool").out
    assert Path("pool.csv").read_bytes() == before


def test_a_resorted_sheet_is_no_sample_until_it_is_put_back(rows, compare, navfit):
    save(sorted(graded(rows, 20), key=lambda row: row["task_id"]))
    result = compare()
    assert "no fair sample" in result.err
    assert result.suite["comparison"]["estimate"] is None
    assert result.suite["summary"]["P@8"] == 20 / 32
    navfit("pool")
    assert compare().suite["comparison"]["estimate"]["labelled"] == 20


def test_the_top_of_a_resorted_sheet_never_becomes_a_sample(rows, compare, navfit):
    save(graded(sorted(rows, key=lambda row: row["task_id"]), 16))
    navfit("pool")
    assert compare().suite["comparison"]["estimate"] is None


def test_grades_below_a_gap_are_known_and_no_sample(rows, compare):
    rows = graded(rows, 20)
    rows[12]["grade"] = ""
    save(rows)
    estimate = compare().suite["comparison"]["estimate"]
    assert (estimate["labelled"], estimate["unlabelled"]) == (12, 13)


def test_pooling_again_keeps_every_grade_and_column(rows, navfit, write):
    rows = [row | {"note": f"n{at}"} for at, row in enumerate(graded(rows, 5, "2.0"))]
    save(rows, "cp1252", ";")
    write("other.jsonl", [{"task_id": "00", "selected_artifacts": ["fresh", "42", "good"]}])
    result = navfit("pool", "--tasks", "tasks.jsonl", "other.jsonl")
    assert "33 rows (1 new, 5 graded)" in result.out
    assert [row for row in read() if row["id"] != "fresh"] == rows


def test_a_file_that_is_no_sheet_or_has_a_bad_grade_is_left_alone(rows, navfit, write):
    for content in ("a,b\n1,2\n", "a,b\n"):
        other = write("mine.csv", content)
        navfit("pool", "--out", "mine.csv").refused("mine.csv")
        assert other.read_text() == content
    save(graded(rows, 1, "yes"))
    before = Path("pool.csv").read_bytes()
    navfit("pool").refused("pool.csv:2", "'yes' is no grade")
    assert Path("pool.csv").read_bytes() == before


def test_a_conflict_is_an_input_error(rows, compare):
    save([*rows, rows[0] | {"id": "bad", "grade": "1"}])
    compare().refused("pool.csv:", "itself gives bad the grade 0")
    save([rows[0] | {"grade": "1"}, rows[0] | {"grade": "0"}])
    compare().refused("pool.csv:", "keep one")


def test_a_grade_for_no_task_is_not_dropped_in_silence(rows, compare):
    save([rows[0] | {"task_id": "0.0", "grade": "1"}])
    assert "1 grade for tasks that this suite lacks" in compare().err


def test_grades_are_counted_by_who_gave_them(rows, compare, navfit):
    names = ["ann", "a model", "a model", ""]
    save([row | {"grade": "0", "labelled_by": who} for row, who in zip(rows, names, strict=False)])
    assert compare().suite["details"]["grades_by"] == {"ann": 1, "a model": 2, "(unnamed)": 1}
    assert "2 by a model, 1 by ann" in navfit("run", "-s", "new", "--labels", "pool.csv").out
