"""Whether a notice that navfit could not evaluate may take a file's place."""

from pathlib import Path

from navfit_core.kit import is_stream


def is_replaceable(path: Path, mark: bytes) -> bool:
    """Only the sink's own earlier output is: a run that stopped has not seen all of its inputs."""
    if is_stream(path) or not path.exists():
        return True
    with path.open("rb") as file:
        head = file.read(1024)
    return not head or mark in head
