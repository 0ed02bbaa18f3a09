"""SIGKILL at random moments of teach, import, correct and forget."""

import os
import random
import select
import shutil
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from benchmarks.stress.changes import KINDS, change, contents, fork, use_tiny_engine
from showtell import Memory
from testbed.colours import BLUE, RED, picture

_MOST_OBJECTS = 5


def run(folder: Path, kills: int = 200) -> Iterator[str]:
    """Each change is first made to a copy, which gives its length and its right outcome."""
    patch, rng = use_tiny_engine(), random.Random(0)
    path, copy = folder / "memory.db", folder / "copy.db"
    Memory(path).teach("mug", picture(RED))
    Memory(path).teach("ball", picture(BLUE))
    killed, outcomes, journals = Counter(dict.fromkeys(KINDS, 0)), Counter[str](), 0
    for number in count(1):
        if killed.total() == kills:
            break
        kind = min(killed, key=killed.__getitem__)
        while len(objects := Memory(path).objects()) > _MOST_OBJECTS:
            Memory(path).forget(objects[1].name)
        if len(objects) == 1:
            Memory(path).teach("ball", picture(BLUE))
        work, before = change(kind, number, path), contents(path)
        shutil.copy(path, copy)
        seconds, is_done = _attempt(work, copy, None)
        assert is_done
        after = contents(copy)

        _, is_acknowledged = _attempt(work, path, rng.uniform(0, 1.1 * seconds))
        journals += path.with_name("memory.db-journal").exists()
        now = contents(path)
        assert before != after and now in ([after] if is_acknowledged else [before, after])
        killed[kind] += not is_acknowledged
        outcomes["acknowledged" if is_acknowledged else "whole" if now == after else "absent"] += 1
    patch.undo()
    yield (
        f"{kills} during a call, {journals} of them inside a transaction: the change was whole in "
        f"{outcomes['whole']} and absent in {outcomes['absent']}"
    )
    yield f"{outcomes['acknowledged']} more just after a call returned: whole in all"


def _attempt(
    work: Callable[[Memory], object], path: Path, patience: float | None
) -> tuple[float, bool]:
    """How long the child lived, and whether the call had returned by then."""
    listening, telling = os.pipe()

    def work_and_tell() -> None:
        work(Memory(path))
        os.write(telling, b"!")
        time.sleep(600)  # Until it is killed.

    start, child = time.monotonic(), fork(work_and_tell)
    os.close(telling)
    select.select([listening], [], [], patience)
    os.kill(child, signal.SIGKILL)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1]), "The call failed by itself."
    with os.fdopen(listening, "rb") as pipe:
        return time.monotonic() - start, bool(pipe.read())
