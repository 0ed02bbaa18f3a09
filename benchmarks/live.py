"""What a frame of video costs beside decoding it, and the memory that an hour takes.

python -m benchmarks.live ../shared [--minutes 60]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import av

import showtell
from showtell.sources.opener import open_source

RATE = 15
"""Of the long clip, as of a security camera."""
MOVING_SECONDS = 2
"""Of each of its minutes."""


def milliseconds_each(items):
    """Wall and CPU time an item, less the first, which pays for starting up."""
    items = iter(items)
    next(items)
    wall, cpu = time.perf_counter(), time.process_time()
    count = sum(1 for _ in items)
    return (time.perf_counter() - wall) / count * 1e3, (time.process_time() - cpu) / count * 1e3


def decoded(path):
    with open_source(path) as frames:
        yield from frames


def write_clip(path, pictures):
    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", RATE, {"preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        for picture in pictures:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        video.mux(stream.encode())
    return path


def print_costs(memory, walk, still):
    print(f"{'ms a frame':<34}{'wall':>8}{'CPU':>8}{'CPU / decoding':>16}")
    for label, clip, options, most in (
        ("moving camera", walk, {}, None),
        ("still scene", still, {}, None),
        ("moving camera, --every-frame", walk, {"every_frame": True}, 11),
    ):
        bare = milliseconds_each(decoded(clip))
        full = milliseconds_each(islice(memory.watch(clip, **options), most))
        print(f"{label:<34}{full[0]:8.1f}{full[1]:8.1f}{full[1] / bare[1]:16.1f}")
        print(f"{'  decoding alone':<34}{bare[0]:8.1f}{bare[1]:8.1f}", flush=True)


def print_memory(memory, clip):
    """Of the real command, so that printing is counted too. It reads Linux's /proc."""
    command = [sys.executable, "-m", "showtell", "find", clip, "--json", "--memory", memory.path]
    megabytes = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE) as find:
        for line in find.stdout:
            minute, frame = divmod(json.loads(line)["frame"], 60 * RATE)
            if frame == 30 * RATE:
                pages = int(Path(f"/proc/{find.pid}/statm").read_text().split()[1])
                megabytes[minute + 1] = pages * resource.getpagesize() / 1e6
    if find.returncode:
        sys.exit(find.returncode)
    last = max(megabytes)
    for minute in sorted({*range(10, last, 10), 1, last}):
        print(f"memory in minute {minute:2}: {megabytes[minute]:4.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--minutes", type=int, default=60)
    asked = parser.parse_args()
    walk = asked.shared / "data/tabletop/video.mp4"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        memory = showtell.Memory(folder / "memory.db")
        memory.import_labels(asked.shared / "data/rooms/teach/boxes.json")
        moving = [frame.pixels for frame in islice(decoded(walk), MOVING_SECONDS * RATE)]
        print_costs(memory, walk, write_clip(folder / "still.mp4", moving[:1] * 20 * RATE))

        # Raw H.264 can be joined end to end.
        still = moving[-1:] * (60 - MOVING_SECONDS) * RATE
        minute = write_clip(folder / "minute.h264", moving + still)
        (folder / "long.h264").write_bytes(minute.read_bytes() * asked.minutes)
        print_memory(memory, folder / "long.h264")


if __name__ == "__main__":
    main()
