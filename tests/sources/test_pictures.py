import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from showtell.core.errors import InputError
from showtell.sources.pictures import read_picture
from testbed.clips import card, cut, is_card, noise, write_photo, write_png_header

pillow_heif.register_heif_opener()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".heic", ".avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photo_is_turned_upright_exactly_once(tmp_path, suffix, orientation):
    frame = read_picture(write_photo(tmp_path / f"a{suffix}", card(), orientation))
    assert frame.size == (96, 64)
    assert frame.pixels.shape == (64, 96, 3)
    assert is_card(frame.pixels)


def test_opened_pillow_image_is_turned_upright_and_left_as_it_was(tmp_path):
    with Image.open(write_photo(tmp_path / "a.jpg", card(), 6)) as image:
        assert is_card(read_picture(image).pixels)
        assert image.size == (64, 96)


@pytest.mark.filterwarnings("error")
def test_broken_exif_does_not_cost_the_photo(tmp_path):
    Image.fromarray(card()).save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xffbroken")
    assert is_card(read_picture(tmp_path / "a.jpg").pixels)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".heic", ".avif", ".bmp"])
def test_cut_off_picture_is_refused_by_name(tmp_path, suffix):
    with pytest.raises(InputError, match=rf"half\{suffix}.*damaged"):
        read_picture(cut(write_photo(tmp_path / f"half{suffix}", noise(1)[0])))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".gif", ".webp", ".bmp"])
@given(changes=st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=3))
def test_damaged_bytes_give_a_picture_or_a_message(tmp_path_factory, suffix, changes):
    path = write_photo(tmp_path_factory.getbasetemp() / f"damaged{suffix}", card(16, 8), 6)
    data = bytearray(path.read_bytes())
    for place, value in changes:
        data[place % len(data)] = value
    path.write_bytes(data)
    try:
        assert read_picture(path).pixels.shape[2] == 3
    except InputError as error:
        assert path.name in str(error)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
def test_twelve_bits_in_a_sixteen_bit_file_use_the_whole_range(tmp_path, suffix):
    Image.fromarray(np.array([[0, 1365, 4095]], np.uint16)).save(tmp_path / f"a{suffix}")
    assert read_picture(tmp_path / f"a{suffix}").pixels[0, :, 1].tolist() == [0, 85, 255]


@pytest.mark.parametrize(("mode", "name"), [("CMYK", "a.jpg"), ("P", "a.png"), ("P", "a.gif")])
def test_cmyk_and_palette_pictures_keep_their_colours(tmp_path, mode, name):
    Image.fromarray(card()).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name)
    assert is_card(read_picture(tmp_path / name).pixels)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparent_parts_become_white(tmp_path, mode):
    image = Image.fromarray(np.array([[(90, 0, 0, 0), (0, 0, 0, 255)]], np.uint8))
    image.convert(mode).save(tmp_path / "a.png")
    assert read_picture(tmp_path / "a.png").pixels.tolist() == [[[255, 255, 255], [0, 0, 0]]]


@pytest.mark.parametrize(("name", "orientation"), [("a.jpg", 6), ("a.png", 1)])
def test_huge_picture_is_reduced_and_keeps_its_full_size(tmp_path, name, orientation):
    frame = read_picture(write_photo(tmp_path / name, card(9001, 200), orientation))
    assert frame.size == (9001, 200)
    assert frame.pixels.shape[1] == 4096
    assert is_card(frame.pixels)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("side", "figure"), [(16_000, "256.0"), (30_000, "900.0")])
def test_picture_over_the_limit_is_refused_with_both_figures(tmp_path, side, figure):
    with pytest.raises(InputError, match=f"{figure} megapixels.*250"):
        read_picture(write_png_header(tmp_path / "a.png", side, side))


@pytest.mark.filterwarnings("error")
def test_200_megapixel_photo_is_read(tmp_path):
    Image.new("L", (16320, 12240), 128).save(tmp_path / "a.jpg")
    assert read_picture(tmp_path / "a.jpg", longest_side=1280).size == (16320, 12240)


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.jpg", None, "no such file"),
        ("a.jpg", b"", "empty"),
        ("a.jpg", b"<html>Sign in</html>", "not a picture"),
        ("a.jpg", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        ("a.mp4", b"\0\0\0 ftypisom", "is a video"),
    ],
)
def test_what_is_no_picture_is_refused_with_the_reason(tmp_path, name, content, problem):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=problem):
        read_picture(tmp_path / name)


@pytest.mark.parametrize(
    "array",
    [
        card(),
        np.asfortranarray(card()),
        card()[:, :, ::-1].copy()[:, :, ::-1],
        np.dstack([card(), np.full((64, 96), 255, np.uint8)]),
    ],
)
def test_array_of_any_layout_becomes_a_contiguous_copy(array):
    pixels = read_picture(array).pixels
    assert np.array_equal(pixels, card())
    assert pixels.flags.c_contiguous
    assert not np.shares_memory(pixels, array)


@pytest.mark.parametrize("shape", [(4, 6), (4, 6, 1)])
def test_grey_array_becomes_rgb(shape):
    assert np.array_equal(read_picture(np.full(shape, 7, np.uint8)).pixels, np.full((4, 6, 3), 7))


@pytest.mark.parametrize(
    ("picture", "advice"),
    [
        (card() / 255, "astype"),
        (card().transpose(2, 0, 1), "transpose"),
        (np.zeros((0, 5, 3), np.uint8), "no pixels"),
        (np.zeros(5, np.uint8), "height, width"),
        (None, "NoneType"),
    ],
)
def test_unusable_array_is_refused_with_advice(picture, advice):
    with pytest.raises(InputError, match=advice):
        read_picture(picture)
