"""Where a suite's tasks were written."""

from collections.abc import Iterable, Iterator

import attrs

from navfit_core.base.errors import InputError, Origin
from navfit_core.engine.batch import BatchResult
from navfit_core.model.trial import Notes
from navfit_core.results.columns import no_results


@attrs.frozen(eq=False)
class Origins:
    """Keeps only the batches' ids and places, and searches them for the few that are asked."""

    _batches: list[BatchResult] = attrs.Factory(list)

    def noting(
        self, batches: Iterable[BatchResult | InputError]
    ) -> Iterator[BatchResult | InputError]:
        for batch in batches:
            if isinstance(batch, BatchResult):
                ids = attrs.evolve(no_results(), ids=batch.results.ids)
                self._batches.append(attrs.evolve(batch, results=ids, rows=b"", notes=Notes()))
            yield batch

    def __call__(self, case_id: str | None, task_id: str) -> Origin | None:
        for batch in self._batches:
            own_case = batch.case.case_id if batch.case else None
            if own_case == case_id and task_id in batch.results.ids:
                return batch.origin(batch.results.ids.index(task_id))
        return None
