"""A suite made ready to run: its files found, its loader chosen, its rubric resolved."""

import atexit
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from navfit_core.base.errors import (
    STDIN_NAME,
    InputError,
    NavfitError,
    Origin,
    choices,
    shown_path,
    shown_value,
)
from navfit_core.base.files import expand
from navfit_core.base.structure import keys_of, paths_in
from navfit_core.model.family import Family
from navfit_core.model.records import Loader, Router, Scorer
from navfit_core.model.source import Part, Section, Source
from navfit_core.model.trial import Batch
from navfit_core.plugins.attempts import usual_attempts
from navfit_core.plugins.config import Config, Suite, SuiteConfig, Use
from navfit_core.plugins.options import Bound, bind, parameters
from navfit_core.plugins.own_numbers import measured_keys
from navfit_core.plugins.registry import Plugin, Provided, Registry
from navfit_core.plugins.rubric import Rubric, has_repeats, make_rubric, read_settings


@attrs.frozen(kw_only=True, eq=False)
class Plan:
    suite: SuiteConfig
    folder: Path
    registry: Registry
    source: Source
    loader: Bound[Loader]
    rubric: Rubric

    @property
    def name(self) -> str:
        return self.suite.keys.name

    @property
    def _bound(self) -> list[Bound[Any]]:
        return [self.loader, *self.rubric.scorers, *self.rubric.policies]

    @property
    def plugins(self) -> list[Plugin]:
        rubric = self.rubric
        used: list[Any] = [*self._bound]
        if router := self.suite.keys.router:
            origin = self.suite.origin.at("router")
            used.append(self.registry.find(Router, router.name, rubric.family.name, origin))
        return list(dict.fromkeys([rubric.plugin, *(bound.plugin for bound in used)]))

    @property
    def named_paths(self) -> list[Path]:
        """What the suite's keys and options name: files, and perhaps folders."""
        source, rubric = self.source, self.rubric
        options = [value for each in self._bound for value in each.options.values()]
        settings = attrs.astuple(rubric.settings, recurse=False)
        return list(paths_in([source.paths, source.tasks, source.packets, settings, options]))

    def figure_name(self, written: str) -> str:
        """A metric's name as the report has it: `map` is `AP`."""
        try:
            provided = self.registry.find(
                Scorer, written, self.suite.keys.family, self.suite.origin
            )
        except NavfitError:
            return written
        return provided.record.name

    def load(self) -> Iterator[Batch | Part]:
        with self.loader.plugin.wrapping_errors(str(self.loader)):
            for item in self.loader.call(self.source):
                yield item if isinstance(item, Part) else self._checked(item)

    def read(self, item: Batch | Part) -> Batch:
        with self.loader.plugin.wrapping_errors(str(self.loader)):
            batch = self._checked(item.read(self.source) if isinstance(item, Part) else item)
            if subset := self.suite.subset:
                # A new batch, since a loader may have worked something out for the whole one.
                trials = [trial for trial in batch.trials if trial.task.task_id in subset.ids]
                batch = self._checked(Batch(trials, notes=batch.notes))
            return batch

    def _checked(self, batch: object) -> Batch:
        if not isinstance(batch, Batch):
            raise self.loader.plugin.error(
                str(self.loader), f"gave {shown_value(batch)}, not a Batch"
            )
        batch.source = self.source
        return batch


def make_plan(suite: SuiteConfig, config: Config, registry: Registry) -> Plan:
    keys, origin, folder = suite.keys, suite.origin, config.folder
    family = registry.find(Family, keys.family, keys.family, origin.at("family")).record
    if not suite.has("path") and not suite.has("tasks"):
        refuse_unknown_keys(suite, family)
        raise origin.error(f"suite {keys.name!r} has no input; give `path`, or `tasks`")
    if suite.has("path") and (suite.has("tasks") or suite.has("packets") or keys.router):
        raise origin.error("holds both sides, so use `tasks` beside `packets` or `router`", "path")
    source = Source(
        family=family,
        settings=read_settings(suite, family, folder),
        origin=origin,
        paths=_files(keys.path, folder, origin, "path"),
        tasks=_files(keys.tasks, folder, origin, "tasks"),
        packets=() if keys.router else _files(keys.packets, folder, origin, "packets"),
        rows=suite.held.get("path"),
        task_rows=suite.held.get("tasks"),
        packet_rows=suite.held.get("packets"),
        fields=keys.fields,
        labels=keys.columns,
        measured=(
            *measured_keys([*(use.name for use in keys.metrics), *suite.added_metrics]),
            *keys.repeat_keys,
        ),
        encoding=keys.encoding,
        section=Section(keys.sheet, keys.rows_at),
        packet_section=Section(keys.packet_sheet, keys.packet_rows_at),
        limits=keys.limits,
        repeats=has_repeats(suite, family),
        live=keys.router is not None,
    )
    return plan_for(suite, source, registry, folder)


def plan_for(suite: SuiteConfig, source: Source, registry: Registry, folder: Path) -> Plan:
    keys = suite.keys
    family = registry.find(Family, keys.family, keys.family, suite.origin.at("family")).record
    use = keys.loader or Use(_recognise(source, family, registry))
    provided = registry.find(Loader, use.name, family.name, suite.origin.at("loader"))
    if source.in_memory and not provided.record.reads_memory:
        raise suite.origin.error(f"{provided} reads only files; give their paths", "loader")
    options = list(parameters(provided.record.function))
    refuse_unknown_keys(suite, family, options)
    beside = {
        key: value for key, value in suite.rest.items() if key not in keys_of(family.settings)
    }
    loader = bind(provided, beside | use.options, folder, suite.origin)
    scorers = [*provided.record.scorers, *(() if keys.metrics else provided.record.default_metrics)]
    if not provided.record.judgements:  # which no packet is asked to pass
        scorers += usual_attempts(keys.repeats)
    rubric = make_rubric(suite, registry, folder, scorers, provided.record.policies)
    return Plan(
        suite=suite, folder=folder, registry=registry, source=source, loader=loader, rubric=rubric
    )


def refuse_unknown_keys(suite: SuiteConfig, family: Family, options: Sequence[str] = ()) -> None:
    known = [*keys_of(Suite), *keys_of(family.settings), *options]
    if unknown := [key for key in suite.rest if key not in known]:
        origin = suite.origin
        raise InputError(*(origin.problem(f"unknown key; {choices(k, known)}", k) for k in unknown))


def _recognise(source: Source, family: Family, registry: Registry) -> str:
    for name in family.loaders:
        provided: Provided[Loader] = registry.find(Loader, name, source.family.name, source.origin)
        if source.in_memory and not provided.record.reads_memory:
            continue
        with provided.plugin.wrapping_errors(str(provided)):
            if provided.record.recognises is None or provided.record.recognises(source):
                return name
    if source.in_memory:
        raise source.origin.error(f"the {family.name} family reads only files; give their paths")
    raise source.origin.error(
        f"no loader recognises {shown_path((*source.paths, *source.tasks)[0])}; "
        f"name one with `loader` (choices: {', '.join(family.loaders)})"
    )


def _files(patterns: Sequence[str], folder: Path, origin: Origin, key: str) -> tuple[Path, ...]:
    paths = expand(patterns, folder, origin, key)
    return tuple(_spooled(p) if str(p) == "-" or p.is_fifo() else p for p in paths)


def _spooled(stream: Path) -> Path:
    """Copies a pipe to a file, since input is read more than once."""
    folder = Path(tempfile.mkdtemp(prefix="navfit-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = folder / (STDIN_NAME if str(stream) == "-" else stream.name)
    with path.open("wb") as copy:
        if str(stream) == "-":
            shutil.copyfileobj(sys.stdin.buffer, copy)
        else:
            with stream.open("rb") as pipe:
                shutil.copyfileobj(pipe, copy)
    return path
