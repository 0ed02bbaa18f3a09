import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from showtell.core.errors import InputError
from showtell.core.evidence import Role
from showtell.datasets.coco import read_coco, read_coco_truth
from showtell.datasets.label_files import MOST_BYTES
from testbed.clips import card, write_photo


def document(image=None, annotation=None, category=None):
    return {
        "images": [{"id": 1, "file_name": "a.png", "width": 96, "height": 64, **(image or {})}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "bbox": [10, 20, 30, 15], **(annotation or {})}
        ],
        "categories": [{"id": 1, "name": "mug", **(category or {})}],
    }


@pytest.fixture
def folder(tmp_path):
    return write_photo(tmp_path / "set/a.png", card()).parent


def write(folder, labels, name="boxes.json", encoding="utf-8"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(json.dumps(labels, ensure_ascii=False), encoding)
    return folder / name


def read(folder, labels, **writing):
    return list(read_coco(write(folder, labels, **writing)).shots())


def boxes(folder, labels):
    return [view.box for shot in read(folder, labels) for view in shot.views]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_boxes_and_names_arrive_with_or_without_a_bom(folder, caplog, encoding):
    [shot] = read(folder, document(category={"name": "café 杯 "}), encoding=encoding)
    [view] = shot.views
    assert (view.name, view.box, view.role, view.mask) == (
        "café 杯",
        (10, 20, 40, 35),
        Role.IS,
        None,
    )
    assert np.array_equal(shot.frame.pixels, card())
    assert not caplog.text


def test_ids_are_keys_and_what_has_no_boxes_is_left_out(folder):
    labels = {
        "images": [{"id": 5, "file_name": "absent.png"}, {"id": "0", "file_name": "a.png"}],
        "categories": [
            {"id": 9, "name": "parent"},
            {"id": "x7", "name": "cup"},
            {"id": 0, "name": "mug"},
        ],
        "annotations": [
            {"image_id": 0, "category_id": "0", "bbox": [1, 1, 5, 5], "iscrowd": "0"},
            {"image_id": 0.0, "category_id": "x7", "bbox": [1, 1, 5, 5], "iscrowd": 1},
        ],
    }
    assert read_coco(write(folder, labels)).count == 1
    views = read(folder, labels)[0].views
    assert [(view.name, view.role) for view in views] == [("mug", Role.IS), ("cup", Role.IGNORE)]


@pytest.mark.parametrize(
    ("annotation", "box"),
    [
        ({"bbox": [1.25, 2.5, 10.5, "4.25"]}, (1.25, 2.5, 11.75, 6.75)),
        ({"bbox": [-5, 50, 200, 200]}, (0, 50, 96, 64)),
        ({"bbox": [30, 25, 20, 10], "attributes": {"rotation": 90}}, (35, 20, 45, 40)),
        (
            {"bbox": [30, 20, 20, 20], "attributes": {"rotation": 315.0}},
            (25.86, 15.86, 54.14, 44.14),
        ),
        (
            {"bbox": [], "segmentation": [[5, 6, 20, 8, 9, 30], [40, 7, 41, 8, 42, 9]]},
            (5, 6, 42, 30),
        ),
    ],
    ids=["fractions", "clipped", "quarter turn", "tilted", "outline only"],
)
def test_box_keeps_fractions_is_clipped_and_encloses_its_shape(folder, annotation, box):
    assert boxes(folder, document(annotation=annotation)) == [pytest.approx(box, abs=0.01)]


@pytest.mark.parametrize("bbox", [[5, 5, 0, 9], [5, 5, -3, 9], [200, 5, 9, 9], None])
def test_empty_box_is_reported_and_left_out(folder, caplog, bbox):
    labels = document()
    labels["annotations"] += document(annotation={"bbox": bbox})["annotations"]
    assert len(boxes(folder, labels)) == 1
    assert "left out" in caplog.text


@pytest.mark.parametrize(
    "file_name",
    [
        "images/day 2/b.png",
        "images\\day 2\\b.png",
        "C:\\Users\\me\\Day 2\\B.PNG",
        "../../label-studio/media/day 2/b.png",
        "/data/local-files/?d=export/day%202/b.png",
    ],
)
def test_picture_is_found_by_the_longest_tail_of_its_path(folder, file_name):
    write_photo(folder / "images/day 1/b.png", card() * 0)
    write_photo(folder / "images/day 2/b.png", card())
    assert read(folder, document({"file_name": file_name}))[0].frame.pixels.any()


def test_name_that_fits_two_pictures_is_not_guessed(folder):
    for day in ("one", "two"):
        write_photo(folder / day / "b.png", card())
    with pytest.raises(InputError, match=r"could be .*one.* or .*two"):
        read(folder, document({"file_name": "b.png"}))


def test_missing_picture_does_not_borrow_its_namesake(folder):
    labels, other = document(), document({"id": 2, "file_name": "gone/a.png"}, {"image_id": 2})
    for key in ("images", "annotations"):
        labels[key] += other[key]
    with pytest.raises(InputError, match="both lead to"):
        read(folder, labels)


@pytest.mark.parametrize("file_name", ["../private.png", "{outside}", "link.png"])
def test_nothing_outside_the_data_set_is_read(folder, file_name):
    outside = write_photo(folder.parent / "private.png", card())
    if file_name == "link.png":
        try:
            (folder / file_name).symlink_to(outside)
        except OSError:
            pytest.skip("this account may not make symbolic links")
    with pytest.raises(InputError, match="cannot find"):
        read(folder, document({"file_name": file_name.format(outside=outside)}))


def test_cvat_export_is_read_from_its_folder(tmp_path):
    write_photo(tmp_path / "images/val/a.png", card() * 0)
    write_photo(tmp_path / "images/train/a.png", card())
    write(tmp_path, document(), "annotations/instances_train.json")
    assert next(read_coco(tmp_path).shots()).frame.pixels.any()


def test_folder_with_no_or_several_label_files_is_refused(folder):
    with pytest.raises(InputError, match="no COCO file"):
        read_coco(folder)
    for split in ("train", "valid"):
        write(folder, document(), f"{split}/_annotations.coco.json")
    with pytest.raises(InputError, match=r"2 JSON files.*train"):
        read_coco_truth(folder)
    (folder / "valid/_annotations.coco.json").rename(folder / "valid/other.json")
    with pytest.raises(InputError, match=r"2 JSON files.*train"):
        read_coco(folder)


@pytest.mark.parametrize("stated", [{}, {"width": 64, "height": 96}])
@pytest.mark.parametrize("orientation", [3, 6])
def test_boxes_on_a_turned_photo_are_taken_as_upright_with_a_warning(
    folder, caplog, orientation, stated
):
    write_photo(folder / "a.png", card(), orientation)
    assert boxes(folder, document(stated)) == [(10, 20, 40, 35)]
    assert "upright" in caplog.text


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_that_fit_only_the_stored_photo_are_turned_with_it(folder, caplog, orientation):
    stored = np.zeros((96, 64, 3), np.uint8)
    stored[70:90, 5:15] = 255
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(stored).save(folder / "a.png", exif=exif)
    [shot] = read(folder, document({"width": 64, "height": 96}, {"bbox": [5, 70, 10, 20]}))
    assert shot.views[0].box == Image.fromarray(shot.frame.pixels).getbbox()
    assert "were turned" in caplog.text


def test_boxes_follow_a_picture_that_was_resized_after_labelling(folder, caplog):
    assert boxes(folder, document({"width": 192, "height": 128})) == [(5, 10, 20, 17.5)]
    assert "scaled" in caplog.text


@pytest.mark.parametrize(
    ("labels", "problem"),
    [
        ([], 'no "images" list'),
        ({**document(), "annotations": []}, "no box to learn from"),
        ({**document(), "images": [{"id": 1}, {"id": "1", "file_name": "b"}]}, "two images"),
        (document({"file_name": "gone.png"}), 'cannot find "gone.png"'),
        (document({"file_name": "boxes.json"}), "not a picture"),
        (document({"width": 50, "height": 50}), "96x64.*50x50"),
        (document(annotation={"image_id": 7}), r"annotations\[0\] has the image_id 7"),
        (document(annotation={"category_id": 0}), "category_id 0"),
        (document(annotation={"bbox": [1, 2, 3]}), r"not \[x, y, width, height\]"),
        (document(annotation={"bbox": [1, 2, 3, float("nan")]}), "NaN, which is not a number"),
        (document(annotation={"bbox": [1, 2, 3, "4,5"]}), '"4,5", which is not a number'),
        (document(annotation={"bbox": [0.1, 0.2, 0.3, 0.4]}), "fractions"),
        (document(annotation={"iscrowd": 1}), "no box to learn from"),
        (document(category={"name": " "}), "no name"),
    ],
)
def test_faulty_labels_are_refused_before_any_shot_with_the_place(folder, labels, problem):
    with pytest.raises(InputError, match=rf"boxes\.json.*{problem}"):
        read_coco(write(folder, labels))


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b'{"images": [\n{', "line 2"),
        (b'"caf\xe9"', "UTF-8"),
        (b"[" * 99_999, "JSON"),
        (b"", "empty"),
    ],
    ids=["cut off", "old encoding", "deep", "empty"],
)
def test_file_that_is_not_json_is_refused(folder, content, problem):
    (folder / "boxes.json").write_bytes(content)
    with pytest.raises(InputError, match=problem):
        read_coco(folder)


def test_file_over_the_limit_is_refused_with_both_figures(folder):
    with (folder / "boxes.json").open("wb") as sparse:
        sparse.truncate(MOST_BYTES + 10_000_000)
    with pytest.raises(InputError, match=r"1\.01 GB.*limit is 1 GB"):
        read_coco(folder)
    (folder / "boxes.json").unlink()


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("a./\\\0", max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("rotation"), inner),
    max_leaves=5,
)
FIELDS = [
    *(("images", key) for key in ("id", "file_name", "width")),
    *(("annotations", key) for key in ("image_id", "bbox", "iscrowd", "attributes")),
    ("categories", "name"),
]


@given(st.sampled_from(FIELDS), json_values)
def test_any_value_in_any_field_gives_sound_boxes_or_a_message(tmp_path_factory, field, value):
    folder = write_photo(tmp_path_factory.getbasetemp() / "fuzzed/a.png", card()).parent
    labels = document()
    labels[field[0]][0][field[1]] = value
    with suppress(InputError):
        assert all(box.area and box == box.clipped(96, 64) for box in boxes(folder, labels))
