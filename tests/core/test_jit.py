import subprocess
import sys

import numpy as np
import pytest

from navfit_core import NavfitError
from navfit_core.base.jit import WORTH_COMPILING, Kernel
from navfit_core.base.text import counted


def first(values):
    return values[0]


def test_small_work_is_interpreted_and_a_large_files_batches_add_up(monkeypatch):
    monkeypatch.delenv("NAVFIT_JIT", raising=False)
    monkeypatch.setattr("navfit_core.base.jit._compile", lambda source: lambda values: "compiled")
    kernel, values = Kernel(first), np.ones(1)
    assert {kernel.run(WORTH_COMPILING // 100, values) for _ in range(500)} == {1}
    assert [kernel.run(WORTH_COMPILING // 2, values) for _ in range(2)] == [1, "compiled"]


def test_a_wrong_mode_is_refused(monkeypatch):
    monkeypatch.setenv("NAVFIT_JIT", "yes")
    with pytest.raises(NavfitError, match="always, never or auto"):
        Kernel(first).run(1, np.ones(1))


def test_a_helper_in_another_file_is_refused_since_the_cache_would_go_stale(monkeypatch):
    monkeypatch.setenv("NAVFIT_JIT", "always")
    with pytest.raises(NavfitError, match="from another file"):
        Kernel(lambda: counted(1, "x")).run(1)


def test_a_kernel_compiles_where_no_cache_can_be_written(write, monkeypatch):
    # A file where each cache folder would go stops root too, which permissions do not.
    blocked = write("__pycache__", "")
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"):
        monkeypatch.setenv(name, str(blocked))
    monkeypatch.setenv("NAVFIT_JIT", "always")
    script = write(
        "script.py", "from navfit_core.kit import Kernel\nprint(Kernel(lambda x: x + 1).run(1, 1))"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "2\n"


def test_a_second_process_runs_from_the_cache_without_the_compiler(write, monkeypatch):
    monkeypatch.setenv("NAVFIT_JIT", "always")
    lines = [
        "import math, sys, numpy",
        "from navfit_core.kit import Kernel",
        "def work(x):",
        "    return math.hypot(x, 4.0) + numpy.ones(2)[1]",
        "print(Kernel(work).run(1, 3.0), 'numba.np.linalg' in sys.modules)",
    ]
    command = [sys.executable, write("script.py", "\n".join(lines))]
    printed = [subprocess.check_output(command, text=True) for _ in range(2)]
    assert printed == ["6.0 True\n", "6.0 False\n"]
