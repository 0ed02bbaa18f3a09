"""One picture, and where it came from."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from showtell.core.box import Box

if TYPE_CHECKING:
    from showtell.core.arrays import Array, Pixels


class Intrinsics(NamedTuple):
    """A pinhole camera's focal lengths and principal point, in pixels of the full-size picture."""

    fx: float
    fy: float
    cx: float
    cy: float


class DepthMap(NamedTuple):
    """`metres` is (height, width) of the full-size picture, along the optical axis; NaN unknown."""

    metres: Array
    intrinsics: Intrinsics


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright, square-pixel RGB picture.

    Attributes:
        pixels: (height, width, 3) uint8. Smaller than `size` when the picture was huge or stored.
        size: width and height of the full-size picture, to which every `Box` refers.
        source: its path or address, never with a password.
        index: its place among the decoded frames of a video, from 0; 0 for a picture.
        time: seconds since the first frame; 0 for a picture.
        depth: how far away each pixel is, if the camera says.
    """

    pixels: Pixels = field(repr=False)
    size: tuple[int, int]
    source: str = ""
    index: int = 0
    time: float = 0.0
    depth: DepthMap | None = field(default=None, repr=False)

    @classmethod
    def of(cls, pixels: Pixels, source: str = "", index: int = 0, time: float = 0.0) -> Frame:
        """A frame whose pixels are the full-size picture."""
        return cls(pixels, (pixels.shape[1], pixels.shape[0]), source, index, time)

    def at(self, index: int, time: float) -> Frame:
        """The same picture at another place in its footage. Its pixels are not touched."""
        moved = copy(self)
        vars(moved).update(index=index, time=time)
        return moved

    def is_still_since(self, earlier: Frame | None) -> bool:
        """Whether its source has seen nothing change since that frame, which spares a look."""
        return False

    def draft(self) -> Frame:
        """Of a large photo, a copy with fewer pixels that spares decoding the rest. Else itself."""
        return self

    def to_pixels(self, box: Box) -> Box:
        """Where a full-size box lies in `pixels`."""
        return box.scaled(self.pixels.shape[1] / self.size[0], self.pixels.shape[0] / self.size[1])

    def to_full_size(self, box: Box) -> Box:
        """The inverse of `to_pixels`."""
        return box.scaled(self.size[0] / self.pixels.shape[1], self.size[1] / self.pixels.shape[0])


class DeferredFrame(Frame):
    """One whose pixels are made when first asked for: most of a quiet camera's never are."""

    _convert: Callable[[], Pixels]
    _scene: object = None

    @classmethod
    def of_scene(
        cls, scene: object, convert: Callable[[], Pixels], size: tuple[int, int], source: str
    ) -> Frame:
        """`scene` is the same object for all frames that look alike."""
        frame = cls.__new__(cls)
        vars(frame).update(_scene=scene, _convert=convert, size=size, source=source)
        return frame

    @cached_property
    def pixels(self) -> Pixels:
        return self._convert()

    def is_still_since(self, earlier: Frame | None) -> bool:
        is_known = self._scene is not None and isinstance(earlier, DeferredFrame)
        return is_known and self._scene is vars(earlier).get("_scene")

    def __copy__(self) -> Frame:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return Frame, (self.pixels, self.size, self.source, self.index, self.time, self.depth)


class DraftedFrame(DeferredFrame):
    """A large photo, which a search seldom needs to have decoded in full."""

    _draft: Frame

    @classmethod
    def of_draft(cls, draft: Frame, convert: Callable[[], Pixels]) -> Frame:
        frame = cls.of_scene(None, convert, draft.size, draft.source)
        vars(frame).update(_draft=draft)
        return frame

    def draft(self) -> Frame:
        # Whoever has the pixels may have drawn on them.
        return self if "pixels" in vars(self) else self._draft


@dataclass(frozen=True)
class Unreadable:
    """Stands in for an unreadable file, or a stream's outage, so that the rest go on."""

    source: str
    error: str
