import json
import shutil
from importlib.resources import files

import pytest
import tomli
from jsonschema import Draft202012Validator

from tests.released.record import SURFACE
from tests.released.schemas import schemas
from tests.released.surface import shown_in_manual, surface

RECORD = "run `python -m tests.released.record`"


def test_nothing_released_has_gone():
    assert set(SURFACE.read_text().splitlines()) - set(surface()) == set()


def test_what_the_manual_shows_is_recorded():
    assert set(shown_in_manual()) - set(SURFACE.read_text().splitlines()) == set(), RECORD


def shipped(name):
    schema = json.loads((files("navfit_plugins") / f"schemas/{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


@pytest.mark.parametrize("name", ["config", "case", "report"])
def test_the_shipped_schemas_are_current(name):
    assert shipped(name).schema == schemas()[name], RECORD


def test_the_examples_configs_fit_their_schema_and_a_typo_does_not(root):
    validator = shipped("config")
    for path in [root / "navfit.toml", *root.glob("fixtures/*/navfit.toml")]:
        validator.validate(tomli.loads(path.read_text()))
    assert not validator.is_valid({"suite": [{"name": "s", "metric": []}]})


def test_the_case_files_fit_their_schema_and_a_typo_does_not(root):
    validator, paths = shipped("case"), list(root.glob("fixtures/**/cases/*.json"))
    assert len(paths) > 9
    for path in paths:
        validator.validate(json.loads(path.read_text()))
    assert not validator.is_valid({"cases": [{"task": {"task_id": 1, "expected_artifact": []}}]})


@pytest.mark.parametrize(
    "example", ["search", "transcripts", "activation", "discovery", "trajectory", "terrain"]
)
def test_each_examples_report_fits_its_schema_and_passes_against_itself(
    navfit, write, root, tmp_path, example
):
    config = shutil.copytree(root / "fixtures" / example, tmp_path / example) / "navfit.toml"
    write("old.json", navfit("run", "-c", config, "--json").out)
    result = navfit("run", "-c", config, "--baseline", "old.json", "--json")
    assert result.status == 0
    shipped("report").validate(result.json)
