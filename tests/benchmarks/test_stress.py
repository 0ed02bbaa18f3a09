"""Short runs of `make stress`, each in a process of its own, since they fork."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.stress.disk import can_mount

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs fork and tmpfs"),
]


def ordeal(name, folder, size):
    code = f"from benchmarks.stress.{name} import *; print(*run(Path({str(folder)!r}), {size}))"
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_change_killed_at_a_random_moment_is_whole_or_absent(tmp_path):
    assert "12 during a call" in ordeal("kills", tmp_path, 12)


def test_change_on_a_full_disk_is_made_whole_or_refused_with_advice(tmp_path):
    if not can_mount(tmp_path):
        pytest.skip("needs `unshare --map-root-user --mount`, to make a small disk")
    assert "4 were made whole" in ordeal("disk", tmp_path, 2**19).replace(",", " ")


def test_lesson_from_five_large_photos_fits_a_small_machine(tmp_path):
    assert "5 photos" in ordeal("photos", tmp_path, "[(5, False)]")
