"""Running SAM 2.1-tiny: a picture is encoded once, and then each prompt gives four masks."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from showtell.core.arrays import Array, Arrays, Pixels
from showtell.core.box import Box
from showtell.core.threads import loaded_once
from showtell.models.devices import chosen_device
from showtell.models.session import Session
from showtell.models.weights import SAM, converted, model_folder

PICTURE_SIDE, CROP_SIDE = SIDES = 512, 256
"""It was trained at 1024. A whole picture needs 512 for its small things; a crop needs less."""

_PADDING, _OFF, _ON, _TOP_LEFT, _BOTTOM_RIGHT = range(5)


def fourier(places: Array, frequencies: Array) -> Array:
    """The position embedding of (n, 2) places, given as shares of the width and height."""
    angles = 2 * np.pi * (2 * places - 1) @ frequencies
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1).astype(np.float32)


class Sam:
    """The network, ready to run. Threads may share it."""

    def __init__(self, folder: Path | None, device: str, int8: bool) -> None:
        arrays = converted(SAM, folder, int8)
        large = f"encoder {PICTURE_SIDE}"  # Each run of it takes over 100 MB.
        self._session = loaded_once(
            lambda graph: Session(
                lambda: arrays[graph], device, is_large=graph == large, is_occasional=True
            )
        )
        self._frequencies, self._labels = arrays["frequencies"], arrays["labels"]

    def load(self, side: int) -> None:
        """What `encode` and `masks` would otherwise load when first used at that side."""
        for half in "encoder", "decoder":
            self._session(f"{half} {side}")

    def encode(self, pixels: Pixels, side: int) -> Arrays:
        """The picture is stretched to a square of one of the `SIDES`, as in training."""
        method = cv2.INTER_AREA if min(pixels.shape[:2]) > side else cv2.INTER_LINEAR
        square = cv2.resize(pixels, (side, side), interpolation=method)
        return self._session(f"encoder {side}").run(pixels=square[None])

    def masks(
        self,
        encoded: Arrays,
        on: Sequence[tuple[float, float]] = (),
        off: Sequence[tuple[float, float]] = (),
        box: Box | None = None,
    ) -> tuple[Array, Array]:
        """Points and box are shares of the picture's width and height.

        Returns:
            (4, side / 4, side / 4) logits over the picture: its one answer, then a whole, a detail
            and a part. And (4,), the IoU that it expects of each.
        """
        corners = [box[:2], box[2:]] if box else []
        labels = [_ON] * len(on) + [_OFF] * len(off) + [_TOP_LEFT, _BOTTOM_RIGHT] * bool(box)
        tokens = fourier(np.array([*on, *off, *corners]), self._frequencies) + self._labels[labels]
        prompt = np.concatenate([tokens, self._labels[[_PADDING]]])
        side = 4 * encoded["fine"].shape[1]
        answer = self._session(f"decoder {side}").run(**encoded, prompt=prompt[None])
        return answer["logits"], answer["quality"][0]


def load_sam(folder: Path | None = None) -> Sam:
    """From the same folder as the backbone, else from the hub (once)."""
    return _load(model_folder(folder), chosen_device())


@functools.partial(loaded_once, most=1)
def _load(folder: Path | None, device: str) -> Sam:
    return Sam(folder, device, int8=device == "cpu")
