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
from showtell.engines.words.features import LONGEST_SIDE, sample, working_copy
from showtell.engines.words.graph import Graph, biggest_component
from showtell.engines.words.pairs import Phrase
from showtell.engines.words.scoring import border_contact
from showtell.engines.words.settings import Sampling, WordSettings
from showtell.vision.colour import colour_signature, is_grey
from showtell.vision.regions import box_round, coverage, dilated
from showtell.vision.resize import resize, resize_mask


def tracked_features(track: Sequence[Phrase], levels_up: int) -> Mask:
    """The first frame's features in the biggest component of the pairs that all frames show.

    Args:
        track: the region of interest in k frames in a row. A photo has only the one.
        levels_up: words are compared by their ancestors in the tree. The paper compares leaves.
    """
    first = track[0]
    keys = first.pair_keys(levels_up)
    alive = np.ones(len(keys), bool)
    for later in track[1:]:
        alive &= np.isin(keys, later.pair_keys(levels_up))
    return biggest_component(first.pairs[alive], len(first.words))


def encode_shot(shot: Shot, settings: WordSettings) -> Arrays:
    pixels = working_copy(shot.frame.pixels)
    height, width = pixels.shape[:2]
    masks = [_mask_of(view, shot.frame, width, height) for view in shot.views]
    covered = dilated(np.any([np.zeros((height, width), bool), *masks], axis=0), settings.margin)
    shown = [index for index, view in enumerate(shot.views) if view.role is Role.IS]
    following = [resize(f.pixels, width, height) for f in shot.following[: settings.track - 1]]
    # Of the following frames, only what the views can reach is described.
    reached = dilated(covered, len(following) * settings.drift + settings.context)
    x0, y0, x1, y1 = map(int, box_round(reached))
    reach = np.s_[y0 : y1 or None, x0 : x1 or None]

    arrays: Arrays = {"grey": np.array(is_grey(pixels))}
    for index in shown:
        arrays[f"colours {index}"] = colour_signature(pixels[masks[index]]).astype(np.float16)
        arrays[f"area {index}"] = np.array(box_round(masks[index]).area)
        arrays[f"border {index}"] = np.array(border_contact(masks[index], settings.full_border))
    for sampling in settings.samplings:
        features = sample(pixels, sampling, settings)
        _keep(arrays, f"{sampling} room", [features.graph.among(~features.within(covered))])
        later = [sample(picture[reach], sampling, settings) for picture in following]
        for index, mask in enumerate(masks):
            track = [features.graph.among(features.within(mask))]
            for step, there in enumerate(later, start=1):
                near = dilated(mask, step * settings.drift)[reach]
                track.append(there.graph.among(there.within(near)))
            _keep(arrays, f"{sampling} track {index}", track)
        for index in shown:
            places = features.places[features.within(masks[index])]
            poses = _poses(pixels, masks[index], places, sampling, settings)
            _keep(arrays, f"{sampling} poses {index}", [graph for graph, _ in poses])
            arrays[f"{sampling} sources {index}"] = np.concatenate([source for _, source in poses])
    return arrays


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
    pixels: Pixels, mask: Mask, places: Array, sampling: Sampling, settings: WordSettings
) -> list[tuple[Graph, Array]]:
    """A view's graph in each pose, and for each feature the nearest of the view's own `places`."""
    box = box_round(mask)
    warps = settings.keypoint_poses if sampling is Sampling.KEYPOINTS else settings.superpixel_poses
    poses = []
    for degrees, zoom in warps:
        warp: Array = cv2.getRotationMatrix2D(box.centre, degrees, zoom)
        size = np.abs(warp[:, :2]) @ (box.width, box.height) + 2 * settings.context
        warp[:, 2] += size / 2 - box.centre
        width, height = np.minimum(size, LONGEST_SIDE).astype(int).tolist()
        smooth = cv2.GaussianBlur(pixels, (0, 0), 0.4 / zoom) if zoom < 1 else pixels
        picture = cv2.warpAffine(smooth, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
        features = sample(picture, sampling, settings)
        on = features.within(cv2.warpAffine(mask.astype(np.uint8), warp, (width, height)) > 0)
        sources = KDTree(places @ warp[:, :2].T + warp[:, 2]).query(features.places[on])[1]
        poses.append((features.graph.among(on), sources.astype(np.uint16)))
    return poses
