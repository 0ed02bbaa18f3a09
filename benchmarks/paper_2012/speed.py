"""Time and memory of the weight-free engines: python -m benchmarks.paper_2012.speed SHARED.

Wall-clock figures need a quiet machine; CPU time is given beside them. Not for Windows.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import showtell
from showtell.sources.pictures import read_picture
from showtell.vision.resize import resize

ENGINES = ("cooccurrence", "jointboost")


def timed(work: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def teach(path: Path, trial: Path) -> None:
    with showtell.Memory(path, engine=ENGINES[0]) as memory:
        clips = sorted(trial.glob("teach/*.mp4"))
        wall, cpu = np.median([timed(partial(memory.teach, c.stem, c)) for c in clips], axis=0)
    print(f"teach, median of {len(clips)} clips: {wall:.1f} s (CPU {cpu:.1f}), {peak()}")


def learn_and_find(path: Path, trial: Path, engine: str) -> None:
    """The engine that taught is ready from its cache; the other learns from the stored frames."""
    with showtell.Memory(path) as memory:
        wall, cpu = timed(partial(memory.set_engine, engine))
        print(f"{engine}: ready in {wall:.1f} s (CPU {cpu:.1f})")
        frames = [
            resize(read_picture(p).pixels, 320, 240) for p in sorted(trial.glob("test/*.jpg"))
        ]
        times = 1000 * np.array([timed(partial(memory.find, frame)) for frame in frames])
    (wall, cpu), slow = np.median(times, axis=0), np.quantile(times[:, 0], 0.95)
    print(f"{engine}: 320x240 in {wall:.0f} ms (CPU {cpu:.0f}), 95% within {slow:.0f} ms, {peak()}")


def peak() -> str:
    per_megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / per_megabyte:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    trial = parser.parse_args().shared / "data" / "wave"
    # A process for each step, so that each has its own peak of memory.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as pool,
    ):
        path = Path(folder) / "memory.db"
        pool.submit(teach, path, trial).result()
        for engine in ENGINES:
            pool.submit(learn_and_find, path, trial, engine).result()


if __name__ == "__main__":
    main()
