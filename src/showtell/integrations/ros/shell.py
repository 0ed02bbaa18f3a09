"""The only code that touches rclpy."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import showtell
from showtell.integrations.ros.node import Node

try:
    import rclpy
    from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
    from rclpy.executors import ExternalShutdownException, MultiThreadedExecutor
    from rclpy.qos import QoSProfile, ReliabilityPolicy
    from sensor_msgs.msg import CameraInfo, CompressedImage, Image
    from std_srvs.srv import Trigger
    from vision_msgs.msg import Detection2DArray, Detection3DArray
except ImportError as error:
    raise showtell.InputError(
        f"The ROS node needs {error.name}, which comes with ROS 2 (Jazzy or later), not from pip. "
        "Install ros-$ROS_DISTRO-vision-msgs, source /opt/ros/$ROS_DISTRO/setup.bash, and run "
        "showtell from a virtual environment made with the system's python3 and "
        "--system-site-packages."
    ) from None


def spin(node: Node, ros_arguments: Sequence[str]) -> None:
    """Until Ctrl-C, or until ROS shuts down."""
    rclpy.init(args=["showtell", *ros_arguments])
    ros = rclpy.create_node("showtell")
    ros.declare_parameter("name", "")
    publisher = ros.create_publisher(Detection2DArray, "~/detections", 10)
    locator = node.locator
    positions: Any = locator and ros.create_publisher(Detection3DArray, "~/detections_3d", 10)

    def publish_positions() -> None:
        for answer in locator.answers() if locator else ():
            positions.publish(answer)

    def on_image(data: bytes) -> None:
        if (detections := node.see(data)) is not None:
            publisher.publish(detections)
        publish_positions()

    def on_teach(_: Any, response: Any) -> Any:
        response.success, response.message = node.teach(ros.get_parameter("name").value)
        return response

    newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    kind = CompressedImage if node.compressed else Image
    ros.create_subscription(kind, node.topic, on_image, newest, raw=True)
    if locator:

        def on_depth(data: bytes) -> None:
            locator.see_depth(data)
            publish_positions()

        # A few are queued, or the depth of the image in hand would be gone once that is searched.
        few = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
        kind = CompressedImage if locator.compressed else Image
        ros.create_subscription(kind, locator.topic, on_depth, few, raw=True)
        ros.create_subscription(CameraInfo, locator.info, locator.see_info, newest, raw=True)
    # A group of its own, since a lesson waits for images.
    ros.create_service(
        Trigger, "~/teach", on_teach, callback_group=MutuallyExclusiveCallbackGroup()
    )
    try:
        with suppress(KeyboardInterrupt, ExternalShutdownException):
            rclpy.spin(ros, MultiThreadedExecutor(2))
    finally:
        node.close()
        rclpy.try_shutdown()
