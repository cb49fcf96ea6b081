"""A router's process: its output is bounded, and it ends together with all that it started."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import IO, cast

import attrs
import psutil

from navfit_core import InputError
from navfit_core.kit import router_printed
from navfit_plugins.routers.replies import flooded

_KEPT_ERROR_BYTES = 1 << 16
_GRACE_S, _DRAIN_S = 0.5, 0.02

# Reads the group of each child in turn. Its input ends with navfit, even if that is killed.
_WATCHDOG = 'while read -r line; do group=$line; done; [ -z "$group" ] || kill -s KILL -- "-$group"'


@attrs.frozen
class Launcher:
    """Starts one child at a time."""

    folder: Path
    env: Mapping[str, str]
    most_mb: float
    watchdog: IO[bytes]

    def find(self, program: str) -> str:
        """A name with a slash is relative to the config. Any other is sought on PATH."""
        path = str(self.folder / Path(program).expanduser()) if "/" in program else program
        if found := shutil.which(path, path=self.env.get("PATH")):
            return str(Path(found).absolute())
        if (self.folder / path).is_file():
            remedy = "make it executable" if "/" in program else f"write ./{program}"
            raise InputError(f"{program!r} cannot be run; {remedy}, or name its interpreter first")
        raise InputError(f"there is no program {program!r}; install it, or give its path")

    @asynccontextmanager
    async def start(self, argv: Sequence[str]) -> AsyncIterator["Child"]:
        _, child = await asyncio.get_running_loop().subprocess_exec(
            lambda: Child(self), *argv, cwd=self.folder, env=self.env, start_new_session=True
        )
        try:
            yield child
        finally:
            await child.end()


@contextmanager
def launching(folder: Path, env: Mapping[str, str] | None, most_mb: float) -> Iterator[Launcher]:
    if sys.platform == "win32":
        raise InputError("a router's process needs Linux, macOS or WSL")
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:
        assert watchdog.stdin
        yield Launcher(folder, {**os.environ, **(env or {})}, most_mb, watchdog.stdin)


class Child(asyncio.SubprocessProtocol):
    """A protocol, since asyncio's Process waits for pipes that a grandchild can hold open."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher, self._out, self._err = launcher, bytearray(), bytearray()
        self._received = self._shown = 0
        self._news, self._ended = asyncio.Event(), asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))
        self._launcher.watchdog.write(b"%d\n" % self._process.get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._err += data
            self._shown = max(0, self._shown - max(0, len(self._err) - _KEPT_ERROR_BYTES))
            del self._err[:-_KEPT_ERROR_BYTES]
        elif not self._flooded:
            self._out += data
            self._received += len(data)
            self._news.set()
            if self._flooded:
                self._kill()

    def process_exited(self) -> None:
        self._kill()
        # What it wrote is in the pipes by now, but a daemon that it left may keep them open.
        asyncio.get_running_loop().call_later(_DRAIN_S, self._close_pipes)

    def connection_lost(self, exc: Exception | None) -> None:
        self._process.close()
        self._ended.set()
        self._news.set()

    def send(self, data: bytes, *, last: bool = False) -> None:
        """Writes to its standard input, and starts the count of its output again."""
        if not self._stdin.is_closing() and not self._flooded:
            self._received = 0
            self._stdin.write(data)
            if last:
                self._stdin.close()

    async def line(self) -> bytes:
        """Its next line. Raises ConnectionError once there will be none."""
        searched = 0
        while (end := self._out.find(b"\n", searched)) < 0:
            searched = len(self._out)
            if not await self._more():
                raise ConnectionError(self.ending())
        line = bytes(self._out[:end])
        del self._out[: end + 1]
        return line

    async def output(self) -> tuple[int, bytes]:
        """Its exit status, and all that it printed."""
        while await self._more():
            pass
        return self._status, bytes(self._out)

    async def dismiss(self) -> None:
        """Gives it a moment to end by itself, at the end of its input."""
        self.send(b"", last=True)
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(_GRACE_S):
                await self.output()

    async def end(self) -> None:
        if self._process.get_returncode() is None:
            self._kill()
        await self._ended.wait()
        self._launcher.watchdog.write(b"\n")
        self.show_printed()

    @property
    def complained(self) -> bool:
        return bool(self._err.strip())

    def show_printed(self) -> None:
        """Hands over, for `--debug`, what is new on its standard error."""
        if new := self._error_text(self._shown):
            router_printed(new)
        self._shown = len(self._err)

    def ending(self) -> str:
        """How it ended, with the last lines of its standard error."""
        status = self._status
        how = f"exited with status {status}"
        if status < 0:
            how = f"was killed by signal {-status} ({signal.strsignal(-status)})"
        lines = self._error_text(self._shown).strip().splitlines()
        # A stack's frames would crowd out the cause.
        said = [line for line in lines if line and not line.startswith((" ", "\t", "Traceback ("))]
        return ": ".join(filter(None, [how, "\n".join(said[-3:])]))

    def _error_text(self, start: int) -> str:
        text = self._err[start:].decode(errors="replace")
        if not start and len(self._err) >= _KEPT_ERROR_BYTES:
            return text.partition("\n")[2]  # a line cut short could show half a secret
        return text

    @property
    def _status(self) -> int:
        status = self._process.get_returncode()
        assert status is not None
        return status

    @property
    def _flooded(self) -> bool:
        return self._received > self._launcher.most_mb * 2**20

    async def _more(self) -> bool:
        """Waits for output or the end. False if the end had come already."""
        running = not self._ended.is_set()
        if running and not self._flooded:
            self._news.clear()
            await self._news.wait()
        if self._flooded:
            raise ConnectionError(flooded(self._launcher.most_mb))
        return running

    def _kill(self) -> None:
        pid, strays = self._process.get_pid(), []
        # While it lives, children that left its group can still be found through it.
        if self._process.get_returncode() is None:
            with suppress(psutil.Error):
                strays = psutil.Process(pid).children(recursive=True)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        for stray in strays:
            with suppress(psutil.Error):
                stray.kill()

    def _close_pipes(self) -> None:
        if self._stdin.get_write_buffer_size():
            self._stdin.abort()
        self._process.close()
