"""What finding returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from showtell.core.box import Box

if TYPE_CHECKING:
    from showtell.core.arrays import Array, Mask


DEFAULT_THRESHOLD = 0.5
"""Every engine scales its score so that this separates "it is" from "it is not"."""


@dataclass(frozen=True)
class Detection:
    """One known object in one picture.

    Attributes:
        score: from 0 to 1.
        mask: true on the object. It spans exactly `box`, at any resolution, so it follows the
            box when that is moved or scaled. None when the engine gives only boxes.
        track: in a video, a number from 1 that stays with the thing. None in a picture.
        shortfall: for a weak guess, why it fell short and what to teach, if the engine can tell.
        embedding: (d,) floats, close to those of the same thing, if the engine has them at hand.
        is_denied: a person has said of this very sight that it is not that object.
        coasting: the tracker has just lost it, so the box is only where it last was.
        position: with depth, x, y, z in metres from the camera: right, down and forward. It is
            the thing's middle, level with its outline. None where the depth is unknown.
        size: with `position`, its extent along x, y and z, as if its back mirrored its front.
    """

    name: str
    score: float
    box: Box
    mask: Mask | None = field(default=None, repr=False, compare=False)
    track: int | None = None
    shortfall: str | None = field(default=None, repr=False, compare=False)
    embedding: Array | None = field(default=None, repr=False, compare=False)
    coasting: bool = field(default=False, repr=False, compare=False)
    position: tuple[float, float, float] | None = field(default=None, repr=False, compare=False)
    size: tuple[float, float, float] | None = field(default=None, repr=False, compare=False)
    is_denied: bool = field(default=False, repr=False, compare=False)

    def mask_in(self, size: tuple[int, int]) -> Mask:
        """The mask in a whole picture of that width and height; the filled box if there is none.

        `size` is that of the picture to which `box` refers. The answer is (height, width).
        """
        import numpy as np

        box = self.box
        across, down = np.arange(size[0]) + 0.5, np.arange(size[1]) + 0.5
        columns = np.flatnonzero((box.x0 <= across) & (across < box.x1))
        rows = np.flatnonzero((box.y0 <= down) & (down < box.y1))
        own = np.ones((1, 1), bool) if self.mask is None else self.mask
        own_rows = ((down[rows] - box.y0) / box.height * own.shape[0]).astype(int)
        own_columns = ((across[columns] - box.x0) / box.width * own.shape[1]).astype(int)
        whole = np.zeros((size[1], size[0]), bool)
        # Rounding can put the last pixel's centre on the far edge.
        whole[np.ix_(rows, columns)] = own.take(own_rows, 0, mode="clip").take(
            own_columns, 1, mode="clip"
        )
        return whole
