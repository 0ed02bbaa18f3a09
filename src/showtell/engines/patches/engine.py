"""The `patches` engine's two stages and its detector, behind the engine protocol."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from showtell.core.arrays import Array, Arrays
from showtell.core.evidence import Shot, View
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.engines.patches import (
    answers,
    cues,
    encoder,
    features,
    gallery,
    heads,
    object_model,
    places,
    regions,
)
from showtell.engines.patches.detector import PatchDetector
from showtell.engines.patches.gallery import Gallery
from showtell.engines.patches.likeness import likeness_to
from showtell.engines.patches.priors import load_priors
from showtell.engines.patches.settings import PatchSettings
from showtell.engines.protocol import Encoding, Engine, version_of
from showtell.models.backbone import Backbone
from showtell.vision import clustering, colour, segmentation


class PatchesEngine(Engine):
    per_object = True

    def __init__(self, backbone: Backbone, settings: PatchSettings) -> None:
        self._backbone, self._settings = backbone, settings
        self.version = version_of(
            (settings.learning, backbone.version, load_priors().digest),
            *(answers, cues, encoder, features, gallery, heads, object_model, places, regions),
            *(clustering, colour, segmentation),
        )

    def encode(self, shot: Shot) -> Arrays:
        return encoder.encode_shot(self._backbone, self._settings, shot)

    def fit(self, encodings: Sequence[Encoding], job: Job) -> Arrays:
        return gallery.fit_model(encodings, self._settings)

    def likeness_to(
        self, frame: Frame, region: View, embedding: Array
    ) -> Callable[[Arrays, int], float]:
        return likeness_to(frame, region, embedding)

    def detector(self, models: Sequence[Arrays], names: Sequence[str]) -> PatchDetector:
        return PatchDetector(self._backbone, Gallery(models, self._settings), names)
