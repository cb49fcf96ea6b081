"""Debt that format 1 recorded has no `hits` or `amount`. It still excuses what it excused.

The files were written by version 0.1.0, from a task at each step of each family's small suite.
"""

import shutil
from pathlib import Path

import pytest

from tests.core.gate.worlds import WORLDS, config_of


@pytest.fixture(params=WORLDS, ids=lambda world: type(world).__name__)
def answer(request, write, tmp_path):
    world = request.param
    folder = Path(__file__).with_name("debt-format-1") / type(world).__name__.lower()
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    write("navfit.toml", config_of(world))
    levels = {f"t{step}": step for step in range(len(world.steps))}
    world.write(write, levels)
    return lambda **changed: world.write(write, levels | changed)


def test_the_ledger_and_the_report_each_excuse_it(navfit, answer):
    assert navfit("run").status == 0
    Path("navfit-debt.toml").unlink()
    assert navfit("run").status == 1
    result = navfit("run", "--baseline", "report.json", "--json")
    assert result.status == 0
    assert not [c for c in result.suite["comparison"]["changes"] if c["change"] != "moved"]


def test_they_excuse_no_new_failure(navfit, answer):
    answer(t0=2)
    assert navfit("run").status == navfit("run", "--baseline", "report.json").status == 1


def test_the_records_verify(navfit, answer):
    result = navfit("verify", "records")
    assert (result.status, result.out.count("matches")) == (0, 4), result.out


def test_accept_upgrades_the_ledger(navfit, answer):
    assert "(0 new" in navfit("accept").out
    assert "detailed" not in Path("navfit-debt.toml").read_text()
    assert navfit("run", "--no-baseline").status == 0
