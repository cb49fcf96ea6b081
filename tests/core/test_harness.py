import json
import re
import subprocess
import sys

import attrs
import numpy as np
import pytest

import navfit_stem_scent
from navfit_core import Harness, InputError
from navfit_plugins.route import RoutePacket, RouteTask
from tests.rows import config, row


def test_evaluate_needs_no_file_and_prints_nothing(write, tmp_path, capfd):
    result = Harness().evaluate(*row("t", "ab", wall_ms=3).values())
    assert (result.passed, bool(result), result["recall_at_packet"]) == (False, False, 0.5)
    assert json.loads(json.dumps(result.to_dict())) == result.to_dict()
    assert (capfd.readouterr(), list(tmp_path.iterdir())) == (("", ""), [])


def test_evaluate_gives_the_row_that_a_run_gives(navfit, write):
    pair = row("t", "ab", "xa", summary="s", wall_ms=2000)
    ran = navfit("run", write("rows.jsonl", [pair]), "-m", "RR", "--json").tasks["t"]
    assert Harness(metrics=["RR"]).evaluate(*pair.values()).to_dict() | {"fails_run": True} == ran


def test_evaluate_takes_attrs_objects_and_numpy_numbers():
    @attrs.frozen
    class Answer:
        selected_artifacts: list[str]
        wall_ms: float

    harness = Harness()
    assert harness.evaluate(RouteTask("t", ("a",)), RoutePacket(("a",)))
    assert harness.evaluate(RouteTask("t", ("a",)), Answer(["a"], np.float32(2)))["wall_ms"] == 2


def test_navfits_own_objects_are_checked_like_any_other():
    assert not Harness().evaluate(RouteTask("t", "ab"), RoutePacket(("a", "b")))
    with pytest.raises(InputError, match="wall_ms"):
        Harness().evaluate(RouteTask("t", ("a",)), RoutePacket(wall_ms=-1))


def test_meta_that_no_report_could_hold_is_refused():
    with pytest.raises(InputError):
        Harness().evaluate(*row("t", task={"meta": {"by": {(1, 2): 3}}}).values())


def test_no_packet_and_another_tasks_packet():
    task = row("t")["task"]
    assert Harness().evaluate(task, None)["sufficiency_failure_kind"] == "no_packet"
    with pytest.raises(InputError, match="answers 'u', not 't'"):
        Harness().evaluate(task, {"task_id": "u"})


def test_two_harnesses_do_not_see_each_other():
    Harness(plugins=[navfit_stem_scent], extra_policies=["stem_scent"]).evaluate(*row("t").values())
    with pytest.raises(InputError, match="unknown policy"):
        Harness(extra_policies=["stem_scent"]).evaluate(*row("t").values())


def test_an_unknown_keyword_lists_the_choices():
    with pytest.raises(InputError, match="did you mean 'metrics'"):
        Harness(metric=["RR"]).evaluate(*row("t").values())


def test_run_gives_the_command_lines_report_and_prints_nothing(navfit, root, capfd):
    report = Harness.from_config(root / "navfit.toml").run()
    assert capfd.readouterr() == ("", "")
    assert report.passed
    assert (
        report.to_dict()["suites"]
        == navfit("run", "-c", root / "navfit.toml", "--json").json["suites"]
    )
    tasks = report.suites[1].tasks
    assert [tasks[-1], *tasks[:2]] == [list(tasks)[index] for index in (7, 0, 1)]


def test_evaluate_uses_the_suite_that_is_named(root):
    harness = Harness.from_config(root / "navfit.toml")
    assert harness.evaluate(*row("t").values(), suite="search")
    with pytest.raises(InputError, match="contract, search"):
        harness.evaluate(*row("t").values())


def test_the_same_input_gives_the_same_bytes_and_says_nothing_of_the_machine(
    navfit_process, write, tmp_path
):
    write("rows.jsonl", [row("t", "abc"), row("u")])
    write("navfit.toml", config())
    texts = [navfit_process("run", "--json", env={"PYTHONHASHSEED": seed}).out for seed in "12"]
    assert len({re.sub('"created_at": .*', "", text) for text in texts}) == 1
    assert tmp_path.name not in texts[0]


def test_provenance_has_the_commit_and_whether_the_tree_is_dirty(navfit, write):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *identity, *arguments], text=True).strip()

    write("rows.jsonl", [row("t")])
    git("init", "-q")
    assert navfit("run", "rows.jsonl", "--json").json["provenance"]["git"] is None
    git("add", ".")
    git("commit", "-qm", "Add rows")
    for dirty in (False, True):
        state = navfit("run", "rows.jsonl", "--json").json["provenance"]["git"]
        assert state == {"commit": git("rev-parse", "HEAD"), "dirty": dirty}
        write("rows.jsonl", [row("u")])


def test_the_default_run_imports_nothing_heavy(root):
    command = [sys.executable, "-X", "importtime", "-m", "navfit_core", "run"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {
        "numba",
        "jinja2",
        "yaml",
        "pyarrow",
        "httpx2",
        "mcp",
        "asyncio",
        "pytest",
    }
