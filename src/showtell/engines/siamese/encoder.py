"""Cutting one shot into patches, and gathering all shots' patches as examples to learn from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from showtell.core.arrays import Array, Arrays
from showtell.core.box import Box
from showtell.core.evidence import Role, Shot
from showtell.engines.protocol import Encoding
from showtell.engines.siamese.crops import Cutter, colours_of, without_rims
from showtell.engines.siamese.pairs import Examples
from showtell.engines.siamese.proposals import salient_boxes
from showtell.engines.siamese.settings import SiameseSettings
from showtell.vision.clustering import unit


def encode_shot(shot: Shot, settings: SiameseSettings) -> Arrays:
    """A patch for each view, and patches of what is salient there but is none of them."""
    pixels = shot.frame.pixels
    boxes = [shot.frame.to_pixels(view.box) for view in shot.views]
    roles = [view.role for view in shot.views]
    shown = [box for box, role in zip(boxes, roles, strict=True) if role == Role.IS]
    ignored = [box for box, role in zip(boxes, roles, strict=True) if role == Role.IGNORE]
    random = np.random.default_rng(0)
    strays = [_stray(box, random).clipped(*pixels.shape[1::-1]) for box in shown * settings.strays]
    clutter = [
        box
        for box in salient_boxes(pixels, settings) + strays
        if box.area
        and all(box.iou(view) < settings.badly_framed for view in boxes)
        and all(box.share_inside(region) < 0.5 for region in ignored)
    ]
    drawn = random.permutation(len(clutter))[: settings.clutter_per_shot]
    kept = [clutter[place] for place in drawn]
    cutter = Cutter(pixels, settings.context)
    return {"views": cutter.patches(boxes), "clutter": cutter.patches(kept)}


def views_by_object(encodings: Sequence[Encoding], role: Role = Role.IS) -> dict[int, Array]:
    """The patches in that role of each object that has any, in the objects' order."""
    patches = defaultdict(list)
    for encoding in encodings:
        for patch, index, its_role in zip(
            encoding.arrays["views"], encoding.objects, encoding.roles, strict=True
        ):
            if its_role == role and index >= 0:
                patches[index].append(patch)
    return {index: np.array(patches[index]) for index in sorted(patches)}


def examples_from(encodings: Sequence[Encoding], settings: SiameseSettings) -> Examples:
    """Each object is a group.

    One lesson's clutter may hold another lesson's object. So it counts against an object only if
    that object is marked elsewhere in the same frame, or has other colours.
    """
    groups = list(views_by_object(encodings).values())
    colours = np.array([usual_colours(group) for group in groups])
    share = -(-settings.most_clutter // len(encodings))
    clutter, clear_of = [], []
    for encoding in encodings:
        marked = list(zip(encoding.objects, encoding.roles, strict=True))
        present = np.array([(index, Role.IS) in marked for index in range(len(groups))])
        if len(patches := encoding.arrays["clutter"][:share].copy()):
            clutter.append(patches)
            unlike = colours_of(without_rims(patches)) @ colours.T < settings.other_colours
            clear_of.append(present | unlike)
    for index, patches in views_by_object(encodings, Role.IS_NOT).items():
        clutter.append(patches)
        clear_of.append(np.tile(np.arange(len(groups)) == index, (len(patches), 1)))
    bare = Examples.of(groups)
    return Examples(
        groups,
        bare.apart,
        np.concatenate([bare.clutter, *clutter]),
        np.concatenate([bare.clear_of, *clear_of]),
    )


def usual_colours(patches: Array) -> Array:
    return unit(colours_of(without_rims(patches)).mean(axis=0))


def _stray(box: Box, random: np.random.Generator) -> Box:
    """A part of the box, or the box with much else, or a neighbour that overlaps it."""
    across, down = random.uniform(-0.6, 0.6, 2) * (box.width, box.height)
    width, height = np.exp(random.uniform(-0.8, 0.8) + random.uniform(-0.4, 0.4, 2)) / 2
    x, y = box.centre[0] + across, box.centre[1] + down
    width, height = width * box.width, height * box.height
    return Box(x - width, y - height, x + width, y + height)
