"""Fit the score of the `siamese` engine, and print its settings. It needs PyTorch.

    .venv/bin/python scripts/fit_siamese_scores.py PHOTOGRAPHS

The lessons and searches are those of ``synthetic_lessons.py``.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from synthetic_lessons import RIGHT, WRONG, logistic_regression, memories

from showtell.core.job import SILENT
from showtell.engines.siamese.engine import SiameseEngine
from showtell.engines.siamese.settings import SiameseSettings


def labelled_regions(folder: Path) -> Iterator[list[float]]:
    """For each region: whether it is right, its three cues, and a 1 for the bias."""
    engine = SiameseEngine(SiameseSettings())
    for known, encodings, pictures in memories(folder, engine):
        detector = engine.detector([engine.fit(encodings, SILENT)], [""] * known)
        for frame, shown, box in pictures:
            for guess in chain.from_iterable(detector.candidates(frame.pixels)):
                overlap = guess.box.iou(box) * (guess.owner == shown)
                if not WRONG <= overlap < RIGHT:
                    yield [overlap >= RIGHT, *guess.cues, 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rows = np.array(list(labelled_regions(parser.parse_args().folder)))
    weights = logistic_regression(rows[:, 0], rows[:, 1:])
    print(f"Fitted on {len(rows)} regions, of which {rows[:, 0].sum():.0f} are right.")
    print("weights =", ", ".join(f"{weight:.1f}" for weight in weights))


if __name__ == "__main__":
    main()
