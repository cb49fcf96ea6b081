"""The tool calls in a script of Codex's code mode, as in `await tools.exec_command({cmd: "ls"})`.

Only literals are read. Nothing is ever run.
"""

import re
from collections.abc import Sequence

import attrs

from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts.model import JsonObject

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)
    |"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|(?:String\.raw)?`(?:[^`\\]|\\.)*+`?
    |[\w$]+|=>|&&|\|\||\?\.|\S""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_BRANCHES = frozenset("if for while switch catch function exit return throw => && || ?".split())
_NEEDED = ("cmd", "command", "workdir", "path", "file_path")
_LONGEST_CALL = 400


@attrs.frozen
class ScriptCall:
    tool: str
    arguments: JsonObject | None
    """None where the script works them out as it runs."""
    certain: bool
    """No branch, loop or function comes before it."""


def calls_in(script: str) -> list[ScriptCall]:
    tokens = [token for token in _TOKEN.findall(script) if not token.startswith(("//", "/*"))]
    tokens += [";"] * 5
    constants: dict[str, str] = {}
    calls, certain = [], True
    for index, token in enumerate(tokens):
        if token in _BRANCHES:
            certain = False
        elif token == "const" and tokens[index + 2] == "=":
            constants.pop(tokens[index + 1], None)
            value = _string(tokens[index + 3], {})
            if value is not None and tokens[index + 4] not in ("+", "."):
                constants[tokens[index + 1]] = value
        elif token == "tools" and tokens[index + 1] == "." and tokens[index + 3] == "(":
            arguments = _arguments(tokens[index + 4 : index + _LONGEST_CALL], constants)
            calls.append(ScriptCall(tokens[index + 2], arguments, certain))
        elif token == "tools" or (token[0] == "`" and "${" in token and "tools." in token):
            calls.append(ScriptCall("exec_command", None, False))  # It could be any tool.
    return calls


def _arguments(tokens: Sequence[str], constants: dict[str, str]) -> JsonObject | None:
    if tokens[0] == ")":
        return {}
    if tokens[0] != "{":
        value = _string(tokens[0], constants)
        return {"input": value} if value is not None and tokens[1] == ")" else None
    arguments: dict[str, str] = {}
    field: list[str] = []
    depth = 0
    for token in tokens[1:]:
        if depth or token not in (",", "}"):
            if token in ("{", "[", "("):
                depth += 1
            elif token in ("}", "]", ")"):
                depth -= 1
            field.append(token)
            continue
        if field:
            name = field[0].strip("\"'")
            value = _string(field[-1], constants) if len(field) in (1, 3) else None
            if value is not None:
                arguments[name] = value
            elif name in (*_NEEDED, "."):  # A dot begins `...more`.
                return None
        if token == "}":
            return arguments
        field = []
    return None


def _string(token: str, constants: dict[str, str]) -> str | None:
    literal = token.removeprefix("String.raw")
    if len(literal) < 2 or literal[0] not in "\"'`" or literal[-1] != literal[0]:
        return constants.get(token)
    if literal[0] == "`" and re.search(r"(?<!\\)\$\{", literal):
        return None
    return literal[1:-1] if literal != token else v.text(_ESCAPE.sub(_unescaped, literal[1:-1]))


def _unescaped(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return _ESCAPED.get(escape[3], escape[3])
