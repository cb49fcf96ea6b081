"""A navfit run as pytest's collectors and items."""

import os
import warnings
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import attrs
import msgspec
import pytest

from navfit_core import Harness, NavfitError
from navfit_core.kit import printable, without_commands
from navfit_plugins.sinks.outcomes import Outcome, outcomes


@attrs.frozen
class Result:
    """A run, in text that is safe to print."""

    tests: list[Outcome] = attrs.Factory(list)
    warnings: list[str] = attrs.Factory(list)
    error: str | None = None


_RESULT = pytest.StashKey[Result]()


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """Joins the session itself, so no path argument or ignored folder can leave the gate out."""
    report = yield
    if isinstance(collector, pytest.Session) and report.passed:
        config = collector.config
        path = _config_path(config)
        inside = path.is_relative_to(config.rootpath)
        name = path.relative_to(config.rootpath).as_posix() if inside else path.name
        report.result.append(Run.from_parent(collector, name=name, path=path, nodeid=name))
    return report


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Under pytest-xdist every worker collects, so the controller runs navfit for them all."""
    if _RESULT not in node.config.stash:
        node.config.stash[_RESULT] = _evaluate(node.config)
    node.workerinput["navfit"] = msgspec.json.encode(node.config.stash[_RESULT])


def _config_path(config: pytest.Config) -> Path:
    return Path(os.path.normpath(config.invocation_params.dir / config.getoption("navfit")))


def _evaluate(config: pytest.Config) -> Result:
    baseline = config.getoption("navfit_baseline")
    try:
        report = Harness.from_config(_config_path(config)).run(
            baseline=baseline and config.invocation_params.dir / baseline
        )
    except NavfitError as error:
        return Result(error=_shown(*str(error).splitlines()))
    result = Result()
    for suite in report.suites:
        result.warnings.extend(_shown(f"{suite.name}: {warning}") for warning in suite.warnings)
        for outcome in outcomes(suite):
            name = _shown(f"{suite.name}::{outcome.group}::{outcome.name}")
            message = _shown(outcome.message)
            evidence = _shown(*outcome.evidence.splitlines())
            result.tests.append(
                attrs.evolve(outcome, name=name, message=message, evidence=evidence)
            )
    return result


def _shown(*lines: str) -> str:
    return without_commands("\n".join(map(printable, lines)).encode()).decode()


class Run(pytest.Collector):
    """Which tasks there are, and which of them fail the run, is known only once all have run."""

    def collect(self) -> Iterator[pytest.Item]:
        sent = getattr(self.config, "workerinput", {}).get("navfit")
        result = msgspec.json.decode(sent, type=Result) if sent else _evaluate(self.config)
        if result.error is not None:
            raise self.CollectError(result.error)
        for text in result.warnings:
            # Shown whatever the filters say: `-W error` must not change the verdict.
            with warnings.catch_warnings():
                warnings.simplefilter("always")
                warnings.warn_explicit(text, UserWarning, str(self.path), 0)
        for outcome in result.tests:
            yield Test.from_parent(self, name=outcome.name, outcome=outcome)


class Test(pytest.Item):
    def __init__(self, *, outcome: Outcome, **node: Any) -> None:
        super().__init__(**node)
        self.outcome = outcome
        if outcome.status == "skipped":
            self.add_marker(pytest.mark.skip(reason=outcome.message))
        elif outcome.status == "excused":
            self.add_marker(pytest.mark.xfail(reason=outcome.message))

    def runtest(self) -> None:
        if self.outcome.status != "passed":
            pytest.fail(f"{self.outcome.message}\n{self.outcome.evidence}".strip(), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
