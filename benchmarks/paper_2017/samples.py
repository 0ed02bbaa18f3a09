"""The clip as unlabelled tubelets, and the trials' true boxes as labelled patches."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from showtell.core.arrays import Array
from showtell.core.job import SILENT
from showtell.datasets.coco import read_coco_truth
from showtell.discovery.stretches import read_clip
from showtell.discovery.tubelets import link
from showtell.engines.proposer import Proposal
from showtell.engines.siamese.crops import Cutter
from showtell.engines.siamese.pairs import Examples
from showtell.engines.siamese.proposer import SiameseProposer, examples_of, patches_of
from showtell.engines.siamese.settings import SiameseSettings
from showtell.evaluation.mistakes import wanted
from showtell.sources.opener import open_source
from showtell.sources.pictures import read_picture
from showtell.vision.saliency import salient_blobs

SETTINGS = SiameseSettings(relighting=0)  # The paper's augmentations alone.


class Clip:
    """What to learn from any frames of a video, in the paper's way or in that of `discover`."""

    def __init__(self, path: Path) -> None:
        proposer = SiameseProposer(SETTINGS)
        with open_source(path, SILENT) as source:
            sampler = read_clip(source, proposer.stride, lambda: False, SILENT)
        self.frames, self._clip = range(sampler.seen), sampler.clip()
        self._proposals = proposer.propose(self._clip, SILENT)
        self._blobs, self._indices = [], []
        for place in range(len(self._clip)):
            frame = self._clip.frame(place)
            boxes = (frame.to_full_size(blob.box) for blob in salient_blobs(frame.pixels))
            self._blobs += [Proposal(place, box) for box in boxes]
            self._indices.append(frame.index)

    def papers_pairs(self, frames: range) -> Examples:
        """Every blob, linked by place alone. Any two tubelets differ."""
        tubelets = [one for one in self._linked(self._blobs, frames) if len(one) > 1]
        return Examples.of(patches_of(self._clip, tubelets, SETTINGS, SILENT))

    def our_pairs(self, frames: range) -> Examples:
        tubelets = self._linked(self._proposals, frames)
        return examples_of(tubelets, patches_of(self._clip, tubelets, SETTINGS, SILENT), SETTINGS)

    def _linked(self, proposals: list[Proposal], frames: range) -> list[list[Proposal]]:
        within = [seen for seen in proposals if self._indices[seen.place] in frames]
        return link(within, self._clip.times)


class Sample(NamedTuple):
    name: str
    file: str
    patch: Array


@dataclass(frozen=True)
class Labelled:
    samples: list[Sample]

    @classmethod
    def read(cls, truth: Path, names: Collection[str]) -> "Labelled":
        samples = []
        for picture in read_coco_truth(truth).pictures:
            for view in (view for view in wanted(picture.views) if view.name in names):
                frame = read_picture(picture.path)
                cutter = Cutter(frame.pixels, SETTINGS.context)
                (patch,) = cutter.patches([frame.to_pixels(view.box)])
                samples.append(Sample(view.name, picture.path.stem, patch))
        return cls(samples)

    @property
    def names(self) -> Array:
        return np.array([sample.name for sample in self.samples])

    @property
    def patches(self) -> Array:
        return np.array([sample.patch for sample in self.samples])

    def groups(self) -> list[Array]:
        return [self.patches[self.names == name] for name in np.unique(self.names)]

    def of(self, names: Collection[str]) -> "Labelled":
        return self._where(lambda sample: sample.name in names)

    def subset(self, prefix: str) -> "Labelled":
        return self._where(lambda sample: sample.file.startswith(prefix))

    def within(self, frames: range) -> "Labelled":
        """For pictures whose names end in their frame's number."""
        return self._where(lambda sample: int(re.findall(r"\d+", sample.file)[-1]) in frames)

    def _where(self, keep: Callable[[Sample], bool]) -> "Labelled":
        return Labelled(list(filter(keep, self.samples)))
