"""The `cooccurrence` and `jointboost` engines, which differ only in who votes."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from showtell.core.arrays import Arrays
from showtell.core.evidence import Shot
from showtell.core.job import Job
from showtell.engines.protocol import Encoding, Engine, version_of
from showtell.engines.words.detector import Voter, WordDetector
from showtell.engines.words.encoder import encode_shot
from showtell.engines.words.examples import ExampleSet
from showtell.engines.words.hybrid import saliency
from showtell.engines.words.scoring import profile
from showtell.engines.words.settings import Sampling, WordSettings
from showtell.vision import colour, regions, resize


class WordEngine(Engine):
    per_object = False

    def __init__(self, voter: type[Voter], settings: WordSettings) -> None:
        self._voter, self._settings = voter, settings
        stages = sorted(Path(__file__).parent.glob("*.py"))  # Nearly all of them shape the arrays.
        self.version = version_of(settings, *stages, colour, regions, resize)

    def encode(self, shot: Shot) -> Arrays:
        return encode_shot(shot, self._settings)

    def fit(self, encodings: Sequence[Encoding], job: Job) -> Arrays:
        settings = self._settings
        gathered = ExampleSet(encodings, settings)
        model = gathered.looks()
        for sampling in settings.samplings:
            vocabulary, examples = gathered.in_words(sampling)
            shown = [each.views + each.poses for each in examples]
            size, levels_up = vocabulary.size, settings.profile_levels_up
            profiles = [profile(phrase, size, levels_up) for phrases in shown for phrase in phrases]
            part = self._voter.learn(examples, vocabulary, settings, job) | {
                "centres": vocabulary.centres,
                "profiles": np.array(profiles, np.float16),
                "profile counts": np.array([len(phrases) for phrases in shown]),
            }
            model |= {f"{sampling}/{name}": array for name, array in part.items()}
            if sampling is Sampling.KEYPOINTS:
                model["saliency"] = np.array([saliency(each.views) for each in examples])
        return model

    def detector(self, models: Sequence[Arrays], names: Sequence[str]) -> WordDetector:
        return WordDetector(models[0], names, self._voter, self._settings)
