"""``find --depth`` and ``--intrinsics``."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated

import typer

import showtell
from showtell.cli import options
from showtell.cli.hints import parse_numbers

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


@dataclass(frozen=True)
class DepthPictures:
    """One picture's depth, or a folder in which each has its colour picture's name."""

    path: str
    intrinsics: tuple[float, ...]

    def add_to(self, result: showtell.Result) -> showtell.Result:
        if result.picture is None:
            return result
        try:
            return showtell.locate(result, self._file_for(result.source), self.intrinsics)
        except showtell.InputError as error:
            return showtell.Result(result.source, 0, 0.0, [], error=str(error))

    def _file_for(self, picture: str) -> str | Path:
        if not os.path.isdir(self.path):
            return self.path
        if (stem := Path(picture).stem) not in self._files:
            raise showtell.InputError(f"{self.path} has no {stem}.png, for the depth of {picture}.")
        return self._files[stem]

    @cached_property
    def _files(self) -> dict[str, Path]:
        files = sorted(Path(self.path).iterdir())
        return {f.stem: f for f in files if f.suffix.lower() in (".png", ".tif", ".tiff", ".pgm")}


def with_depth(
    sources: list[options.Source], depth: str | None, intrinsics: str | None
) -> tuple[list[options.Source], DepthPictures | None]:
    """Bags read their own depth, and pictures are given theirs after the search."""
    lens = intrinsics and tuple(parse_numbers(intrinsics, "--intrinsics", "570,570,320,240"))
    if depth is None and not lens:
        return sources, None
    kinds = {showtell.source_kind(source) for source in sources}
    if kinds == {"video"}:
        bags = (one if isinstance(one, showtell.Bag) else showtell.Bag(one) for one in sources)
        return [replace(bag, depth=depth, intrinsics=lens or None) for bag in bags], None
    if not kinds <= {"picture", "folder"}:
        raise typer.BadParameter("--depth goes with pictures, or with ROS bags.")
    if depth is None or not lens:
        raise typer.BadParameter("give --depth and --intrinsics together.")
    if not os.path.isdir(depth) and (len(sources) > 1 or kinds == {"folder"}):
        raise typer.BadParameter("several pictures need a folder of depth pictures, named alike.")
    return sources, DepthPictures(depth, lens)
