"""Photo collections, archives and other memories."""

import io
import shutil
import struct
import subprocess
import sys
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from showtell import InputError, LessonError, Memory, StoreError
from showtell.core.job import SILENT
from showtell.datasets import archives
from testbed.colours import BLUE, GREEN, LEFT, RED, RIGHT, picture, write_coco
from testbed.memories import save, shot, sql, stored_shots


def encoded(pixels):
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG")
    return content.getvalue()


def photo(colour=RED, seed=0):
    return encoded(picture(colour, seed=seed))


def folder_of(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def zip_of(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return path


def views(memory):
    return {each.name: each.views for each in memory.objects()}


def imported_twice(memory, path):
    """What the first import gave, having seen that the second adds nothing."""
    memory.import_labels(path)
    before = memory.objects()
    again = memory.import_labels(path)
    assert (again.lessons, again.views, memory.objects()) == ([], {}, before)
    assert again.known >= 1
    return views(memory)


ALBUMS = {"blue mug/1.png": photo(BLUE), "blue mug/2.png": photo(BLUE, 1), "clé/a.png": photo()}


@pytest.mark.parametrize("inside", ["", "train/"])
def test_each_subfolder_of_photos_becomes_an_object(memory, tmp_path, inside):
    files = {inside + name: content for name, content in ALBUMS.items()} | {"notes.txt": b"Mine"}
    files["prices.csv"] = b"thing,price\nmug,4.50"
    assert imported_twice(memory, folder_of(tmp_path / "set", files)) == {"blue mug": 2, "clé": 1}
    assert [(one.name, one.box) for one in memory.find(picture(GREEN, BLUE))] == [
        ("blue mug", RIGHT)
    ]


def test_photo_added_to_its_folder_is_all_that_the_next_import_adds(memory, tmp_path):
    memory.import_labels(folder_of(tmp_path / "set", ALBUMS))
    imported = memory.import_labels(folder_of(tmp_path / "set", {"clé/b.png": photo(seed=5)}))
    assert (imported.views, imported.known) == ({"clé": 1}, 3)


def test_album_that_has_grown_past_a_few_large_photos_still_knows_its_first(memory, tmp_path):
    def large(seed):
        return encoded(np.pad(picture(RED, seed=seed), ((0, 0), (0, 836), (0, 0))))

    memory.import_labels(folder_of(tmp_path / "set", {"mug/0.png": large(0)}))
    folder_of(tmp_path / "set", {f"mug/{seed}.png": large(seed) for seed in range(1, 17)})
    imported = memory.import_labels(tmp_path / "set")
    assert (imported.views, imported.known) == ({"mug": 16}, 1)
    assert {shot.frame.pixels.shape[1] for shot in stored_shots(memory.path)} == {900, 800}


def test_subfolder_that_shows_nothing_is_reported_and_the_rest_are_learned(memory, tmp_path):
    with pytest.raises(LessonError, match=r'"wall" was left out.*Nothing was saved'):
        memory.import_labels(folder_of(tmp_path / "set", {"wall/a.png": photo(None)}))
    imported = memory.import_labels(folder_of(tmp_path / "set", ALBUMS))
    assert set(imported.views) == {"blue mug", "clé"}
    assert len(imported.refused) == 1 and '"wall"' in imported.refused[0]


def test_cut_outs_are_named_after_their_files_and_transparency_is_their_mask(memory, tmp_path):
    ring = np.zeros((20, 30, 4), np.uint8)
    ring[4:16, 5:25] = (*BLUE, 255)
    ring[8:12, 10:20] = 0
    files = {"7.png": encoded(np.full((9, 12), 90, np.uint8)), "key ring.png": encoded(ring)}
    assert imported_twice(memory, folder_of(tmp_path / "set", files)) == {"7": 1, "key ring": 1}
    grey, clear = (each.views[0] for each in stored_shots(memory.path))
    assert (grey.box, grey.mask, clear.box) == ((0, 0, 12, 9), None, (5, 4, 25, 16))
    assert np.array_equal(clear.mask, ring[..., 3] > 0)


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"IMG_0412.png": photo()}, "not named after its object"),
        ({"images/a.png": photo()}, "no label file"),
        ({"a.png": photo(), "a.txt": b"0 .5 .5 .1 .1"}, "no list of names"),
        ({"desk/a.png": photo(), "boxes/a.xml": b"<annotation/>"}, "no box to learn from"),
        ({"a.png": photo(), "a.json": b"{}"}, r"a\.json may hold labels"),
        ({"notes.txt": b"Mine"}, "no label file and no pictures"),
    ],
    ids=["snapshots", "no labels", "no names", "voc", "labelme", "nothing"],
)
def test_scenes_are_never_learned_as_objects_for_want_of_labels(memory, tmp_path, files, problem):
    with pytest.raises(InputError, match=problem):
        memory.import_labels(folder_of(tmp_path / "set", files))
    assert not memory.path.exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("boxes.csv", "file,label,x,y,w,h\ndesk.png,mug,1,2,30,40"),
        ("boxes.csv", "filename,class,xmin,ymin,xmax,ymax"),
        ("boxes.json", ""),
        ("Tags.TSV", "id\tlabel\ndesk\tmug"),
        ("_annotations.txt", "desk.png 1,2,30,40,0"),
        ("groundtruth.txt", "1,2,30,40"),
        ("a/b/export.json", '[{"image": "/upload/7f-desk.png"}]'),
        ("output.manifest", '{"source-ref": "desk.png"}'),
        ("training.xml", '<dataset><image file="desk.png"/></dataset>'),
        ("boxes.yaml", "desk.png: {mug: {x: 1}}"),
        ("boxes.xlsx", "PK"),
        ("export.zip", {"annotations.xml": "<annotations/>"}),
    ],
)
@pytest.mark.parametrize("inside", ["", "kitchen/"])
def test_label_file_that_is_not_understood_is_named(memory, tmp_path, name, content, inside):
    folder = folder_of(tmp_path / "set", {f"{inside}desk.png": photo()})
    if isinstance(content, dict):
        zip_of(folder / name, content)
    else:
        folder_of(folder, {name: content.encode()})
    with pytest.raises(InputError, match=f"{name.rpartition('/')[2]} may hold labels"):
        memory.import_labels(folder)


def test_teachable_machine_project_gives_its_classes_but_not_its_background(memory, tmp_path):
    names = ["../../mug", "Class 2", "Background"]
    files = {f"{name}-!-{n}.jpg": photo(seed=n + len(name)) for name in names for n in range(2)}
    project = zip_of(tmp_path / "project.tm", files | {"manifest.json": '{"type": "image"}'})
    assert imported_twice(memory, project) == {"../../mug": 2, "Class 2": 2}
    assert all(view.source.startswith(str(project)) for view in memory.views("Class 2"))
    assert [path.name for path in memory.path.parent.iterdir()] == ["ours.db"]


@pytest.mark.parametrize(
    ("archive", "files", "wanted"),
    [
        ("mug-samples (1).zip", {"0.jpg": photo(), "1.jpg": photo(seed=1)}, {"mug": 2}),
        ("a.zip", {"mug/1.png": photo(), "__MACOSX/mug/._1.png": b"x"}, {"mug": 1}),
        ("a.zip", {f"b/{name}": it for name, it in ALBUMS.items()}, {"blue mug": 2, "clé": 1}),
        (
            "a.zip",
            {"mug\\": "", "mug\\front.png": photo(), "mug\\b.png": photo(seed=1)},
            {"mug": 2},
        ),
        ("parts.zip", {"parts/bolt.png": photo()}, {"bolt": 1}),
        (
            "a.zip",
            {"b/classes.txt": "mug", "b/a.png": photo(), "b/a.txt": "0 .3 .5 .3 .6"},
            {"mug": 1},
        ),
    ],
    ids=["one class", "one album", "albums", "windows", "cut-outs", "yolo"],
)
def test_zip_is_read_as_the_folder_in_it(memory, tmp_path, archive, files, wanted):
    assert imported_twice(memory, zip_of(tmp_path / archive, files)) == wanted


def test_archive_writes_nothing_outside_its_scratch_folder(memory, tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    escapes = ["../../a.png", "../../../b.png", f"{tmp_path}/c.png", "mug/../../../../d.png"]
    escapes.append("..\\..\\..\\f.png")
    archive = zip_of(tmp_path / "a.zip", {link: str(tmp_path)} | dict.fromkeys(escapes, photo()))
    memory.import_labels(archive)
    zip_of(archive, {link: str(tmp_path), "link/e.png": photo()})
    with pytest.raises(InputError, match="cannot be unpacked"):
        memory.import_labels(archive)
    assert {path.name for path in tmp_path.rglob("*")} == {"a.zip", "memories", "ours.db"}


KILLED_IMPORT = """
import os, pathlib, sys, showtell
memory, archive = map(pathlib.Path, sys.argv[1:])
die = lambda: any(memory.parent.rglob("*.png")) and os._exit(9)
showtell.Memory(memory).import_labels(archive, cancel=die)
"""


@pytest.mark.parametrize("next_step", [lambda m: m.forget("mug"), lambda m: Memory(m.path)])
def test_pictures_of_a_killed_import_go_with_forget_or_the_next_run(memory, tmp_path, next_step):
    save(memory.path, [shot("mug")])
    archive = zip_of(tmp_path / "a.zip", ALBUMS)
    subprocess.run([sys.executable, "-c", KILLED_IMPORT, memory.path, archive], check=False)
    assert list(memory.path.parent.rglob("*.png"))
    next_step(memory)
    assert list(memory.path.parent.iterdir()) == [memory.path]


def test_running_import_keeps_its_pictures_when_another_run_starts(memory, tmp_path):
    archive = zip_of(tmp_path / "a.zip", ALBUMS)
    imported = memory.import_labels(archive, progress=lambda *_: Memory(memory.path))
    assert imported.views == {"blue mug": 2, "clé": 1}


def test_archive_past_a_limit_is_refused_unopened(memory, tmp_path, monkeypatch):
    archive = zip_of(tmp_path / "a.zip", {f"{n}.png": b"x" for n in range(3)})
    content = bytearray(archive.read_bytes())
    for start in (n for n in range(len(content)) if content[n : n + 4] == b"PK\1\2"):
        struct.pack_into("<I", content, start + 24, 4_000_000_000)
    archive.write_bytes(content)
    with pytest.raises(InputError, match="unpacks to 12 GB, and the limit is 8 GB"):
        memory.import_labels(archive)
    monkeypatch.setattr(archives, "MOST_ENTRIES", 2)
    with pytest.raises(InputError, match="holds 3 files, and the limit is 2"):
        memory.import_labels(archive)


@given(st.lists(st.tuples(st.integers(0, 199), st.integers(0, 255)), min_size=1, max_size=4))
def test_damaged_archive_unpacks_inside_its_folder_or_gives_a_message(tmp_path_factory, changes):
    folder = tmp_path_factory.mktemp("damaged")
    entry = zipfile.ZipInfo("a/b.txt")
    entry.compress_type = zipfile.ZIP_DEFLATED
    content = bytearray(zip_of(folder / "a.zip", {entry: "text " * 9}).read_bytes())
    for place, value in changes:
        content[place % len(content)] = value
    (folder / "a.zip").write_bytes(content)
    with suppress(InputError):
        archives.unpack(folder / "a.zip", folder / "scratch", SILENT)
    assert {path.name for path in folder.iterdir()} <= {"a.zip", "scratch"}


def test_fault_in_an_archive_is_told_by_the_archives_name(memory, tmp_path):
    files = {"classes.txt": "mug", "a.png": photo(), "a.txt": "7 .3 .5 .3 .6"}
    with pytest.raises(InputError, match=r"import \S*set\.zip.a\.txt: line 1"):
        memory.import_labels(zip_of(tmp_path / "set.zip", files))


def test_split_data_set_is_imported_whole(memory, tmp_path):
    (tmp_path / "set").mkdir()
    for seed, split in enumerate(("train", "valid")):
        write_coco(tmp_path / "set" / split, [(picture(RED, seed=seed), [("mug", LEFT, False)])])
    assert imported_twice(memory, tmp_path / "set") == {"mug": 2}


def test_renamed_object_does_not_come_back_with_the_next_import(memory, tmp_path, caplog):
    labels = write_coco(tmp_path / "set", [(picture(RED), [("mug", LEFT, False)])])
    memory.import_labels(labels)
    memory.rename("mug", "cup")
    memory.import_labels(labels)
    assert views(memory) == {"cup": 1}
    assert '"mug" are already in the memory as "cup"' in caplog.text


def test_another_memory_arrives_with_its_lessons_masks_and_corrections(memory, other):
    save(other.path, [shot("mug"), shot("mug", seed=1)])
    memory.import_labels(other.path)
    other.correct(picture(RED, BLUE), box=RIGHT, is_="ball", is_not="mug")
    untouched = other.path.read_bytes()
    assert imported_twice(memory, other.path) == {"mug": 2, "ball": 1}
    assert [lesson.kind for lesson in memory.lessons("mug")] == ["wave", "correction"]
    for table in ("images", "frames", "neighbours", "views"):
        assert sorted(sql(memory.path, f"SELECT * FROM {table}")) == sorted(
            sql(other.path, f"SELECT * FROM {table}")
        )
    assert other.path.read_bytes() == untouched
    assert other.import_labels(memory.path).lessons == []
    assert memory.import_labels(memory.path).lessons == []


def test_correction_of_a_view_that_was_imported_earlier_is_new(memory, other):
    save(other.path, [shot("mug"), shot("mug", seed=1)])
    memory.import_labels(other.path)
    other.correct(picture(RED), box=LEFT, is_="cup")
    assert imported_twice(memory, other.path) == {"mug": 2, "cup": 1}
    assert [view.overruled for view in memory.views("mug")] == [True, False]


def test_two_memories_unnamed_things_are_not_merged_by_their_numbers(memory, other):
    save(memory.path, [shot("thing-1", RED)], named=False)
    save(other.path, [shot("thing-1", BLUE)], named=False)
    assert imported_twice(memory, other.path) == {"thing-1": 1, "thing-2": 1}
    save(other.path, [shot("thing-1", BLUE, seed=1)], named=False)
    assert imported_twice(memory, other.path) == {"thing-1": 1, "thing-2": 2}
    assert not any(each.named for each in memory.objects())


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE views SET x0 = 'left'",
        "UPDATE views SET mask = (SELECT image FROM frames)",
        "UPDATE images SET data = x'00'",
        "DELETE FROM lessons",
        "PRAGMA application_id = 7",
    ],
)
def test_damaged_memory_passes_none_of_its_faults_on(memory, other, tmp_path, damage):
    save(other.path, [shot("mug")])
    sql(shutil.copy(other.path, tmp_path / "copy"), damage)
    with pytest.raises(StoreError, match=r"copy is (damaged|not a showtell memory)"):
        memory.import_labels(tmp_path / "copy")
    assert not memory.path.exists()
