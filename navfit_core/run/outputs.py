"""Writing the sinks, without losing anything to them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from navfit_core.base.errors import InputError, NavfitError, Origin, shown_path
from navfit_core.base.files import absolute, check_writable, expand, is_stream
from navfit_core.base.structure import paths_in
from navfit_core.model.records import Sink
from navfit_core.plugins.config import BASELINE_NAME, LEDGER_NAME, Config, SuiteConfig
from navfit_core.plugins.options import Bound, parameters
from navfit_core.plugins.plan import Plan, make_plan
from navfit_core.plugins.registry import Registry
from navfit_core.results.report import Report

_OWN_FOLDER = "navfit-out"
_WRITTEN = "There is a report, and the other sinks have written it."


def path_of(sink: Bound[Sink]) -> Path | None:
    path = sink.options.get("path")
    return _real(path) if isinstance(path, Path) else None


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this raises on no Python for a loop of links."""
    return Path(os.path.realpath(path))


def _files_of(sink: Bound[Sink]) -> list[Path]:
    """The files that the sink replaces."""
    path = sink.options.get("path")
    if not isinstance(path, Path) or is_stream(path):
        return []
    return [path / name for name in sink.record.files] or [path]


def _identity(path: Path) -> object:
    """The same for every name of one file: through a link, or in another letter case."""
    try:
        status = os.fstat(0) if path == Path("-") else path.stat()  # `-` may be `< FILE`
    except (OSError, ValueError):
        return _real(path)
    return (status.st_dev, status.st_ino)


def check_sinks(
    sinks: Sequence[Bound[Sink]], config: Config, registry: Registry, plans: Sequence[Plan]
) -> None:
    """Refuses, before any work, a sink that cannot write or would replace an input of any suite.

    The files that the tasks of `plans` name are known once they have run: the caller then passes
    them to `refuse_overwriting`.
    """
    if not (files := [file for sink in sinks for file in _files_of(sink)]):
        return
    refuse_overwriting(sinks, _named_by_config(config))
    refuse_overwriting(sinks, (path for plan in plans for path in _named_by_plan(plan)))
    for sink in sinks:
        _check_writable(sink)
    if existing := [file for file in files if file.is_file()]:
        # Reading tasks is slow, and the files in navfit's own folder are there to be replaced.
        read_tasks = any(file.parent.name != _OWN_FOLDER for file in existing)
        chosen = {plan.name for plan in plans}
        for suite in config.suites:
            if suite.keys.name not in chosen:
                refuse_overwriting(sinks, _named_by_suite(suite, config, registry, read_tasks))


def _check_writable(sink: Bound[Sink]) -> None:
    default = parameters(sink.record.function).get("path")
    is_file = sink.record.files or (default and getattr(default.default, "suffix", ""))
    for file in _files_of(sink):
        if is_file or not file.is_dir():
            check_writable(file)


def refuse_overwriting(sinks: Sequence[Bound[Sink]], inputs: Iterable[Path]) -> None:
    writers: dict[object, Bound[Sink]] = {}
    for sink in sinks:
        for file in _files_of(sink):
            if (other := writers.setdefault(_identity(file), sink)).record.name != sink.record.name:
                raise InputError(
                    f"{other} and {sink} both write {shown_path(file)}; give each a path"
                )
    for path in inputs if writers else ():
        if writer := writers.get(_identity(path)):
            message = f"would overwrite the input {shown_path(path)}; give it another path"
            raise InputError(f"{writer} {message}")


def refuse_outside(sink: Bound[Sink], folder: Path, origin: Origin) -> None:
    """Keeps a sink of a config that is not trusted below the config's folder."""
    folder = _real(folder)
    for path in map(_real, [*paths_in(list(sink.options.values())), *_files_of(sink)]):
        inside = path.is_relative_to(folder)
        if not inside or ".git" in map(str.lower, path.relative_to(folder).parts):
            raise origin.error(
                f"--no-exec lets {sink} write only below the config's folder, and outside .git; "
                f"{path} is not"
            )


def _named_by_config(config: Config) -> Iterator[Path]:
    yield from config.plugins
    yield from (config.folder / name for name in (LEDGER_NAME, BASELINE_NAME))
    if config.origin.file:
        yield Path(config.origin.file)
    for suite in config.suites:
        keys = suite.keys
        studied = _texts_in([[each.get("packets") for each in keys.removal], keys.trust])
        for pattern in (*keys.path, *keys.tasks, *keys.packets, *studied):
            with suppress(InputError):
                yield from expand([pattern], config.folder, suite.origin, "")
        # Any option may name a file: in a command line, or as `file.py:name` or `module:name`.
        for text in _texts_in([suite.rest, keys.router and keys.router.options]):
            for word in {text, text.rpartition(":")[0], *re.split(r"""[\s=:'"]+""", text)}:
                module = word.replace(".", "/")
                for name in (word, f"{module}.py", f"{module}/__init__.py"):
                    if os.path.isfile(config.folder / name):  # noqa: PTH113, as it never raises
                        yield absolute(config.folder, name)


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _named_by_plan(plan: Plan) -> Iterator[Path]:
    yield from plan.named_paths
    if plan.suite.keys.router:
        from navfit_core.live.capture import capture_path

        yield capture_path(plan)


def _named_by_suite(
    suite: SuiteConfig, config: Config, registry: Registry, read_tasks: bool
) -> Iterator[Path]:
    """For a suite that is not run. Its problems are not this run's, and a pipe is left unread."""
    patterns = (*suite.keys.path, *suite.keys.tasks, *suite.keys.packets)
    if any(name == "-" or is_stream(config.folder / name) for name in patterns):
        return
    with suppress(NavfitError):
        plan = make_plan(suite, config, registry)
        yield from _named_by_plan(plan)
        for batch in map(plan.read, plan.load() if read_tasks else ()):
            yield from batch.notes.inputs
            yield from set(paths_in([(trial.task, trial.packet) for trial in batch.trials]))


def write_sinks(report: Report, sinks: Sequence[Bound[Sink]]) -> None:
    """One that fails keeps no other from writing."""
    errors: list[NavfitError] = []
    for sink in sinks:
        try:
            with sink.plugin.wrapping_errors(str(sink)):
                sink.call(report)
        except NavfitError as error:
            errors.append(error)
    if errors:
        failure = errors[0] if len(errors) == 1 else NavfitError("\n".join(map(str, errors)))
        failure.add_note(_WRITTEN)
        raise failure


@contextmanager
def telling_sinks(sinks: Sequence[Bound[Sink]], config: Config) -> Iterator[None]:
    """If there is no report, the sinks say so, lest an earlier run's pass be read as this one's."""
    try:
        yield
    except Exception as error:
        tell_sinks(error, sinks, config)
        raise


def tell_sinks(error: Exception, sinks: Sequence[Bound[Sink]], config: Config) -> None:
    if _WRITTEN in getattr(error, "__notes__", ()):
        return
    said = str(error) if isinstance(error, NavfitError) else f"unexpected {type(error).__name__}"
    for sink in sinks:
        if sink.record.on_error:
            # The first error is the one to report.
            with suppress(NavfitError), sink.plugin.wrapping_errors(str(sink)):
                refuse_overwriting([sink], _named_by_config(config))
                sink.record.on_error(said.splitlines(), **sink.options)
