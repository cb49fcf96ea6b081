"""Splits shell text into its commands. Nothing is expanded, and nothing is ever run."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Literal

import attrs

Dialect = Literal["posix", "git bash", "powershell"]
After = Literal[";", "&&", "||", "|", "then", "perhaps"]
"""When a command runs. `perhaps` is for a loop's body, an `else` and a function."""

_TOKEN = r"""(?P<gap>[ \t\r]+|ESCAPE\r?\n|\#[^\n]*)
    |(?P<here><<-?(?!<))
    |(?P<substitution>(?=[<>]\())
    |(?P<redirect>\d*(?:<<<|[<>]&|>>|>\||<>|[<>])|&>>?)
    |(?P<operator>&&|\|\||\|&|[;|&\n()BRACES])"""
_POSIX_PART = r"""(?P<plain>[^ \t\r\n;|&()<>'"`\\$]+ SEPARATOR)
    |\\(?P<escaped>.?)
    |'(?P<single>[^']*)'
    |\$'(?P<ansi>(?:[^'\\]|\\.)*+)'
    |(?P<backticks>`(?:[^`\\]|\\.)*+`)
    |(?P<substitution>[$<>]\()
    |(?P<double>")
    |(?P<dollar>\$)"""
_POWERSHELL_PART = r"""@(?P<quote>['"])\r?\n(?P<document>.*?)(?:\n(?P=quote)@|\Z)
    |(?P<plain>[^ \t\r\n;|&(){}<>'"`$]+)
    |`(?P<escaped>.?)
    |'(?P<single>[^']*)'
    |(?P<substitution>\$\()
    |(?P<double>")
    |(?P<dollar>\$(?:\{\w+\})?)"""


@attrs.frozen
class _Syntax:
    token: re.Pattern[str]
    part: re.Pattern[str]
    in_quotes: re.Pattern[str]

    @classmethod
    def of(cls, escape: str, braces: str, part: str) -> "_Syntax":
        token = _TOKEN.replace("ESCAPE", escape).replace("BRACES", braces)
        in_quotes = rf'{escape}([{escape}"$`\n])|(\$\()|(")|([^{escape}"$]+|.)'
        flags = re.VERBOSE | re.DOTALL
        return cls(re.compile(token, flags), re.compile(part, flags), re.compile(in_quotes, re.S))


_SYNTAX: dict[Dialect, _Syntax] = {
    "posix": _Syntax.of(r"\\", "", _POSIX_PART.replace("SEPARATOR", "")),
    "git bash": _Syntax.of(r"\\", "", _POSIX_PART.replace("SEPARATOR", r"|\\(?=[\w.])")),
    "powershell": _Syntax.of("`", "{}", _POWERSHELL_PART),
}
_OPERATORS: dict[str, After] = {"&&": "&&", "||": "||", "|": "|", "|&": "|"}
_OPENERS = ("{", "if", "while", "until", "for")
_BRANCHES: dict[str, After] = {"then": "then", "elif": "perhaps", "else": "perhaps"}
_KEYWORDS = frozenset((*_OPENERS, *_BRANCHES, "do", "}", "fi", "done"))
_WRITES = re.compile(r"(1?|&)>[>|]?")
_HIDES_ERRORS = re.compile(r"(2|&)>[>|]?")
DEEPEST = 20


class _Unparsed(Exception):
    pass


@attrs.define(eq=False)
class Block:
    """Commands that run, or are passed over, together."""

    after: After
    subshell: bool = False
    diverted: bool = False
    """Its standard output goes to a file."""
    quiet: bool = False
    """Its error messages do."""


@attrs.define
class Command:
    words: list[str] = attrs.Factory(list)
    writes: list[str] = attrs.Factory(list)
    """Where its standard output is sent."""
    reads: list[str] = attrs.Factory(list)
    quiet: bool = False
    """Its error messages go to a file."""
    after: After = ";"
    blocks: tuple[Block, ...] = ()
    """Those that it is in, outermost first."""

    @property
    def prints(self) -> bool:
        return not self.writes and not any(block.diverted for block in self.blocks)

    @property
    def shows_errors(self) -> bool:
        return not self.quiet and not any(block.quiet for block in self.blocks)


def split(text: str, dialect: Dialect = "posix") -> list[Command] | None:
    """None if the text is not well-formed shell."""
    try:
        commands = _Reader(text, dialect, _SYNTAX[dialect]).commands(0)
        return [command for command in commands if command.words or command.writes]
    except _Unparsed:
        return None


@attrs.define
class _Place:
    """The command being read, and the blocks around it."""

    command: Command = attrs.Factory(Command)
    closed: Block | None = None
    """The block that has just ended, to which a redirection applies."""

    def begin(self, after: After, blocks: tuple[Block, ...]) -> None:
        if len(blocks) > DEEPEST:
            raise _Unparsed
        self.command, self.closed = Command(after=after, blocks=blocks), None

    def enter(self, after: After, subshell: bool = False) -> None:
        self.begin(";", (*self.command.blocks, Block(after, subshell)))

    def leave(self, levels: int = 1) -> None:
        blocks = self.command.blocks
        if len(blocks) < levels:
            raise _Unparsed
        self.begin(";", blocks[:-levels])
        self.closed = blocks[-levels]

    def keyword(self, word: str) -> None:
        """An `if` or a loop is a block, whose condition and branches are blocks inside it."""
        if word in _OPENERS:
            self.enter(self.command.after)
            if word != "{":
                self.enter(";")
        elif word in ("}", "fi", "done"):
            self.leave(1 if word == "}" else 2)
        else:
            self.leave()
            self.enter(_BRANCHES.get(word, "perhaps"))

    def redirect(self, operator: str, target: str) -> None:
        command = self.command
        command.quiet |= _HIDES_ERRORS.fullmatch(operator) is not None
        if _WRITES.fullmatch(operator):
            command.writes.append(target)
        elif operator == "<":
            command.reads.append(target)
        elif operator == "2>&" and command.writes:
            command.quiet = True
        if self.closed:
            self.closed.diverted, self.closed.quiet = bool(command.writes), command.quiet


@attrs.define
class _Reader:
    text: str
    dialect: Dialect
    syntax: _Syntax
    position: int = 0

    def commands(self, nesting: int) -> Iterator[Command]:
        """Up to the end, or to the `)` that closes a substitution."""
        if nesting > DEEPEST:
            raise _Unparsed
        place = _Place()
        documents: deque[str] = deque()
        while self.position < len(self.text):
            token = self.syntax.token.match(self.text, self.position)
            if token is None or token.lastgroup == "substitution":
                self._add_word(place, nesting)
                continue
            self.position, operator = token.end(), token[0]
            if token.lastgroup == "here":
                documents.append(self._target(nesting))
            elif token.lastgroup == "redirect":
                place.redirect(operator, self._target(nesting))
            elif token.lastgroup == "operator":
                yield place.command
                if operator == ")" and nesting and not place.command.blocks:
                    return
                if operator == "\n":
                    self._skip_documents(documents)
                self._operate(place, operator)
        if nesting or place.command.blocks:
            raise _Unparsed
        yield place.command

    def _operate(self, place: _Place, operator: str) -> None:
        command, posix = place.command, self.dialect != "powershell"
        if operator == "(" and posix and self.text.startswith(")", self.position):
            self.position += 1  # What follows is the body of a function.
            command.words = []
            place.begin("perhaps", command.blocks)
        elif operator == "(":
            place.enter(command.after, subshell=posix)
        elif operator == "{":
            place.enter("perhaps")
        elif operator in ")}":
            place.leave()
        elif operator in _OPERATORS:
            place.begin(_OPERATORS[operator], command.blocks)
        else:  # A line break may follow `&&`.
            begun = command.words or command.writes
            place.begin(";" if begun else command.after, command.blocks)

    def _add_word(self, place: _Place, nesting: int) -> None:
        start = self.position
        word = self._word(nesting)
        bare = self.position - start == len(word) and self.dialect != "powershell"
        if word in _KEYWORDS and bare and not place.command.words:
            place.keyword(word)
            if word != "for":
                return
        place.command.words.append(word)

    def _target(self, nesting: int) -> str:
        while self.text[self.position : self.position + 1] in (" ", "\t"):
            self.position += 1
        return self._word(nesting)

    def _word(self, nesting: int) -> str:
        parts, start = [], self.position
        while part := self.syntax.part.match(self.text, self.position):
            self.position, kind = part.end(), part.lastgroup or ""
            if kind == "double":
                parts.append(self._quoted(nesting))
            elif kind == "substitution":
                parts.append(self._substitution(nesting))
            elif kind == "backticks":
                parts.append("$()")
            elif part[0] != "\\\n":
                parts.append(part[kind])
        if self.position == start:
            raise _Unparsed
        return "".join(parts)

    def _quoted(self, nesting: int) -> str:
        parts: list[str] = []
        while part := self.syntax.in_quotes.match(self.text, self.position):
            self.position = part.end()
            escaped, substitution, closed, plain = part.groups()
            if closed:
                return "".join(parts)
            parts.append(self._substitution(nesting) if substitution else plain or escaped.strip())
        raise _Unparsed

    def _substitution(self, nesting: int) -> str:
        for _ in self.commands(nesting + 1):
            pass
        return "$()"

    def _skip_documents(self, delimiters: deque[str]) -> None:
        while delimiters and self.position < len(self.text):
            end = self.text.find("\n", self.position) + 1 or len(self.text)
            if self.text[self.position : end].lstrip("\t").rstrip() == delimiters[0]:
                delimiters.popleft()
            self.position = end
