from collections.abc import Iterator

from navfit_core import Loader, hookimpl
from navfit_plugins.inputs.cases import cases, is_cases
from navfit_plugins.inputs.loader import rows


@hookimpl
def navfit_loaders() -> Iterator[Loader]:
    yield Loader("cases", cases, recognises=is_cases)
    yield Loader("rows", rows, reads_memory=True)
