"""`navfit init --ci github`: a workflow that gates pull requests."""

import json
import re
import subprocess
from pathlib import Path

from navfit_core import InputError
from navfit_core.kit import atomic_write, shown_path

VENDORED = "./tools/navfit"
_WORKFLOW = """\
name: navfit
on: pull_request
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {{ python-version: "3.13" }}
      # Here, install what the router needs, or record its packets.
      - uses: {action}
"""
_ON_GITHUB = re.compile(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$")


def workflow_path(force: bool) -> Path:
    """At the repository's top, where alone GitHub looks."""
    try:
        found = subprocess.run(["git", "rev-parse", "--show-cdup"], capture_output=True, text=True)
        top = Path(found.stdout.strip()).resolve()
    except FileNotFoundError:
        top = Path.cwd()
    path = top / ".github/workflows/navfit.yml"
    if path.exists() and not force:
        raise InputError(f"{shown_path(path)} already exists; add --force to replace it")
    return path


def write_workflow(path: Path, config: Path) -> list[str]:
    """Gives the lines to tell the user."""
    top = path.parents[2]
    action = _installed_from() or VENDORED
    text = _WORKFLOW.format(action=action)
    if (inner := config.resolve().parent.relative_to(top)).parts:
        text += f"        with: {{ config: {json.dumps((inner / config.name).as_posix())} }}\n"
    with atomic_write(path) as file:
        file.write(text.encode())
    told = [f"Wrote {shown_path(path)}. Commit it, with what `navfit accept` writes."]
    if action == VENDORED and not (top / VENDORED / "action.yml").exists():
        told.append(
            f"It runs navfit from {VENDORED}: put a copy there, or change that line to the "
            "OWNER/REPOSITORY@COMMIT of your copy on GitHub."
        )
    return told


def _installed_from() -> str | None:
    """The repository and commit, where pip installed navfit from GitHub."""
    from importlib.metadata import distribution

    source = json.loads(distribution("navfit").read_text("direct_url.json") or "{}")
    repository = _ON_GITHUB.search(source.get("url", ""))
    commit = source.get("vcs_info", {}).get("commit_id")
    return f"{repository[1]}@{commit}" if repository and commit else None
