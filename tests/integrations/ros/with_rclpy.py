"""The node as a program, among real ROS 2 nodes. `make ros` runs these, off the network."""

import signal
import subprocess
import sys
from itertools import count
from time import monotonic

import numpy as np
import pytest
import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray, Detection3DArray

from showtell import Memory
from showtell.engines import registry
from testbed.bags import camera_info, compressed, depth_message, in_frame, mount, raw
from testbed.colours import BLUE, RED, picture
from tests.finding.stage import scene
from tests.integrations.ros.hue_node import PARTS
from tests.integrations.ros.test_node import wire

PATIENCE_SECONDS = 120
RELIABLE, BEST_EFFORT = QoSProfile(depth=5), qos_profile_sensor_data
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SMALL = scene(("mug", 200, 60))
LARGE = np.pad(SMALL, ((240, 240), (480, 480), (0, 0)), constant_values=128)


class Robot:
    """A ROS node of the test's own, and the showtell that it talks to."""

    def __init__(self, memory, log):
        self.ros, self._memory, self._log = rclpy.create_node("robot"), memory, log
        self.found, self.located, self.process = [], [], None
        self._stamps, self._publishers = count(1), {}
        self.ros.create_subscription(Detection2DArray, "/showtell/detections", self.found.append, 9)
        self.ros.create_subscription(
            Detection3DArray, "/showtell/detections_3d", self.located.append, 9
        )

    def start(self, *words):
        program = sys.executable, "-m", "tests.integrations.ros.hue_node"
        with self._log.open("w") as log:
            command = [*program, "ros", "--memory", self._memory, *words]
            self.process = subprocess.Popen(command, stderr=log)

    @property
    def said(self):
        return self._log.read_text()

    def send(self, topic, message, quality=RELIABLE):
        if topic not in self._publishers:
            kinds = {
                kind.__name__: kind for kind in (Image, CompressedImage, CameraInfo, TFMessage)
            }
            kind = kinds[message.__msgtype__.rpartition("/")[2]]
            self._publishers[topic] = self.ros.create_publisher(kind, topic, quality)
        self._publishers[topic].publish(wire(message))

    def withdraw(self, topic):
        self.ros.destroy_publisher(self._publishers.pop(topic))

    def until(self, is_done, film=lambda stamp: None):
        """Calls `film` about ten times a second."""
        deadline = monotonic() + PATIENCE_SECONDS
        while not is_done():
            assert monotonic() < deadline and self.process.poll() is None, self.said
            film(next(self._stamps) / 10)
            pause = monotonic() + 0.1
            while (left := pause - monotonic()) > 0:
                rclpy.spin_once(self.ros, timeout_sec=left)

    def call(self, kind, service, film, **fields):
        client = self.ros.create_client(kind, f"/showtell/{service}")
        self.until(client.service_is_ready, film)
        return client.call_async(kind.Request(**fields))

    def ask_to_learn(self, name, film):
        self.until(lambda: self.found, film)
        named = [Parameter("name", value=name).to_parameter_msg()]
        self.until(self.call(SetParameters, "set_parameters", film, parameters=named).done, film)
        return self.call(Trigger, "teach", film)


@pytest.fixture
def robot(path, tmp_path, monkeypatch):
    links = subprocess.check_output(["ip", "-brief", "link", "show", "up"], text=True)
    assert [line.split()[0] for line in links.splitlines()] == ["lo"], "DDS multicasts: make ros."
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    monkeypatch.setitem(registry._LOADERS, "patches", lambda _: PARTS)
    with Memory(path) as memory:
        memory.teach("mug", picture(RED))
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    robot = Robot(path, tmp_path / "said.txt")
    yield robot
    robot.process.terminate()
    status = robot.process.wait(PATIENCE_SECONDS)
    robot.ros.destroy_node()
    rclpy.shutdown()
    assert status >= 0 and "Traceback" not in robot.said, robot.said


def stamps(arrays):
    return [(array.header.stamp.sec, array.header.stamp.nanosec) for array in arrays]


def depth(pixels, stamp, form="16UC1"):
    return depth_message(np.full(pixels.shape[:2], 2, np.float32), form, stamp)


def info(pixels, focal_length=900):
    height, width = pixels.shape[:2]
    return camera_info((focal_length, focal_length, width / 2, height / 2), (width, height))


def test_each_720p_frame_of_a_reliable_camera_is_answered_with_a_position(robot):
    def film(stamp):
        robot.send("/rgb/camera_info", info(LARGE))
        robot.send("/rgb/image", raw(LARGE, seconds=stamp))
        robot.send("/aligned/image", depth(LARGE, stamp))

    robot.start("--topic", "/rgb/image", "--depth", "/aligned/image")
    robot.until(lambda: len(robot.located) > 3, film)
    for stamp in range(1000, 1020):  # One at a time, so that a slow machine skips none.
        film(stamp)
        robot.until(lambda stamp=stamp: (stamp, 0) in stamps(robot.located))
    [found] = robot.located[-1].detections
    assert (found.results[0].hypothesis.class_id, found.bbox.center.position.z) == ("mug", 2)
    assert robot.found[-1].detections[0].bbox.center.position.x == pytest.approx(704, abs=2)


def test_camera_is_heard_when_it_comes_late_and_whatever_replaces_it(robot):
    robot.start()
    robot.until(lambda: "Listening" in robot.said)
    for pixels, quality in (SMALL, BEST_EFFORT), (LARGE, RELIABLE), (SMALL, BEST_EFFORT):

        def film(stamp, pixels=pixels, quality=quality):
            robot.send("/image_raw", raw(pixels, seconds=stamp), quality)

        robot.found.clear()
        robot.until(lambda: len(robot.found) > 10, film)
        robot.withdraw("/image_raw")


def test_silent_topics_are_named_with_those_that_there_are(robot):
    def film(stamp):
        robot.send("/camera/camera/color/image_raw", raw(SMALL, seconds=stamp))
        robot.send("/camera/camera/color/camera_info", info(SMALL))

    robot.start("--topic", "/camera/color/image_raw", "--depth", "/depth")
    robot.until(lambda: robot.said.count("Nothing has come") == 3, film)
    said = " ".join(robot.said.split())
    assert "on /camera/color/image_raw" in said and "on /depth" in said
    assert "image topics are: /camera/camera/color/image_raw." in said
    assert "CameraInfo topics are: /camera/camera/color/camera_info." in said


@pytest.mark.parametrize(
    ("rules", "info_topic"), [((), "/arm/camera_info"), (("-r", "camera_info:=/lens"), "/lens")]
)
def test_remapping_carries_the_camera_info_and_the_message_type_along(robot, rules, info_topic):
    def film(stamp):
        robot.send("/arm/image/compressed", compressed(SMALL, seconds=stamp))
        robot.send("/arm/z/compressedDepth", depth(SMALL, stamp, "16UC1 rvl"))

    robot.send(info_topic, info(SMALL), LATCHED)
    remaps = "-r", "image_raw:=/arm/image/compressed", "-r", "z:=/arm/z/compressedDepth", *rules
    robot.start("--depth", "z", "--depth-unit", "0.0005", "--", "--ros-args", *remaps)
    robot.until(lambda: robot.located, film)
    assert robot.located[0].detections[0].bbox.center.position.z == 1


def test_unaligned_depth_gives_no_position_until_its_mount_is_published(robot):
    def film(stamp):
        robot.send("/rgb/image", raw(SMALL, seconds=stamp))
        robot.send("/rgb/camera_info", info(SMALL))
        robot.send("/z/image", in_frame("depth_optical", depth(SMALL, stamp)))
        robot.send("/z/camera_info", in_frame("depth_optical", info(SMALL, 400)))

    robot.start("--topic", "/rgb/image", "--depth", "/z/image")
    robot.until(lambda: "not aligned" in robot.said, film)
    assert robot.found and not robot.located
    robot.send("/tf_static", mount("camera_optical", "depth_optical", (0, 0, 0.25)), LATCHED)
    robot.until(lambda: robot.located, film)
    assert robot.located[0].detections[0].bbox.center.position.z == 2.25


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--topic", "my camera"), '"my camera"'),
        (("--topic", ""), 'topic ""'),
        (("--depth", "/a//b"), '"/a//b"'),
        (("--depth", "z", "--info", "1st"), '"1st"'),
        (("--", "--ros-args", "-r", "nonsense"), "nonsense"),
        (("--", "--ros-args", "--typo"), "--typo"),
        (("--", "--ros-args", "-p", "name:=5"), "name"),
    ],
)
def test_what_ros_refuses_is_named_without_a_traceback(robot, words, cause):
    robot.start(*words)
    assert robot.process.wait(PATIENCE_SECONDS) == 1
    assert cause in robot.said.partition("ROS refuses")[2]


def waving(robot):
    blue = np.full_like(picture(), BLUE)
    return lambda stamp: robot.send("/image_raw", raw(blue, seconds=stamp))


def test_service_teaches_what_the_camera_shows(robot):
    robot.start("--seconds", "1")
    answer = robot.ask_to_learn("Ann's café ball", waving(robot))
    robot.until(answer.done, waving(robot))
    assert answer.result().success, answer.result().message
    robot.until(lambda: robot.found[-1].detections, waving(robot))
    assert robot.found[-1].detections[0].results[0].hypothesis.class_id == "Ann's café ball"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_in_a_lesson_ends_the_node_quietly_and_saves_nothing(robot, path, number):
    robot.start("--seconds", "600")
    robot.ask_to_learn("ball", waving(robot))
    robot.until(lambda: "Recording" in robot.said, waving(robot))
    robot.process.send_signal(number)
    assert robot.process.wait(PATIENCE_SECONDS) == 0
    with Memory(path) as memory:
        assert [known.name for known in memory.objects()] == ["mug"]
