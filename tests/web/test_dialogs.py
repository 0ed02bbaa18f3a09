"""The page in real Chromium, with the stand-in engine: two tabs, cancels, and small screens."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from showtell import Box, CancelledError, Detection
from showtell.engines.footage_checks import refuse_blank
from testbed import colours
from testbed.chromium import press
from testbed.colours import BLUE, GREEN, RED, picture
from testbed.memories import save, shot
from testbed.web import PATIENCE, jpeg, until
from tests.web.gestures import can_be_clicked, drop, lessons, manage, place_of, says, searched

pytestmark = pytest.mark.slow

NOTHING_SAVED = "Cancelled. Nothing was saved."


def swap_names(memory):
    memory.rename("mug", "cup")
    memory.rename("cap", "mug")


def test_dialog_follows_its_object_when_another_tab_gives_its_name_away(tab, quick):
    first, second = tab("objects"), manage(tab("objects"), "mug")
    for old, new in ("mug", "cup"), ("cap", "mug"):
        manage(first, old).get_by_label("Name", exact=True).fill(new)
        press(first, "Rename")
        says(first, f'Renamed "{old}" to "{new}"')
        press(first, "Close")
    expect(second.locator("#object-title")).to_have_text("cup")
    expect(second.locator("#merge-into option")).to_have_text(["Choose…", "mug"])
    manage(first, "cup")
    press(second, "Forget it")
    press(second, "Forget")
    says(second, 'Forgot "cup"')
    says(first, '"cup" has been forgotten')
    expect(first.locator("dialog[open]")).to_have_count(0)
    assert [(one.id, one.name) for one in quick.memory.objects()] == [(2, "mug")]


def test_question_is_withdrawn_when_its_object_changes_and_refused_if_that_went_unheard(tab, quick):
    page = manage(tab("objects"), "mug")
    page.locator("#merge-into").select_option(label="cap")
    press(page, "Merge")
    quick.memory.rename("cap", "hat")
    says(page, '"cap" is now called "hat". Nothing was changed')
    expect(page.locator("#question")).to_be_hidden()

    old_news = quick.get("objects").json()
    page.route("**/api/objects", lambda route: route.fulfill(json=old_news))
    press(page, "Forget it")
    quick.memory.rename("mug", "cup")
    quick.memory.rename("hat", "mug")
    press(page, "Forget")
    says(page, "nothing was done")
    assert quick.names() == ["cup", "mug"]


def test_search_correction_and_lesson_follow_renamed_objects(tab, quick):
    page = searched(tab())
    page.locator("#dropped .box", has_text="mug").click()
    swap_names(quick.memory)
    says(page, 'Is this "cup"?', "#correction-title")
    press(page, "Yes, that's right")
    says(page, 'That is "cup"')
    press(page, "Teach from it")
    page.get_by_label("What is it called?").fill("mug")
    quick.memory.rename("mug", "cap")
    expect(page.get_by_label("What is it called?")).to_have_value("cap")
    press(page.locator("#lesson"), "Close")
    assert sorted(page.locator("#dropped .box").all_inner_texts()) == ["cap", "cup"]
    assert lessons(quick.memory) == {"cup": 2, "cap": 1}


def test_double_clicks_do_one_thing_and_erase_nothing_unasked(tab, quick, path):
    for name in "thing-1", "thing-2", "thing-3":
        save(path, [shot(name, GREEN)], named=False)
    page = tab("discover")
    page.get_by_role("button", name="Dismiss", exact=True).first.dblclick()
    expect(page.locator("#question")).to_be_visible()
    assert len(quick.names()) == 5
    page.locator("#question-yes").dblclick()
    says(page, "Dismissed 1 thing")
    assert quick.names() == ["mug", "cap", "thing-2", "thing-3"]
    press(page, "Dismiss all")
    press(page.locator("#question"), "Cancel")
    says(page, "Cancelled. Nothing was changed")

    page.get_by_role("link", name="Camera").click()
    drop(page)
    page.locator("#dropped-teach").dblclick()
    page.get_by_label("What is it called?").fill("mug")
    page.locator("#save").dblclick()
    page.locator("#question-yes").dblclick()
    says(page, 'Added 1 view of "mug"')
    expect(page.locator("dialog[open]")).to_have_count(0)
    assert lessons(quick.memory) == {"mug": 2, "cap": 1, "thing-2": 1, "thing-3": 1}


def test_dropping_the_only_lesson_that_shows_a_thing_says_that_it_is_forgotten(tab, quick):
    quick.memory.correct(picture(GREEN), box=colours.LEFT, is_not="mug")
    page = manage(tab("objects"), "mug")
    press(page.locator("#lessons section").last, "Drop lesson")
    says(page, '"mug" will be forgotten', "#question")
    press(page, "Forget")
    says(page, 'Forgot "mug"')
    assert quick.names() == ["cap"]


def test_cancel_at_each_step_of_a_lesson_says_that_nothing_was_saved(tab, quick, hold):
    page = tab()
    press(page, "Teach")
    expect(page.locator("#hud")).to_be_visible()
    page.keyboard.press("Escape")
    says(page, NOTHING_SAVED)
    press(page, "Turn off")

    searched(page)
    drafting, saving = hold("prepare"), hold("save")
    for step in "#lesson-work", "#naming":
        press(page, "Teach from it")
        expect(page.locator(step)).to_be_visible()
        page.keyboard.press("Escape")
        says(page, NOTHING_SAVED)
        drafting.go.set()
        expect(page.locator("#dropped .box").first).to_be_visible()

    press(page, "Teach from it")
    page.get_by_label("What is it called?").fill("ball")
    press(page, "Remember it")
    assert saving.reached.wait(PATIENCE)
    press(page.locator("#lesson"), "Close")
    until(saving.hooks["cancel"])
    saving.go.set()
    says(page, NOTHING_SAVED)
    assert quick.names() == ["mug", "cap"]


def test_cancel_that_comes_too_late_says_so_and_can_be_undone(tab, quick, hold):
    page, saving = tab(), hold("save", after=True)
    drop(page)
    press(page, "Teach from it")
    page.get_by_label("What is it called?").fill("ball")
    press(page, "Remember it")
    assert saving.reached.wait(PATIENCE)
    press(page.locator("#lesson"), "Close")
    press(page, "Teach from it")
    page.get_by_label("What is it called?").fill("half a na")
    saving.go.set()
    says(page, 'Too late to cancel. Learned "ball"')
    expect(page.get_by_label("What is it called?")).to_be_focused()
    expect(page.get_by_label("What is it called?")).to_have_value("half a na")
    press(page, "Undo")
    says(page, 'Undone. "ball" is no longer known')
    assert quick.names() == ["mug", "cap"]


def test_late_correction_is_owned_up_to_and_leaves_the_next_dialog_alone(tab, quick, hold):
    page, correcting = searched(tab()), hold("correct")
    page.locator("#dropped .box", has_text="mug").click()
    press(page, "Yes, that's right")
    says(page, "Saving", "#correction-progress")
    while not correcting.reached.is_set():
        page.wait_for_timeout(50)
    page.keyboard.press("Escape")
    page.locator("#dropped .box", has_text="cap").click()
    page.keyboard.type("half a na")
    correcting.go.set()
    says(page, 'Too late to cancel, so it was saved. That is "mug"')
    page.keyboard.type("me")
    expect(page.locator("#right-name")).to_have_value("half a name")
    expect(page.locator("#correction")).to_be_visible()


def test_keyboard_corrects_a_boxed_thing_and_undoes_it_with_one_tab(tab, quick, hold):
    page, undoing = tab(), hold("undo_correction")
    page.clock.install()
    searched(page).locator("#dropped .frame").focus()
    for key in [*["ArrowLeft"] * 8, "Enter"]:
        page.keyboard.press(key)
    says(page, 'Is this "mug"?', "#correction-title")
    expect(page.locator("#is-not")).to_be_enabled()
    page.locator("#is-not").press("Enter")
    says(page, 'That is not "mug"')
    page.keyboard.press("Tab")
    page.clock.fast_forward(60_000)
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    page.keyboard.press("Enter")
    says(page, "Undoing")
    undoing.go.set()
    says(page, "Undone.")
    assert lessons(quick.memory) == {"mug": 1, "cap": 1}


def test_discovery_outlasts_a_reload_and_its_cancel_says_what_was_saved(
    tab, quick, path, monkeypatch
):
    def discover(source, cancel, progress):
        progress("Thinking", 1, 2)
        until(cancel)
        assert source.exists()
        save(path, [shot("thing-1", GREEN)], named=False)
        raise CancelledError

    monkeypatch.setattr(quick.memory, "discover", discover)
    page = tab("discover")
    drop(page)
    says(page, "Thinking", "#discover-work")
    page.reload()
    says(page, "Thinking", "#discover-work")
    assert quick.names() == ["mug", "cap"]
    press(page, "Cancel")
    says(page, "Cancelled. It had already saved 1 new thing.", "#discover-note")
    press(page, "Look around")
    expect(page.locator("#hud")).to_be_visible()
    press(page, "Cancel")
    says(page, "Cancelled. No new thing was saved.", "#discover-note")


def test_camera_that_ends_midway_is_told_of_and_its_review_is_mirrored_alike(
    tab, quick, monkeypatch
):
    unplug = """() => {
      const [track] = document.querySelector("video").srcObject.getVideoTracks();
      track.stop();
      track.dispatchEvent(new Event("ended"));
    }"""
    page = tab()
    press(page, "Teach")
    expect(page.locator("#count")).to_have_text("3")
    page.evaluate(unplug)
    says(page, "The camera stopped before the recording began")

    def blank(segmenter, hint):
        for moment in segmenter.footage.moments:
            moment.frame.pixels.fill(0)
        refuse_blank(segmenter.footage)

    monkeypatch.setattr(colours.ColourSegmenter, "pick", blank)
    press(page, "Teach")
    expect(page.locator("#live .frame")).to_contain_class("mirrored")
    expect(page.locator("#hud-hint")).to_contain_text("Wave it")
    page.wait_for_function("() => document.getElementById('recorded').value > 0.3")
    page.evaluate(unplug)
    told = r"^The camera stopped after \d\.\d seconds\. The camera's picture is blank\."
    expect(page.locator("#lesson-note")).to_have_text(re.compile(told))
    expect(page.locator("#lesson .frame")).to_contain_class("mirrored")


def test_naming_a_discovered_thing_by_its_box_makes_no_second_object(tab, quick, path):
    save(path, [shot("thing-1", GREEN)], named=False, kind="discovery")
    page = tab()
    drop(page, photo=jpeg(picture(GREEN, BLUE)))
    press(page, "Search it")
    page.locator("#dropped .box", has_text="thing-1").click()
    page.get_by_label("It is called").fill("ball")
    press(page, "Save this name")
    says(page, 'That is "ball"')
    assert quick.names() == ["mug", "cap", "ball"]


def test_cut_off_clip_says_how_much_is_missing(tab, cut_off_clip):
    page = tab()
    page.locator("#file").set_input_files(cut_off_clip)
    press(page, "Search it")
    missing = r"^walk\.mkv is cut off .* so 2\d\.\d seconds are missing"
    expect(page.locator("#dropped-note")).to_have_text(re.compile(missing))


def test_bad_file_among_photos_is_named_and_stops_nothing(tab):
    page = tab()
    drop(page, broken=b"not a picture", a=jpeg(picture(RED)), b=jpeg(picture(RED)))
    press(page, "Search it")
    says(page, "broken.jpg is damaged", "#dropped-note")
    says(page, "2 of 2 photos", "#sightings")


@pytest.mark.parametrize("size", [(375, 553), (390, 720), (667, 375), (900, 600)], ids=str)
def test_labels_and_buttons_are_in_sight_on_any_screen(tab, quick, monkeypatch, size):
    names = [f"my favourite {name}" for name in ("mug", "cap", "pen", "key")]
    for name in names:
        quick.memory.teach(name, picture(GREEN))
    crowd = [Detection(n, 0.9, Box(40 + 2 * i, i, 64, 20)) for i, n in enumerate(names)]
    monkeypatch.setattr(colours.ColourDetector, "find", lambda *_: crowd)
    page = tab(size=size)
    drop(page)
    press(page, "Search it")
    expect(page.locator("#dropped .box")).to_have_count(4)
    frame = place_of(page.locator("#dropped .frame"))
    labels = [place_of(label) for label in page.locator("#dropped .box span").all()]
    assert all(one.iou(other) == 0 for one, other in combinations(labels, 2))
    assert all(frame.x0 - 1 <= one.x0 and one.x1 <= frame.x1 + 1 for one in labels)
    assert all(frame.y0 - 1 <= one.y0 for one in labels)
    assert can_be_clicked(page.locator("#dropped-teach"))

    press(page, "Teach from it")
    expect(page.locator("#save")).to_be_visible()
    assert can_be_clicked(page.locator("#save"))
    page.get_by_label("What is it called?").fill("a name that is long enough to fill two lines")
    press(page, "Remember it")
    says(page, "Learned")
    press(page.locator("#dropped"), "Close")
    says(page, "Learned")
    assert place_of(page.locator("#toast")).iou(place_of(page.locator("#teach"))) == 0
