"""The paper's discovery: saliency proposes, and a network learns from the tubelets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from showtell.core.arrays import Array
from showtell.core.job import Job
from showtell.engines.proposer import Proposal, Tubelet, seen_together
from showtell.engines.saliency_proposer import salient_proposals
from showtell.engines.siamese.crops import Cutter, without_rims
from showtell.engines.siamese.encoder import usual_colours
from showtell.engines.siamese.engine import check_can_train
from showtell.engines.siamese.network import MARGIN, embed
from showtell.engines.siamese.pairs import Examples
from showtell.engines.siamese.settings import SiameseSettings
from showtell.sources.sampler import SampledClip


class SiameseProposer:
    stride = 5

    def __init__(self, settings: SiameseSettings) -> None:
        check_can_train()
        self._settings = settings

    def propose(self, clip: SampledClip, job: Job) -> list[Proposal]:
        return salient_proposals(clip, job)

    def compare(self, clip: SampledClip, tubelets: Sequence[Tubelet], job: Job) -> Array:
        from showtell.engines.siamese.training import train

        settings = replace(self._settings, relighting=0)  # One clip has one light.
        examples = examples_of(tubelets, patches_of(clip, tubelets, settings, job), settings)
        steps = min(settings.steps_per_tubelet * len(tubelets), settings.most_tubelet_steps)
        network = train(examples, steps, settings, job)
        centres = [embed(network, without_rims(group)).mean(axis=0) for group in examples.groups]
        return np.asarray(np.maximum(1 - cdist(centres, centres) / MARGIN, 0))


def patches_of(
    clip: SampledClip, tubelets: Sequence[Tubelet], settings: SiameseSettings, job: Job
) -> list[Array]:
    """For each tubelet, a patch of each of its proposals."""
    by_place = defaultdict(list)
    for number, tubelet in enumerate(tubelets):
        for seen in tubelet:
            by_place[seen.place].append((number, seen.box))
    patches: list[list[Array]] = [[] for _ in tubelets]
    for place in job.steps("Cutting out the tubelets", sorted(by_place)):
        frame = clip.frame(place)
        cutter = Cutter(frame.pixels, settings.context)
        for number, box in by_place[place]:
            patches[number].extend(cutter.patches([frame.to_pixels(box)]))
    return [np.array(own) for own in patches]


def examples_of(
    tubelets: Sequence[Tubelet], patches: Sequence[Array], settings: SiameseSettings
) -> Examples:
    """Two tubelets make negative pairs if they were seen together, or differ in colour.

    The paper takes any two. A thing that is lost and seen again would then be taught to differ from
    itself, and could never become one identity.
    """
    together = np.array([[seen_together(one, other) for other in tubelets] for one in tubelets])
    colours = np.array([usual_colours(own) for own in patches])
    apart = together | (colours @ colours.T < settings.other_colours)
    return Examples.of(patches, apart & ~np.eye(len(tubelets), dtype=bool))
