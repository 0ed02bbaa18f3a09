"""Figures 5 and 6: who is taken for whom, and whether the room gives the answer away."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import scoring
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from showtell import DEFAULT_THRESHOLD, Box, Detection, Frame
from showtell.core.job import SILENT
from showtell.engines.words.bayes import BayesVoter
from showtell.engines.words.engine import WordEngine
from showtell.engines.words.jointboost import BoostedVoter
from showtell.engines.words.settings import WordSettings
from showtell.sources.pictures import read_picture
from showtell.teaching.lesson import Lesson
from showtell.vision.regions import coverage

from .lessons import encodings_of

EXPERIMENTS = (
    ("5a SURF alone", BayesVoter, WordSettings(1024, hybrid=False)),
    ("5b Hybrid", BayesVoter, WordSettings(625)),
    ("5c Hybrid", BayesVoter, WordSettings(1024)),
    ("5d Hybrid", BayesVoter, WordSettings(3125)),
    ("6a JointBoost", BoostedVoter, WordSettings(1024)),
    ("6b JointBoost", BoostedVoter, WordSettings(3125)),
    ("SIFT alone", BayesVoter, WordSettings(1024, "sift", hybrid=False)),
    ("SIFT hybrid", BayesVoter, WordSettings(3125, "sift")),
    ("SIFT JointBoost", BoostedVoter, WordSettings(3125, "sift")),
)
COLUMNS = (
    ("same", "top1", 0),
    ("blanked", "top1", 0),
    ("elsewhere", "top1", 0),
    ("same", "box_f1", 0),
    ("same", "name_f1", DEFAULT_THRESHOLD),
    ("absent", "false_per_image", DEFAULT_THRESHOLD),
)
Found = dict[str, list[Detection]]
Truths = dict[str, list[scoring.Truth]]


def run(trial: Path, lessons: dict[str, Lesson], output: Path) -> None:
    names, truths = list(lessons), scoring.read_truth(trial / "test/truth.json")
    pictures = {file: read_picture(trial / "test" / file) for file in truths}
    for file in [file for file in truths if file.startswith("same_")]:
        truths[f"blanked_{file}"] = truths[file]
        pictures[f"blanked_{file}"] = _blanked(pictures[file], truths[file])
    encodings = {
        kind: encodings_of(lessons, WordSettings(keypoints=kind)) for kind in ("surf", "sift")
    }

    heads = " | ".join(f"{subset}.{figure} at {threshold}" for subset, figure, threshold in COLUMNS)
    print(f"\n| Experiment | Words | {heads} | Moved to superpixels | Named when blanked |")
    print("|---" * (4 + len(COLUMNS)) + "|")
    figure = Figure(figsize=(15, 15), layout="constrained")
    know_the_room = []
    for place, (title, voter, settings) in enumerate(EXPERIMENTS, start=1):
        engine = WordEngine(voter, settings)
        detector = engine.detector([engine.fit(encodings[settings.keypoints], SILENT)], names)
        found = {file: detector.find(frame) for file, frame in pictures.items()}
        cells = " | ".join(f"{_figure(found, truths, *column):.2f}" for column in COLUMNS)
        plain = ", ".join(np.array(names)[detector.plain])
        leaks = ", ".join(name for name in names if _is_named_when_blanked(name, found))
        print(f"| {title} | {settings.words} | {cells} | {plain} | {leaks} |", flush=True)
        seen, blanked = (_figure(found, truths, part, "top1", 0) for part in ("same", "blanked"))
        if settings.hybrid and blanked > seen / 2:  # Keypoints alone are a baseline, not an engine.
            know_the_room.append(title)
        axes = figure.add_subplot(3, 3, place, title=f"{title}, {settings.words} words")
        _draw_confusion(axes, found, truths, names)
    figure.savefig(output / "confusion.png", dpi=80)
    if know_the_room:
        raise SystemExit(f"Blanking the objects did not halve top1 for: {', '.join(know_the_room)}")


def _blanked(frame: Frame, truth: list[scoring.Truth]) -> Frame:
    """With every true box, a tenth larger, painted in the picture's mean colour."""
    pixels = frame.pixels.copy()
    for item in truth:
        box = frame.to_pixels(Box(*item.box).grown(1.1))
        pixels[coverage(box, *pixels.shape[:2]) > 0] = frame.pixels.mean(axis=(0, 1))
    return replace(frame, pixels=pixels)


def _is_named_when_blanked(name: str, found: Found) -> bool:
    """Whether it is still the best guess in most of its own pictures."""
    own = [each for file, each in found.items() if file.startswith(f"blanked_same_{name}_")]
    return 2 * sum(bool(each) and each[0].name == name for each in own) > len(own)


def _figure(found: Found, truths: Truths, subset: str, figure: str, threshold: float) -> float:
    counts = Counter()
    for file, detections in found.items():
        if file.startswith(f"{subset}_"):
            kept = [vars(detection) for detection in detections if detection.score >= threshold]
            counts.update(scoring.count_image(truths[file], kept))
    return scoring.summarise(counts)[figure]


def _draw_confusion(axes: Axes, found: Found, truths: Truths, names: list[str]) -> None:
    """Best guesses on `same`. One that names another object in view counts in that one's row."""
    answers, rows = [*names, "nothing"], defaultdict(Counter)
    for file, detections in found.items():
        present = [item.name for item in truths[file] if not item.dont_care]
        if file.startswith("same_") and present:
            guess = detections[0].name if detections else "nothing"
            filmed = next((name for name in present if name in file), present[0])
            rows[guess if guess in [item.name for item in truths[file]] else filmed][guess] += 1
    counts = np.array([[rows[name][answer] for answer in answers] for name in names])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
    axes.set_xticks(range(len(answers)), answers, rotation=90)
    axes.set_yticks(range(len(names)), names)
