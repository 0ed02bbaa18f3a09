"""Questions through the API and on the page, with the stand-in engine."""

import json
import re
import sqlite3
import threading
from contextlib import closing

import pytest
from playwright.sync_api import expect

from showtell import Review
from testbed.chromium import press
from testbed.colours import (
    DULL_BLUE,
    DULL_RED,
    GREEN,
    LEFT,
    RUST,
    chequered,
    picture,
    tell_likeness,
)
from testbed.web import PATIENCE, jpeg, until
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


def test_api_saves_many_answers_or_none_and_undoes_them_together(quick):
    path, _ = reviewing(quick)
    asked = quick.post(f"{path}/questions", json={"count": 5}).json()["questions"]
    a, b, c = (str(one["number"]) for one in sorted(asked, key=lambda one: one["source"]))
    good = {a: {"answer": "yes"}, b: {"answer": "skip"}}
    for bad, status in ({"99": {"answer": "no"}}, 404), ({c: {"answer": "no", "is": " "}}, 422):
        assert quick.put(f"{path}/answers", json={"answers": good | bad}).status_code == status
    assert roles(quick, "mug") == []
    saved = quick.put(f"{path}/answers", json={"answers": good | {c: {"answer": "no"}}}).json()
    assert {number: saved[number]["lesson"] for number in saved} == {a: 3, b: None, c: 4}
    counts = quick.post(f"{path}/questions", json={}).json()
    assert counts == {"questions": [], "waiting": 0, "further": 0, "answered": 2, "skipped": 1}
    undone = {str(one["number"]): one["answer"] for one in quick.post(f"{path}/undo").json()}
    assert undone == {a: "yes", b: "skip", c: "no"}
    assert (roles(quick, "mug"), roles(quick, "cap")) == ([], [])
    assert quick.post(f"{path}/undo").status_code == 422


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


def tap(page, name, times=1):
    expect(page.locator("#review")).not_to_have_attribute("aria-busy", "true")
    page.get_by_role("button", name=re.compile(f"{name}: skip")).first.click(click_count=times)


def has_marks(page, *marks):
    until(lambda: sorted(page.locator(".choice b").all_inner_texts()) == sorted(marks))


@pytest.mark.slow
def test_marks_outlast_a_change_of_view_a_reload_and_an_undo(tab, quick):
    page = asking(tab)
    press(page, "Many at once")
    tap(page, "mug")
    tap(page, "cap", times=2)
    press(page, "One at a time")
    press(page, "Many at once")
    has_marks(page, "Yes", "No", "?")
    page.reload()
    has_marks(page, "Yes", "No", "?")
    press(page, "Save these answers")
    says(page, "Learned from 2 answers", "#review-title")
    assert (roles(quick, "mug"), roles(quick, "cap")) == (["is"], ["is not"])
    page.reload()
    says(page, "mugnow found in 2 of 3 pictures", "#review-changes")
    press(page, "Undo")
    has_marks(page, "Yes", "No", "?")
    says(page, "Took back 2 answers.", "#review-news")
    assert (roles(quick, "mug"), roles(quick, "cap")) == ([], [])
    key(page, "Escape")
    says(page, "Left 2 marks unsaved.")
    page.reload()
    expect(page.locator("#gallery li")).to_have_count(2)
    expect(page.locator("#review")).to_be_hidden()


@pytest.mark.slow
def test_undo_in_a_grid_takes_a_mark_before_an_answer_and_says_which(tab, quick):
    page = asking(tab)
    key(page, "n")
    key(page, "g")
    tap(page, "cap")
    tap(page, "mug", times=2)
    key(page, "u")
    has_marks(page, "Yes", "?")
    assert roles(quick, "mug") == ["is not"]
    key(page, "u")
    key(page, "u")
    says(page, 'Took back the no about "mug".', "#review-news")
    assert roles(quick, "mug") == []


@pytest.mark.slow
@pytest.mark.parametrize("leaving", ["Escape", "reload"])
def test_grid_that_is_left_while_it_is_saved_is_kept_whole(tab, quick, leaving):
    page = asking(tab)
    press(page, "Many at once")
    for name in "mug", "mug", "cap":
        tap(page, name)
    with closing(sqlite3.connect(quick.memory.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with page.expect_request(lambda request: request.method == "PUT"):
            press(page, "Save these answers")
        page.reload() if leaving == "reload" else page.keyboard.press(leaving)
    if leaving == "reload":
        says(page, "Learned from 3 answers", "#review-title")
    else:
        says(page, "Kept 3 answers.")
    assert (roles(quick, "mug"), roles(quick, "cap")) == (["is", "is"], ["is"])


@pytest.mark.slow
def test_reload_during_the_search_still_brings_its_questions(tab, quick, monkeypatch):
    go, add = threading.Event(), Review.add
    monkeypatch.setattr(Review, "add", lambda *a, **k: go.wait(PATIENCE) and add(*a, **k))
    page = tab()
    drop(page, **PHOTOS)
    with page.expect_request(re.compile("/api/jobs/")):
        press(page, "Let it ask me")
    page.reload()
    go.set()
    says(page, "About 3 left", "#review-left")


@pytest.mark.slow
def test_second_press_of_a_key_does_not_answer_the_next_question(tab, quick):
    page = asking(tab)
    page.evaluate(
        """() => new Promise((resolve) => {
          const yes = () => document.getElementById("review-title").dispatchEvent(
            new KeyboardEvent("keydown", { key: "y", bubbles: true }));
          const next = new MutationObserver(() => {
            next.disconnect();
            setTimeout(() => resolve(yes()));
          });
          next.observe(document.getElementById("review-left"), { childList: true });
          yes();
        })"""
    )
    key(page, "Escape")
    says(page, "Kept 1 answer.")


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["answers", "questions"])
def test_lost_reply_neither_jams_the_question_nor_doubles_its_answer(tab, quick, lost):
    quick.memory.forget("mug")
    page = asking(tab)

    def lose(route):
        route.fetch()
        route.fulfill(status=500, body="The proxy lost it.")

    page.route(re.compile(f"/reviews/.*/{lost}"), lose, times=1)
    key(page, "y")
    says(page, "It failed in the server", "#review-note")
    if page.locator("#review-yes").is_visible():
        key(page, "y")
    says(page, "Learned from 1 answer", "#review-title")
    assert roles(quick, "cap") == ["is"]


@pytest.mark.slow
def test_undo_on_the_summary_asks_the_last_question_again_and_no_more(tab, quick):
    page = tab()
    page.route("**/api/reviews", lambda route: route.continue_(post_data='{"limit": 1}'))
    drop(page, a=PHOTOS["a"], b=PHOTOS["b"])
    press(page, "Let it ask me")
    press(page, "Skip")
    expect(page.locator("#review-more")).to_be_visible()
    press(page, "Undo")
    says(page, "About 1 left", "#review-left")
    press(page, "Skip")
    press(page, "Ask me more")
    press(page, "Skip")
    says(page, "Nothing was changed", "#review-title")
    expect(page.locator("#review-more")).to_be_hidden()


@pytest.mark.slow
def test_lesson_that_a_grid_contradicts_is_told_of_once_and_can_be_forgotten(
    tab, quick, monkeypatch
):
    tell_likeness(monkeypatch)
    quick.memory.teach("mug", picture(GREEN))
    page = asking(tab, size=(390, 844))
    press(page, "Many at once")
    tap(page, "mug", times=2)
    tap(page, "mug", times=2)
    press(page, "Save these answers")
    says(page, 'was taught as "mug", in one lesson.', "#review-news")
    press(page, "Forget that lesson")
    press(page, "Forget")
    says(page, 'Forgot that lesson of "mug".')
    expect(page.locator("#review-news")).to_be_hidden()
    assert [one.id for one in quick.memory.lessons("mug")] == [3, 4, 5]


@pytest.mark.slow
def test_known_name_is_offered_for_one_that_is_spelled_nearly_alike(tab, quick):
    page = tab()
    drop(page, c=PHOTOS["c"], d=jpeg(picture()))
    press(page, "Let it ask me")
    for typed, reply, views in (
        ("Mug.", "Yes, that one", {"mug": 2, "cap": 1}),
        ("CAP", "Yes, that one", {"mug": 1, "cap": 2}),
        ("CAP", "No, another thing", {"mug": 1, "cap": 1, "CAP": 1}),
    ):
        key(page, "o")
        page.keyboard.type(f"{typed}\n")
        press(page, reply)
        says(page, "Learned from 1 answer", "#review-title")
        assert {one.name: one.views for one in quick.memory.objects()} == views
        key(page, "u")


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
    says(page, "1 question", "#live-questions")
    page.locator("#camera-off").click()
    expect(page.locator("#live-questions")).to_be_hidden()
    press(page, "Turn on the camera")
    press(page, "1 question")
    says(page, 'Is this your "leaf"?', "#review-title")
    press(page, "Yes")
    press(page, "Done")
    expect(page.locator("#live .box")).to_have_text("leaf")
    expect(page.locator("#live-questions")).to_be_hidden()
    assert roles(quick, "leaf") == ["is"]
