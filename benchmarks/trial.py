"""A trial run through the library, for benchmarks that change its pictures or the engine."""

import importlib
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from showtell import Box, LessonError
from showtell.sources.pictures import read_picture


class Trial:
    """It is scored by the trials' own code, on every so-many-th test picture."""

    def __init__(self, shared, name, every=1, first=0):
        sys.dont_write_bytecode = True
        sys.path.append(str(shared / "trials"))
        self._scoring = importlib.import_module("scoring")
        self._folder = shared / "data" / name
        self._truth = sorted(self._scoring.read_truth(self._folder / "test/truth.json").items())
        self._truth = self._truth[first::every]

    def teach(self, memory):
        for lesson in sorted(self._folder.glob("teach/*")):
            if lesson.is_dir() or lesson.suffix == ".mp4":
                with suppress(LessonError):  # It shows up as misses.
                    memory.teach(lesson.stem, lesson)
        for boxes in self._folder.glob("teach/boxes.json"):
            memory.import_labels(boxes)

    @property
    def pictures(self):
        return [self._folder / "test" / name for name, _ in self._truth]

    def overlap(self, picture, name, box):
        """The IoU of a box in one of `pictures` with the nearest true box of that name."""
        truth = dict(self._truth)[Path(picture).name]
        return max((box.iou(Box(*one.box)) for one in truth if one.name == name), default=0)

    def box_f1(self, memory, change=lambda pixels, boxes: (pixels, boxes)):
        counts = Counter()
        for name, truth in self._truth:
            picture = read_picture(self._folder / "test" / name)
            pixels, boxes = change(picture.pixels, [Box(*one.box) for one in truth])
            moved = [replace(one, box=box) for one, box in zip(truth, boxes, strict=True)]
            found = [vars(detection) for detection in memory.find(pixels)]
            counts.update(self._scoring.count_image(moved, found))
        return self._scoring.summarise(counts)["box_f1"]
