"""Telling what someone has brought to be imported, by what is in it."""

from __future__ import annotations

import zipfile
from pathlib import Path
from typing import TypeAlias

from showtell.core.errors import InputError
from showtell.core.job import Job
from showtell.datasets.archives import unpack
from showtell.datasets.coco import json_files, read_coco
from showtell.datasets.label_files import comparable, explained, files_under, is_shown
from showtell.datasets.labels import Labels
from showtell.datasets.photos import Albums, CutOuts, read_photos
from showtell.datasets.yolo import is_names_file, names_file, read_yolo
from showtell.sources.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES, is_picture_name
from showtell.sources.kinds import require_file
from showtell.store.database import Database

Material: TypeAlias = Labels | Albums | CutOuts | Database

_SQLITE = b"SQLite format 3\0"


def read_material(path: Path, unpacked: Path, job: Job) -> Material:
    """`unpacked` is where to put the content of an archive: a folder that is not made yet."""
    if path.is_dir():
        return _read_folder(path)
    require_file(path)
    suffix = path.suffix.lower()
    with explained(path):
        if _start_of(path) == _SQLITE:
            return Database(path)
    if is_names_file(path):
        return read_yolo(path)
    if suffix in (".zip", ".tm") or (suffix != ".json" and zipfile.is_zipfile(path)):
        unpacked.mkdir()
        with explained(path):
            project = unpack(path, unpacked, job)
        return _read_folder(_unwrapped(unpacked)) if project is None else project
    with explained(path):
        if suffix in PICTURE_SUFFIXES | VIDEO_SUFFIXES:
            raise InputError("it has no labels. Use teach, with the thing's name.")
        if suffix == ".txt":
            raise InputError("YOLO labels need their names. Give the data set's whole folder.")
    return read_coco(path)


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(len(_SQLITE))
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None


def _read_folder(folder: Path) -> Material:
    """Labels that cannot be read are refused: their scenes must not be learned as objects."""
    files = list(files_under(folder))
    stems = {comparable(file.stem) for file in files if is_picture_name(file.name)}
    companions = {file.suffix.lower(): file for file in files if comparable(file.stem) in stems}
    if ".txt" in companions and (names := names_file(folder)):
        return read_yolo(names)
    if json_files(folder) and ".json" not in companions:
        return read_coco(folder)
    with explained(folder):
        if labels := companions.get(".txt"):
            raise InputError(
                f"{labels} looks like YOLO labels, but there is no list of names. Add a data.yaml, "
                "or a classes.txt with one name on each line."
            )
        if labels := companions.get(".json") or companions.get(".xml"):
            raise InputError(
                f"{labels} seems to label one picture, as LabelMe's and Pascal VOC's files do. "
                "Export the labels as COCO or YOLO, or give the COCO file itself."
            )
        return read_photos(folder, files)


def _unwrapped(folder: Path) -> Path:
    """The folder that was compressed, if the archive has one round all else."""
    entries = [entry for entry in folder.iterdir() if is_shown(entry.name)]
    if len(entries) != 1 or not entries[0].is_dir():
        return folder
    inner = [entry for entry in entries[0].iterdir() if is_shown(entry.name)]
    is_album = all(is_picture_name(entry.name) or entry.name == "Thumbs.db" for entry in inner)
    return folder if is_album and entries[0].name != folder.name else entries[0]
