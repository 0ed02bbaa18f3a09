"""Changes to a memory, and all that it holds. The tiny engine keeps each one cheap."""

import os
import shutil
import traceback
from collections.abc import Callable
from pathlib import Path

import pytest

from showtell import Memory
from showtell.store.database import Database
from showtell.store.snapshot import take_snapshot
from testbed.colours import BLUE, LEFT, RED, RIGHT, install_engine, picture, write_coco
from testbed.memories import sql, stored_shots

KINDS = "teach", "import", "correct", "forget"


def use_tiny_engine() -> pytest.MonkeyPatch:
    install_engine(patch := pytest.MonkeyPatch())
    return patch


def change(kind: str, number: int, path: Path) -> Callable[[Memory], object]:
    """One that can be made to that memory, which must know "mug"."""
    if kind == "teach":
        frames = [picture(RED, seed=100 * number + n) for n in range(20)]
        return lambda memory: memory.teach(f"taught {number}", frames)
    if kind == "import":
        boxes = [(f"left {number}", LEFT, False), (f"right {number}", RIGHT, False)]
        pictures = [(picture(RED, BLUE, 100 * number + n), boxes) for n in range(6)]
        shutil.rmtree(folder := path.with_name("labels"), ignore_errors=True)
        labels = write_coco(folder, pictures)
        return lambda memory: memory.import_labels(labels)
    if kind == "correct":
        wrong = picture(RED, BLUE, 100 * number)
        return lambda memory: memory.correct(wrong, box=RIGHT, is_=f"corrected {number}")
    oldest = Memory(path).objects()[1].name
    return lambda memory: memory.forget(oldest)


def contents(path: Path) -> object:
    """Names, lessons, views and pictures, once the file has passed every check."""
    memory = Memory(path)
    objects = memory.objects()
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
    assert sql(path, "PRAGMA foreign_key_check") == []
    stored_shots(path)  # Compares each picture with its hash.
    assert memory.find(picture(RED))
    views = [memory.views(one.name) for one in objects]
    return objects, views, take_snapshot(Database(path)).whole.fingerprint


def fork(work: Callable[[], object]) -> int:
    """The child's status is 0 if the work returns."""
    if child := os.fork():
        return child
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
