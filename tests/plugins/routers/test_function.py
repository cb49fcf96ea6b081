from pathlib import Path

import pytest

MOODS = {"use": "python", "function": "moods:answer", "arguments": ["{task_prompt}"]}


def test_each_fault_fails_its_task_and_leaves_no_process(check_faults, all_ended):
    errors = {
        "crash": "killed by signal 9",
        "raise": "KeyError: 'no index' (moods.py:",
        "exit": "SystemExit: 1",
        "flood": "over 0.5 MB",
        "rubbish": "hits: unknown key",
    }
    check_faults(errors, **MOODS)
    all_ended(7)


def test_the_function_gets_the_request_and_cannot_touch_navfits_streams(ask, write, awkward):
    write(
        "lib/find.py",
        "import os, sys\nprint('loading')\n"
        "def find(request):\n"
        "    print('noise'); os.write(1, b'more'); sys.stdin.read()\n"
        "    return {'meta': {'saw': request['task_prompt']}}\n",
    )
    packets = ask([*awkward, "a\0b"], use="python", function="lib/find.py:find")
    assert all(packet["meta"]["saw"] == prompt for prompt, packet in packets.items())
    assert "noise" not in ask.result.out + ask.result.err


def test_an_async_function_keeps_its_loop_and_can_be_ended(ask, write):
    write(
        "find.py",
        "import asyncio\nloops = []\n"
        "async def find(*, query, k):\n"
        "    loops.append(asyncio.get_running_loop())\n"
        "    await asyncio.sleep(300 if query == 'hang' else 0)\n"
        "    return {'meta': {'saw': [len(loops), len(set(loops)), k]}}\n",
    )
    arguments = {"query": "{task_prompt}", "k": "{meta.k}"}
    packets = ask(
        ["a", "b", "hang"], use="python", function="find:find", arguments=arguments, timeout_ms=1000
    )
    assert packets["b"]["meta"]["saw"] == [2, 1, [1, 2]]
    assert packets["hang"]["kind"] == "route_timeout"


def test_replies_in_pythons_own_types(ask, write):
    write(
        "find.py",
        "import dataclasses, pathlib, numpy\n"
        "Packet = dataclasses.make_dataclass('Packet', ['selected_artifacts'])\n",
    )
    write("run.py", "import find\ndef run(code):\n    return eval(code, vars(find))\n")
    good = [
        "iter(['ok.py'])",
        "(pathlib.Path('ok.py'),)",
        "numpy.array(['ok.py'])",
        "Packet('ok.py')",
    ]
    bad = ["{'ok.py'}", "None", "[object()]"]
    packets = ask(good + bad, use="python", function="run:run", arguments=["{task_prompt}"])
    assert [p["kind"] for p in packets.values()] == ["pass"] * 4 + ["route_error"] * 3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"function": "moods"}, "module:name"),
        ({"function": "absent:f"}, "No module named 'absent'"),
        ({"function": "absent.py:f"}, "No such file"),
        ({"function": "moods:absent"}, "no attribute 'absent'"),
        ({"function": "moods:sys.path"}, "not a function"),
        ({"function": "dies:f"}, "exited with status 7"),
        ({"arguments": {"query": "x"}}, "set the router's `arguments`"),
    ],
)
def test_a_function_that_cannot_load_is_a_config_error(suite, navfit, write, options, words):
    write("dies.py", "import os; os._exit(7)")
    suite(["a"], **MOODS | options)
    navfit("run").refused("navfit.toml:", words)


def test_debug_shows_the_traceback_and_what_was_printed(suite, navfit, write, monkeypatch):
    monkeypatch.setenv("API_KEY", "s3cr3t-value")
    write(
        "find.py",
        "import os\nprint('loading')\n"
        "def inner(prompt):\n    return {'a': ['ok.py']}[prompt]\n"
        "def find(prompt):\n    print('asked with', os.environ['API_KEY'])\n"
        "    return inner(prompt)\n",
    )
    suite(["a", "b"], use="python", function="find:find", arguments=["{task_prompt}"])
    shown = navfit("run", "--debug").err
    assert "live: start-up: loading\nlive: 0: asked with ${API_KEY}\n" in shown
    assert "live: 1: Traceback" in shown and "line 7, in find" in shown
    assert "worker.py" not in shown and "s3cr3t" not in shown
    assert "loading" not in navfit("run").err


def test_a_mapped_reply_that_says_it_failed_is_an_error(ask, write):
    reply = {"hits": [{"path": "ok.py", "snippet": "\ud83d"}], "error": "3 of 4 shards failed"}
    write("find.py", f"def find(request):\n    return {reply!a}\n")
    router = {"use": "python", "function": "find:find"}
    packet = ask(["a"], fields={"selected_artifacts": "hits.path"}, **router)["a"]
    assert (packet["kind"], packet["error"]) == ("route_error", "3 of 4 shards failed")
    fields = {"selected_artifacts": "hits.path", "meta": {"said": "error"}}
    packet = ask(["a"], fields=fields, **router)["a"]
    assert (packet["kind"], packet["meta"]["said"]) == ("pass", "3 of 4 shards failed")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"fields": {"selected_artifact": "x"}}, "did you mean 'selected_artifacts'"),
        ({"fields": {"expected_artifacts": "x"}}, "unknown field"),
        ({"fields": {"summary": 3}}, "expected a name"),
        ({"pattern": "("}, "not a regular expression"),
        ({"pattern": "(a)(b)"}, "has 2 groups"),
        ({"pattern": "a", "fields": {"summary": "x"}}, "not both"),
    ],
)
def test_a_bad_mapping_costs_no_call(suite, navfit, options, words):
    suite(["a"], **MOODS | options)
    navfit("run").refused("navfit.toml:", words)
    assert not Path("asked").exists()
