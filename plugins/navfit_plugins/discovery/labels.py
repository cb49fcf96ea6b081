"""Whether a row's label names a place."""

import unicodedata
from typing import Literal

LabelMatch = Literal["words", "substring"]

_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "HALFWIDTH")


def holds(shown: str, label: str, match: LabelMatch) -> bool:
    """Whether `label` is in `shown`. Under `words`, neither of its ends may split a word."""
    start = shown.find(label)
    while start >= 0:
        if match == "substring" or not (
            _splits(shown, start) or _splits(shown, start + len(label))
        ):
            return True
        start = shown.find(label, start + 1)
    return False


def _splits(text: str, at: int) -> bool:
    return 0 < at < len(text) and _in_word(text[at - 1]) and _in_word(text[at])


def _in_word(character: str) -> bool:
    """A script that puts no space between words, such as Japanese, gives no way to tell."""
    return (
        unicodedata.category(character)[0] in "LMN"
        and unicodedata.east_asian_width(character) != "W"
        and not unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)
    )
