"""Figure 4: which features the k-step tracking keeps, on the object and off it."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from showtell import Box
from showtell.core.arrays import Array
from showtell.core.evidence import Shot
from showtell.core.footage import Moment
from showtell.engines.pixel_cues import CLEAR_CHANGE
from showtell.engines.words.encoder import box_mask, tracked_features
from showtell.engines.words.examples import phrase_of
from showtell.engines.words.features import Features, embed, sample, working_copy
from showtell.engines.words.settings import Sampling, WordSettings
from showtell.engines.words.vocabulary import Vocabulary
from showtell.teaching.lesson import Lesson
from showtell.vision.motion import frame_difference
from showtell.vision.regions import dilated
from showtell.vision.resize import resize_mask

LENGTHS = (1, 2, 3, 4)
SETTINGS = WordSettings()


def run(trial: Path, lessons: dict[str, Lesson], output: Path) -> None:
    labelled = _labelled(trial, lessons)
    overlap = np.mean([shot.views[0].box.iou(box) for _, shot, box in labelled])
    print(
        f"On {len(labelled)} labelled frames, the lessons' boxes have a mean IoU of {overlap:.2f}."
    )
    print("Track length: detection rate / false alarm rate\n")
    print("| Features | Region |", " | ".join(f"k = {k}" for k in LENGTHS), "|")
    print("|---" * (2 + len(LENGTHS)) + "|")
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="False alarm rate", ylabel="Detection rate", ylim=(0, 1))
    for sampling in Sampling:
        for region, rates in _rates(labelled, sampling).items():
            cells = " | ".join(f"{hit:.2f} / {false:.3f}" for false, hit in rates)
            print(f"| {sampling} | {region} | {cells} |", flush=True)
            axes.plot(*rates.T, marker="o", label=f"{sampling}, {region}")
            for k, point in zip(LENGTHS, rates, strict=True):
                axes.annotate(str(k), point, (5, -9), textcoords="offset points")
    axes.legend()
    figure.savefig(output / "track-length.png")


def _labelled(trial: Path, lessons: dict[str, Lesson]) -> list[tuple[Moment, Shot, Box]]:
    """The lessons' moments that have a true box and three frames after them."""
    coco = json.loads((trial / "teach/truth.json").read_bytes())
    frames = {i["id"]: (Path(i["file_name"]).stem, i["frame"]) for i in coco["images"]}
    boxes = {frames[n["image_id"]]: n["bbox"] for n in coco["annotations"] if not n.get("iscrowd")}
    labelled = []
    for name, lesson in lessons.items():
        moments = {moment.frame.index: moment for moment in lesson.footage.moments}
        for shot in lesson.shots:
            if (name, shot.frame.index) in boxes and len(shot.following) >= max(LENGTHS) - 1:
                x, y, width, height = boxes[name, shot.frame.index]
                labelled.append((moments[shot.frame.index], shot, Box(x, y, x + width, y + height)))
    return labelled


def _rates(labelled: list[tuple[Moment, Shot, Box]], sampling: Sampling) -> dict[str, Array]:
    """By region of interest, for each k: the shares kept of features outside and inside the box."""

    def described(shot: Shot) -> list[Features]:
        frames = (shot.frame, *shot.following)[: max(LENGTHS)]
        return [sample(working_copy(frame.pixels), sampling, SETTINGS) for frame in frames]

    tracks = [described(shot) for _, shot, _ in labelled]
    descriptors = np.concatenate([track[0].graph.descriptors for track in tracks])
    vocabulary = Vocabulary.grow(embed(descriptors, sampling, SETTINGS), SETTINGS.words)
    kept, totals = defaultdict(lambda: np.zeros((len(LENGTHS), 2))), np.zeros(2)
    for (moment, shot, box), track in zip(labelled, tracks, strict=True):
        height, width = track[0].shape
        on_object = track[0].within(box_mask(box, shot.frame, width, height))
        totals += np.bincount(on_object, minlength=2)
        regions = {
            "frame difference": dilated(frame_difference(moment, width, height) > CLEAR_CHANGE, 3),
            "lesson's mask": resize_mask(shot.views[0].mask, width, height),
        }
        for name, region in regions.items():
            inside = [
                seen.within(dilated(region, n * SETTINGS.drift)) for n, seen in enumerate(track)
            ]
            phrases = [
                phrase_of(seen.graph.among(chosen), sampling, vocabulary, SETTINGS)
                for seen, chosen in zip(track, inside, strict=True)
            ]
            for row, k in enumerate(LENGTHS):
                tracked = tracked_features(phrases[:k], SETTINGS.track_levels_up)
                survivors = on_object[inside[0]][tracked]
                kept[name][row] += np.bincount(survivors, minlength=2)
    return {name: counts / totals for name, counts in kept.items()}
