"""What a report says of how it was made: no user name, host name or environment."""

import datetime
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from navfit_core.base.errors import STDIN_NAME
from navfit_core.base.files import file_digest, json_digest
from navfit_core.base.git import git_state
from navfit_core.base.version import __version__
from navfit_core.model.report import SuiteReport
from navfit_core.plugins.registry import Plugin


def input_digests(paths: Iterable[Path], folder: Path) -> dict[str, str]:
    """A folder stands for the files that its loader noted."""
    digests: dict[str, str] = {}
    for path in filter(Path.is_file, dict.fromkeys(paths)):
        name = key = _portable(path, folder)
        while key in digests:
            key = f"{name} ({len(digests)})"
        digests[key] = file_digest(path)
    return digests


def _portable(path: Path, folder: Path) -> str:
    """A path that says nothing of this machine: from the config's folder, or else its tail."""
    if path.name == STDIN_NAME:
        return "-"
    return (
        path.relative_to(folder) if path.is_relative_to(folder) else Path("…", path.name)
    ).as_posix()


def provenance(
    data: dict[str, Any], folder: Path, suites: Iterable[SuiteReport], plugins: Iterable[Plugin]
) -> dict[str, Any]:
    scored = list(suites)
    providers = sorted({plugin.provider for plugin in plugins}, key=str)
    return {
        "navfit_version": __version__,
        "created_at": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "plugins": [{"distribution": name, "version": version} for name, version in providers],
        "config_digest": json_digest([data, [suite.scoring.named for suite in scored]]),
        "inputs": {path: digest for suite in scored for path, digest in suite.inputs.items()},
        "git": git_state(folder),
    }
