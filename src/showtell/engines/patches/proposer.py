"""The default engine's part in discovery: regions whose patch features look like whole things."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np
from scipy.ndimage import binary_fill_holes
from scipy.special import expit

from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.footage import Moment
from showtell.core.job import Job
from showtell.engines.patches.features import CropFeatures
from showtell.engines.patches.priors import load_priors
from showtell.engines.proposer import LONGEST_GAP, Proposal, Tubelet
from showtell.models.backbone import Backbone
from showtell.sources.sampler import SampledClip
from showtell.vision.clustering import agglomerate, unit
from showtell.vision.colour import colour_signature
from showtell.vision.interest import moving
from showtell.vision.motion import motion_at
from showtell.vision.regions import box_round, dilated, grid_neighbours, heaviest_blob, rim
from showtell.vision.resize import resize, resize_mask
from showtell.vision.saliency import saliency_map
from showtell.vision.segmentation import likeness

FEWEST_PATCHES = 4
LARGEST_SHARE = 0.5  # of the picture: a larger region is the scene
RING = 2  # patches round a region that it has to differ from
RING_QUANTILE = 0.8  # a fifth of the ring may be like it: a look-alike beside it, or its reflection
BORDER_NEAREST = 4
MOST_ON_BORDER = 1 / 3  # of the outline: a wall, a floor or a table top runs out of the picture
SOLID = 0.6  # of its box: a region that fills less is a shadow, or the gap between things
FAINTEST = 0.17  # merit: creases and corners of a room stay under it
WHOLE_OVER_PART = 0.6  # of a part's merit: a label stands out more than the bottle it is on
PART_SHARE = 0.35  # of the whole: a larger part is rather one of two things side by side
AKIN = 0.45  # mean cosine of a mug's handle to its body; most neighbours have under 0.4
SEAM = 0.2  # of a part's outline: two things side by side touch along less


@dataclass(frozen=True, eq=False)
class Segment:
    """Patches of the picture, and how much they look like a thing: about 0.3 for a clear one."""

    mask: Mask
    merit: float


def thing_like_regions(patches: Array, appeal: Array) -> list[Segment]:
    """Regions that do not overlap, best first.

    Args:
        patches: (rows, columns, d), of length 1.
        appeal: (rows, columns), a factor on the merit of a region that holds the patch.
    """
    flat = patches.reshape(appeal.size, -1)
    cosines = flat @ flat.T
    tree = agglomerate(flat, grid_neighbours(*appeal.shape).tolist())
    candidates = [
        Segment(mask, _merit(mask, cosines) * float(appeal[mask].mean()))
        for mask in (members.reshape(appeal.shape) for members in tree)
        if FEWEST_PATCHES <= mask.sum() <= LARGEST_SHARE * mask.size
    ]
    candidates = sorted((one for one in candidates if one.merit > FAINTEST), key=lambda r: -r.merit)
    kept, taken = [], np.zeros(appeal.shape, bool)
    for region in candidates:
        if not (taken & region.mask).any() and not any(_holds(one, region) for one in candidates):
            kept.append(region)
            taken |= binary_fill_holes(region.mask)
    return _assembled(kept, cosines)


def _assembled(parts: list[Segment], cosines: Array) -> list[Segment]:
    """Join those that share a seam and are akin: each may stand out more than the whole does."""
    for better, worse in combinations(parts, 2):
        seams = (b[dilated(a) & ~a].mean() for a, b in permutations((better.mask, worse.mask)))
        if max(seams) > SEAM and cosines[better.mask.ravel()][:, worse.mask.ravel()].mean() > AKIN:
            whole = Segment(better.mask | worse.mask, better.merit)
            rest = [whole if one is better else one for one in parts if one is not worse]
            return _assembled(rest, cosines)
    return parts


def _merit(mask: Mask, cosines: Array) -> float:
    """Alike within, unlike its surroundings and the border, closed, solid and not tiny.

    What spans the picture, as a shelf or a door post does, has none.
    """
    size, box, border = int(mask.sum()), box_round(mask), rim(*mask.shape)
    closed = 1 - (mask & border).sum() / (2 * (box.width + box.height)) / MOST_ON_BORDER
    if closed <= 0 or box.width == mask.shape[1] or box.height == mask.shape[0]:
        return 0.0
    own = cosines[mask.ravel()]
    likeness = own.mean(axis=0).reshape(mask.shape)
    cohesion = (likeness[mask].mean() * size - 1) / (size - 1)
    contrast = cohesion - np.quantile(likeness[dilated(mask, RING) & ~mask], RING_QUANTILE)
    # As cosines to the region's mean direction, or a whole would lose to its plainest part.
    contrast /= np.sqrt(likeness[mask].mean())
    scenery = np.sort(own[:, (border & ~dilated(mask)).ravel()], axis=1)[:, -BORDER_NEAREST:]
    unusual = 1 - scenery.mean() if scenery.size else 0.0
    solid = min(size / box.area / SOLID, 1)
    return float(contrast * unusual * closed * solid * size / (size + FEWEST_PATCHES - 1))


def _holds(whole: Segment, part: Segment) -> bool:
    """Whether the part is only a detail, well inside something that will do as a thing."""
    if (
        whole.merit < WHOLE_OVER_PART * part.merit
        or part.mask.sum() > PART_SHARE * whole.mask.sum()
    ):
        return False
    around = dilated(part.mask) & ~part.mask
    return bool(whole.mask[around].mean() > 0.7)


FEWEST_FRAMES = 24  # a short clip has every frame of its sampled clip looked at
MOST_REGIONS = 10  # of one frame, that get crop features
MOTION_BONUS, SALIENCY_BONUS = 0.5, 0.2  # they only help: most things keep still, and some are dull
CLEAR_MERIT = 0.34  # gives a proposal its full strength
CONTEXT = 1.3  # patch features spill past a thing, so its region holds some context already
PERSON_MARGIN, SURE_PERSON = 0.3, 0.8  # a hand that holds the thing is cut away from it
SHAPE_SHARE = 0.6  # of a look: the rest is colour, to which the backbone is nearly blind
SAME_THING, DOUBT = 0.72, 0.05  # cosine of two tubelets' descriptors, and how sharply it decides


class PatchProposer:
    stride = 10

    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone

    def propose(self, clip: SampledClip, job: Job) -> list[Proposal]:
        def at(place: int) -> list[Proposal]:
            return self._proposals(place, clip.moment(place))

        places = range(0, len(clip), _step(clip))
        return [seen for _, own in job.mapped("Looking for things", at, places) for seen in own]

    def compare(self, clip: SampledClip, tubelets: Sequence[Tubelet], job: Job) -> Array:
        descriptors = np.array(
            [np.array([seen.descriptor for seen in one]).mean(axis=0) for one in tubelets]
        )
        return np.asarray(expit((descriptors @ descriptors.T - SAME_THING) / DOUBT))

    def _proposals(self, place: int, moment: Moment) -> list[Proposal]:
        frame = moment.frame
        patches = self._backbone.frame_features(frame.pixels).patches
        proposals = []
        for region in thing_like_regions(patches, _appeal(moment, patches))[:MOST_REGIONS]:
            look, mask = self._outline(frame.pixels, patches, region)
            box = look.window.to_picture(box_round(mask), *mask.shape).clipped(*look.picture_size)
            if box.area:
                x0, y0, x1, y1 = map(int, box_round(mask))
                strength = min(region.merit / CLEAR_MERIT, 1)
                outline, described = mask[y0:y1, x0:x1], _describe(look, mask)
                proposals.append(
                    Proposal(place, frame.to_full_size(box), strength, outline, described)
                )
        return proposals

    def _outline(
        self, pixels: Pixels, frame_features: Array, region: Segment
    ) -> tuple[CropFeatures, Mask]:
        rough = resize_mask(region.mask, pixels.shape[1], pixels.shape[0])
        look = CropFeatures.at(self._backbone, pixels, box_round(rough), context=CONTEXT)
        patches, share = look.patches, look.share_of(rough)
        margin = likeness(patches, frame_features[region.mask]) - likeness(
            patches, frame_features[~region.mask]
        )
        on, off = patches[(share > 0.5) & (margin > 0)], patches[(share < 0.5) & (margin < 0)]
        margin = (margin + likeness(patches, on) - likeness(patches, off)) / 2
        margin = np.minimum(margin, PERSON_MARGIN * (SURE_PERSON - load_priors().person(patches)))
        mask = look.cut_out(np.where(look.in_picture, margin, -np.abs(margin)))
        return look, heaviest_blob(mask, resize(share, *mask.shape[::-1]))


def _step(clip: SampledClip) -> int:
    """Between the frames looked at: never longer than a tubelet can bridge."""
    if not clip.is_clip or len(clip) <= FEWEST_FRAMES:
        return 1
    interval = max(float(np.median(np.diff(clip.times))), LONGEST_GAP / len(clip))
    return max(min(math.ceil(len(clip) / FEWEST_FRAMES), int(LONGEST_GAP / interval)), 1)


def _appeal(moment: Moment, patches: Array) -> Array:
    rows, columns = patches.shape[:2]
    person = load_priors().person(patches)
    moves = moving(resize(motion_at(moment).own, columns, rows), person < 0.5)
    salient = resize(saliency_map(moment.frame.pixels), columns, rows)
    return np.asarray((1 - person) * (1 + MOTION_BONUS * moves + SALIENCY_BONUS * salient))


def _describe(look: CropFeatures, mask: Mask) -> Array:
    share = resize(mask.astype(np.float32), *look.grid[::-1])
    on = look.patches[share >= min(0.5, share.max())]
    shape = unit(np.concatenate([look.tokens.summary, unit(on.mean(axis=0))]))
    colour = colour_signature(resize(look.pixels, *mask.shape[::-1])[mask])
    return np.concatenate([shape * SHAPE_SHARE**0.5, colour * (1 - SHAPE_SHARE) ** 0.5])
