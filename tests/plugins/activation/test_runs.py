"""Whole runs over the example: gates, pins, baselines and bad input."""

import shutil
from pathlib import Path
from xml.etree.ElementTree import tostring

import pytest

from navfit_core import Harness

pytestmark = pytest.mark.usefixtures("example")

PADDING = [{"padded": "kiln-padded", "base": "kiln"}]


@pytest.fixture
def free(run, write):
    """The example, with no manifest to pin it."""
    pages = ["studio/kiln.md", "recipes/blue-2.md", "people/noor-haddad.md"]
    write("refs.json", dict(zip(["kiln", "glaze_new", "noor_haddad"], pages, strict=True)))
    return lambda *arguments, **keys: run(
        *arguments, key_to_ref="refs.json", gate={"pass_rate": 0}, **keys
    )


def checks(result):
    return {check["name"]: check["passed"] for check in result.suite["checks"]}


def test_the_example_passes_and_catches_every_defect(navfit):
    assert navfit("run").status == 0
    outcomes = [each["outcome"] for each in navfit("selftest", "--json").json]
    assert outcomes == ["caught"] * 13


def test_gold_and_poison_by_kind(run, pins):
    kinds = run(kinds="kinds.json", **pins).suite["details"]["kinds"]
    assert kinds["equipment"] == {
        "gold_hits": 3,
        "gold_total": 3,
        "poison_hits": 0,
        "poison_total": 5,
    }
    assert list(run(**pins).suite["details"]["kinds"]) == ["unknown"]


def test_a_run_with_no_manifest_is_labelled_unpinned(free):
    result = free()
    assert (result.suite["details"]["pinned"], checks(result)["pinned"]) == (False, None)
    assert result.tasks["glaze"]["recall"] == 1
    assert result.tasks["noor"]["gold_missing"] == ["noor_visser"]


def test_packets_as_a_folder_a_glob_or_a_table(run, pins, write):
    files = {path.stem: path.read_text() for path in Path("packets").iterdir()}
    write("all.json", "{" + ",".join(f'"{name}": {text}' for name, text in files.items()) + "}")
    folder, *others = (run(packets=p, **pins) for p in ("packets", "packets/*.json", "all.json"))
    assert folder.status == 0
    assert [other.tasks for other in others] == [folder.tasks] * 2


def test_a_missing_packet_gives_no_verdict_whatever_would_excuse_it(run, pins):
    Path("packets/sums.json").unlink()
    result = run(gate={"pass_rate": 0}, **pins)
    assert (result.status, result.json["verdict"]) == (1, "no_verdict")
    assert result.tasks["sums"]["sufficiency_status"] == "unavailable"


def test_with_no_counter_the_token_gate_fails_unless_skipped(run, pins):
    result = run(metrics=None, **pins)
    assert (result.status, checks(result)["tokens:p50_packet_tokens"]) == (1, False)
    assert result.suite["summary"]["p50_packet_tokens"] is None
    result = run(metrics=None, skip_gates=["tokens"], **pins)
    assert (result.status, checks(result)["tokens"]) == (0, None)


def test_selftest_shows_what_a_skipped_gate_lets_through(run, pins):
    result = run("selftest", metrics=None, skip_gates=["tokens"], **pins)
    assert result.status == 1
    assert 'metrics = ["o200k_base"]' in result.out


def test_a_strangers_counter_is_named_in_the_report(run, pins, write):
    write(
        "words.py",
        "from navfit_core import hookimpl\n"
        "from navfit_plugins.activation import token_counter\n"
        "@hookimpl\n"
        "def navfit_scorers():\n"
        "    yield token_counter('words', lambda text: len(text.split()))\n",
    )
    result = run(plugins=["words.py"], metrics=["words"], **pins)
    assert result.suite["details"]["token_counter"] == "words"
    assert result.tasks["sums-twin"]["packet_tokens"] == 2


@pytest.mark.parametrize(
    ("threshold", "figure", "value"),
    [
        ("token_p50_ceiling", "tokens:p50_packet_tokens", 17),
        ("token_p95_ceiling", "tokens:p95_packet_tokens", 35),
        ("token_hard_cap", "tokens:max_packet_tokens", 35),
        ("hedged_twins_ceiling", "hedges:hedged_count", 1),
        ("working_set_p50_ms_ceiling", "latency:p50_working_set_ms", 10),
        ("working_set_p95_ms_ceiling", "latency:p95_working_set_ms", 30),
        ("end_to_end_p50_ms_ceiling", "latency:p50_latency_ms", 20),
        ("end_to_end_p95_ms_ceiling", "latency:p95_latency_ms", 60),
    ],
)
def test_each_ceiling_is_inclusive(free, example, threshold, figure, value):
    for path in Path("packets").iterdir():
        example(path, lambda p: p.update(working_set_ms=10, latency_ms=20))
    example("packets/sums.json", lambda p: p.update(working_set_ms=30, latency_ms=60))
    assert free(thresholds={threshold: value}).status == 0
    result = free(thresholds={threshold: value - 1})
    assert (result.status, checks(result)[figure]) == (1, False)


def test_a_latency_ceiling_with_no_timing_or_too_few_fails(free, example):
    ceiling, name = {"working_set_p50_ms_ceiling": 5}, "latency:p50_working_set_ms"
    assert checks(free(thresholds=ceiling))[name] is False
    example("packets/kiln.json", lambda p: p.update(working_set_ms=1))
    assert checks(free(thresholds=ceiling))[name] is False


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"distractor_count": None}, "has no distractor_count"),
        ({"distractor_count": 0}, "has distractor_count 0, and its fixture 50"),
        ({"pointers": ["noise"]}, "precision is 0.6667"),
        ({"anchors": [], "units": []}, "precision is unavailable"),
        ({"anchors": [], "current_state": []}, "recall went from 1.0000 to 0.0000"),
    ],
)
def test_padding(run, pins, example, change, words):
    example("packets/kiln-padded.json", lambda packet: packet.update(change))
    result = run("run", padding=PADDING, gate={"pass_rate": 0}, **pins)
    assert result.status == 1
    assert words in result.out


def test_padding_needs_two_different_trees(run, pins):
    result = run("run", padding=[{"padded": "kiln", "base": "kiln"}], **pins)
    assert (result.status, "the same distractor_count" in result.out) == (1, True)


def test_raw_gates_unless_a_column_is_named(run, pins, example):
    example("packets/sums-twin.json", lambda packet: packet.update(pointers=["noise"]))
    keys = {"amendments": {"c": ["invalid_twin"]}, "invalid_twins": ["sums-twin"], **pins}
    assert run(**keys).status == 1
    result = run(gate_column="c", **keys)
    assert (result.status, result.suite["summary"]["sufficiency_pass_count"]) == (0, 7)
    assert result.suite["details"]["columns"]["c"]["excluded"] == ["sums-twin"]


@pytest.mark.parametrize(
    ("file", "change", "words"),
    [
        ("manifest.json", lambda m: m.pop("corpus_digest"), "corpus_digest: is required"),
        ("manifest.json", lambda m: m.update(threshold_digest=""), "not blank"),
        ("manifest.json", lambda m: m.update(threshold_digest="0"), "threshold_digest: the run is"),
        ("manifest.json", lambda m: m.pop("reference_binding_digest"), "is not pinned"),
        ("manifest.json", lambda m: m.update(reference_binding_digest="0"), "differs from the"),
        ("manifest.json", lambda m: m.update(corpus_digest="0"), "differs from the manifest's"),
        ("manifest.json", lambda m: m.update(logical_corpus_digest="0"), "differs from the"),
        ("fixtures.json", lambda f: f[0].update(roles=["new"]), "fixture_set_digest: the run is"),
        ("binding.json", lambda b: b["key_to_ref"].pop(), "mapping_digest: the run is void"),
        ("binding.json", lambda b: b["key_to_ref"].append(b["key_to_ref"][0]), "a key twice"),
        ("binding.json", lambda b: b["projections"][0].update(as_of=""), "does not recompute"),
        ("binding.json", lambda b: b["projections"][0].update(statement=""), "does not recompute"),
    ],
)
def test_a_wrong_pin_voids_the_run(run, pins, example, file, change, words):
    example(file, change)
    run(**pins).refused(words)


def test_a_binding_and_its_digest_need_each_other(run, example):
    run(binding="binding.json").refused("is not pinned")
    run(manifest="manifest.json").refused("pins a binding that is not given")
    example("manifest.json", lambda manifest: manifest.pop("reference_binding_digest"))
    run(manifest="manifest.json").refused("'written_example' needs a binding")
    example("manifest.json", lambda manifest: manifest.pop("mechanism"))
    assert run(manifest="manifest.json").suite["details"]["pinned"] is True


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"anchors": [{"ref": "a"}]}, "anchors[0].status: is required"),
        ({"anchors": [{"status": "resolved"}]}, "anchors[0].ref: is required"),
        ({"units": [{}]}, "units[0].ref: is required"),
        ({"pointers": [{"title": "t"}]}, "pointers[0].ref: is required"),
        ({"current_state": [{}]}, "current_state[0].anchor: is required"),
        ({"ambiguity": [{"ref": " "}]}, "ambiguity[0]: needs a ref"),
        ({"ambiguity": None}, "ambiguity: expected a list"),
        ({"missing": None}, "missing: expected a list"),
        ({"missing": [3]}, "missing[0]: expected text or an object"),
        ({"anchors": "a"}, "anchors: expected a list"),
        ({"abstained": "false"}, "abstained: expected true or false"),
        ({"latency_ms": -1}, "latency_ms: expected a number of 0 or more"),
    ],
)
def test_a_bad_packet(run, example, change, words):
    example("packets/sums.json", lambda packet: packet.update(change))
    run().refused("sums.json:", words)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"expected_status": "found"}, "expected_status: expected one of"),
        ({"case_id": "kiln"}, "'kiln' is also the id of"),
        ({"pairs_with": "klin"}, "did you mean 'kiln'"),
        ({"pairs_with": "kiln-twin"}, "is no other case"),
        ({"turn": " "}, "turn: expected text that is not blank"),
        ({"gold": "kiln"}, "gold: expected a list"),
        ({"posion": []}, "did you mean 'poison'"),
    ],
)
def test_a_bad_fixture(run, example, change, words):
    example("fixtures.json", lambda fixtures: fixtures[1].update(change))
    run().refused("fixtures.json:", words)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"amendments": {"c": ["unit_pages"]}}, "amendments.c[0]: expected one of"),
        ({"amendments": {"c": ["unit_page"]}}, "needs `unit_parents`"),
        ({"amendments": {"c": ["invalid_twin"]}}, "need each other"),
        ({"amendments": {"c": ["invalid_twin"]}, "invalid_twins": ["kiln"]}, "is not a twin"),
        ({"amendments": {"raw": ["hedged_poison"]}}, "choose another name"),
        ({"gate_column": "c"}, "no such column"),
        ({"padding": [{"padded": "none", "base": "kiln"}]}, "'none' is not a case"),
        ({"thresholds": {"token_cap": 1}}, "did you mean 'token_hard_cap'"),
        ({"trees": "t.json", "manifest": "manifest.json"}, "each tree holds its own"),
        ({"packets": None}, "their packets as `packets`"),
        ({"packets": "fixtures.json"}, "an object from case id to packet"),
        ({"fields": {"task_id": "id"}}, "fields"),
        ({"tasks": None, "packets": None, "path": "cases/*", "kinds": "kinds.json"}, "`corpus`"),
    ],
)
def test_a_bad_suite(run, keys, words):
    run(**keys).refused(words)


def test_an_empty_file_of_fixtures_is_named(run, write):
    write("fixtures.json", [])
    run().refused("fixtures.json", "has no fixture")


def test_a_packet_for_no_fixture(run):
    shutil.copy("packets/sums.json", "packets/sum.json")
    run().refused("'sum' is for no fixture", "did you mean 'sums'")


def test_each_case_needs_exactly_one_tree(run, write):
    write("trees.json", [{"distractor_count": 0}])
    run(trees="trees.json").refused("no tree has 50")
    write("trees.json", [{"distractor_count": 0}] * 2)
    run(trees="trees.json").refused("two trees have 0")


def test_a_twin_that_falls_silent_is_fixed_and_has_lost_no_evidence(run, pins, write):
    write("packets/kiln-twin.json", {"pointers": ["noise"]})
    write("before.json", run(**pins).out)
    write("packets/kiln-twin.json", {"abstained": True})
    result = run("run", "--json", "--baseline", "before.json", **pins)
    assert (result.status, result.suite["comparison"]["counts"]) == (0, {"same": 7, "fixed": 1})


def test_a_baseline_catches_a_broken_case_and_a_lost_timing(run, pins, example, write):
    example("packets/sums.json", lambda packet: packet.update(latency_ms=5))
    write("before.json", run(**pins).out)
    write("packets/sums.json", {"abstained": True})
    write("packets/glaze.json", {})
    result = run("run", "--json", "--baseline", "before.json", padding=PADDING, **pins)
    changes = {c["task_id"]: c["change"] for c in result.suite["comparison"]["changes"]}
    assert (result.status, changes) == (1, {"glaze": "broken", "sums": "evidence_lost"})


def test_a_baseline_under_other_thresholds_is_refused(free, write):
    write("before.json", free().out)
    result = free("run", "--baseline", "before.json", thresholds={"precision_floor": 0.1})
    result.refused("the setting thresholds.precision_floor was 0.8")


def test_the_hint_names_a_projection_that_differs_from_the_binding(run, pins, example):
    example("packets/kiln.json", lambda packet: packet["units"][0].update(updated="2.3.2026"))
    (failure,) = run(**pins).suite["failures"]
    assert failure["hint"].startswith("studio/kiln.md#current is not stated as the binding")


def test_explain_names_the_evidence(free):
    out = free("explain", "noor").out
    assert "gold missing" in out and "noor_visser" in out and "people/noor-haddad.md" in out


def test_the_overview_sets_each_case_beside_its_twin():
    suite = Harness.from_config("navfit.toml").run().suites[0]
    figure = suite.view.overview(suite)
    lines = [[name.text for name in line.iter("strong")] for line in figure.findall(".//tbody/tr")]
    assert lines[:3] == [["kiln", "kiln-twin"], ["glaze", "glaze-twin"], ["noor"]]
    assert "(hedged)" in tostring(figure, "unicode")
