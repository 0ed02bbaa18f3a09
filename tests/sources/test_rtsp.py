"""Against a real MediaMTX server on loopback."""

import subprocess
import sys

import pytest

from showtell.core.errors import InputError
from showtell.sources import certificates
from showtell.sources.footage import sample_footage
from showtell.sources.opener import open_source
from testbed.clips import is_card
from testbed.rtsp import RtspCamera

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def rtsp(tmp_path_factory):
    camera = RtspCamera(tmp_path_factory.mktemp("mediamtx"))
    camera.start()
    yield camera
    camera.stop()


def test_lesson_is_recorded_from_a_stream_and_keeps_no_password(rtsp):
    footage = sample_footage(rtsp.address, seconds=2)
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
