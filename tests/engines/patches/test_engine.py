"""What the default engine promises from one photo, on rendered things."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from showtell import Box, Detection, Frame, Memory
from showtell.core.job import SILENT
from showtell.demo import backdrops
from showtell.demo.scenes import Scene
from showtell.demo.solids import Pose
from showtell.demo.things import CAN, DUCK, MUG
from showtell.engines.patches import detector, proposals
from showtell.engines.patches.engine import PatchesEngine
from showtell.engines.patches.proposals import frame_grid, tiles_for
from showtell.engines.patches.settings import PatchSettings
from showtell.engines.protocol import Focus, Grain
from showtell.models.backbone import load_backbone
from showtell.vision.resize import resize
from testbed.colours import write_coco
from testbed.memories import delete_caches, sql

SHARED = Path(__file__).parents[4] / "shared"
LOOKALIKES = SHARED / "data/lookalikes"
needs_footage = pytest.mark.skipif(
    not SHARED.exists(), reason="needs the trials' footage in ../shared"
)
POSE = Pose(-8, tip=14)


def box_of(scene, index=0):
    return Box(*scene.boxes[index][1])


def hits(found, box):
    return [one.name for one in found if one.box.iou(box) > 0.5]


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patches")
    scene = Scene(backdrops.study()).place(MUG, 170, 260, 170, Pose(0, tip=14))
    scene.place(CAN, 460, 260, 190, Pose(0, tip=14))
    labels = [(name, Box(*box), False) for name, box in scene.boxes]
    with Memory(folder / "memory.db") as memory:
        memory.import_labels(write_coco(folder / "labels", [(scene.pixels, labels)]))
        yield memory


@pytest.fixture(scope="module")
def elsewhere():
    return Scene(backdrops.shelves(480, 360)).place(MUG, 240, 180, 130, POSE)


def find_in(memory, pixels, focus):
    found = memory._detectors.current(SILENT).detector.find_in(Frame.of(pixels), focus)
    return [one for one in found if one.score >= 0.5]


def test_focus_finds_only_what_is_in_its_area_or_checked_and_not_what_is_trusted(memory):
    scene = Scene(backdrops.shelves()).place(MUG, 130, 260, 150, POSE)
    pixels, (mug, can) = (
        scene.place(CAN, 510, 260, 170, POSE).pixels,
        (box_of(scene, 0), box_of(scene, 1)),
    )
    was = Detection(MUG.name, 0.9, mug)
    for focus, name, box in [
        (Focus(can, grain=Grain.COARSE), CAN.name, can),
        (Focus(None, checked=[replace(was, box=mug.moved(30, -20))]), MUG.name, mug),
        (Focus(Box(0, 0, 640, 480), trusted=[was]), CAN.name, can),
    ]:
        (found,) = find_in(memory, pixels, focus)
        assert found.name == name
        assert found.box.iou(box) > 0.8


@pytest.mark.parametrize("box", [Box(0, 0, 1, 1), Box(478.5, 0, 480, 360), Box(10, 10, 120, 100)])
def test_focus_on_a_sliver_or_an_empty_place_finds_nothing(memory, box):
    focus = Focus(box, checked=[Detection(MUG.name, 0.9, box)])
    assert find_in(memory, backdrops.shelves(480, 360), focus) == []


def test_mask_follows_the_thing_and_not_its_box(memory, elsewhere):
    (found,) = memory.find(elsewhere.pixels)
    dark, light = (
        Scene(np.full((360, 480, 3), level, np.uint8)).place(MUG, 240, 180, 130, POSE).pixels
        for level in (0, 255)
    )
    true = (light.astype(int) - dark).max(axis=2) < 100
    mask, filled = found.mask_in((480, 360)), replace(found, mask=None).mask_in((480, 360))
    assert found.box.iou(box_of(elsewhere)) > 0.8
    assert (mask & true).sum() / (mask | true).sum() > max(0.8, true.sum() / filled.sum())


@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: pixels * 0.35,
        lambda pixels: pixels * (1, 0.85, 0.62),
        lambda pixels: pixels[::-1, ::-1],
        lambda pixels: pixels.mean(axis=2, keepdims=True).repeat(3, axis=2),
    ],
    ids=["dim", "warm", "upside down", "grey"],
)
def test_thing_is_found_in_another_room_whatever_the_light(memory, elsewhere, change):
    found = memory.find(change(elsewhere.pixels).astype(np.uint8))
    assert hits(found, box_of(elsewhere)) == [MUG.name]


def test_half_hidden_thing_is_found(memory, elsewhere):
    box = box_of(elsewhere)
    pixels = elsewhere.pixels.copy()
    cv2.rectangle(pixels, (100, round(box.centre[1])), (380, 300), (120, 100, 80), cv2.FILLED)
    assert hits(memory.find(pixels), box._replace(y1=box.centre[1])) == [MUG.name]


def test_same_design_in_another_colour_is_another_thing(memory, elsewhere, tmp_path):
    red = Scene(backdrops.shelves(480, 360)[..., ::-1].copy()).place(MUG, 240, 180, 130, POSE)
    pixels = red.pixels[..., ::-1].copy()
    assert memory.find(pixels) == []
    both = Memory(shutil.copy(memory.path, tmp_path))
    both.teach("red mug", pixels, box=box_of(red))
    assert [one.name for one in both.find(pixels[:, ::-1].copy())] == ["red mug"]
    assert hits(both.find(elsewhere.pixels), box_of(elsewhere)) == [MUG.name]


def test_thing_60_pixels_wide_is_found_in_full_hd(memory):
    scene = Scene(backdrops.shelves(1920, 1080)).place(MUG, 1300, 420, 44, POSE)
    scene.place(DUCK, 500, 400, 200, POSE)
    assert box_of(scene).width <= 60
    assert hits(memory.find(scene.pixels), box_of(scene)) == [MUG.name]


def test_thorough_search_finds_a_thing_too_small_for_the_usual_one(memory):
    scene = Scene(backdrops.shelves(1920, 1080)).place(MUG, 1300, 420, 32, POSE)
    scene.place(CAN, 500, 500, 400, POSE)
    assert [one.name for one in memory.find(scene.pixels)] == [CAN.name]
    found = memory.find(scene.pixels, thorough=True)
    assert [hits(found, box_of(scene, place)) for place in (0, 1)] == [[MUG.name], [CAN.name]]
    assert len(found) == 2


def test_thorough_search_gives_a_toss_up_the_name_that_is_not_taken_and_a_copy_its_own(tmp_path):
    def dyed(scene, place, degrees):
        x0, y0, x1, y1 = map(int, box_of(scene, place))
        colours = cv2.cvtColor(scene.pixels[y0:y1, x0:x1], cv2.COLOR_RGB2HSV)
        colours[..., 0] += degrees // 2
        scene.pixels[y0:y1, x0:x1] = cv2.cvtColor(colours, cv2.COLOR_HSV2RGB)
        return scene.pixels

    with Memory(tmp_path / "memory.db") as memory:
        for name, degrees in ("blue", 0), ("violet", 20):
            scene = Scene(np.full((360, 480, 3), 200, np.uint8))
            scene.place(MUG, 240, 180, 170, Pose(0, tip=14))
            memory.teach(name, dyed(scene, 0, degrees), box=box_of(scene))
        for name, degrees in ("blue", 0), ("violet", 10):
            scene = Scene(np.full((360, 640, 3), 170, np.uint8)).place(MUG, 150, 180, 150, POSE)
            scene.place(MUG, 450, 180, 80, Pose(50, tip=14))
            found = memory.find(dyed(scene, 1, degrees), thorough=True)
            assert [hits(found, box_of(scene, place)) for place in (0, 1)] == [["blue"], [name]]


def test_large_photo_is_searched_in_its_draft_as_finely_as_in_full(memory, tmp_path, monkeypatch):
    scene = Scene(backdrops.shelves(3840, 1080)).place(MUG, 2600, 420, 130, POSE)
    Image.fromarray(scene.pixels).save(path := tmp_path / "a.jpg", quality=95)
    looks, look = [], proposals.instance_features

    def watched(backbone, pixels, area, grid, *rest):
        looks.append((pixels.shape[1], grid))
        return look(backbone, pixels, area, grid, *rest)

    monkeypatch.setattr(proposals, "instance_features", watched)
    (result,) = memory.watch(path)
    assert hits(result.detections, box_of(scene)) == [MUG.name]
    assert looks == [(1920, frame_grid(3840, 1080, PatchSettings()))]
    assert result.picture.pixels.shape == scene.pixels.shape
    monkeypatch.setattr(
        detector, "propose", lambda _, __, pixels, *rest: looks.append(pixels) or []
    )
    memory.find(path, thorough=True)
    memory.find(path, zones=[(0, 0, 50, 50)])
    assert [pixels.shape for pixels in looks[1:]] == [scene.pixels.shape] * 2


def test_low_threshold_looks_at_proposals_too_weak_for_the_default_one(memory, monkeypatch):
    scene = Scene(backdrops.shelves()).place(MUG, 130, 260, 150, POSE)
    scene.place(CAN, 510, 260, 170, POSE)
    gallery = memory._detectors.current(SILENT).detector.gallery
    monkeypatch.setattr(gallery, "settings", replace(gallery.settings, hopeless=2))
    assert len(memory.find(scene.pixels)) == 1  # The strongest always gets its crop.
    found = memory.find(scene.pixels, threshold=0)
    assert [hits(found, box_of(scene, place)) for place in (0, 1)] == [[MUG.name], [CAN.name]]


@pytest.mark.parametrize("columns", [2, 4])
def test_four_touching_copies_give_four_boxes(memory, columns):
    width, height = box_of(Scene(backdrops.study()).place(CAN, 200, 200, 130, POSE))[2:]
    width, height = 2 * (width - 200) - 2, 2 * (height - 200) - 2
    scene = Scene(backdrops.shelves(640, 480))
    for place in range(4):
        row, column = divmod(place, columns)
        scene.place(CAN, 170 + column * width, 160 + row * height, 130, POSE)
    found = memory.find(scene.pixels)
    assert [hits(found, box_of(scene, place)) for place in range(4)] == [[CAN.name]] * 4
    assert len(found) == 4


def test_one_symmetric_thing_is_not_taken_for_two(memory):
    half = Scene(backdrops.shelves(480, 360)).place(CAN, 228, 180, 190, POSE).pixels[:, :240]
    assert [one.name for one in memory.find(np.hstack([half, half[:, ::-1]]))] == [CAN.name]


@needs_footage
def test_toy_of_like_bricks_gets_one_whole_box(tmp_path):
    truth = json.loads((SHARED / "data/figures/test/truth.json").read_text())
    crab = next(one["id"] for one in truth["categories"] if one["name"] == "crab")
    files = {one["id"]: one["file_name"] for one in truth["images"]}
    notes = [one for one in truth["annotations"] if one["category_id"] == crab]
    parted = 0
    with Memory(tmp_path / "memory.db") as memory:
        memory.import_labels(SHARED / "data/figures/teach/boxes.json")
        for note in notes:
            x, y, width, height = note["bbox"]
            found = memory.find(SHARED / "data/figures/test" / files[note["image_id"]], only="crab")
            parted += len(found) > len(hits(found, Box(x, y, x + width, y + height)))
    assert parted <= len(notes) / 8


def test_object_models_are_only_a_cache(memory, elsewhere, tmp_path, monkeypatch):
    path, answer = shutil.copy(memory.path, tmp_path), memory.find(elsewhere.pixels)
    delete_caches(path)
    assert Memory(path).find(elsewhere.pixels) == answer
    sql(path, "DELETE FROM cached_studies")
    monkeypatch.setattr(PatchesEngine, "encode", lambda *_: pytest.fail("The models suffice."))
    assert Memory(path).find(elsewhere.pixels) == answer


def test_forget_erases_the_model_of_a_thing_that_shared_its_picture(memory, tmp_path):
    path = shutil.copy(memory.path, tmp_path / "copy.db")
    models = [model for (model,) in sql(path, "SELECT arrays FROM cached_portraits")]
    # From the second half, past the header, and short enough that most lie within one page.
    pieces = [[one[len(one) * n // 20 :][:32] for n in range(10, 20)] for one in models]

    def traces():
        data = path.read_bytes()
        return [any(piece in data for piece in own if len(set(piece)) > 8) for own in pieces]

    assert traces() == [True, True]
    Memory(path).forget(CAN.name)
    assert traces() == [False, False]


@given(st.integers(1, 8192), st.integers(1, 8192))
def test_tiles_are_few_and_none_is_empty_or_large(width, height):
    settings = PatchSettings()
    grid = frame_grid(width, height, settings)
    tiles = tiles_for(*grid, settings)
    assert np.prod(tiles) <= 2 * settings.most_tiles and (np.array(tiles) <= grid).all()
    assert np.prod(grid) / np.prod(tiles) < 2 * settings.frame_patches


@pytest.mark.parametrize("size", [60, 400])
def test_thing_on_the_seam_of_two_tiles_is_found_once(memory, size):
    scene = Scene(backdrops.shelves(1920, 1080)).place(MUG, 960, 540, size, POSE)
    (found,) = memory.find(scene.pixels)
    assert found.box.iou(box_of(scene)) > 0.7


def test_only_settings_of_learning_make_lessons_be_studied_again():
    settings = PatchSettings(), PatchSettings(frame_patches=300), PatchSettings(ridge=0.7)
    same, again, other = (
        PatchesEngine(load_backbone(adapted=True), one).version for one in settings
    )
    assert same == again != other


@pytest.mark.parametrize("in_rows", [True, False])
def test_thirty_copies_give_thirty_boxes(memory, in_rows):
    scene, random = Scene(backdrops.study(960, 720)), np.random.default_rng(0)
    for place in range(30):
        row, column = divmod(place, 6 if not in_rows else 10)
        if in_rows:
            scene.place(CAN, 160 + 70 * column, 200 + 125 * row, 115, POSE)
        else:
            x, y = (90 + 155 * column, 80 + 138 * row) + random.uniform(-1, 1, 2) * (35, 8)
            scene.place(
                CAN, x, y, int(random.uniform(95, 115)), Pose(random.uniform(-30, 30), tip=14)
            )
    found = memory.find(scene.pixels)
    assert [hits(found, box_of(scene, place)) for place in range(30)] == [[CAN.name]] * 30
    assert len(found) == 30


def test_large_thing_does_not_hide_the_known_things_on_it(memory, tmp_path):
    room = backdrops.shelves(640, 480).copy()
    room[150:440, 80:560] = resize(data.brick()[..., None] * np.float32([0.5, 0.9, 0.6]), 480, 290)
    scene = Scene(room).place(MUG, 220, 290, 110, POSE).place(CAN, 430, 290, 130, POSE)
    with Memory(shutil.copy(memory.path, tmp_path)) as both:
        both.teach("mat", scene.pixels, box=(80, 150, 560, 440))
        found = both.find(scene.pixels)
    boxes = box_of(scene, 0), box_of(scene, 1), Box(80, 150, 560, 440)
    assert [hits(found, box) for box in boxes] == [[MUG.name], [CAN.name], ["mat"]]


@needs_footage
def test_parts_of_a_found_thing_are_not_named_as_its_look_alikes(tmp_path):
    names = "cow2", "cow4", "cow6", "dog2", "dog4", "horse6"
    with Memory(tmp_path / "memory.db") as memory:
        for name in names:
            memory.teach(name, sorted(LOOKALIKES.glob(f"teach/{name}-*.jpg"))[1::3])
        for name in names:
            assert len(memory.find(LOOKALIKES / f"test/same_{name}-035-135.jpg")) == 1


def test_near_miss_says_why_and_a_find_does_not(memory, elsewhere):
    red = Scene(backdrops.shelves(480, 360)[..., ::-1].copy()).place(MUG, 240, 180, 130, POSE)
    guess = memory.find(red.pixels[..., ::-1].copy(), threshold=0)[0]
    assert guess.name == MUG.name and guess.shortfall.startswith("other colours")
    assert memory.find(elsewhere.pixels)[0].shortfall is None


@needs_footage
def test_things_taught_on_white_are_found_and_a_bowl_is_no_mug(tmp_path):
    folder = SHARED / "faults/white-thing-on-white"
    with Memory(tmp_path / "memory.db") as memory:
        for name in "bowl_blue", "can_green", "cap_white", "mug_yellow":
            memory.teach(name, folder / f"{name}.jpg")
        found = memory.find(folder / "scene.jpg")
    assert hits(found, Box(95, 177, 244, 262)) == ["cap_white"]
    assert hits(found, Box(326, 149, 363, 201)) == ["can_green"]
    assert len(found) == 4 == len({one.name for one in found})


@needs_footage
def test_grey_picture_gets_what_shape_can_tell(tmp_path):
    with Memory(tmp_path / "memory.db") as memory:
        memory.import_labels(SHARED / "data/rooms/teach/boxes.json")
        found = memory.find(SHARED / "faults/grey-night/elsewhere_02.jpg")
        beside_its_twin = memory.find(SHARED / "faults/grey-night/same_00216.jpg")
    assert hits(beside_its_twin, Box(141, 260, 280, 350)) == ["bowl_blue"]
    assert "bowl_blue" not in hits(beside_its_twin, Box(537, 225, 640, 304))
    assert hits(found, Box(146, 210, 182, 277)) == ["can_green"]
    assert sorted(one.name for one in found) in (["can_green"], ["can_green", "mug_yellow"])


def test_thing_that_something_cuts_in_two_gets_one_box(memory):
    scene = Scene(backdrops.shelves(480, 360)).place(CAN, 240, 180, 280, POSE)
    cv2.rectangle(scene.pixels, (0, 160), (480, 200), (200, 150, 125), cv2.FILLED)
    (found,) = memory.find(scene.pixels)
    assert found.box.iou(box_of(scene)) > 0.8
