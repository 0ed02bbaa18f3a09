"""The real program, and what a run of it costs (Linux)."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CAP_BYTES = 2 * 10**9

# It tells its own peak of memory, since the one that `wait4` gives includes its parent's.
_START = f"""
import atexit, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({CAP_BYTES}, {CAP_BYTES}))
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
"""
_TINY_ENGINE = f"""
sys.path.append({str(Path(__file__).parents[2])!r})
from benchmarks.stress.changes import use_tiny_engine
use_tiny_engine()
"""
_MAIN = "from showtell.cli import main; main()"


@dataclass(frozen=True)
class Run:
    status: int
    message: str
    cpu_seconds: float
    megabytes: float


def showtell(folder: Path, *words: str, tiny_engine: bool = False, **variables: str) -> Run:
    """In that folder and on its memory, with at most 2 GB of memory, by default on one thread."""
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    before = os.times()
    done = subprocess.run(
        [sys.executable, "-c", _START + _TINY_ENGINE * tiny_engine + _MAIN, *words],
        cwd=folder,
        env=os.environ | one_thread | {"SHOWTELL_MEMORY": str(folder / "memory.db")} | variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    seconds = sum(os.times()[2:4]) - sum(before[2:4])
    message, _, status = done.stderr.rpartition("Name:\t")
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", status)
    return Run(done.returncode, message, seconds, int(kilobytes) * 1024 / 1e6)
