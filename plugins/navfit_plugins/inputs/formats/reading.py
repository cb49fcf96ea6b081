"""A file as one document, or as records, whatever its format."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from navfit_core import InputError
from navfit_core.kit import Notes, Origin, Source, parse_toml
from navfit_plugins.inputs.files.limits import check_depth, record_bytes, too_deep, too_large
from navfit_plugins.inputs.files.sniff import Format, format_of
from navfit_plugins.inputs.files.streams import decoded, line_blocks, utf8_blocks
from navfit_plugins.inputs.formats.jsontext import Record, json_lines, json_values
from navfit_plugins.inputs.mapping.layout import INFERRED, Layout


def read_document(path: Path, source: Source) -> Record:
    """JSON, TOML or YAML as one value. Its origin can place any field: `origin.at("key", 0)`."""
    kind = format_of(path, source)
    values = list(islice(_documents(path, source, kind, split=False), 2))
    if not values:
        raise Origin(str(path)).error("is empty")
    if len(values) > 1:
        raise values[1][1].error("a second document starts here; give each a file of its own")
    return values[0][0], values[0][1]._replace(line=None)


def read_records(
    path: Path, source: Source, layout: Layout = INFERRED, notes: Notes | None = None
) -> Iterator[Record]:
    """Each row of the file, with where it stands. In a CSV or TSV file every value is text."""
    kind = format_of(path, source)
    if kind == "jsonl":
        yield from json_lines(line_blocks(path, source), source)
    elif kind == "csv":
        from navfit_plugins.inputs.formats.delimited import table_records

        yield from table_records(path, source, layout, notes or Notes())
    elif kind == "parquet":
        from navfit_plugins.inputs.formats.parquet import parquet_records

        yield from parquet_records(path, source)
    else:
        for value, origin in _documents(path, source, kind, split=True):
            if isinstance(value, dict) and len(value) == 1:  # TOML has no other way to hold rows
                ((key, inner),) = value.items()
                if kind == "toml" and isinstance(inner, list):
                    value, origin = inner, origin.at(key)
            if isinstance(value, list):
                yield from ((row, origin.at(index)) for index, row in enumerate(value))
            else:
                yield value, origin


def _documents(path: Path, source: Source, kind: Format, *, split: bool) -> Iterator[Record]:
    """A document is one record, unless it is a JSON array and may be `split`."""
    origin, data = Origin(str(path)), bytearray()
    for block in (blocks := utf8_blocks(path, source)):
        data += block
        if len(data) <= record_bytes(source):
            continue
        if not (split and kind == "json" and data[:4096].lstrip().startswith(b"[")):
            raise too_large(origin, source)
        from navfit_plugins.inputs.formats.jsonarray import array_rows

        yield from array_rows(chain([bytes(data)], blocks), origin.file, source)
        return
    text = decoded(data, origin)
    if kind == "toml":
        yield from _toml(text, origin, source)
    elif kind == "yaml":
        from navfit_plugins.inputs.formats.yamltext import yaml_documents

        yield from yaml_documents(text, origin.file, source)
    else:
        yield from json_values(text, origin, source)


def _toml(text: str, origin: Origin, source: Source) -> list[Record]:
    try:
        document, origin = parse_toml(text, origin.file)
    except InputError as error:
        if "more than the allowed" in str(error):  # tomli's own caps on nesting
            raise too_deep(origin, source) from None
        raise
    check_depth(document, origin, source)
    return [(document, origin)] if document else []
