"""All that the engine knows of one object, which owes nothing to the lessons of any other.

Its head is a kernel ridge regression that says "this patch is on me", solved in closed form
against the background patches most like the object. Unlike nearest neighbours, it discounts what
the object shares with its surroundings, so its maps stop at the object's edge.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve

from showtell.core.arrays import Array, Arrays
from showtell.core.evidence import Role
from showtell.engines.patches.features import has_tint, pack, unpack, untinted, with_tints
from showtell.engines.patches.priors import load_priors
from showtell.engines.patches.settings import PatchSettings
from showtell.engines.protocol import Encoding
from showtell.models.backbone import FEATURES
from showtell.vision.clustering import cluster, farthest_first, unit
from showtell.vision.colour import hues, vividness


def kernel(cosines: Array, settings: PatchSettings) -> Array:
    return np.asarray(np.exp(settings.sharpness * (cosines - 1)))


def choose_centres(on: Array, beside: Array, background: Array, settings: PatchSettings) -> Array:
    """The patches that a head is made of: `on`, `beside`, and hard negatives."""
    nearness = (background @ on.T).max(axis=1)
    order = np.argsort(-nearness, kind="stable")
    negatives = background[order[nearness[order] < settings.same_thing]]
    centres = np.concatenate(
        [on, beside, negatives[: settings.nearest_negatives], _repainted(negatives, on, settings)]
    )
    for _ in range(settings.mining_rounds):
        responses = kernel(negatives @ centres.T, settings) @ fit_head(centres, len(on), settings)
        hardest = negatives[np.argsort(-responses, kind="stable")[: settings.hardest]]
        centres = np.concatenate([centres, cluster(hardest, settings.mined_negatives, 2)[0]])
    return centres


def _repainted(negatives: Array, on: Array, settings: PatchSettings) -> Array:
    random = np.random.default_rng(0)
    shapes = random.choice(
        negatives[: len(negatives) // 2 + 1, :FEATURES], settings.repainted_negatives
    )
    repainted = unit(
        np.hstack([shapes, random.choice(on[:, FEATURES:], settings.repainted_negatives)])
    )
    return np.asarray(repainted[(repainted @ on.T).max(axis=1) < settings.same_thing])


def fit_head(centres: Array, on_count: int, settings: PatchSettings) -> Array:
    """A weight for each centre. The first `on_count` are on the object."""
    wanted = (np.arange(len(centres)) < on_count).astype(np.float32)
    ridge = settings.ridge * np.eye(len(centres), dtype=np.float32)
    return np.asarray(solve(kernel(centres @ centres.T, settings) + ridge, wanted, assume_a="pos"))


def fit_prefilter(on: Array, off: Array, settings: PatchSettings) -> Array:
    """(parts, d) directions, each 1 on one part of the object: a cheap, rough head."""
    spread = off.T @ off + settings.prefilter_ridge * np.eye(off.shape[1], dtype=np.float32)
    parts = np.resize(
        cluster(on, settings.prefilter_parts)[0], (settings.prefilter_parts, on.shape[1])
    )
    directions = solve(spread, parts.T, assume_a="pos").T
    return np.asarray(directions / (directions * parts).sum(axis=1, keepdims=True), np.float32)


MOST_PATCHES = 3_000  # of one kind: an even sample of more gives the same head
IMPOSTOR_QUANTILE = 0.99
ROUNDS = 4


def fit_object(encodings: Iterable[Encoding], settings: PatchSettings) -> Arrays:
    """The arrays that `ObjectModel` reads, from the encodings in which the object has a view."""
    shown, denied, scenes = [], [], []
    for encoding in encodings:
        scenes.append(encoding.arrays["background"])
        for place, (owner, role) in enumerate(zip(encoding.objects, encoding.roles, strict=True)):
            if role is not Role.IGNORE:
                parts = "on", "beside", "shapes", "colours", "elongation", "held_out"
                view = {part: encoding.arrays[f"{part}{place}"] for part in parts}
                if owner == 0 and role is Role.IS:
                    shown.append(view)
                elif role is Role.IS:
                    scenes += view["on"], view["beside"]
                elif owner == 0:  # Not for the head, which one mistaken no would spoil.
                    denied.append(view)
    on = cluster(_sample([view["on"] for view in shown]), settings.on_centres, ROUNDS)[0]
    beside = _sample([view["beside"] for view in shown])
    off = np.concatenate(
        [beside, _sample(scenes), with_tints(*load_priors().everyday, settings.tint_share)]
    )
    centres = pack(
        choose_centres(on, cluster(beside, settings.beside_centres, ROUNDS)[0], off, settings)
    )
    shapes = unpack(np.concatenate([view["shapes"] for view in shown]))
    prototypes = np.resize(
        cluster(shapes, settings.prototypes)[0], (settings.prototypes, shapes.shape[1])
    )
    forms = unit if has_tint(on) else untinted, untinted
    heads = [fit_head(form(centres), len(on), settings) for form in forms]
    held_out = _sample([view["held_out"] for view in shown])
    levels = [
        [
            _level(kernel(form(x) @ form(centres).T, settings) @ head, q)
            for x, q in ((held_out, None), (off[::2], IMPOSTOR_QUANTILE))
        ]
        for form, head in zip(forms, heads, strict=True)
    ]
    return (
        {
            "centres": centres,
            "elongations": np.concatenate([view["elongation"] for view in shown]),
            "levels": np.array(levels),
            "weights": np.array(heads),
            "prefilter": np.array(
                [fit_prefilter(form(on), form(off[::2]), settings) for form in forms]
            ),
            "prototypes": pack(prototypes),
            "on_count": np.array(len(on)),
        }
        | _exemplars(shown, "", settings)
        | (_exemplars(denied, "denied_", settings) if denied else {})
    )


def _level(responses: Array, quantile: float | None) -> float:
    return float(responses.mean() if quantile is None else np.quantile(responses, quantile))


def _sample(packed: list[Array]) -> Array:
    patches = np.concatenate(packed)
    return unpack(patches[:: len(patches) // MOST_PATCHES + 1])


def _exemplars(views: list[Arrays], prefix: str, settings: PatchSettings) -> Arrays:
    """The most varied shapes, so that the one odd view that a correction adds is never dropped."""
    shapes = np.concatenate([view["shapes"] for view in views])
    owners = np.repeat(np.arange(len(views)), [len(view["shapes"]) for view in views])
    chosen = farthest_first(unpack(shapes), settings.most_shapes)
    used, places = np.unique(owners[chosen], return_inverse=True)
    return {
        f"{prefix}shapes": shapes[chosen],
        f"{prefix}colours": np.array([views[view]["colours"] for view in used]),
        f"{prefix}places": places,
    }


class Exemplars:
    """Whole views: `shapes` is (n, 768), and `colours[places]` holds their two signatures."""

    def __init__(self, arrays: Arrays, prefix: str = "") -> None:
        self.shapes = unpack(arrays[f"{prefix}shapes"])
        self.colours = unpack(arrays[f"{prefix}colours"])
        self.places = arrays[f"{prefix}places"]
        self._halves = unit(self.shapes.reshape(-1, 2, FEATURES))

    @functools.cached_property
    def hues(self) -> Array:
        return hues(self.colours)

    def likenesses(self, shape: Array) -> tuple[float, float]:
        """The cosine to the nearest view by the general features, and by the instance features."""
        halves = self._halves * unit(shape.reshape(2, FEATURES))
        kind, instance = halves.sum(axis=2).max(axis=0)
        return kind, instance

    def nearest(self, shape: Array, most: int) -> tuple[Array, Array]:
        """Shapes and colours of those nearest to a shape."""
        order = np.argsort(-(self.shapes @ shape), kind="stable")[:most]
        return self.shapes[order], self.colours[self.places[order]]


class Comparison(NamedTuple):
    """How (..., d) patches compare with one object.

    Attributes:
        response: (...), about 1 on a taught view and about 0 off the object.
        cosines: (..., n), to each of the object's own patches.
        in_colour: whether colour had a say.
    """

    model: ObjectModel
    response: Array
    cosines: Array
    in_colour: bool


class ObjectModel:
    """Reads the arrays that `fit_object` made."""

    def __init__(self, arrays: Arrays, settings: PatchSettings) -> None:
        self._settings = settings
        self._centres, self._weights = unpack(arrays["centres"]), arrays["weights"]
        self._on_count = int(arrays["on_count"])
        self.elongations = arrays["elongations"]
        self._levels = arrays["levels"]
        self.shown = Exemplars(arrays)
        self.denied = Exemplars(arrays, "denied_") if "denied_shapes" in arrays else None
        self._overall_colours = unit(np.sqrt((self.shown.colours**2).mean(axis=0)))
        self.vividness = float(vividness(self._overall_colours).min())

    def levels(self, in_colour: bool) -> tuple[float, float]:
        """What its head gives its own degraded views, and what it gives the hardest negatives."""
        own, impostor = self._levels[0 if in_colour else 1]
        return own, impostor

    def compare(self, patches: Array) -> Comparison:
        flat, shape = patches.reshape(-1, patches.shape[-1]), patches.shape[:-1]
        if in_colour := has_tint(flat) and bool(self._overall_colours.any()):
            cosines, weights = flat @ self._centres.T, self._weights[0]
        else:
            cosines, weights = untinted(flat) @ self._untinted_centres.T, self._weights[1]
        response = (kernel(cosines, self._settings) @ weights).reshape(shape)
        return Comparison(
            self, response, cosines[:, : self._on_count].reshape(*shape, -1), in_colour
        )

    @functools.cached_property
    def _untinted_centres(self) -> Array:
        return untinted(self._centres)

    def hue_likeness(self, colours: Array) -> float:
        """As `colour_likeness`, but for lightness and saturation, which exposure changes."""
        return float((self.shown.hues * hues(colours)).sum(axis=2).max())

    def colour_likeness(self, colours: Array) -> float | None:
        """From 0 to 1, for a region's two signatures; None if either was only seen in grey."""
        overall, settings = self._overall_colours, self._settings
        if not (colours.any() and overall.any()):
            return None
        # The nearest view allows for sides of different colours; all views together are steadier.
        nearest = np.einsum("vsb,sb->vs", self.shown.colours, colours).max(axis=0)
        alike = (nearest + (overall * colours).sum(axis=1)) / 2
        # A half-hidden thing lacks some of its colours, but shows none that it never had.
        familiar = np.minimum(colours[0] ** 2, settings.part_shown * overall[0] ** 2).sum()
        # Either may excuse a difference. Both at once would excuse nearly any.
        return float(max((alike[0] + familiar) / 2, alike[1] - settings.other_lamp))


MOST_UNPACKED = 128  # object models, of about 1.5 MB each


class Gallery:
    """Objects go by their number."""

    def __init__(self, models: Sequence[Arrays], settings: PatchSettings) -> None:
        self.settings = settings
        self._prefilters = np.stack([arrays["prefilter"] for arrays in models], axis=2)
        self._prototypes = unpack(np.stack([arrays["prototypes"] for arrays in models], axis=1))
        self.model = functools.lru_cache(MOST_UNPACKED)(lambda i: ObjectModel(models[i], settings))

    def prefilter(self, patches: Array) -> Array:
        """For (n, d) tinted patches, (objects, n) rough responses."""
        prefilters = self._prefilters[0 if has_tint(patches) else 1]
        return np.asarray(functools.reduce(np.maximum, (part @ patches.T for part in prefilters)))

    def nearest_in_shape(self, shape: Array) -> list[int]:
        likeness = (self._prototypes @ shape).max(axis=0)
        order = np.argsort(-likeness, kind="stable")[: self.settings.most_shortlisted]
        return [
            int(index)
            for index in order
            if likeness[index] > likeness.max() - self.settings.shortlist_reach
        ]
