import os
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def run_pytest(write):
    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "-p", "navfit", "-v", "-rx", *arguments]
        env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"}
        done = subprocess.run(command, capture_output=True, text=True, env=env)
        return done.returncode, done.stdout + done.stderr

    return run


def test_each_task_is_a_test_and_accepted_debt_is_expected(mixed, navfit, run_pytest):
    status, out = run_pytest("--navfit", "navfit.toml")
    assert status == navfit("run").status == 1
    assert "navfit.toml::search::tasks::miss FAILED" in out and "3 failed, 2 passed" in out
    assert "prompt: find the cache" in out
    navfit("accept")
    status, out = run_pytest("--navfit", "navfit.toml")
    assert status == navfit("run").status == 0
    assert "search::tasks::miss XFAIL" in out and "4 passed, 2 xfailed" in out


def test_a_bound_fails_though_every_task_passes(project, trial, write, run_pytest):
    project([trial("t", wall_ms=900)], "gate = { max = { p95_wall_ms = 100 } }")
    write("tests/test_own.py", "def test_own(): assert 1")
    status, out = run_pytest("--navfit", "navfit.toml", "tests")
    assert status == 1 and "1 failed, 3 passed" in out and "p95_wall_ms" in out


def test_a_baseline_excuses_what_it_had(changed, run_pytest):
    status, out = run_pytest("--navfit=navfit.toml", "--navfit-baseline=before.json", "-k", "tasks")
    assert status == 1
    assert "::known XFAIL" in out and "::absent FAILED" in out and "::broken FAILED" in out


def test_planted_cases_are_the_tests(root, write, run_pytest):
    shutil.copy(root / "fixtures/cases/missing_stable_id_rejected.json", ".")
    write("navfit.toml", '[[suite]]\nname = "contract"\npath = "*.json"')
    status, out = run_pytest("--navfit", "navfit.toml")
    assert status == 0 and "contract::cases::missing_stable_id_rejected PASSED" in out


def test_bad_input_is_exit_2(mixed, write, run_pytest):
    write("trials.jsonl", "{")
    status, out = run_pytest("--navfit", "navfit.toml")
    assert status == 2 and "trials.jsonl:1" in out and "Traceback" not in out


def test_hostile_text_stays_text(hostile, hostile_shown, run_pytest):
    status, out = run_pytest("--navfit", "navfit.toml")
    assert status == 1 and f"prompt: {hostile_shown}" in out
    assert "\x1b" not in out and "\0" not in out


def test_without_the_flag_navfit_is_not_imported(write, run_pytest):
    write(
        "test_own.py",
        "import sys\n"
        "def test_modules():\n"
        "    assert 'navfit_plugins.sinks.pytest_plugin' in sys.modules\n"
        "    assert not {'navfit_core', 'numpy', 'attrs'} & sys.modules.keys()\n",
    )
    status, out = run_pytest()
    assert status == 0, out


def test_the_sinks_load_no_template_engine_until_a_page_is_written():
    code = "import sys, navfit_plugins.sinks.plugin; sys.exit('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
