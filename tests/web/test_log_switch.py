"""The history that a browser's own camera keeps."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed

from testbed.chromium import press
from testbed.colours import GREEN, picture
from testbed.memories import sql
from testbed.web import serving, until
from tests.web.gestures import hide, says

pytestmark = pytest.mark.slow


def sockets_of(page):
    """The address of each socket that it opens from now on."""
    addresses = []
    page.on("websocket", lambda socket: addresses.append(socket.url))
    return addresses


def switched_on(page):
    press(page, "Turn on the camera")
    expect(page.locator("#camera-controls")).to_be_visible()
    page.get_by_role("switch").check()
    return page


def test_room_counts_once_typed_and_the_switch_holds_for_every_tab(quick, tab):
    quick.memory.teach("leaf", picture(GREEN))
    watching, other = switched_on(tab()), tab()
    sockets = sockets_of(watching)
    expect(other.get_by_role("switch")).to_be_checked()
    other.get_by_label("Where this camera is").press_sequentially("hall")  # Its camera is off.
    until(lambda: [stay for stay in quick.memory.where("leaf") if stay.place == "hall"])
    assert {stay.place for stay in quick.memory.where("leaf")} <= {None, "hall"}
    other.get_by_role("switch").uncheck()
    expect(watching.get_by_role("switch")).not_to_be_checked()
    until(lambda: not any(stay.status == "in view" for stay in quick.memory.where("leaf")))
    until(lambda: watching.wait_for_timeout(50) or "log=true" not in sockets[-1])


def test_another_memory_on_the_same_port_is_not_logged_into(browser, engine, tmp_path):
    with browser.new_page() as page:
        with serving(tmp_path / "first.db") as first:
            page.goto(first.link)
            page.get_by_role("switch").check()
            identity = first.get("status").json()["memory"]
        with serving(tmp_path / "b.db", port=urlsplit(first.link).port, token=first.token) as api:
            api.memory.teach("leaf", picture(GREEN))
            expect(page.locator("#in-view")).to_contain_text("leaf")
            expect(page.get_by_role("switch")).not_to_be_checked()
            with api.socket(f"log=true&memory={identity}") as late, pytest.raises(ConnectionClosed):
                late.recv()
            page.goto("about:blank")
        assert sql(tmp_path / "b.db", "SELECT * FROM stays") == []


def test_hidden_tab_logs_on_and_owns_up_if_its_camera_was_stopped(quick, tab):
    page = switched_on(tab())
    hide(page)
    quick.memory.teach("leaf", picture(GREEN))
    until(lambda: quick.memory.where("leaf"))
    expect(page.locator("#log-gap")).to_be_hidden()
    page.evaluate("document.querySelector('video').pause()")  # As a phone does.
    page.evaluate("() => { const now = Date.now; Date.now = () => now() + 600e3; }")
    page.evaluate("document.querySelector('video').play()")
    hide(page, False)
    says(page, "Nothing was remembered from", "#log-gap")
