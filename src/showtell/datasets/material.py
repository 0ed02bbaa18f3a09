"""Telling what someone has brought to be imported, by what is in it."""

from __future__ import annotations

import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from showtell.core.errors import InputError
from showtell.core.job import Job
from showtell.datasets.archives import unpack
from showtell.datasets.coco import json_files, read_coco
from showtell.datasets.csv_labels import read_csv
from showtell.datasets.label_files import (
    comparable,
    explained,
    files_under,
    is_inside,
    label_bytes,
)
from showtell.datasets.labels import Labels, fitted_labels, warn_of
from showtell.datasets.photos import Albums, CutOuts, read_photos
from showtell.datasets.xml_labels import read_xml
from showtell.datasets.yolo import is_names_file, names_file, read_yolo
from showtell.sources.files import (
    PICTURE_SUFFIXES,
    VIDEO_SUFFIXES,
    is_picture_name,
    is_shown,
    require_file,
)
from showtell.store.database import Database

Material: TypeAlias = Labels | Albums | CutOuts | Database

_SQLITE = b"SQLite format 3\0"

_TABLES = (".csv", ".tsv")
_PROSE = (".txt", ".yaml", ".yml")
_RECORDS = (*_TABLES, ".xml", ".json", ".jsonl", ".ndjson", ".geojson", ".manifest", ".odgt")
_OPAQUE = (
    ".h5", ".mat", ".npy", ".npz", ".numbers", ".ods", ".parquet", ".pkl", ".record", ".tfrecord",
    ".xls", ".xlsx",
)  # fmt: skip
"""Labels come in these too, and nothing here can look inside."""
_FOUR_NUMBERS = re.compile(r"[0-9]([ \t,;|]+-?[0-9.]+){3}")
_LABEL_WORDS = {"annotation", "annotations", "bbox", "filename", "xmin"}
_GLANCE_BYTES = 1_000_000

_NOT_UNDERSTOOD = (
    "is not in a format that showtell reads: COCO, YOLO, Pascal VOC, CVAT's XML, or CSV with the "
    "columns filename, class, xmin, ymin, xmax and ymax."
)


def read_material(path: Path, unpacked: Path, job: Job, with_empty: bool = False) -> Material:
    """`unpacked` is where to put the content of an archive: a folder that is not made yet.

    Args:
        with_empty: keep the pictures that have no boxes, and pass over those that are missing.
    """
    if path.is_dir():
        return _read_folder(path, with_empty)
    require_file(path)
    suffix = path.suffix.lower()
    with explained(path):
        if _start_of(path, len(_SQLITE)) == _SQLITE:
            return Database(path)
    if is_names_file(path):
        return read_yolo(path, with_empty)
    if suffix in (".xml", *_TABLES, *_OPAQUE):
        if labels := _read_listed([path], path, None, with_empty):
            return labels
        raise InputError(f"{path} {_NOT_UNDERSTOOD}")
    if suffix in (".zip", ".tm") or (suffix != ".json" and zipfile.is_zipfile(path)):
        unpacked.mkdir()
        with explained(path):
            project = unpack(path, unpacked, job)
        return _read_folder(_unwrapped(unpacked), with_empty) if project is None else project
    with explained(path):
        if suffix in PICTURE_SUFFIXES | VIDEO_SUFFIXES:
            raise InputError("it has no labels. Use teach, with the thing's name.")
        if suffix == ".txt":
            raise InputError("YOLO labels need their names. Give the data set's whole folder.")
    return read_coco(path, with_empty)


def _start_of(path: Path, length: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(length)
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None


def _read_folder(folder: Path, with_empty: bool) -> Material:
    """Labels that cannot be read are refused: their scenes must not be learned as objects."""
    files, real_folder = list(files_under(folder)), folder.resolve()
    stems = {comparable(file.stem) for file in files if is_picture_name(file.name)}
    companions = {file.suffix.lower(): file for file in files if comparable(file.stem) in stems}
    if ".txt" in companions and (names := names_file(folder)):
        return read_yolo(names, with_empty)
    if any(map(_is_coco, json_files(folder))):
        return read_coco(folder, with_empty)
    suspects = [file for file in files if _may_be_labels(file, stems)]
    listed = [file for file in suspects if is_inside(file, real_folder)]
    if labels := _read_listed(listed, folder, folder, with_empty):
        return labels
    if any(file.suffix.lower() == ".txt" for file in suspects) and (names := names_file(folder)):
        return read_yolo(names, with_empty)
    with explained(folder):
        if text := companions.get(".txt"):
            raise InputError(
                f"{text} looks like YOLO labels, but there is no list of names. Add a data.yaml, "
                "or a classes.txt with one name on each line."
            )
        if suspects:
            raise InputError(
                f"{suspects[0]} may hold labels, but {_NOT_UNDERSTOOD} Export the labels as one "
                "of those. If it holds none, move it out of the folder."
            )
        return read_photos(folder, files)


def _is_coco(file: Path) -> bool:
    with explained(file):
        content = label_bytes(file).replace(b"\0", b"") if file.is_file() else b""
    return b'"images"' in content and b'"annotations"' in content


def _read_listed(
    files: list[Path], source: Path, folder: Path | None, with_empty: bool
) -> Labels | None:
    """The XML labels among the files, or else the CSV ones, which are often made from those."""
    for suffixes, read in ((".xml",), read_xml), (_TABLES, read_csv):
        own = [file for file in files if file.suffix.lower() in suffixes]
        if found := read(own, folder, with_empty):
            warn_of(
                {f"left out, for it {_NOT_UNDERSTOOD[:-1]}": [f for f in own if f not in found]}
            )
            # A table of all the labels may lie beside one for each split.
            pictures = {
                (picture.path, *((view.name, view.box) for view in picture.views)): picture
                for listed in found.values()
                for picture in listed
            }
            with explained(source):
                return fitted_labels(str(source), list(pictures.values()), with_empty)
    return None


def _may_be_labels(file: Path, stems: set[str]) -> bool:
    """Whether it is named after a picture, tells of pictures or boxes, or was cut off."""
    suffix = file.suffix.lower()
    if suffix == ".zip" and file.is_file():
        with suppress(OSError, ValueError, zipfile.BadZipFile), zipfile.ZipFile(file) as packed:
            return any(name.lower().endswith((".txt", *_RECORDS)) for name in packed.namelist())
    if suffix not in (*_PROSE, *_RECORDS) or not file.is_file():
        return suffix in _OPAQUE
    if comparable(file.stem) in stems:
        return True
    with explained(file):
        text = _start_of(file, _GLANCE_BYTES).replace(b"\0", b"").decode(errors="replace")
    words = set(re.findall(r"[\w.-]+", comparable(text)))
    if suffix in _RECORDS and (not words or not words.isdisjoint(_LABEL_WORDS | stems)):
        return True
    named = (Path(word).stem for word in words if is_picture_name(word))
    return any(suffix in _RECORDS or stem in stems for stem in named) or bool(
        _FOUR_NUMBERS.search(text)
    )


def _unwrapped(folder: Path) -> Path:
    """The folder that was compressed, if the archive has one round all else."""
    entries = [entry for entry in folder.iterdir() if is_shown(entry.name)]
    if len(entries) != 1 or not entries[0].is_dir():
        return folder
    inner = [entry for entry in entries[0].iterdir() if is_shown(entry.name)]
    is_album = all(is_picture_name(entry.name) for entry in inner)
    return folder if is_album and entries[0].name != folder.name else entries[0]
