"""A photo as the centres of its most varied patches, on which any later object's head can run."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Sequence
from typing import cast

import numpy as np

from showtell.core.arrays import Array
from showtell.core.box import Box
from showtell.core.frame import Frame
from showtell.engines.patches.detector import PatchDetector
from showtell.engines.patches.features import Light, pack, tinted
from showtell.engines.patches.priors import load_priors
from showtell.engines.patches.proposals import frame_grid, instance_features
from showtell.engines.patches.settings import PatchSettings
from showtell.engines.protocol import Detector
from showtell.models.backbone import FEATURES, Backbone
from showtell.vision.clustering import farthest_first, unit
from showtell.vision.colour import TINTS

METHOD = 1  # raise it with any change to what a summary holds
# In the same 27 kB, whole features of half as many centres lose five times as many small things.
CENTRES, COMPONENTS = 128, 168
LOOKED_AT = 2  # of a photo's centres, those that the prefilter rates highest. More change nothing.
BLOCK = 8  # photos whose centres, as floats, still fit in a core's cache

SUMMARY = np.dtype(
    [("centres", np.int8, (CENTRES, COMPONENTS + TINTS)), ("scales", np.float32, CENTRES)]
)


class PatchIndexer:
    longest_side = 960  # enough for the finest grid, and within a quarter of a phone's photo

    def __init__(self, backbone: Backbone, settings: PatchSettings) -> None:
        self._backbone, self._settings = backbone, settings
        # Not the network's precision: what a GPU has indexed serves a CPU.
        weights = backbone.version.rpartition("-")[2], load_priors().digest
        made = METHOD, weights, CENTRES, COMPONENTS, settings.tint_share, settings.relight
        self.version = hashlib.sha256(repr(made).encode()).hexdigest()[:16]

    def summarise(self, frame: Frame) -> bytes:
        pixels, settings = frame.pixels, self._settings
        whole = Box(0, 0, *pixels.shape[1::-1])
        grid = np.minimum(frame_grid(*frame.size, settings), pixels.shape[:2]).tolist()
        features = instance_features(self._backbone, pixels, whole, grid, 0, settings)[0]
        return summary_of(tinted(features, pixels, Light.of(pixels, settings)))

    def promise(self, detector: Detector, own: int, summaries: Sequence[bytes]) -> Array:
        """The head's highest response, on the centres that its linear prefilter picks."""
        gallery = cast(PatchDetector, detector).gallery
        photos = np.frombuffer(b"".join(summaries), SUMMARY)
        has_colour = np.asarray(photos["centres"][:, 0, COMPONENTS:].any(axis=1))
        promise = np.zeros(len(photos), np.float32)
        for kind, prefilter in zip(
            (has_colour, ~has_colour), gallery.prefilters_of(own), strict=True
        ):
            if len(alike := np.flatnonzero(kind)):
                chosen = alike[:, None], _likeliest(photos, alike, prefilter @ _basis())
                centres = photos["centres"][chosen] * photos["scales"][chosen][..., None]
                patches = centres.reshape(-1, centres.shape[-1]) @ _basis().T
                responses = gallery.model(own).compare(patches).response
                promise[alike] = responses.reshape(len(alike), -1).max(axis=1)
        return promise

    def standing(self, detector: Detector, own: int) -> float:
        return cast(PatchDetector, detector).gallery.level(own)


def summary_of(patches: Array) -> bytes:
    """From (rows, columns, d) tinted patches.

    It is one round of k-means from the farthest seeds. More rounds would move the centres off the
    small things, to where the patches are many.
    """
    flat = patches.reshape(-1, patches.shape[-1])
    labels = (flat @ flat[farthest_first(flat, CENTRES)].T).argmax(axis=1)
    members = labels == np.unique(labels)[:, None]
    shapes, tints = np.split(unit(members.astype(np.float32) @ flat), [FEATURES], axis=1)
    # The shapes keep their length, or colour would count for more than in a search.
    shapes = (
        unit(shapes @ _basis()[:FEATURES, :COMPONENTS]) * np.linalg.norm(shapes, axis=1)[:, None]
    )
    centres = pack(np.resize(np.hstack([shapes, tints]), SUMMARY["centres"].shape))
    scales = 1 / np.linalg.norm(centres.astype(np.float32), axis=1)
    return np.array((centres, scales), SUMMARY).tobytes()


def _likeliest(photos: Array, numbers: Array, directions: Array) -> Array:
    """For each of those photos, the places of its `LOOKED_AT` centres."""
    rough = []
    for start in range(0, len(numbers), BLOCK):
        centres = photos["centres"][numbers[start : start + BLOCK]].astype(np.float32)
        rough.append((directions @ centres.reshape(-1, centres.shape[-1]).T).max(axis=0))
    scaled = np.concatenate(rough).reshape(len(numbers), CENTRES) * photos["scales"][numbers]
    return np.argpartition(scaled, -LOOKED_AT)[:, -LOOKED_AT:]


@functools.cache
def _basis() -> Array:
    """(d, reduced d): the principal components of everyday patches, and the tints as they are."""
    everyday = load_priors().everyday[0].astype(np.float64)
    components = np.linalg.eigh(everyday.T @ everyday)[1][:, -COMPONENTS:]
    # Their signs are arbitrary, and an index may be made on one machine and read on another.
    components *= np.sign(components[np.abs(components).argmax(axis=0), np.arange(COMPONENTS)])
    basis = np.zeros((FEATURES + TINTS, COMPONENTS + TINTS), np.float32)
    basis[:FEATURES, :COMPONENTS], basis[FEATURES:, COMPONENTS:] = components, np.eye(TINTS)
    return basis
