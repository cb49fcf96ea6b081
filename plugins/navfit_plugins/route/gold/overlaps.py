"""Which parts of a passage a chunk covers, where only their texts are known."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

LEAST_OVERLAP = 20
"""Characters at an end of a passage. Fewer may well be chance."""

_WORD = re.compile(r"\S+")


class Squeezed(NamedTuple):
    text: str
    """In NFC."""
    letters: str
    """The text without its white space."""

    @classmethod
    def of(cls, text: str) -> "Squeezed":
        text = text if text.isascii() else normalize("NFC", text)
        return cls(text, "".join(text.split()))

    def offset(self, count: int) -> int:
        """Where the text goes on after that many letters. The ends take in their white space."""
        if count:
            for word in _WORD.finditer(self.text):
                if count < len(word[0]):
                    return word.start() + count
                count -= len(word[0])
            return len(self.text)
        return 0


def overlaps(passage: Squeezed, chunk: Squeezed) -> Iterator[tuple[int, int, int]]:
    """Each shared stretch: its start and end in the passage, and its start in the chunk."""
    wanted, held = passage.letters, chunk.letters
    if not held:
        return
    if (at := held.find(wanted)) >= 0:
        yield 0, len(passage.text), chunk.offset(at)
    elif (at := wanted.find(held)) >= 0:
        yield passage.offset(at), passage.offset(at + len(held)), 0
    else:
        stripped = passage.text.strip()
        if size := _joint(held, wanted, _letter_count(stripped[:LEAST_OVERLAP])):
            yield 0, passage.offset(size), chunk.offset(len(held) - size)
        if size := _joint(wanted, held, _letter_count(stripped[-LEAST_OVERLAP:])):
            yield passage.offset(len(wanted) - size), len(passage.text), 0


def _letter_count(text: str) -> int:
    return sum(map(len, text.split()))


def _joint(first: str, second: str, least: int) -> int:
    """The longest end of `first` that `second` starts with, if it has `least` letters; else 0."""
    if len(second) < least:
        return 0
    at = first.find(second[:least], max(len(first) - len(second), 0))
    while at >= 0 and not second.startswith(first[at:]):
        at = first.find(second[:least], at + 1)
    return len(first) - at if at >= 0 else 0
