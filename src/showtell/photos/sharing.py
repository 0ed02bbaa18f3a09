"""An object's photos for other programs: as an album of links, or as tags in sidecars."""

from __future__ import annotations

import os
from collections import deque
from pathlib import Path

from showtell.core.errors import InputError
from showtell.core.job import Job
from showtell.engines.detector_cache import DetectorCache
from showtell.photos.asking import photos
from showtell.photos.library import PhotoLibrary
from showtell.photos.outcomes import Linked, Photo, Tagged
from showtell.store.catalogue import list_objects
from showtell.store.identity import identity_of


def link_photos(
    detectors: DetectorCache,
    name: str | None,
    folder: str | os.PathLike[str],
    threshold: float,
    job: Job,
) -> Linked:
    from showtell.photos.album import update_album

    if not os.fspath(folder) or "\0" in os.fspath(folder):
        raise InputError("An album needs the name of a folder.")
    number, found = _hits(detectors, name, threshold, job)
    memory = identity_of(detectors.database)
    known = {f"{memory} {one.id}" for one in list_objects(detectors.database)}

    def is_kept(owner: str) -> bool:
        """Another memory's links are its own affair."""
        return owner in known or not owner.startswith(f"{memory} ")

    return update_album(Path(folder), f"{memory} {number}", found, is_kept)


def tag_photos(detectors: DetectorCache, name: str | None, threshold: float, job: Job) -> Tagged:
    from showtell.photos.xmp.tagging import Tagger

    number, found = _hits(detectors, name, threshold, job)
    names = {one.id: one.name for one in list_objects(detectors.database)}
    folders = [one.path for one in PhotoLibrary(detectors).folders()]
    return Tagger(identity_of(detectors.database), names).update(number, found, folders, job)


def _hits(
    detectors: DetectorCache, name: str | None, threshold: float, job: Job
) -> tuple[int | None, list[Photo]]:
    """The search is finished first, or what it had yet to find would be taken back."""
    if name is None:
        return None, []
    deque(photos(detectors, name, threshold, job), maxlen=0)
    library = PhotoLibrary(detectors)
    return library.owner_of(name), library.listing(name, "score", threshold)
