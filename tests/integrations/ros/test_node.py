"""The node, on messages serialised as ROS 2 sends them. ROS itself is not needed."""

import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from time import sleep
from unittest.mock import MagicMock

import numpy as np
import pytest
from typer.testing import CliRunner

from showtell import InputError
from showtell.cli.app import app
from showtell.integrations.ros import node as node_module
from showtell.integrations.ros.depth import Locator
from showtell.integrations.ros.messages import DETECTIONS, POSITIONS, TYPES
from showtell.integrations.ros.node import Node
from testbed.bags import ROS2, camera_info, compressed, depth_message, raw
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


@pytest.fixture
def ros(monkeypatch):
    ros = MagicMock(ExternalShutdownException=EOFError)
    for name in "callback_groups", "executors", "qos":
        monkeypatch.setitem(sys.modules, f"rclpy.{name}", ros)
    for name in "rclpy", "sensor_msgs.msg", "std_srvs.srv", "vision_msgs.msg":
        monkeypatch.setitem(sys.modules, name, ros)
    yield ros
    del sys.modules["showtell.integrations.ros.shell"]


def test_command_wires_the_node_to_a_stand_in_for_rclpy(memory, ros):
    made = ros.create_node.return_value
    made.get_parameter.return_value.value = ""

    def spin(*_):
        made.create_subscription.call_args.args[2](wire(compressed(picture(RED))))
        made.create_service.call_args.args[2](None, ros.response)
        raise KeyboardInterrupt

    ros.spin = spin
    result = CliRunner().invoke(app, ["ros", "--topic", "a/compressed", "--", "--ros-args"])
    assert result.exit_code == 0
    ros.init.assert_called_once_with(args=["showtell", "--ros-args"])
    ros.QoSProfile.assert_called_once_with(depth=1, reliability=ros.ReliabilityPolicy.BEST_EFFORT)
    assert made.create_subscription.call_args.args[:2] == (ros.CompressedImage, "a/compressed")
    [sent] = made.create_publisher.return_value.publish.call_args.args
    assert TYPES.deserialize_cdr(sent, DETECTIONS).detections
    assert ros.response.success is False and "empty" in ros.response.message


def test_command_without_ros_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    error = CliRunner().invoke(app, ["ros"]).exception
    assert isinstance(error, InputError) and "setup.bash" in str(error)


INFO = wire(camera_info((100, 100, 31.5, 23.5), (64, 48)))


def depth_at(seconds, metres=2):
    return wire(depth_message(np.full((48, 64), metres, np.float32), "32FC1", seconds))


@pytest.fixture
def locator(node):
    node.locator = Locator(node.topic, "/camera/depth", None)
    return node.locator


def test_positions_wait_for_the_depth_of_their_moment_and_keep_the_images_header(node, locator):
    assert locator.info == "/camera/camera_info"
    locator.see_info(INFO)
    locator.see_depth(depth_at(6.9, 9))
    for seconds in 7, 7.25, 7.5:
        node.see(wire(raw(picture(RED), seconds=seconds)))
    assert locator.answers() == []
    for seconds, metres in (7.01, 2), (7.5, np.nan):
        locator.see_depth(depth_at(seconds, metres))
    first, unknown = locator.answers()
    assert TYPES.deserialize_cdr(unknown, POSITIONS).detections == []
    # Read without our own definitions: a pose with its covariance, and then the box.
    fields = struct.unpack("<2iI15sxI2iI15sxII5s7xd7d36d10dI2s", first[4:])
    assert fields[:5] == (7, 0, 15, b"camera_optical\0", 1) and fields[11] == b"keys\0"
    pose = -0.28, 0, 2, 0, 0, 0, 1
    assert fields[13:20] == pytest.approx(pose)
    assert fields[-12:-2] == pytest.approx((*pose, 0.4, 0.64, 0)) and fields[-1] == b"1\0"


def test_depth_that_is_missing_or_does_not_fit_is_told_once_and_2d_goes_on(node, locator, caplog):
    assert all(node.see(wire(raw(picture(RED), seconds=n))) for n in range(1, 40))
    locator.see_info(INFO)
    for seconds in 38, 39:
        locator.see_depth(wire(depth_message(np.ones((9, 9), np.float32), "16UC1", seconds)))
    assert locator.answers() == []
    no_info, misfit = caplog.messages
    assert "No CameraInfo comes on /camera/camera_info" in no_info and "9x9" in misfit


def test_command_with_depth_subscribes_to_it_and_publishes_positions(memory, ros):
    made, publishers = ros.create_node.return_value, {}
    made.create_publisher = lambda _, topic, __: publishers.setdefault(topic, MagicMock())

    def spin(*_):
        hear = {call.args[1]: call.args[2] for call in made.create_subscription.call_args_list}
        hear["a/camera_info"](INFO)
        hear["a/image"](wire(raw(picture(RED), seconds=7)))
        hear["a/depth"](depth_at(7))

    ros.spin = spin
    assert (
        CliRunner().invoke(app, ["ros", "--topic", "a/image", "--depth", "a/depth"]).exit_code == 0
    )
    [sent] = publishers["~/detections_3d"].publish.call_args.args
    assert TYPES.deserialize_cdr(sent, POSITIONS).detections[0].bbox.center.position.z == 2
