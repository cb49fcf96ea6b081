"""Whole runs over the example: gates, baselines and bad input."""

import json
from pathlib import Path

import pytest

from navfit_core import Harness

pytestmark = pytest.mark.usefixtures("example")

SECRET = "sk-pasted-by-mistake"
TERN = "shops/tern-books/normalization"
RIGHT = {"label": "Tern Books", "coordinates": [-20.5, 48.25], "closed": False}
CAFE = RIGHT | {"label": "Café"}


def test_the_example_passes_and_catches_every_defect(navfit):
    assert navfit("run").status == 0
    plantings = navfit("selftest", "--json").json
    caught = {each["defect"] for each in plantings if each["outcome"] == "caught"}
    assert caught == {each["defect"] for each in plantings}
    assert len(caught) == 14


def test_an_unobserved_layer_fails_only_where_it_is_required(run):
    result = run()
    assert (result.status, result.suite["summary"]["sufficiency_unavailable_count"]) == (0, 10)
    assert run(require=["shops/tern-books/runtime"]).status == 1
    run(require=["shops/tern-books"]).refused("require: no task")


def test_bounds_for_each_layer(run, edit):
    edit("manifest.json", {"observations.2.results": [CAFE, RIGHT]})
    summary = run().suite["summary"]
    assert (summary["normalization/RR"], summary["normalization/Success@1"]) == (0.5, 0)
    assert (summary["data/RR"], summary["presentation/RR"]) == (1, None)
    bounds = [{"normalization/RR": 0.5}, {"normalization/RR": 0.51}, {"runtime/RR": 0}]
    assert [run(gate={"min": bound}).status for bound in bounds] == [0, 1, 1]


def test_nothing_but_an_unmeasured_view_is_no_pass(run, edit):
    view = json.loads(Path("manifest.json").read_text())["observations"][4]
    edit("manifest.json", {"observations": [view], "observations.0.measurements.overlaps": None})
    result = run()
    assert (result.status, result.json["verdict"]) == (0, "measured")


def test_the_prefix_and_the_sources_are_settable(run, edit):
    assert run(browsing_prefix="shops/").tasks[TERN]["firstRank"] is None
    edit("manifest.json", {"context.sources.overture": ...})
    assert run(sources=["osm"]).status == 0


def test_a_cases_own_budget_wins_and_one_given_nowhere_is_refused(run, edit, budgets):
    edit("cases.json", {"0.budgets": {"warmLatencyMs": 84}})
    assert run().tasks[TERN]["reasons"] == ["latencyMs"]
    del budgets["maxRank"]
    run(budgets=budgets).refused("cases.json:", "lacks maxRank")


def test_explain_gives_the_nearest_namesake(run):
    out = run("explain", TERN, packets="manifest-regressed.json").out
    assert "'Tern Books', 925.9 m away" in " ".join(out.split())
    assert "synthetic" in out


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"token": SECRET}, "token: unknown key"),
        ({"context.provider.key": SECRET}, "context.provider.key: unknown key"),
        ({"context.sources.other": {"value": SECRET, "reason": None}}, "other: unknown key"),
        ({"context.sources.osm": ...}, "sources.osm: is required"),
        ({"observations.0.measurements.overlaps": ...}, "overlaps: is required"),
        ({"context.style.reason": ...}, "style.reason: is required"),
        ({"version": 2}, "version: expected one of 1"),
        ({"version": True}, "version: expected one of 1"),
        ({"assessedAt": SECRET}, "assessedAt: expected an ISO 8601"),
        ({"assessedAt": "2026-02-30"}, "assessedAt: expected an ISO 8601"),
        ({"assessor": SECRET * 25}, "assessor: expected text of 1 to 499"),
        ({"assessor": ""}, "assessor: expected text of 1 to 499"),
        ({"observations.0.caseId": SECRET}, "observations[0].caseId: is not a case"),
        ({"context.queryOrder.0": SECRET}, "queryOrder[0]: is not a case"),
        ({"observations.1.layer": "data", "observations.1.stage": "source"}, "observations[0];"),
        ({"observations.0.stage": "final-ui"}, "the stage must be source"),
        ({"observations.0.stage": SECRET}, "the stage must be source"),
        ({"observations.0.kind": SECRET}, "kind: expected one of"),
        ({"observations.0.results.0.coordinates.0": 180.1}, "coordinates[0]: expected a longitude"),
        ({"observations.0.results.0.coordinates.1": -90.1}, "coordinates[1]: expected a latitude"),
        ({"observations.0.results.0.closed": "false"}, "closed: expected true or false"),
        ({"observations.0.measurements.requests": 0.5}, "requests: expected a whole number"),
        ({"observations.0.measurements.requests": True}, "requests: expected a number"),
        ({"observations.0.measurements.latencyMs": SECRET}, "latencyMs: expected a number"),
        ({"observations.0.measurements.latencyMs": float("nan")}, "latencyMs: expected a finite"),
        ({"context.configuration.theme": ["dark"]}, "theme: expected one of"),
        ({"context.configuration.dpr": 0}, "dpr: expected a number above 0"),
        ({"context.style.reason": SECRET}, "context.style: give a value, or the reason"),
        ({"context.style.value": None}, "context.style: give a value, or the reason"),
        ({"context.cacheIsolation": "shared"}, "observations[2].cache: must be uncontrolled"),
        ({"observations": []}, "has no observation"),
    ],
)
def test_a_bad_manifest_is_refused_without_its_value(run, edit, changes, words):
    edit("manifest.json", changes)
    result = run()
    result.refused("manifest.json", words)
    assert SECRET not in result.err


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"1.id": "shops/tern-books"}, "is also the id of"),
        ({"0.entities.0.radiusMeters": 0}, "radiusMeters: expected a number above 0"),
        ({"0.entities.0.label": " "}, "label: expected a name that is not blank"),
        ({"0.entities.0.disposition": "optional"}, "disposition: expected one of"),
        ({"0.entities.0.alias": []}, "did you mean 'aliases'"),
        ({"0.center": [48, 200]}, "center[1]: expected a latitude"),
        ({"0.entities": ...}, "entities: is required"),
    ],
)
def test_a_bad_case(run, edit, changes, words):
    edit("cases.json", changes)
    run().refused("cases.json:", words)


def test_a_label_that_misses_by_a_no_break_space_is_pointed_out(run, edit):
    assert run().suite["warnings"] == []
    row = {"label": "Tide\xa0Baths", "coordinates": [-20.503, 48.248], "closed": False}
    edit("manifest.json", {"observations.3.results": [row]})
    (warning,) = run().suite["warnings"]
    assert "'Tide Baths' in row 1 of shops/tide-baths/presentation" in warning


def test_an_empty_file_of_cases_is_named(run, write):
    write("cases.json", [])
    run().refused("cases.json", "has no case")


def test_no_manifest_and_no_baseline_is_refused(run):
    run(packets=None).refused("nothing to evaluate")


class TestBaseline:
    @pytest.fixture(autouse=True)
    def before(self, example, run, write):
        write("before.json", run().out)

    @pytest.mark.parametrize(
        ("changes", "regressions", "moved"),
        [
            ({}, [], []),
            ({"observations.2.measurements.requests": None}, [TERN], ["requests"]),
            ({"observations.2.measurements.requests": 3}, [TERN], ["requests"]),
            ({"observations.2": ...}, [TERN], []),
            ({"observations.2.stage": "client-ranking"}, [TERN], []),
            (
                {
                    "observations.2.measurements.latencyMs": None,
                    "observations.4.measurements.overlaps": None,
                },
                [TERN, "browsing/harbour/presentation"],
                ["latencyMs", "overlaps"],
            ),
        ],
    )
    def test_only_regressions_gate(self, against, edit, changes, regressions, moved):
        edit("manifest.json", changes)
        result = against()
        details = result.suite["comparison"]["details"]
        assert (result.status, details["regressions"]) == (int(bool(regressions)), regressions)
        assert [change["metric"] for change in details["changes"]] == moved

    def test_with_no_manifest_all_that_passed_regresses(self, against):
        result = against(packets=None)
        assert (result.status, len(result.suite["comparison"]["details"]["regressions"])) == (1, 5)

    @pytest.mark.parametrize(
        ("changes", "changed"),
        [
            ({"observations.2.results": [RIGHT]}, {}),
            (
                {"observations.0.results": [RIGHT]},
                {"changedProviderInputs": ["shops/tern-books/data"]},
            ),
            ({"context.region": "elsewhere"}, {"contextChanged": True}),
            ({"observations.0.kind": "live"}, {"captureConditionsChanged": True}),
        ],
    )
    def test_changed_conditions_are_shown_and_do_not_gate(self, against, edit, changes, changed):
        edit("manifest.json", changes)
        result = against()
        details = result.suite["comparison"]["details"]
        assert (result.status, {key: v for key, v in details.items() if v}) == (0, changed)

    def test_a_lower_rank_is_a_fall_in_the_figures(self, against, edit):
        edit("manifest.json", {"observations.2.results": [CAFE, RIGHT]})
        result = against()
        assert (result.status, result.suite["comparison"]["details"]["regressions"]) == (1, [])
        assert result.suite["checks"][-1]["name"].startswith("tolerance:")

    @pytest.mark.parametrize(
        ("change", "regressions"),
        [
            ({}, []),
            ({"observations.2.measurements.requests": 3}, [TERN]),
            ({"observations.2.stage": "client-ranking"}, [TERN]),
            ({"observations.2": ...}, [TERN]),
        ],
    )
    def test_a_known_failure_is_excused_until_it_grows_or_its_evidence_goes(
        self, run, against, edit, write, navfit, change, regressions
    ):
        edit("manifest.json", {"observations.2.results": []})
        write("before.json", run().out)
        edit("manifest.json", change)
        result = against()
        assert result.suite["comparison"]["details"]["regressions"] == regressions
        assert result.status == navfit("compare", "before.json", "s").status == len(regressions)

    @pytest.mark.parametrize(
        "changes",
        [{"suites.0.tasks.2.recall": 0}, {"suites.0.tasks.2.sufficiency_status": "fail"}],
    )
    def test_an_altered_baseline(self, against, edit, changes):
        edit("before.json", changes)
        against().refused("edited or damaged")

    @pytest.mark.parametrize(
        "changes", [{"0.entities.0.radiusMeters": 81}, {"0.budgets": {"maxRank": 9}}]
    )
    def test_an_edited_case_is_still_compared(self, against, edit, changes):
        edit("cases.json", changes)
        result = against()
        assert (result.status, result.suite["comparison"]["counts"]["redefined"]) == (0, 5)

    def test_other_budgets_are_incompatible_and_another_require_is_not(self, against, budgets):
        against(budgets=budgets | {"maxRank": 9}).refused("budgets")
        assert against(require=[TERN]).status == 0

    @pytest.mark.parametrize("file", ["before.json", "cases.json", "manifest.json"])
    def test_key_order_is_no_difference(self, against, write, file):
        write(file, json.dumps(json.loads(Path(file).read_text()), sort_keys=True))
        result = against()
        assert (result.status, result.suite["comparison"]["counts"]) == (0, {"same": 15})


def test_the_overview_is_a_grid_of_cases_by_layer(run):
    run(packets="manifest-regressed.json")
    (suite,) = Harness.from_config("navfit.toml").run().suites
    lines = suite.view.overview(suite).findall(".//tbody/tr")
    assert [len(line) for line in lines] == [6] * 3
    assert [cell.get("class") for cell in lines[0][1:]] == [
        "pass",
        "pass",
        "fail",
        "muted",
        "muted",
    ]
    assert "synthetic" in "".join(lines[0][3].itertext())


def test_a_fingerprint_ignores_the_line_ends_of_text_alone(example, run, write):
    for name, content in {"lf": b"a\n", "crlf": b"a\r\n", "b1": b"\0\n", "b2": b"\0\r\n"}.items():
        write(name, content)
    prints = run(fingerprint=["lf", "crlf", "b1", "b2"]).suite["details"]["fingerprints"]
    assert prints["lf"] == prints["crlf"]
    assert prints["b1"] != prints["b2"]
