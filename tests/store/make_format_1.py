"""How format-1.db and format-1.jpg were made: ``python -m tests.store.make_format_1 FOLDER``.

The committed pair is never made again. It stands for the memories that users already have.
"""

import sys
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from showtell import Box
from showtell.core.evidence import Role, Shot, View
from showtell.demo import backdrops
from showtell.demo.scenes import Scene, shelf, write_clip
from showtell.demo.solids import Pose
from showtell.demo.things import CACTUS, CAN, DUCK, MUG
from showtell.sources.footage import sample_footage
from showtell.store.database import Database
from showtell.store.lessons import save_lesson
from showtell.vision.resize import shrink


def swung(backdrop, thing, index):
    """Frame `index` of 40 in which the thing swings from side to side and turns."""
    swing = np.sin(2 * np.pi * index / 40)
    pose = Pose(-50 * swing, 14, 8 * swing)
    return Scene(backdrop).place(thing, 320 + 130 * swing, 250, 220, pose)


def true_view(thing, name, index):
    """The thing is wherever the backdrop does not show through."""
    dark, light = (swung(np.full((480, 640, 3), v, np.uint8), thing, index) for v in (0, 255))
    mask = (light.pixels.astype(int) - dark.pixels).max(axis=2) < 100
    return View(Box(*dark.boxes[0][1]), mask, name=name)


def small_shots(thing, name, picks):
    """A few moments of a rendered clip, shrunk to keep the file tiny."""
    room = backdrops.study()
    clip = write_clip(Path(f"{thing.name}.mp4"), (swung(room, thing, i) for i in range(40)))
    moments = sample_footage(clip).moments
    return [
        Shot(
            replace(shrink(moment.frame, 288), source=clip.name),
            (true_view(thing, name, moment.frame.index),),
            tuple(shrink(neighbour, 40) for neighbour in moment.following),
        )
        for moment in (moments[pick] for pick in picks)
    ]


def main(folder):
    database = Database(folder / "format-1.db")
    if database.path.exists():
        sys.exit(f"{database.path} exists already.")
    with TemporaryDirectory() as scratch, chdir(scratch):
        mug = small_shots(MUG, "mug", (0, 4, 11))
        duck = small_shots(DUCK, "caneton doré 🦆", (0, 10))
        can = small_shots(CAN, "thing-1", (0,))
        (cactus,) = small_shots(CACTUS, "mug", (0,))
    not_mug = View(cactus.views[0].box, None, Role.IS_NOT, "mug")
    corner = View(Box(0, 0, 80, 60), None, Role.IGNORE, "crowd")
    correction = Shot(cactus.frame, (not_mug, corner))

    for kind, shots, named in (
        ("wave", mug[:2], True),
        ("wave", duck, True),
        ("wave", mug[2:], True),
        ("discovery", can, False),
        ("correction", [correction], True),
    ):
        source = shots[0].frame.source
        save_lesson(database, shots, kind=kind, source=source, engine="patches", named=named)
    database.compact()

    scene = shelf()
    Image.fromarray(scene.pixels).save(folder / "format-1.jpg", quality=80)
    print(scene.boxes)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
