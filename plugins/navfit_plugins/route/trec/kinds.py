"""Tells judgements from runs, and each from other rows, by the start of a file."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any, Literal

from navfit_core import InputError
from navfit_core.kit import Rows, Source, keys_of
from navfit_plugins.inputs import peek, read_records

Side = Literal["qrels", "run"]
Input = Path | Rows

BINARY = ("PAR1", "PK\x03\x04")
"""How Parquet and a workbook start."""

_NUMBER = r"[-+]?\.?\d[-+.,\deE]*"
_QUERY = r"\s*[^\s{\[]\S*"
_QRELS_LINE = re.compile(rf"{_QUERY}\s+\S+\s+\S+\s+{_NUMBER}\s*$", re.ASCII)
_RUN_LINE = re.compile(rf"{_QUERY}\s+\S+\s+\S+\s+{_NUMBER}\s+{_NUMBER}\s+\S", re.ASCII)
_RANK_LINE = re.compile(rf"{_QUERY}\s+\S+\s+{_NUMBER}\s*$", re.ASCII)
_BEIR_HEADER = re.compile(r"^(?=.*\bquery-id\b)(?=.*\bcorpus-id\b)", re.IGNORECASE | re.MULTILINE)
_OTHER_FORMATS = {
    ".json",
    ".jsonl",
    ".ndjson",
    ".csv",
    ".toml",
    ".yaml",
    ".yml",
    ".parquet",
    ".xlsx",
}

_TEXT = r'"(?:[^"\\]++|\\.)*+"'
_PAIR = rf'\s*{_TEXT}\s*:\s*(?:"?-?\d[-+.\deE]*+"?|NaN|-?Infinity|null)\s*'
# The first query that has a document. After it comes another or the end, unless the look ends.
_NESTED = re.compile(
    rf"\s*\{{(?:\s*{_TEXT}\s*:\s*\{{\s*\}}\s*,)*+\s*{_TEXT}\s*:\s*\{{(?:{_PAIR},?)*+\s*"
    rf"(?:\}}\s*(?:\}}\s*\Z|,\s*{_TEXT}\s*:\s*\{{)|(?<=[\s\S]{{8000}})[\s\S]{{0,1000}}\Z)"
)
_ID_COLUMN = r'"(?i:(?:(?:q|query|topic|case|task|doc|corpus|p)[-_ ]?)?id|docno|query|topic)"'
# A part that holds more than numbers, or a frame as pandas writes it, by column or by row.
_NOT_NESTED = re.compile(
    rf"\}}\s*,\s*{_TEXT}\s*:\s*\{{\s*{_TEXT}\s*:\s*[\[{{]"
    rf'|{_ID_COLUMN}\s*:\s*\{{\s*"\d+"|\A\s*\{{\s*"0"\s*:\s*\{{[^{{}}]*?{_ID_COLUMN}'
)
_KEY = re.compile(r'"([^"]*)"\s*:')
_NESTED_NUMBER = re.compile(r'"\s*:\s*(-?\d[-+.\deE]*)')

# The columns of ir_datasets, ir_measures, PyTerrier, ranx, BEIR and Quepid, without their marks.
_QUERIES = ("queryid", "qid", "topicid", "topic", "query")
_DOCUMENTS = ("docid", "docno", "corpusid", "documentid", "pid")
_GRADES = ("relevance", "rel", "grade", "label", "rating")
_RANKS = ("rank", "position")
_DOCUMENT_COLUMN = re.compile(r"\b(doc|corpus|document|p)[-_ ]?(id|no)\b", re.IGNORECASE)


def text_kind(path: Input, source: Source) -> Side | Literal["ranks"] | None:
    """What most of the first lines are, so that one broken line is blamed for itself."""
    if isinstance(path, Rows) or _OTHER_FORMATS.intersection(path.suffixes[-2:]):
        return None
    lines = [line for line in peek(path, source).splitlines() if line.strip()[:1] not in "#"][:20]
    if not lines or "task_id" in lines[0].lower():
        return None
    may_have_header = ".tsv" in path.suffixes or _DOCUMENT_COLUMN.search(lines[0])
    if may_have_header and not re.search(r"(^|\s)[-+.]?\d|^\w\d+\s", lines[0]):
        return None
    if 2 * sum(bool(_QRELS_LINE.match(line)) for line in lines) >= len(lines):
        return "qrels"
    if 2 * sum(bool(_RUN_LINE.match(line)) for line in lines) >= len(lines):
        return "run"
    return "ranks" if 2 * sum(bool(_RANK_LINE.match(line)) for line in lines) > len(lines) else None


def has_beir_header(path: Input, source: Source) -> bool:
    if isinstance(path, Rows):
        return False
    is_sheet = {".tsv", ".csv"}.intersection(map(str.lower, path.suffixes))
    return bool(is_sheet and _BEIR_HEADER.search(peek(path, source)[:2000]))


def is_nested(path: Input, source: Source) -> bool:
    """Whether it is JSON, or a dict, of the form `{query: {document: number}}`."""
    if isinstance(path, Rows):
        first = next(iter(_first_numbers(path)), {})
        if not first or not all(isinstance(number, Real) for number in first.values()):
            return False
        keys = list(first)
    elif source.section_of(path).rows_at:
        return False
    elif (start := _NESTED.match(head := peek(path, source))) and not _NOT_NESTED.search(head):
        keys = _KEY.findall(start[0])
    else:
        return False
    family = source.family
    names = {*keys_of(family.task), *keys_of(family.packet)} - {"title", "summary", "family"}
    names |= {key.partition(".")[0] for key in source.fields.values()}
    return names.isdisjoint(keys)


def _first_numbers(rows: Rows) -> list[Mapping[Any, Any]]:
    """What the first queries have, less those that have nothing. Empty unless each is a dict."""
    values = rows.items.values() if isinstance(rows.items, Mapping) else ()
    first = list(islice((v for v in values if not isinstance(v, Mapping) or v), 20))
    return first if all(isinstance(value, Mapping) for value in first) else []


def customary_fields(path: Input, source: Source, side: Side) -> dict[str, str]:
    """The mapping for a row a document under the field's customary names; else nothing."""
    columns = _columns(path, source)

    def named(names: tuple[str, ...]) -> list[str]:
        return [columns[name] for name in names if name in columns]

    queries, documents = named(_QUERIES), named(_DOCUMENTS)
    if not queries or len(documents) != 1:
        return {}
    if side == "run":
        marks = {"score": named(("score",)), "rank": named(_RANKS)}
        order = {name: keys[0] for name, keys in marks.items() if keys}
        ids = {"packet_task_id": queries[0], "selected_artifacts": documents[0]}
        return ids | order if order else {}
    grades = named(_GRADES) or ([] if named(_RANKS) else named(("score",)))
    if len(grades) != 1:
        return {}
    fields = {"task_id": queries[0], "expected_artifacts": documents[0], "grade": grades[0]}
    return fields | ({"task_prompt": columns["query"]} if "query" in columns else {})


def _columns(path: Input, source: Source) -> dict[str, str]:
    """The keys of the first rows, by their letters. A row may lack those of its empty cells."""
    columns: dict[str, str] = {}
    head = "" if isinstance(path, Rows) else peek(path, source)[:2000]
    if isinstance(path, Rows) or head.startswith(BINARY) or _DOCUMENT_COLUMN.search(head):
        with suppress(InputError):  # its reader will say so
            for row, _ in islice(read_records(path, source), 100):
                if not isinstance(row, dict) or any(
                    isinstance(v, list | dict) for v in row.values()
                ):
                    break
                columns |= {re.sub(r"[\W_]", "", str(key).lower()): key for key in row}
    return columns


def side_of(path: Input, source: Source) -> Side | None:
    """None where the file could be either, or is neither."""
    if isinstance(path, Path) and (path / "qrels").is_dir():
        return "qrels"
    if kind := text_kind(path, source):
        return None if kind == "ranks" else kind
    if is_nested(path, source):
        if isinstance(path, Rows):
            written = [str(n) for each in _first_numbers(path) for n in islice(each.values(), 100)]
        else:
            written = _NESTED_NUMBER.findall(peek(path, source))
        return "run" if _are_scores(written) else None
    as_qrels, as_run = (customary_fields(path, source, side) for side in ("qrels", "run"))
    if not (as_qrels and as_run):
        return "qrels" if as_qrels else "run" if as_run else None
    if as_qrels["grade"] != as_run.get("score"):
        return None
    numbers = []
    with suppress(InputError):
        for _, (row, _) in zip(range(100), read_records(path, source), strict=False):
            numbers.append(str(row.get(as_qrels["grade"]) if isinstance(row, dict) else ""))
    return "run" if _are_scores(numbers) else "qrels" if has_beir_header(path, source) else None


def trec_side(path: Path, source: Source) -> Side | None:
    """Of TREC's, BEIR's or MS MARCO's text, which needs no mapping. None for any other file."""
    if has_beir_header(path, source):
        return side_of(path, source) or "qrels"
    kind = text_kind(path, source)
    return "run" if kind == "ranks" else kind


def _are_scores(numbers: list[str]) -> bool:
    """Grades are whole, or else take a few values again and again."""
    fractions = {number for number in numbers[:100] if re.search(r"[.,]\d*[1-9]|[eE]-", number)}
    return 2 * len(fractions) > min(len(numbers), 100) or len(fractions) > 20
