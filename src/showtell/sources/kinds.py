"""What may be a source, and what one is, without opening it or loading anything heavy."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from numbers import Integral
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeGuard, Union

from showtell.core.errors import InputError
from showtell.core.frame import Frame
from showtell.sources.addresses import identity_of, path_label, split_address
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


@dataclass(frozen=True, eq=False)
class Classified:
    """A source and what it is. A call works that out once, and passes this on.

    Attributes:
        source: as it was given, but a camera as its number. An address still has its password.
        label: as from `source_label`.
        paths: those listed, if it is a collection of nothing else.
    """

    source: SourceLike = field(repr=False)
    kind: Kind
    label: str
    paths: Sequence[str] = ()

    @property
    def is_live(self) -> bool:
        """An address may yet turn out to hold a video that ends."""
        return self.kind in ("camera", "stream")

    @cached_property
    def origin(self) -> str:
        """As in a `Result`: empty unless the label leaves out part of an address."""
        identity = identity_of(str(self.source)) if self.kind == "stream" else self.label
        return "" if identity == self.label else identity

    @property
    def path(self) -> Path | None:
        """If it is one file or folder."""
        if self.is_live or not isinstance(self.source, str | os.PathLike):
            return None
        return Path(self.source)

    def files(self) -> list[Path]:
        """Those that it would read; none if it is live or in memory."""
        if (path := self.path) is None:
            return list(map(Path, self.paths))
        try:
            return pictures_in(path) if self.kind == "folder" else bag_files(path) or [path]
        except InputError:  # Opening it will say why it has none.
            return []


def classify(source: SourceLike | Classified) -> Classified:
    """As `source_kind` does. One that is classified already comes back as it is."""
    if isinstance(source, Classified):
        return source
    if (number := _camera_number(source)) is not None:
        return Classified(number, "camera", source_label(number))
    if isinstance(source, str | os.PathLike):
        text = os.fspath(source)
        is_address = isinstance(source, str) and split_address(text)
        return Classified(source, "stream" if is_address else _kind_of_path(text), path_label(text))
    if isinstance(source, Frame):
        return Classified(source, "picture", source.source or "the picture")
    if _is_array(source) and getattr(source, "ndim", 0) != 4:
        return Classified(source, "picture", "the picture")
    if isinstance(source, bytes | bytearray | Mapping) or not isinstance(source, Iterable):
        raise InputError(
            f"Cannot use {type(source).__name__} as a source. Give a path, a camera's number, "
            "a stream's address, a NumPy array, a Pillow image, or an iterable of pictures."
        )
    if paths := _listed_paths(source):
        more = f" and {len(paths) - 1} more" if paths[1:] else ""
        return Classified(source, "folder", path_label(paths[0]) + more, paths)
    return Classified(source, "frames", "the frames")


def source_kind(source: SourceLike) -> Kind:
    """What sort of source this is. It need not exist.

    No camera or connection is opened, so every address is a ``stream``. A file's header is read
    where its name leaves doubt, as with a GIF that may be animated.

    Example:
        >>> source_kind("IMG_1.MOV"), source_kind(0), source_kind("rtsp://camera.local/live")
        ('video', 'camera', 'stream')
    """
    return classify(source).kind


def source_label(source: SourceLike) -> str:
    """What to call a source in results and messages: never with a password or token.

    Example:
        >>> source_label("rtsp://admin:secret@camera.local/live"), source_label(1)
        ('rtsp://***@camera.local/live', 'camera 1')
    """
    if (number := _camera_number(source)) is not None:
        return f"camera {number}"
    if isinstance(source, str | os.PathLike):
        return path_label(os.fspath(source))
    return classify(source).label


def _camera_number(source: object) -> int | None:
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

    if is_repeatable(source) or isinstance(source, Mapping) or not isinstance(source, Iterable):
        return source
    rest = iter(source)
    for first in rest:
        if isinstance(first, str | os.PathLike):  # Path.glob, in the disk's own order
            return natsorted([first, *rest], key=lambda path: str(path).casefold())
        return chain([first], rest)
    return rest


def _is_array(source: object) -> bool:
    """Or a Pillow image. Asked of the type, since the image itself would decode to answer."""
    return hasattr(type(source), "__array_interface__")


def _listed_paths(source: object) -> list[str]:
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
