"""Positions in metres, from rendered depth whose truth is known."""

import csv
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from showtell import Box, Detection, InputError
from showtell.core.frame import DepthMap, Intrinsics
from showtell.finding.depth import measured
from tests.finding.stage import HEIGHT, RATE, SIDE, WIDTH, scene

LENS = Intrinsics(300, 250, 159.5, 119.5)
MUG = np.s_[60 : 60 + SIDE, 200 : 200 + SIDE]
PICTURE = scene(("mug", 200, 60))
POSITION = pytest.approx((64 / 300 * 1.2, -36 / 250 * 1.2, 1.2), abs=0.005)


def wall(mug=1.2):
    metres = np.full((HEIGHT, WIDTH), 3, np.float32)
    metres[MUG] = mug
    return metres


def millimetres(metres):
    return np.nan_to_num(metres * 1000).round().astype(np.uint16)


def position(metres, mask=None):
    return measured(
        Detection("mug", 1, Box(200, 60, 248, 108), mask), DepthMap(metres, LENS)
    ).position


def test_every_form_of_depth_gives_the_same_place_and_size(memory, tmp_path):
    Image.fromarray(millimetres(wall())).save(tmp_path / "depth.png")
    Image.fromarray(wall()).save(tmp_path / "depth.tiff")
    tifffile.imwrite(tmp_path / "depth.float64.tiff", wall().astype(float), byteorder=">")
    tifffile.imwrite(tmp_path / "depth.big.tiff", wall().astype(float), bigtiff=True)
    cv2.imwrite(str(tmp_path / "depth.opencv.tiff"), wall().astype(float))
    matrix = [[300, 0, 159.5], [0, 250, 119.5], [0, 0, 1]]
    arrays = wall(), wall()[..., None], millimetres(wall()).astype(">u2")
    for depth in (*arrays, *tmp_path.glob("depth.*")):
        for lens in LENS, matrix:
            (mug,) = memory.find(PICTURE, depth=depth, intrinsics=lens)
            assert mug.position == POSITION
            assert mug.size == pytest.approx((48 / 300 * 1.2, 48 / 250 * 1.2, 0), abs=0.005)
    assert memory.find(PICTURE)[0].position is None


@given(st.integers(0, 1000), st.floats(0, 0.7), st.integers(-8, 8))
def test_holes_flying_pixels_and_a_slipped_depth_map_move_nothing(seed, holes, slip):
    random, metres = np.random.default_rng(seed), np.roll(wall(), slip, axis=1)
    flying = random.random(metres.shape) < 0.1
    metres[flying] = random.uniform(0.4, 3, flying.sum())
    metres[random.random(metres.shape) < holes] = np.nan
    assert position(metres) == POSITION


def test_wall_that_fills_most_of_the_box_is_not_taken_for_the_thing():
    metres = wall(3)
    metres[60:108, 218:230] = 1.2
    assert position(metres) == POSITION


def test_arm_across_the_thing_is_not_taken_for_it():
    metres = wall()
    metres[74:93] = 0.7  # Just over half of its inside.
    assert position(metres) == POSITION


def test_only_the_depth_under_the_mask_counts():
    ring, metres = np.ones((SIDE, SIDE), bool), wall()
    ring[6:-6, 6:-6] = False
    metres[MUG][~ring] = 2
    assert position(metres, ring) == POSITION


def test_ball_is_located_near_its_middle_and_not_at_its_front():
    radius, steps = 0.1, np.linspace(-1, 1, SIDE)
    heights = 1 - steps[:, None] ** 2 - steps**2
    metres = wall(np.where(heights > 0, 1.2 - radius * np.sqrt(heights.clip(0)), 3))
    assert position(metres, heights > 0)[2] == pytest.approx(1.2, abs=radius / 3)


def test_wall_close_behind_a_loose_box_is_not_its_outline():
    metres = np.full((HEIGHT, WIDTH), 1.29, np.float32)
    metres[63:105, 203:245] = 1.2
    assert position(metres) == POSITION


def test_picture_on_the_wall_is_where_the_wall_is():
    assert position(wall(3))[2] == 3


@pytest.mark.parametrize("unknown", [0, np.nan, np.inf, -np.inf])
def test_unknown_depth_gives_no_position(memory, unknown):
    (mug,) = memory.find(PICTURE, depth=wall(unknown), intrinsics=LENS)
    assert (mug.position, mug.size) == (None, None)


def test_wall_beside_a_glass_gives_it_no_position():
    metres = wall(np.nan)
    metres[60:108, 200:216] = 3
    assert position(metres) is None


def desk():
    """A table that runs from 0.9 m back to a wall at 3 m, and is 1.2 m away at the mug's foot."""
    nearness = 1 / 1.2 + (np.arange(HEIGHT, dtype=np.float32) - 108) * 0.014
    return np.tile(1 / nearness.clip(1 / 3, 1 / 0.9)[:, None], WIDTH)


@pytest.mark.parametrize("behind", [desk(), wall(3), wall(1.5).clip(0, 1.5)])
@pytest.mark.parametrize("label", [np.s_[66:78], np.s_[68:84], np.s_[80:90]])
def test_clear_bottle_is_where_its_label_is_and_not_what_is_seen_through_it(behind, label):
    metres = behind.copy()
    metres[label, 200:248] = 1.2
    assert position(metres)[2] == pytest.approx(1.2, abs=0.02)


@pytest.mark.parametrize("behind", [desk(), wall(3)])
@pytest.mark.parametrize("rim", [4, 7])
def test_shiny_thing_with_a_hole_in_its_middle_is_located_by_the_rest(behind, rim):
    metres = behind.copy()
    metres[MUG] = 1.2
    metres[MUG][rim:-rim, rim:-rim] = np.nan
    assert position(metres) == POSITION


@pytest.mark.parametrize("behind", [desk(), wall(3)])
@pytest.mark.parametrize("middle", ["mirrored", "seen through"])
def test_thing_whose_middle_shows_something_farther_is_located_by_the_rest(behind, middle):
    metres = behind.copy()
    metres[MUG] = 1.2
    metres[MUG][7:-7, 7:-7] = 5 if middle == "mirrored" else behind[MUG][7:-7, 7:-7]
    assert position(metres) == POSITION


@pytest.mark.parametrize("behind", [desk(), wall(3)])
def test_wall_all_round_a_glass_gives_it_no_position(behind):
    metres = behind.copy()
    metres[MUG][7:-7, 7:-7] = np.nan
    assert position(metres) is None


def test_thing_in_a_row_of_its_like_is_not_given_the_wall_above_it():
    metres = wall(3)
    metres[74:] = 1.2
    assert position(metres) == POSITION


def test_depth_in_another_unit_is_right_once_that_is_given(memory):
    for depth, unit in (millimetres(wall() * 5), 0.0002), (wall() * 1000, 0.001):
        given = {"depth": depth, "intrinsics": LENS, "depth_unit": unit}
        assert memory.find(PICTURE, **given)[0].position == POSITION
        with memory.follow() as follower:
            assert follower.push(PICTURE, wait=True, **given).detections[0].position == POSITION
    for unit in 0, -1, 1000, np.nan, "mm":
        with pytest.raises(InputError, match="metres in one step"):
            memory.find(PICTURE, depth=wall(), intrinsics=LENS, depth_unit=unit)


@pytest.mark.parametrize(("name", "kind"), [("a.png", "u2"), ("a.tif", "f4"), ("a.tif", "f8")])
def test_depth_of_another_size_is_refused_before_it_is_decoded(memory, tmp_path, name, kind):
    values, file = np.ones((1500, 2000), kind), tmp_path / name
    cv2.imwrite(str(file), values)
    memory.find(PICTURE, depth=wall(), intrinsics=LENS)
    for depth in file, values:
        tracemalloc.start()
        try:
            with pytest.raises(InputError, match="2000x1500"):
                memory.find(PICTURE, depth=depth, intrinsics=LENS)
            assert tracemalloc.get_traced_memory()[1] < values.nbytes / 2
        finally:
            tracemalloc.stop()


def test_cut_off_tiff_of_64_bit_depth_is_refused(memory, tmp_path):
    tifffile.imwrite(file := tmp_path / "a.tif", wall().astype(float))
    file.write_bytes(file.read_bytes()[:9000])
    with pytest.raises(InputError, match="cut off"):
        memory.find(PICTURE, depth=file, intrinsics=LENS)


@pytest.mark.parametrize(
    ("depth", "lens", "words"),
    [
        (wall()[::2, ::2], LENS, "160x120, and the colour picture is 320x240"),
        (wall().T, LENS, "240x320"),
        (wall() * 1000, LENS, "3000 m away"),
        (wall().astype(np.uint16), LENS, "0.003 m away"),
        (wall().astype(np.uint8), LENS, "holds uint8"),
        (PICTURE, LENS, "one channel"),
        ("nowhere.png", LENS, "no such file"),
        (wall(), None, "intrinsics too"),
        (wall(), (300, 160, 120), "fx, fy, cx, cy"),
        (wall(), (900, 900, 640, 360), "not those of a 320x240"),
        (wall(), (0, 0, 160, 120), "not those of"),
        (wall(), (np.nan, 300, 160, 120), "not those of"),
    ],
)
def test_depth_that_does_not_fit_is_refused_with_the_cause(memory, depth, lens, words):
    with pytest.raises(InputError, match=words):
        memory.find(PICTURE, depth=depth, intrinsics=lens)


def test_followed_thing_has_each_frames_own_depth_and_none_once_it_is_lost(memory):
    with memory.follow() as follower:

        def push(step, pixels, depth):
            result = follower.push(pixels, step / RATE, wait=True, depth=depth, intrinsics=LENS)
            return result.detections[0]

        assert push(0, PICTURE, wall()).position == POSITION
        assert push(1, PICTURE, wall(1.5)).position[2] == 1.5
        assert push(2, PICTURE, None).position is None
        lost = push(3, scene(), wall(3))
    assert lost.coasting
    assert lost.position is None


INTRINSICS = "--intrinsics", "300,250,159.5,119.5"


def test_command_gives_a_position_or_null_and_adds_columns_only_with_depth(find):
    for folder in "rgb", "depth":
        Path(folder).mkdir()
    for name, metres in ("a", wall()), ("b", wall(0)), ("c", wall()[::2]), ("d", None):
        Image.fromarray(PICTURE).save(f"rgb/{name}.png")
        if metres is not None:
            Image.fromarray(millimetres(metres)).save(f"depth/{name}.png")
    a, b, c, d = find("rgb", "--depth", "depth", *INTRINSICS, "--json", status=1)
    assert a["detections"][0]["position"] == POSITION and b["detections"][0]["position"] is None
    assert "320x120" in c["error"] and "no d.png" in d["error"]
    one = "rgb/a.png", "--depth", "depth/a.png", *INTRINSICS
    assert "x 0.26 y -0.17 z 1.20 m, 0.19 by 0.23 m" in find(*one)
    (plain,), (deep,) = (
        list(csv.DictReader(find(*w, "--csv").splitlines())) for w in (one[:1], one)
    )
    assert list(deep)[:12] == list(plain) and deep["z"] == "1.2"
    assert "position" not in find("rgb/a.png", "--json")[0]["detections"][0]
    assert "together" in find(*one[:3], status=2)
    assert "folder of depth" in find("rgb", *one[1:], status=2)


def depths_found(find, pictures, depths, *words, status=0):
    """Each picture's z, or its error. `depths` gives each file's metres."""
    files = {
        **dict.fromkeys(pictures, PICTURE),
        **{n: millimetres(wall(z)) for n, z in depths.items()},
    }
    for name, values in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(values).save(name)
    lines = find(*words, "--depth", "depth", *INTRINSICS, "--json", status=status)
    found = {one["source"]: one for one in lines}
    return [found[n].get("error") or found[n]["detections"][0]["position"][2] for n in pictures]


TWINS = "rgb/a/1.jpg", "rgb/b/1.jpg"


@pytest.mark.parametrize("words", [("rgb", "-r"), (".", "-r"), ("rgb/a", "rgb/b"), TWINS])
def test_pictures_of_one_name_get_the_depth_under_their_own_folders(find, monkeypatch, words):
    Path("scans").mkdir()
    monkeypatch.chdir("scans")
    depths = {"depth/1.png": 2, "depth/a/1.png": 1.2, "depth/b/1.png": 1.5}
    assert depths_found(find, TWINS, depths, *words) == [1.2, 1.5]


@pytest.mark.parametrize("words", [("rgb", "-r"), ("rgb/a", "rgb/b"), TWINS])
def test_pictures_of_one_name_never_share_a_depth_picture(find, words):
    a, b = depths_found(find, TWINS, {"depth/1.png": 2}, *words, status=1)
    assert f"no {Path('a/1.png')}" in a and f"no {Path('b/1.png')}" in b


def test_flat_folder_of_depth_serves_names_that_are_not_in_doubt(find):
    pictures, depths = (
        ("rgb/1.jpg", "rgb/a/2.jpg", "rgb/a/1.jpg"),
        {"depth/1.png": 1, "depth/2.png": 2},
    )
    top, unique, other = depths_found(find, pictures, depths, "rgb", "-r", status=1)
    assert (top, unique) == (1, 2) and "has no" in other


def test_command_takes_the_unit_of_its_depth_pictures(find):
    words = "1.png", "--depth-unit"
    assert depths_found(find, words[:1], {"depth/1.png": 1.2}, *words, "0.00025") == [0.3]
    assert "metres in one step" in find(*words, "5000", status=2)
