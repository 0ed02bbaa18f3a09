from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from showtell.core.errors import InputError
from showtell.core.job import SILENT
from showtell.datasets.material import read_material
from testbed.clips import card, write_photo

ROW = "1 0.25 0.5 0.25 0.25\n"
BOX = (12, 24, 36, 40)
TRIANGLE = "1 0.125 0.375 0.375 0.375 0.125 0.625"
YAML = "train: images/train\nval: images/val\nnames: [mug, café]\n"
USUAL = {"data.yaml": YAML, "images/train/a.png": None, "labels/train/a.txt": ROW}


def lay_out(folder, files):
    """Text or bytes for each path, or None for a 96x64 picture."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            write_photo(folder / name, card())
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read(path):
    shots = read_material(path, path / "unused", SILENT).shots()
    return [
        (view.name, tuple(round(edge, 3) for edge in view.box))
        for shot in shots
        for view in shot.views
    ]


@pytest.mark.parametrize(
    "files",
    [
        USUAL,
        {
            "data.yaml": "train: ../train/images\nnames: ['mug', 'café']",
            "train/images/a.rf.1.jpg": None,
            "train/labels/a.rf.1.txt": ROW,
            "README.roboflow.txt": "Exported today",
        },
        {"classes.txt": "mug\ncafé", "images/a.png": None, "labels/a.txt": ROW, "notes.json": "{}"},
        {"labels/classes.txt": "mug\ncafé", "images/a.png": None, "labels/a.txt": ROW},
        {"classes.txt": "mug\ncafé", "A.PNG": None, "a.txt": ROW},
        {"obj.names": "mug\ncafé", "obj_train_data/a.png": None, "obj_train_data/a.txt": ROW},
        USUAL | {"data.yaml": "path: C:\\me\\set\ntrain: images\\train\nnames:\n 1: café\n 0: mug"},
        USUAL | {"images/train/b.png": None, "images/val/c.png": None, "labels/val/c.txt": ""},
        USUAL | {"data.yaml": YAML.replace("images/train", "train.txt"), "images/val/c.png": None},
    ],
    ids=[
        *("ultralytics", "roboflow", "label studio", "labelimg", "side by side", "cvat"),
        *("another machine", "no objects", "list of pictures"),
    ],
)
def test_each_tools_layout_is_read_from_its_folder_or_its_names(tmp_path, caplog, files):
    lay_out(tmp_path, files)
    assert read(tmp_path) == read(tmp_path / next(iter(files))) == [("café", BOX)]
    assert not caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r", " \n"])
@pytest.mark.parametrize("names", [{"data.yaml": YAML}, {"classes.txt": "\nmug\ncafé\n\n"}])
def test_bom_line_ends_accents_and_blank_lines_change_nothing(tmp_path, encoding, end, names):
    texts = names | {"labels/a.txt": f"\n{ROW}\n"}
    saved = {name: text.replace("\n", end).encode(encoding) for name, text in texts.items()}
    assert read(lay_out(tmp_path, saved | {"images/a.png": None})) == [("café", BOX)]


@pytest.mark.parametrize(
    "row",
    [
        "1.0\t2.5e-1\t.5\t0.25\t0.25",
        "1 0,25 0,5 0,25 0,25",
        "1 0.25 0.5 0.25 0.25 0.93",
        TRIANGLE,
        *(f"1 0.25 0.5 0.25 0.25 {end}" for end in ("7", "0.9 1", "0.9 3", "1 12", "0.9 1.0")),
        *(f"{TRIANGLE} {end}" for end in ("0.9", "4", "0.9 1", "0.9 4")),
        "1 0.25 0.5 0.25 0.25 0.2 0.5 2 0 0 0 0.9 0.9 1",
        "1 0.25 0.5 0.25 0.25 0.2 0.5 2 0.3 0.5 2 0.9 5",
    ],
)
def test_row_of_any_kind_gives_its_upright_box(tmp_path, row):
    assert read(lay_out(tmp_path, USUAL | {"labels/train/a.txt": row})) == [("café", BOX)]


def test_polygon_is_also_a_mask_and_keypoints_are_not_a_polygon(tmp_path):
    lay_out(tmp_path, USUAL | {"labels/train/a.txt": "1 0.25 0.5 0.25 0.25 0.9 0.9"})
    [shot] = read_material(tmp_path, tmp_path, SILENT).shots()
    assert shot.views[0].mask[32, 30] and not shot.views[0].mask[18, 80]
    assert read(lay_out(tmp_path, {"data.yaml": YAML + "kpt_shape: [1, 2]"})) == [("café", BOX)]


@pytest.mark.parametrize(
    "points",
    ["0.2 0.5 0.3 0.5", "0.2 0.5 0 0 0.3 0.45 0.91", "0.2 0.5 0.98 0.3 0.5 0.97 0.91 3"],
    ids=["pairs", "unseen and confidence", "predicted and tracked"],
)
def test_rows_that_may_be_keypoints_are_not_guessed(tmp_path, points):
    lay_out(tmp_path, USUAL | {"labels/train/a.txt": f"{ROW.strip()} {points}"})
    with pytest.raises(InputError, match="keypoints, or polygons"):
        read(tmp_path)
    assert read(lay_out(tmp_path, {"data.yaml": YAML + "kpt_shape: [2, 2]"})) == [("café", BOX)]


@pytest.mark.parametrize(
    ("corners", "task", "box"),
    [
        (".375 .375 .5 .375 .5 .5 .375 .5", "", (36, 24, 48, 32)),
        (
            ".5 .375 .5625 .4 .625 .5 .5625 .6 .5 .625 .4375 .6 .375 .5 .4375 .4",
            "",
            (36, 24, 60, 40),
        ),
        (".25 .25 .75 .25 .5 1", "", (24, 16, 72, 64)),
        (".25 .5 .75 .5 .75 1 .125 1", "", (12, 32, 72, 64)),
        ("0 0 1 0 1 1 0 1 0 0", "", (0, 0, 96, 64)),
        (".5 .5 .625 .5 .5 .625", "task: segment", (48, 32, 60, 40)),
    ],
    ids=["tilted box", "traced", "to the edge", "along the edge", "whole picture", "told"],
)
def test_polygon_is_taken_neither_for_keypoints_nor_for_a_track(tmp_path, corners, task, box):
    files = {"labels/train/a.txt": f"1 {corners}", "data.yaml": YAML + task}
    assert read(lay_out(tmp_path, USUAL | files)) == [("café", box)]


def test_blank_line_between_names_takes_a_number_as_in_labelimg(tmp_path):
    lay_out(tmp_path, {"classes.txt": "mug\n\ncap\ncan", "a.png": None, "a.txt": f"2{ROW[1:]}"})
    assert read(tmp_path) == [("cap", BOX)]
    with pytest.raises(InputError, match=r"class 1.*blank line"):
        read(lay_out(tmp_path, {"a.txt": ROW}))


@pytest.mark.parametrize(
    ("picture", "labels"),
    [
        ("labels/{}/images/a.png", "labels/{}/labels/a.txt"),
        ("labels/{}/a.png", "labels/{}/a.txt"),
        ("images/{}/a.png", "labels/{}/a.txt"),
    ],
)
def test_neighbour_in_a_folder_called_labels_is_not_read_with_these_names(
    tmp_path, picture, labels
):
    for room, names in ("kitchen", "mug\ncafé"), ("garage", "can\noil"):
        files = {picture: None, labels: ROW, "labels/{}/classes.txt": names}
        lay_out(tmp_path, {name.format(room): content for name, content in files.items()})
    kitchen = tmp_path / "labels/kitchen"
    assert read(kitchen) == read(kitchen / "classes.txt") == [("café", BOX)]


def test_fractions_are_of_the_upright_photo(tmp_path):
    write_photo(lay_out(tmp_path, USUAL) / "images/train/a.png", card(), 6)
    assert read(tmp_path) == [("café", BOX)]


@pytest.mark.parametrize("name", ["no", "007", "1.10", "null"])
def test_name_that_yaml_would_take_for_a_value_stays_text(tmp_path, name):
    assert read(lay_out(tmp_path, USUAL | {"data.yaml": f"names: [a, {name}]"})) == [(name, BOX)]


def test_another_data_set_inside_the_folder_is_not_read_with_these_names(tmp_path, caplog):
    lay_out(tmp_path, USUAL | {"old/images/b.png": None, "old/labels/b.txt": "0 0.5 0.5 1 1"})
    assert read(tmp_path) == [("café", BOX)]
    assert "b.png: left out" in caplog.text


def test_labels_without_a_picture_are_reported(tmp_path, caplog):
    assert len(read(lay_out(tmp_path, USUAL | {"labels/train/gone.txt": ROW}))) == 1
    assert "gone.txt" in caplog.text


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"labels/train/a.txt": f"{ROW}\n2 0.5 0.5 0.1 0.1"}, r"a\.txt: line 3 has the class 2"),
        ({"labels/train/a.txt": "0 24 32 24 16"}, "holds 32. YOLO gives fractions"),
        ({"labels/train/a.txt": "mug 0.5 0.5 0.1 0.1"}, '"mug", which is not a number'),
        ({"labels/train/a.txt": "0,0.5,0.5,0.1,0.1"}, "not: class x y width height"),
        ({"labels/train/a.txt": "0 nan 0.5 0.1 0.1"}, "not a number"),
        ({"labels/train/a.txt": ROW * 100_000}, "line 501 is past the limit of 500"),
        ({"labels/train/a.txt": ""}, "no box to learn from"),
        ({"data.yaml": YAML.encode("cp1252")}, r"data\.yaml: it is not UTF-8"),
        ({"data.yaml": "nc: 2"}, 'no "names"'),
        ({"data.yaml": "names: [mug"}, "not valid YAML.*line 1"),
        ({"data.yaml": "names: " + "[" * 999}, "not valid YAML"),
        ({"data.yaml": "names: &a [*a]"}, "not valid YAML"),
        ({"data.yaml": "#" * 1_000_001}, r"1\.01 MB, and the limit is 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_fault_is_refused_with_its_file_and_line(tmp_path, change, problem):
    with pytest.raises(InputError, match=problem):
        read(lay_out(tmp_path, USUAL | change))


def test_label_file_over_the_limit_is_refused_unread(tmp_path):
    with (lay_out(tmp_path, USUAL) / "labels/train/a.txt").open("wb") as sparse:
        sparse.truncate(2_000_000_000)
    with pytest.raises(InputError, match=r"a\.txt: it is 2 GB, and the limit is 1 GB"):
        read(tmp_path)
    (tmp_path / "labels/train/a.txt").unlink()


def test_paths_that_leave_the_data_set_are_not_followed(tmp_path):
    lay_out(tmp_path, {"private/images/a.png": None, "private/labels/a.txt": ROW})
    lay_out(tmp_path, {"set/data.yaml": f"path: {tmp_path}/private\ntrain: images\nnames: [a, b]"})
    with pytest.raises(InputError, match="not followed"):
        read(tmp_path / "set/data.yaml")


words = st.sampled_from(["0", "1", "-1", ".5", "1e999", "1e-320", "nan", "x", "#", ",", "\n", "\0"])
yaml_words = st.sampled_from(
    ["names:", "train:", "path:", "\n", "- ", "[", "]", "{", "}", ",", "0:", "a", "/", "*a", "&a"]
) | st.sampled_from(["!!python/name:os.system", '"\\0"', '"\\ud800"', '"\\UFFFFFFFF"', "..", "?"])


@given(
    st.binary(max_size=12) | st.lists(words, min_size=5, max_size=12).map(" ".join),
    st.just(YAML) | st.lists(yaml_words, max_size=8).map(lambda w: f"{YAML}{' '.join(w)}"),
)
def test_any_rows_and_any_names_give_sound_boxes_or_a_message(tmp_path_factory, rows, names):
    folder = tmp_path_factory.getbasetemp() / "fuzzed yolo"
    lay_out(folder, USUAL | {"labels/train/a.txt": rows, "data.yaml": names})
    with suppress(InputError):
        for shot in read_material(folder, folder, SILENT).shots():
            assert all(v.box.area and v.box == v.box.clipped(96, 64) for v in shot.views)
