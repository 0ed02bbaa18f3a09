"""What the paper varies in its experiments."""

from __future__ import annotations

import os
from dataclasses import dataclass

from showtell.core.errors import InputError
from showtell.core.footage import NEIGHBOURS
from showtell.engines.words.vocabulary import SHAPES


@dataclass(frozen=True)
class WordSettings:
    """
    Attributes:
        words: the size of each vocabulary: 625, 1024 or 3125.
        keypoints: ``surf``, or ``sift`` for places where SURF may still be patented. With
            ``sift``, no part of SURF is run, on superpixels either.
        track: k, the number of frames in a row in which a pair of words must be seen.
        hybrid: whether superpixels back up the keypoints.
    """

    words: int = 3125
    keypoints: str = "surf"
    track: int = 3
    hybrid: bool = True

    def __post_init__(self) -> None:
        _check("The vocabulary size", self.words, *SHAPES)
        _check("The kind of keypoint", self.keypoints, "surf", "sift")
        _check("The length of a track", self.track, *range(1, NEIGHBOURS + 1))

    @classmethod
    def from_environment(cls) -> WordSettings:
        """The defaults, but for ``SHOWTELL_WORDS`` and ``SHOWTELL_KEYPOINTS`` where set."""
        words = os.environ.get("SHOWTELL_WORDS") or str(cls.words)
        keypoints = (os.environ.get("SHOWTELL_KEYPOINTS") or cls.keypoints).lower()
        _check("SHOWTELL_WORDS", words, *map(str, SHAPES))
        _check("SHOWTELL_KEYPOINTS", keypoints, "surf", "sift")
        return cls(int(words), keypoints)


def _check(what: str, value: object, *allowed: object) -> None:
    if value not in allowed:
        raise InputError(
            f'{what} cannot be "{value}". Choose from: {", ".join(map(str, allowed))}.'
        )
