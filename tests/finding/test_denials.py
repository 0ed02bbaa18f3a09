"""A no takes its sighting out of `where`, `history` and the sensors, and an undo brings it back."""

import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from showtell import Box, Detection, Frame, InputError, Result, UnknownObjectError
from showtell.core.evidence import Role
from showtell.finding import heeding
from showtell.store.history import writer
from testbed.memories import log, stored_shots
from testbed.web import until
from tests.finding.stage import ROOM, SPRITES, box_at, room, scene
from tests.finding.test_command import write_clip

HERE, THERE = (20, 90), (230, 90)


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    monkeypatch.setattr(writer, "PAUSE", 0.01)
    monkeypatch.setattr(heeding, "PAUSE", 0.01)


def seen(time, at=None, source="hall", backdrop=ROOM, track=1, turned=False):
    """A find of the mug. If `turned`, the thing there has its colours in another pattern."""
    pixels = scene(*[("mug", *at)] if at else [], backdrop=backdrop)
    if turned:
        pixels[at[1] : at[1] + 48, at[0] : at[0] + 48] = SPRITES["mug"][::-1, ::-1]
    found = [Detection("mug", 0.9, box_at(*at), track=track)] if at else []
    return Result(source, round(10 * time), time, found, Frame.of(pixels))


def places(memory):
    return [(s.source, s.detection.box.x0, s.status) for s in memory.where("mug")]


def story(memory):
    return [(event.kind, event.detection.box.x0) for event in memory.history()]


def say_no(memory, result, scale=1.0):
    """As the page does: on a smaller copy, which says nothing of where it came from."""
    copy = cv2.resize(result.picture.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return memory.correct(copy, box=result.detections[0].box.scaled(scale, scale), is_not="mug")


def test_denied_stay_goes_with_its_repeats_and_comes_back_on_undo(memory):
    visits = [HERE, None, THERE, None, THERE]
    log(memory, *(seen(time, at) for time, at in enumerate(visits)), linger=0)
    before = places(memory), story(memory), memory.stays("mug")
    stay = memory.where("mug")[0].id
    denial = memory.deny(stay)
    assert places(memory) == [("hall", 20, "left")] and memory.where() == memory.where("mug")
    assert story(memory) == [("appeared", 20), ("left", 20)] and len(memory.stays("mug")) == 1
    with pytest.raises(InputError, match="already"):
        memory.deny(stay)
    memory.undo_correction(denial.lesson)
    assert (places(memory), story(memory), memory.stays("mug")) == before
    with pytest.raises(UnknownObjectError):
        memory.deny(99)


def test_no_spares_other_rooms_and_a_look_alike_that_lay_in_the_same_place(memory):
    log(memory, seen(0, HERE, "porch", room(3)))
    log(memory, seen(0, HERE, turned=True), seen(1), seen(2, HERE), linger=0)
    say_no(memory, seen(2, HERE), scale=0.5)
    assert places(memory) == [("hall", 20, "left"), ("porch", 20, "unwatched")]


@pytest.mark.parametrize(
    ("denied", "left"), [(THERE, [("appeared", 20), ("left", 20)]), (HERE, [("appeared", 230)])]
)
def test_move_to_or_from_a_denied_sighting_was_no_move(memory, denied, left):
    log(memory, seen(0, HERE), seen(1, THERE), seen(2, THERE))
    assert story(memory) == [("appeared", 20), ("moved", 230)]
    (stay,) = (one for one in memory.stays("mug") if one.detection.box.x0 == denied[0])
    memory.deny(stay.id)
    assert story(memory) == left
    assert places(memory) == [
        ("hall", 20, "left") if denied == THERE else ("hall", 230, "unwatched")
    ]


def test_no_on_a_thing_that_was_being_carried_denies_both_ends_of_its_move(memory):
    log(memory, *(seen(step / 4, (min(20 + 30 * step, 230), 90)) for step in range(13)))
    assert story(memory) == [("appeared", 20), ("moved", 230)]
    say_no(memory, seen(0, (110, 90)))
    assert story(memory) == places(memory) == []


def test_newest_answer_on_a_logged_photo_decides(run, memory):
    Image.fromarray(scene(("mug", *HERE))).save("a.jpg")
    run("find", "a.jpg", "--log")
    box = "--box", "20,90,68,138"
    for words, count in [(("--not", "mug"), 0), (("--is", "mug"), 1), (("--is", "ball"), 0)]:
        run("correct", "a.jpg", *box, *words)
        assert len(run("where", "mug", "--json")) == len(run("history", "--json")) == count
    memory.rename("ball", "mug", merge=True)
    assert memory.where("mug")


def test_no_on_a_frame_of_a_video_denies_what_was_there_then_and_nothing_else(run, memory):
    write_clip("hall.mp4", 2, lambda time: scene(("mug", 20 + 100 * time, 90)))
    run("find", "hall.mp4", "--log")
    frame = replace(Frame.of(scene(("mug", 70, 90))), source="./hall.mp4", index=10, time=0.5)
    memory.correct(frame, box=box_at(150, 90), is_not="mug")  # It came there later.
    assert memory.where("mug")
    memory.correct(frame, box=box_at(70, 90), is_not="mug")
    assert memory.where("mug") == []
    run("find", "hall.mp4", "--log")  # This engine does not learn.
    assert memory.where("mug") == list(memory.history()) == []


@pytest.mark.parametrize("is_logged", [True, False])
def test_sensor_drops_a_denied_thing_that_is_still_found_until_the_undo(memory, is_logged):
    with memory.presence("hall", linger=0, zones={"desk": (200, 0, 320, 240)}, log=is_logged) as it:
        until(lambda: it._known)  # Else the answer would not be news to it.
        for time, at in enumerate([HERE, None, THERE]):
            it.update(seen(time, at))
        first_picture = it.picture("mug")
        denial = say_no(memory, seen(2, THERE), scale=0.75)
        until(lambda: it.reading("mug").present is False)
        assert it.reading("mug").stay.detection.box.x0 == 20 and it.picture("mug") != first_picture
        assert it.reading("mug", "desk")[:2] == (False, None)
        assert [event.kind for event in it.update(seen(3, THERE))] == ["left"]
        assert it.update(seen(5, THERE, track=2)) == [] and not it.present
        memory.undo_correction(denial.lesson)
        until(lambda: it.reading("mug").stay.detection.box.x0 == 230)
        assert [event.kind for event in it.update(seen(6, THERE, track=2))] == ["appeared"]
    assert story(memory) == [("appeared", 20), ("left", 20), ("appeared", 230)] * is_logged


@pytest.mark.parametrize("is_handheld", [False, True])
def test_no_on_a_thing_that_has_moved_on_holds_while_it_is_tracked(memory, is_handheld):
    with memory.presence("hall", log=True) as presence:
        until(lambda: presence._known)
        for step in range(10):
            backdrop = room(1 + step) if is_handheld else ROOM
            presence.update(seen(step / 10, (20 + 10 * step, 90), backdrop=backdrop))
        until(lambda: memory.where("mug"))
        say_no(memory, seen(0, (60, 90)))
        until(lambda: not presence.present)
        presence.update(seen(1, (120, 90)))
        assert not presence.present
        presence.update(seen(1.1, THERE, track=2))
    assert story(memory) == [("appeared", 230)]


def test_where_imports_no_picture_library_even_with_answers(memory):
    log(memory, seen(0, HERE), seen(0, THERE, "porch"))
    memory.deny(memory.where("mug")[0].id)
    code = f"""import sys, showtell
(stay,) = showtell.Memory({str(memory.path)!r}).where("mug")
sys.exit(bool({{"numpy", "PIL", "cv2"}} & set(sys.modules)))"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("box", [Box(0, 0, 9, 7), Box(700, 400, 733, 441), Box(-9, 9, 1290, 700)])
def test_any_stay_with_a_picture_can_be_denied(memory, box):
    noise = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8)
    log(memory, Result("", 0, 0, [Detection("mug", 0.9, box)], Frame(noise, (1281, 721))), seen(1))
    log(memory, *(Result("", time, time, [], Frame.of(noise)) for time in range(5)))
    memory.deny(memory.where("mug")[0].id)
    assert memory.where("mug") == []


def test_no_on_a_key_sized_thing_keeps_all_its_detail(memory):
    pixels, box = cv2.resize(ROOM, (1920, 1080)), Box(1870, 700, 1910, 740)
    pixels[700:740, 1870:1910] = cv2.resize(SPRITES["mug"][::4, ::4], (40, 40), interpolation=0)
    mask = np.tri(40, dtype=bool)
    log(memory, Result("hall", 0, 0, [Detection("mug", 0.9, box, mask)], Frame.of(pixels)))
    stay = memory.where("mug")[0].id
    assert memory.stay_picture(stay, close_up=True).size == (200, 150)
    memory.deny(stay)
    shot = stored_shots(memory.path)[-1]
    (view,) = (view for view in shot.views if view.role is Role.IS_NOT)
    assert view.box.iou(box) > 0.99 and (view.mask[700:740, 1870:1910] == mask).all()
    kept = shot.frame.pixels[700:740, 1870:1910].astype(int)
    assert np.abs(kept - pixels[700:740, 1870:1910]).mean() < 6
    assert memory.where("mug") == []
