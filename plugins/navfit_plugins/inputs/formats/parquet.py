"""Parquet, through pyarrow."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from navfit_core.kit import Origin, Source, import_extra
from navfit_plugins.inputs.files.limits import check_depth, check_growth, record_bytes, too_large
from navfit_plugins.inputs.files.streams import GZIP, blocks

# A dictionary can repeat one huge value for free, so growth is checked after a few rows at a time.
_BATCH_ROWS = 64


def parquet_records(path: Path, source: Source) -> Iterator[tuple[Any, Origin]]:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    whole, stored = Origin(str(path)), path.stat().st_size
    try:
        with path.open("rb") as file:
            zipped = file.read(2) == GZIP
            data = arrow.BufferReader(b"".join(blocks(path, source))) if zipped else file
            table = parquet.ParquetFile(data)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            unpacked = sum(group.total_byte_size for group in groups)
            check_growth(stored, unpacked, "when decompressed", whole, source)
            names = table.schema_arrow.names
            if twice := [name for name in names if names.count(name) > 1]:
                raise whole.error("two columns have this name; keep one", twice[0])
            number = size = 0
            for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
                size, large = size + batch.nbytes, batch.nbytes > record_bytes(source)
                check_growth(stored, size, "when decompressed", whole, source)
                for index, row in enumerate(batch.to_pylist()):
                    origin = Origin(str(path), number := number + 1, unit="row")
                    if large and batch[index : index + 1].nbytes > record_bytes(source):
                        raise too_large(origin, source)
                    check_depth(row, origin, source)
                    yield (
                        {k: _plain(v) for k, v in row.items() if "__index_level_" not in k},
                        origin,
                    )
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise whole.error(f"is cut off, or not valid Parquet: {error}") from None


def _plain(value: Any) -> Any:
    """As JSON would have it. pyarrow gives a map as a list of pairs."""
    if isinstance(value, list):
        if value and isinstance(value[0], tuple):
            return {str(_plain(key)): _plain(each) for key, each in value}
        return [_plain(each) for each in value]
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return float(value) if isinstance(value, Decimal) else value
