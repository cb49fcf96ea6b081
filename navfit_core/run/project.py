"""A config with its plugins: runs the suites, gates them and writes the sinks."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from navfit_core.base.errors import Faults, NavfitError, Origin, choices, shown_path
from navfit_core.engine.suite import score_suite
from navfit_core.engine.workers import Workers
from navfit_core.gate.ledger import LEDGER_NAME, Ledger, read_ledger
from navfit_core.gate.verdict import Rules, gated
from navfit_core.model.records import Scorer, Sink
from navfit_core.model.report import Report, SuiteReport
from navfit_core.plugins.config import Config, SuiteConfig, Use
from navfit_core.plugins.options import Bound, bind
from navfit_core.plugins.plan import Plan, make_plan
from navfit_core.plugins.registry import Registry
from navfit_core.run.outputs import (
    check_sinks,
    path_of,
    refuse_outside,
    refuse_overwriting,
    write_sinks,
)


@attrs.frozen(eq=False)
class Project:
    config: Config
    registry: Registry
    ledger_path: Path | None
    """None where no config file is there for a ledger to stand beside."""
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
        ledger = config.folder / LEDGER_NAME if Path(config.origin.file).is_file() else None
        return cls(config, Registry(plugins, config.plugins), ledger, no_exec)

    def suites(self, names: Sequence[str] = ()) -> list[SuiteConfig]:
        known = {suite.keys.name: suite for suite in self.config.suites}
        for name in names:
            if name not in known:
                raise self.config.origin.error(f"unknown suite {name!r}; {choices(name, known)}")
        return [suite for name, suite in known.items() if not names or name in names]

    def plans(self, names: Sequence[str] = ()) -> list[Plan]:
        plans, faults = [], Faults()
        for suite in self.suites(names):
            with faults.gather():
                plans.append(make_plan(suite, self.config, self.registry))
        faults.check()
        return plans

    def ledger(self) -> Ledger | None:
        return read_ledger(self.ledger_path) if self.ledger_path else None

    def sinks(self) -> list[Bound[Sink]]:
        origin = self.config.origin
        sinks = [self.sink(use, origin.at("sink", n)) for n, use in enumerate(self.config.sinks)]
        for number, sink in enumerate(sinks if self.no_exec else ()):
            refuse_outside(sink, self.config.folder, origin.at("sink", number))
        return sinks

    def sink(self, use: Use, origin: Origin) -> Bound[Sink]:
        offer = self.registry.find(Sink, use.name, None, origin)
        return bind(offer, use.options, self.config.folder, origin)

    def run(
        self,
        *,
        names: Sequence[str] = (),
        baseline: Path | None = None,
        sinks: Sequence[Bound[Sink]] = (),
        later_sinks: Sequence[Bound[Sink]] = (),
        workers: Workers = Workers(),
        detail: bool = True,
        reuse_capture: bool = False,
    ) -> Report:
        """Without `detail`, the report has no task rows or provenance unless a sink needs them.

        `later_sinks` are the caller's to write; they are only kept off the inputs.
        """
        plans, ledger = self.plans(names), self.ledger()
        detail = detail or any(sink.record.needs_tasks for sink in sinks) or baseline is not None
        check_sinks([*sinks, *later_sinks], self.config, self.registry, plans)
        for plan in (plan for plan in plans if plan.suite.keys.router):
            from navfit_core.live.router import router_of

            router_of(plan)  # a typo in the last suite must not cost the first one's capture
        earlier: dict[str, SuiteReport] = {}
        dropped: list[SuiteReport] = []
        if baseline is not None:
            from navfit_core.gate.baseline import read_baseline

            earlier, dropped = read_baseline(baseline, plans, whole=not names)
        suites = []
        for plan in plans:
            plan = attrs.evolve(
                plan, source=attrs.evolve(plan.source, has_baseline=baseline is not None)
            )
            plan = with_packets(plan, workers, reuse_capture)
            keep_rows = detail or ledger is not None
            suite, collected = score_suite(plan, plan.load(), keep_rows=keep_rows, workers=workers)
            refuse_overwriting([*sinks, *later_sinks], collected.notes.inputs)
            if detail:
                from navfit_core.run.provenance import input_digests

                paths = [*plan.named_paths, *sorted(collected.notes.inputs)]
                suite = attrs.evolve(suite, inputs=input_digests(paths, self.config.folder))
            if baseline is not None and plan.name not in earlier:
                suite.warnings.append(
                    "the baseline does not have this suite, so it excuses nothing"
                )
            suites.append(gated(suite, collected, rules_of(plan, ledger), earlier.get(plan.name)))
        report = Report(
            [*suites, *dropped], self._provenance(plans, suites, sinks) if detail else {}
        )
        # A failed run that replaced its baseline would pass when it is run again.
        held = [sink for sink in sinks if baseline and path_of(sink) == baseline.resolve()]
        if baseline and held:
            suites[0].warnings.append(
                f"{shown_path(baseline)} is the baseline, so {held[0]} was not written"
            )
        write_sinks(report, [sink for sink in sinks if sink not in held])
        return report

    def _provenance(
        self, plans: list[Plan], suites: list[SuiteReport], sinks: Sequence[Bound[Sink]]
    ) -> dict[str, object]:
        from navfit_core.run.provenance import provenance

        plugins = [plugin for plan in plans for plugin in plan.plugins] + [s.plugin for s in sinks]
        return provenance(self.config.data, self.config.folder, suites, plugins)


def with_packets(plan: Plan, workers: Workers, reuse: bool) -> Plan:
    """For a live suite, asks its router, and gives the plan that scores the capture."""
    if plan.suite.keys.router is None:
        return plan
    from navfit_core.live.capture import captured

    return captured(plan, progress=workers.progress, reuse=reuse)


def rules_of(plan: Plan, ledger: Ledger | None) -> Rules:
    keys, origin = plan.suite.keys, plan.suite.origin

    def spell(name: str) -> str:
        try:
            return plan.registry.find(Scorer, name, keys.family, origin).record.name
        except NavfitError:
            return name

    required = keys.required_negatives
    return Rules(
        gate=keys.gate, required_negatives=required, origin=origin, spell=spell, ledger=ledger
    )
