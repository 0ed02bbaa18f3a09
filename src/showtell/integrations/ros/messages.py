"""ROS 2 messages as the bytes that travel (CDR).

rclpy's own message classes would do, but they cannot be tested without ROS, and they are built
against the system's NumPy, which is older than ours.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import showtell

with showtell.needs_extra("ros", "The ROS node"):
    from rosbags.serde import SerdeError
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO, TRANSFORMS = "sensor_msgs/msg/CameraInfo", "tf2_msgs/msg/TFMessage"
DETECTIONS = "vision_msgs/msg/Detection2DArray"
POSITIONS = "vision_msgs/msg/Detection3DArray"

# The fields of vision_msgs 4, which rosbags does not ship.
VISION_MSGS = {
    "Point2D": "float64 x, float64 y",
    "Pose2D": "Point2D position, float64 theta",
    "BoundingBox2D": "Pose2D center, float64 size_x, float64 size_y",
    "ObjectHypothesis": "string class_id, float64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis, "
    "geometry_msgs/PoseWithCovariance pose",
    "Detection2D": "std_msgs/Header header, ObjectHypothesisWithPose[] results, "
    "BoundingBox2D bbox, string id",
    "Detection2DArray": "std_msgs/Header header, Detection2D[] detections",
    "BoundingBox3D": "geometry_msgs/Pose center, geometry_msgs/Vector3 size",
    "Detection3D": "std_msgs/Header header, ObjectHypothesisWithPose[] results, "
    "BoundingBox3D bbox, string id",
    "Detection3DArray": "std_msgs/Header header, Detection3D[] detections",
}

TYPES = get_typestore(Stores.ROS2_JAZZY)
for _name, _fields in VISION_MSGS.items():
    TYPES.register(get_types_from_msg(_fields.replace(", ", "\n"), f"vision_msgs/msg/{_name}"))


def read_image(data: bytes, compressed: bool) -> Any:
    return read(data, COMPRESSED_IMAGE if compressed else IMAGE)


def read(data: bytes, kind: str) -> Any:
    try:
        return TYPES.deserialize_cdr(data, kind)
    except SerdeError:
        raise showtell.InputError(f"A message is not a whole {kind}.") from None


def write_detections(header: Any, detections: Sequence[showtell.Detection]) -> bytes:
    array = _vision("Detection2DArray", header, [_detection(header, one) for one in detections])
    return bytes(TYPES.serialize_cdr(array, DETECTIONS))


def _detection(header: Any, found: showtell.Detection) -> Any:
    centre = _vision("Pose2D", _vision("Point2D", *found.box.centre), 0.0)
    box = _vision("BoundingBox2D", centre, found.box.width, found.box.height)
    return _vision("Detection2D", header, _results(found), box, str(found.track))


def write_positions(header: Any, detections: Sequence[showtell.Detection]) -> bytes:
    """A message cannot say "unknown", so a detection without a position is left out."""
    located = [
        _vision(
            "Detection3D",
            header,
            _results(found),
            _vision("BoundingBox3D", _pose(found), _geometry("Vector3", *found.size)),
            str(found.track),
        )
        for found in detections
        if found.size
    ]
    return bytes(TYPES.serialize_cdr(_vision("Detection3DArray", header, located), POSITIONS))


def _results(found: showtell.Detection) -> list[Any]:
    guess = _vision("ObjectHypothesis", found.name, found.score)
    pose = _geometry("PoseWithCovariance", _pose(found), np.zeros(36))
    return [_vision("ObjectHypothesisWithPose", guess, pose)]


def _pose(found: showtell.Detection) -> Any:
    """With no position, it is the message's default."""
    point = _geometry("Point", *found.position or (0, 0, 0))
    return _geometry("Pose", point, _geometry("Quaternion", 0, 0, 0, 1))


def _vision(name: str, *fields: Any) -> Any:
    return TYPES.types[f"vision_msgs/msg/{name}"](*fields)


def _geometry(name: str, *fields: Any) -> Any:
    return TYPES.types[f"geometry_msgs/msg/{name}"](*fields)
