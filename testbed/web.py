"""A real server on a thread, and rendered footage for it and for a browser's fake camera."""

import io
import threading
import time
from contextlib import contextmanager
from urllib.parse import urljoin

import av
import cv2
import httpx2
from PIL import Image
from websockets.sync.client import connect

import showtell
from showtell.demo.scenes import Scene
from showtell.web.server import Server

PATIENCE = 120
"""Seconds. Only a failing test waits this long, and a busy machine may need a good part of it."""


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
def serving(path, engine=None, **options):
    with showtell.Memory(path, engine=engine) as memory:
        server = Server(memory, **options)
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            base = urljoin(server.link, "/api/")
            page, token = server.link.split("?token=")
            bearer = {"Authorization": f"Bearer {token}"}
            with Client(base_url=base, headers=bearer, timeout=PATIENCE, trust_env=False) as client:
                client.server, client.link, client.page = server, server.link, page
                client.token, client.memory = token, memory
                yield client
        finally:
            server.stop()
            thread.join()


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
        stream.height, stream.width = scenes[0].pixels.shape[:2]
        stream.pix_fmt = "yuv420p"
        for scene in scenes:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(scene.pixels, format="rgb24")))
    return path
