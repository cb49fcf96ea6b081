"""Every stored format carries a version."""

from navfit_core.base.errors import Origin


def refuse_newer(version: object, known: int, origin: Origin) -> None:
    if isinstance(version, int) and version > known:
        raise origin.error(
            f"is {version}, and this navfit reads up to {known}; upgrade it", "format"
        )
