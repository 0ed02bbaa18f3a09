"""A web server on loopback, and a stand-in for OpenCV's camera."""

import io
import re
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import repeat
from urllib.parse import urlsplit

import cv2
import pytest
from PIL import Image

from showtell.sources import certificates, stream, tunnel
from testbed.clips import card

_RANGE = re.compile(r"bytes=(\d+)-(\d+)")


@pytest.fixture(autouse=True)
def _quick_and_direct_connections(monkeypatch):
    for variable in "http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY":
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(stream, "FIRST_PAUSE_SECONDS", 0.05)


class _Handler(BaseHTTPRequestHandler):
    """Serves MJPEG at /live, and the files of a folder, with ranges only if `has_ranges`."""

    def do_GET(self):
        server, name = self.server, urlsplit(self.path).path[1:]
        server.requests.append(self.path)
        with suppress(OSError):
            if server.status != 200:
                self.send_error(server.status)
            elif server.login not in (None, self.headers["Authorization"]):
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.end_headers()
            elif name.startswith("to/"):
                self.send_response(302)
                self.send_header("Location", name.removeprefix("to/"))
                self.end_headers()
            elif name == "silent":
                server.finished.wait()
            elif name == "live":
                self._send_mjpeg()
            elif (server.folder / name).is_file():
                data = (server.folder / name).read_bytes()
                span = server.has_ranges and _RANGE.match(self.headers["Range"] or "")
                self.send_response(206 if span else 200)
                if span:
                    self.send_header("Content-Range", f"bytes {span[1]}-{span[2]}/{len(data)}")
                    data = data[int(span[1]) : int(span[2]) + 1]
                if not name.startswith("unsized"):
                    self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)
            else:
                self.send_error(404)

    def _send_mjpeg(self):
        jpeg = io.BytesIO()
        Image.fromarray(card()).save(jpeg, "JPEG")
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}\r\n\r\n"
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        while self.server.status == 200 and not self.server.finished.wait(0.005):
            if not self.server.stalled:
                self.wfile.write(head.encode() + jpeg.getvalue() + b"\r\n")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def web(tmp_path):
    with serving(tmp_path) as server:
        yield server


@contextmanager
def serving(folder, certificate=None):
    """Set `status` to drop and refuse connections, or `stalled` to go quiet."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.folder, server.requests, server.finished = folder, [], threading.Event()
        server.status, server.stalled, server.login = 200, False, None
        server.has_ranges = False
        server.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


class StandInCamera:
    """Takes the place of `cv2.VideoCapture`, and gives `pictures` (RGB) until they run out."""

    def __init__(self):
        self.pictures, self.opens = repeat(card()), True
        self.reads, self.released, self.number = 0, False, None

    def __call__(self, number):
        self.number = number
        return self

    def isOpened(self):
        return self.opens

    def read(self):
        time.sleep(0.003)
        picture = next(self.pictures, None)
        self.reads += 1
        return (False, None) if picture is None else (True, picture[:, :, ::-1].copy())

    def release(self):
        self.released = True


@pytest.fixture
def webcam(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", camera := StandInCamera())
    return camera


@pytest.fixture(params=["ca_file", "as on Windows"])
def either_ffmpeg(request, monkeypatch):
    """Also with an FFmpeg that checks certificates, but takes no notice of the user's."""
    if request.param == "as on Windows":
        monkeypatch.setattr(tunnel, "_FFMPEG_READS_CA_FILE", False)
        monkeypatch.setattr(certificates.Trust, "ffmpeg_options", lambda _: {"tls_verify": "1"})
