import tracemalloc
from itertools import repeat

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from showtell.core.errors import CancelledError, InputError
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.sources.footage import sample_footage
from showtell.sources.kinds import Recording
from showtell.sources.live import LiveSource
from showtell.sources.opener import open_source
from testbed.clips import card, cut, is_card, noise, write_photo, write_video


def indices(frames):
    return [frame.index for frame in frames]


def sampled(footage):
    return indices(moment.frame for moment in footage.moments)


@settings(max_examples=30)
@given(length=st.integers(2, 700), is_length_known=st.booleans())
def test_moments_cover_the_whole_clip_each_with_its_true_neighbours(length, is_length_known):
    pictures = [np.full((2, 2, 3), index % 256, np.uint8) for index in range(length)]
    footage = sample_footage(pictures if is_length_known else iter(pictures))
    chosen, gaps = sampled(footage), np.diff(sampled(footage))
    assert (footage.is_clip, footage.frames_seen, len(chosen)) == (True, length, min(16, length))
    assert chosen[0] == 0 and chosen[-1] >= (length - 1) * 31 / 32 - 1
    assert gaps.min() > 0 and gaps.max() <= max(gaps.min() + 1, gaps.min() * 1.5)
    for index, moment in zip(chosen, footage.moments, strict=True):
        frames = (*moment.preceding, moment.frame, *moment.following)
        assert indices(frames) == list(range(max(0, index - 4), min(length, index + 5)))
        assert all(frame.pixels[0, 0, 0] == frame.index % 256 for frame in frames)


@pytest.mark.parametrize(
    ("name", "writing"), [("a.mp4", {}), ("a.webm", {"codec": "libvpx", "options": {"live": "1"}})]
)
def test_video_is_sampled_evenly_whether_or_not_it_states_a_length(tmp_path, name, writing):
    path = write_video(tmp_path / name, [card()] * 76, **writing)
    assert sampled(sample_footage(path)) == list(range(0, 76, 5))


def test_cut_off_video_still_gives_sixteen_moments(tmp_path):
    path = cut(write_video(tmp_path / "a.mp4", noise(60), options={"movflags": "faststart"}))
    assert len(sample_footage(path).moments) == 16


def test_large_portrait_clip_is_shrunk_and_keeps_its_full_size(tmp_path):
    path = write_video(
        tmp_path / "a.mp4",
        [np.rot90(card(640, 1280))] * 2,
        prepare=lambda stream: stream.set_display_rotation(-90),
    )
    moment = sample_footage(path).moments[0]
    assert moment.frame.size == moment.following[0].size == (640, 1280)
    assert moment.frame.pixels.shape == (960, 480, 3)
    assert moment.following[0].pixels.shape == (320, 160, 3)
    assert is_card(moment.frame.pixels)


def test_memory_does_not_grow_with_the_length_of_the_clip():
    def peak(length):
        tracemalloc.start()
        sample_footage(repeat(card(), length))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak(3000) < 1.2 * peak(600)


def test_driver_that_refills_one_buffer_gives_different_frames():
    def driver():
        buffer = np.zeros((4, 4, 3), np.uint8)
        for level in range(3):
            buffer[:] = level
            yield buffer

    assert [one.frame.pixels.max() for one in sample_footage(driver()).moments] == [0, 1, 2]


def test_clip_that_changes_size_gives_frames_that_can_be_compared():
    footage = sample_footage(iter([card(), card(48, 32)]))
    assert [moment.frame.size for moment in footage.moments] == [(96, 64), (48, 32)]
    assert [moment.frame.pixels.shape for moment in footage.moments] == [(64, 96, 3)] * 2


def test_long_recording_that_states_no_length_is_refused_without_decoding(tmp_path, monkeypatch):
    writing = {"codec": "libvpx", "options": {"live": "1"}}
    path = write_video(tmp_path / "a.webm", noise(3), times=[0, 900, 1860], **writing)
    monkeypatch.delattr("showtell.sources.video.Video._decode")
    with pytest.raises(InputError, match=r"lasts 0:31:00.*30 minutes"):
        sample_footage(path)


def test_clip_over_thirty_minutes_is_refused_with_both_figures(tmp_path):
    with pytest.raises(InputError, match=r"0:31:0\d.*30 minutes"):
        sample_footage(write_video(tmp_path / "a.mkv", noise(2), times=[0, 1860]))
    with pytest.raises(InputError, match=r"at least 0:31:00.*30 minutes"):
        sample_footage(Frame.of(card(), time=60 * minute) for minute in range(10**9))


def test_photos_stand_alone_however_they_are_given(tmp_path):
    paths = [write_photo(tmp_path / f"{n}.jpg", card(2000, 100)) for n in range(2)]
    for source in (tmp_path, paths, tmp_path.glob("*.jpg")):
        footage = sample_footage(source)
        assert not footage.is_clip
        assert [moment.frame.source for moment in footage.moments] == list(map(str, paths))
        for moment in footage.moments:
            assert (moment.frame.size, moment.frame.pixels.shape) == ((2000, 100), (64, 1280, 3))
            assert not moment.preceding + moment.following


@pytest.mark.parametrize("source", [card(), [card()], [card(), card(50, 70)]])
def test_one_array_or_arrays_of_different_sizes_are_photos(source):
    assert not sample_footage(source).is_clip


def test_many_photos_are_thinned_from_first_to_last_with_a_warning(tmp_path, caplog):
    paths = [write_photo(tmp_path / f"{n}.png", card(8, 8)) for n in range(60)]
    footage = sample_footage(tmp_path)
    assert (len(footage.moments), footage.frames_seen) == (48, 60)
    assert footage.moments[-1].frame.source == str(paths[-1])
    assert "48 of the 60" in caplog.text


def test_unreadable_photo_is_left_out_unless_it_is_the_only_one(tmp_path, caplog):
    cut(write_photo(tmp_path / "bad.jpg", noise(1)[0]))
    with pytest.raises(InputError, match=r"bad\.jpg"):
        sample_footage(tmp_path)
    write_photo(tmp_path / "good.jpg", card())
    assert len(sample_footage(tmp_path).moments) == 1
    assert "bad.jpg" in caplog.text


@pytest.mark.parametrize("source", [[], iter([])])
def test_no_frames_is_an_error(source):
    with pytest.raises(InputError, match="at least one picture"):
        sample_footage(source)


def test_camera_warms_up_then_counts_down_then_records(webcam):
    reports = []
    job = Job(progress=lambda *report: reports.append(report))
    footage = sample_footage(0, seconds=1, countdown=1, job=job)
    assert list(dict.fromkeys(reports)) == [
        ("Opening the camera", 0, None),
        ("Get ready", 0, 1),
        ("Recording", 0, 1),
        ("Recording", 1, 1),
    ]
    assert (footage.moments[0].frame.index, footage.moments[0].frame.time) == (0, 0)
    assert webcam.released


def test_recording_ends_even_if_the_stream_is_lost_half_way(web):
    def drop_the_stream(stage, done, total):
        stages.append(stage)
        if stages.count("Recording") == 3:
            web.status = 503

    stages = []
    assert sample_footage(f"http://{web.host}/live", seconds=2, job=Job(drop_the_stream)).is_clip


def recorded(monkeypatch, arrivals):
    """A five-second lesson whose frames come at those times, and the frames handed on early."""
    early = []

    def frames_for(source, seconds):
        for index, now in enumerate(arrivals):
            yield Frame.of(card(), "camera", index, now)

    monkeypatch.setattr(LiveSource, "frames_for", frames_for)
    return [one.frame for one in sample_footage(0, on_moment=early.append).moments], early


def test_steady_cameras_moments_are_the_very_frames_that_were_handed_on(webcam, monkeypatch):
    frames, early = recorded(monkeypatch, [step / 20 for step in range(100)])
    assert frames == early
    assert [frame.time for frame in frames] == pytest.approx(np.arange(16) * 5 / 16, abs=0.051)


def test_recording_is_handed_on_before_its_later_frames_are_filmed():
    early, handed_on = [], []

    def frames():
        for step in range(40):
            handed_on.append(len(early))
            yield Frame.of(card(), "robot", step, 70 + step / 20)

    footage = sample_footage(Recording(frames(), 2), on_moment=early.append)
    assert [one.frame for one in footage.moments] == early
    assert (footage.source, early[0].time, len(early), handed_on[20]) == ("robot", 0, 16, 8)


@pytest.mark.parametrize(
    "arrivals",
    [[step / 30 for step in range(30)], [step // 30 * 2 + step % 30 / 500 for step in range(90)]],
    ids=["cut short", "in bursts"],
)
def test_unsteady_camera_still_gives_a_full_lesson_from_all_that_came(
    webcam, monkeypatch, arrivals
):
    frames, _ = recorded(monkeypatch, arrivals)
    assert len(frames) == 16
    assert np.diff([*indices(frames), len(arrivals)]).max() <= len(arrivals) / 12


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), 1801])
def test_impossible_recording_time_is_refused_before_the_camera_opens(webcam, seconds):
    with pytest.raises(InputError, match="Cannot record"):
        sample_footage(0, seconds=seconds)
    assert webcam.number is None


def test_endless_frames_can_be_cancelled():
    with pytest.raises(CancelledError):
        sample_footage(repeat(card()), job=Job(cancel=lambda: True))


@pytest.mark.parametrize("filmed", [True, False])
def test_teaching_and_watching_agree_on_whether_a_list_is_a_clip(filmed):
    rooms = [np.random.default_rng(n).integers(0, 256, (6, 8, 3), np.uint8) for n in range(4)]
    rooms = [room.repeat(20, 0).repeat(20, 1) for room in rooms]
    pictures = [np.roll(rooms[0], n, 1) for n in range(4)] if filmed else rooms
    with open_source(pictures) as watched:
        assert sample_footage(pictures).is_clip == watched.is_clip == filmed
