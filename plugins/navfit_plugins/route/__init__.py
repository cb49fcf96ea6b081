"""The route family: anything that turns a request into pointers. These names are public."""

from importlib import import_module
from typing import TYPE_CHECKING

from navfit_plugins.route.model import Graded, RoutePacket, RouteTask, group_name

if TYPE_CHECKING:
    from navfit_plugins.route.labels.pooling import write_pool
    from navfit_plugins.route.plugin import navfit_families
    from navfit_plugins.route.transcripts.logs import is_log
    from navfit_plugins.route.trec.kinds import is_nested, side_of, trec_side
else:

    def __getattr__(name):
        """These are imported on use, since every route run imports this package."""
        modules = {
            "write_pool": "labels.pooling",
            "navfit_families": "plugin",
            "is_log": "transcripts.logs",
        }
        modules |= dict.fromkeys(["is_nested", "side_of", "trec_side"], "trec.kinds")
        if name not in modules:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{modules[name]}"), name)


__all__ = [
    "Graded",
    "RoutePacket",
    "RouteTask",
    "group_name",
    "is_log",
    "is_nested",
    "navfit_families",
    "side_of",
    "trec_side",
    "write_pool",
]
