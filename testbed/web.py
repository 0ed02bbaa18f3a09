"""A real server on a thread, and rendered footage for it and for a browser's fake camera."""

import io
import threading
import time
from contextlib import contextmanager
from urllib.parse import urljoin

import av
import cv2
import httpx2
import numpy as np
from PIL import Image
from websockets.sync.client import connect

import showtell
from showtell.core.evidence import Shot, View
from showtell.demo.scenes import Scene
from showtell.engines import footage_checks
from showtell.engines.segmenter import Hint
from showtell.vision.regions import box_round
from showtell.web.server import Server
from testbed.colours import region

PATIENCE = 120
"""Seconds. Only a failing test waits this long, and a busy machine may need a good part of it."""


VIVID = 100
"""Levels between channels. JPEG's fringes have fewer."""


class Client(httpx2.Client):
    def upload(self, content, name="a"):
        return self.post("uploads", params={"name": name}, content=content).json()["id"]

    def finish(self, response):
        """The last report of the job that a request started."""
        job = response.raise_for_status().json()["id"]
        return until(lambda: (r := self.get(f"jobs/{job}").json())["state"] != "running" and r)

    def names(self):
        return [each["name"] for each in self.get("objects").json()]

    def socket(self, query="", **options):
        address = f"{self.base_url}live?{query}".replace("http", "ws", 1)
        options.setdefault("additional_headers", {"Authorization": self.headers["Authorization"]})
        return connect(address, proxy=None, open_timeout=PATIENCE, max_size=None, **options)


@contextmanager
def serving(path, engine=None, cameras=None, log=False, **options):
    with (
        showtell.Memory(path, engine=engine) as memory,
        memory.cameras(cameras or {}, log=log) as watched,
    ):
        server = Server(memory, cameras=watched, **options)
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            base = urljoin(server.link, "/api/")
            page, token = server.link.split("?token=")
            bearer = {"Authorization": f"Bearer {token}"}
            with Client(base_url=base, headers=bearer, timeout=PATIENCE, trust_env=False) as client:
                client.server, client.link, client.page = server, server.link, page
                client.token, client.memory, client.cameras = token, memory, watched
                yield client
        finally:
            server.stop()
            thread.join()


class PaintSegmenter:
    """Each point adds or takes away all of its primary colour. A box holds whatever is not grey."""

    def __init__(self, footage, job):
        self.footage = footage

    def outline(self, hint):
        return self._view(hint, hint.moment)

    def pick(self, hint):
        hint = hint or Hint(showtell.Box(0, 0, self.footage.moments[0].frame.size[0] / 2, 10**4))
        moments = enumerate(self.footage.moments)
        return "photos", tuple(Shot(one.frame, (self._view(hint, at),)) for at, one in moments)

    def _view(self, hint, moment):
        frame, hinted = (self.footage.moments[at].frame for at in (moment, hint.moment))
        vivid = np.ptp(frame.pixels, axis=2) > VIVID

        def like(point):
            x, y = hinted.to_pixels(showtell.Box(*point, *point)).centre
            colour = hinted.pixels[int(y), int(x)]
            return (frame.pixels.argmax(axis=2) == colour.argmax()) & (np.ptp(colour) > VIVID)

        mask = np.zeros_like(vivid)
        if hint.box:
            mask[region(frame.to_pixels(hint.box))] = True
        for point in hint.points:
            mask |= like(point)
        for point in hint.not_points:
            mask &= ~like(point)
        if not (mask := mask & vivid).any():
            if hint.points:
                raise footage_checks.nothing_there(hint.points[0])
            raise footage_checks.nothing_stands_out(self.footage)
        return View(frame.to_full_size(box_round(mask)), mask)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def jpeg(pixels):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


def halved(scene):
    boxes = [(name, tuple(edge // 2 for edge in box)) for name, box in scene.boxes]
    return Scene(
        cv2.resize(scene.pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), boxes
    )


def write_y4m(path, scenes, rate):
    """What Chromium can play, over and over, as its camera."""
    with av.open(str(path), "w") as video:
        stream = video.add_stream("rawvideo", rate)
        stream.codec_context.height, stream.codec_context.width = scenes[0].pixels.shape[:2]
        stream.codec_context.pix_fmt = "yuv420p"
        for scene in scenes:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(scene.pixels, format="rgb24")))
    return path


def write_y4m_of(clip, path):
    """The clip forwards and then backwards, so that it repeats without a jump."""
    frames = list(showtell.read_frames(clip))
    scenes = [Scene(frame.pixels) for frame in frames]
    return write_y4m(path, scenes + scenes[-2:0:-1], round(frames[-1].index / frames[-1].time))
