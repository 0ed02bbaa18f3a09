"""``--depth``, ``--intrinsics`` and ``--depth-unit``."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated

import typer

import showtell
from showtell.cli import options
from showtell.cli.hints import parse_numbers
from showtell.sources.kinds import Classified

# os.path's tests answer False where Path's raise, as for a name that is too long.
# ruff: noqa: PTH112

Depth = Annotated[
    str | None,
    typer.Option(
        "--depth",
        metavar="DEPTH",
        help="Give positions in metres, from this depth picture (16-bit millimetres), this folder "
        "of them, or this topic of a ROS bag.",
    ),
]
Lens = Annotated[
    str | None,
    typer.Option(
        "--intrinsics", metavar="FX,FY,CX,CY", help="With --depth: the camera's, in pixels."
    ),
]


def _check_unit(unit: float | None) -> float | None:
    if unit is not None and not 0 < unit <= 1:
        raise typer.BadParameter("give the metres in one step, such as 0.001 for millimetres.")
    return unit


DepthUnit = Annotated[
    float | None,
    typer.Option(
        "--depth-unit",
        metavar="METRES",
        callback=_check_unit,
        help="The metres in one step of depth. Default: 0.001, or 1 for floating point.",
    ),
]

_SUFFIXES = (".png", ".tif", ".tiff", ".pgm")
_Tail = tuple[str, ...]
"""The last parts of a path, without its suffix."""


@dataclass(frozen=True)
class DepthPictures:
    """One picture's depth, or a folder in which each has its colour picture's name.

    Attributes:
        root: the innermost folder that holds every source.
        pictures: all that are to be given depth.
    """

    path: str
    intrinsics: tuple[float, ...]
    unit: float | None
    root: Path
    pictures: frozenset[Path] = frozenset()

    def among(self, parts: Sequence[Classified]) -> DepthPictures:
        """Told of the pictures in the sources' parts."""
        pictures = [path for part in parts for path in part.paths]
        pictures += [str(part.source) for part in parts if part.kind == "picture"]
        paths, own = set(map(_absolute, pictures)), _absolute(self.path)
        if not self.root.is_relative_to(own):  # `find . -r` comes upon the depth pictures too.
            paths = {path for path in paths if own not in path.parents}
        return replace(self, pictures=frozenset(paths))

    def add_to(self, result: showtell.Result) -> showtell.Result:
        if result.picture is None or _absolute(result.source) not in self.pictures:
            return result
        try:
            file = self._file_for(result.source) if os.path.isdir(self.path) else self.path
            return showtell.locate(result, file, self.intrinsics, self.unit)
        except showtell.InputError as error:
            return showtell.Result(result.source, 0, 0.0, [], error=str(error))

    def _file_for(self, picture: str) -> Path:
        """By the longest end of its path. One that stops short of `root` must be its alone."""
        in_root = len(_absolute(picture).relative_to(self.root).parts)
        for tail in _tails(picture):
            if len(tail) < in_root and self._sharers[tail] > 1:
                break
            if tail in self._files:
                return self._files[tail]
        wanted = Path(*_tails(picture)[-in_root])
        raise showtell.InputError(f"{self.path} has no {wanted}.png, for the depth of {picture}.")

    @cached_property
    def _files(self) -> dict[_Tail, Path]:
        files = (Path(at, name) for at, _, names in os.walk(self.path) for name in sorted(names))
        return {
            file.relative_to(self.path).with_suffix("").parts: file
            for file in files
            if file.suffix.lower() in _SUFFIXES
        }

    @cached_property
    def _sharers(self) -> Counter[_Tail]:
        """How many pictures' paths end so."""
        return Counter(tail for picture in self.pictures for tail in _tails(picture))


def _tails(path: str | Path) -> list[_Tail]:
    """Longest first."""
    parts = _absolute(path).with_suffix("").parts
    return [parts[start:] for start in range(1, len(parts))]


def _absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)


def with_depth(
    sources: list[options.Source], depth: str | None, intrinsics: str | None, unit: float | None
) -> tuple[list[options.Source], DepthPictures | None]:
    """Bags read their own depth, and pictures are given theirs after the search."""
    lens = intrinsics and tuple(parse_numbers(intrinsics, "--intrinsics", "570,570,320,240"))
    if depth is None and not lens and unit is None:
        return sources, None
    kinds = {showtell.source_kind(source) for source in sources}
    if kinds == {"video"}:
        bags = (one if isinstance(one, showtell.Bag) else showtell.Bag(one) for one in sources)
        return [
            replace(bag, depth=depth, intrinsics=lens or None, depth_unit=unit) for bag in bags
        ], None
    if not kinds <= {"picture", "folder"}:
        raise typer.BadParameter("--depth goes with pictures, or with ROS bags.")
    if depth is None or not lens:
        raise typer.BadParameter("give --depth and --intrinsics together.")
    if not os.path.isdir(depth) and (len(sources) > 1 or kinds == {"folder"}):
        raise typer.BadParameter("several pictures need a folder of depth pictures, named alike.")
    folders = [path if os.path.isdir(path) else path.parent for path in map(_absolute, sources)]
    return sources, DepthPictures(depth, lens, unit, Path(os.path.commonpath(folders)))
