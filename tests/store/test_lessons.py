"""A lesson goes in whole, and comes back as it was."""

import io
import tracemalloc
import unicodedata

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image, JpegImagePlugin

from showtell import Box, Frame, InputError, Memory, ObjectInfo, StoreError
from showtell.core.evidence import Role, Shot, View
from showtell.store import database
from testbed.colours import BLUE, LEFT, RIGHT, picture
from testbed.memories import locked, save, shot, sql, stored_shots

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)


def place(frame):
    return frame.size, frame.source, frame.index, frame.time, frame.pixels.shape


def test_shot_comes_back_with_its_neighbours_masks_and_roles(path):
    clip = shot("mug")
    others = (View(RIGHT, None, Role.IS_NOT, "mug"), View(RIGHT, None, Role.IGNORE, "crowd"))
    original = Shot(clip.frame, clip.views + others, clip.following)
    save(path, [original])
    (stored,) = stored_shots(path)
    assert place(stored.frame) == place(original.frame)
    assert np.abs(stored.frame.pixels.astype(int) - original.frame.pixels).mean() < 2
    assert list(map(place, stored.following)) == list(map(place, original.following))
    for view, expected in zip(stored.views, original.views, strict=True):
        assert (view.box, view.role, view.name) == (expected.box, expected.role, expected.name)
        assert np.array_equal(view.mask, expected.mask)


@quick
@given(st.integers(1, 40), st.integers(1, 40), st.lists(st.floats(0, 9e3), min_size=4, max_size=4))
def test_any_mask_and_box_come_back_exactly(tmp_path_factory, width, height, edges):
    path = tmp_path_factory.mktemp("masks") / "memory.db"
    mask = np.random.default_rng(width).random((height, width)) > 0.5
    frame = Frame.of(np.zeros((height, width, 3), np.uint8))
    save(path, [Shot(frame, (View(Box(*edges), mask, name="mug"),))])
    (view,) = stored_shots(path)[0].views
    assert view.box == Box(*edges)
    assert view.mask.dtype == bool and np.array_equal(view.mask, mask)


def test_numpy_numbers_are_stored_as_numbers(path):
    frame = Frame(picture(), tuple(np.array([64, 48])), "", np.int64(3), np.float32(0.5))
    save(path, [Shot(frame, (View(Box(*np.array(LEFT, np.float32)), name="mug"),))])
    (stored,) = stored_shots(path)
    assert (stored.views[0].box, place(stored.frame)[:4]) == (LEFT, ((64, 48), "", 3, 0.5))


def test_large_frame_is_stored_smaller_in_full_colour_and_its_boxes_stay(path):
    box, mask = Box(1920, 0, 3840, 200), np.zeros((200, 3840), bool)
    mask[:, 1920:] = True
    save(path, [Shot(Frame.of(np.zeros((200, 3840, 3), np.uint8)), (View(box, mask, name="a"),))])
    (stored,) = stored_shots(path)
    assert (stored.frame.size, stored.frame.pixels.shape) == ((3840, 200), (100, 1920, 3))
    assert stored.views[0].box == box
    assert np.array_equal(stored.views[0].mask, mask[::2, ::2])
    ((jpeg,),) = sql(path, "SELECT data FROM images JOIN frames ON image = hash")
    assert JpegImagePlugin.get_sampling(Image.open(io.BytesIO(jpeg))) == 0


def test_frame_in_several_lessons_is_stored_once(path):
    save(path, [shot("mug")])
    before = sql(path, "SELECT hash FROM images"), sql(path, "SELECT * FROM frames")
    save(path, [shot("cup"), shot("cup")])
    assert (sql(path, "SELECT hash FROM images"), sql(path, "SELECT * FROM frames")) == before
    assert len(stored_shots(path)) == 3


@quick
@given(st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1).filter(str.strip))
@example("'; DROP TABLE objects; --")
@example("../../杯 ☕\u200d[red]")
@example("007")
@example("café 한글")
def test_any_unicode_name_works_in_either_spelling(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("names") / "memory.db"
    composed, decomposed = (unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
    save(path, [shot(decomposed), shot(composed, seed=1)])
    memory = Memory(path)
    assert memory.objects() == [ObjectInfo(composed, views=2, lessons=1, named=True)]
    memory.forget(decomposed)
    assert memory.objects() == []


@pytest.mark.parametrize(
    ("name", "message"), [("", "empty"), (" \t\n", "empty"), ("caf\udce9", "UTF-8"), (7, "text")]
)
def test_unusable_name_is_refused(path, name, message):
    with pytest.raises(InputError, match=message):
        save(path, [shot(name)])
    assert not path.exists()


def test_source_whose_file_name_is_not_unicode_is_kept_legibly(path):
    save(path, [shot("mug")], source="caf\udce9.mp4")
    assert Memory(path).lessons("mug")[0].source == r"caf\udce9.mp4"


def test_ignored_region_alone_makes_no_object_and_keeps_no_frame(path):
    mug = shot("mug")
    crowded = Shot(mug.frame, (*mug.views, View(RIGHT, None, Role.IGNORE, "crowd")))
    assert save(path, [crowded, shot("crowd", BLUE, role=Role.IGNORE)]).shots == 1
    assert [info.name for info in Memory(path).objects()] == ["mug"]
    with pytest.raises(InputError, match="no object"):
        save(path, [shot("crowd", role=Role.IGNORE)])


def test_object_is_unnamed_until_a_person_names_it(path):
    save(path, [shot("thing-1"), shot("thing-2", BLUE)], named=False)
    memory = Memory(path)
    memory.rename("thing-1", "mug")
    save(path, [shot("mug", seed=1)], named=False)
    assert [(o.name, o.named) for o in memory.objects()] == [("mug", True), ("thing-2", False)]


def test_ids_are_never_reused(path):
    def ids():
        return [sql(path, f"SELECT id FROM {table}") for table in ("lessons", "objects", "views")]

    save(path, [shot("mug")])
    first = ids()
    Memory(path).forget("mug")
    save(path, [shot("mug")])
    assert all(new > old for new, old in zip(ids(), first, strict=True))


def test_lesson_whose_source_fails_midway_leaves_no_trace(path):
    def shots():
        yield shot("ball", BLUE)
        raise InputError("cut off")

    save(path, [shot("mug")])
    before = path.read_bytes()
    with pytest.raises(InputError, match="cut off"):
        save(path, shots())
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_lesson_that_fills_the_disk_leaves_no_trace(path, monkeypatch):
    save(path, [shot("mug")])
    before = path.read_bytes()
    ((pages,),) = sql(path, "PRAGMA page_count")
    limit = f"PRAGMA max_page_count = {pages + 3};"
    monkeypatch.setattr(database, "_PRAGMAS", database._PRAGMAS + limit)
    with pytest.raises(StoreError, match=r"full.*Nothing was changed"):
        save(path, [shot("ball", BLUE, seed) for seed in range(20)])
    assert path.read_bytes() == before


def test_others_can_write_while_a_lesson_is_being_read(path):
    def shots():
        for seed in range(3):
            with locked(path, "EXCLUSIVE"):
                pass
            yield shot("ball", BLUE, seed)

    save(path, [shot("mug")])
    assert save(path, shots()).views == {"ball": 3}


def test_large_import_is_not_held_in_ram(path):
    def shots(count):
        for seed in range(count):
            noise = np.random.default_rng(seed).integers(0, 256, (240, 320, 3), np.uint8)
            yield Shot(Frame.of(noise), (View(LEFT, name="static"),))

    save(path, shots(1))
    tracemalloc.start()
    try:
        save(path, shots(150))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 10
