import socket
import subprocess
import sys
from pathlib import Path

import pytest

SEARCH = {"use": "mcp", "tool": "search", "arguments": {"query": "{task_prompt}"}}
ECHO = {
    "use": "mcp",
    "tool": "echo",
    "arguments": {"query": "{task_prompt}", "k": "{meta.k}"},
    "fields": {"selected_artifacts": "hits.path", "meta": "saw"},
}
OLD = [sys.executable, "-S", "old_server.py"]


@pytest.fixture
def url(write):
    """A server of the SDK's, on streamable HTTP."""
    script = Path(__file__).with_name("scripts") / "server.py"
    with socket.create_server(("127.0.0.1", 0)) as listening:
        port, number = listening.getsockname()[1], listening.fileno()
        server = subprocess.Popen([sys.executable, "-B", script, str(number)], pass_fds=[number])
        # A second descriptor keeps the port this test's own after the server is gone.
        with server:
            yield f"http://127.0.0.1:{port}/mcp"
            server.kill()


def check_echo(ask, prompts, **where):
    packets = ask([*prompts, "fail"], **ECHO, **where)
    assert packets.pop("fail")["error"] == "the tool reported an error: fail"
    for prompt, packet in packets.items():
        assert (packet["kind"], packet["meta"]["query"], packet["meta"]["k"]) == (
            "pass",
            prompt,
            [1, 2],
        )


def test_structured_content_and_is_error_over_stdio(ask, awkward):
    check_echo(ask, [*awkward, "a\0b"], argv=[sys.executable, "server.py"])


def test_each_fault_over_stdio_fails_its_task_and_leaves_no_process(check_faults, all_ended):
    errors = {
        "crash": "killed by signal 9 (Killed): last words",
        "raise": "MCP error -32601: KeyError",
        "endless": "over 0.5 MB",
        "rubbish": "hits: unknown key",
        "malformed": "not valid MCP: content",
    }
    check_faults(errors, argv=OLD, **SEARCH)
    all_ended(7)


def test_streamable_http(ask, check_faults, url, awkward):
    check_echo(ask, awkward, url=url)
    errors = {"raise": "reported an error", "rubbish": "reported an error", "flood": "over 0.5 MB"}
    check_faults(errors, url=url, **SEARCH)
    packets = ask(["ok", "crash"], url=url, retries=0, **SEARCH)
    assert [packet["kind"] for packet in packets.values()] == ["pass", "route_error"]


def test_a_refused_connection_fails_each_task(ask, refusing):
    for packet in ask(["a", "b"], url=refusing, **SEARCH).values():
        assert packet["kind"] == "route_error" and "ConnectError" in packet["error"]


def test_an_echoed_secret_is_hidden(ask, monkeypatch):
    monkeypatch.setenv("MINE", "s3cr3t-" + "value" * 30)
    packets = ask(["secret", "malformed"], argv=OLD, env={"GIVEN": "${MINE}"}, **SEARCH)
    assert "${MINE}" in packets["secret"]["error"]
    assert "s3cr3t" not in ask.result.out + ask.result.err + str(packets)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"argv": OLD, "tool": "serch"}, "did you mean 'search'"),
        ({"argv": OLD, "arguments": {}}, "needs 'query'"),
        ({"argv": OLD, "arguments": {"query": "{nope}"}}, "has no field 'nope'"),
        ({"argv": ["no-such-program"]}, "there is no program"),
        ({"argv": [sys.executable, "-Sc", "import absent"]}, "No module named 'absent'"),
        ({"argv": ["sleep", "300"], "startup_timeout_ms": 100}, "startup_timeout_ms"),
        ({}, "either `argv`"),
    ],
)
def test_a_server_that_cannot_serve_is_a_config_error(suite, navfit, options, words):
    suite(["a"], **SEARCH | options)
    navfit("run").refused("navfit.toml:", words)


def test_a_server_that_exits_at_the_probe_gets_the_older_handshake(ask):
    assert ask(["a"], argv=[*OLD, "strict"], **SEARCH)["a"]["kind"] == "pass"


def test_half_a_character_is_read_and_rubbish_is_an_error_at_once(ask):
    packets = ask(["half", "torn", "a"], argv=OLD, **SEARCH)
    assert [packet["kind"] for packet in packets.values()] == ["pass", "route_error", "pass"]
    assert "not valid MCP" in packets["torn"]["error"]
