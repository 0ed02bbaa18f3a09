"""What a memory's presence says of each thing, to sensors and to `where` alike."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from showtell import Box, Detection, Frame, Presence, Result
from showtell.finding import heeding
from showtell.store.history import queries, writer
from testbed.colours import GREEN, RIGHT, picture
from testbed.memories import log, sighting
from testbed.web import until
from tests.finding.stage import SPRITES, infrared, texture

HALL = (texture(1920, 1080, 0, 0.5, 1) * (200, 190, 170)).astype(np.uint8)


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    monkeypatch.setattr(writer, "PAUSE", 0.01)
    monkeypatch.setattr(heeding, "PAUSE", 0.01)


def in_hall(time, side=0, is_found=True, **fields):
    pixels, box = HALL.copy(), Box(901, 703, 901 + side, 703 + side)
    if side:
        pixels[703 : 703 + side, 901 : 901 + side] = cv2.resize(SPRITES["mug"], (side, side))
    found = [Detection("mug", 0.9, box)] if side and is_found else []
    return Result("hall", round(time), time, found, Frame.of(pixels), **fields)


@pytest.mark.parametrize("side", [24, 32, 48, 96])
@pytest.mark.parametrize("sweeping", [False, True])
def test_key_sized_thing_that_is_taken_has_left_after_the_linger(side, sweeping):
    presence = Presence()
    for time in 0, 1, 4:
        events = presence.update(in_hall(time, side * (time == 0), sweeping=sweeping))
    assert [event.kind for event in events] == ["left"]


def test_nothing_leaves_or_is_gone_before_its_place_has_been_searched(memory):
    log(memory, sighting("ball"))
    with memory.presence("hall", log=True) as presence:
        presence.update(in_hall(0, 32, sweeping=True))
        presence.update(Result("hall", 1, 0, [], error="No picture."))
        until(lambda: [stay.status for stay in memory.where("mug")] == ["unwatched"])
        for time in 100, 110, 120:
            presence.update(in_hall(time, 32, is_found=False, sweeping=True))
        assert presence.is_watching
        assert [presence.reading(name).present for name in ("mug", "ball")] == [True, None]
        presence.update(in_hall(121, 32, sweeping=True))
        until(lambda: memory.where("mug")[0].status == "in view")
        assert memory.where("ball")[0].present
        presence.update(in_hall(122, 32))
        assert presence.reading("ball").present is False
    assert [(s.name, s.status) for s in memory.where()] == [("mug", "unwatched"), ("ball", "gone")]


def test_absence_in_infrared_is_doubtful_and_marks_nothing_gone(memory):
    log(memory, sighting("mug"))
    with memory.presence("hall", log=True) as presence:
        for time in range(5):
            presence.update(replace(in_hall(time), picture=Frame.of(infrared(HALL[:240, :320]))))
        assert presence.reading("mug")[:3] == (False, None, True)
    assert memory.where("mug")[0].present


def test_reading_follows_a_rename_a_lesson_and_forgetting(memory):
    mug = memory.objects()[0].id
    with memory.presence("hall", log=True) as presence:
        for time in range(4):
            presence.update(sighting("mug", time))
        until(lambda: presence.reading(mug).present and memory.where("mug"))
        memory.rename("mug", "cup")
        memory.teach("keys", picture(GREEN))
        until(lambda: presence.reading(mug).stay.name == "cup" and presence._known.names.get(3))
        told = presence.update(sighting("mug", 4))  # Its track still has the old name.
        assert [(event.kind, event.name) for event in told] == [
            ("left", "mug"),
            ("appeared", "cup"),
        ]
        assert [presence.reading(n).present for n in ("cup", "ball", "keys")] == [True, False, None]
        presence.update(sighting("cup", 8))
        assert presence.reading("keys").present is False
        assert [event.kind for event in memory.history()] == ["appeared"]
        memory.forget("cup")
        until(lambda: not presence.present)
        assert presence.reading(mug)[:3] == (None, None, False) and presence.picture(mug) is None


def test_each_zone_that_holds_a_copy_has_it_until_it_has_left_that_zone(memory):
    with memory.presence("hall", zones={"shelf": RIGHT}, linger=1) as presence:
        both = sighting("mug").detections + sighting("mug", box=RIGHT).detections
        presence.update(replace(sighting("mug"), detections=both))
        for time, is_there in (1, True), (2, False):
            presence.update(sighting("mug", time))
            assert presence.reading("mug", "shelf").present is is_there
        assert presence.reading("mug", "shelf").stay.time == 0 and presence.reading("mug").present
        presence.set_zones({"desk": (0, 0, 30, 48)})
        presence.update(sighting("mug", 3))
        assert presence.reading("mug", "desk").stay.zone == "desk"


def test_zone_that_is_drawn_round_a_thing_is_in_the_history_from_the_next_frame(
    memory, monkeypatch
):
    monkeypatch.setattr(queries, "HEARTBEAT", 600)
    with memory.presence("hall", log=True) as presence:
        presence.update(sighting("mug"))
        presence.set_zones({"desk": (0, 0, 30, 48)})
        presence.update(sighting("mug", 1))
        until(lambda: [stay.zone for stay in memory.where("mug")] == ["desk"])


def test_room_that_it_has_come_to_leads_though_the_last_one_saw_it_longer(memory):
    with memory.logbook(linger=0) as logbook:
        logbook.add(sighting("mug"))
        logbook.add(sighting("mug", source="porch"))
        logbook.add(sighting("mug", 1))
        logbook.add(sighting(None, 2))
        until(lambda: len(list(memory.history())) == 3)
        assert [(s.source, s.present) for s in memory.where()] == [("porch", True)]
        assert [s.source for s in memory.where("mug")] == ["porch", "hall"]
