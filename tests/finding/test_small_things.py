"""A fixed camera: what changes is searched closely, the rest is swept, and little else is done."""

import threading
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from PIL import Image

from showtell import Box, Detection, Frame, InputError, Memory, Presence
from showtell.demo import backdrops, scenes
from showtell.demo.things import MUG
from testbed.colours import picture
from tests.finding import stage
from tests.finding.stage import COLOURS, SPRITES, box_at, film, scene, texture

RATE, SIZE, SIDE = 5, (960, 720), 32
HALL = (texture(*SIZE, 1, 0.5, 1) * (200, 190, 170)).astype(np.uint8)
SCREEN = Box(600, 40, 880, 200)


@pytest.fixture
def focuses():
    return True


@pytest.fixture(autouse=True)
def looks(monkeypatch):
    """Each time and focus. As in the real engine, only a close look or a crop sees small things."""
    looks = []

    def find_in(self, frame, focus):
        looks.append((frame.time, focus))
        seen = focus._replace(area=None) if frame.size == SIZE else focus
        return stage.in_focus(self._blobs(frame), seen, frame.size)

    monkeypatch.setattr(stage.HueDetector, "least_area", SIDE**2 / 2)
    monkeypatch.setattr(stage.FocusingHueDetector, "find_in", find_in)
    return looks


@cache
def small(name):
    return cv2.resize(SPRITES[name], (SIDE, SIDE))


def hall(*things, programme=None):
    pixels = HALL.copy()
    if programme is not None:  # Half of what it shows stands still, as on a real one.
        pixels[40:200, 600:880] = texture(280, 160, int(programme) // 3, 0, 255).clip(0, 255)
        pixels[40:200, 600:740] = texture(140, 160, int(programme * RATE), 0, 255).clip(0, 255)
    for name, x, y in things:
        pixels[y : y + SIDE, x : x + SIDE] = small(name)
    return pixels


def watched(memory, seconds, draw, **options):
    frames = (Frame.of(draw(n / RATE), "hall", n, n / RATE) for n in range(seconds * RATE))
    with memory.follow(**options) as follower:
        return [replace(follower.advance(frame, wait=True), picture=None) for frame in frames]


def times_with(name, results):
    return [r.time for r in results if any(found.name == name for found in r.detections)]


def test_small_thing_that_was_always_there_is_swept_up_and_then_costs_nothing(memory, looks):
    pixels = hall(("mug", 700, 100))
    results = watched(memory, 12, lambda t: pixels)
    first = times_with("mug", results)[0]
    assert first < 2.5
    assert all(r.sweeping if r.time < first else len(r.detections) == 1 for r in results)
    assert not results[-1].sweeping
    assert sum(box.area for _, focus in looks for box in focus.close) == SIZE[0] * SIZE[1]


def test_zone_of_footage_is_searched_closely_from_the_first_frame(memory):
    pixels = hall(("mug", 700, 100))
    with memory.follow(zones=[SCREEN]) as follower:
        found = [follower.push(pixels, 0, wait=True).detections]
    assert [one.name for one in found[0]] == ["mug"]


def test_small_thing_is_told_when_put_down_kept_beside_a_television_and_let_go(memory):
    results = watched(memory, 14, lambda t: hall(*[("mug", 90, 500)] * (4 <= t < 12), programme=t))
    times = times_with("mug", results)
    assert 4 <= times[0] <= 4.4
    assert 11.8 <= times[-1] < 12.5
    assert len(times) == round((times[-1] - times[0]) * RATE) + 1


@pytest.mark.parametrize("was_there", [True, False], ids=["uncovered", "left behind"])
def test_small_thing_is_found_once_someone_has_passed(memory, was_there):
    def draw(t):
        pixels = hall(*[("mug", 400, 400)] * (was_there or t > 5))
        if 4 <= t < 7:
            left = round(120 * (t - 2.2))
            pixels[100:, left - 150 : left + 150] = texture(300, 620, 7, 40, 70)
        return pixels

    results = watched(memory, 9, draw)
    assert 5.4 not in times_with("mug", results)
    assert len(results[-1].detections) == 1


def test_lesson_is_swept_for_while_known_small_things_keep_their_boxes(memory):
    pixels = hall(("mug", 700, 100), ("keys", 800, 200))

    def draw(t):
        if t == 3:
            memory.teach("keys", picture(COLOURS["keys"]))
        return pixels

    results = watched(memory, 6, draw)
    assert all(r.detections for r in results if r.time >= 2.5)
    assert 3 < times_with("keys", results)[0] < 5.5


def test_television_is_looked_at_ever_more_rarely_yet_a_thing_before_it_is_found(memory, looks):
    results = watched(memory, 46, lambda t: hall(*[("mug", 640, 120)] * (t >= 28), programme=t))
    early, late = (sum(start <= time < start + 10 for time, _ in looks) for start in (0, 18))
    assert late <= early / 3
    assert times_with("mug", results)


def test_doubtful_finds_on_a_television_do_not_keep_it_watched(memory, engine, looks):
    ghost = Detection("mug", 0.55, Box(640, 80, 690, 130))
    engine.edit = lambda found, frame: [ghost] * (len(looks) % 3 == 0)
    watched(memory, 24, lambda t: hall(programme=t))
    assert sum(time >= 16 for time, _ in looks) < 16


def test_noise_and_a_slow_change_of_light_cost_no_search(memory, looks):
    noise = np.random.default_rng(0).normal(0, 3, (3, *SIZE[::-1], 1)).astype(np.float32)
    watched(
        memory, 12, lambda t: cv2.convertScaleAbs(HALL + noise[int(t * 5) % 3], None, 1 - t / 50)
    )
    assert max(time for time, _ in looks) < 3


@pytest.mark.parametrize("focuses", [False, True])
def test_nothing_is_found_in_an_ignored_area_and_change_there_costs_no_search(
    memory, engine, looks
):
    def draw(t):
        pixels = scene(("mug", 20, 20), ("ball", 250, 30 + 100 * t))
        pixels[:, 130:240] = 255 * (round(t * 20) % 2)  # It would pass for a cut.
        return pixels

    for result in memory.watch(film(1.5, draw), ignore=[(130, 0, 280, 240), (280, 0, 400, 240)]):
        assert [one.name for one in result.detections] == ["mug"]
    assert len(looks + engine.asked) == 1
    assert [one.name for one in memory.find(draw(0), ignore=[(0, 0, 60, 70)])] == ["ball"]


def test_areas_may_be_redrawn_while_following(memory):
    pixels = scene(("mug", 20, 20))
    with memory.follow() as follower:
        assert follower.push(pixels, 0, wait=True).detections
        follower.set_areas(ignore=[box_at(20, 20)])
        assert not follower.push(pixels, 0.1).detections
        follower.set_areas()
        assert follower.push(pixels, 0.2, wait=True).detections


def test_thing_leaves_as_soon_as_its_place_is_ignored_and_no_other_does(memory):
    pixels, presence = hall(("mug", 700, 100), ("ball", 100, 500)), Presence()
    presence.set_zones({"screen": SCREEN})
    with memory.follow() as follower:
        for step in range(10 * RATE):
            presence.update(follower.push(pixels, step / RATE, wait=True))
        assert presence.present.keys() == {"mug", "ball"}
        follower.set_areas(ignore=[SCREEN])
        events = presence.update(result := follower.push(pixels, 10))
    assert result.sweeping
    assert [(event.kind, event.name) for event in events] == [("left", "mug")]
    assert presence.reading("mug", "screen").present is False


@pytest.mark.parametrize("option", ["zones", "ignore"])
def test_area_outside_the_picture_is_an_error_that_spares_the_other_pictures(
    memory, tmp_path, option
):
    options = {option: [(400, 0, 500, 100)]}
    with pytest.raises(InputError, match="outside the picture, which is 320x240"):
        memory.find(scene(), **options)
    with pytest.raises(InputError, match="outside the picture"):
        next(memory.watch(film(1, lambda t: scene()), **options))
    for name, pixels in ("a.png", scene()), ("b.png", HALL):
        Image.fromarray(pixels).save(tmp_path / name)
    assert [bool(r.error) for r in memory.watch(tmp_path, **options)] == [True, False]


def test_box_is_withheld_from_a_no_on_even_by_a_search_begun_before_it(memory, engine):
    pixels, mug = scene(("mug", 20, 20), ("ball", 200, 20)), Detection("mug", 0.9, box_at(20, 20))
    with memory.follow() as follower:
        follower.push(pixels, 0, wait=True)
        searched = threading.Event()
        engine.edit = lambda found, frame: searched.set() or found
        follower.push(pixels, 40)
        assert searched.wait(60)
        engine.edit = lambda found, frame: [one for one in found if one.name != "mug"]
        memory.correct(pixels, outline=mug, is_not="mug")
        results = [follower.push(pixels, 40 + n / 100, wait=n == 3) for n in (1, 2, 3)]
    assert [[one.name for one in r.detections] + r.unplaced for r in results] == [["ball"]] * 3


def test_denied_thing_stays_unseen_when_it_turns_and_the_engine_believes_in_it_again(
    memory, engine
):
    engine.edit = lambda found, frame: [
        one if frame.time else replace(one, score=0.01, is_denied=True) for one in found
    ]

    def draw(t):
        return scene(*[("mug", 100 + 60 * np.sin(3 * t), 90)] * (not 4 < t < 6))

    assert 6 <= times_with("mug", memory.watch(film(7, draw)))[0] < 6.5


@pytest.mark.slow
def test_real_engine_finds_a_tiny_thing_in_a_zone_in_a_change_and_in_a_sweep(tmp_path):
    bare = cv2.resize(backdrops.study(), (1920, 1080))
    lesson = scenes.Scene(backdrops.study()).place(MUG, 320, 275, 190)
    shown = scenes.Scene(bare).place(MUG, 320, 880, 24)
    with Memory(tmp_path / "real.db") as memory:
        memory.teach("mug", lesson.pixels, box=lesson.boxes[0][1])
        assert memory.find(shown.pixels) == []
        (found,) = memory.find(shown.pixels, zones=[(100, 700, 600, 1080)])
        assert found.box.iou(Box(*shown.boxes[0][1])) > 0.5
        for first, time in (bare, 0.3), (shown.pixels, 0.6):
            with memory.follow() as follower:
                assert not follower.push(first, 0, wait=True).detections
                assert follower.push(shown.pixels, time, wait=True).detections
