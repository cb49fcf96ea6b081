"""Reads from the source what Python does not keep: the text under a field or a constant."""

import ast
import importlib
import inspect
from functools import cache
from itertools import pairwise
from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    shown: str
    """Its signature, or its name with its type."""
    text: str
    node: ast.stmt


@cache
def _tree(module):
    return ast.parse(inspect.getsource(importlib.import_module(module)))


def _signature(node):
    arguments = ast.unparse(node.args).removeprefix("self").removeprefix("cls").removeprefix(", ")
    returned = ast.unparse(node.returns).strip("'") if node.returns else "None"
    if any(ast.unparse(each).endswith("property") for each in node.decorator_list):
        return f"{node.name}: {returned}"
    return f"{node.name}({arguments}) -> {returned}"


def entries(body):
    """What these statements define, by name. Of overloads, the last stands."""
    found = {}
    for node, after in pairwise([*body, None]):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            shown = node.name if isinstance(node, ast.ClassDef) else _signature(node)
            found[node.name] = Entry(node.name, shown, ast.get_docstring(node) or "", node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            is_typed = isinstance(node, ast.AnnAssign)
            name = ast.unparse(node.target if is_typed else node.targets[0])
            kind = ": " + ast.unparse(node.annotation).strip("'") if is_typed else ""
            is_text = isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
            text = inspect.cleandoc(after.value.value) if is_text else ""
            found[name] = Entry(name, name + kind, text, node)
    return found


def entry_of(module, name):
    """Follows imports to the definition."""
    if own := entries(_tree(module).body).get(name):
        return own
    for node in ast.walk(_tree(module)):
        if isinstance(node, ast.ImportFrom) and name in [each.name for each in node.names]:
            return entry_of(node.module, name)
    raise LookupError(f"{module} does not define {name}")


def members_of(kind):
    """A class's entries, with those that it inherits from navfit's own."""
    found = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("navfit"):
            found |= entries(entry_of(base.__module__, base.__name__).node.body)
    return found
