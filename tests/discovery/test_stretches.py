"""What is kept of a clip that is read once."""

from functools import partial

import numpy as np

from showtell.core.frame import Frame
from showtell.discovery.stretches import RUN, plan
from showtell.sources import sampler
from showtell.sources.sampler import ClipSampler

NOISE = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)


def recorded(frames, **options):
    recorder = ClipSampler(plan(10, **options))
    for index in range(frames):
        recorder.offer(partial(Frame.of, NOISE, "clip", index, index / 30))
    clip = recorder.clip()
    return recorder, [clip.frame(place).index for place in range(len(clip))]


def test_short_clip_keeps_every_tenth_frame_with_its_neighbours():
    recorder, kept = recorded(95)
    moment = recorder.clip().moment(2)
    assert recorder.is_whole
    assert kept == list(range(0, 95, 10))
    assert [frame.index for frame in moment.preceding + moment.following] == [17, 21, 22, 23, 24]


def test_long_clip_keeps_no_more_and_covers_its_whole_length():
    recorder, kept = recorded(32 * RUN, most_runs=4)
    assert not recorder.is_whole
    assert kept == [run * RUN + step for run in (0, 8, 16, 24) for step in range(0, RUN, 10)]


def test_frames_that_pack_badly_are_kept_more_thinly(monkeypatch):
    monkeypatch.setattr(sampler, "MOST_BYTES", 200_000)
    _, kept = recorded(16 * RUN)
    assert len(kept) <= 4 * RUN / 10
    assert kept[-1] > 8 * RUN
