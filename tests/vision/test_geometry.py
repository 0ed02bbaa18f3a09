import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from showtell.core.box import Box
from showtell.vision.clustering import cluster, unit
from showtell.vision.colour import colour_signature, is_grey
from showtell.vision.regions import box_round, coverage, heaviest_blob
from showtell.vision.resize import PADDING, Window

corners = st.floats(0, 30)
sides = st.floats(0.5, 20)
boxes = st.builds(lambda x, y, w, h: Box(x, y, x + w, y + h), corners, corners, sides, sides)


@given(boxes)
def test_coverage_adds_up_to_the_area_on_the_grid(box):
    assert coverage(box, 32, 40).sum() == pytest.approx(box.clipped(40, 32).area, abs=1e-2)


@given(boxes, boxes, st.integers(1, 20), st.integers(1, 20))
def test_box_comes_back_from_a_window_unchanged(framed, box, rows, columns):
    window = Window.round(framed, 1.5)
    back = window.to_picture(window.to_cells(box, rows, columns), rows, columns)
    assert back == pytest.approx(box, abs=1e-6)


@given(boxes)
def test_cut_and_paste_keep_just_the_window(box):
    values = np.random.default_rng(0).random((36, 44), np.float32)
    window = Window.round(box, 2)
    back = window.paste(window.cut(values, window.width, window.height), 44, 36)
    inside = coverage(Box(window.x0, window.y0, window.x1, window.y1), 36, 44)
    np.testing.assert_array_equal(back, values * inside)


def test_window_past_the_edge_is_padded():
    cut = Window(-2, 0, 2, 1).cut(np.zeros((5, 5, 3), np.uint8), 4, 1)
    assert cut.tolist() == [[list(PADDING)] * 2 + [[0, 0, 0]] * 2]


def test_heaviest_blob_goes_by_weight_not_size():
    mask = np.array([[1, 1, 1, 0, 1]], bool)
    assert box_round(heaviest_blob(mask, np.array([[1, 1, 1, 9, 4]]))) == Box(4, 0, 5, 1)


def test_small_group_of_features_gets_a_centre_of_its_own():
    truth = np.repeat([0, 1, 2], [500, 500, 6])
    features = unit(np.eye(16)[truth] + np.random.default_rng(0).normal(0, 0.03, (1006, 16)))
    centres, labels = cluster(features, 6)
    np.testing.assert_array_equal(centres.argmax(axis=1)[labels], truth)


def test_colour_bears_shade_but_not_another_hue():
    def signature(colour):
        noise = np.random.default_rng(0).normal(0, 6, (500, 3))
        return colour_signature(np.clip(colour + noise, 0, 255).astype(np.uint8))

    yellow = signature((220, 180, 30))
    assert yellow @ signature((176, 144, 24)) > 0.9
    assert yellow @ signature((130, 200, 30)) < 0.3


def test_one_small_coloured_thing_makes_a_picture_not_grey():
    picture = np.full((200, 200, 3), 90, np.uint8)
    assert is_grey(picture)
    picture[50:70, 50:70] = 200, 40, 40
    assert not is_grey(picture)
