"""Things placed in rooms, with their true boxes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np

from showtell.demo import backdrops
from showtell.demo.solids import Array, Pose
from showtell.demo.things import CACTUS, CAN, DUCK, MUG, Prop

FRAMES_PER_SECOND = 20


@dataclass
class Scene:
    """A picture, (height, width, 3) uint8 RGB, with the name and box of each thing in it."""

    pixels: Array = field(repr=False)
    boxes: list[tuple[str, tuple[int, int, int, int]]] = field(default_factory=list)

    def place(
        self,
        thing: Prop,
        x: float,
        y: float,
        size: int = 180,
        pose: Pose = Pose(),  # noqa: B008 (immutable)
        *,
        standing: bool = False,
    ) -> Scene:
        """Draw a thing and its shadow with its centre at x, y, or its foot if `standing`."""
        sprite = thing.sprite(size, pose)
        height, width = sprite.shape[:2]
        left, top = round(x - width / 2), round(y - (height if standing else height / 2))
        layer = self._moved(sprite, left, top)
        shadow = self._moved(sprite[..., 3], left + size // 12, top + size // 40)
        shadow = cv2.blur(cv2.blur(shadow, (size // 8,) * 2), (size // 8,) * 2)
        light = cv2.multiply(255 - shadow // 3, 255 - layer[..., 3], scale=1 / 255)
        behind = cv2.multiply(self.pixels, cv2.cvtColor(light, cv2.COLOR_GRAY2RGB), scale=1 / 255)
        self.pixels = cv2.add(behind, cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB))
        left, top, width, height = cv2.boundingRect(layer[..., 3] // 128)
        self.boxes.append((thing.name, (left, top, left + width, top + height)))
        return self

    def _moved(self, sprite: Array, left: int, top: int) -> Array:
        """The sprite on an empty sheet as large as the scene, cut off at its edges."""
        shift = np.array([[1.0, 0, left], [0, 1, top]])
        return cv2.warpAffine(sprite, shift, self.pixels.shape[1::-1], flags=cv2.INTER_NEAREST)


def wave(thing: Prop, frames: int = 40) -> Iterator[Scene]:
    """640x480 frames of a thing that swings and turns before a still camera in the study."""
    room = backdrops.study()
    for angle in np.linspace(0, 2 * np.pi, frames, endpoint=False):
        x, y = 320 + 130 * np.sin(angle), 250 + 45 * np.sin(2 * angle + 0.6)
        pose = Pose(-60 * np.sin(angle), 16 + 10 * np.cos(angle), 14 * np.sin(2 * angle))
        yield Scene(room).place(thing, x, y, 190, pose)


def shelf() -> Scene:
    """Another room, 960x600, with the mug, two ducks, the can and the cactus."""
    scene = Scene(backdrops.shelves(960, 600))
    upper, lower = (600 * share for share in backdrops.SHELVES)
    for thing, x, y, size, turn in (
        (DUCK, 190, upper, 150, -25),
        (CACTUS, 480, upper, 170, 10),
        (CAN, 760, upper, 160, 15),
        (MUG, 310, lower, 160, -20),
        (DUCK, 660, lower, 165, 205),
    ):
        scene.place(thing, x, y, size, Pose(turn, tip=10), standing=True)
    return scene


def write_clip(path: Path, scenes: Iterable[Scene]) -> Path:
    """Save one or more scenes of one even size as an H.264 video, and return its path."""
    rest = iter(scenes)
    first = next(rest)
    with av.open(str(path.resolve()), "w") as video:
        # One thread, because x264's output depends on their number.
        options = {"crf": "18", "preset": "veryfast", "threads": "1"}
        stream = video.add_stream("libx264", FRAMES_PER_SECOND, options)
        stream.codec_context.height, stream.codec_context.width = first.pixels.shape[:2]
        for scene in chain([first], rest):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(scene.pixels, format="rgb24")))
        video.mux(stream.encode())
    return path
