"""A family in one local file, with the slips that its author may make."""

import pytest

FAMILY = """
import attrs
from navfit_core import Finding, Policy, hookimpl
from navfit_core.kit import Family, Figure, Id

@attrs.frozen
class Ticket:
    task_id: Id
    team: Id

@attrs.frozen
class Choice:
    chosen: Id | None = None
    ms: float | None = None

def team(trial):
    if trial.packet.chosen != trial.task.team:
        return Finding("wrong_team", "went to another team")

def speed(trial):
    if trial.packet.ms > 100:
        return Finding("slow", "took too long", amount=trial.packet.ms / 100)

@hookimpl
def navfit_families():
    yield Family(name="tickets", task=Ticket, packet=Choice, policies=["team", "speed"])

@hookimpl
def navfit_policies():
    yield Policy("team", team)
    yield Policy("speed", speed, axis="latency", needs=["ms"])
"""
CONFIG = """
plugins = ["tickets.py"]
[[suite]]
name = "week"
family = "tickets"
path = "rows.jsonl"
"""
ROW = {"task_id": "a", "team": "billing", "chosen": "billing"}


@pytest.fixture(autouse=True)
def project(write):
    write("tickets.py", FAMILY)
    write("navfit.toml", CONFIG)
    write("rows.jsonl", [ROW | {"ms": 5}])


@pytest.mark.parametrize("ms", [5, 150])
def test_a_timing_that_is_no_measure_may_not_be_lost(navfit, write, ms):
    write("rows.jsonl", [ROW | {"ms": ms}])
    assert navfit("accept").status == 0
    write("rows.jsonl", [ROW])
    result = navfit("run")
    assert result.status == 1 and "no longer measured: latency" in result.out
    write("navfit.toml", CONFIG + 'policies = ["team"]')
    assert navfit("run").status == 0


def test_one_column_cannot_be_both_the_question_and_its_answer(navfit, write):
    write("tickets.py", FAMILY.replace("chosen", "team"))
    write("rows.jsonl", [{"task_id": "a", "team": "billing", "ms": 5}])
    navfit("run").refused("rows.jsonl:1: team: is a field of both the task and the packet")
    pair = {"task": {"task_id": "a", "team": "billing"}, "packet": {"team": "sales", "ms": 5}}
    write("rows.jsonl", [pair])
    assert navfit("run", "--json").tasks["a"]["sufficiency_failure_kind"] == "wrong_team"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("@attrs.frozen\nclass Choice", "class Choice", "packet is an attrs class"),
        ("task_id: Id", "number: Id", "needs the field `task_id: Id`"),
        ('axis="latency"', 'axis="speed"', "axis is 'speed'"),
        ("def team", 'Figure("a", "a", better="less")\ndef team', "better is 'less'"),
        ("def team", 'Figure("a", "a", "median")\ndef team', "statistic is 'median'"),
    ],
)
def test_a_wrong_declaration_is_refused(navfit, write, old, new, words):
    write("tickets.py", FAMILY.replace(old, new))
    navfit("run").refused("tickets.py", words)


def test_its_reports_are_compared_with_its_config(navfit):
    navfit("run", "--sink", "json=a.json")
    navfit("compare", "a.json", "a.json").refused("unknown family 'tickets'", "give -c a config")
    assert navfit("compare", "a.json", "a.json", "-c", "navfit.toml").status == 0
