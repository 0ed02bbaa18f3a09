"""The probabilistic model: the co-occurrence matrix C, and voting with it (section 2.1)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from showtell.core.arrays import Array, Arrays
from showtell.core.job import Job
from showtell.engines.words.examples import WordExamples
from showtell.engines.words.pairs import KINDS, Phrase, kind_of, positions
from showtell.engines.words.settings import Sampling, WordSettings
from showtell.engines.words.vocabulary import Vocabulary


def frequencies(phrases: Sequence[Phrase]) -> tuple[Array, Array]:
    """One object's row of C: the sorted keys seen, and each one's share of those of its kind."""
    every = np.concatenate([np.empty(0, np.int32), *(phrase.keys() for phrase in phrases)])
    keys, counts = np.unique(every, return_counts=True)
    return keys, counts / np.bincount(kind_of(keys), counts)[kind_of(keys)]


def log_ratios(on_object: Array, in_rooms: Array, own_odds: float) -> Array:
    """What one pair adds to the logarithm of Equation 3's ``P(W | L) / P(W)``, bar a constant.

    Mixing C with the rooms' own frequencies keeps one unseen pair from ruling an object out. An
    unseen pair then adds exactly 0, so the votes are as sparse as C.
    """
    return np.asarray(np.log1p(own_odds * on_object / in_rooms))


class BayesVoter:
    """Equation 3, with a uniform prior: the object with the most votes is the most probable."""

    @staticmethod
    def learn(
        examples: Sequence[WordExamples], vocabulary: Vocabulary, settings: WordSettings, job: Job
    ) -> Arrays:
        """The votes of every known key, as the parts of a sparse (keys, objects) matrix."""
        rows = [frequencies(each.views + each.poses) for each in examples]
        known = np.unique(np.concatenate([keys for keys, _ in rows]))

        def among(keys: Array, phrases: Sequence[Phrase]) -> Array:
            seen, shares = frequencies(phrases)
            return np.asarray(np.append(shares, 0)[positions(seen, keys)])

        # The paper's P(W) is the same for every object. To say "none of them", it has to be real:
        # a pair is as ordinary as in the room where it is commonest.
        commonest = np.zeros(len(known))
        own_rooms = []
        for each, (keys, _) in zip(
            job.steps("Counting pairs of words", examples), rows, strict=True
        ):
            room = among(known, each.rooms)
            commonest = np.maximum(commonest, room)
            own_rooms.append(room[positions(known, keys)])
        words, parents = vocabulary.size, vocabulary.size / vocabulary.branches
        chance = np.array([2 / words**2, 2 / parents**2, 1 / words])

        columns, votes = [], []
        for each, (keys, shares), own_room in zip(examples, rows, own_rooms, strict=True):
            columns.append(positions(known, keys))
            ordinary = np.maximum(
                (own_room + commonest[columns[-1]]) / 2, among(keys, each.denials)
            )
            votes.append(log_ratios(shares, ordinary + chance[kind_of(keys)], settings.own_odds))
        return {
            "keys": known,
            "votes": np.concatenate(votes).astype(np.float32),
            "columns": np.concatenate(columns),
            "starts": np.cumsum([0, *map(len, columns)]),
        }

    def __init__(self, model: Arrays, settings: WordSettings) -> None:
        self.even_votes = dict(zip(Sampling, settings.bayes_even_votes, strict=True))
        self._keys = model["keys"]
        parts = model["votes"], model["columns"], model["starts"]
        self._votes = sparse.csc_array(parts, (len(self._keys), len(model["starts"]) - 1)).tocsr()

    def votes(self, phrase: Phrase) -> Array:
        """(features, objects): the mean vote of the pairs round each feature."""
        totals = (phrase.counts(self._keys) @ self._votes).toarray()
        return np.asarray(totals / (KINDS * np.maximum(phrase.degrees(), 1)[:, None]), np.float32)
