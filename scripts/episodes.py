"""Episodes to fit on: teach a few things, real or rendered, then seek them among others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from scripts.adapter.camera import BLOCK, filmed
from scripts.adapter.designs import furred, invented, packaged
from scripts.adapter.dice import Dice
from scripts.adapter.paints import Painter
from scripts.adapter.renderer import Renderer
from scripts.adapter.sprites import BACKDROP, stacked
from scripts.packets import Packets
from scripts.pool import CutOut, cut_outs, people, surfaces
from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.box import Box
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame
from showtell.core.job import SILENT
from showtell.engines.patches.detector import PatchDetector
from showtell.engines.patches.engine import PatchesEngine
from showtell.engines.protocol import Encoding
from showtell.sources.pictures import read_picture
from showtell.vision.regions import box_round
from showtell.vision.resize import resize

WIDTH, HEIGHT = 644, 476  # whole patches
EPISODES = 90
TAUGHT, SCENES = 5, 10  # in one episode
STRANGER = -1
KINDS = {  # and the share of each: photographed, then rendered
    "carton": 0.25,
    "shoes": 0.08,
    "hat": 0.07,
    "glass": 0.04,
    "plastic": 0.04,
    "metal": 0.04,
    "produce": 0.04,
    "invented": 0.24,
    "packaged": 0.16,
    "furred": 0.04,
}
REAL = list(KINDS)[:-3]
VIEWS = 6  # of a rendered thing
CPU = torch.device("cpu")


@dataclass(frozen=True, eq=False)
class Specimen:
    """One thing's pictures with their alpha: those to teach from, and those to seek it in.

    Attributes:
        family: for a rendered thing, the pictures of those that were made to be taken for it.
    """

    kind: str
    identity: str
    taught: list[Array]
    sought: list[Array]
    family: Sequence[list[Array]] = ()


@dataclass(frozen=True, eq=False)
class Staged:
    """A picture, and for each thing in it its object's number and its visible mask.

    Attributes:
        unlabelled: an object of which the backdrop may show more copies.
    """

    pixels: Pixels
    things: list[tuple[int, Mask]]
    unlabelled: int | None


class Stage:
    def __init__(self, data: Path, cache: Path) -> None:
        pool = data / "pool"
        self._by_identity: dict[str, list[CutOut]] = {}
        for one in cut_outs(pool, cache, held_out=True):
            self._by_identity.setdefault(one.identity, []).append(one)
        self._rooms = sorted(pool.glob("coco/*.jpg")) + people(data)[0]
        self._surfaces = surfaces(pool)
        rooms = [read_picture(path).pixels for path in self._rooms]
        packets = Packets(pool, cache, held_out=True)
        self._designs = {
            "invented": partial(invented, Painter(rooms, packets.prints)),
            "packaged": partial(packaged, packets),
            "furred": furred,
        }
        self._renderer = Renderer(stacked(rooms, BACKDROP, CPU))

    def episode(self, number: int, engine: PatchesEngine) -> tuple[PatchDetector, Iterator[Staged]]:
        random = np.random.default_rng(number)
        taught: list[Specimen] = []
        while len(taught) < TAUGHT:
            if (one := self._specimen(random)).identity not in {other.identity for other in taught}:
                taught.append(one)
        models = [engine.fit(list(self._lesson(one, engine, random)), SILENT) for one in taught]
        scenes = (self._scene(taught, random) for _ in range(SCENES))
        return engine.detector(models, [one.identity for one in taught]), scenes

    def _specimen(self, random: np.random.Generator, kind: str | None = None) -> Specimen:
        kind = kind or random.choice(list(KINDS), p=list(KINDS.values()))
        if kind in self._designs:
            return self._rendered(kind, random)
        choices = [views for views in self._by_identity.values() if views[0].kind == kind]
        views = choices[random.integers(len(choices))]
        pictures = [
            np.dstack([views[i].pixels, views[i].mask * np.uint8(255)])
            for i in random.permutation(len(views))
        ]
        # Two photographs of a sort of fruit are of two fruits.
        half = len(pictures) // 2 if kind == "carton" else 0
        return Specimen(
            kind, views[0].identity, pictures[: half or 1], pictures[half : None if half else 1]
        )

    def _rendered(self, kind: str, random: np.random.Generator) -> Specimen:
        family = self._renderer.family(self._designs[kind](random), VIEWS, random)
        own, *others = family.permute(0, 1, 3, 4, 2).contiguous().numpy()
        taught, sought = list(own[::2]), list(own[1::2])
        return Specimen(kind, str(random.random()), taught, sought, [list(one) for one in others])

    def _lesson(
        self, specimen: Specimen, engine: PatchesEngine, random: np.random.Generator
    ) -> Iterator[Encoding]:
        count = random.choice([1, 1, 2, 3, 6])
        camera, side = random.integers(2**32), random.uniform(70, 260)
        is_staged = bool(specimen.family) or random.random() < 0.3
        is_poor = random.random() < 0.25
        for view in range(count):
            picture = specimen.taught[view % len(specimen.taught)]
            pixels, mask = picture[..., :3].copy(), picture[..., 3] > 127
            if is_staged or view >= len(specimen.taught):
                pixels = self._backdrop(np.random.default_rng(camera))
                mask = _paste(
                    pixels, _posed(picture, side, random, 0.7 * bool(view)), (320, 240), random
                )
            frame = Frame.of(_filmed(pixels, camera) if is_poor else pixels)
            shot = Shot(frame, (View(box_round(mask), mask),), (frame,) * int(count > 3))
            yield Encoding(engine.encode(shot), (0,), (Role.IS,))

    def _backdrop(self, random: np.random.Generator) -> Pixels:
        paths = self._rooms if random.random() < 0.65 else self._surfaces
        pixels = read_picture(paths[random.integers(len(paths))]).pixels
        return resize(pixels[:, :: random.choice([1, -1])], WIDTH, HEIGHT).copy()

    def _scene(self, taught: Sequence[Specimen], random: np.random.Generator) -> Staged:
        pixels, things, unlabelled = self._backdrop(random), [], None
        present = random.permutation(TAUGHT)[: random.choice([0, 1, 2, 3, 4, 5, 5])].tolist()
        real = [number for number in present if not taught[number].family]
        if real and random.random() < 0.4:  # In its own photograph a thing has no pasted edge.
            present.remove(unlabelled := real[0])
            things.append((unlabelled, _inset(pixels, taught[unlabelled].sought, random)))
        severity = random.uniform(0.1, 0.9)
        cast = [(number, taught[number].sought) for number in present]
        cast += [(STRANGER, self._stranger(taught, random)) for _ in range(random.integers(2, 6))]
        scale, last = np.exp(random.uniform(np.log(65), np.log(250))), None
        for place in random.permutation(len(cast)):
            number, pictures = cast[place]
            side = min(scale * random.lognormal(0, 0.3), 400)
            copies = random.choice([1, 2, 3, 6], p=[0.85, 0.09, 0.04, 0.02])
            posed, in_step = None, random.random() < 0.5
            for copy in range(copies):
                if posed is None or not in_step:
                    posed = _posed(pictures[random.integers(len(pictures))], side, random, severity)
                centre = random.uniform(0.1, 0.9, 2) * (WIDTH, HEIGHT)
                if last and (copy or random.random() < 0.45):
                    centre = _beside(last, box_round(posed[..., 3] > 0.5), random)
                mask = _paste(pixels, posed, centre, random)
                things = [(other, own & ~mask) for other, own in things] + [(number, mask)]
                last = box_round(mask) if mask.any() else None
        pixels = _filmed(pixels, random.integers(2**32))
        return Staged(
            pixels, [(number, mask) for number, mask in things if mask.sum() > 200], unlabelled
        )

    def _stranger(self, taught: Sequence[Specimen], random: np.random.Generator) -> list[Array]:
        """Anything else; another of a taught thing's sort; or its twin in other colours."""
        like, draw = taught[random.integers(len(taught))], random.random()
        if like.family and draw > 0.3:
            return like.family[random.integers(len(like.family))]
        if draw < 0.35 and _has_one_hue(like.sought[0]):
            return [
                _hue_turned(like.sought[0], random.choice([-1, 1]) * random.triangular(20, 30, 180))
            ]
        if draw < 0.08:
            return [_dyed(like.sought[0], random)]
        while True:
            other = self._specimen(random, like.kind if draw > 0.55 else random.choice(REAL))
            # A brand's cartons differ in small print alone, and clear glass has no look of its own.
            if not any(_twins(one, other) for one in taught):
                return other.sought
            draw = 0


def _twins(one: Specimen, other: Specimen) -> bool:
    if one.kind == other.kind == "carton":
        return one.identity.split("-")[0] == other.identity.split("-")[0]
    return one.identity == other.identity or {one.kind, other.kind} <= {"glass", "plastic"}


def _tight(picture: Array) -> Array:
    x0, y0, x1, y1 = map(int, box_round(picture[..., 3] > 127))
    return picture[y0:y1, x0:x1]


def _filmed(pixels: Pixels, camera: int) -> Pixels:
    height, width = pixels.shape[:2]
    padded = np.pad(pixels, [(0, -height % BLOCK), (0, -width % BLOCK), (0, 0)], "edge")
    levels = torch.from_numpy(padded).permute(2, 0, 1)[None].contiguous() / 255
    levels = filmed(levels, Dice(int(camera), CPU), 1)[0, :, :height, :width]
    return (levels * 255).byte().permute(1, 2, 0).contiguous().numpy()


def _has_one_hue(picture: Array) -> bool:
    hue, saturation, value = cv2.cvtColor(picture[..., :3].copy(), cv2.COLOR_RGB2HSV)[
        picture[..., 3] > 127
    ].T
    return bool(
        abs(np.mean(np.exp(hue * np.pi / 90 * 1j) * (saturation > 90) * (value > 50))) > 0.5
    )


def _grey(pixels: Pixels) -> Pixels:
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def _dyed(picture: Array, random: np.random.Generator) -> Array:
    dye = random.permutation([1.2, random.uniform(0.4, 1.1), 0.4])
    dyed = np.clip((_grey(picture[..., :3].copy()) + 20.0) * dye, 0, 255).astype(np.uint8)
    return np.dstack([dyed, picture[..., 3]])


def _hue_turned(picture: Array, degrees: float) -> Array:
    hsv = cv2.cvtColor(picture[..., :3].copy(), cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + degrees / 2) % 180
    return np.dstack([cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), picture[..., 3]])


def _posed(picture: Array, side: float, random: np.random.Generator, severity: float) -> Array:
    """Float RGBA, `side` pixels long: lit from one side and seen from elsewhere."""
    cut = _tight(picture)
    size = np.maximum(np.array(cut.shape[1::-1]) * side / max(cut.shape[:2]), 8).astype(int)
    cut = resize(cut.astype(np.float32), *size) / np.float32([1, 1, 1, 255])
    shade = cv2.resize(
        random.lognormal(0, 0.05 + 0.15 * severity, (3, 3)).astype(np.float32),
        size,
        interpolation=cv2.INTER_CUBIC,
    )
    cut[..., :3] *= shade[..., None] * random.lognormal(0, 0.02, 3)
    corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * size
    moved = corners - size / 2
    if severity:
        cut = _spun(cut, random.normal(0, 0.7 * severity))
        moved = (moved + random.normal(0, 0.08 * severity, (4, 2)) * size) * np.exp(
            -np.abs(random.normal(0, 0.22 * severity, 2))
        )
        angle = (
            random.uniform(-np.pi, np.pi)
            if random.random() < 0.3 * severity
            else random.normal(0, 0.15)
        )
        moved = moved @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    moved += 3 - moved.min(axis=0)
    cut[..., 3] = cv2.erode(cut[..., 3], np.ones((2, 2)))
    cut[..., :3] *= cut[..., 3:]
    warp = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))
    return cv2.warpPerspective(cut, warp, tuple(moved.max(axis=0).astype(int) + 4))


def _spun(cut: Array, angle: float) -> Array:
    """As if it were round and had turned about its upright axis. Its back mirrors its front."""
    solid = cut[..., 3] > 0.5
    left, right = (
        solid.argmax(axis=1)[:, None],
        solid.shape[1] - 1 - solid[:, ::-1].argmax(axis=1)[:, None],
    )
    middle, radius = (left + right) / 2, np.maximum((right - left) / 2, 1)
    rows, columns = np.indices(solid.shape, np.float32)
    across = middle + radius * np.sin(
        np.arcsin(np.clip((columns - middle) / radius, -1, 1)) + angle
    )
    spun = cv2.remap(cut, across.astype(np.float32), rows, cv2.INTER_LINEAR)
    return np.dstack([np.where(spun[..., 3:] > 0.5, spun, cut)[..., :3], cut[..., 3]])


def _beside(other: Box, own: Box, random: np.random.Generator) -> Array:
    """A centre at which it touches the other box, or hides a little of it."""
    step = (
        np.array([other.width + own.width, other.height + own.height])
        / 2
        * random.uniform(0.75, 1.15)
    )
    way = [(1, 0), (-1, 0), (1, 0), (-1, 0), (0, 1), (0, -1)][random.integers(6)] + random.normal(
        0, 0.12, 2
    )
    return np.clip(other.centre + step * way, 20, (WIDTH - 20, HEIGHT - 20))


def _paste(
    pixels: Pixels, posed: Array, centre: Sequence[float], random: np.random.Generator
) -> Mask:
    """With a soft shadow. Returns where it shows."""
    move = np.float32(
        [[1, 0, centre[0] - posed.shape[1] / 2], [0, 1, centre[1] - posed.shape[0] / 2]]
    )
    layer = cv2.warpAffine(posed, move.round(), (WIDTH, HEIGHT))
    alpha, reach = layer[..., 3], max(posed.shape) // 12 + 1
    shadow = np.roll(
        cv2.blur(alpha, (2 * reach, 2 * reach)), random.integers(-reach, reach, 2), (0, 1)
    )
    kept = (1 - alpha) * (1 - np.float32(random.uniform(0, 0.6)) * shadow)
    pixels[:] = np.clip(layer[..., :3] + pixels * kept[..., None], 0, 255)
    return np.asarray(alpha > 0.5)


def _inset(pixels: Pixels, pictures: Sequence[Array], random: np.random.Generator) -> Mask:
    """One of those photographs, turned and mirrored, in a part of the picture. Returns its mask."""
    picture = np.rot90(pictures[random.integers(len(pictures))], random.choice([0, 0, 0, 1, 3]))
    size = np.array(picture.shape[1::-1]) * random.uniform(0.8, 1.2, 2)
    width, height = (size * random.uniform(0.4, 1) * HEIGHT / size.max()).astype(int)
    x, y = random.integers(0, (WIDTH - width + 1, HEIGHT - height + 1))
    picture, mask = (
        resize(picture[:, :: random.choice([1, 1, -1])].copy(), width, height),
        np.zeros((HEIGHT, WIDTH), bool),
    )
    pixels[y : y + height, x : x + width] = picture[..., :3]
    mask[y : y + height, x : x + width] = picture[..., 3] > 127
    return mask
