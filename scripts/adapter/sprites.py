"""A bank of things, each from several views, in families of four that are easy to confuse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from scripts.adapter import shapes
from scripts.adapter.designs import FAMILY, Cast, Design, furred, invented, packaged
from scripts.adapter.paints import TILE, Paint, Painter
from scripts.adapter.renderer import SIDE, Renderer
from scripts.packets import Packets
from showtell.core.arrays import Array, Pixels

BACKDROP = 448  # pixels a side
COLLAGES = 0.4  # of the photographed families
COLLAGE = 375  # pixels a side, for up to three parts
WORKERS = 8
MARGIN = 1.4  # of a photographed thing's sprite, over its box


@dataclass(frozen=True, eq=False)
class Photographs:
    """Pictures with an alpha channel have their subject's mask there.

    Attributes:
        rooms: whole scenes.
        others: any further pictures.
        things: for each sort of thing, for each thing, its one or more RGBA views.
        people: RGBA, to hide things behind.
    """

    rooms: Sequence[Pixels]
    others: Sequence[Pixels]
    things: Sequence[Sequence[Sequence[Array]]]
    people: Sequence[Array]
    packets: Packets


@dataclass(frozen=True, eq=False)
class Bank:
    """All that training pictures are made of.

    Attributes:
        sprites: (families, `FAMILY`, views, 4, `SIDE`, `SIDE`) uint8 RGBA.
        in_place: (families, `FAMILY`, views): whether its real surroundings are round it.
        boxes: (families, `FAMILY`, views, 2, 2): each one's corners, from -1 to 1.
        colours: (families, 3): the mean colour of each one's first thing.
        first_bit: the families from there on are bits of scenes, which are never pasted.
        backdrops: (n, 3, `BACKDROP`, `BACKDROP`), half of them rooms.
        people: (n, 4, `SIDE`, `SIDE`).
    """

    sprites: Tensor
    in_place: Tensor
    boxes: Tensor
    colours: Tensor
    first_bit: int
    backdrops: Tensor
    people: Tensor


class Mix(NamedTuple):
    """How many families there are of each kind. Training draws from them all alike."""

    invented: int
    packaged: int
    furred: int
    photographed: int
    bits: int


def make_bank(photos: Photographs, mix: Mix, views: int, device: torch.device) -> Bank:
    """`views` is a multiple of `designs.POSES`."""
    repeats = max(len(photos.others) // len(photos.rooms), 1)
    backdrops = stacked([*photos.rooms, *photos.others], BACKDROP, device)
    backdrops = torch.cat([backdrops, backdrops[: len(photos.rooms)].repeat(repeats - 1, 1, 1, 1)])
    renderer = Renderer(backdrops)
    size = sum(mix), FAMILY, views, 4, SIDE, SIDE
    sprites = torch.empty(size, dtype=torch.uint8, device=device)
    in_place = torch.zeros(size[:3], dtype=torch.bool, device=device)
    painter = Painter([*photos.rooms, *photos.others], photos.packets.prints)
    designs = (
        [partial(invented, painter)] * mix.invented
        + [partial(packaged, photos.packets)] * mix.packaged
        + [furred] * mix.furred
    )
    families = chain(
        _rendered(designs, views, renderer),
        _photographed(photos, mix.photographed, views, renderer),
        _bits(photos, mix.bits, views, device),
    )
    for number, (family, photographed) in enumerate(families):
        sprites[number], in_place[number, :, :photographed] = family, True
    spans = torch.stack([sprites[:, :, :, 3].amax(axis) for axis in (3, 4)], 3) > 25
    line = torch.linspace(-1, 1, SIDE, device=device)
    boxes = torch.stack([line.where(spans, 0.5).amin(4), line.where(spans, -0.5).amax(4)], 3)
    first = sprites[:, 0, :, :, ::8, ::8].float()
    colours = (first[:, :, :3] * first[:, :, 3:]).sum((1, 3, 4)) / first[:, :, 3:].sum((1, 3, 4))
    people = stacked([_framed(one) for one in photos.people], SIDE, device)
    return Bank(sprites, in_place, boxes, colours, sum(mix) - mix.bits, backdrops, people)


def stacked(pictures: Sequence[Array], side: int, device: torch.device) -> Tensor:
    squares = [cv2.resize(one, (side, side), interpolation=cv2.INTER_AREA) for one in pictures]
    return torch.from_numpy(np.array(squares)).to(device).permute(0, 3, 1, 2).contiguous()


def _rendered(
    designs: Sequence[Design], views: int, renderer: Renderer
) -> Iterator[tuple[Tensor, int]]:
    def designed(number: int) -> tuple[int, list[Cast]]:
        return number, designs[number](np.random.default_rng(number))

    workers = WORKERS if renderer.space.x.is_cuda else 0  # Painting would keep a GPU waiting.
    for number, casts in DataLoader(
        range(len(designs)), None, collate_fn=designed, num_workers=workers
    ):
        yield renderer.family(casts, views, np.random.default_rng([number, 1])), 0


def _photographed(
    photos: Photographs, count: int, total: int, renderer: Renderer
) -> Iterator[tuple[Tensor, int]]:
    """Four things of one sort. A thing with one photograph is inflated for its other views."""
    random, device, flat = np.random.default_rng(0), renderer.space.x.device, total // 3
    sorts = [[[_framed(view) for view in thing] for thing in sort] for sort in photos.things]
    singles = [thing[0] for sort in sorts for thing in sort]
    sizes = np.array([sum(map(len, sort)) for sort in sorts])
    for _ in range(count):
        sort = sorts[random.choice(len(sorts), p=sizes / sizes.sum())]
        # Swapped channels make new things, so that the few real ones are not learned by heart.
        channels = [*random.permutation(3), 3] if random.random() < 0.6 else [0, 1, 2, 3]
        family, is_collage = [], random.random() < COLLAGES
        for place in random.choice(len(sort), FAMILY, replace=False):
            views = [sort[place][n][..., channels] for n in random.permutation(len(sort[place]))]
            if is_collage:
                parts = [*views[:1], *(singles[n] for n in random.integers(len(singles), size=2))]
                views = [_collage(parts[: random.integers(2, 4)], random)]
            sprites = stacked([views[n % len(views)] for n in range(total)], SIDE, device)
            if len(views) == 1:
                textures = np.zeros((3, TILE, 6 * TILE, 3), np.uint8)
                textures[0, :, :TILE] = cv2.resize(views[0], (TILE, TILE))[..., :3]
                paint = Paint(textures, np.float32([(random.random() / 3, 0, 0, 0)] * 3))
                shape = shapes.inflated(renderer.space, views[0][..., 3] > 127, random)
                sprites[flat:] = renderer.views(shape, [paint], total - flat, random)[0]
            family.append(sprites)
        yield torch.stack(family), 0 if is_collage else flat if len(views) == 1 else total


def _collage(parts: Sequence[Array], random: np.random.Generator) -> Array:
    """One thing of very different parts, as a doll has a head, a dress and a stand."""
    top, tallest = COLLAGE, COLLAGE // 3
    canvas = np.zeros((COLLAGE, COLLAGE, 4), np.uint8)
    for part in parts:
        x, y, width, height = cv2.boundingRect(part[..., 3].copy())
        size = random.integers((55, 60), (150, tallest))
        piece = cv2.resize(part[y : y + height, x : x + width], size.tolist())
        top = min(top + size[1] // 3, COLLAGE) - size[1]
        left = (COLLAGE - size[0]) // 2 + random.integers(-15, 16)
        under = canvas[top : top + size[1], left : left + size[0]]
        under[:] = np.where(piece[..., 3:] > 127, piece, under)
    return _framed(canvas)


def _bits(
    photos: Photographs, count: int, views: int, device: torch.device
) -> Iterator[tuple[Tensor, int]]:
    """Round bits of rooms, in place: else "not pasted" could be learned as "no thing"."""
    random = np.random.default_rng(0)
    disc = cv2.circle(np.zeros((SIDE, SIDE), np.uint8), (SIDE // 2,) * 2, SIDE // 3, 255, -1)
    for _ in range(count):
        family = []
        for place in random.choice(len(photos.rooms), FAMILY, replace=False):
            room = photos.rooms[place]
            side = int(min(room.shape[:2]) * random.uniform(0.3, 0.8))
            top, left = random.integers(np.array(room.shape[:2]) - side + 1)
            bit = cv2.resize(room[top : top + side, left : left + side], (SIDE, SIDE))
            family.append(np.dstack([bit, disc]))
        yield stacked(family, SIDE, device)[:, None].expand(-1, views, -1, -1, -1), views


def _framed(picture: Array) -> Array:
    """A square round the subject."""
    x, y, width, height = cv2.boundingRect(picture[..., 3].copy())
    side = max(width, height) * MARGIN
    corner = np.array([x + width / 2, y + height / 2]) - side / 2
    scale = 2 * SIDE / side
    move = np.c_[np.eye(2), -corner] * scale
    pixels, mask = (
        cv2.warpAffine(part.copy(), move, (2 * SIDE,) * 2, borderMode=border)
        for part, border in (
            (picture[..., :3], cv2.BORDER_REPLICATE),
            (picture[..., 3], cv2.BORDER_CONSTANT),
        )
    )
    return cv2.resize(np.dstack([pixels, mask]), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
