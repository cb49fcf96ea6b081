"""`continuity = true`."""

import json

import pytest

from navfit_core import Harness, InputError

BENCH = {"ref": "bench", "status": "resolved", "evidence": ["lexical", "recency"]}
EDITED, READ = {"page": "bench", "why": "edited"}, {"page": "cart", "why": "read"}
RECENT = [{"path": "bench", "why": "edited"}, {"path": "cart", "why": "read"}]
ABSTAINS = {"anchors": [], "abstained": True}


@pytest.fixture
def resume(run, write):
    """Runs one case whose referent is `bench`, on a packet that resolves it, with changes."""

    def resume(case=None, packet=None, *arguments, **keys):
        asked = {"case_id": "c", "turn": "Go on.", "expected_status": "resolved"}
        write("fixtures.json", [asked | {"referents": ["bench"]} | (case or {})])
        write("packets.json", {"c": {"anchors": [BENCH]} | (packet or {})})
        usual = {"continuity": True, "packets": "packets.json", "metrics": None}
        return run(*arguments, **usual | keys)

    return resume


def unit(ref, path=None):
    return {"units": [{"ref": ref, "provenance": {"path": path}}]}


@pytest.mark.parametrize(
    ("case", "packet", "reasons"),
    [
        ({}, unit("cart#unit-1"), ["served_subset"]),
        ({}, unit("bench#unit-1"), []),
        ({}, unit("memory://7#unit-1", "bench"), []),
        ({}, unit("bench#current", "ledger"), []),
        ({}, {"pointers": ["cart"]}, ["served_subset"]),
        ({}, {"ambiguity": ["cart"]}, ["served_subset"]),
        ({}, {"current_state": [{"anchor": "cart"}]}, ["served_subset"]),
        ({}, {"anchors": [BENCH, {"ref": "cart", "status": "partial"}]}, ["served_subset"]),
        ({}, {"anchors": [BENCH | {"evidence": "no_recency"}]}, ["referents"]),
        ({}, {"anchors": [BENCH | {"status": "partial"}]}, ["referents"]),
        ({"referents": []}, {}, ["served_subset"]),
        ({"referents": []}, {"anchors": []}, ["status"]),
        ({"referents": [], "expected_status": "unresolved"}, {"anchors": []}, ["status"]),
        ({"referents": [], "expected_status": "unresolved"}, ABSTAINS, []),
        (
            {"referents": [], "expected_status": "unresolved"},
            ABSTAINS | {"abstention": {"reason": "disabled"}},
            ["status"],
        ),
        (
            {"must_not_resolve": ["cart"]},
            unit("cart#unit-1", "bench"),
            ["served_subset", "must_not_resolve"],
        ),
        ({"carried_by": "follow_up"}, {}, ["carried_by"]),
        ({}, {"generation": {"carried_by": "follow_up"}}, ["carried_by"]),
        ({}, {"generation": {"carried_by": None}}, []),
        ({"recent_lead": EDITED, "recent_includes": [READ]}, {"recent_context": RECENT}, []),
        ({"recent_lead": READ}, {"recent_context": RECENT}, ["recent_lead"]),
        ({"recent_lead": EDITED}, {}, ["recent_lead"]),
        (
            {"recent_includes": [READ | {"why": "edited"}]},
            {"recent_context": RECENT},
            ["recent_includes"],
        ),
        ({}, {"error": "down"}, ["packet_error"]),
    ],
)
def test_each_rule(resume, case, packet, reasons):
    result = resume(case, packet)
    assert (result.tasks["c"]["reasons"], result.status) == (reasons, int(bool(reasons)))


def test_pages_are_mapped_and_a_known_page_outranks_provenance(resume, write):
    write("keys.json", {"bench": "bench.md"})
    write("parents.json", {"memory://1": "bench.md", "memory://2": "cart.md"})
    keys = {"key_to_ref": "keys.json", "unit_parents": "parents.json"}
    packet = {"anchors": [BENCH | {"ref": "memory://1"}]}
    assert resume({}, packet | unit("bench.md#unit-1"), **keys).status == 0
    result = resume({}, packet | unit("memory://2#unit-1", "bench.md"), **keys)
    assert (result.status, result.tasks["c"]["served"]) == (1, ["bench.md", "cart.md"])


def test_real_packets_are_read_down_to_their_pages(run, write, shared):
    folder = shared("exomem")
    packets = json.loads((folder / "packets-product.json").read_text())
    write(
        "parents.json", json.loads((folder / "trees-product.json").read_text())[0]["unit_parents"]
    )
    asked = {"turn": "Go on.", "expected_status": "unresolved"}
    write("fixtures.json", [asked | {"case_id": case_id} for case_id in packets])
    keys = {"packets": str(folder / "packets-product.json"), "unit_parents": "parents.json"}
    tasks = run(continuity=True, **keys).tasks
    assert tasks["T5"]["served"] == ["Knowledge Base/Systems/Scanner cart.md"]
    assert (tasks["T1"]["reasons"], tasks["T4"]["observed_status"]) == ([], "ambiguous")


def test_an_accepted_failure_may_not_grow(resume):
    resume({}, {"pointers": ["cart"]}, "accept")
    assert resume({}, {"pointers": ["cart"]}).status == 0
    assert "now also has shelf" in resume({}, {"pointers": ["cart", "shelf"]}, "run").out
    assert resume({}, {"pointers": ["cart"], "anchors": []}).status == 1


def test_a_missing_packet_is_no_verdict_even_once_accepted(resume, write, navfit, tmp_path):
    resume()
    (case,) = json.loads((tmp_path / "fixtures.json").read_text())
    write("fixtures.json", [case, case | {"case_id": "unanswered"}])
    assert navfit("accept").status == 0
    result = navfit("run", "--json", "--sink", "html=r.html")
    assert (result.status, result.suite["verdict"]) == (1, "no_verdict")


@pytest.mark.parametrize(
    ("case", "packet", "keys", "words"),
    [
        ({"referent": ["bench"]}, {}, {}, ["fixtures.json", "referent", "unknown key"]),
        ({"recent_lead": {"page": "bench"}}, {}, {}, ["fixtures.json", "recent_lead.why"]),
        ({"must_not_resolve": ["bench"]}, {}, {}, ["fixtures.json", "in both"]),
        ({}, {"recent_context": ["bench"]}, {}, ["packets.json", "recent_context[0]"]),
        ({}, {"anchors": [BENCH | {"evidence": 1}]}, {}, ["packets.json", "anchors[0].evidence"]),
        ({}, {"pointer": ["cart"]}, {}, ["rename it to `pointers`"]),
        ({}, {}, {"thresholds": {"token_hard_cap": 1}}, ["navfit.toml", "does not apply"]),
        ({}, {}, {"policies": ["recall"]}, ["its policy is `continuity`"]),
        (
            {},
            {},
            {"loader": "continuity", "continuity": False},
            ["navfit.toml", "continuity = true"],
        ),
    ],
)
def test_bad_input_is_refused(resume, case, packet, keys, words):
    resume(case, packet, **keys).refused(*words)


def test_an_ordinary_fixture_is_no_continuity_case(fixture, judge):
    with pytest.raises(InputError, match="only for a suite with files"):
        Harness(family="activation", continuity=True).evaluate(fixture(), {})
    with pytest.raises(InputError, match="continuity = true"):
        judge({}, suite={"policies": ["continuity"]})


def test_the_example_is_shown_and_catches_every_defect(navfit, root, tmp_path):
    config = ("-c", root / "fixtures/activation/continuity/navfit.toml")
    result = navfit("run", *config, "--sink", "terminal", "--sink", "html=r.html")
    assert result.status == 0 and "stray_pages" in result.out
    assert "resolved, carried by follow_up" in (tmp_path / "r.html").read_text()
    assert "studio/kiln.md (edited)" in navfit("explain", "resume", *config).out
    assert [each["outcome"] for each in navfit("selftest", *config, "--json").json] == [
        "caught"
    ] * 8
