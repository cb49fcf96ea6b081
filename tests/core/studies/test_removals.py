import json
import tomllib

import pytest

from tests.rows import checks, config, failed_checks, row

WHOLE = [row("needs"), row("spare"), row("broken", selected="x"), row("lost")]
WITHOUT = [row("needs", selected="x"), row("spare"), row("broken", selected="y")]
REMOVAL = '[[suite.removal]]\nname = "index"\npackets = "off.jsonl"'


@pytest.fixture
def run(write, navfit):
    def run(*lines, whole=WHOLE, without=WITHOUT, gate="gate.pass_rate = 0", arguments=()):
        write("rows.jsonl", whole)
        write("off.jsonl", without)
        write("navfit.toml", config(gate, REMOVAL, *lines))
        return navfit("run", "--json", *arguments)

    return run


def outcomes(result, name="index"):
    return {task_id: task["removals"][name] for task_id, task in result.tasks.items()}


def message(result):
    return next(c["message"] for c in result.suite["checks"] if c["name"] == "removal:index")


def test_each_outcome(run):
    result = run('must_fail = ["needs", "broken"]', 'must_pass = ["spare"]')
    assert outcomes(result) == {
        "needs": "load_bearing",
        "spare": "not_load_bearing",
        "broken": "already_failing",
        "lost": "unavailable",
    }
    assert [result.suite["summary"][f"index/{o}_count"] for o in outcomes(result).values()] == [
        1
    ] * 4
    assert result.suite["details"]["removals"]["unbroken"] == ["spare"]
    assert (result.status, checks(result.suite)["removal:index"]) == (0, True)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('must_fail = ["spare"]', "must_fail has tasks that pass: spare"),
        ('must_pass = ["needs"]', "must_pass has tasks that fail: needs"),
        ('must_pass = ["broken"]', "must_pass has tasks that fail: broken"),
        ('must_fail = ["lost"]', "must_fail has tasks that are unavailable: lost"),
        ('must_pass = ["lost"]', "must_pass has tasks that are unavailable: lost"),
    ],
)
def test_a_list_that_is_not_met_fails_the_run(run, line, words):
    result = run(line)
    assert (result.status, failed_checks(result)) == (1, ["removal:index"])
    assert words in message(result)


@pytest.mark.parametrize(
    "off",
    [
        row("needs", selected="", error="no such switch"),
        row("needs", selected="", timed_out=True),
        row("needs") | {"packet": None},
        row("needs", expected="b"),
    ],
    ids=["error", "timeout", "null", "another task"],
)
def test_a_run_that_shows_nothing_does_not_meet_must_fail(run, off):
    result = run('must_fail = ["needs"]', without=[off, *WITHOUT[1:]])
    assert (result.status, outcomes(result)["needs"]) == (1, "unavailable")


@pytest.mark.parametrize("aside", [{}, {"wall_ms": 7}, {"meta": {"run": "off"}}])
def test_a_removal_that_changes_no_packet_fails(run, aside):
    result = run(whole=[row("t", wall_ms=5)], without=[row("t", **aside)])
    assert result.status == 1 and "no packet in off.jsonl differs" in message(result)


def test_no_baseline_or_comparison_excuses_a_removal(run, navfit):
    run('must_fail = ["lost"]', arguments=["--sink", "json=a.json"])
    navfit("accept")
    for arguments in (["run"], ["run", "--baseline", "a.json"], ["compare", "a.json", "a.json"]):
        result = navfit(*arguments, "--json")
        assert (result.status, failed_checks(result)) == (1, ["removal:index"])


def test_a_ceiling_leaves_room_for_what_is_unavailable(run):
    bound = 'gate = {{ pass_rate = 0, max = {{ "index/not_load_bearing_count" = {} }} }}'
    assert failed_checks(run(gate=bound.format(1))) == ["max:index/not_load_bearing_count"]
    assert run(gate=bound.format(2)).status == 0


def test_a_removal_that_lacks_a_seed_is_unavailable(run):
    whole = [row(t, meta={"seed": seed}) for t in "tu" for seed in (1, 2)]
    without = [row(t, selected="x", meta={"seed": s}) for t, s in (("t", 1), ("t", 2), ("u", 1))]
    result = run(whole=whole, without=without, gate='runs.seed = "seed"')
    assert outcomes(result) == {"t": "load_bearing", "u": "unavailable"}


def test_a_part_leaves_the_lists_to_a_whole_run(run):
    result = run('must_fail = ["needs"]', arguments=["--task", "spare"])
    assert (result.suite["verdict"], outcomes(result)) == (
        "measured",
        {"spare": "not_load_bearing"},
    )


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (['must_fail = ["neds"]'], ["navfit.toml:8", "did you mean 'needs'"]),
        (['must_fail = ["needs"]', 'must_pass = ["needs"]'], ["navfit.toml:5", "keep one"]),
        ([REMOVAL], ["navfit.toml:9", "two are named 'index'"]),
        (
            ["[[suite.removal]]", 'name = "b"', 'packets = "no.jsonl"'],
            ["navfit.toml:10", "no.jsonl"],
        ),
    ],
)
def test_a_wrong_table_is_named(run, lines, words):
    run(*lines).refused(*words)


def test_a_bad_row_is_named(run):
    run(without=[row("needs"), row("spare", wall_ms="slow")]).refused("off.jsonl:2", "wall_ms")


def test_no_sink_replaces_a_removal(run, tmp_path):
    run(arguments=["--sink", "html=off.jsonl"]).refused("would overwrite the input off.jsonl")
    assert list(map(json.loads, (tmp_path / "off.jsonl").read_text().splitlines())) == WITHOUT


def suite_of(**keys):
    return "[[suite]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def test_a_removal_with_no_list_gives_judgements_no_pass(root, write, navfit):
    folder = root / "fixtures/choosing"
    suite = suite_of(name="s", tasks=f"{folder}/qrels.txt", packets=f"{folder}/runs/hybrid.txt")
    write("navfit.toml", suite + REMOVAL.replace("off.jsonl", f"{folder}/runs/bm25.txt"))
    assert navfit("run", "--json").suite["verdict"] == "measured"


def test_exomem_with_its_working_set_disabled(shared, write, navfit):
    names = {"tasks": "fixtures-v4", "packets": "packets-product", "kinds": "key-kinds"}
    names |= {"thresholds": "thresholds", "trees": "trees-product"}
    files = {key: str(shared("exomem") / f"{name}.json") for key, name in names.items()}
    off = shared("exomem") / "packets-disabled.json"
    suite = suite_of(name="s", family="activation", skip_gates=["latency", "tokens"], **files)
    write("navfit.toml", f'{suite}[[suite.removal]]\nname = "set"\npackets = "{off}"\n')
    result = navfit("run", "--json")
    found = outcomes(result, "set")
    by_outcome = {each: {t for t in found if found[t] == each} for each in found.values()}
    assert by_outcome.pop("load_bearing") == {"T3", "T4", "C5", "T5", "C7", "T7"}
    assert by_outcome.pop("not_load_bearing") == {"T1", "T2", "C6", "T9"}
    assert {each: len(ids) for each, ids in by_outcome.items()} == {"already_failing": 8}
    assert checks(result.suite)["removal:set"] is True


@pytest.mark.parametrize(
    ("family", "tasks", "whole", "without"),
    [
        ("terrain", "depot.map.scen", "depot_routes.jsonl", "depot_routes_cutting.jsonl"),
        ("trajectory", "questions.json", "before.jsonl", "after.jsonl"),
        ("discovery", "cases.json", "manifest.json", "manifest-regressed.json"),
    ],
)
def test_other_families(root, write, navfit, family, tasks, whole, without):
    folder = root / "fixtures" / family

    def run(packets, removal=None):
        suite = suite_of(
            name="s", family=family, tasks=str(folder / tasks), packets=str(folder / packets)
        )
        own = tomllib.loads((folder / "navfit.toml").read_text())["suite"][0]
        suite += "".join(
            f"budgets.{key} = {most}\n" for key, most in own.get("budgets", {}).items()
        )
        table = f'[[suite.removal]]\nname = "index"\npackets = "{folder / (removal or "")}"\n'
        write("navfit.toml", suite + (table if removal else ""))
        return navfit("run", "--json")

    def having(result, status):
        return {t for t, task in result.tasks.items() if task["sufficiency_status"] == status}

    broken = having(run(whole), "pass") & having(run(without), "fail")
    found = outcomes(run(whole, without))
    assert broken and {t for t in found if found[t] == "load_bearing"} == broken
    assert checks(run(whole, whole).suite)["removal:index"] is False


def test_a_crash_is_no_sign_that_the_switch_did_anything(run):
    crashed = [row(task_id, selected="", error="no such switch") for task_id in ("needs", "spare")]
    result = run(without=crashed)
    assert (result.status, failed_checks(result)) == (1, ["removal:index"])
    assert "no task has a verdict both in the suite and in off.jsonl" in message(result)
    result = run(without=[crashed[0], row("spare")])
    assert result.status == 1 and "no packet in off.jsonl differs" in message(result)


def test_a_removal_may_have_no_seed_that_the_suite_lacks(run):
    whole = [row("needs", meta={"seed": 1})]
    without = [*whole, row("needs", selected="x", meta={"seed": 7})]
    result = run('must_fail = ["needs"]', whole=whole, without=without, gate='runs.seed = "seed"')
    result.refused("a packet in off.jsonl has the seed 7, and the suite's are 1")
