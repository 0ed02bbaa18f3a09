"""How format-2.db was made: ``python -m tests.store.make_format_2 FOLDER``.

The committed file is never made again. It stands for the histories that users already have.
"""

import sys
from dataclasses import replace
from pathlib import Path

from showtell import Memory
from showtell.store.database import Database
from testbed.colours import RIGHT
from testbed.memories import log, save, shot, sighting


def main(path):
    if path.exists():
        sys.exit(f"{path} exists already.")
    save(path, [shot("mug")])
    memory = Memory(path)
    memory.keep_history(1e6)
    moved = [sighting("mug", time, RIGHT) for time in (1, 2)]
    moved[1].detections[0] = replace(moved[1].detections[0], position=(0.1, 0, 2), size=(1, 2, 3))
    dropped = replace(sighting(None, 9), error="No picture.")
    gone = sighting(None, 3), sighting(None, 6)
    log(memory, sighting("mug"), *moved, *gone, dropped, place="hallway", zones={"shelf": RIGHT})
    Database(path).compact()


if __name__ == "__main__":
    main(Path(sys.argv[1], "format-2.db").absolute())
