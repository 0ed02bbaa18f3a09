"""What a thousand objects cost beside ten.

python -m benchmarks.scale ../shared build/scale

Five objects are those of the rooms trial. The others are oval scraps of other photographs. The
memories are kept in the folder, since teaching them takes most of the time.
"""

import argparse
import shutil
import time
from pathlib import Path

import cv2
import numpy as np

import showtell
from benchmarks.command import measured
from showtell.core.evidence import Shot, View
from showtell.sources.pictures import read_picture
from showtell.store.database import Database
from showtell.store.lessons import save_lesson
from showtell.vision.regions import box_round

COUNTS = 10, 1000
SIDE = 96


def scraps(folder, count):
    random = np.random.default_rng(0)
    photos = [read_picture(path).pixels for path in sorted(folder.glob("*.jpg"))]
    mask = cv2.ellipse(np.zeros((SIDE, SIDE), np.uint8), ((48, 48), (64, 52), 0), 1, -1) > 0
    for number in range(count):
        photo = photos[number % len(photos)]
        top, left = (random.integers(length - SIDE) for length in photo.shape[:2])
        frame = showtell.Frame.of(photo[top : top + SIDE, left : left + SIDE].copy())
        yield Shot(frame, (View(box_round(mask), mask, name=f"scrap {number}"),), (frame,))


def taught(data, path, count):
    if not path.exists():
        draft = path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        shots = scraps(data / "people", count - 5)
        save_lesson(Database(draft), shots, kind="import", source="scraps", engine="patches")
        showtell.Memory(draft).import_labels(data / "rooms/teach/boxes.json")
        draft.rename(path)
    return path


def figures(data, path):
    pictures = sorted((data / "rooms/test").glob("*.jpg"))
    first = measured("find", pictures[0], "--memory", path)
    with showtell.Memory(path) as memory:
        memory.find(pictures[0])
        start = time.perf_counter()
        found = [one for picture in pictures for one in memory.find(picture)]
        each = (time.perf_counter() - start) / len(pictures)
    copy = shutil.copy(path, path.with_suffix(".copy"))
    lesson = measured("teach", "apple", data / "wave/teach/apple.mp4", "--memory", copy)
    Path(copy).unlink()
    scraps_found = sum(one.name.startswith("scrap") for one in found)
    return {
        "a picture, s": each,
        "first answer, s": first.seconds,
        "one more lesson, s": lesson.seconds,
        "peak memory, MB": max(first.megabytes, lesson.megabytes),
        "file, MB": path.stat().st_size / 1e6,
        "finds of the five": len(found) - scraps_found,
        "finds of scraps": scraps_found,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("folder", type=Path)
    asked = parser.parse_args()
    data = asked.shared / "data"
    paths = [taught(data, asked.folder / f"{count}.db", count) for count in COUNTS]
    few, many = (figures(data, path) for path in paths)
    print(f"{'objects':<22}{COUNTS[0]:>9}{COUNTS[1]:>9}{'ratio':>9}")
    for name in few:
        ratio = f"{many[name] / few[name]:9.2f}" if few[name] else ""
        print(f"{name:<22}{few[name]:9.2f}{many[name]:9.2f}{ratio}")


if __name__ == "__main__":
    main()
