"""What moves in a clip, apart from the camera itself: optical flow, and the frame difference."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.footage import Moment
from showtell.vision.resize import resize

WORKING_SIDE = 256  # flow is only read per patch, and 32 patches span a picture
GAP_SECONDS = 0.1  # long enough for a slow turn to show, short enough to follow a fast wave
JITTER = 0.15  # pixels of flow that sensor noise alone gives
SAMPLE_STEP = 6
CAMERA_TOLERANCE = 0.7  # pixels of flow that still count as the camera's own
SCENE_SHARE = 0.15  # of the picture: less than this moving together is an arm, not the room
NOISE = 1.5  # grey levels by which a still scene changes between frames, or more in dim light
CHANGE_REACH = 13  # pixels: a plain thing changes only at its edges
TEXTURE_FLOOR = 1.5  # grey levels a pixel: flow on anything flatter is a guess


@dataclass(frozen=True, eq=False)
class Motion:
    """Speeds, in picture diagonals a second.

    Attributes:
        own: (height, width) of a small copy of the frame: what is left without the camera's.
        camera: how fast the scene as a whole slides.
    """

    own: Array
    camera: float


def motion_at(moment: Moment) -> Motion:
    """The lesser of the motions to a frame before and a frame after, which leaves out ghosts."""
    height, width = moment.frame.pixels.shape[:2]
    factor = WORKING_SIDE / max(height, width)
    size = max(32, round(width * factor)), max(32, round(height * factor))
    motions = []
    for side in (moment.preceding, moment.following):
        if side:
            other = min(side, key=lambda f: abs(abs(f.time - moment.frame.time) - GAP_SECONDS))
            seconds = abs(other.time - moment.frame.time) or GAP_SECONDS
            # Both go through the same resizing, or its differences would read as change.
            here = resize(moment.frame.pixels, other.pixels.shape[1], other.pixels.shape[0])
            motions.append(_between(_grey(here, size), _grey(other.pixels, size), seconds))
    if not motions:
        return Motion(np.zeros(size[::-1], np.float32), 0.0)
    return Motion(np.min([m.own for m in motions], axis=0), min(m.camera for m in motions))


def textured(pixels: Pixels, width: int, height: int) -> Mask:
    """Where a copy of that size has detail. Flow elsewhere is a shadow's, or a lamp's flicker."""
    grey = _grey(pixels, (width, height)).astype(np.float32)
    return _has_detail(grey - cv2.blur(grey, (CHANGE_REACH, CHANGE_REACH)))


def _has_detail(grey: Array) -> Mask:
    slope = np.hypot(*np.gradient(grey.astype(np.float32)))
    return np.asarray(cv2.blur(slope, (7, 7)) > TEXTURE_FLOOR)


def _grey(pixels: Pixels, size: tuple[int, int]) -> Array:
    return cv2.cvtColor(resize(pixels, *size), cv2.COLOR_RGB2GRAY)


def _between(here: Array, there: Array, seconds: float) -> Motion:
    height, width = here.shape
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow = estimator.calc(here, there, np.zeros((height, width, 2), np.float32))
    grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    camera = _camera_flow(here, grid, flow)
    # Flow on a bare wall is a guess, so it counts only where the picture really changed.
    steadied = cv2.remap(
        there, grid + camera, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    difference = here.astype(np.float32) - steadied
    change = cv2.blur(np.abs(difference - np.median(difference)), (CHANGE_REACH, CHANGE_REACH))
    changed = np.clip(change / max(NOISE, 1.5 * float(np.quantile(change, 0.3))) - 1, 0, 1)
    per_second = 1 / (seconds * float(np.hypot(width, height)))
    own = np.maximum(np.linalg.norm(flow - camera, axis=2) - JITTER, 0) * changed
    slide = max(float(np.median(np.linalg.norm(camera, axis=2))) - JITTER, 0)
    return Motion(own * per_second, slide * per_second)


def _camera_flow(grey: Array, grid: Array, flow: Array) -> Array:
    """The affine flow that the picture's outer, textured parts agree on; none if they do not."""
    height, width = grey.shape
    usable = _has_detail(grey)
    usable[height // 4 : -height // 4, width // 4 : -width // 4] = False
    sampled = np.s_[SAMPLE_STEP // 2 :: SAMPLE_STEP, SAMPLE_STEP // 2 :: SAMPLE_STEP]
    starts, moves = grid[sampled][usable[sampled]], flow[sampled][usable[sampled]]
    needed = SCENE_SHARE * usable[sampled].size
    if len(starts) >= needed:
        affine, agree = cv2.estimateAffine2D(
            starts, starts + moves, ransacReprojThreshold=CAMERA_TOLERANCE
        )
        if affine is not None and agree.sum() >= needed:
            return np.asarray(cv2.transform(grid, affine) - grid)
    return np.zeros_like(flow)


def frame_difference(moment: Moment, width: int, height: int) -> Array:
    """(height, width) uint8: by how many levels each pixel's most changed channel changed.

    It is the lesser of the changes to the farthest neighbours before and after, since either one
    alone also shows where the thing is in that neighbour. A photo has no change.
    """
    here = resize(moment.frame.pixels, width, height)
    changes = [
        cv2.absdiff(here, resize(other.pixels, width, height)).max(axis=2)
        for other in moment.preceding[:1] + moment.following[-1:]
    ]
    return np.asarray(np.min(changes, axis=0)) if changes else np.zeros((height, width), np.uint8)
