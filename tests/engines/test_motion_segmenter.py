import cv2
import numpy as np
import pytest

from showtell import Box, LessonError
from showtell.core.job import SILENT
from showtell.demo import backdrops, scenes
from showtell.demo.solids import Pose
from showtell.demo.things import CACTUS, DUCK, MUG
from showtell.engines.motion_segmenter import MotionSegmenter
from showtell.engines.segmenter import Hint
from showtell.sources.footage import sample_footage


def segmenter_of(source):
    return MotionSegmenter(sample_footage(source), SILENT)


def overlaps(shots, boxes):
    return [shot.views[0].box.iou(Box(*boxes[shot.frame.index])) for shot in shots]


@pytest.fixture(scope="module")
def duck_waved_past_a_mug():
    """Held by a bare arm, which moves as much as the duck does."""
    room = scenes.Scene(backdrops.study()).place(MUG, 545, 370, 130)
    frames, boxes = [], []
    for angle in np.linspace(0, 2 * np.pi, 24, endpoint=False):
        x, y = 270 + 70 * np.sin(angle), 230 + 40 * np.cos(angle)
        armed = cv2.line(
            room.pixels.copy(), (-40, int(y) + 170), (int(x), int(y)), (200, 150, 120), 45
        )
        scene = scenes.Scene(armed).place(DUCK, x, y, 170, Pose(20 * np.sin(angle)))
        frames.append(scene.pixels)
        boxes.append(scene.boxes[0][1])
    return segmenter_of(frames), boxes, room.boxes[0][1]


def test_a_wave_teaches_the_thing_and_not_the_arm(duck_waved_past_a_mug):
    segmenter, ducks, _ = duck_waved_past_a_mug
    kind, shots = segmenter.pick(None)
    assert (kind, len(shots)) == ("wave", 16)
    assert np.median(overlaps(shots, ducks)) > 0.75
    assert shots[0].views[0].mask.shape == (480, 640)
    assert len(shots[0].following) == 4


def test_a_point_or_a_box_chooses_a_still_thing_over_the_waved_one(duck_waved_past_a_mug):
    segmenter, _, mug = duck_waved_past_a_mug
    for hint in (Hint(points=((525, 385),), moment=3), Hint(box=Box(*mug), moment=3)):
        shots = segmenter.pick(hint)[1]
        assert len(shots) > 8
        assert np.median(overlaps(shots, [mug] * 24)) > 0.5
    assert Box(*mug) in [shot.views[0].box for shot in shots]


def test_a_point_on_the_waved_thing_changes_nothing(duck_waved_past_a_mug):
    segmenter, ducks, _ = duck_waved_past_a_mug
    pointed = segmenter.pick(Hint(points=(Box(*ducks[0]).centre,)))[1]
    assert overlaps(pointed, ducks) == overlaps(segmenter.pick(None)[1], ducks)


def test_an_orbit_teaches_what_stays_in_the_middle():
    room, frames, boxes = backdrops.shelves(960, 600), [], []
    for step in range(20):
        seen = room[60:540, 12 * step : 12 * step + 640].copy()
        scene = scenes.Scene(seen).place(MUG, 320, 250, 190, Pose(3 * step))
        frames.append(scene.pixels)
        boxes.append(scene.boxes[0][1])
    kind, shots = segmenter_of(frames).pick(None)
    assert kind == "orbit"
    assert np.median(overlaps(shots, boxes)) > 0.7


def test_photos_of_any_shape_teach_what_stands_out(tmp_path):
    boxes = []
    for number, (width, height) in enumerate([(640, 480), (400, 600)]):
        scene = scenes.Scene(backdrops.shelves(width, height)).place(DUCK, width / 2, height / 2)
        cv2.imwrite(str(tmp_path / f"{number}.png"), scene.pixels[..., ::-1])
        boxes.append(Box(*scene.boxes[0][1]))
    kind, shots = segmenter_of(tmp_path).pick(None)
    assert kind == "photos"
    assert all(shot.views[0].box.iou(box) > 0.7 for shot, box in zip(shots, boxes, strict=True))


def noisy(pixels):
    random = np.random.default_rng(0)
    return [
        np.clip(pixels + random.normal(0, 2, pixels.shape), 0, 255).astype(np.uint8)
        for _ in range(8)
    ]


def test_a_blank_clip_is_refused():
    with pytest.raises(LessonError, match="blank"):
        segmenter_of(noisy(np.full((120, 160, 3), 20)))


def test_a_frozen_clip_is_refused_unless_the_user_says_where_the_thing_is():
    scene = scenes.Scene(backdrops.study()).place(CACTUS, 320, 260)
    segmenter, box = segmenter_of(noisy(scene.pixels)), Box(*scene.boxes[0][1])
    with pytest.raises(LessonError, match="Nothing moved"):
        segmenter.pick(None)
    assert segmenter.pick(Hint(box=box))[1][0].views[0].box == box
