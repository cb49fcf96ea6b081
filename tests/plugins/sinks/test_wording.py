"""What every sink for people must agree on."""

import re

import attrs
import pytest

from navfit_core import Harness, Report
from navfit_plugins.sinks.html import html
from navfit_plugins.sinks.markdown import markdown
from navfit_plugins.sinks.terminal import terminal


@pytest.fixture(params=[terminal, markdown, html])
def shown(request, tmp_path, capfd):
    def shown(suite):
        if request.param is terminal:
            terminal(Report([suite], {}))
            return capfd.readouterr().out
        request.param(Report([suite], {}), path=tmp_path / "out")
        text = (tmp_path / "out").read_text(encoding="utf-8")
        return re.sub(r"<(style|script).*?</\1>|<[^>]*>", "", text, flags=re.S)

    return shown


def test_a_censored_figure_is_never_a_number(report, shown):
    (suite,) = report.suites
    spoilt = {"p95_wall_ms": 599_999.44, "censored": ["p95_wall_ms"]}
    groups = {"team": {name: each | spoilt for name, each in suite.groups["team"].items()}}
    text = shown(attrs.evolve(suite, summary=suite.summary | spoilt, groups=groups))
    assert text.count("falls among failures") == 3 and "599" not in text


@pytest.mark.parametrize("side", ["before", "after"])
def test_a_censored_side_has_no_difference(changed, shown, side):
    (suite,) = Harness.from_config(changed).run(baseline="before.json").suites
    rate, *_ = suite.comparison.differences
    rate = attrs.evolve(rate, difference=599.5, interval=(599.1, 599.9), **{side: 599.75})
    rate = attrs.evolve(rate, **{f"censored_{side}": True})
    text = shown(attrs.evolve(suite, comparison=attrs.evolve(suite.comparison, differences=[rate])))
    assert "falls among failures" in text and "599" not in text


def test_scalars_that_a_family_adds_are_shown(report, shown):
    (suite,) = report.suites
    added = {"n_path_valid": 4321, "model": "slope", "pinned": True, "lift": None, "ids": ["zz"]}
    text = shown(attrs.evolve(suite, summary=suite.summary | added))
    words = " ".join(re.sub("[|`]", "", text).split())
    for pair in ("n_path_valid 4,321", "model slope", "pinned yes"):
        assert pair in words
    assert re.search("lift unavailable|unavailable: .*lift", words)
    assert "zz" not in text


def test_the_remark_of_a_family_is_shown(report, shown):
    (suite,) = report.suites
    family = attrs.evolve(suite.view, remark=lambda suite: "these figures are estimates")
    assert "these figures are estimates" in shown(attrs.evolve(suite, view=family))


def test_latency_is_hidden_where_it_means_nothing(project, trial, shown):
    (suite,) = Harness.from_config(project([trial("t", ["b.py"])])).run().suites
    assert "latency" not in shown(suite).lower()
    suite = attrs.evolve(suite, view=attrs.evolve(suite.view, unasked=lambda _: ()))
    untimed = [figure for figure in suite.scoring.figures if figure.axis != "latency"]
    assert "latency" in shown(suite).lower()
    scoring = attrs.evolve(suite.scoring, figures=untimed)
    assert "latency" not in shown(attrs.evolve(suite, scoring=scoring)).lower()
