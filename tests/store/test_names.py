"""Names that could not be typed again, by every way in, and in a memory that already has one."""

import json

import pytest

from showtell import InputError, Memory
from testbed.colours import BLUE, LEFT, RED, RIGHT, picture, write_coco
from testbed.memories import sql
from testbed.web import serving

WAYS_IN = {
    "teach": lambda memory, name: memory.teach(name, picture(BLUE)),
    "save": lambda memory, name: memory.save(name, memory.prepare(picture(BLUE))),
    "rename": lambda memory, name: memory.rename("mug", name),
    "correct": lambda memory, name: memory.correct(picture(RED, BLUE), box=RIGHT, is_=name),
    "import": lambda memory, name: memory.import_labels(
        write_coco(memory.path.parent / "set", [(picture(BLUE), [(name, LEFT, False)])])
    ),
    "place": lambda memory, name: memory.logbook(place=name),
    "zone": lambda memory, name: memory.logbook(zones={name: LEFT}),
}


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize(
    ("name", "cause"), [("a\0b", r"U\+0000"), ("a\x1bb", r"U\+001B"), ("a\ud800b", "not valid")]
)
def test_name_that_cannot_be_typed_is_refused_with_its_cause(memory, way, name, cause):
    memory.teach("mug", picture(RED))
    before = memory.objects()
    with pytest.raises(InputError, match=cause) as refusal:
        WAYS_IN[way](memory, name)
    assert str(refusal.value).isprintable() and memory.objects() == before


@pytest.mark.parametrize("name", ["a\0b", "a\ud800b"])
def test_page_refuses_such_a_name_too(memory, path, name):
    memory.teach("mug", picture(RED))
    with serving(path) as api:
        body = {
            "content": json.dumps({"name": name}),
            "headers": {"Content-Type": "application/json"},
        }
        answer = api.patch("object", params={"name": "mug"}, **body)
        assert answer.is_client_error and answer.json()["error"] == "InputError"
        assert api.names() == ["mug"]


def test_older_memory_with_such_a_name_works_and_can_be_mended(memory, path, tmp_path):
    memory.teach("mug", picture(RED))
    sql(path, "UPDATE objects SET name = ?", name := "mug\0\n")
    older = Memory(path)
    assert [one.name for one in older.find(picture(RED), only=name)] == [name]
    older.correct(picture(RED, BLUE), box=RIGHT, is_="cup", is_not=name)
    assert older.export(tmp_path / "out", "yolo").views == {name: 1, "cup": 1}
    assert r"mug\x00\n" in Memory(tmp_path / "new.db").import_labels(path).views
    older.rename(r"mug\x00\n", "mug")
    assert [one.name for one in older.objects()] == ["mug", "cup"]
