""" "That's not it": a no on the picture of a logged stay."""

from __future__ import annotations

from dataclasses import replace

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.evidence import Role, Shot, View
from showtell.engines.detector_cache import DetectorCache
from showtell.store import catalogue
from showtell.store.answers import save_answers
from showtell.store.history import pictures, queries
from showtell.store.images import PackedFrame
from showtell.teaching.outcomes import Corrected
from showtell.teaching.regions import view_of
from showtell.teaching.teach import ready_engine


def deny(detectors: DetectorCache, number: int) -> Corrected:
    """Runs no network, like any answer. The history finds by itself which stays it is about."""
    database = detectors.database
    known = {one.name: one.id for one in catalogue.list_objects(database)}
    stay, picture, is_denied = queries.picture(database, number)
    if is_denied:
        raise InputError(f'That has been said not to be "{stay.name}" already.')
    with pictures.decoding(database):
        frame, found = pictures.restored(picture, stay.detection)
    source = stay.place or stay.source if stay.clock == "live" else stay.source
    frame = replace(frame, source=source, index=stay.frame, time=stay.time)
    found = replace(found, box=found.box.clipped(*frame.size))
    region = replace(view_of(frame, found), role=Role.IS_NOT, name=stay.name)
    # Nobody has looked at the rest, which may hold the real one.
    rest = View(Box(0, 0, *frame.size), role=Role.IGNORE, name=stay.name)
    shots = [(Shot(frame, (region, rest)), PackedFrame.of(frame).jpeg)]
    (lesson,) = save_answers(database, shots, known, ready_engine(detectors))
    detectors.invalidate()
    return Corrected(lesson, found.box, None, stay.name, new=False)
