"""One result in a spreadsheet, in supervision and in a notebook."""

import csv
import io
import sys

import numpy as np
import pytest
import supervision as sv
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from showtell import CSV_HEADER, Box, Detection, Frame, InputError, Result, csv_lines

BOX = Box(400, 200, 1200, 600)
HALF = np.array([[True, False]])


def result(*detections):
    frame = Frame(np.zeros((500, 1000, 3), np.uint8), (2000, 1000))
    return Result("a.mp4", 12, 0.4, list(detections), frame)


def table(result):
    return list(csv.DictReader([CSV_HEADER, *csv_lines(result)]))


def test_csv_has_a_row_for_each_detection_and_one_for_an_empty_or_unreadable_frame():
    [row] = table(result(Detection('mug, "blue"\nclé', 0.93, BOX, track=3)))
    assert list(row.values()) == [
        *("a.mp4", "12", "0.4", 'mug, "blue"\nclé', "0.93", "400", "200", "1200", "600", "3", ""),
        "",
    ]
    weak = Detection("mug", 0.3, BOX, shortfall="too small: come closer, or teach it")
    assert [*table(result(weak))[0].items()][-2:] == [("error", ""), ("shortfall", weak.shortfall)]
    [row] = table(Result("b.jpg", 0, 0.0, [], error="Damaged."))
    assert (row["source"], row["name"], row["x0"], row["error"]) == ("b.jpg", "", "", "Damaged.")


@given(st.text('=+-@ \t\r\n;,"a', min_size=1, max_size=8))
@example('=HYPERLINK("x")')
@example("a;=1+1;")
def test_no_name_or_path_becomes_a_formula_whichever_way_the_cells_are_split(text):
    [line] = csv_lines(Result(text, 0, 0.0, [Detection(text, 0.5, BOX)], error=text))
    for delimiter in ",;\t":
        for row in csv.reader(io.StringIO(line, newline=""), delimiter=delimiter):
            assert not any(cell.strip().startswith(tuple("=+-@")) for cell in row)
    assert next(csv.reader([line]))[3].replace("'", "") == text


def test_supervision_gets_boxes_scores_names_masks_and_tracks_and_can_draw_them():
    found = result(Detection("mug", 0.75, BOX, HALF, 7), Detection("clé", 0.5, BOX, None, 9))
    converted = found.to_supervision(["clé", "mug"])
    assert converted.xyxy.tolist() == [list(BOX)] * 2
    assert (converted.confidence.tolist(), converted.class_id.tolist()) == ([0.75, 0.5], [1, 0])
    assert (list(converted["class_name"]), list(converted.tracker_id)) == (["mug", "clé"], [7, 9])
    assert sv.mask_to_xyxy(converted.mask).tolist() == [[400, 200, 799, 599], [400, 200, 1199, 599]]
    assert (
        sv.BoxAnnotator()
        .annotate(np.zeros((1000, 2000, 3), np.uint8), found.to_supervision())
        .any()
    )


def test_name_keeps_its_class_from_frame_to_frame_and_nothing_found_is_empty():
    mug, keys = Detection("mug", 0.9, BOX), Detection("keys", 0.9, BOX)
    both, one = result(keys, mug).to_supervision(), result(mug).to_supervision()
    assert both.class_id[0] != both.class_id[1] == one.class_id[0]
    assert (one.mask, one.tracker_id, len(result().to_supervision())) == (None, None, 0)


def test_missing_supervision_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "supervision", None)
    with pytest.raises(InputError, match=r"pip install .*\[supervision\]"):
        result().to_supervision()


def test_notebook_shows_the_picture_with_its_boxes_at_a_modest_size():
    shown = Image.open(io.BytesIO(result(Detection("mug", 0.9, BOX))._repr_jpeg_()))
    assert shown.size == (960, 480)
    _, _, right, bottom = shown.convert("L").point(lambda level: level > 100).getbbox()
    assert (right, bottom) == pytest.approx((576, 288), abs=2)
    assert Result("b.jpg", 0, 0.0, [], error="Damaged.")._repr_jpeg_() is None
