"""A thumbnail is never searched in its picture's place."""

import numpy as np
import pytest
import tifffile

from showtell.core.errors import InputError
from showtell.sources.folders import source_parts
from testbed.clips import card, frames_of, is_card, write_photo

THUMBNAIL, MOSAIC = card(24, 16), np.zeros((64, 96), np.uint16)


def write_tiff(path, *pages, **settings):
    with tifffile.TiffWriter(path, **settings) as file:
        for pixels, tags in pages:
            file.write(pixels, metadata=None, **tags)
    return path


@pytest.mark.parametrize("name", ["a.dng", "a.NEF", "a.arw", "a.tif", "a.jpg"])
@pytest.mark.parametrize("flag", [0, 1])
def test_raw_file_is_refused_under_any_name(tmp_path, name, flag):
    preview = THUMBNAIL, {"subfiletype": flag, "subifds": 1}
    with pytest.raises(InputError, match=f"{name}: it is a camera's RAW file"):
        frames_of(write_tiff(tmp_path / name, preview, (MOSAIC, {"photometric": "cfa"})))


def test_canons_raw_file_is_not_played_as_the_video_that_it_resembles(tmp_path):
    (tmp_path / "a.CR3").write_bytes(b"\0\0\0\x18ftypcrx \0\0\0\1crx isom")
    with pytest.raises(InputError, match="RAW file"):
        frames_of(tmp_path / "a.CR3")


@pytest.mark.parametrize("settings", [{}, {"byteorder": ">"}, {"bigtiff": True}])
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_tiff_that_starts_with_a_thumbnail_gives_the_full_picture(tmp_path, settings, compression):
    pages = (THUMBNAIL, {"subfiletype": 1}), (card(), {"compression": compression})
    [frame] = frames_of(write_tiff(tmp_path / "a.tif", *pages, **settings))
    assert frame.size == (96, 64)
    assert is_card(frame.pixels)


@pytest.mark.parametrize("settings", [{}, {"bigtiff": True}])
def test_tiff_with_smaller_copies_inside_gives_the_full_picture(tmp_path, settings):
    pages = (card(), {"subifds": 1}), (THUMBNAIL, {"subfiletype": 1})
    [frame] = frames_of(write_tiff(tmp_path / "a.tif", *pages, **settings))
    assert is_card(frame.pixels) and frame.size == (96, 64)


@pytest.mark.parametrize("flag", [0, 1])
def test_tiff_whose_picture_lies_under_its_thumbnail_is_refused(tmp_path, flag):
    pages = (THUMBNAIL, {"subfiletype": flag, "subifds": 1}), (card(), {})
    with pytest.raises(InputError, match="only its thumbnail"):
        frames_of(write_tiff(tmp_path / "a.tif", *pages))


def test_raw_files_in_a_folder_are_passed_over_and_named_if_nothing_is_left(tmp_path):
    write_tiff(tmp_path / "a.dng", (THUMBNAIL, {}))
    for read in frames_of, source_parts:
        with pytest.raises(InputError, match="RAW files are not read"):
            read(tmp_path)
    write_photo(tmp_path / "a.jpg", card())
    assert len(frames_of(tmp_path)) == 1
