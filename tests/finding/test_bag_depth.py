"""Positions from a bag's own depth and calibration."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from showtell import ros_intrinsics
from testbed.bags import (
    ROS1,
    ROS2,
    camera_info,
    depth_message,
    in_frame,
    mount,
    raw,
    transform,
    write_bag,
)
from tests.finding.stage import HEIGHT, WIDTH
from tests.finding.test_depth import INTRINSICS, LENS, PICTURE, POSITION, millimetres, wall

SIZE = WIDTH, HEIGHT


def positions(find, bag, *words):
    return [line["detections"][0].get("position") for line in find(str(bag), *words, "--json")]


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
@pytest.mark.parametrize(
    "form", ["16UC1", "32FC1", "16UC1 png", "32FC1 png", "16UC1 rvl", "32FC1 rvl"]
)
def test_bags_depth_is_found_and_paired_by_its_stamps(find, name, store, form):
    # Recorded late, a little out of step, and with none for the third picture.
    stamps = {4.8: 2, 4.9: 2, 5.01: 1.2, 5.09: 1.3, 5.31: 1.5}
    depths = [depth_message(wall(z), form, seconds, store) for seconds, z in stamps.items()]
    found = positions(find, record(name, depths, store=store))
    assert found[0] == POSITION and found[2] is None
    assert [found[1][2], found[3][2]] == pytest.approx([1.3, 1.5], abs=0.005)


def test_bag_whose_depth_cannot_be_trusted_finds_as_before_until_it_is_asked_for(find, caplog):
    depths = [depth_message(wall(), "16UC1", 0)]
    record("other-frame", depths, frame_id="depth_optical")
    record("no-info", depths, info=False)
    record("small", [depth_message(wall()[::2, ::2], "16UC1", 5)])
    for bag, why in ("other-frame", "aligned"), ("no-info", "--intrinsics"), ("small", "160x120"):
        assert "position" not in find(bag, "--json")[0]["detections"][0]
        assert why in caplog.text
    assert positions(find, "no-info", *INTRINSICS)[0] == POSITION
    assert "not aligned" in find("other-frame", "--depth", "cam/depth", *INTRINSICS, status=1)
    assert "160x120" in find("small", "--depth", "/cam/depth", status=1)
    assert "topics are: /cam/depth" in find("small", "--depth", "/typo", status=1)


@pytest.mark.parametrize(
    ("lens", "size", "crop"),
    [
        ((600, 500, 319, 239), (640, 480), {"binning": 2}),
        ((300, 250, 559.5, 219.5), (1000, 800), {"roi": (400, 100, *SIZE)}),
        ((600, 500, 719, 339), (2000, 900), {"binning": 2, "roi": (400, 100, 640, 480)}),
    ],
)
def test_camera_infos_binning_and_roi_are_applied(find, lens, size, crop):
    info = camera_info(lens, size, **crop)
    assert ros_intrinsics(info).tolist() == [[300, 0, 159.5], [0, 250, 119.5], [0, 0, 1]]
    topics = {"/rgb": [raw(PICTURE)], "/z": [depth_message(wall(), "16UC1", 0)], "/info": [info]}
    assert positions(find, write_bag(Path("run"), topics)) == [POSITION]


def test_camera_info_that_is_recorded_late_serves_the_first_picture(find):
    topics = {
        "/rgb": [raw(PICTURE)],
        "/z": [depth_message(wall(), "16UC1", 0)] * 20,
        "/info": [*[None] * 30, camera_info(LENS, SIZE)],
    }
    assert positions(find, write_bag(Path("run"), topics)) == [POSITION]


def test_roi_that_moves_even_off_the_lens_axis_is_followed(find):
    sensor, lefts = (300, 250, 559.5, 119.5), {5: 400, 5.1: 700}
    topics = {
        "/rgb": [raw(PICTURE, seconds=seconds) for seconds in lefts],
        "/z": [depth_message(wall(), "16UC1", seconds) for seconds in lefts],
        "/info": [
            camera_info(sensor, (1120, 240), roi=(left, 0, *SIZE), seconds=seconds)
            for seconds, left in lefts.items()
        ],
    }
    first, second = positions(find, write_bag(Path("run"), topics))
    assert first == POSITION and second[0] == pytest.approx(first[0] + 1.2, abs=0.005)


WIDE = 150, 150, 159.5, 119.5
SHIFT, TURN = (0.1, 0.02, 0.01), Rotation.from_euler("yz", (8, 5), degrees=True)


def seen_from_beside(shift=SHIFT, turn=TURN, distortion=None):
    """`wall()`, ray-traced for a `WIDE` camera that has this pose in the colour camera's frame."""
    pixels = np.dstack(np.meshgrid(range(WIDTH), range(HEIGHT))).reshape(-1, 1, 2).astype(float)
    rays = cv2.undistortPoints(pixels, ros_intrinsics(camera_info(WIDE, SIZE)), distortion)
    rays = turn.apply(np.c_[rays[:, 0], np.ones(len(rays))])
    to_mug, to_wall = ((z - shift[2]) / rays[:, 2] for z in (1.2, 3))
    x, y, _ = (shift + rays * to_mug[:, None]).T
    u, v = x / 1.2 * LENS.fx + LENS.cx + 0.5, y / 1.2 * LENS.fy + LENS.cy + 0.5
    is_mug = (u >= 200) & (u < 248) & (v >= 60) & (v < 108)
    return np.where(is_mug, to_mug, to_wall).reshape(HEIGHT, WIDTH).astype(np.float32)


def unaligned(store=ROS2, shift=SHIFT, distortion=None):
    depth = depth_message(seen_from_beside(shift, TURN, distortion), "16UC1", 0, store)
    info = camera_info(WIDE, SIZE, store)
    if distortion is not None:
        info.d = distortion
    return {
        "/cam/color/image": [raw(PICTURE, store=store)],
        "/cam/color/camera_info": [camera_info(LENS, SIZE, store)],
        "/cam/depth/image": [in_frame("depth_optical", depth)],
        "/cam/depth/camera_info": [in_frame("depth_optical", info)],
        "/tf_static": [
            mount("link", "camera_optical", (1, 0, 0), store=store),
            mount("/link", "depth_optical", np.add(shift, (1, 0, 0)), TURN.as_quat(), store),
        ],
    }


@pytest.mark.parametrize(
    ("name", "topics"),
    [
        ("run", unaligned()),
        ("run.bag", unaligned(ROS1)),
        ("run", unaligned(distortion=np.array([0.4, 0, 0, 0, 0]))),
    ],
)
def test_unaligned_depth_is_aligned_by_the_bags_calibration(find, memory, name, topics):
    (result,) = memory.watch(write_bag(Path(name), topics))
    assert result.detections[0].position == POSITION
    assert np.mean(np.abs(result.picture.depth.metres[62:106, 202:246] - 1.2) < 0.01) > 0.9


@pytest.mark.parametrize(
    ("shift", "missing", "why"),
    [
        (SHIFT, "/tf_static", "/tf_static does not join"),
        (SHIFT, "/cam/depth/camera_info", "no CameraInfo of its own"),
        ((1, 0, 0), None, "1.00 m apart"),
    ],
)
def test_depth_that_cannot_be_aligned_gives_no_position_and_says_why(
    find, caplog, shift, missing, why
):
    topics = {name: sent for name, sent in unaligned(shift=shift).items() if name != missing}
    assert positions(find, write_bag(Path("run"), topics)) == [None]
    assert why in caplog.text
    assert why in find("run", "--depth", "/cam/depth/image", status=1)


def test_depth_in_the_cameras_frame_through_another_lens_is_aligned_too(find):
    topics = unaligned()
    metres = seen_from_beside((-0.2, 0, 0), Rotation.identity())
    topics["/cam/depth/image"] = [depth_message(metres, "16UC1", 0)]
    topics["/cam/depth/camera_info"] = [camera_info(WIDE, SIZE)]
    topics["/cam/color/camera_info"][0].p[3] = -0.2 * LENS.fx  # The right one of a stereo pair.
    assert positions(find, write_bag(Path("run"), topics)) == [POSITION]


DEPTH, COLOUR = "/device_0/sensor_0/Depth_0", "/device_0/sensor_1/Color_0"
UNITS = "/device_0/sensor_0/option/Depth_Units/value"


@pytest.mark.parametrize("stated", ["in each image", "as an option"])
def test_realsense_recording_has_its_own_unit_and_is_aligned(find, caplog, stated):
    """Laid out as pyrealsense2 2.56 writes it."""
    depth = in_frame("1", raw(millimetres(seen_from_beside() * 10), "mono16", store=ROS1))
    topics = {
        f"{COLOUR}/image/data": [in_frame("1", raw(PICTURE, store=ROS1))],
        f"{COLOUR}/info/camera_info": [in_frame("", camera_info(LENS, SIZE, ROS1))],
        f"{DEPTH}/image/data": [depth],
        f"{DEPTH}/info/camera_info": [in_frame("", camera_info(WIDE, SIZE, ROS1))],
    }
    if stated == "as an option":
        topics[UNITS] = [ROS1.types["std_msgs/msg/Float32"](0.0001)]
    else:
        depth.depth_units = 0.0001
    assert positions(find, write_bag(Path("loose.bag"), topics)) == [None]
    assert "not aligned" in caplog.text
    topics[f"{DEPTH}/tf/0"] = [transform((0, 0, 0), store=ROS1)]
    topics[f"{COLOUR}/tf/0"] = [transform(SHIFT, TURN.as_quat(), ROS1)]
    assert positions(find, write_bag(Path("run.bag"), topics)) == [POSITION]


def test_unit_comes_from_a_realsense_ros_2_recording_or_from_the_user(find):
    topics = {
        f"{COLOUR}/image/data": [raw(PICTURE)],
        f"{COLOUR}/image/camera_info": [camera_info(LENS, SIZE)],
        f"{DEPTH}/image/data/compressedDepth": [depth_message(wall() * 10, "16UC1 png", 0)],
    }
    assert positions(find, write_bag(Path("plain"), topics), "--depth-unit", "1e-4") == [POSITION]
    topics[UNITS] = [ROS2.types["std_msgs/msg/String"]("0.000100")]
    assert positions(find, write_bag(Path("run"), topics)) == [POSITION]
