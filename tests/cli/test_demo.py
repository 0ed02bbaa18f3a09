import re

import numpy as np
import pytest
from PIL import Image

from showtell import Box
from showtell.demo import scenes
from showtell.demo.solids import Pose
from showtell.demo.things import MUG

pytestmark = pytest.mark.slow


def test_demo_finds_what_it_taught_and_touches_nothing_of_the_users(fresh):
    (fresh.folder / "showtell-demo.jpg").write_text("mine")
    found = re.findall(r"^  (\w+ \w+) +[01]\.\d\d +at (\S+)", fresh("demo").out, re.M)
    assert sorted(name for name, _ in found) == ["blue mug", *["rubber duck"] * 2, "soup can"]
    # The can's lower half has the colour of the wall.
    can = Box(*map(float, dict(found)["soup can"].split(",")))
    assert can.iou(Box(*dict(scenes.shelf().boxes)["soup can"])) > 0.75
    assert {path.name for path in fresh.folder.iterdir()} == {
        "showtell-demo.jpg",
        "showtell-demo-2.jpg",
    }
    assert (fresh.folder / "showtell-demo.jpg").read_text() == "mine"
    Image.open(fresh.folder / "showtell-demo-2.jpg").load()


def test_demo_asks_before_replacing_a_picture(fresh):
    (fresh.folder / "cat.jpg").write_text("mine")
    assert "--yes" in fresh("demo", "--save", "cat.jpg", status=1).err
    assert (fresh.folder / "cat.jpg").read_text() == "mine"


def test_true_box_is_tight_round_the_rendered_thing():
    black = np.zeros((200, 300, 3), np.uint8)
    scene = scenes.Scene(black).place(MUG, 120, 90, 100, Pose(20, 15, 30))
    rows, columns = np.nonzero(scene.pixels.max(axis=2) > 30)
    drawn = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert np.allclose(scene.boxes[0][1], drawn, atol=1)
