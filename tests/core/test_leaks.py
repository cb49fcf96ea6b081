"""Plants secrets wherever they can enter, and searches every byte that navfit gives out."""

import base64
import gzip
import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import tomli_w

from navfit_core.base.secrets import as_written_before

MARK = "Zq9x"
"""Each secret starts with this, so that the start of one that was cut short is found too."""
ENVIRONMENT = {
    "DATABASE_URL": f"postgres://app:{MARK}-database@db/x",
    "GH_PAT": f"{MARK}-personal-access",
    "DB_PASS": f"{MARK}-pass",
    "SECRET_KEY_BASE": f"{MARK}-key/base+",
    "API_KEY_2": f"{MARK}-second-key",
    "GITHUB_TOKEN": f"{MARK}-github-token-0123456789",
    "REFERRED_TO": f"{MARK}-referred",
}
ROUTER = """
import os, sys
def find(prompt):
    said = " ".join(value for name, value in os.environ.items() if "Zq" + "9x" in value)
    print(said, file=sys.stderr)
    if prompt == "fails":
        raise RuntimeError(said)
    return {"selected_artifacts": ["ok.py", os.environ["GH_PAT"]], "summary": os.environ["DB_PASS"]}
"""


class Echo(BaseHTTPRequestHandler):
    def do_POST(self):
        prompt = json.loads(self.rfile.read(int(self.headers["content-length"])))["task_prompt"]
        data = (f"{self.path} {self.headers}" if prompt == "fails" else '["ok.py"]').encode()
        self.send_response(401 if prompt == "fails" else 200)
        self.send_header("content-length", len(data))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def address():
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def transcript(*commands):
    for number, command in enumerate(commands):
        use = {"type": "tool_use", "id": str(number), "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": str(number), "content": command}
        yield {
            "type": "assistant",
            "session_id": "s",
            "message": {"id": f"m{number}", "content": [use]},
        }
        yield {"type": "user", "session_id": "s", "message": {"content": [result]}}
    yield {"type": "result", "subtype": "success", "duration_ms": 10}


def unpacked(data):
    """With whatever it holds in Base64, as the HTML report does its rows."""
    parts = [data]
    for text in re.findall(rb"[A-Za-z0-9+/]{16,}={0,2}", data):
        inner = base64.b64decode(text.rstrip(b"=")[: len(text.rstrip(b"=")) // 4 * 4])
        parts.append(gzip.decompress(base64.b64decode(text)) if inner[:2] == b"\x1f\x8b" else inner)
    return b"\n".join(parts)


def test_no_secret_is_printed_or_written(navfit, write, monkeypatch, address):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    token = ENVIRONMENT["GITHUB_TOKEN"]
    task = {"expected_artifacts": "ok.py", "forbidden_first_routes": ["curl"]}
    meta = {"repo": f"https://me:{MARK}-clone@localhost/r.git"}
    tasks = [task | {"task_id": n, "task_prompt": n, "meta": meta} for n in ("works", "fails")]
    write("tasks.jsonl", tasks)
    write("router.py", ROUTER)
    write("logs/works.jsonl", transcript("cat ok.py"))
    write(
        "logs/fails.jsonl",
        transcript(
            f'curl -H "Authorization: Bearer {token}" -d {ENVIRONMENT["DB_PASS"]} localhost',
            f'curl -H "Authorization: Bearer {MARK}-from-another-machine" localhost',
            f"cat {token}.txt; psql postgres://app:{MARK}-elsewhere@db/x",
        ),
    )
    packets = [
        {"selected_artifacts": ["ok.py"]},
        {"error": " ".join(list(ENVIRONMENT.values())[:-1])},
    ]
    write(
        "packets.jsonl",
        [p | {"task_id": t["task_id"]} for p, t in zip(packets, tasks, strict=True)],
    )
    write("broken.jsonl", [{"task_id": "a", "expected_artifacts": "a", "wall_ms": token}])
    literal = {"API_KEY": f"{MARK}-literal-env", "OTHER": "${REFERRED_TO}"}
    python = {"use": "python", "function": "router:find", "arguments": ["{task_prompt}"]}
    script = "import json, router, sys; print(json.dumps(router.find(sys.argv[1])))"
    command = {"use": "command", "argv": [sys.executable, "-BSc", script, "{task_prompt}"]}
    http = {
        "use": "http",
        "url": f"http://me:{MARK}-in-url@{address}/?access_token={MARK}-in-query",
        "headers": {"X-Api-Key": f"{MARK}-in-header", "X-Other": "${REFERRED_TO}"},
    }
    sides = {
        "python": {"router": python | {"env": literal}},
        "command": {"router": command | {"env": literal}},
        "http": {"router": http},
        "agent": {"packets": "logs/*.jsonl"},
        "recorded": {"packets": "packets.jsonl"},
    }
    shared = {"tasks": "tasks.jsonl", "group_by": ["repo"]}
    suites = [{"name": name} | shared | side for name, side in sides.items()]
    write("navfit.toml", tomli_w.dumps({"suite": suites}))
    inputs = set(Path().rglob("*"))
    names = [each["name"] for each in navfit("plugins", "--json").json if each["kind"] == "sink"]
    sinks = [f"--sink={name}" for name in names]

    given_out = {}
    for status, *arguments in [
        (0, "capture", "--debug"),
        (1, "run", "--debug", *sinks),
        (1, "run", "--json"),
        (1, "run", "-s", "recorded"),
        *((0, "explain", "fails", "-s", name) for name in sides),
        (0, "explain", "works", "--json"),
        (None, "compare", "python", "http", *sinks),
        (None, "compare", "agent", "recorded", "--json"),
        (None, "selftest"),
        (0, "accept"),
        (0, "run", *sinks),
        (2, "run", "broken.jsonl", "--debug", *sinks),
    ]:
        result = navfit(*arguments)
        assert result.status in ((0, 1) if status is None else (status,)), (arguments, result)
        step = f"{len(given_out)} {arguments[0]}"
        given_out[step] = (result.out + result.err).encode()
        for path in filter(Path.is_file, set(Path().rglob("*")) - inputs):
            given_out[f"{step} {path}"] = unpacked(path.read_bytes())

    assert [name for name, data in given_out.items() if MARK.encode() in data] == []
    for ending in ("run", ".html", ".json", ".xml", ".md", ".csv", "packets.jsonl"):
        assert any(b"${" in data for name, data in given_out.items() if name.endswith(ending))
    assert any(name.endswith(("navfit-debt.toml", "navfit-baseline.jsonl")) for name in given_out)


def test_a_report_that_was_written_in_the_clear_is_not_repeated(navfit, write, monkeypatch):
    row = {"task_id": "a", "expected_artifacts": "a", "selected_artifacts": ["a"]}
    write("rows.jsonl", [row, row | {"task_id": "b", "error": f"denied: {MARK}-pass"}])
    assert MARK in navfit("run", "rows.jsonl", "--sink", "json=old.json").out
    monkeypatch.setenv("DB_PASS", f"{MARK}-pass")
    result = navfit("compare", "old.json", "old.json", "--json")
    assert result.status == 0 and "denied: ${DB_PASS}" in result.out and MARK not in result.out
    write("new.json", result.out)
    assert navfit("compare", "old.json", "new.json").status == 0


def test_init_shows_its_first_task_without_secrets(navfit, write, monkeypatch):
    monkeypatch.setenv("DB_PASS", f"{MARK}-pass")
    write("rows.jsonl", [{"id": "1", "gold": ["a"], "hits": ["a", f"{MARK}-pass"]}])
    shown = navfit("init", "rows.jsonl").out
    assert "${DB_PASS}" in shown and MARK not in shown


POLICY = """
from navfit_core import Finding, Policy, hookimpl

def private(trial):
    hits = [name for name in trial.packet.selected_artifacts if name.startswith("private/")]
    return Finding("private", "has " + ", ".join(hits), hits=hits) if hits else None

@hookimpl
def navfit_policies():
    yield Policy("private", private)
"""


@pytest.mark.parametrize("known", [(True, False), (False, True), (True, True)], ids=str)
@pytest.mark.parametrize("state", ["navfit-baseline.jsonl", "navfit-debt.toml"])
def test_hiding_changes_no_verdict(navfit, write, monkeypatch, known, state):
    def run(command, is_known, *selected):
        gold = ["acme_corp_2/a.py", "acme_corp_2/b.py"]
        row = {"task_id": "acme_corp_2", "expected_artifacts": gold, "selected_artifacts": selected}
        write("rows.jsonl", [row])
        with monkeypatch.context() as patch:
            if is_known:
                patch.setenv("TENANT_KEY", "acme_corp_2")
            return navfit(command).status

    write("private.py", POLICY)
    suite = {"name": "s", "path": "rows.jsonl", "policies": ["ids", "private"]}
    write("navfit.toml", tomli_w.dumps({"plugins": ["private.py"], "suite": [suite]}))
    accepted = ("acme_corp_2/a.py", "private/acme_corp_2.py")
    assert run("accept", known[0], *accepted) == 0
    for name in {"navfit-baseline.jsonl", "navfit-debt.toml"} - {state}:
        Path(name).unlink()
    assert run("run", known[1], *accepted) == 0
    assert run("run", known[1], *accepted, "private/other.py") == 1
    assert run("run", known[1], accepted[1]) == 1


def test_a_hidden_name_stands_for_one_item():
    assert as_written_before(["p/a.py", "p/b.py"], ["p/${X}.py"]) == ("p/${X}.py", "p/b.py")
    assert as_written_before(["p/${X}.py", "p/b.py"], ["p/${X}.py"]) == ("p/${X}.py", "p/b.py")
