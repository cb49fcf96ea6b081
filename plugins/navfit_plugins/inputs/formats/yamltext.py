"""YAML, built from the parser's events so that nothing is guessed and nothing recurses.

Only what JSON would also call a null, a boolean or a number becomes one. `no`, `007`, `1:30`,
`3.10` and dates stay text, and a field that wants a number reads it from there.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import attrs
import yaml

from navfit_core.kit import Origin, Source
from navfit_plugins.inputs.files.limits import check_growth, too_deep

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"": None, "~": None} | {
    spell(word): value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spell in (str.lower, str.title, str.upper)
}
_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
_TAGS = {f"tag:yaml.org,2002:{n}" for n in ("str", "int", "float", "bool", "null", "seq", "map")}
_MERGE = "<<"
_SLIPS = {"\u00a0": "replace the no-break space", "```": "remove the Markdown fence"}


@attrs.define
class _Node:
    value: Any
    line: int
    anchor: str | None = None
    size: int = 1
    """Roughly its length as text, with every alias written out."""
    height: int = 0
    members: dict[str | int, "_Node"] = attrs.Factory(dict)
    key: "_Node | None" = None
    """In an open mapping, the key whose value comes next."""

    def line_of(self, steps: tuple[str | int, ...]) -> int:
        node = self
        for step in steps:
            if step not in node.members:
                break
            node = node.members[step]
        return node.line


def yaml_documents(text: str, file: str, source: Source) -> Iterator[tuple[Any, Origin]]:
    try:
        for node in _roots(text, file, source):
            if node.value is not None:
                yield node.value, Origin(file, node.line, partial(_Node.line_of, node))
    except yaml.MarkedYAMLError as error:
        line = min(error.problem_mark.line if error.problem_mark else 0, text.count("\n")) + 1
        problem = ", ".join(filter(None, [error.context, error.problem]))
        if "nesting depth" in problem:  # libyaml's own cap, met as it looks ahead
            raise too_deep(Origin(file, line), source) from None
        slip = _slip(text, line)
        if not slip and error.problem_mark and error.problem_mark.index >= len(text.rstrip()):
            raise Origin(file, line).error(f"is cut off mid-record ({problem})") from None
        raise Origin(file, line).error(f"not valid YAML: {problem}{slip}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise Origin(file).error(f"not valid YAML: {str(error).splitlines()[0]}") from None


def _slip(text: str, line: int) -> str:
    """The parser may stop a line after a character that is hard to see."""
    near = "".join(text.split("\n", line)[max(line - 2, 0) : line])
    return next((f"; {hint}" for mark, hint in _SLIPS.items() if mark in near), "")


def _roots(text: str, file: str, source: Source) -> Iterator[_Node]:
    opened: list[_Node] = []
    anchors: dict[str, _Node] = {}
    repeated = 0
    for event in yaml.parse(text, _LOADER):
        origin = Origin(file, line := event.start_mark.line + 1 if event.start_mark else 1)
        if (tag := getattr(event, "tag", None)) not in (None, "!", *_TAGS):
            raise origin.error(f"the tag {tag!r} is not read; write plain data")
        if isinstance(event, yaml.CollectionStartEvent):
            empty: Any = [] if isinstance(event, yaml.SequenceStartEvent) else {}
            opened.append(_Node(empty, line, event.anchor, height=1))
            if len(opened) > source.limits.depth:
                raise too_deep(origin, source)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            node = _merged(opened.pop(), origin)
        elif isinstance(event, yaml.ScalarEvent):
            is_key = bool(opened) and isinstance(opened[-1].value, dict) and not opened[-1].key
            value = event.value if is_key else _scalar(event)
            node = _Node(value, line, event.anchor, len(event.value) + 1)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise origin.error(
                    f"*{event.anchor} names no finished anchor; quote it if it is text"
                )
            node = attrs.evolve(anchors[event.anchor], line=line, anchor=None)
            repeated += node.size
            check_growth(len(text), repeated, "through its aliases", origin, source)
            if len(opened) + node.height > source.limits.depth:
                raise too_deep(origin, source)
        else:
            continue
        if node.anchor:
            anchors[node.anchor] = node
        if opened:
            _add(opened[-1], node, origin)
        else:
            yield node


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.style or event.tag in ("!", "tag:yaml.org,2002:str"):
        return text
    if shape := _NUMBER.fullmatch(text):
        number = float(text) if shape[1] else int(text)
        return number if str(number) == text else text
    return _WORDS.get(text, text)


def _add(parent: _Node, node: _Node, origin: Origin) -> None:
    parent.size += node.size
    parent.height = max(parent.height, node.height + 1)
    if isinstance(parent.value, list):
        parent.members[len(parent.value)] = node
        parent.value.append(node.value)
    elif parent.key is None:
        if not isinstance(node.value, str):
            raise origin.error("a key must be text; quote it")
        if node.value in parent.value:
            raise origin.error("duplicate key; keep one", node.value)
        parent.key = node
    else:
        parent.members[parent.key.value] = attrs.evolve(node, line=parent.key.line)
        parent.value[parent.key.value], parent.key = node.value, None


def _merged(node: _Node, origin: Origin) -> _Node:
    """Applies `<<: *defaults`. The mapping's own keys win, then the earlier of several."""
    if isinstance(node.value, dict) and _MERGE in node.value:
        bases = node.value.pop(_MERGE)
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                place = origin._replace(line=node.members[_MERGE].line)
                raise place.error("expected a mapping to merge", _MERGE)
            node.value = base | node.value
    return node
