"""Fit the score of the `cooccurrence` and `jointboost` engines, and print its settings.

    .venv/bin/python scripts/fit_word_scores.py PHOTOGRAPHS

The lessons and searches are those of ``synthetic_lessons.py``.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from synthetic_lessons import RIGHT, WRONG, logistic_regression, memories

from showtell.core.job import SILENT
from showtell.engines.words.bayes import BayesVoter
from showtell.engines.words.detector import WordDetector
from showtell.engines.words.engine import WordEngine
from showtell.engines.words.jointboost import BoostedVoter
from showtell.engines.words.settings import Sampling, WordSettings

KINDS = [(voter, sampling) for voter in (BayesVoter, BoostedVoter) for sampling in Sampling]


def labelled_regions(folder: Path) -> Iterator[list[float]]:
    """For each region: whether it is right, which of `KINDS` found it, and its four cues."""
    # With even votes of 1, a cue is the peak itself.
    settings = WordSettings(bayes_even_votes=(1, 1), boosted_even_votes=(1, 1))
    engine = WordEngine(BayesVoter, settings)
    for known, encodings, pictures in memories(folder, engine, settings.track):
        for voter in (BayesVoter, BoostedVoter):
            model = WordEngine(voter, settings).fit(encodings, SILENT)
            detector = WordDetector(model, [""] * known, voter, settings)
            for frame, shown, box in pictures:
                for sampling in Sampling:
                    for guess in detector.candidates(frame.pixels, sampling):
                        overlap, cues = guess.box.iou(box) * (guess.owner == shown), guess.cues
                        if not WRONG <= overlap < RIGHT:
                            yield [overlap >= RIGHT, KINDS.index((voter, sampling)), *cues.terms()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rows = np.array(list(labelled_regions(parser.parse_args().folder)))
    inputs = np.hstack([rows[:, 2:], np.eye(len(KINDS))[rows[:, 1].astype(int)]])
    weights, biases = np.split(logistic_regression(rows[:, 0], inputs), 2)
    print(f"Fitted on {len(rows)} regions, of which {rows[:, 0].sum():.0f} are right.")
    print("weights =", ", ".join(f"{weight:.1f}" for weight in weights))
    even_votes = np.exp(-biases / weights[0]).reshape(-1, len(Sampling))
    for voter, votes in zip(("bayes", "boosted"), even_votes, strict=True):
        print(f"{voter}_even_votes =", ", ".join(f"{vote:.2f}" for vote in votes))


if __name__ == "__main__":
    main()
