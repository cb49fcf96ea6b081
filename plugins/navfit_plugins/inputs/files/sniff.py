"""Which format a file is in: by its first bytes, then its name, then its text."""

import re
from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec

from navfit_core import InputError
from navfit_core.kit import Source
from navfit_plugins.inputs.files.streams import ZIP, head_of, line_blocks, peek

Format = Literal["json", "jsonl", "csv", "toml", "yaml", "parquet", "xlsx"]

_SUFFIXES: dict[str, Format] = {
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".csv": "csv",
    ".tsv": "csv",
    ".toml": "toml",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".parquet": "parquet",
}
_TOML = re.compile(r"""(\[\[[A-Za-z_][\w.-]*]]|\[[A-Za-z_][\w.-]*])\s*(#.*)?$|[\w."'-]+ *= """)
_YAML = re.compile(r"""(---|%YAML|-|[\w"'-]+:)(\s|$)""")


def format_of(path: Path, source: Source) -> Format:
    if (start := head_of(path, source)).startswith(b"PAR1\x15"):
        return "parquet"
    if start.startswith(ZIP):
        return "xlsx"
    head = peek(path, source).lstrip()
    named = _SUFFIXES.get(Path(path.name.lower().removesuffix(".gz")).suffix)
    kind = "json" if named == "csv" and head.startswith('{"') else named or _shown_by(head)
    if kind == "json" and not head.startswith("[") and _is_json_lines(path, source):
        return "jsonl"
    return kind


def _shown_by(head: str) -> Format:
    lines = [line.rstrip() for line in head.split("\n", 200)]
    first, second, *_ = [line for line in lines if line and not line.startswith("#")] + ["", ""]
    if _TOML.match(first):
        return "toml"
    if first.lstrip().startswith(("{", "[")) or not first:
        return "json"
    # A sheet's title can look like a YAML key, so the next line must agree.
    if _YAML.match(first) and (not second or second[0] in " [{" or _YAML.match(second)):
        return "yaml"
    return "csv"


def _is_json_lines(path: Path, source: Source) -> bool:
    """A file of one line is not, since it may wrap its rows or key them by id."""
    lines = (line for block, _ in line_blocks(path, source) for line in block.split(b"\n"))
    found: list[bytes] = []
    try:
        found.extend(islice(filter(None, map(bytes.strip, lines)), 2))
    except InputError:  # a line past the limit on a record may hold many, so the first decides
        found.append(b"?" if found else b"")
    first, second, *_ = [*found, b"", b""]
    try:
        return bool(second) and isinstance(msgspec.json.decode(first), dict)
    except (ValueError, RecursionError):
        return second.startswith(b"{") and not first.endswith((b"[", b":", b"},"))
