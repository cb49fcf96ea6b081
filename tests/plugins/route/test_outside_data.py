"""Other people's real files, unchanged."""

import json

import pytest

FIELDS = "task_id=sample_id expected_artifacts=gold_files selected_artifacts=top_files".split()


def test_plectis_cases(navfit, shared):
    result = navfit("run", shared("plectis") / "cases/*.json", "--json")
    outcomes = {
        case["case_id"]: (
            case["observed_ok"],
            case["expectation_met"],
            case["observed_failure_kinds"],
        )
        for case in result.suite["cases"]
    }
    assert outcomes == {
        "clean_fanout_pass": (True, True, []),
        "latency_debt_pass": (True, True, ["latency_fail"]),
        "missing_stable_id_rejected": (True, False, ["missing_id"]),
        "forbidden_first_route_rejected": (True, False, ["forbidden_route"]),
    }
    assert result.status == 0


def test_plectis_cases_with_anticipated_failures(navfit, shared):
    result = navfit("run", shared("plectis") / "anticipated/*.json", "--json")
    assert [case["expectation_met"] for case in result.suite["cases"]] == [True, True]
    assert result.status == 0


@pytest.fixture
def bench(shared, write):
    """Configures a copy of one system's rows, after `edit` has had them."""

    def configure(system, edit=lambda rows: rows):
        path = shared("agent_retrieval_bench") / f"{system}_code_only_details.jsonl"
        write("run.jsonl", edit([json.loads(line) for line in path.read_text().splitlines()]))
        fields = ", ".join('{} = "{}"'.format(*field.split("=")) for field in FIELDS)
        lines = ['name = "bench"', 'path = "run.jsonl"', f"fields = {{ {fields} }}"]
        lines += ['metrics = ["R@5", "R@10"]', 'group_by = ["task_type"]']
        write("navfit.toml", "\n".join(["[[suite]]", *lines]))

    return configure


@pytest.mark.parametrize(("system", "recall"), [("lexical", 0.5732), ("repomap", 0.6686)])
def test_the_published_recall_at_20(navfit, shared, system, recall):
    path = shared("agent_retrieval_bench") / f"{system}_code_only_details.jsonl"
    summary = navfit("run", path, *(f"-f{field}" for field in FIELDS), "--json").suite["summary"]
    assert round(summary["recall_at_packet"], 4) == recall
    assert (summary["task_count"], summary["latency_unavailable_count"]) == (287, 287)
    assert summary["p95_wall_ms"] is None


def test_repomap_against_lexical(navfit, bench):
    for system in ("lexical", "repomap"):
        bench(system)
        navfit("run", "--sink", f"json={system}.json")
        assert navfit("run", "--baseline", f"{system}.json").status == 0
    comparison = navfit("compare", "lexical.json", "repomap.json", "--json").suite["comparison"]
    (at5,) = [each for each in comparison["differences"] if each["figure"] == "R@5"]
    assert (round(at5["before"], 4), round(at5["after"], 4)) == (0.2143, 0.3276)
    assert (at5["wins"], at5["losses"], at5["ties"], at5["outcome"]) == (63, 24, 200, "better")
    sliced = {d["figure"]: d for d in comparison["slices"]["task_type"]["comment2context"]}["R@10"]
    assert (round(sliced["before"], 4), round(sliced["after"], 4)) == (0.3646, 0.2812)
    shown = navfit("compare", "lexical.json", "repomap.json").out
    (line,) = [line for line in shown.splitlines() if "comment2context fell" in line]
    assert "pass_rate 0.4375 to 0.3875" in line

    bench("repomap", lambda rows: rows[1:])
    shorter = navfit("run", "--baseline", "repomap.json", "--json")
    assert (shorter.status, shorter.suite["comparison"]["counts"]) == (
        1,
        {"same": 286, "absent": 1},
    )


def test_the_lexical_run_is_adopted_with_its_debt(navfit, bench):
    bench("lexical")
    tasks = navfit("run", "--json").tasks
    assert (navfit("run").status, navfit("accept").status, navfit("run").status) == (1, 0, 0)
    partial = next(task for task in tasks.values() if 0 < task["recall_at_packet"] < 1)
    task_id, found = partial["task_id"], partial["found_expected_artifacts"][0]

    def returning(choose):
        return lambda rows: [
            r | {"top_files": choose(r)} if r["sample_id"] == task_id else r for r in rows
        ]

    bench("lexical", returning(lambda r: [path for path in r["top_files"] if path != found]))
    worse = navfit("run")
    assert worse.status == 1
    assert any(task_id in line and found in line for line in worse.out.splitlines())
    bench("lexical", returning(lambda r: r["gold_files"]))
    mended = navfit("run")
    assert mended.status == 0
    assert f"paid sufficiency:{task_id}" in mended.out


def test_the_default_gate_passes_its_own_selftest(navfit, shared, write):
    case = json.loads((shared("plectis") / "cases/clean_fanout_pass.json").read_text())
    result = navfit("selftest", write("plain.json", case["benchmark"]), "--json")
    assert (result.status, {each["outcome"] for each in result.json}) == (
        0,
        {"caught", "not_applicable"},
    )
