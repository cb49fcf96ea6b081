"""How much is wrong, where a policy gives several findings of one kind."""

import pytest

from tests.rows import row

PLUGIN = """
from navfit_core import Finding, Policy, hookimpl

def told(trial):
    return [Finding("off", "is off", **each) for each in trial.packet.meta["findings"]]

@hookimpl
def navfit_policies():
    yield Policy("told", told)
"""
CONFIG = """
plugins = ["told.py"]
suite = [{ name = "s", path = "rows.jsonl", extra_policies = ["told"], repeats = %s }]
"""


@pytest.fixture
def answer(write):
    def run(findings, repeats=1):
        write("told.py", PLUGIN)
        write("navfit.toml", CONFIG % str(repeats > 1).lower())
        write("rows.jsonl", [row("t", meta={"findings": findings})] * repeats)

    return run


def unnamed(*amounts):
    return [{"amount": amount} for amount in amounts]


def named(**amounts):
    return [{"missing": [name], "amount": amount} for name, amount in amounts.items()]


@pytest.mark.parametrize(("repeats", "flags"), [(1, []), (2, []), (1, ["--no-baseline"])])
@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (unnamed(1), unnamed(1, 1), "off grew from 1 to 2"),
        (unnamed(5, 1), unnamed(5, 4), "off grew from 6 to 9"),
        (named(a=5, b=1), named(a=5, b=4), "off (b) grew from 1 to 4"),
        (named(a=5, b=1), named(b=2), "off (b) grew from 1 to 2"),
        (unnamed(1), unnamed(None), "off was 1, and no longer has an amount"),
        (unnamed(5, 1), unnamed(1, 5), None),
        (named(a=5, b=1), named(a=4), None),
    ],
)
def test_each_amount_counts(answer, navfit, before, after, reason, repeats, flags):
    answer(before, repeats)
    assert navfit("accept").status == 0
    answer(after, repeats)
    result = navfit("run", *flags)
    assert result.status == (1 if reason else 0)
    assert flags or (reason or "no task regressed") in result.out


@pytest.mark.parametrize(
    ("finding", "words"),
    [({"amount": -2}, "a finite number from 0 up"), ({"missing": "ab"}, "must be lists")],
)
def test_a_finding_that_cannot_be_compared_is_refused(answer, navfit, finding, words):
    answer([finding])
    navfit("run").refused("policy 'told'", words)
