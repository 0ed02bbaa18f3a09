"""Fit the default engine's person and thing probes, and its everyday patches.

The `people` folder holds NAME.jpg, its mask NAME.png (255 person, 0 not, 128 unknown) and
credits.csv. Those that may not be fitted on check the probe.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.optimize import minimize
from scipy.special import expit

from scripts.pool import CutOut, cut_outs, people
from showtell.core.arrays import Array
from showtell.engines.patches import priors
from showtell.engines.patches.features import Light, pack, tinted
from showtell.engines.patches.settings import PatchSettings
from showtell.models.backbone import FEATURES, Backbone, grid_for, load_backbone
from showtell.sources.pictures import read_picture
from showtell.vision.clustering import cluster
from showtell.vision.regions import box_round, dilated
from showtell.vision.resize import Window, resize

EVERYDAY_CENTRES = 2048
WEIGHT_DECAY = 1e-5  # the best of 1e-3 to 1e-6 on the pictures held out
CLOSE_UPS = 6


def variants(
    picture: Array, mask: Array, random: np.random.Generator
) -> Iterator[tuple[Array, Array, int]]:
    """The picture as webcams also give it (grey, dark, soft, close), each with a patch count."""
    yield picture, mask, 768
    grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    yield grey[:, ::-1], mask[:, ::-1], 400
    height, width = mask.shape
    for _ in range(CLOSE_UPS):
        side = int(min(height, width) * random.uniform(0.3, 0.9))
        top, left = random.integers(height - side), random.integers(width - side)
        window = np.s_[top : top + side, left : left + side]
        light = random.uniform(0.35, 1.1) * random.uniform(0.9, 1.1, 3)
        close = np.clip((grey if random.random() < 0.2 else picture)[window] * light, 0, 255)
        close = cv2.GaussianBlur(close.astype(np.uint8), (0, 0), random.uniform(0.3, 1.5))
        turns = random.choice([0, 0, 1, 3])
        yield np.rot90(close, turns), np.rot90(mask[window], turns), 196


def patches_of(backbone: Backbone, paths: list[Path]) -> tuple[Array, Array]:
    """Features, and labels: 1 person, 0 not, -1 mixed or unknown."""
    random = np.random.default_rng(0)
    features, labels = [], []
    for path in paths:
        whole = np.asarray(Image.open(path).convert("RGB"))
        known = np.asarray(Image.open(path.with_suffix(".png")))
        for picture, mask, count in variants(whole, known, random):
            rows, columns = grid_for(mask.shape[1], mask.shape[0], count)
            tokens = backbone.features(np.ascontiguousarray(picture), rows, columns)
            person, other = (
                cv2.resize(
                    (mask == value).astype(np.float32),
                    (columns, rows),
                    interpolation=cv2.INTER_AREA,
                )
                for value in (255, 0)
            )
            features.append(tokens.patches.reshape(rows * columns, -1))
            labels.append(np.select([person > 0.7, other > 0.9], [1, 0], -1).ravel())
    return np.concatenate(features), np.concatenate(labels)


def thing_patches(
    backbone: Backbone, things: list[CutOut], scenes: list[Path]
) -> tuple[Array, Array]:
    """Features, and labels: 1 on the subject, 0 off it, -1 unknown. Each is also cropped close."""
    random = np.random.default_rng(0)
    samples = [(read_picture(path).pixels, None) for path in scenes]
    for thing in things:
        samples.append((thing.pixels, thing.mask))
        close = Window.round(box_round(thing.mask).grown(random.uniform(0.7, 1.05)), 1)
        close = close.within(*thing.mask.shape[::-1])
        part = np.s_[close.y0 : close.y1, close.x0 : close.x1]
        samples.append((thing.pixels[part], thing.mask[part]))
    features, labels = [], []
    for number, (pixels, mask) in enumerate(samples):
        if number % 5 == 0:
            pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        patches = backbone.frame_features(pixels, 768 if mask is None else 300).patches
        share = resize(
            np.float32(np.zeros((2, 2)) if mask is None else mask), *patches.shape[1::-1]
        )
        label = np.select([share > 0.7, ~dilated(share > 0.1)], [1, 0], -1).ravel()
        kept = random.permutation(len(label))[: 400 if mask is None else 100]
        features.append(patches.reshape(len(label), -1)[kept])
        labels.append(label[kept])
    return np.concatenate(features), np.concatenate(labels)


def everyday_patches(paths: list[Path]) -> Array:
    """Cluster centres of tinted instance features."""
    backbone, settings, patches = load_backbone(adapted=True), PatchSettings(), []
    for pixels in (read_picture(path).pixels for path in paths):
        seen = backbone.frame_features(pixels, settings.frame_patches).instance
        patches += list(tinted(seen, pixels, Light.of(pixels, settings)))
    return cluster(np.vstack(patches)[::2], EVERYDAY_CENTRES, rounds=4)[0]


def fit_probe(features: Array, labels: Array, decay: float = WEIGHT_DECAY) -> Array:
    """Logistic regression: 384 weights, then the bias."""
    inputs, targets = features[labels >= 0], labels[labels >= 0].astype(np.float32)

    def loss(probe: Array) -> tuple[float, Array]:
        weights = probe[:-1].astype(np.float32)
        logits = inputs @ weights + np.float32(probe[-1])
        error = (expit(logits) - targets) / len(targets)
        value = (np.logaddexp(0, logits) - targets * logits).mean(dtype=np.float64)
        slope = np.append(error @ inputs + 2 * decay * weights, error.sum())
        return value + decay * float(weights @ weights), slope.astype(np.float64)

    return np.asarray(minimize(loss, np.zeros(inputs.shape[1] + 1), jac=True, method="L-BFGS-B").x)


def fit_probes(data: Path, cache: Path) -> None:
    free, held_out = people(data)
    backbone = load_backbone()
    probe = fit_probe(*patches_of(backbone, free))
    scenes = sorted(data.glob("pool/coco/*.jpg"))
    scenes += [path for path in free if not path.name.startswith("none")]
    thing_probe = fit_probe(*thing_patches(backbone, cut_outs(data / "pool", cache), scenes))
    _save(probe=probe.astype(np.float32), thing_probe=thing_probe.astype(np.float32))

    features, labels = patches_of(backbone, held_out)
    said = features @ probe[:-1] + probe[-1] > 0
    right, wrong = said[labels == 1].mean(), said[labels == 0].mean()
    print(f"Fitted on {len(free)} pictures. On the other {len(held_out)}, it calls a person")
    print(f"{right:.1%} of person patches and {wrong:.1%} of others.")


def fit_everyday(data: Path) -> None:
    everyday = everyday_patches([*people(data)[0], *sorted(data.glob("pool/coco/*.jpg"))])
    _save(patches=pack(everyday[:, :FEATURES]), tints=pack(everyday[:, FEATURES:]))


def _save(**arrays: Array) -> None:
    file = Path(priors.__file__).with_name(priors.FILE_NAME)
    np.savez_compressed(file, **dict(np.load(file)) | arrays)
    priors.load_priors.cache_clear()
