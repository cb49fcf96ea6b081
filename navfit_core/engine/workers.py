"""Runs a suite's batches in this process, in a process pool or on a Dask cluster."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import attrs

from navfit_core.base.errors import InputError
from navfit_core.engine.batch import Outcome, outcome_of
from navfit_core.model.source import Part
from navfit_core.model.trial import Batch
from navfit_core.plugins.plan import Plan

if TYPE_CHECKING:
    from navfit_core.engine.pools import Pool

# Below this much input, starting processes costs more than they save.
PARALLEL_FROM_BYTES = 16 << 20


@attrs.frozen(kw_only=True, eq=False)
class Workers:
    jobs: int | None = 1
    """None chooses by the size of the input."""
    scheduler: str | None = None
    progress: Callable[[str, float], None] = lambda suite, share: None
    """Told each part's share of a suite's input once it is scored."""


def outcomes(
    plan: Plan, items: Iterable[Batch | Part], keep_rows: bool, workers: Workers
) -> Iterator[Outcome]:
    """Each item's outcome, in order. Only parts leave this process."""
    jobs = workers.jobs or _jobs_for(plan)
    waiting: deque[tuple[Callable[[], Outcome], float]] = deque()
    pool: Pool | None = None
    # Putting the rows off keeps every trial, which only input that is in memory can afford.
    later = plan.source.packet_rows is not None and jobs == 1 and not workers.scheduler

    def finished(down_to: int) -> Iterator[Outcome]:
        while len(waiting) > down_to:
            result, share = waiting.popleft()
            yield result()
            workers.progress(plan.name, share)

    with ExitStack() as stack:
        for item in _until_error(items):
            if isinstance(item, Part) and (jobs > 1 or workers.scheduler):
                if pool is None:
                    from navfit_core.engine.pools import open_pool

                    pool = stack.enter_context(open_pool(plan, jobs, workers.scheduler))
                waiting.append((pool.submit(item, keep_rows), item.share))
                yield from finished(pool.window)
            else:
                yield from finished(0)
                if isinstance(item, InputError):
                    yield item
                    continue
                yield outcome_of(plan, item, keep_rows, later)
                workers.progress(plan.name, item.share if isinstance(item, Part) else 0)
        yield from finished(0)


def _until_error(items: Iterable[Batch | Part]) -> Iterator[Batch | Part | InputError]:
    try:
        yield from items
    except InputError as error:
        yield error


def _jobs_for(plan: Plan) -> int:
    source = plan.source
    size = sum(path.stat().st_size for path in (*source.paths, *source.tasks, *source.packets))
    if size < PARALLEL_FROM_BYTES:
        return 1
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, size // (PARALLEL_FROM_BYTES // 2))
