"""One region, followed by optical flow from the key frame in which the engine saw it.

Median flow (Kalal, Mikolajczyk and Matas, "Forward-Backward Error", 2010). Unlike the paper, the
points lie on the thing's mask, and all that come back are kept, not the better half: a still
background always comes back best, and would hold the box while the thing moves away.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.finding.mean_shift import ColourModel
from showtell.vision.resize import resize
from showtell.vision.thumbnail import LOOK_SIDE, Thumbnail, correlation, template_of

_POINTS = 20
_FEWEST_POINTS = 4
_WINDOW = (11, 11)
_LEVELS = 3
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
_ROUND_TRIP = 1.0
"""Pixels of the thumbnail by which a point, followed there and back, may miss its start."""
_MOST_GROWTH = 1.1


def points_on(mask: Mask | None) -> Array:
    """(n, 2) places to follow, as shares of a box's width and height."""
    steps = (np.arange(9) + 0.5) / 9
    grid = np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2)
    points = grid[np.hypot(*(grid - 0.5).T) < 0.4]  # A box's corners are seldom on the thing.
    if mask is not None:
        columns, rows = (grid * mask.shape[::-1]).astype(int).T
        if mask[rows, columns].sum() >= 2 * _FEWEST_POINTS:
            points = grid[mask[rows, columns]]
    return np.asarray(points[np.linspace(0, len(points) - 1, min(_POINTS, len(points)), dtype=int)])


def moved_boxes(
    before: Thumbnail,
    after: Thumbnail,
    boxes: Sequence[Box],
    points: Sequence[Array],
    is_calm: bool,
) -> list[Box | None]:
    """Where each box went; None where too few of its points could be followed.

    While no look has changed quickly, few points go astray, and the way back is not checked.
    """
    if not boxes:
        return []
    placed = [
        box[:2] + own * (box.width, box.height) for box, own in zip(boxes, points, strict=True)
    ]
    starts = (np.concatenate(placed) * before.scale - 0.5).astype(np.float32)
    ends, good = _follow(before, after, starts)
    if not is_calm:
        returns, came = _follow(after, before, ends)
        good &= came & (np.hypot(*(returns - starts).T) < _ROUND_TRIP)
    moves = (ends - starts) / before.scale
    splits = np.cumsum([len(own) for own in points])[:-1]
    return [
        _moved(box, start[kept], move[kept])
        for box, start, move, kept in zip(
            boxes, placed, np.split(moves, splits), np.split(good, splits), strict=True
        )
    ]


def _follow(before: Thumbnail, after: Thumbnail, starts: Array) -> tuple[Array, Mask]:
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before.grey, after.grey, starts, starts.copy(), None, None, _WINDOW, _LEVELS, _STOP
    )
    return ends, found.ravel() > 0


def _moved(box: Box, starts: Array, moves: Array) -> Box | None:
    if len(starts) < _FEWEST_POINTS:
        return None
    # Each point is paired with one far from it, since near pairs say little about growth.
    half = len(starts) // 2
    spans = starts[half : 2 * half] - starts[:half]
    later_spans = spans + moves[half : 2 * half] - moves[:half]
    growth = _median(np.hypot(*later_spans.T) / np.hypot(*spans.T))
    growth = min(max(growth, 1 / _MOST_GROWTH), _MOST_GROWTH)
    across, down = map(_median, (moves - (growth - 1) * (starts - box.centre)).T)
    return box.moved(across, down).grown(growth)


def _median(values: Array) -> float:
    """Of a few numbers, for which NumPy's own takes ten times as long."""
    ranked = sorted(values.tolist())
    return float(ranked[len(ranked) // 2] + ranked[(len(ranked) - 1) // 2]) / 2


_LATELY = 0.2
"""Seconds: long enough for a hand to cover a thing, too short for a walk round it to show."""
_SURE = 0.98
_STEADY = 0.95
_STIRRED = 0.85
_LOST = 0.55
"""Likenesses to the look of a moment ago. The lowest also holds for the key frame's look."""
_UNCHANGED = 0.86
"""The likeness to the key frame's look over which a new crop would only say the same."""
_TURNED = 0.8
"""The likeness to the key frame's look under which the flow may be sliding off the thing."""
_UNMOVED = 0.7
"""The IoU with its first box over which a thing that dwindles is being covered, not turned away."""
_JUMP = 4, 0.08
"""Levels, plus a share of its own level, by which a look's cell may change between two frames."""
_DRIFT = 12, 0.2
"""The same since the key frame, over which the light and the point of view change too."""
_STAYED = 0.98
"""The IoU with its last box over which a thing is too still for motion to explain a jump."""
_REPLACED = 0.5
"""The share of a thing's own cells that change by more when it may be gone."""
_LEAST_IN_VIEW = 0.3
_AT_EDGE = 0.1
"""Of its own side: a box this near the picture's edge may hold only a part of the thing."""


class Tracklet:
    """Where a detection has got to, and how far that can be trusted.

    With a `colours` it holds on to a thing that turns. Without one it is lost as soon as the thing
    no longer looks as it did in the key frame.

    Attributes:
        box: it may reach beyond the picture.
        stirred: its look has changed quickly or wholly, so it may be another thing by now.
        is_steady: it looks as it did a moment ago.
        seen_at: the time of the frame in which the engine saw it.
        is_unchanged: it has looked much as it did then ever since, and no more has come into view.
        lost_at: when it could no longer be followed, if that has happened.
    """

    def __init__(
        self, detection: Detection, thumbnail: Thumbnail, colours: ColourModel | None = None
    ) -> None:
        self.detection = detection
        self._colours_of_thing = colours
        self.box = detection.box
        self.stirred = self.is_steady = self._has_moved = False
        self.lost_at: float | None = None
        self.seen_at, self.is_unchanged = thumbnail.time, True
        self._gaps = _gaps_to_edges(self.box, thumbnail.size)
        self.points = points_on(detection.mask)
        self._first_look = self._last_look = thumbnail.look(self.box)
        self._first_template = template_of(self._first_look)
        self._own_cells = own_cells(detection.mask)
        self._jump, self._drift = (
            (levels + share * self._first_look).astype(np.uint8)
            for levels, share in (_JUMP, _DRIFT)
        )
        self._templates = deque([(thumbnail.time, self._first_template)])

    def in_view(self, size: tuple[int, int]) -> Detection | None:
        """`clipped`, unless too little of it is left in the picture."""
        found = self.clipped(size)
        is_left = found.box.area and found.box.area >= _LEAST_IN_VIEW * self.box.area
        return found if is_left else None

    def clipped(self, size: tuple[int, int]) -> Detection:
        """The detection where it is now, with box and mask cut off at the picture's edge."""
        box, mask = self.box.clipped(*size), self.detection.mask
        if mask is not None and box.area and box != self.box:
            part = box.moved(-self.box.x0, -self.box.y0)
            part = part.scaled(mask.shape[1] / self.box.width, mask.shape[0] / self.box.height)
            left, top = int(part.x0), int(part.y0)
            mask = mask[top : max(top + 1, round(part.y1)), left : max(left + 1, round(part.x1))]
        return replace(self.detection, box=box, mask=mask)

    def move(self, box: Box | None, thumbnail: Thumbnail) -> None:
        """Go to where the flow says, if the thing's look bears that out."""
        while len(self._templates) > 1 and self._templates[1][0] <= thumbnail.time - _LATELY:
            self._templates.popleft()
        box = box or self.box
        template = template_of(look := thumbnail.look(box))
        lately = correlation(template, self._templates[0][1])
        self.is_steady = lately >= _STEADY
        if lately < _SURE:
            # Staying put is the other guess, or whoever walks past would take the box along.
            unmoved = template_of(stayed := thumbnail.look(self.box))
            if (if_unmoved := correlation(unmoved, self._templates[0][1])) > lately:
                box, look, template, lately = self.box, stayed, unmoved, if_unmoved
        at_first = correlation(template, self._first_template)
        is_lost = min(lately, at_first) < _LOST
        is_replaced = self._is_replaced(look, has_stayed=box.iou(self.box) > _STAYED)
        self.stirred |= is_lost or lately < _STIRRED or is_replaced
        gaps = zip(self._gaps, _gaps_to_edges(box, thumbnail.size), strict=True)
        has_entered = any(first < _AT_EDGE < now - first for first, now in gaps)
        self.is_unchanged &= not (self.stirred or has_entered) and at_first > _UNCHANGED
        is_adrift = is_lost or (self.stirred and at_first < _TURNED)
        if is_adrift and (placed := self._turned(box, template, thumbnail)):
            box, template, is_lost = placed, thumbnail.template(placed), False
        if thumbnail.follows_gap and not self.is_unchanged:
            self.lost_at = -math.inf  # It may have gone long ago, so its box must not stay up.
        elif is_lost:
            self.lost_at = thumbnail.time
        else:
            self.box = box
            self._has_moved |= box.iou(self.detection.box) < _UNMOVED
            self._templates.append((thumbnail.time, template))

    def _is_replaced(self, look: Pixels, has_stayed: bool) -> bool:
        """A bright neighbour in the box keeps the correlation up, so here each cell has a vote."""
        differs = cv2.absdiff(look, self._first_look) > self._drift
        if has_stayed:
            differs |= cv2.absdiff(look, self._last_look) > self._jump
        self._last_look = look
        votes = (differs[..., 0] | differs[..., 1] | differs[..., 2])[self._own_cells]
        return bool(np.count_nonzero(votes) > _REPLACED * len(votes))

    def _turned(self, box: Box, template: Array, thumbnail: Thumbnail) -> Box | None:
        """Where it is, if it has only turned: its look changes by degrees, and its colours stay."""
        is_sudden = correlation(template, self._templates[-1][1]) < _LOST
        if self._colours_of_thing is None or is_sudden:
            return None
        return self._colours_of_thing.place(box, thumbnail, whole=not self._has_moved)


def own_cells(mask: Mask | None) -> Mask:
    """Which cells of a thing's look are on it. Without a mask, those that are not in a corner."""
    if mask is None:
        steps = (np.arange(LOOK_SIDE) + 0.5) / LOOK_SIDE - 0.5
        return np.asarray(np.hypot(steps, steps[:, None]) < 0.5)
    share = resize(mask.astype(np.float32), LOOK_SIDE, LOOK_SIDE)
    return np.asarray(share >= min(0.5, share.max()))


def _gaps_to_edges(box: Box, size: tuple[int, int]) -> tuple[float, ...]:
    """Left, top, right and bottom, in the box's own widths and heights."""
    width, height = max(box.width, 1), max(box.height, 1)
    return box.x0 / width, box.y0 / height, (size[0] - box.x1) / width, (size[1] - box.y1) / height


def carry(tracklets: Sequence[Tracklet], before: Thumbnail, after: Thumbnail) -> None:
    """Move on all that are not lost."""
    held = [tracklet for tracklet in tracklets if tracklet.lost_at is None]
    is_calm = all(tracklet.is_steady for tracklet in held)
    boxes = moved_boxes(before, after, [t.box for t in held], [t.points for t in held], is_calm)
    for tracklet, box in zip(held, boxes, strict=True):
        tracklet.move(box, after)
