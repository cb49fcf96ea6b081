"""From an instruction to its clauses, by fixed openers. No model and no grammar is involved."""

import re
from collections.abc import Iterator
from itertools import dropwhile, pairwise, product, takewhile

import attrs

from navfit_plugins.trajectory.model import Kind

_GOTO = ("go to", "go near", "stop at", "stop by", "then to", "finally to", "go")
_PASSAGE = ("take the path", "go between", "pass between", "pass by", "pass through")
_AVOIDANCE = ("avoiding the path", "avoid the path", "avoiding", "avoid")
_NOT = ("do not", "don t", "dont", "must not", "never")
_DOING = ("going to", "going near", "going between", "passing by", "passing between")
_NEGATED = (
    *map(" ".join, product(_NOT, ("go to", "go near", "go by", "pass near", *_PASSAGE))),
    *map(" ".join, product(("without", "avoid", "avoiding"), _DOING)),
    *map(
        " ".join,
        product(("stay", "staying", "keep", "keeping", "steer"), ("away from", "clear of")),
    ),
)
_OPENERS = sorted([*_GOTO, *_PASSAGE, *_AVOIDANCE, *_NEGATED], key=len, reverse=True)
_OPENER = re.compile(rf"\b({'|'.join(_OPENERS)})\b")
_SENTENCE_END = re.compile(r"[.;!?](?:\s|$)")
_ONWARD = re.compile(
    "".join(rf"(?<!\b{w} )" for w in "next close closest near nearest adjacent due".split())
    + r"\bto\b(?! the (?:left|right)\b)"
)
_TURNS = frozenset(
    "then but or nor no not never neither without dont t cannot away except instead rather "
    "unless until if before after while".split()
)
_FILLERS = frozenset(["and", "then", "finally", "first", "but", "please"])
_COURTESIES = frozenset("robot now next can could would you must should".split())
_RELATIONS = frozenset(["between", "near", "by", "through"])
_ARTICLES = frozenset(["the", "a", "an", "two"])
_QUALIFIERS = frozenset(
    "on in at by near with under below above behind beside between next closest nearest "
    "farthest furthest that which".split()
)
# Within a description, an article follows one of these words, or one of these pairs.
_BEFORE_ARTICLE = _QUALIFIERS | {"and", "has", "over", "inside", "opposite", "facing", "against"}
_PAIRS_BEFORE_ARTICLE = {
    *product("next close closest near nearest adjacent".split(), ["to"]),
    *product("farthest furthest across".split(), ["from"]),
    *product("left right front top back end side corner middle center centre".split(), ["of"]),
}


@attrs.frozen
class Clause:
    kind: Kind
    keepout: bool
    anchors: tuple[str, ...]
    """The phrases that name its objects: two for a gap between different things, else one."""

    @property
    def text(self) -> str:
        verbs = {"goto": "go to", "near": "pass near", "between": "pass between"}
        verb = f"avoid the path {self.kind}" if self.keepout else verbs[self.kind]
        return f"{verb} {' and '.join(self.anchors)}"


@attrs.frozen
class Reading:
    clauses: tuple[Clause, ...]
    has_opener: bool
    unread: tuple[str, ...]
    """Phrases that may hold an order which no opener marks. With any, the clauses are in doubt."""


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def head_of(anchor: str) -> list[str]:
    """The words that name the thing itself: `small table` in "the small table near the door"."""
    words = takewhile(lambda word: word not in _QUALIFIERS, anchor.split())
    return list(dropwhile(_ARTICLES.__contains__, words))


def means_any(anchor: str) -> bool:
    """Whether any object of its label will do, as in "a chair" and "the chairs"."""
    words = anchor.split()
    if not words or _QUALIFIERS.intersection(words):
        return False
    return words[0] in ("a", "an") or (words[-1].endswith("s") and not words[-1].endswith("ss"))


def read_sentence(instruction: str) -> Reading:
    clauses: list[Clause] = []
    unread, has_opener = [], False
    for sentence in _SENTENCE_END.split(instruction):
        lead, *parts = _OPENER.split(" ".join(words_of(sentence)))
        has_opener = has_opener or bool(parts)
        if set(lead.split()) - _FILLERS - _COURTESIES:
            unread.append(lead.strip())
        for opener, body in zip(parts[::2], parts[1::2], strict=True):
            found = list(_clauses(opener, body))
            clauses += found
            unread += [anchor for each in found for anchor in each.anchors if _says_more(anchor)]
            if opener in _NEGATED and not found:
                unread.append(opener)
    return Reading(tuple(clauses), has_opener, tuple(unread))


def _says_more(anchor: str) -> bool:
    """Whether an order or a negation hides in it, as in "the desk by the door and do not"."""
    words = anchor.split()
    joins = {after for word, after in pairwise(words) if word == "and"} - _ARTICLES
    return bool(
        _TURNS.intersection(words)
        or {"and", "the", "to"} & {*head_of(anchor)}
        or (joins and "between" not in words)
        or any(_starts_anew(words, at) for at in range(1, len(words)))
    )


def _starts_anew(words: list[str], at: int) -> bool:
    """Whether an article there starts a phrase that describes nothing: "…, skip the stove"."""
    return (
        words[at] in ("the", "a", "an")
        and words[at - 1] not in _BEFORE_ARTICLE
        and tuple(words[max(at - 2, 0) : at]) not in _PAIRS_BEFORE_ARTICLE
        and words[at + 1 : at + 2] not in (["left"], ["right"])
    )


def _clauses(opener: str, body: str) -> Iterator[Clause]:
    passage, destination = "", body
    if opener in _NEGATED:  # what follows a `to` may be forbidden as well, so it is no step
        passage, destination = body, ""
    elif opener not in _GOTO:
        passage, destination, *_ = *_ONWARD.split(body, maxsplit=1), ""
    if words := _trimmed(passage):
        between = opener.endswith("between") or words[0] == "between"
        phrase = " ".join(words[1:] if words[0] in _RELATIONS else words)
        anchors = phrase.split(" and ", 1) if between else [phrase]
        keepout = opener in _AVOIDANCE or opener in _NEGATED
        yield Clause("between" if between else "near", keepout, tuple(anchors))
    if words := _trimmed(destination):
        yield Clause("goto", False, (" ".join(words),))


def _trimmed(text: str) -> list[str]:
    words = list(dropwhile(_FILLERS.__contains__, text.split()))
    while words and words[-1] in _FILLERS:
        words.pop()
    return words
