"""Repeats, seeds and removals in the families whose files hold one whole run each."""

import copy
import json
import shutil

import pytest

from tests.rows import failed_checks

SEEDED = 'runs.seed = "seed"'
SHOP = "shops/tern-books/provider"


@pytest.fixture
def memory(root, write, navfit, tmp_path):
    """Runs the potter's suite with a run for each table of changes to its packets."""
    shutil.copytree(root / "fixtures/activation", tmp_path, dirs_exist_ok=True)
    packets = {p.stem: json.loads(p.read_text()) for p in (tmp_path / "packets").glob("*.json")}

    def run(changes, *lines, command=("run", "--json")):
        shutil.rmtree(tmp_path / "runs", ignore_errors=True)
        for seed, changed in enumerate(changes, 1):
            for case, packet in packets.items():
                if (change := changed.get(case, {})) is not None:
                    write(f"runs/{seed}/{case}.json", packet | change | {"meta": {"seed": seed}})
        keys = (
            '[[suite]]\nname = "s"\nfamily = "activation"\ntasks = "fixtures.json"\n'
            'packets = "runs/*/*.json"\nbinding = "binding.json"\nmanifest = "manifest.json"\n'
            'metrics = ["o200k_base"]\npadding = [{ padded = "kiln-padded", base = "kiln" }]'
        )
        write("navfit.toml", "\n".join([keys, *lines]))
        return navfit(*command)

    return run


@pytest.fixture
def places(root, write, navfit, tmp_path):
    """Runs the two shops' suite with a manifest for each change to its observation."""
    folder = root / "fixtures/discovery/identity"
    shutil.copy(folder / "cases.json", tmp_path)
    manifest = json.loads((folder / "manifest.json").read_text())

    def run(changes, *lines, command=("run", "--json")):
        for seed, change in enumerate(changes, 1):
            own = copy.deepcopy(manifest) | {"meta": {"seed": seed}}
            own["observations"] = [] if change is None else [own["observations"][0] | change]
            write(f"run{seed}.json", own)
        keys = "\n".join(['packets = "run*.json"', *lines])
        text = (folder / "navfit.toml").read_text()
        write("navfit.toml", text.replace('packets = "manifest.json"', keys))
        return navfit(*command)

    return run


NOTHING = {"anchors": [], "units": [], "current_state": [], "abstained": True}
ARMS = '[suite.arms]\nepisodes = "arms/episodes.jsonl"\naccept_wins = 3'


def test_each_folder_of_activation_is_a_run(memory):
    memory([{}, {}]).refused("a second packet for", "`repeats = true`")
    assert memory([{}, {}], SEEDED, command=["accept"]).status == 0
    result = memory([{}, {"glaze": NOTHING}], SEEDED)
    summary = result.suite["summary"]
    assert [summary[f"{part}recall"] for part in ("seed/1/", "seed/2/", "")] == [1, 0.8, 0.9]
    assert (result.status, result.tasks["glaze"]["repeat_pass_count"]) == (1, 1)
    memory([{}], SEEDED).refused("its seeds were 1, 2")


@pytest.mark.parametrize("key", ["repeats = true", SEEDED])
def test_a_case_that_one_run_lacks_is_blocked(memory, key):
    result = memory([{}, {"glaze": None}], key, ARMS)
    summary = result.suite["summary"]
    assert (result.status, summary["blocked_count"], summary["arms_verdict"]) == (
        1,
        1,
        "unavailable",
    )


@pytest.mark.parametrize("change", [None, {"error": "down"}])
def test_nothing_excuses_a_repeat_of_activation_with_no_answer(memory, change):
    memory([{}, {"glaze": change}], SEEDED, command=["accept"])
    result = memory([{}, {"glaze": change}], SEEDED)
    assert (result.status, result.suite["verdict"]) == (1, "no_verdict")


@pytest.mark.parametrize("key", ["repeats = true", SEEDED])
def test_each_repeat_must_meet_the_hard_cap_and_the_padding(memory, key):
    result = memory([{}, {"glaze": {"missing": ["word " * 2100]}}, {}], key)
    assert result.suite["summary"]["max_packet_tokens"] < 2000
    assert failed_checks(result) == ["tokens:repeats:max_packet_tokens"]
    result = memory([{}, {"kiln-padded": {"distractor_count": 0}}], key)
    assert failed_checks(result) == ["padding:kiln-padded"]


def test_the_arms_see_the_failure_of_any_repeat(memory):
    assert memory([{}, {}], SEEDED, ARMS).suite["summary"]["arms_won_count"] == 3
    woken = {"anchors": [{"ref": "stranger.md", "status": "resolved"}], "abstained": False}
    poisoned = {"anchors": [{"ref": "studio/kiln.md", "status": "partial"}]}
    changes = [{"kiln-twin": poisoned}, {"kiln-twin": woken}]
    arms = memory(changes, SEEDED, ARMS).suite["details"]["arms"]
    assert arms["verdict"] == "falsified" and "false_activation" in arms["reasons"]


def test_each_table_of_continuity_is_a_run(write, navfit):
    case = {"case_id": "c", "turn": "Where?", "expected_status": "resolved", "referents": ["a"]}
    write("cases.json", [case])
    for seed, ref in enumerate("ab", 1):
        anchor = {"ref": ref, "status": "resolved", "evidence": ["recency"]}
        write(f"run{seed}.json", {"c": {"anchors": [anchor], "meta": {"seed": seed}}})
    write(
        "navfit.toml",
        '[[suite]]\nname = "s"\nfamily = "activation"\ncontinuity = true\n'
        f'tasks = "cases.json"\npackets = "run*.json"\n{SEEDED}',
    )
    result = navfit("run", "--json")
    hits = [result.suite["summary"][f"seed/{seed}/referent_hits"] for seed in (1, 2)]
    assert (result.status, hits) == (1, [1, 0])


def test_each_manifest_of_discovery_is_a_run(places):
    assert places([{}, {}], SEEDED, command=["accept"]).status == 0
    assert places([{}, {}], SEEDED).status == 0
    result = places([{}, {"results": []}], SEEDED)
    summary = result.suite["summary"]
    assert [summary[f"{part}recall"] for part in ("seed/1/", "seed/2/", "")] == [1, 0, 0.5]
    assert (result.status, result.tasks[SHOP]["status"]) == (1, "failed")
    assert len(result.suite["details"]["furtherManifests"]) == 1


UNCOUNTED = {"requests": None, "latencyMs": 620, "usefulLabels": None, "overlaps": None}


@pytest.mark.parametrize("at", [0, 1])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (None, "an observation"),
        ({"measurements": UNCOUNTED}, "requests"),
        ({"cache": "uncontrolled"}, "a controlled cache"),
    ],
)
def test_no_manifest_may_withdraw_what_another_has(places, change, words, at):
    changes = [change if number == at else {} for number in (0, 1)]
    places(changes, "repeats = true").refused(
        f"run{at + 1}.json: lacks {words} for {SHOP}, which run{2 - at}.json has"
    )


def test_the_self_test_loses_a_seed(memory, places):
    for run in (memory, places):
        result = run([{}, {}], SEEDED, command=["selftest"])
        assert result.status == 0 and "lose a seed's packets caught" in " ".join(result.out.split())


def test_a_removal_of_activation_under_seeds(memory, tmp_path):
    memory([{"glaze": NOTHING}] * 2, SEEDED)
    (tmp_path / "runs").rename(tmp_path / "off")
    removal = '[[suite.removal]]\nname = "m"\npackets = "off/*/*.json"\nmust_fail = ["glaze"]'
    result = memory([{}, {}], SEEDED, removal)
    assert (result.status, result.suite["summary"]["m/load_bearing_count"]) == (0, 1)


def test_a_removal_of_discovery_under_seeds(places, tmp_path):
    places([{"results": []}] * 2, SEEDED)
    for seed in (1, 2):
        (tmp_path / f"run{seed}.json").rename(tmp_path / f"off{seed}.json")
    removal = f'removal = [{{ name = "m", packets = "off*.json", must_fail = ["{SHOP}"] }}]'
    result = places([{}, {}], SEEDED, removal)
    assert (result.status, result.tasks[SHOP]["removals"]) == (0, {"m": "load_bearing"})
