"""Generated pictures and videos whose content shows how they were turned."""

import struct
import zlib
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from showtell.sources.opener import open_source

QUARTERS = np.array([[(220, 30, 30), (30, 200, 30)], [(30, 30, 220), (230, 230, 230)]], np.uint8)


def card(width=96, height=64):
    """Red, green, blue and white quarters: every turn or mirroring of it looks different."""
    return np.array(Image.fromarray(QUARTERS).resize((width, height), Image.Resampling.NEAREST))


def is_card(pixels):
    height, width = pixels.shape[:2]
    centres = pixels[height // 4 :: height // 2, width // 4 :: width // 2][:2, :2]
    return np.abs(centres.astype(int) - QUARTERS).max() < 25


def noise(count, width=96, height=64):
    """Frames that do not compress, so that half of a file's bytes hold half of its frames."""
    return list(np.random.default_rng(0).integers(0, 256, (count, height, width, 3), np.uint8))


def write_video(path, pictures, *, codec="libx264", rate=10, times=None, prepare=None, **opening):
    with av.open(str(path), "w", **opening) as container:
        stream = container.add_stream(codec, rate)
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            if times:
                frame.pts, frame.time_base = round(times[index] * 1000), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_photo(path, upright, orientation=1):
    """Stored as a camera would store it, with the EXIF tag that turns it upright."""
    stored = {
        1: upright,
        2: upright[:, ::-1],
        3: upright[::-1, ::-1],
        4: upright[::-1],
        5: upright.swapaxes(0, 1),
        6: np.rot90(upright),
        7: upright[::-1, ::-1].swapaxes(0, 1),
        8: np.rot90(upright, -1),
    }[orientation]
    exif = Image.Exif()
    exif[274] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.ascontiguousarray(stored)).save(path, exif=exif.tobytes())
    return path


def write_png_header(path, width, height):
    """A PNG that claims a size and holds almost nothing."""
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(b"\0"), b"IEND"]
    body = (
        struct.pack(">I", len(one) - 4) + one + struct.pack(">I", zlib.crc32(one)) for one in chunks
    )
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(body))
    return path


def cut(path, share=0.5):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    return path


def frames_of(source):
    with open_source(source) as opened:
        return list(opened)
