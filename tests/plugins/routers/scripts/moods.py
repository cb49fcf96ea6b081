"""A router that does what its prompt says. It is a function, and a command."""

import json
import os
import signal
import subprocess
import sys
import time


def note(name, word):
    with open(name, "a") as file:  # noqa: PTH123
        print(word, file=file)


def spawn(**options):
    note("pids", os.getpid())
    note("pids", subprocess.Popen(["sleep", "300"], **options).pid)


def answer(prompt):
    note("asked", prompt.encode().hex())
    if prompt == "hang" or (prompt == "wait" and not os.path.exists("go")):  # noqa: PTH110
        if __name__ == "__main__":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        spawn(start_new_session=prompt == "hang")
        spawn()
        note("hanging", "")
        time.sleep(300)
    if prompt == "crash":
        spawn()
        print("last words", file=sys.stderr, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    if prompt == "raise":
        raise KeyError("no index")
    if prompt == "exit":
        sys.exit(1)
    if prompt == "ok":
        spawn()  # which holds the pipes open
        print("log\n" * 100_000, file=sys.stderr)
    if prompt == "secret":
        raise PermissionError(os.environ["GIVEN"])
    return {"flood": ["x" * 2**20], "rubbish": {"hits": [1]}}.get(prompt, ["ok.py"])


if __name__ == "__main__":
    asked = json.load(sys.stdin)["task_prompt"]
    while asked == "endless":
        print("x" * 1000)
    raw = {"binary": b"\xff\x80", "cut": b'{"selected_artifacts": ["ok', "nul": b"a\0b"}
    sys.stdout.buffer.write(raw.get(asked) or json.dumps(answer(asked)).encode())
