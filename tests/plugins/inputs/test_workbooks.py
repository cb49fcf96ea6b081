import datetime
import io
import re
import sys
import tomllib
import zipfile
from pathlib import Path

import openpyxl
import pytest

from navfit_core import Harness, InputError

HEADER = ["Task ID", "Expected artifacts", "Selected artifacts"]
ROWS = [[7, "a", "b\na"], [8, 12, "[11, 12]"]]
GOLD = [["Query ID", "Question", "Correct doc"], [7, "Who?", "a"], [8, "How?", 12]]
RUN = [["query_id", "doc_id", "score"], [7, "a", 1.234], [7, "b", 2], [8, 11, 0.5], [8, 12, 1e-5]]
NOTES = [["How to fill this in"], [], ["Owner", "Search team"], ["Ask before you add a row."]]


def book(change=None, **sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(made)
    made.save(data := io.BytesIO())
    return data.getvalue()


def hide_old(made):
    made["Old"].sheet_state = "hidden"


SAVED = {
    "plain": {"Sheet1": [HEADER, *ROWS]},
    "under a title": {"S": [["Routing check, May"], ["Owner", "Search"], [], HEADER, *ROWS]},
    "far down and to the right": {"S": [[]] * 40 + [[None, None, *r] for r in [HEADER, *ROWS]]},
    "empty rows": {"S": [HEADER, [], ROWS[0], [None, " "], ROWS[1], [], []]},
    "a header again, and a note": {"S": [HEADER, ROWS[0], HEADER, ROWS[1], ["# checked"]]},
    "columns of its owner's": {
        "S": [[*HEADER, "Notes", 2024], [*ROWS[0], "#REF!", "=1+1"], [*ROWS[1], True]]
    },
    "empty sheets": {"Sheet1": [], "Sheet2": [HEADER, *ROWS], "Sheet3": []},
    "a hidden sheet": {"Old": [HEADER, [1, "x", "x"]], "S": [HEADER, *ROWS], "change": hide_old},
    "a task merged over its rows": {
        "S": [
            [*HEADER, "rank"],
            [7, "a", "a", 2],
            [None, None, "b", 1],
            [8, 12, 12, 2],
            [None, None, 11, 1],
        ],
        "change": lambda made: [
            made["S"].merge_cells(cells) for cells in ("A2:A3", "B2:B3", "A4:A5", "B4:B5")
        ],
    },
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_sheet_is_read_as_people_save_it(write, navfit, saved):
    write("t.xlsx", book(**SAVED[saved]))
    for arguments in (["t.xlsx"], []):
        result = navfit("run", *arguments, "--json")
        assert (result.suite["summary"]["RR"], result.suite["warnings"]) == (0.5, [])
        assert [*result.tasks] == ["7", "8"]
        assert arguments == [] or navfit("init", "t.xlsx").status == 0


def test_dates_flags_and_numbers_become_the_text_that_they_show(write):
    ids = [datetime.date(2024, 1, 2), datetime.datetime(2024, 1, 2, 3, 4), "007", 7, 1.5, 10**14]
    rows = [[id_, "a", "a", 1.234, False] for id_ in ids]
    write("t.xlsx", book(S=[[*HEADER, "Wall ms", "Timed out"], *rows]))
    trials = list(Harness(path="t.xlsx").trials())
    texts = ["2024-01-02", "2024-01-02 03:04:00", "007", "7", "1.5", "100000000000000"]
    assert [trial.task.task_id for trial in trials] == texts
    assert {(t.packet.wall_ms, t.packet.timed_out) for t in trials} == {(1.234, False)}
    assert next(Harness(path="t.xlsx", decimal=",").trials()).packet.wall_ms == 1.234


def test_an_id_that_the_spreadsheet_rounded_gets_a_warning(write, navfit):
    write("t.xlsx", book(S=[HEADER, [1, 1234567890123456789, 1234567890123456788]]))
    warning, _ = navfit("run", "t.xlsx", "--json").suite["warnings"]
    assert "row 2" in warning and "save them as text" in warning


@pytest.mark.parametrize(
    ("cell", "words"),
    [("#REF!", "spreadsheet's error"), ("#N/A", "spreadsheet's error"), ("=B2", "no saved result")],
)
def test_a_lost_value_is_not_an_empty_cell(write, navfit, cell, words):
    write("t.xlsx", book(S=[[*HEADER, "Forbidden artifacts"], [], [*ROWS[0], cell]]))
    navfit("run", "t.xlsx").refused("t.xlsx, sheet 'S', row 3: forbidden_artifacts", words)


def rewritten(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    part = "xl/worksheets/sheet1.xml"
    parts[part], count = re.subn(old, new, parts[part])
    assert count
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def test_a_formula_gives_the_result_that_was_saved(write, navfit):
    data, cell = book(S=[HEADER, [7, "=X", "b\na"]]), rb'<c r="B2".*?</c>'
    write("t.xlsx", rewritten(data, cell, b'<c r="B2" t="str"><f>X</f><v>a</v></c>'))
    assert navfit("run", "t.xlsx", "--json").suite["summary"]["RR"] == 0.5
    write("t.xlsx", rewritten(data, cell, b'<c r="B2" t="e"><f>#REF!&amp;A1</f><v>#N/A</v></c>'))
    navfit("run", "t.xlsx").refused("row 2", "'#N/A' is a spreadsheet's error")


def test_several_sheets_need_a_name(write, navfit):
    write("t.xlsx", book(Notes=NOTES, May=[HEADER, *ROWS]))
    navfit("run", "t.xlsx").refused("'Notes'", "'May'", "sheet = ")
    assert len(list(Harness(path="t.xlsx", sheet="May").trials())) == 2
    with pytest.raises(InputError, match=r"sheet: t\.xlsx has no such sheet; did you mean 'May'"):
        list(Harness(path="t.xlsx", sheet="may").trials())
    write("t.csv", "task_id,expected_artifacts\n7,a\n")
    with pytest.raises(InputError, match=r"sheet: t\.csv is not a workbook"):
        list(Harness(tasks="t.csv", packets="t.xlsx", sheet="May").trials())


def test_init_makes_a_suite_of_each_sheet_of_results(write, navfit):
    best = [["Query ID", "Top results"], [8, 12], [7, "a"]]
    write("t.xlsx", book(Notes=NOTES, BM25=RUN, Gold=GOLD, Dense=best))
    assert "Leaving out the sheet 'Notes'" in navfit("init", "t.xlsx").out
    suites = navfit("run", "--json").json["suites"]
    assert {s["name"]: s["summary"]["RR"] for s in suites} == {"BM25": 0.5, "Dense": 1}
    assert navfit("init", "t.xlsx", "--force", "--sheet", "Gold", "--sheet", "Dense").status == 0
    (suite,) = tomllib.loads(Path("navfit.toml").read_text())["suite"]
    assert (suite["sheet"], suite["packet_sheet"]) == ("Gold", "Dense")
    navfit("init", "t.xlsx", "--force", "--sheet", "gold").refused("did you mean 'Gold'")


@pytest.mark.parametrize("results", ["t.xlsx", "run.txt"])
def test_judgements_in_a_workbook(write, navfit, results):
    judged = [["query_id", "doc_id", "relevance"], [7, "a", 1], [7, "b", 0], [8, 12, 2]]
    write("t.xlsx", book(Qrels=judged, **({"Run": RUN} if results == "t.xlsx" else {})))
    write("run.txt", "".join(f"{q} Q0 {doc} 0 {score} x\n" for q, doc, score in RUN[1:]))
    assert navfit("init", "t.xlsx", results).status == 0
    assert navfit("run", "--json").suite["summary"]["RR"] == 0.5
    keys = {"packet_sheet": "Run"} if results == "t.xlsx" else {}
    (suite,) = Harness(tasks="t.xlsx", packets=results, sheet="Qrels", **keys).run().suites
    assert suite.summary["AP"] == 0.5


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_long_sheet(write, navfit, jobs):
    write("t.xlsx", book(S=[HEADER, *([n, "a", "b\na"] for n in range(3100))]))
    result = navfit("run", "t.xlsx", "--json", "--jobs", jobs)
    assert (result.suite["summary"]["RR"], len(result.tasks)) == (0.5, 3100)


def test_a_damaged_or_huge_workbook_is_refused(write, navfit):
    data = book(S=[HEADER, *ROWS])
    far = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    for damaged, words in [
        (data[:-50], "is cut off"),
        (rewritten(data, rb"</row>.*", b"<c"), "not a valid"),
        (rewritten(data, b"</sheetData>", far), "column XFD and row 1048576"),
        (rewritten(data, b"</sheetData>", b" " * 20_000_000 + b"</sheetData>"), "`growth`"),
    ]:
        navfit("run", write("t.xlsx", damaged)).refused("t.xlsx", words)


def test_without_the_extra_it_says_what_to_install(write, navfit, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    write("t.xlsx", book(S=[HEADER, *ROWS]))
    navfit("run", "t.xlsx").refused("python_calamine", "[xlsx]")
    navfit("init", "t.xlsx").refused("python_calamine", "[xlsx]")
