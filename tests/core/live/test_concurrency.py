from pathlib import Path

import pytest


def test_warm_up_is_asked_and_not_recorded(live, navfit, calls, rows):
    live(warmup=2)
    navfit("capture")
    assert calls() == "start c b a b c stop" and len(rows()) == 3


def test_a_hang_restarts_the_router_and_warms_it_again(live, navfit, calls, rows):
    live(warmup=1, timeout_ms=300, answer="asyncio.sleep(99) if id == 'a' else []")
    navfit("capture")
    assert calls() == "start c a stop start c b c stop"
    assert [row.get("timed_out", False) for row in rows()] == [True, False, False]


def test_a_warm_up_that_hangs_is_given_up(live, navfit, calls):
    live("ab", warmup=1, timeout_ms=300, answer="asyncio.sleep(99) if id == 'b' else []")
    navfit("capture")
    assert calls() == "start b stop start a b stop"


def test_an_ordinary_error_keeps_the_instance(live, navfit, calls):
    live(answer="1 / 0")
    navfit("capture")
    assert calls() == "start a b c stop"


def test_a_failed_restart_fails_tasks_and_not_the_run(live, navfit, rows):
    live("ab", answer="fail(ConnectionError('gone'))", start="1 / (calls == ['start'])")
    assert navfit("run").status == 1
    assert [row["error"] for row in rows()] == [
        "gone",
        "could not start: ZeroDivisionError: division by zero",
    ]
    assert rows()[1]["wall_ms"] is None


def test_a_router_that_blocks_past_its_deadline_timed_out(live, navfit, rows):
    live("a", timeout_ms=10, answer="time.sleep(0.03) or ['a.py']")
    assert navfit("run").status == 1
    assert rows()[0]["timed_out"] is True


@pytest.mark.parametrize(("options", "lanes"), [({}, 1), ({"concurrency": 3}, 3)])
def test_concurrency_is_bounded_and_rows_keep_the_tasks_order(live, navfit, rows, options, lanes):
    live("abcd", answer="in_flight(asyncio.sleep(0.1 if id == 'a' else 0.02))", **options)
    navfit("capture")
    assert [row["task_id"] for row in rows()] == list("abcd")
    assert max(row["meta"]["in_flight"] for row in rows()) == lanes


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("{'task_id': 'b', 'selected_artifacts': ['a.py']}", "for another task"),
        ("None", "found null"),
        ("'a.py'", "expected a list"),
        ("[['a.py']]", "expected an id"),
        ("{'selected': []}", "did you mean 'selected_rows'"),
        ("{'meta': 3}", "meta: expected"),
        ("[object()]", "not JSON data"),
        ("['\\ud800']", "not JSON data"),
        ("fail(OSError('\\ud800'))", "OSError"),
        ("__import__('sys').exit(3)", "SystemExit"),
        ("['x' * 2000]", "over 0.001 MB"),
        ("{'meta': {'m': json.loads('[' * 300 + ']' * 300)}}", "nested too deeply"),
    ],
)
def test_rubbish_fails_only_its_task(live, navfit, rows, answer, words):
    live("ab", answer=f"({answer}) if id == 'a' else ['b.py']", max_output_mb=0.001)
    result = navfit("run", "--json")
    assert (result.status, result.tasks["b"]["sufficiency_status"]) == (1, "pass")
    assert "route_error" in str(result.tasks["a"]) and words in rows()[0]["error"]


@pytest.mark.parametrize(
    "answer",
    ["fail(KeyError(id))", "fail(OSError(f'no {id!r}'))", "{'error': 'denied'}", "'<html>'"],
)
def test_a_router_that_answers_nothing_is_given_up(live, navfit, calls, answer):
    live("abcdefghijk", answer=answer)
    navfit("capture").refused("answered none of its first 5 calls")
    assert calls() == "start a b c k g stop" and not list(Path("navfit-out").iterdir())


def test_hard_tasks_at_the_start_are_no_outage(live, navfit, rows):
    live("abcdefghijk", answer="1 / 0 if id < 'j' else []")
    assert navfit("run").status == 1
    assert [row["wall_ms"] is None for row in rows()] == [True] * 9 + [False] * 2


def test_a_long_reply_is_read_while_no_call_is_under_way(live, navfit, write, calls):
    live("abcd", concurrency=2, answer="work(id)")
    reading = """
async def work(id):
    await in_flight(asyncio.sleep(0 if id == 'a' else 0.05))
    return [f'{n}.py' for n in range(20_000 if id == 'a' else 1)]

def reader(source):
    def read(reply):
        assert len(reply) == 1 or not under_way
        return reply
    return read
"""
    plugin = Path("scripted.py").read_text().replace(", scripted)", ", scripted, reader=reader)")
    write("scripted.py", plugin + reading)
    assert navfit("capture").out.startswith("live: 4 packets in navfit-out/live.packets.jsonl, st")
