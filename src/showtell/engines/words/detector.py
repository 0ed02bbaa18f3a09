"""Searching one picture: keypoints first, then superpixels where those are not enough."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from showtell.core.arrays import Array, Arrays, Mask, Pixels
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.frame import Frame
from showtell.engines.words import scoring
from showtell.engines.words.bayes import BayesVoter
from showtell.engines.words.components import Component, regions
from showtell.engines.words.encoder import box_mask
from showtell.engines.words.examples import phrase_of
from showtell.engines.words.features import Features, sample, working_copy
from showtell.engines.words.hybrid import confidence
from showtell.engines.words.jointboost import BoostedVoter
from showtell.engines.words.pairs import Phrase
from showtell.engines.words.settings import Sampling, WordSettings
from showtell.engines.words.vocabulary import Vocabulary
from showtell.vision.colour import colour_signature, is_grey
from showtell.vision.matching import suppress
from showtell.vision.regions import box_round

Voter: TypeAlias = BayesVoter | BoostedVoter


@dataclass(frozen=True)
class Guess:
    owner: int
    cues: scoring.WordCues
    score: float
    box: Box
    confidence: float


@dataclass(frozen=True, eq=False)
class _Ballot:
    """One sampling of one picture, with each feature's votes."""

    sampling: Sampling
    pixels: Pixels
    grey: bool
    features: Features
    phrase: Phrase
    votes: Array


class WordDetector:
    """
    Attributes:
        plain: for each object, whether Equation 2 left it to the superpixels.
    """

    def __init__(
        self, model: Arrays, names: Sequence[str], voter: type[Voter], settings: WordSettings
    ) -> None:
        self._names, self._settings = names, settings
        self.plain = (model["saliency"] < settings.plain) & settings.hybrid
        self._colours = _by_object(model["colours"], model["view counts"])
        self._grey = _by_object(model["grey"], model["view counts"])
        self._borders, self._areas = model["borders"], model["areas"]
        self._voters, self._vocabularies, self._profiles = {}, {}, {}
        for sampling in settings.samplings:
            prefix = f"{sampling}/"
            part = {k.removeprefix(prefix): v for k, v in model.items() if k.startswith(prefix)}
            self._voters[sampling] = voter(part, settings)
            self._vocabularies[sampling] = Vocabulary(part["centres"])
            self._profiles[sampling] = _by_object(part["profiles"], part["profile counts"])

    def find(self, frame: Frame) -> list[Detection]:
        pixels = working_copy(frame.pixels)
        guesses = [] if self.plain.all() else self._search(pixels, Sampling.KEYPOINTS)
        settled = guesses and all(map(self._is_settled, guesses))
        if self._settings.hybrid and (self.plain.any() or not settled):
            guesses = self._merged(guesses, self._search(pixels, Sampling.SUPERPIXELS))
        across, down = frame.size[0] / pixels.shape[1], frame.size[1] / pixels.shape[0]
        return [
            Detection(
                self._names[g.owner], g.score, g.box.scaled(across, down).clipped(*frame.size)
            )
            for g in guesses
        ]

    def name_box(self, frame: Frame, box: Box) -> Detection:
        pixels = working_copy(frame.pixels)
        area = box_mask(box, frame, pixels.shape[1], pixels.shape[0])
        nothing = scoring.WordCues(vote=0, profile=0, colour=0)
        guesses = [Guess(0, nothing, nothing.score(self._settings.weights), box, 0.0)]
        for sampling in self._settings.samplings:
            ballot = self._vote(pixels, sampling)
            inside = ballot.features.within(area)
            if inside.any():
                votes = ballot.votes * inside[:, None]
                # The caller has said that it is a thing, so the picture's border is no cue.
                found = regions(votes, ballot.features.touching, self._settings)
                guesses += [self._judge(ballot, region, is_thing=True) for region in found]
        best = max(guesses, key=lambda guess: guess.score)
        return Detection(self._names[best.owner], best.score, box)

    def candidates(self, pixels: Pixels, sampling: Sampling) -> list[Guess]:
        """Every region of a working copy, however poor: what the score is fitted on."""
        ballot = self._vote(pixels, sampling)
        found = regions(ballot.votes, ballot.features.touching, self._settings)
        return [self._judge(ballot, region) for region in found]

    def _is_settled(self, guess: Guess) -> bool:
        whole = guess.box.area >= self._settings.whole * self._areas[guess.owner]
        sure = guess.confidence >= self._settings.confident and guess.score >= self._settings.sure
        return bool(sure and whole)

    def _vote(self, pixels: Pixels, sampling: Sampling) -> _Ballot:
        features = sample(pixels, sampling, self._settings)
        phrase = phrase_of(features.graph, sampling, self._vocabularies[sampling], self._settings)
        votes = self._voters[sampling].votes(phrase)
        if sampling is Sampling.KEYPOINTS:
            votes = votes * ~self.plain
        return _Ballot(sampling, pixels, is_grey(pixels), features, phrase, votes)

    def _search(self, pixels: Pixels, sampling: Sampling) -> list[Guess]:
        ballot = self._vote(pixels, sampling)
        guesses: list[Guess] = []
        for region in regions(ballot.votes, ballot.features.touching, self._settings):
            # Colours and outlines are costly, and could only lower a hopeless region's score.
            needed = min(self._settings.weakest, max((guess.score for guess in guesses), default=0))
            if self._word_cues(ballot, region).score(self._settings.weights) >= needed:
                guesses.append(self._best_extent(ballot, region))
        return self._one_each(guesses)

    def _best_extent(self, ballot: _Ballot, region: Component) -> Guess:
        guesses = [self._judge(ballot, region)]
        if guesses[0].score >= self._settings.promising:
            others = region.other_extents(ballot.features.touching, self._settings.other_levels)
            guesses += [self._judge(ballot, other) for other in others]
        return max(guesses, key=lambda guess: guess.score)

    def _word_cues(self, ballot: _Ballot, region: Component) -> scoring.WordCues:
        """What the words say of a region, with the other cues at their best."""
        sampling = ballot.sampling
        size, levels_up = self._vocabularies[sampling].size, self._settings.profile_levels_up
        words = scoring.profile(ballot.phrase, size, levels_up, region.members)
        return scoring.WordCues(
            vote=region.peak / self._voters[sampling].even_votes[sampling],
            profile=float((self._profiles[sampling][region.owner] @ words).max()),
        )

    def _judge(self, ballot: _Ballot, region: Component, is_thing: bool = False) -> Guess:
        owner, area = region.owner, ballot.features.area_of(region.members)
        contact = scoring.border_contact(area, self._settings.full_border)
        cues = replace(
            self._word_cues(ballot, region),
            colour=self._colour_match(ballot, area, owner),
            border=0.0 if is_thing else contact - self._borders[owner],
        )
        totals = ballot.votes[region.members].sum(axis=0)
        lead = confidence(totals) if totals.argmax() == owner else 0.0
        return Guess(owner, cues, cues.score(self._settings.weights), box_round(area), lead)

    def _colour_match(self, ballot: _Ballot, area: Mask, owner: int) -> float:
        places = np.flatnonzero(area)
        step = len(places) // self._settings.colour_sample + 1
        colours = ballot.pixels.reshape(-1, 3)[places[::step]]
        matches = self._colours[owner] @ colour_signature(colours)
        if ballot.sampling is Sampling.KEYPOINTS:  # Only they can bridge grey and colour footage.
            matches[self._grey[owner] != ballot.grey] = self._settings.unknown_colour
        return float(matches.max())

    def _merged(self, by_keypoints: list[Guess], by_superpixels: list[Guess]) -> list[Guess]:
        """Where both see the same object, the higher score with the superpixels' closer box."""
        merged = list(by_superpixels)
        for one in by_keypoints:
            twins = [g for g in by_superpixels if g.owner == one.owner and self._overlap(g, one)]
            merged.append(replace(one, box=twins[0].box) if twins else one)
        return self._one_each(merged)

    def _one_each(self, guesses: list[Guess]) -> list[Guess]:
        """Best first, with one guess for each place."""
        ranked, weakest = sorted(guesses, key=lambda guess: -guess.score), self._settings.weakest
        return suppress(ranked, lambda best, one: one.score < weakest or self._overlap(best, one))

    def _overlap(self, one: Guess, other: Guess) -> bool:
        return one.box.nesting(other.box) > self._settings.same_place


def _by_object(rows: Array, counts: Array) -> list[Array]:
    return np.split(rows.astype(np.float32), np.cumsum(counts)[:-1])
