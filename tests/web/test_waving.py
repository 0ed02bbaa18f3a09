"""A thing that moves too fast for its box is still told of on the page."""

from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from showtell import Follower
from testbed.chromium import chromium, press
from testbed.web import serving, write_y4m_of

pytestmark = pytest.mark.slow

TIGER = Path(__file__).parents[3] / "shared/data/wave/teach/tiger.mp4"

NOTE_DENIALS = """() => {
  const note = document.getElementById("live-note");
  window.denials = 0;
  new MutationObserver(() => (denials += note.textContent.includes("Nothing it knows here")))
    .observe(note, { childList: true, characterData: true, subtree: true });
}"""
COUNT_ANSWERS = """
window.answers = 0;
window.WebSocket = class extends WebSocket {
  constructor(address) {
    super(address);
    this.addEventListener("message", () => answers++);
  }
};
"""


def denials_within(page, answers):
    """How often it says that it knows nothing here. It waits a moment before it would."""
    page.evaluate(NOTE_DENIALS)
    page.evaluate("answers = 0")
    page.wait_for_timeout(2000)
    page.wait_for_function("(enough) => answers > enough", arg=answers)
    expect(page.locator("#live-note")).to_be_hidden()
    return page.evaluate("denials")


@pytest.mark.skipif(not TIGER.exists(), reason="needs the trials' footage in ../shared")
def test_real_waved_thing_is_boxed_and_listed(tmp_path):
    with serving(tmp_path / "memory.db") as api:
        api.memory.teach("tiger", TIGER)
        with chromium(write_y4m_of(TIGER, tmp_path / "camera.y4m")) as page:
            page.add_init_script(COUNT_ANSWERS)
            page.goto(api.link)
            expect(page.locator("#live .box").first).to_have_text("tiger")
            expect(page.locator("#in-view")).to_contain_text("tiger")
            assert denials_within(page, answers=60) == 0


def test_name_whose_box_is_lost_stays_listed(tab, monkeypatch):
    push, unplaced = Follower.push, ["mug"]
    monkeypatch.setattr(
        Follower, "push", lambda *given: replace(push(*given), detections=[], unplaced=unplaced)
    )
    page = tab()
    page.evaluate(f"() => {{ {COUNT_ANSWERS} }}")
    press(page, "Turn on the camera")
    expect(page.locator("#in-view")).to_contain_text("mug")
    assert denials_within(page, answers=3) == 0
    expect(page.locator("#live .box")).to_have_count(0)
    unplaced = []
    expect(page.locator("#live-note")).to_have_text("Nothing it knows here")
    expect(page.locator("#in-view")).to_be_empty()
