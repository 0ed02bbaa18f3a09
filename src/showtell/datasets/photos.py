"""Pictures that have names but no boxes: a folder of photos for each name, or cut-outs."""

from __future__ import annotations

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from natsort import natsorted

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.evidence import Shot, View
from showtell.core.names import storable
from showtell.datasets.label_files import is_inside
from showtell.sources.files import is_picture_name
from showtell.sources.pictures import read_picture
from showtell.sources.transparency import opaque_part
from showtell.store.images import LONGEST_SIDE

log = logging.getLogger(__name__)

_SAMPLES = re.compile(r"-samples( ?\([0-9]+\))?$")
"""How Teachable Machine names the download of one class, and a browser its second copy."""

_SPLITS = ("train", "training", "val", "valid", "validation", "test")
_NOT_NAMES = (*_SPLITS, "images", "labels", "annotations", "masks", "jpegimages", "dcim")
_CAMERA_NAME = re.compile(r".*[0-9]{4}.*|(img|image|photo|pic|picture|frame)[ _(-]*[0-9]+\)?", re.I)


Albums: TypeAlias = dict[str, list[Path]]
"""For each name, photos in which the thing is still to be found."""


@dataclass(frozen=True)
class CutOuts:
    """Pictures that are each one thing from edge to edge, or on a transparent ground."""

    files: list[Path]

    @property
    def count(self) -> int:
        return len(self.files)

    def shots(self) -> Iterator[Shot]:
        for file in self.files:
            frame = read_picture(file, longest_side=LONGEST_SIDE)
            view = opaque_part(file, frame) or View(Box(0, 0, *frame.size))
            yield Shot(frame, (replace(view, name=storable(file.stem)),))


def read_photos(folder: Path, files: list[Path]) -> Albums | CutOuts:
    """Whichever the folder is. Raises `InputError` rather than take a file's number for a name."""
    real_folder = folder.resolve()
    files = [file for file in files if is_inside(file, real_folder)]
    pictures = natsorted((file for file in files if is_picture_name(file.name)), key=str)
    if not pictures:
        raise InputError("it holds no label file and no pictures.")
    if _SAMPLES.search(real_folder.name):
        return {_name(real_folder.name): pictures}

    albums: Albums = defaultdict(list)
    loose: list[Path] = []
    for picture in pictures:
        parents = picture.relative_to(folder).parent.parts
        if parents[1:] and parents[0].lower() in _SPLITS:
            parents = parents[1:]
        if parents and parents[0].lower() in _NOT_NAMES:
            raise InputError(
                f'it has no label file for its pictures, and "{parents[0]}" is no object\'s name. '
                "Add the labels, or put each object's photos in a folder named after it."
            )
        (albums[_name(parents[0])] if parents else loose).append(picture)
    if albums:
        if loose:
            log.warning("Pictures left out for being in no object's folder: %d.", len(loose))
        return dict(albums)
    if numbered := [file for file in loose if _CAMERA_NAME.fullmatch(file.stem)]:
        raise InputError(
            f"a picture such as {numbered[0].name} is not named after its object. For photos of "
            "one thing, use teach with its name. For several, put each in a folder of its name."
        )
    return CutOuts(loose)


def _name(folder: str) -> str:
    return storable(_SAMPLES.sub("", folder))
