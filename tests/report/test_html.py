"""The report, in the system's Chromium."""

import io
import tempfile

import msgspec
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from gabor_legion.arrays.sources import ArraySource
from gabor_legion.measure.tally import Tally
from gabor_legion.report.html import Entry, write_report
from gabor_legion.report.thumbnails import draw_thumbnails
from tests.browser import MARKUP, PHONE, browser, needs_chromium, watched_page  # noqa: F401
from tests.label_maps import preview_of, regions_of

pytestmark = needs_chromium


@pytest.fixture
def entry(tmp_path):
    def make(name, tenths=5, contrast=0.1, shape=(30, 40), doubt=None):
        """A flat image whose first class has this many tenths of the area."""
        labels = np.repeat([1 + (np.arange(shape[1]) >= shape[1] * tenths / 10)], shape[0], axis=0)
        source, tally = ArraySource(np.ones(shape), None), Tally(regions_of(labels), shape)
        tally.add(np.s_[0 : shape[0], 0 : shape[1]], labels, source.pixels, None)
        measured = tally.result(name, {"contrast": contrast, "brightness": 0.5}, doubt=doubt)
        preview = preview_of(labels, source.pixels)
        outputs = {
            "phases": f"{name}.png",
            "originals": f"{name}-1.jpg",
            "overlays": f"{name}-1.png",
        }
        (tmp_path / f"{name}.jpg").write_bytes(draw_thumbnails(preview, source, measured))
        (tmp_path / outputs["originals"]).write_bytes(preview.jpeg())
        (tmp_path / outputs["overlays"]).write_bytes(preview.png())
        Image.new("L", (123, 45)).save(tmp_path / outputs["phases"])
        return Entry(measured, f"{name}.jpg", outputs)

    return make


@pytest.fixture
def report(browser, tmp_path):  # noqa: F811
    """Opens a report offline, and fails on any script error, alert or failed request."""

    def show(entries, **given):
        with (tmp_path / "report.html").open("w", encoding="utf-8") as stream:
            write_report(stream, entries, **{"failures": {}, "facts": {}, "settings": ""} | given)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    with watched_page(browser, ("pageerror", "dialog", "requestfailed"), offline=True) as page:
        yield show


def names(page):
    return page.locator("#gallery h3").all_text_contents()


def test_the_share_by_area_comes_first_and_blank_frames_are_left_out(report, entry):
    entries = [entry("a", 10, shape=(90, 40)), entry("b", 5), entry("dark", 0, contrast=0.0)]
    page = report(entries, class_names=["ferrite", "pearlite", "unknown"])
    # Ferrite has 3,600 + 600 of 4,800 pixels. The SD of 100 and 50 is 25 times the root of 2.
    expect(page.locator("#classes tbody tr").first.locator("td")).to_have_text(
        ["", "87.5%", "75.0% ± 35.4", "4,200", "2"]
    )
    expect(page.locator("#classes tbody tr").first.locator(".patch")).to_have_count(2)
    expect(page.locator("#blank")).to_have_text("The shares leave out 1 blank framedark")


def test_unknown_is_shown_but_not_counted_as_a_class(report, entry):
    page = report([entry("a", 9)], class_names=["ferrite", "unknown"], warnings=["Mostly unknown."])
    expect(page.locator("#classes .share")).to_have_text(["90.0%", "10.0%"])
    expect(page.locator(".totals div", has_text="Classes found").locator("dd")).to_have_text("1")
    expect(page.locator("#warnings")).to_have_text("Mostly unknown.")


def test_the_gallery_sorts_and_filters(report, entry):
    entries = [entry("s10", 5, doubt=0.7), entry("s2", 2, doubt=0.1), entry("t1", 9, doubt=0.3)]
    page = report(entries, class_names=["ferrite", "pearlite"])
    assert names(page) == ["s2", "s10", "t1"]
    page.select_option("#sort", label="Most doubtful")
    assert names(page) == ["s10", "t1", "s2"]
    page.select_option("#sort", label="Share of ferrite")
    assert names(page) == ["t1", "s10", "s2"]
    page.check("#reverse")
    page.fill("#search", "S")
    assert names(page) == ["s2", "s10"]
    for typed, found in ("s2.png", ["s2"]), ("t1.ome.tif", ["t1"]), ("s1.png", []):
        page.fill("#search", typed)
        assert names(page) == found


def test_back_returns_to_the_same_gallery(report, entry):
    page = report([entry("s1"), entry("s2"), entry("t1")])
    page.fill("#search", "s")
    page.check("#reverse")
    page.locator("input[type=range]").first.fill("20")
    page.get_by_role("link", name="overlays").first.click()
    page.wait_for_url("**/*.png")
    page.go_back()
    expect(page.locator("#gallery h3")).to_have_text(["s2", "s1"])
    expect(page.locator("#search")).to_have_value("s")
    expect(page.locator(".overlay").first).to_have_css("opacity", "0.2")


def test_the_slider_fades_the_overlay(report, entry, tmp_path):
    page = report([entry("a"), entry("b")])

    def colourfulness():
        page.locator(".picture").first.screenshot(path=tmp_path / "shot.png")
        return np.median(Image.open(tmp_path / "shot.png").convert("HSV").getchannel("S"))

    assert colourfulness() > 60
    page.locator("input[type=range]").first.fill("0")
    assert colourfulness() < 10


def test_the_keyboard_steps_through_the_images_and_returns_to_the_last(report, entry):
    page = report([entry(name) for name in "abcd"])
    page.locator(".picture").first.press("Enter")
    expect(page.locator("#details .phases")).to_have_js_property("naturalWidth", 123)
    page.locator("#details a").first.focus()
    for key in "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft":
        page.keyboard.press(key)
    expect(page.locator("#details h3")).to_have_text("c")
    page.keyboard.press("Escape")
    expect(page.get_by_label("Enlarge c")).to_be_focused()


def test_the_enlarged_view_has_every_pixel_and_fills_a_phone(report, entry):
    page = report([entry("a", shape=(600, 1500)), entry("b")])
    page.set_viewport_size(PHONE)
    small = page.locator(".picture").first.bounding_box()["width"]
    page.locator(".picture").first.click()
    original = page.locator("#layers img").first
    expect(original).to_have_js_property("naturalWidth", 1500)
    assert original.bounding_box()["width"] == pytest.approx(PHONE["width"], abs=1)
    assert small < PHONE["width"] / 2
    page.keyboard.press("z")
    assert original.bounding_box()["width"] == pytest.approx(1500)
    before = original.bounding_box()["x"]
    page.locator("#stage").hover(position={"x": 100, "y": 50})
    page.mouse.down()
    page.locator("#stage").hover(position={"x": 160, "y": 50})
    assert original.bounding_box()["x"] == pytest.approx(before + 60)


def test_an_odd_image_is_marked(report, entry):
    page = report([*(entry(name) for name in "abcdef"), entry("z", contrast=0.0)])
    expect(page.locator("#gallery .badge")).to_have_text(["blank"])
    page.select_option("#sort", "oddness")
    assert names(page)[0] == "z"


def test_names_stay_text_and_their_files_load(report, entry):
    page = report(
        [entry(MARKUP)], failures={MARKUP: MARKUP}, settings=MARKUP, class_names=[MARKUP, "b"]
    )
    for place in "#gallery h3", "#failures th", "#failures td", "#classes .name", "pre":
        assert page.locator(place).first.text_content() == MARKUP
    page.locator(".picture").click()
    expect(page.locator(".phases")).to_have_js_property("naturalWidth", 123)


def test_a_long_list_of_failures_says_how_long_it_is(report):
    page = report([], failures={str(number): "cut short" for number in range(20)})
    expect(page.locator("#failures td:visible")).to_have_text(6 * ["cut short"])
    page.get_by_text("14 more failures").click()
    expect(page.locator("#failures td:visible")).to_have_count(20)


def test_of_two_thousand_images_only_those_near_the_screen_are_drawn(report, entry):
    one = entry("a")
    each = (msgspec.structs.replace(one.measured, name=str(i)) for i in range(2000))
    page = report(Entry(measured, one.thumbnails, one.outputs) for measured in each)
    page.check("#reverse")
    assert names(page)[:2] == ["1999", "1998"]
    laid_out = "all => all.filter(p => p.checkVisibility({contentVisibilityAuto: true})).length"
    page.locator(".picture").first.screenshot()
    assert 0 < page.locator(".picture").evaluate_all(laid_out) < 100


def test_the_page_is_the_same_whether_or_not_its_templates_can_be_kept(
    entry, tmp_path, monkeypatch
):
    def page():
        stream = io.StringIO()
        write_report(stream, [entry("<b>")], failures={}, facts={}, settings="")
        return stream.getvalue()

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    compiled, kept = page(), page()
    assert any(tmp_path.rglob("gabor-legion-*.cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert compiled == kept == page()
