import subprocess
import sys

import numpy as np
import pytest

from navfit_core import NavfitError
from navfit_core.base.jit import WORTH_COMPILING, WORTH_LOADING, Kernel
from navfit_core.base.text import counted


def first(values):
    return values[0]


def test_small_work_is_interpreted_and_a_large_files_batches_add_up(monkeypatch):
    monkeypatch.delenv("NAVFIT_JIT", raising=False)
    monkeypatch.setattr("navfit_core.base.jit._compile", lambda source: lambda values: "compiled")
    kernel, values = Kernel(first), np.ones(1)
    assert {kernel.run(WORTH_LOADING // 200, values) for _ in range(5000)} == {1}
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


SCRIPT = """
import resource, signal, sys
from navfit_core.kit import Kernel
def work(x):
    return x + 1
if "full" in sys.argv:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
print(Kernel(work).run(int(sys.argv[1]), 1), "numba" in sys.modules)
"""


@pytest.fixture
def process(write, monkeypatch):
    """Runs a kernel of so much work in a process of its own; gives whether it used numba."""
    pytest.importorskip("resource")
    for name in ("NAVFIT_JIT", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    script = write("script.py", SCRIPT)

    def run(*arguments):
        command = [sys.executable, "-B", script, *map(str, arguments)]
        answer, used_numba = subprocess.check_output(command, text=True).split()
        assert answer == "2"
        return used_numba == "True"

    return run


@pytest.mark.parametrize("folder", ["", "elsewhere"])
def test_middling_work_uses_a_cached_kernel_but_compiles_none(process, monkeypatch, folder):
    monkeypatch.setenv("NUMBA_CACHE_DIR", folder)
    used = [process(work) for work in (WORTH_LOADING, WORTH_COMPILING, WORTH_LOADING)]
    assert used == [False, True, True]


@pytest.mark.parametrize(("suffix", "damage"), [("nbi", b""), ("nbc", b"cnowhere\nnothing\n.")])
def test_a_damaged_cache_is_replaced(process, tmp_path, suffix, damage):
    process(WORTH_COMPILING)
    (file,) = tmp_path.glob(f"__pycache__/*.{suffix}")
    file.write_bytes(damage)
    assert process(WORTH_COMPILING) and len(file.read_bytes()) > 100


def test_a_full_disk_only_loses_the_cache(process, tmp_path):
    assert process(WORTH_COMPILING, "full") and not list(tmp_path.glob("__pycache__/*.nbc"))
