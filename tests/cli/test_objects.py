import re
from pathlib import Path

import pytest
from PIL import Image

from testbed.memories import sql

pytestmark = pytest.mark.slow


def test_list_of_no_memory_is_empty_and_creates_none(fresh):
    done = fresh("list", "--json")
    assert done.out == ""
    assert "showtell teach" in done.err
    assert not fresh.memory.exists()


def test_memory_option_beats_the_environment(fresh, classroom):
    table = fresh("list", "--memory", classroom[0]).out
    assert re.fullmatch(r"Name +Views +Lessons\nblue mug +\d+ +1\nrubber duck +\d+ +1\n", table)


def test_file_that_is_not_a_memory_is_refused_untouched(fresh):
    fresh.memory.write_text("my shopping list")
    assert "memory.db" in fresh("list", status=1).err
    assert fresh.memory.read_text() == "my shopping list"


def test_show_lists_the_lessons_and_draws_a_sheet(taught):
    *_, lesson, sheet = taught("show", "rubber duck").out.splitlines()
    assert re.fullmatch(r" +2  wave +\d+  \d{4}-\d\d-\d\d \d\d:\d\d  .*duck\.mp4", lesson)
    Image.open(sheet.removeprefix("See what it cut out: ")).verify()


@pytest.mark.parametrize("words", [["show"], ["forget"], ["rename", "--yes", "--"]], ids=str)
def test_unknown_name_is_refused(taught, words):
    new = ["pot"] if "rename" in words else []
    assert "teapot" in taught(*words, "teapot", *new, status=1).err


@pytest.mark.parametrize(
    "words", [["forget", "blue mug"], ["rename", "blue mug", "rubber duck"]], ids=str
)
def test_nothing_is_lost_without_a_yes(taught, words):
    before = taught.memory.read_bytes()
    assert "--yes" in taught(*words, status=1).err
    for answer in "n\n", "\n", "\x04":
        assert "blue mug" in taught.on_terminal(*words, typed=answer, status=1).err
    assert taught.memory.read_bytes() == before


def test_forget_erases_after_a_typed_yes(taught):
    taught.on_terminal("forget", "blue mug", typed="y\n")
    assert list(taught.views()) == ["rubber duck"]


def test_merged_object_can_lose_one_lesson(taught):
    before = taught.views()
    taught("rename", "blue mug", "rubber duck", "--yes")
    assert taught.views() == {"rubber duck": sum(before.values())}
    assert "1, 2" in taught("forget", "rubber duck", "--lesson", 7, "--yes", status=1).err
    taught("forget", "rubber duck", "--lesson", 1, "--yes")
    assert taught.views() == {"rubber duck": before["rubber duck"]}


def test_name_is_never_obeyed_as_markup_or_escape_codes(taught):
    name = "[/bold] :smile: \x1b[2J\n茶"
    shown = r"[/bold] :smile: \x1b[2J\n茶"
    assert shown in taught("rename", "blue mug", name, status=1).err
    # An older memory may hold it.
    sql(taught.memory, "UPDATE objects SET name = ? WHERE name = 'blue mug'", name)
    assert shown in taught("list").out
    assert r"[/bold] :smile: \x1b[2J" in taught("forget", name, status=1).err
    taught("rename", shown, "mug")
    assert "mug" in taught.views()


def test_terminal_that_cannot_encode_a_name_gets_it_spelled_out(taught):
    taught("rename", "blue mug", "茶碗")
    ascii_only = {"PYTHONIOENCODING": "ascii"}
    assert r"\u8336\u7897" in taught("list", env=ascii_only).out
    assert taught("list", "--json", env=ascii_only).lines[0]["name"] == "茶碗"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_is_reported(taught):
    with Path("/dev/full").open("w") as full:
        error = taught("list", stdout=full, status=1).err
    assert error == "No space left on device.\n"


def test_engine_is_printed_and_can_be_set(taught):
    assert taught("engine").out == taught("engine", "patches").out == "patches\n"
