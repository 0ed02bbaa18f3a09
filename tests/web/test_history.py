"""The history, through the API and on the page."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from testbed.chromium import press
from testbed.colours import GREEN, LEFT, RED, picture
from testbed.memories import log, sighting
from testbed.web import jpeg, until
from tests.web.test_live import trade


def test_socket_logs_only_when_asked_and_the_routes_answer_from_that(quick):
    for query in "", "log=true&place=hallway":
        assert quick.get("where").json() == quick.get("history").json() == []
        with quick.socket(query) as socket:
            until(lambda socket=socket: trade(socket, jpeg(picture(RED)))["detections"])
    [last] = until(lambda: quick.get("where", params={"name": "mug"}).json())
    assert (last["place"], last["box"], last["present"]) == ("hallway", list(LEFT), True)
    [event] = quick.get("history", params={"name": "mug", "since": "2020-01-01T00:00Z"}).json()
    assert (event["event"], event["stay"]) == ("appeared", last["stay"])
    assert Image.open(io.BytesIO(quick.get(f"history/{last['stay']}").content)).size == (64, 48)
    assert quick.get("history", params={"since": "2999-01-01T00:00Z"}).json() == []


def test_erasing_takes_only_what_is_named(quick):
    log(quick.memory, sighting("mug"), sighting("cap", source="porch"))
    assert quick.delete("history", params={"name": "mug"}).status_code == 422
    assert quick.delete("object/history", params={"name": "cat"}).status_code == 404
    quick.delete("object/history", params={"name": "mug"}).raise_for_status()
    [last] = quick.get("where").json()
    assert last["name"] == "cap"
    quick.delete("history").raise_for_status()
    assert quick.get(f"history/{last['stay']}").status_code == 404
    assert quick.get(f"history/{10**30}").status_code == 422


@pytest.mark.slow
def test_switch_keeps_a_history_that_the_objects_page_shows_and_erases(quick, tab):
    quick.memory.teach("leaf", picture(GREEN))
    page = tab()
    press(page, "Turn on the camera")
    expect(page.locator("#in-view")).to_contain_text("leaf")
    expect(page.get_by_role("switch")).not_to_be_checked()
    assert quick.memory.where("leaf") == []
    press(page, "Turn off")
    page.get_by_role("switch").check()
    page.get_by_label("Where this camera is").fill("<b>hall")
    page.reload()
    press(page, "Turn on the camera")
    until(lambda: quick.memory.where("leaf"))
    page.get_by_role("link", name="Objects").click()
    card = page.locator("#gallery").get_by_role("button", name="leaf")
    expect(card).to_contain_text("<b>hallLast seen today")
    expect(card.locator(".last-seen img")).to_have_js_property("naturalWidth", 64)
    expect(page.locator(".last-seen")).to_have_count(1)
    page.evaluate("localStorage.clear()")
    card.click()
    expect(page.locator("#seen-events")).to_contain_text("Appeared · <b>hall")
    press(page, "Erase its history")
    press(page, "Erase")
    expect(page.locator("#seen")).to_be_hidden()
    expect(page.locator(".last-seen")).to_have_count(0)
    assert quick.memory.where("leaf") == []
