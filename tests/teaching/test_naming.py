"""A new name for a thing that discovery has kept is that thing's name, not a second object's."""

import pytest

from showtell.store.database import Database
from showtell.store.lessons import save_lesson
from testbed.colours import BLUE, GREEN, LEFT, RED, picture
from testbed.memories import shot

DESK = picture(RED, RED, seed=50)


@pytest.fixture(autouse=True)
def _discovered(path, engine):
    shots = [shot("thing-1", BLUE), shot("thing-2", RED, seed=1)]
    save_lesson(Database(path), shots, kind="discovery", source="", engine="patches", named=False)


def listed(memory):
    return [(one.name, one.named, one.views) for one in memory.objects()]


@pytest.mark.parametrize(
    "name_it",
    [
        lambda memory: memory.teach("mug", DESK, box=LEFT),
        lambda memory: memory.correct(DESK, box=LEFT, is_="mug"),
        lambda memory: memory.correct(DESK, point=LEFT.centre, is_="mug"),
    ],
)
def test_thing_takes_the_name_and_keeps_its_views(memory, name_it):
    assert not getattr(name_it(memory), "resembles", None)
    assert listed(memory) == [("thing-1", False, 1), ("mug", True, 2)]
    assert memory.forget_unnamed() == ["thing-1"]


def test_undoing_the_correction_takes_the_name_back_unless_it_was_taught_since(memory):
    before = listed(memory)
    memory.correct(DESK, box=LEFT, is_="mug")
    memory.undo_correction()
    assert listed(memory) == before
    memory.correct(DESK, box=LEFT, is_="mug")
    memory.teach("mug", picture(RED, seed=9))
    memory.undo_correction()
    assert listed(memory)[1] == ("mug", True, 2)


def test_thing_is_left_alone_if_it_is_denied_or_unlike_or_the_name_is_known(memory):
    memory.teach("keys", picture(GREEN))
    memory.correct(DESK, box=LEFT, is_="keys")
    memory.correct(picture(BLUE, seed=3), box=LEFT, is_="ball", is_not="thing-1")
    assert [name for name, *_ in listed(memory)] == ["thing-1", "thing-2", "keys", "ball"]
