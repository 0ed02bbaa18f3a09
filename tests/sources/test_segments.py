"""HLS and fragmented MP4, whose frames arrive a segment at a time."""

import threading
from itertools import accumulate, islice

import numpy as np
import pytest

from showtell.core.frame import Unreadable
from showtell.sources import stream
from showtell.sources.opener import open_source
from testbed.clips import frames_of, write_video
from testbed.servers import make_certificate
from tests.sources.conftest import serving

RATE = 25


def numbered(count, first=0):
    return [np.full((64, 96, 3), 3 * (first + number), np.uint8) for number in range(count)]


def number_of(frame):
    return round(frame.pixels.mean() / 3)


def key_frame_each_second(video):
    video.codec_context.options = {
        "g": str(RATE),
        "tune": "zerolatency",
        "qp": "1",
        "sc_threshold": "0",
    }


def write_segments(folder, count):
    """One second each, as 0.ts, 1.ts and so on."""
    options = {"hls_time": "1", "hls_segment_filename": str(folder / "%d.ts")}
    pictures = numbered(count * RATE)
    write_video(
        folder / "all.m3u8", pictures, rate=RATE, prepare=key_frame_each_second, options=options
    )
    return [folder / f"{number}.ts" for number in range(count)]


def publish(folder, entries, end=""):
    text = "".join(f"#EXTINF:1,\n{entry}\n" for entry in entries)
    (folder / "new").write_text(f"#EXTM3U\n#EXT-X-VERSION:4\n#EXT-X-TARGETDURATION:1\n{text}{end}")
    (folder / "new").replace(folder / "a.m3u8")


@pytest.fixture(params=["http", "https"])
def site(request, tmp_path, monkeypatch):
    certificate = make_certificate(tmp_path, "camera") if request.param == "https" else None
    if certificate:
        monkeypatch.setenv("SHOWTELL_CERTIFICATES", str(certificate))
    with serving(tmp_path, certificate) as server:
        server.address = f"{request.param}://{server.host}"
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The pauses that the reader asks for, in seconds."""
    asked, wait = [], threading.Event.wait

    def noting(event, timeout=None):
        if timeout is not None and threading.current_thread().name == "showtell reader":
            asked.append(timeout)
        return wait(event, timeout)

    monkeypatch.setattr(threading.Event, "wait", noting)
    return asked


@pytest.mark.slow
def test_segments_longer_than_a_stall_are_played_from_the_newest_with_no_outage(
    tmp_path, site, monkeypatch, caplog, waits
):
    monkeypatch.setattr(stream, "STALL_SECONDS", 0.3)
    write_segments(tmp_path, 3)
    publish(tmp_path, ["0.ts", "1.ts"])
    seen = []
    with open_source(f"{site.address}/a.m3u8") as source:
        threading.Timer(1.5, publish, [tmp_path, ["0.ts", "1.ts", "2.ts"]]).start()
        for frame in source.with_outages(30):
            seen.append(number_of(frame))
            if seen[-1] >= 2 * RATE:
                break
    assert RATE <= seen[0] < 2 * RATE <= seen[-1]
    assert len(waits) >= RATE - 1 and max(waits) <= 1 / RATE
    assert not caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("end", ["", "#EXT-X-ENDLIST\n"])
def test_playlist_that_stops_growing_is_an_outage_and_is_not_replayed(tmp_path, web, caplog, end):
    write_segments(tmp_path, 2)
    publish(tmp_path, ["0.ts", "1.ts"])
    with open_source(f"http://{web.host}/a.m3u8") as source:
        publish(tmp_path, ["0.ts", "1.ts"], end)
        assert any(isinstance(one, Unreadable) for one in source.with_outages(30))
        assert not list(source.frames_for(1))
    assert "is back" not in caplog.text


@pytest.mark.parametrize(
    ("site", "has_ranges"), [("http", True), ("https", True), ("https", False)], indirect=["site"]
)
def test_segments_that_share_a_file_are_each_read_from_their_own_place(tmp_path, site, has_ranges):
    parts = [path.read_bytes() for path in write_segments(tmp_path, 3)]
    (tmp_path / "one.ts").write_bytes(b"".join(parts))
    starts = accumulate(map(len, parts), initial=0)
    spans = [f"#EXT-X-BYTERANGE:{len(part)}@{next(starts)}\none.ts" for part in parts]
    publish(tmp_path, spans, "#EXT-X-ENDLIST\n")
    site.has_ranges = has_ranges
    assert [number_of(one) for one in frames_of(f"{site.address}/a.m3u8")] == list(range(3 * RATE))


def write_mp4(path, flags):
    options = {"movflags": flags}
    write_video(path, numbered(2 * RATE), rate=RATE, prepare=key_frame_each_second, options=options)


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags", ["frag_keyframe", "frag_keyframe+empty_moov", "frag_every_frame+empty_moov"]
)
def test_fragmented_mp4_of_no_stated_size_is_live_and_is_reconnected(tmp_path, web, caplog, flags):
    write_mp4(tmp_path / "unsized.mp4", flags)
    with open_source(f"http://{web.host}/unsized.mp4") as source:
        assert source.kind == "stream"
        assert list(islice((1 for _ in source.frames_for(30) if "is back" in caplog.text), 1))


@pytest.mark.parametrize(
    ("name", "flags"), [("a.mp4", "frag_keyframe+empty_moov"), ("unsized.mp4", "faststart")]
)
def test_mp4_with_a_size_or_a_whole_index_is_a_video(tmp_path, web, name, flags):
    write_mp4(tmp_path / name, flags)
    with open_source(f"http://{web.host}/{name}") as source:
        assert (source.kind, len(list(source))) == ("video", 2 * RATE)
