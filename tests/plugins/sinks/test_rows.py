import csv
import json
import shutil
import tracemalloc
from pathlib import Path

import attrs
import pytest

from navfit_core import Report, TaskResult
from navfit_plugins.sinks import junit
from navfit_plugins.sinks import tables as rows


def read_csv():
    with Path("navfit-out/tasks.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_jsonl():
    return [json.loads(line) for line in Path("navfit-out/tasks.jsonl").read_bytes().splitlines()]


def test_json_and_jsonl_hold_the_report_exactly(hostile, navfit):
    result = navfit("run", "--json", "--sink", "json", "--sink", "jsonl")
    assert Path("navfit-out/report.json").read_text(encoding="utf-8") == result.out
    assert read_jsonl() == [{"format": 2, "suite": hostile} | t for t in result.suite["tasks"]]
    assert read_jsonl()[0]["task_id"] == read_jsonl()[0]["task_prompt"] == hostile


def test_csv_has_a_row_for_each_task(mixed, navfit):
    navfit("run", "--sink", "csv")
    good, _, miss, _ = read_csv()
    assert (good["suite"], good["wall_ms"], good["scent_coverage"]) == ("search", "250", "")
    assert (good["fails_run"], miss["fails_run"]) == ("false", "true")
    assert json.loads(good["selected_artifacts"]) == ["b.py", "a.py"]


def test_hostile_text_is_no_formula(hostile, hostile_shown, navfit):
    navfit("run", "--sink", "csv")
    row = read_csv()[0]
    assert {row[n] for n in ("suite", "task_id", "task_prompt", "team")} == {f"'{hostile_shown}"}
    assert json.loads(row["expected_artifacts"]) == [hostile]
    assert not {0, 27} & set(Path("navfit-out/tasks.csv").read_bytes())


def test_csv_has_every_column_and_loses_no_label(report, tmp_path):
    texts = ["+1", "-1", "@A1", " =1", "\n=1", "＝1"]
    tasks = [{"task_id": text} for text in texts]
    tasks.append({"task_id": "a\nb", "=gain": -1.5, "suite": "mine", "ids": ["\x9b"]})
    suite = attrs.evolve(report.suites[0], tasks=tasks)
    rows.csv(Report([suite], {}), path=tmp_path / "navfit-out/tasks.csv")
    *guarded, last = read_csv()
    assert [row["task_id"] for row in guarded] == [
        "\n'=1" if text == "\n=1" else f"'{text}" for text in texts
    ]
    assert list(last.items())[1:] == [
        ("suite", "search"),
        ("task_id", "a\nb"),
        ("'=gain", "-1.5"),
        ("task.suite", "mine"),
        ("ids", '["\\u009b"]'),
    ]


@pytest.mark.parametrize("sink", [rows.jsonl, rows.csv, junit.junit])
def test_rows_are_not_kept(report, sink, tmp_path):
    (suite,) = report.suites
    row = suite.tasks[0]

    class Tasks:
        def __iter__(self):
            return (TaskResult(row | {"task_id": f"{n:020000}"}) for n in range(1500))

    tracemalloc.start()
    sink(Report([attrs.evolve(suite, tasks=Tasks())], {}), path=tmp_path / "out")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15_000_000 < 30_000_000 < (tmp_path / "out").stat().st_size


@pytest.mark.parametrize("text", ["x;=3+3", 'x;"=3+3', "x; @SUM(1)", "x\n=3+3", "x;;-3+3"])
@pytest.mark.parametrize("separator", [",", ";"])
def test_no_cell_is_a_formula_whichever_separator_splits_it(
    project, navfit, trial, text, separator
):
    project([trial("t", [text], task_prompt=text)])
    navfit("run", "--sink", "csv=t.csv")
    with Path("t.csv").open(newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip(' "').startswith(("=", "@", "-", "+"))]
    with Path("t.csv").open(newline="") as file:
        assert json.loads(next(csv.DictReader(file))["selected_artifacts"]) == [text]


def test_the_csv_of_a_comparison_has_before_after_and_the_change(changed, navfit):
    navfit("run", "--baseline", "before.json", "--sink", "csv=t.csv")
    names = ["baseline.change", "before.sufficiency_status"]
    names += [f"{part}recall_at_packet" for part in ("before.", "", "change.")]
    with Path("t.csv").open(newline="") as file:
        rows = {row["task_id"]: [row[name] for name in names] for row in csv.DictReader(file)}
    assert rows["broken"] == ["broken", "pass", "1.0", "0.0", "-1.0"]
    assert rows["fixed1"] == ["fixed", "fail", "0.0", "1.0", "1.0"]
    assert rows["known"] == ["same", "fail", "0.0", "0.0", "0.0"]


def test_a_long_command_in_a_trail_is_not_cut_inside_a_secret(root, navfit, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", token := "ghp_abcdefghijklmnopqrstuvwxyz0123456789")
    shutil.copytree(root / "fixtures/transcripts", Path(), dirs_exist_ok=True)
    log = Path("grep/lost-coupon.jsonl")
    log.write_text(log.read_text().replace("pytest -q", f"curl {'x' * 274} {token}"))
    navfit("run", "-s", "grep", "--sink", "jsonl=t.jsonl")
    written = Path("t.jsonl").read_text(encoding="utf-8")
    assert "curl xxx" in written and "ghp_a" not in written
