"""Which values are secrets, and keeping them out of what navfit prints and writes."""

import base64
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise, takewhile
from operator import eq
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus, unquote

import attrs

from navfit_core.base.search import Needles

REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)
"""`${NAME}`: how a config names a variable, and how a hidden value is written."""
UNNAMED = "${hidden}"

_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|_PWD)S?(?![A-Z])"
    r"|(?<![A-Z])(PASS|PAT|PW|AUTH|AUTHORIZATION|DSN|SIG|SIGNATURE)(?![A-Z])"
)
_SAYS_WHERE = re.compile(r"[_-](FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|HOST|TYPE|METHOD)$")
_URL_USER = re.compile(r"://([^\s/:@]*)(?::(?!\d+[/?])(\S+))?@")
_USER_FLAGS = ("-u", "--user")
_ASSIGNMENT = re.compile(
    r"(?<![\w-])([\w-]+)(?:=|: (?![a-z]+\b))(?=((?:Bearer |Basic |[Tt]oken )?[^\s&;]+))"
)

# How the name before a credential ends. A bare `key` is left out, since ids are written so too.
_VARIABLES = "api_key api-key apikey access_key secret_key token secret password passwd _pass _pwd"
_FLAGS = ["api-key ", "-token ", "-secret ", "-password "]
_HEADERS = ["api-key: ", "apikey: ", "subscription-key: ", "-token: "]
_LEADS = _FLAGS + [case(name) for name in _HEADERS for case in (str.lower, str.title, str.upper)]
_LEADS += ["API-Key: "]
_ASSIGNED = f"=(?i:{'|'.join(f'(?<={name}=)' for name in _VARIABLES.split())})"
_VALUE = r"[\w.~+/@!%#^*=-]"

# Credentials that show what they are, as in a log from another machine. Group 1 is the secret.
_SHAPES = re.compile(
    r"""://[^\s/:@"']*:(?![$<{])([^\s/"']+)@"""
    r"|Bearer ((?=[\w.~+/-]*[\dA-Z])[\w.~+/-]{16,}=*)"
    r"|uthorization: (?:Basic|Bearer|[Tt]oken) ((?=[\w.~+/-]*[\dA-Z])[\w.~+/-]{8,}=*)"
    rf"""|(?:{_ASSIGNED}|{"|".join(_LEADS)})(?:\\?["'])?"""
    rf"((?={_VALUE}{{,64}}\d)(?={_VALUE}{{,64}}[A-Za-z]){_VALUE}{{6,}})"
    r"|\b(gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{30,}|sk-(?:ant|proj)-[\w-]{30,})",
    re.ASCII,
)
_SHAPE_MARKS = ["Bearer ", "uthorization: ", "github_pat_", "sk-ant-", "sk-proj-"]
_SHAPE_MARKS += [f"gh{kind}_" for kind in "pousr"] + _LEADS
_ANY_SHAPE_MARK = re.compile("|".join([*_SHAPE_MARKS, "://", "="]))
_ANY_ASSIGNED = re.compile(_ASSIGNED.encode())
_URL_MARK = Needles([b"://"])
_URL_PASSWORD = re.compile(rb'://[^\s/:@"]*+:[^\s/"]+@')

# Shorter text is too likely to be there by chance.
_SHORTEST_NAMED, _SHORTEST_GUESSED = 4, 6
_HEAD = 12
"""So much of a value's start gives it away, where a text was cut short."""
_WORD = re.compile(r"[a-z]{,10}|.{,5}")
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"(?<=[\w/-])|(?<=\w\.)"), re.compile(r"[\w/-]|\.\w")
_FIELD_NAME = re.compile("[a-z_]+")


def is_secret_name(name: str) -> bool:
    """Of a variable, a header, an option or a URL's parameter."""
    return bool(_SECRET_NAME.search(name.upper())) and not _SAYS_WHERE.search(name.upper())


class _Span(NamedTuple):
    start: int
    end: int
    instead: str


@attrs.frozen(slots=False)
class Secrets:
    """Writes `${NAME}` wherever a secret's value stands."""

    _names: Mapping[str, str] = attrs.field(repr=False)
    """From each spelling of each value."""
    _by_shape: bool = True

    @classmethod
    def of(cls, options: Any = None) -> "Secrets":
        """Those of the environment, and those that a config's options write or refer to."""
        guessed = [*_found_in(dict(os.environ), ""), *_found_in(options, "hidden")]
        named = [(n, os.environ.get(n, "")) for n in REFERENCE.findall(repr(options))]
        names: dict[str, str] = {}
        for found, shortest in ((named, _SHORTEST_NAMED), (guessed, _SHORTEST_GUESSED)):
            for name, value in found:
                if len(value) >= shortest and not _is_setting(value):
                    for spelling in _spellings(value):
                        if len(spelling) >= shortest:
                            names.setdefault(spelling, re.sub(r"\W", "_", name.lstrip("-")))
        return cls(names)

    def for_evidence(self, public: str) -> "Secrets":
        """For what is yet to be scored against `public`, which is no secret to whoever scores it.

        A document may well quote a made-up credential, so only known values are hidden.
        """
        public = public.casefold()
        names = {text: name for text, name in self._names.items() if text.casefold() not in public}
        return Secrets(names, by_shape=False)

    def may_be_in(self, encoded: bytes) -> bool:
        """A quick search of JSON. Where it is false, `hide` would change nothing."""
        if self._needles.any_in(encoded) or any(word.search(encoded) for word in self._words):
            return True
        if self._by_shape and b"=" in encoded and _ANY_ASSIGNED.search(encoded):
            return True
        return self._by_shape and _URL_MARK.any_in(encoded) and bool(_URL_PASSWORD.search(encoded))

    def places_in(self, lines: Sequence[bytes], first: int = 0) -> Iterator[int]:
        """The lines of JSON that may hold a secret. Few do, so they are sought by halving."""
        if not self.may_be_in(b"".join(lines)):
            return
        if len(lines) <= 8:  # a search costs about as much as hiding in one line
            yield from range(first, first + len(lines))
            return
        half = len(lines) // 2
        yield from self.places_in(lines[:half], first)
        yield from self.places_in(lines[half:], first + half)

    @cached_property
    def _heads(self) -> list[str]:
        heads = [spelling[:_HEAD] for spelling in self._names]
        return heads + _SHAPE_MARKS if self._by_shape else heads

    @cached_property
    def _any_head(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, sorted({*self._heads, "://", "="}))))

    @cached_property
    def _needles(self) -> Needles:
        return Needles(_in_json(head) for head in self._heads if not self._is_word(head))

    @cached_property
    def _words(self) -> list[re.Pattern[bytes]]:
        """A word may be part of every id, where it is no reason for a closer look."""
        words = (re.escape(_in_json(head)) for head in self._heads if self._is_word(head))
        return [re.compile(rb"%s(?<![/_-]%s)(?![\w/-]|\.\w)" % (word, word)) for word in words]

    def _is_word(self, head: str) -> bool:
        return head in self._names and bool(_WORD.fullmatch(head))

    def hide(self, value: Any, keep: Collection[str] = ()) -> Any:
        """Text, or a JSON value, without the secrets. The names in `keep` stay whole."""
        if isinstance(value, str):
            return self._hide_text(value, keep) if self._any_head.search(value) else value
        if isinstance(value, list | tuple):
            return [self.hide(item, keep) for item in value]
        if isinstance(value, dict):
            return {self._hide_key(k, keep): self.hide(item, keep) for k, item in value.items()}
        return value

    def _hide_key(self, key: Any, keep: Collection[str]) -> Any:
        return key if _FIELD_NAME.fullmatch(str(key)) else self.hide(key, keep)

    def _hide_text(self, text: str, keep: Collection[str]) -> str:
        spans = sorted(self._spans(text), key=lambda span: (span.start, -span.end))
        if not spans:
            return text
        kept = [hit.span() for hit in REFERENCE.finditer(text)]
        kept += [(at, at + len(name)) for name in keep if name for at in _places(name, text)]
        parts, done = [], 0
        for span in spans:
            if any(start <= span.start and span.end <= end for start, end in kept):
                continue
            if span.start >= done:
                parts += [text[done : span.start], span.instead]
            done = max(done, span.end)
        return "".join(parts) + text[done:]

    def _spans(self, text: str) -> Iterator[_Span]:
        for spelling, name in self._names.items():
            if spelling[:_HEAD] not in text:
                continue
            for start in _places(spelling[:_HEAD], text):
                there = text[start : start + len(spelling)]
                end = start + sum(takewhile(bool, map(eq, spelling, there)))
                if there != spelling and not text.startswith(("…", " …", "..."), end):
                    continue
                # The password `postgres` is not what `db/postgres.py` gives away.
                joined = _JOINED_BEFORE.match(text, start) or _JOINED_AFTER.match(text, end)
                if not (joined and _WORD.fullmatch(spelling)):
                    yield _Span(start, end, f"${{{name}}}")
        if self._by_shape and _ANY_SHAPE_MARK.search(text):
            for hit in _SHAPES.finditer(text):
                yield _Span(*hit.span(hit.lastindex or 0), UNNAMED)


def as_written_before(items: Sequence[str], before: Collection[str]) -> tuple[str, ...]:
    """Each item as `before` has it, where the two differ only in what was hidden in one of them.

    A text of `before` that is gone stands for one item at most.
    """
    if not any("${" in text for text in (*items, *before)):
        return tuple(items)
    gone = sorted(set(before).difference(items))
    written = []
    for item in items:
        alike = (each for each in gone if _may_hide(each, item) or _may_hide(item, each))
        if item not in before and (earlier := next(alike, None)):
            gone.remove(earlier)
            item = earlier
        written.append(item)
    return tuple(written)


def _may_hide(hidden: str, plain: str) -> bool:
    if "${" not in hidden:
        return False
    parts = map(re.escape, REFERENCE.split(hidden)[::2])
    return bool(re.fullmatch(".+?".join(parts), plain, re.DOTALL))


def _in_json(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="replace")


def _places(part: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        yield at


def _found_in(value: Any, name: str) -> Iterator[tuple[str, str]]:
    """(name, value) of each secret: under a secret's name, or inside an address or an argument."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _found_in(item, str(key))
    elif isinstance(value, list | tuple):
        for before, item in pairwise(["", *value]):
            is_flag = isinstance(before, str) and re.fullmatch(r"--[\w-]+", before)
            yield from _found_in(item, before if is_flag else name)
            if before in _USER_FLAGS and isinstance(item, str):  # as curl takes USER:PASSWORD
                yield from _found_in(item.partition(":")[2], "password")
    elif isinstance(value, str):
        found = [(name, value)] if is_secret_name(name) else []
        found += [pair for pair in _ASSIGNMENT.findall(value) if is_secret_name(pair[0])]
        for user, password in _URL_USER.findall(value):
            if password or len(user) >= 16:  # a long user's name is a token
                found += [(name, password or user), (name, unquote(password or user))]
        for key, text in found:
            if not REFERENCE.search(text):
                yield key, re.sub(r"(?i)^(Bearer|Basic|Token) ", "", text)


def _is_setting(value: str) -> bool:
    """A limit such as MAX_TOKENS, or a path, which ids may start with."""
    is_path = "/" in value and os.path.exists(value)  # noqa: PTH110
    return is_path or (value.isdigit() and len(value) < 8) or value.lower() in ("true", "false")


def _spellings(value: str) -> Iterator[str]:
    """The forms in which a server or a traceback is likely to echo a value."""
    data, in_json = os.fsencode(value), json.dumps(value)[1:-1]
    yield from (value, repr(value)[1:-1], repr(data)[2:-1], in_json, in_json.replace("/", r"\/"))
    yield from (quote(data), quote(data, safe=""), quote_plus(data))
    yield quote(data, safe="!$%&'()*+,/:;=?@[]")  # as an HTTP client sends it in an address
    yield from map(str.strip, value.splitlines())
    for skip in range(3):  # Base64 depends on the offset, as after the user's name in Basic auth
        if len(part := data[skip:]) >= 6:
            yield base64.b64encode(part[: len(part) // 3 * 3]).decode()
