from tests.rows import config, row

RICH = {"scent_terms": ["cue"], "forbidden_first_routes": ["grep"], "task_prompt": "Find the cue"}
PACKET = {"summary": "a cue", "first_contact_command": "ask", "wall_ms": 5}
ROWS = [
    row("t", "a", "ax", RICH, **PACKET),
    row("u", "b", "by", RICH, **PACKET),
    row("bad", "c", "z"),
]


def outcomes(navfit, write, *lines, rows=ROWS):
    write("rows.jsonl", rows)
    write("navfit.toml", config(*lines))
    return {each["defect"]: each["outcome"] for each in navfit("selftest", "--json").json}


def test_survivors_come_with_the_lines_that_catch_them(navfit, write):
    survivors = {name for name, outcome in outcomes(navfit, write).items() if outcome != "caught"}
    assert survivors == {
        "run slow",
        "reverse the ranking",
        "return every id there is",
    }
    shown = navfit("selftest")
    assert shown.status == 1
    lines = shown.out.split("[[suite]]:")[1].split("FAIL")[0]
    assert set(outcomes(navfit, write, lines).values()) == {"caught"}
    assert navfit("selftest").status == 0


def test_a_gate_without_a_policy_lets_its_defect_through(navfit, write):
    found = outcomes(navfit, write, 'policies = ["ids"]')
    assert [found[name] for name in ("take a forbidden route", "strip the scent", "time out")] == [
        "survived"
    ] * 3


def test_failing_for_another_reason_is_no_catch(navfit, write):
    found = outcomes(
        navfit, write, 'policies = ["ids", "budget"]', "gate.max.latency_fail_count = 0"
    )
    assert found["time out"] == "wrong_reason"


def test_a_bound_that_already_fails_catches_nothing(navfit, write):
    assert outcomes(navfit, write, "gate.max.p95_wall_ms = 1")["run slow"] == "survived"


def test_a_defect_that_does_not_apply_is_listed_as_such(navfit, write):
    found = outcomes(navfit, write, rows=[row("t")])
    assert found["strip the scent"] == found["run slow"] == "not_applicable"


def test_with_no_passing_task_it_cannot_evaluate(navfit, write):
    navfit("selftest", write("rows.jsonl", ROWS[2:])).refused("no passing task")


def test_the_suggested_lines_keep_what_the_suite_already_has(navfit, write):
    own = ['metrics = ["R@5"]', 'extra_policies = [{ use = "scent", match = "word" }]']
    outcomes(navfit, write, *own, "[suite.gate]", 'min = { "R@5" = 0.5 }')
    assert navfit("selftest").out.split("[[suite]]:")[1].split("FAIL")[0].split("\n    ")[1:] == [
        'metrics = ["R@5", "RR"]',
        'extra_policies = [{ use = "scent", match = "word" }, { use = "max_selected", limit = 2 }]',
        'gate = { min = { "R@5" = 0.5 }, max = { latency_fail_count = 0 }, max_drop = { RR = 0 } }'
        "\n\n",
    ]


def test_where_the_corrected_test_excuses_a_defect_the_remedy_says_so(navfit, write):
    rows = [row(f"t{n}", selected="a" if n == 0 else "x") for n in range(40)]
    assert (
        outcomes(navfit, write, 'gate.regression = "significant"', rows=rows)["time out"]
        == "survived"
    )
    assert 'regression = "tasks"' in navfit("selftest").out
