from tests.rows import config, row

RICH = {"scent_terms": ["cue"], "forbidden_first_routes": ["grep"], "task_prompt": "Find the cue"}
PACKET = {"summary": "a cue", "first_contact_command": "ask", "wall_ms": 5}
ROWS = [
    row("t", "a", "ax", RICH, **PACKET),
    row("u", "b", "by", RICH, **PACKET),
    row("bad", "c", "z", wall_ms=5),
]


def outcomes(navfit, write, *lines, rows=ROWS):
    write("rows.jsonl", rows)
    write("navfit.toml", config(*lines))
    return {each["defect"]: each["outcome"] for each in navfit("selftest", "--json").json}


def test_survivors_come_with_the_lines_that_catch_them(navfit, write):
    found = outcomes(navfit, write)
    survivors = {name for name in found if found[name] not in ("caught", "not_applicable")}
    assert survivors == {"run slow"}
    shown = navfit("selftest")
    assert shown.status == 1
    lines = shown.out.split("[[suite]]:")[1].split("FAIL")[0]
    assert set(outcomes(navfit, write, lines).values()) == {"caught", "not_applicable"}
    assert navfit("selftest").status == 0


def test_a_gate_without_a_policy_lets_its_defect_through(navfit, write):
    found = outcomes(navfit, write, 'policies = ["ids"]')
    assert found["take a forbidden route"] == found["raise an error"] == "survived"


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
    lines = navfit("selftest").out.split("[[suite]]:")[1].split("FAIL")[0]
    assert lines.strip() == 'gate = {min = {"R@5" = 0.5}, max = {latency_fail_count = 0}}'


def test_where_the_corrected_test_excuses_a_defect_the_remedy_says_so(navfit, write):
    rows = [row(f"t{n}", selected="a" if n == 0 else "x") for n in range(80)]
    rows[0] = row("t0", task={"forbidden_first_routes": ["grep"]}, first_contact_command="ls")
    found = outcomes(
        navfit, write, 'gate.regression = "significant"', "gate.max_drop.pass_rate = 0.5", rows=rows
    )
    assert (found["take a forbidden route"], found["time out"]) == ("survived", "caught")
    assert 'regression = "tasks"' in navfit("selftest").out


def test_a_written_budget_lets_the_default_gate_catch_everything(navfit, write):
    rows = [each | {"task": each["task"] | {"latency_budget_ms": 50}} for each in ROWS]
    assert set(outcomes(navfit, write, rows=rows).values()) == {"caught", "not_applicable"}


def test_a_large_suite_has_a_sample_spoilt_whatever_its_order(navfit, write, monkeypatch):
    monkeypatch.setattr("navfit_core.run.selftest.SAMPLE_SIZE", 5)
    rows = [row(f"t{n}", wall_ms=1) for n in range(80)]
    results = [
        navfit("selftest", write("r.jsonl", rows[::step]), "--json").json for step in (1, -1)
    ]
    slow = [next(each for each in result if each["defect"] == "run slow") for result in results]
    assert slow[0] == slow[1] and len(slow[0]["surviving_tasks"]) == 5


def test_a_family_with_no_defects_is_told_so(navfit, write, monkeypatch):
    monkeypatch.setattr("navfit_plugins.route.plugin.DEFECTS", ())
    navfit("selftest", write("rows.jsonl", ROWS)).refused("declares no `defects`")
