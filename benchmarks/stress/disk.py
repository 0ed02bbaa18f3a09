"""A disk that is really full: a small tmpfs, in a mount namespace of our own (Linux)."""

import logging
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks.stress.changes import KINDS, change, contents, use_tiny_engine
from showtell import Memory, StoreError
from testbed.colours import BLUE, RED, picture
from testbed.memories import delete_caches, sql

_MOUNT = 'mount -t tmpfs -o size=2m tmpfs "$0" && exec "$@"'


def can_mount(folder: Path) -> bool:
    return bool(shutil.which("unshare")) and not _on_small_disk(folder, "true").returncode


def run(folder: Path, step: int = 4096) -> Iterator[str]:
    (disk := folder / "disk").mkdir()
    if not can_mount(disk):
        yield "not run, since `unshare --map-root-user --mount` is not allowed here"
        return
    done = _on_small_disk(disk, sys.executable, "-m", __name__, str(disk), str(step))
    assert not done.returncode, done.stderr
    yield done.stdout.strip()


def _on_small_disk(disk: Path, *command: str) -> subprocess.CompletedProcess[str]:
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", _MOUNT, disk, *command]
    return subprocess.run(words, cwd=Path(__file__).parents[2], capture_output=True, text=True)


def _fill(disk: Path, step: int) -> None:
    """Each change with no room, then with a step more each time, until nothing is left undone."""
    use_tiny_engine()
    logging.disable()
    original, copy, path = disk.parent / "original.db", disk.parent / "copy.db", disk / "memory.db"
    for name, colour in ("mug", RED), ("ball", BLUE):
        Memory(original).teach(name, [picture(colour, seed=n) for n in range(8)])
    delete_caches(original)
    outcomes = Counter[str]()
    for kind in KINDS:
        work = change(kind, 1, original)
        before = contents(Path(shutil.copy(original, copy)))
        work(Memory(copy))
        after = contents(copy)
        for room in count(0, step):
            for file in disk.iterdir():
                shutil.rmtree(file) if file.is_dir() else file.unlink()
            shutil.copy(original, path)
            status = os.statvfs(disk)
            (disk / "ballast").write_bytes(bytes(status.f_bavail * status.f_frsize - room))
            try:
                work(Memory(path))
            except StoreError as error:
                assert "free space" in str(error), error
                expected = before
            else:
                expected = after
            outcomes["made" if expected is after else "refused"] += 1
            assert contents(path) == expected
            unscrubbed = sql(path, "SELECT * FROM settings WHERE name = 'unscrubbed'")
            if expected is after and not unscrubbed and os.statvfs(disk).f_bavail > 8:
                break
    print(
        f"{outcomes.total()} changes with too little or just enough room: {outcomes['made']} were "
        f"made whole, {outcomes['refused']} were refused and changed nothing; find always worked"
    )


if __name__ == "__main__":
    _fill(Path(sys.argv[1]), int(sys.argv[2]))
