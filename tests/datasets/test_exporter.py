"""A memory's own views, read back by showtell and by the field's tools."""

import json
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import supervision as sv
from PIL import Image
from pycocotools.coco import COCO

from showtell import Box, CancelledError, Frame, InputError, UnknownObjectError
from showtell.core.evidence import Role, Shot, View
from testbed.colours import BLUE, GREEN, LEFT, RED, RIGHT, mask_of, picture, region
from testbed.memories import save, shot, stored_shots

NAMES = ["blue mug", "no", "007", "../clé 杯 =1: #'\""]
RING = mask_of(LEFT) & ~mask_of(Box(14, 14, 20, 30))


@pytest.fixture
def taught(memory):
    save(memory.path, [shot(name, seed=seed) for seed, name in enumerate(NAMES)])
    both = Frame.of(picture(RED, BLUE), "C:\\Users\\me\\Küche 1.jpg")
    save(memory.path, [Shot(both, (View(LEFT, RING, name=NAMES[0]),))])
    save(memory.path, [Shot(both, (View(Box(36.25, 8, 56, 40.5), name=NAMES[1]),))])
    return memory


def evidence(memory, masks=True):
    return Counter(
        (
            shot.frame.pixels.tobytes(),
            *(view.name, view.role, *np.round(view.box, 2)),
            view.mask.tobytes() if masks and view.mask is not None else None,
        )
        for shot in stored_shots(memory.path)
        for view in shot.views
    )


@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_round_trip_keeps_every_name_and_view_and_adds_none(taught, other, tmp_path, format):
    exported = taught.export(tmp_path / "out", format)
    assert (exported.pictures, list(exported.views)) == (5, NAMES)
    assert other.import_labels(tmp_path / "out").views == exported.views
    assert evidence(other, format == "coco") == evidence(taught, format == "coco")
    assert taught.import_labels(tmp_path / "out").lessons == []


def test_box_added_in_another_tool_joins_the_large_picture_that_it_was_drawn_on(memory, tmp_path):
    large = Frame(picture(RED, BLUE), (640, 480))
    save(memory.path, [Shot(large, (View(LEFT.scaled(10, 10), name="mug"),))])
    memory.export(tmp_path / "out")
    file = tmp_path / "out/_annotations.coco.json"
    labels = json.loads(file.read_text())
    assert (labels["images"][0]["width"], labels["annotations"][0]["bbox"]) == (64, [8, 8, 20, 32])
    labels["annotations"].append(labels["annotations"][0] | {"bbox": [36, 8, 20, 32]})
    file.write_text(json.dumps(labels))
    imported = memory.import_labels(file)
    assert (imported.views, imported.known) == ({"mug": 1}, 1)
    assert memory.views("mug")[1].box == RIGHT.scaled(10, 10)
    assert memory.export(tmp_path / "again").pictures == 1


def test_corrections_survive_coco_and_are_never_written_as_boxes(memory, other, tmp_path, caplog):
    save(memory.path, [shot("mug"), shot("mug", seed=1)])
    memory.correct(picture(RED), box=LEFT, is_="cup")
    memory.correct(picture(RED, GREEN), box=RIGHT, is_not="mug")
    assert memory.export(tmp_path / "coco").views == {"mug": 1, "cup": 1}
    boxes = COCO(tmp_path / "coco/_annotations.coco.json").anns.values()
    assert sum(not box["iscrowd"] for box in boxes) == 2
    other.import_labels(tmp_path / "coco")
    assert [(v.role, v.box) for v in other.views("mug")] == [(Role.IS, LEFT), (Role.IS_NOT, RIGHT)]
    assert memory.export(tmp_path / "yolo", "yolo").pictures == 2
    assert "Counter-examples" in caplog.text


@pytest.mark.filterwarnings("ignore:__array__ implementation")
def test_pycocotools_and_supervision_read_the_same_boxes_and_masks(taught, tmp_path):
    taught.export(coco := tmp_path / "coco")
    taught.export(yolo := tmp_path / "yolo", "yolo")
    index = COCO(coco / "_annotations.coco.json")
    assert [index.cats[number]["name"] for number in range(1, 5)] == NAMES
    assert index.imgs[5]["file_name"] == "kuche-1.jpg"
    assert Image.open(coco / "kuche-1.jpg").size == (64, 48)
    ring = index.loadAnns(index.getAnnIds(imgIds=5))[0]
    assert np.array_equal(index.annToMask(ring), RING) and ring["area"] == RING.sum()

    from_coco = sv.DetectionDataset.from_coco(str(coco), str(coco / "_annotations.coco.json"))
    paths = (str(yolo / name) for name in ("images", "labels", "data.yaml"))
    for data_set in from_coco, sv.DetectionDataset.from_yolo(*paths):
        assert (data_set.classes, len(data_set)) == (NAMES, 5)
        [both] = [found for path, _, found in data_set if path.endswith("kuche-1.jpg")]
        assert both.class_id.tolist() == [0, 1]
        assert both.xyxy == pytest.approx(np.array([LEFT, (36.25, 8, 56, 40.5)]), abs=0.01)


def test_unnamed_discoveries_are_exported_only_when_asked_for(memory, tmp_path):
    save(memory.path, [shot("thing-1", BLUE)], named=False)
    with pytest.raises(UnknownObjectError, match="no named object"):
        memory.export(tmp_path / "none")
    save(memory.path, [shot("mug")])
    plain = memory.export(tmp_path / "plain")
    assert (plain.pictures, plain.views) == (1, {"mug": 1})
    assert "thing" not in (tmp_path / "plain/_annotations.coco.json").read_text()
    assert list(memory.export(tmp_path / "all", unnamed=True).views) == ["thing-1", "mug"]
    assert list(memory.export(tmp_path / "one", only="thing-1").views) == ["thing-1"]


def test_folder_that_is_not_empty_is_refused_and_left_alone(taught, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/data.yaml").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        taught.export(tmp_path / "out", "yolo")
    with pytest.raises(InputError, match="is a file"):
        taught.export(tmp_path / "out/data.yaml")
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine"]


@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_names_that_differ_by_outer_spaces_stay_apart(memory, other, tmp_path, format):
    names = ["mug", "mug ", " mug", "cap "]
    save(memory.path, [shot(name, seed=seed) for seed, name in enumerate(names)])
    memory.export(tmp_path / "out", format)
    assert other.import_labels(tmp_path / "out").views == dict.fromkeys(names, 1)


def test_ignored_region_with_a_mask_comes_back_ignored(memory, other, tmp_path):
    views = View(RIGHT, name="mug"), View(LEFT, RING, Role.IGNORE, "cup")
    save(memory.path, [shot("cup", seed=1), Shot(Frame.of(picture(RED, BLUE)), views)])
    memory.export(tmp_path / "out")
    other.import_labels(tmp_path / "out")
    assert evidence(other) == evidence(memory)


def share_of(colour, pixels):
    return (np.abs(pixels.astype(int) - colour).max(axis=2) < 30).mean()


def only_picture(folder):
    [file] = folder.rglob("*.jpg")
    return np.asarray(Image.open(file))


@pytest.mark.parametrize("owner", ["mug", "cup"])
@pytest.mark.parametrize("ignored", [RIGHT, Box(20, 0, 64, 48), Box(0, 0, 64, 48)])
def test_yolo_picture_shows_no_unlabelled_copy_and_all_of_a_labelled_one(
    memory, tmp_path, owner, ignored
):
    views = View(LEFT.scaled(10, 10), RING, name="mug")
    views = views, View(ignored.scaled(10, 10), None, Role.IGNORE, owner)
    save(memory.path, [shot("cup", BLUE), Shot(Frame(picture(RED, RED), (640, 480)), views)])
    memory.export(tmp_path / "out", "yolo", only="mug")
    pixels = only_picture(tmp_path / "out")
    assert (share_of(RED, pixels[region(LEFT)]), share_of(RED, pixels[region(RIGHT)])) == (1, 0)
    [labels] = (tmp_path / "out/labels").iterdir()
    assert len(labels.read_text().splitlines()) == 1
    assert memory.import_labels(tmp_path / "out").lessons == []


def test_copy_in_the_corner_of_a_labelled_box_is_painted_out_round_the_thing(memory, tmp_path):
    both = View(Box(8, 8, 64, 48), mask_of(LEFT), name="mug")
    copy = View(Box(24, 8, 56, 40), None, Role.IGNORE, "mug")
    save(memory.path, [Shot(Frame.of(picture(RED, RED)), (both, copy))])
    memory.export(tmp_path / "out", "yolo")
    pixels = only_picture(tmp_path / "out")
    assert (share_of(RED, pixels[region(LEFT)]), share_of(RED, pixels[region(RIGHT)])) == (1, 0)


def test_painted_picture_that_was_edited_is_a_new_picture(memory, tmp_path):
    views = View(LEFT, name="mug"), View(RIGHT, None, Role.IGNORE, "mug")
    save(memory.path, [Shot(Frame.of(picture(RED, RED)), views)])
    memory.export(tmp_path / "out", "yolo")
    [file] = (tmp_path / "out").rglob("*.jpg")
    Image.open(file).transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(file)
    assert Image.open(file).info["comment"]
    assert memory.import_labels(tmp_path / "out").views == {"mug": 1}


def test_coco_keeps_a_region_that_is_ignored_under_a_name_left_out(memory, tmp_path):
    views = View(LEFT, name="mug"), View(RIGHT, None, Role.IGNORE, "cup")
    save(memory.path, [shot("cup", BLUE), Shot(Frame.of(picture(RED, RED)), views)])
    memory.export(tmp_path / "out", only="mug")
    boxes = COCO(tmp_path / "out/_annotations.coco.json").anns.values()
    assert [(box["bbox"][0], box["iscrowd"]) for box in boxes] == [(LEFT.x0, 0), (RIGHT.x0, 1)]


def test_cancelled_export_leaves_nothing(taught, tmp_path):
    with pytest.raises(CancelledError):
        taught.export(tmp_path / "a/b", cancel=lambda: any(tmp_path.rglob("*.jpg")))
    assert [path.name for path in tmp_path.iterdir()] == ["memories"]


KILLED_EXPORT = """
import os, pathlib, sys, showtell
memory, folder = map(pathlib.Path, sys.argv[1:])
die = lambda: any(folder.parent.rglob("*.jpg")) and os._exit(9)
showtell.Memory(memory).export(folder, cancel=die)
"""


@pytest.mark.parametrize("exists", [False, True])
def test_killed_export_shows_nothing_and_the_next_clears_it_away(taught, tmp_path, exists):
    out = tmp_path / "out"
    if exists:
        out.mkdir()
    killed = subprocess.run([sys.executable, "-c", KILLED_EXPORT, taught.path, out], check=False)
    assert killed.returncode == 9
    assert (out.exists(), list(out.glob("[!.]*"))) == (exists, [])
    assert taught.export(out).pictures == len(list(tmp_path.rglob("*.jpg"))) == 5
    assert not list(tmp_path.rglob(".*"))
