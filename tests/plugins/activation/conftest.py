import json
import shutil

import pytest
import tomli_w

from navfit_core import Harness


def _fixture(case_id="case", **fields):
    turns = {"turn": "a turn", "reminder_turn": "a reminder"}
    return {"case_id": case_id, **turns, "gold": ["g"], "expected_status": "resolved"} | fields


@pytest.fixture
def fixture():
    """A fixture that expects the page `g`, resolved."""
    return _fixture


@pytest.fixture
def judge():
    """The row of one packet; `amended` makes a column of those amendments, and gates on it."""

    def judge(packet, *amended, suite=None, **fields):
        keys = {"amendments": {"c": list(amended)}, "gate_column": "c"} if amended else {}
        harness = Harness(family="activation", **keys, **(suite or {}))
        return harness.evaluate(_fixture(**fields), packet).to_dict()

    return judge


@pytest.fixture
def run(write, navfit):
    """Runs a suite with these keys. A key of None is left out."""

    def run(*arguments, plugins=(), **keys):
        suite = {
            "name": "s",
            "family": "activation",
            "tasks": "fixtures.json",
            "packets": "packets",
        }
        suite |= {"metrics": ["o200k_base"]} | keys
        suite = {key: value for key, value in suite.items() if value is not None}
        write("navfit.toml", tomli_w.dumps({"plugins": plugins, "suite": [suite]}))
        return navfit(*(arguments or ["run", "--json"]))

    return run


@pytest.fixture
def example(root, write, tmp_path):
    """Copies the example to the working folder. `example(file, change)` edits one of its files."""
    shutil.copytree(root / "fixtures/activation", tmp_path, dirs_exist_ok=True)

    def edit(name, change):
        document = json.loads((tmp_path / name).read_text())
        change(document)
        write(name, document)

    return edit


@pytest.fixture
def pins():
    return {"manifest": "manifest.json", "binding": "binding.json"}
