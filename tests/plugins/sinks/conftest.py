import json
import time

import pytest

from navfit_core import Harness

# A NUL, a terminal escape, and what would be live in HTML, Markdown, XML or a spreadsheet.
HOSTILE = (
    "=1+1 </script><img src=x onerror=alert(1)> a|b \\| `c` [d](e) @f **g** ]]> \x1b[31mh\x00i"
)


def trial(task_id, selected=("a.py",), *, wall_ms=None, label="x", **task):
    task = {"task_id": task_id, "expected_artifacts": ["a.py"], "meta": {"team": label}} | task
    return {"task": task, "packet": {"selected_artifacts": list(selected), "wall_ms": wall_ms}}


@pytest.fixture(name="trial")
def trial_fixture():
    return trial


@pytest.fixture
def project(write):
    """Writes navfit.toml for these trials. `keys` are lines of the suite, and may add tables."""

    def project(trials, keys="", name="search"):
        write("trials.jsonl", trials)
        suite = f'name = {json.dumps(name)}\npath = "trials.jsonl"\ngroup_by = ["team"]'
        return write("navfit.toml", f"[[suite]]\n{suite}\n{keys}")

    return project


@pytest.fixture
def mixed(project):
    """One task passes, one is slow, one misses its id and one takes a forbidden route."""
    forbidden = trial("grep", wall_ms=30, label="y", forbidden_first_routes=["grep"])
    forbidden["packet"]["first_contact_command"] = "grep -r SECRET_COMMAND"
    return project(
        [
            trial("good", ["b.py", "a.py"], wall_ms=250, task_prompt="SECRET_PROMPT"),
            trial("slow", wall_ms=2000),
            trial(
                "miss", ["SECRET_PACKET.py"], wall_ms=20, label="y", task_prompt="find the cache"
            ),
            forbidden,
        ]
    )


@pytest.fixture
def changed(project, navfit):
    """Against before.json: one task broken, one absent, two fixed, and one known debt."""
    misses = [trial(name, ["b.py"]) for name in ("known", "fixed1", "fixed2")]
    project([trial("broken", label="y"), trial("absent"), *misses])
    navfit("run", "--sink", "json=before.json")
    return project(
        [trial("broken", ["b.py"], label="y"), misses[0], trial("fixed1"), trial("fixed2")]
    )


@pytest.fixture
def hostile(project, navfit):
    """The text is a suite's name, an id, a prompt, a label and an expected id, and it regressed."""
    keys = {"label": HOSTILE, "task_prompt": HOSTILE, "expected_artifacts": [HOSTILE]}
    project([trial(HOSTILE, [HOSTILE], **keys), trial("plain")], name=HOSTILE)
    assert navfit("run", "--sink", "json=before.json").status == 0
    project([trial(HOSTILE, [HOSTILE + "!"], **keys), trial("plain")], name=HOSTILE)
    return HOSTILE


@pytest.fixture
def hostile_shown():
    return HOSTILE.replace("\x1b", "\\x1b").replace("\x00", "\\x00")


@pytest.fixture
def report(mixed):
    return Harness.from_config(mixed).run()


_WATCH = """() => {
    window.trouble = [];
    addEventListener("error", (event) => trouble.push(event.message));
    addEventListener("unhandledrejection", (event) => trouble.push(`${event.reason}`));
    addEventListener("securitypolicyviolation", (event) => trouble.push(event.blockedURI));
}"""


def eventually(read, holds):
    deadline = time.monotonic() + 20
    while not holds(value := read()):
        assert time.monotonic() < deadline, value
        time.sleep(0.02)
    return value


class Page:
    """A report in a browser. Each method takes a CSS selector, and waits for the page."""

    def __init__(self, driver):
        self.driver = driver

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def texts(self, css):
        """Of those that are displayed, with their white space folded."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((node) => node.checkVisibility())
            .map((node) => node.innerText ?? node.textContent)"""
        return [" ".join(text.split()) for text in self.run(script, css)]

    def shows(self, css, texts):
        eventually(lambda: self.texts(css), lambda found: found == texts)

    def says(self, css, *words):
        eventually(lambda: " ".join(self.texts(css)), lambda text: all(w in text for w in words))

    def lists(self, *names):
        self.shows(".opener", list(names))

    def find(self, css, text=None):
        def matching():
            nodes = self.driver.find_elements("css selector", css)
            return [node for node in nodes if text is None or text in node.text]

        return eventually(matching, bool)[0]

    def click(self, css, text=None):
        self.run("arguments[0].scrollIntoView({block: 'center'})", node := self.find(css, text))
        node.click()

    def search(self, words):
        box = self.find("[name=words]")
        box.clear()
        box.send_keys(words)

    def choose(self, name, value):
        options = self.find(f'select[name="{name}"]').find_elements("tag name", "option")
        next(each for each in options if each.get_attribute("value") == value).click()

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)

    def fits(self):
        return self.run("const n = document.documentElement; return n.scrollWidth <= n.clientWidth")


@pytest.fixture(scope="module")
def watched(browser):
    browser.script.pin(_WATCH)
    return browser


@pytest.fixture
def visit(watched, tmp_path):
    """Opens a report. The test fails if the page raises, alerts or asks for anything."""

    def leave():
        asked = "performance.getEntriesByType('resource').map((each) => each.name)"
        trouble = watched.execute_script(f"return [...(window.trouble ?? []), ...{asked}]")
        watched.get("about:blank")
        assert [each for each in trouble if not each.startswith("data:")] == []

    def visit(name="navfit-out/report.html", width=1280, address=""):
        leave()
        watched.browsing_context.set_viewport(
            context=watched.current_window_handle, viewport={"width": width, "height": 900}
        )
        watched.get((tmp_path / name).as_uri() + address)
        assert watched.execute_script("return [innerWidth, trouble]") == [width, []]
        return Page(watched)

    yield visit
    leave()


@pytest.fixture(params=[1280, 360], ids=["desktop", "phone"])
def width(request):
    return request.param
