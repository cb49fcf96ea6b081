"""Parquet, through pyarrow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import Any

import attrs

from navfit_core.kit import Notes, Origin, Source, import_extra
from navfit_plugins.inputs.files import streams
from navfit_plugins.inputs.files.limits import check_growth, record_bytes, too_deep, too_large
from navfit_plugins.inputs.formats.jsontext import Record
from navfit_plugins.inputs.formats.pieces import PIECE_ROWS, origins
from navfit_plugins.inputs.mapping.cells import TableRow

# Rows that share a prompt store it once, so this much of each row does not count as growth.
_FREE_ROW_BYTES = 1 << 16
_PROBED_ROWS = 8

_Convert = Callable[[Any], Any]


@attrs.frozen
class _ArrowRows:
    batch: Any
    first: Origin
    share: float

    def records(self, source: Source, notes: Notes) -> Iterator[Record]:
        batch, file = self.batch, self.first.file
        places = origins(file, self.first.line or 1, batch.num_rows, "row")
        names = [name for name in batch.schema.names if "__index_level_" not in name]
        with _as_input_error(Origin(file)):
            if batch.nbytes > record_bytes(source):
                for index, origin in enumerate(places):
                    if batch[index : index + 1].nbytes > record_bytes(source):
                        raise too_large(origin, source)
            columns = [_values(batch[name], name, places) for name in names]
        rows = map(TableRow, map(zip, repeat(names), zip(*columns, strict=True)))
        yield from zip(rows, places, strict=False)


def parquet_pieces(path: Path, source: Source) -> Iterator[_ArrowRows]:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    whole, stored = Origin(str(path)), path.stat().st_size
    with _as_input_error(whole), path.open("rb") as file:
        zipped = file.read(2) == streams.GZIP
        data = arrow.BufferReader(b"".join(streams.blocks(path, source))) if zipped else file
        table = parquet.ParquetFile(data, buffer_size=streams.BLOCK_BYTES, pre_buffer=False)
        _check_schema(table.schema_arrow, whole, source)
        count = table.metadata.num_rows
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        unpacked = sum(group.total_byte_size for group in groups)
        check_growth(stored, unpacked - count * _FREE_ROW_BYTES, "when decompressed", whole, source)
        done = size = 0
        for batch in table.iter_batches(_batch_rows(table), use_threads=False):
            size += batch.nbytes - batch.num_rows * _FREE_ROW_BYTES
            check_growth(stored, size, "when decompressed", whole, source)
            share = batch.num_rows / max(count, batch.num_rows, 1)
            yield _ArrowRows(batch, Origin(whole.file, done + 1, unit="row"), share)
            done += batch.num_rows


@contextmanager
def _as_input_error(file: Origin) -> Iterator[None]:
    arrow = import_extra("pyarrow", "parquet")
    try:
        yield
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise file.error(f"is cut off, or not valid Parquet: {error}") from None


def _batch_rows(table: Any) -> int:
    """A dictionary can repeat one huge value for free, so the first rows are weighed."""
    for batch in table.iter_batches(_PROBED_ROWS, use_threads=False):
        fitting: int = streams.BLOCK_BYTES * batch.num_rows // max(batch.nbytes, 1)
        return max(1, min(fitting, PIECE_ROWS))
    return PIECE_ROWS


def _check_schema(schema: Any, file: Origin, source: Source) -> None:
    seen: set[str] = set()
    for name in schema.names:
        if name in seen:
            raise file.error("two columns have this name; keep one", name)
        seen.add(name)
    level, depth = list(schema), 1
    while level := [f.type.field(i) for f in level for i in range(f.type.num_fields)]:
        if (depth := depth + 1) > source.limits.depth:
            raise too_deep(file, source)


def _values(column: Any, name: str, places: list[Origin]) -> list[Any]:
    """As JSON would have them."""
    if (kind := _without_times(column.type)) != column.type:
        column = column.cast(kind)
    values: list[Any] = column.to_pylist()
    if convert := _converter(kind):
        for index, value in enumerate(values):
            try:
                values[index] = convert(value)
            except KeyError as error:
                raise places[index].error("duplicate key; keep one", name, *error.args) from None
    return values


def _without_times(kind: Any) -> Any:
    """Python's own types cannot hold nanoseconds, nor every year, so times become text."""
    import pyarrow as pa

    if pa.types.is_temporal(kind):
        return pa.string()
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_times(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_without_times(kind.key_type), _without_times(kind.item_type))
    if kind.num_fields and (inner := _without_times(kind.value_type)) != kind.value_type:
        return pa.large_list(inner)
    return kind


def _converter(kind: Any) -> _Convert | None:
    """None where pyarrow's value needs no change."""
    import pyarrow as pa

    convert: _Convert
    if pa.types.is_dictionary(kind):
        return _converter(kind.value_type)
    if pa.types.is_map(kind):
        convert = _map_converter(_converter(kind.key_type), _converter(kind.item_type))
    elif pa.types.is_struct(kind):
        if not (inner := {f.name: each for f in kind if (each := _converter(f.type))}):
            return None
        convert = lambda value: value | {key: each(value[key]) for key, each in inner.items()}  # noqa: E731
    elif kind.num_fields:
        if not (item := _converter(kind.value_type)):
            return None
        convert = lambda value: list(map(item, value))  # noqa: E731
    elif pa.types.is_decimal(kind):
        convert = float
    elif "binary" in str(kind):
        convert = lambda value: value.decode(errors="backslashreplace")  # noqa: E731
    else:
        return None
    return lambda value: None if value is None else convert(value)


def _map_converter(key_of: _Convert | None, value_of: _Convert | None) -> _Convert:
    def convert(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for key, value in pairs:
            if (name := str(key_of(key) if key_of else key)) in result:
                raise KeyError(name)
            result[name] = value_of(value) if value_of else value
        return result

    return convert
