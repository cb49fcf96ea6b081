"""The rows of a JSON array that is too large to be one record, without holding it whole."""

import re
from collections.abc import Iterator

from navfit_core.kit import Origin, Source
from navfit_plugins.inputs.files.limits import record_bytes, too_deep, too_large
from navfit_plugins.inputs.files.streams import decoded
from navfit_plugins.inputs.formats.jsontext import CUT_OFF, Record, json_values

_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+[\[\]{}]', re.DOTALL)


def array_rows(blocks: Iterator[bytes], file: str, source: Source) -> Iterator[Record]:
    for count, (gap, item, origin) in enumerate(_items(blocks, file, source)):
        allowed = b"]" if not item else b"," if count else b"["
        if gap.strip() != allowed and (item or count or b"".join(gap.split()) != b"[]"):
            raise origin.error("expected one array of rows, with a comma between each two")
        yield from json_values(decoded(item, origin), origin, source)


def _items(
    blocks: Iterator[bytes], file: str, source: Source
) -> Iterator[tuple[bytes, bytes, Origin]]:
    """Each table or list in the array, with what stands before it. The last has only that."""
    data, most = b"", record_bytes(source)
    done = start = position = depth = 0
    line = 1
    while True:
        while token := _TO_BRACKET.match(data, position):
            position = token.end()
            depth += 1 if (opens := data[position - 1] in b"[{") else -1
            if opens and depth == 2:
                start, line = position - 1, line + data.count(b"\n", start, position)
            elif depth > source.limits.depth + 1:
                raise too_deep(Origin(file, line), source)
            elif not opens and depth == 1:
                if position - start > most:
                    raise too_large(Origin(file, line), source)
                yield data[done:start], data[start:position], Origin(file, line)
                done, start, line = position, position, line + data.count(b"\n", start, position)
        if len(data) - start > most:
            raise too_large(Origin(file, line), source)
        # An open string is scanned again from its start, so the buffer doubles.
        more = bytearray()
        while len(more) <= len(data) - position and (block := next(blocks, None)) is not None:
            more += block
        if not more:
            break
        data, start, position, done = data[done:] + more, start - done, position - done, 0
    if depth > 0:
        raise Origin(file, line).error(CUT_OFF)
    yield data[done:], b"", Origin(file, line)
