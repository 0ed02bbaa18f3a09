"""Views of a shape under random lamps, by sphere tracing."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from scripts.adapter.designs import Cast
from scripts.adapter.dice import Dice
from scripts.adapter.paints import Paint
from scripts.adapter.shapes import Shape, Space

SIDE = 128  # pixels of a sprite
STEPS = 36
TOUCHING = 0.012
GAMMA = 2.2


def _sampled(volume: Tensor, points: Tensor) -> Tensor:
    """A (channels, d, h, w) volume at (..., 3) points, as (..., channels)."""
    flat = points.reshape(1, 1, 1, -1, 3)
    values = functional.grid_sample(volume[None], flat, padding_mode="border", align_corners=True)
    return values.flatten(2)[0].T.reshape(*points.shape[:-1], len(volume))


def _unit(vectors: Tensor) -> Tensor:
    return functional.normalize(vectors, dim=-1)


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(-1, keepdim=True)


def _cameras(count: int, is_flat: bool, random: np.random.Generator) -> np.ndarray:
    """(count, 3, 3): right, down, and towards the camera. Most see about the same side."""
    anywhere = random.random((2, count)) < np.array([[0.3], [0.12]]) * (not is_flat)
    round_it = random.normal(0, 0.45 if is_flat else 0.8, count)
    above = random.normal(0, 0.35, count) if is_flat else random.triangular(-0.1, 0.3, 1.1, count)
    round_it = np.where(anywhere[0], random.uniform(-math.pi, math.pi, count), round_it)
    above = np.where(anywhere[1], random.uniform(-1, 1.45, count), above)
    back = np.c_[np.sin(round_it) * np.cos(above), np.sin(above), np.cos(round_it) * np.cos(above)]
    right = np.c_[np.cos(round_it), np.zeros(count), -np.sin(round_it)]
    return np.stack([right, np.cross(right, back), back], axis=1)


class Renderer:
    def __init__(self, surroundings: Tensor) -> None:
        """`surroundings` are (n, 3, height, width) uint8 photographs, for things to mirror."""
        device = surroundings.device
        self._surroundings = torch.stack([functional.avg_pool2d(x / 255, 8) for x in surroundings])
        self.space = Space(device)
        line = torch.linspace(-1, 1, SIDE, device=device)
        self._screen = torch.stack(torch.meshgrid(line, line, indexing="xy"), -1).view(-1, 2)
        self._noise = Dice(0, device).normal(1, 3, 40, 40, 40)
        self._corners = line.new_tensor([(1, -1, -1), (-1, -1, 1), (-1, 1, -1), (1, 1, 1)])
        self._reaches = line.new_tensor([0.1, 0.25, 0.5]).view(3, 1, 1, 1)

    def family(self, casts: Sequence[Cast], count: int, random: np.random.Generator) -> Tensor:
        """As `views`, for every paint of every cast."""
        things = []
        for shape, poses, paints in casts:
            posed = (shape(self.space, random) for _ in range(poses))
            things.append(
                torch.cat([self.views(one, paints, count // poses, random) for one in posed], 1)
            )
        return torch.cat(things)

    def views(
        self, shape: Shape, paints: Sequence[Paint], count: int, random: np.random.Generator
    ) -> Tensor:
        """(paints, count, 4, `SIDE`, `SIDE`) uint8 RGBA."""
        whole, materials = shape.fields()
        whole = whole[None]
        dice = Dice(int(random.integers(2**32)), whole.device)
        cameras = whole.new_tensor(_cameras(count, shape.projection == "front", random))
        points, rays, hit = self._traced(whole, cameras, dice)
        round_them = _sampled(whole, points + 0.02 * self._corners[:, None, None])
        normals = _unit((round_them * self._corners[:, None, None]).sum(0))
        material = _sampled(materials, points).argmin(-1)
        place = _texture_places(shape, points, normals, material).view(1, count, -1, 2)
        bumps = _sampled(self._noise, points * random.uniform(0.3, 1))
        open_sky = (_sampled(whole, points + 0.15 * normals) / 0.15).clamp(0.25, 1)
        sprites = []
        for paint in paints:
            texture = torch.as_tensor(paint.textures).to(whole.device).flatten(0, 1)
            albedo = functional.grid_sample(
                texture.permute(2, 0, 1)[None] / 255, place, "bilinear", "border", False
            )[0].permute(1, 2, 0)
            finish = torch.as_tensor(paint.finishes).to(whole.device)[material]
            bumpy = _unit(normals + 0.25 * finish[..., 3:] * bumps)
            lit = self._lit(
                whole, cameras, points, rays, bumpy, open_sky, albedo**GAMMA, finish, dice
            )
            sprites.append((lit * hit * 255).to(torch.uint8))
        return torch.stack(sprites).transpose(2, 3).unflatten(3, (SIDE, SIDE))

    def _traced(self, whole: Tensor, cameras: Tensor, dice: Dice) -> tuple[Tensor, Tensor, Tensor]:
        """Where each pixel's ray ends, its direction, and whether it met the surface."""
        line = torch.linspace(-1, 1, whole.shape[-1], device=whole.device) ** 2
        squares = line[:, None, None] + line[:, None] + line
        radius = (squares * (whole[0] < 0)).max().sqrt() + 0.05
        distance = radius * dice.uniform(2.5, 6.5, len(cameras), 1, 1)
        eye = cameras[:, 2:] * distance
        rays = _unit(1.03 * radius * self._screen @ cameras[:, :2] - eye)
        points = eye + rays * (distance - radius)
        flat, ways = points.view(-1, 3), rays.view(-1, 3)
        going = torch.arange(len(flat), device=whole.device)
        for _ in range(STEPS // 3):  # Most rays land or leave early.
            at, way = flat[going], ways[going]
            for _ in range(3):
                at = at.addcmul(way, gap := _sampled(whole, at))
            flat[going] = at
            has_left = (at.abs().amax(-1) > 1) & (_dot(at, way)[:, 0] > 0)
            going = going[(gap[:, 0].abs() > TOUCHING / 8) & ~has_left]
        inside = points.abs().amax(-1, keepdim=True) < 1
        return points.clamp(-1, 1), rays, (_sampled(whole, points) < TOUCHING) & inside

    def _lit(
        self,
        whole: Tensor,
        cameras: Tensor,
        points: Tensor,
        rays: Tensor,
        normals: Tensor,
        open_sky: Tensor,
        albedo: Tensor,
        finish: Tensor,
        dice: Dice,
    ) -> Tensor:
        """(views, pixels, 4) RGBA from 0 to 1: a lamp with shadows, the sky and reflections."""
        gloss, metal, clear, _ = finish.split(1, -1)
        lamp = _unit(dice.normal(0.8, len(cameras), 1, 3) + 0.7 * cameras[:, 2:] - cameras[:, 1:2])
        towards = points + 0.03 * normals + self._reaches * lamp
        unshadowed = (4 * _sampled(whole, towards) / self._reaches).amin(0).clamp(0, 1)
        strength = dice.uniform(0, 1, len(cameras), 1, 1)
        direct = 1.5 * strength * unshadowed * (1 + dice.normal(0.1, *lamp.shape))
        sky = (0.85 - 0.65 * strength) * open_sky * (0.85 + 0.25 * normals[..., 1:2])
        light = sky + direct * _dot(normals, lamp).relu()

        facing = -_dot(normals, rays)
        mirrored = rays + 2 * facing * normals
        chosen = dice.below(len(self._surroundings), len(cameras))
        rooms = self._surroundings[chosen]
        looks = (mirrored @ cameras[:, :2].transpose(1, 2))[:, None]
        room = functional.grid_sample(rooms, looks, "bilinear", "border", False)[:, :, 0]
        room = (room.transpose(1, 2) + room.mean(1)[..., None]) / 2
        highlight = direct * gloss * _dot(mirrored, lamp).relu() ** (6 + 60 * gloss)
        edge = (1 - facing.clamp(0, 1)) ** 3
        shine = highlight + gloss * (0.04 + 0.4 * edge) * room * open_sky
        colour = albedo * light.lerp(1.8 * room**GAMMA + 0.2 * light, metal * 0.7) + shine
        alpha = 1 - clear * (0.75 - edge - highlight.mean(-1, keepdim=True)).relu()
        return torch.cat([colour.clamp(0, 1) ** (1 / GAMMA), alpha], -1)


def _texture_places(shape: Shape, points: Tensor, normals: Tensor, material: Tensor) -> Tensor:
    """(..., 2) from -1 to 1, in a picture of three materials' strips of six tiles."""
    x, y, z = (points[..., axis] / float(shape.half[axis]) for axis in range(3))
    tile, across, down = torch.zeros_like(x), x, -y
    if shape.projection == "wrap":
        turn = (torch.atan2(x, z) * 2 / math.pi + 0.5) % 4
        tile, across = turn.floor(), 2 * turn.frac() - 1
    elif shape.projection == "faces":
        nx, _, nz = normals.unbind(-1)
        is_side = nx.abs() > nz.abs()
        tile = torch.where(is_side, 2 - nx.sign(), 1 - nz.sign())
        across = torch.where(is_side, -z * nx.sign(), x * nz.sign())
    if shape.projection != "front":
        is_end = normals[..., 1].abs() > 0.85
        tile = torch.where(is_end, 4.0 + (y < 0), tile)
        across, down = torch.where(is_end, x, across), torch.where(is_end, z, down)
    across, down = across.clamp(-0.99, 0.99), down.clamp(-0.98, 0.98)
    return torch.stack([(2 * tile + 1 + across) / 6 - 1, (2 * material + 1 + down) / 3 - 1], -1)
