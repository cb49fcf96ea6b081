"""Finds plugins, and what they provide by name. A broken one matters only once it is needed."""

import importlib.util
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import attrs
import importlib_metadata
import pluggy

from navfit_core.base.errors import (
    InputError,
    NavfitError,
    Origin,
    PluginError,
    choices,
    shown_path,
)
from navfit_core.base.files import file_digest, read_bytes
from navfit_core.model.family import Family
from navfit_core.model.records import Command, Loader, Policy, Router, Scorer, Sink
from navfit_core.plugins import hookspecs

R = TypeVar("R", Family, Loader, Scorer, Policy, Sink, Router, Command)

HOOKS: dict[type, str] = {
    Family: "navfit_families",
    Loader: "navfit_loaders",
    Scorer: "navfit_scorers",
    Policy: "navfit_policies",
    Router: "navfit_routers",
    Sink: "navfit_sinks",
    Command: "navfit_commands",
}
_REFUSED_MARKS = ("wrapper", "hookwrapper", "tryfirst", "trylast")


@attrs.define(slots=False, eq=False)
class Plugin:
    """One entry point, local file or object. It is imported when first asked for a record."""

    name: str
    load: Callable[[], object]
    identify: Callable[[], tuple[str, str | None]]
    """Its distribution and version. Reading them costs a millisecond, so it waits until asked."""
    family: str | None = None
    """The one family that it serves, if its entry point is named `family.NAME`."""
    load_error: PluginError | None = None
    _records: dict[type, list[Any]] = attrs.Factory(dict)

    @cached_property
    def provider(self) -> tuple[str, str | None]:
        return self.identify()

    def __str__(self) -> str:
        return " ".join(filter(None, self.provider))

    @contextmanager
    def wrapping_errors(self, doing: str) -> Iterator[None]:
        """Turns whatever the plugin's code raises, or an exit, into an error that names it."""
        try:
            yield
        except NavfitError:
            raise
        except (Exception, SystemExit) as error:
            raise self.error(doing, f"raised {type(error).__name__}: {error}") from error

    def error(self, doing: str, what: str) -> PluginError:
        return PluginError(f"{doing} (from {self}) {what}")

    @cached_property
    def manager(self) -> pluggy.PluginManager:
        """A manager of its own, so that each record and each error has a known provider."""
        manager = pluggy.PluginManager("navfit")
        manager.add_hookspecs(hookspecs)
        manager.register(self.load(), self.name)
        manager.check_pending()
        for hook in HOOKS.values():
            for each in getattr(manager.hook, hook).get_hookimpls():
                if marks := [mark for mark in _REFUSED_MARKS if getattr(each, mark)]:
                    raise self.error(
                        f"plugin {self.name!r}",
                        f"marks {hook} with {marks[0]}=True. Installing a plugin never changes a "
                        "score, so none may wrap or outrank another: remove the mark, offer your "
                        "own record under a new name, and name it in the config",
                    )
        return manager

    def records(self, kind: type[R]) -> list[R]:
        if kind not in self._records and not self.load_error:
            doing, hook = f"plugin {self.name!r}", HOOKS[kind]
            try:
                with self.wrapping_errors(doing):
                    results = getattr(self.manager.hook, hook)()
                    records = [record for result in results for record in result]
                for record in records:
                    if not isinstance(record, kind):
                        raise self.error(
                            doing, f"gave {record!r} from {hook}, not a {kind.__name__}"
                        )
                self._records[kind] = records
            except NavfitError as error:
                self.load_error = PluginError(str(error))
                self.load_error.__cause__ = error.__cause__
        return [] if self.load_error else self._records[kind]


@attrs.frozen(eq=False)
class Provided(Generic[R]):
    record: R
    plugin: Plugin

    def __str__(self) -> str:
        return f"{type(self.record).__name__.lower()} {self.record.name!r}"


def _changed_at(folder: str) -> int | None:
    try:
        return Path(folder).stat().st_mtime_ns
    except OSError:
        return None


@lru_cache(maxsize=1)
def _entry_points(folders: tuple[tuple[str, int | None], ...]) -> importlib_metadata.EntryPoints:
    """Read again once a folder of `sys.path` changes, as it does when a package is installed."""
    return importlib_metadata.entry_points(group="navfit")


class Registry:
    """The installed plugins, and those that a harness or its config adds."""

    def __init__(self, objects: Sequence[object] = (), files: Sequence[Path] = ()) -> None:
        self.objects, self.files = tuple(objects), tuple(files)
        asked_for = [*map(_from_object, objects), *map(_from_file, files)]
        for plugin in asked_for:
            if not any([plugin.records(kind) for kind in HOOKS]) or plugin.load_error:  # noqa: C419
                raise plugin.load_error or plugin.error(
                    f"plugin {plugin.name!r}", "offers nothing; mark its hooks with @hookimpl"
                )
        passed = {getattr(each, "__name__", None) for each in objects}
        points = _entry_points(tuple((each, _changed_at(each)) for each in sys.path))
        self.plugins = [_from_entry_point(p) for p in points if p.value not in passed] + asked_for

    def provided(self, kind: type[R], family: str | None = None) -> list[Provided[R]]:
        """What is provided to one family, or to all of them alike."""
        serving = [plugin for plugin in self.plugins if plugin.family in (None, family)]
        return [Provided(record, plugin) for plugin in serving for record in plugin.records(kind)]

    def family_names(self) -> list[str]:
        scoped = {plugin.family for plugin in self.plugins if plugin.family}
        return sorted(scoped | {provided.record.name for provided in self.provided(Family)})

    def find(
        self,
        kind: type[R],
        name: str,
        family: str | None,
        origin: Origin,
        others: Sequence[str] = (),
    ) -> Provided[R]:
        """The one record of this name. `others` are more choices to list if there is none."""
        candidates: list[Provided[R]] = self.provided(kind, family)
        matches = [provided for provided in candidates if provided.record.name == name]
        try:
            matches = matches or list(_parsed(candidates, name))
        except InputError as error:
            raise origin.error(str(error)) from None
        if len(matches) == 1:
            return matches[0]
        if matches:
            providers = " and ".join(f"{o.plugin} (plugin {o.plugin.name!r})" for o in matches)
            raise PluginError(f"{matches[0]} is offered by both {providers}; remove or rename one")
        known = (
            self.family_names()
            if kind is Family
            else [*others, *(o.record.name for o in candidates)]
        )
        message = origin.problem(
            f"unknown {kind.__name__.lower()} {name!r}; {choices(name, known)}"
        )
        if kind is Family and not (self.files or self.objects):
            message += "; for one in a file of your own, give -c a config that has it in `plugins`"
        broken: list[PluginError] = [
            p.load_error for p in self.plugins if p.load_error and p.family in (None, family)
        ]
        if broken:
            lines = [
                message,
                *(f"it may be in a broken plugin: {error}" for error in broken),
            ]
            raise PluginError("\n".join(lines)) from broken[0]
        raise Origin("").error(message)


def _parsed(candidates: Iterable[Provided[R]], name: str) -> Iterator[Provided[R]]:
    for provided in candidates:
        if parse := getattr(provided.record, "parse", None):
            with provided.plugin.wrapping_errors(str(provided)):
                if record := parse(name):
                    yield Provided(record, provided.plugin)


def _from_entry_point(point: importlib_metadata.EntryPoint) -> Plugin:
    def identify() -> tuple[str, str | None]:
        metadata = point.dist.metadata if point.dist else None
        return (metadata["Name"], metadata["Version"]) if metadata else (point.value, None)

    prefix, _, rest = point.name.partition(".")
    family = rest.partition(".")[0] if prefix == "family" and rest else None
    return Plugin(point.name, point.load, identify, family)


def _from_object(plugin: object) -> Plugin:
    if isinstance(plugin, str | Path):
        raise InputError(f"plugins: {str(plugin)!r} is only a name; import it, and give the module")
    name = getattr(plugin, "__name__", type(plugin).__name__)
    return Plugin(name, lambda: plugin, lambda: (name, getattr(plugin, "__version__", None)))


def _from_file(path: Path) -> Plugin:
    read_bytes(path)
    version = f"sha256:{file_digest(path)[:12]}"
    return Plugin(shown_path(path), partial(_import_file, path), lambda: (path.name, version))


def _import_file(path: Path) -> object:
    # A name of its own keeps two harnesses' files apart; dataclasses and pickle look it up.
    name = f"_navfit_local_{path.stem}_{file_digest(path)[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("a local plugin is a .py file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
