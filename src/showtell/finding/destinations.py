"""Where each drawing goes, settled before any is made so that no input is written over."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path

from showtell.core.errors import InputError
from showtell.sources.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from showtell.sources.kinds import Classified, SourceLike, classify

# os.path's tests answer False where Path's raise, as for a name that is too long.
# ruff: noqa: PTH110, PTH112

_SAVED_PICTURES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
_SAVED_VIDEOS = (".mp4", ".mov", ".m4v", ".mkv")
_LONGEST_ADDRESS_NAME = 60


@dataclass(frozen=True, eq=False)
class Destination:
    """One source's outputs: a video, a picture, or for a folder one picture for each of its own."""

    given: Classified
    video: Path | None = None
    picture: Path | None = None
    by_input: dict[Path, Path] = field(default_factory=dict)

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.video, self.picture, *self.by_input.values()) if path]


def plan_destinations(target: Path, sources: Sequence[SourceLike]) -> list[Destination]:
    """One for each source, in order. Raises `InputError` if the target will not do."""
    given = list(map(classify, sources))
    inputs = [one.files() for one in given]
    names_a_file = target.suffix.lower() in PICTURE_SUFFIXES | VIDEO_SUFFIXES
    if names_a_file and not os.path.isdir(target):
        folder, plan = target.parent, [_one_file(target, given)]
    else:
        names = _FreeNames(target)
        folder, plan = (
            target,
            [_in_folder(*pair, names) for pair in zip(given, inputs, strict=True)],
        )
    protect_inputs(chain.from_iterable(inputs), (path for one in plan for path in one.paths))
    require_writable(folder, target)
    return plan


def require_writable(folder: Path, target: Path) -> None:
    """Raise `InputError` about the target unless its folder can be written in, or made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    if not os.path.isdir(nearest):
        raise InputError(f"Cannot save to {target}: {nearest} is a file, not a folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot save to {target}: you may not write in {nearest}.")


def _one_file(target: Path, sources: Sequence[Classified]) -> Destination:
    if len(sources) != 1 or sources[0].kind == "folder":
        raise InputError(
            f"Cannot save several drawings as the one file {target}. "
            f"Give a folder, such as {target.with_suffix('')}."
        )
    is_picture = sources[0].kind == "picture"
    suffixes = _SAVED_PICTURES if is_picture else _SAVED_VIDEOS
    if target.suffix.lower() not in suffixes:
        raise InputError(
            f"Cannot save {sources[0].label} as {target}. The name of a "
            f"{'picture' if is_picture else 'video'} must end in one of {', '.join(suffixes)}."
        )
    if is_picture:
        return Destination(sources[0], picture=target)
    return Destination(sources[0], video=target)


def _in_folder(source: Classified, files: list[Path], names: _FreeNames) -> Destination:
    if source.kind == "folder":
        return Destination(source, by_input={file: names.for_picture(file) for file in files})
    if source.kind == "picture":
        return Destination(source, picture=names.for_picture(*files or [Path("picture.png")]))
    if files:
        return Destination(source, video=names.take(files[0].stem, ".mp4"))
    words = re.findall("[A-Za-z0-9]+", source.label.removeprefix("the "))
    return Destination(source, video=names.take("-".join(words)[:_LONGEST_ADDRESS_NAME], ".mp4"))


class _FreeNames:
    """Gives a.jpg, then a-2.jpg. Names that differ only in case are one file on most disks."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._taken: set[str] = set()

    def for_picture(self, file: Path) -> Path:
        return self.take(
            file.stem, file.suffix if file.suffix.lower() in _SAVED_PICTURES else ".jpg"
        )

    def take(self, stem: str, suffix: str) -> Path:
        names = chain([stem + suffix], (f"{stem}-{number}{suffix}" for number in count(2)))
        name = next(name for name in names if _folded(name) not in self._taken)
        self._taken.add(_folded(name))
        return self._folder / name


def protect_inputs(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Raise `InputError` if an output is an input, by whatever name or link."""
    protected = {identity: file for file in inputs for identity in _identities(file)}
    for output in outputs:
        for identity in _identities(output):
            if identity in protected:
                raise InputError(
                    f"Saving to {output} would write over the input {protected[identity]}. "
                    "Nothing was written. Save somewhere else."
                )


def _identities(path: Path) -> list[object]:
    """Its real path, which sees through symbolic links, and its inode, which hard links share."""
    identities: list[object] = [_folded(os.path.realpath(path))]
    if os.path.exists(path) and (status := path.stat()).st_ino:  # Some network drives give 0.
        identities.append((status.st_dev, status.st_ino))
    return identities


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
