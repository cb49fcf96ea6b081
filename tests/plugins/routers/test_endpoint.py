import gzip
import json
import threading
import time
from contextlib import suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

FIELDS = {"selected_artifacts": "data.hits.path"}
OK = {"data": {"hits": [{"path": "ok.py"}, {"path": "b.py"}]}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.calls.append((body.get("task_prompt"), time.monotonic()))
        with suppress(ConnectionError):
            if "jsonrpc" in body:
                self.answer_mcp(body)
            elif not self.refuses():
                self.answer(body.get("task_prompt"), body)

    def refuses(self):
        """By the next of the test's `refusals`: a status and headers, or 0 to hang up."""
        refusal = self.server.refusals.pop(0) if self.server.refusals else None
        if refusal:
            self.send(refusal[0], b"later", refusal[1])
        return refusal is not None

    def answer_mcp(self, message):
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "old", "version": "1"},
            },
            "tools/list": {"tools": [{"name": "search", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [], "structuredContent": OK | {"snippet": "\ud83d"}},
        }
        if message["method"] not in results:
            self.send(400 if "id" in message else 202, b"")
        elif message["method"] != "tools/call" or not self.refuses():
            reply = {"jsonrpc": "2.0", "id": message["id"], "result": results[message["method"]]}
            self.send(200, reply, {"content-type": "application/json"})

    def do_GET(self):
        parts = urlsplit(self.path)
        saw = [[unquote(step) for step in parts.path.split("/")], parse_qs(parts.query)]
        self.send(200, {"meta": {"saw": saw}})

    def answer(self, prompt, body):
        if prompt == "hang":
            self.server.over.wait()
        elif prompt in ("drip", "flood"):
            self.send_response(200)
            self.end_headers()
            while not self.server.over.wait(0.05 if prompt == "drip" else 0):
                self.wfile.write(b" " * (1 if prompt == "drip" else 1 << 16))
        elif prompt != "crash":
            replies = {
                "ok": (200, OK),
                "odd": (200, OK | {"snippet": "\ud83d", "score": float("nan")}),
                "lines": (200, b'{"path":"ok.py"}\n', {"content-type": "application/x-ndjson"}),
                "none": (200, {"data": {"hits": []}}),
                "null": (200, {"data": {"hits": None}}),
                "no content": (204, b""),
                "500": (500, b"index is down"),
                "html": (200, b"<html>ok.py</html>"),
                "other": (200, {"results": []}),
                "moved": (307, b"", {"location": "/elsewhere"}),
                "bomb": (200, gzip.compress(b" " * 2**21), {"content-encoding": "gzip"}),
                "short": (200, b"{", {"content-length": "99"}),
                "secret": (401, f"bad {self.headers['authorization']} for {self.path}".encode()),
            }
            self.send(*replies.get(prompt, (200, {"meta": {"saw": body}})))

    def send(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"content-length": len(data)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.over = threading.Event()
        server.calls, server.refusals = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.over.set()
        server.shutdown()


@pytest.fixture
def url(server):
    return f"http://127.0.0.1:{server.server_port}"


def test_each_fault_fails_its_task(check_faults, url):
    errors = {
        "crash": "RemoteProtocolError",
        "short": "RemoteProtocolError",
        "500": "HTTP 500 Internal Server Error: index is down",
        "html": "not valid JSON",
        "other": "has no 'data.hits.path'",
        "moved": "redirects are not followed; if it is right, use /elsewhere",
        "flood": "over 0.5 MB",
        "bomb": "over 0.5 MB",
    }
    check_faults(errors, use="http", url=url, fields=FIELDS, retries=0)


def test_the_deadline_is_for_the_whole_call(ask, url):
    assert ask(["drip"], use="http", url=url, timeout_ms=300)["drip"]["kind"] == "route_timeout"


def test_a_refused_connection_fails_each_task(ask, refusing):
    for packet in ask(["a", "b"], use="http", url=refusing).values():
        assert packet["kind"] == "route_error" and "ConnectError" in packet["error"]


def test_fields_pick_the_ids_and_no_results_is_no_error(ask, url):
    packets = ask(["ok", "none", "null", "no content"], use="http", url=url, fields=FIELDS)
    assert packets["ok"]["selected_artifacts"] == ["ok.py", "b.py"]
    assert [packet["kind"] for packet in packets.values()] == ["pass", *["missing_id"] * 3]


def test_prompts_stay_data_in_a_url_and_a_body(ask, url, awkward):
    prompts = [*awkward, "a\0b"]
    for prompt, packet in ask(
        prompts, use="http", url=url + "/s/{task_prompt}?q={task_prompt}"
    ).items():
        assert packet["meta"]["saw"] == [["", "s", prompt], {"q": [prompt]}]
    body = {"q": ["{task_prompt}", "find {task_prompt}"], "k": "{meta.k}", "n": 5}
    for prompt, packet in ask(prompts, use="http", url=url, body=body).items():
        assert packet["meta"]["saw"] == {"q": [prompt, f"find {prompt}"], "k": [1, 2], "n": 5}


def test_an_echoed_secret_is_hidden(ask, url, monkeypatch):
    monkeypatch.setenv("MINE", "s3cr3t/value")
    headers = {"Authorization": "Bearer ${MINE}"}
    packet = ask(["secret"], use="http", url=url + "/?key=${MINE}", headers=headers)["secret"]
    assert packet["error"] == "HTTP 401 Unauthorized: bad Bearer ${MINE} for /?key=${MINE}"
    assert "s3cr3t" not in ask.result.out + ask.result.err


@pytest.mark.parametrize(
    "address", ["localhost:8000", "http://{task_prompt}/", "http://[", "http:///x"]
)
def test_a_bad_address_is_a_config_error(suite, navfit, address):
    suite(["a"], use="http", url=address)
    navfit("run").refused("fixed address")


def test_a_header_is_one_line(suite, navfit, refusing):
    suite(["a"], use="http", url=refusing, headers={"a": "b\nc: d"})
    navfit("run").refused("one line")


def test_what_servers_really_send_is_read(ask, url):
    assert ask(["odd"], use="http", url=url, fields=FIELDS)["odd"]["kind"] == "pass"
    assert ask(["lines"], use="http", url=url)["lines"]["kind"] == "pass"


@pytest.fixture(
    params=[{"use": "http"}, {"use": "mcp", "tool": "search", "arguments": {}}], ids=str
)
def either(request, url):
    return request.param | {"url": url, "fields": FIELDS}


def test_a_loopback_call_takes_no_proxy(ask, either, refusing, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, refusing)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert ask(["ok"], **either)["ok"]["kind"] == "pass"


@pytest.mark.parametrize("refusal", [(429, {}), (502, {}), (504, {}), 0], ids=str)
def test_a_busy_server_is_asked_again(ask, server, either, refusal):
    server.refusals += [refusal]
    packet = ask(["ok"], **either)["ok"]
    assert (packet["kind"], packet["meta"]["capture"]["retries"]) == ("pass", 1)
    assert ask.result.suite["details"]["router"]["retry_count"] == 1
    assert "1 call took 1 more attempt" in ask.result.err


def test_no_task_is_lost_to_a_server_that_is_busy_now_and_then(ask, server, url):
    server.refusals += [None, None, (429, {"retry-after": "0"})] * 10
    ask(["ok"] * 30, use="http", url=url, fields=FIELDS)
    passed = [task for task in ask.result.tasks.values() if task["sufficiency_status"] == "pass"]
    assert (ask.result.status, len(passed), len(server.calls)) == (0, 30, 40)
    assert ask.result.suite["details"]["router"]["retry_count"] == 10


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured_and_is_no_part_of_the_time(ask, server, url, as_date):
    began, waits = time.time(), {"retry-after": formatdate(time.time() + 2) if as_date else "1"}
    server.refusals += [(429, waits)]
    packet = ask(["ok"], use="http", url=url, fields=FIELDS, timeout_ms=900)["ok"]
    assert packet["kind"] == "pass" and packet["wall_ms"] < 900 and time.time() - began >= 1


@pytest.mark.parametrize(
    ("refusal", "count", "words"),
    [
        ((503, {}), 3, "HTTP 503"),
        ((429, {"retry-after": "3600"}), 1, "a wait of 3,600 s"),
        ((500, {}), 1, "HTTP 500"),
    ],
)
def test_trying_again_has_its_limits(ask, server, url, refusal, count, words):
    server.refusals += [refusal] * 9
    packet = ask(["ok"], use="http", url=url)["ok"]
    assert words in packet["error"] and packet["wall_ms"] is None and len(server.calls) == count


def test_a_call_that_timed_out_is_not_repeated(ask, server, url):
    assert ask(["hang"], use="http", url=url, timeout_ms=500)["hang"]["kind"] == "route_timeout"
    assert len(server.calls) == 1


def test_rate_holds_over_all_lanes(ask, server, url):
    began = time.monotonic()
    ask(list("abcdef"), use="http", url=url, rate=10, concurrency=3)
    assert len(server.calls) == 6 and server.calls[-1][1] - began >= 0.5


def test_a_wrong_token_stops_the_run(suite, navfit, server, either):
    server.refusals += [(401, {})] * 150
    suite(["ok"] * 150, **either)
    navfit("run").refused("answered none of its first 5 calls", "HTTP 401")
    assert len(server.refusals) == 145


def test_the_report_names_the_router_without_its_secrets(ask, url, monkeypatch):
    monkeypatch.setenv("MINE", "s3cr3t/value")
    address = url.replace("//", "//app:pa55word@") + "/?api_key=k3y-k3y-k3y&k=5"
    headers = {"X-Own": "abc", "X-Mine": "${MINE}"}
    ask(["ok"], use="http", url=address, body={"k": 5}, headers=headers)
    about = ask.result.suite["details"]["router"]
    assert about["url"] == url.replace("//", "//app:${url}@") + "/?api_key=${api_key}&k=5"
    assert about["body"] == {"k": 5}
    assert about["headers"] == {"X-Own": "${hidden}", "X-Mine": "${MINE}"}
