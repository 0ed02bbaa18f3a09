from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from showtell.core.errors import InputError
from tests.datasets.test_yolo import BOX, lay_out, read

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
ROW = "a.png,96,64,café,12,24,36,40\n"


@pytest.mark.parametrize(
    "table",
    [
        HEADER + ROW,
        '"image","xmin","ymin","xmax","ymax","label"\n"a.png",12,24,36,40,"café"',
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\n"
        "café,12,24,24,16,a.png,96,64",
        "b.png,,,,,\n/home/me/a.png,12,24,36,40,café",
        "ImageID,LabelName,XMin,XMax,YMin,YMax\na,café,0.125,0.375,0.375,0.625",
        "file,label,left,top,width,height\na.png,café,12,24,24,16",
        "file,label,x1,y1,x2,y2,width,height\na.png,café,12,24,36,40,24,16",
        "\ufeffMy boxes;;\r\n\r\nFile name;Class;X min;Y min;X max;Y max\r\n"
        "a.png; café ;12,0;24;36,000;40\r\n;;;;;\r\n",
        (HEADER + ROW + HEADER + "b.png,96,64,,,,,").replace(",", "\t").encode("utf-16"),
    ],
    ids=[
        *("roboflow", "vott", "makesense", "retinanet", "fractions", "extent", "size of the box"),
        *("spreadsheet", "joined"),
    ],
)
def test_each_tools_table_is_read_from_its_folder_or_itself(tmp_path, caplog, table):
    lay_out(tmp_path, {"boxes.csv": table, "a.png": None})
    assert read(tmp_path) == read(tmp_path / "boxes.csv") == [("café", BOX)]
    assert not caplog.text


def test_every_split_is_read_once_with_its_own_pictures(tmp_path):
    tables = dict.fromkeys(["train/a.csv", "train/all.csv", "valid/a.csv"], HEADER + ROW)
    lay_out(tmp_path, tables | {"train/a.png": None, "valid/a.png": None})
    assert read(tmp_path) == [("café", BOX)] * 2


def test_table_may_lie_apart_and_one_that_is_not_understood_is_reported(tmp_path, caplog):
    tables = {"labels/boxes.csv": HEADER + ROW, "labels/more.csv": "a.png,mug"}
    assert read(lay_out(tmp_path, tables | {"images/a.png": None})) == [("café", BOX)]
    assert "more.csv: left out" in caplog.text


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("a.png,96,64,mug,12,24,x,40", 'line 3 holds "x"'),
        ('a.png,96,64,mug,12,24,"1,036",40', 'line 3 holds "1,036"'),
        ("a.png,96,64,mug,12,24", "line 3 holds"),
        ("a.png,96,64,mug,40,24,20,16", "not xmin, ymin, xmax, ymax"),
        ("a.png,96,64,,12,24,36,40", "line 3 has a box, but lacks"),
        ("gone.png,96,64,mug,12,24,36,40", 'cannot find "gone.png"'),
    ],
)
def test_fault_is_refused_with_its_file_and_line(tmp_path, row, problem):
    with pytest.raises(InputError, match=rf"boxes\.csv.*{problem}"):
        read(lay_out(tmp_path, {"boxes.csv": HEADER + ROW + row, "a.png": None}))


cells = st.sampled_from(["a.png", "a", "", "0", "9", "-1", "1e999", '"', "\n", "\0", "..", "/"])


@given(st.lists(cells, min_size=6, max_size=10))
def test_any_row_gives_sound_boxes_or_a_message(tmp_path_factory, row):
    folder = tmp_path_factory.getbasetemp() / "fuzzed csv"
    lay_out(folder, {"boxes.csv": HEADER + ROW + ",".join(row), "a.png": None})
    with suppress(InputError):
        assert all(
            0 <= x0 < x1 <= 96 and 0 <= y0 < y1 <= 64 for _, (x0, y0, x1, y1) in read(folder)
        )
