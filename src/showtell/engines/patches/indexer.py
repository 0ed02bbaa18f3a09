"""A photo as the centres of its patches, on which any later object's head can be run."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import cast

import numpy as np

from showtell.core.arrays import Array
from showtell.core.box import Box
from showtell.core.frame import Frame
from showtell.engines.patches.detector import PatchDetector
from showtell.engines.patches.features import Light, pack, tinted
from showtell.engines.patches.proposals import _instance_features, frame_grid
from showtell.engines.patches.settings import PatchSettings
from showtell.engines.protocol import Detector
from showtell.models.backbone import FEATURES, Backbone
from showtell.vision.clustering import cluster
from showtell.vision.colour import TINTS

METHOD = 1  # raise it with any change to what a summary holds
CENTRES = 64  # with half as many, small things in crowded rooms are lost
ROUNDS = 4
LOOKED_AT = 3  # of a photo's centres, those that the prefilter rates highest
BLOCK = 16  # photos whose centres, as floats, still fit in a core's cache

SUMMARY = np.dtype(
    [("centres", np.int8, (CENTRES, FEATURES + TINTS)), ("scales", np.float32, CENTRES)]
)


class PatchIndexer:
    longest_side = 960  # what the finest grid needs, and a quarter of a phone's photo

    def __init__(self, backbone: Backbone, settings: PatchSettings) -> None:
        self._backbone, self._settings = backbone, settings
        # Not the network's precision: what a GPU has indexed serves a CPU.
        weights = backbone.version.rpartition("-")[2]
        made = METHOD, weights, SUMMARY, settings.tint_share, settings.relight
        self.version = hashlib.sha256(repr(made).encode()).hexdigest()[:16]

    def summarise(self, frame: Frame) -> bytes:
        pixels, settings = frame.pixels, self._settings
        whole = Box(0, 0, *pixels.shape[1::-1])
        grid = np.minimum(frame_grid(*frame.size, settings), pixels.shape[:2]).tolist()
        features = _instance_features(self._backbone, pixels, whole, grid, 0, settings)[0]
        return summary_of(tinted(features, pixels, Light.of(pixels, settings)))

    def promise(self, detector: Detector, own: int, summaries: Sequence[bytes]) -> Array:
        """The head's highest response. Running it on every centre would take ten times as long."""
        gallery = cast(PatchDetector, detector).gallery
        photos = np.frombuffer(b"".join(summaries), SUMMARY)
        has_colour = np.asarray(photos["centres"][:, 0, FEATURES:].any(axis=1))
        in_colour, in_grey = gallery._prefilters[:, :, own]
        rough = np.empty((len(photos), CENTRES), np.float32)
        for start in range(0, len(photos), BLOCK):
            block = np.s_[start : start + BLOCK]
            centres = photos["centres"][block].astype(np.float32)
            rough[block] = (centres @ in_colour.T).max(axis=2)
            if (is_grey := ~has_colour[block]).any():
                rough[block][is_grey] = (centres[is_grey] @ in_grey.T).max(axis=2)
        rough *= photos["scales"]
        bar = np.maximum(np.sort(rough)[:, [-LOOKED_AT]], self._settings.prefilter_level)
        promise = np.zeros(len(photos), np.float32)
        for kind in has_colour, ~has_colour:
            chosen = np.nonzero((rough >= bar) & kind[:, None])
            if len(chosen[0]):
                centres = photos["centres"][chosen] * photos["scales"][chosen][:, None]
                np.maximum.at(promise, chosen[0], gallery.model(own).compare(centres).response)
        return promise

    def standing(self, detector: Detector, own: int) -> float:
        return 0.0


def summary_of(patches: Array) -> bytes:
    """From (rows, columns, d) tinted patches."""
    flat = patches.reshape(-1, patches.shape[-1])
    centres = pack(np.resize(cluster(flat, CENTRES, ROUNDS)[0], SUMMARY["centres"].shape))
    scales = 1 / np.linalg.norm(centres.astype(np.float32), axis=1)
    return np.array((centres, scales), SUMMARY).tobytes()
