"""Really serialised ROS messages, and bags of them."""

import io
import struct
from dataclasses import replace

import numpy as np
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_JAZZY)


def header(seconds=0.0, store=ROS2):
    stamp = store.types["builtin_interfaces/msg/Time"](int(seconds), round(seconds % 1 * 1e9))
    return store.types["std_msgs/msg/Header"](*[0] * (store is ROS1), stamp, "camera_optical")


def raw(values, encoding="rgb8", *, height=None, padding=0, seconds=0.0, store=ROS2):
    rows = np.ascontiguousarray(values).view(np.uint8).reshape(len(values), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=77)
    return store.types["sensor_msgs/msg/Image"](
        header(seconds, store),
        height or len(values),
        values.shape[1],
        encoding,
        int(values.dtype.byteorder == ">"),
        rows.shape[1],
        rows.ravel(),
    )


def compressed(pixels, words="rgb8; jpeg compressed bgr8", *, seconds=0.0, store=ROS2):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG" if "png" in words else "JPEG")
    data = np.frombuffer(file.getvalue(), np.uint8)
    return store.types["sensor_msgs/msg/CompressedImage"](header(seconds, store), words, data)


def write_bag(path, topics, storage="SQLITE3", compression=None):
    """Each topic's messages at ten a second. A path ending in .bag makes a ROS 1 bag."""
    if path.suffix == ".bag":
        writer, store, serialize = rosbag1.Writer(path), ROS1, ROS1.serialize_ros1
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
        store, serialize = ROS2, ROS2.serialize_cdr
        if compression:
            mode = rosbag2.CompressionMode[compression]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    with writer:
        for topic, messages in topics.items():
            kind = messages[0].__msgtype__
            connection = writer.add_connection(topic, kind, typestore=store)
            for number, message in enumerate(messages):
                writer.write(
                    connection, (17_000_000_000 + number) * 10**8, serialize(message, kind)
                )
    return path


def depth_message(metres, form, seconds, store=ROS2):
    """`form` is 16UC1 or 32FC1, and then "png" for compressed_depth_image_transport's."""
    millimetres = np.nan_to_num(metres * 1000).round().astype(np.uint16)
    if "png" not in form:
        values = millimetres if form == "16UC1" else metres
        return raw(values, form, padding=4, seconds=seconds, store=store)
    scale, offset = 10100, -1009
    values = millimetres if "16UC1" in form else (scale / metres + offset).astype(np.uint16)
    words = form.replace(" ", "; compressedDepth ")
    message = compressed(values, words, seconds=seconds, store=store)
    start = np.frombuffer(struct.pack("<iff", 0, scale, offset), np.uint8)
    return replace(message, data=np.concatenate([start, message.data]))


def camera_info(intrinsics, size, store=ROS2):
    fx, fy, cx, cy = intrinsics
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float)
    matrices = matrix.ravel(), np.eye(3).ravel(), np.pad(matrix, ((0, 0), (0, 1))).ravel()
    region = store.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    return store.types["sensor_msgs/msg/CameraInfo"](
        header(0, store), *size[::-1], "plumb_bob", np.zeros(5), *matrices, 0, 0, region
    )
