import shutil

import pytest

pytestmark = pytest.mark.slow


def test_album_and_sidecars_are_made_beside_the_json_and_go_after_a_forget(taught, footage):
    (photos := taught.folder / "photos").mkdir()
    shutil.copy(footage / "shelf.png", photos)
    taught("index", photos)
    asked = "photos", "blue mug", "--link-to", "album", "--xmp", "--json"
    (line,) = taught(*asked).lines
    link, sidecar = taught.folder / "album/shelf.png", photos / "shelf.png.xmp"
    assert link.samefile(line["source"])
    assert "showtell/blue mug" in sidecar.read_text("utf-8")
    taught("forget", "blue mug", "--yes")
    assert taught(*asked).lines == []
    assert not link.is_symlink()
    assert not sidecar.exists()
    assert "no object called" in taught(*asked, status=1).err
