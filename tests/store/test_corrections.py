"""What corrections leave in the file, with a small engine that knows things by their colour."""

import json
from dataclasses import replace

import pytest
from PIL import Image
from typer.testing import CliRunner

from showtell import (
    AmbiguousError,
    Box,
    CancelledError,
    Frame,
    InputError,
    LessonError,
    UnknownObjectError,
)
from showtell.cli.app import app
from showtell.core.evidence import Role, Shot, View
from showtell.store.database import Database
from showtell.store.snapshot import take_snapshot
from testbed.colours import BLUE, GREEN, LEFT, RED, RIGHT, picture
from testbed.memories import save, shot, sql

DESK = picture(RED, BLUE, seed=50)
ON_LEFT, ON_RIGHT = LEFT.centre, RIGHT.centre
TABLES = "objects", "lessons", "images", "frames", "shots", "views"


@pytest.fixture(autouse=True)
def _mug_and_ball(path, engine):
    save(path, [shot("mug"), shot("mug", seed=1)])
    save(path, [shot("ball", BLUE, seed=2)])


def rows(path):
    return {table: sql(path, f"SELECT * FROM {table}") for table in TABLES}


def heeded(path):
    """What an engine is told of the one picture that is not from a clip."""
    snapshot = take_snapshot(Database(path))
    return {
        (view.box, view.role, snapshot.names[owner] if owner >= 0 else None)
        for annotated in snapshot.frames
        if not annotated.record.following
        for view, owner in zip(annotated.record.views, annotated.objects, strict=True)
    }


def test_point_means_the_detection_under_it_and_other_things_do_not_become_background(memory, path):
    corrected = memory.correct(DESK, point=ON_LEFT, is_not="mug", is_="cup")
    assert (corrected.box, corrected.new) == (LEFT, True)
    assert heeded(path) == {
        (LEFT, Role.IS_NOT, "mug"),
        (LEFT, Role.IS, "cup"),
        (RIGHT, Role.IGNORE, "ball"),
    }


def test_name_alone_means_its_one_find(memory, path):
    assert memory.correct(DESK, is_not="ball", is_="cup").box == RIGHT
    assert memory.correct(DESK, is_="mug").box == LEFT


def test_name_of_several_finds_gives_the_choices_and_saves_nothing(memory, path):
    before = rows(path)
    with pytest.raises(AmbiguousError, match="8,8,28,40 or 36,8,56,40") as refusal:
        memory.correct(picture(RED, RED), is_not="mug")
    assert [one.box for one in refusal.value.choices] == [LEFT, RIGHT]
    assert rows(path) == before


def test_command_lists_the_choices_as_options_that_work(path, tmp_path):
    Image.fromarray(picture(RED, RED)).save(photo := tmp_path / "two.png")
    words = ["correct", str(photo), "--not", "mug", "--memory", str(path), "--json"]
    refusal = CliRunner().invoke(app, words)
    assert (refusal.exit_code, len(json.loads(refusal.stdout)["choices"])) == (1, 2)
    chosen = CliRunner().invoke(app, words + refusal.stderr.splitlines()[-1].split()[:2])
    assert json.loads(chosen.stdout)["box"] == list(RIGHT)


def test_correction_is_no_lesson_about_the_other_things_in_its_picture(memory):
    lesson = memory.correct(DESK, box=LEFT, is_not="mug").lesson
    assert [(each.kind, each.views) for each in memory.lessons("mug")][1:] == [("correction", 0)]
    assert [(each.name, each.lessons) for each in memory.objects()] == [("mug", 2), ("ball", 1)]
    assert len(memory.lessons("ball")) == len(memory.views("ball")) == 1
    with pytest.raises(UnknownObjectError):
        memory.forget("ball", lesson)


@pytest.mark.parametrize(
    "remark", [{"is_not": "mug"}, {"is_": "cup"}, {"is_": "cup", "is_not": "mug"}], ids=str
)
def test_undoing_leaves_the_file_as_it_was(memory, path, remark):
    before = rows(path)
    lesson = memory.correct(DESK, point=ON_LEFT, **remark).lesson
    assert memory.undo_correction().id == lesson
    assert rows(path) == before
    with pytest.raises(UnknownObjectError, match="no correction"):
        memory.undo_correction()


@pytest.mark.parametrize("by", ["lesson", "view"])
def test_dropping_a_correction_takes_its_frame_and_ignored_regions(memory, path, by):
    before = rows(path)
    memory.correct(DESK, point=ON_LEFT, is_not="mug")
    view = memory.views("mug")[-1]
    memory.forget("mug", **{by: view.id if by == "view" else view.lesson})
    assert rows(path) == before


def test_forgetting_the_corrected_object_leaves_no_frame_of_its_correction(memory, path):
    memory.correct(DESK, point=ON_LEFT, is_not="mug")
    memory.forget("mug")
    assert sql(path, "SELECT count(*) FROM shots") == [(1,)]
    assert sql(path, "SELECT count(*) FROM frames") == [(3,)]  # The ball's, with two neighbours.


@pytest.mark.parametrize("how", [{}, {"lesson": 2}, {"view": 3}], ids=str)
def test_forgetting_another_thing_in_the_picture_leaves_no_trace_of_it(memory, path, how):
    memory.correct(DESK, point=ON_LEFT, is_not="mug")
    memory.forget("ball", **how)
    assert sql(path, "SELECT name FROM objects") == [("mug",)]
    assert heeded(path) == {(LEFT, Role.IS_NOT, "mug")}


def test_later_correction_wins_and_undoing_it_brings_back_the_earlier(memory, path):
    nearly = Box(9, 9, 28, 41)
    memory.correct(DESK, box=LEFT, is_not="mug", is_="cup")
    earlier = heeded(path)
    memory.correct(DESK, box=nearly, is_="mug")
    assert heeded(path) == {(nearly, Role.IS, "mug"), (RIGHT, Role.IGNORE, "ball")}
    assert [view.overruled for view in memory.views("mug")] == [False, False, True, False]
    assert memory.find(DESK, only="cup") == []
    memory.undo_correction()
    assert heeded(path) == earlier


def test_corrections_that_agree_or_are_about_other_regions_all_count(memory, path):
    memory.correct(DESK, box=LEFT, is_not="mug")
    memory.correct(DESK, box=LEFT, is_="cup")
    memory.correct(DESK, box=RIGHT, is_not="ball")
    assert heeded(path) == {
        (LEFT, Role.IS_NOT, "mug"),
        (LEFT, Role.IS, "cup"),
        (RIGHT, Role.IS_NOT, "ball"),
    }


def test_correction_overrules_a_wrong_label_even_when_that_is_imported_again(memory, path):
    labelled = [Shot(Frame.of(DESK), (View(LEFT, name="ball"), View(RIGHT, name="ball")))]
    save(path, labelled, kind="import")
    memory.correct(DESK, box=LEFT, is_="mug")
    save(path, labelled, kind="import")
    assert heeded(path) == {(LEFT, Role.IS, "mug"), (RIGHT, Role.IS, "ball")}


def test_merging_two_things_ends_the_correction_that_told_them_apart(memory, path):
    memory.correct(DESK, box=LEFT, is_not="mug", is_="cup")
    memory.rename("cup", "mug", merge=True)
    assert heeded(path) == {(LEFT, Role.IS, "mug"), (RIGHT, Role.IGNORE, "ball")}


def test_earlier_correction_can_be_undone_alone_but_no_other_lesson(memory, path):
    first = memory.correct(DESK, box=LEFT, is_not="mug").lesson
    memory.correct(DESK, box=RIGHT, is_not="ball")
    with pytest.raises(UnknownObjectError, match="not one of the memory's corrections"):
        memory.undo_correction(1)
    memory.undo_correction(first)
    assert heeded(path) == {(LEFT, Role.IGNORE, "mug"), (RIGHT, Role.IS_NOT, "ball")}


def test_correcting_gives_no_discovered_thing_a_name(memory, path):
    save(path, [shot("thing-1", GREEN, seed=3)], kind="discovery", named=False)
    memory.correct(picture(GREEN, GREEN, seed=51), point=ON_LEFT, is_not="thing-1", is_="lime")
    assert [each.name for each in memory.objects() if not each.named] == ["thing-1"]


def test_dropping_a_view_keeps_the_numbers_of_the_rest_and_erases_its_frame(memory, path):
    first, second = memory.views("mug")
    assert replace(first, id=second.id) == second
    sheet = memory.contact_sheet("mug")
    with pytest.raises(UnknownObjectError, match=f'"ball" has no view {first.id}'):
        memory.forget("ball", view=first.id)
    memory.forget("mug", view=first.id)
    assert memory.views("mug") == [second]
    assert sql(path, "SELECT count(*) FROM frames") == [(6,)]
    assert not sheet.exists()


@pytest.mark.parametrize(
    ("how", "error", "says"),
    [
        ({"box": LEFT}, InputError, "Say what"),
        ({"missed": "mug"}, InputError, "Say where"),
        ({"is_not": "ball"}, InputError, 'no "ball" is found in it'),
        ({"box": (8, 8, 12, 14), "missed": "mug"}, InputError, "only 4x6 pixels"),
        ({"not_point": ON_LEFT, "is_": "mug"}, InputError, "needs a point"),
        ({"box": LEFT, "missed": "mug", "is_": "mug"}, InputError, "not both"),
        ({"box": LEFT, "is_": "mug", "is_not": "mug"}, InputError, "cannot both"),
        ({"box": LEFT, "is_": " "}, InputError, "empty"),
        ({"box": (70, 0, 90, 20), "is_": "mug"}, InputError, "holds nothing"),
        ({"box": (0, 0, float("nan"), 20), "is_": "mug"}, InputError, "in numbers"),
        ({"point": (64, 0), "is_": "mug"}, InputError, "outside"),
        ({"point": (1, 1), "is_not": "mug"}, InputError, 'no "mug" is found at that point'),
        ({"point": ON_RIGHT, "missed": "mug"}, LessonError, "Nothing was saved"),
        ({"box": LEFT, "is_not": "mgu"}, UnknownObjectError, 'It knows "mug"'),
        ({"box": LEFT, "missed": "mgu"}, UnknownObjectError, 'It knows "mug"'),
        ({"box": LEFT, "is_": "cup", "cancel": lambda: True}, CancelledError, "Cancelled"),
    ],
)
def test_correction_that_cannot_be_made_says_why_and_saves_nothing(memory, path, how, error, says):
    before = rows(path)
    with pytest.raises(error, match=says):
        memory.correct(picture(RED, seed=52), **how)
    assert rows(path) == before
