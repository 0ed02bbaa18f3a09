"""From labels, photo collections, archives and other memories to saved lessons."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from showtell.core.errors import InputError, LessonError
from showtell.core.evidence import Shot
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.core.names import THING_NAME, new_name, storable
from showtell.core.threads import overlapped
from showtell.datasets.labels import Labels
from showtell.datasets.material import Material, read_material
from showtell.datasets.outcomes import Imported
from showtell.datasets.photos import Albums, CutOuts
from showtell.engines.detector_cache import DetectorCache
from showtell.sources.footage import PHOTO_SIDE, sample_footage
from showtell.sources.pictures import read_picture
from showtell.store.database import Database
from showtell.store.intake import Arrival, Intake, open_intake
from showtell.store.records import ShotRecord
from showtell.teaching.lesson import cut_out
from showtell.teaching.teach import follow_up, ready_engine


def import_path(detectors: DetectorCache, path: Path, job: Job) -> Imported:
    database = detectors.database
    database.check_writable()
    with ExitStack() as stack:
        with database.explaining("write to"):
            scratch = stack.enter_context(database.scratch_folder())
        unpacked = scratch.resolve() / (path.stem.strip(".") or "archive")
        intake = stack.enter_context(open_intake(database))
        gathering = _Gathering(detectors, intake, path, unpacked, job)
        try:
            material = read_material(path, unpacked, job)
            engine = ready_engine(detectors)
            added = intake.save(*gathering.arrivals(material), engine)
        except (InputError, LessonError) as error:
            raise type(error)(f"{gathering.as_given(str(error))} Nothing was saved.") from None
    if added.lessons:
        follow_up(detectors, job)
    known = added.known + gathering.known
    return Imported(added.lessons, added.pictures, dict(added.views), known, gathering.refused)


class _Gathering:
    """Puts each kind of material into the intake.

    Attributes:
        known: how many photos were passed over because the memory has them.
        refused: why each album that showed no object was left out.
    """

    def __init__(
        self, detectors: DetectorCache, intake: Intake, path: Path, unpacked: Path, job: Job
    ) -> None:
        self._detectors, self._intake, self._job = detectors, intake, job
        self._path, self._unpacked = path, unpacked
        self.known = 0
        self.refused: list[str] = []

    def as_given(self, text: str) -> str:
        """What was unpacked goes by the archive's name, since the scratch folder is erased."""
        return storable(text).replace(storable(str(self._unpacked)), storable(str(self._path)))

    def arrivals(self, material: Material) -> tuple[list[Arrival], set[str]]:
        """The lessons, and those of their names that no person gave."""
        if isinstance(material, Database):
            return self._intake.copy(material, self._job)
        shots = list(self._picked(material) if isinstance(material, dict) else self._read(material))
        if not shots and not self.known:
            why = self.refused[0] if self.refused else "It holds no photos of an object."
            raise LessonError(f"Could not import {self._path}. {why}")
        source = material.source if isinstance(material, Labels) else str(self._path)
        things = {v.name for shot in shots for v in shot.views if THING_NAME.fullmatch(v.name)}
        return [Arrival("import", self.as_given(source), shots)], things

    def _read(self, material: Labels | CutOuts) -> Iterator[ShotRecord]:
        outlined = self._detectors.parts(self._detectors.engine).outlined
        for done, shot in enumerate(overlapped(outlined, material.shots())):
            self._job.report("Reading the pictures", done, material.count)
            yield self._record(shot, Path(shot.frame.source))
        self._job.report("Reading the pictures", material.count, material.count)

    def _picked(self, albums: Albums) -> Iterator[ShotRecord]:
        for name, photos in albums.items():
            try:
                shots = self._shots_of(new_name(name), photos)
            except (InputError, LessonError) as error:
                self.refused.append(self.as_given(f'"{name}" was left out: {error}'))
                continue
            for shot in shots:
                views = tuple(replace(view, name=name) for view in shot.views)
                yield self._record(replace(shot, views=views))

    def _shots_of(self, name: str, photos: list[Path]) -> list[Shot]:
        """Cut out as `teach` does. Known photos stay in for that, so that it repeats exactly."""
        footage = sample_footage(photos, job=self._job)
        frames = [moment.frame for moment in footage.moments]
        known = {frame.source for frame in frames if self._is_known(frame, name)}
        self.known += len(known)
        if len(known) == len(frames):
            return []
        segmenter = self._detectors.parts(self._detectors.engine).segmenter(footage, self._job)
        return [
            shot
            for shot in cut_out(footage, segmenter, None).shots
            if shot.frame.source not in known
        ]

    def _is_known(self, frame: Frame, name: str) -> bool:
        """The photo may have been learned among fewer others, and so be stored larger."""
        if self._intake.has_view(frame, name):
            return True
        is_shrunk = max(frame.pixels.shape) < min(PHOTO_SIDE, max(frame.size))
        return is_shrunk and self._intake.has_view(
            read_picture(Path(frame.source), longest_side=PHOTO_SIDE), name
        )

    def _record(self, shot: Shot, file: Path | None = None) -> ShotRecord:
        for view in shot.views:
            new_name(view.name)
        frame = replace(shot.frame, source=self.as_given(shot.frame.source))
        return self._intake.record(replace(shot, frame=frame), file)
