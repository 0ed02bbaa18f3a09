"""Random household shapes, as signed distances on a grid that spans -1 to 1. Up is y."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from showtell.core.arrays import Mask

VOXELS = 72
BODY, ACCENT, TRIM = MATERIALS = range(3)

Point = Sequence[float]
Random = np.random.Generator


@dataclass(frozen=True, eq=False)
class Shape:
    """A union of parts, each a material's number and its distances.

    Attributes:
        projection: how a texture is laid on it: "wrap", "faces" or "front".
        half: half the width, height and depth that the texture spans.
        blend: how far the joints between parts are rounded.
    """

    parts: list[tuple[int, Tensor]]
    projection: str
    half: Point
    blend: float = 0.004

    def fields(self) -> tuple[Tensor, Tensor]:
        """(depth, height, width) distances to the surface, and the same for each material."""
        parts = torch.stack([field.expand((VOXELS,) * 3) for _, field in self.parts])
        whole = -self.blend * torch.logsumexp(-parts / self.blend, 0)
        materials = [
            functools.reduce(
                torch.minimum,
                [field for own, field in self.parts if own == material],
                torch.ones_like(whole),
            )
            for material in MATERIALS
        ]
        return whole, torch.stack(materials)


class Space:
    """The grid, and distances to simple solids on it."""

    def __init__(self, device: torch.device) -> None:
        self.line = np.linspace(-1, 1, VOXELS)
        line = torch.linspace(-1, 1, VOXELS, device=device)
        self.x, self.y, self.z = line.view(1, 1, -1), line.view(1, -1, 1), line.view(-1, 1, 1)
        self.mirrored = self.x.abs()

    def ellipsoid(self, centre: Point, radii: Point, twice: bool = False) -> Tensor:
        x, y, z = (a / float(r) for a, r in zip(self._from(centre, twice), radii, strict=True))
        return ((x * x + y * y + z * z).sqrt() - 1) * float(min(radii))

    def capsule(self, start: Point, end: Point, radius: float, twice: bool = False) -> Tensor:
        x, y, z = self._from(start, twice)
        a, b, c = np.subtract(end, start).tolist()
        along = ((x * a + y * b + z * c) / (a * a + b * b + c * c + 1e-6)).clamp(0, 1)
        return (x - a * along).hypot(y - b * along).hypot(z - c * along) - radius

    def box(self, centre: Point, half: Point, rounding: float, tilt: float = 0) -> Tensor:
        x, y, z = self._from(centre)
        cos, sin = float(np.cos(tilt)), float(np.sin(tilt))
        x, y = cos * x + sin * y, cos * y - sin * x
        x, y, z = (a.abs() - float(h - rounding) for a, h in zip((x, y, z), half, strict=True))
        inside = x.maximum(y).maximum(z).clamp(max=0)
        return x.relu().hypot(y.relu()).hypot(z.relu()) + inside - rounding

    def ring(self, centre: Point, radius: float, thickness: float) -> Tensor:
        x, y, z = self._from(centre)
        return (x.hypot(y) - radius).hypot(z) - thickness

    def lathe(self, heights: Point, radii: Point, flat: float = 1) -> Tensor:
        """Without a top or a bottom."""
        profile = self.y.new_tensor(np.interp(self.line, heights, radii)).view(1, -1, 1)
        return 0.75 * flat * (self.x.hypot(self.z / flat) - profile)

    def waves(self, random: Random, count: int) -> Tensor:
        """Smooth noise of about 1, with that many cells to a side."""
        cells = self.x.new_tensor(random.normal(size=(1, 1, count, count, count)))
        return functional.interpolate(cells, VOXELS, mode="trilinear", align_corners=True)[0, 0]

    def between(self, field: Tensor, low: float, high: float) -> Tensor:
        return field.maximum((float(low) - self.y).maximum(self.y - float(high)))

    def _from(self, centre: Point, twice: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        x, y, z = map(float, centre)
        return (self.mirrored if twice else self.x) - x, self.y - y, self.z - z


def package(space: Space, random: Random, aspect: float | None = None) -> Shape:
    """`aspect` is its front's width over its height."""
    half = np.exp(random.uniform(np.log([0.3, 0.3, 0.06]), np.log([0.85, 0.85, 0.55])))
    if aspect:
        half = np.array([aspect, 1, min(aspect, 1) * random.uniform(0.15, 0.8)])
    half *= 0.82 / half.max()
    body = space.box((0, 0, 0), half, half.min() * random.choice([0.1, 0.1, 0.3, 0.7]))
    lid = half[1] * random.choice([2, 2, 0.9, 0.7])
    parts = [(BODY, space.between(body, -1, lid)), (TRIM, space.between(body, lid - 0.01, 3))]
    return Shape(parts, "faces", half)


def bag(space: Space, random: Random, aspect: float) -> Shape:
    """Sealed flat at both ends, and crumpled anew each time."""
    width, height = 0.8 * np.array([aspect, 1]) / max(aspect, 1)
    x, y = space.x / width, space.y / height
    bulge = (1 - x**4).relu().sqrt() * (1 - y**2).relu() * 0.45 * min(width, height) + 0.025
    edge = (space.x.abs() - width * (0.92 + 0.08 * y**2)).maximum(space.y.abs() - height)
    body = (0.6 * (space.z.abs() - bulge)).maximum(edge)
    creases = space.waves(random, 5).abs() * 0.035 + space.waves(random, 12).abs() * 0.012
    return Shape([(BODY, body + creases - 0.025)], "front", (width, height, 0.3))


def can(space: Space, random: Random) -> Shape:
    radius = random.uniform(0.28, 0.75)
    top = random.uniform(0.7, 0.88) if radius < 0.55 else random.uniform(0.3, 0.8)
    lid = top - random.choice([0.04, 0.05, 0.2])
    wall = space.lathe(
        [-top, 0.1 - top, top - 0.15, top],
        radius * np.array([random.uniform(0.85, 1), 1, 1, random.uniform(0.8, 1)]),
    )
    dent = space.between(wall + 0.04, top - 0.04, 1)
    parts = [
        (BODY, space.between(wall, 0.03 - top, lid)),
        (TRIM, space.between(wall, lid - 0.01, top).maximum(-dent)),
        (TRIM, space.between(wall, -top, 0.04 - top)),
    ]
    return Shape(parts, "wrap", (radius, top, radius))


def bottle(space: Space, random: Random) -> Shape:
    radius, shoulder = random.uniform(0.2, 0.5), random.uniform(-0.1, 0.55)
    neck, cap = radius * random.uniform(0.3, 0.7), random.uniform(0.62, 0.8)
    flat = random.choice([1, 1, random.uniform(0.45, 0.8)]) if radius > 0.3 else 1
    wall = space.lathe(
        [-0.9, -0.8, -0.4, shoulder, min(shoulder + random.uniform(0.1, 0.5), cap)],
        [0.85 * radius, radius, radius * random.uniform(0.8, 1.05), radius, neck],
        flat,
    )
    low, high = random.uniform(-0.9, -0.3), shoulder + random.uniform(-0.1, 0.1)
    parts = [
        (ACCENT, space.between(wall, -0.9, cap)),
        (BODY, space.between(wall - 0.008, low, high)),
        (TRIM, space.between(wall - 0.015, cap, 0.92)),
    ]
    return Shape(parts, "wrap", (radius, max(-low, high), radius))


def bowl(space: Space, random: Random) -> Shape:
    return mug(space, random, is_bowl=True)


def mug(space: Space, random: Random, is_bowl: bool = False) -> Shape:
    """Or a cup, or a pot."""
    radius = random.uniform(0.7, 0.9) if is_bowl else random.uniform(0.36, 0.52)
    top = random.uniform(0.12, 0.48) if is_bowl else random.uniform(0.35, 0.75)
    foot = random.uniform(0.35, 0.6) if is_bowl else random.uniform(0.6, 1)
    mouth = 1 if is_bowl or random.random() < 0.7 else random.uniform(0.45, 0.9)
    heights = np.linspace(0, 1, 12)
    profile = foot + (1 - foot) * (1 - (1 - heights) ** random.uniform(1, 3))
    wall = space.lathe(top * (2 * heights - 1), radius * (profile - (1 - mouth) * heights**3))
    inner = random.choice([BODY, ACCENT])
    parts = [
        (BODY, space.between((wall + 0.02).abs() - 0.025, -top, top)),
        (inner, space.between((wall + 0.04).abs() - 0.025, -top, top)),
        (inner, space.between(wall + 0.02, -top, 0.08 - top)),
    ]
    if not is_bowl and random.random() < 0.75:
        size = random.uniform(0.2, min(top - 0.08, 0.33))
        handle = space.ring((radius, 0, 0), size, random.uniform(0.04, 0.07))
        parts.append((inner, handle.maximum(-wall)))
    if mouth < 0.8:
        parts.append((BODY, space.capsule((-0.8 * radius, 0, 0), (-0.8, 0.7 * top, 0), 0.07)))
        parts.append((inner, space.ellipsoid((0, top, 0), (radius * mouth, 0.12, radius * mouth))))
    return Shape(parts, "wrap", (radius, top, radius))


def figure(space: Space, random: Random) -> Shape:
    """A toy that stands or sits on two legs, or on four."""
    is_upright = random.random() < 0.6
    body = random.uniform((0.17, 0.25, 0.15), (0.45, 0.45, 0.38))
    body = body if is_upright else body[[0, 2, 1]] * (0.8, 1, 1.3)
    head = random.uniform(0.17, 0.43) * random.uniform(0.8, 1.15, 3)
    middle = np.array([0, -0.2, 0 if is_upright else -0.12])
    neck = np.add(middle, (0, body[1] + 0.5 * head[1], 0 if is_upright else 0.75 * body[2]))
    skin, limbs = random.choice([BODY, ACCENT], 2)
    parts = [(BODY, space.ellipsoid(middle, body)), (skin, space.ellipsoid(neck, head))]
    for end in 1, -1:
        if random.random() < 0.85:
            joint = (0.7, 0.5 * end, 0) if is_upright else (0.6, -0.4, 0.6 * end)
            start = middle + body * joint
            tip = start + random.uniform((0, -0.45, -0.05), (0.3, 0.1 if end > 0 else -0.2, 0.3))
            tip = np.clip(tip, -0.8, 0.8)
            parts.append((limbs, space.capsule(start, tip, random.uniform(0.04, 0.14), True)))
    for place, size, material in (
        ((0.65, 0.8, 0), random.uniform(0.05, 0.2, 3), limbs),  # ears
        ((0, -0.25, 0.85), head * random.uniform(0.2, 0.6, 3), random.choice(3)),  # a snout
        ((0, 0.5, -0.15), head * random.uniform(0.7, 1.15, 3), random.choice(3)),  # hair or a hat
    ):
        if random.random() < 0.6:
            parts.append(
                (material, space.ellipsoid(np.minimum(neck + head * place, 0.9 - size), size, True))
            )
    if random.random() < 0.3:  # It stands on something, or holds it.
        size = random.uniform((0.2, 0.05, 0.2), (0.55, 0.2, 0.45))
        at = (0, -0.68, 0) if random.random() < 0.6 else random.uniform(-0.35, 0.35, 3)
        parts.append((random.choice(3), space.box(at, size, size.min() * random.random())))
    eye = neck + head * (0.4, 0.15, 0.88)
    parts.append((TRIM, space.ellipsoid(eye, [random.uniform(0.035, 0.07)] * 3, True)))
    return Shape(parts, "wrap", (0.5, 0.8, 0.5), random.uniform(0.005, 0.03))


def tool(space: Space, random: Random) -> Shape:
    """Blocks, rods and rings, each fixed to the first."""
    half = random.uniform((0.35, 0.08, 0.06), (0.8, 0.35, 0.3))
    parts = [(BODY, space.box((0, 0, 0), half, half.min() * random.uniform(0.1, 1)))]
    for _ in range(random.integers(2, 7)):
        at, material, kind = half * random.uniform(-1, 1, 3), random.choice(3), random.random()
        at = np.clip(at, -0.58, 0.58)
        if kind < 0.5:
            size = random.uniform(0.05, (0.3, 0.3, half[2] + 0.05))
            part = space.box(at, size, size.min() * random.random(), random.choice([0, 0, 0.4]))
        elif kind < 0.8:
            tip = np.clip(at + random.normal(0, (0.3, 0.5, 0.1)), -0.78, 0.78)
            part = space.capsule(at, tip, random.uniform(0.03, 0.14))
        else:
            part = space.ring(at, random.uniform(0.1, 0.28), random.uniform(0.03, 0.08))
        parts.append((material, part))
    return Shape(parts, "faces", half + 0.1, random.uniform(0.003, 0.02))


def _handled(space: Space, random: Random, head: list[Tensor]) -> Shape:
    grip = random.uniform(0.04, 0.075), random.uniform(0.3, 0.45), 0.035
    parts = [
        (random.choice([BODY, ACCENT]), space.box((0, grip[1] - 0.92, 0), grip, 0.03)),
        (BODY, space.capsule((0, -0.5, 0), (0, 0.4, 0), 0.032)),
    ]
    return Shape(parts + [(BODY, part) for part in head], "front", (0.3, 0.9, 0.1), 0.008)


def fork(space: Space, random: Random) -> Shape:
    half, tines = random.uniform(0.11, 0.16), random.integers(3, 5)
    head = [
        space.capsule((x, 0.45, 0), (x, 0.9, 0.08), 0.022) for x in np.linspace(-half, half, tines)
    ]
    return _handled(space, random, [*head, space.ellipsoid((0, 0.45, 0), (half, 0.13, 0.035))])


def spoon(space: Space, random: Random) -> Shape:
    """Or a knife, or a brush."""
    if random.random() < 0.35:
        return _handled(space, random, [space.box((0.04, 0.45, 0), (0.08, 0.45, 0.025), 0.02)])
    size = random.uniform(0.13, 0.22), random.uniform(0.2, 0.3), 0.09
    outer, inner = (space.ellipsoid((0, 0.62, z), size) for z in (0, 0.06))
    return _handled(space, random, [outer.maximum(-inner)])


def shears(space: Space, random: Random) -> Shape:
    """Scissors or pliers."""
    gape, loop = random.uniform(0.02, 0.25), random.uniform(0.11, 0.2)
    parts = [(BODY, space.capsule((0, 0, 0), (gape, random.uniform(0.4, 0.88), 0), 0.04, True))]
    material, has_loops = random.choice([BODY, ACCENT]), random.random() < 0.7
    for side in -1, 1:
        x = side * (loop + gape / 2)
        parts.append((material, space.capsule((0, 0, 0), (x, -0.85 + 0.4 * has_loops, 0), 0.045)))
        if has_loops:
            parts.append((material, space.ring((x, -0.47 - loop, 0), loop, 0.04)))
    return Shape(parts, "front", (0.5, 0.9, 0.1))


def bunch(space: Space, random: Random) -> Shape:
    """One thing of like parts, such as grapes or a stack of rings."""
    size, reach = random.uniform(0.12, 0.2), random.uniform((0.2, 0.45, 0.1), (0.45, 0.7, 0.25))
    radii = size * np.array([random.choice([1, 1, 2]), 1, 1])
    centres = random.uniform(-1, 1, (random.integers(10, 24), 3)) * reach
    centres[:, 0] *= 0.7 + 0.4 * centres[:, 1]
    berries = functools.reduce(torch.minimum, (space.ellipsoid(at, radii) for at in centres))
    stalk = space.capsule((0, -reach[1], 0), (0, 0.88, 0), 0.04)
    return Shape([(BODY, berries), (ACCENT, stalk)], "wrap", (0.7, 0.9, 0.7))


def animal(space: Space, random: Random) -> Shape:
    """Soft and shaggy: standing, sitting or curled up, and never twice alike."""
    hips, chest = random.uniform((-0.35, -0.3, -0.2), (-0.1, -0.1, 0.1)), np.array([0.2, 0, 0])
    chest[1:] = random.uniform((-0.2, -0.1), (0.25, 0.2))
    head = chest + random.uniform((0, 0.05, 0), (0.3, 0.4, 0.3))
    tail = np.clip(hips + random.normal((-0.4, 0, 0), 0.3), -0.85, 0.85)
    parts = [
        (BODY, space.capsule(hips, chest, random.uniform(0.24, 0.33))),
        (BODY, space.ellipsoid(head, [0.21] * 3)),
        (BODY, space.capsule(hips, tail, 0.06)),
    ]
    leg = random.uniform(0.25, 0.55)
    for side in -1, 1:
        ear, eye = head + np.array([(0.13, 0.2, 0), (0.08, 0.03, 0.18)]) * (side, 1, 1)
        parts += [(BODY, space.ellipsoid(ear, (0.06, 0.1, 0.04)))]
        parts += [(TRIM, space.ellipsoid(eye, [0.035] * 3))]
        for joint in hips, chest:
            paw = joint + random.normal((0, -leg, 0.15 * side), 0.08)
            parts.append((ACCENT, space.capsule(joint, np.maximum(paw, -0.85), 0.07)))
    hair = 0.008 * space.waves(random, 48)
    return Shape([(own, field + hair) for own, field in parts], "faces", (0.8,) * 3, 0.03)


def lump(space: Space, random: Random) -> Shape:
    """A fruit, a ball, a cushion or a stone; one in three is long and bent."""
    if random.random() < 0.33:
        angles = np.linspace(-1, 1, 6) * random.uniform(0.3, 1)
        spine = 0.7 / np.sin(angles[-1]) * np.c_[np.sin(angles), np.cos(angles), 0 * angles]
        spine -= spine.mean(axis=0)
        radii = random.uniform(0.1, 0.2) * np.array([0.7, 1, 1.05, 1, 0.7])
        parts = [(BODY, space.capsule(*spine[n : n + 2], radii[n])) for n in range(5)]
        return Shape(parts, "wrap", (0.8, 0.5, 0.5), 0.02)
    parts = [
        (BODY, space.ellipsoid(random.uniform(-0.2, 0.2, 3), random.uniform(0.3, 0.65, 3)))
        for _ in range(random.integers(1, 4))
    ]
    parts.append((TRIM, space.capsule((0, 0, 0), random.uniform(-0.5, 0.75, 3), 0.04)))
    return Shape(parts, "wrap", (0.7, 0.7, 0.7), 0.04)


def inflated(space: Space, mask: Mask, random: Random) -> Shape:
    """A square picture's cut-out, blown up like a cushion, so that it can be turned and lit."""
    small = cv2.resize(mask[::-1].astype(np.uint8), (VOXELS * 2,) * 2)
    inside, outside = (cv2.distanceTransform(one, cv2.DIST_L2, 3) for one in (small, 1 - small))
    depth = cv2.resize(cv2.GaussianBlur(inside - outside, (0, 0), 2), (VOXELS,) * 2) / VOXELS
    radius, thick = max(float(depth.max()), 0.05), random.uniform(0.5, 1)
    field = (radius - space.x.new_tensor(depth)).hypot(space.z / thick) - radius
    return Shape([(BODY, field * thick)], "front", (1, 1, 1))
