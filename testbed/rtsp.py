"""A real MediaMTX server on loopback, as a camera that shows the test card."""

import json
import subprocess
import threading
import time
from contextlib import suppress

import av
import pytest

from testbed.clips import card
from testbed.servers import free_port, make_certificate, require

PASSWORD = "hunter2@home"


class RtspCamera:
    """The server, and a thread that publishes H.264 to it."""

    def __init__(self, folder):
        program = require("mediamtx", "micromamba install -c conda-forge mediamtx")
        self.host, self.secure_host = (f"127.0.0.1:{free_port()}" for _ in range(2))
        self.certificate = make_certificate(folder, "camera")
        self.address = f"rtsp://viewer:{PASSWORD.replace('@', '%40')}@{self.host}/live"
        self._program, self._folder = program, folder

    def start(self):
        settings = {
            "rtspAddress": self.host,
            "rtspsAddress": self.secure_host,
            "rtspEncryption": "optional",
            "rtspServerCert": str(self.certificate),
            "rtspServerKey": str(self.certificate.with_suffix(".key")),
            "rtspTransports": ["tcp"],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": "viewer", "pass": PASSWORD, "permissions": [{"action": "read"}]},
            ],
            "paths": {"live": {}},
        }
        (self._folder / "mediamtx.yml").write_text(json.dumps(settings))
        self._server = subprocess.Popen(
            [self._program, "mediamtx.yml"], cwd=self._folder, stdout=subprocess.PIPE, text=True
        )
        self._await_log("[RTSP]")
        self._publisher = threading.Thread(target=self._publish, daemon=True)
        self._publisher.start()
        self._await_log("is publishing")

    def stop(self):
        self._server.kill()
        self._server.communicate()
        self._publisher.join()

    def _await_log(self, words):
        lines = []
        for line in self._server.stdout:
            lines.append(line)
            if words in line:
                return
        pytest.fail("mediamtx stopped:\n" + "".join(lines))

    def _publish(self):
        address, options = f"rtsp://{self.host}/live", {"rtsp_transport": "tcp"}
        with suppress(av.FFmpegError), av.open(address, "w", "rtsp", options) as container:
            encoding = {"tune": "zerolatency", "g": "10"}
            stream = container.add_stream("libx264", 50, encoding, width=96, height=64)
            while self._server.poll() is None:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(card(), format="rgb24")))
                time.sleep(0.02)
