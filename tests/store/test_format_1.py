"""A memory written in format 1 opens whole, for ever. Change the code, never the file."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from showtell import Box, Memory, ObjectInfo
from showtell.core.evidence import Role
from testbed.memories import save, shot, sql, stored_shots

HERE = Path(__file__).parent
DUCK = "caneton doré 🦆"


@pytest.fixture
def old(tmp_path):
    with Memory(shutil.copy(HERE / "format-1.db", tmp_path)) as memory:
        yield memory


def test_names_and_lessons_are_there(old):
    assert old.engine == "patches"
    assert old.objects() == [
        ObjectInfo("mug", views=3, lessons=3, named=True),
        ObjectInfo(DUCK, views=2, lessons=1, named=True),
        ObjectInfo("thing-1", views=1, lessons=1, named=False),
    ]
    assert [(each.id, each.kind, each.source, each.views) for each in old.lessons("mug")] == [
        (1, "wave", "blue mug.mp4", 2),
        (3, "wave", "blue mug.mp4", 1),
        (5, "correction", "cactus.mp4", 0),
    ]
    assert old.lessons("mug")[0].created == datetime(2026, 12, 31, 23, 27, 37, tzinfo=UTC)


def test_views_and_masks_are_there(old):
    assert [
        (view.name, view.role, view.box, None if view.mask is None else view.mask.sum())
        for stored in stored_shots(old.path)
        for view in stored.views
    ] == [
        ("mug", Role.IS, (197, 133, 444, 366), 8645),
        ("mug", Role.IS, (345, 131, 555, 368), 8123),
        (DUCK, Role.IS, (183, 142, 457, 358), 7225),
        (DUCK, Role.IS, (101, 141, 328, 360), 6458),
        ("mug", Role.IS, (89, 132, 295, 368), 8149),
        ("thing-1", Role.IS, (244, 121, 396, 379), 7490),
        ("mug", Role.IS_NOT, (245, 121, 395, 378), None),
        ("crowd", Role.IGNORE, (0, 0, 80, 60), None),
    ]


def test_frames_and_neighbours_are_there(old):
    *filmed, correction = stored_shots(old.path)
    assert [stored.frame.index for stored in filmed] == [0, 10, 0, 26, 29, 0]
    assert correction.following == ()
    for stored in filmed:
        run = [stored.frame, *stored.following]
        assert [frame.index - stored.frame.index for frame in run] == [0, 1, 2, 3, 4]
        assert [frame.time for frame in run] == pytest.approx([frame.index / 20 for frame in run])
        assert [frame.pixels.shape for frame in run] == [(216, 288, 3)] + [(30, 40, 3)] * 4
        assert {frame.size for frame in run} == {(640, 480)}
    duck = filmed[2]
    red, _, blue = np.median(duck.frame.pixels[duck.views[0].mask], axis=0)
    assert red > blue + 100


def test_its_objects_are_found_in_another_room(old):
    truth = [
        (DUCK, Box(103, 123, 276, 269)),
        (DUCK, Box(565, 378, 755, 539)),
        ("mug", Box(223, 375, 396, 539)),
        ("thing-1", Box(705, 86, 816, 269)),
    ]
    found = sorted(old.find(HERE / "format-1.jpg"), key=lambda each: (each.name, each.box))
    assert [each.name for each in found] == [name for name, _ in truth]
    assert min(each.box.iou(box) for each, (_, box) in zip(found, truth, strict=True)) > 0.5


def test_it_takes_new_lessons(old):
    assert save(old.path, [shot("mug")]).total_views == {"mug": 4}
    old.forget("mug", 6)
    assert old.objects()[0].views == 3


def test_tables_do_not_change_without_a_new_format_number(old, path):
    save(path, [shot("mug")])
    tables = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    same_format = sql(path, "PRAGMA user_version") == [(1,)]
    assert same_format == (sql(path, tables) == sql(old.path, tables))
