"""Renaming, merging and forgetting."""

import sqlite3
from contextlib import closing

import pytest

from showtell import Frame, Memory, NameTakenError, ObjectInfo, UnknownObjectError
from showtell.core.evidence import Role, Shot, View
from showtell.store.database import Database
from showtell.store.snapshot import take_snapshot
from testbed.colours import BLUE, GREEN, LEFT, RED, RIGHT, picture
from testbed.memories import save, shot, sql

SECRET = "grandmother's ring"


def everything_in(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return b"".join(str(file).encode() + file.read_bytes() for file in files)


def blobs(path):
    tables = ("data FROM images", "arrays FROM cached_studies", "arrays FROM cached_models")
    return {blob for table in tables for (blob,) in sql(path, f"SELECT {table}")}


def pieces(blob):
    """Short enough that most lie within one page."""
    return {blob[start : start + 24] for start in range(0, len(blob) - 24, 8)}


def evidence(path):
    snapshot = take_snapshot(Database(path))
    tables = ("objects", "lessons", "shots", "views", "neighbours", "frames", "images")
    counts = [sql(path, f"SELECT count(*) FROM {table}") for table in tables]
    return snapshot.names, snapshot.whole.fingerprint, counts


def test_forgotten_object_leaves_no_bytes_on_disk(memory, path, tmp_path):
    memory.teach("ball", [picture(BLUE, seed=seed) for seed in range(3)])
    innocent = blobs(path)
    save(path, [shot(SECRET, RED, seed) for seed in range(10, 20)], source="safe-in-bedroom.mp4")
    memory.find(picture(RED))
    sheet = memory.contact_sheet(SECRET)
    theirs = blobs(path) - innocent
    hashes = {image.encode() for (image,) in sql(path, "SELECT hash FROM images")}

    memory.forget(SECRET)

    hashes -= {image.encode() for (image,) in sql(path, "SELECT hash FROM images")}
    never_taught = Memory(tmp_path / "never" / "memory.db")
    never_taught.teach("ball", [picture(BLUE, seed=seed) for seed in range(3)])
    common = never_taught.path.read_bytes()
    # Formats' own headers are in other rows too; the bulk of each blob is not.
    own = {p for blob in theirs for p in pieces(blob[len(blob) // 2 : -120]) if p not in common}
    left = everything_in(tmp_path)
    assert len(own) > 1000 and len(hashes) == 30
    assert [s for s in (SECRET.encode(), b"safe-in-bedroom", *hashes) if s in left] == []
    file = path.read_bytes()
    assert [piece for piece in own if piece in file] == []
    assert not sheet.exists()
    assert [found.name for found in memory.find(picture(BLUE))] == ["ball"]


def test_forget_also_erases_stale_copies_that_sqlite_left_behind(memory, path):
    save(path, [shot(SECRET)])
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA secure_delete = OFF")
        connection.execute("INSERT INTO settings VALUES ('stale', ?)", (SECRET * 1000,))
        connection.execute("DELETE FROM settings WHERE name = 'stale'")
    memory.forget(SECRET)
    assert SECRET.encode() not in path.read_bytes()


def test_forget_erases_even_when_the_file_cannot_be_rewritten(memory, path, monkeypatch, caplog):
    def full_disk(database):
        with database.explaining("compact"):
            raise OSError(28, "No space left on device")

    save(path, [shot(SECRET)])
    monkeypatch.setattr(Database, "compact", full_disk)
    memory.forget(SECRET)
    assert SECRET.encode() not in path.read_bytes()
    assert "No space left" in caplog.text


def test_forgetting_is_as_if_never_taught_even_in_shared_pictures(memory, path, engine, tmp_path):
    def labelled(seed, *views):
        return Shot(Frame.of(picture(RED, BLUE, seed)), views)

    mug, ball = View(LEFT, name="mug"), View(RIGHT, name="ball")
    crowd, not_mug = View(RIGHT, None, Role.IGNORE, "crowd"), View(RIGHT, None, Role.IS_NOT, "mug")
    save(path, [labelled(0, mug, ball), labelled(1, mug, crowd), labelled(2, ball)])
    save(path, [labelled(2, mug), labelled(3, not_mug)])
    memory.find(picture(RED))
    encodings = [encoding.arrays["colours"].tobytes() for encoding in engine.fitted[-1]]
    assert [each in path.read_bytes() for each in encodings] == [True] * 4
    memory.forget("mug")
    assert not any(each in path.read_bytes() for each in encodings)

    never = tmp_path / "never.db"
    save(never, [labelled(0, ball), labelled(2, ball)])
    assert evidence(path) == evidence(never)
    assert memory.find(picture(RED, BLUE)) == Memory(never).find(picture(RED, BLUE))


def test_forgetting_one_lesson_keeps_the_others_and_other_objects_in_it(memory, path):
    first = save(path, [shot("mug")]).lesson
    second = save(path, [shot("mug", GREEN), shot("ball", BLUE)]).lesson
    memory.forget("mug", second)
    assert [lesson.id for lesson in memory.lessons("mug")] == [first]
    assert [lesson.id for lesson in memory.lessons("ball")] == [second]
    assert memory.find(picture(GREEN)) == []


def test_forgetting_the_last_lesson_that_shows_an_object_takes_its_corrections_too(memory, path):
    lesson = save(path, [shot("mug")]).lesson
    save(path, [shot("mug", GREEN, role=Role.IS_NOT)], kind="correction")
    assert [each.views for each in memory.lessons("mug")] == [1, 0]
    memory.forget("mug", lesson)
    assert sql(path, "SELECT * FROM images") == sql(path, "SELECT * FROM objects") == []


def test_unknown_name_or_lesson_is_refused_with_the_known_ones(memory, path):
    save(path, [shot("mug")])
    other = save(path, [shot("ball", BLUE)]).lesson
    before = path.read_bytes()
    with pytest.raises(UnknownObjectError, match=r'"cup"\. It knows "mug", "ball"'):
        memory.forget("cup")
    for lesson in (other, 0, 10**30):
        with pytest.raises(UnknownObjectError, match="Its lessons are: 1"):
            memory.forget("mug", lesson)
    assert path.read_bytes() == before


def test_rename_shows_at_once_and_relearns_nothing(memory, engine):
    sheet = memory.teach("mug", picture(RED)).sheet
    memory.teach("ball", picture(BLUE))
    work = len(engine.encoded), len(engine.fitted)
    memory.rename("mug", "mug")
    memory.rename("mug", "a cup")
    assert [found.name for found in memory.find(picture(RED))] == ["a cup"]
    assert (len(engine.encoded), len(engine.fitted)) == work
    assert not sheet.exists()


def test_rename_onto_a_known_name_merges_only_when_asked(memory, tmp_path):
    memory.teach("mug", picture(RED))
    memory.teach("café", picture(BLUE))
    with pytest.raises(NameTakenError):
        memory.rename("mug", "cafe\u0301")
    assert len(memory.objects()) == 2
    memory.rename("mug", "café", merge=True)
    assert memory.objects() == [ObjectInfo("café", views=2, lessons=2, named=True)]
    assert [found.name for found in memory.find(picture(RED, BLUE))] == ["café", "café"]
    memory.forget("café")
    assert list(tmp_path.rglob("*.jpg")) == []


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [("mug", "thing-1", "mug"), ("thing-1", "mug", "mug"), ("thing-2", "thing-1", "thing-1")],
)
def test_merge_keeps_the_name_that_a_person_gave_and_names_nothing(memory, path, old, new, kept):
    memory.teach("mug", picture(RED))
    save(path, [shot("thing-1", BLUE), shot("thing-2", GREEN)], named=False)
    before = {one.name: one for one in memory.objects()}
    assert memory.rename(old, new, merge=True) == kept
    [merged] = [one for one in memory.objects() if one.views == 2]
    assert (merged.name, merged.named, merged.id) == (kept, kept == "mug", before[kept].id)


def test_name_held_only_by_an_ignored_region_is_free(memory, path):
    mug = shot("mug")
    save(path, [Shot(mug.frame, (*mug.views, View(RIGHT, None, Role.IGNORE, "cup")))])
    memory.rename("mug", "cup")
    assert memory.objects() == [ObjectInfo("cup", views=1, lessons=1, named=True)]
