"""What the main job costs: a five-second lesson, a first answer, and pictures of three sizes.

python -m benchmarks.everyday ../shared
"""

import sys
import tempfile
import time
from pathlib import Path

import showtell
from benchmarks.command import measured
from showtell.sources.pictures import read_picture
from showtell.vision.resize import resize

SIZES = (640, 480), (1280, 720), (1920, 1080), (4032, 3024)


def main(data):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "memory.db"
        pictures = sorted((data / "orbit/test").glob("same*.jpg"))[:3]
        for label, words in (
            ("a 640x480 lesson", ("teach", "bin", data / "orbit/teach/bin.mp4")),
            ("the first answer", ("find", pictures[0])),
        ):
            cost = measured(*words, "--memory", path)
            print(f"{label}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
        with showtell.Memory(path) as memory:
            memory.find(pictures[0])
            seconds = {}
            for size in SIZES:
                resized = [resize(read_picture(picture).pixels, *size) for picture in pictures]
                start = time.perf_counter()
                for pixels in resized:
                    memory.find(pixels)
                seconds[size] = each = (time.perf_counter() - start) / len(resized)
                print(f"{size[0]}x{size[1]}: {each:.2f} s, {each / seconds[SIZES[0]]:.1f} times")


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "data")
