"""An answer holds, and sets its object's level: on real footage, through the real engine."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from showtell import Box, Memory

DATA = Path(__file__).parents[4] / "shared/data"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not DATA.exists(), reason="needs the trials' footage in ../shared"),
]


def taught(folder, trial, *names):
    """A memory of only those of a trial's things."""
    shutil.copytree(DATA / trial / "teach", folder / "teach")
    coco = json.loads((labels := folder / "teach/boxes.json").read_text())
    coco["categories"] = [one for one in coco["categories"] if one["name"] in names]
    kept = {one["id"] for one in coco["categories"]}
    coco["annotations"] = [one for one in coco["annotations"] if one["category_id"] in kept]
    labels.write_text(json.dumps(coco))
    (memory := Memory(folder / "memory.db")).import_labels(labels)
    return memory


def pictures(trial, name, present):
    coco = json.loads((DATA / trial / "test/truth.json").read_text())
    (kind,) = (one["id"] for one in coco["categories"] if one["name"] == name)
    showing = {one["image_id"] for one in coco["annotations"] if one["category_id"] == kind}
    files = [one["file_name"] for one in coco["images"] if (one["id"] in showing) == present]
    return [DATA / trial / "test" / file for file in sorted(files)]


def test_yes_gives_the_cat_with_its_outline_at_any_size_and_a_no_takes_it_until_undone(tmp_path):
    memory, photo = taught(tmp_path, "pets", "tabby_cat"), DATA / "pets/test/elsewhere_60.jpg"
    cat = Box(386, 189, 616, 356)
    (question,) = memory.questions(photo)
    memory.answer(question, True)
    half = Image.open(photo).reduce(2)
    for picture, scale in (photo, 1), (half, 0.5):
        (found,) = memory.find(picture)
        assert found.score > 0.9 and found.box.iou(cat.scaled(scale, scale)) > 0.85
        assert found.mask.mean() < 0.7
    denial = memory.correct(photo, is_not="tabby_cat")
    assert memory.find(photo) == memory.find(half) == memory.find(photo, thorough=True) == []
    memory.undo_correction(denial.lesson)
    assert len(memory.find(photo)) == 1


def test_mistaken_no_rules_out_that_sight_and_not_the_thing_elsewhere(tmp_path):
    memory, slip = taught(tmp_path, "drinks", "cola"), DATA / "drinks/test/elsewhere_10043.jpg"
    others = [one for one in pictures("drinks", "cola", True)[::9] if memory.find(one)]
    memory.correct(slip, box=(321, 125, 381, 287), is_not="cola")
    assert memory.find(slip) == []
    assert sum(bool(memory.find(one)) for one in others) >= 0.7 * len(others) > 3


def test_deleted_label_takes_its_own_sight_along_but_no_untouched_neighbour(tmp_path, caplog):
    memory, photo = taught(tmp_path, "buses", "white_bus"), DATA / "buses/test/elsewhere_1048.jpg"
    white, silver = Box(1101, 482, 1409, 618), Box(200, 541, 485, 675)
    Image.open(photo).crop((0, 200, 580, 900)).save(again := tmp_path / "again.jpg")
    memory.label(photo, again, folder=tmp_path / "out")
    assert len(memory.find(again)) == 1
    for file in tmp_path.glob("out/*/*.json"):
        coco = json.loads(file.read_text())
        corners = ((one, one["bbox"][:2]) for one in coco["annotations"])
        coco["annotations"] = [one for one, at in corners if not silver.grown(1.5).holds(at)]
        file.write_text(json.dumps(coco))
    mended = memory.import_corrections(tmp_path / "out")
    assert (mended.deleted, mended.kept) == (1, 1)
    assert [one.box.iou(white) > 0.8 for one in memory.find(photo)] == [True]
    assert memory.find(again) == []
    assert "again.jpg: a label that was left" in caplog.text


def test_few_noes_keep_other_packets_out_though_they_scored_as_sure(tmp_path):
    name = "mazmaz ketchup"
    memory = taught(tmp_path, "flavours", name)
    strangers, own = pictures("flavours", name, False)[::2], pictures("flavours", name, True)[::9]
    before = [found.score for one in strangers[1::4] for found in memory.find(one)]
    for question in memory.questions(strangers[::4], limit=4):
        memory.answer(question, False)
    after = [found for one in strangers[1::4] for found in memory.find(one)]
    assert max(before) > 0.85 and len(after) <= len(before) / 3
    assert all(memory.find(one) for one in own)


def test_taught_packet_keeps_untaught_ones_of_its_sort_from_another_s_name(tmp_path):
    name = "mazmaz ketchup"
    memory = taught(tmp_path, "flavours", name, "pellet ketchup", "cheetoz ketchup")
    strangers, own = pictures("flavours", name, False)[::8], pictures("flavours", name, True)[::9]

    def belief():  # A count of finds would turn on the one that lies at the threshold.
        found = (memory.find(one, only=name, threshold=0.2) for one in strangers)
        return sum(one.score for some in found for one in some)

    together = belief()
    assert all(memory.find(one, only=name) for one in own)
    for other in "pellet ketchup", "cheetoz ketchup":
        memory.forget(other)
    assert together < 0.6 * belief()
