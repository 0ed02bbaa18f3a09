"""The costly stage: one shot's features, by the view they lie on, tracked as in section 1.4."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from showtell.core.arrays import Array, Arrays, Mask, Pixels
from showtell.core.box import Box
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame
from showtell.engines.words.features import LONGEST_SIDE, Sampling, sample, working_copy
from showtell.engines.words.graph import Graph, biggest_component
from showtell.engines.words.pairs import Phrase
from showtell.engines.words.scoring import border_contact
from showtell.engines.words.settings import WordSettings
from showtell.vision.colour import colour_signature, is_grey
from showtell.vision.regions import box_round, coverage, dilated
from showtell.vision.resize import resize, resize_mask

LEVELS_UP = 1
"""Words are compared by their parents in the tree. The paper compares leaves, but blur and noise
move many features of a waved thing to a sister leaf from one frame to the next."""


def tracked_features(track: Sequence[Phrase]) -> Mask:
    """The first frame's features in the biggest component of the pairs that all frames show.

    Args:
        track: the region of interest in k frames in a row. A photo has only the one.
    """
    first = track[0]
    keys = first.pair_keys(LEVELS_UP)
    alive = np.ones(len(keys), bool)
    for later in track[1:]:
        alive &= np.isin(keys, later.pair_keys(LEVELS_UP))
    return biggest_component(first.pairs[alive], len(first.words))


MARGIN = 5  # pixels round a view that are neither the object nor background
DRIFT = 10  # pixels that a waved thing may move from one frame to the next
CONTEXT = 14  # pixels round a view that its descriptors reach
POSES = {
    Sampling.KEYPOINTS: ((25, 0.8), (-12, 1.3)),
    Sampling.SUPERPIXELS: ((-25, 0.8), (25, 0.8), (-12, 1.3), (12, 1.3), (0, 0.6)),
}
"""Degrees and zoom at which views are also learned; the paper learns them only as filmed.
Keypoints need fewer, having a direction and a scale of their own."""


def encode_shot(shot: Shot, settings: WordSettings) -> Arrays:
    pixels = working_copy(shot.frame.pixels)
    height, width = pixels.shape[:2]
    masks = [_mask_of(view, shot.frame, width, height) for view in shot.views]
    covered = dilated(np.any([np.zeros((height, width), bool), *masks], axis=0), MARGIN)
    shown = [index for index, view in enumerate(shot.views) if view.role is Role.IS]
    following = [resize(f.pixels, width, height) for f in shot.following[: settings.track - 1]]
    # Of the following frames, only what the views can reach is described.
    x0, y0, x1, y1 = map(int, box_round(dilated(covered, len(following) * DRIFT + CONTEXT)))
    reach = np.s_[y0 : y1 or None, x0 : x1 or None]

    arrays: Arrays = {"grey": np.array(is_grey(pixels))}
    for index in shown:
        arrays[f"colours {index}"] = colour_signature(pixels[masks[index]]).astype(np.float16)
        arrays[f"area {index}"] = np.array(box_round(masks[index]).area)
        arrays[f"border {index}"] = np.array(border_contact(masks[index]))
    for sampling in samplings(settings):
        features = sample(pixels, sampling, settings.keypoints)
        _keep(arrays, f"{sampling} room", [features.graph.among(~features.within(covered))])
        later = [sample(picture[reach], sampling, settings.keypoints) for picture in following]
        for index, mask in enumerate(masks):
            track = [features.graph.among(features.within(mask))]
            for step, there in enumerate(later, start=1):
                track.append(there.graph.among(there.within(dilated(mask, step * DRIFT)[reach])))
            _keep(arrays, f"{sampling} track {index}", track)
        for index in shown:
            places = features.places[features.within(masks[index])]
            poses = _poses(pixels, masks[index], places, sampling, settings.keypoints)
            _keep(arrays, f"{sampling} poses {index}", [graph for graph, _ in poses])
            arrays[f"{sampling} sources {index}"] = np.concatenate([source for _, source in poses])
    return arrays


def samplings(settings: WordSettings) -> list[Sampling]:
    return list(Sampling) if settings.hybrid else [Sampling.KEYPOINTS]


def graphs(arrays: Arrays, name: str) -> list[Graph]:
    """The inverse of `_keep`."""
    ends = arrays[f"{name} ends"][:-1]
    descriptors = np.split(arrays[f"{name} descriptors"], ends[:, 0])
    return list(map(Graph, descriptors, np.split(arrays[f"{name} pairs"], ends[:, 1])))


def _keep(arrays: Arrays, name: str, kept: list[Graph]) -> None:
    arrays[f"{name} descriptors"] = np.concatenate([graph.descriptors for graph in kept])
    arrays[f"{name} pairs"] = np.concatenate([graph.pairs for graph in kept])
    arrays[f"{name} ends"] = np.cumsum([(len(graph), len(graph.pairs)) for graph in kept], axis=0)


def box_mask(box: Box, frame: Frame, width: int, height: int) -> Mask:
    """A full-size box on a working copy. However small, it covers a pixel."""
    share = coverage(box.scaled(width / frame.size[0], height / frame.size[1]), height, width)
    return np.asarray(share >= min(0.5, share.max()))


def _mask_of(view: View, frame: Frame, width: int, height: int) -> Mask:
    if view.mask is not None and (mask := resize_mask(view.mask, width, height)).any():
        return mask
    return box_mask(view.box, frame, width, height)


def _poses(
    pixels: Pixels, mask: Mask, places: Array, sampling: Sampling, keypoints: str
) -> list[tuple[Graph, Array]]:
    """A view's graph in each pose, and for each feature the nearest of the view's own `places`."""
    box = box_round(mask)
    poses = []
    for degrees, zoom in POSES[sampling]:
        warp: Array = cv2.getRotationMatrix2D(box.centre, degrees, zoom)
        size = np.abs(warp[:, :2]) @ (box.width, box.height) + 2 * CONTEXT
        warp[:, 2] += size / 2 - box.centre
        width, height = np.minimum(size, LONGEST_SIDE).astype(int).tolist()
        smooth = cv2.GaussianBlur(pixels, (0, 0), 0.4 / zoom) if zoom < 1 else pixels
        picture = cv2.warpAffine(smooth, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
        features = sample(picture, sampling, keypoints)
        on = features.within(cv2.warpAffine(mask.astype(np.uint8), warp, (width, height)) > 0)
        sources = KDTree(places @ warp[:, :2].T + warp[:, 2]).query(features.places[on])[1]
        poses.append((features.graph.among(on), sources.astype(np.uint16)))
    return poses
