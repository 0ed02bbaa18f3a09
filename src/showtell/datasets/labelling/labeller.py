"""From footage to a data set for training something else."""

from __future__ import annotations

import logging
import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from showtell.core.areas import Areas
from showtell.core.arrays import Pixels
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.errors import InputError
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame, Unreadable
from showtell.core.job import Job
from showtell.datasets.exporter import chosen_names
from showtell.datasets.ignored_regions import painted_out
from showtell.datasets.labelling.decisions import Decision, decide
from showtell.datasets.labelling.propagation import FrameEvidence, Propagator
from showtell.datasets.masks import polygons
from showtell.datasets.outcomes import Labelled, LabelledFrame
from showtell.datasets.writer import UNPAINTED, DataSet, Label, Sample, new_data_set
from showtell.drawing.boxes import draw, jpeg_of
from showtell.engines.detector_cache import DetectorCache
from showtell.engines.protocol import Detector, Focus, guesses_of
from showtell.finding.result import Result
from showtell.finding.search import check_threshold
from showtell.sources.folders import parts_of
from showtell.sources.kinds import Classified, SourceLike, classify, gathered
from showtell.sources.live import LiveSource
from showtell.sources.opener import open_source
from showtell.sources.pictures import read_picture
from showtell.store.exports import Provenance
from showtell.teaching.regions import view_of
from showtell.vision.resize import resize

_CELLS = (64, 48)
"""Averaging this coarsely removes noise, and a pixel or two of shake."""
_LARGEST_CELL = 16
"""Pixels. A large picture gets more cells, or a thing in it would be averaged away."""
_CHANGED = 16
"""Levels by which a cell must differ: more than flicker and compression do."""
_FEWEST_CHANGED = 8
"""Cells, together as large as a 28-pixel square in 640x480."""
_REMEMBERED = 500
"""Chosen frames to compare with, so that a scene which keeps coming back is taken once."""
_REMEMBERED_BYTES = 100_000_000


class FrameChooser:
    """Takes frames that are `interval` seconds apart, and unlike those taken before."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._chosen: deque[Pixels] = deque(maxlen=_REMEMBERED)
        self._last = -math.inf

    def takes(self, frame: Frame) -> bool:
        # A picture, or the start of another clip, has the time 0.
        if frame.time and 0 <= round(frame.time - self._last, 3) < self._interval:
            return False
        across, down = np.maximum(_CELLS, np.floor_divide(frame.size, _LARGEST_CELL)).tolist()
        cells = resize(frame.pixels, across, down).copy()
        if not frame.time:
            self._last = -math.inf
        if any(_is_alike(cells, earlier) for earlier in reversed(self._chosen)):
            return False
        self._chosen.append(cells)
        while sum(earlier.nbytes for earlier in self._chosen) > _REMEMBERED_BYTES:
            self._chosen.popleft()
        self._last = frame.time
        return True


def _is_alike(one: Pixels, other: Pixels) -> bool:
    if one.shape != other.shape:
        return False
    unchanged = cv2.inRange(cv2.absdiff(one, other), np.full(3, 0), np.full(3, _CHANGED))
    return unchanged.size - cv2.countNonZero(unchanged) < _FEWEST_CHANGED


log = logging.getLogger(__name__)

_VALIDATION_SHARE = 0.2
"""Taken from the end of each clip: frames picked at random would have near twins in training."""


@dataclass(frozen=True)
class LabelOptions:
    """As `Memory.label` takes them."""

    format: str
    interval: float
    threshold: float
    only: str | Iterable[str] | None
    unnamed: bool
    thorough: bool
    ignore: Sequence[Sequence[float]]


@dataclass(frozen=True)
class _Taken:
    """A chosen frame, whose picture is on disk. `result` has no detections yet."""

    file: Path
    result: Result
    full_size: tuple[int, int]
    written_size: tuple[int, int]
    evidence: FrameEvidence


def label(
    detectors: DetectorCache,
    sources: Sequence[SourceLike],
    folder: Path,
    settings: LabelOptions,
    job: Job,
) -> Labelled:
    check_threshold(settings.threshold)
    if not settings.interval >= 0:
        raise InputError(f"Frames cannot be {settings.interval} seconds apart. Give 0 or more.")
    with new_data_set(detectors.database, folder, settings.format) as data_set:
        names = chosen_names(detectors.database, settings.only, settings.unnamed)
        # One state of the memory labels it all, whatever is taught or renamed meanwhile.
        reading = _Reading(detectors.current(job).detector, data_set, settings, job)
        for source in sources:
            reading.read(source)
        parts = _split([*reading.clips, reading.pictures])
        if not parts:
            errors = (str(result.error) for result in reading.unreadable)
            raise InputError(f"{next(errors, 'There is no frame to label.')} Nothing was written.")

        taken = [one for run in (*reading.clips, reading.pictures) for one in run]
        decisions = {one.file: _decision(one.evidence, settings.threshold, names) for one in taken}
        samples = {
            part: [_sample(one, decisions[one.file]) for one in own] for part, own in parts.items()
        }
        moved = data_set.finish(names, samples)
        review = _write_review(
            data_set, {moved[t.file]: (t.result, t.full_size, decisions[t.file]) for t in taken}
        )
        for one in taken:
            if data_set.only_boxes and decisions[one.file].ignored:
                _paint_out(data_set, moved[one.file], one.full_size, decisions[one.file])
    _advise(names, samples)
    frames = [
        LabelledFrame(
            data_set.final(moved[one.file]),
            replace(one.result, detections=decisions[one.file].labels),
            [f'"{d.detection.name}" {d.reason}' for d in decisions[one.file].doubts],
        )
        for one in taken
    ]
    return Labelled(folder, names, frames, reading.seen, data_set.final(review), reading.unreadable)


class _Reading:
    """Runs the engine on each chosen frame, and tracks through the frames between them."""

    def __init__(
        self, detector: Detector | None, data_set: DataSet, settings: LabelOptions, job: Job
    ) -> None:
        self._detector, self._data_set, self._job = detector, data_set, job
        self._threshold, self._thorough = settings.threshold, settings.thorough
        self._ignore = settings.ignore
        self._chooser = FrameChooser(settings.interval)
        self.clips: list[list[_Taken]] = []
        self.pictures: list[_Taken] = []
        self.unreadable: list[Result] = []
        self.seen = 0

    def read(self, source: SourceLike) -> None:
        """A source that fails is noted, and the frames that it gave are kept."""
        whole = classify(gathered(source))
        with self._noting_failure(whole):
            for part in parts_of(whole):
                with self._noting_failure(part):
                    self._read(part)

    @contextmanager
    def _noting_failure(self, source: Classified) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.unreadable.append(Result(source.label, 0, 0.0, [], error=str(error)))

    def _read(self, source: Classified) -> None:
        if source.kind == "camera":
            raise _never_ends(source)
        with open_source(source, self._job) as frames:
            if isinstance(frames, LiveSource):
                raise _never_ends(source)
            propagator = Propagator() if frames.is_clip else None
            if propagator:
                self.clips.append([])
            run = self.clips[-1] if propagator else self.pictures
            for done, frame in enumerate(frames):
                self._job.report("Labelling", done, frames.count)
                if isinstance(frame, Unreadable):
                    self.unreadable.append(Result(frame.source, 0, 0.0, [], error=frame.error))
                    continue
                self.seen += 1
                taken = self._take(frame, bool(propagator)) if self._chooser.takes(frame) else None
                run += [taken] if taken else []
                if propagator:
                    propagator.advance(frame, taken.evidence if taken else None)
            self._job.report("Labelling", self.seen, self.seen)

    def _take(self, frame: Frame, is_in_clip: bool) -> _Taken:
        number = frame.index if is_in_clip else None
        guesses = self._guesses(frame)  # It may refuse the frame, which must then leave no file.
        return _Taken(
            self._data_set.add_picture(frame.source, number, jpeg_of(frame.pixels)),
            Result(frame.source, frame.index, frame.time, []),
            frame.size,
            (frame.pixels.shape[1], frame.pixels.shape[0]),
            FrameEvidence.of(guesses, self._threshold),
        )

    def _guesses(self, frame: Frame) -> list[Detection]:
        if self._detector is None:
            return []
        ignored = tuple(Areas(frame.size, ignored=self._ignore).ignored)
        focus = Focus(Box(0, 0, *frame.size), ignored=ignored)
        return guesses_of(self._detector, frame, self._threshold, self._thorough, focus)


def _never_ends(source: Classified) -> InputError:
    return InputError(
        f"Cannot label {source.label}: it is live, and labelling needs every frame. "
        "Record it, and give the video."
    )


def _split(runs: Iterable[list[_Taken]]) -> dict[str, list[_Taken]]:
    train, valid = [], []
    for run in runs:
        held_back = max(1, round(len(run) * _VALIDATION_SHARE)) if run[1:] else 0
        train += run[: len(run) - held_back]
        valid += run[len(run) - held_back :]
    return {part: taken for part, taken in (("train", train), ("valid", valid)) if taken}


def _decision(evidence: FrameEvidence, threshold: float, names: Sequence[str]) -> Decision:
    """Objects that are not exported still have their say: a region of theirs is no gap to fill."""
    decision = decide(evidence, threshold)
    return Decision(
        sorted((one for one in decision.labels if one.name in names), key=lambda one: -one.score),
        [doubt for doubt in decision.doubts if doubt.detection.name in names],
        [guess for guess in decision.ignored if guess.name in names],
    )


def _sample(taken: _Taken, decision: Decision) -> Sample:
    (width, height), (full_width, full_height) = taken.written_size, taken.full_size
    labels = []
    for role, found in (Role.IS, decision.labels), (Role.IGNORE, decision.ignored):
        for one in found:
            one = replace(one, box=one.box.scaled(width / full_width, height / full_height))
            if one.mask is None:
                labels.append(Label(one.name, one.box, role, one.score))
            else:
                area = one.box.area * float(one.mask.mean())
                labels.append(Label(one.name, one.box, role, one.score, polygons(one), area))
    details = {"frame": taken.result.frame, "time": round(taken.result.time, 3)}
    origin = Provenance(taken.full_size, taken.result.source, taken.result.frame, taken.result.time)
    return Sample(taken.file, taken.written_size, labels, origin, details)


def _paint_out(data_set: DataSet, file: Path, size: tuple[int, int], decision: Decision) -> None:
    """The whole picture is kept too, for whoever would rather label the thing."""
    frame = replace(read_picture(file), size=size)
    views = [view_of(frame, label) for label in decision.labels]
    views += [View(guess.box, role=Role.IGNORE) for guess in decision.ignored]
    if painted := painted_out(Shot(frame, tuple(views))):
        data_set.write(UNPAINTED / file.name, file.read_bytes())
        data_set.repaint(file, painted)


_REVIEW_COLUMNS = ("picture", "source", "frame", "time", "name", "doubt")


def _write_review(
    data_set: DataSet, frames: Mapping[Path, tuple[Result, tuple[int, int], Decision]]
) -> Path:
    """List and draw the doubts, from each written picture's origin, full size and decision."""
    rows: list[Iterable[object]] = [_REVIEW_COLUMNS]
    for file, (result, size, decision) in frames.items():
        if not decision.doubts:
            continue
        inner = file.relative_to(data_set.draft).as_posix()
        place = inner, result.source, result.frame, round(result.time, 3)
        rows += [(*place, one.detection.name, one.reason) for one in decision.doubts]
        doubted = [doubt.detection for doubt in decision.doubts]
        boxes = [label for label in decision.labels if label not in doubted]
        boxes += [replace(one, name=f"{one.name}?") for one in dict.fromkeys(doubted)]
        drawing = draw(replace(read_picture(file), size=size), boxes)
        data_set.write(Path("review", file.name), jpeg_of(drawing))
    return data_set.write_table(Path("review.csv"), rows)


def _advise(names: Sequence[str], samples: dict[str, list[Sample]]) -> None:
    if "valid" not in samples:
        log.warning("Too few pictures differ for any to be held back for validation.")
    labels = (label for sample in samples["train"] for label in sample.labels)
    trained = {label.name for label in labels if label.role is Role.IS}
    if absent := ", ".join(f'"{name}"' for name in names if name not in trained):
        log.warning("A trainer will not learn what no training picture shows: %s.", absent)
