"""What import-linter's contracts in pyproject.toml do not say."""

import ast
import graphlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def imports():
    """Each module's own imports, even those inside a function or for type checking."""
    paths = {
        ".".join(path.relative_to(base).with_suffix("").parts).removesuffix(".__init__"): path
        for base, package in ((ROOT, "navfit_core"), (ROOT / "plugins", "navfit_plugins"))
        for path in (base / package).rglob("*.py")
    }
    found = {}
    for module, path in paths.items():
        nodes = ast.walk(ast.parse(path.read_bytes()))
        names = [
            (node.module, f"{node.module}.{alias.name}")
            for node in nodes
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        ]
        found[module] = {inner if inner in paths else outer for outer, inner in names} & set(paths)
    return found


def test_there_is_no_cycle(imports):
    assert set(graphlib.TopologicalSorter(imports).static_order()) == set(imports)
