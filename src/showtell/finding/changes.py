"""What in a camera's picture has changed since it was searched, and so is owed a look."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.box import Box
from showtell.finding.restless import LONGEST_WAIT, RestlessArea
from showtell.vision.thumbnail import NOISE, Thumbnail, cells_of

_MOST_RELIT = 1.5
"""Times more or less light, beyond which things may show that did not before."""
_SHADING = 15, 15
"""Cells over which a change that is even is one of the light."""
_TOGETHER = np.ones((7, 7), np.uint8)
"""Changes that lie within this of each other are one."""
WIDE = 0.5
"""The share of the picture from which a change may be the camera's own motion."""
_MOST_RESTLESS = 0.3
"""The share of the picture beyond which what keeps moving is its subject, as before a webcam."""
_NEAR = 0.05
"""Of the picture's longer side: a change so near a restless area becomes part of it."""
_INSIDE = 0.8
_REST = 0.5
"""Seconds for which a place must be still before it is swept."""
_SOLID = 3
"""Changed cells of the nine round one. Fewer are noise, or an edge that has trembled."""
_AROUND = 120
"""Pixels round a change that its thorough search takes in, for it may be part of a large thing."""
_TILE = 480, 360
"""Pixels swept at once: about as much work as a usual search of a small picture."""
_FEWEST_SWEPT = 400_000
"""Pixels. The usual search of a smaller picture is already about as close as a sweep."""


class ChangedArea(NamedTuple):
    """One connected part of the picture that differs from when it was searched."""

    box: Box
    moved_at: float
    within: RestlessArea | None = None

    def is_restless(self, now: float) -> bool:
        return self.within is not None and self.within.is_busy(now)


class _Memo:
    """How each part of the picture looked when it was last searched, all in one light."""

    def __init__(self, look: Pixels) -> None:
        self._look = look.copy()

    def differences(self, look: Pixels) -> Mask:
        steps = cv2.subtract(self._relit(look), self._look, dtype=cv2.CV_16S)
        return _is_marked(steps) & _is_marked(steps - cv2.blur(steps, _SHADING))

    def note(self, look: Pixels, cells: tuple[slice, slice]) -> None:
        is_all = look[cells].shape == look.shape
        self._look[cells] = (look if is_all else self._relit(look))[cells]

    def _relit(self, look: Pixels) -> Pixels:
        ratios = ((self._look[::8, ::8] + 1.0) / (look[::8, ::8] + 1.0)).reshape(-1, 3)
        gains = np.sort(ratios, axis=0)[len(ratios) // 2]
        if max(gains.max(), 1 / gains.min()) > _MOST_RELIT:
            return look
        return cv2.transform(look, np.diag(gains))


def _is_marked(steps: Array) -> Mask:
    return np.asarray(cv2.inRange(steps, (-NOISE,) * 3, (NOISE,) * 3) == 0)


class Changes:
    """Of one view, from one cut to the next.

    An area that keeps changing and yields nothing, such as a television, waits ever longer for
    its next search. What was not searched closely is swept, a tile at a time, once it is still.

    Attributes:
        is_large: whether the picture has things too small for the usual search.
    """

    def __init__(self, first: Thumbnail) -> None:
        self._latest, self._size = first, first.size
        self.whole = Box(0, 0, *first.size)
        self.is_large = self.whole.area > _FEWEST_SWEPT
        shape = first.blurred.shape[:2]
        self._searched, self._swept = _Memo(first.blurred), _Memo(first.blurred)
        self._moved_at = np.full(shape, first.time)
        self._tile_swept_at = np.full(shape, -math.inf)
        self._restless: list[RestlessArea] = []
        self._sweepable, self._unswept = np.zeros(shape, bool), np.zeros(shape, bool)
        self._owed: Mask | None = None
        self._changes: list[ChangedArea] | None = []
        self._wide_at = self._began = -math.inf
        self._tiles: list[Box] = []
        self._rough: list[Box] = []
        self._patrols = 0

    def begin_sweep(self, zones: Sequence[Box], ignored: Sequence[Box], now: float) -> None:
        """All is owed a close look, the zones first. Of a small picture, only they are."""
        self._sweepable[:] = self.is_large
        for zone in zones:
            self._sweepable[self._cells(zone)] = True
        for box in ignored:
            self._sweepable[self._cells(box)] = False
        self._unswept, self._owed, self._began = self._sweepable.copy(), None, now
        self._tiles = sorted(
            _tiled(self.whole, *_TILE),
            key=lambda tile: -sum(tile.intersection(zone).area for zone in zones),
        )

    def see(self, thumbnail: Thumbnail) -> None:
        """Take a frame that differs from the last."""
        moved = _is_marked(cv2.absdiff(thumbnail.blurred, self._latest.blurred))
        self._moved_at[moved] = thumbnail.time
        self._restless = [area for area in self._restless if not area.is_over(thumbnail.time)]
        for area in self._restless:
            if moved[self._cells(area.box)].any():
                area.stir(thumbnail.time)
        self._latest, self._owed = thumbnail, None
        if self._changes and self._is_wide(self._changes[0].box):
            # It will be searched soon, and as a whole.
            self._changes = [self._changes[0]._replace(moved_at=thumbnail.time)]
            self._wide_at = thumbnail.time
        else:
            self._changes = None

    def due(self, now: float) -> list[ChangedArea]:
        if self._changes is None:
            self._changes = self._listed()
        return [one for one in self._changes if not one.within or one.within.due_at <= now]

    def searched(
        self, area: Box | None, now: float, is_thorough: bool, close: Sequence[Box] = ()
    ) -> None:
        """Those parts of the latest frame are being searched, for all that is `due`."""
        for change in self.due(now):
            if not change.is_restless(now):
                self._add_rough(change.box)
            self._note_restless(change, now)
        if area and is_thorough:
            self._rough = [box for box in self._rough if box.union(area) != area]
        for box in [*close, *filter(None, [area])]:
            self._searched.note(self._latest.blurred, self._cells(box))
        for box in close:
            self.swept(box)
        self._changes = [] if area == self.whole else None

    def swept(self, box: Box) -> None:
        cells = self._cells(box)
        self._swept.note(self._latest.blurred, cells)
        self._unswept[cells], self._owed = False, None

    @property
    def is_rough(self) -> bool:
        """Whether a thing may have been cut by the edge of a search, or lost in a coarse one."""
        return bool(self._rough)

    def next_rough(self) -> Box:
        return self._rough[0]

    def yielded(self, box: Box) -> None:
        """A known thing has come or moved there."""
        self._restless = [area for area in self._restless if not area.box.intersection(box).area]
        self._changes = None

    def doubt(self, box: Box) -> None:
        """Sweep that place again, however it looks."""
        cells = self._cells(box)
        self._unswept[cells], self._owed = self._sweepable[cells], None

    def is_sweeping(self, now: float) -> bool:
        """Whether a small thing may lie, unmoved since the sweep began, where it has not come."""
        if now - self._wide_at < _REST or not self._unswept.any():
            return False
        return bool((self._unswept & (self._moved_at <= self._began)).any())

    def next_sweep(self, now: float) -> Box | None:
        if now - self._wide_at < _REST or not self._sweepable.any():
            return None
        if self._owed is None:
            changed = self._swept.differences(self._latest.blurred).view(np.uint8)
            is_solid = changed * cv2.blur(changed * 9, (3, 3)) >= _SOLID
            self._owed = self._unswept | (is_solid & self._sweepable)
        if not self._owed.any():
            return None
        ready = self._owed & (now - self._moved_at >= _REST)
        for area in filter(lambda one: one.is_busy(now), self._restless):
            # What has lain still there, now and then: keys may be put down beside someone at work.
            cells = self._cells(area.box.padded(_NEAR * max(self._size) / 2))
            ready[cells] &= now - self._moved_at[cells] >= LONGEST_WAIT / 2
            ready[cells] &= now - self._tile_swept_at[cells] >= LONGEST_WAIT * 2
        if (ready & self._unswept).any():  # First, or a busy tile would hold up the later ones.
            ready &= self._unswept
        for tile in self._tiles:
            rows, columns = cells = self._cells(tile)
            x, y, width, height = cv2.boundingRect(ready[cells].astype(np.uint8))
            if width:
                self._tile_swept_at[cells] = now
                return self._box(columns.start + x, rows.start + y, width, height)
        return None

    def next_patrol(self) -> Box:
        """Each part of the picture in turn, in case a change was too faint to notice."""
        parts = _tiled(self.whole, _TILE[0] / 2, _TILE[1] / 2) if self.is_large else [self.whole]
        self._patrols += 1
        return parts[self._patrols % len(parts)]

    def _listed(self) -> list[ChangedArea]:
        changed = self._searched.differences(self._latest.blurred)
        x, y, width, height = cv2.boundingRect(changed.view(np.uint8))
        if not width:
            return []
        count, labels, boxes, _ = cv2.connectedComponentsWithStats(
            cv2.dilate(changed.view(np.uint8), _TOGETHER)
        )
        changes = []
        for label in range(1, count):
            x, y, width, height = boxes[label, :4].tolist()
            cells = np.s_[y : y + height, x : x + width]
            own = changed[cells] & (labels[cells] == label)
            left, top, width, height = cv2.boundingRect(own.view(np.uint8))
            box = self._box(x + left, y + top, width, height)
            moved_at = float(self._moved_at[cells][own].max())
            if self._is_wide(box):
                self._wide_at = max(self._wide_at, moved_at)
                return [ChangedArea(self.whole, moved_at)]
            within = (area for area in self._restless if box.share_inside(area.box) > _INSIDE)
            changes.append(ChangedArea(box, moved_at, next(within, None)))
        return changes

    def _note_restless(self, change: ChangedArea, now: float) -> None:
        """Every change begins or feeds a restless area, which lasts only if the changes go on."""
        if area := change.within:
            area.searched(change.box, now)
            return
        reach = change.box.padded(_NEAR * max(self._size))
        near = [one for one in self._restless if one.box.intersection(reach).area]
        self._restless = [one for one in self._restless if one not in near]
        new = RestlessArea(change.box, now)
        area = max(near, key=lambda one: one.box.area, default=new)
        area.spread_over(change.box.union(*(one.box for one in near)))
        if area.box.area <= _MOST_RESTLESS * self.whole.area:
            self._restless.append(area)

    def _add_rough(self, box: Box) -> None:
        box = box.padded(_AROUND).clipped(*self._size) if self.is_large else self.whole
        touched = [other for other in self._rough if other.intersection(box).area]
        self._rough = [other for other in self._rough if other not in touched]
        self._rough.append(box.union(*touched))

    def _is_wide(self, box: Box) -> bool:
        return box.area >= WIDE * self.whole.area

    def _cells(self, box: Box) -> tuple[slice, slice]:
        return cells_of(box, self._size, self._moved_at)

    def _box(self, x: int, y: int, width: int, height: int) -> Box:
        rows, columns = self._moved_at.shape
        box = Box(x, y, x + width, y + height)
        return box.scaled(self._size[0] / columns, self._size[1] / rows).clipped(*self._size)


def _tiled(whole: Box, width: float, height: float) -> list[Box]:
    """Even tiles of about that size, the bottom row first: things lie on tables and floors."""
    across, down = (
        list(pairwise(np.linspace(0, side, max(1, round(side / tile)) + 1).tolist()))
        for side, tile in ((whole.width, width), (whole.height, height))
    )
    return [Box(x0, y0, x1, y1) for (y0, y1), (x0, x1) in product(reversed(down), across)]
