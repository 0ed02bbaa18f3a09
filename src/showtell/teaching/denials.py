"""Denying a logged stay, by a no on its picture."""

from __future__ import annotations

from dataclasses import replace

from showtell.core.errors import InputError
from showtell.core.evidence import Role
from showtell.core.job import Job
from showtell.engines.detector_cache import DetectorCache
from showtell.engines.protocol import Embedder
from showtell.store import catalogue
from showtell.store.history import pictures, queries
from showtell.store.lessons import save_lesson
from showtell.teaching.contradictions import Precedents
from showtell.teaching.outcomes import Corrected
from showtell.teaching.regions import only_about, side_to_keep, view_of
from showtell.teaching.teach import ready_engine


def deny(detectors: DetectorCache, number: int, job: Job) -> Corrected:
    """The history finds by itself which stays the answer is about."""
    database = detectors.database
    known = catalogue.list_objects(database)
    stay, picture, is_denied = queries.picture(database, number)
    if is_denied:
        raise InputError(f'That has been said not to be "{stay.name}" already.')
    with pictures.decoding(database):
        frame, found = pictures.restored(picture, stay.detection)
    source = stay.place or stay.source if stay.clock == "live" else stay.source
    frame = replace(frame, source=source, index=stay.frame, time=stay.time)
    found = replace(found, box=found.box.clipped(*frame.size))
    region = replace(view_of(frame, found), role=Role.IS_NOT, name=stay.name)
    engine, detector = ready_engine(detectors), detectors.current(job).detector
    embedding = detector.embed(frame, found.box) if isinstance(detector, Embedder) else None
    contradicts = Precedents(detectors).against(frame, region, embedding, None, stay.name)
    saved = save_lesson(
        database,
        job.steps("Saving the answer", [only_about(frame, [region])]),
        kind="correction",
        source=source or "the camera",
        engine=engine,
        named=False,
        new=(),
        compared=known,
        longest_side=side_to_keep(frame, [region]),
    )
    detectors.invalidate()
    return Corrected(saved.lesson, found.box, None, stay.name, False, None, contradicts)
