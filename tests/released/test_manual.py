"""Each example in the manual of the first release still runs, but for what the changelog lists.

The pages and their fixtures come from git. A command must end with the status that the page gave.
"""

import io
import re
import subprocess
import tarfile

import pytest

from tests.test_docs import ROOT, run_examples

RELEASE = "a99ff9d"
PAGES = (
    "README activation cases config discovery embedding gate inputs live metrics plugins reports "
    "terrain trajectory transcripts trec"
).split()
CHANGED = {"gate": [("$ navfit selftest  # exit 1", "$ navfit selftest")]}
"""By page, the lines that the changelog says work otherwise now, and what to write for each."""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    paths = ["README.md", "navfit.toml", "docs", "fixtures"]
    done = subprocess.run(["git", "archive", RELEASE, *paths], cwd=ROOT, capture_output=True)
    if done.returncode:
        pytest.skip(f"this checkout's history does not reach {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (path := folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
    return folder


@pytest.mark.parametrize("name", PAGES)
def test_its_examples_still_run(release, name, write, tmp_path, monkeypatch):
    page = release / ("README.md" if name == "README" else f"docs/{name}.md")
    text = page.read_text(encoding="utf-8")
    for old, new in CHANGED.get(name, ()):
        assert old in text
        text = text.replace(old, new)
    commands_alone = re.sub(
        r"^```console\n(.*?)^```$",
        lambda block: "```console\n" + "".join(_commands(block[1])) + "```",
        text,
        flags=re.M | re.S,
    )
    monkeypatch.syspath_prepend(tmp_path)
    run_examples(commands_alone, release, write, with_config=name == "README")


def _commands(block):
    return re.findall(r"^\$ (?:.*\\\n)*.*\n", block, re.M)
