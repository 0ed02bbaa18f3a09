"""The `siamese` engine: a network trained on the stored views, each object's being one tubelet."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from showtell.core.arrays import Arrays
from showtell.core.errors import ModelError
from showtell.core.evidence import Shot
from showtell.core.job import Job
from showtell.engines.protocol import Encoding, version_of
from showtell.engines.siamese.crops import without_rims
from showtell.engines.siamese.detector import SiameseDetector
from showtell.engines.siamese.encoder import encode_shot, examples_from, views_by_object
from showtell.engines.siamese.network import embed, is_network
from showtell.engines.siamese.proposals import palettes_of
from showtell.engines.siamese.settings import SiameseSettings
from showtell.vision import colour, saliency


def check_can_train() -> None:
    if find_spec("torch") is None:
        raise ModelError(
            "The siamese engine has to train its network, which needs PyTorch. Install the extra: "
            'run pip install ".[siamese]" in your clone of showtell, or else pip install torch.'
        )


class SiameseEngine:
    per_object = False

    def __init__(self, settings: SiameseSettings) -> None:
        self._settings = settings
        stages = sorted(Path(__file__).parent.glob("*.py"))  # To import them would take PyTorch.
        self.version = version_of(settings, *stages, colour, saliency)

    def encode(self, shot: Shot) -> Arrays:
        return encode_shot(shot, self._settings)

    def fit(self, encodings: Sequence[Encoding], job: Job) -> Arrays:
        return self.fit_with(self.train(encodings, job), encodings)

    def detector(self, models: Sequence[Arrays], names: Sequence[str]) -> SiameseDetector:
        return SiameseDetector(models[0], names, self._settings)

    def check_can_train(self) -> None:
        check_can_train()

    def train(self, encodings: Sequence[Encoding], job: Job) -> Arrays:
        check_can_train()
        from showtell.engines.siamese.training import train

        examples = examples_from(encodings, self._settings)
        views = sum(map(len, examples.groups))
        steps = self._settings.fewest_steps + self._settings.steps_per_view * views
        return train(examples, min(steps, self._settings.most_steps), self._settings, job)

    def can_run(self, network: Arrays) -> bool:
        return is_network(network)

    def fit_with(self, network: Arrays, encodings: Sequence[Encoding]) -> Arrays:
        views = [without_rims(patches) for patches in views_by_object(encodings).values()]
        kept = [crops[:: -(-len(crops) // self._settings.most_views)] for crops in views]
        return network | {
            "centres": np.array([embed(network, crops).mean(axis=0) for crops in views]),
            "palettes": palettes_of(kept, self._settings.colour_blur),
            "crops": np.concatenate(kept),
            "owners": np.repeat(np.arange(len(kept)), [len(crops) for crops in kept]),
        }
