import json
import shutil

import pytest
from PIL import Image

from showtell import Box
from showtell.demo import backdrops, scenes

pytestmark = pytest.mark.slow


def test_teach_says_what_it_learned_and_where_to_see_it(classroom):
    _, mug, _ = classroom
    learned, sheet = mug.out.splitlines()
    assert learned.startswith('Learned "blue mug": ')
    Image.open(sheet.removeprefix("See what it cut out: ")).verify()


def test_teach_json_is_one_line_and_warns_of_nothing_for_a_new_thing(classroom):
    _, _, duck = classroom
    (line,) = duck.lines
    assert (line["name"], line["kind"], line["resembles"]) == ("rubber duck", "wave", [])
    assert line["views"] == line["total_views"] > 8
    assert duck.err == ""


@pytest.mark.parametrize("hint", [("--box", "420,65,542,272"), ("--point", "480,150")], ids=str)
def test_box_or_point_settles_which_thing_is_meant(fresh, footage, shelf, hint):
    fresh("teach", "cactus", footage / "shelf.png", *hint)
    (line,) = fresh("find", footage / "shelf.png", "--json").lines
    (found,) = line["detections"]
    assert Box(*found["box"]).iou(Box(*dict(shelf.boxes)["cactus"])) > 0.5


def test_known_name_gains_views_from_several_photos(taught, shelf):
    before = taught.views()["blue mug"]
    Image.fromarray(shelf.pixels[300:580, 150:470]).save(taught.folder / "a.png")
    Image.fromarray(shelf.pixels[330:600, 170:490]).save(taught.folder / "b.png")
    (line,) = taught("teach", "blue mug", "a.png", "b.png", "--json").lines
    assert (line["views"], line["total_views"]) == (2, before + 2)


def test_second_name_for_a_known_thing_gets_a_warning(taught, footage, shelf):
    box = ",".join(map(str, dict(shelf.boxes)["blue mug"]))
    warning = taught("teach", "cup", footage / "shelf.png", "--box", box).err
    assert '"cup" looks like "blue mug"' in warning


def test_frozen_clip_is_refused_and_nothing_is_saved(fresh):
    clip = scenes.write_clip(fresh.folder / "still.mp4", [scenes.Scene(backdrops.study())] * 20)
    refusal = fresh("teach", "mug", clip, "--json", status=1)
    assert refusal.out == ""
    assert "still.mp4" in refusal.err
    assert "Nothing was saved" in refusal.err
    assert not fresh.memory.exists()


def test_model_folder_without_the_model_says_how_to_get_it(fresh, footage):
    refusal = fresh("teach", "mug", footage / "mug.mp4", "--model", fresh.folder, status=1)
    assert "model.safetensors" in refusal.err


def test_imported_boxes_are_found_again(fresh, footage, shelf):
    shutil.copy(footage / "shelf.png", fresh.folder)
    labels = {
        "images": [{"id": 1, "file_name": "shelf.png", "width": 960, "height": 600}],
        "categories": [{"id": name, "name": name} for name in dict(shelf.boxes)],
        "annotations": [
            {"id": n, "image_id": 1, "category_id": name, "bbox": [x0, y0, x1 - x0, y1 - y0]}
            for n, (name, (x0, y0, x1, y1)) in enumerate(shelf.boxes)
        ],
    }
    (fresh.folder / "labels.json").write_text(json.dumps(labels))
    assert "4 objects from 1 picture" in fresh("import", "labels.json").out
    assert fresh.views() == {"rubber duck": 2, "cactus": 1, "soup can": 1, "blue mug": 1}
    (line,) = fresh("find", "shelf.png", "--json").lines
    assert sorted(found["name"] for found in line["detections"]) == sorted(
        name for name, _ in shelf.boxes
    )
