"""Finding a forbidden route in a command, and a scent term in a packet's text."""

import re
from functools import lru_cache
from unicodedata import normalize

# Thai to Myanmar, Khmer, and the Japanese, Chinese and Korean scripts put no space after a word.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W_{_UNSPACED}]"
_is_letter = re.compile(_LETTER).match
_SHORT_OPTION = re.compile("-[A-Za-z]")


def folded(text: str) -> str:
    """The text without its letter case."""
    # Folding can decompose a letter, as it does ǰ.
    return text.lower() if text.isascii() else normalize("NFC", text.casefold())


def takes_route(command: str, route: str) -> bool:
    """The command has the route's words, whole, with any white space between them.

    Letter case counts only in an option. `grep -r` is also in `grep -rn` and `grep -nr`.
    """
    return _route_pattern(route).search(command) is not None


@lru_cache(maxsize=1 << 12)
def _route_pattern(route: str) -> re.Pattern[str]:
    parts: list[str] = []
    for word in route.split():
        if parts and _SHORT_OPTION.fullmatch(word):
            parts.append(f"-(?=[A-Za-z]*{word[1]})[A-Za-z]+")
        elif word.startswith("-"):
            parts.append(re.escape(word))
        else:
            parts.append(f"(?i:{re.escape(word)})")
    # A route that starts or ends in punctuation, such as `find /`, has its own boundary there.
    before = f"(?<!{_LETTER})" if _is_letter(route.strip()[:1]) else ""
    after = f"(?!{_LETTER})" if _is_letter(route.strip()[-1:]) else ""
    gap = r"(?:\s|\\\r?\n)+"
    return re.compile(before + (gap.join(parts) or re.escape(route)) + after)
