from itertools import combinations
from statistics import mean

import pytest

PASSES = {"always": "1111", "twice": "0101", "once": "0010", "never": "0000"}


@pytest.fixture
def run(navfit, write):
    write("tasks.jsonl", [{"task_id": id_, "expected_artifacts": ["1"]} for id_ in PASSES])
    rows = [{"task_id": id_, "selected_artifacts": [n]} for id_ in PASSES for n in PASSES[id_]]
    write("packets.jsonl", rows)

    def run(keys):
        files = 'tasks = "tasks.jsonl"\npackets = "packets.jsonl"'
        write("navfit.toml", f'[[suite]]\nname = "s"\n{files}\n{keys}')
        return navfit("run", "--json")

    return run


def test_they_agree_with_every_pick_of_the_attempts_counted(run):
    result = run('repeats = true\nmetrics = ["pass@2", "pass^2"]')
    for id_, passes in PASSES.items():
        picks = list(combinations(map(int, passes), 2))
        assert result.tasks[id_]["pass@2"] == pytest.approx(mean(map(any, picks)))
        assert result.tasks[id_]["pass^2"] == pytest.approx(mean(map(all, picks)))
    assert result.suite["summary"]["pass@2"] == pytest.approx((1 + 5 / 6 + 0.5) / 4)


def test_a_number_of_repeats_brings_them_unasked(run):
    summary = run("repeats = 4").suite["summary"]
    names = ("pass@1", "pass@4", "pass^4", "flaky_count")
    assert [summary[name] for name in names] == [7 / 16, 0.75, 0.25, 2]


def test_with_too_few_attempts_they_are_unavailable_and_meet_no_bound(run):
    result = run('repeats = 4\nmetrics = ["pass@5"]\ngate = { pass_rate = 0, min."pass@5" = 0 }')
    assert result.suite["summary"]["pass@5"] is None
    assert result.status == 1


@pytest.mark.parametrize("name", ["pass@4", "pass^4", "pass@3"])
@pytest.mark.parametrize("attempts", ["", "0", "00", "1"])
def test_a_task_with_too_few_attempts_counts_as_0_under_a_bound(run, write, name, attempts):
    made = dict.fromkeys(PASSES, "1111") | {"never": attempts}
    rows = [{"task_id": id_, "selected_artifacts": [n]} for id_ in made for n in made[id_]]
    write("packets.jsonl", rows)
    keys = f'repeats = 4\nmetrics = ["pass@3"]\ngate.pass_rate = 0\ngate.min."{name}" = '
    assert [run(f"{keys}{limit}").status for limit in (0.75, 0.76)] == [0, 1]
