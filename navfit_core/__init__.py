"""navfit recomputes a router's verdict from what it really returned.

These names run navfit and write a policy, scorer or sink. `navfit_core.kit` has what a loader,
a router or a whole family needs besides.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from navfit_core.base.errors import InputError, NavfitError, PluginError
    from navfit_core.base.version import __version__
    from navfit_core.model.records import Loader, Policy, Scorer, Sink
    from navfit_core.model.report import SuiteReport
    from navfit_core.model.task_result import TaskResult
    from navfit_core.model.trial import Batch, Finding, Trial
    from navfit_core.plugins.hookspecs import hookimpl
    from navfit_core.results.report import Report
    from navfit_core.run.harness import Harness

__all__ = [
    "Batch",
    "Finding",
    "Harness",
    "InputError",
    "Loader",
    "NavfitError",
    "PluginError",
    "Policy",
    "Report",
    "Scorer",
    "Sink",
    "SuiteReport",
    "TaskResult",
    "Trial",
    "__version__",
    "hookimpl",
]

_MODULES = (
    "base.version",
    "base.errors",
    "model.trial",
    "model.records",
    "plugins.hookspecs",
    "model.task_result",
    "model.report",
    "results.report",
    "run.harness",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports on first use, so that the command line can set the process up first."""
        for module in _MODULES if name in __all__ else ():
            if value := vars(importlib.import_module(f"navfit_core.{module}")).get(name):
                globals()[name] = value
                return value
        raise AttributeError(f"module 'navfit_core' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
