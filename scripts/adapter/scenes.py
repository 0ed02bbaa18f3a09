"""Training pictures: sprites among others on a backdrop, as a poor camera would see them."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from scripts.adapter.camera import filmed
from scripts.adapter.designs import FAMILY
from scripts.adapter.dice import Dice
from scripts.adapter.sprites import Bank
from showtell.engines.patches.decoder import FINE
from showtell.models.backbone import PATCH

NOBODY = -1
MAIN = 4  # of a crop's layers, the one that holds what it is a crop of
# Where a crowd's other layers stand, in widths and heights of one thing.
NEIGHBOURS = (-1, -1), (0, -1), (2, 0), (-1, 0), (0, 0), (1, 0), (0, 1)
PADDING = 0.5


class Batch(NamedTuple):
    """Pictures of one size, in each of which some things lie in layers.

    Attributes:
        pixels: (n, 3, height, width), from 0 to 1.
        things: (n, layers): the number of each one's identity, or `NOBODY`.
        shares: (n, layers, patches): how much of each patch shows it.
        whole: (n, layers): how many patches it would cover if nothing hid it.
        mask: (n, 1, height, width) at `FINE`: where layer `MAIN` shows.
    """

    pixels: Tensor
    things: Tensor
    shares: Tensor
    whole: Tensor
    mask: Tensor


class Layout(NamedTuple):
    """Each is (pictures, layers, ...). Sizes and centres are in pixels, from the middle."""

    things: Tensor
    views: Tensor
    shown: Tensor
    sizes: Tensor
    turns: Tensor
    centres: Tensor


class Composer:
    def __init__(self, bank: Bank) -> None:
        self._bank, self._device = bank, bank.sprites.device
        self._dice = Dice(0, self._device)

    def crops(self, main: Tensor, cast: Tensor, grid: tuple[int, int]) -> Batch:
        """As the detector crops a proposal: each of `main`, loosely framed, perhaps in a crowd."""
        count, layers, side = len(main), len(NEIGHBOURS), (grid[0] * grid[1]) ** 0.5 * PATCH
        things, views = self._drawn(cast, count, layers)
        is_crowd, own = self._dice.chance(0.17, count, 1), main[:, None]
        siblings = own - own % FAMILY + torch.randint_like(things, FAMILY)
        things = torch.where(self._dice.chance(0.12, count, layers), siblings, things)
        is_copy = is_crowd & (
            self._dice.chance(0.5, count, 1) | self._dice.chance(0.3, count, layers)
        )
        is_copy[:, MAIN] = True
        things = torch.where(is_copy, own, things)
        views = torch.where(is_copy & self._dice.chance(0.5, count, 1), views[:, MAIN, None], views)

        looseness = torch.where(self._dice.chance(0.4, count, 1), 0.4, 0.12)
        size = 0.72 * side * (looseness * self._dice.normal(1, count, 1)).exp().clamp(0.4, 2)
        size = torch.where(
            is_crowd,
            0.72 * side / (0.9 + side / 100 * self._dice.uniform(0, 1, count, 1) ** 1.7),
            size,
        )
        sizes = size * torch.where(
            is_crowd, self._dice.factor(0.05, count, layers), self._dice.factor(0.35, count, layers)
        )
        sizes[:, MAIN] = size[:, 0]
        turns = self._turns(count, layers)
        turns = torch.where(
            is_crowd, turns[:, MAIN, None] + self._dice.normal(0.04, count, layers), turns
        )

        angles = self._dice.uniform(0, 2 * math.pi, count, layers)
        reach = self._dice.uniform(0.33, 1.1, count, layers, 1) * size[..., None]
        scattered = torch.stack([angles.cos(), 0.7 * angles.sin()], -1) * reach
        scattered[:, MAIN] = 0
        extents, measures = self._extents(things[:, MAIN, None], views[:, MAIN, None])
        step = extents * (size / measures)[..., None] * self._dice.uniform(0.75, 1.05, count, 1, 2)
        ranks = step * step.new_tensor(NEIGHBOURS) * (1 - 2 * self._dice.chance(0.5, count, 1, 1))
        centres = torch.where(is_crowd[..., None], ranks @ _rotation(turns[:, MAIN]), scattered)
        slack = torch.where(
            is_crowd, (0.72 * side - size).relu() / 2 + 0.03 * side, 0.5 * looseness * side
        )
        centres += self._dice.uniform(-1, 1, count, 1, 2) * slack[..., None]
        is_pair = is_crowd & self._dice.chance(0.4, count, 1)  # The crop is centred between them.
        centres -= is_pair[..., None] * ranks[:, MAIN + 1, None] @ _rotation(turns[:, MAIN]) / 2

        shown = (
            self._dice.uniform(0, 1, count, layers)
            < self._dice.uniform(-0.2, 0.7, count, 1) + 0.5 * is_crowd
        )
        shown &= ~is_pair | self._dice.chance(0.2, count, layers)
        shown[:, MAIN + 1] |= is_pair[:, 0]
        shown[:, MAIN] = True
        return self._composed(Layout(things, views, shown, sizes, turns, centres), grid, True)

    def rooms(self, count: int, cast: Tensor, grid: tuple[int, int]) -> Batch:
        """As the detector sees a whole picture: many small things, perhaps in a heap."""
        layers = MAIN + 1 + grid[0] * grid[1] // 85
        things, views = self._drawn(cast, count, layers)
        sizes = 62 * self._dice.factor(0.3, count, 1) * self._dice.factor(0.3, count, layers)
        centres = self._dice.uniform(-0.5, 0.5, count, layers, 2) * self._dice.uniform(
            0.55, 1, count, 1, 1
        )
        centres *= sizes.new_tensor(grid[::-1]) * PATCH
        layout = Layout(things, views, things >= 0, sizes, self._turns(count, layers), centres)
        return self._composed(layout, grid, False)

    def _drawn(self, cast: Tensor, *shape: int) -> tuple[Tensor, Tensor]:
        things = cast[torch.randint(len(cast), shape, device=self._device)]
        return things, self._dice.below(self._bank.sprites.shape[2], *shape)

    def _turns(self, *shape: int) -> Tensor:
        anyhow = self._dice.uniform(-math.pi, math.pi, *shape)
        return torch.where(self._dice.chance(0.22, *shape), anyhow, self._dice.normal(0.15, *shape))

    def _extents(self, things: Tensor, views: Tensor) -> tuple[Tensor, Tensor]:
        """Each sprite's width and height, and the length between the two that is its size."""
        low, high = self._bank.boxes.flatten(0, 1)[things, views].unbind(-2)
        extents = (high - low).clamp(min=0.2)
        return extents, extents.amax(-1) ** 0.7 * extents.amin(-1) ** 0.3

    def _composed(self, layout: Layout, grid: tuple[int, int], is_crop: bool) -> Batch:
        bank, (count, layers) = self._bank, layout.things.shape
        size = grid[0] * PATCH, grid[1] * PATCH
        is_person = torch.zeros_like(layout.shown)
        is_person[:, -1] = self._dice.chance(0.5, count)
        placed = layout.sizes.new_zeros((count, layers, 4, *size))
        shown = layout.shown.nonzero(as_tuple=True)
        placed[shown] = self._placed(
            Layout(*(part[shown] for part in layout)), is_person[shown], size
        )
        alphas = placed[:, :, 3:]
        covers = alphas.clone()
        if is_crop:
            in_place = bank.in_place.flatten(0, 1)[layout.things[:, MAIN], layout.views[:, MAIN]]
            in_place &= layout.sizes[:, MAIN] > 0.5 * max(size)
            covers[:, MAIN].masked_fill_(in_place[:, None, None, None], 1)
        shadows = self._shadows(alphas.flatten(0, 1)).unflatten(0, (count, layers))
        pixels = self._backdrops(count, size, 0.2 if is_crop else 0.6)
        for layer in range(layers):
            pixels = (pixels * shadows[:, layer]).lerp(placed[:, layer, :3], covers[:, layer])
        # Even clear glass is a quarter opaque, and that is inside its outline.
        solid = (alphas > 0.22).float()
        free = self._in_picture(count, size, 0.15 * is_crop)
        straps = self._straps(count, size, 0.12 * is_crop)
        pixels = pixels.lerp(
            functional.interpolate(pixels.roll(1, 0)[..., :3, :3], size, mode="bilinear"), straps
        )
        pixels = filmed(pixels, self._dice, min(size) / 110 if is_crop else 0.6)  # A crop enlarges.
        pixels, free, visible = (pixels - PADDING) * free + PADDING, free * (1 - straps), []
        for layer in reversed(range(layers)):
            visible.insert(0, free * solid[:, layer])
            free = free * (1 - solid[:, layer].maximum(covers[:, layer]))
        return Batch(
            pixels,
            layout.things.masked_fill(is_person | ~layout.shown, NOBODY),
            functional.avg_pool2d(torch.cat(visible, 1), PATCH).flatten(2),
            solid.sum((2, 3, 4)) / PATCH**2,
            functional.adaptive_avg_pool2d(visible[MAIN], (grid[0] * FINE, grid[1] * FINE)),
        )

    def _in_picture(self, count: int, size: tuple[int, int], chance: float) -> Tensor:
        """A crop may reach past the picture's edge."""
        down, across = (torch.linspace(-1, 1, n, device=self._device) for n in size)
        line = torch.where(self._dice.chance(0.5, count, 1, 1, 1), down[:, None], across)
        line = line * (1 - 2 * self._dice.chance(0.5, count, 1, 1, 1))
        is_cut = self._dice.chance(chance, count, 1, 1, 1)
        return 1.0 - (is_cut & (line > self._dice.uniform(0.3, 0.9, count, 1, 1, 1))).float()

    def _placed(self, layout: Layout, is_person: Tensor, size: tuple[int, int]) -> Tensor:
        """The sprites of a flat layout, turned, skewed, bent and unevenly lit."""
        bank, count = self._bank, len(is_person)
        sprites = bank.sprites.flatten(0, 1)[layout.things, layout.views]
        people = bank.people[layout.things % len(bank.people)]
        sprites = torch.where(is_person[:, None, None, None], people, sprites) / 255
        scale, side = (
            self._extents(layout.things, layout.views)[1] / layout.sizes,
            sprites.shape[-1],
        )
        # Spread the edge's colours outwards, or the black round a rendered thing would bleed in.
        weights = sprites[:, 3:] + 1e-3
        soft = functional.avg_pool2d(torch.cat([sprites[:, :3] * weights, weights], 1), 3, 1, 1)
        soft[:, :3] /= soft[:, 3:].clone()
        is_sharp = (scale * side < 3.4)[:, None, None, None]
        sprites = torch.where(is_sharp & (sprites[:, :3].amax(1, True) > 0), sprites, soft)
        sprites[:, :3] *= self._dice.field(0.14, count, (side, side)) * self._dice.factor(
            0.03, count, 3, 1, 1
        )
        move = (_rotation(layout.turns) + self._dice.normal(0.05, count, 2, 2)) * scale[
            :, None, None
        ]
        middles = bank.boxes.flatten(0, 1)[layout.things, layout.views].mean(1)
        offset = middles[..., None] - move @ layout.centres[..., None]
        bends = self._dice.normal(0.05, count, 2, 5, 5) * self._dice.chance(0.35, count, 1, 1, 1)
        places = _places(move * move.new_tensor(size[::-1]) / 2, offset, size)
        places += functional.interpolate(bends, size, mode="bilinear").permute(0, 2, 3, 1)
        placed = functional.grid_sample(sprites, places, "bilinear", "border", False)
        placed[:, 3] *= places.abs().amax(-1) < 1
        # Rounding can leave an alpha over 1, and so a negative share of what it hides.
        placed[:, 3].clamp_(max=1)
        return placed

    def _backdrops(self, count: int, size: tuple[int, int], closest: float) -> Tensor:
        photos = self._bank.backdrops
        photos = photos[torch.randint(len(photos), (count,), device=self._device)].float()
        zoom = self._dice.uniform(closest, closest + 0.5, count, 1, 1)
        move = zoom * torch.eye(2, device=self._device)
        move[:, 0] *= 1 - 2 * self._dice.chance(0.5, count, 1)
        offset = self._dice.uniform(-1, 1, count, 2, 1) * (1 - zoom)
        places = _places(move, offset, size)
        photos = functional.grid_sample(photos, places, "bilinear", "reflection", False) / 255
        return torch.where(self._dice.chance(0.2, count, 1, 1, 1), photos.roll(1, 1), photos)

    def _shadows(self, alphas: Tensor) -> Tensor:
        soft = functional.avg_pool2d(functional.avg_pool2d(alphas, 7), 3, 1, 1).roll(1, 2)
        soft[:, :, 0] = 0
        depth = self._dice.uniform(0, 0.6, len(alphas), 1, 1, 1)
        return functional.interpolate(1 - depth * soft, alphas.shape[2:], mode="bilinear")

    def _straps(self, count: int, size: tuple[int, int], chance: float) -> Tensor:
        """Bands across the middle, as of a finger or a strap, which cut a thing in two."""
        dice, each = self._dice, (count, 1, 1, 1)
        down, across = (torch.linspace(-1, 1, n, device=self._device) for n in size)
        turn = dice.uniform(0, math.pi, *each)
        line = across * turn.cos() + down[:, None] * turn.sin() + dice.normal(0.12, *each)
        return ((line.abs() < dice.uniform(0.04, 0.16, *each)) & dice.chance(chance, *each)).float()


def _rotation(turns: Tensor) -> Tensor:
    return torch.stack([turns.cos(), -turns.sin(), turns.sin(), turns.cos()], 1).view(-1, 2, 2)


def _places(move: Tensor, offset: Tensor, size: tuple[int, int]) -> Tensor:
    """(n, height, width, 2): where each pixel is taken from, by (n, 2, 2) and (n, 2, 1)."""
    down, across = (torch.linspace(-1, 1, n, device=move.device) for n in size)
    move, offset = move[:, None, None], offset[:, None, None, :, 0]
    return move[..., 0] * across[:, None] + offset + move[..., 1] * down[:, None, None]
