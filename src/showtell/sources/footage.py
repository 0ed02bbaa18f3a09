"""From any source to the few frames that a lesson is made of."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from showtell.core.errors import InputError
from showtell.core.footage import Footage, Moment
from showtell.core.frame import Frame
from showtell.core.job import SILENT, Job
from showtell.sources.files import pictures_in
from showtell.sources.kinds import (
    Classified,
    PictureLike,
    Recording,
    SourceLike,
    classify,
    gathered,
)
from showtell.sources.limits import LONGEST_LESSON_SECONDS
from showtell.sources.live import LiveSource
from showtell.sources.opener import open_source
from showtell.sources.pictures import read_picture
from showtell.sources.sampler import MOMENT_SIDE, ClipSampler, Plan, check_duration, spread
from showtell.sources.source import Source
from showtell.sources.stills import is_clip
from showtell.sources.transparency import opaque_part

log = logging.getLogger(__name__)

MOMENTS = 16
"""Enough for every side of a thing, and few enough to learn in seconds."""

_PLAN = Plan(most_runs=4 * MOMENTS)
"""With the length unknown, half survive each thinning: two or more for each moment."""

_FEWEST_TIMED = 12
"""Moments chosen by the clock. With fewer, the frames broke off or came in bursts."""

PHOTO_SIDE = 1280
CROWDED_SIDE = 800
"""Of each photo, if there are more than `MOMENTS`: all are in RAM at once, with their masks."""
MOST_PHOTOS = 48
"""Each photo costs a pass of the network; more can be taught as another lesson."""

_FIRST_FRAME_SECONDS = 20.0
"""A stream shows nothing before a key frame, and cameras send one every few seconds."""


def sample_footage(
    source: SourceLike,
    *,
    seconds: float = 5.0,
    countdown: int = 0,
    job: Job = SILENT,
    on_moment: Callable[[Frame], object] = lambda frame: None,
) -> Footage:
    """Moments spread over the whole of a clip, or one for each photo.

    Args:
        seconds: how long to record a camera or live stream. Anything else is read to its end.
        countdown: seconds to count before recording, reported as the stage "Get ready".
        on_moment: given each moment's frame of a live source as soon as it is recorded.

    Raises:
        InputError: the source cannot be read, holds nothing, or is too long.
    """
    recording = source if isinstance(source, Recording) else None
    seconds = recording.seconds if recording else seconds
    if not 0 < seconds <= LONGEST_LESSON_SECONDS:
        raise InputError(
            f"Cannot record for {seconds:g} seconds. "
            f"Give more than 0 and at most {LONGEST_LESSON_SECONDS}."
        )
    given = classify(gathered(source))
    if photos := _photos_of(given):
        return _sample_photos(photos, given.label, job)
    with open_source(given, job) as opened:
        if isinstance(opened, LiveSource):
            _count_down(opened, countdown, job)
            sampler = _record(opened.frames_for(seconds), seconds, job, on_moment)
        elif recording:
            frames = (convert() for _, convert in opened.unconverted(MOMENT_SIDE))
            sampler = _record(frames, seconds, job, on_moment)
        else:
            sampler = _read_clip(opened, job)
    if not sampler.seen:
        raise InputError(f"Nothing came from {opened.label}: a lesson needs at least one picture.")
    clip = sampler.clip()
    moments = tuple(map(clip.moment, spread(len(clip), MOMENTS)))
    # Frames that were handed in may know better than their iterable where they are from.
    return Footage(moments[0].frame.source, moments, sampler.seen > 1, sampler.seen)


def _photos_of(given: Classified) -> Sequence[PictureLike]:
    """Still unread. None if it is a clip."""
    if given.kind == "picture":
        return [cast(PictureLike, given.source)]
    if given.kind == "folder":
        return pictures_in(given.path) if given.path else given.paths
    if isinstance(given.source, list | tuple) and not is_clip(given.source):
        return given.source
    return []


def _sample_photos(photos: Sequence[PictureLike], label: str, job: Job) -> Footage:
    chosen = [photos[place] for place in spread(len(photos), MOST_PHOTOS)]
    if len(chosen) < len(photos):
        log.warning(
            "Using %d of the %d photos in %s, spread evenly. Teach the rest as another lesson.",
            *(len(chosen), len(photos), label),
        )
    side = PHOTO_SIDE if len(chosen) <= MOMENTS else CROWDED_SIDE
    moments, failures = [], []
    for photo in job.steps("Reading photos", chosen):
        try:
            frame = read_picture(photo, longest_side=side)
            cut_out = opaque_part(photo, frame)
        except InputError as error:
            failures.append(error)
        else:
            moments.append(Moment(replace(frame, source=frame.source or label), cut_out=cut_out))
    if not moments and len(failures) == 1:
        raise failures[0]
    if not moments:
        raise InputError(f"None of the photos in {label} can be read. {failures[0]}")
    for failure in failures:
        log.warning("%s It is left out.", failure)
    return Footage(label, tuple(moments), False, len(photos))


def _read_clip(source: Source, job: Job) -> ClipSampler:
    limit = (
        f"a lesson is {LONGEST_LESSON_SECONDS // 60} minutes. "
        "Trim it to the part that shows the thing."
    )
    check_duration(source, LONGEST_LESSON_SECONDS, limit, job)
    length = source.count_frames(job)
    sampler = ClipSampler(replace(_PLAN, positions=spread(length, MOMENTS)) if length else _PLAN)
    sampler.read(source, LONGEST_LESSON_SECONDS, limit, job)
    return sampler


def _count_down(source: LiveSource, countdown: int, job: Job) -> None:
    if next(source.frames_for(_FIRST_FRAME_SECONDS), None) is None:
        raise InputError(
            f"No picture came from {source.label} in {_FIRST_FRAME_SECONDS:g} seconds."
        )
    for second in range(countdown):
        job.report("Get ready", second, countdown)
        for _ in source.frames_for(1):  # Unlike sleeping, this notices a cancel or a lost camera.
            pass


def _record(
    frames: Iterator[Frame], seconds: float, job: Job, on_moment: Callable[[Frame], object]
) -> ClipSampler:
    chosen: set[int] = set()
    timed, spare = ClipSampler(replace(_PLAN, positions=chosen)), ClipSampler(_PLAN)
    first, last_slot = None, -1
    whole_seconds = math.ceil(seconds)
    job.report("Recording", 0, whole_seconds)
    for frame in frames:
        first = first or frame
        # The lesson starts here, not when the camera was opened.
        index, time = frame.index - first.index, frame.time - first.time
        slot = min(int(MOMENTS * time / seconds), MOMENTS - 1)
        if slot > last_slot:
            chosen.add(timed.seen)
        for sampler in timed, spare:
            sampler.offer(partial(replace, frame, index=index, time=time))
        if slot > last_slot:
            on_moment(timed.clip().frame(-1))
        last_slot = slot
        job.report("Recording", min(int(time), whole_seconds - 1), whole_seconds)
    job.report("Recording", whole_seconds, whole_seconds)
    is_sparse = len(chosen) < _FEWEST_TIMED and len(chosen) < spare.seen
    return spare if is_sparse else timed
