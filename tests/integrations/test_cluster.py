"""``find --ray`` on real clusters, each in a network namespace that has only loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from showtell import Memory
from testbed.clips import write_video
from testbed.colours import write_coco
from testbed.servers import require
from tests.finding.stage import RATE, box_at, film, scene

pytestmark = pytest.mark.slow

FIND = ["find", "archive", "--recursive", "--threshold", "0", "--json", "--memory", "memory.db"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ray")
    boxes = [("mug", box_at(40, 40), False), ("ball", box_at(200, 150), False)]
    labels = write_coco(folder / "labels", [(scene(("mug", 40, 40), ("ball", 200, 150)), boxes)])
    Memory(folder / "memory.db", engine="cooccurrence").import_labels(labels)
    (folder / "archive" / "clips").mkdir(parents=True)
    for n in range(8):
        frames = film(0.3, lambda t, n=n: scene(("mug", 20 * n + 100 * t, 90)))
        write_video(folder / f"archive/clips/{n}.mp4", [f.pixels for f in frames], rate=RATE)
    for n in range(18):
        Image.fromarray(scene(("ball", n, 9))[:64, :80]).save(folder / f"archive/photo{n}.png")
    (folder / "archive/clips/3.mp4").write_text("broken")
    return folder


@pytest.fixture(scope="module")
def alone(folder):
    done = subprocess.run([sys.executable, "-m", "showtell", *FIND], cwd=folder, stdout=-1)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, len(lines)) == (1, 7 * 6 + 1 + 18)
    assert lines[0]["detections"]
    return done.stdout.decode()


@pytest.fixture
def offline(folder):
    unshare = [require("unshare", "apt install util-linux"), "--map-root-user", "--net"]
    loopback = f'{require("ip", "apt install iproute2")} link set lo up && exec "$@"'
    if subprocess.run([*unshare, "true"]).returncode:
        advice = "This user may not make a network namespace. Run the test as root."
        pytest.fail(advice) if os.environ.get("CI") else pytest.skip(advice)

    def run(*words):
        command = [*unshare, "sh", "-c", loopback, "sh", sys.executable, *words]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)

    return run


def test_no_line_is_lost_or_doubled_when_a_worker_is_killed(folder, alone, offline):
    done = offline(Path(__file__).with_name("two_workers.py"), *FIND)
    assert (folder / "spread.jsonl").exists(), done.stderr
    assert (folder / "spread.jsonl").read_text() == alone, done.stderr
    assert done.returncode == 1
    assert "3.mp4" in done.stderr


def test_without_an_address_it_starts_a_cluster_of_its_own(alone, offline):
    done = offline("-m", "showtell", *FIND, "--ray")
    assert (done.stdout, done.returncode) == (alone, 1), done.stderr
    assert "Traceback" not in done.stderr
