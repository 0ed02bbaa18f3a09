"""The photo library through the API, and then in the browser."""

import base64
import io
import os
import threading
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from PIL import ExifTags, Image
from pillow_heif import HeifImageFile
from playwright.sync_api import expect

import showtell
from showtell.core.threads import has_one_core
from showtell.web.jobs import Jobs
from showtell.web.photos import searcher
from testbed.chromium import press
from testbed.clips import card, is_card, write_video
from testbed.colours import GREEN, LEFT, RED, RIGHT, ColourDetector, picture
from testbed.web import PATIENCE, until
from tests.web.gestures import Picture, can_be_clicked, hide, name_it, place_of, says

PINK, FADED = (215, 48, 48), (195, 45, 45)
"""A look-alike that passes for the red mug, and a near miss."""
MARKUP = "<b>a&b.png" if os.name == "posix" else "a&b.png"
PHOTOS = {  # Newest first, 20 days apart.
    "red0.png": (RED,),
    MARKUP: (RED, GREEN),
    "pink0.png": (PINK,),
    "pink1.png": (PINK,),
    "pink2.png": (PINK,),
    "red1.png": (None, RED),
    "faded.png": (FADED,),
    "green.png": (GREEN,),
}
MUGS = list(PHOTOS)[:6]


@pytest.fixture
def folder(quick, tmp_path):
    (folder := tmp_path / "private" / "holiday").mkdir(parents=True)
    for seed, (name, colours) in enumerate(PHOTOS.items()):
        Image.fromarray(picture(*colours, seed=seed + 1)).save(folder / name)
        taken = (datetime(2024, 6, 25, 12) - timedelta(20 * seed)).timestamp()
        os.utime(folder / name, (taken, taken))
    quick.memory.index(folder)
    return folder


def search(api, name="mug"):
    return api.post("photos/search", params={"name": name}).raise_for_status().json()


def settle(api, name="mug"):
    return until(lambda: not (state := search(api, name))["is_searching"] and state)


def tiles(api, **query):
    groups = api.get("photos", params=query).raise_for_status().json()["groups"]
    ids = [photo for group in groups for photo, _ in group["photos"]]
    shown = api.get("photos/thumbnails", params={**query, "id": ids}).json() if ids else []
    return {one["file"]: one for one in shown}


def pixels(url):
    return np.array(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))))


def corrections(memory):
    lessons = (lesson for one in memory.objects() for lesson in memory.lessons(one.name))
    return len({lesson.id for lesson in lessons if lesson.kind == "correction"})


@pytest.fixture
def turnstile(monkeypatch):
    """Each photo's search waits for a `release`."""
    find, gate = ColourDetector.find, threading.Semaphore(0)

    def held(self, frame):
        gate.acquire(timeout=PATIENCE)
        return find(self, frame)

    monkeypatch.setattr(ColourDetector, "find", held)
    yield gate
    gate.release(1000)


def test_listing_by_date_has_the_hits_and_by_doubt_the_near_misses_too(quick, folder):
    before = sorted(folder.parent.rglob("*"))
    assert list(tiles(quick)) == list(PHOTOS)
    settle(quick)
    listing = quick.get("photos", params={"name": "mug"}).json()
    assert [group["key"] for group in listing["groups"]] == [f"2024-0{n}" for n in (6, 5, 4, 3)]
    assert not quick.get("photos", params={"name": "mug", "unless": listing["stamp"]}).json()[
        "groups"
    ]
    shown = tiles(quick, name="mug")
    assert list(shown) == MUGS
    for one in shown["red0.png"], shown["red1.png"]:  # Each is cut round its own side.
        square = pixels(one["picture"])
        x, y = np.multiply(showtell.Box(*one["box"]).centre, len(square)).astype(int)
        assert np.abs(square[y, x] - np.array(RED)).max() < 20
    doubts = tiles(quick, name="mug", order="doubt")
    assert doubts["faded.png"]["standing"] == "maybe"
    assert set(list(doubts)[-3:]) == {"red0.png", "red1.png", MARKUP}
    assert sorted(folder.parent.rglob("*")) == before


def test_answers_are_saved_whole_or_not_at_all_and_no_reply_tells_a_path(quick, folder):
    settle(quick)
    ids = {name: one["id"] for name, one in tiles(quick).items()}

    def answer(*names, **said):
        body = {"photos": [ids[name] for name in names], "answer": "no", **said}
        return quick.post("photos/answers", params={"name": "mug"}, json=body)

    (folder / "pink1.png").unlink()
    (folder / "pink2.png").write_bytes(b"no picture")
    for bad, words in ("pink1.png", "moved or deleted"), ("pink2.png", "pink2"), ("green.png", ""):
        refusal = answer("pink0.png", bad)
        assert refusal.status_code == 422
        assert words in refusal.text
        assert "private" not in refusal.text + quick.get(f"photos/{ids[bad]}").text
    assert answer("pink0.png", **{"is": ""}).status_code == 422
    assert corrections(quick.memory) == 0
    assert quick.get("photos/folders").json() == [
        {"name": "holiday", "photos": 8, "is_away": False, "is_unfinished": False}
    ]
    assert quick.get("photos/99").status_code == quick.get(f"photos/{2**70}").status_code == 404
    lessons = answer("pink0.png", "red0.png").json()["lessons"]
    assert not {"pink0.png", "red0.png"} & tiles(quick, name="mug").keys()
    quick.post("photos/undo", json={"lessons": lessons}).raise_for_status()
    assert list(tiles(quick, name="mug")) == MUGS


def test_search_that_cannot_finish_says_why_and_is_not_run_over_and_over(quick, folder):
    (folder / "red1.png").unlink()
    assert "moved or changed" in settle(quick)["detail"]
    jobs = quick.get("jobs").json()
    assert not search(quick)["is_searching"]
    assert quick.get("jobs").json() == jobs


def test_one_search_serves_all_takes_turns_and_stops_when_nobody_asks(
    quick, folder, turnstile, monkeypatch
):
    monkeypatch.setattr(searcher, "PATIENCE_SECONDS", PATIENCE)
    monkeypatch.setattr(searcher, "TURN_SECONDS", PATIENCE)
    first = search(quick)["job"]
    assert search(quick)["job"] == first
    waiting = search(quick, "cap")
    assert (waiting["is_searching"], waiting["job"]) == (True, None)
    monkeypatch.setattr(searcher, "PATIENCE_SECONDS", 0)
    turnstile.release(1000)
    report = until(lambda: (r := quick.get(f"jobs/{first}").json())["state"] != "running" and r)
    assert report["error"] == "CancelledError"
    assert not quick.memory.library.is_settled("mug")
    monkeypatch.setattr(searcher, "PATIENCE_SECONDS", PATIENCE)
    settle(quick, "cap")
    settle(quick)
    assert list(tiles(quick, name="mug")) == MUGS
    assert len(quick.get("jobs").json()) == 1


def test_search_rests_while_a_click_is_being_answered(quick, folder, hold, monkeypatch):
    naps = []
    monkeypatch.setattr(searcher, "_LONGEST_REST", PATIENCE)
    monkeypatch.setattr(searcher, "sleep", lambda time: naps.append(threading.Event().wait(time)))
    gate, photo = hold("outline"), tiles(quick)["red0.png"]["id"]
    asked = {"json": {"point": LEFT.centre}}
    click = threading.Thread(target=quick.post, args=[f"photos/{photo}/outline"], kwargs=asked)
    click.start()
    gate.reached.wait(PATIENCE)
    until(lambda: search(quick) and len(naps) > 3)
    assert not quick.memory.library.listing("mug")
    gate.go.set()
    click.join()
    settle(quick)
    assert list(tiles(quick, name="mug")) == MUGS


def test_search_keeps_to_one_core_and_rests_while_cameras_are_watched(quick, folder, monkeypatch):
    cores, naps, find = [], [], ColourDetector.find
    monkeypatch.setattr(searcher, "sleep", lambda time: naps.append(threading.Event().wait(time)))
    monkeypatch.setattr(ColourDetector, "find", lambda *a: cores.append(has_one_core()) or find(*a))
    with closing(Jobs(str)) as jobs:
        own = searcher.Searcher(quick.memory, jobs, lambda: True, lambda: False)
        until(lambda: not own.wait_for(quick.memory.objects()[0]).is_searching)
    assert cores == [True] * len(PHOTOS)
    assert len(naps) >= len(PHOTOS) / 2


def test_heic_thumbnail_is_upright_and_comes_from_the_copy_in_the_file(quick, folder, monkeypatch):
    stored = Image.fromarray(np.rot90(card(480, 640)))
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    stored.save(folder / "phone.HEIC", exif=exif.tobytes(), thumbnails=[320])
    quick.memory.index()
    sizes, load = set(), HeifImageFile.load
    monkeypatch.setattr(HeifImageFile, "load", lambda image: sizes.add(image.size) or load(image))
    assert is_card(pixels(tiles(quick)["phone.HEIC"]["picture"]))
    assert sizes == {(240, 320)}


def test_videos_hit_opens_and_is_corrected_at_its_frame(quick, folder):
    write_video(
        folder / "walk.mp4", [picture(GREEN)] * 40 + [picture(RED, GREEN)] * 40, codec="mpeg4"
    )
    quick.memory.index()
    settle(quick)
    tile = tiles(quick, name="mug")["walk.mp4"]
    opened = quick.get(f"photos/{tile['id']}", params={"name": "mug"}).json()
    assert opened["still"]["time"] == tile["time"] >= 4
    assert pixels(opened["still"]["picture"])[24, 18].argmax() == 0
    at, said = {"frame": opened["frame"]}, {"point": RIGHT.centre, "is": "ball"}
    quick.post(f"photos/{tile['id']}/corrections", params=at, json=said).raise_for_status()
    assert tiles(quick, name="ball")["walk.mp4"]["time"] == tile["time"]


@pytest.fixture
def phone(browser, quick, folder):
    options = {"is_mobile": True, "has_touch": True, "reduced_motion": "reduce"}
    with browser.browser.new_context(viewport={"width": 390, "height": 844}, **options) as context:
        faults = []
        context.on("weberror", faults.append)
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        page.goto(quick.link)
        yield page
    assert not faults


def shows(page, names):
    expect(page.locator("#photo-grid .file")).to_have_text(list(names))


def tile(page, name):
    return page.locator("[role=option]").filter(has_text=name)


def selected(page, *names):
    expect(page.locator("[aria-selected=true] .file")).to_have_text(list(names))


def choose(page, name):
    press(page.locator("#photo-things"), name)
    return page


@pytest.mark.slow
def test_page_names_the_command_until_there_is_an_index_and_then_fills_as_it_searches(
    tab, quick, request
):
    page = tab("photos", (1200, 800))
    says(page, "showtell index", "#no-library")
    assert quick.memory.library.folders() == []
    request.getfixturevalue("folder")
    shows(page, PHOTOS)
    turnstile = request.getfixturevalue("turnstile")
    says(choose(page, "mug"), 'Looking for "mug"', "#no-photos")
    turnstile.release(4)
    expect(page.locator("#photo-grid img").first).to_be_visible()
    says(page, "searching…", "#photos-count")
    hide(page)
    choose(page, "All photos")
    turnstile.release(1000)
    until(lambda: page.wait_for_timeout(20) or quick.get("jobs").json()[0]["state"] != "running")
    hide(page, False)
    shows(choose(page, "mug"), MUGS)
    expect(page.locator("#photos-count")).to_have_text("6 photos")
    quick.memory.rename("mug", "cup")
    says(page, "cup", "#photos-title")
    page.reload()
    shows(page, MUGS)
    quick.memory.forget("cup")
    shows(page, PHOTOS)


@pytest.mark.slow
def test_finger_holds_and_drags_to_select_and_a_name_moves_those_and_their_likes(phone, quick):
    shows(choose(phone, "mug"), MUGS)
    expect(phone.locator("#photos-count")).to_have_text("6 photos")
    fingers = phone.context.new_cdp_session(phone)

    def touch(kind, *names):
        points = [dict(zip("xy", place_of(tile(phone, n)).centre, strict=True)) for n in names]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    touch("touchStart", MARKUP)
    selected(phone, MARKUP)
    touch("touchMove", "pink0")
    touch("touchMove", "pink1")
    touch("touchEnd")
    selected(phone, MARKUP, "pink0.png", "pink1.png")
    tile(phone, MARKUP).tap()
    selected(phone, "pink0.png", "pink1.png")
    assert all(map(can_be_clicked, phone.locator("#selected-buttons button").all()))
    phone.get_by_role("button", name="This is…").tap()
    phone.keyboard.type("jug\n")
    says(phone, 'Those 2 photos are "jug"')
    shows(phone, ["red0.png", MARKUP, "red1.png"])
    press(phone, "Undo")
    shows(phone, MUGS)
    assert (quick.names(), corrections(quick.memory)) == (["mug", "cap"], 0)


@pytest.mark.slow
def test_mouse_and_keys_select_and_a_refused_answer_brings_the_photos_back(tab, quick, folder):
    page = choose(tab("photos"), "mug")
    shows(page, MUGS)
    tile(page, MARKUP).click(modifiers=["Control"])
    tile(page, "pink1").click(modifiers=["Shift"])
    selected(page, MARKUP, "pink0.png", "pink1.png")
    for key in "Escape", "End", "ArrowLeft", "Shift+ArrowLeft", "Home", "Space":
        page.keyboard.press(key)
    selected(page, "red0.png", "pink1.png", "pink2.png")
    (folder / "pink2.png").rename(aside := folder.parent / "pink2.png")
    page.keyboard.press("n")
    says(page, "pink2.png has been moved or deleted. Nothing was saved.")
    selected(page, "red0.png", "pink1.png", "pink2.png")
    aside.rename(folder / "pink2.png")
    page.keyboard.press("n")
    says(page, 'Those 3 photos are not "mug"')
    shows(page, [MARKUP, "pink0.png", "red1.png"])
    press(page, "By doubt")
    tile(page, "faded").filter(has_text="Maybe").click()
    press(page.locator("#photo"), "Confirm")
    says(page, 'That is "mug"')
    page.go_back()
    expect(page.locator("[role=option]").last).to_contain_text("Confirmedfaded.png")
    assert corrections(quick.memory) == 4


@pytest.mark.slow
def test_denied_photos_have_a_grid_from_which_their_answers_are_taken_back(phone, quick):
    settle(quick)
    ids = {name: one["id"] for name, one in tiles(quick).items()}
    quick.memory.library.answer("mug", {ids["pink0.png"]: "jug", ids["red1.png"]: False})
    assert quick.get("photos", params={"order": "denied"}).status_code == 422
    press(choose(phone, "mug"), "Denied")
    shows(phone, ["pink0.png", "red1.png"])
    tile(phone, "red1").tap()
    says(phone, "denied", "#photo-facts")
    expect(phone.locator("#photo footer button:visible")).to_have_text(["Teach", "Take back"])
    press(phone.locator("#photo"), "Take back")
    says(phone, 'That photo is searched for "mug" again')
    shows(phone, ["pink0.png"])
    press(phone, "Select")
    tile(phone, "pink0").tap()
    expect(phone.locator("#photos-selected .verdicts button:visible")).to_have_count(1)
    press(phone.locator("#photos-selected"), "Take back")
    says(phone, 'Nothing else showed "jug"')
    says(phone, "Nothing has been denied", "#no-photos")
    press(phone, "By date")
    shows(phone, MUGS)
    assert corrections(quick.memory) == 0


@pytest.mark.slow
def test_thing_named_in_any_photo_brings_its_other_photos(phone, folder):
    tile(phone, "red0").tap()
    says(phone, "red0.png", "#photo-title")
    opened = Picture(phone, "#photo")
    opened.touch((56, 4), (40, 4), (20, 4))
    says(phone, MARKUP, "#photo-title")
    phone.touchscreen.tap(*opened.on_screen(RIGHT.centre))
    Picture(phone, "#correction").shows(RIGHT)
    name_it(phone, "ball")
    says(phone, "ball", "#photos-title")
    shows(phone, [MARKUP, "green.png"])
    (folder / "green.png").unlink()
    tile(phone, "green").tap()
    says(phone, "green.png has been moved or deleted", "#photo-trouble")
    press(phone, "Close")
    folder.rename(folder.with_name("unplugged"))
    says(phone, 'The folder "holiday" is not there', "#photos-note")
    expect(tile(phone, MARKUP)).to_contain_text("Its disk is unplugged")


@pytest.mark.slow
def test_of_5000_hits_only_those_near_the_screen_exist_and_arrivals_move_none(
    phone, quick, monkeypatch
):
    settle(quick)
    library = type(quick.memory.library)
    hit, now = quick.memory.library.listing("mug")[0], datetime(2024, 6, 1, tzinfo=UTC)
    many = [replace(hit, id=n + 100, taken=now - timedelta(n / 5)) for n in range(5020)]
    listed, fetched = many[20:], []
    monkeypatch.setattr(library, "listing", lambda *_: list(listed))
    monkeypatch.setattr(library, "revision", property(lambda _: str(len(listed))))
    phone.on("request", lambda request: fetched.extend(request.url.split("&id=")[1:]))
    says(choose(phone, "mug"), "5,000 photos", "#photos-count")
    phone.get_by_label("Go to a month").select_option("January 2023")
    heading = phone.locator("#photo-grid h3", has_text="January 2023")
    expect(heading).to_be_in_viewport()
    expect(phone.locator("#photo-grid .file:empty")).to_have_count(0)
    before = place_of(heading)
    listed[:0] = many[:20]
    says(phone, "5,020 photos", "#photos-count")
    assert place_of(heading) == pytest.approx(before, abs=1)
    phone.locator("#photo-grid").press("End")
    expect(phone.locator(f"#photo-{many[-1].id}")).to_be_in_viewport(ratio=1)
    assert phone.locator("[role=option]").count() < 50
    assert len(fetched) < 200
