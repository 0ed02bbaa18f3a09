"""The node, on messages serialised as ROS 2 sends them. ROS itself is not needed."""

import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from time import sleep

import numpy as np
import pytest
from typer.testing import CliRunner

from showtell import InputError
from showtell.cli.app import app
from showtell.integrations.ros import node as node_module
from showtell.integrations.ros.depth import Locator
from showtell.integrations.ros.messages import DETECTIONS, IMAGE, POSITIONS, TYPES
from showtell.integrations.ros.node import Node
from showtell.integrations.ros.topics import why_silent
from testbed.bags import ROS2, camera_info, compressed, depth_message, in_frame, mount, raw
from testbed.colours import BLUE, RED, picture


def wire(message):
    return bytes(ROS2.serialize_cdr(message, message.__msgtype__))


@pytest.fixture
def node(memory):
    with memory.follow() as follower:
        yield Node(memory, follower, "/camera/image_raw", seconds=1)


@pytest.mark.parametrize(("topic", "image"), [("image_raw", raw), ("a/compressed", compressed)])
def test_detections_carry_the_images_header_and_a_lasting_track(memory, topic, image):
    with memory.follow() as follower:
        node = Node(memory, follower, topic, seconds=1)
        answers = [node.see(wire(image(picture(RED), seconds=70 + n / 4))) for n in range(3)]
    for number, answer in enumerate(answers):
        array = TYPES.deserialize_cdr(answer, DETECTIONS)
        [found] = array.detections
        for header in array.header, found.header:
            assert (header.stamp.sec, header.stamp.nanosec) == (70, number * 250_000_000)
            assert header.frame_id == "camera_optical"
        box, [result] = found.bbox, found.results
        assert (box.center.position.x, box.center.position.y) == (18, 24)
        assert (box.size_x, box.size_y, found.id) == (20, 32, "1")
        assert result.hypothesis.class_id == "keys" and result.hypothesis.score > 0.5


def test_bytes_are_laid_out_as_vision_msgs_4_defines(node):
    """Read without our own definitions. CDR aligns each number to its size, from byte 4."""
    data = node.see(wire(raw(picture(RED), seconds=7)))
    header = "2iI15sx"
    layout = f"<{header}I{header}II5s7xd7d36d5dI2s"
    fields = struct.unpack(layout, data[4:])
    assert data[:4] == b"\0\1\0\0"
    assert fields[:5] == (7, 0, 15, b"camera_optical\0", 1)
    assert fields[9:12] == (1, 5, b"keys\0")
    assert fields[13:20] == (0, 0, 0, 0, 0, 0, 1)
    assert fields[-7:] == (18, 24, 0, 20, 32, 2, b"1\0")


def test_empty_picture_gets_an_empty_array(node):
    assert TYPES.deserialize_cdr(node.see(wire(raw(picture()))), DETECTIONS).detections == []


def test_unusable_images_get_no_answer_and_one_warning_each(node, caplog):
    depth, good = wire(raw(np.zeros((48, 64), np.uint16), "16UC1")), wire(raw(picture(RED)))
    assert [node.see(data) for data in (depth, depth, good[:99], good[:99])] == [None] * 4
    assert len(caplog.records) == 2 and "16UC1" in caplog.text
    assert node.see(good)


def teach_while_showing(node, name, colour, rate=10):
    """Returns the answer, and goes on sending images until there is one."""
    with ThreadPoolExecutor(1) as service:
        answer = service.submit(node.teach, name)
        for number in count():
            if answer.done():
                return answer.result()
            assert node.see(wire(raw(picture(colour, seed=number), seconds=number * rate / 100)))
            sleep(0.01)


@pytest.mark.parametrize("rate", [10, 0], ids=["stamped", "never stamped"])
def test_name_taught_through_the_node_is_then_published(node, memory, rate):
    success, message = teach_while_showing(node, "Ann's café mug", BLUE, rate)
    assert success and "Learned" in message
    assert [(one.kind, one.source) for one in memory.lessons("Ann's café mug")] == [
        ("wave", "/camera/image_raw")
    ]
    for number in range(1000):
        answer = node.see(wire(raw(picture(BLUE), seconds=1000 + number)))
        if found := TYPES.deserialize_cdr(answer, DETECTIONS).detections:
            break
        sleep(0.01)
    assert found[0].results[0].hypothesis.class_id == "Ann's café mug"


@pytest.mark.parametrize(("name", "colour", "why"), [("", BLUE, "empty"), ("a", None, "Nothing")])
def test_refused_lesson_answers_with_the_reason_and_saves_nothing(node, memory, name, colour, why):
    success, message = teach_while_showing(node, name, colour)
    assert not success and why in message
    assert len(memory.objects()) == 1


def test_lesson_from_a_silent_camera_is_refused(node, monkeypatch):
    monkeypatch.setattr(node_module, "SILENCE_SECONDS", 0.01)
    success, message = node.teach("mug")
    assert not success and "No usable image came on /camera/image_raw" in message


def test_command_without_ros_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    error = CliRunner().invoke(app, ["ros"]).exception
    assert isinstance(error, InputError) and "setup.bash" in str(error)


INFO = wire(camera_info((100, 100, 31.5, 23.5), (64, 48)))


def depth_at(seconds, metres=2):
    return wire(depth_message(np.full((48, 64), metres, np.float32), "32FC1", seconds))


@pytest.fixture
def locator(node):
    node.locator = Locator(node.topic, "/camera/depth")
    return node.locator


def test_positions_wait_for_the_depth_of_their_moment_and_keep_the_images_header(node, locator):
    locator.see_info(INFO, 0)
    locator.see_depth(depth_at(6.9, 9), 0)
    for seconds in 7, 7.25, 7.5:
        node.see(wire(raw(picture(RED), seconds=seconds)))
    assert locator.answers(0) == []
    for seconds, metres in (7.01, 2), (7.5, np.nan):
        locator.see_depth(depth_at(seconds, metres), 0)
    first, unknown = locator.answers(0)
    assert TYPES.deserialize_cdr(unknown, POSITIONS).detections == []
    # Read without our own definitions: a pose with its covariance, and then the box.
    fields = struct.unpack("<2iI15sxI2iI15sxII5s7xd7d36d10dI2s", first[4:])
    assert fields[:5] == (7, 0, 15, b"camera_optical\0", 1) and fields[11] == b"keys\0"
    pose = -0.28, 0, 2, 0, 0, 0, 1
    assert fields[13:20] == pytest.approx(pose)
    assert fields[-12:-2] == pytest.approx((*pose, 0.4, 0.64, 0)) and fields[-1] == b"1\0"


def film(node, depth, seconds, start=0):
    """The z's that are published, as an image and then `depth(stamp)` come every second."""
    answers = []
    for now in range(start, start + seconds):
        assert node.see(wire(raw(picture(RED), seconds=now % 100 + 1)), now)
        if depth:
            node.locator.see_depth(depth(now % 100 + 1), now)
        answers += node.locator.answers(now)
    arrays = (TYPES.deserialize_cdr(answer, POSITIONS) for answer in answers)
    return [found.bbox.center.position.z for array in arrays for found in array.detections]


def unaligned(seconds):
    metres = np.full((48, 64), 2, np.float32)
    return wire(in_frame("depth_optical", depth_message(metres, "32FC1", seconds)))


@pytest.mark.parametrize(
    ("info", "depth", "why"),
    [
        (None, depth_at, "no CameraInfo"),
        (wire(camera_info((0, 0, 0, 0), (64, 48))), depth_at, "holds a calibration"),
        (wire(camera_info((200, 200, 63, 47), (128, 96))), depth_at, "is for 128x96"),
        (INFO, None, "No depth"),
        (INFO, lambda seconds: depth_at(seconds + 50), "No depth with the images' stamps"),
        (INFO, lambda seconds: wire(depth_message(np.ones((9, 9)), "16UC1", seconds)), "9x9"),
        (INFO, unaligned, "not aligned"),
    ],
    ids=["no info", "zeros", "other size", "no depth", "other clock", "small", "unaligned"],
)
def test_depth_that_does_not_fit_gives_no_position_and_is_told_once(
    node, locator, caplog, info, depth, why
):
    if info:
        locator.see_info(info, 0)
    assert film(node, depth, 20) == []
    [told] = caplog.messages
    assert why in told


def test_unaligned_depth_gives_positions_once_its_calibration_has_come(node, locator, caplog):
    locator.see_info(INFO, 0)
    assert film(node, unaligned, 2) == []
    lens = camera_info((50, 50, 31.5, 23.5), (64, 48))
    locator.see_depth_info(wire(in_frame("depth_optical", lens)), 2)
    locator.see_transforms(wire(mount("camera_optical", "depth_optical", (0, 0, 0.25))), 2)
    assert film(node, unaligned, 2, start=2) == [2.25, 2.25]
    assert not caplog.messages


def test_positions_go_on_when_a_bag_is_played_again(node, locator):
    locator.see_info(INFO, 0)
    node._follower.push = partial(node._follower.push, search=True)
    assert film(node, depth_at, 6, start=97) == [2] * 6


def test_silent_topic_is_explained_with_the_image_topics_that_there_are():
    published = {"/b": [IMAGE], "/a": ["sensor_msgs/msg/CompressedImage"], "/c": ["Other"]}
    for topic, is_reliable, why in (
        ("/typo", False, "Nothing publishes it"),
        ("/a", False, "carries sensor_msgs/msg/CompressedImage"),
        ("/b", False, "best effort"),
        ("/b", True, "sends nothing"),
    ):
        told = why_silent(topic, IMAGE, published, is_reliable)
        assert why in told and told.endswith("The image topics are: /a, /b.")
