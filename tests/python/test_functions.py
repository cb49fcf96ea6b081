"""A function of the caller's as the router."""

import asyncio
import sqlite3
import threading
import time

import pytest

from navfit import InputError, evaluate

GOLD = {"refund": ["a"], "login": ["b"], "tax": ["c"]}


def test_it_is_timed_and_an_exception_fails_its_task_alone(write, tmp_path):
    def search(prompt):
        if prompt == "tax":
            raise InputError("no index")
        time.sleep(0.02)
        yield from GOLD[prompt]

    result = evaluate(GOLD, search)
    assert result.tasks["refund"].passed and result.tasks["refund"]["wall_ms"] >= 20
    assert result.tasks["tax"]["sufficiency_failure_kind"] == "route_error"
    assert "InputError: no index (test_functions.py:" in result.tasks["tax"].reason
    assert result.suite.packets == "live" and not list(tmp_path.iterdir())


def test_it_gets_the_prompt_which_is_the_id_where_there_is_no_other():
    rows = [{"question": "Why?", "source": "a"}, {"question": "How?", "source": "b"}]
    fields = {"task_prompt": "question", "expected_artifacts": "source"}
    result = evaluate(rows, {"Why?": ["a"], "How?": ["x", "b"]}.get, fields=fields)
    assert {task["task_id"]: task["RR"] for task in result.tasks} == {"Why?": 1, "How?": 0.5}


@pytest.mark.parametrize("in_loop", [False, True], ids=["script", "notebook"])
def test_plain_and_async_functions_work_with_or_without_a_running_loop(in_loop):
    database = sqlite3.connect(":memory:")  # which only this thread may use

    def plain(prompt):
        return [row[0] for row in database.execute("select ?", GOLD[prompt])]

    async def waiting(prompt):
        await asyncio.sleep(0)
        return GOLD[prompt]

    def run():
        functions = [plain, waiting, lambda prompt: waiting(prompt)]
        if not in_loop:
            functions.append(lambda prompt: asyncio.run(waiting(prompt)))
        return [evaluate(GOLD, function).verdict for function in functions]

    async def cell():
        return run()

    assert set(asyncio.run(cell()) if in_loop else run()) == {"pass"}
    database.close()


def test_the_routers_options_apply():
    together = threading.Barrier(3, timeout=30)

    def search(query, k):
        together.wait()
        return GOLD[query][:k]

    router = {"concurrency": 3, "arguments": {"query": "{task_id}", "k": 1}}
    assert evaluate(GOLD, search, router=router).passed


def test_a_late_call_is_a_timeout_and_the_next_is_not():
    def search(prompt):
        time.sleep(1.2 if prompt == "login" else 0)
        return GOLD[prompt]

    result = evaluate(GOLD, search, router={"timeout_ms": 1000})
    assert [task.passed for task in result.tasks] == [True, False, True]


def test_an_interrupt_stops_the_run_and_its_thread():
    asked, threads = [], threading.active_count()

    def search(prompt):
        asked.append(prompt)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(GOLD, search)
    assert asked == ["refund"] and threading.active_count() == threads


def test_a_report_names_the_function_and_holds_nothing_of_its_object():
    class Client:
        def __call__(self, prompt):
            return {"selected_artifacts": GOLD[prompt], "meta": {"cost": 2}}

        def __repr__(self):
            return "Client(key='hunter2')"

    result = evaluate(GOLD, Client(), metrics=["meta.cost"])
    assert result.suite.details["router"]["function"].endswith("Client")
    assert "hunter2" not in str(result.report.to_dict()) and result.summary["meta.cost"] == 2
