"""`index` and `photos`, with the real engine."""

import shutil
import time

import pytest
from PIL import Image

from showtell import Memory
from showtell.demo.things import MUG

pytestmark = pytest.mark.slow


def test_killed_index_goes_on_and_photos_prints_the_lines_of_find(taught, footage):
    (folder := taught.folder / "photos").mkdir()
    shutil.copy(footage / "shelf.png", folder)
    Image.open(footage / "shelf.png").convert("L").save(folder / "grey.png")
    for number in range(12):
        Image.open(footage / "empty.png").resize((320 + number, 240)).save(folder / f"{number}.jpg")
    (folder / "zz.jpg").write_text("no picture")
    library = Memory(taught.memory).library
    with taught.start("index", folder, "--threads", 1) as process:
        while process.poll() is None and not (kept := len(library.listing())):
            time.sleep(0.02)
        process.kill()
    *errors, counts = taught("index", folder, "--json", "--threads", 1, status=1).lines
    assert [line["source"] for line in errors] == [str(folder / "zz.jpg")]
    assert counts["photos"] == 14 >= counts["read"] + kept

    for number in range(2, 12):
        (folder / f"{number}.jpg").unlink()
    assert "10 removed" in taught("index").out
    found = taught("find", folder, "--only", MUG.name, "--json", status=1).lines
    listed = taught("photos", MUG.name, "--json").lines
    assert listed
    assert sorted(listed, key=str) == sorted((one for one in found if one["detections"]), key=str)
    assert taught("photos", MUG.name, "--paths").out.split("\n")[:-1] == [
        line["source"] for line in listed
    ]
