"""A thing that is waved and turned, while the engine's answers, all true, come late."""

from functools import cache

import numpy as np
import pytest

from showtell import Box, Detection, Frame
from showtell.demo import backdrops, scenes
from showtell.demo.things import CAN, MUG
from showtell.finding.tracker import Tracker

RATE = scenes.FRAMES_PER_SECOND


@cache
def waved(thing):
    return list(scenes.wave(thing))


def followed(clip, delay):
    """What is reported in each scene, if each answer takes `delay` seconds of the clip's time."""
    tracker, answer, due = Tracker(0.5), [], None
    for index, scene in enumerate(clip):
        tracker.advance(Frame.of(scene.pixels, "wave", index, index / RATE))
        if index == due:
            tracker.absorb(answer)
            due = None
        if due is None and tracker.wants_key_frame:
            tracker.mark_key_frame()
            answer = [Detection(name, 0.9, Box(*box)) for name, box in scene.boxes]
            due = index + round(delay * RATE)
        yield tracker.detections()


@pytest.mark.parametrize(("thing", "delay"), [(MUG, 0.5), (MUG, 1), (MUG, 2), (MUG, 3), (CAN, 1)])
def test_waved_thing_keeps_its_box_and_number_from_the_first_answer_on(thing, delay):
    clip = waved(thing) * 3
    for scene, found in list(zip(clip, followed(clip, delay), strict=True))[round(delay * RATE) :]:
        assert [one.track for one in found] == [1]
        assert found[0].box.iou(Box(*scene.boxes[0][1])) > 0.5


@pytest.mark.parametrize("delay", [1, 2])
@pytest.mark.parametrize("way", ["vanishes", "is carried out", "is covered by degrees"])
def test_waved_thing_that_leaves_is_gone_within_half_a_second_and_stays_gone(way, delay):
    room, clip = backdrops.study(), (waved(MUG) * 2)[:41]
    if way == "is carried out":
        clip += [scenes.Scene(room).place(MUG, x, 275, 190) for x in range(340, 720, 25)]
    elif way == "is covered by degrees":
        for edge in range(200, 460, 15):
            pixels = np.hstack([room[:, :edge], clip[40].pixels[:, edge:]])
            clip.append(scenes.Scene(pixels, clip[40].boxes))
    reports = list(followed(clip + [scenes.Scene(room)] * (2 * delay * RATE), delay))
    assert reports[40]
    assert not any(reports[len(clip) + RATE // 2 :])
