"""What several families do alike. It knows none of them. These names are public."""

from navfit_plugins.shared.bounds import bounds_over_gaps
from navfit_plugins.shared.defects import Trials, omit_packet, with_packet
from navfit_plugins.shared.drawing import (
    ACCENT,
    FAIL,
    INK,
    MUTED,
    PASS,
    SURFACE,
    UNAVAILABLE,
    add,
    case_table,
    fault_ring,
    legend,
    swatch,
)
from navfit_plugins.shared.strict import Flag, refuse_row_keys

__all__ = [
    "ACCENT",
    "FAIL",
    "INK",
    "MUTED",
    "PASS",
    "SURFACE",
    "UNAVAILABLE",
    "Flag",
    "Trials",
    "add",
    "bounds_over_gaps",
    "case_table",
    "fault_ring",
    "legend",
    "omit_packet",
    "refuse_row_keys",
    "swatch",
    "with_packet",
]
