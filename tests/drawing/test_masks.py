"""A detection's mask, in a whole picture, as polygons and in a drawing."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from showtell import Box, Detection, Frame, Result, draw, polygons
from showtell.cli.narration import JsonNarrator

ELL = np.kron([[1, 0], [1, 1]], np.ones((16, 16))).astype(bool)
"""All but the top right quarter."""


def test_mask_is_stretched_over_its_box_and_cut_at_the_pictures_edge():
    expected = np.zeros((50, 100), bool)
    expected[:10, 20:50] = expected[10:30, 20:80] = True
    whole = Detection("a", 1, Box(20, -10, 80, 30), ELL).mask_in((100, 50))
    np.testing.assert_array_equal(whole, expected)


def test_detection_with_no_mask_fills_its_box():
    whole = Detection("a", 1, Box(2, 1, 5, 3)).mask_in((8, 4))
    assert whole.sum() == whole[1:3, 2:5].sum() == 6


def test_polygons_cover_what_the_mask_does_piece_by_piece():
    y, x = np.mgrid[:60, :90]
    discs = (np.hypot(x - 20, y - 30) < 18) | (np.hypot(x - 68, y - 22) < 21)
    detection = Detection("a", 1, Box(100, 50, 460, 250), discs)
    filled = Image.new("1", (500, 300))
    pieces = polygons(detection)
    for piece in pieces:
        ImageDraw.Draw(filled).polygon(piece, fill=1)
    whole = detection.mask_in((500, 300))
    assert len(pieces) == 2
    assert (whole & filled).sum() / (whole | filled).sum() > 0.95


@given(
    st.tuples(*[st.floats(-40, 90)] * 2, *[st.floats(0.01, 150)] * 2),
    st.tuples(st.integers(1, 9), st.integers(1, 9)),
)
def test_any_mask_anywhere_can_be_drawn_and_its_polygons_stay_in_its_box(place, shape):
    x, y, width, height = place
    box = Box(x, y, x + width, y + height)
    detection = Detection("a", 1, box, np.random.default_rng(0).random(shape) < 0.6)
    draw(Frame.of(np.zeros((48, 64, 3), np.uint8)), [detection])
    for piece in polygons(detection):
        points = np.reshape(piece, (-1, 2))
        assert len(points) >= 3
        assert (points >= np.array(box[:2]) - 0.1).all()
        assert (points <= np.array(box[2:]) + 0.1).all()


def test_drawing_tints_the_mask_and_not_the_rest_of_the_box():
    frame = Frame(np.full((240, 320, 3), 40, np.uint8), (640, 480))
    drawn = draw(frame, [Detection("a", 1, Box(200, 160, 440, 400), ELL)])
    assert (drawn[170, 130] != 40).any()
    assert (drawn[110, 190] == 40).all()


@pytest.mark.parametrize("asked", [False, True])
def test_json_has_polygons_only_when_asked(capsys, asked):
    detection = Detection("a", 1, Box(0, 0, 64, 64), ELL)
    JsonNarrator(masks=asked).tell(Result("a.jpg", 0, 0, [detection]))
    (told,) = json.loads(capsys.readouterr().out)["detections"]
    assert told.get("segmentation") == (polygons(detection) if asked else None)
