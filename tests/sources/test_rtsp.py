"""Against a real MediaMTX server on loopback."""

import json
import subprocess
import sys
import threading
import time
from contextlib import suppress

import av
import pytest

from showtell.core.errors import InputError
from showtell.sources import certificates
from showtell.sources.footage import sample_footage
from showtell.sources.opener import open_source
from testbed.clips import card, is_card
from testbed.servers import free_port, make_certificate, require

pytestmark = pytest.mark.slow

PASSWORD = "hunter2@home"


class RtspCamera:
    """The server, and a thread that publishes H.264 to it."""

    def __init__(self, program, folder):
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


@pytest.fixture(scope="module")
def rtsp(tmp_path_factory):
    program = require("mediamtx", "micromamba install -c conda-forge mediamtx")
    camera = RtspCamera(program, tmp_path_factory.mktemp("mediamtx"))
    camera.start()
    yield camera
    camera.stop()


def test_lesson_is_recorded_from_a_stream_and_keeps_no_password(rtsp):
    footage = sample_footage(rtsp.address, seconds=0.5)
    assert footage.is_clip
    assert footage.source == f"rtsp://***@{rtsp.host}/live"
    assert all(is_card(moment.frame.pixels) for moment in footage.moments)
    assert "hunter2" not in repr(footage)


def test_wrong_password_stops_at_once_and_is_in_no_traceback(rtsp):
    program = "import sys; from showtell.sources.opener import *; open_source(sys.argv[1])"
    address = f"rtsp://viewer:hunter3@{rtsp.host}/live"
    run = subprocess.run([sys.executable, "-c", program, address], capture_output=True, text=True)
    assert "Traceback" in run.stderr and "401" in run.stderr
    assert "hunter3" not in run.stdout + run.stderr


@pytest.mark.usefixtures("either_ffmpeg")
def test_encrypted_stream_is_refused_until_its_certificate_is_named(rtsp, monkeypatch):
    address = rtsp.address.replace("rtsp:", "rtsps:").replace(rtsp.host, rtsp.secure_host)
    with pytest.raises(InputError, match="not trusted"):
        open_source(address)
    monkeypatch.setenv("SHOWTELL_CERTIFICATES", str(rtsp.certificate))
    with open_source(address) as source:
        assert is_card(next(iter(source)).pixels)


def test_encrypted_stream_is_checked_again_when_it_is_really_opened(rtsp, monkeypatch):
    monkeypatch.setattr(certificates, "_shake_hands", lambda *_: None)
    address = rtsp.address.replace("rtsp:", "rtsps:").replace(rtsp.host, rtsp.secure_host)
    with pytest.raises(InputError, match="Could not open"):
        open_source(address)


def test_wrong_path_is_refused_with_advice(rtsp):
    with pytest.raises(InputError, match=r"Check the.* address"):
        open_source(rtsp.address + "2")


def test_stream_goes_on_after_its_server_dies_and_comes_back(rtsp, caplog, capfd):
    with open_source(rtsp.address) as source:
        assert (source.kind, source.count) == ("stream", None)
        before = next(iter(source))
        rtsp.stop()
        while "Reconnecting" not in caplog.text:
            list(source.frames_for(0.1))
        rtsp.start()
        next(frame for frame in source.frames_for(60) if "is back" in caplog.text)
        after = next(iter(source))
    assert is_card(after.pixels)
    assert after.index > before.index and after.time > before.time
    assert "hunter2" not in caplog.text + "".join(capfd.readouterr())
