"""The tuned constants of the weight-free engines, and what the paper varies in its experiments."""

from __future__ import annotations

import os
from dataclasses import dataclass
from enum import StrEnum

from showtell.core.errors import InputError
from showtell.core.footage import NEIGHBOURS
from showtell.engines.words.vocabulary import SHAPES


class Sampling(StrEnum):
    KEYPOINTS = "keypoints"
    SUPERPIXELS = "superpixels"


Poses = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class WordSettings:
    """All that shapes a model or a search. Every field is part of the caches' key.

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

    # Features
    most_keypoints: int = 600
    neighbours: int = 6  # the paper's n, which it does not give
    descriptor_sigma: float = 6.0  # at SURF's own 3.3 scales, the outer twelve cells hardly count
    log_sigma: float = 1.5  # pixels: the paper gives none; this one's extrema lie a step apart
    region: int = 4  # a superpixel's descriptor spans this many times its side
    noise: float = 1.5  # grey levels: a flatter superpixel is described as flat
    full_saturation: float = 0.5  # from here up, a hue counts in full
    dark: float = 0.08  # of full brightness: near black, saturation is noise
    brightness_weight: float = 0.115  # black to white counts as much as red to cyan

    # Encoding a shot
    margin: int = 5  # pixels round a view that are neither the object nor background
    drift: int = 10  # pixels that a waved thing may move from one frame to the next
    context: int = 14  # pixels round a view that its descriptors reach
    # Degrees and zoom at which views are also learned. Keypoints have a direction and scale.
    keypoint_poses: Poses = (25, 0.8), (-12, 1.3)
    superpixel_poses: Poses = (-25, 0.8), (25, 0.8), (-12, 1.3), (12, 1.3), (0, 0.6)

    # Models
    most_views: int = 64  # of one object: bounds time and memory after a large import
    most_rooms: int = 240  # shots whose background is learned, besides one for each object
    vocabulary_sample: int = 40_000  # descriptors, shared equally between each object and room
    track_levels_up: int = 1  # blur and noise move many features of a waved thing to a sister leaf
    lost: float = 1 / 3  # of a view's superpixels: if fewer survive, the wave outran the tracking
    profile_levels_up: int = 2  # coarse enough that one view fills a fair share of the words
    plain: float = 3.5  # saliency under which keypoints rarely hold together from frame to frame
    own_odds: float = 0.3  # that a pair on an object was drawn from its row of C, not a room's

    # JointBoost
    thresholds: tuple[int, ...] = 0, 2  # theta: a key occurs at all, or often
    object_examples: int = 12_000  # shared equally between the objects, as are the rooms'
    room_examples: int = 24_000
    rounds_per_object: int = 300
    most_rounds: int = 4000
    tests_per_round: int = 100  # drawn at random, as trying all in every round would take minutes
    least_passes: int = 3  # a test that fewer examples of objects pass is chance

    # Regions
    level: float = 0.42  # of the peak: on an object's edge, half of a feature's pairs are on it
    # A plain middle votes weakly, and a small thing's votes spill over.
    other_levels: tuple[float, ...] = 0.28, 0.56
    peak_smoothing: int = 3  # steps: a peak is then the mean over a few dozen features
    most_objects: int = 10  # whose regions are sought in one picture
    most_copies: int = 3  # of one object
    weakest_copy: float = 0.6  # of the first one's peak

    # Searching
    promising: float = 0.1  # a score: a weaker region is not worth redrawing
    weakest: float = 0.3  # a score: under it, only the picture's best guess is worth returning
    confident: float = 0.5  # Equation 4: a winner with three times the votes of its only rival
    sure: float = 0.95  # a score: Equation 4 only says that no other *known* object fits
    whole: float = 0.7  # of the usual view's box: fewer keypoints may cover only the label
    same_place: float = 0.5  # of the smaller of two boxes
    colour_sample: int = 1500  # pixels of a region
    unknown_colour: float = 0.75  # stands in when only one of lesson and picture has colour
    full_border: float = 2.0  # the border contact of a region that fills a corner

    # The score, as scripts/fit_word_scores.py prints it
    weights: tuple[float, ...] = 1.6, 2.1, 6.9, 1.9  # log odds for each of `WordCues.terms`
    # For each sampling, the peak at which a region that is perfect in other ways has even odds.
    bayes_even_votes: tuple[float, float] = 0.37, 0.71
    boosted_even_votes: tuple[float, float] = 1.40, 2.98

    def __post_init__(self) -> None:
        _check("The vocabulary size", self.words, *SHAPES)
        _check("The kind of keypoint", self.keypoints, "surf", "sift")
        _check("The length of a track", self.track, *range(1, NEIGHBOURS + 1))

    @property
    def samplings(self) -> list[Sampling]:
        return list(Sampling) if self.hybrid else [Sampling.KEYPOINTS]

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
