"""Finding: name the salient regions, and let the network adjust the boxes of the likeliest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from showtell.core.arrays import Array, Arrays, Pixels
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.frame import Frame
from showtell.engines.siamese.crops import Cutter
from showtell.engines.siamese.network import embed
from showtell.engines.siamese.proposals import guided_boxes, salient_boxes
from showtell.engines.siamese.scoring import Looks, SiameseCues
from showtell.engines.siamese.settings import SiameseSettings
from showtell.vision.matching import suppress

_PUSHES = np.array([*np.eye(4), (1, 0, 1, 0), (0, 1, 0, 1), (-1, -1, 1, 1)])
MOVES = np.vstack([np.zeros(4), _PUSHES, -_PUSHES])  # stay, move one edge, slide, grow or shrink


class Framing(NamedTuple):
    box: Box
    owner: int  # the nearest object
    cues: SiameseCues


class SiameseDetector:
    def __init__(self, model: Arrays, names: Sequence[str], settings: SiameseSettings) -> None:
        self._model, self._names, self._settings = model, names, settings
        self._looks: dict[int, Looks] = {}

    def find(self, frame: Frame) -> list[Detection]:
        guesses = [
            max(map(self._named, framings), key=lambda guess: guess.score)
            for framings in self.candidates(frame.pixels)
        ]
        kept = suppress(sorted(guesses, key=lambda guess: -guess.score), self._same_region)
        return [
            replace(guess, box=frame.to_full_size(guess.box).clipped(*frame.size)) for guess in kept
        ]

    def candidates(self, pixels: Pixels) -> Iterator[list[Framing]]:
        """Each likely region, as it was found and as the network adjusts it."""
        cutter, (height, width) = self._cutter(pixels), pixels.shape[:2]
        boxes = salient_boxes(pixels, self._settings)
        boxes += guided_boxes(pixels, self._model["palettes"], self._settings)
        for region in self._likeliest(cutter, boxes):
            adjusted = self._adjusted(cutter, region, width, height)
            yield [self._candidate(cutter, box) for box in dict.fromkeys([region, adjusted])]

    def name_box(self, frame: Frame, box: Box) -> Detection:
        candidate = self._candidate(self._cutter(frame.pixels), frame.to_pixels(box))
        return replace(self._named(candidate), box=box)

    def embed(self, frame: Frame, box: Box) -> Array:
        crops = self._cutter(frame.pixels).crops([frame.to_pixels(box)])
        return np.asarray(embed(self._model, crops)[0])

    def _cutter(self, pixels: Pixels) -> Cutter:
        return Cutter(pixels, self._settings.context)

    def _distances(self, crops: Array) -> Array:
        """(crops, objects), to the mean of each object's views."""
        return np.asarray(cdist(embed(self._model, crops), self._model["centres"]))

    def _likeliest(self, cutter: Cutter, boxes: Sequence[Box]) -> list[Box]:
        order = self._distances(cutter.crops(boxes)).min(axis=1).argsort(kind="stable")
        ranked = (boxes[place] for place in order)
        kept = suppress(ranked, lambda one, other: one.iou(other) >= self._settings.same_region)
        return kept[: self._settings.most_regions]

    def _adjusted(self, cutter: Cutter, box: Box, width: int, height: int) -> Box:
        """Arrow 4 of the paper's Fig. 1: the box climbs towards what the network knows."""
        for stride in self._settings.strides:
            corners = box + stride * MOVES * [box.width, box.height, box.width, box.height]
            boxes = [Box(*each).clipped(width, height) for each in corners.tolist()]
            box = boxes[self._distances(cutter.crops(boxes)).min(axis=1).argmin()]
        return box

    def _candidate(self, cutter: Cutter, box: Box) -> Framing:
        crops = cutter.crops([box])
        distances = self._distances(crops)[0]
        index, seen = int(distances.argmin()), Looks.of(crops, self._settings.softening)
        return Framing(box, index, SiameseCues.of(distances[index], seen, self._looks_of(index)))

    def _named(self, candidate: Framing) -> Detection:
        score = candidate.cues.score(self._settings.weights)
        return Detection(self._names[candidate.owner], score, candidate.box)

    def _looks_of(self, index: int) -> Looks:
        if index not in self._looks:
            views = self._model["crops"][self._model["owners"] == index]
            both_ways = np.concatenate([views, views[:, :, ::-1]])
            self._looks[index] = Looks.of(both_ways, self._settings.softening)
        return self._looks[index]

    def _same_region(self, better: Detection, worse: Detection) -> bool:
        # A thing may lie within another's box, but not within a box of its own name.
        nested = worse.box.nesting(better.box)
        overlap = nested if better.name == worse.name else better.box.iou(worse.box)
        return overlap > self._settings.same_region
