"""The `siamese` engine: a network trained on the stored views, each object's being one tubelet."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np

from showtell.core.arrays import Arrays
from showtell.core.errors import ModelError
from showtell.core.evidence import Shot
from showtell.core.job import Job
from showtell.engines.protocol import Encoding
from showtell.engines.siamese.crops import without_rims
from showtell.engines.siamese.detector import SiameseDetector
from showtell.engines.siamese.encoder import encode_shot, examples_from, views_by_object
from showtell.engines.siamese.network import embed, is_network
from showtell.engines.siamese.proposals import palettes_of

VERSION = 1
"""Raise it when a change to the stages, or to training, changes the arrays."""

FEWEST_STEPS, STEPS_PER_VIEW, MOST_STEPS = 150, 5, 1500
RELIGHTING = 0.5  # stops: another room has other lamps
MOST_VIEWS = 64  # of one object, kept to bear out its name


def check_can_train() -> None:
    if find_spec("torch") is None:
        raise ModelError(
            "The siamese engine has to train its network, which needs PyTorch. Install the extra: "
            'run pip install ".[siamese]" in your clone of showtell, or else pip install torch.'
        )


class SiameseEngine:
    version = str(VERSION)
    per_object = False

    def encode(self, shot: Shot) -> Arrays:
        return encode_shot(shot)

    def fit(self, encodings: Sequence[Encoding], job: Job) -> Arrays:
        return self.fit_with(self.train(encodings, job), encodings)

    def detector(self, models: Sequence[Arrays], names: Sequence[str]) -> SiameseDetector:
        return SiameseDetector(models[0], names)

    def check_can_train(self) -> None:
        check_can_train()

    def train(self, encodings: Sequence[Encoding], job: Job) -> Arrays:
        check_can_train()
        from showtell.engines.siamese.training import train

        examples = examples_from(encodings)
        steps = min(FEWEST_STEPS + STEPS_PER_VIEW * sum(map(len, examples.groups)), MOST_STEPS)
        return train(examples, steps, job, stops=RELIGHTING)

    def can_run(self, network: Arrays) -> bool:
        return is_network(network)

    def fit_with(self, network: Arrays, encodings: Sequence[Encoding]) -> Arrays:
        views = [without_rims(patches) for patches in views_by_object(encodings).values()]
        kept = [crops[:: -(-len(crops) // MOST_VIEWS)] for crops in views]
        return network | {
            "centres": np.array([embed(network, crops).mean(axis=0) for crops in views]),
            "palettes": palettes_of(kept),
            "crops": np.concatenate(kept),
            "owners": np.repeat(np.arange(len(kept)), [len(crops) for crops in kept]),
        }
