"""Runs the Action's own steps as a runner would, on a shallow clone of a pull request's merge."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from tests.repository import commit, git
from tests.rows import config, row

ROOT = Path(__file__).parent.parent
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"] if "run" in step}
GOOD, BAD = [row("t1"), row("t2", selected="z"), row("t,3%")], [row("t,3%", selected="z")]


class Step(NamedTuple):
    status: int
    log: str
    outputs: dict
    summary: str


def run_step(name, workspace, temp, context, **variables):
    temp.mkdir(exist_ok=True)
    defaults = {f"inputs.{key}": each["default"] for key, each in ACTION["inputs"].items()}
    context = defaults | {"runner.temp": str(temp)} | context

    def evaluated(hit):
        return next(filter(None, map(context.get, hit[1].split(" || "))), "")

    own = {key: re.sub(r"\$\{\{ (.*?) \}\}", evaluated, v) for key, v in STEPS[name]["env"].items()}
    files = {"GITHUB_OUTPUT": temp / "output", "GITHUB_STEP_SUMMARY": temp / "summary"}
    for file in files.values():
        file.write_text("")
    runner = {"GITHUB_ACTION_PATH": ROOT, "GITHUB_WORKSPACE": workspace, "RUNNER_TEMP": temp}
    done = subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]],
        cwd=workspace,
        env=os.environ | runner | files | own | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    output, summary = (file.read_text() for file in files.values())
    outputs = dict(line.split("=", 1) for line in output.splitlines())
    return Step(done.returncode, done.stdout, outputs, summary)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """A Python into which the first step installed navfit. It borrows the other libraries."""
    folder = tmp_path_factory.mktemp("runner")
    venv.create(folder / "env", symlinks=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": folder / "env"})
    borrowed = [path for path in sys.path if path.endswith("site-packages")]
    Path(packages, "borrowed.pth").write_text("\n".join(borrowed))
    python = str(folder / "env/bin/python")
    # Through the environment, pip reads this option's name as "build isolation".
    offline = {"PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_DEPS": "1", "PIP_IGNORE_INSTALLED": "1"}
    context = {"inputs.python": python, "inputs.extras": "http"}
    step = run_step("install", folder, folder / "temp", context, PIP_NO_COMPILE="0", **offline)
    assert step.status == 0, step.log
    assert re.fullmatch(r"\w{16}", step.outputs["kernels"])
    assert Path(packages, "navfit_plugins/route/kernels/ranked.py").stat().st_mtime == 10**9
    return python


@pytest.fixture
def pull_request(navfit, write, python, tmp_path_factory):
    """Commits the base. Gives the function that commits a change, and gates it."""
    git("init", "-q", "-b", "main")
    write("my evals/navfit.toml", config())
    write("my evals/rows.jsonl", GOOD)
    named = commit("Start")

    def gate(rows, *, accept=False, base_accepts=True, **inputs):
        if base_accepts:
            navfit("accept", "-c", "my evals/navfit.toml")
            commit("Gate")
        git("switch", "-qc", "change")
        write("my evals/rows.jsonl", rows)
        if accept:
            navfit("accept", "-c", "my evals/navfit.toml")
        commit("Change")
        git("switch", "-qc", "merge", "main")
        git("merge", "-q", "--no-ff", "change", "-m", "Merge")
        runner = tmp_path_factory.mktemp("job")
        git("clone", "-q", "--depth=1", Path.cwd().as_uri(), runner / "work")
        context = {f"inputs.{key}": value for key, value in inputs.items()} | {
            "inputs.python": python,
            "inputs.config": "my evals/navfit.toml",
            "github.event.pull_request.base.sha": named,
        }
        event = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_SHA": git("rev-parse", "HEAD")}
        return run_step("gate", runner / "work", runner / "temp", context, **event)

    return gate


def test_a_good_change_passes(pull_request):
    step = pull_request([*GOOD, row("t4")])
    assert (step.status, step.outputs["verdict"]) == (0, "pass"), step.log
    assert "::" not in step.log and "navfit: pass" in step.summary
    assert "Passed" in Path(step.outputs["reports"], "report.html").read_text()


@pytest.mark.parametrize("accept", [False, True], ids=["plainly", "accepting itself"])
def test_a_bad_change_fails_on_the_line_of_its_task(pull_request, accept):
    step = pull_request([*GOOD[:2], *BAD], accept=accept)
    assert (step.status, step.outputs["verdict"]) == (1, "fail"), step.log
    assert [line for line in step.log.splitlines() if line.startswith("::error file")] == [
        "::error file=my evals/rows.jsonl,line=3,title=s%3A t%2C3%25"
        "::missing_id: missing a (broken)"
    ]
    assert "1 broken" in step.summary


def test_a_regression_can_be_taken_on_purpose(pull_request):
    assert pull_request([*GOOD[:2], *BAD], accept=True, baseline="head").status == 0


def test_the_change_that_brings_the_first_baseline_is_held_to_it(pull_request):
    step = pull_request(GOOD, accept=True, base_accepts=False)
    assert step.status == 0, step.log
    assert "::warning title=navfit::The base has no" in step.log and "has no" in step.summary


def test_a_run_that_gates_nothing_fails(pull_request, write):
    write("my evals/navfit.toml", '[[suite]]\nname = "s"\ntasks = "qrels"\npackets = "run"')
    write("my evals/qrels", "1 0 a 1\n")
    write("my evals/run", "1 Q0 a 1 2 x\n")
    step = pull_request(GOOD, base_accepts=False)
    assert (step.status, step.outputs["verdict"]) == (1, "measured"), step.log


def test_bad_input_is_annotated(pull_request):
    step = pull_request("{")
    assert step.status == 2 and "::error title=navfit could not evaluate::" in step.log


def test_inputs_reach_the_scripts_only_through_the_environment():
    assert not any("${{" in step["run"] for step in STEPS.values())


def test_init_writes_the_workflow_of_the_manual(navfit, write, monkeypatch):
    git("init", "-q")
    assert "put a copy there" in navfit("init", "--ci", "github").out
    workflow = Path(".github/workflows/navfit.yml").absolute()
    assert workflow.read_text() in (ROOT / "docs/gate.md").read_text()
    navfit("init", "--ci", "github").refused("already exists")
    monkeypatch.chdir(write("evals/navfit.toml", "# mine").parent)
    assert navfit("init", "--ci", "github", "--force").status == 0
    assert Path("navfit.toml").read_text() == "# mine"
    step = yaml.safe_load(workflow.read_text())["jobs"]["gate"]["steps"][-1]
    assert step["with"] == {"config": "evals/navfit.toml"}


def test_actionlint_accepts_the_workflow_and_the_steps(navfit, write):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on the path")
    git("init", "-q")
    write("tools/navfit/action.yml", (ROOT / "action.yml").read_text())
    navfit("init", "--ci", "github")
    # actionlint reads an action's inputs and not its steps, so they are given as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    write(".github/workflows/steps.yml", yaml.safe_dump(steps))
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
