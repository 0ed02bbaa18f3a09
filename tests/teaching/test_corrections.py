"""Corrections, teaching order and forgetting, with the real default engine on rendered scenes."""

import json
import shlex
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from showtell import Box, Memory
from showtell.cli.app import app
from showtell.demo import backdrops
from showtell.demo.scenes import Scene
from showtell.demo.solids import Pose
from showtell.demo.things import CACTUS, CAN, DUCK, MUG
from testbed.colours import write_coco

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
    reply = run("correct desk.png --point {},{} --not 'blue mug'".format(*mug.centre))
    found = memory.find(desk.pixels)
    assert (at(found, mug), at(found, duck)) == ([], [DUCK.name])
    assert "is not" in run("show 'blue mug' --views")
    run(reply.rpartition(": showtell ")[2])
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
        ("correct a.jpg --not a", "--box or --point"),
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
