"""Pointing at a thing: its outline is shown, can be shaped, and is what gets saved."""

import io
import threading

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from showtell import Box, Lesson, LessonError
from showtell.engines import footage_checks
from showtell.web import pictures
from testbed import colours
from testbed.chromium import press
from testbed.colours import BLUE, GREEN, LEFT, RED, RIGHT, picture, region
from testbed.memories import stored_shots
from testbed.web import PATIENCE, PaintSegmenter
from tests.web.gestures import Picture, can_be_clicked, drop, name_it, says

LABEL, BOTH = Box(14, 20, 22, 28), Box(8, 8, 56, 40)
ON_LEFT, ON_LABEL, ON_RIGHT, ON_WALL = (12, 12), (18, 24), (46, 24), (32, 44)


@pytest.fixture
def engine(engine, monkeypatch):
    monkeypatch.setattr(colours, "ColourSegmenter", PaintSegmenter)
    return engine


def png(pixels, scale=1):
    buffer = io.BytesIO()
    Image.fromarray(pixels.repeat(scale, 0).repeat(scale, 1)).save(buffer, "PNG")
    return buffer.getvalue()


def labelled(seed=0):
    """The red mug with a green label on it, and the blue cap."""
    pixels = picture(RED, BLUE, seed)
    pixels[region(LABEL)] = GREEN
    return pixels


def saved(path, name):
    views = [view for shot in stored_shots(path) for view in shot.views if view.name == name]
    assert views
    return views


def test_correction_saves_the_very_outline_even_inside_a_detection(quick, path):
    photo = picture(RED, BLUE)
    photo[22:26, 16:20] = GREEN
    assert "mug" in [one.name for one in quick.memory.find(photo)]
    upload = quick.upload(png(photo))
    shown = quick.post(f"uploads/{upload}/outline", json={"point": ON_LABEL}).json()
    assert (shown["box"], quick.names()) == ([16, 22, 20, 26], ["mug", "cap"])
    remark = {"upload": upload, "outline": shown["id"], "is": "spot"}
    for wrong in {"upload": quick.upload(png(photo))}, {"point": ON_LABEL}:
        assert quick.post("corrections", json=remark | wrong).status_code == 422
    assert quick.post("corrections", json=remark | {"outline": "old"}).status_code == 404
    assert quick.post("corrections", json=remark).json()["box"] == shown["box"]
    [view] = saved(path, "spot")
    assert np.array_equal(view.mask, (photo == GREEN).all(axis=2))


def test_large_photo_is_decoded_once_for_all_clicks_and_outlined_at_full_size(quick, monkeypatch):
    decoded, decode = [], pictures.first_frame
    monkeypatch.setattr(pictures, "first_frame", lambda path: decoded.append(path) or decode(path))
    route = f"uploads/{quick.upload(png(labelled(), 40))}/outline"
    left, label, right = (np.multiply(p, 40).tolist() for p in (ON_LEFT, ON_LABEL, ON_RIGHT))
    both = quick.post(route, json={"point": [left, right]}).json()
    assert (Box(*both["box"]), len(both["outline"])) == (BOTH.scaled(40, 40), 2)
    ring = quick.post(route, json={"box": LEFT.scaled(40, 40), "not_point": label}).json()
    corners = np.reshape(ring["holes"], (-1, 2))
    assert Box(*corners.min(0), *corners.max(0)).iou(LABEL.scaled(40, 40)) > 0.9
    assert len(decoded) == 1


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ({}, "Say where"),
        ({"point": ON_WALL}, "no thing at"),
        ({"not_point": ON_LEFT}, "needs a point on the thing"),
        ({"point": [ON_LEFT, (99, 1)]}, "outside"),
        ({"point": [1, 2, 3]}, "at most 2"),
        ({"point": [ON_LEFT] * 65}, "at most 64"),
    ],
)
def test_bad_place_is_told_what_is_wrong(quick, place, words):
    response = quick.post(f"uploads/{quick.upload(png(labelled()))}/outline", json=place)
    assert (response.status_code, words in response.json()["detail"]) == (422, True)


def test_every_route_takes_several_points_and_an_outline_leaves_the_draft_alone(quick):
    upload = quick.upload(png(labelled()))
    place = {"point": [ON_LEFT, ON_RIGHT], "not_point": [ON_RIGHT]}
    draft = quick.finish(quick.post("drafts", json={"uploads": [upload]} | place))
    assert Box(*draft["result"]["frames"][0]["box"]) == LEFT
    shown = quick.post(f"drafts/{draft['id']}/outline", json={"point": [ON_LEFT, ON_RIGHT]}).json()
    assert Box(*shown["box"]) == BOTH
    assert quick.get(f"jobs/{draft['id']}").json()["result"] == draft["result"]
    place = {"box": BOTH, "not_point": [ON_LEFT, ON_LABEL]}
    picked = quick.post(f"drafts/{draft['id']}/pick", json=place).json()
    corrected = quick.post("corrections", json={"upload": upload, "is": "hat"} | place).json()
    assert Box(*picked["frames"][0]["box"]) == Box(*corrected["box"]) == RIGHT


@pytest.mark.slow
def test_mouse_adds_takes_away_and_undoes_and_a_refusal_loses_nothing(tab, quick, path):
    page = tab()
    drop(page, photo=png(labelled(), 20))  # Larger than the copy that the page is given.
    Picture(page, "#dropped").click(ON_WALL)
    view = Picture(page, "#correction")
    view.says("That looks like a wall")
    page.locator("#right-name").fill("ring")
    expect(page.get_by_role("button", name="Save this name")).to_be_disabled()
    view.click(ON_LEFT)
    view.shows(LEFT.scaled(20, 20))
    view.click(ON_RIGHT)
    view.shows(BOTH.scaled(20, 20))
    view.click((50, 30))
    view.says("in the outline already")
    press(page, "Undo the last click")
    view.shows(LEFT.scaled(20, 20))
    view.drag((30, 44), (4, 4))
    expect(view.dialog.locator(".marks .band")).to_have_count(1)
    view.says("Is a part missing?")
    press(page, "Take away")
    view.click(ON_LABEL)
    view.says("Click a part that does not belong")
    view.click(ON_LABEL)
    view.says("outside the outline already")
    expect(page.locator("#right-name")).to_have_value("ring")
    assert quick.names() == ["mug", "cap"]
    name_it(page, "ring")
    [ring] = saved(path, "ring")
    assert ring.box.iou(LEFT.scaled(15, 15)) > 0.95
    assert ring.mask.mean() == pytest.approx((LEFT.area - LABEL.area) / 64 / 48, rel=0.05)


@pytest.mark.slow
def test_keyboard_boxes_takes_away_and_undoes(tab, path):
    page = tab()
    drop(page, photo=png(picture(RED, BLUE)))
    dropped, view = Picture(page, "#dropped"), Picture(page, "#correction")
    expect(dropped.frame).to_be_visible()
    dropped.frame.focus()
    dropped.keys("Shift+ArrowUp", "Escape", "ArrowDown", *["ArrowLeft"] * 17, *["ArrowUp"] * 16)
    dropped.keys(*["Shift+ArrowRight"] * 34, *["Shift+ArrowDown"] * 32, "Enter")
    view.shows(BOTH)
    view.frame.focus()
    view.keys("-", *["ArrowLeft"] * 8, "Enter")
    view.shows(RIGHT)
    view.keys("Backspace")
    view.shows(BOTH)
    view.keys("Enter")
    view.shows(RIGHT)
    name_it(page, "hat")
    assert saved(path, "hat")[0].box.iou(RIGHT) > 0.9


@pytest.mark.slow
def test_finger_taps_and_drags_on_a_phone(tab, path):
    page = tab(size=(375, 667))
    drop(page, photo=png(picture(RED, BLUE)))
    Picture(page, "#dropped").touch(ON_LEFT)
    view = Picture(page, "#correction")
    view.shows(LEFT)
    assert all(can_be_clicked(button) for button in view.dialog.locator(".tools button").all())
    view.touch((34, 4), (36, 20), (60, 44))
    view.shows(RIGHT)
    view.touch(ON_LEFT)
    view.shows(BOTH)
    name_it(page, "pair")
    assert saved(path, "pair")[0].box.iou(BOTH) > 0.9


@pytest.mark.slow
def test_box_dragged_on_the_mirrored_live_picture_is_outlined_in_the_frozen_frame(tab):
    page = tab()
    press(page, "Turn on the camera")
    expect(page.locator("#live-note")).to_have_text("Nothing it knows here")
    Picture(page, "#live").drag((4, 4), (32, 44))
    view = Picture(page, "#correction")
    view.shows(LEFT)
    expect(view.frame).to_contain_class("mirrored")


@pytest.mark.slow
def test_slow_answer_replaces_no_newer_one(tab, hold):
    page, outlining = tab(), hold("outline", after=True)
    drop(page, photo=png(picture(RED, BLUE)))
    dropped, view = Picture(page, "#dropped"), Picture(page, "#correction")
    dropped.click(ON_LEFT)
    assert outlining.reached.wait(PATIENCE)
    view.keys("Escape")
    dropped.click(ON_WALL)
    view.click(ON_RIGHT)
    view.click(ON_LEFT)
    press(page, "Undo the last click")
    view.says("Outlining")
    outlining.go.set()
    view.says("Is a part missing?")
    assert view.outlined().iou(RIGHT) > 0.8
    expect(view.dialog.locator(".dot")).to_have_count(1)


@pytest.mark.slow
def test_lesson_shows_a_click_at_once_and_an_early_enter_saves_only_the_newest_pick(
    tab, quick, path, monkeypatch
):
    reached, go, repick = threading.Event(), threading.Event(), Lesson.repick

    def held(lesson, **place):
        reached.set()
        go.wait(PATIENCE)
        if len(place["point"]) == 3:
            raise LessonError("It was lost in the other photos.")
        return repick(lesson, **place)

    monkeypatch.setattr(Lesson, "repick", held)
    page = tab()
    drop(page, a=png(labelled()), b=png(labelled(1)))
    press(page, "Teach from it")
    view = Picture(page, "#lesson")
    view.shows(LEFT)
    press(page, "View 2")
    view.click(ON_RIGHT)
    view.shows(RIGHT)
    assert reached.wait(PATIENCE)
    view.click(ON_LEFT)
    view.shows(BOTH)
    expect(page.locator("#save")).to_have_text("Cutting it out…")
    go.set()
    expect(page.locator("#save")).to_have_text("Remember it")
    go.clear()
    view.click(ON_LABEL)
    page.get_by_label("What is it called?").fill("not of a refused pick")
    page.keyboard.press("Enter")
    says(page, "then saving", "#save")
    go.set()
    view.says("It was lost in the other photos.")
    expect(view.dialog.locator(".dot")).to_have_count(2)
    press(page, "Start over")
    view.shows(LEFT)
    expect(page.locator("#save")).to_have_text("Remember it")
    go.clear()
    press(page, "Take away")
    view.click(ON_LABEL)
    expect(view.dialog.locator(".dot.away")).to_have_count(1)
    page.get_by_label("What is it called?").fill("ring")
    page.keyboard.press("Enter")
    says(page, "then saving", "#save")
    go.set()
    says(page, 'Learned "ring"')
    assert quick.names() == ["mug", "cap", "ring"]
    assert [one.mask.sum() for one in saved(path, "ring")] == [LEFT.area - LABEL.area] * 2


@pytest.mark.slow
def test_enter_while_a_correction_is_being_outlined_saves_that_outline(tab, path, hold):
    page, outlining = tab(), hold("outline")
    drop(page, photo=png(labelled()))
    Picture(page, "#dropped").click(ON_RIGHT)
    Picture(page, "#correction").says("Outlining")
    page.get_by_label("It is called").fill("hat")
    page.keyboard.press("Enter")
    outlining.go.set()
    says(page, 'That is "hat"')
    assert saved(path, "hat")[0].box.iou(RIGHT) > 0.8


@pytest.mark.slow
def test_click_rescues_a_lesson_in_which_nothing_stood_out(tab, path):
    page = tab()
    drop(page, photo=png(picture(None, GREEN)))
    press(page, "Teach from it")
    says(page, "No one thing stands out", "#lesson-note")
    view = Picture(page, "#lesson")
    view.click(ON_WALL)
    view.says("That looks like a wall")
    view.click(ON_RIGHT)
    expect(page.locator("#naming")).to_be_visible()
    press(page, "Undo the last click")
    expect(page.locator("#naming")).to_be_hidden()
    view.drag((33, 4), (60, 44))
    page.get_by_label("What is it called?").fill("ball")
    page.locator("#save").click()
    says(page, 'Learned "ball"')
    assert saved(path, "ball")[0].box == RIGHT


@pytest.mark.slow
def test_click_rescues_a_camera_lesson_too(tab, path, monkeypatch):
    def pick(segmenter, hint, pick=PaintSegmenter.pick):
        if not hint:
            raise footage_checks.nothing_moved(segmenter.footage)
        return pick(segmenter, hint)

    monkeypatch.setattr(PaintSegmenter, "pick", pick)
    page = tab()
    press(page, "Teach")
    says(page, "Nothing moved in the camera's picture", "#lesson-note")
    Picture(page, "#lesson").click(ON_LEFT)
    page.get_by_label("What is it called?").fill("ball")
    page.locator("#save").click()
    says(page, 'Learned "ball"')
    assert len(saved(path, "ball")) > 1
