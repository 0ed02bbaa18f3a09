import numpy as np
import pytest

from showtell.core.errors import InputError
from showtell.core.evidence import Role
from showtell.core.job import SILENT
from showtell.datasets.material import read_material
from tests.datasets.test_yolo import BOX, lay_out, read

CORNERS = "<bndbox><xmin>12</xmin><ymin>24</ymin><xmax>36.0</xmax><ymax> 40 </ymax></bndbox>"
THING = f"<object><part><name>lid</name></part><name>café</name>{CORNERS}</object>"
SHAPE = '<box label="café" xtl="12" ytl="24" xbr="36" ybr="40"/>'


def voc(things=THING, name="a.jpg"):
    size = "<size><width>96</width><height>64</height></size>"
    return f"<annotation><filename>{name}</filename>{size}{things}</annotation>"


def cvat(shapes=SHAPE, image='name="a.png"'):
    return f'<annotations><image {image} width="96" height="64">{shapes}</image></annotations>'


def shots(folder):
    return list(read_material(folder, folder, SILENT).shots())


TRACK = f"""<annotations><track label="café">
{SHAPE.replace('label="café"', 'frame="7" outside="0"')}
{SHAPE.replace('label="café"', 'frame="8" outside="1"')}</track></annotations>"""
LATIN = f'<?xml version="1.0" encoding="ISO-8859-1"?>{voc()}'.encode("latin-1")


@pytest.mark.parametrize(
    "files",
    [
        {"a.xml": voc(), "a.jpg": None, "b.xml": voc("", "b.jpg"), "notes.json": "{}"},
        {"Annotations/a.xml": voc(), "JPEGImages/a.jpg": None, "SegmentationClass/a.png": None},
        {"b.xml": voc(), "b.png": None, "a.jpg": None},
        {"labels of a.xml": voc(name="C:\\me\\a.jpg"), "a.jpg": None},
        {"a.xml": LATIN, "a.jpg": None},
        {"a.xml": voc().encode("utf-16"), "a.jpg": None},
        {"annotations.xml": cvat(), "images/a.png": None},
        {
            "annotations.xml": cvat(image='name="a.png" subset="Train"'),
            "images/Train/a.png": None,
            "images/Test/a.png": None,
        },
        {"annotations.xml": cvat(image='name="frame_000001"'), "images/frame_000001.PNG": None},
        {"annotations.xml": TRACK, "images/frame_000007.PNG": None},
    ],
    ids=[
        *("labelimg", "voc", "renamed", "by name", "latin-1", "utf-16"),
        *("cvat", "cvat project", "cvat frames", "cvat tracks"),
    ],
)
def test_each_tools_layout_is_read_from_its_folder_or_its_file(tmp_path, caplog, files):
    lay_out(tmp_path, files)
    assert read(tmp_path) == read(tmp_path / next(iter(files))) == [("café", BOX)]
    assert not caplog.text


def test_voc_file_goes_with_the_picture_of_its_own_name_and_split(tmp_path):
    for split in ("train", "val"):
        files = {"labels/b.xml": voc(), "images/a.jpg": None, "images/b.jpg": None}
        lay_out(tmp_path / split, files)
    sources = [shot.frame.source for shot in shots(tmp_path)]
    assert sources == [str(tmp_path / split / "images/b.jpg") for split in ("train", "val")]


def test_difficult_thing_is_ignored(tmp_path):
    hard = THING.replace("<bndbox>", "<difficult>1</difficult><bndbox>")
    [shot] = shots(lay_out(tmp_path, {"a.xml": voc(THING + hard), "a.jpg": None}))
    assert [view.role for view in shot.views] == [Role.IS, Role.IGNORE]


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        ('box xtl="16" ytl="20" xbr="32" ybr="44" rotation="90"', 0),
        ('polygon points="12,24;36,24;12,40"', 24 * 16 / 2),
        ('ellipse cx="24" cy="32" rx="8" ry="12" rotation="90"', np.pi * 8 * 12),
    ],
)
def test_cvat_shape_gives_its_box_and_mask(tmp_path, caplog, shape, area):
    shapes = f'<{shape} label="café"/><points label="tip" points="1,2"/>'
    [shot] = shots(lay_out(tmp_path, {"annotations.xml": cvat(shapes), "a.png": None}))
    [view] = shot.views
    assert view.box == pytest.approx(BOX)
    assert (0 if view.mask is None else view.mask.sum()) == pytest.approx(area, rel=0.06)
    assert "no box or outline: 1" in caplog.text


def test_cvat_mask_runs_along_the_rows_of_its_box(tmp_path):
    shape = '<mask label="a" rle="0, 4, 2" left="10" top="20" width="3" height="2"/>'
    [shot] = shots(lay_out(tmp_path, {"annotations.xml": cvat(shape), "a.png": None}))
    assert np.argwhere(shot.views[0].mask).tolist() == [[20, 10], [20, 11], [20, 12], [21, 10]]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (voc()[:-9], "not valid XML"),
        (voc("<object><name>a</name><polygon/></object>"), "object 1 lacks"),
        (voc(THING.replace("12", "1,2")), '"1,2", which is not a number'),
        (voc(name="gone.jpg"), 'cannot find "gone.jpg"'),
        (cvat(SHAPE.replace("xtl", "x")), r'<box> of "a\.png" holds null'),
        (cvat(SHAPE.replace("café", "")), "has no label"),
        (cvat(image='name="../private.png"'), "cannot find"),
    ],
)
def test_fault_is_refused_with_its_file(tmp_path, content, problem):
    lay_out(tmp_path, {"set/boxes.xml": content, "set/a.png": None, "private.png": None})
    with pytest.raises(InputError, match=rf"boxes\.xml.*{problem}"):
        read(tmp_path / "set")
