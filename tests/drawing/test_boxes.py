import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.frame import Frame
from showtell.drawing import text
from showtell.drawing.boxes import colour_of, draw


def blank(width=320, height=240):
    return Frame.of(np.zeros((height, width, 3), np.uint8))


def where(pixels, name):
    return (pixels == colour_of(name)).all(axis=2)


def test_box_lands_on_a_reduced_picture_and_the_frame_is_left_alone():
    frame = Frame(blank().pixels, (3200, 2400))
    rows, columns = where(
        draw(frame, [Detection("mug", 1, Box(500, 900, 2500, 2000))]), "mug"
    ).nonzero()
    assert (columns.min(), columns.max(), rows.max()) == (50, 249, 199)
    assert not frame.pixels.any()


def test_nothing_found_gives_a_plain_copy():
    frame = blank()
    pixels = draw(frame, [])
    assert np.array_equal(pixels, frame.pixels) and not np.shares_memory(pixels, frame.pixels)


def test_name_has_the_same_colour_in_another_run():
    program = "from showtell.drawing.boxes import colour_of; print(colour_of('mug'))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == str(
        colour_of("mug")
    )
    assert colour_of("mug") != colour_of("cup")


def test_tags_of_boxes_in_one_place_do_not_hide_each_other():
    first, second = (Detection(name, 0.9, Box(100, 100, 200, 200)) for name in ("mug", "cup"))
    tag = np.s_[80:99, 100:200]
    assert np.array_equal(draw(blank(), [first, second])[tag], draw(blank(), [first])[tag])
    assert where(draw(blank(), [first, second]), "cup").sum() > 400


def test_tag_of_a_box_in_the_corner_stays_in_the_picture():
    corner, middle = (
        where(
            draw(blank(), [Detection("long name", 1, Box(x, y, x + 9, y + 9))]), "long name"
        ).sum()
        for x, y in ((311, 0), (100, 100))
    )
    assert corner == middle


@pytest.mark.parametrize(
    "names",
    [
        ("杯", "壺"),
        ("кот", "кит"),
        ("é", "è"),
        ("🔑", "🧸"),
        ("a\0", "a\x1b"),
        ("\ud800", "\ud801"),
    ],
)
def test_different_names_look_different_with_any_fonts(names):
    one, other = (text.lettering(name, 16, 500) for name in names)
    assert one.getbbox() and one.tobytes() != other.tobytes()


edges = st.floats(-50, 150)


@given(
    st.text("aé 杯\n\t\0\u202e", max_size=80),
    st.builds(Box, edges, edges, edges, edges),
    st.integers(1, 100),
    st.integers(1, 100),
)
def test_any_name_and_box_can_be_drawn_on_any_picture(name, box, width, height):
    pixels = draw(blank(width, height), [Detection(name, 0.5, box)])
    assert pixels.shape == (height, width, 3)
    assert pixels.any() == bool(box.clipped(width, height).area)
