"""JointBoost over pairs of words (section 2.2).

The paper classifies a whole picture. Here an example is one feature with the pairs round it, and
the rooms give examples of no class, so the answer has a place and can be "nothing".
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from showtell.core.arrays import Array, Arrays
from showtell.core.job import Job
from showtell.engines.words.examples import WordExamples
from showtell.engines.words.pairs import Phrase
from showtell.engines.words.settings import Sampling, WordSettings
from showtell.engines.words.stumps import Booster
from showtell.engines.words.vocabulary import Vocabulary

ROUNDS_PER_REPORT = 100


def _passes(counts: sparse.csr_array, thresholds: Sequence[int]) -> sparse.csr_array:
    """(features, tests): a test is a threshold and a key, numbered in that order."""
    return sparse.hstack([counts > theta for theta in thresholds], format="csr", dtype=np.float32)


def _training_set(
    examples: Sequence[WordExamples],
    keys: Array,
    settings: WordSettings,
    random: np.random.Generator,
) -> tuple[sparse.csr_array, Array, Array]:
    """`Booster`'s arguments. Each class's positives weigh 1 in all, and so do its negatives."""
    classes = len(examples)
    rows, labels = [], []
    for own, each in zip(np.eye(classes, dtype=np.int8), examples, strict=True):
        for phrases, most, label in (
            (each.views + each.poses, settings.object_examples, 2 * own - 1),
            (each.rooms, settings.room_examples, -np.ones_like(own)),
            (each.denials, settings.object_examples, -own),  # They say nothing of other objects.
        ):
            share = most / classes / max(1, sum(len(phrase.words) for phrase in phrases))
            for phrase in phrases:
                drawn = (random.random(len(phrase.words)) < share) & (phrase.degrees() > 0)
                rows.append(_passes(phrase.counts(keys, drawn)[drawn], settings.thresholds))
                labels.append(np.tile(label, (drawn.sum(), 1)))
    z = np.concatenate(labels)
    weights = sum((z == side) / np.maximum((z == side).sum(axis=0), 1) for side in (1, -1))
    return sparse.vstack(rows).T.tocsr(), z, np.asarray(weights)


def _packed(booster: Booster, keys: Array, thresholds: int) -> Arrays:
    """Only the keys that some stump reads are kept."""
    thetas, columns = np.divmod(np.array(list(booster.steps), int), max(1, len(keys)))
    used, columns = np.unique(columns, return_inverse=True)
    steps = np.zeros((thresholds, len(used), len(booster.bias)), np.float32)
    steps[thetas, columns] = np.reshape(list(booster.steps.values()), (-1, len(booster.bias)))
    return {"keys": keys[used], "steps": np.concatenate(steps), "bias": booster.bias}


class BoostedVoter:
    """The strong learner of Equation 5, asked about every feature."""

    @staticmethod
    def learn(
        examples: Sequence[WordExamples], vocabulary: Vocabulary, settings: WordSettings, job: Job
    ) -> Arrays:
        """The strong learner, as a bias and the parts of a sparse (tests, objects) matrix."""
        random = np.random.default_rng(0)
        shown = [phrase.keys() for each in examples for phrase in each.views + each.poses]
        keys, counts = np.unique(np.concatenate(shown), return_counts=True)
        keys = keys[counts > 1]
        passes, labels, weights = _training_set(examples, keys, settings, random)
        support = passes @ (labels > 0).any(axis=1).astype(np.float32)
        usable = np.flatnonzero(support >= settings.least_passes)
        booster = Booster(passes, labels, weights)
        if len(usable):
            rounds = min(settings.rounds_per_object * len(examples), settings.most_rounds)
            odds = support[usable].astype(np.float64)
            draws = random.choice(usable, (rounds, settings.tests_per_round), p=odds / odds.sum())
            batches = np.array_split(draws, math.ceil(rounds / ROUNDS_PER_REPORT))
            for batch in job.steps("Boosting", batches):
                for tests in batch:
                    booster.add_best_of(tests)
        return _packed(booster, keys, len(settings.thresholds))

    def __init__(self, model: Arrays, settings: WordSettings) -> None:
        self.even_votes = dict(zip(Sampling, settings.boosted_even_votes, strict=True))
        self._thresholds = settings.thresholds
        self._keys, self._steps, self._bias = model["keys"], model["steps"], model["bias"]

    def votes(self, phrase: Phrase) -> Array:
        """(features, objects): about 0 where H is negative, and growing with it where it is not."""
        strong = _passes(phrase.counts(self._keys), self._thresholds) @ self._steps + self._bias
        return np.asarray(np.logaddexp(0, strong), np.float32)
