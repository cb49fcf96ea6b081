"""Finding a forbidden route in a command, and a scent term in a packet's text."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from unicodedata import normalize

# Thai to Myanmar, Khmer, and the Japanese, Chinese and Korean scripts put no space after a word.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W_{_UNSPACED}]"
_ASCII_LETTER = "[A-Za-z0-9]"
"""The same in ASCII text. It compiles a hundred times as fast."""
_SHORT_OPTION = re.compile("-[A-Za-z]")
_JOINT = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=\d)")
"""Where the words of `retryBackoff`, `HTTPServer` and `sha256` meet."""
_SENTENCE_ENDS = " .?!。？！"


def folded(text: str) -> str:
    """The text without its letter case."""
    # Folding can decompose a letter, as it does ǰ.
    return text.lower() if text.isascii() else normalize("NFC", text.casefold())


def _is_letter(character: str) -> bool:
    """Or a digit, of a script that puts spaces between its words. False for no character."""
    return character.isalnum() if character.isascii() else bool(re.match(_LETTER, character))


def _ends_word(text: str, end: int) -> bool:
    """There, or after the ending of a plural."""
    after = text[end : end + 3]
    if not _is_letter(after[:1]) or (after[0] == "s" and not _is_letter(after[1:2])):
        return True
    return after[:2] == "es" and text[end - 1] in "sxzh" and not _is_letter(after[2:])


def takes_route(command: str, route: str) -> bool:
    """The command has the route's words, whole, with any white space between them.

    Letter case counts only in an option. `grep -r` is also in `grep -rn` and `grep -nr`.
    """
    return _route_pattern(route, command.isascii()).search(command) is not None


@lru_cache(maxsize=1 << 10)
def any_route(routes: tuple[str, ...], in_ascii: bool) -> re.Pattern[str]:
    """Finds nothing in a command that takes none of the routes."""
    return re.compile("|".join(_route_pattern(route, in_ascii).pattern for route in routes))


@lru_cache(maxsize=1 << 12)
def _route_pattern(route: str, in_ascii: bool) -> re.Pattern[str]:
    parts: list[str] = []
    for word in route.split():
        if parts and _SHORT_OPTION.fullmatch(word):
            parts.append(f"-(?=[A-Za-z]*{word[1]})[A-Za-z]+")
        elif word.startswith("-"):
            parts.append(re.escape(word))
        else:
            parts.append(f"(?i:{re.escape(word)})")
    # A route that starts or ends in punctuation, such as `find /`, has its own boundary there.
    letter = _ASCII_LETTER if in_ascii else _LETTER
    before = f"(?<!{letter})" if _is_letter(route.strip()[:1]) else ""
    after = f"(?!{letter})" if _is_letter(route.strip()[-1:]) else ""
    gap = r"(?:\s|\\\r?\n)+"
    return re.compile(before + (gap.join(parts) or re.escape(route)) + after)


def without_echo(text: str, prompt: str) -> str:
    """The text less what only repeats the prompt. Both are case-folded and singly spaced."""
    prompt = prompt.strip(_SENTENCE_ENDS)
    if not prompt or prompt not in text:
        return text
    if text.strip(_SENTENCE_ENDS) == prompt:
        return ""
    # A prompt of a word or two is a topic's name, which a right answer may well use.
    is_sentence = prompt.count(" ") >= 2 or (
        len(prompt) >= 8 and re.match(f"[{_UNSPACED}]", prompt)
    )
    return text.replace(prompt, "\n") if is_sentence else text


def plain(text: str) -> str:
    """Case-folded and singly spaced."""
    text = folded(text)
    if text.isprintable() and "  " not in text:  # so it has no other white space
        return text.strip()
    return " ".join(text.split())


def _unjoined(text: str) -> str:
    return plain(_JOINT.sub(" ", text))


def absent_terms(
    terms: Sequence[str], prose: Sequence[str], ids: Sequence[str], prompt: str, *, whole: bool
) -> list[str]:
    """The terms that are in none of the ids, and in the prose only as an echo of `prompt`."""

    def lacking(sought: Sequence[str], view: Callable[[str], str]) -> list[str]:
        echo = view(prompt)
        text = " ".join([*(without_echo(view(each), echo) for each in prose), view(" ".join(ids))])
        if whole:
            return [term for term in sought if not has_word(text, view(term))]
        return [term for term in sought if view(term) not in text]

    # Most absent terms are nowhere in the text at all, which is quick to see.
    everything = folded(" ".join([*prose, *ids]))
    sought = [term for term in terms if _first_word(term) in everything]
    absent = lacking(sought, plain) if sought else []
    if absent and whole:
        absent = lacking(absent, _unjoined)
    return [term for term in terms if term in absent or term not in sought]


@lru_cache(maxsize=1 << 12)
def _first_word(term: str) -> str:
    return _unjoined(term).partition(" ")[0]


def has_word(text: str, word: str) -> bool:
    """The word or its plural is in the text, and not only as a fragment of a longer one."""
    at = text.find(word)
    while at >= 0:
        end = at + len(word)
        opens = (
            at == 0
            or text[at - 1] == " "
            or not (_is_letter(word[:1]) and _is_letter(text[at - 1]))
        )
        if opens and (_ends_word(text, end) or not _is_letter(word[-1:])):
            return True
        at = text.find(word, at + 1)
    return False
