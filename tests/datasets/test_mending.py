"""Learning from an export that was mended, by hand or in a tool that changes all it may."""

import csv
import json
import shutil
from dataclasses import dataclass, replace

import pytest
import yaml
from PIL import Image
from typer.testing import CliRunner

from showtell import Box, CancelledError, Frame, InputError
from showtell.cli.app import app
from showtell.core.job import SILENT
from showtell.datasets.material import read_material
from testbed.colours import BLUE, DULL_RED, GREEN, LEFT, RED, RIGHT, picture, write_coco
from testbed.memories import sql, stored_shots

SIDES = [(RED, BLUE), (BLUE, RED), (RED, None), (None, BLUE), (RED, GREEN)]
NAMES = ["Red mug", "cap"]


@dataclass
class Photo:
    """A picture of the data set, and its labels as (name, box)."""

    image: Image.Image
    labels: list


@pytest.fixture(autouse=True)
def _mug_and_cap(memory, tmp_path):
    lessons = [(picture(RED, seed=90), [(NAMES[0], LEFT, False)])]
    lessons += [(picture(BLUE, RED, seed=91), [(NAMES[1], LEFT, False), (NAMES[0], RIGHT, False)])]
    memory.import_labels(write_coco(tmp_path / "lessons", lessons))


def labelled(memory, tmp_path, format="coco", sides=SIDES, folder="out", **options):
    (photos := tmp_path / "photos").mkdir(exist_ok=True)
    for seed, colours in enumerate(sides):
        Image.fromarray(picture(*colours, seed=seed)).save(photos / f"{seed}.png")
    memory.label(photos, folder=tmp_path / folder, format=format, **options)
    return tmp_path / folder


def opened(folder):
    """In the order of their names. As in many tools, a crowd becomes a label."""
    pictures = read_material(folder, folder, SILENT, with_empty=True).pictures
    return [
        Photo(Image.open(one.path).copy(), [(view.name, view.box) for view in one.views])
        for one in sorted(pictures, key=lambda one: one.path.name)
    ]


def saved(
    photos, folder, format, size=(96, 96), spelled=lambda name: name.lower().replace(" ", "-")
):
    """Stretched, compressed, renamed, renumbered and rounded, with nothing else of ours."""
    (folder / "images").mkdir(parents=True)
    (folder / "labels").mkdir()
    names = sorted({spelled(name) for photo in photos for name, _ in photo.labels})
    images, annotations = [], []
    for number, photo in enumerate(reversed(photos), start=70):
        file = f"images/upload_{number}.jpg"
        photo.image.resize(size).save(folder / file, quality=80, subsampling=0)
        images.append({"id": number, "file_name": file, "width": size[0], "height": size[1]})
        rows, things = [], []
        for name, box in photo.labels:
            box, kind = box.scaled(1 / 64, 1 / 48), names.index(spelled(name))
            rows.append(
                f"{kind} " + " ".join(f"{v:.2f}" for v in (*box.centre, box.width, box.height))
            )
            box = box.scaled(*size)
            bbox = [int(value) for value in (*box[:2], box.width, box.height)]
            annotations.append({"image_id": number, "category_id": kind, "bbox": bbox})
            edges = zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
            corners = "".join(f"<{tag}>{int(edge) + 1}</{tag}>" for tag, edge in edges)
            things.append(f"<object><name>{names[kind]}</name><bndbox>{corners}</bndbox></object>")
        if format == "yolo" and rows:
            (folder / f"labels/upload_{number}.txt").write_text("\n".join(rows))
        if format == "voc":
            text = f"<annotation>{''.join(things)}</annotation>"
            (folder / f"labels/upload_{number}.xml").write_text(text)
    if format == "yolo":
        (folder / "data.yaml").write_text(yaml.safe_dump({"names": names}))
    if format == "coco":
        categories = [{"id": number, "name": name} for number, name in enumerate(names)]
        document = {"images": images, "annotations": annotations, "categories": categories}
        (folder / "result.json").write_text(json.dumps(document))
    return folder


def answers(memory):
    """Of each correction's views: the photo's number, the side, what is said, and of whom."""
    return sorted(
        (view.source[-5:-4], "left" if view.box.x0 < 30 else "right", str(view.role), one.name)
        for one in memory.objects()
        for view in memory.views(one.name)
        if view.lesson > 1
    )


def evidence(memory):
    return [sql(memory.path, f"SELECT * FROM {table}") for table in ("objects", "views", "images")]


def delete_first_label(file):
    document = json.loads(file.read_text())
    del document["annotations"][0]
    file.write_text(json.dumps(document))


@pytest.mark.parametrize("back_as", ["coco", "yolo", "voc"])
@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_only_a_persons_changes_are_learned_once_and_can_be_undone(
    memory, tmp_path, format, back_as
):
    photos, before = opened(labelled(memory, tmp_path, format)), evidence(memory)
    assert memory.import_corrections(saved(photos, tmp_path / "same", back_as)).lesson is None

    lower = Box(36, 18, 56, 40)
    photos[0].labels = [("Red mug", LEFT), ("cap", lower)]
    photos[1].labels = [("cap", LEFT), ("cup", RIGHT)]
    photos[2].labels = []
    photos[4].labels.append(("cap", RIGHT))
    del photos[3]
    mended = memory.import_corrections(saved(photos, tmp_path / "mended", back_as))
    assert (mended.deleted, mended.added, mended.renamed, mended.moved) == (1, 1, 1, 1)
    assert (mended.pictures, mended.new) == (4, ["cup"])
    # The cup is as red as the mug, and so may take its untouched labels.
    kept = [one for one in answers(memory) if one[2:] == ("is", "Red mug")]
    assert len(kept) == mended.kept
    assert [one for one in answers(memory) if one not in kept] == [
        ("0", "right", "is", "cap"),
        ("1", "right", "is", "cup"),
        ("1", "right", "is not", "Red mug"),
        ("2", "left", "is not", "Red mug"),
        ("4", "right", "is", "cap"),
    ]
    assert memory.views("cap", mended.lesson)[-1].box.iou(lower) > 0.85
    assert {shot.frame.pixels.shape for shot in stored_shots(memory.path)} == {(48, 64, 3)}

    again = memory.import_corrections(saved(photos, tmp_path / "again", "coco", (128, 96)))
    assert again == replace(again, lesson=None, known=4)
    memory.undo_correction()
    assert evidence(memory) == before


def test_only_the_untouched_labels_that_a_change_would_lose_are_saved_with_it(memory, tmp_path):
    pink, paler = (215, 48, 48), (215, 43, 43)
    sides = [(pink, None), *[(paler, None)] * 4, (RED, BLUE)]
    photos, before = opened(labelled(memory, tmp_path, sides=sides)), evidence(memory)
    photos[0].labels = [("jug", LEFT)]
    folder, stages = saved(photos, tmp_path / "back", "coco", (64, 48)), []
    with pytest.raises(CancelledError):
        memory.import_corrections(
            folder,
            progress=lambda stage, *_: stages.append(stage),
            cancel=lambda: "Checking the other labels" in stages,
        )
    assert evidence(memory) == before
    words = ["import", str(folder), "--corrections", "--memory", str(memory.path)]
    assert "Took 2 untouched labels as right" in CliRunner().invoke(app, words).stdout
    found = [memory.find(tmp_path / f"photos/{number}.png")[0].name for number in range(5)]
    assert found == ["jug", *["Red mug"] * 4]
    memory.undo_correction()
    assert evidence(memory) == before


@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_deleted_view_of_the_memorys_own_export_is_overruled(memory, tmp_path, format):
    memory.correct(picture(GREEN, RED, seed=7), box=LEFT, is_not="cap")  # It ignores the mug.
    memory.export(tmp_path / "views", format)
    photos = opened(tmp_path / "views")
    photos[1].labels = [label for label in photos[1].labels if label[0] != "Red mug"]
    for photo in photos[2:]:  # No tool knows our list of counter-examples.
        photo.labels.remove(("cap", LEFT))
    mended = memory.import_corrections(saved(photos, tmp_path / "back", format))
    assert (mended.deleted, mended.added) == (1, 0)
    assert [view.overruled for view in memory.views("Red mug", 1)] == [False, True]


def test_class_that_a_tool_renamed_or_the_memory_did_since_is_no_answer(memory, tmp_path, caplog):
    photos = opened(labelled(memory, tmp_path))
    memory.rename("cap", "hat")
    photos[3].labels = []
    spelled = {"Red mug": "class_0", "cap": "cap"}.get
    memory.import_corrections(saved(photos, tmp_path / "back", "coco", spelled=spelled))
    assert answers(memory) == [("3", "right", "is not", "hat")]
    assert '"class_0" is taken for "Red mug"' in caplog.text


def test_class_that_was_dropped_whole_is_no_answer(memory, tmp_path, caplog):
    reds = [((255 - 20 * n, 30, 30), (30, 30, 180 + 20 * n)) for n in range(4)]
    sides = [*reds, *(pair[::-1] for pair in reds)]
    photos = opened(labelled(memory, tmp_path, sides=sides, threshold=0.1))
    for photo in photos:
        photo.labels = [label for label in photo.labels if label[0] != "cap"]
    assert memory.import_corrections(saved(photos, tmp_path / "back", "coco")).lesson is None
    assert '"cap" is gone with all its labels' in caplog.text


def test_forgotten_object_leaves_no_trace_and_is_not_learned_back(memory, tmp_path):
    folder = labelled(memory, tmp_path)
    memory.forget("Red mug")
    assert b"Red mug" not in memory.path.read_bytes()
    assert memory.import_corrections(folder).lesson is None
    memory.forget("cap")
    assert sql(memory.path, "SELECT * FROM exported_pictures") == []


def test_labels_are_compared_with_their_own_export_of_several(memory, tmp_path):
    every = labelled(memory, tmp_path)
    mugs = labelled(memory, tmp_path, folder="mugs", only="Red mug")
    labelled(memory, tmp_path, folder="latest", threshold=0)
    for folder in every, mugs:
        back = saved(opened(folder), tmp_path / f"{folder.name}-back", "coco")
        assert memory.import_corrections(back).lesson is None
    for file in every.glob("*/*.json"):  # It now reads just as `mugs` does.
        document = json.loads(file.read_text())
        document["annotations"] = [
            one for one in document["annotations"] if one["category_id"] == 1
        ]
        file.write_text(json.dumps(document))
    assert memory.import_corrections(every).deleted == 3


def test_picture_that_is_removed_but_still_listed_or_drawn_for_review_is_no_answer(
    memory, tmp_path
):
    for format in "coco", "yolo":
        folder = labelled(memory, tmp_path, format, [(RED, (195, 50, 50)), *SIDES], format)
        assert (folder / "review/0.jpg").exists()
        next(folder.glob("train/**/0.jpg")).unlink()
        assert memory.import_corrections(folder).lesson is None


def test_box_on_a_painted_region_is_learned_from_the_whole_picture_or_not(memory, tmp_path, caplog):
    folder = labelled(memory, tmp_path, "yolo", [(BLUE, (195, 50, 50)), *SIDES])
    with (folder / "train/labels/0.txt").open("a") as labels:
        labels.write("0 0.71875 0.5 0.3125 0.6667\n")
    bare = shutil.copytree(folder, tmp_path / "bare", ignore=shutil.ignore_patterns("review"))
    assert memory.import_corrections(bare).lesson is None
    assert "painted grey" in caplog.text
    assert memory.import_corrections(folder).added == 1
    assert stored_shots(memory.path)[-1].frame.pixels[24, 46, 0] > 180


def test_ignored_region_that_loses_its_mark_with_all_others_is_no_yes(memory, tmp_path):
    photos = opened(labelled(memory, tmp_path, sides=[(BLUE, (195, 50, 50)), *SIDES]))
    assert ("Red mug", RIGHT) in photos[0].labels
    assert memory.import_corrections(saved(photos, tmp_path / "back", "coco")).lesson is None


def test_import_that_fails_saves_nothing(memory, other, tmp_path):
    folder, before = labelled(memory, tmp_path), evidence(memory)
    for file in folder.glob("*/*.json"):
        delete_first_label(file)
    with pytest.raises(InputError, match="Use the memory that exported it"):
        other.import_corrections(folder)
    with pytest.raises(InputError, match="No picture of"):
        memory.import_corrections(write_coco(tmp_path / "new", [(picture(DULL_RED, GREEN), [])]))
    stages = []
    with pytest.raises(CancelledError):
        memory.import_corrections(
            folder,
            progress=lambda *stage: stages.append(stage),
            cancel=lambda: ("Reading the changes", 1, 2) in stages,
        )
    assert evidence(memory) == before


def test_exports_carry_each_labels_score_and_yolo_rows_stay_five_numbers(memory, tmp_path):
    sides = [((205, 30, 30), None), (None, BLUE)]
    coco, yolo = (labelled(memory, tmp_path, format, sides, format) for format in ("coco", "yolo"))
    [found] = memory.find(tmp_path / "photos/0.png")
    [label] = json.loads((coco / "train/_annotations.coco.json").read_text())["annotations"]
    row = next(csv.DictReader((yolo / "scores.csv").read_text("utf-8-sig").splitlines()))
    assert label["score"] == float(row["score"]) == round(found.score, 4) < 0.9
    assert (row["picture"], row["line"], row["name"]) == ("train/images/0.jpg", "1", "Red mug")
    assert len((yolo / "train/labels/0.txt").read_text().split()) == 5


def test_command_says_what_it_learned_from_a_zip_and_how_to_take_it_back(memory, tmp_path):
    folder = labelled(memory, tmp_path)
    delete_first_label(folder / "train/_annotations.coco.json")
    archive = shutil.make_archive(tmp_path / "mended", "zip", folder)
    words = ["import", archive, "--corrections", "--memory", str(memory.path)]
    first, second = (CliRunner().invoke(app, words).stdout for _ in range(2))
    assert "deleted  1" in first
    assert "showtell correct --undo --lesson 2" in first
    assert "Nothing is new. The memory already had 1 change." in second


def test_frames_of_a_fixed_camera_are_told_apart_by_one_small_thing(memory, tmp_path):
    room = picture(RED, BLUE).repeat(10, 0).repeat(10, 1)
    frames = [room.copy() for _ in range(4)]
    for step, pixels in enumerate(frames):
        pixels[420:450, 100 + 20 * step : 130 + 20 * step] = 200
    clip = [Frame(pixels, (64, 48), "clip", n, n) for n, pixels in enumerate(frames)]
    memory.label(clip, folder=tmp_path / "out")
    photos = opened(tmp_path / "out")
    photos[2].labels.pop()
    for photo in photos:
        photo.labels = [(name, box.scaled(0.1, 0.1)) for name, box in photo.labels]
    mended = memory.import_corrections(saved(photos, tmp_path / "back", "yolo", (416, 416)))
    assert (mended.pictures, mended.deleted) == (4, 1)
    assert stored_shots(memory.path)[-1].frame.index == 2
