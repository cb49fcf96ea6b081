"""What a release wrote still opens. Samples are never edited; a new format gets a new folder."""

import json
import shutil
from pathlib import Path

import pytest

SAMPLES = sorted(Path(__file__).with_name("stored").iterdir())


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name, autouse=True)
def sample(request, write, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


def test_a_report_is_still_a_baseline(navfit):
    Path("navfit-debt.toml").unlink()
    assert navfit("run").status == 1
    result = navfit("run", "--baseline", "report.json", "--json")
    assert result.status == 0
    assert [suite["comparison"]["changes"] for suite in result.json["suites"]] == [[], []]


@pytest.mark.parametrize("family", ["activation", "discovery", "trajectory", "terrain"])
def test_each_familys_report_still_compares_and_draws(navfit, family):
    result = navfit("compare", f"{family}.json", f"{family}.json", "--sink", "html=page.html")
    assert result.status == 0
    (suite,) = json.loads(Path(f"{family}.json").read_text())["suites"]
    assert suite["tasks"][0]["task_id"] in Path("page.html").read_text()


def test_a_ledger_still_excuses_and_keeps_its_notes(navfit):
    ledger = navfit("run", "--suite", "recorded", "--json").suite["ledger"]
    assert ledger == {"accepted_count": 1, "paid": []}
    navfit("accept")
    assert 'reason = "needs a parser"' in Path("navfit-debt.toml").read_text()


def test_a_capture_still_scores(navfit):
    result = navfit("run", "--suite", "captured", "--json")
    assert [task["selected_artifacts"] for task in result.suite["tasks"]] == [["a.py"], ["b.py"]]


def test_records_still_verify_under_a_later_version(navfit, monkeypatch):
    monkeypatch.setattr("navfit_core.run.provenance.__version__", "99.0")
    result = navfit("verify", "records")
    assert (result.status, result.out.count("matches")) == (0, 4)
    assert "other versions" in result.err


def test_a_ledger_is_upgraded(navfit):
    assert "1 debt accepted (0 new" in navfit("accept", "-s", "recorded").out
    assert "format = 2" in Path("navfit-debt.toml").read_text()
    assert navfit("run", "-s", "recorded", "--no-baseline").status == 0


def test_an_edited_record_of_an_earlier_format_is_still_caught(navfit):
    path = Path("records/board.json")
    path.write_text(path.read_text().replace('_fail_count": 1', '_fail_count": 0'))
    result = navfit("verify", "records")
    assert result.status == 1 and "board.json: differs in" in result.out
