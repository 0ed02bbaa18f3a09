"""Lessons with no box drawn, through the real backbone."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data

import showtell
from showtell.core.box import Box
from showtell.demo import backdrops
from showtell.demo.scenes import Scene
from showtell.demo.solids import Pose
from showtell.demo.things import CAN, DUCK, MUG
from showtell.models.backbone import Backbone
from showtell.models.sam import Sam
from testbed.colours import write_coco
from testbed.memories import delete_caches, stored_shots

pytestmark = pytest.mark.slow

WAVES = Path(__file__).parents[4] / "shared/data/wave/teach"
TURNS = WAVES.parents[1] / "cameras/teach"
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
    # Any of the portrait's own backdrop would move with it, as a held card does.
    oval = cv2.ellipse(np.zeros((250, 180), np.uint8), (88, 85), (62, 70), 0, 0, 360, 1, -1)
    oval = cv2.ellipse(oval, (80, 215), (45, 80), 0, 0, 360, 1, -1) > 0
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


def test_click_inside_a_pick_of_two_things_saves_what_it_shows_in_every_frame(prepare):
    scenes = [
        Scene(backdrops.study())
        .place(DUCK, 240 + 40 * s, 250, 170)
        .place(CAN, 350 + 40 * s, 250, 150)
        for s in SWING
    ]
    ducks, cans = ([Box(*scene.boxes[which][1]) for scene in scenes] for which in (0, 1))
    both = prepare([scene.pixels for scene in scenes])
    assert min(box.share_inside(view_of(both).box) for box in (ducks[0], cans[0])) > 0.8
    lesson = both.repick(point=cans[0].centre)
    assert view_of(lesson).box == both.outline(point=cans[0].centre).box
    assert len(lesson.shots) == FRAMES
    assert min(shot.views[0].box.iou(cans[shot.frame.index]) for shot in lesson.shots) > 0.8


@pytest.mark.skipif(not TURNS.exists(), reason="needs the trials' footage in ../shared")
def test_drill_is_whole_where_the_hand_hides_its_grip(prepare):
    mask = view_of(prepare(TURNS / "drill.mp4")).mask
    head, hand, battery = (180, 395), (240, 510), (305, 420)
    assert (mask[head], mask[hand], mask[battery]) == (True, False, True)


def test_shadow_on_a_bare_wall_is_not_the_waved_thing(prepare):
    def lit(swing):
        across = np.arange(640)[:, None] / 640
        shade = 1 - 0.4 * np.exp(-(((across - 0.65 - 0.15 * swing) / 0.15) ** 2))
        return (np.full((480, 640, 3), (205, 200, 190)) * shade).astype(np.uint8)

    scenes = [Scene(lit(s)).place(DUCK, 130 + 10 * s, 240, 100) for s in SWING]
    lesson = prepare([scene.pixels for scene in scenes])
    assert fit(lesson, [scene.boxes[0][1] for scene in scenes]) > 0.8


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


@pytest.mark.skipif(not WAVES.exists(), reason="needs the trials' footage in ../shared")
def test_still_mug_is_no_part_of_the_white_box_waved_beside_it(prepare):
    mug = Box(430, 150, 530, 250)
    lesson = prepare(WAVES / "white_box.mp4")
    assert max(mug.share_inside(shot.views[0].box) for shot in lesson.shots) < 0.3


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


@pytest.fixture(scope="module")
def desk():
    return Scene(backdrops.study()).place(MUG, 200, 300, 170).place(CAN, 450, 300, 170)


def view_of(lesson):
    return lesson.shots[0].views[0]


@pytest.mark.parametrize("place", [(0.3, 0.5), (0.6, 0.2), (0.15, 0.85)])
def test_click_anywhere_on_a_mug_gives_it_whole_with_its_handle(prepare, desk, place):
    box = Box(*desk.boxes[0][1])
    point = np.array(box[:2]) + np.multiply(place, (box.width, box.height))
    assert view_of(prepare(desk.pixels, point=point)).box.iou(box) > 0.9


def test_second_click_adds_and_a_not_point_takes_away(prepare, desk):
    mug, can = (Box(*box) for _, box in desk.boxes)
    both = prepare(desk.pixels, point=[mug.centre, can.centre])
    assert min(box.share_inside(view_of(both).box) for box in (mug, can)) > 0.9
    handle = mug.x1 - 10, mug.centre[1]
    body = view_of(both.repick(box=mug, not_point=handle))
    assert body.mask[*np.int_(mug.centre[::-1])] and not body.mask[*np.int_(handle[::-1])]
    assert 0.6 < body.box.iou(mug) < 0.85


def test_further_clicks_encode_the_picture_no_more(prepare, desk, monkeypatch):
    memory, mug = prepare.__self__, Box(*desk.boxes[0][1])
    first = memory.outline(desk.pixels, point=mug.centre)
    for network, method in (Sam, "encode"), (Backbone, "features"):
        monkeypatch.delattr(network, method)
    again = memory.outline(desk.pixels.copy(), point=mug.centre, not_point=(20, 20))
    assert min(first.box.iou(mug), again.box.iou(mug)) > 0.9


@pytest.mark.parametrize("point", [(330, 40), (320, 450)])
def test_click_on_a_bare_wall_or_table_is_refused(prepare, desk, point):
    with pytest.raises(showtell.LessonError, match="no thing at"):
        prepare(desk.pixels, point=point)


def test_photo_that_a_carton_fills_gives_the_carton_and_not_the_picture_on_it(prepare):
    carton = Image.new("RGB", (300, 420), (235, 200, 60))
    carton.paste(Image.fromarray(data.coffee()).resize((200, 150)), (50, 170))
    for text, y, size in ("MOCHA", 40, 70), ("Ground coffee", 115, 32), ("Net 250 g", 350, 28):
        ImageDraw.Draw(carton).text((30, y), text, (120, 20, 20), font_size=size)
    assert view_of(prepare(carton)).box.iou(Box(0, 0, 300, 420)) > 0.9


@pytest.mark.parametrize("form", ["file", "image", "array", "turned"])
def test_transparency_is_the_mask(prepare, tmp_path, form):
    rgba = np.full((120, 200, 4), (250, 250, 250, 0), np.uint8)
    rgba[30:90, 20:120] = 200, 30, 30, 255
    rgba[70:90, 120:180, 3] = 255  # a white peak, which only its alpha shows
    exif = Image.Exif()
    exif[274] = 6 if form == "turned" else 1
    Image.fromarray(np.rot90(rgba, form == "turned")).save(file := tmp_path / "cap.png", exif=exif)
    view = view_of(prepare({"image": Image.fromarray(rgba), "array": rgba}.get(form, file)))
    assert view.box == (20, 30, 180, 90)
    np.testing.assert_array_equal(view.mask, rgba[..., 3] > 0)


def test_imported_box_gets_an_outline_that_a_search_needs_no_segmenter_for(desk, tmp_path):
    labels = write_coco(tmp_path / "labels", [(desk.pixels, [("mug", Box(*desk.boxes[0][1]), 0)])])
    with showtell.Memory(path := tmp_path / "memory.db") as memory:
        memory.import_labels(labels)
    (shot,) = stored_shots(path)
    assert 0.6 < shot.views[0].mask.sum() / shot.views[0].box.area < 0.9
    delete_caches(path)
    program = """if True:
        import sys, showtell.models.sam
        del showtell.models.sam.Sam.__init__
        print(*(one.name for one in showtell.Memory(sys.argv[1]).find(sys.argv[2])))
    """
    command = [sys.executable, "-c", program, path, tmp_path / "labels/0.png"]
    assert subprocess.check_output(command, text=True) == "mug\n"
