"""What the pictures say of one thing's place: whether it is empty, hidden, or another by now."""

from __future__ import annotations

import math
from collections import deque
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.frame import Frame
from showtell.finding.camera_shift import camera_shift
from showtell.finding.lighting import Exposure, Lighting, keeps_its_edges
from showtell.vision.colour import is_grey
from showtell.vision.thumbnail import Thumbnail, correlation

_CHANGED = 20
"""Levels by which a pixel differs when it shows something else, exposure allowed for."""
_SURROUNDINGS = 1.6
_BLUR, _NARROWEST_RING = 2, 4
"""Cells of a blurred thumbnail: how far a change spreads, and how much beyond that is looked at."""
_COVERED = 0.5
"""The share of the surroundings that must have changed. A hand that takes the thing does less."""
_NEW_VIEW = 0.7
"""The share of the whole picture that changes when the camera is turned."""
_LONGEST_COVER = 60.0
"""Seconds after which whatever covers the place is furniture, and the object is not in view."""
_SETTLING = 1.0
"""Seconds: how long before its last sighting a place was undisturbed, and how long exposure
takes to settle after a change to infrared."""
STOOD_STILL = 0.5
_SAME_LOOK, _UNCHANGED = 0.6, 0.9
_AT_REST, _ELSEWHERE = 0.8, 0.2
"""IoUs: with a second ago, of a thing that is put down; with its old place, of one that moved."""


class ReducedFrame:
    """One frame, reduced only as far as it is asked about."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame

    @classmethod
    def of(cls, frame: Frame, last: ReducedFrame | None) -> ReducedFrame:
        """The last one again while nothing changes, so that a quiet camera costs nothing."""
        return last if last and frame.is_still_since(last.frame) else cls(frame)

    @cached_property
    def thumbnail(self) -> Thumbnail:
        return Thumbnail(self.frame)

    @cached_property
    def is_grey(self) -> bool:
        pixels = self.frame.pixels
        step = max(1, max(pixels.shape) // 64)
        return is_grey(pixels[::step, ::step])

    @cached_property
    def lighting(self) -> Lighting:
        return Lighting(self.frame.pixels)


class _Sighting(NamedTuple):
    thumbnail: Thumbnail
    box: Box
    is_grey: bool
    lighting: Lighting


class Whereabouts:
    """Follows one name from its appearing to its leaving.

    Attributes:
        detection: the last sighting, which was at `seen_at`.
    """

    def __init__(self, detection: Detection, scene: ReducedFrame | None, now: float) -> None:
        self._earlier: deque[_Sighting] = deque(maxlen=2)
        self._best_light = Exposure(0, math.inf)
        self._home, self._view_at_home = detection.box, scene and scene.thumbnail
        self._rest = detection.box, now
        self.see(detection, scene, now)

    def see(self, detection: Detection, scene: ReducedFrame | None, now: float) -> None:
        self.detection, self.seen_at = detection, now
        self._by_night: Thumbnail | None = None
        self._grey_since: float | None = None
        self.interrupt()
        last = self._earlier[-1].thumbnail.time if self._earlier else -math.inf
        if scene and not 0 <= now - last < _SETTLING:
            lighting = scene.lighting
            self._earlier.append(_Sighting(scene.thumbnail, detection.box, scene.is_grey, lighting))
            self._best_light = self._best_light.best_with(lighting.light)

    def is_in_darkness(self, scene: ReducedFrame) -> bool:
        """Whether the picture has gone dark since it was seen, at once or by degrees."""
        return bool(self._earlier) and (
            scene.lighting.has_gone_dark(self._earlier[0].lighting)
            or (scene.lighting.shows_nothing and self._is_dim(scene))
        )

    def has_moved(self, scene: ReducedFrame | None) -> bool:
        """True once, when it has come to rest in another place and the camera has not turned."""
        box, now = self.detection.box, self.seen_at
        if box.iou(self._rest[0]) < _AT_REST or now < self._rest[1]:
            self._rest = box, now
        if box.iou(self._home) >= _ELSEWHERE:
            if self._earlier and self._earlier[-1].box.iou(self._home) >= _AT_REST:
                self._view_at_home = self._earlier[-1].thumbnail  # The light changes by the hour.
            return False
        if now - self._rest[1] < _SETTLING:
            return False
        before, after = self._view_at_home, scene and scene.thumbnail
        self._home, self._view_at_home = box, after
        return not (before and after) or camera_shift(before, after) is not None

    def interrupt(self) -> None:
        """The place cannot be seen now, so it must be seen empty all over again."""
        self._empty_since: float | None = None
        self._covered_since: float | None = None

    def miss(
        self, scene: ReducedFrame | None, now: float, seen_elsewhere: bool, is_searched: bool
    ) -> float:
        """For how many seconds the place has now been seen empty; -1 if it is not."""
        can_tell = self._earlier and not seen_elsewhere
        if scene and can_tell and self._may_be_there(scene, now, is_searched):
            self._empty_since = None
            return -1
        if self._empty_since is None or now < self._empty_since:
            self._empty_since = now
        return now - self._empty_since

    def _is_dim(self, scene: ReducedFrame) -> bool:
        return scene.lighting.light.is_poorer_than(self._best_light)

    def _may_be_there(self, scene: ReducedFrame, now: float, is_searched: bool) -> bool:
        before, box, was_grey, lighting = self._earlier[0]
        if box.iou(self.detection.box) < STOOD_STILL or before.size != scene.thumbnail.size:
            return False  # It was carried off, or the camera turned away.
        box, current = self.detection.box, scene.thumbnail
        place = box.scaled(1 / current.size[0], 1 / current.size[1])
        if scene.lighting.has_gone_dark(lighting, place) or (
            self._is_dim(scene) and keeps_its_edges(self.detection, before, current)
        ):
            return True
        if not is_searched and (
            correlation(before.template(box), current.template(box)) >= _UNCHANGED
            or keeps_its_edges(self.detection, before, current)
        ):
            return True
        is_night = scene.is_grey and not was_grey
        if is_night:
            # Neither the engine nor the look by day can be trusted, so the first by night is.
            self._grey_since = now if self._grey_since is None else self._grey_since
            if self._by_night is None or now - self._grey_since < _SETTLING:
                self._by_night = current if _may_show(box, before, current) else None
            if self._by_night is None:
                return False
            before = self._by_night
        shift = camera_shift(before, current)
        if shift is None:
            return False
        if is_night and correlation(before.template(box), current.template(box)) >= _SAME_LOOK:
            self._covered_since = None
            return True
        if not _is_covered(box, before, current, shift):
            return False
        # Not reset by a glimpse of the empty place, or comings and goings would hold it for ever.
        self._covered_since = now if self._covered_since is None else self._covered_since
        return now - self._covered_since < _LONGEST_COVER


def _may_show(box: Box, by_day: Thumbnail, grey: Thumbnail) -> bool:
    """Whether a grey picture is the same view in infrared, and no bare wall that it turned to."""
    look = grey.template(box.grown(_SURROUNDINGS))
    is_bare = correlation(look, np.zeros_like(look)) >= _SAME_LOOK
    return not is_bare and camera_shift(by_day, grey) is not None


def _is_covered(box: Box, before: Thumbnail, now: Thumbnail, shift: Array) -> bool:
    """Taking a thing away changes its box alone. What hides it changes the surroundings too."""
    then = before.blurred.astype(np.float32)
    height, width = then.shape[:2]
    current = cv2.warpAffine(
        now.blurred.astype(np.float32),
        shift * (1, 1, width / now.grey.shape[1]),
        (width, height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    exposure = float(np.median((current[::4, ::4] + 1) / (then[::4, ::4] + 1)))
    changed = cv2.absdiff(current, then * exposure).max(axis=2) > _CHANGED
    own = box.scaled(width / now.size[0], height / now.size[1])
    inner = _filled(own, _BLUR, changed)
    outer = _filled(own.grown(_SURROUNDINGS), 0, changed)
    ring = (outer | _filled(own, _BLUR + _NARROWEST_RING, changed)) & ~inner
    return bool(ring.any() and changed[ring].mean() > _COVERED and changed.mean() < _NEW_VIEW)


def _filled(box: Box, margin: float, like: Array) -> Mask:
    wider = Box(box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin)
    return Detection("", 0, wider).mask_in((like.shape[1], like.shape[0]))
