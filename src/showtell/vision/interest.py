"""Where the eye is drawn in a lesson: to what moves, or to what stands out in the middle."""

from __future__ import annotations

import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.vision.regions import box_round, dilated, rim
from showtell.vision.segmentation import likeness

STILL_SPEED = 0.004  # diagonals a second: sensor noise and compression stay under it
BRISK_QUANTILE = 0.98  # a frame's fastest few patches set what counts as moving in it
FEW = 3
PHOTOS_COMPARED = 6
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


def nearness(
    rows: int, columns: int, spread: float, middle: tuple[float, float] = (0.5, 0.5)
) -> Array:
    """A Gaussian that is 1 at `middle`. That and `spread` are shares of the picture's sides."""
    across = (np.arange(columns) + 0.5) / columns - middle[0]
    down = (np.arange(rows) + 0.5) / rows - middle[1]
    return np.asarray(np.exp(-(down[:, None] ** 2 + across**2) / (2 * spread**2)))


def standing_out(patches: Array, middle: tuple[float, float] = (0.5, 0.5)) -> Array:
    """From 0 to 1 for each patch: unlike anything at the picture's border, and near the middle.

    Args:
        middle: where the eye rests, as shares of the width and height.
    """
    rows, columns = patches.shape[:2]
    unlike = 1 - likeness(patches, patches[rim(rows, columns)], BORDER_NEAREST)
    near = nearness(rows, columns, CENTRE_SPREAD, middle)
    return _stretched((unlike * near) ** 2)


def round_spot(patches: Array, spot: Mask) -> Array:
    """From 0 to 1 for each patch: it stands out near a spot, and is somewhat like what is there."""
    x, y = box_round(spot).centre
    standing = standing_out(patches, (x / spot.shape[1], y / spot.shape[0]))
    return _stretched(standing * np.maximum(likeness(patches, patches[dilated(spot)]), 0))


def in_common(photos: list[Array], standing: list[Array]) -> list[Array]:
    """What stands out in each photo, less what does not stand out in the others too."""
    if len(photos) < 2:
        return standing
    subjects = [patches[drawn > 0.25] for patches, drawn in zip(photos, standing, strict=True)]
    common = []
    for index, (patches, drawn) in enumerate(zip(photos, standing, strict=True)):
        others = (subjects[index + 1 :] + subjects[:index])[:PHOTOS_COMPARED]
        recurs = np.mean([likeness(patches, subject, 1) for subject in others], axis=0)
        common.append(_stretched(drawn * np.maximum(recurs, 0) ** 3))
    return common


def resembling(frames: list[Array], start: int, thing: Mask) -> list[Array]:
    """From 0 to 1 for each patch of each frame: like the thing marked in one of them.

    Frames are taken outwards from that one, and each adds what it found, so a turn is followed.
    """
    on, off = frames[start][thing], frames[start][~dilated(thing)]
    found = {start: thing.astype(np.float32)}
    for index in sorted(range(len(frames)), key=lambda index: abs(index - start))[1:]:
        like = likeness(frames[index], on)
        margin = like - np.maximum(likeness(frames[index], off), UNRELATED)
        found[index] = np.clip(margin / CLEAR_MARGIN, 0, 1)
        on = np.concatenate([on, frames[index][margin > CLEAR_MARGIN]])
    return [found[index] for index in range(len(frames))]


def _stretched(interest: Array) -> Array:
    return np.asarray(np.clip(interest / max(0.6 * brisk(interest), 1e-6), 0, 1))
