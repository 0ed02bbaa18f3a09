"""The page goes by which object a thing is, and neither mixes two up nor doubles one unasked."""

import pytest
from playwright.sync_api import expect

from showtell.demo.scenes import Scene, write_clip
from testbed.chromium import press
from testbed.colours import BLUE, GREEN, RED, picture
from testbed.memories import save, shot
from testbed.web import jpeg
from tests.web.gestures import drop, lessons, manage, name_it, says, searched, teach_as

pytestmark = pytest.mark.slow

PHOTOS = {
    "a": jpeg(picture(RED, BLUE)),
    "b": jpeg(picture(RED, seed=1)),
    "c": jpeg(picture(BLUE, seed=2)),
}


def lists(page, *rows):
    expect(page.locator("#sightings li")).to_have_text(list(rows))


def test_search_follows_merges_made_elsewhere_and_counts_each_photo_once(tab, quick):
    page = tab()
    drop(page, **PHOTOS)
    press(page, "Search it")
    expect(page.locator("#sightings small")).to_have_text(["2 of 3 photos"] * 2)
    quick.memory.rename("mug", "cap", merge=True)
    lists(page, "cap3 of 3 photos")
    quick.memory.teach("pen", picture(GREEN))
    quick.memory.rename("cap", "pen", merge=True)
    lists(page, "pen3 of 3 photos")
    says(page, "Found 1 thing", "#dropped-heading")


@pytest.mark.parametrize("caps_name", ["hat", "mug"])
def test_object_renamed_during_a_search_is_listed_once_even_if_another_takes_its_name(
    tab, quick, monkeypatch, caps_name
):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)  # With it, no photo is searched ahead.

    def watch(*arguments, watch=quick.memory.watch, **options):
        results = watch(*arguments, **options)
        yield next(results)
        if "cap" in quick.names():
            quick.memory.rename("mug", "cup")
            quick.memory.rename("cap", caps_name)
        yield from results

    monkeypatch.setattr(quick.memory, "watch", watch)
    page = tab()
    drop(page, **{name: jpeg(picture(RED, seed=n)) for n, name in enumerate("abcdefgh")})
    press(page, "Search it")
    lists(page, "cup8 of 8 photos")


def test_corrected_box_changes_at_once_and_comes_back_with_undo(tab):
    page = tab()
    boxes = page.locator("#dropped .box")
    drop(page, **PHOTOS)
    press(page, "Search it")
    page.locator("#scrub").fill("0")
    boxes.filter(has_text="mug").click()
    press(page, "No, it's nothing I taught")
    expect(boxes).to_have_text(["cap"])
    lists(page, "cap2 of 3 photos", "mug1 of 3 photos")
    press(page, "Undo")
    expect(boxes).to_have_count(2)
    boxes.filter(has_text="mug").click()
    name_it(page, "ball")
    expect(boxes.filter(has_text="ball")).to_have_count(1)
    expect(boxes.filter(has_text="mug")).to_have_count(0)


def test_box_denied_in_a_clip_goes_from_every_frame_of_its_track(tab, tmp_path):
    clip = write_clip(tmp_path / "still.mp4", [Scene(picture(RED, BLUE))] * 6)
    page = tab()
    page.locator("#file").set_input_files(clip)
    press(page, "Search it")
    page.locator("#dropped .box", has_text="mug").click()
    press(page, "No, it's nothing I taught")
    lists(page, "cap6 of 6 frames")
    page.locator("#scrub").fill("5")
    expect(page.locator("#dropped .box")).to_have_text(["cap"])


def test_lesson_under_a_name_in_use_asks_first_and_can_be_undone(tab, quick):
    page = tab()
    teach_as(page, "cap")
    says(page, 'Is it the same "cap"?', "#question")
    page.keyboard.press("Enter")
    press(page, "No, change the name")
    expect(page.get_by_label("What is it called?")).to_be_focused()
    # The focus is back at once, but the name is selected only when the answer has been taken.
    expect(page.get_by_label("What is it called?")).to_have_js_property("selectionStart", 0)
    assert lessons(quick.memory) == {"mug": 1, "cap": 1}
    page.keyboard.press("Enter")
    press(page, "Yes, add to it")
    says(page, 'Added 1 view of "cap"')
    press(page, "Undo")
    says(page, "Undone.")
    assert lessons(quick.memory) == {"mug": 1, "cap": 1}


def test_known_name_is_offered_wherever_it_is_typed_in_another_spelling(tab, quick, path):
    save(path, [shot("thing-1", GREEN)], named=False)
    page = tab("discover")
    page.get_by_label("Name for thing-1").fill("Cap.")
    press(page, "Keep")
    press(page, "Yes, that one")
    press(page, "Merge")
    says(page, 'Merged "thing-1" into "cap"')
    page.get_by_role("link", name="Camera").click()
    teach_as(page, "Mug")
    says(page, 'Do you mean "mug"?', "#question")
    press(page, "Yes, that one")
    says(page, 'Added 1 view of "mug"')
    searched(page).locator("#dropped .box", has_text="cap").click()
    page.locator("#right-name").fill("CÁP")
    page.keyboard.press("Enter")
    press(page, "Yes, that one")
    says(page, 'That is "cap"')
    press(page, "Teach from it")
    page.get_by_label("What is it called?").fill("MUG")
    page.keyboard.press("Enter")
    press(page, "No, another thing")
    says(page, 'Learned "MUG"')
    assert lessons(quick.memory) == {"mug": 2, "cap": 3, "MUG": 1}


def test_merging_into_an_unnamed_thing_keeps_the_users_name(tab, quick, path):
    save(path, [shot("thing-4", GREEN)], named=False)
    page = manage(tab("objects"), "mug")
    page.locator("#merge-into").select_option(label="thing-4")
    press(page, "Merge")
    press(page.locator("#question"), "Merge")
    says(page, 'Merged "thing-4" into "mug"')
    assert lessons(quick.memory) == {"mug": 2, "cap": 1}


def test_photos_add_a_lesson_to_the_open_object_with_no_question(tab, quick):
    page = manage(tab("objects"), "mug")
    with page.expect_file_chooser() as chooser:
        press(page, "Add photos or a clip")
    chooser.value.set_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": PHOTOS["b"]})
    press(page, "Remember it")
    says(page, 'Added 1 view of "mug"')
    expect(page.locator("#lessons section")).to_have_count(2)
