"""OpenMapX's reviewed cases and controls, read in place."""

import json

import pytest

from navfit_plugins.discovery.reading import distance_m

REWE = "business/rewe-invalidenstrasse"
LOST = f"{REWE}/normalization"
LAYERS = ["data", "provider", "normalization", "presentation", "runtime"]
HASH = "ee56f34187b97bd5f7f34dafcb8693ae1d4a6bfa754a027400dcdfa0a51f8a40"


@pytest.fixture
def load(shared):
    return lambda name: json.loads((shared("openmapx") / f"{name}.json").read_text())


@pytest.fixture
def suite(shared):
    folder = shared("openmapx")
    return lambda control: {
        "tasks": str(folder / "reviewed-cases.json"),
        "packets": str(folder / f"control-{control}.json"),
        "budgets": None,
    }


def counts(result):
    summary = result.suite["summary"]
    return [summary[f"sufficiency_{status}_count"] for status in ("pass", "fail", "unavailable")]


def moves(result):
    changes = result.suite["comparison"]["details"]["changes"]
    assert {(each["caseId"], each["layer"]) for each in changes} == {(REWE, "normalization")}
    return [(each["metric"], each["before"], each["after"]) for each in changes]


def test_the_controls(run, suite):
    before, after = run(**suite("before")), run(**suite("after"))
    assert (before.status, counts(before)) == (0, [4, 0, 41])
    assert (after.status, counts(after), after.tasks[LOST]["status"]) == (1, [3, 1, 41], "failed")
    assert before.suite["details"]["definitionHash"] == HASH


@pytest.fixture
def their_report(load):
    """control-before as OpenMapX reports it, with the results written out here."""
    cases, manifest = load("reviewed-cases"), load("control-before")
    results = [
        {key: each[key] for key in ("caseId", "layer", "stage", "kind", "cache")}
        | {
            "status": "passed",
            "metrics": {"recall": 1, "firstRank": 1 if each["caseId"] == REWE else None}
            | {"duplicates": 0, "wrongBranch": 0, "forbiddenHits": 0, **each["measurements"]},
        }
        for each in manifest["observations"]
    ]
    seen = [(each["caseId"], each["layer"]) for each in results]
    unavailable = [
        {"caseId": case["id"], "layer": layer}
        for case in cases
        for layer in LAYERS
        if (case["id"], layer) not in seen
    ]
    reviewed = {"version": 1, "definitionHash": HASH, "definitions": cases, "manifest": manifest}
    return {
        "protocolVersion": 2,
        "reviewed": reviewed | {"results": results, "unavailable": unavailable},
    }


@pytest.mark.parametrize("writer", ["navfit", "openmapx"])
def test_after_against_before_has_one_regression(run, against, suite, write, their_report, writer):
    write("before.json", run(**suite("before")).out if writer == "navfit" else their_report)
    result = against(**suite("after"))
    comparison = result.suite["comparison"]
    details = comparison["details"]
    assert (result.status, details["regressions"]) == (1, [LOST])
    assert [each["task_id"] for each in comparison["changes"]] == [LOST]
    assert moves(result) == [("recall", 1, 0), ("firstRank", 1, None), ("wrongBranch", 0, 1)]
    assert details["changedProviderInputs"] == []
    assert details["contextChanged"] is details["captureConditionsChanged"] is False


def test_before_against_after_has_none(run, against, suite, write):
    write("before.json", run(**suite("after")).out)
    result = against(**suite("before"))
    assert (result.status, result.suite["comparison"]["details"]["regressions"]) == (0, [])
    assert moves(result) == [("recall", 0, 1), ("firstRank", None, 1), ("wrongBranch", 1, 0)]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"reviewed.results.2.status": "failed"}, "status: does not follow"),
        ({"reviewed.results.2.metrics.recall": 0}, "recall: does not follow"),
        ({"reviewed.results.2.metrics.recall": True}, "recall: does not follow"),
        ({"reviewed.results.2": ...}, "was altered"),
        ({"reviewed.unavailable.0": ...}, "was altered"),
        ({"reviewed.manifest": None}, "was altered"),
        ({"reviewed.definitions.0.zoom": 3}, "was altered"),
        ({"reviewed.version": 2}, "version"),
        ({"reviewed": ...}, "reviewed: is required"),
        ({"protocolVersion": 1}, "incompatible"),
    ],
)
def test_an_altered_openmapx_baseline(against, suite, write, edit, their_report, changes, words):
    write("before.json", their_report)
    edit("before.json", changes)
    against(**suite("after")).refused("before.json", words)


def test_an_openmapx_baseline_with_no_manifest(against, suite, write, their_report, load):
    every = [{"caseId": c["id"], "layer": each} for c in load("reviewed-cases") for each in LAYERS]
    their_report["reviewed"].update(manifest=None, results=[], unavailable=every)
    write("before.json", their_report)
    assert [against(**suite(control)).status for control in ("before", "after")] == [0, 1]


@pytest.fixture
def observe(run, suite, load, write):
    """The row for these results, with each named by where it stands."""
    sites = {case["id"]: case["entities"][0] for case in load("reviewed-cases")}
    right, other = (
        load(f"control-{c}")["observations"][2]["results"][0] for c in ("before", "after")
    )
    assert round(distance_m(right["coordinates"], other["coordinates"]), 1) == 907.1

    def at(case_id, label, closed=False):
        return {"label": label, "coordinates": sites[case_id]["coordinates"], "closed": closed}

    rows = {
        "right": right,
        "other": other,
        "café": at(REWE, "Café"),
        "tenant": at("business/alexa-tenants", "MediaMarkt"),
        "open": at("business/sealife-closed", "SEA LIFE Berlin"),
        "closed": at("business/sealife-closed", "SEA LIFE Berlin", True),
    }

    def observe(case_id, names, warm_ms):
        manifest = load("control-before")
        observation = manifest["observations"][2]
        observation.update(caseId=case_id, results=[rows[name] for name in names], cache="warm")
        observation["measurements"]["latencyMs"] = warm_ms
        write("manifest.json", manifest)
        result = run(**suite("before") | {"packets": "manifest.json"})
        return result.tasks[f"{case_id}/normalization"]

    return observe


@pytest.mark.parametrize(
    ("case_id", "names", "warm_ms", "expected"),
    [
        (REWE, "right other", 2000, (1, 1, 0, 0, "passed")),
        (REWE, "other right", 10, (1, 2, 1, 0, "failed")),
        (REWE, "café café café right", 10, (0, 4, 0, 0, "failed")),
        (REWE, "right", 2001, (1, 1, 0, 0, "failed")),
        ("business/alexa-tenants", "tenant", 10, (0.5, 1, 0, 0, "failed")),
        ("business/sealife-closed", "open", 10, (None, None, 0, 1, "failed")),
        ("business/sealife-closed", "closed", 10, (None, None, 0, 0, "passed")),
        ("business/sealife-closed", "", 10, (None, None, 0, 0, "passed")),
    ],
)
def test_worked_examples(observe, case_id, names, warm_ms, expected):
    row = observe(case_id, names.split(), warm_ms)
    fields = ("recall", "firstRank", "wrongBranch", "forbiddenHits", "status")
    assert tuple(row[field] for field in fields) == expected
