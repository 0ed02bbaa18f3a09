"""The history, through the API and on the page."""

import io
import os
from time import time

import pytest
from PIL import Image
from playwright.sync_api import expect

from testbed.chromium import press
from testbed.colours import LEFT, RED, RIGHT, picture
from testbed.memories import log, sighting
from testbed.web import jpeg, until
from tests.web.gestures import lessons, says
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


def test_no_streams_address_is_given_out(quick):
    log(quick.memory, sighting("mug", source="rtsp://***@192.0.2.7/live"))
    answers = [quick.get(path).text for path in ("where", "history", "stays?name=mug")]
    assert all("a stream" in text and "192.0.2.7" not in text for text in answers)


def test_two_browsers_do_not_take_each_others_things_to_be_gone(quick):
    for device in "one", "other":
        with quick.socket(f"log=true&device={device}") as socket:
            until(lambda socket=socket: trade(socket, jpeg(picture(RED)))["detections"])
    until(lambda: len(quick.memory.where("mug")) == 2)


@pytest.mark.slow
def test_page_opens_on_teaching_until_there_is_a_history(quick, tab):
    expect(tab("").locator("#teach")).to_be_visible()
    log(quick.memory, sighting("mug"), place="<b>hall", zones={"shelf": LEFT})
    page = tab("")
    mug, cap = page.locator(".whereabout").all()
    expect(mug).to_contain_text("mug<b>hall, shelfStill there just now")
    expect(mug.locator("img").last).to_have_js_property("complete", True)
    expect(mug.locator("img").last).to_be_visible()
    expect(cap).to_have_text("capNot seen yet")
    expect(page.locator("#teach")).to_be_hidden()
    press(page, "Erase the whole history")
    press(page, "Erase")
    expect(mug.or_(cap).filter(has_text="Not seen yet")).to_have_count(2)
    says(page, "It has kept no history", "#where-note")


@pytest.mark.slow
def test_tap_shows_a_things_days_and_a_sighting_can_be_denied_and_brought_back(
    quick, tab, tmp_path
):
    log(quick.memory, sighting("mug", source="a"), place="hall")
    log(quick.memory, sighting("mug", box=RIGHT, source="b", seed=1), place="porch")
    Image.fromarray(picture(RED, seed=2)).save(photo := tmp_path / "old.png")
    os.utime(photo, (time() - 9 * 86400,) * 2)
    log(quick.memory, *quick.memory.watch(photo))
    page = tab("where", (390, 664))
    card = page.locator(".whereabout", has_text="mug")
    card.click()
    rows = page.locator("#day-stays b")
    expect(rows).to_have_text(["porch", "hall"])
    press(page, "An earlier day")
    expect(rows).to_have_text(["old.png"])
    press(page, "A later day")
    expect(rows).to_have_text(["porch", "hall"])

    press(page.locator("#day-stays li").first, "That's not it")
    says(page, 'That is not "mug"')
    expect(rows).to_have_text(["hall"])
    expect(card).to_contain_text("hall")
    assert [view.role for view in quick.memory.views("mug")].count("is not") == 1
    press(page, "Undo")
    expect(rows).to_have_text(["porch", "hall"])
    assert lessons(quick.memory)["mug"] == 1

    press(page, "Erase its history")
    press(page, "Erase")
    says(page, "It was not seen on this day", "#day-note")
    assert quick.memory.where("mug") == []
