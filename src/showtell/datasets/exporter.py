"""From a memory's own views to a data set."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from showtell.core.errors import UnknownObjectError
from showtell.core.evidence import Role, View
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.core.names import listed_names
from showtell.datasets.ignored_regions import painted_out
from showtell.datasets.masks import run_lengths
from showtell.datasets.outcomes import Exported
from showtell.datasets.writer import Label, Sample, new_data_set
from showtell.store.catalogue import list_objects, unknown_object
from showtell.store.database import Database
from showtell.store.exports import Provenance
from showtell.store.images import as_copy_of
from showtell.store.records import ShotRecord, decode_shot, read_images
from showtell.store.snapshot import by_picture, take_snapshot

log = logging.getLogger(__name__)


def chosen_names(database: Database, only: str | Iterable[str] | None, unnamed: bool) -> list[str]:
    """The objects to export, oldest first. To give a discovery's name is to ask for it."""
    objects = list_objects(database)
    names = [each.name for each in objects]
    if (wanted := listed_names(only)) is not None:
        for name in wanted:
            if name not in names:
                raise unknown_object(name, names)
        chosen = [name for name in names if name in wanted]
    else:
        chosen = [each.name for each in objects if each.named or unnamed]
        if chosen and (left_out := len(names) - len(chosen)):
            log.info("Unnamed discoveries left out: %d. Rename them, or ask for them.", left_out)
    if not chosen:
        advice = "Rename its discoveries, or ask for unnamed ones." if names else "Teach one first."
        raise UnknownObjectError(f"The memory {database.path} has no named object. {advice}")
    return chosen


def export_views(
    database: Database,
    folder: Path,
    format: str,
    only: str | Iterable[str] | None,
    unnamed: bool,
    job: Job,
) -> Exported:
    with new_data_set(database, folder, format) as data_set:
        names = chosen_names(database, only, unnamed)
        shots = _pictures(database, set(names))
        if data_set.only_boxes:
            shots = _with_boxes(shots)
        samples = []
        for record in job.steps("Exporting the views", shots):
            shot = decode_shot(database, record)
            frame, jpeg = shot.frame, read_images(database, record)[record.frame.image]
            file = data_set.add_picture(frame.source, frame.index or None, jpeg)
            if data_set.only_boxes and (painted := painted_out(shot)):
                data_set.repaint(file, as_copy_of(record.frame.image, painted))
            size = frame.pixels.shape[1], frame.pixels.shape[0]
            labels = [_label(view, frame) for view in shot.views]
            samples.append(
                Sample(file, size, labels, Provenance(frame.size, image=record.frame.image))
            )
        data_set.finish(names, {"": samples})
    shown = Counter(v.name for shot in shots for v in shot.views if v.role is Role.IS)
    return Exported(folder, len(samples), {name: shown[name] for name in names})


def _pictures(database: Database, names: set[str]) -> list[ShotRecord]:
    """Each picture once, with all that any lesson says of it and that no correction overrules."""
    pictures = []
    for group in by_picture(take_snapshot(database).shots):
        shots = [shot.record for shot in group]
        views = [view for shot in shots for view in shot.views]
        owners = [v.name for v in views if v.name in names and v.role is not Role.IGNORE]
        if owners:
            # An ignored region may hold any object, whichever name it is kept under.
            own = dict.fromkeys(
                view if view.name in names else view._replace(name=owners[0])
                for view in views
                if view.name in names or view.role is Role.IGNORE
            )
            pictures.append(ShotRecord(shots[0].frame, tuple(own), ()))
    return pictures


def _with_boxes(shots: list[ShotRecord]) -> list[ShotRecord]:
    if lost := sum(view.role is Role.IS_NOT for shot in shots for view in shot.views):
        log.warning("Counter-examples left out: %d. COCO has a place for them.", lost)
    return [shot for shot in shots if any(view.role is Role.IS for view in shot.views)]


def _label(view: View, frame: Frame) -> Label:
    box = frame.to_pixels(view.box)
    if view.mask is None:
        return Label(view.name, box, view.role)
    return Label(view.name, box, view.role, 1.0, run_lengths(view.mask), int(view.mask.sum()))
