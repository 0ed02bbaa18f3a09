"""A usual job, and one ten times its size. Neither time nor memory may grow more than tenfold."""

import shutil
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.stress.program import showtell
from showtell import Box
from showtell.demo import scenes
from showtell.demo.things import MUG
from testbed.colours import LEFT, RED, picture, write_coco

_FRAMES, _PICTURES, _THUMBNAILS, _MEGAPIXELS = 60, 5, 500, 4
_JOBS = {
    f"teach, a clip of {_FRAMES} frames": "teach again clip.mp4",
    f"find --save, a clip of {_FRAMES} frames": "find clip.mp4 --save found.mp4",
    f"discover, a clip of {_FRAMES} frames": "discover clip.mp4",
    f"find, a folder of {_PICTURES} pictures": "find photos",
    f"import, {_PICTURES} pictures": "import photos",
    f"import, {_THUMBNAILS} thumbnails, tiny engine": "import thumbnails",
    f"teach, a photo of {_MEGAPIXELS} megapixels": "teach again photo.jpg",
    f"find --save, a photo of {_MEGAPIXELS} megapixels": "find photo.jpg --save found.jpg",
}


def run(folder: Path) -> Iterator[str]:
    wave = list(scenes.wave(MUG))
    scenes.write_clip(folder / "wave.mp4", wave)
    assert showtell(folder, "teach", MUG.name, "wave.mp4").status == 0
    for times in 1, 10:
        _make_inputs(folder / str(times), times, wave)
    for what, command in _JOBS.items():
        runs, is_tiny = [], "tiny" in what
        for own in folder / "1", folder / "10":
            (own / "memory.db").unlink(missing_ok=True)
            if not is_tiny:
                shutil.copy(folder / "memory.db", own)
            runs.append(showtell(own, *command.split(), tiny_engine=is_tiny))
        usual, large = runs
        assert usual.status == large.status == 0, (what, runs)
        time, memory = large.cpu_seconds / usual.cpu_seconds, large.megabytes / usual.megabytes
        yield (
            f"{what}: {usual.cpu_seconds:.1f} CPU s and {usual.megabytes:.0f} MB; at ten times "
            f"the size, {time:.1f} and {memory:.1f} times that"
        )
        assert max(time, memory) <= 10


def _make_inputs(folder: Path, times: int, wave: list[scenes.Scene]) -> None:
    folder.mkdir()
    scenes.write_clip(folder / "clip.mp4", islice(cycle(wave), _FRAMES * times))
    shelf = scenes.shelf()
    # No two are the same, or the memory would store and study only one.
    photos = [
        (
            np.roll(shelf.pixels, n, axis=1),
            [(name, Box(x0 + n, y0, x1 + n, y1), False) for name, (x0, y0, x1, y1) in shelf.boxes],
        )
        for n in range(_PICTURES * times)
    ]
    write_coco(folder / "photos", photos)
    thumbnails = [
        (picture(RED, seed=n), [(f"thing {n % 20}", LEFT, False)])
        for n in range(_THUMBNAILS * times)
    ]
    write_coco(folder / "thumbnails", thumbnails)
    width = round((_MEGAPIXELS * times * 1e6 * 4 / 3) ** 0.5)
    Image.fromarray(wave[0].pixels).resize((width, width * 3 // 4)).save(folder / "photo.jpg")
