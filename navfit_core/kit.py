"""What loaders, routers, kernels, commands and families need, beyond `navfit_core`'s own names."""

from collections.abc import Mapping
from pathlib import Path

from navfit_core.base.bulk import ABSENT, columns_of, rows_of, structure_columns
from navfit_core.base.console import without_commands
from navfit_core.base.errors import (
    Origin,
    Problems,
    choices,
    import_extra,
    shown_path,
    shown_value,
    without_secrets,
)
from navfit_core.base.files import atomic_write, file_digest, is_stream, json_digest
from navfit_core.base.git import git_state
from navfit_core.base.jit import Kernel
from navfit_core.base.percentile import interpolated, nearest_rank
from navfit_core.base.structure import keys_of, reader_for, structure
from navfit_core.base.text import counted, listed, printable, shown_number, sniff_encoding
from navfit_core.base.toml import parse_toml
from navfit_core.base.values import (
    Count,
    Expected,
    Id,
    Ids,
    NonNegative,
    Positive,
    Share,
    Text,
    refuse_placeholder,
)
from navfit_core.gate.bounds import check_bound
from navfit_core.model.calls import (
    Function,
    TryAgain,
    Unreadable,
    on_callers_thread,
    router_printed,
)
from navfit_core.model.choice import Choice
from navfit_core.model.comparison import Change, Comparison, Difference
from navfit_core.model.diagnosis import Cause, Diagnosis, Table
from navfit_core.model.family import Additions, Defect, Family
from navfit_core.model.gate import Check, FigureBound
from navfit_core.model.history import History, Point, Trend
from navfit_core.model.labelling import Labelling, Stake, Unknowns
from navfit_core.model.records import Command, Follows, Router
from navfit_core.model.renaming import Renaming
from navfit_core.model.report import FIGURE_TABLES, View, figure_table
from navfit_core.model.source import Live, Part, Rows, Section, Source
from navfit_core.model.trial import Case, Figure, Notes, Row
from navfit_core.results.columns import values_of

__all__ = [
    "ABSENT",
    "FIGURE_TABLES",
    "Additions",
    "Case",
    "Cause",
    "Change",
    "Check",
    "Choice",
    "Command",
    "Comparison",
    "Count",
    "Defect",
    "Diagnosis",
    "Difference",
    "Expected",
    "Family",
    "Figure",
    "FigureBound",
    "Follows",
    "Function",
    "History",
    "Id",
    "Ids",
    "Kernel",
    "Labelling",
    "Live",
    "NonNegative",
    "Notes",
    "Origin",
    "Part",
    "Point",
    "Positive",
    "Problems",
    "Renaming",
    "Router",
    "Row",
    "Rows",
    "Section",
    "Share",
    "Source",
    "Stake",
    "Table",
    "Text",
    "Trend",
    "TryAgain",
    "Unknowns",
    "Unreadable",
    "View",
    "atomic_write",
    "check_bound",
    "choices",
    "columns_of",
    "counted",
    "figure_table",
    "file_digest",
    "git_state",
    "import_extra",
    "interpolated",
    "is_stream",
    "json_digest",
    "keys_of",
    "listed",
    "nearest_rank",
    "on_callers_thread",
    "parse_toml",
    "printable",
    "reader_for",
    "refuse_placeholder",
    "rename_ids",
    "router_printed",
    "rows_of",
    "shown_number",
    "shown_path",
    "shown_value",
    "sniff_encoding",
    "structure",
    "structure_columns",
    "values_of",
    "without_commands",
    "without_secrets",
]


def rename_ids(config: Path, moved: Mapping[str, str], *, dry_run: bool = False) -> Renaming:
    """Gives ids new names in a config's task files, its baseline and its ledger."""
    from navfit_core.run import renames  # a plain run needs none of it

    return renames.rename_ids(config, moved, dry_run=dry_run)
