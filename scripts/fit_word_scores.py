"""Fit the score of the `cooccurrence` and `jointboost` engines, and print its constants.

    .venv/bin/python scripts/fit_word_scores.py ../shared/data/people

The lessons and searches are those of ``staging.py``.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from staging import RIGHT, WRONG, fit, memories

from showtell.core.job import SILENT
from showtell.engines.words.bayes import BayesVoter
from showtell.engines.words.detector import WordDetector
from showtell.engines.words.engine import WordEngine
from showtell.engines.words.features import Sampling
from showtell.engines.words.jointboost import BoostedVoter
from showtell.engines.words.settings import WordSettings

KINDS = [(voter, sampling) for voter in (BayesVoter, BoostedVoter) for sampling in Sampling]


def labelled_regions(folder: Path) -> Iterator[list[float]]:
    """For each region: whether it is right, which of `KINDS` found it, and its four cues."""
    engine = WordEngine(BayesVoter, WordSettings())
    for known, encodings, pictures in memories(folder, engine, WordSettings.track):
        for voter in (BayesVoter, BoostedVoter):
            model = WordEngine(voter, WordSettings()).fit(encodings, SILENT)
            detector = WordDetector(model, [""] * known, voter, WordSettings())
            for frame, shown, box in pictures:
                for sampling in Sampling:
                    for guess in detector.candidates(frame.pixels, sampling):
                        overlap, cues = guess.box.iou(box) * (guess.owner == shown), guess.cues
                        if not WRONG <= overlap < RIGHT:
                            cues = replace(cues, vote=cues.vote * voter.EVEN_VOTE[sampling])
                            yield [overlap >= RIGHT, KINDS.index((voter, sampling)), *cues.terms()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rows = np.array(list(labelled_regions(parser.parse_args().folder)))
    inputs = np.hstack([rows[:, 2:], np.eye(len(KINDS))[rows[:, 1].astype(int)]])
    weights, biases = np.split(fit(rows[:, 0], inputs), 2)
    print(f"Fitted on {len(rows)} regions, of which {rows[:, 0].sum():.0f} are right.")
    print("WEIGHTS =", ", ".join(f"{weight:.1f}" for weight in weights))
    for (voter, sampling), bias in zip(KINDS, biases, strict=True):
        print(f"{voter.__name__}.EVEN_VOTE[{sampling}] = {np.exp(-bias / weights[0]):.2f}")


if __name__ == "__main__":
    main()
