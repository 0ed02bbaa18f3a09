"""The `siamese` engine: a network trained on the stored views, each object's being one tubelet."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from showtell.core.arrays import Arrays
from showtell.core.errors import ModelError
from showtell.core.evidence import Shot
from showtell.core.job import Job
from showtell.engines.protocol import Encoding, Engine, KeptNetwork, TrainingSet, version_of
from showtell.engines.siamese.crops import without_rims
from showtell.engines.siamese.detector import SiameseDetector
from showtell.engines.siamese.encoder import encode_shot, examples_from, views_by_object
from showtell.engines.siamese.network import embed, is_network
from showtell.engines.siamese.proposals import palettes_of
from showtell.engines.siamese.settings import SiameseSettings
from showtell.vision import colour, saliency

log = logging.getLogger(__name__)


def check_can_train() -> None:
    if find_spec("torch") is None:
        raise ModelError(
            "The siamese engine has to train its network, which needs PyTorch. Install the extra: "
            'run pip install ".[siamese]" in your clone of showtell, or else pip install torch.'
        )


class SiameseEngine(Engine):
    """Only training needs PyTorch. Without a `network`, each `fit` trains its own."""

    per_object = False
    learns_quickly = False

    def __init__(self, settings: SiameseSettings, network: Arrays | None = None) -> None:
        self._settings, self._network = settings, network
        stages = sorted(Path(__file__).parent.glob("*.py"))  # To import them would take PyTorch.
        weights = b"".join(network[part].tobytes() for part in sorted(network)) if network else b""
        digest = hashlib.sha256(weights).hexdigest()
        self.version = version_of((settings, digest), *stages, colour, saliency)

    def encode(self, shot: Shot) -> Arrays:
        return encode_shot(shot, self._settings)

    def detector(self, models: Sequence[Arrays], names: Sequence[str]) -> SiameseDetector:
        return SiameseDetector(models[0], names, self._settings)

    def check_can_learn(self, evidence: TrainingSet) -> None:
        if not _usable_network(evidence):
            check_can_train()

    def trained(self, evidence: TrainingSet, job: Job) -> SiameseEngine:
        """With the best network to be had: an older one, where none can be trained."""
        kept = _usable_network(evidence)
        if kept and kept.is_current:
            return SiameseEngine(self._settings, kept.arrays)
        try:
            check_can_train()
        except ModelError as error:
            if not kept:
                raise
            log.warning("Using a network trained before the last change, so expect less. %s", error)
            return SiameseEngine(self._settings, kept.arrays)
        evidence.keep(network := self.train(evidence.encodings(), job))
        return SiameseEngine(self._settings, network)

    def train(self, encodings: Sequence[Encoding], job: Job) -> Arrays:
        check_can_train()
        from showtell.engines.siamese.training import train

        examples = examples_from(encodings, self._settings)
        views = sum(map(len, examples.groups))
        steps = self._settings.fewest_steps + self._settings.steps_per_view * views
        return train(examples, min(steps, self._settings.most_steps), self._settings, job)

    def fit(self, encodings: Sequence[Encoding], job: Job) -> Arrays:
        network = self._network or self.train(encodings, job)
        views = [without_rims(patches) for patches in views_by_object(encodings).values()]
        kept = [crops[:: -(-len(crops) // self._settings.most_views)] for crops in views]
        return network | {
            "centres": np.array([embed(network, crops).mean(axis=0) for crops in views]),
            "palettes": palettes_of(kept, self._settings.colour_blur),
            "crops": np.concatenate(kept),
            "owners": np.repeat(np.arange(len(kept)), [len(crops) for crops in kept]),
        }


def _usable_network(evidence: TrainingSet) -> KeptNetwork | None:
    """One of another version may have another shape."""
    kept = evidence.kept()
    return kept if kept and is_network(kept.arrays) else None
