"""Proto-objects by saliency and colour alone: arrow 1 of Medjkoune et al. (2017)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from showtell.core.arrays import Array, Pixels
from showtell.core.box import Box
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.engines.proposer import Proposal, Tubelet
from showtell.sources.sampler import SampledClip
from showtell.vision.clustering import unit
from showtell.vision.colour import colour_signature
from showtell.vision.enclosure import fitted_boxes
from showtell.vision.regions import rim
from showtell.vision.resize import Window
from showtell.vision.saliency import salient_blobs

AMPLE = 0.01  # of the picture: smaller blobs are mostly glints and corners
WEAKEST = 0.15
SAME_THING = 0.5  # IoU: two blobs on one thing are fitted to much the same box
CLEARANCE = 1.1  # a fitted box stops this short of an edge that cuts its thing
CORE, CORE_SIDE = 0.7, 24  # the middle of a box holds little background


def salient_proposals(clip: SampledClip, job: Job) -> list[Proposal]:
    places = job.steps("Looking for salient regions", range(len(clip)))
    return [seen for place in places for seen in proposals_in(clip.frame(place), place)]


def proposals_in(frame: Frame, place: int) -> list[Proposal]:
    """What the picture's edge cuts is left out: it is walls, windows and half things.

    A proposal's descriptor is its colours. By place alone, as in the paper, a tubelet changes over
    to another thing that passes in front.
    """
    pixels = frame.pixels
    picture = Box(0, 0, pixels.shape[1], pixels.shape[0])
    blobs = [blob for blob in salient_blobs(pixels) if not blob.mask[rim(*blob.mask.shape)].any()]
    proposals: list[Proposal] = []
    for blob, box in zip(blobs, fitted_boxes(pixels, [blob.box for blob in blobs]), strict=True):
        strength = blob.strength * min(1, box.area / (AMPLE * picture.area)) ** 0.5
        is_whole = box.grown(CLEARANCE).share_inside(picture) == 1
        full_size = frame.to_full_size(box)
        is_new = all(full_size.iou(seen.box) < SAME_THING for seen in proposals)
        if strength >= WEAKEST and is_whole and is_new:
            proposals.append(Proposal(place, full_size, strength, descriptor=_colours(pixels, box)))
    return proposals


def _colours(pixels: Pixels, box: Box) -> Array:
    """The histogram itself: in its root, a thing's colours resemble those of any mix with it."""
    core = Window.round(box.grown(CORE), 1).cut(pixels, CORE_SIDE, CORE_SIDE)
    return unit(colour_signature(core.reshape(-1, 3)) ** 2)


SAME_COLOURS, DOUBT = 0.85, 0.04


class SaliencyProposer:
    stride = 5  # with only colours to go by, linking needs frames that are close in time

    def propose(self, clip: SampledClip, job: Job) -> list[Proposal]:
        return salient_proposals(clip, job)

    def compare(self, clip: SampledClip, tubelets: Sequence[Tubelet], job: Job) -> Array:
        histograms = [np.array([seen.descriptor for seen in one]).mean(axis=0) for one in tubelets]
        colours = unit(np.sqrt(histograms))
        return np.asarray(expit((colours @ colours.T - SAME_COLOURS) / DOUBT))
