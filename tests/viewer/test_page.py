"""The page in the system's Chromium, against a real server."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser import MARKUP, PHONE, browser, needs_chromium, watched_page  # noqa: F401
from tests.commands import rows
from tests.viewing import HEIGHT, THIRDS, WIDTH, classes_of_textures, saved

pytestmark = needs_chromium
expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser, viewer):  # noqa: F811
    with watched_page(browser, viewport={"width": 1100, "height": 640}) as page:
        page.goto(viewer.address)
        settle(page)
        yield page


def settle(page):
    page.wait_for_function("() => document.getElementById('stage').ariaBusy === 'false'")
    expect(page.locator("#message")).to_have_text("")


def place(page, row, column):
    """Where a pixel's centre is on the screen, while the image fits the stage."""
    box = page.locator("#stage").bounding_box()
    scale = min(box["width"] / WIDTH, box["height"] / HEIGHT)
    x = box["x"] + box["width"] / 2 + scale * (column + 0.5 - WIDTH / 2)
    return x, box["y"] + box["height"] / 2 + scale * (row + 0.5 - HEIGHT / 2)


def drag(page, start, end):
    page.mouse.move(*place(page, *start))
    page.mouse.down()
    page.mouse.move(*place(page, *end), steps=3)
    page.mouse.up()
    settle(page)


def screen(page):
    return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB")).astype(int)


def colours_at(page, *pixels):
    x, y = np.rint([place(page, *pixel) for pixel in pixels]).astype(int).T
    return screen(page)[y, x]


def class_names(page):
    return page.locator("#classes span")


def test_looking_by_mouse(page):
    page.mouse.move(*place(page, 40, 150))
    expect(page.locator("#pointed")).to_contain_text("row 40, column 150")
    expect(page.locator("#region-title")).to_have_text(
        f"Region {saved('out/labels/a.tif')[40, 150]}"
    )
    expect(page.locator("#region div", has_text="perimeter")).to_contain_text(" px")
    assert np.ptp(colours_at(page, (40, 150))) > 30
    page.get_by_role("button", name="Outlines").click()
    settle(page)
    assert np.ptp(colours_at(page, (40, 150))) == 0

    x, y = place(page, 40, 150)
    page.mouse.move(x, y)
    for _ in range(5):
        page.mouse.wheel(0, -300)
    expect(page.locator("#zoom")).to_have_text("4800%")
    settle(page)
    edges = np.flatnonzero(np.diff(screen(page)[round(y), round(x) - 100 : round(x) + 100, 0]))
    assert (np.diff(edges) % 48 == 0).all()
    assert len(edges) >= 2

    page.get_by_role("button", name="Fit").click()
    page.get_by_role("button", name="Oscillators").click()
    expect(page.locator("#firing")).to_contain_text("region 2")
    page.select_option("#sort", "doubt")
    doubts = {row["image"]: float(row["doubt"]) for row in rows("out/images.csv")}
    shown = [doubts[name] for name in page.locator("#image-list b").all_text_contents()]
    assert shown == sorted(doubts.values(), reverse=True)
    page.fill("#search", "b.png")
    page.locator("#image-list button").click()
    expect(page.locator("#name")).to_have_text("b")
    expect(page.locator("#firing")).to_be_hidden()


def test_correcting_by_mouse_with_a_reload_and_a_second_tab(page, viewer, browser):  # noqa: F811
    left, _, right = classes_of_textures(saved("out/classes/a.tif"))
    corners = [(row, column + side) for column in THIRDS for row, side in [(8, -20), (88, 20)]]
    before = colours_at(page, *corners)
    page.get_by_role("button", name="Add").click()
    expect(class_names(page)).to_have_count(3)
    page.get_by_role("button", name="Brush").click()
    drag(page, (20, THIRDS[1]), (75, THIRDS[1]))
    assert saved("out/marks/a.tif")[20:76, THIRDS[1]].tolist() == 56 * [3]
    # Far from the stroke, its texture has turned green, and the others look as they did.
    after = colours_at(page, *corners)
    assert after[2:4].argmax(axis=1).tolist() == [1, 1]
    assert (after != before).any(axis=1).tolist() == [False, False, True, True, False, False]

    page.get_by_role("button", name="Eraser").click()
    drag(page, (48, 80), (48, 110))
    assert saved("out/marks/a.tif")[48, THIRDS[1]] == 0
    page.reload()
    settle(page)
    with watched_page(browser) as second:
        second.goto(viewer.address)
        second.get_by_role("button", name="Undo").click()
        expect(page.get_by_role("button", name="Redo")).to_be_enabled()
    assert saved("out/marks/a.tif")[48, THIRDS[1]] == 3

    page.get_by_role("button", name="Apply…").click()
    expect(page.locator("#command")).to_contain_text("--marks")
    page.get_by_role("button", name="Apply", exact=True).click()
    expect(page.locator("#outcome")).to_contain_text("The folder has its new results.")
    for name in "ab":
        assert classes_of_textures(saved(f"out/classes/{name}.tif")) == [left, 3, right]


def test_correcting_by_keyboard_alone_and_names_stay_text(page):
    for key in "ArrowRight", "n":
        page.keyboard.press(key)
        settle(page)
    page.keyboard.press("r")
    page.keyboard.insert_text(MARKUP)
    page.keyboard.press("Enter")
    expect(class_names(page)).to_have_text(["class 1", "class 2", MARKUP])
    for key in "3", "Enter":
        page.keyboard.press(key)
    settle(page)
    assert saved("out/marks/b.tif")[HEIGHT // 2, WIDTH // 2] == 3

    for key in "1", "m", "3":
        page.keyboard.press(key)
    expect(class_names(page)).to_have_text([MARKUP, "class 2"])
    assert saved("out/marks/b.tif").max() == 1
    page.keyboard.press("Control+z")
    expect(class_names(page)).to_have_count(3)
    page.locator("#colour").fill("#102030")
    expect(page.locator("#classes i").first).to_have_css("background-color", "rgb(16, 32, 48)")

    for key in "g", "2", "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "Enter":
        page.locator("#stage").press(key)
    settle(page)
    assert classes_of_textures(saved("out/marks/b.tif")) == [0, 0, 2]


def test_each_key_names_a_suggested_spot(page, viewer):
    page.keyboard.press("s")
    expect(page.locator("#tally")).to_have_text("0 of 32 answered")
    for key in "2", "ArrowRight", "1", "1", "ArrowLeft", "Backspace":
        page.keyboard.press(key)
    expect(page.locator("#saved")).to_have_text("All saved")
    spots = viewer.get("spots", count=32)
    assert [spot["answer"] for spot in spots[:5]] == ["class 2", "", "class 1", "", ""]
    assert saved(f"out/marks/{spots[0]['image']}.tif")[spots[0]["row"], spots[0]["column"]] == 2
    assert {spot["column"] // 64 for spot in spots} == {0, 1, 2}


def test_checking_points_on_a_phone_never_shows_the_map_or_teaches(page):
    page.set_viewport_size(PHONE)
    page.get_by_role("button", name="Check").click()
    page.fill("#draw input", "8")
    page.get_by_role("button", name="Draw points").click()
    expect(page.locator("#tally")).to_have_text("0 of 8 answered")
    expect(page.locator("#near")).to_be_visible()
    expect(page.locator("#tint")).to_be_hidden()
    for key in "1210x":
        page.keyboard.press(key)
    page.locator("#answers").get_by_role("button", name="class 2").click()
    page.get_by_role("button", name="Show the corrected shares").click()
    expect(page.locator("#figures")).to_contain_text("leaving out 2 with no answer")
    answers = ["class 1", "class 2", "class 1", "none", "unknown", "class 2", "", ""]
    assert [row["truth"] for row in rows("out/points.csv")] == answers
    assert not Path("out/marks").exists()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    method, corrected = page.inner_text("#method"), page.locator("#corrected b").all_text_contents()
    page.goto(Path("out/report.html").absolute().as_uri())
    expect(page.locator("#method")).to_have_text(method)
    expect(page.locator("#corrected b")).to_have_text(corrected)


def test_a_stroke_waits_for_a_server_that_cannot_be_reached(page):
    page.keyboard.press("1")
    page.context.set_offline(True)
    page.mouse.click(*place(page, 30, 30))
    expect(page.locator("#saved")).to_contain_text("Not saved")
    assert colours_at(page, (30, 30)).tolist() == [[0xE6, 0x9F, 0x00]]
    page.context.set_offline(False)
    expect(page.locator("#saved")).to_have_text("All saved")
    assert saved("out/marks/a.tif")[30, 30] == 1
