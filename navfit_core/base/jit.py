"""Kernels: loops over arrays, written once, run as Python when small and by numba when large."""

import os
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any

import numpy as np

from navfit_core.base.errors import NavfitError

# Inner-loop steps that Python runs in about the time it takes to import numba.
WORTH_COMPILING = 2_000_000


class Kernel:
    """A function that `run` interprets or compiles, by the work it is given.

    Uncompiled, each array argument arrives as a memoryview, which Python indexes several times
    faster. So a kernel only indexes its arguments (`a[i]`, `a[i, j]`, `len(a)`, `a.shape`), and
    masks integers that could overflow. Functions that it calls are inlined, and must be in its own
    file: numba's disk cache does not notice a change in another.
    """

    def __init__(self, source: Callable[..., Any]) -> None:
        self.source = source
        self._compiled: Callable[..., Any] | None = None
        self._interpreted_work = 0

    def run(self, work: int, *arguments: Any) -> Any:
        """`work` estimates the steps of the innermost loop."""
        if not self._worth_compiling(work):
            return self.source(*[a.data if type(a) is np.ndarray else a for a in arguments])
        if self._compiled is None:
            self._compiled = _compile(self.source)
        return self._compiled(*arguments)

    def _worth_compiling(self, work: int) -> bool:
        mode = os.environ.get("NAVFIT_JIT") or "auto"
        if mode not in ("auto", "always", "never"):
            raise NavfitError(f"NAVFIT_JIT is {mode!r}; set it to always, never or auto")
        if mode != "auto":
            return mode == "always"
        self.expect(work)
        return self._interpreted_work >= WORTH_COMPILING

    def expect(self, work: int) -> None:
        """Announces work that is about to come in many small calls."""
        # The batches of a large file add up. Single tasks do not, or a compile would one day
        # stall the loop of a program that embeds navfit.
        if work * 50 >= WORTH_COMPILING:
            self._interpreted_work += work


def _compile(source: Callable[..., Any]) -> Callable[..., Any]:
    import numba

    _offer_helpers(source)
    compiled: Callable[..., Any]
    try:
        compiled = numba.njit(source, cache=True, nogil=True)
        _load_lightly(compiled)
    except RuntimeError:  # no folder to keep the cache in
        compiled = numba.njit(source, nogil=True)
    return compiled


def _load_lightly(dispatcher: Any) -> None:
    """Skips the half second in which numba imports its whole compiler before it reads its cache."""
    with suppress(AttributeError, ImportError):  # private names; without them it is only slower
        from numba.core.runtime import rtsys

        cache = dispatcher._cache
        load, guard = cache._load_overload, cache._guard_against_spurious_io_errors
        rtsys.initialize(dispatcher.targetctx)

        def load_overload(signature: Any, context: Any) -> Any:
            with guard():
                return load(signature, context)

        cache.load_overload = load_overload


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
