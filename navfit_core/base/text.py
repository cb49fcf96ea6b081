"""Bytes to text, and a user's text made safe to print."""

import codecs
import re

from navfit_core.base.errors import Origin

# Left to guess freely, charset-normalizer misreads short Western text as other code pages.
_MARKED = ["utf_16", "utf_32"]
_UNMARKED = ["utf_16_le", "utf_16_be"]
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def sniff_encoding(head: bytes, code_page: str | None = None) -> str:
    """UTF-8, UTF-16, UTF-32 or the `code_page`, by the start of some text; failing all, UTF-8."""
    wide = b"\0" in head[:4]
    if not wide and (head.startswith(codecs.BOM_UTF8) or _is_utf8(head)):
        return "utf-8-sig" if head.startswith(codecs.BOM_UTF8) else "utf-8"
    from charset_normalizer import from_bytes

    if wide:
        sample, candidates = head[:4], _MARKED + _UNMARKED
    else:
        sample, candidates = head, _MARKED + ([code_page] if code_page else [])
    matches = from_bytes(sample, cp_isolation=candidates, threshold=1.0, preemptive_behaviour=False)
    # Both byte orders can decode, and only the right one gives the syntax of a data file.
    best = max(matches, key=lambda match: str(match)[:1].isascii(), default=None)
    return codecs.lookup(best.encoding).name if best else "utf-8"


def _is_utf8(head: bytes) -> bool:
    """It may end in the middle of a character."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
    return True


def decode_text(data: bytes, file: str) -> str:
    """A TOML or JSON file, which must be in a Unicode encoding."""
    encoding = sniff_encoding(data[:4])
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise Origin(file, line).error(
            f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding.upper()}; "
            "save the file as UTF-8"
        ) from None


def printable(text: object) -> str:
    """One line with no terminal escape, bidi override or character that XML forbids."""
    return _UNPRINTABLE.sub(lambda hit: ascii(hit[0])[1:-1], str(text))


def listed(items: "list[str] | tuple[str, ...]", most: int = 5) -> str:
    """The first few items, and how many more there are."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def counted(count: int, noun: str) -> str:
    """`counted(2, "task")` is `2 tasks`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shown_number(value: float | None) -> str:
    """A figure for people: whole numbers as they are, others to four decimals."""
    if value is None:
        return "unavailable"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.4f}" if abs(value) < 10 else f"{value:,.2f}".rstrip("0").rstrip(".")
