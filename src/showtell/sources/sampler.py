"""Sampling a clip that is read once, in bounded memory."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property

from showtell.core.errors import InputError
from showtell.core.footage import NEIGHBOURS, Moment
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.sources.source import Source
from showtell.store.images import NEIGHBOUR_QUALITY, PackedFrame
from showtell.vision.resize import resize, shrink

MOMENT_SIDE = 960
NEIGHBOUR_SIDE = 320
"""Neighbours serve only to measure motion."""

MOST_BYTES = 150_000_000
"""Of packed frames: a longer clip takes no more memory."""

SEARCH_STRIDE = 10
"""Every so-manyth frame of a clip is searched again, and reported."""


@dataclass(frozen=True)
class HeldMoment:
    frame: Frame | PackedFrame
    preceding: Sequence[Frame | PackedFrame] = ()
    following: list[Frame | PackedFrame] = field(default_factory=list)

    @property
    def packed_bytes(self) -> int:
        frames = self.frame, *self.preceding, *self.following
        return sum(len(one.jpeg) for one in frames if isinstance(one, PackedFrame))


def spread(count: int, wanted: int) -> list[int]:
    """Up to `wanted` of `count` positions, evenly spaced from the first to the last.

    Example:
        >>> spread(101, 5), spread(3, 5)
        ([0, 25, 50, 75, 100], [0, 1, 2])
    """
    if count <= wanted:
        return list(range(count))
    return [round(step * (count - 1) / (wanted - 1)) for step in range(wanted)]


class SampledClip:
    """Frames in order of time. A long clip gives runs of them, with jumps in `times` between.

    Attributes:
        times: of each frame, in seconds.
        is_clip: false for photos, which have no neighbours and no order.
        searchable: the places that `SEARCH_STRIDE` falls on; all of them for photos.
    """

    def __init__(self, moments: Sequence[HeldMoment], stride: int | None) -> None:
        """`stride` is how many frames of the clip lie between the moments; None for photos."""
        self._moments = moments
        self.is_clip = stride is not None
        self.times = [moment.frame.time for moment in moments]
        self.searchable = range(0, len(moments), SEARCH_STRIDE // (stride or SEARCH_STRIDE))

    def __len__(self) -> int:
        return len(self._moments)

    def frame(self, place: int) -> Frame:
        return _unpacked(self._moments[place].frame)

    def moment(self, place: int) -> Moment:
        """The frame with its small neighbours."""
        held = self._moments[place]
        before, after = (tuple(map(_unpacked, side)) for side in (held.preceding, held.following))
        return Moment(_unpacked(held.frame), before, after)


@dataclass(frozen=True)
class Plan:
    """Which of a clip's frames to keep.

    Attributes:
        most_runs: every run is kept until there are this many, then every second, and so on.
        run: frames that are kept or skipped together.
        stride: of a kept run, every so-manyth frame is.
        look_back: how far before it each earlier neighbour lies, the farthest first.
        packed: hold them as JPEG.
        positions: keep just these, where the clip's length is known.
    """

    most_runs: int
    run: int = 1
    stride: int = 1
    look_back: Sequence[int] = range(NEIGHBOURS, 0, -1)
    packed: bool = False
    positions: Collection[int] | None = None


class ClipSampler:
    """Takes every frame of a clip in turn, and converts only those that it may keep.

    Attributes:
        seen: how many frames were offered.
    """

    def __init__(self, plan: Plan) -> None:
        self.seen = 0
        self._plan = plan
        self._run_stride = 1
        self._recent: deque[_Offer] = deque(maxlen=max(plan.look_back))
        self._kept: list[tuple[int, HeldMoment]] = []
        self._shape: tuple[int, int] | None = None

    def offer(self, convert: Callable[[], Frame]) -> None:
        plan = self._plan
        offer = _Offer(lambda: self._same_shape(shrink(convert(), MOMENT_SIDE)), plan.packed)
        for position, moment in self._kept[-NEIGHBOURS:]:
            if self.seen - position <= NEIGHBOURS:
                moment.following.append(offer.small)
        if self.seen % plan.run == 0 and plan.positions is None and self._is_full():
            self._run_stride *= 2
            self._kept = [kept for kept in self._kept if self._wanted(kept[0])]
        if self._wanted(self.seen):
            steps = dict.fromkeys(min(back, self.seen) for back in plan.look_back)
            preceding = [self._recent[-back].small for back in steps if back]
            frame = PackedFrame.of(offer.large) if plan.packed else offer.large
            self._kept.append((self.seen, HeldMoment(frame, preceding)))
        self._recent.append(offer)
        self.seen += 1

    def read(
        self,
        source: Source,
        longest: float,
        limit: str,
        job: Job,
        stop: Callable[[], bool] = lambda: False,
    ) -> None:
        """Offer all of a source, which is refused once it passes `longest` seconds."""
        for time, convert in source.unconverted(MOMENT_SIDE):
            if not self.seen:
                start = time
            if time - start > longest:
                raise _too_long(source, f"at least {_clock(time - start)}", limit)
            job.report("Reading the clip", self.seen, source.count)
            self.offer(convert)
            if stop():
                break
        job.report("Reading the clip", self.seen, self.seen)

    @property
    def is_whole(self) -> bool:
        """Whether no run was left out."""
        return self._run_stride == 1

    def clip(self) -> SampledClip:
        return SampledClip([moment for _, moment in self._kept], self._plan.stride)

    def _is_full(self) -> bool:
        held = sum(moment.packed_bytes for _, moment in self._kept) if self._plan.packed else 0
        runs = self.seen // self._plan.run
        return held > MOST_BYTES or runs >= self._plan.most_runs * self._run_stride

    def _wanted(self, position: int) -> bool:
        plan = self._plan
        if plan.positions is not None:
            return position in plan.positions
        return position % plan.stride == 0 and position // plan.run % self._run_stride == 0

    def _same_shape(self, frame: Frame) -> Frame:
        """Video calls and browsers change size in mid-clip, and motion needs frames that match."""
        self._shape = self._shape or (frame.pixels.shape[1], frame.pixels.shape[0])
        return replace(frame, pixels=resize(frame.pixels, *self._shape))


@dataclass
class _Offer:
    convert: Callable[[], Frame]
    packed: bool

    @cached_property
    def large(self) -> Frame:
        return self.convert()

    @cached_property
    def small(self) -> Frame | PackedFrame:
        small = shrink(self.large, NEIGHBOUR_SIDE)
        return PackedFrame.of(small, NEIGHBOUR_QUALITY) if self.packed else small


def check_duration(source: Source, longest: float, limit: str, job: Job) -> None:
    if (duration := source.measure_duration(job) or 0) > longest:
        raise _too_long(source, _clock(duration), limit)


def _unpacked(frame: Frame | PackedFrame) -> Frame:
    return frame.unpacked() if isinstance(frame, PackedFrame) else frame


def _too_long(source: Source, length: str, limit: str) -> InputError:
    return InputError(f"{source.label} lasts {length}, and the limit for {limit}")


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=math.ceil(seconds)))
