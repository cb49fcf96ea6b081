"""Catalogs against the two reports that Vitest 4.1.12 wrote for the example."""

import hashlib
import subprocess

import pytest

pytestmark = pytest.mark.usefixtures("example")

REPORT = "vitest/report.json"
SUITE = {"tasks": "vitest/catalog.json", "packets": REPORT, "root": "/repo", "budgets": None}
HOURS, RANKING = "tests/hours.test.js", "tests/ranking.test.js"


def test_counts_and_digests_are_kept_and_names_are_not(run):
    result = run(**SUITE)
    statuses = [row["status"] for row in result.tasks.values()]
    assert (result.status, statuses) == (0, ["passed", "known-gap", "unavailable"])
    names = [b"ranking puts the nearer branch first", b"ranking keeps an empty list empty"]
    tests = result.tasks["nearer-branch-first"]["tests"]
    assert tests["passed"] == 2
    assert tests["name_digests"] == sorted(hashlib.sha256(name).hexdigest() for name in names)
    assert "empty list" not in result.out and "ignores case" not in result.out


@pytest.mark.parametrize(
    ("entry", "status", "fails_run"),
    [
        ({"suite": RANKING}, "passed", False),
        ({"suite": HOURS, "assertions": ["opening hours"]}, "passed", False),
        ({"suite": HOURS}, "failed", True),
        (
            {"suite": HOURS, "assertions": ["closed shop", "nothing"], "knownGap": "a"},
            "failed",
            True,
        ),
        ({"suite": "tests/tiles.test.js"}, "failed", True),
        ({"suite": HOURS, "assertions": ["holidays"]}, "unavailable", True),
        ({"suite": HOURS, "assertions": ["summer"], "knownGap": "a"}, "unavailable", True),
        ({"suite": HOURS, "assertions": ["opening hours", "nothing"]}, "unavailable", True),
        ({"suite": "ranking.test.js"}, "unavailable", True),
        ({"suite": RANKING, "knownGap": "a"}, "known-gap", False),
        ({"owner": "anyone"}, "unavailable", False),
    ],
)
def test_an_entrys_status(run, write, entry, status, fails_run):
    write("catalog.json", [{"id": "e", "layer": "data"} | entry])
    result = run(**SUITE | {"tasks": "catalog.json", "packets": "vitest/report-failed.json"})
    assert (result.tasks["e"]["status"], result.tasks["e"]["fails_run"]) == (status, fails_run)
    assert result.status == 1  # Vitest's own run failed
    for leak in ("AssertionError", "closed shop", "no-such-module", "/repo/"):
        assert leak not in result.out + result.err


def test_an_empty_or_absent_report_is_named(run, write):
    write(REPORT, "")
    run(**SUITE).refused(REPORT)
    run(**SUITE | {"packets": None}).refused("--reporter=json")


def test_the_wrong_root_is_named(run):
    result = run(**SUITE | {"root": None})
    assert result.status == 1
    assert "`root`" in result.suite["warnings"][0]


@pytest.mark.parametrize(
    ("file", "changes", "words"),
    [
        (REPORT, {"success": ...}, "success: is required"),
        (REPORT, {"testResults.0.status": "skipped"}, "status: expected one of"),
        (REPORT, {"testResults.0.assertionResults.0.status": "ok"}, "status: expected one of"),
        ("vitest/catalog.json", {"1.id": "nearer-branch-first"}, "is also the id"),
        ("vitest/catalog.json", {"0.assertions": [""]}, "assertions[0]"),
        ("vitest/catalog.json", {"0.layer": ...}, "layer: is required"),
    ],
)
def test_bad_input(run, edit, file, changes, words):
    edit(file, changes)
    run(**SUITE).refused(file, words)


@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_passed_before_and_anything_else_now_regresses(run, against, write, edit, status):
    write("before.json", run(**SUITE).out)
    edit(REPORT, {"testResults.0.assertionResults.0.status": status})
    result = against(**SUITE)
    regressions = result.suite["comparison"]["details"]["regressions"]
    assert (result.status, regressions) == (1, ["nearer-branch-first"])


@pytest.mark.parametrize(
    ("file", "changes", "status"),
    [
        (REPORT, {"testResults.0.assertionResults.0": ...}, 1),
        ("vitest/catalog.json", {"0.note": "new"}, 0),
    ],
)
def test_a_test_may_not_vanish_and_a_note_may_change(
    run, against, write, edit, file, changes, status
):
    write("before.json", run(**SUITE).out)
    edit(file, changes)
    assert against(**SUITE).status == status


def test_app_only_needs_the_same_fingerprints_and_two_clean_trees(run, against, write):
    suite = SUITE | {"fingerprint": ["vitest/tests/*.js"]}

    def commit():
        git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
        for command in (["init"], ["add", "vitest", "app.js"], ["commit", "-m", "step"]):
            subprocess.run([*git, *command], check=True, capture_output=True)

    def compared():
        result = against(**suite)
        details = result.suite["comparison"]["details"]
        return result.status, details["changedInputs"], details["appOnlyComparison"]

    write("app.js", "1")
    commit()
    write("before.json", run(**suite).out)
    write("app.js", "2")
    assert compared() == (0, [], False)
    commit()
    assert compared() == (0, [], True)
    write(f"vitest/{HOURS}", "")
    commit()
    assert compared() == (0, [f"vitest/{HOURS}"], False)
    run(**SUITE, fingerprint=["none/*.js"]).refused("matches no file")
