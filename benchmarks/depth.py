"""How far each thing's place in the room wanders, as a depth camera is walked round it.

python -m benchmarks.depth ../shared [--memory FILE]

Every find of a thing counts, with or without the right box. The camera's poses come with the data.
"""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import showtell
from benchmarks.trial import Trial

MOST_METRES = 0.06


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--memory", type=Path, help="keep the taught memory here, for reuse")
    options = parser.parse_args()
    data = options.shared / "data"
    cameras = json.loads((data / "depth/cameras.json").read_text())
    intrinsics = [cameras[key] for key in ("fx", "fy", "cx", "cy")]
    finds = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as scratch,
        showtell.Memory(options.memory or Path(scratch, "rooms.db")) as memory,
    ):
        if not memory.objects():
            Trial(options.shared, "rooms").teach(memory)
        for name, pose in cameras["camera_to_world"].items():
            depth = (data / "depth" / name).with_suffix(".png")
            for found in memory.find(
                data / "rooms/test" / name, depth=depth, intrinsics=intrinsics
            ):
                finds[found.name].append(found.position and (pose @ np.r_[found.position, 1])[:3])
        names = [known.name for known in memory.objects()]
    print(f"{'':<14}{'finds':>6}{'located':>9}{'median cm':>11}{'worst cm':>10}")
    medians = []
    for name in names:
        places = np.array([place for place in finds[name] if place is not None])
        offsets = [np.inf]  # A thing that is located once cannot be said to stay put.
        if len(places) > 2:
            offsets = np.linalg.norm(places - np.median(places, axis=0), axis=1)
        medians.append(np.median(offsets))
        figures = f"{100 * medians[-1]:11.1f}{100 * max(offsets):10.1f}"
        print(f"{name:<14}{len(finds[name]):6}{len(places):9}{figures}")
    return int(max(medians) > MOST_METRES)


if __name__ == "__main__":
    sys.exit(main())
