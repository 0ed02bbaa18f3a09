"""Really serialised ROS messages, and bags of them."""

import io
import struct
from dataclasses import replace
from itertools import groupby, zip_longest

import numpy as np
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_JAZZY)
ROS1.register(
    get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
)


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
    """Each topic's messages at ten a second, or None for a gap. A .bag is of ROS 1."""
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
            kind = messages[-1].__msgtype__
            connection = writer.add_connection(topic, kind, typestore=store)
            for number, message in enumerate(messages):
                if message is None:
                    continue
                data = bytes(serialize(message, kind))
                if hasattr(message, "depth_units"):  # As RealSense's recorder writes it.
                    data += struct.pack("<f", message.depth_units)
                writer.write(connection, (17_000_000_000 + number) * 10**8, data)
    return path


def depth_message(metres, form, seconds, store=ROS2):
    """`form` is 16UC1 or 32FC1, and then "png" or "rvl" for compressed_depth_image_transport's."""
    millimetres = np.nan_to_num(metres * 1000).round().astype(np.uint16)
    if " " not in form:
        values = millimetres if form == "16UC1" else metres
        return raw(values, form, padding=4, seconds=seconds, store=store)
    scale, offset = 10100, -1009
    values = millimetres if "16UC1" in form else (scale / metres + offset).astype(np.uint16)
    message = compressed(values, "png", seconds=seconds, store=store)
    data = struct.pack("<iff", 0, scale, offset) + bytes(
        message.data if "png" in form else rvl(values)
    )
    words = form.replace(" ", "; compressedDepth ")
    return replace(message, format=words, data=np.frombuffer(data, np.uint8))


def rvl(values):
    numbers, last = [], 0
    runs = [list(run) for _, run in groupby(values.ravel().tolist(), bool)]
    runs = [[]] * bool(runs[0][0]) + runs
    for zeros, others in zip_longest(runs[::2], runs[1::2], fillvalue=()):
        numbers += len(zeros), len(others)
        for value in others:
            numbers.append(2 * (value - last) if value >= last else 2 * (last - value) - 1)
            last = value
    nibbles = ""
    for number in numbers:
        *more, end = (int(digit) for digit in reversed(f"{number:o}"))
        nibbles += "".join(f"{digit + 8:x}" for digit in more) + str(end)
    words = [int(nibbles[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(nibbles), 8)]
    return struct.pack(f"<{2 + len(words)}I", *values.shape[::-1], *words)


def camera_info(intrinsics, size, store=ROS2, *, binning=0, roi=(0, 0, 0, 0), seconds=0.0):
    """`roi` is left, top, width and height."""
    fx, fy, cx, cy = intrinsics
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float)
    matrices = matrix.ravel(), np.eye(3).ravel(), np.pad(matrix, ((0, 0), (0, 1))).ravel()
    region = store.types["sensor_msgs/msg/RegionOfInterest"](*roi[:2], roi[3], roi[2], False)
    lens = "plumb_bob", np.zeros(5), *matrices, binning, binning, region
    return store.types["sensor_msgs/msg/CameraInfo"](header(seconds, store), *size[::-1], *lens)


def in_frame(frame, message):
    message.header.frame_id = frame
    return message


def transform(shift, quaternion=(0, 0, 0, 1), store=ROS2):
    vector, turn = (store.types[f"geometry_msgs/msg/{name}"] for name in ("Vector3", "Quaternion"))
    return store.types["geometry_msgs/msg/Transform"](vector(*shift), turn(*quaternion))


def mount(parent, child, shift, quaternion=(0, 0, 0, 1), store=ROS2):
    """A message for /tf_static."""
    stamped = store.types["geometry_msgs/msg/TransformStamped"](
        replace(header(0, store), frame_id=parent),
        child,
        transform(shift, quaternion, store),
    )
    return store.types["tf2_msgs/msg/TFMessage"]([stamped])
