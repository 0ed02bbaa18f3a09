"""The index follows its folders, and reads nothing twice."""

import os
import shutil
import sqlite3
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from showtell import CancelledError, InputError, Memory, StoreError, read_frames
from showtell.photos import disk, reading
from showtell.sources.glimpses import frame_at, glimpses
from testbed.clips import noise, write_video
from testbed.colours import BLUE, RED, picture
from testbed.shelves import YELLOW

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's links and file names")


def read(shelf):
    return sorted(Path(one).name for one in shelf.indexer.summarised)


def test_index_needs_no_lesson_and_writes_only_its_own_private_file(shelf, tmp_path):
    photo = shelf.put("2020/a.png", RED)
    assert shelf.index().photos == 1
    assert {one for one in tmp_path.rglob("*") if one.is_file()} == {photo, shelf.index_file}
    assert os.name != "posix" or stat.S_IMODE(shelf.index_file.stat().st_mode) == 0o600
    shelf.teach("red")
    assert shelf.ask("red") == ["2020/a.png"]


def test_only_new_and_edited_photos_are_read_again(shelf):
    shelf.put("same.png", RED)
    before = shelf.put("edited.png", RED).stat()
    shelf.index(), shelf.teach("red"), shelf.ask("red")
    os.utime(shelf.put("edited.png", BLUE), ns=(before.st_atime_ns, before.st_mtime_ns))
    shelf.put("new.png", RED)
    assert shelf.ask("red") == ["same.png"]
    assert shelf.index().read == 2
    assert read(shelf) == ["edited.png", "new.png"]
    assert sorted(shelf.ask("red")) == ["new.png", "same.png"]
    assert sorted(shelf.searched) == ["edited.png", "new.png"]


def test_moved_renamed_and_copied_photos_keep_their_verdicts_and_deleted_ones_go(shelf):
    for name in "trip/a.png", "b.png", "c.png":
        shelf.put(name, RED)
    shelf.index(), shelf.teach("red"), shelf.ask("red")
    ids = shelf.id_of("trip/a.png"), shelf.id_of("b.png")
    (shelf.folder / "trip").rename(shelf.folder / "Rome")
    (shelf.folder / "b.png").rename(shelf.folder / "Rome/z.png")
    shutil.copy(shelf.folder / "Rome/a.png", shelf.folder / "copy.png")
    (shelf.folder / "c.png").unlink()
    indexed = shelf.index()
    assert (indexed.photos, indexed.moved, indexed.removed, read(shelf)) == (3, 2, 1, [])
    assert sorted(shelf.ask("red")) == ["Rome/a.png", "Rome/z.png", "copy.png"]
    assert not shelf.searched
    assert (shelf.id_of("Rome/a.png"), shelf.id_of("Rome/z.png")) == ids


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_unplugged_disk_is_no_deletion(shelf, tmp_path, leaves_mount_point, caplog):
    shelf.put("a.png", RED)
    shelf.index(), shelf.teach("red")
    shelf.folder.rename(tmp_path / "drawer")
    if leaves_mount_point:
        shelf.folder.mkdir()
    indexed = shelf.index()
    assert (indexed.away, indexed.removed, shelf.ask("red")) == (1, 0, [])
    assert "is not there now" in caplog.text
    (tmp_path / "drawer").replace(shelf.folder)
    assert shelf.ask("red") == ["a.png"]
    assert (shelf.index().away, read(shelf)) == (0, [])


def test_disk_that_was_mounted_inside_the_folder_is_no_deletion_either(
    shelf, monkeypatch, tmp_path
):
    shelf.put("usb/a.png"), shelf.put("emptied/b.png"), shelf.put("c.png")
    entry_of = disk.entry_of

    def on_two_disks(path):
        entry = entry_of(path)
        return entry._replace(device="usb") if entry and "usb" in Path(path).parts else entry

    monkeypatch.setattr(disk, "entry_of", on_two_disks)
    shelf.index()
    (shelf.folder / "usb").rename(tmp_path / "drawer")
    (shelf.folder / "emptied/b.png").unlink()
    indexed = shelf.index()
    assert (indexed.away, indexed.removed) == (1, 1)


def test_unreadable_file_is_named_once_and_read_once_it_is_mended(shelf):
    shelf.put("good.png")
    (shelf.folder / "bad.jpg").write_text("no picture")
    (shelf.folder / "empty.mp4").touch()
    assert [Path(one.source).name for one in shelf.index().unreadable] == ["bad.jpg", "empty.mp4"]
    assert shelf.index().unreadable == []
    shelf.put("bad.jpg")
    assert (shelf.index().photos, read(shelf)) == (2, ["bad.jpg"])


@posix
def test_index_holds_what_find_would_search_whatever_the_names_and_links(shelf):
    odd = ["a\nb.png", os.fsdecode(b"caf\xe9.png"), "100%_'x'.PNG"]
    for name in [*odd, ".hidden/a.png", "@eaDir/a.png", "._a.png", "raw.dng", "notes.txt"]:
        shelf.put(name, RED)
    (shelf.folder / "loop").symlink_to(shelf.folder)
    (shelf.folder / "link.png").symlink_to(shelf.folder / odd[0])
    os.mkfifo(shelf.folder / "pipe.jpg")
    shelf.index(), shelf.teach("red")
    assert sorted(shelf.ask("red")) == sorted(odd)
    shelf.memory.correct(shelf.folder / odd[1], is_not="red")
    assert odd[1] not in shelf.listed("red")


def test_video_counts_by_a_few_frames_and_is_listed_once(shelf):
    colours = [YELLOW] * 40 + [RED] * 40
    write_video(shelf.folder / "clip.mp4", [picture(one, YELLOW) for one in colours])
    shelf.index(), shelf.teach("red")
    (photo,) = shelf.memory.photos("red")
    assert (len(read(shelf)), photo.is_video) == (4, True)
    assert photo.frame == round(photo.time * 10) >= 40


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts"])
def test_glimpse_of_a_long_video_is_the_very_frame_of_that_number(tmp_path, name):
    write_video(tmp_path / name, list(noise(60, 32, 32)), rate=2)
    frames, seen = list(read_frames(tmp_path / name)), list(glimpses(str(tmp_path / name), 64))
    assert len(seen) == 8
    assert seen[-1].index > 52
    for one in seen:
        assert np.array_equal(one.pixels, frames[one.index].pixels)
        assert frame_at(one.source, one.time).index == one.index


def stopped_after(shelf, count):
    shelf.indexer.summarised.clear()
    with pytest.raises(CancelledError):
        shelf.memory.index(shelf.folder, cancel=lambda: len(shelf.indexer.summarised) >= count)


def test_changed_features_are_announced_and_rebuilt_in_steps(shelf, monkeypatch, caplog):
    caplog.set_level("INFO")
    for number in range(30):
        shelf.put(f"{number}.png", RED)
    shelf.index(), shelf.teach("red")
    shelf.indexer.version = "2"
    monkeypatch.setattr(reading, "_code_digest", lambda: "upgraded")
    assert shelf.ask("red") == []
    assert "another engine or version: 30" in caplog.text
    stopped_after(shelf, 20)
    assert "features have changed" in caplog.text
    assert 0 < len(shelf.ask("red")) < 30
    assert "Only part of" in caplog.text
    assert 0 < shelf.index().read < 20
    assert len(shelf.ask("red")) == 30


def test_two_at_once_leave_each_photo_once(shelf):
    for number in range(20):
        shelf.put(f"{number}.png")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: Memory(shelf.memory.path).index(shelf.folder), range(2)))
    assert (len(shelf.memory.library.listing()), shelf.index().read) == (20, 0)


def test_removed_folder_leaves_no_trace_and_spares_an_inner_one(shelf):
    shelf.put("secret-party.png"), shelf.put("kept/a.png")
    shelf.memory.index(shelf.folder, shelf.folder / "kept")
    with pytest.raises(InputError, match="not one of the indexed folders"):
        shelf.memory.library.remove(shelf.folder / "other")
    assert shelf.memory.library.remove(shelf.folder) == 1
    assert shelf.memory.index().photos == 1
    assert b"secret-party" not in shelf.index_file.read_bytes()
    assert (shelf.folder / "secret-party.png").exists()


@pytest.mark.parametrize("given", ["missing", "photos/a.png", "", "a\0b"])
def test_what_is_no_folder_is_refused_and_nothing_is_written(shelf, tmp_path, monkeypatch, given):
    shelf.put("a.png")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="Give a folder"):
        shelf.memory.index(shelf.folder, given)
    with pytest.raises(InputError, match="No folder is indexed"):
        shelf.memory.index()
    assert shelf.memory.library.listing() == []
    assert not shelf.index_file.exists()


def test_damaged_or_foreign_index_is_left_alone_and_stops_no_forget(shelf):
    shelf.put("a.png", RED), shelf.teach("red")
    with closing(sqlite3.connect(shelf.index_file)) as connection:
        connection.execute("CREATE TABLE theirs (x)")
    for content in shelf.index_file.read_bytes(), b"garbage" * 1000:
        shelf.index_file.write_bytes(content)
        with pytest.raises(StoreError, match="Delete it"):
            shelf.index()
        assert shelf.index_file.read_bytes() == content
    shelf.memory.forget("red")
    assert shelf.memory.objects() == []
