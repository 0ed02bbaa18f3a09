"""Where the eye is drawn in a lesson: to what moves, or to what stands out in the middle."""

from __future__ import annotations

import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.vision.regions import dilated, rim
from showtell.vision.segmentation import likeness

STILL_SPEED = 0.004  # diagonals a second: sensor noise and compression stay under it
BRISK_QUANTILE = 0.98  # a frame's fastest few patches set what counts as moving in it
FEW = 3
UNRELATED = 0.45  # cosine that patches of different things reach by chance
CLEAR_MARGIN = 0.15
CENTRE_SPREAD = 0.25  # of the picture's side
BORDER_NEAREST = 6  # a thing may touch the border with a few patches and still stand out


def brisk(speed: Array) -> float:
    """The speed of a frame's fastest few patches."""
    return float(np.quantile(speed, BRISK_QUANTILE))


def anything_moves(speeds: list[Array]) -> bool:
    """Whether a few patches move in a few of the frames."""
    moved = [np.count_nonzero(speed > 3 * STILL_SPEED) >= FEW for speed in speeds]
    return int(np.count_nonzero(moved)) >= min(FEW, len(speeds))


def moving(speed: Array, allowed: Mask) -> Array:
    """From 0 to 1 for each patch, given its speed."""
    full = max(brisk(speed * allowed) / 2, STILL_SPEED)
    return np.asarray(np.clip((speed - STILL_SPEED) / full, 0, 1))


def nearness(rows: int, columns: int, spread: float) -> Array:
    """A Gaussian that is 1 in the middle. `spread` is a share of the picture's sides."""
    across, down = ((np.arange(count) + 0.5) / count - 0.5 for count in (columns, rows))
    return np.asarray(np.exp(-(down[:, None] ** 2 + across**2) / (2 * spread**2)))


def standing_out(patches: Array) -> Array:
    """From 0 to 1 for each patch: unlike anything at the picture's border, and near the middle."""
    rows, columns = patches.shape[:2]
    unlike = 1 - likeness(patches, patches[rim(rows, columns)], BORDER_NEAREST)
    drawn = (unlike * nearness(rows, columns, CENTRE_SPREAD)) ** 2
    return np.asarray(np.clip(drawn / max(0.6 * brisk(drawn), 1e-6), 0, 1))


def resembling(frames: list[Array], things: dict[int, Mask]) -> list[Array]:
    """From 0 to 1 for each patch of each frame: like the thing marked in some of them.

    Frames are taken outwards from those, and each adds what it found, so a turn is followed.
    """
    on = np.concatenate([frames[index][thing] for index, thing in things.items()])
    off = np.concatenate([frames[index][~dilated(thing)] for index, thing in things.items()])
    found = {index: thing.astype(np.float32) for index, thing in things.items()}
    rest = [index for index in range(len(frames)) if index not in things]
    for index in sorted(rest, key=lambda index: min(abs(index - start) for start in things)):
        like = likeness(frames[index], on)
        margin = like - np.maximum(likeness(frames[index], off), UNRELATED)
        found[index] = np.clip(margin / CLEAR_MARGIN, 0, 1)
        on = np.concatenate([on, frames[index][margin > CLEAR_MARGIN]])
    return [found[index] for index in range(len(frames))]
