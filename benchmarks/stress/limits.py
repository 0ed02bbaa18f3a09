"""Inputs just past each stated limit."""

import json
import struct
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from benchmarks.stress.program import showtell
from testbed.bags import raw, write_bag
from testbed.clips import card, write_video
from testbed.colours import LEFT, RED, picture, write_coco


def run(folder: Path) -> Iterator[str]:
    _white_png(folder / "huge.png", 16_000, 16_000)
    write_video(folder / "wide.mp4", [np.zeros((16, 8200, 3), np.uint8)])
    write_bag(folder / "wide", {"/camera": [replace(raw(card()), width=8200, height=8200)]})
    _recording(folder / "long.webm", 31 * 60)
    _recording(folder / "longer.webm", 241 * 60)
    with (folder / "huge.json").open("w") as file:
        json.dump({"images": []}, file)
        file.truncate(10**9 + 1)
    write_coco(folder / "crowd", [(picture(RED), [("mug", LEFT, False)] * 501)])
    with zipfile.ZipFile(folder / "many.zip", "w") as archive:
        for number in range(200_001):
            archive.writestr(f"mug/{number}.jpg", b"")
    with zipfile.ZipFile(folder / "large.zip", "w") as archive:
        archive.writestr("mug/0.jpg", b"")
        archive.filelist[0].file_size = 8 * 10**9 + 1

    for what, limit, command in (
        ("a picture of 256 megapixels", "250", "find huge.png"),
        ("a video 8200 pixels wide", "8192", "find wide.mp4"),
        ("a bag 8200 pixels wide", "8192", "find wide"),
        ("31 minutes to teach, length unstated", "30 minutes", "teach mug long.webm"),
        ("241 minutes to discover, length unstated", "4 hours", "discover longer.webm"),
        ("a label file over 1 GB", "limit", "import huge.json"),
        ("501 boxes in a picture", "500", "import crowd"),
        ("a zip of 200,001 files", "200,000", "import many.zip"),
        ("a zip that states over 8 GB", "limit", "import large.zip"),
    ):
        done = showtell(folder, *command.split())
        assert done.status == 1 and limit in done.message, (what, done)
        assert "Traceback" not in done.message and done.cpu_seconds < 10, (what, done)
        yield f"{what}: refused in {done.cpu_seconds:.1f} CPU s, {done.megabytes:.0f} MB"


def _white_png(path: Path, width: int, height: int) -> None:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, zlib.crc32(kind + data))

    header = struct.pack(">2I5B", width, height, 1, 0, 0, 0, 0)
    rows = zlib.compress((b"\0" + b"\xff" * (width // 8)) * height)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def _recording(path: Path, seconds: int, rate: int = 30) -> None:
    """As a browser records it, with no length in the header: one 720p key frame, over and over."""
    with av.open(str(path), "w", options={"live": "1"}) as container:
        stream = container.add_stream("libvpx", rate, width=1280, height=720)
        frame = av.VideoFrame.from_ndarray(np.zeros((720, 1280, 3), np.uint8), format="rgb24")
        [key] = stream.encode(frame) + stream.encode()
        data, unit = bytes(key), key.time_base
        for number in range(seconds * rate):
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, unit, True
            packet.pts = packet.dts = round(number / rate / unit)
            container.mux(packet)
