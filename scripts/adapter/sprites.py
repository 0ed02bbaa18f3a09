"""A bank of things, each from a dozen views, in families of four that are easy to confuse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from scripts.adapter import shapes
from scripts.adapter.paints import TILE, Paint, Painter, palette
from scripts.adapter.renderer import SIDE, Renderer
from showtell.core.arrays import Array, Pixels

FAMILY, VIEWS = 4, 12
BACKDROP = 448  # pixels a side
COLLAGES = 0.4  # of the photographed families
WORKERS = 8
MARGIN = 1.4  # of a photographed thing's sprite, over its box
KINDS = (  # a shape, its share of the bank, and the chances of a label, a pattern and neither
    (shapes.package, 0.16, (0.8, 0.1, 0.1)),
    (shapes.can, 0.14, (0.85, 0.1, 0.05)),
    (shapes.bottle, 0.12, (0.85, 0.05, 0.1)),
    (shapes.mug, 0.12, (0.25, 0.2, 0.55)),
    (shapes.bowl, 0.05, (0.1, 0.3, 0.6)),
    (shapes.figure, 0.21, (0.1, 0.35, 0.55)),
    (shapes.tool, 0.12, (0.25, 0.05, 0.7)),
    (shapes.lump, 0.08, (0.1, 0.55, 0.35)),
)
KIN = {  # what each is most easily taken for; no two figures or tools come out alike
    shapes.mug: shapes.bowl,
    shapes.bowl: shapes.mug,
    shapes.figure: shapes.figure,
    shapes.tool: shapes.tool,
}
STYLES = "label", "pattern", "plain"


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


@dataclass(frozen=True, eq=False)
class Bank:
    """Each kind of sprite fills a range of families.

    Attributes:
        sprites: (families, `FAMILY`, `VIEWS`, 4, `SIDE`, `SIDE`) uint8 RGBA.
        in_place: (families, `FAMILY`, `VIEWS`): whether its real surroundings are round it.
        boxes: (families, `FAMILY`, `VIEWS`, 2, 2): each one's corners, from -1 to 1.
        colours: (families, 3): the mean colour of each one's first thing.
        ranges: the rendered families, those of the pool's things, and those of bits of scenes.
        backdrops: (n, 3, `BACKDROP`, `BACKDROP`), half of them rooms.
        people: (n, 4, `SIDE`, `SIDE`).
    """

    sprites: Tensor
    in_place: Tensor
    boxes: Tensor
    colours: Tensor
    ranges: tuple[range, range, range]
    backdrops: Tensor
    people: Tensor


def make_bank(photos: Photographs, counts: Sequence[int], device: torch.device) -> Bank:
    """With that many families of each of `Bank.ranges`."""
    repeats = max(len(photos.others) // len(photos.rooms), 1)
    backdrops = _stacked([*photos.rooms, *photos.others], BACKDROP, device)
    backdrops = torch.cat([backdrops, backdrops[: len(photos.rooms)].repeat(repeats - 1, 1, 1, 1)])
    renderer, space, total = Renderer(backdrops), shapes.Space(device), sum(counts)
    sprites = torch.empty((total, FAMILY, VIEWS, 4, SIDE, SIDE), dtype=torch.uint8, device=device)
    in_place = torch.zeros(sprites.shape[:3], dtype=torch.bool, device=device)
    families = chain(
        _rendered(photos, counts[0], renderer, space),
        _photographed(photos, counts[1], renderer, space),
        _bits(photos, counts[2], device),
    )
    for number, (family, photographed) in enumerate(families):
        sprites[number], in_place[number, :, :photographed] = family, True
    ends = np.cumsum(counts).tolist()
    ranges = range(ends[0]), range(*ends[:2]), range(*ends[1:])
    spans = torch.stack([sprites[:, :, :, 3].amax(axis) for axis in (3, 4)], 3) > 25
    line = torch.linspace(-1, 1, SIDE, device=device)
    boxes = torch.stack([line.where(spans, 0.5).amin(4), line.where(spans, -0.5).amax(4)], 3)
    first = sprites[:, 0, :, :, ::8, ::8].float()
    colours = (first[:, :, :3] * first[:, :, 3:]).sum((1, 3, 4)) / first[:, :, 3:].sum((1, 3, 4))
    people = _stacked([_framed(one) for one in photos.people], SIDE, device)
    return Bank(sprites, in_place, boxes, colours, ranges, backdrops, people)


def _stacked(pictures: Sequence[Array], side: int, device: torch.device) -> Tensor:
    squares = [cv2.resize(one, (side, side), interpolation=cv2.INTER_AREA) for one in pictures]
    return torch.from_numpy(np.array(squares)).to(device).permute(0, 3, 1, 2).contiguous()


def _rendered(
    photos: Photographs, count: int, renderer: Renderer, space: shapes.Space
) -> Iterator[tuple[Tensor, int]]:
    """Two shapes in two paints each. One paint is on both shapes."""
    prints = [_middle(view) for sort in photos.things for thing in sort for view in thing]
    painter = Painter([*photos.rooms, *photos.others], prints)
    shares = [share for _, share, _ in KINDS]

    def design(number: int) -> tuple[int, int, int, list[Paint]]:
        random = np.random.default_rng(number)
        kind, other = random.choice(len(KINDS), 2, replace=False, p=shares).tolist()
        if KINDS[kind][0] in KIN and random.random() < 0.65:
            other = [shape for shape, _, _ in KINDS].index(KIN[KINDS[kind][0]])
        style, colours = random.choice(STYLES, p=KINDS[kind][2]), palette(random)
        paints = [painter.paint(style, colours, random)]
        for _ in range(2):
            unlike = palette(random, colours[0])
            if has_same_ground := random.random() < 0.45:
                unlike[0] = colours[0]
            printed = "label" if style == "plain" and has_same_ground else style
            paints.append(painter.paint(printed, unlike, random))
        return number, kind, other, paints

    designs = DataLoader(range(count), None, collate_fn=design, num_workers=WORKERS)
    for number, kind, other, paints in designs:
        random = np.random.default_rng([number, 1])
        pairs = [
            renderer.views(KINDS[own][0](space, random), [paints[0], paint], VIEWS, random)
            for own, paint in ((kind, paints[1]), (other, paints[2]))
        ]
        yield torch.cat(pairs), 0


def _photographed(
    photos: Photographs, count: int, renderer: Renderer, space: shapes.Space
) -> Iterator[tuple[Tensor, int]]:
    """Four things of one sort. A thing with one photograph is inflated for its other views."""
    random, device = np.random.default_rng(0), space.x.device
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
            sprites = _stacked([views[n % len(views)] for n in range(VIEWS)], SIDE, device)
            if len(views) == 1:
                textures = np.zeros((3, TILE, 6 * TILE, 3), np.uint8)
                textures[0, :, :TILE] = cv2.resize(views[0], (TILE, TILE))[..., :3]
                paint = Paint(textures, np.float32([(random.random() / 3, 0, 0, 0)] * 3))
                shape = shapes.inflated(space, views[0][..., 3] > 127, random)
                sprites[VIEWS // 4 :] = renderer.views(shape, [paint], VIEWS * 3 // 4, random)[0]
            family.append(sprites)
        yield torch.stack(family), 0 if is_collage else VIEWS // 4 if len(views) == 1 else VIEWS


def _collage(parts: Sequence[Array], random: np.random.Generator) -> Array:
    """One thing of very different parts, as a doll has a head, a dress and a stand."""
    canvas = np.zeros((2 * SIDE, 2 * SIDE, 4), np.uint8)
    top = 2 * SIDE
    for part in parts:
        x, y, width, height = cv2.boundingRect(part[..., 3].copy())
        size = random.integers((55, 60), (150, 125))
        piece = cv2.resize(part[y : y + height, x : x + width], size.tolist())
        top = min(top + size[1] // 3, 2 * SIDE) - size[1]
        left = SIDE - size[0] // 2 + random.integers(-15, 16)
        under = canvas[top : top + size[1], left : left + size[0]]
        under[:] = np.where(piece[..., 3:] > 127, piece, under)
    return _framed(canvas)


def _bits(photos: Photographs, count: int, device: torch.device) -> Iterator[tuple[Tensor, int]]:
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
        yield _stacked(family, SIDE, device)[:, None].expand(-1, VIEWS, -1, -1, -1), VIEWS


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


def _middle(picture: Array) -> Pixels:
    x, y, width, height = cv2.boundingRect(picture[..., 3].copy())
    x, y = x + width // 6, y + height // 6
    return picture[y : y + height * 2 // 3 + 4, x : x + width * 2 // 3 + 4, :3].copy()
