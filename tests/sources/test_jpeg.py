"""A JPEG is read if all its pixels are there, however it ends, and refused if they are not."""

import io

import numpy as np
import pytest
from PIL import Image

from showtell.core.errors import InputError
from showtell.sources.pictures import read_picture
from testbed.clips import card, is_card, noise, write_photo

END = b"\xff\xd9"
ENCODINGS = {
    "baseline": {},
    "optimised": {"optimize": True},
    "progressive": {"progressive": True},
    "restarts": {"restart_marker_rows": 1},
    "grey": {"mode": "L"},
    "cmyk": {"mode": "CMYK"},
}


def encoded(pixels, mode="RGB", **settings):
    Image.fromarray(pixels).convert(mode).save(file := io.BytesIO(), "JPEG", **settings)
    return file.getvalue()


TRAILERS = {
    "nothing": b"",
    "marker": END,
    "samsung": b"\0\0\x01\n\x0e\0\0\0Image_UTC_Data" + noise(1)[0].tobytes() + b"SEFH\0\0SEFT",
    "video": END + b"\0\0\0 ftypisom" + noise(1)[0].tobytes(),
    "second picture": encoded(card()),
    "fill": b"\5\xff\xff\x9b\xdc",
    "zeros": bytes(50_000),
    "erased flash": b"\xff" * 50_000,
}
each_encoding = pytest.mark.parametrize("settings", ENCODINGS.values(), ids=ENCODINGS)
each_trailer = pytest.mark.parametrize("trailer", TRAILERS.values(), ids=TRAILERS)


def read(folder, data):
    (folder / "a.jpg").write_bytes(data)
    return read_picture(folder / "a.jpg").pixels


@each_encoding
@each_trailer
@pytest.mark.parametrize("pixels", [noise(1)[0], card(), np.full((64, 96, 3), 128, np.uint8)])
def test_jpeg_with_every_pixel_is_read_whatever_trails_it(tmp_path, pixels, settings, trailer):
    whole = encoded(pixels, **settings)
    expected = np.asarray(Image.open(io.BytesIO(whole)).convert("RGB"))
    assert np.array_equal(read(tmp_path, whole.removesuffix(END) + trailer), expected)


@each_encoding
@each_trailer
@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_cut_off_jpeg_is_refused_whatever_trails_it(tmp_path, settings, trailer, share):
    whole = encoded(noise(1, 320, 240)[0], **settings)
    if "progressive" in settings and trailer.startswith(END):
        share = 0.01  # Once closed after its first pass, it is a whole picture of less detail.
    with pytest.raises(InputError, match=r"a\.jpg: it is cut off"):
        read(tmp_path, whole[: int(share * len(whole))] + trailer)


@pytest.mark.parametrize(
    ("encoding", "marker"), [("progressive", b"\xff\xc4"), ("restarts", b"\xff\xd2")]
)
def test_jpeg_cut_neatly_between_its_parts_is_refused(tmp_path, encoding, marker):
    whole = encoded(noise(1)[0], **ENCODINGS[encoding])
    with pytest.raises(InputError, match="cut off"):
        read(tmp_path, whole[: whole.rindex(marker)])


def test_panorama_without_its_end_marker_is_still_turned_and_reduced(tmp_path):
    path = write_photo(tmp_path / "a.jpg", card(9000, 200), 6)
    path.write_bytes(path.read_bytes().removesuffix(END) + TRAILERS["samsung"])
    frame = read_picture(path)
    assert frame.size == (9000, 200)
    assert is_card(frame.pixels)
