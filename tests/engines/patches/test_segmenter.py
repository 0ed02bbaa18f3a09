"""Lessons with no box drawn, through the real backbone."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage import data

import showtell
from showtell.core.box import Box
from showtell.demo import backdrops
from showtell.demo.scenes import Scene
from showtell.demo.solids import Pose
from showtell.demo.things import CAN, DUCK, MUG

pytestmark = pytest.mark.slow

WAVES = Path(__file__).parents[4] / "shared/data/wave/teach"
FRAMES = 8
SWING = np.linspace(-1, 1, FRAMES)


@pytest.fixture(scope="module")
def prepare(tmp_path_factory):
    with showtell.Memory(tmp_path_factory.mktemp("lessons") / "memory.db") as memory:
        yield memory.prepare


def fit(lesson, boxes):
    """The mean IoU of the lesson's views with the true box of each frame."""
    return np.mean([s.views[0].box.iou(Box(*boxes[s.frame.index])) for s in lesson.shots])


def face(x):
    """The study with a real head and shoulders in it, about x from the left."""
    room = backdrops.study().copy()
    oval = cv2.ellipse(np.zeros((250, 180), np.uint8), (90, 150), (80, 135), 0, 0, 360, 1, -1) > 0
    room[230:, x : x + 180][oval] = data.astronaut()[10:260, 135:315][oval]
    return room


@pytest.fixture(scope="module")
def duck_waved_beside_a_can():
    return [
        Scene(backdrops.study()).place(CAN, 500, 330, 150).place(DUCK, 220 + 50 * swing, 240, 170)
        for swing in SWING
    ]


@pytest.fixture(scope="module")
def duck_lesson(prepare, duck_waved_beside_a_can):
    return prepare([scene.pixels for scene in duck_waved_beside_a_can])


def test_waved_thing_is_cut_out_and_the_still_one_is_not(duck_lesson, duck_waved_beside_a_can):
    assert (duck_lesson.kind, len(duck_lesson.shots)) == ("wave", FRAMES)
    assert fit(duck_lesson, [scene.boxes[1][1] for scene in duck_waved_beside_a_can]) > 0.85


@pytest.mark.parametrize("hint", ["point", "box"])
def test_point_or_box_picks_the_other_thing_in_every_frame(
    duck_lesson, duck_waved_beside_a_can, hint
):
    can = Box(*duck_waved_beside_a_can[0].boxes[0][1])
    lesson = duck_lesson.repick(**{hint: can.centre if hint == "point" else can})
    assert len(lesson.shots) == FRAMES
    assert fit(lesson, [can] * FRAMES) > 0.8


def test_moving_face_is_left_out(prepare):
    scenes = [Scene(face(round(90 + 50 * s))).place(MUG, 450 - 25 * s, 240, 140) for s in SWING]
    lesson = prepare([scene.pixels for scene in scenes])
    assert fit(lesson, [scene.boxes[0][1] for scene in scenes]) > 0.8


def test_person_alone_is_refused(prepare):
    with pytest.raises(showtell.LessonError, match="Only a hand or a person"):
        prepare([face(round(230 + 50 * swing)) for swing in SWING])


@pytest.mark.skipif(not WAVES.exists(), reason="needs the trials' footage in ../shared")
def test_real_empty_hands_are_refused(prepare):
    import av

    with av.open(WAVES / "white_mug.mp4") as clip:
        above_the_mug = [f.to_ndarray(format="rgb24")[:205].copy() for f in clip.decode(video=0)]
    with pytest.raises(showtell.LessonError, match="Only a hand or a person"):
        prepare(above_the_mug)


def test_camera_moving_round_a_still_thing_learns_it(prepare):
    room = backdrops.shelves(960, 600)
    scenes = [
        Scene(room[60:540, left : left + 640].copy()).place(MUG, 320, 250, 190, Pose(left / 4, 15))
        for left in range(100, 100 + 8 * FRAMES, 8)
    ]
    lesson = prepare([scene.pixels for scene in scenes])
    assert lesson.kind == "orbit"
    assert fit(lesson, [scene.boxes[0][1] for scene in scenes]) > 0.8


def test_one_photo_gives_its_prominent_thing(prepare):
    scene = Scene(backdrops.study()).place(DUCK, 300, 260, 220)
    lesson = prepare(scene.pixels)
    assert lesson.kind == "photos"
    assert fit(lesson, [scene.boxes[0][1]]) > 0.85


def test_folder_gives_the_thing_that_its_photos_share(prepare, tmp_path):
    rooms = backdrops.study(), backdrops.shelves(640, 480), backdrops.study()[:, ::-1].copy()
    scenes = [Scene(room).place(MUG, 250 + 20 * i, 250, 160) for i, room in enumerate(rooms)]
    scenes[0].place(DUCK, 470, 250, 180)
    scenes[1].place(CAN, 460, 260, 180)
    for index, scene in enumerate(scenes):
        cv2.imwrite(str(tmp_path / f"{index}.png"), scene.pixels[..., ::-1])
    shots = prepare(tmp_path).shots
    for shot, scene in zip(shots, scenes, strict=True):
        assert shot.views[0].box.iou(Box(*scene.boxes[0][1])) > 0.7


@pytest.mark.parametrize("level", [0, 128, 255])
def test_blank_clip_is_refused(prepare, level):
    with pytest.raises(showtell.LessonError, match="is blank"):
        prepare([np.full((120, 160, 3), level, np.uint8)] * FRAMES)


def test_still_scene_with_sensor_noise_is_refused_unless_a_box_says_what_is_meant(prepare):
    scene = Scene(backdrops.study()).place(MUG, 320, 250)
    noise = np.random.default_rng(0).normal(0, 5, (4, *scene.pixels.shape))
    frames = list(np.clip(scene.pixels + noise, 0, 255).astype(np.uint8))
    with pytest.raises(showtell.LessonError, match="Nothing moved"):
        prepare(frames)
    assert fit(prepare(frames, box=scene.boxes[0][1]), [scene.boxes[0][1]] * 4) > 0.85
