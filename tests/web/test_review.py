"""Questions through the API and on the page, with the stand-in engine."""

import json
import re

import pytest
from playwright.sync_api import expect

from testbed.chromium import press
from testbed.colours import DULL_BLUE, DULL_RED, GREEN, LEFT, RUST, chequered, picture
from testbed.web import jpeg, until
from tests.web.gestures import Picture, can_be_clicked, drop, says

PHOTOS = {
    name: jpeg(chequered(colour, seed=seed))
    for seed, (name, colour) in enumerate({"a": DULL_RED, "b": RUST, "c": DULL_BLUE}.items())
}


def roles(api, name):
    return [view.role for view in api.memory.views(name)[1:]]


def reviewing(api, **options):
    path = f"reviews/{api.post('reviews', json=options).json()['id']}"
    uploads = [api.upload(photo, f"{name}.jpg") for name, photo in PHOTOS.items()]
    return path, api.finish(api.post(f"{path}/footage", json={"uploads": uploads}))["result"]


def test_api_asks_takes_an_answer_once_undoes_it_and_counts(quick):
    path, surveyed = reviewing(quick, only=["cap"])
    assert surveyed == {"pictures": 3, "waiting": 1}

    def questions():
        return quick.post(f"{path}/questions", json={"count": 5}).json()["questions"]

    [question] = questions()
    assert questions() == [question]
    assert (question["source"], question["still"]["detections"][0]["name"]) == ("c.jpg", "cap")
    answer = f"{path}/answers/{question['number']}"
    for wrong in {"answer": "maybe"}, {"answer": "skip", "is": "x"}, {"answer": "no", "is": "cap"}:
        assert quick.put(answer, json=wrong).status_code == 422
    assert quick.put(answer, json={"answer": "no"}).json()["lesson"] == 3
    assert quick.put(answer, json={"answer": "yes"}).status_code == 409
    assert questions() == []
    quick.delete(answer).raise_for_status()
    assert (questions(), roles(quick, "cap")) == ([question], [])
    quick.put(answer, json={"answer": "yes"}).raise_for_status()
    [change] = quick.finish(quick.post(f"{path}/changes"))["result"]["changes"]
    assert change == {"name": "cap", "before": 0, "after": 1, "pictures": 3}
    assert quick.put(f"{path}/answers/99", json={"answer": "no"}).status_code == 404
    quick.delete(path).raise_for_status()
    assert quick.post(f"{path}/questions", json={}).status_code == 404
    assert roles(quick, "cap") == ["is"]


def test_socket_counts_waiting_questions_and_goes_on_without_its_review(quick):
    review = quick.post("reviews", json={}).json()["id"]
    with quick.socket(f"review={review}") as socket:

        def answer():
            socket.send(PHOTOS["a"])
            return json.loads(socket.recv())

        until(lambda: answer()["waiting"] == 1)
        quick.delete(f"reviews/{review}")
        assert answer().keys() == {"frame", "size", "detections"}
    assert roles(quick, "mug") == []


def asking(tab, **options):
    page = tab(**options)
    drop(page, **PHOTOS)
    press(page, "Let it ask me")
    expect(page.locator("#review-crop")).to_be_visible()
    return page


def key(page, letter):
    expect(page.locator("#review")).not_to_have_attribute("aria-busy", "true")
    page.keyboard.press(letter)


@pytest.mark.slow
def test_keys_answer_undo_and_name_another_thing_and_the_end_says_what_changed(tab, quick):
    quick.memory.forget("mug")
    page = asking(tab)
    says(page, 'Is this your "cap"?', "#review-title")
    says(page, "c.jpg", "#review-source")
    assert Picture(page, "#review").outlined().iou(LEFT) > 0.8
    key(page, "n")
    says(page, "Learned from 1 answer", "#review-title")
    assert roles(quick, "cap") == ["is not"]
    key(page, "u")
    says(page, 'Is this your "cap"?', "#review-title")
    assert roles(quick, "cap") == []
    key(page, "o")
    key(page, "Escape")
    key(page, "o")
    page.keyboard.type("<b>your sun</b>\n")
    says(page, "<b>your sun</b>now found in 1 of 3 pictures, was\xa00", "#review-changes")
    key(page, "u")
    key(page, "y")
    says(page, "capnow found in 1 of 3 pictures, was\xa00", "#review-changes")
    assert quick.names() == ["cap"]


@pytest.mark.slow
def test_grid_answers_many_at_once_and_one_undo_takes_them_back(tab, quick):
    page = asking(tab)
    press(page, "Many at once")
    page.get_by_role("button", name=re.compile("mug: skip")).first.click()
    page.get_by_role("button", name=re.compile("cap: skip")).dblclick()
    press(page, "Save these answers")
    says(page, "Learned from 2 answers", "#review-title")
    assert (roles(quick, "mug"), roles(quick, "cap")) == (["is"], ["is not"])
    press(page, "Undo")
    expect(page.locator(".choice")).to_have_count(3)
    assert (roles(quick, "mug"), roles(quick, "cap")) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize("size", [(360, 640), (740, 360)])
def test_every_answer_is_under_the_thumb_and_a_forgotten_object_is_not_asked_about(
    tab, quick, size
):
    page = asking(tab, size=size)
    for name in "yes", "no", "other", "skip", "undo":
        assert can_be_clicked(page.locator(f"#review-{name}")), name
    quick.memory.forget("mug")
    says(page, 'Is this your "cap"?', "#review-title")
    press(page, "Skip")
    says(page, "Nothing was changed", "#review-title")


@pytest.mark.slow
def test_live_camera_gathers_a_question_whose_yes_finds_the_thing(tab, quick):
    quick.memory.teach("leaf", picture((60, 170, 60)))
    assert quick.memory.find(picture(GREEN)) == []
    page = tab()
    press(page, "Turn on the camera")
    press(page, "1 question")
    says(page, 'Is this your "leaf"?', "#review-title")
    press(page, "Yes")
    press(page, "Done")
    expect(page.locator("#live .box")).to_have_text("leaf")
    expect(page.locator("#live-questions")).to_be_hidden()
    assert roles(quick, "leaf") == ["is"]
