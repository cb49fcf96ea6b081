"""A batch's ids, matched."""

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_plugins.route.kernels.matching import Matches, Packed


@attrs.frozen
class Matched:
    judged: list[str]
    """Each task's expected and otherwise judged ids, end to end. A group's first has its name."""
    grades: NDArray[np.float64]
    gains: NDArray[np.float64]
    """The grades for ranked metrics, in which two spellings of one path are one id."""
    wanted: Packed
    selected: Packed
    matches: Matches
    unmeasured: list[int]
    """The tasks whose ids give no measure: unrecorded ones, and skipped ones with no packet."""
    further: list[tuple[int, int]]
    """(selected id, judged id) for each need that an id meets besides its `match`."""
    useful: dict[int, float]
    """By task, where a span of lines was found: how many selected ids' worth was wanted."""
    has_groups: bool

    def by_task(self, flags: NDArray[np.bool_]) -> NDArray[np.int64]:
        """For each task, how many of its judged ids are flagged."""
        running = np.zeros(len(flags) + 1, np.int64)
        np.cumsum(flags, out=running[1:])
        return running[self.wanted.tasks[1:]] - running[self.wanted.tasks[:-1]]
