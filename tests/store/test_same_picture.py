"""A correction meets the lesson of its photo, though the two are stored at different sizes."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from showtell import Box
from showtell.core.evidence import Role, Shot, View
from showtell.sources.footage import sample_footage
from showtell.sources.pictures import read_picture
from showtell.store.database import Database
from showtell.store.lessons import save_lesson

THING = Box(900, 600, 1500, 1200)


def photo(file, size, mark=False):
    """Hard edges and grain, which resampling treats worst."""
    random = np.random.default_rng(0)
    blocks = Image.fromarray(random.choice([20, 235], (50, 70, 3)).astype(np.uint8))
    grain = random.integers(-15, 15, (*size[::-1], 1), np.int16)
    picture = Image.fromarray((np.asarray(blocks.resize(size, 0)) + grain).astype(np.uint8))
    ImageDraw.Draw(picture).rectangle(THING, "red")
    if mark:
        ImageDraw.Draw(picture).rectangle((1100, 800, 1125, 825), "white")
    picture.save(file, **{"quality": 90} if file.suffix == ".jpg" else {})
    return file


@pytest.mark.parametrize(("suffix", "size"), [(".jpg", (4032, 3024)), (".bmp", (2999, 1501))])
def test_correction_overrules_its_own_photo_and_no_look_alike(memory, path, suffix, size):
    def save(frame, role, kind):
        shot = Shot(frame, (View(THING, role=role, name="mug"),))
        save_lesson(Database(path), [shot], kind=kind, source="", engine="patches")

    def overruled():
        return [view.overruled for view in memory.views("mug") if view.role == Role.IS]

    files = [photo(path.with_name(f"{mark}{suffix}"), size, mark) for mark in (False, True)]
    for moment in sample_footage(files).moments:
        save(moment.frame, Role.IS, "photos")
    save(read_picture(files[0].rename(files[0].with_stem("moved"))), Role.IS_NOT, "correction")
    assert overruled() == [True, False]
    memory.undo_correction()
    assert overruled() == [False, False]
