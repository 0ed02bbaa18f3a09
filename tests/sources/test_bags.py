import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

import showtell
from showtell import Bag, InputError
from showtell.sources.footage import sample_footage
from testbed.bags import ROS1, ROS2, compressed, depth_message, raw, write_bag
from testbed.clips import card, frames_of, is_card, noise, write_video


@pytest.mark.parametrize("message", [raw, compressed])
@pytest.mark.parametrize(
    ("name", "storage", "compression", "inner"),
    [
        ("a.bag", None, None, ""),
        ("a.bag", None, "LZ4", ""),
        ("a.bag", None, "BZ2", ""),
        ("run 1", "SQLITE3", None, ""),
        ("a", "SQLITE3", None, "a.db3"),
        ("a", "SQLITE3", "FILE", ""),
        ("a", "SQLITE3", "MESSAGE", ""),
        ("a", "SQLITE3", "MESSAGE", "a.db3"),
        ("a", "SQLITE3", "FILE", "a.db3.zstd"),
        ("a", "MCAP", "MESSAGE", "a.mcap"),
        ("a", "MCAP", "FILE", "a.mcap.zstd"),
        ("a", "MCAP", None, ""),
        ("a", "MCAP", "STORAGE", "a.mcap"),
    ],
)
def test_every_kind_of_bag_reads_as_a_video(tmp_path, message, name, storage, compression, inner):
    store = ROS1 if name == "a.bag" else ROS2
    chatter = store.types["std_msgs/msg/String"]("hello")
    topics = {"/chatter": [chatter] * 9, "/camera": [message(card(), store=store)] * 3}
    path = write_bag(tmp_path / name, topics, storage, compression) / inner
    assert showtell.source_kind(path) == "video"
    frames = frames_of(path)
    assert [(f.source, f.index, f.time) for f in frames] == [
        (str(path), n, n / 10) for n in range(3)
    ]
    assert all(is_card(frame.pixels) for frame in frames)


def mosaic(order):
    values = np.zeros((64, 96), np.uint8)
    for place, colour in enumerate(order):
        cells = np.s_[place // 2 :: 2, place % 2 :: 2]
        values[cells] = card()[cells][:, :, "rgb".index(colour)]
    return values


def half_colour(order):
    """4:2:2, with the four bytes of two pixels in this order."""
    planes = cv2.cvtColor(card(), cv2.COLOR_RGB2YUV_I420)
    y, (u, v) = planes[:64], planes[64:].reshape(2, 32, 48).repeat(2, axis=1)
    return np.dstack([{"y": y[:, ::2], "u": u, "v": v}[c] for c in order]).reshape(64, 96, 2)


def quarter_colour(order):
    planes = cv2.cvtColor(card(), cv2.COLOR_RGB2YUV_I420)
    colours = dict(zip("uv", planes[64:].reshape(2, 32, 48), strict=True))
    return np.vstack([planes[:64], np.dstack([colours[c] for c in order]).reshape(32, 96)])


NO_ALPHA = np.zeros((64, 96, 1), np.uint8)
ENCODED = {
    "rgb8": card(),
    "bgr8": card()[:, :, ::-1],
    "rgba8": np.dstack([card(), NO_ALPHA]),
    "bgra8": np.dstack([card()[:, :, ::-1], NO_ALPHA]),
    "8UC3": card()[:, :, ::-1],
    "8UC4": np.dstack([card()[:, :, ::-1], NO_ALPHA]),
    "bgr16": (card()[:, :, ::-1] * np.uint16(256)).astype(">u2"),
    "yuv422": half_colour("uyvy"),
    "yuv422_yuy2": half_colour("yuyv"),
    "nv12": quarter_colour("uv"),
    "nv21": quarter_colour("vu"),
    **{f"bayer_{order}8": mosaic(order) for order in ("rggb", "bggr", "gbrg", "grbg")},
    "bayer_rggb16": mosaic("rggb") * np.uint16(16),
}


def as_received(message):
    kind = message.__msgtype__
    return ROS2.deserialize_cdr(ROS2.serialize_cdr(message, kind), kind)


@pytest.mark.parametrize("encoding", ENCODED)
def test_every_encoding_keeps_its_colours_with_padded_rows(encoding):
    message = raw(ENCODED[encoding], encoding, height=64, padding=7)
    pixels = showtell.ros_pixels(as_received(message))
    assert pixels.shape == (64, 96, 3) and pixels.flags.c_contiguous
    assert is_card(pixels)


@pytest.mark.parametrize("kind", ["u1", "<u2", ">u2"])
def test_grey_is_the_same_at_any_depth_and_byte_order(kind):
    levels = np.array([[0, 100, 255]])
    message = raw((levels * (1 if kind == "u1" else 16)).astype(kind), f"mono{8 * int(kind[-1])}")
    assert (showtell.ros_pixels(as_received(message)) == levels[:, :, None]).all()


def test_compressed_bayer_picture_gets_its_colours():
    assert is_card(showtell.ros_pixels(compressed(mosaic("grbg"), "bayer_grbg8; png compressed ")))


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        (raw(np.zeros((4, 4), np.uint16), "16UC1"), "'16UC1'"),
        (raw(card(), height=65), "96x65"),
        (replace(raw(card()), step=96), "rows of 96"),
        (raw(np.zeros((4, 3, 2), np.uint8), "yuv422"), "3x4"),
        (replace(raw(card()), width=9000), "8192"),
        (replace(compressed(card()), data=compressed(card()).data[:-200]), "whole JPEG"),
        (replace(compressed(card(), "h264"), data=np.zeros(9, np.uint8)), "'h264'"),
    ],
)
def test_topic_without_usable_pictures_is_refused_with_the_reason(tmp_path, message, problem):
    with pytest.raises(InputError, match=f"/camera.*{problem}"):
        frames_of(write_bag(tmp_path / "a", {"/camera": [message] * 2}))


def test_choice_between_cameras_is_the_users_and_lists_them(tmp_path):
    path = write_bag(tmp_path / "a", {"/left": [raw(card())] * 2, "/right": [raw(card()[::-1])]})
    for source in path, Bag(path, "/middle"):
        with pytest.raises(InputError, match=r"--topic from: /left \(2\), /right \(1\)"):
            frames_of(source)
    assert [is_card(frame.pixels) for frame in frames_of(Bag(path, "left"))] == [True, True]
    assert [is_card(frame.pixels) for frame in frames_of(Bag(path, "/right"))] == [False]


def test_topic_of_something_that_is_no_bag_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a ROS bag"):
        frames_of(Bag(write_video(tmp_path / "a.mp4", noise(2)), "/camera"))


def test_damaged_message_is_passed_over_and_the_rest_keep_their_numbers(tmp_path, caplog):
    path = write_bag(
        tmp_path / "a", {"/camera": [raw(card()), raw(card(), height=99), raw(card())]}
    )
    assert [frame.index for frame in frames_of(path)] == [0, 2]
    assert "2 of its 3" in caplog.text


@pytest.mark.parametrize(("name", "advice"), [("a.bag", "rosbag reindex"), ("a", "mcap recover")])
def test_cut_off_bag_is_refused_with_the_command_that_mends_it(tmp_path, name, advice):
    messages = [raw(card(), store=ROS1 if name == "a.bag" else ROS2)] * 3
    path = write_bag(tmp_path / name, {"/camera": messages}, "MCAP")
    file = path if path.is_file() else path / "a.mcap"
    file.write_bytes(file.read_bytes()[:30_000])
    with pytest.raises(InputError, match=advice):
        frames_of(file)


def test_bag_is_a_clip_to_learn_from_and_is_saved_under_its_own_name(tmp_path):
    path = write_bag(tmp_path / "wave", {"/camera": [raw(picture) for picture in noise(40)]})
    footage = sample_footage(bag := Bag(path, "/camera"))
    assert (footage.is_clip, footage.frames_seen, len(footage.moments)) == (True, 40, 16)
    with showtell.DrawingSaver(tmp_path / "out", [bag]) as saver:
        saver.begin(bag)
        saver.add(showtell.Result(str(path), 0, 0, [], footage.moments[0].frame))
    assert saver.written == [tmp_path / "out" / "wave.mp4"]


def test_bag_without_the_extra_says_how_to_install_it(tmp_path, monkeypatch):
    (tmp_path / "a.bag").write_bytes(b"#ROSBAG V2.0\n")
    monkeypatch.setitem(sys.modules, "rosbags", None)
    for name in "bag", "bag_reader":
        monkeypatch.delitem(sys.modules, f"showtell.sources.{name}", raising=False)
    with pytest.raises(InputError, match=r"pip install .*\[ros\]"):
        frames_of(tmp_path / "a.bag")


def test_realsense_images_with_their_extra_field_are_read(tmp_path, monkeypatch, caplog):
    serialize = type(ROS1).serialize_ros1
    monkeypatch.setattr(
        type(ROS1), "serialize_ros1", lambda *given: bytes(serialize(*given)) + bytes(4)
    )
    path = write_bag(tmp_path / "a.bag", {"/Color_0/image/data": [raw(card(), store=ROS1)] * 2})
    assert [is_card(frame.pixels) for frame in frames_of(path)] == [True, True]
    assert not caplog.text


def test_rvl_depth_is_decoded_as_its_paper_lays_it_out():
    message = depth_message(np.ones((2, 3)), "16UC1 rvl", 0)
    # 1 zero and 2 others, which step by +9 and -1; then 2 zeros and 1 other, which steps by +4.
    words = np.array([0x12A21218, 0x10000000], "<u4").view(np.uint8)
    message = replace(message, data=np.concatenate([message.data[:20], words]))
    assert showtell.ros_depth(message).tolist() == [[0, 9, 8], [0, 0, 12]]


@pytest.mark.parametrize("holes", [0, 0.5, 1])
def test_rvl_depth_comes_back_exactly_or_is_refused_by_name(holes):
    random = np.random.default_rng(0)
    values = random.integers(1, 65536, (30, 40)) * (random.random((30, 40)) >= holes)
    message = depth_message(values / 1000, "16UC1 rvl", 0)
    assert (showtell.ros_depth(as_received(message)) == values).all()
    for data in message.data[:-4], message.data[:15], np.r_[message.data[:20], [255] * 400]:
        with pytest.raises(InputError, match="whole RVL"):
            showtell.ros_depth(replace(message, data=data.astype(np.uint8)))
