"""Four processes on one memory, from before it exists."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.stress.changes import contents, fork, use_tiny_engine
from showtell import Memory
from testbed.colours import BLUE, RED, picture

_PROCESSES, _LESSONS = 4, 25


def run(folder: Path) -> Iterator[str]:
    patch, path = use_tiny_engine(), folder / "memory.db"

    def work(number: int) -> None:
        memory = Memory(path)
        for lesson in range(_LESSONS):
            memory.teach(str(number), picture(RED, seed=_LESSONS * number + lesson))
            assert memory.find(picture(RED))
            memory.teach(f"scrap {number}", picture(BLUE, seed=lesson))
            memory.forget(f"scrap {number}")

    children = [fork(partial(work, number)) for number in range(_PROCESSES)]
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * _PROCESSES
    contents(path)
    lessons = [one.lessons for one in Memory(path).objects()]
    assert lessons == [_LESSONS] * _PROCESSES
    patch.undo()
    yield f"{_PROCESSES} processes taught, found and forgot: no error, {sum(lessons)} lessons kept"
