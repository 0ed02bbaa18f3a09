"""How format-3.db was made: ``python -m tests.store.make_format_3 FOLDER``.

The committed file is never made again. It stands for the histories that users already have.
"""

import sys
import time
from pathlib import Path

import pytest

from showtell import Areas, Memory
from showtell.store.database import Database
from testbed.colours import RIGHT, install_engine
from testbed.memories import log, save, shot, sighting


def main(path):
    if path.exists():
        sys.exit(f"{path} exists already.")
    save(path, [shot("mug")])
    memory, patch, true = Memory(path), pytest.MonkeyPatch(), time.time
    install_engine(patch)
    memory.keep_history(1e6)
    memory.set_areas("hallway", Areas((64, 48), {"shelf": RIGHT}, [(0, 0, 4, 4)]))
    carried = [sighting("mug", step / 2, RIGHT.moved(-4 * step, 0)) for step in (0, 1)]
    log(memory, *carried, place="hallway", zones={"shelf": RIGHT})
    patch.setattr(time, "time", lambda: true() - 600)
    log(memory, sighting("mug", source="porch", seed=1))
    memory.deny(memory.where("mug")[0].id)
    Database(path).compact()


if __name__ == "__main__":
    main(Path(sys.argv[1], "format-3.db").absolute())
