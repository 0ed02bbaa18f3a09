"""Against a stand-in for OpenCV's capture object: no real camera is opened."""

import time
from itertools import chain, repeat

import numpy as np
import pytest

from showtell.core.errors import CancelledError, InputError
from showtell.core.job import Job
from showtell.sources import camera
from showtell.sources.opener import open_source
from testbed.clips import card, is_card


def test_dark_first_frames_are_dropped(webcam):
    ramp = [(card() * share).astype(np.uint8) for share in [0] * 12 + list(np.linspace(0, 1, 15))]
    webcam.pictures = chain([None], ramp, repeat(card()))
    with open_source(2) as source:
        assert np.array_equal(next(iter(source)).pixels, card())
    assert (webcam.number, webcam.released) == (2, True)


def test_covered_camera_is_used_after_the_warm_up_with_a_warning(webcam, monkeypatch, caplog):
    monkeypatch.setattr(camera, "WARM_UP_SECONDS", 0.1)
    webcam.pictures = repeat(card() * 0)
    with open_source(0) as source:
        assert not next(iter(source)).pixels.any()
    assert "covered" in caplog.text


def test_slow_reader_gets_the_newest_frame_not_a_backlog(webcam):
    with open_source(0) as source:
        frames = iter(source)
        first, reads = next(frames), webcam.reads
        while webcam.reads < reads + 21:
            time.sleep(0.01)
        assert next(frames).index >= first.index + 20


@pytest.mark.parametrize(
    ("platform", "devices", "allowed", "advice"),
    [
        ("linux", [], True, "No camera is connected"),
        ("linux", ["video2"], True, "Try another number: 2"),
        ("linux", ["video0"], False, "usermod -aG video"),
        ("linux", ["video0"], True, "other program"),
        ("darwin", [], True, "Privacy & Security > Camera.*other program"),
        ("win32", [], True, "Privacy & security > Camera.*other program"),
    ],
)
def test_missing_denied_or_busy_camera_gets_advice(
    webcam, tmp_path, monkeypatch, platform, devices, allowed, advice
):
    for name in devices:
        (tmp_path / name).touch()
    monkeypatch.setattr(camera, "_DEVICES", tmp_path)
    monkeypatch.setattr(camera, "_PLATFORM", platform)
    monkeypatch.setattr(camera.os, "access", lambda path, mode: allowed)
    webcam.opens = False
    with pytest.raises(InputError, match=f"camera 0.*{advice}"):
        open_source(0)


def test_camera_that_opens_but_gives_nothing_is_called_busy_and_released(webcam):
    webcam.pictures = iter([])
    with pytest.raises(InputError, match="other program"):
        open_source(0)
    assert webcam.released


def test_unplugged_camera_ends_with_a_message(webcam):
    with open_source(0) as source, pytest.raises(InputError, match="plugged in"):
        for frame in source:
            assert is_card(frame.pixels)
            webcam.pictures = iter([])
    assert webcam.released


def test_cancelling_the_warm_up_releases_the_camera(webcam):
    with pytest.raises(CancelledError):
        open_source(0, Job(cancel=lambda: webcam.reads > 2))
    assert webcam.released


@pytest.mark.parametrize("number", [-1, 200, 10**20])
def test_number_that_opencv_would_misread_is_refused(webcam, number):
    with pytest.raises(InputError, match="0 to 99"):
        open_source(number)
