"""Kernels: loops over arrays, written once, run as Python when small and by numba when large."""

import os
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from navfit_core.base.errors import NavfitError

# Inner-loop steps that Python runs while numba starts and reads a kernel from its cache.
WORTH_LOADING = 4_000_000
# Twice the steps that it runs while numba compiles one. So a run that ends just after it has
# compiled takes half as long again as if it had not.
WORTH_COMPILING = 50_000_000
_LEAST_COUNTED = 40_000


class Kernel:
    """A function that `run` interprets or compiles, by the work it is given.

    Uncompiled, each array argument arrives as a memoryview, which Python indexes several times
    faster. So a kernel only indexes its arguments (`a[i]`, `a[i, j]`, `len(a)`, `a.shape`), and
    masks integers that could overflow. Functions that it calls are inlined, and must be in its own
    file: numba's disk cache does not notice a change in another.
    """

    def __init__(self, source: Callable[..., Any]) -> None:
        self.source = source
        self._compiled: Any = None
        self._interpreted_work = 0

    def run(self, work: int, *arguments: Any) -> Any:
        """`work` estimates the steps of the innermost loop."""
        if not self._worth_compiling(work):
            return self.source(*[a.data if type(a) is np.ndarray else a for a in arguments])
        if self._compiled is None:
            self._compiled = _compile(self.source)
        try:
            return self._compiled(*arguments)
        except (ArithmeticError, MemoryError):  # the kernel's own
            raise
        except Exception:  # a damaged cache can make unpickling raise anything
            self._compiled = _compile_afresh(self.source, arguments)
        return self._compiled(*arguments)

    def _worth_compiling(self, work: int) -> bool:
        mode = os.environ.get("NAVFIT_JIT") or "auto"
        if mode not in ("auto", "always", "never"):
            raise NavfitError(f"NAVFIT_JIT is {mode!r}; set it to always, never or auto")
        if mode != "auto":
            return mode == "always"
        self.expect(work)
        # Nearly all of the time goes to starting numba, which a process does once.
        started = "numba" in sys.modules
        if self._interpreted_work < (_LEAST_COUNTED if started else WORTH_LOADING):
            return False
        return self._interpreted_work >= WORTH_COMPILING or self._is_cached

    @cached_property
    def _is_cached(self) -> bool:
        """Told from the cache's files, since to ask numba costs as much as to load the kernel."""
        file = Path(self.source.__code__.co_filename)
        python = f"py{sys.version_info.major}{sys.version_info.minor}"
        index = f"{file.stem}.{self.source.__name__}-*.{python}*.nbi"
        if folder := os.environ.get("NUMBA_CACHE_DIR"):
            found = [*Path(folder).glob(f"*/{index}")]
        else:
            home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
            found = [*file.parent.glob(f"__pycache__/{index}"), *home.glob(f"numba/*/{index}")]
        try:
            return any(each.stat().st_mtime >= file.stat().st_mtime for each in found)
        except OSError:
            return False

    def expect(self, work: int) -> None:
        """Announces work that is about to come in many small calls."""
        # The batches of a large file add up. Single tasks do not, or a compile would one day
        # stall the loop of a program that embeds navfit.
        if work >= _LEAST_COUNTED:
            self._interpreted_work += work


def _compile(source: Callable[..., Any]) -> Any:
    import numba

    _offer_helpers(source)
    try:
        return numba.njit(source, cache=True, nogil=True)
    except RuntimeError:  # no folder to keep the cache in
        return numba.njit(source, nogil=True)


def _compile_afresh(source: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Replaces a cache that cannot be read, and does without one that cannot be written."""
    import numba

    compiled = _compile(source)
    try:
        compiled.recompile()  # which empties the cache's index
        compiled.compile(tuple(map(numba.typeof, arguments)))
    except OSError:
        return numba.njit(source, nogil=True)
    return compiled


def _offer_helpers(source: Callable[..., Any]) -> None:
    from numba.extending import register_jitable

    for name in source.__code__.co_names:
        helper = source.__globals__.get(name)
        if isinstance(helper, FunctionType) and not helper.__dict__.get("offered"):
            if helper.__module__ != source.__module__:
                raise NavfitError(f"kernel {source.__name__} calls {name} from another file")
            helper.__dict__["offered"] = True
            register_jitable(forceinline=True)(helper)
            _offer_helpers(helper)
