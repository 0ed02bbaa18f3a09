"""What a local server needs: a program, a port on loopback and perhaps a certificate."""

import io
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle

import pytest
from PIL import Image


def require(program, how):
    if found := shutil.which(program) or shutil.which(program, path="/usr/sbin"):
        return found
    advice = f"{program} is not on PATH. Get it with: {how}"
    return pytest.fail(advice) if os.environ.get("CI") else pytest.skip(advice)


_given_ports = set()


def free_port():
    """Never one that it gave before, whose server may be yet to start."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            if (port := probe.getsockname()[1]) not in _given_ports:
                _given_ports.add(port)
                return port


@contextmanager
def mjpeg_camera(pictures, rate, dropped=None):
    """The address, with a password, of a camera on loopback that shows the pictures for ever.

    It hangs up on every viewer while the event `dropped` is set.
    """
    parts, dropped = [], dropped or threading.Event()
    for pixels in pictures:
        Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG")
        parts.append(b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg.getvalue() + b"\r\n")

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            frames = cycle(parts)
            with suppress(ConnectionError):
                while not dropped.wait(1 / rate):
                    self.wfile.write(next(frames))

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://me:secret@127.0.0.1:{server.server_port}/live"
        finally:
            dropped.set()
            server.shutdown()


class LoopbackCamera:
    """An MJPEG camera at `address`, which has a password, showing a picture until told another.

    Attributes:
        status: any but 200 hangs up on every viewer, and is the answer to those who come.
        is_snapshot: it gives one picture for each request.
        requests: how many there have been.
    """

    def __init__(self, pixels, rate=25):
        self.status, self.is_snapshot, self.requests = 200, False, 0
        self.show(pixels)
        camera = self

        class Viewer(BaseHTTPRequestHandler):
            def do_GET(self):
                camera.requests += 1
                self.send_response(camera.status)
                with suppress(ConnectionError):
                    camera._serve(self, rate)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Viewer)
        self.address = f"http://me:secret@127.0.0.1:{self._server.server_port}/live"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def show(self, pixels):
        Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=95, subsampling=0)
        self._jpeg = jpeg.getvalue()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.status = 503
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, viewer, rate):
        if self.is_snapshot:
            viewer.send_header("Content-Length", len(jpeg := self._jpeg))
            viewer.end_headers()
            viewer.wfile.write(jpeg)
            return
        viewer.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        viewer.end_headers()
        while self.status == 200:
            part = b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + self._jpeg + b"\r\n"
            viewer.wfile.write(part)
            time.sleep(1 / rate)


def make_certificate(folder, name, *, ip=None, signer=None):
    """NAME.pem, beside NAME.key. As cameras make them, unless given an address or a signer."""
    path = folder / f"{name}.pem"
    command = [require("openssl", "apt install openssl"), "req", "-x509", "-nodes", "-days", "2"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", f"/CN={name}"]
    command += ["-out", path, "-keyout", path.with_suffix(".key")]
    if ip:
        command += ["-addext", f"subjectAltName=IP:{ip}"]
    if signer:
        command += ["-CA", signer, "-CAkey", signer.with_suffix(".key")]
        command += ["-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(command, check=True, capture_output=True)
    return path
