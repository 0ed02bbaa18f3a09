"""The memory that a lesson from a phone's photos takes, on two cores."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE
from PIL import Image

from benchmarks.stress.program import showtell
from showtell.demo import scenes
from showtell.demo.things import MUG
from showtell.models.backbone import load_backbone
from showtell.models.sam import load_sam

MOST_MEGABYTES = 900
_SIZE = 3000, 3000
"""Nine megapixels. A square is the shape that loses least by being scaled down."""
_LESSONS = (5, False), (16, False), (200, False), (5, True), (200, True)
"""How many photos, and whether it is the first lesson ever, which also converts the networks."""


def run(folder: Path, lessons: Sequence[tuple[int, bool]] = _LESSONS) -> Iterator[str]:
    load_backbone(), load_backbone(adapted=True), load_sam()
    for count, is_first in lessons:
        own = folder / f"{count}-{is_first}"
        _write_photos(own / "photos", count)
        # The hub's cache stays where it is, since its default follows XDG_CACHE_HOME too.
        cold = {"XDG_CACHE_HOME": str(own), "HF_HUB_CACHE": HF_HUB_CACHE} if is_first else {}
        done = showtell(own, "teach", MUG.name, "photos", OMP_NUM_THREADS="2", **cold)
        assert done.status == 0, done
        yield f"{count} photos{', first lesson' * is_first}: {done.megabytes:.0f} MB"
        assert done.megabytes < MOST_MEGABYTES, done


def _write_photos(folder: Path, count: int) -> None:
    folder.mkdir(parents=True)
    poses = list(scenes.wave(MUG, min(count, 20)))
    for number, scene in enumerate(poses):
        square = Image.fromarray(scene.pixels[:, 80:560])
        square.resize(_SIZE, Image.Resampling.BILINEAR).save(folder / f"{number}.jpg")
    for number in range(len(poses), count):
        (folder / f"{number}.jpg").hardlink_to(folder / f"{number % len(poses)}.jpg")
