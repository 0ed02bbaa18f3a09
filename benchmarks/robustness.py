"""The wave and rooms trials again, with their test pictures changed.

python -m benchmarks.robustness ../shared [--every N]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

import showtell
from benchmarks.trial import Trial
from showtell.engines.patches.features import relit
from showtell.vision.resize import resize

MOST_LOSS = 0.1


def quarter_turn(pixels, boxes):
    width = pixels.shape[1]
    turned = [showtell.Box(y0, width - x1, y1, width - x0) for x0, y0, x1, y1 in boxes]
    return np.rot90(pixels).copy(), turned


def halved(pixels, boxes):
    small = resize(pixels, pixels.shape[1] // 2, pixels.shape[0] // 2)
    return small, [box.scaled(0.5, 0.5) for box in boxes]


CHANGES = {
    "dimmed": lambda pixels, boxes: (relit(pixels, np.full(3, 0.4)), boxes),
    "warmed": lambda pixels, boxes: (relit(pixels, np.array([1.1, 0.95, 0.72])), boxes),
    "turned 90": quarter_turn,
    "turned 180": lambda pixels, boxes: quarter_turn(*quarter_turn(pixels, boxes)),
    "halved": halved,
    "blurred": lambda pixels, boxes: (cv2.GaussianBlur(pixels, (0, 0), 1.5), boxes),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--every", type=int, default=1, help="use every Nth picture of wave")
    asked = parser.parse_args()
    worst = 0
    for name, every in ("wave", asked.every), ("rooms", 1):
        trial = Trial(asked.shared, name, every)
        with tempfile.TemporaryDirectory() as folder, showtell.Memory(f"{folder}/m.db") as memory:
            trial.teach(memory)
            plain = trial.box_f1(memory)
            print(f"{name:<6}{'unchanged':<12}{plain:.3f}", flush=True)
            for label, change in CHANGES.items():
                changed = trial.box_f1(memory, change)
                worst = max(worst, plain - changed)
                print(f"{name:<6}{label:<12}{changed:.3f} {changed - plain:+.3f}", flush=True)
    return int(worst > MOST_LOSS)


if __name__ == "__main__":
    sys.exit(main())
