"""What the probabilistic model and JointBoost have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar, Protocol

from showtell.core.arrays import Array, Arrays
from showtell.core.job import Job
from showtell.engines.words.examples import WordExamples
from showtell.engines.words.features import Sampling
from showtell.engines.words.pairs import Phrase
from showtell.engines.words.vocabulary import Vocabulary


class Voter(Protocol):
    EVEN_VOTE: ClassVar[Mapping[Sampling, float]]
    """The peak at which a region that is perfect in every other way has even odds."""

    @staticmethod
    def learn(examples: Sequence[WordExamples], vocabulary: Vocabulary, job: Job) -> Arrays:
        """From each object's examples, what the constructor takes."""

    def __init__(self, model: Arrays) -> None: ...

    def votes(self, phrase: Phrase) -> Array:
        """(features, objects), none negative."""
