"""A config with its plugins: runs the suites, gates them and writes the sinks."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import attrs

from navfit_core.base.errors import Origin, Problems, choices, shown_path
from navfit_core.engine.suite import score_suite
from navfit_core.engine.workers import Workers
from navfit_core.gate.ledger import Ledger, read_ledger
from navfit_core.model.records import Sink
from navfit_core.model.report import SuiteReport
from navfit_core.plugins.config import BASELINE_NAME, LEDGER_NAME, Config, SuiteConfig, Use
from navfit_core.plugins.options import Bound, bind
from navfit_core.plugins.plan import Plan, make_plan
from navfit_core.plugins.registry import Registry
from navfit_core.results.report import Report
from navfit_core.run.baselines import Baseline, decide_all, read_baseline
from navfit_core.run.outputs import (
    check_sinks,
    path_of,
    refuse_outside,
    refuse_overwriting,
    write_sinks,
)

if TYPE_CHECKING:
    from navfit_core.run.selection import Selection

_NEW_OBJECTS = 200_000


@attrs.frozen(eq=False)
class Project:
    config: Config
    registry: Registry
    no_exec: bool = False

    @classmethod
    def open(
        cls, config: Config, plugins: Sequence[object] = (), *, no_exec: bool = False
    ) -> "Project":
        if no_exec and config.plugins:
            raise config.origin.error("--no-exec refuses local plugin files", "plugins")
        for suite in config.suites if no_exec else ():
            if suite.keys.router:
                raise suite.origin.error("--no-exec refuses live routers", "router")
        return cls(config, Registry(plugins, config.plugins), no_exec)

    @property
    def has_file(self) -> bool:
        """Whether there is a config file, for a ledger and a baseline to stand beside."""
        return Path(self.config.origin.file).is_file()

    def suites(self, names: Sequence[str] = ()) -> list[SuiteConfig]:
        known = {suite.keys.name: suite for suite in self.config.suites}
        for name in names:
            if name not in known:
                raise self.config.origin.error(f"unknown suite {name!r}; {choices(name, known)}")
        return [suite for name, suite in known.items() if not names or name in names]

    def plans(self, names: Sequence[str] = ()) -> list[Plan]:
        plans, problems = [], Problems()
        for suite in self.suites(names):
            with problems.gather():
                plans.append(make_plan(suite, self.config, self.registry))
        problems.check()
        return plans

    def ledger(self) -> Ledger | None:
        return read_ledger(self.config.folder / LEDGER_NAME) if self.has_file else None

    def sinks(self) -> list[Bound[Sink]]:
        origin = self.config.origin
        sinks = [self.sink(use, origin.at("sink", n)) for n, use in enumerate(self.config.sinks)]
        for number, sink in enumerate(sinks if self.no_exec else ()):
            refuse_outside(sink, self.config.folder, origin.at("sink", number))
        return sinks

    def sink(self, use: Use, origin: Origin) -> Bound[Sink]:
        """One that serves every family, or else one that a family offers, the config's first."""
        registry = self.registry
        used = (suite.keys.family for suite in self.config.suites)
        scopes = [None, *used, *(plugin.family for plugin in registry.plugins)]
        names: list[str] = []
        for scope in dict.fromkeys(scopes):
            names += [provided.record.name for provided in registry.provided(Sink, scope)]
            if use.name in names:
                break
        provided = registry.find(Sink, use.name, scope, origin, list(dict.fromkeys(names)))
        return bind(provided, use.options, self.config.folder, origin)

    def run(
        self,
        *,
        names: Sequence[str] = (),
        baseline: str | Path | Report | Literal[False] | None = None,
        sinks: Sequence[Bound[Sink]] = (),
        workers: Workers = Workers(),
        detail: bool = True,
        reuse_capture: bool = False,
        selection: "Selection | None" = None,
    ) -> Report:
        """`baseline` is a report, a file or a git revision. None is the committed one; False, none.

        Without `detail`, the report has no task rows or provenance unless a sink needs them.
        """
        plans, ledger = self.plans(names), self.ledger()
        check_sinks(sinks, self.config, self.registry, plans)
        if baseline is None and self.has_file and (self.config.folder / BASELINE_NAME).exists():
            baseline = self.config.folder / BASELINE_NAME
        detail = detail or any(sink.record.needs_tasks for sink in sinks)
        earlier = None
        if baseline is not None and baseline is not False:
            earlier = read_baseline(baseline, self.config, plans, self.registry)
        if selection:
            from navfit_core.run.selection import selected_plans

            plans = selected_plans(plans, selection, earlier)
        scored = self.score(
            [_told_of_baseline(plan, earlier) for plan in plans],
            sinks=sinks,
            workers=workers,
            detail=detail,
            keep_rows=earlier is not None or ledger is not None,
            reuse_capture=reuse_capture,
        )
        # A failed run that replaced its baseline would pass when it is run again.
        named = baseline if isinstance(baseline, str | Path) else None
        held = [sink for sink in sinks if named and path_of(sink) == Path(named).resolve()]
        if named and held:
            warning = f"{shown_path(named)} is the baseline, so {held[0]} was not written"
            scored[0] = attrs.evolve(scored[0], warnings=[*scored[0].warnings, warning])
        suites = decide_all(scored, earlier, ledger, self.registry, whole=not (names or selection))
        report = Report(suites, self.provenance(plans, scored, sinks) if detail else {})
        write_sinks(report, [sink for sink in sinks if sink not in held])
        return report

    def score(
        self,
        plans: Sequence[Plan],
        *,
        sinks: Sequence[Bound[Sink]] = (),
        workers: Workers = Workers(),
        detail: bool = True,
        keep_rows: bool = True,
        reuse_capture: bool = False,
    ) -> list[SuiteReport]:
        """The suites before the gate decides. The `sinks` are only kept off the inputs."""
        for plan in filter(_is_to_be_asked, plans):
            from navfit_core.live.router import router_of

            router_of(plan)  # a typo in the last suite must not cost the first one's capture
        suites = []
        for plan in plans:
            plan = with_packets(plan, workers, reuse_capture)
            with _collecting_seldom():
                suite, read = score_suite(
                    plan, plan.load(), keep_rows=detail or keep_rows, workers=workers
                )
            refuse_overwriting(sinks, read)
            if detail:
                from navfit_core.run.provenance import input_digests

                paths = [*plan.named_paths, *sorted(read)]
                suite = attrs.evolve(suite, inputs=input_digests(paths, self.config.folder))
            suites.append(suite)
        return suites

    def provenance(
        self, plans: Sequence[Plan], suites: Sequence[SuiteReport], sinks: Sequence[Bound[Sink]]
    ) -> dict[str, object]:
        from navfit_core.run.provenance import provenance

        plugins = [plugin for plan in plans for plugin in plan.plugins] + [s.plugin for s in sinks]
        return provenance(self.config.data, self.config.folder, suites, plugins)


def _told_of_baseline(plan: Plan, baseline: Baseline | None) -> Plan:
    compared = baseline is not None and plan.name in baseline.suites
    return attrs.evolve(plan, source=attrs.evolve(plan.source, has_baseline=compared))


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Tasks hold no cycles, and making many would have Python walk all of the caller's objects."""
    thresholds = gc.get_threshold()
    is_eager = 0 < thresholds[0] < _NEW_OBJECTS
    if is_eager:
        gc.set_threshold(_NEW_OBJECTS)
    try:
        yield
    finally:
        if is_eager:
            gc.set_threshold(*thresholds)


def _is_to_be_asked(plan: Plan) -> bool:
    return plan.suite.keys.router is not None and not plan.source.packets


def with_shared_packets(plans: Sequence[Plan], workers: Workers, reuse: bool) -> Sequence[Plan]:
    """As `with_packets`, for a sweep: a router is asked once for each set of its options."""
    if not all(map(_is_to_be_asked, plans)):
        return plans
    from navfit_core.live.capture import captured_once_each

    return captured_once_each(plans, progress=workers.progress, reuse=reuse)


def with_packets(plan: Plan, workers: Workers, reuse: bool) -> Plan:
    """For a live suite, asks its router, and gives the plan that scores the capture."""
    if not _is_to_be_asked(plan):
        return plan
    from navfit_core.live.capture import captured

    return captured(plan, progress=workers.progress, reuse=reuse)
