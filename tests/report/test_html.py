"""The report, in the system's Chromium."""

import shutil

import msgspec
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from gabor_legion.arrays.sources import ArraySource
from gabor_legion.report.card import draw_card
from gabor_legion.report.html import Entry, write_report
from tests.label_maps import measure, preview_of

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")

MARKUP = "<img src=x onerror=alert(1)>\"'<script>alert(2)<!-- {{ 7 * 7 }} #1 ?%20 &amp; µ"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def entry(tmp_path):
    def make(name, tenths=5, contrast=0.1):
        """A flat image whose first class has this many tenths of the area."""
        labels = np.repeat([1 + (np.arange(40) >= 4 * tenths)], 30, axis=0)
        measured = measure(labels, name=name, summary={"contrast": contrast, "brightness": 0.5})
        source = ArraySource(np.ones(labels.shape), None)
        draw_card(preview_of(labels, source.pixels), source, measured).save(
            tmp_path / f"{name}.jpg"
        )
        Image.new("L", (123, 45)).save(tmp_path / f"{name}.png")
        return Entry(measured, f"{name}.jpg", {"phases": f"{name}.png"})

    return make


@pytest.fixture
def report(browser, tmp_path):
    """Opens a report offline, and fails on any script error, alert or failed request."""
    page, problems = browser.new_page(offline=True), []
    for event in "pageerror", "dialog", "requestfailed":
        page.on(event, lambda problem: problems.append(problem))

    def show(entries, **given):
        with (tmp_path / "report.html").open("w", encoding="utf-8") as stream:
            write_report(stream, entries, **{"failures": {}, "facts": {}, "settings": ""} | given)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield show
    assert not problems
    page.close()


def names(page):
    return page.locator("#gallery h3").all_text_contents()


def test_classes_have_their_patches_and_mean_shares(report, entry):
    page = report([entry("a", 10), entry("b", 5)], class_names=["ferrite", "pearlite", "unknown"])
    expect(page.locator("#classes h3")).to_have_text(["ferrite 75.0%", "pearlite 25.0%"])
    expect(page.locator("#classes .patch")).to_have_count(3)
    expect(page.locator("#classes li").first).to_contain_text("in 2 images · SD 25.0")


def test_unknown_is_shown_but_not_counted_as_a_class(report, entry):
    page = report([entry("a", 9)], class_names=["ferrite", "unknown"])
    expect(page.locator("#classes h3")).to_have_text(["ferrite 90.0%", "unknown 10.0%"])
    expect(page.locator(".totals div", has_text="Classes found").locator("dd")).to_have_text("1")


def test_the_gallery_sorts_and_filters(report, entry):
    entries = [entry("s10", 5), entry("s2", 2), entry("t1", 9)]
    page = report(entries, class_names=["ferrite", "pearlite"])
    assert names(page) == ["s2", "s10", "t1"]
    page.select_option("#sort", label="Share of ferrite")
    assert names(page) == ["t1", "s10", "s2"]
    page.check("#reverse")
    page.fill("#search", "S")
    assert names(page) == ["s2", "s10"]


def test_the_slider_fades_the_overlay(report, entry, tmp_path):
    page = report([entry("a"), entry("b")])

    def colourfulness():
        page.locator(".picture").first.screenshot(path=tmp_path / "shot.png")
        return np.median(Image.open(tmp_path / "shot.png").convert("HSV").getchannel("S"))

    assert colourfulness() > 60
    page.locator("input[type=range]").first.fill("0")
    assert colourfulness() < 10


def test_the_viewer_shows_the_phase_sheet_and_steps_on(report, entry):
    page = report([entry("a"), entry("b")])
    page.locator(".picture").first.click()
    expect(page.locator("#viewed .phases")).to_have_js_property("naturalWidth", 123)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewed h3")).to_have_text("b")


def test_an_odd_image_is_marked(report, entry):
    page = report([*(entry(name) for name in "abcdef"), entry("z", contrast=0.0)])
    expect(page.locator(".badge")).to_have_text(["blank"])
    page.select_option("#sort", "oddness")
    assert names(page)[0] == "z"


def test_names_stay_text_and_their_files_load(report, entry):
    page = report(
        [entry(MARKUP)], failures={MARKUP: MARKUP}, settings=MARKUP, class_names=[MARKUP, "b"]
    )
    for place in "#gallery h3", "#failures th", "#failures td", "#classes h3 span", "pre":
        assert page.locator(place).first.text_content() == MARKUP
    expect(page.locator(".phases")).to_have_js_property("naturalWidth", 123)


def test_a_run_in_which_everything_failed(report):
    expect(report([], failures={"a": "cut short"}).locator("#failures td")).to_have_text(
        "cut short"
    )


def test_of_two_thousand_images_only_those_near_the_screen_are_drawn(report, entry):
    one = entry("a")
    each = (msgspec.structs.replace(one.measured, name=str(i)) for i in range(2000))
    page = report(Entry(measured, one.card, one.outputs) for measured in each)
    page.check("#reverse")
    assert names(page)[:2] == ["1999", "1998"]
    laid_out = "all => all.filter(p => p.checkVisibility({contentVisibilityAuto: true})).length"
    page.locator(".picture").first.screenshot()
    assert 0 < page.locator(".picture").evaluate_all(laid_out) < 100
