"""`navfit new-plugin NAME`: an installable policy package with a passing test."""

import re
import shlex
from importlib.resources import files
from pathlib import Path
from string import Template

import click

from navfit_core import InputError
from navfit_core.kit import atomic_write

_FILES = {
    "pyproject.toml": "pyproject.toml.tmpl",
    "README.md": "README.md.tmpl",
    "$module/__init__.py": "policy.py.tmpl",
    "tests/test_$policy.py": "test.py.tmpl",
}


@click.command("new-plugin")
@click.argument("name")
def command(name: str) -> int:
    """Write an installable policy package, with a passing test."""
    words = re.split(r"[-_]+", re.sub(r"^navfit[-_]", "", name.lower()))
    policy = "_".join(words)
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", policy):
        raise InputError(f"{name!r} cannot name a package; use letters, digits and hyphens")
    names = {
        "policy": policy,
        "module": f"navfit_{policy}",
        "package": "-".join(["navfit", *words]),
    }
    folder = Path(names["package"])
    if folder.exists():
        raise InputError(f"{folder} already exists; move it, or choose another name")
    templates = files("navfit_plugins.commands") / "plugin_template"
    for target, source in _FILES.items():
        text = Template((templates / source).read_text(encoding="utf-8")).substitute(names)
        with atomic_write(folder / Template(target).substitute(names)) as file:
            file.write(text.encode())
    place = shlex.quote(f"./{folder}")
    click.echo(f"Wrote {folder}/. The policy is in {folder}/{names['module']}/__init__.py.")
    click.echo(f"  test it:     pytest {place}")
    click.echo(f"  install it:  pip install -e {place}")
    click.echo(f'  turn it on:  extra_policies = ["{policy}"]')
    return 0
