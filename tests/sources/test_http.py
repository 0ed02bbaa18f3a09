import socket
import subprocess
import sys
from base64 import b64encode

import pytest

from showtell.core.errors import CancelledError, InputError, LoginError
from showtell.core.job import Job
from showtell.sources import stream
from showtell.sources.opener import open_source
from testbed.clips import card, frames_of, is_card, noise, write_photo, write_video


@pytest.mark.parametrize(
    ("name", "writing"),
    [
        ("a.mp4", {"options": {"movflags": "faststart"}}),
        ("a.mp4", {}),
        ("a.ts", {}),
        ("a.webm", {"codec": "libvpx", "options": {"live": "1"}}),
    ],
)
def test_video_file_on_a_server_is_read_frame_by_frame_and_ends(
    tmp_path, web, caplog, name, writing
):
    write_video(tmp_path / name, noise(40, 160, 120), **writing)
    web.login = "Basic " + b64encode(b"me:hunter2").decode()
    with open_source(f"http://me:hunter2@{web.host}/{name}?token=hunter2") as source:
        assert source.kind == "video"
        frames = list(source)
    assert [frame.time for frame in frames] == pytest.approx([index / 10 for index in range(40)])
    assert not caplog.text
    assert frames[0].source == f"http://***@{web.host}/{name}?token=***"


def test_picture_on_a_server_is_one_upright_frame(tmp_path, web):
    write_photo(tmp_path / "a.jpg", card(), 6)
    [frame] = frames_of(f"http://{web.host}/a.jpg")
    assert is_card(frame.pixels)


def test_dropped_stream_is_reconnected_with_growing_pauses(web, caplog):
    def bring_back_after_three_tries():
        if caplog.text.count("Reconnecting") >= 3:
            web.status = 200
        return False

    with open_source(f"http://{web.host}/live", Job(cancel=bring_back_after_three_tries)) as source:
        frames = iter(source)
        before = next(frames)
        web.status = 503
        while "is back" not in caplog.text:
            next(frames)
        after = next(frames)
    assert [record.args[1] for record in caplog.records[:3]] == [0.05, 0.1, 0.2]
    assert after.index > before.index and after.time > before.time


def test_stalled_stream_is_reconnected(web, monkeypatch, caplog):
    def resume_once_noticed():
        web.stalled = web.stalled and "Reconnecting" not in caplog.text
        return False

    monkeypatch.setattr(stream, "STALL_SECONDS", 0.3)
    with open_source(f"http://{web.host}/live", Job(cancel=resume_once_noticed)) as source:
        frames = iter(source)
        next(frames)
        web.stalled = True
        while "is back" not in caplog.text:
            next(frames)
    assert len(web.requests) >= 2


def test_login_refused_on_reconnecting_stops_the_stream(web):
    with open_source(f"http://{web.host}/live") as source, pytest.raises(LoginError, match="401"):
        for _ in source:
            web.status = 401


def test_waiting_for_a_lost_stream_can_be_cancelled(web, caplog):
    job = Job(cancel=lambda: "Reconnecting" in caplog.text)
    with open_source(f"http://{web.host}/live", job) as source, pytest.raises(CancelledError):
        for _ in source:
            web.status = 503


@pytest.mark.parametrize(
    ("name", "problem"), [("gone", "404"), ("page.html", "web page"), ("silent", "no video")]
)
def test_wrong_address_fails_with_the_reason_and_no_password(
    tmp_path, web, monkeypatch, name, problem
):
    if name == "silent":
        monkeypatch.setattr(stream, "CONNECT_SECONDS", 0.5)
    (tmp_path / "page.html").write_text("<html>Camera settings</html>")
    with pytest.raises(InputError, match=problem) as caught:
        open_source(f"http://me:hunter2@{web.host}/{name}")
    assert "hunter2" not in str(caught.value)
    assert caught.value.__context__ is None


def test_server_that_is_off_at_the_start_is_not_waited_for():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Could not open"):
            open_source(f"http://127.0.0.1:{deaf.getsockname()[1]}/live")


def test_playlist_on_a_server_cannot_read_local_files(tmp_path, web):
    private = write_video(tmp_path / "private.ts", noise(5))
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:0.5,\n{}\n#EXT-X-ENDLIST\n"
    (tmp_path / "a.m3u8").write_text(playlist.format("private.ts"))
    assert len(frames_of(f"http://{web.host}/a.m3u8")) == 5
    (tmp_path / "a.m3u8").write_text(playlist.format(private.as_uri()))
    with pytest.raises(InputError):
        frames_of(f"http://{web.host}/a.m3u8")


@pytest.mark.parametrize(("answer", "status"), [(401, 3), (403, 3), (503, 1)])
@pytest.mark.parametrize("words", [["find"], ["discover"]])
def test_refused_login_has_an_exit_status_of_its_own(web, words, answer, status):
    web.status = answer
    command = [sys.executable, "-m", "showtell", *words, f"http://{web.host}/live"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stderr.count("Could not open")) == (status, 1)
