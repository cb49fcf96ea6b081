import math

import numpy as np
import pytest
from pytest import approx

from navfit_core import Policy, hookimpl

ERRAND = "Go to the chair, take the path between the two columns and stop at the table"
AVOID = "Go to the chair and stop at the table, avoiding the path near the "
T = [[0, 0], [0, 4], [8, 4]]


def kinds(row):
    return [(finding["kind"], finding["status"]) for finding in row["findings"]]


@pytest.mark.parametrize(
    ("track", "score", "proxy", "steps"),
    [
        (T, 6, 6, ["in_order", "in_order", "in_order"]),
        (T[::-1], 4, 4, ["in_order", "out_of_order", "not_stopped"]),
        ([*T, [8, 0]], 5, 6, ["in_order", "in_order", "not_stopped"]),
        ([[0, 0], [0, 4], [0, 0], [8, 0], [8, 4]], 4, 4, ["in_order", "missed", "in_order"]),
    ],
)
def test_steps_earn_credit_by_their_order(judge, jit, track, score, proxy, steps):
    row = judge(ERRAND, track)
    assert (row["if_score"], row["if_score_proxy"], row["steps"]) == (score, proxy, steps)
    assert kinds(row) == [(status, "fail") for status in steps if status != "in_order"]
    assert row["sufficiency_status"] == ("pass" if score == 6 else "fail")


def test_a_failure_names_the_clause_and_how_close_it_came(judge):
    (finding,) = judge(ERRAND, [[0, 0], [0, 4], [6, 4]])["findings"]
    assert finding["message"] == (
        "step 3, go to the table: never came close enough (closest 1.58 m, reach_m 1.25)"
    )


def test_a_keepout_is_violated_between_recorded_points(judge):
    row = judge(AVOID + "column", T)
    assert (row["if_score"], row["if_score_proxy"], row["keepouts"]) == (3, 6, ["violated"])
    assert row["clauses"][2]["closest_m"] == approx(0.8)


def test_an_ungrounded_clause_gives_bounds_and_no_score(judge):
    row = judge(AVOID + "tea table", T)
    assert (row["if_score"], row["score_bounds"], row["if_score_proxy"]) == (None, [3, 6], 6)
    assert kinds(row) == [("ungrounded", "unavailable")]
    assert judge(AVOID + "tea table", T, pass_score=3)["sufficiency_status"] == "unavailable"


def test_it_fails_where_even_the_high_bound_falls_short(judge):
    row = judge("Go to the piano and stop at the table", [[0, 0]])
    assert (row["if_score"], row["score_bounds"], row["if_score_proxy"]) == (None, [0, 3], 0)
    assert row["sufficiency_failure_kind"] == "missed"


@pytest.mark.parametrize(
    ("heading", "track", "closest", "proxy"),
    [(math.pi / 2, [[0, 6], [0, 3]], 1, 0), (math.pi / 4, [[2, 2]], 8**0.5 - 2, 0)],
)
def test_a_box_turns_anticlockwise_by_its_heading(judge, write, heading, track, closest, proxy):
    write("room/object_list.txt", f'0 0 0 0 4 1 1 {heading} "sofa"')
    row = judge("Go to the sofa", track)
    assert (row["closest_m"], row["if_score"]) == (approx([closest]), 6)
    assert row["if_score_proxy"] == proxy


def test_each_visit_is_an_event_so_a_nearer_pass_later_keeps_the_order(judge):
    track = [[0, 3.5], [8, 4], [0, 4.4], [4, 3]]
    row = judge("Go to the chair, go to the table and stop at the column", track)
    assert (row["if_score"], row["if_score_proxy"]) == (6, 5)


def test_limits_are_inclusive(judge):
    assert judge("Go to the chair", [[0, 3.25]])["if_score"] == 6
    assert judge("Go to the chair", [[0, 3.249]])["if_score"] == 0
    assert judge("Pass by the chair", [[0, 3]])["if_score"] == 6
    assert judge("Pass by the chair, avoid the chair", [[0, 3.3]])["keepouts"] == ["violated"]


@pytest.mark.parametrize(
    ("point", "status"), [([5.2, 4], "violated"), ([5.3, 4], "clear"), ([4, 2.9], "clear")]
)
def test_a_gap_to_avoid_is_a_corridor_with_square_ends(judge, point, status):
    row = judge("Stop at the table, avoiding the path between the two columns", [point])
    assert row["keepouts"] == [status]


def test_the_proxy_charges_only_for_a_gap_between_two_anchors(judge):
    track = [[4, 4], [8, 4]]
    one = judge("Stop at the table, avoid the path between the two columns", track)
    two = judge("Stop at the table, avoid the path between the column and the column", track)
    assert [(row["if_score"], row["if_score_proxy"]) for row in (one, two)] == [(0, 6), (0, 0)]


def test_a_gap_needs_two_objects_apart(judge):
    row = judge("Go between the two chairs", T)
    assert row["steps"] == ["ungrounded"]
    assert "no two objects" in row["findings"][0]["message"]


def test_equal_gaps_go_to_the_first_in_the_file(judge, write):
    write(
        "room/object_list.txt",
        "".join(f'{n} {x} 0 0 0 0 0 0 "post"\n' for n, x in enumerate([0.0, 0.1, 0.2, 0.3])),
    )
    assert judge("Go between the posts", T)["clauses"][0]["ids"] == [["0"], ["1"]]


def test_the_score_is_also_given_at_a_tight_and_a_loose_reach(judge):
    rows = [judge("Go to the chair", [[0, y]]) for y in (3.5, 3)]
    scores = [(row["if_score@0.85"], row["if_score"], row["if_score@2.0"]) for row in rows]
    assert scores == [(0, 6, 6), (0, 0, 6)]


def test_pass_score_and_order_credit(judge):
    assert judge(ERRAND, T[::-1], pass_score=4)["sufficiency_status"] == "pass"
    assert judge(ERRAND, T[::-1], order_credit=0)["if_score"] == 2


def test_several_candidates_are_unavailable_until_they_are_pinned(judge, write):
    told, track = "Go to the column", [[4, 2]]
    assert kinds(judge(told, track)) == [("ambiguous_target", "unavailable")]
    assert judge(told, track, track, require_pins=True)["sufficiency_status"] == "unavailable"
    write("pins.json", {"t": {"steps": [[[4]]], "keepouts": []}})
    row = judge(told, track, pins="pins.json", require_pins=True)
    assert (kinds(row), row["if_score"], row["if_score_proxy"]) == ([("missed", "fail")], 0, 6)


def test_a_pin_grounds_what_no_label_matches(judge, write):
    write("pins.json", {"t": {"keepouts": [[[3]]]}})
    assert judge(AVOID + "pillar", T, pins="pins.json")["if_score"] == 3


@pytest.mark.parametrize("gap", [[3, 4], [[3], [4]]])
def test_a_task_may_list_its_clauses(judge, gap):
    steps = [{"kind": "near", "ids": [1]}, {"kind": "between", "ids": gap}]
    row = judge({"steps": steps, "keepouts": [{"kind": "near", "ids": [[2]]}]}, T)
    assert (row["steps"], row["keepouts"]) == (["in_order", "in_order"], ["violated"])
    assert (row["if_score"], row["if_score_proxy"]) == (3, None)


@pytest.mark.parametrize(
    ("told", "track", "kind"),
    [
        ("Wander about", T, "no_opener"),
        ("Avoid the chair", T, "no_step"),
        ({"steps": []}, T, "no_step"),
        *(
            ({"objects": "gone.txt", "instruction": ERRAND}, t, "no_object_list")
            for t in (T, [], None)
        ),
    ],
)
def test_missing_evidence_is_unavailable(judge, told, track, kind):
    row = judge(told, track)
    assert kinds(row) == [(kind, "unavailable")]
    assert (row["if_score"], row["if_score_proxy"]) == (None, None)


@pytest.mark.parametrize(
    ("track", "kind"),
    [
        (None, "no_packet"),
        ([], "bad_track"),
        ([[0, 0], [math.nan, 4]], "bad_track"),
        ([[0.0, -math.inf]], "bad_track"),
        ([[0, None]], "bad_track"),
        ([[0, 0], [100_001, 0]], "bad_track"),
        ([[1e308, 0.0], [-1e308, 0.0]], "bad_track"),
    ],
)
def test_an_absent_or_unusable_track_scores_nothing(judge, track, kind):
    row = judge(ERRAND, track, reference=T)
    assert kinds(row) == [(kind, "fail")]
    for name in ("if_score", "if_score_proxy", "success", "oracle_success", "spl", "ndtw", "sdtw"):
        assert row[name] == 0
    assert [row[name] for name in ("path_length_m", "nav_error_m", "cross_track_max_m")] == [
        None
    ] * 3


def test_a_track_may_be_an_array_with_heights(judge):
    assert judge(ERRAND, np.array([[*point, 9] for point in T], np.float32))["if_score"] == 6


def test_the_usual_measures(judge, jit):
    track, reference = [[0, 0], [0, 1], [4, 1]], [[0, 0], [4, 0]]
    row = judge(ERRAND, track, reference)
    expected = {"path_length_m": 5, "nav_error_m": 1, "success": 1, "oracle_success": 1, "spl": 0.8}
    expected |= {"ndtw": 0.418705, "sdtw": 0.418705}
    expected |= {"cross_track_mean_m": 0.880952, "cross_track_max_m": 1}
    assert {name: row[name] for name in expected} == approx(expected, abs=1e-6)
    assert row["ndtw"] == approx(math.exp(-18.5 / (17 * 1.25)))
    assert judge(ERRAND, track, reference, resample_m=0)["ndtw"] == approx(0.449329, abs=1e-6)


def test_spl_says_which_length_it_used(judge):
    given = judge({"instruction": ERRAND, "shortest_length_m": 9}, T, T)
    assert (given["spl"], given["spl_basis"]) == (0.75, "shortest_length_m")
    assert judge(ERRAND, T, T)["spl_basis"] == "reference"


def test_a_robot_that_stayed_put_is_scored(judge):
    row = judge("Go to the chair", [[0, 4]], [[0, 4]])
    assert [row[name] for name in ("if_score", "path_length_m", "spl", "ndtw")] == [6, 0, 1, 1]


def test_oracle_success_counts_a_pass_between_recorded_points(judge):
    row = judge(ERRAND, [[-9, 1], [9, 1]], [[5, 5], [0, 0]])
    assert (row["success"], row["oracle_success"], row["sdtw"]) == (0, 1, 0)


def test_without_a_reference_only_the_length_is_known(judge):
    row = judge(ERRAND, T)
    assert (row["path_length_m"], row["success"], row["ndtw"]) == (12, None, None)


@pytest.mark.parametrize(
    ("told", "keys", "kind"),
    [
        ({"instruction": "Go to the table", "objects": "absent.txt"}, {}, "no_object_list"),
        ("The table", {}, "no_opener"),
        ("Avoid the chair", {}, "no_step"),
        ("Go to the column", {"require_pins": True}, "ambiguous_target"),
    ],
)
def test_no_choice_of_policies_passes_what_cannot_be_scored(judge, tour, told, keys, kind):
    class Lenient:
        @hookimpl
        def navfit_policies(self):
            yield Policy("lenient", lambda trial: None)

    row = judge(told, tour, plugins=[Lenient()], policies=["lenient"], **keys)
    assert row["sufficiency_status"] == "unavailable"
    assert [finding["kind"] for finding in row["findings"]] == [kind]
