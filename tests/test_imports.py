"""What import-linter's layers leave open: cycles inside a layer, and which names cross packages."""

import ast
import graphlib
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = ["navfit", "navfit_core", "plugins/navfit_plugins", "contrib/*/navfit_*"]
PUBLIC = {
    "navfit",
    "navfit_core",
    "navfit_core.kit",
    "navfit_core.testing",
    "navfit_plugins.activation",
    "navfit_plugins.inputs",
    "navfit_plugins.route",
    "navfit_plugins.shared",
}


def imports_of(files):
    """For each module, every `(module, name)` that it imports from the others, wherever it does."""
    found = {}
    for module, (text, is_package) in files.items():
        pairs = found[module] = set()
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                pairs |= {(alias.name, None) for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                above = module.rsplit(".", node.level - is_package)[:1] if node.level else []
                base = ".".join([*above, *filter(None, [node.module])])
                for alias in node.names:
                    inner = f"{base}.{alias.name}"
                    pairs.add((inner, None) if inner in files else (base, alias.name))
    return {module: {p for p in pairs if p[0] in files} for module, pairs in found.items()}


def cycle_in(imports):
    graph = {module: {target for target, _ in pairs} for module, pairs in imports.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return None


def package_of(module):
    steps = module.split(".")
    return steps[: 2 if steps[0] == "navfit_plugins" else 1]


def private_in(imports):
    """`navfit` is the core's own front, and no plugin."""
    return sorted(
        f"{module} imports {target}.{name}"
        for module, pairs in imports.items()
        for target, name in pairs
        if package_of(module) not in (package_of(target), ["navfit"])
        and (target not in PUBLIC or name not in (None, *import_module(target).__all__))
    )


@pytest.fixture(scope="module")
def imports():
    files = {}
    for package in (folder for pattern in PACKAGES for folder in ROOT.glob(pattern)):
        for path in package.rglob("*.py"):
            name = ".".join(path.relative_to(package.parent).with_suffix("").parts)
            files[name.removesuffix(".__init__")] = path.read_bytes(), path.stem == "__init__"
    assert files.keys() >= PUBLIC
    return imports_of(files)


def test_there_is_no_cycle(imports):
    assert cycle_in(imports) is None


def test_a_plugin_imports_only_public_names_of_other_packages(imports):
    assert private_in(imports) == []


@pytest.mark.parametrize(
    "back", ["def f():\n import p.a", "if TYPE_CHECKING:\n from p.a import X", "from . import a"]
)
def test_a_cycle_is_seen_however_it_is_written(back):
    files = {"p": ("", True), "p.a": ("from p import b", False), "p.b": (back, False)}
    assert set(cycle_in(imports_of(files))) == {"p.a", "p.b"}


@pytest.mark.parametrize(
    "line", ["from navfit_plugins.inputs import sides", "from navfit_plugins.inputs import _x"]
)
def test_a_private_name_is_seen(line):
    files = {"navfit_plugins.inputs": ("", True), "navfit_plugins.inputs.sides": ("", False)}
    assert len(private_in(imports_of(files | {"navfit_plugins.route.x": (line, False)}))) == 1


@pytest.mark.parametrize("module", sorted(PUBLIC))
def test_a_public_module_has_its_names_and_the_manual_names_it(module):
    loaded = import_module(module)
    assert [name for name in loaded.__all__ if not hasattr(loaded, name)] == []
    manual = (ROOT / "docs/embedding.md").read_text(encoding="utf-8")
    assert f"`{module}`" in manual.partition("## What stays stable")[2]


def test_the_route_package_imports_its_readers_only_on_use():
    code = "import sys, navfit_plugins.route; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = ("numba", "navfit_plugins.route.transcripts", "navfit_plugins.route.labels")
    assert "navfit_plugins.route" in modules
    assert [name for name in modules if name.startswith(heavy)] == []
