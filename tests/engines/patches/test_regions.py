"""An outline averaged over crops of different windows."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from showtell import Box
from showtell.engines.patches.decoder import FINE
from showtell.engines.patches.features import CropFeatures
from showtell.engines.patches.regions import Region
from showtell.models.backbone import Tokens, grid_for
from showtell.vision.resize import Window

THING = Box(300, 200, 420, 280)
contexts = st.lists(st.floats(1.25, 2.1), min_size=4, max_size=4)


def outlined(box, context, round=THING):
    """As a sure decoder would outline the box, in a crop round another."""
    window = Window.round(round, context)
    rows, columns = grid_for(window.width, window.height, 144)
    tokens = Tokens(np.zeros(1), {"tokens": np.zeros((rows, columns, 1))})
    crop = CropFeatures(window, (800, 600), np.zeros((1, 1, 3), np.uint8), tokens)
    x = window.x0 + (np.arange(columns * FINE) + 0.5) * window.width / (columns * FINE)
    y = window.y0 + (np.arange(rows * FINE)[:, None] + 0.5) * window.height / (rows * FINE)
    depth = np.minimum(np.minimum(x - box.x0, box.x1 - x), np.minimum(y - box.y0, box.y1 - y))
    return Region(crop, depth > 0, depth.clip(-8, 8).astype(np.float32))


@given(contexts, st.integers(-10, 10), st.integers(-10, 10))
def test_crops_that_agree_keep_their_outline_wherever_their_windows_lie(contexts, right, down):
    first, *others = (
        outlined(THING, context, THING.moved(right * (place % 2), down * (place // 2)))
        for place, context in enumerate(contexts)
    )
    assert np.allclose(first.averaged_with(others).box, THING, atol=2)


@given(contexts)
def test_part_is_kept_if_half_of_the_crops_have_it_and_not_if_one_has(contexts):
    without = THING._replace(x1=390)
    for count, expected in (1, without), (2, THING):
        first, *others = (
            outlined(THING if place < count else without, context)
            for place, context in enumerate(contexts)
        )
        assert np.allclose(first.averaged_with(others).box, expected, atol=4)


def test_crops_that_share_nothing_still_leave_an_outline():
    first, *others = (outlined(Box(x, 200, x + 20, 280), 1.5) for x in (300, 350, 400))
    assert first.averaged_with(others).box.area > 0
