"""Fit the default engine's score on episodes made from the pool."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from scripts.episodes import EPISODES, Stage, Staged
from showtell.core.arrays import Array
from showtell.core.threads import overlapped
from showtell.engines.patches import scoring
from showtell.engines.patches.cues import Cues
from showtell.engines.patches.detector import PatchDetector
from showtell.engines.patches.engine import PatchesEngine
from showtell.engines.patches.scoring import rivalry_of
from showtell.engines.patches.settings import PatchSettings
from showtell.models.backbone import load_backbone
from showtell.vision.regions import box_round

RIDGE = 0.1
"""For each sample. Stiff, so that the weights follow all the cues and not an episode's quirks."""

WRONG_WEIGHT = 2.0
"""A room holds more look-alikes for each taught thing than an episode does."""


class Sample(NamedTuple):
    """Candidates of one `group` are of one object in one picture. `copies` share a number."""

    cues: Cues
    is_right: bool
    group: tuple[int, int, int]
    copies: int


def samples(episode: int, detector: PatchDetector, scenes: Iterable[Staged]) -> Iterator[Sample]:
    for number, scene in enumerate(scenes):
        for place, copies in enumerate(detector.candidates(scene.pixels)):
            index, cues = copies[0].index, copies[0].assessment.cues
            boxes = [box_round(mask) for owner, mask in scene.things if owner == index]
            for seen in copies:
                is_right = any(box.iou(seen.region.box) >= 0.5 for box in boxes)
                if is_right or index != scene.unlabelled:
                    yield Sample(cues, is_right, (episode, number, index), place)


def logistic(inputs: Array, right: Array, weight: Array, ridge: float) -> Array:
    """The weights and then the bias, by Newton's method."""
    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    penalty = ridge * len(inputs) * np.diag([1.0] * (inputs.shape[1] - 1) + [0])
    fitted = np.zeros(inputs.shape[1])
    for _ in range(12):
        chance = expit(inputs @ fitted)
        curvature = (inputs.T * weight * chance * (1 - chance)) @ inputs + penalty
        fitted += np.linalg.solve(
            curvature, inputs.T @ (weight * (right - chance)) - penalty @ fitted
        )
    return fitted


def fit(found: list[Sample]) -> dict[str, object]:
    """A stiff fit gives the cues' proportions, and a free one makes their sum a probability."""
    cues, right = np.array([one.cues for one in found]), np.array([one.is_right for one in found])
    typical, spread = np.nanmean(cues[right], axis=0), np.nanstd(cues, axis=0)
    inputs = np.nan_to_num((cues - typical) / spread)
    weights = logistic(inputs, right, np.ones(len(right)), RIDGE)[:-1]
    evidence, weight = inputs @ weights, np.where(right, 1, WRONG_WEIGHT)
    groups: dict[tuple[int, int, int], dict[int, int]] = defaultdict(dict)
    for place, one in enumerate(found):
        groups[one.group][one.copies] = place
    others = [[at for n, at in groups[one.group].items() if n != one.copies] for one in found]
    scale, bias = logistic(evidence, right, weight, 0)
    for _ in range(5):  # What counts as a rival depends on the scale.
        odds = scale * evidence + bias
        rivals = [rivalry_of(odds[places]) for places in others]
        scale, rivalry, bias = logistic(np.column_stack([evidence, rivals]), right, weight, 0)
    pairs = np.column_stack([typical, scale * weights / spread]).round(4).tolist()
    return {
        "cues": dict(zip(Cues._fields, pairs, strict=True)),
        "bias": round(bias, 4),
        "rivalry": round(rivalry, 4),
    }


def fit_score(data: Path, cache: Path) -> None:
    stage = Stage(data, cache)
    engine = PatchesEngine(load_backbone(adapted=True), PatchSettings())
    episodes = overlapped(lambda n: list(samples(n, *stage.episode(n, engine))), range(EPISODES))
    fitted = json.dumps(fit([one for episode in episodes for one in episode]), indent=1)
    Path(scoring.__file__).with_name(scoring.FILE_NAME).write_text(fitted + "\n")
