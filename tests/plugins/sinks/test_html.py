import shutil
import tomllib
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import attrs
import pytest

from navfit_core import Report
from navfit_plugins.sinks.html import html

expect = pytest.importorskip("playwright.sync_api").expect


def names(page):
    return page.locator(".opener")


def test_the_page_leads_with_the_verdict_and_the_failures(mixed, navfit, visit):
    navfit("run", "--sink", "html")
    page = visit()
    expect(page.locator("h1")).to_have_text("Failed")
    expect(page.locator(".lede")).to_have_text("2 of 4 tasks not sufficient")
    expect(page.locator("figure h3")).to_contain_text(["Latency against", "Failures by kind"])
    expect(names(page)).to_have_text(["miss", "grep", "slow", "good"])
    page.locator(".worst").get_by_text("grep", exact=True).click()
    expect(page.locator(".evidence")).to_contain_text("grep -r SECRET_COMMAND")


def test_search_filters_and_sorting(mixed, navfit, visit):
    navfit("run", "--sink", "html")
    page = visit()
    page.get_by_label("Search the tasks").fill("CACHE find")
    expect(names(page)).to_have_text(["miss"])
    expect(page.locator("output")).to_have_text("1 of 4")
    page.get_by_label("Filter by team").select_option("x")
    expect(page.locator(".listing")).to_contain_text("No task matches")
    page.get_by_role("button", name="Clear").click()
    expect(names(page)).to_have_count(4)
    page.get_by_label("Filter by status").select_option("slow")
    expect(names(page)).to_have_text(["slow"])
    page.locator(".bars").get_by_text("forbidden_route").click()
    expect(names(page)).to_have_text(["grep"])
    page.get_by_role("button", name="Clear").click()
    page.locator("[data-sort]").last.dblclick()
    expect(names(page)).to_have_text(["slow", "good", "grep", "miss"])


def test_the_keyboard_opens_a_row_to_expected_against_selected(mixed, navfit, visit):
    navfit("run", "--sink", "html")
    page = visit()
    for key in ("/", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".expected .miss code")).to_have_text("a.py")
    expect(page.locator(".selected code")).to_have_text(["SECRET_PACKET.py"])
    page.keyboard.press("Escape")
    expect(page.locator(".evidence")).to_have_count(0)
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "Space"):
        page.keyboard.press(key)
    expect(page.locator(".expected .hit small")).to_have_text("rank 2")
    expect(page.locator(".selected .hit code")).to_have_text("a.py")


def test_before_and_after(changed, navfit, visit):
    navfit("run", "--baseline", "before.json", "--sink", "html")
    page = visit()
    expect(page.locator(".moves tbody tr").first).to_contain_text("0.2500 0.5000 +0.2500")
    expect(page.locator(".slices tbody tr").first).to_contain_text("y -1.0000")
    page.get_by_label("Filter by status").select_option("fails the run")
    expect(names(page)).to_have_text(["absent", "broken"])
    names(page).first.click()
    expect(page.locator(".evidence")).to_have_text("in the baseline only")
    page.get_by_role("button", name="2 fixed").click()
    expect(names(page)).to_have_text(["fixed1", "fixed2"])


def test_hostile_text_stays_text_and_fits_a_phone(hostile, hostile_shown, navfit, visit):
    navfit("run", "--baseline", "before.json", "--sink", "html")
    assert not {0, 27} & set(Path("navfit-out/report.html").read_bytes())
    page = visit(viewport={"width": 360, "height": 740})
    page.get_by_label("Filter by team").select_option(hostile_shown)
    expect(names(page)).to_have_text([hostile_shown])
    names(page).click()
    for place in ("h2", ".expected code", ".evidence dd", ".slices tbody th"):
        expect(page.locator(place).first).to_have_text(hostile_shown)
    expect(page.locator("img")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_theme_follows_the_system_and_the_switch(mixed, navfit, visit):
    navfit("run", "--sink", "html")
    page = visit(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")
    page.locator("#theme").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")


def test_drawings_are_capped_failures_first_and_can_use_the_overview(report, visit, tmp_path):
    def overview(suite):
        svg = Element("{http://www.w3.org/2000/svg}svg", viewBox="0 0 9 9")
        SubElement(SubElement(svg, "defs"), "rect", id="map", width="7", height="5")
        return svg

    def draw(row, suite):
        svg = Element("svg", viewBox="0 0 9 9")
        SubElement(svg, "use", href="#map")
        SubElement(svg, "text").text = f"{row['task_id']} </template><img src=x>\0"
        return svg

    (suite,) = report.suites
    family = attrs.evolve(suite.view, draw=draw, overview=overview)
    drawn = Report([attrs.evolve(suite, view=family)], report.provenance)
    html(drawn, path=tmp_path / "r.html", drawings=1, tasks=3)
    page = visit("r.html")
    expect(page.locator(".tasks")).to_contain_text("holds 3 of 4 tasks")
    expect(page.locator(".tasks")).to_contain_text(
        "Drawings and hints are made for the first 1 task"
    )
    for name in names(page).all():
        name.click()
    expect(page.locator(".evidence")).to_have_count(3)
    expect(page.locator(".drawing text")).to_have_text(["miss </template><img src=x>\\x00"])
    assert page.locator("use").evaluate("use => use.getBBox().width") == 7
    assert page.locator(".definitions").bounding_box()["height"] == 0


def test_twenty_thousand_tasks_make_a_small_document(project, trial, navfit, visit):
    project([trial(f"t{n}", [f"{n}.py", "a.py"][: 1 + (n % 50 > 0)]) for n in range(20_000)])
    navfit("run", "-j", "1", "--sink", "html")
    assert Path("navfit-out/report.html").stat().st_size < 5_000_000
    page = visit()
    assert page.locator("*").count() < 1000
    page.get_by_role("button", name="Show more").click()
    expect(names(page)).to_have_count(225)
    page.get_by_label("Search the tasks").fill("t19999")
    names(page).click()
    expect(page.locator(".selected code")).to_have_text(["19999.py", "a.py"])


@pytest.mark.parametrize("family", ["activation", "discovery", "trajectory", "terrain"])
def test_each_family_fits_a_phone_and_its_rows_open(family, root, navfit, visit):
    shutil.copytree(root / "fixtures" / family, family)
    config = f"{family}/navfit.toml"
    suite = tomllib.loads(Path(config).read_text(encoding="utf-8"))["suite"][0]["name"]
    assert navfit("run", "-c", config, "-s", suite, "--sink", "html=r.html").status == 0
    page = visit("r.html", viewport={"width": 360, "height": 740})
    names(page).first.click()
    expect(page.locator(".evidence dd").first).to_be_visible()
    expect(page.locator(".drawing").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
