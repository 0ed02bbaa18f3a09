"""From the encodings of a memory to phrases of each object and of what is not that object."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from showtell.core.arrays import Array, Arrays
from showtell.core.evidence import Role
from showtell.engines.protocol import Encoding
from showtell.engines.words.encoder import graphs, tracked_features
from showtell.engines.words.features import embed
from showtell.engines.words.graph import Graph
from showtell.engines.words.pairs import Phrase
from showtell.engines.words.settings import Sampling, WordSettings
from showtell.engines.words.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class WordExamples:
    """One object in one vocabulary.

    Attributes:
        views: what was tracked of each view.
        poses: the same parts, turned and zoomed.
        rooms: the backgrounds of its shots.
        denials: views that are said not to be it.
    """

    views: list[Phrase]
    poses: list[Phrase]
    rooms: list[Phrase]
    denials: list[Phrase]


@dataclass(frozen=True, eq=False)
class _View:
    """
    Attributes:
        track: its features, and those near it in each frame that follows.
        sources: for the features of all its poses in a row, which of its own each stands for.
    """

    track: list[Graph]
    poses: list[Graph]
    sources: Array


@dataclass(eq=False)
class _Occurrences:
    views: list[_View] = field(default_factory=list)
    rooms: list[Graph] = field(default_factory=list)
    denials: list[Graph] = field(default_factory=list)


class _Look(NamedTuple):
    colours: Array
    border: Array
    area: Array
    grey: Array


class ExampleSet:
    """Reads the encodings once, and keeps a bounded part of them."""

    def __init__(self, encodings: Sequence[Encoding], settings: WordSettings) -> None:
        self._settings = settings
        self._looks: dict[int, list[_Look]] = defaultdict(list)
        self._seen: dict[Sampling, dict[int, _Occurrences]] = {
            sampling: defaultdict(_Occurrences) for sampling in settings.samplings
        }
        stride = math.ceil(len(encodings) / settings.most_rooms)
        for number, encoding in enumerate(encodings):
            self._add(encoding, with_room=number % stride == 0)

    def _add(self, encoding: Encoding, with_room: bool) -> None:
        arrays = encoding.arrays
        rooms = {sampling: graphs(arrays, f"{sampling} room") for sampling in self._seen}
        for index, (owner, role) in enumerate(zip(encoding.objects, encoding.roles, strict=True)):
            shown = role is Role.IS and len(self._looks[owner]) < self._settings.most_views
            if shown:
                colours, border, area = (
                    arrays[f"{n} {index}"] for n in ("colours", "border", "area")
                )
                self._looks[owner].append(_Look(colours, border, area, arrays["grey"]))
            for sampling, by_object in self._seen.items():
                track = graphs(arrays, f"{sampling} track {index}")
                if shown:
                    seen = by_object[owner]
                    poses = graphs(arrays, f"{sampling} poses {index}")
                    seen.views.append(_View(track, poses, arrays[f"{sampling} sources {index}"]))
                    if with_room or not seen.rooms:
                        seen.rooms += rooms[sampling]
                elif role is Role.IS_NOT and owner >= 0:
                    by_object[owner].denials.append(track[0])

    def looks(self) -> Arrays:
        """What `scoring` compares a region with, the views of one object after another's."""
        by_object = [self._looks[owner] for owner in range(len(self._looks))]
        return {
            "view counts": np.array([len(looks) for looks in by_object]),
            "colours": np.array([look.colours for looks in by_object for look in looks]),
            "grey": np.array([look.grey for looks in by_object for look in looks]),
            "areas": np.array([np.median([look.area for look in each]) for each in by_object]),
            "borders": np.array([np.median([look.border for look in each]) for each in by_object]),
        }

    def in_words(self, sampling: Sampling) -> tuple[Vocabulary, list[WordExamples]]:
        """A vocabulary grown from the memory itself, and each object's examples in it."""
        objects = [self._seen[sampling][owner] for owner in range(len(self._looks))]
        groups = [[g for v in seen.views for g in (v.track[0], *v.poses)] for seen in objects]
        groups += [seen.rooms for seen in objects]
        settings = self._settings
        sample = _even_sample(groups, settings.vocabulary_sample)
        vocabulary = Vocabulary.grow(embed(sample, sampling, settings), settings.words)

        @cache  # Objects that share a shot share its room.
        def phrase(graph: Graph) -> Phrase:
            return phrase_of(graph, sampling, vocabulary, settings)

        return vocabulary, [_examples(seen, sampling, phrase, settings) for seen in objects]


def phrase_of(
    graph: Graph, sampling: Sampling, vocabulary: Vocabulary, settings: WordSettings
) -> Phrase:
    words = vocabulary.words(embed(graph.descriptors, sampling, settings))
    return Phrase(words, graph.pairs, vocabulary.branches)


def _examples(
    seen: _Occurrences,
    sampling: Sampling,
    phrase: Callable[[Graph], Phrase],
    settings: WordSettings,
) -> WordExamples:
    examples = WordExamples([], [], list(map(phrase, seen.rooms)), list(map(phrase, seen.denials)))
    for view in seen.views:
        kept = tracked_features(list(map(phrase, view.track)), settings.track_levels_up)
        if sampling is Sampling.SUPERPIXELS and kept.sum() < settings.lost * len(kept):
            kept[:] = True
        examples.views.append(phrase(view.track[0].among(kept)))
        # A view with no features of its own is the source "one past the end".
        posed = np.append(kept, True)[view.sources]
        parts = np.split(posed, np.cumsum([len(pose) for pose in view.poses])[:-1])
        examples.poses.extend(
            phrase(p.among(part)) for p, part in zip(view.poses, parts, strict=True)
        )
    return examples


def _even_sample(groups: list[list[Graph]], size: int) -> Array:
    random = np.random.default_rng(0)
    each = max(1, size // len(groups))
    pools = (np.concatenate([graph.descriptors for graph in group]) for group in groups)
    return np.concatenate([pool[random.permutation(len(pool))[:each]] for pool in pools])
