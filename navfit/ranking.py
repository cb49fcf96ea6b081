"""Several systems, ranked."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import attrs

from navfit.result import Result
from navfit.shown import frame_of, save_report, text_of
from navfit_core import InputError, Report
from navfit_core.base.errors import Origin, shown_value
from navfit_core.base.structure import structure
from navfit_core.base.values import Id
from navfit_core.model.choice import Choice
from navfit_core.run.choosing import choose
from navfit_core.run.project import Project
from navfit_core.run.sides import Side


@attrs.frozen(eq=False, repr=False)
class Ranking:
    """What `compare` found. It shows as a table, and gates nothing."""

    report: Report
    """A suite for each system, best first."""
    choice: Choice
    """Each system's figures and standing, the test of each pair, and the `conclusion`."""
    _project: Project

    @property
    def best(self) -> str:
        """The system with the best figure. The test may not tell it from the next."""
        return self.choice.ranking[0].name

    def to_pandas(self) -> Any:
        """A pandas frame with a row for each system, best first, indexed by its name."""
        rows = (
            {"system": each.name, **each.figures, "p": each.p, "standing": each.standing}
            for each in self.choice.ranking
        )
        return frame_of(rows, "system")

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the report, in the formats of `Result.save`."""
        save_report(self.report, self._project, path)

    def __repr__(self) -> str:
        return text_of(self.report)

    def _repr_html_(self) -> str:
        from navfit_plugins.sinks.notebook import fragment

        return fragment(self.report)


def compare(
    systems: Mapping[str, Result], *, by: str | None = None, blocks: str | None = None
) -> Ranking:
    """Ranks two or more results on the same tasks, as `navfit compare` ranks three or more.

    `by` is the figure that ranks: by default the first metric, or `pass_rate`. `blocks` is a label
    in `group_by` whose groups are resampled whole. To gate one result by another, pass it to
    `evaluate` as the `baseline`.
    """
    if not isinstance(systems, Mapping) or len(systems) < 2:
        raise InputError('compare takes two or more results by name: {"bm25": a, "dense": b}')
    by = structure(by, Id | None, Origin("by"))
    blocks = structure(blocks, Id | None, Origin("blocks"))
    sides = []
    for key, result in systems.items():
        name = structure(key, Id, Origin("systems"))
        if not isinstance(result, Result):
            found = shown_value(result)
            raise InputError(f"{name}: expected a result of navfit.evaluate, found {found}")
        sides.append(Side(name, result._project, report=result.report))
    report = choose(sides, by=by, blocks=blocks)
    assert report.choice
    # With every system's suite, so that `save` replaces the input of none.
    suites = tuple(suite for side in sides for suite in side.project.config.suites)
    config = attrs.evolve(sides[0].project.config, suites=suites)
    return Ranking(report, report.choice, attrs.evolve(sides[0].project, config=config))
