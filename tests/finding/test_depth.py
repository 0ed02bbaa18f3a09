"""Positions in metres, from rendered depth whose truth is known."""

import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from showtell import Box, Detection, InputError
from showtell.core.frame import DepthMap, Intrinsics
from showtell.finding.depth import measured
from testbed.bags import ROS1, ROS2, camera_info, depth_message, raw, write_bag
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


def record(path, depths, frame_id="camera_optical", info=True, store=ROS2):
    """Pictures stamped 5.0, 5.1, ..., and each depth under its own stamp."""
    topics = {"/cam/colour": [raw(PICTURE, seconds=5 + n / 10, store=store) for n in range(4)]}
    topics["/cam/depth"] = depths
    for message in depths:
        message.header.frame_id = frame_id
    if info:
        topics["/a/info"] = [camera_info((100, 100, 9, 9), (WIDTH, HEIGHT), store)]
        topics["/cam/info"] = [camera_info(LENS, (WIDTH, HEIGHT), store)]
    return write_bag(Path(path), topics, "MCAP")


@pytest.mark.parametrize(("name", "store"), [("run", ROS2), ("run.bag", ROS1)])
@pytest.mark.parametrize("form", ["16UC1", "32FC1", "16UC1 png", "32FC1 png"])
def test_bags_depth_is_found_and_paired_by_its_stamps(find, name, store, form):
    # Recorded late, a little out of step, and with none for the third picture.
    stamps = {4.8: 2, 4.9: 2, 5.01: 1.2, 5.09: 1.3, 5.31: 1.5}
    depths = [depth_message(wall(z), form, seconds, store) for seconds, z in stamps.items()]
    lines = find(str(record(name, depths, store=store)), "--json")
    positions = [line["detections"][0]["position"] for line in lines]
    assert positions[0] == POSITION and positions[2] is None
    assert [positions[1][2], positions[3][2]] == pytest.approx([1.3, 1.5], abs=0.005)


def test_bag_whose_depth_cannot_be_trusted_finds_as_before_until_it_is_asked_for(find, caplog):
    depths = [depth_message(wall(), "16UC1", 0)]
    record("other-frame", depths, frame_id="depth_optical")
    record("no-info", depths, info=False)
    record("small", [depth_message(wall()[::2, ::2], "16UC1", 5)])
    for bag, why in ("other-frame", "aligned"), ("no-info", "--intrinsics"), ("small", "160x120"):
        assert "position" not in find(bag, "--json")[0]["detections"][0]
        assert why in caplog.text
    for words in ("other-frame", "--depth", "cam/depth"), ("no-info", *INTRINSICS):
        assert find(*words, "--json")[0]["detections"][0]["position"] == POSITION
    assert "160x120" in find("small", "--depth", "/cam/depth", status=1)
    assert "topics are: /cam/depth" in find("small", "--depth", "/typo", status=1)
