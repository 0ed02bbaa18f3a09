"""Reading YOLO's format: a list of names, and a text file of boxes for each picture."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PureWindowsPath

import yaml

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.evidence import View
from showtell.datasets.label_files import (
    comparable,
    explained,
    files_under,
    is_inside,
    is_shown,
    label_text,
    numbers,
    quoted,
)
from showtell.datasets.labels import MOST_BOXES, LabelledPicture, Labels, fitted_labels, warn_of
from showtell.datasets.masks import Outline
from showtell.sources.files import is_picture_name
from showtell.sources.kinds import require_file

MOST_NAMES_BYTES = 1_000_000
"""Holds 30,000 names. YAML is slow to parse."""

_FARTHEST = 1.5
"""A box may hang over the picture's edge, but a number beyond this is in pixels."""

_DEEPEST = 16
"""Folders of a written path that are looked for here."""

_NAMES_FILES = (r"data\.ya?ml", r".*\.ya?ml", r"classes\.txt", r".*\.names", r"labels\.txt")
"""Those of Ultralytics, of labelImg and Label Studio, and of Darknet and CVAT; best first."""


@dataclass(frozen=True)
class _Index:
    """What a names file says. `folders` holds the pictures; `has_keypoints` lengthens the rows."""

    names: Mapping[int, str]
    folders: tuple[Path, ...]
    has_keypoints: bool = False


def is_names_file(path: Path) -> bool:
    return any(re.fullmatch(pattern, path.name.lower()) for pattern in _NAMES_FILES)


def names_file(folder: Path) -> Path | None:
    """The data set's list of names. labelImg keeps it among the labels."""
    entries = [
        *folder.glob("*"),
        *folder.glob("[lL]abels/*"),
        *folder.glob("[lL]abels/*/classes.txt"),
    ]
    for pattern in _NAMES_FILES:
        files = [p for p in entries if is_shown(p.name) and re.fullmatch(pattern, p.name.lower())]
        if len(files) > 1:
            first, second, *_ = sorted(files)
            raise InputError(f"The names could be in {first} or {second}. Give the one meant.")
        if files:
            return files[0]
    return None


def read_yolo(path: Path) -> Labels:
    """The boxes and outlines that go with a ``data.yaml`` or ``classes.txt``.

    Raises:
        InputError: naming the file and line at fault.
    """
    require_file(path)
    root = _root(path)
    with explained(path):
        index = _read_index(path, root)
    pictures = []
    for picture, labels in _pairs(root, index.folders):
        with explained(labels):
            pictures.append(_read_labels(picture, labels, index))
    with explained(path):
        if not pictures:
            raise InputError(
                f"no picture in {root.resolve()} has a label file. For images/a.jpg that is "
                "labels/a.txt, or an a.txt beside it. Paths that leave the folder are not followed."
            )
        return fitted_labels(str(path), pictures)


def _root(names: Path) -> Path:
    """The data set's folder: that of the names, or the one that holds their ``labels``."""
    for folder in names.resolve().parents[:2]:
        if folder.name.lower() == "labels":
            return folder.parent
    return names.parent


def _read_index(path: Path, root: Path) -> _Index:
    text = label_text(path, MOST_NAMES_BYTES)
    if path.suffix.lower() not in (".yaml", ".yml"):
        lines = filter(None, map(str.strip, text.splitlines()))
        return _Index(dict(enumerate(lines)), (root,))
    try:
        # This loader makes every value text, so that "no" and "007" are names like any other.
        document = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"it is not valid YAML ({cause}).") from None
    names = document.get("names") if isinstance(document, dict) else None
    if isinstance(names, list):
        names = {str(number): name for number, name in enumerate(names)}
    if not isinstance(names, dict):
        raise InputError('it has no "names", such as: names: [mug, keys].')
    for key, name in names.items():
        if not re.fullmatch("[0-9]{1,9}", key) or not isinstance(name, str) or not name.strip():
            raise InputError(f'its "names" are not numbered words, at {quoted(key)}.')
    folders = dict.fromkeys(_split_folders(document, root))
    by_number = {int(key): name.strip() for key, name in names.items()}
    return _Index(by_number, tuple(folders) or (root,), "kpt_shape" in document)


def _split_folders(document: Mapping[str, object], root: Path) -> Iterator[Path]:
    """The paths are often another machine's, so the longest tail that exists here is taken."""
    base = document.get("path")
    for value in map(document.get, ("train", "val", "valid", "validation", "test")):
        for written in value if isinstance(value, list) else [value]:
            if not isinstance(written, str) or not written:
                continue
            if written.lower().endswith(".txt"):  # A list of pictures, which may lie anywhere.
                yield root
            path = PureWindowsPath(base if isinstance(base, str) else "", written)
            parts = [part for part in path.parts if part not in (path.anchor, "..")]
            tails = (root.joinpath(*parts[start:]) for start in range(len(parts))[-_DEEPEST:])
            yield from islice(filter(os.path.isdir, tails), 1)


def _pairs(root: Path, folders: tuple[Path, ...]) -> list[tuple[Path, Path]]:
    """Each picture that has a label file, with that file."""
    real_root = root.resolve()
    files = [file for file in files_under(root) if is_inside(file, real_root)]
    texts = {_key(file, root): file for file in files if file.suffix.lower() == ".txt"}
    pairs, unlisted, used = [], [], set()
    for picture in (file for file in files if is_picture_name(file.name)):
        beside = _key(picture, root)
        apart = "/labels/".join(beside.rsplit("/images/", 1))
        if labels := texts.get(apart) or texts.get(beside):
            used.add(labels)
            if any(picture.is_relative_to(folder) for folder in folders):
                pairs.append((picture, labels))
            else:
                unlisted.append(picture)
    among = {labels.parent for _, labels in pairs}
    orphans = [
        file
        for key, file in texts.items()
        if file.parent in among and "/labels/" in key and file not in used
        if not is_names_file(file)
    ]
    warn_of(
        {
            "left out, for want of a picture of that name": orphans,
            "left out, for lying in no split that the list of names has": unlisted,
        }
    )
    return pairs


def _key(file: Path, root: Path) -> str:
    return comparable(f"/{file.relative_to(root).with_suffix('').as_posix()}")


def _read_labels(picture: Path, labels: Path, index: _Index) -> LabelledPicture:
    views: list[View] = []
    outlines = {}
    for line_number, line in enumerate(io.StringIO(label_text(labels), newline=None), start=1):
        # A comma inside a number is a decimal one, as a spreadsheet in most of Europe writes it.
        if not (words := line.partition("#")[0].replace(",", ".").split()):
            continue
        where = f"line {line_number}"
        if len(views) == MOST_BOXES:
            raise InputError(f"{where} is past the limit of {MOST_BOXES} boxes for one picture.")
        if len(words) < 5:
            raise InputError(f"{where} is {quoted(line.strip())}, not: class x y width height.")
        number, *values = numbers(words, where)
        if not number.is_integer() or int(number) not in index.names:
            raise InputError(
                f"{where} has the class {number:g}, which is not among the {len(index.names)} "
                "names. They count from 0."
            )
        # An odd number of values ends in the confidence of the model that wrote them.
        values = values[: 4 if index.has_keypoints else len(values) // 2 * 2]
        if abs(farthest := max(values, key=abs)) > _FARTHEST:
            raise InputError(
                f"{where} holds {farthest:g}. YOLO gives fractions of the picture, from 0 to 1."
            )
        if len(values) > 4:
            outlines[len(views)] = Outline([values])
        views.append(View(_box(values), name=index.names[int(number)]))
    return LabelledPicture(picture, tuple(views), None, outlines, in_fractions=True)


def _box(values: list[float]) -> Box:
    if len(values) == 4:
        x, y, width, height = values
        return Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    xs, ys = values[::2], values[1::2]
    return Box(min(xs), min(ys), max(xs), max(ys))
