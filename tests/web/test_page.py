"""The page in real Chromium. Tests wait on what the page shows, never on the clock."""

import re
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from showtell import Box
from showtell.demo import scenes
from showtell.demo.things import DUCK, MUG
from testbed.chromium import chromium, press
from testbed.memories import stored_shots
from testbed.web import halved, jpeg, serving, write_y4m
from tests.teaching.voice import RATE, spoken, write_wav
from tests.web.gestures import Picture, drop, name_it

pytestmark = pytest.mark.slow

SMALL = {"viewport": {"width": 390, "height": 700}, "reduced_motion": "reduce"}
MARKUP = '<img src=x onerror="throw 1"> & co'


def say_until_heard(page, name):
    """A starved browser drops bits of sound, and then a person would say it again."""
    for _ in range(4):
        expect(page.locator("#heard")).to_contain_text(re.compile("heard", re.I))
        if page.locator("#name").input_value() == name:
            return
        press(page, "Say its name")
        expect(page.locator("#heard")).to_contain_text(re.compile("Listening|Working"))
    raise AssertionError(page.locator("#heard").inner_text())


@pytest.mark.torch
def test_waved_and_spoken_thing_is_boxed_corrected_renamed_and_remembered(tmp_path):
    wave = [halved(scene) for scene in scenes.wave(DUCK, 30)]
    camera = write_y4m(tmp_path / "wave.y4m", wave, rate=6)
    words = np.pad(spoken("This is a yellow duck"), (0, RATE // 4))
    memory = tmp_path / "memory.db"
    with chromium(camera, write_wav(tmp_path / "words.wav", words), **SMALL) as page:
        box = page.locator("#live .box").first
        with serving(memory) as api:
            page.goto(api.link)
            expect(page.get_by_label("Listen for its name")).to_be_visible()
            press(page, "Teach")
            expect(page.get_by_role("heading", name="Is this it?")).to_be_visible()
            assert page.locator("#cut-outs img").count() > 1
            say_until_heard(page, "yellow duck")
            press(page, "Remember it")

            # From here it is held still: a starved browser skips too much of a wave to follow it.
            press(page, "Turn off")
            write_y4m(tmp_path / "still.y4m", [wave[3]], rate=2).replace(camera)
            press(page, "Turn on the camera")
            expect(box).to_have_text("yellow duck")
            box.click()
            press(page, "No, it's nothing I taught")
            expect(page.locator("#toast")).to_contain_text("That is not")
            expect(page.locator("#live-note")).to_have_text("Nothing it knows here")

            page.get_by_role("link", name="Objects").click()
            # Unlike a click, a key press does not wait for its target to be shown.
            expect(page.locator("#gallery button")).to_be_visible()
            page.locator("#gallery button").press("Enter")
            page.get_by_label("Name", exact=True).fill(MARKUP)
            page.keyboard.press("Enter")
            expect(page.locator("#object-title")).to_have_text(MARKUP)
            press(page.locator("#lessons section").first, "Drop lesson")
            press(page, "Drop")
            expect(page.locator("#lessons section")).to_have_count(1)

            page.reload()
            expect(page.locator("#gallery b")).to_have_text(MARKUP)
            page.get_by_role("link", name="Camera").click()
            expect(box).to_have_text(MARKUP)
        expect(page.locator("#live-note")).to_contain_text("Trying again")
        with serving(memory, port=urlsplit(api.link).port, token=api.token):
            expect(box).to_have_text(MARKUP)
            page.goto("about:blank")


def test_without_a_camera_files_are_searched_taught_from_and_discovered_in(
    tmp_path, taught, still_life
):
    Image.fromarray(still_life.pixels).save(photo := tmp_path / "photo.png")
    shelf = scenes.shelf().pixels
    pan = (scenes.Scene(shelf[:300, x : x + 560].copy()) for x in range(40, 120, 4))
    clip = scenes.write_clip(tmp_path / "pan.mp4", pan)

    full_width = still_life.pixels.shape[1]

    def place_in(viewer, selector):
        frame = page.locator(f"{viewer} .frame").bounding_box()
        x, y, width, height = page.locator(f"{viewer} {selector}").bounding_box().values()
        x, y, scale = x - frame["x"], y - frame["y"], full_width / frame["width"]
        return Box(x, y, x + width, y + height).scaled(scale, scale)

    mug, can = (Box(*box) for _, box in still_life.boxes)
    with chromium(**SMALL) as page:
        page.goto(taught.link)
        press(page, "Turn on the camera")
        expect(page.locator("#cover-text")).to_contain_text("allow the camera")

        page.locator("#file").set_input_files(photo)
        press(page, "Search it")
        expect(page.locator("#dropped .box")).to_have_text(MUG.name)
        assert place_in("#dropped-viewer", ".box").iou(mug) > 0.6

        press(page, "Teach from it")
        frame = page.locator("#lesson-viewer .frame")
        expect(frame).to_be_visible()
        x, y = np.multiply(can.centre, frame.bounding_box()["width"] / full_width)
        frame.click(position={"x": x, "y": y})
        expect(page.locator("#lesson-viewer")).to_contain_text("Is a part missing?")
        expect(page.locator("#save")).to_have_text("Remember it")
        assert place_in("#lesson-viewer", ".edge").iou(can) > 0.6
        page.get_by_label("What is it called?").fill("can")
        press(page, "Remember it")
        expect(page.locator("#toast")).to_contain_text("Learned")
        press(page.locator("#dropped"), "Close")

        page.get_by_role("link", name="Discover").click()
        page.locator("#file").set_input_files(clip)
        expect(page.locator("#discover-note")).to_contain_text("new thing")
        page.get_by_label("Name for thing-1").fill("found")
        page.keyboard.press("Enter")
        expect(page.get_by_label("Name for thing-1")).to_have_count(0)
        for left in reversed(range(page.locator("#unnamed li").count())):
            press(page.locator("#unnamed li").first, "Dismiss")
            press(page.locator("#question"), "Dismiss")
            expect(page.locator("#unnamed li")).to_have_count(left)
        expect(page.locator("#unnamed")).to_be_hidden()
    assert taught.names() == [MUG.name, "can", "found"]


def test_real_outline_is_shown_grown_undone_and_saved_as_it_was_shown(tmp_path, still_life):
    mug, can = (Box(*box) for _, box in still_life.boxes)
    with serving(memory := tmp_path / "memory.db") as api, chromium(**SMALL) as page:
        page.goto(api.link)
        expect(page.locator("#in-view-note")).not_to_be_empty()
        drop(page, photo=jpeg(still_life.pixels))
        width = still_life.pixels.shape[1]
        dropped, view = (Picture(page, dialog, width) for dialog in ("#dropped", "#correction"))
        dropped.click(can.centre)
        view.shows(can)
        view.click(mug.centre)
        expect(view.dialog.locator(".dot")).to_have_count(2)
        view.says("Is a part missing?")
        assert mug.share_inside(view.outlined()) > 0.6
        press(page, "Undo the last click")
        view.shows(can)
        shown = view.outlined()
        name_it(page, "can")
    assert stored_shots(memory)[0].views[0].box.iou(shown) > 0.95
