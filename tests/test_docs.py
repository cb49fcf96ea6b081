"""Runs the examples in the manual, each page from top to bottom in a folder of its own.

A block with a `title="FILE"` writes that file. A `console` block runs each `$ ` line, and its other
lines must appear in the output, in order; `...` matches anything. A `python` block is executed.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.M | re.S)
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
GIT_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "navfit"), ("EMAIL", "navfit@example.org"))
}


def examples(text):
    blocks = BLOCK.findall(text)
    return [block for block in blocks if block[1] or block[0] in ("console", "python")]


def run_console(text):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for step in re.split(r"^\$ ", text, flags=re.M)[1:]:
        command, *shown = re.split(r"(?<!\\)\n", step.rstrip())
        done = subprocess.run(
            ["bash", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | {"PATH": path, "COLUMNS": "100"} | GIT_IDENTITY,
            timeout=300,
        )
        status = re.search(r"# exit (\d+)$", command)
        assert done.returncode == (int(status[1]) if status else 0), (command, done.stdout)
        printed = iter(" ".join(line.split()) for line in done.stdout.splitlines())
        for line in filter(str.strip, shown):
            pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
            if pattern != ".*":
                assert any(re.fullmatch(pattern, each) for each in printed), (line, done.stdout)


def text_of(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).with_suffix("").as_posix().removeprefix("docs/")


def run_examples(page_text, root, write, *, with_config):
    """In the working folder, with the fixtures of `root`."""
    shutil.copytree(root / "fixtures", "fixtures")
    if with_config:
        shutil.copy(root / "navfit.toml", ".")
    names = {"__name__": "example"}
    for language, title, text in examples(page_text):
        if title:
            write(title, text)
        elif language == "console":
            run_console(text)
        else:
            exec(compile(text, "the page", "exec"), names)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(text_of(p))], ids=name_of)
def test_examples_do_what_the_page_says(page, write, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    run_examples(text_of(page), ROOT, write, with_config=page.name == "README.md")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
