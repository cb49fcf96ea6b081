"""What every benchmark is given: a folder for its inputs, and the peers to run beside."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
NAVFIT = [sys.executable, "-m", "navfit_core"]
PEERS = ["pytrec-eval-terrier", "ir_measures", "ranx", "scipy"]


class Bench(NamedTuple):
    folder: Path
    rounds: int

    def workload(self, kind, count):
        """Made in another process, whose memory no later measurement inherits."""
        folder = self.folder / f"{kind}-{count}"
        if not (folder / "done").exists():
            folder.mkdir(exist_ok=True)
            subprocess.run(
                [sys.executable, HERE / "workloads.py", kind, str(count), folder], check=True
            )
            (folder / "done").touch()
        return folder

    @property
    def peer_python(self):
        python = self.folder / "peers/bin/python"
        if not (self.folder / "peers/done").exists():
            subprocess.run([sys.executable, "-m", "venv", self.folder / "peers"], check=True)
            subprocess.run([python, "-m", "pip", "install", "-q", *PEERS], check=True)
            (self.folder / "peers/done").touch()
        return python

    def peer(self, *arguments):
        return [self.peer_python, HERE / "peers.py", *arguments]


def own(*arguments):
    return [sys.executable, HERE / "peers.py", *arguments]


def agree(condition, what):
    if not condition:
        raise SystemExit(f"the answers differ: {what}")
