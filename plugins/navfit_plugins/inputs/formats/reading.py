"""A file as one document, as records, or in pieces, whatever its format."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from navfit_core import InputError
from navfit_core.kit import Notes, Origin, Rows, Source, parse_toml
from navfit_plugins.inputs.files.chunks import chunks
from navfit_plugins.inputs.files.limits import (
    check_depth,
    document_bytes,
    record_bytes,
    too_deep,
    too_large,
    too_large_to_hold,
)
from navfit_plugins.inputs.files.sniff import Format, format_of
from navfit_plugins.inputs.files.streams import decoded, is_plain, utf8_blocks
from navfit_plugins.inputs.formats.jsontext import Record, json_values
from navfit_plugins.inputs.formats.objects import object_records
from navfit_plugins.inputs.formats.pieces import JsonLines, Piece, in_pieces, in_turn
from navfit_plugins.inputs.formats.sections import key_for, section_pieces
from navfit_plugins.inputs.mapping.layout import INFERRED, Layout

# A smaller JSON document is parsed whole, which can give the line of each field.
SPLIT_FROM_BYTES = 1 << 20


def read_document(path: Path, source: Source) -> Record:
    """JSON, TOML or YAML as one value. Its origin can place any field: `origin.at("key", 0)`."""
    kind, origin = format_of(path, source), Origin(str(path))
    is_json = kind in ("json", "jsonl")
    most = document_bytes(source) if is_json else record_bytes(source)
    plainly_larger = path.is_file() and path.stat().st_size > most and is_plain(path, source)
    if plainly_larger or len(data := _start_of(path, source, most)) > most:
        raise too_large_to_hold(origin, source) if is_json else too_large(origin, source)
    values = list(islice(_documents(decoded(data, origin), origin, source, kind), 2))
    if not values:
        raise origin.error("is empty")
    if len(values) > 1:
        raise values[1][1].error("a second document starts here; give each a file of its own")
    return values[0][0], values[0][1]._replace(line=None)


def read_records(
    path: Path | Rows, source: Source, layout: Layout = INFERRED, notes: Notes | None = None
) -> Iterator[Record]:
    """Each row of the file, with where it stands. In a CSV or TSV file every value is text."""
    if isinstance(path, Rows):
        yield from object_records(path, source)
        return
    pieces = read_pieces(path, source, layout)
    yield from in_turn(piece.records(source, notes or Notes()) for piece in pieces)


def read_pieces(path: Path, source: Source, layout: Layout) -> Iterable[Piece]:
    """A list, where the whole file had to be read to give any."""
    kind, origin = format_of(path, source), Origin(str(path))
    section = source.section_of(path)
    if section.sheet is not None and kind != "xlsx":
        raise source.origin.error(f"{origin} is not a workbook", key_for("sheet", path, source))
    if section.rows_at is not None:
        if kind not in ("json", "toml", "yaml"):
            problem = f"{origin} is rows already, and no document that holds them"
            raise source.origin.error(problem, key_for("rows_at", path, source))
        return section_pieces(read_document(path, source), section.rows_at, path, source)
    if kind == "xlsx":
        from navfit_plugins.inputs.formats.workbook import workbook_pieces

        return workbook_pieces(path, source, layout)
    if kind == "jsonl":
        return map(JsonLines, chunks(path, source))
    if kind == "csv":
        from navfit_plugins.inputs.formats.delimited import sheet_pieces

        return sheet_pieces(path, source, layout)
    if kind == "parquet":
        from navfit_plugins.inputs.formats.parquet import parquet_pieces

        return parquet_pieces(path, source)
    most = record_bytes(source)
    if kind == "json":
        data = _start_of(path, source, small := min(most, SPLIT_FROM_BYTES))
        if len(data) > small and (opener := bytes(data.lstrip()[:1])) in (b"[", b"{"):
            from navfit_plugins.inputs.formats.jsonsplit import split_json

            return split_json(path, source, opener)
    if len(data := _start_of(path, source, most)) > most:
        raise too_large(origin, source)
    records = list(_rows(_documents(decoded(data, origin), origin, source, kind), kind))
    return list(in_pieces(records, len(records)))


def sheet_names(path: Path, source: Source) -> list[str]:
    """A workbook's sheets that may hold rows. Any other file has none."""
    if format_of(path, source) != "xlsx":
        return []
    from navfit_plugins.inputs.formats.workbook import filled_sheets

    return filled_sheets(path, source)


def _start_of(path: Path, source: Source, most: int) -> bytearray:
    """All of the file, or enough to see that it is longer than `most`."""
    data = bytearray()
    for block in utf8_blocks(path, source):
        data += block
        if len(data) > most:
            break
    return data


def _rows(documents: Iterable[Record], kind: Format) -> Iterator[Record]:
    for value, origin in documents:
        if isinstance(value, dict) and len(value) == 1:  # TOML has no other way to hold rows
            ((key, inner),) = value.items()
            if kind == "toml" and isinstance(inner, list) and all(type(r) is dict for r in inner):
                value, origin = inner, origin.at(key)
        if isinstance(value, list):
            yield from ((row, origin.at(index)) for index, row in enumerate(value))
        else:
            yield value, origin


def _documents(text: str, origin: Origin, source: Source, kind: Format) -> Iterable[Record]:
    if kind == "toml":
        return _toml(text, origin, source)
    if kind == "yaml":
        from navfit_plugins.inputs.formats.yamltext import yaml_documents

        return yaml_documents(text, origin.file, source)
    return json_values(text, origin, source)


def _toml(text: str, origin: Origin, source: Source) -> list[Record]:
    try:
        document, origin = parse_toml(text, origin.file)
    except InputError as error:
        if "more than the allowed" in str(error):  # tomli's own caps on nesting
            raise too_deep(origin, source) from None
        raise
    check_depth(document, origin, source)
    return [(document, origin)] if document else []
