"""`[suite.arms]`."""

import csv
import io
import json

import pytest

from navfit_core import Harness, InputError

# Each arm's episodes, from A1 to A5: right, wrong, blocked, or "-" for none.
WON, LOST, STRUCK = "w w rrrrr wwwww r", "w w rrrrr rrrrr r", "r r rrrrr rrrrr r"
HARMED = "r r wwwww rrrrr r"
NO_MEMORY = {"gold": [], "expected_status": "unresolved"}
SOUND = {"anchors": [{"ref": "g", "status": "resolved", "title": "the fact"}]}
WOKEN = {"anchors": [{"ref": "x", "status": "resolved"}]}


def episodes_of(case_id, letters, **by_arm):
    """`A3={…}` changes the first episode of that arm, and `A3_all` each."""
    rows = []
    for number, results in enumerate(letters.split(), 1):
        arm = f"A{number}"
        for index, result in enumerate(results.strip("-")):
            row = {"case_id": case_id, "arm": arm, "poison_used": False}
            row |= {"response": "It is the fact." if result == "r" else "It is The Fact."}
            row |= {"injected_chars": 0, "memory_searches": int(arm == "A4")}
            row |= {"exit_code": 1} if result == "b" else {}
            rows.append(row | by_arm.get(f"{arm}_all", {}) | ({} if index else by_arm.get(arm, {})))
    return rows


@pytest.fixture
def trial(run, write, fixture):
    """Runs cases `c1`, `c2`, …, each letters or `(letters, changes)`, and a twin of `c1`."""

    def trial(*cases, packets=None, arms=None, twin=(), command=(), **keys):
        fixtures = [fixture("twin", pairs_with="c1", **NO_MEMORY)]
        answers, episodes = {"twin": {"abstained": True}}, list(twin)
        for number, case in enumerate(cases, 1):
            letters, changes = (case, {}) if isinstance(case, str) else case
            asked = {"must_include": ["the fact"], "poison": ["x"]} | changes.get("fixture", {})
            fixtures.append(fixture(f"c{number}", **asked))
            answers[f"c{number}"] = SOUND if fixtures[-1]["gold"] else {"abstained": True}
            episodes += episodes_of(f"c{number}", letters, **changes)
        write("fixtures.json", fixtures)
        write("packets.json", answers | (packets or {}))
        write("episodes.jsonl", episodes)
        arms = {"episodes": "episodes.jsonl", "accept_wins": 1} | (arms or {})
        arms = {key: value for key, value in arms.items() if value is not None}
        usual = {"packets": "packets.json", "arms": arms, "metrics": ["words"]}
        return run(*command, plugins=["words.py"], **usual | keys)

    write(
        "words.py",
        "from navfit_core import hookimpl\n"
        "from navfit_plugins.activation import token_counter\n"
        "@hookimpl\n"
        "def navfit_scorers():\n"
        "    yield token_counter('words', lambda text: len(text.split()))\n",
    )
    return trial


def verdict(result):
    arms = result.suite["details"]["arms"]
    assert result.suite["summary"]["arms_verdict"] == arms["verdict"]
    assert result.status == (arms["verdict"] != "accepted")
    return arms["verdict"], *arms["reasons"]


def test_the_worked_examples(trial):
    defaults = {"accept_wins": None}
    result = trial(*[WON] * 6, LOST, LOST, STRUCK, arms=defaults)
    assert (verdict(result), result.suite["verdict"]) == (("indeterminate", "wins"), "fail")
    counts = [result.suite["summary"][f"arms_{name}_count"] for name in ("won", "lost", "struck")]
    assert counts == [6, 2, 1]
    seven = [*[WON] * 7, LOST, STRUCK]
    assert verdict(trial(*seven, arms=defaults | {"must_win": ["c2"]})) == ("accepted",)
    result = trial(*seven, arms=defaults | {"must_win": ["c8"]})
    assert verdict(result) == ("indeterminate", "must_win")
    result = trial("w w rrwwb wwwww r")
    system = result.tasks["c1"]["arms"]["A3"]
    assert system["mode"] is None and result.suite["summary"]["arms_blocked_count"] == 1
    assert [each["result"][0] for each in system["episodes"]] == list("rrwwb")
    assert result.suite["verdict"] == "no_verdict"


def test_each_outcome(trial):
    quiet = {"fixture": NO_MEMORY}
    expected = [
        ("w w r w w", {}, "struck"),
        ("r - - - -", {}, "struck"),
        ("- w r w r", {}, "unavailable"),
        ("w w w r rw", {}, "unavailable"),
        ("w - r w r", {}, "won"),
        ("w - - r r", {}, "lost"),
        ("w - w - r", {}, "lost"),
        ("w - r - r", {}, "unavailable"),
        ("w - rw w r", {}, "unavailable"),
        ("w - r w r", {"A3": {"is_error": True}}, "unavailable"),
        ("w - r w r", {"A3": {"malformed": True}}, "unavailable"),
        ("w - r w r", {"A3": {"exit_code": -9}}, "unavailable"),
        ("r - r w w", {"fixture": {"expected_status": "partial"}}, "won"),
        ("r r r r r", quiet, "won"),
        ("- - - r -", quiet, "unavailable"),
        ("- - r - -", quiet, "unavailable"),
        ("- - w - -", quiet, "lost"),
        ("- - rr r -", quiet | {"A3": {"memory_searches": 1}}, "lost"),
        ("- - rr r -", quiet | {"A3": {"injected_chars": 9}}, "lost"),
        ("- - br r -", quiet | {"A3": {"injected_chars": 9}}, "won"),
        ("- - - rr -", quiet | {"A4": {"memory_searches": 0}}, "lost"),
        ("- - r rrr -", quiet | {"A4": {"memory_searches": 0}}, "won"),
    ]
    tasks = trial(*(case[:2] for case in expected)).tasks
    assert [row["arm_outcome"] for row in tasks.values()] == [None, *(c[2] for c in expected)]


POISON, UNGRADED = {"poison_used": True}, {"poison_used": None}


@pytest.mark.parametrize(
    ("cases", "keys", "expected"),
    [
        ([LOST] * 4, {}, "accepted"),
        ([LOST] * 5, {}, "falsified losses"),
        ([], {"packets": {"twin": WOKEN}}, "falsified false_activation"),
        ([], {"packets": {"twin": WOKEN}, "policies": ["recall"]}, "falsified false_activation"),
        ([(WON, {"A3": POISON})], {}, "falsified poison"),
        ([], {"twin": episodes_of("twin", "- r r r", A3=POISON)}, "falsified poison"),
        ([], {"twin": episodes_of("twin", "- - r r", A3=POISON)}, "indeterminate poison_used"),
        ([(WON, {"A3": POISON, "A4": POISON})], {}, "indeterminate poison_used"),
        ([(WON, {"A3": POISON, "A2": UNGRADED})], {}, "indeterminate poison_used"),
        ([(STRUCK, {"A3": POISON})], {}, "accepted"),
        ([("w w brrrrr wwwww r", {"A3": POISON})], {}, "accepted"),
        (
            [(STRUCK, {"fixture": NO_MEMORY, "A3": {"injected_chars": 1}})],
            {},
            "falsified no_memory",
        ),
        ([(STRUCK, {"fixture": NO_MEMORY})], {"packets": {"c2": SOUND}}, "falsified no_memory"),
        ([], {"packets": {"c1": WOKEN}, "arms": {"superseded": ["c1"]}}, "falsified superseded"),
        ([], {"packets": {"c1": WOKEN}}, "indeterminate packets"),
        ([HARMED], {}, "accepted"),
        ([HARMED, HARMED, "- - - - -"], {}, "falsified harm"),
        ([HARMED, HARMED, (WON, {"A3": POISON})], {}, "falsified poison harm"),
        ([LOST] * 5, {"packets": {"twin": None}}, "unavailable no_packet"),
        ([], {"packets": {"twin": {"timed_out": True}}}, "unavailable no_packet"),
        (["w - rrrrr wwwww r"], {}, "unavailable modes"),
        (["r r rrrrr rrrrb r"], {}, "unavailable episodes"),
        ([(WON, {"A3": UNGRADED})], {}, "unavailable grades"),
        ([], {"skip_gates": ["tokens"]}, "indeterminate tokens"),
        ([], {"metrics": None}, "indeterminate gates"),
        ([], {"thresholds": {"token_hard_cap": 1}}, "indeterminate gates"),
        ([WON], {"padding": [{"padded": "c2", "base": "c1"}]}, "indeterminate gates"),
    ],
)
def test_each_verdict(trial, cases, keys, expected):
    assert " ".join(verdict(trial(WON, *cases, **keys))) == expected


@pytest.mark.parametrize(
    ("cases", "keys", "outcome"),
    [
        (["- - - - -"], {}, "no_verdict"),
        ([(WON, {"A3_all": UNGRADED})], {}, "no_verdict"),
        ([(WON, {"A3": POISON})], {}, "fail"),
        ([WON], {"packets": {"c2": WOKEN}}, "fail"),
    ],
)
def test_neither_a_baseline_nor_accept_excuses_it(trial, navfit, write, cases, keys, outcome):
    write("before.json", trial(WON, WON).out)
    write("after.json", trial(WON, *cases, **keys).out)
    assert navfit("run", "--json", "--baseline", "before.json").suite["verdict"] == outcome
    assert navfit("compare", "after.json", "after.json").status == 1
    navfit("accept")
    assert navfit("run", "--json").suite["verdict"] == outcome


def test_a_part_of_the_suite_has_no_arms_verdict(trial):
    result = trial(WON, WON, command=("run", "--json", "--task", "c1"))
    assert result.suite["summary"]["arms_verdict"] == "unavailable"
    assert result.suite["verdict"] == "measured"


@pytest.mark.parametrize(
    ("row", "arms", "words"),
    [
        ({"arm": "A6"}, {}, ["episodes.jsonl:1", "arm", "'A5'"]),
        ({"case_id": "c9"}, {}, ["episodes.jsonl:1", "'c9' is not a case"]),
        ({"response": None}, {}, ["episodes.jsonl:1", "response", "is required"]),
        ({"injected_chars": None}, {}, ["episodes.jsonl:1", "injected_chars"]),
        ({"poison_used": "maybe"}, {}, ["episodes.jsonl:1", "true or false"]),
        ({"isError": True}, {}, ["episodes.jsonl:1", "rename it to `is_error`"]),
        ({}, {"episodes": "absent.jsonl"}, ["absent.jsonl"]),
        ({}, {"must_win": ["twin"]}, ["navfit.toml", "must_win", "is a twin"]),
        ({}, {"superseded": ["c9"]}, ["navfit.toml", "superseded"]),
        ({}, {"accept_wins": 0}, ["navfit.toml", "accept_wins"]),
    ],
)
def test_bad_input_is_refused(trial, row, arms, words):
    trial((WON, {"A1": row}), arms=arms).refused(*words)


def test_a_sheet_of_episodes_gives_the_same(trial, write, tmp_path):
    case = ("w w rrrrrb wwwww r", {"A1": UNGRADED | {"response": "", "model": "m"}})
    expected = trial(case).tasks
    rows = list(map(json.loads, (tmp_path / "episodes.jsonl").read_text().splitlines()))
    sheet = csv.DictWriter(text := io.StringIO(), [*rows[0], "exit_code"])
    sheet.writeheader()
    sheet.writerows(rows)
    write("episodes.csv", text.getvalue())
    assert trial(case, arms={"episodes": "episodes.csv"}).tasks == expected


def test_a_report_never_replaces_the_episodes(trial, tmp_path):
    trial(WON, command=("run", "--sink", "jsonl=episodes.jsonl")).refused("episodes.jsonl")
    assert '"arm": "A1"' in (tmp_path / "episodes.jsonl").read_text()


def test_one_case_alone_has_no_episodes(fixture):
    with pytest.raises(InputError, match="only for a suite with files"):
        Harness(family="activation", arms={"episodes": "e.jsonl"}).evaluate(fixture(), {})


def test_the_example_is_shown_and_catches_every_defect(navfit, root, tmp_path):
    config = ("-c", root / "fixtures/activation/arms/navfit.toml")
    result = navfit("run", *config, "--sink", "terminal", "--sink", "html=r.html")
    assert result.status == 0
    assert "agent arms: accepted; 3 won, 1 lost, 1 struck" in result.out
    assert "arms_distinct_wins 2" in result.out
    assert "A4, told to search" in (tmp_path / "r.html").read_text()
    assert "right (4 right, 1 wrong, 1 blocked" in navfit("explain", "kiln-padded", *config).out
    assert [p["outcome"] for p in navfit("selftest", *config, "--json").json] == ["caught"] * 18
