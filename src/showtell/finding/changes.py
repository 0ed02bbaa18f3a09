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
from showtell.vision.thumbnail import NOISE, Thumbnail, cells_of

_MOST_RELIT = 1.5
"""Times more or less light, beyond which things may show that did not before."""
_SHADING = 15, 15
"""Cells over which a change that is even is one of the light."""
_TOGETHER = np.ones((7, 7), np.uint8)
"""Changes that lie within this of each other are one."""
WIDE = 0.5
"""The share of the picture from which a change may be the camera's own motion."""
_PATIENCE = 8.0
"""An area that has changed in vain for so many seconds waits one more between searches."""
_FIRST_WAIT, _LONGEST_WAIT = 0.001, 8.0
_FLICKER = 1.2
"""Seconds between changes that still count as all the time, as a clock's digits do."""
_CALMING = 10.0
"""Seconds without a change, in which an area's wait falls to a third."""
_SETTLED = 0.25
"""Of its wait: a restless area that has been still for this long is searched at once."""
_REST = 0.5
"""Seconds for which a place must be still before it is swept."""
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
    due_at: float
    is_restless: bool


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
        self._searched_at = np.full(shape, first.time)
        self._waits = np.zeros(shape)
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
        steps = cv2.absdiff(thumbnail.blurred, self._latest.blurred)
        self._moved_at[_is_marked(steps)] = thumbnail.time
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
        return [change for change in self._changes if change.due_at <= now]

    def searched(
        self, area: Box | None, now: float, is_thorough: bool, close: Sequence[Box] = ()
    ) -> None:
        """Those parts of the latest frame are being searched, for all that is `due`."""
        for change in self.due(now):
            self._wait_longer(change, now)
            if not change.is_restless:
                self._add_rough(change.box)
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
        """A known thing has come, gone or moved there."""
        self._waits[self._cells(box.grown(3))], self._changes = 0, None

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
            changed = self._swept.differences(self._latest.blurred)
            self._owed = self._unswept | (changed & self._sweepable)
        if not self._owed.any():
            return None
        ready = self._owed & (now - self._moved_at >= np.maximum(self._waits, _REST))
        for tile in self._tiles:
            rows, columns = cells = self._cells(tile)
            x, y, width, height = cv2.boundingRect(ready[cells].astype(np.uint8))
            if width:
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
            box, waits = self._box(x + left, y + top, width, height), self._waits[cells][own]
            moved_at = float(self._moved_at[cells][own].max())
            if self._is_wide(box):
                self._wide_at = max(self._wide_at, moved_at)
                return [ChangedArea(self.whole, moved_at, -math.inf, False)]
            due_at = (self._searched_at[cells][own] + waits).min()
            due_at = min(due_at, moved_at + _SETTLED * waits.max())
            changes.append(
                ChangedArea(box, moved_at, float(due_at), bool(np.median(waits) > _REST))
            )
        return changes

    def _wait_longer(self, change: ChangedArea, now: float) -> None:
        """Unless its area has `yielded` by the next time."""
        if self._is_wide(change.box):
            self._waits[:] = 0
            return
        cells = self._cells(change.box)
        waits, since = self._waits[cells], now - self._searched_at[cells]
        busy = np.minimum(since, waits + _FLICKER)
        waits = waits * np.exp((busy - since) / _CALMING) + busy * (waits > 0) / _PATIENCE
        self._waits[cells] = np.clip(waits, _FIRST_WAIT, _LONGEST_WAIT)
        self._searched_at[cells] = now

    def _add_rough(self, box: Box) -> None:
        box = box.padded(_AROUND).clipped(*self._size) if self.is_large else self.whole
        touched = [other for other in self._rough if other.intersection(box).area]
        self._rough = [other for other in self._rough if other not in touched]
        self._rough.append(box.union(*touched))

    def _is_wide(self, box: Box) -> bool:
        return box.area >= WIDE * self.whole.area

    def _cells(self, box: Box) -> tuple[slice, slice]:
        return cells_of(box, self._size, self._waits)

    def _box(self, x: int, y: int, width: int, height: int) -> Box:
        rows, columns = self._waits.shape
        box = Box(x, y, x + width, y + height)
        return box.scaled(self._size[0] / columns, self._size[1] / rows).clipped(*self._size)


def _tiled(whole: Box, width: float, height: float) -> list[Box]:
    """Even tiles of about that size, the bottom row first: things lie on tables and floors."""
    across, down = (
        list(pairwise(np.linspace(0, side, max(1, round(side / tile)) + 1).tolist()))
        for side, tile in ((whole.width, width), (whole.height, height))
    )
    return [Box(x0, y0, x1, y1) for (y0, y1), (x0, x1) in product(reversed(down), across)]
