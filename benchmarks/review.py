"""Box F1 before and after a review, with every answer right and with a share of them flipped.

python -m benchmarks.review ../shared [TRIAL ...] [--flipped SHARE] [--seeds N] [--memories FOLDER]

As in the trial, questions are about half of the pictures, and the other half is scored.
"""

import argparse
import random
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import mean

import showtell
from benchmarks.trial import Trial

YES, NO = 0.5, 0.1  # IoUs with the truth. Between them, a question is skipped.


def reviewed(taught, folder, asked, scored, flipped):
    """F1 after the answers, and how many there were. `flipped` holds the places of wrong ones."""
    with showtell.Memory(shutil.copy(taught, folder / "reviewed.db")) as memory:
        answers = 0
        for question in memory.questions(asked.pictures):
            overlap = asked.overlap(question.source, question.name, question.box)
            if not NO <= overlap < YES:
                memory.answer(question, (overlap >= YES) != (answers in flipped))
                answers += 1
        return scored.box_f1(memory), answers


def wrong_places(answers, share, seed):
    """That share of them and at least one, since a run with none flipped would show nothing."""
    count = min(answers, max(1, round(share * answers)))
    return set(random.Random(seed).sample(range(answers), count))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("trials", nargs="*", default=["inhand", "drinks", "subjects"])
    parser.add_argument("--flipped", type=float, default=0.1, help="the share of wrong answers")
    parser.add_argument("--seeds", type=int, default=3, help="how many runs have wrong answers")
    parser.add_argument("--memories", type=Path, help="keep the taught memories here, for reuse")
    options = parser.parse_args()
    rows = []
    print(f"{'':<10}{'before':>8}{'after':>8}{'flipped':>9}{'worst':>8}{'answers':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.trials:
            asked, scored = (Trial(options.shared, name, 2, first) for first in (0, 1))
            taught = (options.memories or Path(scratch)) / f"{name}.db"
            with showtell.Memory(taught) as memory:
                if not memory.objects():
                    asked.teach(memory)
                before = scored.box_f1(memory)
            run = taught, Path(scratch), asked, scored
            after, answers = reviewed(*run, set())
            seeds = range(options.seeds)
            noisy = [reviewed(*run, wrong_places(answers, options.flipped, s))[0] for s in seeds]
            rows.append((before, after, mean(noisy or [after]), min(noisy or [after]), answers))
            show(name, rows[-1])
    show("mean", [mean(column) for column in zip(*rows, strict=True)])
    return int(any(min(after, flipped) < before for before, after, flipped, *_ in rows))


def show(name, row):
    print("{:<10}{:8.3f}{:8.3f}{:9.3f}{:8.3f}{:9.0f}".format(name, *row), flush=True)


if __name__ == "__main__":
    sys.exit(main())
