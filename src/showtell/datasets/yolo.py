"""Reading YOLO's format: a list of names, and a text file of boxes for each picture."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import Path, PureWindowsPath

import yaml

from showtell.core.errors import InputError
from showtell.core.evidence import View
from showtell.datasets.label_files import (
    comparable,
    explained,
    files_under,
    is_inside,
    label_text,
    numbers,
    quoted,
    trimmed,
)
from showtell.datasets.labels import MOST_BOXES, LabelledPicture, Labels, fitted_labels, warn_of
from showtell.datasets.masks import Outline, round_corners
from showtell.datasets.yolo_rows import Row, centred_box, shape_lengths
from showtell.sources.files import is_picture_name, is_shown_in, require_file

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
    """What a names file says.

    Attributes:
        splits: the folders of pictures, if it names any.
        task: Ultralytics' word for what the rows hold, if it tells.
    """

    names: Mapping[int, str]
    splits: tuple[Path, ...] = ()
    task: str | None = None


def is_names_file(path: Path) -> bool:
    return any(re.fullmatch(pattern, path.name.lower()) for pattern in _NAMES_FILES)


def names_file(folder: Path) -> Path | None:
    """The data set's list of names. labelImg keeps it among the labels."""
    entries = [
        *folder.glob("*"),
        *folder.glob("[lL]abels/*"),
        *folder.glob("[lL]abels/*/classes.txt"),
    ]
    entries = [path for path in entries if is_shown_in(folder, path)]
    for pattern in _NAMES_FILES:
        files = [p for p in entries if re.fullmatch(pattern, p.name.lower())]
        if len(files) > 1:
            first, second, *_ = sorted(files)
            raise InputError(f"The names could be in {first} or {second}. Give the one meant.")
        if files:
            return files[0]
    return None


def read_yolo(path: Path, with_empty: bool = False) -> Labels:
    """The boxes and outlines that go with a ``data.yaml`` or ``classes.txt``.

    Args:
        with_empty: keep the pictures that have no boxes.

    Raises:
        InputError: naming the file and line at fault.
    """
    require_file(path)
    root = _root(path)
    with explained(path):
        index = _read_index(path, root)
    rows = {}
    for picture, labels in _chosen_pairs(path, root, index):
        with explained(labels):
            rows[picture, labels] = list(_rows(labels, index.names))
    with explained(path):
        if not rows:
            raise InputError(
                f"no picture in {root.resolve()} has a label file. For images/a.jpg that is "
                "labels/a.txt, or an a.txt beside it. Paths that leave the folder are not followed."
            )
        lengths = iter(shape_lengths([row for own in rows.values() for row in own], index.task))
    pictures = []
    for (picture, labels), own in rows.items():
        with explained(labels):
            pictures.append(_labelled(picture, [(row, next(lengths)) for row in own]))
    if with_empty:
        pictures += [LabelledPicture(file, ()) for file in _unlabelled(root, list(rows))]
    with explained(path):
        return fitted_labels(str(path), pictures, with_empty, list(index.names.values()))


def _unlabelled(root: Path, pairs: list[tuple[Path, Path]]) -> list[Path]:
    """Tools write no label file for a picture without boxes.

    That is not assumed where its labels' whole folder is missing, or holds a file with no picture.
    """
    paired, files = {file for pair in pairs for file in pair}, list(files_under(root))
    folders = {picture.parent: labels.parent for picture, labels in pairs}
    for folder in {file.parent for file in files} - folders.keys():
        inner = f"/{folder.relative_to(root).as_posix()}/"
        labels = root / "/labels/".join(inner.rsplit("/images/", 1)).strip("/")
        if labels != folder and labels.is_dir():
            folders[folder] = labels
    rest = [file for file in files if file not in paired and not is_names_file(file)]
    in_doubt = {file.parent for file in rest if file.suffix.lower() == ".txt"}
    bare = [file for file in rest if is_picture_name(file.name) and file.parent in folders]
    doubted = [file for file in bare if folders[file.parent] in in_doubt]
    warn_of({"left out, for its label file may have another name": doubted})
    return [file for file in bare if folders[file.parent] not in in_doubt]


def _root(names: Path) -> Path:
    """The data set's folder: that of the names, unless they lie in its ``labels``."""
    own = names.resolve().parent
    above = [folder.parent for folder in (own, own.parent) if folder.name.lower() == "labels"]
    if above and not _pairs(own):
        for root in above:
            if any(labels.is_relative_to(own) for _, labels in _pairs(root)):
                return root
    return names.parent


def _read_index(path: Path, root: Path) -> _Index:
    text = label_text(path, MOST_NAMES_BYTES)
    if path.suffix.lower() not in (".yaml", ".yml"):
        # As in labelImg, a blank line between two names takes up a number.
        lines = list(dropwhile(lambda line: not line.strip(), text.splitlines()))
        bare = trimmed(lines)
        return _Index({n: bare[line] for n, line in enumerate(lines) if line.strip()})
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
    task = "pose" if "kpt_shape" in document else document.get("task")
    splits = tuple(dict.fromkeys(_split_folders(document, root)))
    return _Index({int(key): name for key, name in names.items()}, splits, task)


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


def _pairs(root: Path) -> list[tuple[Path, Path]]:
    """Each picture that has a label file, with that file."""
    real_root = root.resolve()
    files = [file for file in files_under(root) if is_inside(file, real_root)]
    texts = {_key(file, root): file for file in files if file.suffix.lower() == ".txt"}
    pairs = []
    for picture in (file for file in files if is_picture_name(file.name)):
        beside = _key(picture, root)
        apart = "/labels/".join(beside.rsplit("/images/", 1))
        if labels := texts.get(apart) or texts.get(beside):
            pairs.append((picture, labels))
    return pairs


def _chosen_pairs(names: Path, root: Path, index: _Index) -> list[tuple[Path, Path]]:
    """Those that these names are for, with a warning about the rest."""
    every = _pairs(root)
    others = [file for file in files_under(root) if not is_picture_name(file.name)]
    foreign = [] if index.splits else list(_foreign_folders(others, names, index))
    pairs, unlisted, apart = [], [], []
    for picture, labels in every:
        if index.splits and not any(map(picture.is_relative_to, index.splits)):
            unlisted.append(picture)
        elif any(map(labels.is_relative_to, foreign)):
            apart.append(picture)
        else:
            pairs.append((picture, labels))
    used, among = {labels for _, labels in every}, {labels.parent for _, labels in pairs}
    unused = [f for f in others if f.parent in among and f not in used and not is_names_file(f)]
    warn_of(
        {
            "left out, for want of a picture of that name": [
                f for f in unused if f.suffix.lower() == ".txt" and "/labels/" in _key(f, root)
            ],
            "left out, for being in another format than the YOLO labels beside it": [
                f
                for f in unused
                if f.suffix.lower() == ".xml" and f.with_suffix(".txt") not in used
            ],
            "left out, for lying in no split that the list of names has": unlisted,
            "left out, for having another list of names": apart,
        }
    )
    return pairs


def _foreign_folders(files: list[Path], names: Path, index: _Index) -> Iterator[Path]:
    """Those of other data sets, in which the same numbers mean other things."""
    for file in filter(is_names_file, files):
        if not names.resolve().is_relative_to(file.resolve().parent):
            with suppress(InputError):  # Then it is no list of names.
                if not _read_index(file, file.parent).names.items() <= index.names.items():
                    yield file.parent


def _key(file: Path, root: Path) -> str:
    return comparable(f"/{file.relative_to(root).with_suffix('').as_posix()}")


def _rows(labels: Path, names: Mapping[int, str]) -> Iterator[Row]:
    count = 0
    for line_number, line in enumerate(io.StringIO(label_text(labels), newline=None), start=1):
        # A comma inside a number is a decimal one, as a spreadsheet in most of Europe writes it.
        if not (words := line.partition("#")[0].replace(",", ".").split()):
            continue
        where = f"line {line_number}"
        if (count := count + 1) > MOST_BOXES:
            raise InputError(f"{where} is past the limit of {MOST_BOXES} boxes for one picture.")
        if len(words) < 5:
            raise InputError(f"{where} is {quoted(line.strip())}, not: class x y width height.")
        number, *values = numbers(words, where)
        if not number.is_integer() or int(number) not in names:
            raise InputError(
                f"{where} has the class {number:g}, which is not among the {len(names)} "
                "names. They count from 0, and a blank line between two of them counts too."
            )
        yield Row(line_number, names[int(number)], values, words[-1].isdigit())


def _labelled(picture: Path, rows: list[tuple[Row, int]]) -> LabelledPicture:
    """From each row, and how many of its values are its shape."""
    views: list[View] = []
    outlines = {}
    for row, length in rows:
        values = row.values[:length]
        if abs(farthest := max(values, key=abs)) > _FARTHEST:
            raise InputError(
                f"line {row.line} holds {farthest:g}. "
                "YOLO gives fractions of the picture, from 0 to 1."
            )
        if length > 4:
            outlines[len(views)] = Outline([values])
        views.append(View((round_corners if length > 4 else centred_box)(values), name=row.name))
    return LabelledPicture(picture, tuple(views), None, outlines, in_fractions=True)
