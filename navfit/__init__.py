"""navfit on the objects that a program already holds.

`evaluate` is the command's `run`, and `compare` ranks its results. `navfit_core` has the names for
plugins.
"""

from navfit.ranking import Ranking, compare
from navfit.result import Result, evaluate
from navfit_core import Harness, InputError, NavfitError, PluginError, __version__

__all__ = [
    "Harness",
    "InputError",
    "NavfitError",
    "PluginError",
    "Ranking",
    "Result",
    "__version__",
    "compare",
    "evaluate",
]
