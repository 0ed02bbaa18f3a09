"""The time that `where` takes on a full history, and the room that its rows take.

python -m benchmarks.history
"""

import sys
import tempfile
import time
from pathlib import Path

import showtell
from benchmarks.command import measured
from showtell.store.history.bounds import MOST_ROWS
from testbed.memories import fill_history, log, save, shot, sighting

MOST_SECONDS = 0.3


def main():
    slowest = 0
    for sources in 3, MOST_ROWS:  # Cameras, and photos.
        with tempfile.TemporaryDirectory() as scratch:
            memory = showtell.Memory(Path(scratch, "memory.db"))
            save(memory.path, [shot("keys")])
            seen = sighting("keys", source="rtsp://***@192.168.1.20/live")
            log(memory, seen, place="hallway", zones={"table": (0, 0, 64, 48)})
            fill_history(memory.path, MOST_ROWS - 1, sources)
            start = time.perf_counter()
            memory.where("keys", limit=4)
            call = time.perf_counter() - start
            command = min(measured("where", "keys", "--memory", memory.path) for _ in range(5))
            print(
                f"{sources:,} sources: {memory.path.stat().st_size / 1e6:.0f} MB; the call takes "
                f"{1000 * call:.1f} ms, and the command {command.seconds:.2f} s"
            )
        slowest = max(slowest, command.seconds)
    return int(slowest > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
