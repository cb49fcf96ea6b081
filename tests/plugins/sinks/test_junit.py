import attrs
import pytest
from junitparser import JUnitXml

from navfit_core import Report
from navfit_core.kit import Check
from navfit_plugins.sinks.junit import junit


def read():
    (suite,) = JUnitXml.fromfile("navfit-out/junit.xml")
    return suite, {case.name: case for case in suite}


def results(cases):
    return {name: [type(r).__name__ for r in case.result] for name, case in cases.items()}


def test_a_test_for_each_task_and_check(mixed, navfit):
    navfit("run", "--sink", "junit")
    suite, cases = read()
    assert (suite.name, suite.tests, suite.failures, suite.skipped) == ("search", 5, 3, 0)
    assert (cases["good"].classname, cases["good"].time) == ("search.tasks", 0.25)
    assert cases["slow"].is_passed
    (failure,) = cases["miss"].result
    assert (failure.type, failure.message) == ("missing_id", "missing a.py")
    assert "prompt: find the cache" in failure.text
    assert cases["tasks"].classname == "search.gate"


def test_only_regressions_fail_against_a_baseline(changed, navfit):
    navfit("run", "--baseline", "before.json", "--sink", "junit")
    assert results(read()[1]) == {
        "broken": ["Failure"],
        "known": ["Skipped"],
        "fixed1": [],
        "fixed2": [],
        "absent": ["Failure"],
        "tasks": ["Failure"],
        "baseline": ["Failure"],
    }


def test_a_rejected_negative_case_is_a_pass(root, navfit):
    case = root / "fixtures/cases/missing_stable_id_rejected.json"
    assert navfit("run", case, "--sink", "junit").status == 0
    assert results(read()[1]) == {"missing_stable_id_rejected": [], "cases": []}


@pytest.mark.parametrize(
    ("verdict", "result"), [("no_verdict", "Failure"), ("measured", "Skipped")]
)
def test_a_suite_that_was_not_judged_says_so(report, tmp_path, verdict, result):
    suite = attrs.evolve(report.suites[0], verdict=verdict, checks=[], tasks=[])
    if verdict == "no_verdict":
        suite = attrs.evolve(suite, checks=[Check("verdict", False, "cannot tell", undecided=True)])
    junit(Report([suite], {}), path=tmp_path / "navfit-out/junit.xml")
    assert results(read()[1]) == {"verdict": [result]}


def test_hostile_text_reads_back(hostile, hostile_shown, navfit):
    navfit("run", "--sink", "junit")
    suite, cases = read()
    (failure,) = cases[hostile_shown].result
    assert (suite.name, failure.message) == (hostile_shown, f"missing {hostile_shown}")
    assert f"prompt: {hostile_shown}" in failure.text
