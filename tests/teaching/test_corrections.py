"""Corrections, teaching order and forgetting, with the real default engine on rendered scenes."""

import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from showtell import Box, Detection, Memory
from showtell.cli.app import app
from showtell.demo import backdrops
from showtell.demo.scenes import Scene
from showtell.demo.solids import Pose
from showtell.demo.things import CACTUS, CAN, DUCK, MUG
from showtell.engines.registry import load_engine
from showtell.sources.pictures import read_picture
from showtell.teaching.regions import confirmed, in_box
from showtell.vision.regions import box_round
from testbed.colours import write_coco
from testbed.memories import stored_shots

PETS = Path(__file__).parents[3] / "shared/data/pets"

pytestmark = pytest.mark.slow


def staged(room, *places):
    scene = Scene(room)
    for thing, x, turn in places:
        scene.place(thing, x, 260, 170, Pose(turn, tip=14))
    return scene


def box_of(scene, thing):
    return Box(*dict(scene.boxes)[thing.name])


def at(detections, box):
    return [one.name for one in detections if one.box.iou(box) > 0.5]


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    """A label file for each thing, of one picture."""
    folder = tmp_path_factory.mktemp("labels")
    scenes = {
        thing.name: (scene := staged(backdrops.study(), (thing, x, 0)), box_of(scene, thing))
        for thing, x in ((MUG, 220), (DUCK, 320), (CAN, 420))
    }
    return {
        name: write_coco(folder / name, [(scene.pixels, [(name, box, False)])])
        for name, (scene, box) in scenes.items()
    }


@pytest.fixture(scope="module")
def desk():
    """The taught mug and duck, and a cactus that was never taught."""
    return staged(backdrops.study(), (MUG, 120, -10), (DUCK, 340, 10), (CACTUS, 540, 0))


@pytest.fixture(scope="module")
def original(tmp_path_factory, labels, desk):
    """A memory of the mug and then the duck, and all that it sees on the desk."""
    with Memory(tmp_path_factory.mktemp("original") / "memory.db") as memory:
        memory.import_labels(labels[MUG.name])
        memory.import_labels(labels[DUCK.name])
        found = memory.find(desk.pixels, threshold=0)
    assert {one.name for one in found if one.score >= 0.5} == {MUG.name, DUCK.name}
    return memory.path, found


@pytest.fixture
def memory(original, tmp_path):
    with Memory(shutil.copy(original[0], tmp_path)) as memory:
        yield memory


@pytest.fixture
def run(memory, desk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHOWTELL_MEMORY", str(memory.path))
    Image.fromarray(desk.pixels).save("desk.png")

    def run(command):
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_is_not_spares_other_things_and_is_undone_as_the_reply_says(run, memory, desk, original):
    mug, duck = box_of(desk, MUG), box_of(desk, DUCK)
    reply = run("correct desk.png --not 'blue mug'")
    found = memory.find(desk.pixels)
    assert (at(found, mug), at(found, duck)) == ([], [DUCK.name])
    assert "is not" in run("show 'blue mug' --views")
    run(reply.partition(": showtell ")[2].splitlines()[0])
    assert memory.find(desk.pixels, threshold=0) == original[1]


def test_is_not_holds_against_a_lesson_of_many_such_views(memory, desk):
    mug = box_of(desk, MUG)
    for shift in 1, 2:
        memory.teach(MUG.name, np.roll(desk.pixels, shift, axis=0), box=mug)
    memory.correct(desk.pixels, point=mug.centre, is_not=MUG.name)
    assert [one.name for one in memory.find(desk.pixels)] == [DUCK.name]


def test_is_gives_a_box_a_new_name_and_a_later_correction_gives_the_old_one_back(memory, desk):
    mug, duck = box_of(desk, MUG), box_of(desk, DUCK)
    memory.correct(desk.pixels, point=mug.centre, is_="Ann's mug", is_not=MUG.name)
    found = memory.find(desk.pixels)
    assert (at(found, mug), at(found, duck)) == (["Ann's mug"], [DUCK.name])
    memory.correct(desk.pixels, box=mug, is_=MUG.name)
    found = memory.find(desk.pixels)
    assert (at(found, mug), at(found, duck)) == ([MUG.name], [DUCK.name])


@pytest.mark.parametrize("by", ["box", "point"])
def test_missed_thing_is_then_found_in_another_picture_until_its_view_is_dropped(
    run, memory, desk, original, by
):
    # A thing that looks nothing like the lesson stands for a side that the lesson never showed.
    cactus = box_of(desk, CACTUS)
    where = ",".join(map(str, cactus if by == "box" else cactus.centre))
    reply = json.loads(run(f"correct desk.png --{by} {where} --missed 'blue mug' --json"))
    assert Box(*reply["box"]).iou(cactus) > 0.6
    later = staged(backdrops.study(), (DUCK, 160, 10), (CACTUS, 400, 10))
    found = memory.find(later.pixels)
    assert at(found, box_of(later, CACTUS)) == [MUG.name]
    assert at(found, box_of(later, DUCK)) == [DUCK.name]
    (view,) = memory.views(MUG.name, reply["lesson"])
    run(f"forget 'blue mug' --view {view.id} --yes")
    assert memory.find(desk.pixels, threshold=0) == original[1]


def test_no_to_a_thing_taught_by_mistake_names_that_lesson_and_how_to_forget_it(run, memory, desk):
    cactus, later = box_of(desk, CACTUS), staged(backdrops.study(), (CACTUS, 400, 5))
    mistake = memory.teach(MUG.name, later.pixels, box=box_of(later, CACTUS)).lesson
    reply = run("correct desk.png --point {},{} --not 'blue mug'".format(*cactus.centre))
    assert f'lesson {mistake} taught this very thing as "blue mug"' in reply
    run(reply.rpartition(": showtell ")[2] + " --yes")
    assert [one.kind for one in memory.lessons(MUG.name)] == ["import", "correction"]


def test_answer_names_the_lesson_of_another_object_that_shows_the_thing(memory, desk):
    mistake = memory.teach(DUCK.name, desk.pixels, box=box_of(desk, MUG)).lesson
    moved = np.roll(desk.pixels, 9, axis=1)
    (clash,) = memory.correct(moved, box=box_of(desk, MUG).moved(9, 0), is_=MUG.name).contradicts
    assert (clash.name, clash.lesson.id, clash.view, clash.is_all) == (
        DUCK.name,
        mistake,
        None,
        False,
    )
    assert memory.correct(moved, box=box_of(desk, CACTUS), is_not=DUCK.name).contradicts == ()


def test_click_on_a_tiny_thing_in_a_large_photo_stores_that_thing_at_full_size(memory):
    scene = Scene(np.array(Image.fromarray(backdrops.study()).resize((3200, 2400))))
    scene.place(CAN, 1700, 1500, 40, Pose(0, tip=14))
    can = box_of(scene, CAN)
    assert memory.correct(scene.pixels, point=can.centre, is_="can").box.iou(can) > 0.7
    shot = stored_shots(memory.path)[-1]
    assert shot.frame.pixels.shape == scene.pixels.shape
    assert shot.views[0].mask.sum() > can.area / 2
    assert at(memory.find(scene.pixels), can) == ["can"]


@pytest.mark.skipif(not PETS.exists(), reason="needs ../shared/data")
@pytest.mark.parametrize("by", ["box", "find"])
def test_yes_to_a_loose_box_round_a_cat_stores_no_lawn(by):
    frame, loose = read_picture(PETS / "test/elsewhere_60.jpg"), Box(349, 179, 635, 416)
    parts = load_engine("patches")
    found = Detection("cat", 0.5, loose)
    found = replace(found, mask=np.hypot(*np.mgrid[-1:1:40j, -1:1:40j]) < 1)
    view = in_box(parts, frame, loose) if by == "box" else confirmed(parts, frame, found)
    assert box_round(view.mask).iou(Box(386, 189, 616, 356)) > 0.85


def test_teaching_order_changes_no_answer(tmp_path, labels, desk, original):
    with Memory(tmp_path / "other.db") as memory:
        memory.import_labels(labels[DUCK.name])
        memory.import_labels(labels[MUG.name])
        assert memory.find(desk.pixels, threshold=0) == original[1]


def test_after_forget_the_answers_are_those_of_a_memory_that_never_had_it(
    memory, labels, desk, original
):
    memory.import_labels(labels[CAN.name])
    memory.correct(desk.pixels, box=box_of(desk, CACTUS), is_=CAN.name)
    memory.correct(desk.pixels, box=box_of(desk, MUG), is_not=CAN.name)
    assert memory.find(desk.pixels, threshold=0) != original[1]
    memory.forget(CAN.name)
    assert memory.find(desk.pixels, threshold=0) == original[1]


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("correct", "PICTURE"),
        ("correct a.jpg --point 1,2", "--missed"),
        ("correct a.jpg --point 1,2 --is a --missed a", "--missed"),
        ("correct a.jpg --missed a", "--box or --point"),
        ("correct a.jpg --not a --point 1,2 --lesson 3", "--undo"),
        ("correct a.jpg --undo", "no picture"),
        ("forget --unnamed --view 3", "alone"),
        ("find a.jpg --masks", "--json"),
    ],
)
def test_wrong_usage_exits_2_and_says_what_is_right(command, says):
    result = CliRunner().invoke(app, shlex.split(command))
    assert (result.exit_code, result.stdout) == (2, "")
    assert says in result.stderr
