"""All the objects: fitting the model of each, and judging a region against them."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from showtell.core.arrays import Array, Arrays, Mask, Pixels
from showtell.core.box import Box
from showtell.core.evidence import Authority, Role
from showtell.engines.patches.answers import AnswerModel, fit_answers
from showtell.engines.patches.cues import measure
from showtell.engines.patches.encoder import appearance_of, view_in
from showtell.engines.patches.features import has_tint, unpack
from showtell.engines.patches.heads import fit_object
from showtell.engines.patches.object_model import ObjectModel
from showtell.engines.patches.places import unchanged
from showtell.engines.patches.regions import Appearance
from showtell.engines.patches.scoring import SURE, Assessment
from showtell.engines.patches.settings import LearningSettings, PatchSettings
from showtell.engines.protocol import Encoding

MOST_UNPACKED = 128  # object models, of about 1.5 MB each
SPECIMENS = 3  # of an object's taught views, kept whole for other objects to be tried on
LOOKALIKES = 4  # the nearest other objects, whose specimens set an object's level
_OF_A_SPECIMEN = "patches", "shapes", "colours", "elongation", "side"


def fit_model(encodings: Iterable[Encoding], settings: LearningSettings) -> Arrays:
    """One object's, from the encodings in which it has a view."""
    shown: dict[Authority, list[Arrays]] = {whose: [] for whose in Authority}
    noes, scenes = [], []
    for encoding in encodings:
        scenes.append(encoding.arrays["background"])
        for place, (owner, role) in enumerate(zip(encoding.objects, encoding.roles, strict=True)):
            if role is Role.IS and owner == 0:
                shown[encoding.authority_of(place)].append(view_in(encoding.arrays, place))
            elif role is Role.IS:
                scenes += encoding.arrays[f"on{place}"], encoding.arrays[f"beside{place}"]
            elif role is Role.IS_NOT and owner == 0:  # Not for the head, which a slip would spoil.
                noes.append(view_in(encoding.arrays, place))
    confirmed = shown[Authority.ANSWERED]
    taught, discovered, yeses = shown[Authority.TAUGHT], shown[Authority.DISCOVERED], confirmed
    if not (taught or discovered):  # It was named by a click in a picture, which is its lesson.
        taught, yeses = confirmed[:1], confirmed[1:]
    model = fit_object(taught + discovered + yeses, scenes, settings)
    if yeses or noes:
        model |= fit_answers(model, taught + discovered, yeses, noes, settings)
    if confirmed:
        model["confirmed"] = np.array([view["place"] for view in confirmed])
    # Only a person's lesson says that it is no other object: a discovery may be one's double.
    for number, view in enumerate(taught[:: len(taught) // (SPECIMENS + 1) + 1][:SPECIMENS]):
        model |= {f"specimen{number}_{part}": view[part] for part in _OF_A_SPECIMEN}
    return model


class Gallery:
    """Objects go by their number."""

    def __init__(self, models: Sequence[Arrays], settings: PatchSettings) -> None:
        self.settings, self._models = settings, models
        self._prefilters = np.stack([arrays["prefilter"] for arrays in models], axis=2)
        self._prototypes = unpack(np.stack([arrays["prototypes"] for arrays in models], axis=1))
        confirmed = [
            (index, place) for index, one in enumerate(models) for place in one.get("confirmed", ())
        ]
        self._confirmed = [index for index, _ in confirmed]
        self._places = np.array([place for _, place in confirmed])
        self.model = functools.lru_cache(MOST_UNPACKED)(lambda i: ObjectModel(models[i], settings))
        self._answers = functools.lru_cache(MOST_UNPACKED)(self._answers_about)
        self.level = functools.cache(self._level)

    def prefilter(self, patches: Array) -> Array:
        """For (n, d) tinted patches, (objects, n) rough responses."""
        prefilters = self._prefilters[0 if has_tint(patches) else 1]
        return np.asarray(functools.reduce(np.maximum, (part @ patches.T for part in prefilters)))

    def prefilters_of(self, index: int) -> Array:
        """(2, parts, d): one object's, for pictures in colour and for grey ones."""
        return np.asarray(self._prefilters[:, :, index])

    def nearest_in_shape(self, shape: Array) -> list[int]:
        likeness = (self._prototypes @ shape).max(axis=0)
        order = np.argsort(-likeness, kind="stable")[: self.settings.most_shortlisted]
        return [
            int(index)
            for index in order
            if likeness[index] > likeness.max() - self.settings.shortlist_reach
        ]

    def confirmed_in(self, pixels: Pixels, areas: Sequence[Box]) -> Iterator[tuple[int, Mask]]:
        """The object and the mask of each yes whose place looks as it did."""
        if self._confirmed and areas:
            for number, mask in unchanged(self._places, pixels, areas):
                yield self._confirmed[number], mask

    def assess(self, index: int, seen: Appearance, peak: float) -> Assessment:
        model, answers, settings = self.model(index), self._answers(index), self.settings
        is_plain = model.vividness > settings.one_colour and seen.plainness > settings.featureless
        shift, verdict = answers.on(seen) if answers else (0.0, None)
        needs_colour = is_plain and not seen.colours.any()
        return Assessment(
            measure(model, seen, peak), needs_colour, self.level(index), shift, verdict
        )

    def _answers_about(self, index: int) -> AnswerModel | None:
        arrays = self._models[index]
        return AnswerModel(arrays, self.level(index), self.settings) if "is_yes" in arrays else None

    def _level(self, index: int) -> float:
        """Other taught things are known strangers. If they would pass for it, so would their sort.

        One that passes surely says nothing: no level would refuse it, and it may be the same thing.
        """
        settings, model = self.settings, self.model(index)
        nearness = (self._prototypes @ self._prototypes[:, index].T).max(axis=(0, 2))
        others = [int(n) for n in np.argsort(-nearness, kind="stable") if n != index]
        odds = [
            max(Assessment(measure(model, seen)).log_odds for seen in specimens)
            for other in others[:LOOKALIKES]
            if (specimens := _specimens(self._models[other]))
        ]
        worst = max((one for one in odds if one < SURE), default=-np.inf)
        return float(np.interp(worst, settings.strangers, (0, settings.strictest)))


def _specimens(model: Arrays) -> list[Appearance]:
    return [
        appearance_of({part: model[f"specimen{number}_{part}"] for part in _OF_A_SPECIMEN})
        for number in range(SPECIMENS)
        if f"specimen{number}_side" in model
    ]
