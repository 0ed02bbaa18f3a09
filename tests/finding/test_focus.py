"""An engine that can look at part of a frame is shown only what needs a look."""

from dataclasses import replace

import numpy as np
import pytest

from showtell import Detection, Frame, InputError
from showtell.engines.protocol import Grain
from showtell.finding.tracker import Tracker
from testbed.clips import write_video
from testbed.colours import picture
from tests.finding.stage import COLOURS, HEIGHT, RATE, WIDTH, answered, box_at, film, room, scene

MUG = "mug", 240, 20


@pytest.fixture
def focuses():
    return True


def swinging(time):
    return "ball", 100 + 60 * np.sin(3 * time), 170


def test_entering_thing_is_searched_only_where_it_is_and_again_once_whole(memory, engine):
    def draw(t):
        return scene(MUG, ("ball", min(40 * t - 48, 12), 170))

    results = list(memory.watch(film(2, draw)))
    balls = [one for result in results for one in result.detections if one.name == "ball"]
    assert balls[0].box.width < 40
    assert balls[-1].box.iou(box_at(12, 170)) > 0.95
    assert {one.track for one in balls} == {2}
    areas = [focus.area for _, focus in engine.focused if focus.area]
    assert areas
    assert all(area.share_inside(box_at(12, 170).grown(2)) == 1 for area in areas)


def test_unchanged_thing_is_not_cropped_again_for_a_while(memory, engine):
    results = list(memory.watch(film(4, lambda t: scene(MUG, swinging(t)))))
    assert all(len(result.detections) == 2 for result in results)
    cropped = [time for time, focus in engine.focused if "mug" in [d.name for d in focus.checked]]
    assert len(engine.focused) > 10
    assert len(cropped) == 1
    assert cropped[0] >= 3


def test_scene_that_comes_to_rest_gets_one_whole_search_and_then_none(memory, engine):
    list(memory.watch(film(12, lambda t: scene(MUG, swinging(min(t, 1))))))
    ((_, last),) = [one for one in engine.focused if one[0] > 1.5]
    assert (last.area, last.grain) == ((0, 0, WIDTH, HEIGHT), Grain.USUAL)


def test_look_alike_that_took_a_trusted_things_place_is_found_out_at_rest(memory, engine):
    engine.edit = lambda found, frame: (
        [replace(one, score=0.1) for one in found] if frame.time else found
    )
    *_, last = memory.watch(film(7, lambda t: scene(MUG, *[("keys", 20, 170)] * (t > 0))))
    assert last.detections == []


def test_trusted_thing_that_is_taken_away_leaves_neither_box_nor_name(memory):
    results = list(memory.watch(film(2, lambda t: scene(*[MUG] * (t < 1), swinging(t)))))
    for result in results[round(1.5 * RATE) :]:
        assert ([one.name for one in result.detections], result.unplaced) == (["ball"], [])


@pytest.mark.parametrize("left", [150, 190], ids=["by the flow", "by its crop"])
def test_thing_that_is_taken_from_beside_its_copy_does_not_become_a_second_box_on_that(left):
    stays, goes = (Detection("mug", 0.9, box_at(x, 90)) for x in (100, left))
    answers, asked = [[stays], [goes, stays]], []
    tracker = Tracker(lambda *given: asked.append(given[1]) or answered(answers.pop(), True), 0.5)
    tracker.update(Frame.of(scene(("mug", 100, 90), ("mug", left, 90))), wait=True)
    for time in 0.1, 0.11:
        result = tracker.update(Frame.of(scene(("mug", 100, 90)), time=time))
    assert [len(focus.checked) for focus in asked[1:]] == [1] * (left == 190)
    assert [one.track for one in result.detections if one.box.iou(stays.box) > 0.5] == [2]


def test_box_that_the_pictures_edge_cuts_is_sought_with_its_mask_cut_too():
    mask = np.tri(48, dtype=bool)
    mug, asked = Detection("mug", 0.9, box_at(WIDTH - 24, 90), mask), []
    tracker = Tracker(lambda *given: asked.append(given[1]) or answered([mug], True), 0.5)
    for time in range(2):
        pixels = scene(("mug", WIDTH - 24, 90), *[("ball", 0, 0)] * time)
        tracker.update(Frame.of(pixels, time=time), wait=True)
    (sought,) = asked[1].trusted
    assert sought.box == (WIDTH - 24, 90, WIDTH, 138)
    assert np.array_equal(sought.mask, mask[:, :24])


def test_review_counts_a_trusted_thing_as_found(memory):
    review = memory.questions()
    with memory.follow(review=review) as follower:
        for frame in film(2, lambda t: scene(MUG, swinging(t))):
            follower.advance(frame, wait=True)
    memory.teach("mug", picture(COLOURS["mug"], seed=1))
    (mug,) = review.changes()
    assert mug.before == mug.after == mug.pictures > 3


@pytest.mark.parametrize("threshold", [0, 0.5])
def test_only_the_wanted_name_is_followed_and_it_goes_when_the_thing_does(
    memory, engine, threshold
):
    frames = film(2, lambda t: scene(MUG, *[swinging(t)] * (t < 1)))
    results = list(memory.watch(frames, only="ball", threshold=threshold))
    assert all([one.name for one in result.detections] == ["ball"] for result in results[:RATE])
    assert not any(one.detections or one.unplaced for one in results[round(1.5 * RATE) :])


@pytest.mark.parametrize("focuses", [False, True])
@pytest.mark.parametrize(("rate", "searches"), [(0.25, 1), (1, 4), (4, 16)])
def test_key_frame_rate_is_about_the_searches_a_second_of_a_pan(
    memory, engine, find, rate, searches
):
    wide = room(width=2 * WIDTH)
    pan = [wide[:, 4 * step : 4 * step + WIDTH].copy() for step in range(round(3.7 * RATE))]
    clip = write_video(memory.path.with_name("pan.mp4"), pan, rate=RATE)
    list(memory.watch(clip, key_frame_rate=rate))
    by_library = engine.asked.copy()
    assert len(by_library) == pytest.approx(searches, abs=1)
    engine.asked.clear()
    find(str(clip), "--key-frame-rate", str(rate))
    assert engine.asked == by_library


@pytest.mark.parametrize("rate", [0, -1, float("nan"), float("inf")])
def test_impossible_key_frame_rate_is_refused_before_any_source_is_opened(memory, find, rate):
    with pytest.raises(InputError, match="key-frame rate"):
        memory.watch("absent.mp4", key_frame_rate=rate)
    with pytest.raises(InputError, match="key-frame rate"):
        memory.follow(key_frame_rate=rate)
    assert "key-frame rate" in find("absent.mp4", f"--key-frame-rate={rate}", status=1)


def test_key_frame_rate_is_refused_where_it_would_do_nothing(find):
    assert "--interval" in find("a.mp4", "--export", "labels", "--key-frame-rate", "2", status=2)
