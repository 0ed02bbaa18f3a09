"""The `cooccurrence` and `jointboost` engines, which differ only in who votes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from showtell.core.arrays import Arrays
from showtell.core.evidence import Shot
from showtell.core.job import Job
from showtell.engines.protocol import Encoding
from showtell.engines.words.detector import Voter, WordDetector
from showtell.engines.words.encoder import encode_shot, samplings
from showtell.engines.words.examples import Gathering
from showtell.engines.words.features import Sampling
from showtell.engines.words.hybrid import saliency
from showtell.engines.words.scoring import profile
from showtell.engines.words.settings import WordSettings
from showtell.vision import colour

REVISION = 1  # raise it whenever the same evidence would give other arrays


class WordEngine:
    per_object = False

    def __init__(self, voter: type[Voter], settings: WordSettings) -> None:
        self._voter, self._settings = voter, settings

    @property
    def version(self) -> str:
        return f"{REVISION} {self._settings} {colour.SHAPE}"

    def encode(self, shot: Shot) -> Arrays:
        return encode_shot(shot, self._settings)

    def fit(self, encodings: Sequence[Encoding], job: Job) -> Arrays:
        gathering = Gathering(encodings, samplings(self._settings))
        model = gathering.looks()
        for sampling in samplings(self._settings):
            vocabulary, examples = gathering.in_words(sampling, self._settings.words)
            shown = [each.views + each.poses for each in examples]
            profiles = [profile(phrase, vocabulary.size) for phrases in shown for phrase in phrases]
            part = self._voter.learn(examples, vocabulary, job) | {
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
