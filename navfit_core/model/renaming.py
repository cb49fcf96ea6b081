"""What giving ids new names came to."""

from pathlib import Path

import attrs


@attrs.frozen(kw_only=True)
class Renaming:
    """Each mapping is from an old id to its new one and the number of tasks that ask for it."""

    renamed: dict[str, tuple[str, int]]
    """The ids that were rewritten."""
    left: dict[str, tuple[str, int]]
    """Where the old id is not plain text of a task file, as in Parquet or in a patch."""
    files: list[Path]
    """Those that changed or, in a dry run, would."""
