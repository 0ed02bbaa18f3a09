"""Back, the keyboard's focus, and what is in sight on a phone."""

import pytest
from playwright.sync_api import expect

from showtell import Discovered, Thing
from testbed.chromium import press
from testbed.colours import GREEN
from testbed.memories import save, shot
from testbed.web import until
from tests.web.gestures import can_be_clicked, drop, manage, place_of, says, searched

pytestmark = pytest.mark.slow

PHONES = [(320, 480), (375, 553), (390, 664), (412, 780), (667, 331), (844, 340)]


def test_back_closes_one_dialog_at_a_time_and_only_then_changes_the_page(tab):
    page = tab()
    page.get_by_role("link", name="Objects").click()
    press(manage(page, "mug"), "Forget it")
    for left in 1, 0:
        page.go_back()
        expect(page.locator("dialog[open]")).to_have_count(left)
        expect(page.locator("#gallery")).to_be_visible()
    press(manage(page, "mug"), "Close")
    page.go_back()
    expect(page.locator("#teach")).to_be_visible()
    searched(page).evaluate("location.hash = 'discover'")
    expect(page.locator("dialog[open]")).to_have_count(0)


def test_focus_goes_to_a_neighbour_after_keep_and_forget(tab, path):
    save(path, [shot("thing-1", GREEN), shot("thing-2", GREEN, 1)], named=False)
    page = tab("discover")
    page.get_by_label("Name for thing-1").fill("ball")
    press(page.locator("#unnamed li").first, "Keep")
    expect(page.get_by_label("Name for thing-2")).to_be_focused()
    page.keyboard.type("pen\n")
    expect(page.locator(".workspace h2:focus")).to_be_visible()
    page.get_by_role("link", name="Objects").click()
    for name, neighbour in ("mug", "cap"), ("pen", "ball"):
        press(manage(page, name), "Forget it")
        press(page, "Forget")
        expect(page.locator("#gallery button", has_text=neighbour)).to_be_focused()


def test_focus_stays_in_the_dialog_after_undo(tab):
    page = searched(tab())
    page.locator("#dropped .box", has_text="mug").click()
    press(page, "No, it's nothing I taught")
    says(page, 'That is not "mug"')
    press(page, "Undo")
    says(page, "Undone.")
    expect(page.locator("#dropped-body")).to_be_visible()
    expect(page.locator("#dropped :focus")).to_be_visible()


@pytest.mark.parametrize("size", PHONES, ids=str)
def test_teach_and_a_discoverys_cancel_and_result_are_in_sight_on_a_phone(
    tab, quick, path, monkeypatch, size
):
    def discover(source, cancel, progress):
        until(cancel)
        save(path, [shot(f"thing-{n}", GREEN, n) for n in range(5)], named=False)
        return Discovered("clip", [Thing(f"thing-{n}", True, 1, 1) for n in range(5)], 1, [], None)

    monkeypatch.setattr(quick.memory, "discover", discover)
    page = tab(size=size)
    assert can_be_clicked(page.locator("#teach"))
    page.locator("#camera-on").dispatch_event("click")
    expect(page.locator("#camera-controls")).to_be_visible()
    assert can_be_clicked(page.locator("#teach"))
    press(page, "Turn off")
    page.get_by_role("link", name="Discover").click()
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator("#look-around")).to_be_visible()
    assert can_be_clicked(page.locator("#look-around"))
    drop(page)
    until(lambda: page.wait_for_timeout(50) or quick.get("jobs").json())
    assert can_be_clicked(page.locator("#discover-cancel"))
    press(page, "Cancel")
    says(page, "Found 5 new things", "#discover-note")
    assert can_be_clicked(page.locator("#discover-note"))


def test_locked_page_is_readable_on_a_phone_and_takes_the_token(browser, quick):
    phone = browser.browser.new_context(viewport={"width": 390, "height": 664}, is_mobile=True)
    with phone:
        page = phone.new_page()
        assert page.goto(quick.page).status == 401
        words = page.get_by_text("Open the link")
        assert place_of(words).x1 <= page.evaluate("innerWidth") == 390
        expect(words).to_have_css("font-size", "18px")
        page.get_by_role("textbox").fill(quick.token)
        press(page, "Open")
        expect(page.locator("#teach")).to_be_visible()


def test_socket_that_is_refused_while_the_page_loads_is_blamed_on_the_certificate(tab):
    page = tab()
    page.evaluate(
        """() => {
          const Real = WebSocket;
          window.WebSocket = function (url) { return new Real(`${url}`.replace("live", "none")); };
        }"""
    )
    press(page, "Turn on the camera")
    says(page, "install and trust the certificate", "#live-note")
