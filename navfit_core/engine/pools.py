"""The two kinds of executor, and how a worker comes by the plan that it runs."""

import importlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs

from navfit_core.base.errors import InputError, NavfitError, Origin, PluginError, import_extra
from navfit_core.engine.batch import Outcome, outcome_of
from navfit_core.model.family import Family
from navfit_core.model.source import Part, Source
from navfit_core.plugins.config import SuiteConfig, Use
from navfit_core.plugins.plan import Plan, plan_for
from navfit_core.plugins.registry import Registry


@attrs.frozen(eq=False)
class Recipe:
    """What another interpreter needs to make the same plan, and to see that it has."""

    token: str
    suite: SuiteConfig
    source: dict[str, Any]
    folder: Path
    objects: tuple[object, ...]
    files: tuple[Path, ...]
    providers: list[tuple[str, str | None]]

    def __hash__(self) -> int:
        return hash(self.token)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipe) and other.token == self.token


def _recipe(plan: Plan) -> Recipe:
    origin = Origin(plan.suite.origin.file, plan.suite.origin.line)
    loader = plan.suite.keys.loader or Use(plan.loader.record.name)
    suite = attrs.evolve(
        plan.suite, keys=attrs.evolve(plan.suite.keys, loader=loader), origin=origin
    )
    source = attrs.asdict(plan.source, recurse=False) | {"origin": origin}
    del source["family"]
    objects = tuple(o.__name__ if isinstance(o, ModuleType) else o for o in plan.registry.objects)
    providers = list(dict.fromkeys(plugin.provider for plugin in plan.plugins))
    token = os.urandom(8).hex()
    return Recipe(token, suite, source, plan.folder, objects, plan.registry.files, providers)


@lru_cache(maxsize=4)
def _plan_from(recipe: Recipe) -> Plan:
    try:
        objects = [importlib.import_module(o) if isinstance(o, str) else o for o in recipe.objects]
        registry = Registry(objects, recipe.files)
    except (ImportError, NavfitError) as error:
        raise PluginError(f"a worker cannot load a plugin: {error}") from None
    installed = dict(plugin.provider for plugin in registry.plugins)
    for name, version in recipe.providers:
        if name not in installed or installed[name] != version:
            has = f"has version {installed[name]}" if name in installed else "does not have it"
            raise PluginError(
                f"this run uses {name} {version}, and a worker {has}; "
                "install the same version on every worker"
            )
    keys, origin = recipe.suite.keys, recipe.suite.origin
    family = registry.find(Family, keys.family, keys.family, origin).record
    source = Source(family=family, **recipe.source)
    return plan_for(recipe.suite, source, registry, recipe.folder)


def _run_from_recipe(recipe: Recipe, part: Part, keep_rows: bool) -> Outcome | NavfitError:
    try:
        return outcome_of(_plan_from(recipe), part, keep_rows)
    except NavfitError as error:
        return error


# In a forked worker, the plan that it inherited: plugins given as objects need not pickle.
_inherited: list[Plan] = []


def _start_worker(*plan: Plan) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _inherited[:] = plan


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_inherited(part: Part, keep_rows: bool) -> Outcome:
    return outcome_of(_inherited[0], part, keep_rows)


@attrs.frozen(eq=False)
class Pool:
    start: Callable[..., Any]
    """`Executor.submit`, or Dask's of the same shape."""
    recipe: Recipe | None
    window: int
    """How many parts may be under way at once."""

    def submit(self, part: Part, keep_rows: bool) -> Callable[[], Outcome]:
        if self.recipe:
            future = self.start(_run_from_recipe, self.recipe, part, keep_rows)
        else:
            future = self.start(_run_inherited, part, keep_rows)

        def result() -> Outcome:
            outcome: Outcome | PluginError = future.result()
            if isinstance(outcome, NavfitError) and not isinstance(outcome, InputError):
                raise outcome
            return outcome

        return result


@contextmanager
def open_pool(plan: Plan, jobs: int, scheduler: str | None) -> Iterator[Pool]:
    with _cluster(plan, scheduler) if scheduler else _processes(plan, jobs) as pool:
        yield pool


@contextmanager
def _processes(plan: Plan, jobs: int) -> Iterator[Pool]:
    fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if fork else "spawn")
    executor = ProcessPoolExecutor(jobs, context, _start_worker, (plan,) if fork else ())
    if sys.platform == "linux":
        import fcntl

        # A result overfills the default pipe, and its worker would idle until it had been read.
        with suppress(AttributeError, OSError):
            results: Any = executor._result_queue
            fcntl.fcntl(results._writer.fileno(), fcntl.F_SETPIPE_SZ, 1 << 20)
    try:
        yield Pool(executor.submit, None if fork else _recipe(plan), 4 * jobs)
    except BrokenExecutor as error:
        raise NavfitError("a worker process died, perhaps out of memory; try --jobs 1") from error
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _cluster(plan: Plan, scheduler: str) -> Iterator[Pool]:
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NavfitError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=30)
            threads = sum(client.nthreads().values())
            yield Pool(partial(client.submit, pure=False), _recipe(plan), 4 * threads + 4)
        except TimeoutError as error:
            raise NavfitError(f"the Dask scheduler at {scheduler} has no worker") from error
        except distributed.KilledWorker as error:
            raise NavfitError(f"a part of the input killed several workers: {error}") from error
