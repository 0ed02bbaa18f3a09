"""What a NAS or an operating system leaves in a folder is no photo of the user's."""

import shutil

import pytest

from showtell.core.job import SILENT
from showtell.datasets.material import read_material
from showtell.sources.folders import source_parts
from showtell.sources.footage import sample_footage
from testbed.clips import card, write_photo

LITTER = [
    "@eaDir/a.jpg",
    "#recycle",
    "#snapshot/GMT+01-2024.01.01",
    "@Recycle",
    "@Recently-Snapshot",
    ".@__thumb",
    "$RECYCLE.BIN/S-1-5-21",
    "$Recycle.Bin",
    "System Volume Information",
    "__MACOSX",
    ".Trash-1000/files",
    "lost+found",
    "Catalog Previews.lrdata",
    "THMBNL",
    "memory.db.sheets",
]
NAMES = ["#1 mug", "@home", "recycler", "snapshot"]


@pytest.fixture
def album(tmp_path):
    album = tmp_path / "album"
    for folder in album, *(album / name for name in NAMES):
        for litter in LITTER:
            write_photo(folder / litter / "thumb.jpg", card(24, 16))
            (folder / litter / "old.json").write_text('{"images": [], "annotations": []}')
    for name in NAMES:
        write_photo(album / name / "a.jpg", card())
    return album


def test_search_takes_only_the_users_own_photos(album):
    [photos] = source_parts(album, recursive=True)
    assert sorted(photos) == [str(album / name / "a.jpg") for name in NAMES]


def test_lesson_takes_only_the_users_own_photos(album):
    assert len(sample_footage(album / NAMES[0]).moments) == 1


@pytest.mark.parametrize("zipped", [False, True])
def test_import_takes_only_the_users_own_photos(album, tmp_path, zipped):
    if zipped:
        shutil.make_archive(album, "zip", album)
    found = read_material(album.with_suffix(".zip" if zipped else ""), tmp_path / "new", SILENT)
    assert {name: len(photos) for name, photos in found.items()} == dict.fromkeys(NAMES, 1)


def test_bin_is_searched_when_it_is_asked_for_by_name(album):
    assert source_parts(album / "#recycle") == [[str(album / "#recycle/thumb.jpg")]]


@pytest.mark.parametrize("originals", ["originals", "Masters"])
def test_apple_photos_library_gives_only_its_originals(tmp_path, originals):
    library = tmp_path / "Photos Library.photoslibrary"
    for folder in originals, "resources/derivatives", "Thumbnails":
        (library / folder).mkdir(parents=True)
        write_photo(library / folder / "a.jpg", card())
    assert source_parts(tmp_path, recursive=True) == [[str(library / originals / "a.jpg")]]
