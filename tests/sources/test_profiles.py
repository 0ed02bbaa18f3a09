import numpy as np
import pytest
from PIL import Image, ImageCms

from showtell.sources.pictures import read_picture
from testbed.clips import card, is_card

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SWAPPED = SRGB.replace(b"rXYZ", b"swap").replace(b"bXYZ", b"rXYZ").replace(b"swap", b"bXYZ")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_picture_in_another_colour_space_reads_as_it_is_shown(tmp_path, suffix):
    Image.fromarray(card()[:, :, ::-1]).save(path := tmp_path / f"a.{suffix}", icc_profile=SWAPPED)
    assert is_card(read_picture(path).pixels)


@pytest.mark.parametrize("profile", [SRGB, b"not a profile", SWAPPED[:200]], ids=len)
def test_usual_or_broken_profile_changes_no_pixel(tmp_path, profile):
    Image.fromarray(card()).save(path := tmp_path / "a.png", icc_profile=profile)
    np.testing.assert_array_equal(read_picture(path).pixels, card())
