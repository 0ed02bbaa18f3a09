"""An album follows an object's photos, and nothing but its own links is ever deleted."""

import errno
from pathlib import Path

import pytest

from showtell import InputError, Linked, source_parts
from testbed.clips import write_photo
from testbed.colours import BLUE, RED, picture

YELLOW = 255, 255, 0  # Unlike everything.


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def folder(memory, tmp_path):
    memory.teach("Tabby", picture(RED))
    memory.teach("Rex", picture(BLUE))
    sides = {"2023/a.png": (RED, YELLOW), "2024/A.png": (RED, BLUE), "b.png": (BLUE, YELLOW)}
    for name, colours in sides.items():
        write_photo(tmp_path / "photos" / name, picture(*colours))
    memory.index(tmp_path / "photos")
    return tmp_path / "photos"


def refuse(monkeypatch, *kinds):
    def refused(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    for kind in kinds:
        monkeypatch.setattr(Path, kind, refused)


def links_in(album):
    return {path.name: path.readlink() for path in album.iterdir() if path.is_symlink()}


def test_links_keep_their_names_and_follow_the_hits_and_a_persons_files_stay(memory, folder):
    (album := folder.parent / "album").mkdir()
    (album / "a-2.png").write_text("mine")
    (album / "own.png").symlink_to(folder / "b.png")
    own = links_in(album)
    assert memory.link_photos("Tabby", album) == Linked(2, 2, 0)
    second = {"A-3.png": folder / "2024/A.png"}
    assert links_in(album) == own | second | {"a.png": folder / "2023/a.png"}
    assert memory.link_photos("Tabby", album) == Linked(2, 0, 0)

    first = next(one for one in memory.photos("Tabby") if "2023" in Path(one.source).parts)
    memory.library.answer("Tabby", {first.id: False})
    assert memory.link_photos("Tabby", album) == Linked(1, 0, 1)
    assert links_in(album) == own | second

    (album / "A-3.png").unlink()
    (album / "A-3.png").write_text("edited")
    memory.forget("Tabby")
    memory.link_photos(None, album)
    assert names_in(album) == ["A-3.png", "a-2.png", "own.png"]


def test_two_objects_share_an_album_through_a_move_a_rename_and_a_forget(memory, folder):
    memory.link_photos("Tabby", album := folder.parent / "pets")
    assert memory.link_photos("Rex", album) == Linked(3, 1, 0)
    (folder / "b.png").rename(folder / "2024/b.png")
    memory.index()
    memory.rename("Rex", "Max")
    memory.forget("Tabby")
    memory.link_photos("Max", album)
    assert links_in(album) == {"A-2.png": folder / "2024/A.png", "b.png": folder / "2024/b.png"}


def test_unplugged_disk_keeps_its_links(memory, folder):
    memory.link_photos("Tabby", album := folder.parent / "album")
    folder.rename(folder.with_name("unplugged"))
    memory.index()
    assert memory.link_photos("Tabby", album) == Linked(2, 0, 0)


@pytest.mark.parametrize("refused", [(), ("symlink_to",)])
@pytest.mark.parametrize("inner", ["album", "."])
def test_album_among_the_photos_is_not_indexed_or_searched_again(
    memory, folder, monkeypatch, refused, inner
):
    refuse(monkeypatch, *refused)
    memory.link_photos("Tabby", album := folder / inner)
    assert (album / "a.png").samefile(folder / "2023/a.png")
    assert memory.index().photos == 3
    assert sum(map(len, source_parts(folder, recursive=True))) == 3
    assert str(album / "a.png") in source_parts(album)[0]
    assert memory.link_photos("Tabby", album) == Linked(2, 0, 0)


def test_hard_link_that_has_become_the_last_copy_is_kept(memory, folder, monkeypatch):
    refuse(monkeypatch, "symlink_to")
    memory.link_photos("Tabby", album := folder.parent / "album")
    (folder / "2023/a.png").unlink()
    memory.forget("Tabby")
    memory.link_photos(None, album)
    assert names_in(album) == ["a.png"]


def test_place_that_cannot_hold_an_album_is_refused_with_the_reason(memory, folder, monkeypatch):
    with pytest.raises(InputError, match="not a folder"):
        memory.link_photos("Tabby", folder / "b.png")
    refuse(monkeypatch, "symlink_to", "hardlink_to")
    with pytest.raises(InputError, match="Choose a folder on another disk"):
        memory.link_photos("Tabby", folder.parent / "card")
    monkeypatch.undo()
    (folder.parent / "card/.showtell-album.json").write_text("[")
    with pytest.raises(InputError, match="lists the album's links"):
        memory.link_photos(None, folder.parent / "card")
