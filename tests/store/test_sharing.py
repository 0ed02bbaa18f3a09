"""Several threads and processes on one memory, and processes that die."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from showtell import Memory
from testbed.colours import BLUE, picture
from testbed.memories import locked, save, shot, sql, stored_shots

PRELUDE = """
import sys, pytest, showtell
from pathlib import Path
from testbed.colours import *
from testbed.memories import *
install_engine(pytest.MonkeyPatch())
path = Path(sys.argv[1])
memory = showtell.Memory(path)
"""

TEACH_AND_FIND = """
print("ready", flush=True)
input()
for seed in range(4):
    memory.teach(sys.argv[2], picture(RED, seed=seed))
    assert memory.find(picture(RED))
    memory.teach("scrap " + sys.argv[2], picture(BLUE, seed=seed))
    memory.forget("scrap " + sys.argv[2])
"""

# Enough noise to overflow SQLite's page cache, so that the file is half written at the pause.
PAUSE_BEFORE_COMMIT = """
from showtell.store import lessons
def pause(*_):
    print("ready", flush=True)
    input()
lessons._count_views = pause
noise = np.random.default_rng(0).integers(0, 256, (8, 480, 640, 3), np.uint8)
save(path, [Shot(Frame.of(pixels), (View(LEFT, name="static"),)) for pixels in noise])
"""

PAGE_COUNT_OFFSET = 28

TRY_TO_WRITE = (
    "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"
)


def start(script, *arguments):
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + script, *map(str, arguments)],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_four_processes_teach_find_and_forget_at_once_and_lose_nothing(path):
    workers = [start(TEACH_AND_FIND, path, name) for name in "abcd"]
    assert [worker.stdout.readline() for worker in workers] == ["ready\n"] * 4
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda worker: worker.communicate("\n")[0], workers))
    assert outputs == [""] * 4
    assert {info.name: info.lessons for info in Memory(path).objects()} == dict.fromkeys("abcd", 4)
    assert sql(path, "PRAGMA foreign_key_check") == []


def test_threads_share_one_memory(memory):
    def teach_and_find(number):
        colour = (60 * number, 250, 0)
        memory.teach(str(number), picture(colour))
        return memory.find(picture(colour))[0].name

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(teach_and_find, range(4))) == list("0123")


@pytest.mark.parametrize("earlier", [[], ["mug"]])
def test_killed_lesson_is_absent_and_earlier_ones_are_whole(path, earlier):
    for name in earlier:
        save(path, [shot(name)])
    with start(PAUSE_BEFORE_COMMIT, path) as worker:
        assert worker.stdout.readline() == "ready\n"
        assert path.stat().st_size > 1_000_000
        worker.kill()
    with path.open("r+b") as file:  # A commit writes the new page count before the last pages.
        file.seek(PAGE_COUNT_OFFSET)
        file.write((100_000).to_bytes(4, "big"))
    assert [info.name for info in Memory(path).objects()] == earlier
    save(path, [shot("ball", BLUE)])
    assert len(stored_shots(path)) == len(earlier) + 1
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
    assert list(path.parent.iterdir()) == [path]


def test_reading_does_not_drop_the_lock_of_a_thread_that_is_writing(path):
    save(path, [shot("mug")])
    with locked(path, "IMMEDIATE"):
        Memory(path).objects()
        other = subprocess.run([sys.executable, "-c", TRY_TO_WRITE, path], capture_output=True)
    assert b"database is locked" in other.stderr
