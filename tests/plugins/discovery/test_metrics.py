"""One observation against one case."""

import hashlib
import math

import pytest

from navfit_core import Harness
from navfit_plugins.discovery.cases import definition_hash
from navfit_plugins.discovery.reading import distance_m

HERE, FAR = [10, 50], [10.1, 50]


def entity(label="Tern", **fields):
    described = {"address": "", "evidence": [], "judgment": ""}
    place = {"coordinates": HERE, "radiusMeters": 100, "disposition": "required"}
    return {"label": label, **place, **described} | fields


def row(label="Tern Books", at=HERE, closed=False):
    return {"label": label, "coordinates": at, "closed": closed}


@pytest.fixture
def judge(budgets):
    def judge(
        rows, entities=None, id="shop", layer="presentation", cache="cold", suite=None, **measured
    ):
        case = {"id": id, "query": "", "center": HERE, "zoom": 1, "assessor": "", "assessedAt": ""}
        observation = {
            "caseId": id,
            "layer": layer,
            "stage": {"presentation": "final-ui", "data": "source"}[layer],
            "kind": "synthetic",
            "cache": cache,
            "results": rows,
            "measurements": dict.fromkeys(["requests", "latencyMs", "usefulLabels", "overlaps"])
            | measured,
        }
        task = {"case": case | {"entities": entities or [entity()]}, "layer": layer}
        harness = Harness(family="discovery", budgets=budgets, **suite or {})
        return harness.evaluate(task, {"observation": observation}).to_dict()

    return judge


def test_distance_at_the_extremes():
    assert distance_m((0, 0), (0, 90)) == pytest.approx(6_371_000 * math.pi / 2)
    assert distance_m((-179.9995, 0), (179.9995, 0)) == pytest.approx(111.195, abs=1e-3)
    for latitude in range(90):
        antipodes = distance_m((0, latitude), (180, -latitude))
        assert antipodes == pytest.approx(6_371_000 * math.pi)


def test_the_radius_is_inclusive(judge):
    metres = distance_m(FAR, HERE)
    assert judge([row(at=FAR)], [entity(radiusMeters=metres)])["recall"] == 1
    assert judge([row(at=FAR)], [entity(radiusMeters=metres - 1e-6)])["recall"] == 0


@pytest.mark.parametrize(
    ("label", "shown", "recall"),
    [("Café", "THE CAFE\u0301", 1), ("Straße", "Strasse", 0), ("Tern Books", "Tern", 0)],
)
def test_labels_are_lower_cased_in_nfc_and_not_folded(judge, label, shown, recall):
    assert judge([row(shown)], [entity(label)])["recall"] == recall


def test_a_closed_row_has_no_rank_yet_holds_a_position_and_is_a_duplicate(judge):
    result = judge([row(closed=True), row()])
    assert (result["firstRank"], result["duplicates"], result["wrongBranch"]) == (2, 1, 0)
    assert judge([row(at=FAR, closed=True), row()])["wrongBranch"] == 1


def test_an_alias_matches_and_makes_no_wrong_branch(judge):
    result = judge([row("Bird", FAR), row("Bird")], [entity(aliases=["bird"])])
    assert (result["firstRank"], result["wrongBranch"], result["status"]) == (2, 0, "passed")


def test_one_row_may_match_several_entities_and_is_one_forbidden_hit(judge):
    assert judge([row()], [entity(), entity("Books")])["recall"] == 1
    excluded = [entity(label, disposition="excluded") for label in ("Tern", "Books")]
    assert judge([*[row("Café")] * 5, row()], excluded)["forbiddenHits"] == 1


def test_first_rank_is_of_the_first_required_entity(judge):
    entities = [entity("Gone", disposition="excluded"), entity("Baths"), entity()]
    result = judge([row()], entities)
    assert (result["firstRank"], result["recall"], result["RR"]) == (None, 0.5, 0)


def test_no_rows(judge):
    result = judge([])
    assert (result["recall"], result["firstRank"], result["wrongBranch"]) == (0, None, 0)


def test_a_map_view_has_no_order(judge):
    result = judge([*[row(at=FAR)] * 5, row()], id="browsing/a", layer="data", overlaps=9)
    assert (result["recall"], result["firstRank"], result["RR"]) == (1, None, None)
    assert (result["wrongBranch"], result["status"]) == (0, "passed")


@pytest.mark.parametrize(
    ("fields", "status", "broken"),
    [
        ({"latencyMs": 1500}, "passed", []),
        ({"latencyMs": 1501, "requests": 3}, "failed", ["requests", "latencyMs"]),
        ({"latencyMs": 1e6, "cache": "uncontrolled"}, "passed", []),
        ({"usefulLabels": 0, "overlaps": 9}, "passed", []),
        ({"id": "browsing/a", "usefulLabels": 2}, "unavailable", []),
        ({"id": "browsing/a", "overlaps": 0}, "unavailable", []),
        ({"id": "browsing/a", "overlaps": 1}, "failed", ["overlaps"]),
    ],
)
def test_measurements(judge, fields, status, broken):
    result = judge([row()], **fields)
    assert (result["status"], result["reasons"]) == (status, broken)


def test_the_definition_hash_is_of_what_javascript_writes():
    numbers = [15.0, -0.0, 100.0, 0.00001, 1e-7, 1e20, 1.5e21, -13.25, 3]
    text = '{"z":"ß\\n","a":[15,0,100,0.00001,1e-7,100000000000000000000,1.5e+21,-13.25,3]}'
    assert definition_hash({"z": "ß\n", "a": numbers}) == hashlib.sha256(text.encode()).hexdigest()


def test_no_choice_of_policies_passes_a_map_view_that_was_not_counted(judge):
    seen = judge([row()], id="browsing/quay", suite={"policies": ["usefulLabels", "overlaps"]})
    assert (seen["status"], seen["sufficiency_status"]) == ("unavailable", "unavailable")


@pytest.mark.parametrize(
    ("label", "shown", "recall"),
    [
        ("Tern Books", "Lantern Bookshop Car Park", 0),
        ("Spar", "Sparkasse", 0),
        ("Gate 1", "Gate 12", 0),
        ("Spar", "Sparkasse, by Spar", 1),
        ("Quirinus", "Quirinus-Münster", 1),
        ("東京", "東京駅", 1),
    ],
)
def test_a_label_matches_whole_words_unless_the_suite_says_substring(judge, label, shown, recall):
    assert judge([row(shown)], [entity(label)])["recall"] == recall
    assert judge([row(shown)], [entity(label)], suite={"label_match": "substring"})["recall"] == 1
