"""A git repository in the working folder."""

import subprocess


def git(*arguments):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(subject):
    git("add", "-A")
    git("commit", "-qm", subject)
    return git("rev-parse", "HEAD")
