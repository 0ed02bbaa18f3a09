import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from showtell.core.box import Box
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame
from showtell.drawing.contact_sheet import MOST_TILES, TILE, contact_sheet

BOX = Box(60, 60, 140, 140)


def shot(colour, *views):
    """Stored at half its full size, as a memory would."""
    return Shot(Frame(np.full((100, 100, 3), colour, np.uint8), (200, 200)), views or (View(BOX),))


def tiles_of(sheet, colour):
    return (np.asarray(sheet) == colour).all(axis=2).sum() / TILE**2


def test_only_what_the_mask_covers_is_bright():
    mask = np.zeros((100, 100), bool)
    mask[30:70, 30:50] = True
    boxed, masked = (
        contact_sheet("mug", [shot((0, 200, 0), View(BOX, one))]) for one in (None, mask)
    )
    assert 0.40 < tiles_of(boxed, (0, 200, 0)) < 0.45
    assert 0.19 < tiles_of(masked, (0, 200, 0)) < 0.23
    assert tiles_of(masked, (0, 70, 0)) > 0.7


def test_views_that_are_not_the_object_get_no_tile():
    others = shot((200, 0, 0), View(BOX, role=Role.IGNORE), View(BOX, role=Role.IS_NOT))
    assert contact_sheet("mug", [shot(9), others]) == contact_sheet("mug", [shot(9)])


def test_many_views_give_a_bounded_sheet_that_reaches_the_last_of_them():
    shots = (shot((0, 200, 0) if place < 240 else (200, 0, 0)) for place in range(300))
    sheet = contact_sheet("mug", shots)
    assert sheet.size == contact_sheet("mug", [shot(9)] * MOST_TILES).size
    assert 3 < tiles_of(sheet, (0, 200, 0)) / tiles_of(sheet, (200, 0, 0)) < 5


def test_sheet_says_when_it_shows_only_some_views():
    assert contact_sheet("mug", [shot(9)], total=70) != contact_sheet("mug", [shot(9)])


def test_no_views_still_gives_a_titled_sheet():
    assert contact_sheet("mug", []) != contact_sheet("cup", [])


@given(st.builds(Box, *[st.floats(0, 200)] * 4))
def test_any_box_gets_a_tile(box):
    assert contact_sheet("mug", [shot(200, View(box))]).height > TILE
