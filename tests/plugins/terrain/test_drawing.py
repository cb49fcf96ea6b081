import numpy as np

from navfit_core import Harness


def drawn(write, rows):
    write("t.jsonl", rows)
    (suite,) = Harness(family="terrain", path="t.jsonl").run().suites
    figures = {row["task_id"]: suite.view.draw(row, suite) for row in suite.tasks}
    return figures, suite


def part(figure, name):
    return figure.find("div/svg").find(f"*[@data-part='{name}']")


def test_routes_and_faults_are_drawn_at_their_cells(write, save):
    save("m.map", ["...", ".@."])
    task = {"grid": "m.map", "start": [1, 0], "goal": [0, 2]}
    paths = {
        "good": [[1, 0], [0, 0], [0, 1], [0, 2]],
        "wall": [[1, 0], [1, 1], [0, 2]],
        "jump": [[1, 0], [0, 2]],
        "off": [[1, 0], [0, 0], [-(10**9), 0]],
        "text": ["x"],
        "none": [],
    }
    figures, suite = drawn(write, [task | {"task_id": n, "path": p} for n, p in paths.items()])
    good, wall = figures["good"], figures["wall"]
    assert part(good, "route").get("d") == "M24.0 72.0L24.0 24.0L120.0 24.0"
    assert (part(good, "route").get("stroke"), part(good, "fault")) == ("var(--pass)", None)
    assert part(wall, "optimum").get("d") == part(good, "route").get("d")
    assert [part(wall, "fault").get(axis) for axis in ("cx", "cy")] == ["72.0", "72.0"]
    assert "first fault: obstacle at cell 1" in "".join(wall.itertext())
    assert part(figures["jump"], "jump").get("d") == "M24.0 72.0L120.0 24.0"
    assert [part(figures[name], "fault").get("cy") for name in ("off", "text")] == ["24.0", "72.0"]
    assert part(figures["none"], "route") is None
    (group,) = suite.view.overview(suite).iter("g")
    assert {f.find(".//use").get("href") for f in figures.values()} == {f"#{group.get('id')}"}


def test_a_large_map_is_cropped_and_its_fault_gets_a_close_up(write, save):
    save("m.map", ["." * 300] * 300)
    task = {"task_id": "t", "grid": "m.map", "start": [200, 100], "goal": [200, 102]}
    figure = drawn(write, [task | {"path": [[200, 100], [200, 102]]}])[0]["t"]
    text = "".join(figure.itertext())
    assert "rows 176 to 223 and columns 77 to 124" in text and "Around [200, 102]" in text


def test_past_the_limit_the_pictures_of_failures_are_kept(write, save, monkeypatch):
    monkeypatch.setattr("navfit_plugins.terrain.additions.MOST_PICTURES", 1)
    save("m.map", ["...."])
    task = {"grid": "m.map", "start": [0, 0], "goal": [0, 0], "path": [[0, 0]]}
    failing = {"task_id": "bad", "window": [0, 0, 1, 2], "path": []}
    figures, _ = drawn(write, [task | {"task_id": "good"}, task | failing])
    assert ["too many grids" in "".join(f.itertext()) for f in figures.values()] == [True, False]


def test_a_browser_decodes_the_walls_and_the_relief(write, save, browser):
    save("g.npy", np.arange(3 * 2050).reshape(3, 2050) % 2050)
    task = {"task_id": "t", "grid": "g.npy", "start": [0, 0], "goal": [0, 0], "path": [[0, 0]]}
    _, suite = drawn(write, [task | {"blocked_rects": [[1, 31, 1, 1]]}])
    (picture,) = suite.details["grids"].values()
    top_row = """async data => {
        const image = new Image(); image.src = 'data:image/png;base64,' + data;
        await image.decode();
        const pen = new OffscreenCanvas(image.width, image.height).getContext('2d');
        pen.drawImage(image, 0, 0);
        return [...pen.getImageData(0, 0, image.width, 1).data];
    }"""
    script = f"return ({top_row})(arguments[0])"
    walls, relief = (
        np.reshape(browser.execute_script(script, picture[layer]), (-1, 4))
        for layer in ("walls", "relief")
    )
    assert np.flatnonzero(walls[:, 3]).tolist() == [10]  # three cells to a pixel, and not lost
    assert relief[5, 1] > relief[5, 0] and relief[-5, :3].sum() > relief[5, :3].sum() + 200
