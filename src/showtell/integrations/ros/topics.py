"""What topics' names imply, and what to say of one on which nothing comes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from showtell.integrations.ros.messages import COMPRESSED_IMAGE, IMAGE

SILENCE_SECONDS = 5.0
"""A camera that sends nothing for this long has stopped."""


def is_compressed(topic: str) -> bool:
    """By image_transport's rule, such a topic carries CompressedImage, and any other Image."""
    return topic.rpartition("/")[2] in ("compressed", "compressedDepth")


def info_beside(topic: str) -> str:
    """Where image_transport puts the pictures' CameraInfo.

    Example:
        >>> info_beside("/arm/image_raw/compressed"), info_beside("image_raw")
        ('/arm/camera_info', 'camera_info')
    """
    folder, slash, _ = (topic.rpartition("/")[0] if is_compressed(topic) else topic).rpartition("/")
    return f"{folder}{slash}camera_info"


def why_silent(
    topic: str, kind: str, published: Mapping[str, Sequence[str]], is_reliable: bool
) -> str:
    """Args: `published` has the types that are on offer on each topic."""
    alike = (IMAGE, COMPRESSED_IMAGE) if kind in (IMAGE, COMPRESSED_IMAGE) else (kind,)
    listed = ", ".join(sorted(name for name in published if set(published[name]) & set(alike)))
    noun = "image" if IMAGE in alike else kind.rpartition("/")[2]
    others = f"The {noun} topics are: {listed}."
    if not listed:
        others = f"There are no {noun} topics: check the camera's driver and ROS_DOMAIN_ID."
    if topic not in published:
        why = "Nothing publishes it."
    elif kind not in published[topic]:
        why = f"It carries {published[topic][0]}, and one of that name must carry {kind}."
    elif kind == IMAGE and not is_reliable:
        why = "It is sent best effort, which loses large messages: make its publisher reliable."
    else:
        why = "Its publisher is there, but sends nothing."
    return f"Nothing has come on {topic} for {SILENCE_SECONDS:g} seconds. {why} {others}"
