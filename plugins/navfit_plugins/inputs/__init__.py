"""Files as people bring them. Every loader reads through here, so all decode and refuse alike.

These names are public. From the lowest level to the highest:

- text: `peek`, `read_text`, `read_lines`, `byte_lines`, `line_blocks`, `decoded`, `is_plain`;
- data: `format_of`, `read_document`, `read_records`, `json_line`, `pick`, `plain`;
- a suite's rows under its `fields`: `read_tasks`, `read_packets`, `join`, `Layout`,
  `refuse_distances`;
- hits that are more than ids: `scored_ids`, `unpaired`, `naming_advice`, `UnnamedHits`, `ID_KEYS`;
- the whole `rows` loader, for a loader that only chooses when to use it;
- a file before it has a mapping, as `navfit init` sees it: `is_cases`, `sheet_names`, `places`,
  `read_rows`, `Holds`, `Cells`, `as_data`, `separator_in`, `dotted_names`, `has`, `squashed`,
  `parts_of`, `filled`, `check_fields`.
"""

from navfit_plugins.inputs.cases import is_cases
from navfit_plugins.inputs.files.sniff import format_of
from navfit_plugins.inputs.files.streams import (
    byte_lines,
    decoded,
    is_plain,
    line_blocks,
    peek,
    read_lines,
    read_text,
)
from navfit_plugins.inputs.formats.hits import (
    ID_KEYS,
    UnnamedHits,
    naming_advice,
    scored_ids,
    unpaired,
)
from navfit_plugins.inputs.formats.jsontext import json_line
from navfit_plugins.inputs.formats.objects import plain
from navfit_plugins.inputs.formats.reading import read_document, read_records, sheet_names
from navfit_plugins.inputs.formats.sections import places
from navfit_plugins.inputs.joining import join
from navfit_plugins.inputs.loader import rows
from navfit_plugins.inputs.mapping.cells import Cells, as_data, separator_in
from navfit_plugins.inputs.mapping.fields import Holds, check_fields, has, pick, squashed
from navfit_plugins.inputs.mapping.layout import Layout
from navfit_plugins.inputs.mapping.mismatch import dotted_names
from navfit_plugins.inputs.mapping.ranking import refuse_distances
from navfit_plugins.inputs.mapping.templates import filled, parts_of
from navfit_plugins.inputs.sides import packet_mapper, read_packets, read_rows, read_tasks

__all__ = [
    "ID_KEYS",
    "Cells",
    "Holds",
    "Layout",
    "UnnamedHits",
    "as_data",
    "byte_lines",
    "check_fields",
    "decoded",
    "dotted_names",
    "filled",
    "format_of",
    "has",
    "is_cases",
    "is_plain",
    "join",
    "json_line",
    "line_blocks",
    "naming_advice",
    "packet_mapper",
    "parts_of",
    "peek",
    "pick",
    "places",
    "plain",
    "read_document",
    "read_lines",
    "read_packets",
    "read_records",
    "read_rows",
    "read_tasks",
    "read_text",
    "refuse_distances",
    "rows",
    "scored_ids",
    "separator_in",
    "sheet_names",
    "squashed",
    "unpaired",
]
