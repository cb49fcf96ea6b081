import base64
import json
from pathlib import Path
from urllib.parse import quote

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navfit_core.base.secrets import Secrets

SECRET = 'q7Zp/+x"9 kLm3RtVw'


@pytest.mark.parametrize(
    "echo",
    [
        SECRET,
        quote(SECRET, safe=""),
        "q7Zp/+x%229%20kLm3RtVw",
        json.dumps(SECRET),
        *(base64.b64encode(f"{user}:{SECRET}".encode()).decode() for user in ("a", "ab", "abc")),
    ],
)
def test_an_echo_is_hidden_in_each_spelling(echo, monkeypatch):
    monkeypatch.setenv("PASS", SECRET)
    hidden = Secrets.of().hide({echo: [f"saw {echo}", 1]})
    assert json.dumps(hidden).count("${PASS}") == 2 and "kLm3" not in json.dumps(hidden)


def test_short_and_ordinary_values_leave_ids_alone(monkeypatch):
    monkeypatch.setenv("SOME_FOLDER", "src/parser")
    monkeypatch.setenv("SORT_KEY", "name")
    monkeypatch.setenv("TOP", "10")
    assert Secrets.of({"k": "${TOP}"}).hide(["src/parser/name10.py"]) == ["src/parser/name10.py"]


@pytest.mark.parametrize("name", ["NAMED", "UNNAMED_API_KEY"])
@pytest.mark.parametrize(
    "answer",
    [
        "[secret]",
        "{'selected_artifacts': {'x': 1}, secret: 1}",
        "{'timed_out': 'x' * 45 + secret}",
        "fail(ValueError('x' * 290 + secret + 'x' * 900))",
        "__import__('warnings').warn(secret) or []",
        "fail(__import__('navfit_core').InputError(secret))",
    ],
)
def test_no_secret_is_written_or_shown(live, navfit, monkeypatch, name, answer):
    monkeypatch.setenv(name, SECRET)
    start = "'''${NAMED}'''" if name == "NAMED" else "0"
    live("a", start=start, answer=answer.replace("secret", f"os.environ['{name}']"))
    result = navfit("run", "--json", "--debug")
    written = "".join(path.read_text() for path in Path("navfit-out").iterdir())
    everything = result.out + result.err + written
    assert f"${{{name[:4]}" in everything and "q7Zp" not in everything


@pytest.mark.parametrize(
    ("value", "gold", "returned"),
    [
        ("postgres", "db/postgres.py", "db/postgres.py"),
        ("postgres", "db/postg*", "db/postgres.py"),
        ("postgres", "postgres", "postgres"),
        ("acme_corp_2", "acme_corp_2/a.py", "acme_corp_2/a.py"),
        ("q7Zp-kLm3RtVw", "db/*", "db/q7Zp-kLm3RtVw"),
    ],
)
def test_hiding_changes_no_score_live_or_offline(
    live, navfit, write, monkeypatch, value, gold, returned
):
    live(answer=f"[{returned!r}, 'other']")
    write("tasks.jsonl", [{"task_id": "a", "expected_artifacts": gold}])
    with monkeypatch.context() as patch:
        patch.setenv("POSTGRES_PASSWORD", value)
        online = navfit("run", "--json")
    offline = navfit("run", "tasks.jsonl", "navfit-out/live.packets.jsonl", "--json")
    assert online.status == offline.status == 0
    assert online.suite["summary"] == offline.suite["summary"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "postgres://app:{}@db/x"),
        ("REDIS_URL", "redis://:{}@db"),
        ("CONNECTION", "Server=db;Password={};User=app"),
        *((name, "{}") for name in ("GH_PAT", "DB_PASS", "SECRET_KEY_BASE", "API_KEY_2")),
        *((name, "{}") for name in ("PGPASSWORD", "MYSQL_PWD", "npm_config_authToken")),
    ],
)
def test_what_the_environment_holds_under_any_usual_name(monkeypatch, name, value):
    monkeypatch.setenv(name, value.format("hunter2"))
    assert "hunter2" not in Secrets.of().hide("it was hunter2.")


@pytest.mark.parametrize(
    "options",
    [
        {"env": {"API_KEY": "q7Zp-kLm3"}},
        {"headers": {"Authorization": "Bearer q7Zp-kLm3"}},
        {"url": "http://localhost/?k=1&access_token=q7Zp-kLm3"},
        {"argv": ["search", "--api-key", "q7Zp-kLm3"]},
        {"argv": ["search", "--token=q7Zp-kLm3"]},
        {"argv": ["curl", "-H", "Authorization: Bearer q7Zp-kLm3"]},
        {"argv": ["curl", "--header=Authorization: Basic q7Zp-kLm3"]},
        {"argv": ["curl", "--url=http://localhost/?token=q7Zp-kLm3"]},
        {"argv": ["curl", "-u", "me:q7Zp-kLm3"]},
    ],
)
def test_what_a_config_writes_out(options):
    assert "q7Zp" not in Secrets.of(options).hide("refused q7Zp-kLm3")


@pytest.mark.parametrize(
    "command",
    [
        "export OPENAI_API_KEY={} && ls",
        'PGPASSWORD="{}" psql',
        "curl 'http://localhost/?access_token={}&k=1'",
        "curl -H 'X-Api-Key: {}' localhost",
        "curl -H 'PRIVATE-TOKEN: {}' localhost",
        "curl -H 'Authorization: Basic {}' localhost",
        "login --token {} --quiet",
        "login --password='{}'",
    ],
)
def test_what_a_command_from_another_machine_spells_out(navfit, write, command):
    task = {"task_id": "a", "expected_artifacts": "a"}
    write("rows.jsonl", [task | {"first_contact_command": command.format("q7Zp-kLm3")}])
    result = navfit("run", "rows.jsonl", "--json")
    assert result.tasks["a"]["first_contact_command"] == command.format("${hidden}")
    assert "q7Zp" not in result.out + result.err


@pytest.mark.parametrize(
    "text",
    [
        "browse?key=PROJ-123",
        "rg 'api_key=settings.key' src2",
        "run --max-token 100000 max_tokens=abc123",
        "TOKEN=$OTHER_2 make",
        "Unexpected token: import2",
    ],
)
def test_what_only_stands_near_such_a_name_is_left(monkeypatch, text):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # it holds the text
    assert Secrets.of().hide(text) == text


def test_a_value_that_was_cut_short_is_hidden_too(monkeypatch):
    monkeypatch.setenv("PASS", SECRET)
    assert Secrets.of().hide(f"found {SECRET[:14]}…") == "found ${PASS}…"


@pytest.mark.parametrize("value", [None, ""])
def test_a_missing_secret_is_a_config_error(live, navfit, monkeypatch, value):
    if value is not None:
        monkeypatch.setenv("NAVFIT_TEST_TOKEN", value)
    live(start="${NAVFIT_TEST_TOKEN}")
    navfit("run").refused("navfit.toml:", "NAVFIT_TEST_TOKEN is not set")


def test_a_refused_option_does_not_quote_its_secret(live, navfit, monkeypatch):
    monkeypatch.setenv("LONG", SECRET * 9)
    live(timeout_ms="${LONG}")
    result = navfit("run")
    result.refused("timeout_ms", "expected a number")
    assert "q7Zp" not in result.err


@pytest.mark.parametrize(("name", "asked"), [("MY_TOKEN", ""), ("MY_URL", "start a stop")])
def test_a_new_address_is_a_new_router_and_a_new_token_is_not(
    live, navfit, calls, monkeypatch, name, asked
):
    live("a", start=f"'${{{name}}}'")
    monkeypatch.setenv(name, "first-value")
    navfit("capture")
    calls()
    monkeypatch.setenv(name, "second-value")
    navfit("explain", "a")
    assert calls() == asked


PIECES = ["postgres", SECRET, "ghp_" + "a" * 30, "://u:pw@", "Token=", "-token ", "abc123"]
PIECES += [*'/-_. é\n"x']


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=5).map("".join))
def test_the_quick_search_misses_nothing_that_would_be_hidden(text):
    secrets = Secrets.of({"password": "postgres", "token": SECRET})
    assert secrets.hide(text) == text or secrets.may_be_in(msgspec.json.encode([text]))
