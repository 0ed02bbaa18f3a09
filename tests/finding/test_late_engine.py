"""A thing that is waved and turned, while the engine's answers, all true, come late."""

import math
from concurrent.futures import Future
from functools import cache

import numpy as np
import pytest

from showtell import Box, Detection, Frame
from showtell.demo import backdrops, scenes
from showtell.demo.things import CAN, MUG
from showtell.finding.search import Answer
from showtell.finding.tracker import Tracker
from tests.finding import stage
from tests.finding.stage import in_focus

pytestmark = pytest.mark.parametrize("focuses", [False, True], ids=["whole", "focusing"])

RATE = scenes.FRAMES_PER_SECOND


@cache
def waved(thing):
    return list(scenes.wave(thing))


def followed(clip, delay, focuses):
    """Each scene's detections and unplaced names, if a search takes `delay` seconds of the clip.

    Crops alone take a seventh of that.
    """
    due = {}

    def ask(frame, focus, urgency):
        there = [Detection(name, 0.9, Box(*box)) for name, box in clip[frame.index].boxes]
        frames = round(delay * RATE) if focus.area else math.ceil(delay * RATE / 7)
        answer = Answer(1, in_focus(there, focus, frame.size), focuses)
        due[frame.index + frames] = (future := Future()), answer
        return future

    tracker = Tracker(ask, 0.5)
    for index, scene in enumerate(clip):
        if index in due:
            Future.set_result(*due[index])
        result = tracker.update(Frame.of(scene.pixels, "wave", index, index / RATE))
        yield result.detections, result.unplaced


@pytest.mark.parametrize(("thing", "delay"), [(MUG, 0.5), (MUG, 1), (MUG, 2), (MUG, 3), (CAN, 1)])
def test_waved_thing_keeps_its_box_and_number_from_the_first_answer_on(thing, delay, focuses):
    clip = waved(thing) * 3
    reports = list(zip(clip, followed(clip, delay, focuses), strict=True))
    for scene, (found, _) in reports[round(delay * RATE) :]:
        assert [one.track for one in found] == [1]
        assert found[0].box.iou(Box(*scene.boxes[0][1])) > 0.5


@pytest.mark.parametrize("delay", [1, 2])
@pytest.mark.parametrize("way", ["vanishes", "is carried out", "is covered by degrees"])
def test_waved_thing_that_leaves_is_gone_within_half_a_second_and_stays_gone(way, delay, focuses):
    room, clip = backdrops.study(), (waved(MUG) * 2)[:41]
    if way == "is carried out":
        clip += [scenes.Scene(room).place(MUG, x, 275, 190) for x in range(340, 720, 25)]
    elif way == "is covered by degrees":
        for edge in range(200, 460, 15):
            pixels = np.hstack([room[:, :edge], clip[40].pixels[:, edge:]])
            clip.append(scenes.Scene(pixels, clip[40].boxes))
    empty = [scenes.Scene(room)] * ((3 * delay + 1) * RATE)
    boxed, unplaced = zip(*followed(clip + empty, delay, focuses), strict=True)
    assert boxed[40]
    assert not any(boxed[len(clip) + RATE // 2 :])
    assert not unplaced[-1]


@pytest.mark.parametrize("delay", [0.4, 0.8, 1.5])
def test_thing_too_fast_to_follow_keeps_its_box_or_at_least_its_name(delay, focuses):
    places = [
        (136 + 130 * math.sin(1.1 * step), 96 + 90 * math.cos(0.7 * step)) for step in range(90)
    ]
    clip = [scenes.Scene(stage.scene(("mug", *at)), [("mug", stage.box_at(*at))]) for at in places]
    reports = list(followed(clip, delay, focuses))[round(delay * RATE) :]
    assert any(unplaced for _, unplaced in reports)
    for found, unplaced in reports:
        assert {one.name for one in found} ^ set(unplaced) == {"mug"}


def test_answer_about_a_thing_that_has_since_left_asks_for_no_crop_outside_the_picture(focuses):
    places = [(min(200 + 6 * step, 400), 90) for step in range(90)]
    boxes = [stage.box_at(*at).clipped(stage.WIDTH, stage.HEIGHT) for at in places]
    clip = [
        scenes.Scene(stage.scene(("mug", *at)), [("mug", box)] * bool(box.area))
        for at, box in zip(places, boxes, strict=True)
    ]
    assert list(followed(clip, 25 / RATE, focuses))[-1] == ([], [])
