import cv2
import numpy as np
import pytest

from showtell import Box, Detection, Frame
from showtell.finding.near_misses import near_misses
from showtell.finding.tracker import Tracker
from tests.finding.stage import answered

HERE, THERE = Box(40, 40, 100, 100), Box(140, 40, 200, 100)
NOISE = np.random.default_rng(0).integers(0, 255, (20, 30, 3), np.uint8)
SCENE = cv2.resize(NOISE, (240, 160))


def guess(name, score, box=HERE):
    return Detection(name, score, box, shortfall=f"why not {name}" if score < 0.5 else None)


def stepper(threshold):
    answers = []
    tracker = Tracker(lambda *_: answered(answers.pop(), False), threshold)

    def step(time, guesses=None, pixels=SCENE):
        answers[:] = [guesses]
        result = tracker.update(Frame.of(pixels, time=time), wait=True)
        return result.detections, result.near_misses

    return step


def test_only_the_best_explained_guesses_at_things_not_found_are_near_misses():
    found = [guess("mug", 0.9, THERE)]
    passed_over = [guess("mug", 0.45), guess("pen", 0.45, THERE), guess("key", 0.1)]
    assert near_misses([*found, *passed_over, Detection("cup", 0.4, HERE)], found) == []
    guesses = [guess("can", 0.25), guess("cap", 0.35), guess("cap", 0.4), guess("toy", 0.3)]
    assert near_misses(guesses, found) == [guess("cap", 0.4), guess("toy", 0.3)]


def test_track_has_the_shortfall_that_goes_with_its_name_and_score():
    step = stepper(0.1)
    answers = [guess("mug", 0.3), guess("mug", 0.9), guess("cap", 0.3), guess("cap", 0.3)]
    told = [step(30 * time, [one])[0][0] for time, one in enumerate(answers)]
    assert [(one.name, one.score, one.shortfall) for one in told] == [
        ("mug", 0.3, "why not mug"),
        ("mug", 0.9, None),
        ("mug", pytest.approx(0.72), None),
        ("cap", 0.3, "why not cap"),
    ]


def test_near_miss_follows_its_thing_until_that_is_found():
    step, moved = stepper(0.5), np.roll(SCENE, 4, axis=1)
    assert step(0, [guess("mug", 0.3)]) == ([], [guess("mug", 0.3)])
    [near] = step(0.1, pixels=moved)[1]
    assert near.box == pytest.approx(HERE.moved(4, 0), abs=1)
    found, near = step(1, [guess("mug", 0.9)], moved)
    assert (len(found), near) == (1, [])
