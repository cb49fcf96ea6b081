"""What only the whole suite can say."""

from navfit_core import SuiteReport
from navfit_core.kit import Additions
from navfit_plugins.shared import bounds_over_gaps
from navfit_plugins.terrain.decoder_figures import MEASURES, lacking
from navfit_plugins.terrain.picture import MOST_PICTURES


def additions(suite: SuiteReport, _: object) -> Additions:
    """A dataset with a grid for each task would otherwise fill the report with pictures."""
    all_passed: dict[str, bool] = {}
    for task in suite.tasks:
        grid = task["grid_digest"]
        all_passed[grid] = all_passed.get(grid, True) and task.passed
    pictures = suite.details["grids"]
    drawn = sorted(pictures, key=all_passed.__getitem__)[:MOST_PICTURES]
    checks = [
        check
        for part, names in MEASURES.items()
        for check in bounds_over_gaps(
            suite, names, suite.summary.get(lacking(part)), "route", f"no usable {part}"
        )
    ]
    return Additions(
        summary={"n_path_valid": 0},
        checks=checks,
        details={"grids": {grid: pictures[grid] for grid in drawn}},
    )
