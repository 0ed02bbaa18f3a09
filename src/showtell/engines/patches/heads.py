"""Learning one object's look, which owes nothing to the lessons of any other.

Its head is a kernel ridge regression that says "this patch is on me", solved in closed form
against the background patches most like the object. Unlike nearest neighbours, it discounts what
the object shares with its surroundings, so its maps stop at the object's edge.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import solve

from showtell.core.arrays import Array, Arrays
from showtell.engines.patches.features import has_tint, pack, unpack, untinted, with_tints
from showtell.engines.patches.priors import load_priors
from showtell.engines.patches.settings import LearningSettings
from showtell.models.backbone import FEATURES
from showtell.vision.clustering import cluster, farthest_first, unit


def kernel(cosines: Array, settings: LearningSettings) -> Array:
    return np.asarray(np.exp(settings.sharpness * (cosines - 1)))


def choose_centres(
    on: Array, beside: Array, background: Array, settings: LearningSettings
) -> Array:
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


def _repainted(negatives: Array, on: Array, settings: LearningSettings) -> Array:
    random = np.random.default_rng(0)
    shapes = random.choice(
        negatives[: len(negatives) // 2 + 1, :FEATURES], settings.repainted_negatives
    )
    repainted = unit(
        np.hstack([shapes, random.choice(on[:, FEATURES:], settings.repainted_negatives)])
    )
    return np.asarray(repainted[(repainted @ on.T).max(axis=1) < settings.same_thing])


def fit_head(centres: Array, on_count: int, settings: LearningSettings) -> Array:
    """A weight for each centre. The first `on_count` are on the object."""
    wanted = (np.arange(len(centres)) < on_count).astype(np.float32)
    ridge = settings.ridge * np.eye(len(centres), dtype=np.float32)
    return np.asarray(solve(kernel(centres @ centres.T, settings) + ridge, wanted, assume_a="pos"))


def fit_prefilter(on: Array, off: Array, settings: LearningSettings) -> Array:
    """(parts, d) directions, each 1 on one part of the object: a cheap, rough head."""
    spread = off.T @ off + settings.prefilter_ridge * np.eye(off.shape[1], dtype=np.float32)
    parts = np.resize(
        cluster(on, settings.prefilter_parts)[0], (settings.prefilter_parts, on.shape[1])
    )
    directions = solve(spread, parts.T, assume_a="pos").T
    return np.asarray(directions / (directions * parts).sum(axis=1, keepdims=True), np.float32)


MOST_PATCHES = 3_000  # of one kind: an even sample of more gives the same head
ROUNDS = 4


def fit_object(
    shown: Sequence[Arrays], scenes: Sequence[Array], settings: LearningSettings
) -> Arrays:
    """The arrays that `ObjectModel` reads, from its encoded views and the patches round them."""
    on = _on_centres(shown, settings)
    beside = _sample([view["beside"] for view in shown])
    off = np.concatenate(
        [beside, _sample(scenes), with_tints(*load_priors().everyday, settings.tint_share)]
    )
    centres = choose_centres(on, cluster(beside, settings.beside_centres, ROUNDS)[0], off, settings)
    shapes = unpack(np.concatenate([view["shapes"] for view in shown]))
    prototypes = np.resize(
        cluster(shapes, settings.prototypes)[0], (settings.prototypes, shapes.shape[1])
    )
    prefilters = [fit_prefilter(form(on), form(off[::2]), settings) for form in _forms(on)]
    return _fitted(shown, on, pack(centres[len(on) :]), settings) | {
        "prefilter": np.array(prefilters),
        "prototypes": pack(prototypes),
    }


def refit_object(model: Arrays, shown: Sequence[Arrays], settings: LearningSettings) -> Arrays:
    """Enough of a model to compare with, from other views. It is quick, for the negatives stay."""
    negatives = model["centres"][model["on_count"] :]
    return _fitted(shown, _on_centres(shown, settings), negatives, settings)


def exemplars_of(views: Sequence[Arrays], settings: LearningSettings) -> Arrays:
    """The most varied shapes, so that the one odd view that a correction adds is never dropped."""
    shapes = np.concatenate([view["shapes"] for view in views])
    owners = np.repeat(np.arange(len(views)), [len(view["shapes"]) for view in views])
    chosen = farthest_first(unpack(shapes), settings.most_shapes)
    used, places = np.unique(owners[chosen], return_inverse=True)
    return {
        "shapes": shapes[chosen],
        "colours": np.array([views[view]["colours"] for view in used]),
        "places": places,
    }


def _fitted(
    shown: Sequence[Arrays], on: Array, negatives: Array, settings: LearningSettings
) -> Arrays:
    centres = np.concatenate([pack(on), negatives])
    return exemplars_of(shown, settings) | {
        "centres": centres,
        "weights": np.array([fit_head(form(centres), len(on), settings) for form in _forms(on)]),
        "on_count": np.array(len(on)),
        "elongations": np.concatenate([view["elongation"] for view in shown]),
    }


def _on_centres(shown: Sequence[Arrays], settings: LearningSettings) -> Array:
    return cluster(_sample([view["on"] for view in shown]), settings.on_centres, ROUNDS)[0]


def _forms(on: Array) -> list[Callable[[Array], Array]]:
    """Of the patches, for pictures in colour and for grey ones."""
    return [unit if has_tint(on) else untinted, untinted]


def _sample(packed: Sequence[Array]) -> Array:
    patches = np.concatenate(packed)
    return unpack(patches[:: len(patches) // MOST_PATCHES + 1])
