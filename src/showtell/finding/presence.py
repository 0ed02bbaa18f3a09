"""From a result for every frame to the few events that a robot or a home wants to hear of."""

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
from showtell.core.errors import InputError
from showtell.core.events import Event, EventKind
from showtell.core.frame import Frame
from showtell.finding.camera_shift import camera_shift
from showtell.finding.lighting import Exposure, Lighting, keeps_its_edges
from showtell.finding.result import DEFAULT_LINGER, Result
from showtell.vision.colour import is_grey
from showtell.vision.thumbnail import Thumbnail, correlation

_CHANGED = 20
"""Levels by which a pixel differs when it shows something else, exposure allowed for."""
_SURROUNDINGS = 1.6
_COVERED = 0.5
"""The share of the surroundings that must have changed. A hand that takes the thing does less."""
_NEW_VIEW = 0.7
"""The share of the whole picture that changes when the camera is turned."""
_LONGEST_COVER = 60.0
"""Seconds after which whatever covers the place is furniture, and the object is not in view."""
_SETTLING = 1.0
"""Seconds: how long before its last sighting a place was undisturbed, and how long exposure
takes to settle after a change to infrared."""
_STOOD_STILL = 0.5
_SAME_LOOK = 0.6
_AT_REST, _ELSEWHERE = 0.8, 0.2
"""IoUs: with a second ago, of a thing that is put down; with its old place, of one that moved."""


class ReducedFrame:
    """One frame, reduced only as far as it is asked about."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        step = max(1, max(frame.pixels.shape) // 64)
        self._sample = frame.pixels[::step, ::step]

    @cached_property
    def thumbnail(self) -> Thumbnail:
        return Thumbnail(self._frame)

    @cached_property
    def is_grey(self) -> bool:
        return is_grey(self._sample)

    @cached_property
    def lighting(self) -> Lighting:
        return Lighting(self._frame.pixels)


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

    def miss(self, scene: ReducedFrame | None, now: float, seen_elsewhere: bool) -> float:
        """For how many seconds the place has now been seen empty; -1 if it is not."""
        if scene and self._earlier and not seen_elsewhere and self._may_be_there(scene, now):
            self._empty_since = None
            return -1
        if self._empty_since is None or now < self._empty_since:
            self._empty_since = now
        return now - self._empty_since

    def _is_dim(self, scene: ReducedFrame) -> bool:
        return scene.lighting.light.is_poorer_than(self._best_light)

    def _may_be_there(self, scene: ReducedFrame, now: float) -> bool:
        before, box, was_grey, lighting = self._earlier[0]
        if box.iou(self.detection.box) < _STOOD_STILL or before.size != scene.thumbnail.size:
            return False  # It was carried off, or the camera turned away.
        box, current = self.detection.box, scene.thumbnail
        place = box.scaled(1 / current.size[0], 1 / current.size[1])
        if scene.lighting.has_gone_dark(lighting, place) or (
            self._is_dim(scene) and keeps_its_edges(self.detection, before, current)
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
    ring = _filled(box.grown(_SURROUNDINGS), now.size, changed) & ~_filled(box, now.size, changed)
    return bool(ring.any() and changed[ring].mean() > _COVERED and changed.mean() < _NEW_VIEW)


def _filled(box: Box, size: tuple[int, int], like: Array) -> Mask:
    height, width = like.shape
    small = box.scaled(width / size[0], height / size[1])
    return Detection("", 0, small).mask_in((width, height))


_DARK_SECONDS = 1.0
"""Shorter darkness is a passing coat, or a camera changing over to infrared."""


class Presence:
    """Which objects are there, by name, given one source's results in order.

    An object has left once its place has been seen empty for `linger` seconds. Time does not
    count while something covers the place, while it is dark or the source has dropped, or
    while the place looks unchanged in failing light or in infrared.

    Args:
        linger: those seconds.
        zone: ``x0, y0, x1, y1`` in pixels. Only a box whose centre is inside it counts.
        moves: also tell when a thing has come to rest in another place.

    Example:
        >>> presence, mug = Presence(linger=2), Detection("mug", 0.9, Box(0, 0, 9, 9))
        >>> for time, found in enumerate([[mug], [], [mug], [], [], []]):
        ...     for event in presence.update(Result("hall.mp4", time, time, found)):
        ...         print(event.time, event.name, event.kind)
        0 mug appeared
        5 mug left
    """

    def __init__(
        self,
        linger: float = DEFAULT_LINGER,
        zone: tuple[float, float, float, float] | None = None,
        *,
        moves: bool = False,
    ) -> None:
        if not 0 <= linger < math.inf:
            raise InputError(f"The time to linger must be 0 or more seconds, not {linger}.")
        self._linger, self._moves = linger, moves
        self._zone = None if zone is None else checked_zone(zone)
        self._places: dict[str, Whereabouts] = {}
        self._last_seen: Whereabouts | None = None
        self._available = True
        self._scene: ReducedFrame | None = None
        self._dark_since: float | None = None

    @property
    def present(self) -> dict[str, Detection]:
        """The last sighting of each object that has appeared and not left, by name."""
        return {name: place.detection for name, place in self._places.items()}

    @property
    def available(self) -> bool:
        """False from an "unavailable" event until the next "available"."""
        return self._available

    @property
    def is_grey(self) -> bool:
        """Whether the last picture had no colour, as when a camera has changed to infrared."""
        return self._scene is not None and self._scene.is_grey

    def update(self, result: Result) -> list[Event]:
        """What the next result changes. One with an `error` says that the source has dropped."""
        scene = self._scene = ReducedFrame(result.picture) if result.picture else None
        if result.error is not None:
            return self._go_blind(result, at_once=True)
        if scene and not result.detections and self._is_dark(scene):
            return self._go_blind(result, at_once=False)
        events = [] if self._available else [_event("available", result)]
        self._available, self._dark_since = True, None

        best: dict[str, Detection] = {}
        real = [found for found in result.detections if not found.coasting]
        for found in sorted(real, key=self._rank):
            if self._zone is None or self._zone.holds(found.box.centre):
                best.setdefault(found.name, found)
        elsewhere = {found.name for found in real}
        coasting = {found.name for found in result.detections} - elsewhere
        coasting |= set(result.unplaced)
        for name, place in list(self._places.items()):
            if name in best:
                place.see(best.pop(name), scene, result.time)
                if self._moves and place.has_moved(scene):
                    events.append(_event("moved", result, place))
            elif (
                place.miss(scene, result.time, name in elsewhere) >= self._linger
                and name not in coasting
            ):
                events.append(_event("left", result, self._places.pop(name)))
        for name, found in best.items():
            self._places[name] = Whereabouts(found, scene, result.time)
            events.append(_event("appeared", result, self._places[name]))
        self._last_seen = max(
            self._places.values(), key=lambda place: place.seen_at, default=self._last_seen
        )
        return events

    def _is_dark(self, scene: ReducedFrame) -> bool:
        if self._last_seen is None:
            return scene.lighting.shows_nothing
        return self._last_seen.is_in_darkness(scene)

    def _rank(self, found: Detection) -> tuple[bool, float]:
        """Of copies, the one that has been followed so far comes first, whatever their scores."""
        place = self._places.get(found.name)
        return not place or place.detection.box.iou(found.box) < _STOOD_STILL, -found.score

    def _go_blind(self, result: Result, at_once: bool) -> list[Event]:
        for place in self._places.values():
            place.interrupt()
        if self._dark_since is None:
            self._dark_since = result.time
        if self._available and (at_once or result.time - self._dark_since >= _DARK_SECONDS):
            self._available = False
            return [_event("unavailable", result)]
        return []


def checked_zone(zone: tuple[float, float, float, float]) -> Box:
    if not (len(zone) == 4 and zone[0] < zone[2] and zone[1] < zone[3]):
        raise InputError(f"A zone is x0,y0,x1,y1, with x0 < x1 and y0 < y1, not {zone}.")
    return Box(*zone)


def _event(kind: EventKind, result: Result, place: Whereabouts | None = None) -> Event:
    found, seen_at = (place.detection, place.seen_at) if place else (None, None)
    return Event(kind, result.source, result.frame, result.time, found, seen_at, result.error)
