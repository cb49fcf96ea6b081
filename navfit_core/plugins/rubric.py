"""How a suite is scored: its family, settings, scorers and policies, resolved from the config."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

import attrs
import msgspec

from navfit_core.base.errors import Origin, choices
from navfit_core.base.structure import anchor_paths, keys_of, path_fields, structure
from navfit_core.model.family import Family
from navfit_core.model.records import Loader, Policy, Scorer
from navfit_core.model.report import Scoring
from navfit_core.model.trial import Figure, Finding, Trial
from navfit_core.plugins.attempts import attempts_in, attempts_scorer
from navfit_core.plugins.config import SuiteConfig, Use
from navfit_core.plugins.options import Bound, bind
from navfit_core.plugins.own_numbers import is_own_number, own_number_scorer
from navfit_core.plugins.registry import Plugin, Provided, Registry

RESERVED = re.compile(
    r"task_(id|digest|count)|case_id|findings|fails_run|pass_rate|repeat_(timings|rows)"
    r"|repeats_without|(sufficiency|debt)_.*|latency_(status|.*_count)"
)
"""The names that the core itself puts in a row or a summary."""


@attrs.frozen(kw_only=True, eq=False)
class Step:
    """A policy, ready to run."""

    policy: Bound[Policy]
    call: Callable[[Trial], Any]
    """It finds the trial unavailable where the policy's `needs` are missing."""
    followers: list[Bound[Scorer]]
    """The scorers with a measure that follows its findings."""
    judges_time: bool


@attrs.frozen(kw_only=True, eq=False)
class Rubric:
    family: Family
    plugin: Plugin
    """The family's provider."""
    settings: Any
    scorers: Sequence[Bound[Scorer]]
    named: tuple[str, ...]
    """The scorers that the user named, in that order."""
    policies: Sequence[Bound[Policy]]
    labels: tuple[str, ...]
    repeats: bool

    def figures(self, measures: Iterable[str]) -> list[Figure]:
        """The figures for the measures that the scorers gave, in the scorers' order."""
        declared = [figure for scorer in self.scorers for figure in scorer.record.figures]
        return [
            figure
            for name in measures
            for figure in [f for f in declared if f.measure == name] or [Figure(name, name)]
        ]

    def scoring(
        self, figures: list[Figure], loader: Bound[Loader], from_files: dict[str, Any]
    ) -> Scoring:
        paths = path_fields(self.family.settings)
        settings = {
            key: getattr(self.settings, field.name)
            for key, field in keys_of(type(self.settings)).items()
            if field.name not in paths and field.metadata.get("compared", True)
        }
        settings |= {name: loader.options[name] for name in loader.record.compared}
        directed = [f.name for f in figures if f.better != "neither" and f.axis != "latency"]
        records = {scorer.record.name: scorer.record for scorer in self.scorers}
        named = [
            name
            for record in map(records.__getitem__, self.named)
            for name in dict.fromkeys([record.name, *(figure.name for figure in record.figures)])
            if name in directed
        ]
        return Scoring(
            scorers=[_recorded(scorer) for scorer in self.scorers],
            policies=[_recorded(policy) for policy in self.policies],
            settings=_plain(settings | from_files),
            figures=figures,
            named=named,
            preferred=[name for name in self.family.decide_on if name in directed],
            judgements=loader.record.judgements,
        )

    @cached_property
    def steps(self) -> list[Step]:
        steps = []
        for number, policy in enumerate(self.policies):
            record, call = policy.record, policy.call
            for need in reversed(record.needs):
                call = _needing(need, call, record.name, self.family)
            name = record.replaces or record.name
            followers = [
                scorer
                for scorer in self.scorers
                if scorer.record.follows and scorer.record.follows.policy == name
            ]
            timed = record.axis == "latency" and number >= len(self.family.guards)
            steps.append(Step(policy=policy, call=call, followers=followers, judges_time=timed))
        return steps

    @cached_property
    def timings(self) -> frozenset[str]:
        """The measures on the latency axis."""
        declared = (figure for scorer in self.scorers for figure in scorer.record.figures)
        return frozenset(figure.measure for figure in declared if figure.axis == "latency")

    @cached_property
    def directed(self) -> list[tuple[Bound[Scorer], Figure]]:
        """The figures that may not vanish with their columns."""
        return [
            (scorer, figure)
            for scorer in self.scorers
            for figure in scorer.record.figures
            if figure.better != "neither" and not scorer.record.optional
        ]

    @cached_property
    def undeclared(self) -> list[tuple[Bound[Scorer], Figure, str]]:
        """The other measures that figures name, and that have no figure to vouch for them."""
        figures = [(scorer, figure) for scorer in self.scorers for figure in scorer.record.figures]
        declared = {figure.measure for _, figure in figures}
        return [
            (scorer, figure, name)
            for scorer, figure in figures
            for name in (figure.given, figure.penalised_unless, *(figure.extremes or ()))
            if name and name not in declared
        ]

    @cached_property
    def totals(self) -> frozenset[str]:
        """The measures that a task's repeats add up."""
        return frozenset(name for scorer in self.scorers for name in scorer.record.totals)

    @cached_property
    def described_as(self) -> dict[str, str]:
        """Each policy under the name that `Family.describe` knows it by."""
        return {p.record.name: p.record.replaces or p.record.name for p in self.policies}


def _needing(need: str, call: Callable[[Trial], Any], policy: str, family: Family) -> Any:
    lacking = Finding(
        f"no_{need}", f"{policy} needs {need}, which is missing", status="unavailable"
    )
    if hasattr(family.packet, need) or need in attrs.fields_dict(family.packet):
        value: Callable[[Trial], Any] = attrgetter(f"packet.{need}")
    elif hasattr(family.task, need) or need in attrs.fields_dict(family.task):
        value = attrgetter(f"task.{need}")
    else:
        return lambda trial: lacking if trial.measures.get(need) is None else call(trial)
    return lambda trial: lacking if value(trial) in (None, "") else call(trial)


def read_settings(suite: SuiteConfig, family: Family, folder: Path) -> Any:
    given = {key: value for key, value in suite.rest.items() if key in keys_of(family.settings)}
    return anchor_paths(structure(given, family.settings, suite.origin), folder)


def has_repeats(suite: SuiteConfig, family: Family) -> bool:
    if suite.keys.repeats is None and suite.keys.runs is not None:
        return True
    return family.repeats if suite.keys.repeats is None else bool(suite.keys.repeats)


def make_rubric(
    suite: SuiteConfig,
    registry: Registry,
    folder: Path,
    loader_scorers: Sequence[str] = (),
    loader_policies: Sequence[str] = (),
) -> Rubric:
    keys, origin = suite.keys, suite.origin
    provided = registry.find(Family, keys.family, keys.family, origin.at("family"))
    family = provided.record

    def resolve(kind: Any, use: Use, key: str) -> Bound[Any]:
        if kind is Scorer and attempts_in(use.name):
            found = Provided(attempts_scorer(use.name), provided.plugin)
        elif kind is Scorer and is_own_number(use.name):
            is_cost = use.name in keys.lower_is_better
            found = Provided(own_number_scorer(use.name, lower_is_better=is_cost), provided.plugin)
        else:
            found = registry.find(kind, use.name, family.name, origin.at(key))
        return bind(found, use.options, folder, origin.at(key))

    named_scorers = [
        resolve(Scorer, use, "metrics") for use in [*keys.metrics, *map(Use, suite.added_metrics)]
    ]
    own_numbers = [each.record.name for each in named_scorers if is_own_number(each.record.name)]
    for name in keys.lower_is_better:
        if name not in own_numbers:
            problem = f"{name!r} is not a `meta.` name in `metrics`; {choices(name, own_numbers)}"
            raise origin.error(problem, "lower_is_better")
    always = [resolve(Scorer, Use(name), "metrics") for name in [*family.scorers, *loader_scorers]]
    scorers: dict[str, Bound[Scorer]] = {}
    for bound in [*always, *named_scorers]:
        scorers.pop(bound.record.name, None)  # one that is named again takes the later place
        scorers[bound.record.name] = bound
    named = map(Use, loader_policies or family.policies) if keys.policies is None else keys.policies
    policies = [resolve(Policy, use, "policies") for use in named]
    for use in keys.extra_policies:
        _place(resolve(Policy, use, "extra_policies"), policies, family, origin)
    if not any(policy.record.axis == "sufficiency" for policy in policies):
        raise origin.error(
            "has no sufficiency policy, so every task would pass; add one", "policies"
        )
    guards = [bind(Provided(guard, provided.plugin), {}, folder, origin) for guard in family.guards]
    for label in keys.labels:
        if label != "task_id" and RESERVED.fullmatch(label):
            raise origin.error(
                f"{label!r} is a field of navfit's own; map it to another name", "group_by"
            )
    return Rubric(
        family=family,
        plugin=provided.plugin,
        settings=read_settings(suite, family, folder),
        scorers=list(scorers.values()),
        named=tuple(dict.fromkeys(bound.record.name for bound in named_scorers)),
        policies=guards + policies,
        labels=tuple(dict.fromkeys([*family.labels, *keys.labels])),
        repeats=has_repeats(suite, family),
    )


def _place(
    extra: Bound[Policy], policies: list[Bound[Policy]], family: Family, origin: Origin
) -> None:
    """An extra policy takes the place of the one it replaces, or of its namesake, or goes last."""
    replaces, names = extra.record.replaces, [policy.record.name for policy in policies]
    for name in (replaces, extra.record.name):
        if name in names:
            policies[names.index(name)] = extra
            return
    if replaces and replaces not in family.policies:
        raise origin.error(
            f"{extra} (from {extra.plugin}) replaces {replaces!r}, which the {family.name} "
            f"family does not have; {choices(replaces, family.policies)}",
            "extra_policies",
        )
    policies.append(extra)


def _recorded(bound: Bound[Any]) -> dict[str, Any]:
    options = {name: v for name, v in bound.options.items() if not isinstance(v, Path)}
    return {"use": bound.record.name, **_plain(options)}


def _plain(table: dict[str, Any]) -> dict[str, Any]:
    def nameless(value: Any) -> str:  # a repr could hold an address or a path of this machine
        return value.name if isinstance(value, Path) else type(value).__name__

    plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(table, enc_hook=nameless))
    return plain
