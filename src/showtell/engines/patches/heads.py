"""Learning one object, which owes nothing to the lessons of any other.

Its head is a kernel ridge regression that says "this patch is on me", solved in closed form
against the background patches most like the object. Unlike nearest neighbours, it discounts what
the object shares with its surroundings, so its maps stop at the object's edge.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from scipy.linalg import solve

from showtell.core.arrays import Array, Arrays
from showtell.core.evidence import Role
from showtell.engines.patches.features import has_tint, pack, unpack, untinted, with_tints
from showtell.engines.patches.priors import load_priors
from showtell.engines.patches.settings import LearningSettings
from showtell.engines.protocol import Encoding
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


def fit_object(encodings: Iterable[Encoding], settings: LearningSettings) -> Arrays:
    """The arrays that `ObjectModel` reads, from the encodings in which the object has a view."""
    shown, denied, scenes = [], [], []
    for encoding in encodings:
        scenes.append(encoding.arrays["background"])
        for place, (owner, role) in enumerate(zip(encoding.objects, encoding.roles, strict=True)):
            if role is not Role.IGNORE:
                parts = "on", "beside", "shapes", "colours", "elongation"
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
    return (
        {
            "centres": centres,
            "elongations": np.concatenate([view["elongation"] for view in shown]),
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


def _sample(packed: list[Array]) -> Array:
    patches = np.concatenate(packed)
    return unpack(patches[:: len(patches) // MOST_PATCHES + 1])


def _exemplars(views: list[Arrays], prefix: str, settings: LearningSettings) -> Arrays:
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
