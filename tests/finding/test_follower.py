"""Frames pushed in by their owner, with the engine beside the tracker."""

import threading
import time

import pytest

from showtell import InputError, ModelError
from tests.finding.stage import RATE, box_at, scene

pytestmark = pytest.mark.parametrize("focuses", [False, True], ids=["whole", "focusing"])


def push_until(follower, pixels, now, is_done):
    deadline = time.monotonic() + 60
    while not is_done(result := follower.push(pixels, now)):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


def test_late_answer_is_carried_to_where_the_thing_is_by_then(memory, engine):
    engine.gate.clear()
    with memory.follow() as follower:
        for step in range(40):
            pixels = scene(("mug", 20 + 4 * step, 90))
            assert follower.push(pixels, step / RATE).detections == []
        engine.gate.set()
        (mug,) = push_until(follower, pixels, 39 / RATE, lambda r: r.detections).detections
    assert (mug.name, mug.track) == ("mug", 1)
    assert mug.box.iou(box_at(176, 90)) > 0.85
    assert not [asked for asked in engine.asked if 0 < asked < 39 / RATE]


def test_boxes_keep_up_while_the_engine_is_busy(memory, engine):
    with memory.follow() as follower:
        follower.push(scene(("mug", 20, 90)), 0, wait=True)
        engine.gate.clear()
        for step in range(1, 50):
            (mug,) = follower.push(scene(("mug", 20 + 4 * step, 90)), step / RATE).detections
            assert mug.box.iou(box_at(20 + 4 * step, 90)) > 0.85
        engine.gate.set()
    assert len(engine.asked) == 2


def test_caller_may_reuse_its_buffer_and_draw_on_the_result(memory, engine):
    buffer = scene(("mug", 20, 90))
    engine.gate.clear()
    with memory.follow() as follower:
        follower.push(buffer, 0).picture.pixels[:] = buffer[:] = 0
        engine.gate.set()
        assert follower.push(scene(("mug", 20, 90)), 0.01, wait=True).detections
    assert engine.asked == [0]


def test_failure_of_the_engine_reaches_the_caller_who_may_go_on(memory, engine):
    def fail_once(found, frame):
        if len(engine.asked) == 1:
            raise ModelError("Out of order.")
        return found

    engine.edit, pixels = fail_once, scene(("mug", 20, 90))
    with memory.follow() as follower:
        with pytest.raises(ModelError):
            push_until(follower, pixels, 0, lambda result: False)
        push_until(follower, pixels, 0, lambda result: result.detections)


def test_clock_that_jumps_back_or_a_new_size_starts_afresh(memory):
    with memory.follow() as follower:
        follower.push(scene(("mug", 20, 90)), 1e9, wait=True)
        (ball,) = follower.push(scene(("ball", 20, 90)), 5, wait=True).detections
        (mug,) = follower.push(scene(("mug", 20, 90))[:200], 5.01, wait=True).detections
        assert (ball.name, mug.name) == ("ball", "mug")
        with pytest.raises(InputError, match="seconds"):
            follower.push(scene(), float("nan"))


@pytest.mark.parametrize("wait", [False, True])
def test_what_a_failed_search_was_about_is_searched_again(memory, engine, wait):
    def fail_once(found, frame):
        if len(engine.asked) == 2:
            raise ModelError("Out of order.")
        return found

    engine.edit, pixels = fail_once, scene(("mug", 20, 90))
    with memory.follow() as follower:
        follower.push(scene(), 0, wait=True)
        with pytest.raises(ModelError):
            follower.push(pixels, 1, wait=True) if wait else push_until(
                follower, pixels, 1, lambda _: False
            )
        assert follower.push(pixels, 1.5, wait=True).detections


def test_search_gives_the_engines_word_on_this_very_frame(memory, engine):
    with memory.follow() as follower:
        follower.push(scene(("mug", 20, 90)), 0)
        (ball,) = follower.push(pixels := scene(("ball", 200, 20)), 0.01, search=True).detections
        assert (ball.name, ball.box) == ("ball", box_at(200, 20))
        engine.edit = lambda found, frame: []
        result = follower.push(pixels, 0.02, search=True)
    assert (result.detections, result.unplaced) == ([], [])
    assert engine.asked == [0, 0.01, 0.02]


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (1, 700), (9, 9)])
def test_tiny_pictures_that_change_are_answered(memory, size):
    with memory.follow() as follower:
        for step in range(6):
            pixels = scene()[: size[0], :1].repeat(size[1], 1) + 15 * (step % 2)
            assert follower.push(pixels, step / 2, wait=True).detections == []


@pytest.mark.parametrize("is_answer_due", [False, True], ids=["idle", "answer from before"])
def test_after_an_outage_only_what_looks_as_it_did_keeps_its_box(memory, engine, is_answer_due):
    before, after = scene(("mug", 20, 90), ("ball", 200, 20)), scene(("ball", 200, 20))
    with memory.follow() as follower:
        follower.push(before, 0, wait=not is_answer_due)
        # No search that begins after the outage is answered.
        late = threading.Event()
        engine.edit = lambda found, frame: (frame.time == 0 or late.wait(60)) and found
        result = push_until(follower, after, 10, lambda result: result.detections)
        late.set()
    assert [one.name for one in result.detections] == ["ball"]
    assert result.unplaced == ["mug"]
