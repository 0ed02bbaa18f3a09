"""Near misses on the page, with the stand-in engine."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from testbed.chromium import press
from testbed.colours import GREEN, LEFT, ColourDetector, picture
from testbed.web import jpeg
from tests.web.gestures import drop

pytestmark = pytest.mark.slow

WHY = "other colours: teach it in this light"


@pytest.fixture(autouse=True)
def green_is_nearly_the_mug(monkeypatch):
    def find(self, frame):
        seen = self.name_box(frame, LEFT)
        return [seen if seen.score > 0.5 else replace(seen, name="mug", score=0.3, shortfall=WHY)]

    monkeypatch.setattr(ColourDetector, "find", find)


def test_low_threshold_gives_the_shortfall(quick):
    [weak] = quick.post("find?threshold=0", content=jpeg(picture(GREEN))).json()["detections"]
    assert weak["shortfall"] == WHY


@pytest.mark.parametrize("where", ["dropped", "live"])
def test_near_miss_is_explained_and_leads_to_its_correction(tab, where):
    page = tab()
    if where == "live":
        press(page, "Turn on the camera")
    else:
        drop(page, photo=jpeg(picture(GREEN)))
        press(page, "Search it")
    line = page.locator(f"#{where}-near-misses button")
    expect(line).to_have_text(re.compile(rf"Maybe “.mug.” \({WHY}\)"))
    expect(page.locator(f"#{where} .box")).to_have_count(0)
    line.click()
    press(page, "Yes, that's right")
    expect(page.locator(f"#{where} .box")).to_have_text("mug")
    expect(line).to_have_count(0)
