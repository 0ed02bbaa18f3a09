"""python -m benchmarks.stress [ORDEAL ...]. A broken promise ends it with an AssertionError."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.stress import disk, growth, kills, limits, photos, sharing

ORDEALS = {
    each.__name__.rpartition(".")[2]: each
    for each in (kills, disk, sharing, limits, growth, photos)
}

if __name__ == "__main__":
    for name in sys.argv[1:] or ORDEALS:
        with TemporaryDirectory(prefix="showtell-stress-") as folder:
            for line in ORDEALS[name].run(Path(folder)):
                print(f"{name}: {line}", flush=True)
