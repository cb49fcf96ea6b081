"""The sides of `navfit compare`: each a stored run, or suites to score now."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import attrs

from navfit_core.base.errors import InputError, NavfitError, Origin, choices
from navfit_core.engine.workers import Workers
from navfit_core.model.records import Scorer, Sink
from navfit_core.model.report import SuiteReport
from navfit_core.plugins.config import Flags, load_config
from navfit_core.plugins.options import Bound
from navfit_core.plugins.plan import Plan
from navfit_core.plugins.registry import Registry
from navfit_core.results.columns import results_of
from navfit_core.results.report import Report
from navfit_core.results.stored import read_document, report_from
from navfit_core.run.baselines import accepted_in, decide_all, match_report, unretired
from navfit_core.run.outputs import check_sinks
from navfit_core.run.project import Project

_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zip)$")


@attrs.frozen(eq=False)
class Side:
    """It has `plans` if it is scored now, and a `report` once it is scored or read."""

    name: str
    project: Project
    plans: Sequence[Plan] = ()
    report: Report = attrs.Factory(lambda: Report([], {}))
    interleaved: bool = False
    """Its router took turns with the other side's."""


def file_of(name: str) -> Path | None:
    """The file that a side names, alone or as `FILE:SUITE`. Either part may hold a colon."""
    ends = [len(name), *(at for at, letter in enumerate(name) if letter == ":")]
    return next((Path(name[:end]) for end in ends if os.path.isfile(name[:end])), None)  # noqa: PTH113


def open_side(name: str, project: Project, flags: Flags, no_exec: bool) -> Side:
    """`name` is a report, a baseline, a config, one suite of those, or a suite of `project`."""
    known = [suite.keys.name for suite in project.config.suites]
    if (path := file_of(name)) is None:
        if name not in known:
            suggestion = f"; {choices(name, known)}" if known else ""
            raise InputError(f"{name}: is not a report, a config or a suite{suggestion}")
        return Side(name, project, project.plans([name]))
    chosen = None if Path(name) == path else name.partition(f"{path.name}:")[2]
    if path.suffix == ".toml":
        own = Project.open(flags.applied(load_config(path)), no_exec=no_exec)
        return Side(name, own, own.plans([] if chosen is None else [chosen]))
    if (accepted := accepted_in(path)) is not None:
        report = Report([each.suite() for each in accepted.values()], {})
    else:
        report = report_from(read_document(path), project.registry)
    suites = [suite for suite in report.suites if chosen in (None, suite.name)]
    if chosen is not None and not suites:
        names = [suite.name for suite in report.suites]
        raise InputError(f"{path}: has no suite {chosen!r}; {choices(chosen, names)}")
    return Side(name, project, report=Report(suites, report.provenance))


def packet_suites(tasks: str, files: Sequence[str], family: str) -> list[dict[str, str]]:
    """A `[[suite]]` for each file of packets, named by its stem, or its path if stems repeat."""
    stems = [Path(_COMPRESSED.sub("", file)).stem for file in files]
    names = stems if len(set(stems)) == len(stems) else list(files)
    return [
        {
            "name": name if names.count(name) == 1 else f"{name} ({number})",
            "family": family,
            "tasks": tasks,
            "packets": file,
        }
        for number, (name, file) in enumerate(zip(names, files, strict=True), 1)
    ]


def check_blocks(suite: SuiteReport, blocks: str | None) -> None:
    if blocks and blocks not in suite.groups:
        raise InputError(f"--blocks: add {blocks!r} to the group_by of suite {suite.name!r}")


def figure_name(written: str, suite: SuiteReport, registry: Registry) -> str:
    """A metric's name as the report has it: `map` is `AP`."""
    if written in suite.summary:
        return written
    try:
        return registry.find(Scorer, written, suite.family, Origin("--by")).record.name
    except NavfitError:
        return written


def scored_sides(
    sides: Sequence[Side], sinks: Sequence[Bound[Sink]], workers: Workers
) -> list[Side]:
    """The `sinks` are only kept off the inputs."""
    for side in (side for side in sides if side.plans):
        check_sinks(sinks, side.project.config, side.project.registry, side.plans)
    scored = []
    for side in _interleaved(sides, workers):
        if side.plans:
            suites = side.project.score(side.plans, sinks=sinks, workers=workers)
            provenance = side.project.provenance(side.plans, suites, ())
            side = attrs.evolve(side, report=Report(suites, provenance))
        scored.append(side)
    return scored


def _interleaved(sides: Sequence[Side], workers: Workers) -> Sequence[Side]:
    """Where every side has a live router, asks them all each task in turn."""
    live = [[plan for plan in side.plans if plan.suite.keys.router] for side in sides]
    if not all(live):
        return sides
    from navfit_core.live.capture import captured_together

    together = [plan for plans in live for plan in plans]
    scoring = iter(captured_together(together, progress=workers.progress))
    return [
        attrs.evolve(
            side,
            plans=[next(scoring) if plan.suite.keys.router else plan for plan in side.plans],
            interleaved=len(plans) == len(side.plans),
        )
        for side, plans in zip(sides, live, strict=True)
    ]


def compare_sides(
    before: Side,
    after: Side,
    *,
    by: str | None = None,
    blocks: str | None = None,
    regression: Literal["tasks", "significant"] | None = None,
) -> Report:
    """`after` under its own gate, with `before` as its baseline."""
    suites = []
    for suite in after.report.suites:
        if results_of(suite).accepted:
            raise InputError(f"{after.name}: a baseline holds no evidence, so it can only be A")
        check_blocks(suite, blocks)
        gate = attrs.evolve(
            suite.gate,
            decide_on=_deciding(by, suite, after.project.registry) if by else suite.gate.decide_on,
            blocks=blocks or suite.gate.blocks,
            regression=regression or suite.gate.regression,
        )
        if len(suite.tasks):
            suites.append(attrs.evolve(suite, gate=gate))
    names = [suite.name for suite in suites]
    decided = decide_all(
        suites,
        match_report(unretired(before.report.suites, after.project.config), names, names),
        after.project.ledger() if after.plans else None,
        after.project.registry,
        timings_paired=before.interleaved and after.interleaved,
    )
    return Report(decided, after.report.provenance)


def _deciding(by: str, suite: SuiteReport, registry: Registry) -> str:
    directed = (figure for figure in suite.scoring.figures if figure.better != "neither")
    names = ["pass_rate", *(figure.name for figure in directed if figure.axis != "latency")]
    if (name := figure_name(by, suite, registry)) not in names:
        raise InputError(f"--by: {by!r} cannot decide; add it with -m, or {choices(by, names)}")
    return name
