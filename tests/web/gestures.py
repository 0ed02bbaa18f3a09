"""Working the page, and reading it."""

import re

import numpy as np
from playwright.sync_api import expect

from showtell import Box
from testbed.chromium import press
from testbed.colours import BLUE, RED, picture
from testbed.web import jpeg, until


def says(page, words, where="#toast"):
    """Names are shown between quotes and direction marks, which `words` leaves out."""
    pattern = re.escape(words).replace('"', "[“”\u2068\u2069]+")
    expect(page.locator(where)).to_contain_text(re.compile(pattern))
    expect(page.locator(where)).to_be_visible()


def drop(page, **files):
    # What a drop means goes by the page, which follows the address a moment later.
    expect(page.locator("nav a[aria-current=page]")).to_have_attribute(
        "href", re.compile(page.url.partition("#")[2] or ".")
    )
    files = files or {"photo": jpeg(picture(RED, BLUE))}
    page.locator("#file").set_input_files(
        [
            {"name": f"{n}.jpg", "mimeType": "image/jpeg", "buffer": data}
            for n, data in files.items()
        ]
    )


def searched(page):
    drop(page)
    press(page, "Search it")
    expect(page.locator("#dropped .box")).to_have_count(2)
    return page


def manage(page, name):
    page.locator("#gallery button", has_text=name).click()
    expect(page.locator("#lessons section")).not_to_have_count(0)
    return page


def teach_as(page, name):
    """From a dropped photo, as far as the Enter after its name."""
    drop(page)
    press(page, "Teach from it")
    page.get_by_label("What is it called?").fill(name)
    page.keyboard.press("Enter")


def lessons(memory):
    return {one.name: one.lessons for one in memory.objects()}


def place_of(locator):
    x, y, width, height = locator.bounding_box().values()
    return Box(x, y, x + width, y + height)


def can_be_clicked(locator):
    """With no scrolling: both its corners are on the screen, and under nothing."""
    return locator.evaluate(
        """(button) => {
          const { left, top, right, bottom } = button.getBoundingClientRect();
          const corners = [[left + 9, top + 9], [right - 9, bottom - 9]];
          return corners.every((corner) => button.contains(document.elementFromPoint(...corner)));
        }"""
    )


class Picture:
    """The picture in one dialog, worked in the pixels of a picture of that width."""

    def __init__(self, page, dialog, width=64):
        self.page, self.dialog, self.width = page, page.locator(dialog), width
        self.frame = self.dialog.locator(".frame")

    def on_screen(self, point):
        expect(self.frame).to_be_visible()
        frame = place_of(self.frame)
        x, y = np.multiply(point, frame.width / self.width)
        is_mirrored = "mirrored" in self.frame.get_attribute("class")
        return frame.x1 - x if is_mirrored else frame.x0 + x, frame.y0 + y

    def click(self, point):
        self.page.mouse.click(*self.on_screen(point))

    def drag(self, start, end):
        self.page.mouse.move(*self.on_screen(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(end), steps=3)
        self.page.mouse.up()

    def touch(self, *points):
        self.fingers(*([self.on_screen(point)] for point in points))

    def pinch(self, point, factor):
        x, y = self.on_screen(point)
        self.fingers(*([(x - gap, y), (x + gap, y)] for gap in np.linspace(12, 12 * factor, 3)))

    def fingers(self, *moments):
        """Where on the screen each finger is, at each moment."""
        session = self.page.context.new_cdp_session(self.page)
        for at, places in enumerate(moments):
            points = [{"id": finger, "x": x, "y": y} for finger, (x, y) in enumerate(places)]
            kind = "touchMove" if at else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def outlined(self):
        edge = self.dialog.locator(".edge")
        x, y, width, height = edge.evaluate(
            "(edge) => ['x', 'y', 'width', 'height'].map((side) => edge.getBBox()[side])"
        )
        return Box(x, y, x + width, y + height)

    def shows(self, box, least=0.8):
        until(lambda: self.outlined().iou(box) > least)
        expect(self.dialog.locator(".editor")).not_to_contain_class("busy")

    def says(self, words):
        expect(self.dialog.locator(".captions")).to_contain_text(words)


def name_it(page, name):
    page.locator("#right-name").fill(name)
    press(page, "Save this name")
    says(page, f'That is "{name}"')


def hide(page, hidden=True):
    """Playwright keeps every tab in sight. A hidden one is also told of no video frames."""
    page.evaluate(
        """(hidden) => {
          Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
          const video = document.querySelector("video");
          if (hidden) video.requestVideoFrameCallback = () => {};
          else delete video.requestVideoFrameCallback;
          document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )
