"""Which patches of a lesson show the person who gives it, rather than what they hold."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.engines.patches.priors import load_priors
from showtell.sources.sampler import spread
from showtell.vision.segmentation import likeness

SURELY_NOT, SURELY = 0.3, 0.9  # between these lie a cuff, a hand's edge, and much that it grips
MOST_EXAMPLES = 16  # frames, or the work would grow with the square of a folder's size


def people_in(frames: Sequence[Array]) -> list[Mask]:
    """For each frame's (rows, columns, d) patches, those on a person.

    A held thing borrows from the hand's features, so the probe alone takes a drill's head for a
    fist. Where it is unsure, a patch goes with whichever of the lesson's sure ones it resembles.
    """
    chances = [load_priors().person(patches) for patches in frames]
    pairs = list(zip(frames, chances, strict=True))
    examples = [pairs[index] for index in spread(len(pairs), MOST_EXAMPLES)]
    person = np.concatenate([patches[chance >= SURELY] for patches, chance in examples])
    other = np.concatenate([patches[chance <= SURELY_NOT] for patches, chance in examples])
    people = []
    for patches, chance in pairs:
        is_person = chance > SURELY_NOT
        unsure = is_person & (chance < SURELY)
        is_person[unsure] = likeness(patches[unsure], person) > likeness(patches[unsure], other)
        people.append(is_person)
    return people
