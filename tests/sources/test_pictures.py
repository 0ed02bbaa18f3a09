import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFile, PngImagePlugin

import showtell
from showtell.core.errors import InputError
from showtell.sources.pictures import read_picture
from testbed.clips import card, cut, frames_of, is_card, noise, write_photo, write_png_header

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


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".heic", ".tif", ".webp"])
def test_large_photo_comes_as_a_draft_and_in_full_when_asked_even_if_its_file_has_gone(
    tmp_path, suffix
):
    path = write_photo(tmp_path / f"a{suffix}", card(4000, 200), 6)
    frame = read_picture(read_picture(path))
    path.unlink()
    draft = frame.draft()
    assert (draft.size, draft.pixels.shape) == ((4000, 200), (100, 2000, 3))
    assert frame.pixels.shape == (200, 4000, 3)
    assert is_card(draft.pixels)
    assert is_card(frame.pixels)
    frame.pixels[:] = 0
    assert not frame.draft().pixels.any()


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


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm", ".jp2"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_sixteen_bit_colour_keeps_its_exposure_whichever_bits_are_used(tmp_path, suffix, bits):
    values = card().astype(np.uint16) << bits - 8
    lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] if suffix == ".jp2" else []
    cv2.imwrite(str(tmp_path / f"a{suffix}"), values[:, :, ::-1], lossless)
    for picture in tmp_path / f"a{suffix}", values:
        assert np.abs(read_picture(picture).pixels.astype(int) - card()).max() <= 1


def test_full_alpha_does_not_darken_twelve_bit_colour(tmp_path):
    values = np.dstack([card().astype(np.uint16) << 4, np.full((64, 96), 65535, np.uint16)])
    cv2.imwrite(str(tmp_path / "a.png"), values[:, :, [2, 1, 0, 3]])
    for picture in tmp_path / "a.png", values:
        assert np.array_equal(read_picture(picture).pixels, card())


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1)])
def test_twelve_bit_colour_is_turned_upright_once(tmp_path, orientation, turns):
    stored = np.rot90(card(), turns).astype(np.uint16) << 4
    tifffile.imwrite(tmp_path / "a.tif", stored, extratags=[(274, "H", 1, orientation)])
    assert np.array_equal(read_picture(tmp_path / "a.tif").pixels, card())


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".heic", ".avif", ".png"])
@pytest.mark.parametrize(("curve", "grey", "white"), [(16, 97, 148), (18, 97, 191)])
def test_hdr_photo_gets_the_white_and_grey_of_an_ordinary_one(tmp_path, suffix, curve, grey, white):
    """The levels are those of ITU-R BT.2408 for PQ and for HLG."""
    levels = np.repeat(np.array([[grey, white]], np.uint8), 32, axis=1).repeat(64, axis=0)
    chunks, path = PngImagePlugin.PngInfo(), tmp_path / f"a{suffix}"
    chunks.add(b"cICP", bytes([9, curve, 0, 1]))
    tag = {"color_primaries": 9, "transfer_characteristics": curve, "matrix_coefficients": 9}
    Image.fromarray(levels).convert("RGB").save(path, pnginfo=chunks, full_range_flag=1, **tag)
    if suffix == ".avif":  # Pillow always states sRGB.
        path.write_bytes(path.read_bytes().replace(b"nclx\0\1\0\15", b"nclx\0\11\0%c" % curve))
    read = read_picture(path).pixels
    assert read[32, 16] == pytest.approx([112] * 3, abs=8)
    assert read[32, 48].min() > 245


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "LA", "I;16"])
def test_picture_converted_in_strips_is_the_same_as_whole(tmp_path, monkeypatch, mode):
    image = Image.fromarray(noise(1, 90, 70)[0] // np.arange(1, 71, dtype=np.uint8)[:, None, None])
    (image.convert("L") if mode == "I;16" else image).convert(mode).save(tmp_path / "a.png")
    whole = read_picture(tmp_path / "a.png", longest_side=30).pixels
    monkeypatch.setattr("showtell.sources.pixels._STRIP_PIXELS", 1000)
    assert np.array_equal(read_picture(tmp_path / "a.png", longest_side=30).pixels, whole)


def test_picture_too_large_for_the_memory_costs_only_itself(tmp_path, monkeypatch):
    def allocate(image):
        if image.width > 96:
            raise MemoryError
        prepare(image)

    prepare = ImageFile.ImageFile.load_prepare
    monkeypatch.setattr(ImageFile.ImageFile, "load_prepare", allocate)
    write_photo(tmp_path / "a.png", card(200, 200))
    write_photo(tmp_path / "b.png", card())
    large, small = frames_of(tmp_path)
    assert "a.png: there is not enough memory" in large.error
    assert is_card(small.pixels)


def test_stereo_photo_in_a_folder_counts_once(tmp_path):
    left, right = Image.fromarray(card()), Image.fromarray(card()[::-1])
    left.save(tmp_path / "a.MPO", save_all=True, append_images=[right])
    assert [is_card(frame.pixels) for frame in frames_of(tmp_path)] == [True]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".gif"])
@pytest.mark.parametrize("close", [lambda image: image.close(), lambda image: image.__exit__()])
@pytest.mark.parametrize("read", [read_picture, frames_of, lambda image: frames_of([image] * 2)])
def test_closed_pillow_image_is_refused_with_advice(tmp_path, suffix, close, read):
    close(image := Image.open(write_photo(tmp_path / f"a{suffix}", card())))
    with pytest.raises(InputError, match="it is closed"):
        read(image)


def test_any_picture_can_be_drawn_on(tmp_path):
    found = [showtell.Detection("mug", 0.9, showtell.Box(10, 30, 60, 60))]
    expected = showtell.draw(showtell.Frame.of(card()), found)
    for picture in card(), Image.fromarray(card()), write_photo(tmp_path / "a.png", card()):
        assert np.array_equal(showtell.draw(picture, iter(found)), expected)
    with pytest.raises(InputError, match="astype"):
        showtell.draw(card() / 255, found)
