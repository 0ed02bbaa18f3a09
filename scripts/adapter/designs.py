"""Families of four rendered things that are easy to confuse: which shapes, in which paints."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from scripts.adapter import shapes
from scripts.adapter.paints import Paint, Painter, Random, coats, palette, printed
from scripts.packets import Packets, recoloured

FAMILY = 4
POSES = 3  # of a soft thing
STYLES = "label", "pattern", "plain", "steel"
KINDS = {  # each shape's share of the invented things, and the chance of each style
    shapes.package: (0.07, (0.8, 0.1, 0.1, 0)),
    shapes.can: (0.08, (0.8, 0.1, 0.05, 0.05)),
    shapes.bottle: (0.12, (0.8, 0.05, 0.15, 0)),
    shapes.mug: (0.14, (0.25, 0.2, 0.5, 0.05)),
    shapes.bowl: (0.04, (0.1, 0.3, 0.55, 0.05)),
    shapes.figure: (0.17, (0.1, 0.35, 0.55, 0)),
    shapes.tool: (0.15, (0.25, 0.05, 0.65, 0.05)),
    shapes.lump: (0.06, (0.1, 0.55, 0.35, 0)),
    shapes.bunch: (0.05, (0, 0.2, 0.8, 0)),
    shapes.fork: (0.04, (0, 0, 0.3, 0.7)),
    shapes.spoon: (0.03, (0, 0, 0.3, 0.7)),
    shapes.shears: (0.05, (0, 0, 0.3, 0.7)),
}
KIN = {  # what each is most easily taken for; no two figures or tools come out alike
    shapes.mug: shapes.bowl,
    shapes.bowl: shapes.mug,
    shapes.figure: shapes.figure,
    shapes.tool: shapes.tool,
    shapes.fork: shapes.spoon,
    shapes.spoon: shapes.fork,
    shapes.shears: shapes.spoon,
}


class Cast(NamedTuple):
    """A thing for each paint. The shape is drawn once for each pose."""

    shape: Callable[[shapes.Space, Random], shapes.Shape]
    poses: int
    paints: list[Paint]


Design = Callable[[Random], list[Cast]]


def invented(painter: Painter, random: Random) -> list[Cast]:
    """Two shapes in two paints each. One paint is on both shapes."""
    shares = [share for share, _ in KINDS.values()]
    shape, other = random.choice(list(KINDS), 2, replace=False, p=shares)
    if shape in KIN and random.random() < 0.7:
        other = KIN[shape]
    style, colours = random.choice(STYLES, p=KINDS[shape][1]), palette(random)
    shared, casts = painter.paint(style, colours, random), []
    for own in shape, other:
        unlike = palette(random, colours[0])
        if style == "steel":  # All steel looks alike, so its twin is painted.
            twin = painter.paint("plain", palette(random, np.full(3, 150)), random)
        elif random.random() < 0.4:
            unlike[0] = colours[0]
            twin = painter.paint("label" if style == "plain" else style, unlike, random)
        else:
            twin = painter.paint(style, unlike, random)
        casts.append(Cast(own, 1, [shared, twin]))
    return casts


def packaged(packets: Packets, random: Random) -> list[Cast]:
    """One bag, box or can in a real print, in those most like it, and as another flavour."""
    first = int(random.integers(len(packets.prints)))
    prints = [packets.prints[n] for n in (first, *packets.impostors(first, FAMILY - 1, random))]
    if (flavour := recoloured(prints[0], random)) is not None and random.random() < 0.7:
        prints[-1] = flavour
    aspect = float(np.clip(prints[0].shape[1] / prints[0].shape[0], 0.45, 2))
    draw, gloss = random.random(), random.uniform(0.2, 1)
    is_can = draw < 0.3 and aspect < 0.9
    paints = [printed(one, is_can, gloss, random) for one in prints]
    if is_can:
        return [Cast(shapes.can, 1, paints)]
    if draw < 0.55:
        return [Cast(partial(shapes.package, aspect=aspect), 1, paints)]
    return [Cast(partial(shapes.bag, aspect=aspect), POSES, paints)]


def furred(random: Random) -> list[Cast]:
    """Only the coat tells them apart."""
    return [Cast(shapes.animal, POSES, coats(FAMILY, random))]
