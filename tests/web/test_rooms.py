"""The cameras that the server watches, through the API and on a phone."""

import base64
import io
import re
from contextlib import ExitStack

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from showtell import Areas, Box, CameraSettings
from showtell.engines import registry
from showtell.web import pictures
from testbed.chromium import press
from testbed.colours import GREEN, RED, picture, region
from testbed.servers import LoopbackCamera
from testbed.web import PaintSegmenter, serving, until
from tests.web.gestures import Picture, hide, name_it, place_of, says

SIZE = 1600, 1000
KEYS, TWIN = Box(1100, 600, 1132, 624), Box(200, 200, 232, 224)
COUNT_ASKING = """() => {
  const real = fetch;
  window.asked = 0;
  window.fetch = (url, options) => ((asked += url.includes("api/cameras")), real(url, options));
}"""


def wide_room():
    """The mug where the stand-in engine looks, and two small green things far apart."""
    pixels = np.full((*SIZE[::-1], 3), 120, np.uint8)
    pixels[500:, :900] = 60
    pixels[:48, :64] = picture(RED)
    pixels[region(KEYS)] = pixels[region(TWIN)] = GREEN
    return pixels


@pytest.fixture
def home(path, engine, monkeypatch):
    """Starts a server with a camera for each picture. One with None refuses the login."""
    monkeypatch.delenv("http_proxy", raising=False)
    parts = registry.EngineParts(engine, PaintSegmenter)
    monkeypatch.setitem(registry._LOADERS, "patches", lambda _: parts)

    def started(only=None, log=False, **rooms):
        cameras = {}
        for name, pixels in rooms.items():
            camera = stack.enter_context(LoopbackCamera(picture() if pixels is None else pixels, 4))
            camera.status, cameras[name] = 401 if pixels is None else 200, camera
        addresses = {name: CameraSettings(one.address, only=only) for name, one in cameras.items()}
        api = stack.enter_context(serving(path, cameras=addresses, log=log))
        api.memory.teach("mug", picture(RED))
        until(lambda: all(one.health.state != "connecting" for one in api.cameras.values()))
        api.sources = cameras
        return api

    with ExitStack() as stack:
        yield started


@pytest.fixture
def phone(browser):
    size = {"width": 390, "height": 664}
    options = {"has_touch": True, "is_mobile": True, "reduced_motion": "reduce"}
    with browser.browser.new_context(viewport=size, **options) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda fault: faults.append(fault))
        yield page
    assert not faults


def in_room(page, api):
    page.goto(f"{api.link}#rooms")
    page.locator(".room").first.click()
    expect(page.locator("#room-teach")).to_be_enabled()
    return Picture(page, "#room", SIZE[0])


def colour_of(locator):
    """On the screen, whatever lies over it."""
    return np.median(Image.open(io.BytesIO(locator.screenshot())), axis=(0, 1))


def is_near(box, expected):
    return Box(*box).iou(Box(*expected)) > 0.9


def test_pictures_are_made_only_when_asked_for_and_no_address_is_given_out(home, monkeypatch):
    made, still = [], pictures.still
    monkeypatch.setattr(pictures, "still", lambda *given: made.append(given) or still(*given))
    api = home(hall=wide_room(), shed=None)
    hall, shed = (answer := api.get("cameras")).json()
    assert (hall["state"], hall["picture"], shed["state"], made) == ("live", None, "refused", [])
    assert shed["detail"]
    assert not any(part in answer.text for part in ("127.0.0.1", "secret", "http"))
    for asked, size in ("small", (640, 400)), ("full", SIZE):
        hall, shed = api.get("cameras", params={asked: ["hall", "shed"]}).json()
        data = base64.b64decode(hall["picture"].split(",")[1])
        assert (Image.open(io.BytesIO(data)).size, shed["picture"]) == (size, None)


def test_picture_is_sent_again_only_once_it_has_changed(home):
    api = home(hall=picture(RED))

    def look(**query):
        return api.get("cameras", params={"small": "hall", **query}).json()[0]

    until(lambda: look(unless=look()["stamp"])["picture"] is None)
    before = look()
    api.sources["hall"].show(picture(GREEN))
    until(lambda: look(unless=before["stamp"])["picture"] not in (None, before["picture"]))


def test_wrong_areas_are_refused_and_the_old_ones_stay(home):
    api = home(hall=picture(RED), shed=None)

    def put(*zones, name="hall", ignored=(), **query):
        asked = {"zones": [{"name": n, "box": box} for n, box in zones], "ignored": ignored}
        return api.put("camera/areas", params={"name": name, **query}, json=asked)

    before = api.get("cameras").json()[0]["areas"]["revision"]
    put(("shelf", (0, 0, 30, 99)), revision=before).raise_for_status()
    box = 0, 0, 9, 9
    for refusal, status, words in [
        (put(("far", (70, 0, 90, 9))), 422, "outside the picture, which is 64x48"),
        (put(ignored=[(-9, -9, -1, -1)]), 422, "outside the picture"),
        (put(("flat", (9, 0, 9, 9))), 422, "x0 < x1"),
        (put(("a", box), ("a", box)), 422, "same name"),
        (put(("late", box), revision=before), 409, "changed elsewhere"),
        (put(("a", box), name="shed"), 422, "No picture is coming"),
        (put(("a", box), name=api.sources["hall"].address), 404, "no camera of that name"),
    ]:
        assert (refusal.status_code, words in refusal.json()["detail"]) == (status, True)
    assert api.memory.areas("hall") == Areas((64, 48), {"shelf": (0, 0, 30, 48)})


@pytest.mark.slow
def test_more_cameras_than_connections_are_all_live_and_only_those_in_sight_are_asked_for(
    home, phone
):
    api = home(**{f"<i>{n}": picture(RED if n == 7 else None) for n in range(8)}, shed=None)
    asked = []
    phone.on("request", lambda request: "api/cameras" in request.url and asked.append(request.url))
    phone.goto(api.link)
    expect(phone.locator(".whereabout")).to_contain_text("mug<i>7There now")  # With no history.
    assert not asked
    phone.locator(".whereabout").tap()
    tiles = phone.locator(".room")
    expect(tiles.locator(".health")).to_have_text(["Live"] * 8 + ["Login refused"])
    expect(tiles.first.locator("img")).to_be_visible()
    assert max(url.count("small=") for url in asked) <= 3
    phone.set_viewport_size({"width": 1300, "height": 1300})
    expect(tiles.locator("img:visible")).to_have_count(8)
    expect(tiles.nth(7).locator(".box")).to_have_text("mug")

    api.sources["<i>7"].status = 503
    expect(tiles.nth(7)).to_contain_text("Down since")
    expect(tiles.nth(7).locator("img:visible, .box")).to_have_count(0)
    hide(phone)
    phone.evaluate(COUNT_ASKING)  # Playwright may yet tell of a request that was under way.
    phone.wait_for_timeout(600)
    assert phone.evaluate("asked") == 0
    hide(phone, False)
    until(lambda: phone.evaluate("asked"))
    phone.context.set_offline(True)
    expect(tiles.locator(".health")).to_have_text(["Out of reach"] * 9)
    expect(tiles.locator("img:visible")).to_have_count(0)
    phone.context.set_offline(False)
    expect(tiles.locator("img:visible")).to_have_count(7)


@pytest.mark.slow
def test_small_thing_is_pinched_to_and_taught_from_the_whole_picture(home, phone):
    api = home(hall=wide_room())
    room = in_room(phone, api)
    whole = place_of(room.frame).width
    room.pinch(KEYS.centre, 5)
    assert place_of(room.frame).width == pytest.approx(5 * whole, rel=0.05)
    x, y = room.on_screen(KEYS.centre)
    room.fingers([(x, y)], [(x - 30, y)], [(x - 60, y)])
    assert room.on_screen(KEYS.centre) == pytest.approx((x - 60, y), abs=2)
    expect(phone.locator("#correction")).to_be_hidden()
    phone.touchscreen.tap(*room.on_screen(KEYS.centre))
    Picture(phone, "#correction").shows(KEYS)  # Its twin is out of sight, and so left out.
    name_it(phone, "keys")
    [view] = api.memory.views("keys")
    assert is_near(view.box, KEYS)

    phone.mouse.move(x, y)
    phone.mouse.wheel(0, 2000)
    until(lambda: place_of(room.frame).width == whole)
    press(phone.locator("#room-finds"), "mug")
    says(phone, 'Is this "mug"?', "#correction-title")


@pytest.mark.slow
def test_areas_are_drawn_named_moved_and_deleted_with_a_finger(home, phone):
    api = home(hall=wide_room())
    room = in_room(phone, api)

    def zones_become(**boxes):
        def are_so():
            zones = areas.zones if (areas := api.memory.areas("hall")) else {}
            return zones.keys() == boxes.keys() and all(is_near(zones[n], boxes[n]) for n in zones)

        until(are_so)

    press(phone, "Zones")
    room.touch((200, 300), (500, 500), (1000, 800))
    phone.keyboard.type("table\n")
    zones_become(table=(200, 300, 1000, 800))
    room.touch((600, 500), (700, 550), (1500, 900))  # Further than there is room for.
    zones_become(table=(800, 500, 1600, 1000))
    room.touch((800, 500), (700, 400), (400, 200))
    zones_become(table=(400, 200, 1600, 1000))
    phone.touchscreen.tap(*room.on_screen((100, 800)))
    room.touch((600, 400), (700, 500), (1100, 800))  # Inside the other.
    phone.keyboard.type("table\n")
    says(phone, 'has a zone called "table" already', "#areas-note")
    phone.keyboard.type(" mat\n")
    both = {"table": (400, 200, 1600, 1000), "table mat": (600, 400, 1100, 800)}
    zones_become(**both)
    press(phone, "Delete table")
    zones_become(**{"table mat": both["table mat"]})
    press(phone, "Undo")
    zones_become(**both)

    press(phone, "Ignore")
    room.touch((500, 400), (200, 200), (-50, -50))
    until(lambda: [b for b in api.memory.areas("hall").ignored if is_near(b, (0, 0, 500, 400))])
    api.memory.set_areas("hall", Areas(SIZE, {"elsewhere": KEYS}))
    expect(phone.locator(".area")).to_have_text(["elsewhere"])


@pytest.mark.slow
def test_area_is_drawn_moved_resized_and_deleted_by_keyboard(home, phone):
    api = home(hall=wide_room())
    room = in_room(phone, api)
    press(phone, "Ignore")
    room.frame.focus()
    room.keys("PageUp", *["Shift+ArrowRight", "Shift+ArrowDown"] * 4, "Enter")
    until(lambda: (a := api.memory.areas("hall")) and is_near(a.ignored[0], (800, 500, 880, 550)))
    room.keys("ArrowLeft", "ArrowLeft", "Shift+ArrowDown")
    until(lambda: is_near(api.memory.areas("hall").ignored[0], (768, 500, 848, 560)))
    room.keys("Delete")
    until(lambda: api.memory.areas("hall") is None)


def test_room_says_when_its_camera_looks_for_only_some_names(home, phone):
    phone.goto(home(only=["mug", "Keys"], hall=picture(RED)).link + "#rooms")
    phone.locator(".room").tap()
    expect(phone.locator("#room-only")).to_contain_text(re.compile(r"mug.*Keys.*not taught yet"))


@pytest.mark.slow
def test_banner_hides_no_answer_and_no_dialog_hides_the_banner(home, phone):
    phone.goto(home(log=True, hall=picture(RED)).link)
    card, banner = phone.locator(".whereabout", has_text="hall"), phone.locator("#offline")
    expect(card).to_be_visible()
    phone.context.set_offline(True)
    expect(banner).to_be_visible()
    assert place_of(banner).y1 <= place_of(card).y0
    shown = colour_of(banner)
    card.tap()
    expect(phone.locator("#day")).to_be_visible()
    until(lambda: colour_of(banner) == pytest.approx(shown, abs=2))


@pytest.mark.slow
def test_nothing_passes_for_live_while_the_server_is_away_or_silent(home, phone):
    api = home(log=True, hall=picture(RED))
    held, is_silent = [], False
    phone.context.route("**/api/**", lambda one: held.append(one) if is_silent else one.continue_())
    phone.goto(api.link)
    card, span = phone.locator(".whereabout"), phone.locator("#day-stays small")
    card.filter(has_text="There now").tap()
    expect(span).to_contain_text("since")
    phone.context.set_offline(True)
    expect(card).to_contain_text("when last looked for")
    expect(span).not_to_contain_text("since")
    expect(phone.locator(".there")).to_have_count(0)
    phone.context.set_offline(False)
    expect(phone.locator(".there")).to_contain_text("There now")
    expect(span).to_contain_text("since")

    rooms = phone.context.new_page()
    rooms.goto(f"{api.link}#rooms")
    expect(rooms.locator(".room .health")).to_have_text("Live")
    is_silent = True  # As after a power cut, when no request fails for minutes.
    expect(card).to_contain_text("when last looked for")
    expect(rooms.locator(".room .health")).to_have_text("Out of reach")
    is_silent = False
    for request in held:
        request.continue_()
    expect(card).to_contain_text("There now")
    expect(rooms.locator(".room .health")).to_have_text("Live")
    phone.context.unroute_all(behavior="ignoreErrors")
