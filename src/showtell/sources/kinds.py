"""What may be a source, and what one is, without opening it or loading anything heavy."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeGuard, Union, cast

from showtell.core.errors import InputError
from showtell.core.frame import Frame
from showtell.sources.addresses import path_label, split_address
from showtell.sources.files import (
    PICTURE_SUFFIXES,
    RAW_SUFFIXES,
    VIDEO_SUFFIXES,
    bag_files,
    pictures_in,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image


PictureLike: TypeAlias = Union[str, PathLike[str], "NDArray[Any]", "Image", Frame]
"""A picture file, an RGB, RGBA or grey array, a Pillow image, or a frame."""

SourceLike: TypeAlias = PictureLike | int | Iterable[PictureLike]
"""Also a folder, a video, a stream's address, a camera's number, or pictures one after another."""

Kind: TypeAlias = Literal["picture", "folder", "video", "camera", "stream", "frames"]
"""A list of paths is a ``folder``, and an animated GIF or a ROS bag a ``video``."""


@dataclass(frozen=True)
class Bag(PathLike[str]):
    """One topic of a ROS bag, as a source. If only one holds pictures, the path alone will do.

    Attributes:
        depth: the topic of its depth; else one that can be aligned to it, if there is one.
        intrinsics: ``fx, fy, cx, cy``, in place of the bag's CameraInfo.
        depth_unit: the metres in one step of depth, in place of what the bag implies.
    """

    path: str | PathLike[str]
    topic: str | None = None
    depth: str | None = None
    intrinsics: Sequence[float] | None = None
    depth_unit: float | None = None

    def __fspath__(self) -> str:
        return fspath(self.path)

    __str__ = __fspath__


@dataclass(frozen=True)
class Recording:
    """Frames that come as they are filmed, for about `seconds`, each with its `Frame.time`.

    A lesson is worked on meanwhile. To any other call they are just frames.
    """

    frames: Iterable[Frame]
    seconds: float

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.frames)


# os.path rather than Path throughout: its tests answer False, and never raise, for a name that
# is too long or lies in a forbidden folder.
# ruff: noqa: PTH110, PTH112

_MAY_BE_ANIMATED = (".gif", ".webp", ".png", ".apng")


def source_kind(source: SourceLike) -> Kind:
    """What sort of source this is. It need not exist.

    No camera or connection is opened, so every address is a ``stream``. A file's header is read
    where its name leaves doubt, as with a GIF that may be animated.

    Example:
        >>> source_kind("IMG_1.MOV"), source_kind(0), source_kind("rtsp://camera.local/live")
        ('video', 'camera', 'stream')
    """
    if camera_number(source) is not None:
        return "camera"
    if isinstance(source, str) and split_address(source):
        return "stream"
    if isinstance(source, str | os.PathLike):
        return _kind_of_path(os.fspath(source))
    if isinstance(source, Frame) or _is_array(source):
        return "frames" if getattr(source, "ndim", 0) == 4 else "picture"
    if isinstance(source, Iterable) and not isinstance(source, bytes | bytearray | Mapping):
        return "folder" if listed_paths(source) else "frames"
    raise InputError(
        f"Cannot use {type(source).__name__} as a source. Give a path, a camera's number, "
        "a stream's address, a NumPy array, a Pillow image, or an iterable of pictures."
    )


def source_label(source: SourceLike) -> str:
    """What to call a source in results and messages: never with a password or token.

    Example:
        >>> source_label("rtsp://admin:secret@camera.local/live"), source_label(1)
        ('rtsp://***@camera.local/live', 'camera 1')
    """
    if (number := camera_number(source)) is not None:
        return f"camera {number}"
    if isinstance(source, str | os.PathLike):
        return path_label(os.fspath(source))
    if isinstance(source, Frame) and source.source:
        return source.source
    if paths := listed_paths(source):
        return source_label(paths[0]) + (f" and {len(paths) - 1} more" if paths[1:] else "")
    return "the picture" if source_kind(source) == "picture" else "the frames"


def input_files(source: SourceLike) -> list[Path]:
    """The files that a source would read; none for one that is live or in memory."""
    if source_kind(source) in ("camera", "stream"):
        return []
    if not isinstance(source, str | os.PathLike):
        return [Path(path) for path in listed_paths(source)]
    if not os.path.isdir(source):
        return [Path(source)]
    try:
        return bag_files(source) or pictures_in(Path(source))
    except InputError:  # Opening the source will say why it has none.
        return []


def camera_number(source: object) -> int | None:
    """From 0, "0" (unless a file has that name) or Linux's /dev/video0 and links to it."""
    if isinstance(source, Integral) and not isinstance(source, bool):
        return int(source)
    if not isinstance(source, str | os.PathLike):
        return None
    text = os.fspath(source)
    if isinstance(source, str) and re.fullmatch("[0-9]{1,2}", text) and not os.path.exists(text):
        return int(text)
    device = text.startswith("/dev/") and re.fullmatch(r"/dev/video(\d+)", os.path.realpath(text))
    return int(device[1]) if device else None


def is_repeatable(source: object) -> TypeGuard[Sequence[Any]]:
    """Whether reading it leaves it whole. A length is no proof: tqdm gives a generator one."""
    return isinstance(source, Sequence | Set | ValuesView) or _is_array(source)


def gathered(source: SourceLike) -> SourceLike:
    """A one-shot iterable of paths as a list. One of pictures, which may never end, stays lazy."""
    from natsort import natsorted

    if is_repeatable(source) or source_kind(source) != "frames":
        return source
    rest = iter(cast(Iterable[PictureLike], source))
    for first in rest:
        if isinstance(first, str | os.PathLike):  # Path.glob, in the disk's own order
            return natsorted([first, *rest], key=lambda path: str(path).casefold())
        return chain([first], rest)
    return rest


def _is_array(source: object) -> bool:
    """Or a Pillow image. Asked of the type, since the image itself would decode to answer."""
    return hasattr(type(source), "__array_interface__")


def listed_paths(source: object) -> list[str]:
    """The paths, if the source is a collection of nothing else. An iterator is left unread."""
    if not is_repeatable(source) or isinstance(source, str) or _is_array(source):
        return []
    if not all(isinstance(item, str | os.PathLike) for item in source):
        return []
    paths = [os.fspath(item) for item in source]
    return sorted(paths) if isinstance(source, set | frozenset) else paths


def _kind_of_path(path: str) -> Kind:
    if bag_files(path):
        return "video"
    if os.path.isdir(path):
        return "folder"
    suffix = Path(path).suffix.lower()
    if suffix in VIDEO_SUFFIXES:
        return "video"
    if suffix in PICTURE_SUFFIXES | RAW_SUFFIXES and suffix not in _MAY_BE_ANIMATED:
        return "picture"
    from showtell.sources.picture_files import open_picture

    try:
        with open_picture(path) as image:
            # Other formats' extra frames are previews, depth maps and pages.
            moves = image.format in ("GIF", "WEBP", "PNG") and getattr(image, "is_animated", False)
            return "video" if moves else "picture"
    except InputError:
        return "picture" if suffix in PICTURE_SUFFIXES else "video"
